//! When something that a workspace lacks matters, the run says so before any agent is called.

use super::at_one_job_and_four;
use crate::support::{NOTHING, Scene, contains, lacks};

const CHECKS: &str = "checks: ['sh \"$STAGE/check\"']";
const COPY: &str = "worktree: {copy: [dist]}";

/// A project with build output, of which neither the check's name nor its output says a word.
fn built(check: &str) -> Scene {
    let mut scene = Scene::with_tasks(&["a"]);
    scene.install("npm", "").write("../stage/check", check);
    scene.write(".gitignore", "dist/\n").write("package.json", "{}\n").write("dist/app.js", "");
    scene.settings(CHECKS);
    scene
}

const SKIPS: &str =
    "if test -f dist/app.js; then result='5 passed'; else result='3 passed, 2 skipped'; fi
echo \"$result\" >>\"$STAGE/results\"
echo \"============ $result in 0.12s ============\"";

/// What a run that passes has printed by the time it first calls an agent.
fn opening(scene: &Scene, jobs: &str) -> String {
    let mut run = scene.planner("pause plan; echo Write it.").spawn(&format!("run {jobs}"));
    scene.reached("plan");
    let printed = run.output();
    scene.release("plan");
    run.wait().exits(0);
    printed
}

#[test]
fn skipped_tests_are_named_at_the_start_with_what_was_left_out() {
    at_one_job_and_four(|jobs| {
        let printed = opening(&built(SKIPS), jobs);
        contains(&printed, "dist");
        contains(&printed, "skip");
    });
}

#[test]
fn build_output_is_copied_on_request() {
    at_one_job_and_four(|jobs| {
        let scene = built(SKIPS);
        lacks(&opening(scene.settings(&format!("{CHECKS}\n{COPY}")), jobs), "skip");
        let mut results = scene.log("results");
        results.dedup();
        assert_eq!(results, ["5 passed"]);
    });
}

#[test]
fn red_checks_at_the_start_name_what_was_left_out_and_the_setting_that_copies_it() {
    at_one_job_and_four(|jobs| {
        let scene = built("test -f dist/app.js");
        scene.run(jobs).exits(3).says("dist").says("worktree.copy");
        assert_eq!(scene.calls(), NOTHING);
        scene.settings(&format!("{CHECKS}\n{COPY}")).run(jobs).exits(0);
    });
}

#[test]
fn an_agents_script_that_is_not_committed_is_named_before_any_call() {
    let scene = Scene::with_tasks(&["a"]);
    scene.settings("agent: own\nagents: {own: {command: [./agent.sh]}}").script("agent.sh", ":");
    scene.run("--allow-dirty").exits(3).says("needs ./agent.sh").says("commit it");
    assert!(scene.outcomes().is_empty());
}
