//! The user's edits, and work that is left in the checkout without a commit.

use super::*;

#[test]
fn the_files_of_tools_editors_and_loopdex_are_not_edits() {
    let scene = Scene::new(
        "mkdir node_modules .loop-agent; touch node_modules/x .loop-agent/x .a.txt.swp a.txt~ x.log
        echo mine | tee a.txt backlog.yaml notes > new.key; git rm -q src/b.txt",
    );
    assert_eq!(scene.repo.dirty().unwrap(), ["a.txt", "new.key", "notes", "src/b.txt"]);
    let (before, tree) = (scene.state(), scene.repo.tree_with_edits().unwrap());
    assert_eq!(scene.repo.files(&tree).unwrap(), [".gitignore", "a.txt", "backlog.yaml", "notes"]);
    assert_eq!(scene.state(), before);
}

#[test]
fn work_piles_up_and_stops_at_the_user_s_edits() {
    let scene = Scene::new("echo mine > notes");
    let work_on = |piled: &[String], script| {
        let committed = scene.snapshot(1);
        let base = scene.repo.with_files_at(&committed.tree, piled).unwrap();
        scene.ws().start_from(&committed.head, &base).unwrap();
        Patch {
            tree: scene.agent(&Snapshot { tree: base.clone(), ..committed }, script).tree,
            base,
        }
    };
    let leave = |work| scene.repo.leave_uncommitted(work).unwrap();
    let first = work_on(&[], "echo 1 > one; rm -r src; echo file > file");
    assert_eq!([leave(&first), leave(&first)], [Land::Done, Land::Done]);
    scene.user("echo user >> one");
    let piled = ["one", "file", "src/b.txt"].map(String::from);
    let second = work_on(
        &piled,
        "test ! -e notes; git status -s | grep -q one; test ! -e src; cat file >> one; echo 2 > two",
    );
    scene.user("echo mine > two");
    let before = scene.state();
    assert_eq!(leave(&second), in_the_way("two"));
    assert_eq!(scene.state(), before);
    scene.user("rm two");
    assert_eq!(leave(&second), Land::Done);
    assert_eq!(
        scene.user("cat one two; git diff --cached; git log --format=%s"),
        "1\nuser\nfile\n2\nfirst"
    );
}

#[test]
fn only_loopdex_s_own_worktrees_are_listed_or_removed() {
    let scene =
        Scene::new("git worktree add -q ../users; git worktree add -q ../gone; rm -r ../gone");
    let (place, tip) = (|name| scene.root.with_file_name(name), scene.snapshot(0).head.commit);
    for name in ["clean", "swapped", "unsaved"] {
        scene.repo.worktree(&place(name), tip.as_ref()).unwrap();
    }
    scene.user("cd ..; echo x > unsaved/x; rm -r swapped; ln -s users swapped; ln -s ../users clean/node_modules");
    scene.repo.worktree(&place("unsaved"), tip.as_ref()).unwrap();
    let mut listed: Vec<_> =
        scene.repo.worktrees().unwrap().into_iter().map(|info| (info.path, info.unsaved)).collect();
    listed.sort();
    assert_eq!(listed, [(place("clean"), false), (place("unsaved"), true)]);
    for name in ["swapped", "users"] {
        assert_refused(
            scene.repo.remove_worktree(&place(name)),
            "not a worktree that loopdex made",
        );
        assert_refused(
            scene.repo.worktree(&place(name), tip.as_ref()),
            "not a worktree that loopdex made",
        );
    }
    scene.repo.remove_worktree(&place("clean")).unwrap();
    assert_eq!(
        scene.user("test -e ../users/a.txt; ls .git/worktrees | xargs"),
        "gone swapped unsaved users"
    );
}
