//! What the first release left behind opens whole.

use crate::support::{Scene, contains};

/// `fixtures/released/make.sh` says how the project got into its state.
#[test]
fn a_project_that_it_left_mid_run_carries_on() {
    let mut scene = Scene::empty();
    scene.sh(concat!(
        "tar -xzf '",
        env!("CARGO_MANIFEST_DIR"),
        "/fixtures/released/mid-run.tar.gz' --no-same-owner"
    ));
    scene.project.push("project");
    assert_eq!(scene.states(), ["a done 0", "b blocked 0", "c pending 0"]);
    let before = scene.fingerprint();
    scene.run("").exits(3).says("the run died").says("are left to you: c.txt");
    scene.assert_untouched(&before, &[]);
    contains(&scene.read("c.txt"), "half");
    scene.sh("rm c.txt");
    scene.run("").exits(1).never_says("left to you");
    assert_eq!((scene.landed(), scene.dirt()), (vec!["a".into(), "c".into()], vec![]));
    scene.loopdex("review --accept b").exits(0);
    scene.run("").exits(0);
    contains(&scene.loopdex("show loop-1").text(), "+a");
    scene.loopdex("audit").exits(0).says("3 passed");
    scene.loopdex("clean").exits(0).says("before a crash");
    scene.loopdex("clean --force").exits(0).says("removed").says("workspaces/checkout");
}
