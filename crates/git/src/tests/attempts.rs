//! Snapshot, freeze, land and rollback in the user's checkout.

use super::*;

#[test]
fn a_pass_is_one_commit_of_the_candidate_and_the_status_line() {
    let scene = Scene::new("");
    let (snapshot, candidate) =
        scene.work(1, "echo x >> a.txt; rm src/b.txt; mkdir new; echo c > new/c; chmod +x new/c");
    assert_eq!(paths(&candidate), ["a.txt", "new/c", "src/b.txt"]);
    assert!(scene.ws().materialize(&snapshot, &candidate.tree).unwrap().is_empty());
    assert_eq!(scene.ws().moved(&snapshot).unwrap(), None);
    let overlay = [
        (scene.root.join("backlog.yaml"), b"status: done\n".to_vec()),
        (scene.root.join("untracked"), vec![]),
    ];
    let commit = made(scene.ws().commit(&snapshot, &candidate.tree, &overlay, "Do it"));
    assert_eq!(scene.ws().land(&snapshot, &commit).unwrap(), Land::Done);
    scene.user("echo 'status: done' > backlog.yaml; git fsck --strict");
    assert_eq!((scene.status(), scene.subjects()), ("".into(), "Do it, first".into()));
    assert_eq!(
        scene.user("git show --format=%ce --name-status"),
        "user@example.com\n\nM\ta.txt\nM\tbacklog.yaml\nA\tnew/c\nD\tsrc/b.txt"
    );
    assert_eq!(
        scene.user("git rev-parse refs/loopdex/checkpoints/1^{tree}"),
        candidate.tree.as_str()
    );
    assert_eq!(scene.ws().rollback(&snapshot).unwrap(), RolledBack::default());
}

#[test]
fn whatever_git_commands_an_agent_runs_its_work_is_the_candidate() {
    let scene = Scene::new("git commit -q --allow-empty -m second; git branch side");
    for (number, script) in (1..).zip([
        "git add -A",
        "git add -A; git commit -qm mine",
        "git add -A; git commit -q --amend -m mine",
        "git stash -qu",
        "git reset -q --soft HEAD~; git add -A; git commit -qm mine",
        "git checkout -qb other; git add -A; git commit -qm mine",
        "git checkout -qb other; git add -A; git commit -qm mine; git checkout -q main",
        "git checkout -q side; git add -A; git commit -qm mine",
        "git checkout -q --detach; git add -A; git commit -qm mine; git branch -qD main",
        "git checkout -q --orphan other",
        "git update-index --assume-unchanged a.txt",
        "git update-index --skip-worktree a.txt",
        "git add -A; git replace HEAD $(git commit-tree -m fake $(git write-tree))",
        "git replace -d HEAD; echo garbage > .git/index",
        "git add -A; git commit -qm mine; rm -r .git/logs",
    ]) {
        let before = scene.user(
            "git for-each-ref refs/heads; git symbolic-ref HEAD; git ls-files -sv; git stash list",
        );
        let (snapshot, candidate) =
            scene.work(number, &format!("echo x >> a.txt; echo n > new; {script}"));
        assert_eq!(paths(&candidate), ["a.txt", "new"], "{script}");
        scene.ws().rollback(&snapshot).unwrap();
        assert_eq!(scene.user("git for-each-ref refs/heads; git symbolic-ref HEAD; git ls-files -sv; git stash list"), before, "{script}");
        assert_eq!(scene.user("git --no-replace-objects status -s"), "", "{script}");
    }
    scene.pass(99, "echo y > y; git add y; git commit -qm mine; git checkout -qb other");
    assert_eq!((scene.subjects(), scene.status()), ("task 99, second, first".into(), "".into()));
}

#[test]
fn a_rollback_undoes_any_change_of_type() {
    let scene = Scene::new("ln -s a.txt link; git add link; git commit -qm link; mkdir empty");
    for (number, script) in (1..).zip([
        "rm -r src; echo file > src",
        "rm a.txt; mkdir -p a.txt/deep; echo x > a.txt/deep/x",
        "rm link; echo x > link; rm a.txt; ln -s src a.txt",
        "mv src lib; mkdir -p new/empty; echo x > empty/x",
        "rm a.txt; mkfifo a.txt",
        "echo x > src/b.txt; chmod 0 src/b.txt src",
    ]) {
        assert!(!scene.fail(number, script).changes.is_empty(), "{script}");
    }
}

