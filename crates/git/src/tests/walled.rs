//! Where a sandbox walls off git's folder, changes in it are the user's, except while hooks run.

use super::*;

const REMOTE: &str = "git remote add mine ../mine";

fn walled(setup: &str, in_worktree: bool) -> Scene {
    let scene = Scene::new(setup);
    let (repo, folder) = (&scene.repo, scene.root.join("../w"));
    let options = Options { git_is_walled: true, ..options(repo) };
    *scene.ws() = match in_worktree {
        true => Workspace::worktree(repo, &folder, None, &[], options).unwrap().0,
        false => Workspace::checkout(repo, options).unwrap(),
    };
    scene
}

fn recover_afresh(scene: &Scene) {
    let repo = Repo::open(&scene.root).unwrap();
    recover(&repo, options(&repo)).unwrap();
}

#[test]
fn the_user_s_changes_stay_and_take_effect() {
    for in_worktree in [false, true] {
        let scene = walled(&hook(".git/hooks/pre-push", ":"), in_worktree);
        let (snapshot, candidate) = scene.work(1, "echo x > x");
        scene.user(&format!(
            "{}{REMOTE}; rm .git/hooks/pre-push; echo mine >> .git/info/exclude
            git config core.hooksPath $PWD/.git/mine",
            hook(".git/mine/pre-commit", "exit 1")
        ));
        assert!(matches!(scene.run_hooks(&snapshot, &candidate.tree), Hooks::Rejected { .. }));
        scene.ws().rollback(&snapshot).unwrap();
        assert_eq!(scene.ws().undo_tampering().unwrap(), [""; 0]);
        let look = "test ! -e .git/hooks/pre-push; git remote; tail -n 1 .git/info/exclude";
        assert_eq!(scene.user(look), "mine\nmine");
    }
}

#[test]
fn what_a_hook_changes_is_undone_and_what_the_user_changed_around_it_is_not() {
    let hooks = ["pre-commit", "post-commit"]
        .map(|name| hook(&format!(".git/hooks/{name}"), &format!("git remote add {name} x")));
    let scene = walled(&hooks.concat(), true);
    let (snapshot, candidate) = scene.work(1, "echo x > x");
    scene.user(REMOTE);
    scene.run_hooks(&snapshot, &candidate.tree);
    assert_eq!(scene.ws().undo_tampering().unwrap(), [".git/config"]);
    scene.user("git remote add second ../second");
    scene.land(&snapshot, &candidate.tree);
    assert_eq!(scene.user("git remote"), "mine\nsecond");
}

#[test]
fn hooks_outside_git_s_folder_are_still_guarded() {
    let setup = hook("build/hooks/pre-commit", "exit 1") + "git config core.hooksPath build/hooks";
    let scene = walled(&setup, false);
    let snapshot = scene.start(1);
    scene.user(REMOTE);
    scene.agent(&snapshot, "rm build/hooks/pre-commit");
    assert_eq!(scene.ws().undo_tampering().unwrap(), ["build/hooks/pre-commit"]);
    assert_eq!(scene.user("git remote"), "mine");
}

#[test]
fn the_user_s_changes_stay_after_a_crash() {
    let scene = walled(&hook(".git/hooks/pre-commit", ":"), true);
    let (snapshot, candidate) = scene.work(1, "echo x > x");
    scene.run_hooks(&snapshot, &candidate.tree);
    scene.user(REMOTE);
    recover_afresh(&scene);
    assert_eq!(scene.user("git remote"), "mine");
}

#[test]
fn what_a_hook_changed_is_undone_after_a_crash_in_that_hook() {
    let pre_commit = "git remote add planted x; cp .git/config .git/loopdex/guard.json ..";
    let scene = walled(&hook(".git/hooks/pre-commit", pre_commit), false);
    let (snapshot, candidate) = scene.work(1, "echo x > x");
    scene.user(REMOTE);
    scene.run_hooks(&snapshot, &candidate.tree);
    scene.user("cp ../config .git; cp ../guard.json .git/loopdex");
    recover_afresh(&scene);
    assert_eq!(scene.user("git remote"), "mine");
}

#[test]
fn the_user_may_swap_the_hooks_folder_for_a_link() {
    let scene = walled(&hook(".git/hooks/pre-commit", ":"), false);
    scene.start(1);
    scene.user("mkdir ../mine; echo mine > ../mine/pre-commit");
    scene.user("rm -r .git/hooks; ln -s ../../mine .git/hooks");
    for _ in 0..2 {
        assert_eq!(scene.ws().undo_tampering().unwrap(), [""; 0]);
    }
    assert_eq!(scene.user("test -L .git/hooks; cat ../mine/*"), "mine");
}
