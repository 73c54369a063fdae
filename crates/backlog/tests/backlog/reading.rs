//! Files as people write them give the tasks of the clean file.

use std::fs;

use loopdex_backlog::{Backlog, Status, Task, parse_task, tasks_from_json};
use serde_json::json;

use crate::{LENIENT, parse, strings, task, utf16};

const CLEAN: &str = r#"version: 1
tasks:
  - id: "1.10"
    title: Añadir 日本語
    status: done
  - id: "007"
    title: Second
    files: [src, docs/a.md]
    verify: ["true"]
    depends: ["1.10"]
"#;

#[test]
fn every_spelling_gives_the_same_tasks() {
    let expected = [
        Task { status: Status::Done, ..task("1.10", "Añadir 日本語") },
        Task {
            files: strings(&["src", "docs/a.md"]),
            verify: strings(&["true"]),
            depends: strings(&["1.10"]),
            ..task("007", "Second")
        },
    ];
    let respelt = [
        ("\"", ""),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " \t\n\n"),
        ("\n  ", "\n"),
        ("version: 1\n", "\u{feff}---\n"),
        ("version: 1\ntasks:\n", ""),
        ("version: 1", "Version: '1.0'\nx-mine: [1]"),
        ("[\"1.10\"]\n", "1.10\n...\n---\n"),
        ("[\"1.10\"]\n", "1.10, none"),
        ("status: done", "Status: Done\n    depends: None\n    notes:\n    verify: ~"),
        ("status: done", "<<: {status: done, title: Other}"),
        ("[\"true\"]", "true"),
        ("[src, docs/a.md]", "./src/, docs\\a.md"),
        ("[src, docs/a.md]", "|\n      src\n      docs/a.md"),
        ("[src, docs/a.md]", "\n    - src//\n    -\n    - ' docs/a.md'"),
        ("title: Second", "title: >\n      Second\n    x-owner: me"),
    ];
    let files = respelt.map(|(old, new)| CLEAN.replace(old, new).into_bytes());
    for bytes in files.into_iter().chain([CLEAN.into(), utf16(CLEAN)]) {
        let backlog = Backlog::parse("b", &bytes).unwrap();
        assert_eq!(backlog.tasks(), expected, "{}", backlog.text());
        assert_eq!(backlog.lint(&LENIENT), [], "{}", backlog.text());
        assert_eq!(backlog.bytes(), bytes);
    }
}

#[test]
fn an_unusable_file_names_the_cause() {
    for (text, cause) in [
        ("tasks:\n\t- id: 1", "tab"),
        ("tasks:\n  - title: fix: it\n", "holds `: `"),
        ("tasks:\n  - files: [*.rs]\n", "single quotes"),
        ("tasks:\n  - verify: ! grep x y\n", "tag"),
        ("version:\u{a0}1\ntasks: []", "no-break"),
        ("// c\n{\n  \"tasks\": []\n}", "`//`"),
        ("version: 2\ntasks: []", "upgrade loopdex"),
        ("tasks: []\n---\ntasks: []", "second YAML document"),
    ] {
        let shown = Backlog::parse("b", text.as_bytes()).unwrap_err().to_string();
        assert!(shown.contains(cause), "{shown}");
    }
}

#[test]
fn a_doubtful_task_is_held() {
    for keys in ["status: dratf", "status: [done]", "status: blocked, blocked: {reason: Ask first}"]
    {
        let backlog = parse(&format!("[{{id: a, {keys}}}]"));
        assert_eq!(backlog.tasks()[0].effective_status(), Status::Blocked, "{keys}");
    }
}

#[test]
fn locates_the_first_candidate() {
    let project = tempfile::tempdir().unwrap();
    fs::create_dir(project.path().join(".loop-agent")).unwrap();
    assert_eq!(Backlog::locate(project.path()), None);
    for name in Backlog::CANDIDATES.iter().rev() {
        fs::write(project.path().join(name), "").unwrap();
        assert_eq!(Backlog::locate(project.path()), Some(project.path().join(name)));
    }
}

#[test]
fn the_next_id_continues_the_numbering() {
    for (ids, next) in [
        (&[][..], "1"),
        (&["1.9", "setup"], "1.10"),
        (&["T012", "T007"], "T013"),
        (&["3", "a", "2"], "4"),
        (&["99999999999999999999"], "1"),
    ] {
        let text: String = ids.iter().map(|id| format!("- id: {id}\n")).collect();
        assert_eq!(parse(&text).next_id(), next);
    }
}

#[test]
fn reads_one_task_from_an_editor() {
    let one = Task { description: "a\nb".into(), ..task("no", "One: two") };
    assert_eq!(parse_task(&one.to_yaml()).unwrap(), one);
    assert_eq!(parse_task("id: 1\r\ntitle: One").unwrap(), task("1", "One"));
    for (text, cause) in [
        ("# gone", "no task"),
        ("id: 1", "no `title`"),
        ("prose", "must be a map"),
        ("{id: 1, title: a, verfy: b}", "`verify`"),
        ("[{id: 1, title: a}, {id: 2, title: b}]", "second task"),
    ] {
        assert!(parse_task(text).unwrap_err().to_string().contains(cause), "{text}");
    }
}

#[test]
fn reads_a_proposals_tasks() {
    let tasks = tasks_from_json(&json!([{"Title": "A", "verify": "x", "depends": 3, "id": null}]));
    let expected = Task { verify: strings(&["x"]), depends: strings(&["3"]), ..task("", "A") };
    assert_eq!(tasks, Ok(vec![expected]));
    assert_eq!(tasks_from_json(&json!({"id": 2, "title": "B"})), Ok(vec![task("2", "B")]));
    for (value, cause) in [
        (json!(["do it"]), "must be a map"),
        (json!([{}]), "no `title`"),
        (json!([{"title": "A", "depends_on": []}]), "`depends`"),
    ] {
        assert!(tasks_from_json(&value).unwrap_err().contains(cause), "{value}");
    }
}
