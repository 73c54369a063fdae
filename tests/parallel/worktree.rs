//! Where the work of `--worktree`, `--branch` and `--no-commit` ends up.

use crate::support::{NOTHING, Scene, backlog_of, contains};

#[test]
fn the_user_keeps_editing_while_tasks_fast_forward_their_branch() {
    let scene = Scene::with_tasks(&["a", "b: depends: [a]; verify: test -f a.txt -a -f b.txt"]);
    scene.write("README.md", "Edited.\n").write("staged", "").git("add staged");
    let mut run =
        scene.implementer("pwd >>$STAGE/where; work; pause $TASK").spawn("run --worktree");
    scene.reached("a").write("later", "");
    assert!(!scene.exists("a.txt"));
    scene.release("a").release("b");
    run.wait().exits(0);
    assert_eq!(scene.landed(), ["a", "b"]);
    assert_eq!(scene.dirt(), [" M README.md", "A  staged", "?? later"]);
    contains(&scene.log("where")[0], "/loopdex-workspaces/");
}

#[test]
fn work_that_the_users_edits_are_in_the_way_of_is_kept_for_the_next_run() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.write("a.txt", "Mine.\n").run("--worktree").exits(1).says("a.txt").says("kept");
    assert_eq!(scene.read("a.txt"), "Mine.\n");
    assert_eq!(scene.states(), ["a pending 0", "b done 0"]);
    scene.sh("rm a.txt");
    scene.run("--worktree").exits(0);
    assert_eq!((scene.calls_of("implementer"), scene.read("a.txt")), (2, "a\n".into()));
}

#[test]
fn a_commit_made_meanwhile_is_built_on_and_verified_with() {
    let scene = Scene::with_tasks(&["a: verify: ls >$STAGE/saw && test -f a.txt"]);
    let mut run = scene.critic("pause critic; pass").spawn("run --worktree");
    scene.reached("critic").write("mine", "").commit("Mine").release("critic");
    run.wait().exits(0);
    assert_eq!(scene.subjects(), ["Start", "Mine", "Write a"]);
    assert!(scene.log("saw").contains(&"mine".into()));
}

#[test]
fn work_never_lands_on_a_branch_that_the_user_has_switched_to() {
    let scene = Scene::with_tasks(&["a", "b"]);
    let mut run = scene.critic("pause critic; pass").spawn("run --worktree");
    scene.reached("critic").git("switch -q -c other");
    scene.release("critic");
    run.wait();
    assert_eq!((scene.landed_on("other"), scene.dirt()), (vec![], vec![]));
    scene.git("switch -q work");
    scene.run("--worktree").exits(0);
    assert_eq!(scene.landed(), ["a", "b"]);
}

#[test]
fn with_a_branch_the_checkout_is_never_written_and_nothing_is_done_twice() {
    let scene = Scene::with_tasks(&["a", "b: depends: [a]; verify: test -f a.txt -a -f b.txt"]);
    let before = scene.write("README.md", "Edited.\n").git_state();
    scene.run("--branch work").exits(3).says("checked out");
    scene.run("--branch night -i 1").exits(0);
    scene.run("--branch night").exits(0);
    scene.run("--branch night").exits(0);
    assert_eq!((scene.git_state(), scene.calls_of("implementer")), (before, 2));
    assert_eq!(scene.landed_on("night"), ["a", "b"]);
    assert_eq!(scene.git("show night:backlog.yaml").matches("status: done").count(), 2);
    assert_eq!(scene.states(), ["a done 0", "b done 0"]);

    scene.git("merge -q night");
    scene.run("--worktree").exits(0);
    assert_eq!(scene.calls_of("implementer"), 2);
}

#[test]
fn a_task_is_done_only_where_its_commit_can_be_reached() {
    let scene = Scene::with_tasks(&["a"]);
    scene.run("--branch night").exits(0);
    scene.git("branch -D night");
    assert_eq!(scene.states(), ["a pending 0"]);
    scene.run("--branch night").exits(0);
    scene.run("").exits(0);
    assert_eq!((scene.landed_on("night"), scene.landed()), (vec!["a".into()], vec!["a".into()]));
}

#[test]
fn an_untracked_backlog_stays_untouched_under_a_branch() {
    let scene = Scene::new();
    let backlog = crate::support::backlog_of(&["a", "b"]);
    scene.write("backlog.yaml", &backlog).run("--branch night -i 1").exits(0);
    scene.run("--branch night").exits(0);
    assert_eq!(scene.landed_on("night"), ["a", "b"]);
    assert_eq!(scene.read("backlog.yaml"), backlog);
}

#[test]
fn without_commits_the_work_is_left_in_a_worktree_that_only_force_removes() {
    let scene = Scene::with_tasks(&["a", "b: depends: [a]; verify: test -f a.txt -a -f b.txt"]);
    let (before, folder) = (scene.git_state(), ".loop-agent/worktrees/uncommitted");
    scene.run("--worktree --no-commit -i 1").exits(0).says(folder);
    scene.run("--worktree --no-commit").exits(0);
    assert_eq!((scene.git_state(), scene.calls_of("implementer")), (before, 2));
    scene.run("--worktree --no-commit --push").exits(3);

    scene.loopdex("clean").exits(0).says("--force");
    assert!(scene.exists(format!("{folder}/a.txt")) && scene.exists(format!("{folder}/b.txt")));
    scene.loopdex("clean --force").exits(0);
    assert!(!scene.exists(folder));
    assert_eq!(scene.states(), ["a pending 0", "b pending 0"]);
}

#[test]
fn a_project_in_a_subfolder_works_in_that_folder_of_the_worktree() {
    let scene = Scene::new();
    scene.write("app/backlog.yaml", crate::support::backlog_of(&["a", "b"])).commit("Plan");
    scene.run("-C app --jobs 2").exits(0);
    assert!(scene.exists("app/a.txt") && scene.exists("app/b.txt"));
    assert_eq!(scene.dirt(), NOTHING);
}

#[test]
fn an_unconfined_agent_cannot_take_the_spec_out_of_the_checkouts_backlog() {
    let backlog = backlog_of(&["a"]) + "spec: [README.md]\n";
    let scene = Scene::with_backlog(&backlog);
    let edit =
        "cd $STAGE/../project; kept=$(grep -v spec backlog.yaml); echo \"$kept\" >backlog.yaml";
    scene.implementer(&format!("work; {edit}")).run("--worktree -i 1").exits(1);
    assert_eq!(scene.read("backlog.yaml"), backlog);
}
