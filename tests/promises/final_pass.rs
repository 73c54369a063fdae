//! The final pass is owed from the moment that a task lands until it has run to its end.

use crate::support::{Scene, contains, lacks};

/// Task `b` breaks the done task `a`, outside the scope of `a`.
fn broken_late(keys: &str, more: &[&str]) -> Scene {
    let task = format!("b: {keys}");
    let tasks = [&["a: status: done; verify: sh $STAGE/a.sh", &task], more].concat();
    let scene = Scene::with_tasks(&tasks);
    scene.pausable_script("a.sh", "pause final; test ! -f b.txt");
    scene
}

#[test]
fn it_is_owed_after_a_kill_and_after_a_stop() {
    for is_killed in [true, false] {
        let scene = broken_late("", &[]);
        let mut run = scene.spawn("run");
        scene.reached("final");
        if is_killed {
            run.kill();
        } else {
            scene.loopdex("stop --now").exits(0);
            run.wait();
        }
        scene.release("final").run("").exits(1);
        assert_eq!(scene.events("fault_found")[0]["first_bad_task"], "b");
    }
}

#[test]
fn it_is_owed_after_being_put_off_and_only_until_it_has_run() {
    let scene = broken_late("checks: false", &["c"]);
    scene.release("final").run("-i 1").exits(0);
    assert!(scene.events("fault_found").is_empty());
    scene.loopdex("task skip c").exits(0);
    scene.commit("Drop").run("").exits(1);
    assert_eq!(scene.events("fault_found")[0]["first_bad_task"], "b");
    scene.sh("git rm -q b.txt; git commit -qm Mend");
    scene.run("").exits(0);
    scene.run("");
    assert_eq!(scene.events("final_pass_ended").len(), 2);
}

#[test]
fn it_ends_at_the_deadline_and_says_what_is_unchecked() {
    let scene = broken_late("", &[]);
    scene.run("--until 6s").says("unchecked: a");
    contains(&scene.report(), "unchecked: a");
    scene.release("final").run("").exits(1);
}

#[test]
fn it_is_spread_over_the_jobs() {
    let done = |id| format!("{id}: status: done; verify: sh $STAGE/done.sh {id}");
    let scene = Scene::with_tasks(&[&done("x"), &done("y"), "a"]);
    let mut run = scene.pausable_script("done.sh", "pause $1").spawn("run --jobs 2");
    scene.reached("x").reached("y").release("x").release("y");
    run.wait().exits(0);
}

#[test]
fn a_break_that_stays_keeps_every_run_red_until_it_is_mended() {
    let scene = broken_late("checks: false", &[]);
    scene.release("final").run("").exits(1);
    scene.loopdex("task add More --id c --verify 'test -f c.txt'").exits(0);
    for _ in ["with a task", "with none"] {
        scene.run("").exits(1);
        contains(&scene.report(), "Task b broke it");
    }
    scene.sh("git rm -q b.txt; git commit -qm Mend");
    scene.run("").exits(0);
    lacks(&scene.report(), "Task b broke it");
}
