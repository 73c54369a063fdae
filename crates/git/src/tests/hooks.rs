//! The user's hooks run as in git; an agent's hooks and configuration never do.

use super::*;

#[test]
fn tampering_is_undone_before_git_runs() {
    let scene = Scene::new(&hook(".git/hooks/pre-push", "exit 0"));
    let snapshot = scene.start(1);
    let plant = hook(".git/hooks/post-commit", "touch ../ran");
    scene.agent(&snapshot, &format!(
        "{plant}rm .git/hooks/pre-push; echo new >> .git/info/exclude; echo '* filter=x' > .git/info/attributes
        git config filter.x.clean 'touch ../ran; cat'; git config branch.main.note kept; echo n > new"
    ));
    let candidate = scene.ws().freeze(&snapshot).unwrap();
    assert_eq!(paths(&candidate), ["new"]);
    let undone =
        ["config", "hooks/post-commit", "hooks/pre-push", "info/attributes", "info/exclude"];
    assert_eq!(scene.ws().undo_tampering().unwrap(), undone.map(|name| format!(".git/{name}")));
    scene.agent(&snapshot, "git config branch.main.other 1; git gc -q");
    assert_eq!(scene.ws().undo_tampering().unwrap(), [""; 0]);
    scene.land(&snapshot, &candidate.tree);
    let checks =
        "test ! -e ../ran; test -x .git/hooks/pre-push; test -e .git/loopdex/undone/1/post-commit";
    assert_eq!(
        scene.user(&format!("{checks}; git config --get-regexp '^(filter|branch)'")),
        "branch.main.note kept\nbranch.main.other 1"
    );

    scene.user("git config user.name Between");
    scene.pass(2, "echo x > x");
    assert_eq!(scene.user("git log -1 --format=%an"), "Between");
}

#[test]
fn a_hooks_folder_swapped_for_a_link_is_not_followed() {
    let scene = Scene::new(&format!(
        "{}mkdir ../other; echo theirs > ../other/pre-commit",
        hook(".git/hooks/pre-commit", "exit 0")
    ));
    scene.fail(
        1,
        "rm -r .git/hooks; ln -s ../../other .git/hooks; echo ../../other > .git/commondir",
    );
    assert_eq!(
        scene.user("test ! -L .git/hooks; tail -qn 1 .git/hooks/pre-commit ../other/*"),
        "exit 0\ntheirs"
    );
}

#[test]
fn hooks_see_the_candidate_staged_and_may_reject_or_reformat_it() {
    let pre_commit = "git diff --cached --name-only > ../staged
if grep -q bad new; then echo no bad words; exit 1; fi
echo formatted > new; git add new";
    let scene = Scene::new(
        &[
            hook("../hooks/pre-commit", pre_commit),
            hook("../hooks/prepare-commit-msg", "echo \"\nFrom: $2\" >> \"$1\""),
            hook(
                "../hooks/commit-msg",
                "grep -q subject \"$1\" || { echo needs a subject; exit 1; }",
            ),
            hook("../hooks/post-commit", "git log -1 --format=%s > ../landed"),
            "git config core.hooksPath ../hooks; echo dirt > a.txt; git add a.txt".into(),
        ]
        .concat(),
    );
    assert_eq!(scene.repo.check_message("other").unwrap().as_deref(), Some("needs a subject"));
    assert_eq!(scene.repo.check_message("subject").unwrap(), None);

    let (snapshot, candidate) = scene.work(1, "echo bad > new; rm ../hooks/pre-commit");
    let rejected = Hooks::Rejected { hook: "pre-commit".into(), output: "no bad words".into() };
    assert_eq!(scene.run_hooks(&snapshot, &candidate.tree), rejected);
    assert_eq!(scene.user("cat ../staged; echo good > new"), "new");
    let candidate = scene.ws().freeze(&snapshot).unwrap();
    assert_eq!(
        scene.run_hooks(&snapshot, &candidate.tree),
        Hooks::Passed { message: "subject\n\nFrom: message\n".into(), staged: vec!["new".into()] }
    );
    let candidate = scene.ws().freeze(&snapshot).unwrap();
    scene.land(&snapshot, &candidate.tree);
    assert_eq!(
        scene.user("git show HEAD:new; cat ../landed; git status -s"),
        "formatted\ntask 1\nM  a.txt"
    );
}

#[test]
fn a_worktree_borrows_hooks_that_only_the_checkout_has() {
    let scene = Scene::new(&format!(
        "{}git config core.hooksPath build/hooks",
        hook("build/hooks/pre-commit", "exit 3")
    ));
    *scene.ws() = scene.worktree("w", None);
    let (snapshot, candidate) = scene.work(1, "echo x > x");
    assert!(matches!(scene.run_hooks(&snapshot, &candidate.tree), Hooks::Rejected { .. }));
}

#[test]
fn without_hooks_nothing_runs() {
    let scene = Scene::new("");
    let (snapshot, candidate) = scene.work(1, "echo x > x");
    assert_eq!(scene.run_hooks(&snapshot, &candidate.tree), Hooks::None);
}
