//! BMAD's stories, epics and sprints.

use std::fs;

use loopdex_backlog::Status;

use crate::{assert_noted, fixture, folder, from_path, from_text, outline};

const STORY: &str = "bmad/_bmad-output/implementation-artifacts/1-2-lend-a-packet.md";

#[test]
fn a_story_is_one_task_with_all_of_its_text_and_no_command() {
    let imported = from_path(&fixture(STORY));
    let [task] = &imported.tasks[..] else { panic!("{:?}", imported.tasks) };
    assert_eq!((imported.format, &*task.id, &*task.title), ("BMAD", "1.2", "Lend a packet"));
    assert_eq!(task.verify, [""; 0]);
    assert_eq!(
        task.criteria,
        ["Stock drops by one", "Empty stock is refused\n- and the member is told why"]
    );
    let text = fs::read_to_string(fixture(STORY)).unwrap();
    let (start, end) = (text.find("## Acceptance").unwrap(), text.find("## Tasks").unwrap());
    let rest = [&text[text.find("## Status").unwrap()..start], &text[end..]].concat();
    assert_eq!(task.description, rest.trim());
}

#[test]
fn a_story_is_known_by_its_heading_or_by_its_sections() {
    let steps = "- [ ] Task 1: a\n  - Completion criteria: verify: it works\n";
    for (start, id, title) in [
        ("# Story 2.1\n", "2.1", "Story 2.1"),
        ("# 📦 Story 11-1a — Lend\n### Story 1.1 taught us\n", "11-1a", "Lend"),
        ("## **Story 2.1:** Lend\n### Task 1: b\n", "2.1", "Lend"),
        ("# Historia: Prestar\n## Tasks / Subtasks\n", "1", "Historia: Prestar"),
        ("---\ntitle: 'Lend'\n---\n## Intent\n## Tasks & Acceptance\n", "1", "Lend"),
    ] {
        let imported = from_text(&format!("{start}{steps}"));
        let [task] = &imported.tasks[..] else { panic!("{start} is not one task") };
        assert_eq!((&*task.id, &*task.title, task.verify.len()), (id, title, 0), "{start}");
        assert!(task.description.ends_with(steps.trim()), "{start}");
    }
}

#[test]
fn a_state_is_read_wherever_it_is_written() {
    for (state, expected) in [
        ("## Status\n\nDone", Status::Done),
        ("## Status\n<!-- Draft or Done -->\n✅ **Done** (2026-03-02)", Status::Done),
        ("## Status: Done", Status::Done),
        ("Status: done", Status::Done),
        ("**Status:** Cancelled", Status::Skipped),
        ("## Status\nApproved", Status::Draft),
        ("## Status\nDone, but for the tests", Status::Draft),
        ("## Status\nDone 80%", Status::Draft),
        ("## Status\n- [ ] Done", Status::Draft),
        ("## QA Results\n### Status\nDone", Status::Draft),
        ("```\nstatus: done\n```", Status::Draft),
    ] {
        for heading in ["# Story 1.1: a", "# T001: a"] {
            let imported = from_text(&format!("{heading}\n\n{state}\n\n## Steps\n- [ ] b\n"));
            assert_eq!(imported.tasks[0].status, expected, "{heading}: {state}");
        }
    }
    let boxes = "# Story 1\n## Status\n- [x] Draft\n- [x] Done\n- [ ] Archived\n";
    assert_eq!(outline(&from_text(boxes).tasks), "1 done");
    let ticked = "## Tasks / Subtasks\n- [x] b\n";
    assert_eq!(
        outline(&from_text(&format!("# Story 1\n## Status\nReview\n{ticked}")).tasks),
        "1 draft"
    );
    let spec = format!("---\ntitle: a\nstatus: 'in-review'\n---\n{ticked}");
    assert_eq!(outline(&from_text(&spec).tasks), "1 draft");
}

