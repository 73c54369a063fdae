//! `review`, `task add` and `run --goal`.

use serde_json::json;

use crate::support::{NOTHING, Scene, contains};

#[test]
fn with_no_answers_it_lists_each_draft_with_its_commands_and_warnings() {
    let scene = Scene::with_tasks(&[
        "a: status: draft; verify: touch $STAGE/ran || true",
        "b: status: draft; files:; verify: curl -f https://example.invalid",
        "c: status: draft; title: \"Plain\\u202etext\"",
    ]);
    let ran = scene.loopdex("review");
    ran.exits(0).says("touch $STAGE/ran || true").says("cannot fail").says("network");
    ran.says("very wide").says("U+202E").never_says("\u{202e}").says("3 tasks left");
    assert!(!scene.exists("../stage/ran"));
    assert_eq!(scene.dirt(), NOTHING);
}

#[test]
fn drafts_are_approved_dropped_skipped_or_edited_one_by_one() {
    let drafts = ["a", "b", "c", "d"].map(|id| format!("{id}: status: draft; depends: []"));
    let mut scene = Scene::with_tasks(&drafts.each_ref().map(String::as_str));
    scene.install("rename", r#"text=$(sed "s/$1/$2/" "$3"); echo "$text" >"$3""#);
    scene.set_env("EDITOR", "rename Write Edited");
    scene.piped("a\ndrop\ns\ne\na\n", "review").exits(0);
    assert_eq!(scene.states(), ["a pending 0", "c draft 0", "d pending 0"]);
    assert_eq!(scene.task("d")["title"], "Edited d");

    let before = scene.read("backlog.yaml");
    scene.set_env("EDITOR", "rename verify verfy");
    scene.piped("e\n", "review").exits(3).says("verfy").says("your edit is kept");
    assert_eq!(scene.read("backlog.yaml"), before);
}

#[test]
fn an_edit_does_not_overwrite_what_was_saved_while_the_editor_was_open() {
    let mut scene = Scene::with_tasks(&["a: status: draft"]);
    scene.install("slow", r#"echo '    notes: Newer' >>backlog.yaml; echo '  priority: 1' >>"$1""#);
    scene.set_env("EDITOR", "slow");
    scene.piped("e\n", "review").exits(3).says("changed while").says("your edit is kept");
    contains(&scene.read("backlog.yaml"), "notes: Newer");
}

#[test]
fn a_draft_with_a_lint_error_holds_up_neither_the_run_nor_other_approvals() {
    let scene = Scene::with_tasks(&["a: status: draft; verify: git push", "b: status: draft"]);
    scene.loopdex("review --approve a").exits(3).says("git push");
    scene.loopdex("review --approve none").exits(3).says("no task `none`");
    scene.loopdex("review --approve-all").exits(3).says("approved b");
    scene.run("").exits(0);
    assert_eq!(scene.states(), ["a draft 0", "b done 0"]);
}

/// Blocks task `a` on a proposal of its planner. Task `z` depends on it.
fn proposed(proposal: &serde_json::Value) -> Scene {
    let scene = Scene::with_tasks(&["a", "z: depends: [a]"]);
    scene.planner(&format!("if on a && first; then echo '{proposal}'; fi"));
    scene.run("").exits(1).says("loopdex review");
    assert_eq!(scene.states(), ["a blocked 0", "z pending 0"]);
    assert_eq!(scene.dirt(), NOTHING);
    scene
}

fn new_task(id: &str) -> serde_json::Value {
    let file = format!("{id}.txt");
    json!({"id": id, "title": id, "files": [file, "a.txt"], "verify": format!("test -f {file}")})
}

#[test]
fn a_wider_scope_is_shown_as_a_diff_and_applied_with_one_key() {
    let scene = proposed(&json!({"verdict": "scope_expand", "reason": "More", "files": ["more"]}));
    scene.piped("a\n", "review").exits(0).says("- files: [a.txt]").says("more");
    scene.implementer("work; on z || touch more").run("").exits(0);
    assert_eq!(scene.changed_in("HEAD~"), ["a.txt", "backlog.yaml", "more"]);
}

#[test]
fn a_split_and_an_inserted_dependency_are_wired_in() {
    let tasks = [new_task("x"), new_task("y")];
    for (kind, order) in
        [("split_task", &["x", "y", "z"][..]), ("dependency_insert", &["x", "y", "a", "z"])]
    {
        let scene = proposed(&json!({"verdict": kind, "reason": "Too big", "tasks": tasks}));
        scene.loopdex("review").exits(0).says("test -f x.txt");
        scene.loopdex("review --accept a").exits(0);
        assert_ne!(scene.task("z")["waiting_on"], json!([]));
        // The last part of a split has to satisfy the verify command of the whole.
        scene.implementer("work; if on y; then touch a.txt; fi").run("").exits(0);
        assert_eq!(scene.landed(), order);
    }
}

#[test]
fn a_proposal_that_does_not_lint_changes_nothing() {
    let tasks = [json!({"title": "Publish", "verify": "git push"})];
    let scene = proposed(&json!({"verdict": "dependency_insert", "reason": "So", "tasks": tasks}));
    scene.loopdex("review --accept a").exits(3).says("git push");
    assert_eq!((scene.dirt(), scene.task("a")["status"].clone()), (vec![], json!("blocked")));
}

#[test]
fn an_answer_goes_into_the_notes_and_reopens_the_task() {
    let scene = proposed(&json!({"verdict": "blocked", "reason": "Which colour?"}));
    scene.piped("answer\nBlue: #00f\n", "review").exits(0).says("Which colour?");
    scene.run("").exits(0);
    contains(&scene.prompt("a", "implementer", 1), "Answer: Blue: #00f");
}

#[test]
fn task_add_starts_a_backlog_and_refuses_what_would_not_lint() {
    let scene = Scene::new();
    scene.loopdex("task add 'First: #1' --files 1.txt --verify 'test -f 1.txt'").exits(0);
    scene.loopdex("task add Second --depends 1 --verify 'test -f 2.txt'").exits(0).says("task 2");
    let before = scene.read("backlog.yaml");
    scene.loopdex("task add Unverified").exits(3).says("verify");
    scene.loopdex("task add Twin --id 1 --verify false").exits(3).says("already");
    scene
        .loopdex("task add Orphan --depends 9 --verify false")
        .exits(3)
        .says("`9`")
        .never_says("backlog.yaml:");
    assert_eq!(scene.read("backlog.yaml"), before);
    scene.run("").exits(0);
    assert_eq!(scene.subjects(), ["Start", "First: #1", "Second"]);
}

#[test]
fn a_goal_faces_the_same_gates_and_makes_no_backlog() {
    let scene = Scene::new();
    let goal = "--goal 'Say hello' --verify 'grep -q hello out' --files out";
    scene.run("--goal 'Say hello'").exits(3).says("--verify");
    scene.implementer("echo hello >out; touch stray").run(goal).exits(1).says("stray");
    assert_eq!(scene.status()["tasks"][0]["status"], "blocked");
    scene.implementer("echo hello >out").run(goal).exits(0);
    assert_eq!(scene.subjects(), ["Start", "Say hello"]);
    assert_eq!((scene.changed_in("HEAD"), scene.dirt()), (vec!["out".into()], vec![]));
    assert_eq!(scene.status()["tasks"][0]["proof"], "proven");
    contains(&scene.report(), "Say hello");
}

#[test]
fn a_goal_leaves_a_backlog_alone_even_a_broken_one() {
    let scene = Scene::with_backlog("tasks: [\n");
    scene
        .implementer("touch out")
        .run("--goal Make --verify 'test -f out'")
        .exits(0)
        .says("1 landed");
    assert_eq!(scene.changed_in("HEAD"), ["out"]);
}
