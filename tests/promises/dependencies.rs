//! A command sees the dependencies that its tree declares, and no others.

use crate::support::{NOTHING, Scene, contains};

/// `setup` installs the version that the lock file names.
fn project(tasks: &[&str], settings: &str) -> Scene {
    let scene = Scene::with_tasks(tasks);
    scene.write(".gitignore", "node_modules\n").write("yarn.lock", "1\n");
    scene
        .write("node_modules/dep/version", "1\n")
        .settings(&format!("repair_rounds: 0\n{settings}"));
    scene
}

const SETUP: &str = "setup: mkdir -p node_modules/dep && cp yarn.lock node_modules/dep/version";

#[test]
fn a_bump_that_breaks_a_done_task_is_rejected() {
    let done = "a: status: done; files: [yarn.lock]; verify: grep -q 1 node_modules/dep/version";
    let scene = project(&[done, "b: files: [b.txt, yarn.lock]"], SETUP);
    scene.implementer("work; echo 2 >yarn.lock");
    scene.run("-i 1").exits(1).says("a regression in task a");
    assert_eq!(scene.landed(), NOTHING);
    assert_eq!(scene.read("node_modules/dep/version"), "1\n");
}

#[test]
fn without_setup_a_bump_is_a_concern_since_nothing_installed_it() {
    let scene = project(&["b: files: [b.txt, yarn.lock]"], "");
    scene.implementer("work; echo 2 | tee yarn.lock >node_modules/dep/version");
    scene.run("").exits(0).says("1 concern");
    contains(&scene.report(), "no `setup` has installed them");
}

#[test]
fn what_passes_only_with_the_bumped_dependency_is_proven() {
    let task = "a: files: [yarn.lock]; verify: grep -q 2 node_modules/dep/version";
    let scene = project(&[task], &format!("{SETUP}\nrequire_proof: true"));
    scene.implementer("echo 2 >yarn.lock").run("").exits(0);
    assert_eq!(scene.task("a")["proof"], "proven");
}

const UNDECLARED: &str = "a: verify: test -f a.txt -a -f node_modules/extra/index.js";
const INSTALL: &str = "work; mkdir node_modules/extra; touch node_modules/extra/index.js";

#[test]
fn verify_does_not_see_a_package_that_nothing_declares() {
    let scene = project(&[UNDECLARED], SETUP);
    scene.implementer(INSTALL).run("-i 1").exits(1);
    assert_eq!(scene.outcomes(), ["failed at verify"]);
    assert!(!scene.exists("node_modules/extra"));
}

#[test]
fn with_no_setup_an_undeclared_install_is_rejected_with_the_cause() {
    let scene = project(&[UNDECLARED], "");
    scene.implementer(INSTALL).run("-i 1").exits(1);
    contains(&scene.report(), "only those that `setup` installs: node_modules");
}

#[test]
fn a_tools_cache_is_no_install() {
    let scene = project(&["a"], "");
    scene.implementer("work; mkdir -p node_modules/.cache/x; touch node_modules/.cache/x/y");
    scene.run("").exits(0);
    assert_eq!(scene.task("a")["proof"], "proven");
}
