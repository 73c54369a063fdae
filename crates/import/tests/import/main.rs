//! The importers, through the crate's public functions.

#![allow(clippy::unwrap_used, reason = "the helpers are test code too")]

mod bash;
mod bmad;
mod csv;
mod data;
mod folders;
mod fuzz;
mod markdown;
mod merging;
mod project;

use std::fs;
use std::path::{Path, PathBuf};

use loopdex_backlog::{Rules, Task};
use loopdex_import::{Imported, Input, Options, read};
use tempfile::TempDir;

const SAMPLES: [&str; 18] = [
    "backlog-md/backlog/tasks/task-2 - Lend-a-packet.md",
    "bash/backlog.md",
    "beads/issues.jsonl",
    "bmad/_bmad-output/implementation-artifacts/1-2-lend-a-packet.md",
    "bmad/_bmad-output/implementation-artifacts/sprint-status.yaml",
    "bmad/_bmad-output/planning-artifacts/epics.md",
    "checklist/TODO.md",
    "gh/issues.json",
    "headings/PLAN.md",
    "jira/Jira.es.csv",
    "kiro/tasks.md",
    "ralph/prd.json",
    "ralph/prd.ralph-tui.json",
    "ralphex/20260302-seed-loans.md",
    "ralphy/PRD.json",
    "ralphy/tasks.yaml",
    "spec-kit/tasks.md",
    "task-master/tasks.json",
];

/// Rules that leave only what is wrong under any settings.
const LENIENT: Rules =
    Rules { has_checks: true, command: &|_| None, path_warning: &|_| None, agents: &[] };

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/import").join(name)
}

fn from_path(path: &Path) -> Imported {
    read(Input::Path(path), &Options::default()).unwrap()
}

fn from_text(text: &str) -> Imported {
    read(Input::Stdin(text.as_bytes()), &Options::default()).unwrap()
}

