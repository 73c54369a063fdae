//! A commit reaches its branch, and the checkout follows around the user's edits.

use super::*;

#[test]
fn a_pass_is_one_commit_of_the_candidate_and_the_status_line() {
    let scene = Scene::new("");
    let overlay = [scene.backlog("done\n"), [(scene.root.join("untracked"), vec![])]].concat();
    let commit =
        scene.commit(1, "echo x >> a.txt; rm src/b.txt; mkdir new; echo c > new/c", &overlay);
    assert_eq!(scene.land(&commit), Land::Done);
    assert_eq!((scene.status(), scene.subjects()), ("".into(), "task 1, first".into()));
    assert_eq!(
        scene.user("git fsck --strict --no-dangling; git show --format=%ce --name-status"),
        "user@example.com\n\nM\ta.txt\nM\tbacklog.yaml\nA\tnew/c\nD\tsrc/b.txt"
    );
}

#[test]
fn edits_in_the_way_stop_a_landing_and_other_edits_stay() {
    let scene =
        Scene::new("echo mine > src/b.txt; echo s > s; git add s; git config merge.autoStash true");
    let commit = scene.commit(1, "echo x > a.txt; echo n > new; echo n > 'é x'", &[]);
    for (edit, path, undo) in [
        ("echo mine >> a.txt", "a.txt", "git checkout a.txt"),
        ("echo mine >> a.txt; git add a.txt", "a.txt", "git checkout HEAD a.txt"),
        ("echo mine > 'é x'", "é x", "rm 'é x'"),
        ("echo mine > new; echo new > .git/info/exclude", "new", "rm new .git/info/exclude"),
        ("mkdir new; touch new/x.log", "new", "rm -r new"),
    ] {
        scene.user(edit);
        let before = scene.state();
        assert_eq!(scene.land(&commit), in_the_way(path), "{edit}");
        assert_eq!(scene.state(), before, "{edit}");
        scene.user(undo);
    }
    scene.user("echo n > new");
    assert_eq!(scene.land(&commit), Land::Done, "the commit's own content is not in its way");
    assert_eq!(scene.user("cat a.txt new; git status -s"), "x\nn\nA  s\n M src/b.txt");
}

#[test]
fn a_file_does_not_replace_a_folder_that_holds_the_user_s_ignored_files() {
    let scene = Scene::new("echo mine > src/notes.log");
    let commit = scene.commit(1, "rm -r src; echo x > src", &[]);
    assert_eq!(scene.land(&commit), in_the_way("src"));
    assert_eq!(scene.user("cat src/notes.log"), "mine");
}

#[test]
fn an_edited_backlog_is_left_for_the_caller_to_write() {
    let scene = Scene::new("");
    let commit = scene.commit(1, "echo x > a.txt", &scene.backlog("done\n"));
    scene.user("echo mine > backlog.yaml");
    assert_eq!(scene.land(&commit), Land::Done);
    assert_eq!(scene.user("git status -s; cat backlog.yaml"), " M backlog.yaml\nmine");
}

#[test]
fn a_landing_that_is_refused_leaves_a_staged_backlog_staged() {
    let scene = Scene::new("");
    let commit = scene.commit(1, "echo x > a.txt", &scene.backlog("done\n"));
    scene.user("echo staged > backlog.yaml; git add -u; echo mine | tee a.txt > backlog.yaml");
    assert_eq!(scene.land(&commit), in_the_way("a.txt"));
    assert_eq!(scene.user("git show :backlog.yaml"), "staged");
}

#[test]
fn nothing_lands_on_a_branch_that_has_moved_either_way() {
    let scene = Scene::new("git commit -q --allow-empty -m second");
    let commit = scene.commit(1, "echo x > x", &[]);
    for script in ["git reset -q --hard HEAD~", "echo u > u; git add u; git commit -qm user"] {
        scene.user(script);
        assert_eq!(scene.land(&commit), Land::Moved);
    }
    let base = scene.repo.tree_of(&scene.repo.parent_of(&commit).unwrap().unwrap()).unwrap();
    let work = Patch { base, tree: scene.repo.tree_of(&commit).unwrap() };
    let tip = scene.snapshot(1).head.commit;
    assert_refused(scene.repo.commit(tip.as_ref(), &work, &[], "task"), "other code");
}

