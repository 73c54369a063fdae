//! No agent and no command runs in the user's checkout, and projects work all the same.

mod configured_hooks;
mod history;
mod ignored_files;
mod large_files;
mod left_out;
mod projects;
mod true_results;
mod users_data;
mod users_edits;
mod waiting;
mod workspaces;

use crate::support::Scene;

/// What the landing of task `a` writes in the checkout.
const LANDING: [&str; 2] = ["a.txt", "backlog.yaml"];

/// Runs `test` with the flag for one job, and again with that for four.
fn at_one_job_and_four(test: impl Fn(&str)) {
    for jobs in ["--jobs 1", "--jobs 4"] {
        println!("with {jobs}");
        test(jobs);
    }
}

/// Two tasks that can be neither implemented nor verified unless `script` succeeds. The script
/// gets the task's id from a verify command, and nothing from the implementer.
fn needing(script: &str) -> Scene {
    let task =
        |id| format!("{id}: plan: false; verify: test -f {id}.txt && sh -e \"$STAGE/needs\" {id}");
    let scene = Scene::with_tasks(&[&task("a"), &task("b")]);
    scene.write(scene.stage.join("needs"), script).implementer("sh -e \"$STAGE/needs\" && work");
    scene
}

/// Runs a scene made by [`needing`], whose tasks must pass at the first attempt.
#[track_caller]
fn both_land(scene: &Scene, flags: &str) {
    scene.run(&format!("-i 2 {flags}")).exits(0);
    let mut landed = scene.landed();
    landed.sort();
    assert_eq!(landed, ["a", "b"]);
}

fn fill(scene: &Scene, folder: &str, files: u64) {
    for number in 0..files {
        scene.write(format!("{folder}/{}/{number}", number / 500), "");
    }
}
