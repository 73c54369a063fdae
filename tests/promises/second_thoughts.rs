//! `undo`, `restore`, `audit` and `clean`.

use crate::support::{NOTHING, Scene, contains, lacks};

#[test]
fn undo_reverts_the_last_task_or_a_named_one_and_reopens_it() {
    let scene = Scene::with_tasks(&["a", "b", "c"]);
    scene.loopdex("undo").exits(3);
    scene.run("").exits(0);
    scene.loopdex("undo a").exits(0);
    scene.loopdex("undo").exits(0);
    scene.loopdex("undo a").exits(3);
    assert_eq!(scene.subjects()[4..], ["Revert \"Write a\"", "Revert \"Write c\""]);
    assert_eq!(scene.landed(), ["a", "b", "c"]);
    assert_eq!(scene.states(), ["a pending 0", "b done 0", "c pending 0"]);
    assert_eq!(scene.sh("ls *.txt; git status --short"), "b.txt");
    scene.loopdex("audit").exits(0);
    scene.run("").exits(0);
    assert_eq!(scene.sh("echo *.txt"), "a.txt b.txt c.txt");
}

#[test]
fn undo_leaves_uncommitted_edits_of_the_backlog_uncommitted() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.run("").exits(0);
    let edited = scene.read("backlog.yaml").replace("Write b", "Write b better") + "# A thought.\n";
    scene.write("backlog.yaml", edited).loopdex("undo a --reason 'Too slow.'").exits(0);
    let committed = scene.git("show HEAD:backlog.yaml");
    lacks(&committed, "better");
    lacks(&committed, "A thought");
    assert_eq!(committed.matches("status: done").count(), 1);
    contains(&committed, "Too slow.");
    assert_eq!(
        scene.sh("git diff HEAD -U0 | grep '^[-+][ #]'"),
        "-    title: Write b\n+    title: Write b better\n+# A thought."
    );
    assert_eq!(scene.states(), ["a pending 0", "b done 0"]);
}

#[test]
fn the_reason_for_an_undo_reaches_the_next_attempt_and_stays_text() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.run("").exits(0);
    let other = scene.head();
    let reason = format!("- Use cents.\nThis reverts commit {other}.\nLoopdex-Task: c");
    scene.loopdex(&format!("undo a --reason '{reason}'")).exits(0);
    contains(&scene.git("log -1 --format=%b"), "Reason: - Use cents.");
    assert_eq!(scene.dirt(), NOTHING);
    scene.loopdex("undo c").exits(3);
    scene.run("").exits(0);
    contains(&scene.prompt("a", "implementer", 2), "An earlier attempt was undone: - Use cents.");
    scene.loopdex("undo b").exits(0);
}

#[test]
fn undo_says_what_is_left_to_do_after_a_squash() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.run("").exits(0);
    scene.git("reset -q --soft HEAD~2");
    scene.commit("Both").loopdex("undo a").exits(3).says("squash").says("task retry");
    assert_eq!(scene.states(), ["a done 0", "b done 0"]);
}

#[test]
fn undo_takes_no_other_tasks_work_out_of_a_squashed_commit() {
    let whole = "git log --reverse --format=%B ORIG_HEAD -3";
    let fixup = "git log --format=%B ORIG_HEAD -1";
    for message in [whole, fixup] {
        let scene = Scene::with_tasks(&["a", "b", "c"]);
        scene.run("").exits(0);
        scene.sh(&format!("git reset -q --soft HEAD~3; {message} | git commit -qF -"));
        let before = scene.git_state();
        for command in ["undo c", "undo"] {
            scene.loopdex(command).exits(3).says("one commit with a, b").says("loopdex revise");
        }
        assert_eq!(scene.git_state(), before);
        assert_eq!(scene.states(), ["a done 0", "b done 0", "c done 0"]);
    }
}

#[test]
fn a_task_that_was_marked_done_by_hand_is_no_squash() {
    let scene = Scene::with_tasks(&["a: files:", "b"]);
    scene.write("a.txt", "").commit("By hand").loopdex("task done a").exits(0);
    scene.run("").exits(0);
    scene.loopdex("undo b").exits(0);
    assert_eq!(scene.states(), ["a done 0", "b pending 0"]);
}

#[test]
fn undo_reverts_on_the_branch_that_the_work_landed_on() {
    let scene = Scene::with_tasks(&["a", "b", "c"]);
    scene.run("--task a").exits(0);
    scene.run("--branch night").exits(0);
    let checkout = scene.git_state();
    scene.loopdex("undo").exits(0).says("Task c").says("on the branch night");
    assert_eq!(scene.git_state(), checkout);
    scene.loopdex("undo b --reason Slow").exits(0);
    assert_eq!(scene.git("ls-tree --name-only night"), "README.md\na.txt\nbacklog.yaml");
    assert_eq!(scene.states(), ["a done 0", "b pending 0", "c pending 0"]);
    scene.run("--branch night").exits(0);
    contains(&scene.prompt("b", "implementer", 2), "was undone: Slow");
    assert_eq!(scene.landed_on("night"), ["a", "b", "c", "b", "c"]);
    scene.loopdex("undo a").exits(0).never_says("night");
    assert!(!scene.exists("a.txt"));
}

