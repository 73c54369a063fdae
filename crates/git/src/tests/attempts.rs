//! A workspace's files become a candidate, and go back to any tree.

use super::*;

#[test]
fn whatever_git_commands_an_agent_runs_its_files_are_the_candidate() {
    let scene = Scene::new("git commit -q --allow-empty -m second; git branch side");
    for (number, script) in (1..).zip([
        "git add -A; git commit -q --amend -m mine",
        "git reset -q --soft HEAD~; git add -A; git commit -qm mine",
        "git checkout -q side; git add -A; git commit -qm mine; git branch -qD main",
        "git checkout -q --orphan other",
        "git update-index --assume-unchanged a.txt; echo new > .git/info/exclude",
        "git update-index --skip-worktree a.txt",
        "git add -A; git replace HEAD $(git commit-tree -m fake $(git write-tree))",
        "echo garbage > .git/index",
        "rm -rf .git; echo 'gitdir: nowhere' > .git",
    ]) {
        let candidate = scene.fail(number, &format!("echo x >> a.txt; echo n > new; {script}"));
        assert_eq!(paths(&candidate), ["a.txt", "new"], "{script}");
    }
}

#[test]
fn a_check_out_undoes_any_change_of_type() {
    let scene = Scene::new("ln -s a.txt link; git add link; git commit -qm link");
    for (number, script) in (1..).zip([
        "rm a.txt; mkdir -p a.txt/deep; echo x > a.txt/deep/x",
        "rm link; echo x > link; rm a.txt; ln -s src a.txt",
        "mv src lib; mkdir -p new/empty",
        "rm a.txt; mkfifo a.txt",
        "rm -rf $PWD",
    ]) {
        assert!(!scene.fail(number, script).changes.is_empty(), "{script}");
    }
}

#[test]
fn a_file_may_replace_a_folder() {
    assert_eq!(paths(&Scene::new("").fail(1, "rm -r src; echo file > src")), ["src", "src/b.txt"]);
}

#[test]
fn a_file_that_an_agent_made_unreadable_is_captured() {
    let candidate = Scene::new("").fail(1, "echo x > src/b.txt; chmod 0 src/b.txt src");
    assert_eq!(paths(&candidate), ["src/b.txt"]);
}

#[test]
fn a_merge_or_rebase_that_an_agent_leaves_half_done_is_cleared() {
    let scene = Scene::new(
        "git checkout -qb side; echo s > a.txt; git commit -qam side
        git checkout -q main; echo m > a.txt; git commit -qam main",
    );
    for (number, command) in (1..).zip(["merge", "rebase", "cherry-pick"]) {
        scene.fail(number, &format!("! git {command} side"));
        scene.run(&format!("! git {command} --abort"));
    }
}

#[test]
fn no_link_is_followed() {
    let scene = Scene::new(
        "echo hush > src/.env; mkdir ../outside; echo theirs | tee ../outside/b.txt > ../outside/.env",
    );
    let outside = scene.root.with_file_name("outside").display().to_string();
    scene.fail(1, &format!("ln -sf {outside}/.env src/.env; rm -rf .git; ln -s {outside} .git"));
    let script = format!("rm -r src; ln -s {outside} src; ln -sf {outside}/b.txt a.txt");
    let candidate = scene.agent(&scene.start(2), &script);
    scene.start(3);
    let diffs = scene.repo.diff(&candidate.changes).unwrap();
    let targets: Vec<_> = diffs.into_iter().filter_map(|diff| diff.link_target).collect();
    assert_eq!(targets, [format!("{outside}/b.txt"), outside.clone()]);
    assert_eq!(scene.user("cd ../outside; cat $(ls -A)"), "theirs\ntheirs");
}

#[test]
fn a_repair_may_swap_a_new_folder_for_a_link_and_edit_the_ignore_rules() {
    let scene = Scene::new("");
    let snapshot = scene.start(1);
    scene.agent(&snapshot, "mkdir lib; echo x > lib/x");
    let candidate = scene.agent(&snapshot, "rm -r lib; ln -s src lib; echo tmp >> .gitignore");
    assert_eq!(paths(&candidate), [".gitignore", "lib"]);
}

#[test]
fn the_workspace_s_git_shows_the_candidate_as_edits_on_the_new_tip() {
    let scene = Scene::new("");
    let old = scene.start(1);
    let work = scene.agent(&old, "echo task > src/b.txt").tree;
    scene.user("echo user > src/b.txt; echo hush > k.pem; echo 1 > f.log; git add -f .; git commit -qm user");
    let new = scene.snapshot(1);
    let Merge::Conflict { tree, .. } = scene.repo.merge(&old.tree, &new.tree, &work).unwrap()
    else {
        panic!()
    };
    scene.ws().start_from(&new.head, &tree).unwrap();
    assert_eq!(
        scene.run("cat src/b.txt k.pem; git status -s"),
        "<<<<<<< branch\nuser\n=======\ntask\n>>>>>>> task\nhush\n M src/b.txt"
    );
    let candidate = scene.agent(&new, "echo both > src/b.txt");
    assert_eq!(paths(&candidate), ["src/b.txt"]);
    assert_eq!([candidate.private, candidate.hidden].concat(), NOTHING);
}

#[test]
fn no_command_s_change_escapes_the_watcher() {
    let scene = Scene::new("mkdir -p d/e; echo f > d/e/f; git add d; git commit -qm d");
    let snapshot = scene.start(1);
    for (script, expected) in [
        (":", ""),
        ("touch a.txt", ""),
        ("cp -p src/b.txt ../b; echo c > src/b.txt; touch -r ../b src/b.txt", "src/b.txt"),
        ("mkdir -p x/y/z; echo n | tee x/y/z/n > x/kept.log", "x/y/z/n"),
        ("mv d ../d; echo g > ../d/e/f; mv ../d d", "d/e/f"),
        ("mv d ../d; cp -R ../d d", ""),
        ("echo h > d/e/f; echo unrelated > ../d/e/f", "d/e/f"),
        ("rm -r d; test -e x/kept.log", "d/e/f"),
    ] {
        scene.run(script);
        let edited = scene.ws().undo_edits().unwrap();
        let new = scene.ws().drop_new_files().unwrap();
        assert_eq!([edited, new].concat().join(" "), expected, "{script}");
        assert_eq!(scene.run("git status -s"), "", "{script}");
    }
    let candidate = scene.agent(&snapshot, "ln a.txt ../twin; echo through-a-link >> ../twin");
    assert_eq!(paths(&candidate), ["a.txt"]);
}

#[test]
fn a_flood_of_events_falls_back_on_a_full_scan() {
    let scene = Scene::new("mkdir data; touch data/x data/y");
    scene.start(1);
    let limit = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap_or_default();
    let files = ["data/x", "data/y"].map(|path| scene.ws().root().join(path));
    for turn in 0..limit.trim().parse().unwrap_or(0).min(20_000) {
        fs::File::options().append(true).open(&files[turn % 2]).unwrap();
    }
    scene.run("echo late > src/b.txt");
    assert_eq!(scene.ws().undo_edits().unwrap(), ["src/b.txt"]);
}
