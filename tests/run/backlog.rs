//! How a run reads the backlog, and the little that it writes there.

use crate::support::{NOTHING, Scene, backlog_of, contains};

#[test]
fn lint_reports_every_problem_at_once_and_a_run_lints_first() {
    let scene = Scene::with_tasks(&[
        "a: depends: [b]; titel: x",
        "b: depends: [a, z]; files: [/etc/hosts, ../up]",
        "c: verify:",
        "c: verify: sudo true",
    ]);
    for command in ["lint", "run"] {
        let ran = scene.loopdex(command);
        ran.exits(3).says("backlog.yaml:8").says("titel: x").says("`title`").says("cycle");
        ran.says("`z`").says("/etc/hosts").says("../up").says("verify").says("sudo");
    }
    assert_eq!(scene.calls(), NOTHING);
}

#[test]
fn no_tasks_or_only_drafts_is_never_a_success() {
    Scene::new().run("").exits(3).says("loopdex init");
    Scene::with_backlog("version: 1\ntasks: []\n").run("").exits(3).says("no tasks");
    Scene::with_tasks(&["a: status: draft"]).run("").exits(3).says("loopdex review");
}

#[test]
fn a_faulty_draft_does_not_stop_the_run() {
    let scene = Scene::with_tasks(&["a", "b: status: draft; verify:"]);
    scene.loopdex("lint").exits(0).says("warning");
    scene.run("").exits(0);
    assert_eq!(scene.states(), ["a done 0", "b draft 0"]);
}

#[test]
fn the_example_backlog_lints_and_a_secret_like_scope_draws_a_warning() {
    Scene::with_backlog(include_str!("../../backlog.example.yaml")).loopdex("lint").exits(0);
    let scene = Scene::with_tasks(&["a: files: [src/private_key.rs]"]);
    scene.loopdex("lint").exits(0).says("allow_secret_paths");
}

#[test]
fn tasks_run_by_dependency_then_priority_then_file_order() {
    let scene = Scene::with_tasks(&[
        "1.1: priority: 2",
        "1.10: priority: 1; depends: [z]",
        "y: priority: 2",
        "z: priority: 1",
    ]);
    scene.run("").exits(0);
    assert_eq!(scene.landed(), ["z", "1.10", "1.1", "y"]);
}

#[test]
fn only_done_satisfies_a_dependency_and_status_says_what_a_task_waits_on() {
    for status in ["skipped", "draft", "blocked"] {
        let scene = Scene::with_tasks(&[&format!("a: status: {status}"), "b: depends: [a]", "c"]);
        scene.run("").exits(if status == "blocked" { 1 } else { 0 });
        assert_eq!(scene.landed(), ["c"]);
        assert_eq!(scene.task("b")["waiting_on"], serde_json::json!(["a"]));
    }
}

#[test]
fn a_run_changes_only_the_status_and_commits_it_with_the_work() {
    let before = "# Plans\r\nversion: 1\r\ntasks:\r\n\r\n-   id: a   # first\r\n    title: 'Ä'\r\n    \
                  status: pending  # so far\r\n    verify: [test -f a.txt]\r\n";
    let scene = Scene::with_backlog(before);
    scene.run("").exits(0);
    assert_eq!(scene.read("backlog.yaml"), before.replace("pending", "done"));
    assert_eq!(scene.changed_in("HEAD"), ["a.txt", "backlog.yaml"]);
    assert_eq!(scene.dirt(), NOTHING);
}

#[test]
fn done_survives_a_shallow_clone_and_git_revert_reopens_the_task() {
    let scene = Scene::with_tasks(&["a"]);
    scene.run("").exits(0);
    scene.sh("git clone -q --depth 1 \"file://$PWD\" ../clone");
    assert_eq!(scene.loopdex("-C ../clone status --json").json()["tasks"][0]["status"], "done");
    scene.git("revert --no-edit HEAD");
    assert_eq!(scene.states(), ["a pending 0"]);
    assert!(scene.task("a")["commit"].is_null());
    scene.run("").exits(0);
    assert_eq!(scene.landed(), ["a", "a"]);
}

#[test]
fn uncommitted_edits_to_a_tracked_backlog_ride_in_the_next_commit() {
    let scene = Scene::with_tasks(&["a"]);
    scene.write("backlog.yaml", backlog_of(&["a", "b"]));
    scene.run("-i 1").exits(0).says("go into the next task's commit");
    contains(&scene.git("show HEAD:backlog.yaml"), "id: b");
    assert_eq!(scene.dirt(), NOTHING);
}

#[test]
fn the_backlog_may_be_in_the_private_folder_or_anywhere_that_is_named() {
    let scene = Scene::new();
    scene.write(".loop-agent/backlog.yaml", backlog_of(&["a"])).run("").exits(0);
    contains(&scene.read(".loop-agent/backlog.yaml"), "status: done");
    scene
        .write("../plans.yaml", backlog_of(&["b"]))
        .write("../own.yaml", "commit_message: 'feat: {title}'");
    scene.run("--backlog ../plans.yaml --config ../own.yaml").exits(0);
    assert_eq!(scene.subjects(), ["Start", "Write a", "feat: Write b"]);
    assert_eq!(scene.dirt(), NOTHING);
}

#[test]
fn named_tasks_run_alone_and_a_goal_needs_no_backlog() {
    let scene = Scene::with_tasks(&["a", "b", "c"]);
    scene.run("--task c --task b").exits(0);
    assert_eq!(scene.landed(), ["b", "c"]);

    let scene = Scene::new();
    scene
        .implementer("touch made")
        .run("--goal 'Make it' --verify 'test -f made' --files made")
        .exits(0);
    assert_eq!(scene.subjects(), ["Start", "Make it"]);
    assert_eq!(scene.changed_in("HEAD"), ["made"]);
}

#[test]
fn a_backlog_that_cannot_run_can_still_be_looked_at() {
    let scene = Scene::with_tasks(&["a: verify:"]);
    scene.run("").exits(3);
    for command in ["status", "show a", "report"] {
        scene.loopdex(command).exits(0);
    }
}

#[test]
fn a_backlog_in_another_encoding_is_refused_with_the_command_that_converts_it() {
    let scene = Scene::new();
    let stored = b"tasks:\n- id: a\n  title: Caf\xe9\n  verify: test -f a.txt\n";
    scene.write("backlog.yaml", stored).commit("Plan");
    let command = "iconv -f WINDOWS-1252 -t UTF-8 < backlog.yaml > backlog.yaml.utf8 \
                   && mv backlog.yaml.utf8 backlog.yaml";
    for refused in ["run", "status", "task skip a"] {
        scene.loopdex(refused).exits(3).says("line 3 is not UTF-8").says(command);
    }
    assert_eq!(std::fs::read(scene.path("backlog.yaml")).unwrap(), stored);

    scene.sh(command);
    scene.commit("Convert").run("").exits(0);
    contains(&scene.subjects().concat(), "Café");
}
