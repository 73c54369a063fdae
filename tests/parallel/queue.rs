//! The merge queue: what lands has faced every gate on the very tree that lands.

use super::race;
use crate::support::{Scene, wait_until};

#[test]
fn the_proof_is_of_the_tree_that_lands() {
    let scene = Scene::with_tasks(&["a", "b: verify: test -f a.txt -o -f b.txt"]);
    race(&scene).exits(0);
    assert_eq!(scene.task("a")["proof"], "proven");
    assert_eq!(scene.task("b")["proof"], "unproven");
}

#[test]
fn a_hook_that_fails_on_two_tasks_together_rejects_the_second() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.script(".git/hooks/pre-commit", "test ! -f a.txt -o ! -f b.txt");
    race(&scene).exits(1).says("the pre-commit hook rejected");
    assert_eq!(scene.landed(), ["a"]);
}

#[test]
fn work_is_checked_on_what_is_ahead_and_stacked_again_when_that_fails() {
    let verify = |id| format!("{id}: verify: sh $STAGE/verify.sh {id}");
    let scene = Scene::with_tasks(&["a", &verify("b"), &verify("c")]);
    let stacked = "if [ $1 = b -a -f a.txt ]; then pause b-on-a; exit 1; fi\n\
                   if [ $1 = c -a -f b.txt ]; then pause c-on-b; fi\n\
                   test -f $1.txt";
    scene.pausable_script("verify.sh", stacked).settings("repair_rounds: 0");
    let mut run = scene.critic("pause $TASK; pass").spawn("run --jobs 3 -i 3");
    scene.reached("a").reached("b").reached("c").release("a").wait_for_event("attempt_ended");
    scene.release("b").reached("b-on-a").release("c").reached("c-on-b");
    scene.release("c-on-b").release("b-on-a");
    run.wait().exits(1);
    assert_eq!(scene.states(), ["a done 0", "b pending 1", "c done 0"]);
    assert!(!scene.exists("b.txt"));
    scene.loopdex("audit").exits(0);
}

#[test]
fn other_jobs_land_while_a_post_commit_hook_is_slow() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.script(".git/hooks/post-commit", ". \"$STAGE/pause.sh\"; pause hook");
    let mut run = scene.spawn("run --jobs 2");
    wait_until("both tasks have landed", || scene.landed().len() == 2);
    scene.release("hook");
    run.wait().exits(0);
}

#[test]
fn no_job_is_blamed_for_the_users_edit_of_the_settings() {
    let scene = Scene::with_tasks(&["a", "b"]);
    let mut run =
        scene.settings("max_attempts: 3").implementer("work; pause $TASK").spawn("run --jobs 2");
    scene.reached("a").reached("b").write("loopdex.yaml", "checks: []\n").release("a").release("b");
    run.wait().exits(0);
    assert_eq!(scene.states(), ["a done 0", "b done 0"]);
    assert_eq!(scene.read("loopdex.yaml"), "checks: []\n");
    assert_eq!(scene.git("show HEAD:loopdex.yaml"), "max_attempts: 3");
}
