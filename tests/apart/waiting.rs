//! Work goes on after a gap, however short or long.

use std::time::Duration;

use rustix::process::Signal;

use crate::support::{Scene, setting};

#[test]
fn the_same_command_starts_straight_after_a_kill() {
    let scene = Scene::with_tasks(&["a"]);
    let mut run = scene.implementer("pause work; work").spawn("run");
    for round in 0..setting("LOOPDEX_TEST_RESTARTS", 40) {
        // Spread over the start of a run, which is when it forks most.
        std::thread::sleep(Duration::from_millis(20 + round * 7 % 90));
        // Like a shell's `kill -9`, this does not wait for the process to be gone.
        run.signal(Signal::KILL);
        let ended = std::mem::replace(&mut run, scene.spawn("run")).wait();
        ended.never_says("another loopdex run");
    }
    scene.release("work");
    run.wait().exits(0);
    assert_eq!(scene.landed(), ["a"]);
}

#[test]
fn work_that_is_parked_on_a_proposal_does_not_expire() {
    let scene = Scene::with_tasks(&["a", "c"]);
    let proposal = r#"{"verdict": "scope_expand", "reason": "Needed.", "files": ["b.txt"]}"#;
    scene.settings("checkpoint_days: 0").implementer(&format!(
        "work; if on a && first; then echo costly >b.txt; echo '{proposal}'; fi"
    ));
    scene.run("--task a").exits(1);
    assert_eq!(scene.outcomes(), ["parked"]);
    // Checkpoints expire when a run starts.
    scene.run("--task c");
    scene.sh("git reflog expire --expire=now --all; git gc -q --prune=now");

    scene.loopdex("review --accept a").exits(0);
    scene.run("").exits(0);
    assert_eq!(scene.changed_in("HEAD"), ["a.txt", "b.txt", "backlog.yaml"]);
    assert_eq!(scene.read("b.txt"), "costly\n");
}
