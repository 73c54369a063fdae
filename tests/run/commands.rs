//! How verify commands and checks are run.

use crate::support::{NOTHING, Scene, backlog_of, contains, lacks};

fn verified_by(script: &str) -> Scene {
    let backlog = backlog_of(&["a: plan: false; verify: SCRIPT"]);
    Scene::with_backlog(&backlog.replace("SCRIPT", &serde_json::json!(script).to_string()))
}

#[test]
fn no_failing_line_of_a_script_goes_unnoticed() {
    for script in [
        "test -f missing\ntest -f a.txt",
        "test -f missing && echo there\ntest -f a.txt",
        "! test -f a.txt\necho done",
        "for name in missing a.txt\ndo\n  test -f $name\ndone",
        "test -f missing | cat",
        "# No set +e here\n! test -f a.txt\necho done",
        "test -f missing\nset +e\ntest -f a.txt",
        "set +e\nfalse\nset -e\n! test -f a.txt\necho done",
    ] {
        let scene = verified_by(script);
        scene.run("-i 1").exits(1);
        assert_eq!(scene.outcomes(), ["failed at verify"], "{script}");
    }
}

#[test]
fn a_script_may_span_lines_and_expect_a_failure() {
    for script in [
        "name=a.txt\n\n# Comment\ncmp $name - <<END\na\nEND\ntest -f \\\n $name &&\n true\n",
        "test -f missing; test $? = 1",
        "set +e\ntest -f missing\ntest $? = 1",
    ] {
        verified_by(script).run("-i 1").exits(0);
    }
}

#[test]
fn a_command_that_reads_its_input_swallows_nothing() {
    let scene = Scene::with_tasks(&["a: verify: [cat, 'false', 'echo third']"]);
    scene.run("-i 1").exits(1);
    let ran = scene.events("command_ran");
    let verified = ran.iter().filter(|event| event["run"]["step"] == "verify");
    let commands: Vec<_> = verified.take(3).map(|event| &event["run"]["command"]).collect();
    assert_eq!(commands, ["cat", "false", "echo third"]);
    assert_eq!(scene.calls_of("critic"), 0);
}

#[test]
fn checks_verify_a_task_that_has_no_command_of_its_own() {
    let scene = Scene::with_tasks(&["a: verify:", "b: verify:"]);
    scene.settings("checks: [test ! -f b.txt]").run("-i 2").exits(1);
    assert_eq!(scene.outcomes(), ["passed", "failed at checks"]);
    assert_eq!(scene.task("a")["proof"], "unproven");
}

#[test]
fn harmless_lookalikes_of_denied_commands_run() {
    let scene = Scene::with_tasks(&["a: verify: ['! grep sudo README.md', 'rm -rf ./build']"]);
    scene.run("").exits(0);
}

#[test]
fn an_allowlist_admits_only_its_commands() {
    let scene = Scene::with_tasks(&["a"]);
    scene.settings("verify_policy: allowlist").run("").exits(3).says("allowed_commands");
    assert_eq!(scene.calls(), NOTHING);
    scene.settings("verify_policy: allowlist\nallowed_commands: [test -f a.txt]").run("").exits(0);
}

#[test]
fn huge_output_reaches_the_next_prompt_as_head_and_tail() {
    let scene =
        verified_by("echo HEAD-$((1+1)); yes ééééééé | head -n 200000; echo TAIL-$((1+1)); false");
    scene.run("-i 1").exits(1);
    let repair = scene.prompt("a", "implementer", 2);
    assert!(repair.len() < 40_000, "{} bytes", repair.len());
    for part in ["HEAD-2", "TAIL-2", ".loop-agent/evidence/loop-1/"] {
        contains(&repair, part);
    }
    lacks(&repair, "\u{fffd}");
}

#[test]
fn a_run_started_from_a_git_hook_does_not_pass_that_repository_on() {
    let scene = verified_by("git ls-files --error-unmatch README.md");
    scene.implementer("git ls-files --error-unmatch README.md && work");
    scene.sh(
        "git init -q ../other; GIT_DIR=$PWD/../other/.git GIT_INDEX_FILE=../index \"$LOOPDEX\" run",
    );
    assert_eq!(scene.landed(), ["a"]);
}
