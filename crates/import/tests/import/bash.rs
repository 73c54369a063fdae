//! Moving from the Bash LoopDex.

use loopdex_backlog::{Backlog, Rules, Status};
use loopdex_import::{convert_bash_backlog, merge};

use crate::{LENIENT, assert_noted, fixture, folder, from_path, from_text, outline};

fn convert(text: &str) -> (Backlog, Vec<String>) {
    convert_bash_backlog(folder(&[("backlog.md", text)]).path()).unwrap()
}

#[test]
fn conversion_keeps_states_scopes_and_commands() {
    let (backlog, notes) = convert_bash_backlog(&fixture("bash")).unwrap();
    let backlog = Backlog::parse("backlog.yaml", &backlog.bytes()).unwrap();
    let expected = "1.1 done; 0.1 done; 1.2 pending <1.1; 1.10 blocked <1.2 <0.1; 1.3 done";
    assert_eq!(outline(backlog.tasks()), expected);
    let task = |id| backlog.task(id).unwrap();
    assert_eq!(task("1.1").verify, ["python -m pytest -q tests/test_packet.py"]);
    assert_eq!(task("1.2").verify, ["python -m pytest -q", "ruff check ."]);
    assert_eq!(task("1.2").files, ["src/loan.py", "tests/test_loan.py"]);
    assert_eq!(task("1.2").criteria, ["Stock drops by one"]);
    assert_eq!(task("1.3").verify, ["grep -q Lending README.md"]);
    assert_eq!(task("1.10").verify, ["test -f src/cards.py"]);
    assert_eq!(task("1.10").files, ["src/cards.py", "app/(shop)/page.tsx"]);
    assert_eq!(task("1.10").effective_status(), Status::Blocked);
    assert_eq!(task("1.10").blocked.as_ref().unwrap().reason, "Which paper size?");
    assert_eq!(backlog.lint(&Rules { has_checks: false, ..LENIENT }), []);
    assert_noted(&notes, &["fail count of `2`", "`Phase 0 complete`", "task 0.1"]);
}

#[test]
fn importing_what_was_converted_adds_nothing() {
    let (mut backlog, _) = convert_bash_backlog(&fixture("bash")).unwrap();
    let merged = merge(&mut backlog, from_path(&fixture("bash"))).unwrap();
    assert_eq!((merged.added.len(), merged.already), (0, 5));
}

#[test]
fn a_task_that_would_never_have_run_is_a_draft() {
    let (backlog, notes) =
        convert("- [ ] Task 2: a\n  - Depends: Task 1\n  - verify: x\n- [ ] A stray box\n");
    assert_eq!(outline(backlog.tasks()), "2 draft; 3 draft");
    assert_noted(&notes, &["dependency on `1`", "no `Task N:` header"]);
}

#[test]
fn verify_commands_are_found_wherever_people_write_them() {
    for (fields, commands) in [
        ("- VERIFY: make a", vec!["make a"]),
        ("  - **Verify:** `make a`", vec!["make a"]),
        ("  - Completion criteria: verify: ``test `cat f` = 1``", vec!["test `cat f` = 1"]),
        ("  - Completion criteria:\n    - It builds (verify: `make a`)", vec!["make a"]),
        ("  - Completion criteria:\n    - `npm run verify:all` passes", vec![]),
        ("  - Description: Then verify: that it works", vec![]),
        ("  - Verify:\n    - make a\n    - `make b`", vec!["make a", "make b"]),
        (
            "  - Verify:\n    ```sh\n    # both\n    make a\n    make b\n    ```",
            vec!["make a", "make b"],
        ),
        ("  - Verify:\n    ```\n    cd x\n    make\n    ```", vec!["set -e\ncd x\nmake"]),
        ("### Details\n  - verify: `make a`\n  - verify: `make a`", vec!["make a"]),
    ] {
        let (backlog, _) = convert(&format!("- [ ] Task 1: a\n{fields}\n"));
        assert_eq!(backlog.tasks()[0].verify, commands, "{fields}");
    }
}

#[test]
fn a_field_that_is_indented_too_far_still_counts() {
    let (backlog, _) =
        convert("- [ ] Task 1: a\n- [ ] Task 2: b\n  - Files: f\n      - Depends: Task 1\n");
    assert_eq!(outline(backlog.tasks()), "1 pending; 2 pending <1");
    assert_eq!(backlog.tasks()[1].files, ["f"]);
}

#[test]
fn a_check_by_hand_is_no_command() {
    let (backlog, notes) =
        convert("- [ ] Task 1: a\n  - [ ] Manually verify: the `Lend` button works\n");
    let task = &backlog.tasks()[0];
    assert_eq!(task.verify, [""; 0]);
    assert_eq!(task.criteria, ["Manually verify: the `Lend` button works"]);
    assert_noted(&notes, &["is a criterion"]);
}

#[test]
fn in_a_list_that_only_looks_alike_a_command_needs_backticks() {
    for (field, commands, criteria) in [
        ("Verify: the page loads", "", "Verify: the page loads"),
        ("Verify: `cards.pdf` exists", "", "Verify: `cards.pdf` exists"),
        ("Verify:\n    - the page loads", "", "Verify:|the page loads"),
        ("Description: Then verify: `cards.pdf` exists", "", ""),
        ("Verify: `make a`, `make b`", "make a|make b", ""),
        ("Verify:\n    ```sh\n    make a\n    ```", "make a", ""),
    ] {
        let imported = from_text(&format!("# Plan\nWhy.\n- [ ] Task 1.1: a\n  - {field}\n"));
        let task = &imported.tasks[0];
        assert_eq!((&*task.verify.join("|"), &*task.criteria.join("|")), (commands, criteria));
        assert_noted(&imported.notes, &["belongs to no task, at `Plan`"]);
    }
    let own = from_text("- [ ] Task 1: a\n  - Fail count: 0\n  - Verify: make a\n");
    assert_eq!(own.tasks[0].verify, ["make a"]);
}
