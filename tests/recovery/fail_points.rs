//! A crash at every journal write and every git mutation.

use super::assert_spotless;
use crate::support::{NOTHING, Scene, setting, skip};

const ALL: fn(&str) -> bool = |_| true;
/// The journal's points are the same in every mode, so one mode tries them, unless
/// `LOOPDEX_TEST_EVERY_POINT=1`.
const MUTATIONS: fn(&str) -> bool =
    |point| !point.starts_with("journal:") || setting("LOOPDEX_TEST_EVERY_POINT", 0) == 1;

/// Crashes `command` at each `wanted` fail point in turn, in a fresh scene each time.
fn at_every_point(
    wanted: fn(&str) -> bool,
    prepare: fn() -> Scene,
    command: &str,
    then: impl Fn(&Scene),
) {
    if !cfg!(debug_assertions) {
        return skip("release builds have no fail points");
    }
    let scene = prepare();
    let log = scene.root.join("points");
    scene.start(scene.loopdex_command(command).env("LOOPDEX_FAILPOINT_LOG", &log)).wait();
    let log = scene.read(log);
    let points: Vec<_> = log.lines().collect();
    assert!(points.len() > 1, "{points:?}");
    for (at, point) in points.iter().enumerate().filter(|(_, point)| wanted(point)) {
        println!("crash at point {} ({point})", at + 1);
        let scene = prepare();
        assert!(scene.crash_at(&(at + 1).to_string(), command).was_killed());
        then(&scene);
    }
}

/// Task `a` commits, edits git's configuration and passes. Task `b` overwrites the user's secret.
fn a_pass_and_a_failure() -> Scene {
    let scene = Scene::with_tasks(&["a: plan: false", "b: plan: false"]);
    scene.write(".git/info/exclude", ".env\nloopdex.yaml\n");
    scene.write(".env", "MINE=1\n").write("loopdex.yaml", "max_attempts: 1").implementer(
        "work; if on a; then git add a.txt; git commit -qm Mine; git config alias.x y; else echo X=2 >.env; fi",
    );
    scene
}

fn carries_on(wanted: fn(&str) -> bool, command: &str, subjects: &[&str], dirt: &[&str]) {
    at_every_point(wanted, a_pass_and_a_failure, command, |scene| {
        scene.loopdex(command).exits(1);
        assert_eq!(scene.states(), ["a done 0", "b blocked 1"]);
        assert_eq!(scene.subjects(), subjects);
        assert_eq!(scene.dirt(), dirt);
        assert_eq!([scene.read("a.txt"), scene.read(".env")], ["a\n", "MINE=1\n"]);
        assert!(!scene.read(".git/config").contains("alias"));
        assert_eq!(scene.outcomes().iter().filter(|outcome| *outcome == "passed").count(), 1);
        assert_spotless(scene);
    });
}

#[test]
fn by_default() {
    carries_on(ALL, "run", &["Start", "Write a"], &[]);
}

#[test]
fn on_a_branch_of_its_own() {
    at_every_point(MUTATIONS, a_pass_and_a_failure, "run --branch night", |scene| {
        scene.run("--branch night").exits(1);
        assert_eq!(scene.landed_on("night"), ["a"]);
        assert_eq!((scene.subjects(), scene.dirt()), (vec!["Start".into()], vec![]));
        assert_spotless(scene);
    });
}

#[test]
fn without_commits() {
    carries_on(MUTATIONS, "run --no-commit", &["Start"], &[" M backlog.yaml", "?? a.txt"]);
}

#[test]
fn during_recovery_itself() {
    let crashed = || {
        let scene = a_pass_and_a_failure();
        assert!(scene.crash_at("git:land", "run").was_killed());
        scene
    };
    at_every_point(ALL, crashed, "clean", |scene| {
        scene.run("--task a").exits(0);
        assert_eq!(scene.subjects(), ["Start", "Write a"]);
        assert_spotless(scene);
    });
}

#[test]
fn during_an_undo() {
    let landed = || {
        let scene = Scene::with_tasks(&["a: plan: false"]);
        scene.run("").exits(0);
        scene
    };
    at_every_point(ALL, landed, "undo", |scene| {
        scene.loopdex("undo a");
        assert_eq!(scene.subjects(), ["Start", "Write a", "Revert \"Write a\""]);
        assert_eq!(scene.states(), ["a pending 0"]);
        assert_eq!(scene.dirt(), NOTHING);
    });
}