#[test]
fn each_story_of_an_epic_is_a_task() {
    let imported = from_path(&fixture("bmad/_bmad-output/planning-artifacts/epics.md"));
    assert_eq!(outline(&imported.tasks), "1.1 draft; 1.2 draft <1.1; 1.10 draft");
    assert_eq!(
        imported.tasks[0].criteria,
        [
            "**Given** an empty shelf\n**When** I add a packet\n**Then** it is listed",
            "**Given** a packet with no name\n**Then** it is refused"
        ]
    );
    assert!(imported.tasks[0].description.contains("One table will do."));
    assert_eq!(imported.tasks[1].criteria, ["Stock drops by one"]);
    assert_noted(&imported.notes, &["belongs to no task, at `Epic 1: Loans`"]);

    let story = "Acceptance Criteria:\n- a\n### Steps\n- [ ] Task 1: b\n  - Verify: c\n";
    let imported = from_text(&format!("## Story 1.1: x\n{story}## Story 1.2: y\n{story}"));
    assert_eq!(outline(&imported.tasks), "1.1 draft; 1.2 draft");
}

#[test]
fn a_sprint_takes_each_text_from_the_story_or_else_from_its_epic() {
    for start in ["", "/_bmad-output", "/_bmad-output/implementation-artifacts"] {
        let tasks = from_path(&fixture(&format!("bmad{start}"))).tasks;
        assert_eq!(outline(&tasks), "1.1 done; 1.2 draft; 1.10 draft");
        assert!(tasks[1].description.contains("## Dev Notes"));
        assert_eq!(tasks[2].criteria, ["A card has the packet's name"]);
    }
}

#[test]
fn what_a_sprint_and_its_files_disagree_on_is_said() {
    let sprint = "development_status:\n  1-1-a: backlog\n  1-2-print-cards: {status: done, why: x}\n\
        action_items: [Tidy up]\n";
    let project = folder(&[
        ("sprint/sprint-status.yaml", sprint),
        ("sprint/1.1.story.md", "# Story 1.1: Lend\nStatus: done\n"),
        ("sprint/stories/1-3-c.md", "# Story 1.3: Return\n"),
        ("sprint/retro.md", "- [ ] Meet less\n"),
        ("epics.md", "# Epic 1\n## Story 1.4: Sow\n### Acceptance Criteria\n- a\n"),
    ]);
    let imported = from_path(&project.path().join("sprint"));
    assert_eq!(outline(&imported.tasks), "1.1 draft; 1.2 done; 1.3 draft");
    assert_eq!(imported.tasks[1].title, "print cards");
    assert_noted(
        &imported.notes,
        &[
            "1.1: has another state",
            "1.2: is in no story file",
            "1.3: has a file, though",
            "1.4: left out",
            "left out the files `retro`",
            "action_items",
        ],
    );
    assert_eq!(outline(&from_text(sprint).tasks), "1.1 draft; 1.2 done");
}

#[test]
fn a_folder_of_stories_keeps_their_ids_and_their_order() {
    let project = folder(&[
        ("docs/stories/1.10.story.md", "# Story 1.10: b\n"),
        ("docs/stories/1.2.story.md", "# Story 1.2: a\n## Status\nDone\n"),
        ("docs/stories/10.1.story.md", "# Story 10.1: d\n"),
        ("docs/stories/2.1.story.md", "# Story 2.1: c\n"),
    ]);
    let imported = from_path(project.path());
    assert_eq!(outline(&imported.tasks), "1.2 done; 1.10 draft; 2.1 draft; 10.1 draft");
}

#[test]
fn a_story_gets_no_text_that_is_another_storys() {
    let project = folder(&[
        (
            "sprint-status.yaml",
            "development_status:\n  1-1-a: done\n  1-1-b: done\n  1-2-c: done\n",
        ),
        ("1-1-b.md", "# Story 1.1: Lend\nStatus: done\n"),
        ("epic-1.md", "# Epic 1\n### Story 1-2: Return\nBring it back.\n"),
    ]);
    let titles = from_path(project.path()).tasks.into_iter().map(|task| task.title);
    assert_eq!(Vec::from_iter(titles), ["a", "Lend", "Return"]);
}

#[test]
fn a_story_swallows_no_task_beside_it_and_loses_no_remark() {
    assert_eq!(outline(&from_text("## Story 1: a\n## Step 2: b\n").tasks), "1 draft; 2 draft");
    let task = &from_text("# Story 1: a\n## Acceptance Criteria (on a phone)\n- b\n").tasks[0];
    assert!(task.description.contains("(on a phone)"));
    assert_eq!(task.criteria, ["b"]);
}
