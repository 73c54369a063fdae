//! What stops a run before any agent is paid.

use crate::support::{NOTHING, Scene, backlog_of};

#[track_caller]
fn refused(scene: &Scene, args: &str, words: &str) {
    scene.run(args).exits(3).says(words);
    assert_eq!(scene.calls(), NOTHING);
}

#[test]
fn a_run_needs_a_repository_with_an_identity() {
    let scene = Scene::empty();
    scene.write("backlog.yaml", backlog_of(&["a"]));
    refused(&scene, "", "git init");
    scene.sh("git init -q && git config user.useConfigOnly true");
    refused(&scene, "", "git config user.name");
}

#[test]
fn a_merge_or_rebase_under_way_is_left_alone() {
    for operation in ["merge", "rebase", "cherry-pick"] {
        let scene = Scene::with_tasks(&["a"]);
        scene
            .sh("git switch -qc other; echo 1 >README.md; git commit -qam One; git switch -q work");
        scene.sh(&format!("echo 2 >README.md; git commit -qam Two; ! git {operation} other"));
        let before = scene.git_state();
        refused(&scene, "--allow-dirty", operation);
        assert_eq!(scene.git_state(), before);
    }
}

#[test]
fn a_dirty_tree_is_listed_but_the_backlog_and_the_settings_are_no_dirt() {
    let scene = Scene::new();
    scene.write("backlog.yaml", backlog_of(&["a"])).write("loopdex.yaml", "max_attempts: 2\n");
    scene.write("README.md", "Edited.\n").write("notes/new.txt", "");
    scene.run("").exits(3).says("README.md").says("notes/new.txt").says("--allow-dirty");
    scene.sh("git checkout README.md; rm -r notes");
    scene.run("").exits(0);
    assert_eq!(scene.changed_in("HEAD"), ["a.txt"]);
    assert_eq!(scene.states(), ["a done 0"]);
}

#[test]
fn a_branch_prefix_is_required_and_main_draws_a_warning() {
    let mut scene = Scene::with_tasks(&["a"]);
    scene.git("branch -m main");
    scene.set_env("LOOP_REQUIRE_BRANCH_PREFIX", "loop/");
    refused(&scene, "", "loop/");
    scene.set_env("LOOP_REQUIRE_BRANCH_PREFIX", "ma");
    scene.run("").exits(0).says("tasks land on `main`");
    assert_eq!(scene.git("branch --format=%(refname:short)"), "main");
}

#[test]
fn an_agent_that_is_not_installed_is_named() {
    let scene = Scene::with_tasks(&["a"]);
    scene.settings("agents: {gone: {command: [no-such-agent]}}\nroles: {critic: {agent: gone}}");
    refused(&scene, "", "no-such-agent");
    scene.loopdex("doctor").exits(3).says("no-such-agent");
}

#[test]
fn red_checks_stop_the_run_and_the_flag_waives_only_the_preflight() {
    let scene = Scene::with_tasks(&["a"]);
    scene.settings("checks: [test -f never]");
    refused(&scene, "", "test -f never");
    scene.run("--allow-red-checks -i 1").exits(1);
    assert_eq!(scene.outcomes(), ["failed at checks"]);
}

#[test]
fn red_checks_are_expected_when_the_next_task_lists_them_or_the_last_one_left_them() {
    let scene = Scene::with_tasks(&["a", "b: checks: false", "c: files: [c.txt, b.txt]"]);
    scene.settings("checks: ['test -f a.txt']");
    scene.run("-i 1").exits(0);
    scene.settings("checks: ['test ! -f b.txt || test -f c.txt']");
    scene.run("-i 1").exits(0);
    scene.run("").exits(0);
    assert_eq!(scene.landed(), ["a", "b", "c"]);
}

#[test]
fn a_second_run_exits_at_once_and_the_first_can_be_watched() {
    let scene = Scene::with_tasks(&["a"]);
    let mut first = scene.implementer("work; pause work").spawn("run");
    scene.reached("work").run("").exits(3).says("run");
    for command in ["undo", "restore loop-1", "clean"] {
        scene.loopdex(command).exits(3);
    }
    assert_eq!(scene.status()["running"], true);
    scene.loopdex("show a").exits(0).says("Write a");
    scene.loopdex("report").exits(0);
    scene.release("work");
    first.wait().exits(0);
    assert_eq!(scene.outcomes(), ["passed"]);
}

#[test]
fn the_banner_names_the_conditions() {
    let scene = Scene::with_tasks(&["a"]);
    let ran = scene.run("-i 7 --risk-mode safe");
    ran.exits(0).says(scene.project.to_str().unwrap()).says("work").says("script");
    ran.says("safe").says("sandbox").says("7 attempts");
}

#[test]
fn a_dry_run_shows_the_order_and_calls_nothing() {
    let scene = Scene::with_tasks(&["a: depends: [b]", "b: verify: touch ran"]);
    let ran = scene.settings("checks: [touch checked]").run("--dry-run");
    ran.exits(0).says("agent.sh").says("touch ran").says("touch checked");
    assert!(ran.stdout.find("Write b").unwrap() < ran.stdout.find("Write a").unwrap());
    assert_eq!(scene.calls(), NOTHING);
    assert_eq!(scene.git("status --porcelain --ignored"), "");
}

#[test]
fn usage_and_settings_errors_exit_3() {
    let scene = Scene::with_tasks(&["a"]);
    refused(&scene, "--no-such-flag", "--no-such-flag");
    refused(&scene, "-i many", "many");
    refused(&scene, "--task z", "z");
    refused(&scene, "--project nowhere", "nowhere");
    refused(&scene, "--backlog missing.yaml", "missing.yaml");
    refused(&scene, "--config missing.yaml", "missing.yaml");
    refused(&scene, "--risk-mode ask", "terminal");
    refused(scene.settings("max_atempts: 2"), "", "max_attempts");
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_file() {
    let mut scene = Scene::with_tasks(&["a", "b", "c"]);
    scene.settings("risk_mode: safe").run("-i 1").exits(0);
    scene.set_env("LOOP_RISK_MODE", "unattended").run("-i 1").exits(0);
    scene.run("--risk-mode safe").exits(0);
    let modes: Vec<_> =
        scene.events("run_started").iter().map(|event| event["risk_mode"].clone()).collect();
    assert_eq!(modes, ["safe", "unattended", "safe"]);
}

#[test]
fn a_lock_file_that_is_not_the_runs_is_named_and_left() {
    let scene = Scene::with_tasks(&["a"]);
    refused(scene.write(".git/index.lock", ""), "", "index.lock");
    assert!(scene.exists(".git/index.lock"));
}
