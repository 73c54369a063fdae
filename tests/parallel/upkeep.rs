//! What a worktree needs to be of use, and how it goes away.

use crate::support::{NOTHING, Scene, contains};

const FIRST: &str = ".loop-agent/worktrees/job-0";

#[test]
fn setup_runs_in_a_new_worktree_and_when_a_lock_file_changes() {
    let scene = Scene::with_tasks(&["a", "b: files: [b.txt, Cargo.lock]", "c"]);
    scene.write(".gitignore", "deps\n").write("Cargo.lock", "old\n");
    scene.settings("setup: cat Cargo.lock >>$STAGE/setups && touch deps\nchecks: test -f deps");
    scene.implementer("work; if on b; then echo new >Cargo.lock; fi");
    scene.run("--worktree -i 1").exits(0);
    scene.run("--worktree").exits(0);
    assert_eq!(scene.log("setups"), ["old", "new"]);
    assert!(!scene.exists("deps"));
}

#[test]
fn a_setup_that_fails_is_the_machines_fault() {
    let scene = Scene::with_tasks(&["a"]);
    scene
        .settings("setup: echo no registry && false")
        .run("--worktree")
        .exits(3)
        .says("no registry");
    assert_eq!((scene.calls(), scene.states()), (vec![], vec!["a pending 0".into()]));
}

#[test]
fn named_ignored_files_are_copied_in_and_never_committed() {
    let verify = "test -f a.txt -a -f .env -a -f local/data -a ! -f unnamed";
    let scene = Scene::with_tasks(&[&format!("a: files:; verify: {verify}")]);
    scene.write(".gitignore", ".env\nlocal\nunnamed\n").settings("worktree: {copy: [.env, local]}");
    scene.write(".env", "PORT=1\n").write("local/data", "").write("unnamed", "");
    scene.run("--worktree").exits(0);
    assert_eq!(scene.changed_in("HEAD"), ["a.txt", "backlog.yaml"]);
    scene.loopdex("clean").exits(0);
    assert!(!scene.exists(FIRST) && scene.exists(".env") && scene.exists("local/data"));
}

#[test]
fn submodules_are_there() {
    let scene = Scene::with_tasks(&["a: verify: test -f a.txt -a -f lib/README.md"]);
    scene.sh("git clone -q . ../lib; git config --global protocol.file.allow always
              git submodule -q add ../lib lib");
    scene.commit("Add a library").run("--worktree").exits(0);
    scene.loopdex("clean").exits(0);
    assert!(!scene.exists(FIRST) && scene.exists("lib/README.md"));
    assert_eq!(scene.dirt(), NOTHING);
}

#[test]
fn a_deleted_worktree_is_repaired_and_the_users_own_are_let_be() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.run("--worktree -i 1").exits(0);
    scene.sh(&format!("git worktree add -q --detach ../unplugged; rm -rf ../unplugged {FIRST}"));
    scene.run("--worktree").exits(0);
    scene.loopdex("clean --force").exits(0);
    contains(&scene.git("worktree list"), "unplugged");
    assert_eq!(scene.landed(), ["a", "b"]);
}

#[test]
fn clean_removes_only_what_loopdex_made_and_follows_no_link() {
    let scene = Scene::with_tasks(&["a"]);
    scene.write("../outside/precious", "").run("--worktree").exits(0);
    scene.sh(&format!(
        "ln -s \"$PWD/../outside\" {FIRST}/link; cd .loop-agent/worktrees
         ln -s ../../../outside job-1; git worktree add -q --detach job-2; cp -R job-0 job-3"
    ));
    scene.loopdex("clean").exits(0).says("unsaved");
    assert!(scene.exists(FIRST));
    scene.loopdex("clean --force").exits(0);
    assert_eq!(scene.sh("echo $(ls .loop-agent/worktrees)"), "job-1 job-2 job-3");
    assert!(scene.exists("../outside/precious"));
}

#[test]
fn doctor_warns_where_a_worktree_would_test_the_checkouts_code() {
    let mut scene = Scene::with_tasks(&["a"]);
    scene.loopdex("doctor").exits(0).never_says("worktree");
    let pointer = ".venv/lib/python3.12/site-packages/__editable__.app.pth";
    scene.write(pointer, scene.path("src").display().to_string());
    let shared = scene.root.join("target");
    scene.set_env("CARGO_TARGET_DIR", shared);
    scene.loopdex("doctor").exits(0).says("editable install").says("CARGO_TARGET_DIR");
    scene.run("--worktree").exits(0).says("editable install");
}
