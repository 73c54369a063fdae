//! What a workspace needs to be of use, and how it goes away.

use crate::support::{NOTHING, Scene, contains};

fn first_workspace(scene: &Scene) -> String {
    scene.sh("echo ~/loopdex-workspaces/*/job-0/project")
}

#[test]
fn setup_runs_in_a_new_workspace_and_when_a_lock_file_changes() {
    let scene = Scene::with_tasks(&["a", "b: files: [b.txt, Cargo.lock]", "c"]);
    scene.write(".gitignore", "deps\n").write("Cargo.lock", "old\n");
    scene.settings("setup: cat Cargo.lock >>$STAGE/setups && touch deps\nchecks: test -f deps");
    scene.implementer("work; if on b; then echo new >Cargo.lock; fi");
    scene.run("--worktree -i 1").exits(0);
    scene.run("--worktree").exits(0);
    // The proof goes back to the old lock file once.
    assert_eq!(scene.log("setups"), ["old", "new", "old", "new"]);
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
fn named_build_output_is_copied_in_and_never_committed() {
    let verify = "test -f a.txt -a -f .env -a -f dist/data -a ! -d build";
    let scene = Scene::with_tasks(&[&format!("a: files:; verify: {verify}")]);
    scene.write(".gitignore", ".env\ndist\nbuild\n").write("Makefile", "");
    scene.settings("worktree: {copy: [dist]}");
    scene.write(".env", "PORT=1\n").write("dist/data", "").write("build/data", "");
    scene.run("--worktree").exits(0);
    assert_eq!(scene.changed_in("HEAD"), ["a.txt", "backlog.yaml"]);
    scene.loopdex("clean").exits(0);
    assert!(
        !scene.exists(first_workspace(&scene)) && scene.exists(".env") && scene.exists("dist/data")
    );
}

#[test]
fn submodules_are_there() {
    let scene = Scene::with_tasks(&["a: verify: test -f a.txt -a -f lib/README.md"]);
    scene.sh("git clone -q . ../lib; git config --global protocol.file.allow always
              git submodule -q add ../lib lib");
    scene.commit("Add a library").run("--worktree").exits(0);
    scene.loopdex("clean").exits(0);
    assert!(!scene.exists(first_workspace(&scene)) && scene.exists("lib/README.md"));
    assert_eq!(scene.dirt(), NOTHING);
}

#[test]
fn a_deleted_workspace_is_made_anew_and_the_users_worktrees_are_let_be() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.run("--worktree -i 1").exits(0);
    let first = first_workspace(&scene);
    scene.sh(&format!("git worktree add -q --detach ../unplugged; rm -r ../unplugged {first}"));
    scene.run("--worktree").exits(0);
    scene.loopdex("clean --force").exits(0);
    contains(&scene.git("worktree list"), "unplugged");
    assert_eq!(scene.landed(), ["a", "b"]);
}

#[test]
fn clean_removes_only_what_loopdex_made_and_follows_no_link() {
    let scene = Scene::with_tasks(&["a"]);
    scene.write("../outside/precious", "").write("../home/loopdex-workspaces/mine", "");
    scene.run("").exits(0);
    let first = first_workspace(&scene);
    scene.sh(&format!(
        "outside=$PWD/../outside; ln -s $outside {first}/link; ln -s $outside {first}/../../job-1"
    ));
    scene.loopdex("clean").exits(0);
    assert_eq!(scene.sh("ls ~/loopdex-workspaces"), "mine");
    assert!(scene.exists("../outside/precious"));
}