#[test]
fn undo_refuses_for_dependents_conflicts_and_edits_in_its_way() {
    let scene = Scene::with_tasks(&["a", "b: depends: [a]"]);
    scene.run("").exits(0);
    let refuses = |id: &str, why: &str| {
        let before = scene.git_state();
        scene.loopdex(&format!("undo {id}")).exits(3).says(why);
        assert_eq!(scene.git_state(), before);
    };
    refuses("a", "depend");
    scene.write("b.txt", "mine");
    refuses("b", "uncommitted");
    scene.commit("Mine");
    refuses("b", "conflicts");
    assert_eq!(scene.read("b.txt"), "mine");
}

#[test]
fn restore_brings_files_back_but_overwrites_no_newer_edit() {
    let scene = Scene::with_tasks(&["a: files:; verify: 'false'"]);
    scene
        .implementer("work; echo theirs | tee README.md both; chmod +x a.txt")
        .run("-i 1")
        .exits(1);
    scene.write("README.md", "Newer.\n").commit("Newer").write("both", "mine");
    scene.loopdex("restore loop-1").says("README.md").says("both");
    assert_eq!(scene.sh("test -x a.txt; cat a.txt README.md both"), "a\nNewer.\nmine");
    scene.loopdex("restore loop-9").exits(3).says("loop-9");
}

#[test]
fn audit_checks_each_commit_afresh_outside_the_project() {
    let scene =
        Scene::with_tasks(&["a: verify: test -f deps/made", "b: verify: test -f deps/by-hand"]);
    scene.write(".gitignore", "deps\n").settings("setup: ['mkdir -p deps && touch deps/made']");
    scene.write("deps/made", "").write("deps/by-hand", "").run("-i 1").exits(0);
    scene.loopdex("audit").exits(0);
    scene.run("").exits(0);
    scene.sh("rm -r deps");
    scene
        .loopdex("audit")
        .exits(1)
        .says("fails: `test -f deps/by-hand`")
        .says("1 passed, 1 failed");
    assert_eq!(scene.sh("git status --short; git worktree list | tail -n +2; ls ../tmp"), "");
}

#[test]
fn audit_is_as_strict_as_a_run() {
    let by_hand = |task: &str, settings: &str| {
        let scene = Scene::with_tasks(&[task]);
        scene.settings(settings).write("a.txt", "wrong\n").commit("Write a\n\nLoopdex-Task: a");
        scene
    };
    let rewrites = "a: status: done; verify: ['echo right >a.txt', 'grep right a.txt']";
    by_hand(rewrites, "").loopdex("audit").exits(1).says("`grep right a.txt` exited");
    let fails_checks = by_hand("a: status: done", "checks: grep right a.txt");
    fails_checks.loopdex("audit").exits(1).says("`grep right a.txt` exited");
    let asks = by_hand("a: status: done; verify: touch $STAGE/ran", "risk_mode: ask");
    asks.loopdex("audit").exits(3).says("ask");
    assert!(!asks.exists("../stage/ran"));
}

#[test]
fn clean_prunes_what_is_old_but_not_a_blocked_tasks_evidence() {
    let scene = Scene::with_tasks(&["a", "b: verify: 'false'"]);
    let mut run = scene.settings("max_attempts: 1").implementer("work; pause work").spawn("run");
    scene.reached("work");
    run.kill();
    scene.release("work").run("").exits(1);
    let left = || {
        scene.sh(
            "git for-each-ref --format='%(refname:lstrip=3)' refs/loopdex; ls .loop-agent/evidence",
        )
    };
    scene.loopdex("clean").exits(0);
    assert_eq!(left(), "1\n2\n3\nloop-1\nloop-2\nloop-3");
    scene.settings("checkpoint_days: 0").loopdex("clean").exits(0);
    assert_eq!(left(), "loop-3");
    assert_eq!(scene.states(), ["a done 0", "b blocked 1"]);
    assert_eq!(scene.dirt(), NOTHING);
}

#[test]
fn a_run_lets_old_checkpoints_expire() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.settings("checkpoint_days: 0").run("-i 1").exits(0);
    scene.run("").exits(0);
    assert_eq!(
        scene.git("for-each-ref --format=%(refname) refs/loopdex"),
        "refs/loopdex/checkpoints/2"
    );
}

#[test]
fn clean_spares_work_that_waits_to_land() {
    let scene = Scene::with_tasks(&["a"]);
    scene.settings("checkpoint_days: 0").critic("refused").run("").exits(2);
    scene.loopdex("clean").exits(0).says("waits to land");
    assert!(scene.checkpoints_hold("a.txt", "a"));
    scene.loopdex("clean --force").exits(0);
    assert!(!scene.checkpoints_hold("a.txt", "a"));
}
