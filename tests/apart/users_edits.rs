//! The user goes on working in the checkout while a run is under way.

use super::{LANDING, at_one_job_and_four};
use crate::support::{Background, NOTHING, Scene, lacks};

#[track_caller]
fn edits_stay_the_users(task: &str) {
    let scene = Scene::with_tasks(&[task]);
    let mut run = scene.implementer("work; pause work").spawn("run -i 1");
    scene.reached("work").write("README.md", "Mine.\n").write("mine.txt", "mine\n");
    let before = scene.fingerprint();
    scene.release("work");
    let ran = run.wait();
    scene.assert_untouched(&before, &LANDING);
    ran.exits(0);
    assert_eq!(scene.changed_in("HEAD"), LANDING);
    assert_eq!(scene.dirt(), [" M README.md", "?? mine.txt"]);
    assert_eq!(scene.states(), ["a done 0"]);
}

#[test]
fn edits_during_a_run_are_neither_reverted_nor_blamed_on_the_task() {
    edits_stay_the_users("a");
}

#[test]
fn edits_during_a_task_that_may_change_anything_are_not_committed() {
    edits_stay_the_users("a: files:");
}

#[test]
fn work_waits_while_the_user_has_edits_in_the_same_file() {
    let scene = Scene::with_tasks(&["a: files:"]);
    let mut run = scene.implementer("work; echo Agent. >README.md; pause work").spawn("run -i 1");
    let before = scene.reached("work").write("README.md", "Mine.\n").fingerprint();
    scene.release("work");
    run.wait().exits(1).says("README.md");
    scene.assert_untouched(&before, &[]);
    assert_eq!(scene.states(), ["a pending 0"]);

    scene.git("stash -q");
    scene.run("").exits(0);
    assert_eq!(scene.read("README.md"), "Agent.\n");
    assert_eq!(scene.calls_of("implementer"), 1);
}

/// The user has staged `mine.txt` and saved a message, and has not closed the editor yet.
fn with_an_open_commit() -> (Scene, Background) {
    let scene = Scene::with_tasks(&["a"]);
    // A hook needs the task's message in a file, and git's usual one is the editor's.
    scene.script(".git/hooks/commit-msg", "true").write("mine.txt", "mine\n").git("add mine.txt");
    scene.pausable_script("editor", "echo Mine >\"$1\"; pause editor");
    let commit =
        scene.start(scene.command("git").arg("commit").env("GIT_EDITOR", "sh \"$STAGE/editor\""));
    scene.reached("editor");
    (scene, commit)
}

#[test]
fn a_commit_that_is_open_in_the_editor_keeps_its_message_and_outlasts_undo() {
    let (scene, mut commit) = with_an_open_commit();
    let mut run = scene.critic("pause review; pass").spawn("run -i 1 --allow-dirty");
    scene.reached("review").release("editor");
    commit.wait().exits(0);
    assert_eq!(scene.subjects(), ["Start", "Mine"]);
    scene.release("review");
    run.wait().exits(0);
    assert_eq!(scene.subjects(), ["Start", "Mine", "Write a"]);
    scene.loopdex("undo").exits(0);
    assert_eq!(scene.git("ls-files *.txt"), "mine.txt");
}

#[test]
fn a_landing_leaves_the_message_in_the_editor_and_what_is_staged() {
    let (scene, mut commit) = with_an_open_commit();
    scene.run("-i 1 --allow-dirty").exits(0);
    assert_eq!(scene.read(".git/COMMIT_EDITMSG"), "Mine\n");
    assert_eq!(scene.dirt(), ["A  mine.txt"]);
    // Git itself refuses to finish a commit once the branch has moved.
    scene.release("editor");
    commit.wait();
    assert_eq!(scene.landed(), ["a"]);
}

#[test]
fn a_dirty_tree_is_refused_unless_allowed_and_agents_do_not_see_its_edits() {
    at_one_job_and_four(|jobs| {
        for flag in ["--allow-dirty", "--worktree"] {
            let scene = Scene::with_tasks(&["a"]);
            scene.write("README.md", "UNSAVED\n").write("mine.txt", "UNSAVED\n");
            // Without `--jobs`, since more than one job implies `--worktree`.
            scene.run("").exits(3).says("README.md");
            assert_eq!(scene.calls(), NOTHING);

            let before = scene.fingerprint();
            scene.implementer("cat README.md mine.txt >\"$STAGE/seen\"; work");
            scene.run(&format!("-i 1 {flag} {jobs}")).exits(0);
            assert_eq!(scene.log("seen"), ["A project."], "{flag}");
            lacks(&scene.prompt("a", "critic", 1), "UNSAVED");
            assert_eq!(scene.changed_in("HEAD"), LANDING);
            scene.assert_untouched(&before, &LANDING);
        }
    });
}
