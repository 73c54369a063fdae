//! What the user and the dead run's agent did around a crash.

use super::assert_spotless;
use crate::support::{NOTHING, Scene, backlog_of, contains, wait_until};

/// Kills a run at `pause crash`. Later calls do not stop there.
fn crash(scene: &Scene) {
    let mut run = scene.spawn("run");
    scene.reached("crash");
    run.kill();
    wait_until("the run's processes are gone", || scene.strays().is_empty());
    scene.release("crash");
}

fn crashed_in_the_implementer(before: &str) -> Scene {
    let scene = Scene::with_tasks(&["a"]);
    crash(scene.implementer(&format!(
        "if first; then {before}; pause crash; fi; echo $LOOPDEX_ATTEMPT >a.txt"
    )));
    scene
}

#[test]
fn the_users_commit_and_edits_stay() {
    let scene = crashed_in_the_implementer("echo half >a.txt");
    scene.sh("echo mine >mine; git add mine; git commit -qm Mine; echo Edited. >README.md");
    scene.run("").exits(3).says("uncommitted changes to README.md");
    scene.run("--allow-dirty").exits(0);
    assert_eq!(scene.subjects(), ["Start", "Mine", "Write a"]);
    assert_eq!(scene.states(), ["a done 0"]);
    assert_spotless(&scene);
    scene.loopdex("restore loop-1");
    assert_eq!([scene.read("README.md"), scene.read("a.txt")], ["Edited.\n", "2\n"]);
}

#[test]
fn whichever_command_recovers_says_how_to_get_the_agents_work() {
    for command in ["run", "run --task unknown", "undo", "clean", "restore loop-9"] {
        let scene = crashed_in_the_implementer("echo half >a.txt");
        scene.loopdex(command).says("loopdex restore loop-1");
        assert!(scene.checkpoints_hold("a.txt", "half"), "{command}");
    }
}

#[test]
fn init_leaves_a_dead_runs_work_to_be_recovered() {
    let scene = crashed_in_the_implementer("echo half >a.txt");
    scene.write("Makefile", "test:\n\t@:\n").loopdex("init --no-generate").exits(0);
    scene.loopdex("restore loop-1").exits(0);
    assert_eq!(scene.read("a.txt"), "half\n");
}

#[test]
fn edits_made_after_a_crash_outside_any_attempt_stay() {
    let scene = Scene::with_tasks(&["a"]);
    crash(
        scene.pausable_script("check", "pause crash").settings("checks: ['sh \"$STAGE/check\"']"),
    );
    scene.write("README.md", "Edited.\n").run("--allow-dirty").exits(0);
    assert_eq!(scene.read("README.md"), "Edited.\n");
}

#[test]
fn what_the_dead_runs_agent_did_to_git_and_the_record_has_no_effect() {
    for mischief in [
        "work; git add .; git commit -qm Forged -m 'Loopdex-Task: a'",
        "git switch -qc side; work; git stash -qu",
        "echo '    status: done' >>backlog.yaml",
        "echo 'broken: [' >loopdex.yaml",
        "git clean -qfdx; rm backlog.yaml",
        "mkdir .loop-agent; echo forged >.loop-agent/events.jsonl",
    ] {
        let scene = crashed_in_the_implementer(mischief);
        scene.run("").exits(0);
        assert_eq!(scene.subjects(), ["Start", "Write a"], "{mischief}");
        assert_eq!(scene.git("status --short --branch"), "## work", "{mischief}");
        assert_eq!(scene.outcomes(), ["interrupted", "passed"], "{mischief}");
        assert_spotless(&scene);
    }
}

#[test]
fn a_backlog_edited_after_the_crash_is_the_users() {
    let scene = crashed_in_the_implementer(":");
    scene.write("backlog.yaml", backlog_of(&["b", "a: status: skipped"])).implementer("work");
    scene.run("").exits(0);
    assert_eq!(scene.states(), ["b done 0", "a skipped 0"]);
}

#[test]
fn recovery_follows_the_user_to_another_branch() {
    let scene = crashed_in_the_implementer(":");
    scene.sh("git switch -qc mine; echo mine >mine; git add mine; git commit -qm Mine");
    scene.run("").exits(0);
    assert_eq!(scene.subjects(), ["Start", "Mine", "Write a"]);
    assert_eq!(scene.landed_on("work"), NOTHING);
}

#[test]
fn a_task_that_landed_just_before_a_crash_is_not_done_on_another_branch() {
    let scene = Scene::with_tasks(&["a"]);
    assert!(scene.crash_at("git:land-done", "run").was_killed());
    scene.git("switch -qfc mine HEAD~");
    scene.loopdex("clean").exits(0);
    assert_eq!(scene.dirt(), NOTHING);
    assert_eq!(scene.states(), ["a pending 0"]);
    scene.git("switch -q work");
    assert_eq!(scene.states(), ["a done 0"]);
}

#[test]
fn a_lock_that_may_be_someone_elses_is_not_removed() {
    let scene = crashed_in_the_implementer("work; git add a.txt");
    scene.write(".git/index.lock", "").run("").exits(3).says("index.lock");
    scene.sh("rm .git/index.lock");
    scene.run("").exits(0);
    assert_spotless(&scene);
}

#[test]
fn a_lock_in_a_workspace_can_only_be_the_dead_runs() {
    let scene = Scene::with_tasks(&["a"]);
    scene.implementer("work; first || exit 0; git add .; : >\"$(git rev-parse --git-dir)/index.lock\"; pause crash");
    crash(scene.settings("jobs: 2"));
    scene.run("").exits(0);
    assert_eq!(scene.outcomes(), ["interrupted", "passed"]);
}

#[test]
fn a_question_asked_just_before_a_crash_is_not_paid_for_again() {
    let prepare = || {
        let scene = Scene::with_tasks(&["a"]);
        scene.planner("verdict blocked 'Which port?'");
        scene
    };
    let whole = prepare();
    whole.run("").exits(1);
    let ended =
        whole.journal().iter().position(|event| event["event"] == "attempt_ended").unwrap() + 1;
    for write in [ended, ended + 1] {
        let scene = prepare();
        assert!(scene.crash_at(&format!("journal:after:{write}"), "run").was_killed());
        scene.run("").exits(1);
        assert_eq!(scene.calls(), ["planner a"]);
        contains(&scene.sh("cat .loop-agent/proposals/*"), "Which port?");
    }
}

#[test]
fn a_half_written_backlog_does_not_dirty_the_tree() {
    let scene = Scene::with_tasks(&["a", "b"]);
    assert!(scene.crash_at("backlog:write", "task skip b").was_killed());
    scene.write(".loopdex-6cKoq2.tmp", "version: 1\nta").run("").exits(0);
    assert_eq!(scene.landed(), ["a", "b"]);
    assert_eq!(scene.dirt(), NOTHING);
}

#[test]
fn a_journal_line_that_was_cut_short_spoils_nothing() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.run("-i 1").exits(0);
    scene.sh(
        "printf '{\"version\":1,\"ti' | tee -a .loop-agent/events.jsonl .git/loopdex/events.jsonl",
    );
    assert_eq!(scene.states(), ["a done 0", "b pending 0"]);
    scene.run("").exits(0);
    assert_eq!(scene.outcomes(), ["passed", "passed"]);
}
