//! What lint finds, where it points, and how severe that is.

use loopdex_backlog::{Diagnostic, Refusal, Rules, Status};

use crate::{parse, strings};

fn with_rules<T>(has_checks: bool, run: impl FnOnce(&Rules<'_>) -> T) -> T {
    let refusal = |message: &str| Refusal { message: message.to_owned(), hint: "allow it".into() };
    run(&Rules {
        has_checks,
        command: &|command| (command == "forbidden").then(|| refusal("denied")),
        path_warning: &|path| (path == ".env").then(|| refusal("secret path")),
        agents: &strings(&["codex", "claude"]),
    })
}

fn summary(found: &[Diagnostic]) -> Vec<String> {
    assert!(found.iter().all(|one| !one.hint.is_empty()), "{found:?}");
    found
        .iter()
        .map(|one| format!("{}:{} {} {}", one.line, one.column, one.severity, one.message))
        .collect()
}

fn lint(text: &str) -> Vec<String> {
    with_rules(false, |rules| summary(&parse(text).lint(rules)))
}

#[test]
fn reports_every_problem_in_file_order() {
    let text = r"tasks:
  - id: a
    title: Fix bug #12
    title: Again
    depends_on: b
    files: [/etc, a/../../b, 'C:\x', ~/y, 'a{b', '!c', .env]
    verify: [ok, forbidden]
    depends: [b, gone]
  - id: b
    title: B
    depends: a
    agent: codx
    priority: high
    timeout: 0
    status: dnoe
  - {id: a, verify: x, blocked: true}
  - just text
  - {id: none, title: C, verify: x, blocked: {reason: r}, supersedes: z}
task: 1
";
    assert_eq!(
        lint(text),
        [
            "3:12 warning this text ends before the `#`, which starts a comment",
            "4:5 error duplicate key `title`",
            "5:5 error unknown key `depends_on` in a task",
            "6:13 error the path `/etc` is absolute",
            "6:19 error the path `../b` leaves the project",
            "6:30 error the path `C:/x` is absolute",
            "6:38 error the path `~/y` is absolute",
            "6:43 error the path `a{b` is not a valid glob: unclosed alternate group; missing '}' (maybe escape '{' with '[{]'?)",
            "6:50 warning `!c` excludes nothing: `!` is part of the name",
            "6:56 warning secret path",
            "7:18 error denied",
            "8:15 error dependency cycle: a -> b -> a",
            "8:18 error unknown dependency `gone`",
            "9:9 error nothing verifies this task",
            "12:12 error unknown agent `codx`",
            "13:15 error `priority` cannot be `high`",
            "14:14 error a `timeout` of zero leaves no time to work",
            "15:13 error `status` cannot be `dnoe`",
            "16:5 error this task has no `title`",
            "16:10 error duplicate id `a`",
            "16:33 error `blocked` is the record that a run writes, and not a switch",
            "17:5 error a task must be a map of keys and values, not text",
            "18:10 error `none` cannot be an id: in `depends` it means no task",
            "18:46 error this task has a `blocked` reason, but is pending",
            "18:71 error unknown superseded task `z`",
            "19:1 error unknown key `task` in the backlog",
        ]
    );
}

#[test]
fn an_escaped_nul_is_an_error() {
    let found = lint(r#"- {verify: "tr -d '\0'", id: a, title: A}"#);
    assert_eq!(found, ["1:12 error `verify` holds a NUL character"]);
}

#[test]
fn a_backlog_without_tasks_is_an_error() {
    for text in ["", "# nothing\n", "version: 1", "tasks:", "tasks: []", "[]", "tasks:\n  -\n"] {
        let found = lint(text);
        assert!(found.len() == 1 && found[0].ends_with("error the backlog has no tasks"), "{text}");
    }
    assert_eq!(lint("tasks:\n  id: 1"), ["2:3 error `tasks` must be a list, not a map"]);
}

#[test]
fn a_finished_task_needs_no_verify_and_its_denied_command_only_warns() {
    for status in ["done", "skipped"] {
        assert_eq!(lint(&format!("- {{id: a, title: A, status: {status}}}")), [""; 0]);
        let text = format!("- {{verify: forbidden, id: a, title: A, status: {status}}}");
        assert_eq!(lint(&text), ["1:12 warning denied"]);
    }
}

#[test]
fn checks_stand_in_for_verify_unless_the_task_turns_them_off() {
    let backlog = parse("- {id: a, title: A}\n- {id: b, title: B, checks: no}");
    let found = with_rules(true, |rules| backlog.lint(rules));
    assert_eq!(summary(&found), ["2:8 error nothing verifies this task"]);
    assert_eq!(found[0].task.as_deref(), Some("b"));
}

#[test]
fn findings_in_a_draft_stop_only_its_approval() {
    let mut backlog = parse(
        "- {id: a, title: A, verify: x, depends: b}
- {id: b, title: B, verify: x, depends: c, status: draft}
- {id: c, title: C, verify: forbidden, depends: a, status: draft}
- {id: d, title: D, verify: x, files: .env, depends: c, status: draft}",
    );
    with_rules(false, |rules| {
        assert_eq!(
            summary(&backlog.lint(rules)),
            [
                "2:41 warning dependency cycle: b -> c -> a -> b",
                "3:29 warning denied",
                "4:39 warning secret path"
            ]
        );
        assert_eq!(
            summary(&backlog.approval_errors("c", rules)),
            ["3:29 error denied", "3:49 error dependency cycle: c -> a -> b -> c"]
        );
        assert_eq!(backlog.approval_errors("d", rules), []);
        backlog.set_statuses(&strings(&["b", "c"]), Status::Pending).unwrap();
        assert_eq!(backlog.lint(rules).iter().filter(|found| found.is_error()).count(), 2);
    });
}