fn refusal(text: &str) -> String {
    read(Input::Stdin(text.as_bytes()), &Options::default()).unwrap_err().to_string()
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// Such as `1 done; 2 draft <1`: each task's id, status and dependencies.
fn outline(tasks: &[Task]) -> String {
    let line = |task: &Task| {
        let depends: String = task.depends.iter().map(|id| format!(" <{id}")).collect();
        format!("{} {}{depends}", task.id, task.status)
    };
    tasks.iter().map(line).collect::<Vec<_>>().join("; ")
}

#[track_caller]
fn assert_noted(notes: &[String], parts: &[&str]) {
    for part in parts {
        assert!(notes.iter().any(|note| note.contains(part)), "no note says {part:?}: {notes:#?}");
    }
}

#[test]
fn each_sample_gives_its_format_ids_states_and_dependencies() {
    for (name, format, expected) in [
        ("backlog-md", "Backlog.md", "task-1 done; TASK-2 draft <task-1"),
        (
            "bash/backlog.md",
            "Bash LoopDex",
            "1.1 done; 0.1 done; 1.2 draft <1.1; 1.10 draft <1.2 <0.1; 1.3 done",
        ),
        (
            "beads/issues.jsonl",
            "beads",
            "seed-a1f draft <seed-a1f.1 <seed-a1f.2; seed-a1f.1 done; seed-a1f.2 draft <seed-a1f.1; seed-9kq draft",
        ),
        ("checklist/TODO.md", "Markdown checklist", "1 done; 2 draft; 3 draft; 4 skipped"),
        ("gh/issues.json", "GitHub issues", "12 draft <11; 11 done"),
        ("headings/PLAN.md", "Markdown headings", "T001 done; T002 draft <T001; T003 draft"),
        (
            "jira/Jira.csv",
            "CSV",
            "SEED-1 draft <SEED-2 <SEED-3; SEED-2 done; SEED-3 draft <SEED-2; SEED-4 skipped",
        ),
        ("kiro/tasks.md", "Markdown checklist", "1 done; 2 draft; 4 draft"),
        ("linear/export.csv", "CSV", "SEED-1 done; SEED-2 draft <SEED-1; SEED-3 skipped"),
        ("ralph/prd.json", "Ralph", "US-001 done; US-002 draft; US-003 draft"),
        (
            "ralph/prd.ralph-tui.json",
            "Ralph",
            "US-001 done; US-002 draft <US-001; US-003 draft <US-002",
        ),
        ("ralphex/20260302-seed-loans.md", "ralphex plan", "1 done; 2 draft; 2a draft"),
        ("ralphy/PRD.json", "ralphy", "1 done; 2 draft"),
        ("ralphy/PRD.md", "Markdown checklist", "1 done; 2 draft; 3 draft"),
        ("ralphy/tasks.yaml", "ralphy", "1 done; 2 draft; 3 draft"),
        (
            "spec-kit/tasks.md",
            "spec-kit",
            "T001 done; T002 draft; T003 draft <T002; T004 draft <T002; T005 draft <T003 <T004",
        ),
        ("task-master/tasks.json", "Task Master", "1 done; 2 draft <1"),
    ] {
        let imported = from_path(&fixture(name));
        assert_eq!((imported.format, &*outline(&imported.tasks)), (format, expected), "{name}");
    }
}

#[test]
fn each_sample_gives_its_criteria() {
    for (name, id, criteria) in [
        (
            "backlog-md",
            "TASK-2",
            "Lending lowers the stock by one|Lending from an empty stock is refused|python -m pytest -q passes",
        ),
        ("beads", "seed-a1f.2", "Stock drops by one|Empty stock is refused"),
        ("checklist/TODO.md", "2", "Stock drops by one"),
        ("gh/issues.json", "12", "Stock drops by one|Empty stock is refused"),
        ("headings/PLAN.md", "T002", "Stock drops by one|Empty stock is refused"),
        ("jira/Jira.csv", "SEED-3", "Stock drops by one|Empty stock is refused"),
        ("kiro/tasks.md", "2", "2.1 Lower the stock by one|(optional) 2.2 Test an empty stock"),
        ("linear/export.csv", "SEED-2", "Stock drops by one|Empty stock is refused"),
        ("ralph/prd.json", "US-002", "Lending lowers stock by one|Tests pass"),
        ("ralphex", "2", "Lower the stock by one|Refuse when the stock is zero|Add tests"),
        ("task-master", "2", "Add the Loan type|Refuse empty stock|Document lending"),
    ] {
        let tasks = from_path(&fixture(name)).tasks;
        assert_eq!(tasks.iter().find(|task| task.id == id).unwrap().criteria.join("|"), criteria);
    }
}

#[test]
fn how_a_file_was_saved_makes_no_difference() {
    for name in SAMPLES {
        let text = fs::read_to_string(fixture(name)).unwrap();
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for bytes in [
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            format!("\n\n{}", text.replace('\n', "  \n")).into_bytes(),
            text.trim_end().as_bytes().to_vec(),
        ] {
            let imported = read(Input::Stdin(&bytes), &Options::default()).unwrap();
            assert_eq!(imported, from_text(&text), "{name}");
        }
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    assert_eq!(from_text(&"- [ ] a\n".repeat(20_000)).tasks.len(), 20_000);
    let shared = format!("## Validation Commands\n- `{}`\n", "x".repeat(1 << 20));
    for (text, cause) in [
        ("- [ ] a\n".repeat(20_001), "20000 tasks"),
        (" ".repeat((16 << 20) + 1), "16 MiB"),
        ("[".repeat(1000), "nests too deeply"),
        (format!("[{}]", "{},".repeat(200_000)), "lists and objects"),
        (format!("[[{}]]", "1,".repeat(1_000_000)), "keys and values"),
        (shared + &"### Task 1: a\n".repeat(20), "16 MiB of tasks"),
    ] {
        assert!(refusal(&text).contains(cause), "{cause}");
    }
}

#[test]
fn input_with_no_tasks_is_an_error() {
    for text in
        ["", "# Notes\nSome prose.", "[]", "{}", r#"{"userStories": []}"#, r#"{"tasks": 5}"#]
    {
        assert!(refusal(text).starts_with("found no tasks in stdin"), "{text}");
    }
}
