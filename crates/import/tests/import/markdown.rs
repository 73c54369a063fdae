//! Messy Markdown.

use crate::{assert_noted, from_text, outline};

fn titles(text: &str) -> Vec<String> {
    from_text(text).tasks.into_iter().map(|task| task.title).collect()
}

#[test]
fn checkboxes_are_read_however_they_are_typed() {
    let text = "[ ] a\n-[x] b\n + [] c\n1) [ X ] d\n-\t[\u{a0}]\te\n- [x](link)\n> - [ ] f\n";
    assert_eq!(titles(text), ["a", "b", "c", "d", "e", "f"]);
    assert_eq!(
        outline(&from_text(text).tasks),
        "1 draft; 2 done; 3 draft; 4 done; 5 draft; 6 draft"
    );
    assert_eq!(titles("Tasks:\n    - [ ] a\n    - [ ] b\n"), ["a", "b"]);
}

#[test]
fn nothing_hides_a_task_silently() {
    assert_eq!(titles("---\n- [ ] a\n---\n```\n- [ ] b\n<!-- open\n- [ ] c\n"), ["a", "b", "c"]);
    let imported = from_text("<!--\n- [ ] a\n-->\n- [ ]\n- [x] b\n  - [ ] c\n");
    assert_noted(
        &imported.notes,
        &["`a` is in a code block or comment", "empty", "a box under it"],
    );
}

#[test]
fn ids_count_only_if_every_item_has_one() {
    let imported = from_text("- [x] **US-1:** a\n- [ ] 1.10 b\n  - Depends on: US-1\n");
    assert_eq!(outline(&imported.tasks), "US-1 done; 1.10 draft <US-1");
    assert_eq!(titles("- [ ] 2.0 migration\n- [ ] Docs\n"), ["2.0 migration", "Docs"]);
}

#[test]
fn a_long_line_becomes_a_short_title_and_a_description() {
    let line = "日本語 ".repeat(100);
    let task = from_text(&format!("- [ ] {line}")).tasks.remove(0);
    assert!(task.title.chars().count() <= 120 && task.title.ends_with('…'));
    assert_eq!(task.description, line.trim());
}

#[test]
fn user_stories_wait_for_the_foundation_and_not_for_each_other() {
    let imported = from_text(
        "## Phase 1\n- [ ] T001 a\n\
         ## Phase 2\n- [ ] **T002** [P] [US1] b\n- [ ] T003 [P] [US1] c\n- [ ] T003a [US1] d\n\
         ## Phase 3\n- [x] T004 [US2] e\n- [ ] T005 [US2] f\n\
         ## Phase 4\n- [ ] T006 g\n- [ ] T007 h (deps: T002-T004)\n",
    );
    let expected = "T001 draft; T002 draft <T001; T003 draft <T001; T003a draft <T002 <T003; \
        T004 done; T005 draft <T001; T006 draft <T003a <T005; T007 draft <T006 <T002 <T003 <T004";
    assert_eq!(outline(&imported.tasks), expected);
    assert_eq!(imported.tasks[1].title, "b");
}

#[test]
fn a_plan_gives_its_commands_to_each_open_task() {
    let imported = from_text(
        "# Plan\n- [ ] Task 1: overview\n\
         ### Task 1: a\n- [x] one\n#### More\n- [ ] two\n### Iteration 2: b\nNo steps.\n\
         ## Validation commands\n- Lint: `make lint`\n```sh\n$ make test\n```\n",
    );
    assert_eq!(outline(&imported.tasks), "1 draft; 2 draft");
    assert_eq!(imported.tasks[0].criteria, ["one", "two"]);
    assert_eq!(imported.tasks[1].verify, ["make lint", "make test"]);
    assert_noted(&imported.notes, &["`Task 1: overview`"]);
}

#[test]
fn a_heading_with_an_id_is_the_task_and_its_boxes_are_the_criteria() {
    for (heading, id) in [("T001:", "T001"), ("Step 1:", "1"), ("8.1", "8.1")] {
        let text =
            format!("### {heading} Parse dates\nIn three ways.\n\nAcceptance\n- [ ] it builds\n");
        let [task] = &from_text(&text).tasks[..] else { panic!("{heading} is not one task") };
        assert_eq!((&*task.id, &*task.title), (id, "Parse dates"));
        assert!(task.description.starts_with("In three ways."));
        assert_eq!(task.criteria, ["it builds"]);
    }
}

#[test]
fn a_numbered_chapter_is_no_task_and_a_stray_box_is_not_lost() {
    assert_eq!(titles("## 1. Setup\n- [ ] a\n- [ ] b\n## 2. Loans\n- [ ] c\n"), ["a", "b", "c"]);
    assert_eq!(titles("## Step 1: Setup\n- [ ] 1.1 a\n- [ ] 1.2 b\n"), ["a", "b"]);
    let imported = from_text("### T001: a\n### T002: b\n## Later\n- [ ] c\n");
    assert_eq!(imported.tasks[2].title, "c");
    assert_noted(&imported.notes, &["under no task's heading"]);
}