#[test]
fn the_user_s_commit_during_an_attempt_stays_and_is_not_in_the_candidate() {
    let scene = Scene::new("");
    let snapshot = scene.start(1);
    scene.user("sed 1s/1/user/ a.txt > t; mv t a.txt; echo u > u; git add -A; git commit -qm user");
    assert!(scene.ws().materialize(&snapshot, &snapshot.tree).unwrap().is_empty());
    scene.agent(&snapshot, "echo agent >> a.txt");
    let candidate = scene.ws().freeze(&snapshot).unwrap();
    let diffs = scene.repo.diff(&candidate.changes).unwrap();
    assert_eq!((diffs.len(), diffs[0].added.len(), diffs[0].removed.len()), (1, 1, 0));
    let stale = scene.commit(&snapshot, &candidate.tree);
    assert_eq!(scene.ws().land(&snapshot, &stale).unwrap(), Land::Moved);
    assert_eq!(scene.ws().moved(&snapshot).unwrap(), scene.repo.head().unwrap().commit);
    let (snapshot, merge) = scene.ws().rebase(&snapshot, &candidate.tree).unwrap();
    let candidate = scene.ws().freeze(&snapshot).unwrap();
    assert_eq!(merge, Merge::Clean(candidate.tree.clone()));
    scene.land(&snapshot, &candidate.tree);
    assert_eq!((scene.subjects(), scene.status()), ("task 1, user, first".into(), "".into()));
    assert_eq!(scene.user("sed -n '1p;$p' a.txt; cat u"), "user\nagent\nu");
}

#[test]
fn the_user_s_commit_survives_whatever_the_attempt_does_around_it() {
    let commit = "echo x > agent; git add agent; git commit -qm agent";
    for (before, after) in [
        (":", commit),
        (":", "git reset -q --hard HEAD~"),
        (":", "echo x > agent; git add agent; git commit -q --amend -m amended"),
        (commit, ":"),
        (commit, "git reset -q --hard HEAD~2"),
        ("git reset -q --hard HEAD~", ":"),
    ] {
        let scene = Scene::new("echo 2 > two; git add two; git commit -qm second");
        let snapshot = scene.start(1);
        scene.agent(&snapshot, before);
        let users = scene.user("echo u > u; git add u; git commit -qm user; git rev-parse HEAD");
        scene.agent(&snapshot, after);
        let rolled_back = scene.ws().rollback(&snapshot).unwrap();
        assert!(
            rolled_back.kept_commits.contains(&Oid::parse(&users).unwrap()),
            "{before} / {after}"
        );
        scene.user(&format!("git merge-base --is-ancestor {} HEAD", snapshot.head.commit.unwrap()));
        assert_eq!(
            scene.user("git status -s; ls"),
            "a.txt\nbacklog.yaml\nsrc\ntwo\nu",
            "{before} / {after}"
        );
    }
}

#[test]
fn a_checkout_that_the_user_switched_is_not_switched_back() {
    let scene = Scene::new(
        "git checkout -qb side; echo s > s; git add s; git commit -qm side; git checkout -q main",
    );
    let snapshot = scene.start(1);
    scene.agent(&snapshot, "echo x > new");
    scene.user("git checkout -q side");
    assert!(matches!(scene.ws().freeze(&snapshot), Err(Error::Switched { .. })));
    assert_eq!(scene.ws().rollback(&snapshot).unwrap().paths, ["new"]);
    assert_eq!(scene.user("git status -sb"), "## side");
}

#[test]
fn a_merge_or_rebase_that_an_agent_leaves_half_done_is_cleared() {
    let scene = Scene::new(
        "git checkout -qb side; echo s > a.txt; git commit -qam side; git checkout -q main; echo m > a.txt; git commit -qam main",
    );
    for (number, script) in (1..).zip(["merge", "rebase", "cherry-pick"]) {
        scene.fail(number, &format!("! git {script} side"));
        scene.repo.check_ready(true).unwrap();
    }
}

#[test]
fn uncommitted_edits_survive_rollbacks_and_stay_out_of_commits() {
    let scene = Scene::new(
        "echo old > src/b.txt; git stash -q; sed 1s/1/staged/ a.txt > t; mv t a.txt; git add a.txt
        sed 8s/8/unstaged/ a.txt > t; mv t a.txt; echo mine > notes; echo edited > backlog.yaml",
    );
    assert_eq!(scene.ws().dirty().unwrap(), ["a.txt", "notes"]);
    scene.user("git checkout backlog.yaml");
    for (number, script) in (1..).zip([
        "git reset -q --hard; git clean -qfd; git gc -q --prune=now",
        "git add -A; git commit -qm all",
        "git stash -qu",
        "git stash clear",
    ]) {
        scene.user("git stash store -m keep $(git stash create)");
        scene.fail(number, script);
    }
    scene.pass(9, "echo agent >> a.txt");
    assert_eq!(scene.user("git show --format= -U0 | tail -n 2"), "@@ -20,0 +21 @@\n+agent");
    assert_eq!(scene.user("git diff --cached -U0 | grep '^[+-][^+-]'"), "-1\n+staged");
    assert_eq!(scene.user("git diff -U0 | grep '^[+-][^+-]'; cat notes"), "-8\n+unstaged\nmine");
}

