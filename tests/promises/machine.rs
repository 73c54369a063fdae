//! A fault of the machine is named, and counts against no task.

use crate::support::{Scene, contains};

fn three_tasks(script: &str) -> Scene {
    let tasks = ["a", "b", "c"].map(|id| format!("{id}: verify: sh $STAGE/verify"));
    let scene = Scene::with_tasks(&tasks.each_ref().map(String::as_str));
    scene.write(scene.stage.join("verify"), script);
    scene
}

#[test]
fn a_service_that_is_down_is_found_in_one_attempt() {
    let scene =
        three_tasks("test -f $STAGE/up || { echo 'port 5432: Connection refused'; exit 1; }");
    scene.run("").exits(1);
    assert_eq!(scene.states(), ["a pending 0", "b pending 0", "c pending 0"]);
    assert_eq!(scene.calls_of("implementer"), 2);
    contains(&scene.report(), "port 5432: Connection refused");
    scene.write(scene.stage.join("up"), "").run("").exits(0);
}

#[test]
fn a_refused_connection_that_the_work_brings_is_its_own_fault() {
    let scene = three_tasks("test ! -f a.txt || { echo 'Connection refused'; exit 1; }");
    scene.run("-i 1").exits(1);
    assert_eq!(scene.outcomes(), ["failed at verify"]);
}

#[test]
fn a_baseline_that_times_out_is_named_before_any_call() {
    let scene = three_tasks("sleep 600");
    let said = scene.settings("verify_timeout: 1s").run("").exits(1).text();
    assert!(said.find("raise `verify_timeout`") < said.find("script answered"), "{said}");
    assert_eq!(scene.states(), ["a pending 0", "b pending 0", "c pending 0"]);
    assert_eq!(scene.calls_of("implementer"), 2);
}

#[test]
fn work_that_fails_beside_another_job_is_tried_alone() {
    let tasks = ["a", "b"].map(|id| format!("{id}: verify: test -f {id}.txt && sh $STAGE/serve"));
    let scene = Scene::with_tasks(&tasks.each_ref().map(String::as_str));
    // The first to get the port keeps it until the other has been refused.
    let serve =
        "cd $STAGE; mkdir port || { touch refused.released; exit 1; }; pause refused; rmdir port";
    scene.pausable_script("serve", serve).settings("max_attempts: 1\nrepair_rounds: 0");
    scene.run("--jobs 2").exits(0);
}

#[test]
fn a_check_that_flakes_at_the_start_is_run_again() {
    let scene = Scene::with_tasks(&["a"]);
    scene.settings("checks: ['! mkdir $STAGE/once']").run("").exits(0).says("a check is flaky");
}