#[test]
fn an_optional_task_keeps_its_id_and_renumbers_nothing() {
    let imported = from_text("- [ ] 1. Parse\n- [ ]* 3. Fuzz the parser\n- [ ] 4. Ship\n");
    assert_eq!(outline(&imported.tasks), "1 draft; 3 draft; 4 draft");
    assert_eq!(imported.tasks[1].title, "Fuzz the parser");
    assert_noted(&imported.notes, &["task 3: is optional"]);
    assert_eq!(titles("- [ ] *Really* fast\n"), ["*Really* fast"]);
}

#[test]
fn a_dash_means_in_progress_in_kiro_and_where_a_legend_says_so() {
    for (text, expected, note) in [
        ("- [x] 1. Parse\n- [-] 2. Store it\n", "1 done; 2 draft", "in progress"),
        ("`[-]` = in progress\n\n- [-] Store it\n", "1 draft", "in progress"),
        ("- [-] In progress\n- [x] Done\n\n# Work\n- [-] Store it\n", "1 draft", "explains a mark"),
        ("`[-]` cancelled\n\n- [-] 2. Store it\n", "2 skipped", "so it is skipped"),
        ("- [-] Store it\n", "1 skipped", "so it is skipped"),
    ] {
        let imported = from_text(text);
        assert_eq!(outline(&imported.tasks), expected, "{text}");
        assert_noted(&imported.notes, &[note]);
    }
}

#[test]
fn an_unknown_mark_gives_a_draft_and_a_note() {
    let imported = from_text("- [v] Ship\n- [🚧] Pack\n- [1] A reference\n");
    assert_eq!(outline(&imported.tasks), "1 draft; 2 draft");
    assert_noted(&imported.notes, &["`Ship`: is marked `[v]`"]);
}

#[test]
fn numbering_anew_is_said() {
    assert_noted(&from_text("- [ ] 7. a\n- [ ] b\n- [ ] c\n").notes, &["numbered anew"]);
}

#[test]
fn a_fence_inside_a_fence_hides_no_later_task() {
    let nested = "```markdown\n# Usage\n```sh\nlend basil\n```\nThat is all.\n```\n";
    let imported =
        from_text(&format!("### Task 1: a\n{nested}### Task 2: b\n{nested}### Task 3: c\n"));
    assert_eq!(outline(&imported.tasks), "1 draft; 2 draft; 3 draft");
    assert_eq!(imported.tasks[1].description, nested.trim());
    assert_eq!(imported.notes, [""; 0]);
}

#[test]
fn a_heading_that_a_fence_hides_is_named() {
    for (first, second) in [("Task 1:", "Task 2:"), ("T001:", "T002:"), ("Step 1:", "Step 2:")] {
        let text = format!("### {first} a\n```sh\nmake\n### {second} b\n```sh\n# Step 9: c\n```\n");
        let notes = from_text(&text).notes;
        assert_eq!(
            notes,
            [format!("`{second} b` is in a code block or comment, so it is no task")]
        );
    }
    assert_eq!(titles("<!-- first --> - [ ] a\n- [ ] b\n"), ["a", "b"]);
}

#[test]
fn many_open_fences_are_read_in_one_pass() {
    assert_eq!(titles(&format!("{}- [ ] a\n", "```a\n```b\n```\n".repeat(100_000))), ["a"]);
}

#[test]
fn text_that_belongs_to_no_task_is_named() {
    for task in ["- [ ] a", "- [ ] T001 a", "### T001: a", "### Task 1: a", "- [ ] Task 1: a"] {
        let imported = from_text(&format!("Read me.\n## Work\n{task}\n## Later\n- Print cards\n"));
        assert_noted(&imported.notes, &["belongs to no task, at `Read me.`, `Later`"]);
    }
    let imported = from_text("## Phase 1\n**Goal**: Lend.\n\n---\n- [ ] T001 a\n");
    assert!(imported.notes.iter().all(|note| !note.contains("no task")), "{:?}", imported.notes);
}

#[test]
fn an_id_keeps_its_suffix() {
    let imported = from_text(
        "- [x] T030 a\n- [x] T031-MIN [P] b\n- [x] T032_2 c\n- [x] T033-1 d (depends on T031-MIN)\n",
    );
    assert_eq!(
        outline(&imported.tasks),
        "T030 done; T031-MIN done; T032_2 done; T033-1 done <T031-MIN"
    );
    assert_eq!(imported.tasks[1].title, "b");
    assert_eq!(outline(&from_text("### T031-MIN: a\n").tasks), "T031-MIN draft");
    assert_eq!(
        outline(&from_text("- [ ] US-1-MIN: a\n- [ ] 1.2a b\n").tasks),
        "US-1-MIN draft; 1.2a draft"
    );
    assert_eq!(titles("- [ ] 3-D view\n"), ["3-D view"]);
}

#[test]
fn other_boxes_cost_a_spec_kit_file_none_of_its_ids() {
    let others = "- [x] It is checked\n".repeat(5);
    let imported = from_text(&format!("- [x] T001 a\n- [x] T002 b\n- [x] T003 c\n{others}"));
    assert!(outline(&imported.tasks).starts_with("T001 done; T002 done; T003 done; 1 done"));
}
