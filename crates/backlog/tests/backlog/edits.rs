//! The exact text that each edit leaves.

use loopdex_backlog::{Backlog, BlockRecord, EditError, Status, Task};

use crate::{parse, strings, task, utf16};

/// Each case is run with LF, CRLF and CR line ends, and in UTF-16.
#[track_caller]
fn check(edit: impl Fn(&mut Backlog) -> Result<(), EditError>, cases: &[(&str, &str)]) {
    for (before, after) in cases {
        let ends = if before.contains('\n') { &["\n", "\r\n", "\r"][..] } else { &["\n"] };
        for end in ends {
            let (before, after) = (before.replace('\n', end), after.replace('\n', end));
            let mut backlog = Backlog::parse("b", &utf16(&before)).unwrap();
            assert_eq!(edit(&mut backlog), Ok(()), "{before}");
            assert_eq!(backlog.text(), after);
            assert_eq!(backlog.bytes(), utf16(&after));
            assert_eq!(backlog.tasks(), parse(&after).tasks());
        }
    }
}

fn change(backlog: &mut Backlog, edit: impl FnOnce(&mut Task)) -> Result<(), EditError> {
    let mut task = backlog.task("a").unwrap().clone();
    edit(&mut task);
    backlog.update("a", &task)
}

#[test]
fn a_status_is_set_in_any_style() {
    check(
        |backlog| backlog.set_status("a", Status::Done),
        &[
            ("- id: a\n  Status:  Pending  # c\n", "- id: a\n  Status:  done  # c\n"),
            ("- id: a\n  Status: Done\n", "- id: a\n  Status: Done\n"),
            ("- status: 'draft'\n  id: a", "- status: 'done'\n  id: a"),
            ("- id: a\n  status: # c\n", "- id: a\n  status: done # c\n"),
            ("- id: a\n  status: |\n    draft\n- id: b", "- id: a\n  status: done\n- id: b"),
            ("tasks:\n- id: a # c", "tasks:\n- id: a # c\n  status: done"),
            ("-\n    id: a\n    verify: x\n", "-\n    id: a\n    status: done\n    verify: x\n"),
            (
                "- id: a\n  title: >\n   T\n\n# b\n",
                "- id: a\n  title: >\n   T\n  status: done\n\n# b\n",
            ),
            ("- &k id: a\n", "- &k id: a\n  status: done\n"),
            ("tasks: [{id: a}, {id: b}]", "tasks: [{id: a, status: done}, {id: b}]"),
            ("- { id: a, status }", "- { id: a, status: done }"),
            ("- {\n  id: a, # c\n  }", "- {\n  id: a, # c\n  status: done,\n  }"),
            (r#"[{"id":"a","status":"draft"}]"#, r#"[{"id":"a","status":"done"}]"#),
            ("[{\n  \"id\": \"a\"\n}]", "[{\n  \"id\": \"a\",\n  \"status\": \"done\"\n}]"),
        ],
    );
}

#[test]
fn a_new_line_ends_like_its_neighbours() {
    let mut backlog = parse("- id: a\r\n- id: b\n- id: c\r\n");
    backlog.set_statuses(&strings(&["c", "b", "c"]), Status::Done).unwrap();
    assert_eq!(backlog.text(), "- id: a\r\n- id: b\n  status: done\n- id: c\r\n  status: done\r\n");
}

#[test]
fn a_tab_in_braces_cannot_make_the_file_unreadable() {
    // Whether the parser takes this tab depends on the entry above it.
    let text = "tasks:\n [ {\n    blocked: {hash: h},\n\t    id: a\n   }]\n";
    let mut backlog = parse(text);
    let result = backlog.set_status("a", Status::Done);
    assert_eq!(parse(backlog.text()).tasks()[0].status == Status::Done, result.is_ok());
}

#[test]
fn a_status_never_leaks_through_an_anchor() {
    check(
        |backlog| backlog.set_status("a", Status::Done),
        &[
            (
                "- &t {id: a}\n- <<: *t\n  id: b\n",
                "- &t {id: a, status: done}\n- <<: *t\n  id: b\n  status: pending\n",
            ),
            (
                "- {id: a, status: &s draft}\n- {id: b, status: *s}",
                "- {id: a, status: done}\n- {id: b, status: draft}",
            ),
            (
                "- {id: b, status: &s draft}\n- {id: a, status: *s}",
                "- {id: b, status: &s draft}\n- {id: a, status: done}",
            ),
            ("x-a: &a {id: a}\ntasks: [*a]", "x-a: &a {id: a, status: done}\ntasks: [*a]"),
            (
                "x-d: &d {blocked: {hash: h}}\ntasks: [{<<: *d, id: a}]",
                "x-d: &d {blocked: {hash: h}}\ntasks: [{<<: *d, id: a, status: done, blocked: null}]",
            ),
        ],
    );
}

#[test]
fn a_block_comes_and_goes_without_a_trace() {
    let record = BlockRecord { reason: "Which: one?\n# not a comment".into(), hash: "0123".into() };
    for text in [
        "- id: a\n  status: pending # c\n  verify: x\n",
        "- id: a\n  status: pending",
        "- id: a\n  status: pending\n        # deep\n- id: b\n",
        "- { id: a, status: pending }",
        "[\n  {\n    \"id\": \"a\",\n    \"status\": \"pending\"\n  }\n]\n",
    ] {
        let block_and_reopen = |backlog: &mut Backlog| {
            backlog.set_blocked("a", &record)?;
            assert_eq!(parse(backlog.text()).tasks()[0].blocked.as_ref(), Some(&record));
            backlog.set_status("a", Status::Pending)
        };
        check(block_and_reopen, &[(text, text)]);
    }
}

#[test]
fn tasks_are_appended_in_the_style_of_the_file() {
    const NEW: &str = "- id: b\n  title: B\n  status: pending";
    let nested = format!("  {}", NEW.replace('\n', "\n  "));
    check(
        |backlog| backlog.append(&[task("b", "B")]),
        &[
            ("", &format!("tasks:\n{nested}\n")),
            ("# c", &format!("# c\ntasks:\n{nested}\n")),
            ("version: 1\n", &format!("version: 1\ntasks:\n{nested}\n")),
            ("tasks: [] # c\nx-a: 1", &format!("tasks: # c\n{nested}\nx-a: 1")),
            ("tasks:\n- id: a\n  # a\n# end\n", &format!("tasks:\n- id: a\n  # a\n{NEW}\n# end\n")),
            ("- id: x\n\n- id: y\n...\n", &format!("- id: x\n\n- id: y\n\n{NEW}\n...\n")),
            ("tasks: [{id: a}]", "tasks: [{id: a}, {id: b, title: B, status: pending}]"),
            (r#"{"tasks": []}"#, r#"{"tasks": [{"id": "b", "title": "B", "status": "pending"}]}"#),
        ],
    );
    let mut backlog = Backlog::empty("b");
    backlog.append(&[task("b", "B")]).unwrap();
    assert!(backlog.text().ends_with(&format!("\nversion: 1\ntasks:\n{nested}\n")));
}

#[test]
fn a_list_keeps_the_items_that_stay() {
    check(
        |backlog| change(backlog, |task| task.files = strings(&["src", "new"])),
        &[
            ("- id: a\n  files: [./src/]", "- id: a\n  files: [./src/, new]"),
            ("- id: a\n  files: [x, src, y, z]", "- id: a\n  files: [src, new]"),
            ("- id: a\n  files: src # c\n", "- id: a\n  files: [src, new] # c\n"),
            ("- id: a\n  files:\n  # c\n  - new\n", "- id: a\n  files:\n  - src\n  # c\n  - new\n"),
            (
                "- id: a\n  files:\n    - x # 1\n    - y\n    - src # 2\n    - new\n",
                "- id: a\n  files:\n    # 1\n    - src # 2\n    - new\n",
            ),
            (
                "- {id: a, files: &f [src]}\n- {id: b, files: *f}",
                "- {id: a, files: &f [src, new]}\n- {id: b, files: [src]}",
            ),
        ],
    );
}

#[test]
fn long_text_keeps_the_comments_around_it() {
    check(
        |backlog| change(backlog, |task| task.notes = "1\n2".into()),
        &[
            ("- id: a\n  notes: x # c\n", "- id: a\n  notes: | # c\n    1\n    2\n"),
            ("- id: a\n  notes: > # c\n    x # y\n", "- id: a\n  notes: | # c\n    1\n    2\n"),
            ("- id: a\n  notes: x\n      # c\n", "- id: a\n  notes: |\n    1\n    2\n  # c\n"),
        ],
    );
    check(
        |backlog| change(backlog, |task| task.notes.clear()),
        &[
            ("- notes: x\n  id: a\n", "- id: a\n"),
            ("- id: |\n   a\n  notes: x\n     # c\n", "- id: |\n   a\n  # c\n"),
            ("- id: a\n  notes: | # c\n    # x\n", "- id: a\n  # c\n"),
        ],
    );
}

#[test]
fn references_follow_a_new_id() {
    check(
        |backlog| change(backlog, |task| task.id = "1.10".into()),
        &[(
            "- id: a\n- {id: b, depends: [x, a], supersedes: a}\n",
            "- id: \"1.10\"\n- {id: b, depends: [x, \"1.10\"], supersedes: [\"1.10\"]}\n",
        )],
    );
}

#[test]
fn a_removed_task_takes_its_references_along() {
    check(
        |backlog| backlog.remove("a"),
        &[
            ("# c\n- id: a\n- id: b\n  depends: a\n", "# c\n- id: b\n"),
            ("- id: a\n\n- id: b\n", "- id: b\n"),
            ("- id: x\n\n- id: a\n\n- id: y\n", "- id: x\n\n- id: y\n"),
            ("- id: x\n\n- id: a\n", "- id: x\n"),
            ("tasks:\n- id: a\n", "tasks:\n"),
            ("[\n {\"id\": \"b\"},\n {\"id\": \"a\"}\n]", "[\n {\"id\": \"b\"}\n]"),
            ("- &t {id: a, plan: no}\n- {<<: *t, id: b}", "- {<<: {id: a, plan: \"no\"}, id: b}"),
            ("- id: a\n- id: a\n- {id: b, depends: a}", "- id: a\n- {id: b, depends: a}"),
        ],
    );
}

#[test]
fn a_refused_edit_changes_nothing() {
    let text = "- id: a\n- id: b\n";
    let mut backlog = parse(text);
    let unknown = Err(EditError::UnknownTask("z".into()));
    assert_eq!(backlog.set_statuses(&strings(&["a", "z"]), Status::Done), unknown);
    assert_eq!(backlog.update("a", &task("b", "")), Err(EditError::DuplicateId("b".into())));
    assert_eq!(
        backlog.append(&[task("c", ""), task(" c", "")]),
        Err(EditError::DuplicateId("c".into()))
    );
    assert_eq!(backlog.append(&[task(" ", "")]), Err(EditError::MissingId));
    assert_eq!((backlog.text(), backlog.tasks()), (text, parse(text).tasks()));
    for text in ["some prose", "tasks:\n  id: a\n"] {
        let mut backlog = parse(text);
        assert!(matches!(backlog.append(&[task("c", "")]), Err(EditError::Unwritable { .. })));
        assert_eq!(backlog.text(), text);
    }
}