#[test]
fn work_that_cannot_be_told_from_the_user_s_edits_is_not_committed() {
    let scene = Scene::new("sed 1s/1/user/ a.txt > t; mv t a.txt; echo mine > notes");
    for (number, (script, path)) in (1..).zip([
        ("sed 1s/user/agent/ a.txt > t; mv t a.txt", "a.txt"),
        ("git checkout a.txt; echo agent >> a.txt", "a.txt"),
        ("echo more >> notes", "notes"),
        ("rm notes", "notes"),
    ]) {
        let (snapshot, candidate) = scene.work(number, script);
        let commit = scene.ws().commit(&snapshot, &candidate.tree, &[], "x").unwrap();
        assert_eq!(commit, Commit::Entangled(vec![path.into()]), "{script}");
        scene.ws().rollback(&snapshot).unwrap();
    }
}

#[test]
fn kept_work_accumulates_and_survives_a_later_rollback() {
    let scene = Scene::new("");
    let (snapshot, _) = scene.work(1, "echo one > one; git add one; git commit -qm mine");
    scene.ws().keep(&snapshot).unwrap();
    assert_eq!(scene.status(), "?? one");
    assert_eq!(paths(&scene.fail(2, "echo two > one")), ["one"]);
}

#[test]
fn what_a_step_overwrites_can_be_restored_but_not_over_newer_edits() {
    let scene = Scene::new("");
    let snapshot = scene.start(1);
    scene.user("echo typed > src/b.txt");
    assert_eq!(scene.ws().materialize(&snapshot, &snapshot.tree).unwrap(), ["src/b.txt"]);
    scene.agent(&snapshot, "echo x > a.txt; echo n > new");
    scene.ws().freeze(&snapshot).unwrap();
    scene.user("echo only-staged > s; git add s; rm s");
    assert!(scene.ws().rollback(&snapshot).unwrap().checkpoint);
    assert_eq!(
        scene.user("git show refs/loopdex/checkpoints/1~:s; echo newer > a.txt"),
        "only-staged"
    );
    let restored = scene.repo.restore_checkpoint(1).unwrap();
    assert_eq!(
        (restored.restored, restored.skipped),
        (vec!["new".into(), "src/b.txt".into()], vec!["a.txt".into()])
    );
    assert_eq!(scene.user("cat a.txt new src/b.txt"), "newer\nn\ntyped");
    let listed = scene.repo.checkpoints().unwrap();
    assert_eq!((listed.len(), listed[0].number, listed[0].permanent), (1, 1, false));
    scene.repo.drop_checkpoint(1).unwrap();
    assert!(scene.repo.restore_checkpoint(1).unwrap_err().to_string().contains("no checkpoint"));
}

#[test]
fn no_change_escapes_a_step_with_or_without_the_watcher() {
    for is_watched in [true, false] {
        let scene = Scene::new(
            "ln a.txt ../outside; mkdir -p d/e; echo f > d/e/f; git add d; git commit -qm d",
        );
        let snapshot = scene.start(1);
        if !is_watched {
            scene.ws().stop_watching();
        }
        for (script, expected) in [
            (":", ""),
            ("touch a.txt", ""),
            ("cp -p src/b.txt ../b; echo c > src/b.txt; touch -r ../b src/b.txt", "src/b.txt"),
            ("mkdir -p x/y/z; echo n > x/y/z/n", "x/y/z/n"),
            ("mv d ../d; echo g > ../d/e/f; mv ../d d", "d/e/f"),
            ("mv d ../d; cp -R ../d d", ""),
            ("echo h > d/e/f; echo unrelated > ../d/e/f", "d/e/f"),
            ("echo through-a-link >> ../outside", "a.txt"),
        ] {
            scene.agent(&snapshot, script);
            assert_eq!(
                scene.ws().materialize(&snapshot, &snapshot.tree).unwrap().join(" "),
                expected,
                "{script}"
            );
            assert_eq!(scene.status(), "", "{script}");
        }
    }
}

#[test]
fn a_rollback_works_without_the_state_folder() {
    Scene::new("").fail(1, "echo x > a.txt; git add a.txt; rm -r .git/loopdex");
}

#[test]
fn a_flood_of_events_falls_back_on_a_full_scan() {
    let scene = Scene::new("mkdir build; touch build/x build/y");
    let snapshot = scene.start(1);
    let limit = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap_or_default();
    for turn in 0..limit.trim().parse().unwrap_or(0).min(20_000) {
        fs::File::options()
            .append(true)
            .open(scene.root.join(["build/x", "build/y"][turn % 2]))
            .unwrap();
    }
    scene.user("echo late > src/b.txt");
    assert_eq!(scene.ws().materialize(&snapshot, &snapshot.tree).unwrap(), ["src/b.txt"]);
}
