//! Later work may not break earlier work, nor lean on a failed attempt's leftovers.

use crate::support::{Scene, contains};

/// Task `b` removes what task `a` made.
fn breaking(keys: &str) -> Scene {
    let scene = Scene::with_tasks(&["a", &format!("b: files: [a.txt, b.txt]; {keys}")]);
    scene.implementer("rm -f a.txt; work");
    scene
}

#[test]
fn a_task_that_breaks_an_earlier_one_is_blocked_and_says_so() {
    let scene = breaking("");
    scene.run("").exits(1).says("supersedes");
    assert_eq!(scene.landed(), ["a"]);
    contains(scene.task("b")["reason"].as_str().unwrap(), "regression in task a");
}

#[test]
fn supersedes_retires_the_earlier_commands_and_off_runs_none() {
    breaking("supersedes: [a]").run("").exits(0);
    breaking("").settings("regression: off").run("").exits(0);
}

#[test]
fn checks_false_defers_the_gate_to_the_end_of_the_run() {
    let scene = breaking("checks: false");
    scene.run("").exits(1).says("test -f a.txt");
    assert_eq!(scene.landed(), ["a", "b"]);
}

#[test]
fn a_break_outside_the_overlap_is_found_at_the_end_or_by_all() {
    let tasks = ["a: verify: test ! -f c.txt", "b", "c", "d"];
    let scene = Scene::with_tasks(&tasks);
    let ran = scene.run("");
    let culprit = scene.git("rev-parse HEAD~2");
    ran.exits(1).says(&culprit[..7]);
    assert_eq!(scene.events("fault_found")[0]["first_bad_commit"], culprit);
    contains(&scene.report(), &culprit[..7]);
    assert_eq!(scene.git("status --short"), "");

    let scene = Scene::with_tasks(&tasks);
    scene.settings("regression: all").run("").exits(1);
    assert_eq!(scene.landed(), ["a", "b", "d"]);
}

#[test]
fn a_command_that_was_red_already_counts_against_nobody() {
    let scene = Scene::with_tasks(&["old: status: done; files:", "a"]);
    scene.run("").exits(1).says("test -f old.txt");
    assert_eq!(scene.states(), ["old done 0", "a done 0"]);
}

#[test]
fn a_tasks_cost_does_not_grow_with_the_done_ones() {
    let done =
        |number| format!("d{number}: status: done; files:; verify: echo {number} >>$STAGE/runs");
    let tasks: Vec<_> = (0..30).map(done).chain(["a".into()]).collect();
    let scene = Scene::with_tasks(&Vec::from_iter(tasks.iter().map(String::as_str)));
    scene.critic("cp $STAGE/runs $STAGE/before-landing; pass").run("").exits(0);
    assert!(scene.read(scene.stage.join("before-landing")).lines().count() <= 8);
    assert_eq!(scene.read(scene.stage.join("runs")).lines().count(), 30);
}

#[test]
fn a_flaky_command_is_retried_once_and_a_shared_one_runs_once() {
    let done = "status: done; files:; verify: sh \"$STAGE/flaky\"";
    let scene = Scene::with_tasks(&[&format!("x: {done}"), &format!("y: {done}"), "a"]);
    scene.write(scene.stage.join("flaky"), "cd \"$STAGE\"; echo run >>runs; ! mkdir failed-once");
    scene.run("").exits(0).says("flaky");
    assert_eq!(scene.outcomes(), ["passed"]);
    // On the candidate, on the snapshot, and on the candidate again.
    assert_eq!(scene.read(scene.stage.join("runs")), "run\nrun\nrun\n");
}

#[test]
fn setup_runs_again_when_a_rollback_changes_a_lock_file() {
    let scene =
        Scene::with_tasks(&["a: files:; verify: 'false'", "b: verify: test -f node_modules/pad"]);
    scene.write("package.json", "{}").write("package-lock.json", "base\n");
    scene.write("install.sh", "rm -rf node_modules; mkdir node_modules; cd node_modules; xargs touch <../package-lock.json");
    scene.settings("setup: [sh install.sh]\nmax_attempts: 1");
    scene.implementer("work; if on a; then echo pad >>package-lock.json; sh install.sh; fi");
    scene.run("").exits(1);
    assert_eq!(scene.states(), ["a blocked 1", "b blocked 1"]);
    assert_eq!(scene.sh("ls ~/loopdex-workspaces/*/job-0/project/node_modules"), "base");
}
