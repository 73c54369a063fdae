//! Folders as input.

use loopdex_import::{Input, Options, read};

use crate::{assert_noted, folder, from_path, outline};

fn task(id: &str, status: &str, more: &str) -> String {
    format!("---\nid: {id}\ntitle: Task {id}\nstatus: {status}\n{more}---\n")
}

#[test]
fn a_backlog_md_project_is_read_from_any_of_its_folders() {
    let loose = "---\nid: BACK-2\ntitle: Fix: a colon\nstatus: Offen\nassignee: @me\n\
        dependencies:\n  - task-1\nonStatusChange: x\n---\n## Description\n\
        <!-- SECTION:DESCRIPTION:BEGIN -->\n## Why\nBecause.\n<!-- SECTION:DESCRIPTION:END -->\n";
    let project = folder(&[
        ("backlog/config.yml", "statuses: [Offen, Erledigt]"),
        ("backlog/tasks/back-10.md", &task("BACK-10", "Erledigt", "")),
        ("backlog/tasks/back-2.md", loose),
        ("backlog/tasks/back-2.1.md", &task("BACK-2.1", "Offen", "parent_task_id: back-2\n")),
        ("backlog/tasks/readme.md", "Not a task."),
        ("backlog/completed/back-1.md", &task("BACK-1", "Offen", "")),
        ("backlog/archive/tasks/back-10.md", &task("BACK-10", "Offen", "")),
    ]);
    for start in ["", "backlog", "backlog/tasks"] {
        let imported = from_path(&project.path().join(start));
        let expected = "BACK-1 done; BACK-2 draft <BACK-1 <BACK-2.1; BACK-2.1 draft; BACK-10 done; BACK-10-2 skipped";
        assert_eq!(outline(&imported.tasks), expected);
        assert_eq!(imported.tasks[1].title, "Fix: a colon");
        assert_eq!(imported.tasks[1].description, "## Why\nBecause.");
        assert_noted(&imported.notes, &["readme.md", "onStatusChange"]);
    }
}

#[test]
fn plans_in_one_folder_keep_their_ids_apart() {
    let plan = "### Task 1: Add tests\n- [ ] a\n";
    let plans = folder(&[("a.md", plan), ("b.md", plan), ("c.md", "Prose."), ("._a.md", "\0")]);
    let imported = from_path(plans.path());
    assert_eq!(outline(&imported.tasks), "a-1 draft; b-1 draft");
    assert_noted(&imported.notes, &["c.md"]);
}

#[test]
fn a_folder_with_several_lists_asks_which() {
    let project = folder(&[("prd.json", ""), (".beads/issues.jsonl", "")]);
    let error = read(Input::Path(project.path()), &Options::default()).unwrap_err().to_string();
    assert!(error.contains("prd.json") && error.contains("issues.jsonl"), "{error}");
}

#[test]
fn a_file_in_another_encoding_stops_the_import_of_its_folder() {
    for name in ["backlog/config.yml", "backlog/tasks/task-1.md"] {
        let project = folder(&[("backlog/tasks/task-1.md", &task("1", "Offen", ""))]);
        std::fs::write(project.path().join(name), b"statuses: [Offen, Gel\xf6st]").unwrap();
        let error = read(Input::Path(project.path()), &Options::default()).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains("iconv"), "{error}");
    }
}
