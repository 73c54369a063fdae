//! Commands from another terminal, while a run is at work.

use crate::support::{Background, NOTHING, Scene, backlog_of};

/// A run whose implementer has done task `a`'s work, and waits for `release("a")`.
fn held_at_a(scene: &Scene, args: &str) -> Background {
    let run = scene.implementer("work; if on a; then echo typing; pause a; fi").spawn(args);
    scene.reached("a");
    run
}

#[test]
fn status_show_and_report_work_during_a_run() {
    let scene = Scene::with_tasks(&["a", "b: depends: [a]"]);
    let mut run = held_at_a(&scene, "run");
    let status = scene.status();
    assert_eq!(
        (&status["running"], &status["tasks"][0]["step"]),
        (&true.into(), &"implementer".into())
    );
    scene.loopdex("status").exits(0).says("running").says("implementer").says("waits on a");
    scene.loopdex("show a").exits(0);
    scene.loopdex("report").exits(0);
    scene.release("a");
    run.wait().exits(0);
    assert_eq!(scene.outcomes(), ["passed", "passed"]);
}

#[test]
fn a_pause_lets_the_attempt_end_and_the_user_edit_the_backlog() {
    let scene = Scene::with_tasks(&["a", "b"]);
    let mut run = held_at_a(&scene, "run");
    scene.loopdex("pause").exits(0);
    scene.release("a").wait_for_event("paused").loopdex("status").says("paused");
    assert_eq!((scene.landed(), scene.calls().len()), (vec!["a".into()], 4));
    scene.write("backlog.yaml", backlog_of(&["a: status: done", "b: title: Renamed", "c"]));
    scene.loopdex("resume").exits(0);
    run.wait().exits(0);
    assert_eq!(scene.subjects(), ["Start", "Write a", "Renamed", "Write c"]);
}

#[test]
fn status_shows_a_pause_or_a_stop_that_waits_for_the_attempt() {
    let scene = Scene::with_tasks(&["a"]);
    let mut run = held_at_a(&scene, "run");
    for (command, phase, words) in [
        ("pause", "pausing", "The run pauses"),
        ("resume", "running", "Running for"),
        ("stop", "stopping", "The run stops"),
        ("pause", "stopping", "The run stops"),
    ] {
        scene.loopdex(command).exits(0);
        assert_eq!(scene.status()["phase"], phase);
        scene.loopdex("status").says(words);
    }
    scene.release("a");
    run.wait().exits(0);
    assert_eq!(scene.status()["phase"], "idle");
}

#[test]
fn a_stop_waits_for_the_attempt_and_does_not_linger_for_the_next_run() {
    let scene = Scene::with_tasks(&["a", "b"]);
    let mut run = held_at_a(&scene, "run");
    scene.loopdex("stop").exits(0);
    scene.release("a");
    run.wait().exits(0);
    assert_eq!(scene.states(), ["a done 0", "b pending 0"]);
    assert_eq!(scene.status()["stop_reason"], "stopped");
    scene.loopdex("stop").exits(3).says("no run");
    scene.run("").exits(0);
    assert_eq!(scene.landed(), ["a", "b"]);
}

#[test]
fn stop_now_rolls_back_and_counts_no_failure() {
    let scene = Scene::with_tasks(&["a"]);
    let mut run = held_at_a(&scene, "run");
    scene.loopdex("stop --now").exits(0);
    run.wait().exits(0);
    assert_eq!((scene.states(), scene.dirt()), (vec!["a pending 0".into()], vec![]));
    assert!(scene.checkpoints_hold("a.txt", "a"));
}

#[test]
fn adding_skipping_and_retrying_trip_no_guard() {
    for args in ["run", "run --worktree"] {
        let scene = Scene::with_tasks(&["stuck", "a", "b"]);
        scene.planner("if on stuck && first; then verdict blocked 'Which one?'; fi");
        let mut run = held_at_a(&scene, args);
        scene.loopdex("task add New --id new --verify 'test -f new.txt'").exits(0);
        scene.loopdex("task add Bad --verify 'git push'").exits(3).says("git push");
        scene.loopdex("task skip b").exits(0);
        scene.loopdex("task retry stuck").exits(0);
        scene.release("a");
        run.wait().exits(0);
        assert_eq!(scene.states(), ["stuck done 0", "a done 0", "b skipped 0", "new done 0"]);
        assert_eq!(scene.dirt(), NOTHING);
    }
}

#[test]
fn steering_outlives_the_rollback_of_the_attempt_under_way() {
    let scene = Scene::with_tasks(&["a"]);
    let mut run = held_at_a(&scene, "run");
    scene.loopdex("task add New --id new --verify 'test -f new.txt'").exits(0);
    scene.loopdex("task skip a").exits(0);
    scene.release("a");
    run.wait().exits(0);
    assert_eq!(scene.states(), ["a skipped 0", "new done 0"]);
    assert!(!scene.exists("a.txt"));
}

#[test]
fn an_agent_cannot_steer_its_own_run() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.implementer(&format!("work; '{}' task done b 2>>$STAGE/said; :", Scene::EXECUTABLE));
    scene.run("").exits(0);
    assert_eq!(scene.landed(), ["a", "b"]);
    crate::support::contains(&scene.log("said").concat(), "may not steer");
}

#[test]
fn the_machine_is_kept_awake_for_as_long_as_the_run_lasts() {
    let mut scene = Scene::with_tasks(&["a"]);
    scene.install("systemd-inhibit", "echo $$ >$STAGE/awake; exec sleep 600");
    scene.implementer("until [ -s $STAGE/awake ]; do sleep 0.02; done; work").run("").exits(0);
    assert!(!scene.try_sh("kill -0 $(cat $STAGE/awake)").status.success());
}