#[test]
fn a_landing_waits_while_the_user_is_in_the_middle_of_something() {
    let scene = Scene::new(
        "git checkout -qb side; echo s > a.txt; git commit -qam side
        git checkout -q main; echo m > a.txt; git commit -qam main",
    );
    let commit = scene.commit(1, "echo x > x", &[]);
    for (begin, words, end) in [
        ("! git merge side", "a merge", "git merge --abort"),
        ("! git rebase side", "a rebase", "git rebase --abort"),
        ("touch .git/index.lock", "index.lock", "rm .git/index.lock"),
        ("git checkout -q side; git worktree add -q ../other main", "checked out in", ":"),
    ] {
        scene.user(begin);
        let before = scene.state();
        let landed = scene.repo.land(Some("main"), &commit).unwrap();
        assert!(matches!(&landed, Land::Busy(why) if why.contains(words)), "{begin}: {landed:?}");
        assert_eq!(scene.state(), before);
        scene.user(end);
    }
}

#[test]
fn with_a_branch_of_its_own_the_checkout_is_never_written() {
    let scene = Scene::new("");
    scene.repo.create_branch("night").unwrap();
    let look = "ls -li a.txt .git/index; cat a.txt; git rev-parse main";
    let (before, commit) = (scene.user(look), scene.commit(1, "echo x > a.txt", &[]));
    assert_eq!(scene.repo.land(Some("night"), &commit).unwrap(), Land::Done);
    assert_eq!(scene.user(look), before);
    assert_eq!(scene.user("git log --format=%s night"), "task 1\nfirst");
}

#[test]
fn a_landing_that_fails_on_another_branch_leaves_the_checkout_alone() {
    let scene = Scene::new("git branch night");
    let commit = scene.commit(1, "echo x | tee a.txt src/b.txt > new", &[]);
    scene.user("rm a.txt; : > src/b.txt; echo x > new; touch .git/refs/heads/night.lock");
    assert_refused(scene.repo.land(Some("night"), &commit), "night.lock");
    assert_eq!(scene.status(), " D a.txt\n M src/b.txt\n?? new");
}

#[test]
fn a_fast_forward_that_fails_is_taken_back() {
    let scene = Scene::new("echo mine > notes");
    let commit = scene.commit(1, "echo x > a.txt; rm -r src; mkdir new; echo n > new/n", &[]);
    let before = scene.state();
    scene.user("touch .git/refs/heads/main.lock");
    assert_refused(scene.repo.land(Some("main"), &commit), "main.lock");
    assert_eq!(scene.state(), before);
}

#[test]
fn taking_back_removes_half_written_files_and_keeps_the_user_s() {
    let scene = Scene::new("");
    let commit = scene.commit(1, "seq 5000 | tee a.txt src/b.txt cut > whole", &[]);
    scene.user("seq 5000 > whole; head -c 4096 whole > cut; rm a.txt; echo mine > src/b.txt");
    scene.repo.take_back(&commit).unwrap();
    assert_eq!(scene.user("git status -s; cat src/b.txt"), " M src/b.txt\nmine");
}

#[test]
fn a_save_while_git_writes_the_checkout_is_not_overwritten() {
    // A filter plays the editor, since git runs it between its look at the files and its write.
    let scene = Scene::new(
        "echo 'src/b.txt filter=editor' > .git/info/attributes
        git config filter.editor.smudge 'test ! -e ../save || sh ../save; cat'",
    );
    let commit = scene.commit(1, "echo x | tee a.txt > src/b.txt", &[]);
    scene.user("echo 'rm ../save; echo mine > a.txt' > ../save");
    scene.land(&commit);
    assert_eq!(scene.user("cat a.txt"), "mine");
}
