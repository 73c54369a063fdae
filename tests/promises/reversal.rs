//! The final pass reverts a commit of loopdex's own that broke a done task.

use crate::support::{Scene, contains};

/// Task `b` breaks `a` from outside its scope. `c` says that it needs `b`, and `d` only does.
fn broken() -> Scene {
    Scene::with_tasks(&[
        "a: verify: test ! -f b.txt",
        "b",
        "c: depends: [b]",
        "d: verify: test -f b.txt -a -f d.txt",
        "e",
    ])
}

#[test]
fn the_offender_is_reverted_and_reopened_with_what_stands_on_it() {
    for (flags, branch) in [("", "HEAD"), ("--branch night", "night")] {
        let scene = broken();
        scene.run(flags).exits(1).says("it was reverted");
        assert_eq!(
            scene.states(),
            ["a done 0", "b pending 0", "c pending 0", "d pending 0", "e done 0"]
        );
        assert_eq!(
            scene.git(&format!("ls-tree --name-only {branch} a.txt b.txt c.txt d.txt e.txt")),
            "a.txt\ne.txt"
        );
        contains(&scene.git(&format!("log -1 {branch}")), "it broke task a");

        scene.run(&format!("{flags} -i 1")).exits(1);
        assert_eq!(scene.outcomes().last().unwrap(), "failed at regression");
        contains(&scene.prompt("b", "implementer", 2), "it broke task a");
    }
}

#[test]
fn a_users_commit_is_never_reverted() {
    let scene = Scene::with_tasks(&["a: verify: test ! -f mine", "b"]);
    let mut run = scene.implementer("work; if on b; then pause b; fi").spawn("run");
    scene.reached("b").write("mine", "").commit("Mine").release("b");
    run.wait().exits(1);
    assert_eq!(
        (scene.states(), scene.exists("mine")),
        (vec!["a done 0".into(), "b done 0".into()], true)
    );
}

#[test]
fn nothing_is_reverted_for_a_failure_that_the_parent_has_too() {
    let scene = Scene::with_tasks(&["a: verify: test ! -f $STAGE/down", "b"]);
    scene.implementer("work; if on b; then touch $STAGE/down; fi").run("").exits(1);
    assert_eq!(scene.states(), ["a done 0", "b done 0"]);
}

#[test]
fn a_rename_that_breaks_a_recent_task_is_caught_before_it_lands() {
    let scene = Scene::with_tasks(&["a: verify: sh a.txt", "b: files: [lib.sh, b.txt]"]);
    scene.write("lib.sh", "fee() { :; }\n").commit("Library");
    scene.implementer(
        "work; if on a; then echo '. ./lib.sh; fee' >a.txt; else sed -i s/fee/toll/ lib.sh; fi",
    );
    scene.run("-i 2").exits(1);
    assert_eq!(scene.outcomes(), ["passed", "failed at regression"]);
}
