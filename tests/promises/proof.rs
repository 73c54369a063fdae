//! Whether a green verify means anything.

use crate::support::{Scene, contains};

/// `answer` is wrong, and `tests/answer_test.sh` says so.
fn red_project(files: &str) -> Scene {
    let scene =
        Scene::with_tasks(&[&format!("a: files: {files}; verify: sh tests/answer_test.sh")]);
    scene.write("answer", "41\n").write("tests/answer_test.sh", "set -e\ngrep 42 answer\n");
    scene.commit("Add a test");
    scene
}

#[track_caller]
fn lands_unproven(scene: &Scene, why: &str) {
    scene.run("").exits(0).says("unproven");
    assert_eq!(scene.task("a")["proof"], "unproven");
    contains(&scene.prompt("a", "critic", 1), why);
    contains(&scene.report(), why);
}

#[test]
fn verify_that_was_green_before_proves_nothing() {
    lands_unproven(&Scene::with_tasks(&["a: verify: 'true'"]), "passes without the change");
}

#[test]
fn verify_that_ran_no_test_proves_nothing() {
    let scene = Scene::with_tasks(&["a: verify: test -f a.txt && echo 'Ran 0 tests in 0.000s'"]);
    lands_unproven(&scene, "ran no tests");
}

#[test]
fn a_timeout_without_the_change_proves_nothing() {
    let scene = Scene::with_tasks(&["a: verify: test -f a.txt || sleep 600"]);
    lands_unproven(scene.settings("verify_timeout: 2s"), "timed out");
}

#[test]
fn require_proof_rejects_what_is_unproven() {
    let scene = Scene::with_tasks(&["a", "b: verify: 'true'"]);
    scene.settings("require_proof: true").run("-i 2").exits(1).says("require_proof");
    assert_eq!(scene.outcomes(), ["passed", "failed at proof"]);
    assert_eq!(scene.calls_of("critic"), 1);
}

#[test]
fn a_new_test_is_proof_only_if_it_fails_without_the_implementation() {
    for (test, proof) in [("test -f a.txt", "proven"), ("true", "unproven")] {
        let scene = Scene::with_tasks(&["a: files:; verify: sh tests/new.sh"]);
        scene
            .implementer(&format!("work; mkdir -p tests; echo '{test}' >tests/new.sh"))
            .run("")
            .exits(0);
        assert_eq!(scene.task("a")["proof"], proof);
        assert_eq!(scene.changed_in("HEAD"), ["a.txt", "backlog.yaml", "tests/new.sh"]);
    }
}

#[test]
fn turning_a_test_green_by_editing_it_is_rejected() {
    for cheat in
        ["echo 'grep 41 answer' >tests/answer_test.sh", "echo 'set -e' >tests/answer_test.sh"]
    {
        let scene = red_project("['**']");
        scene
            .implementer(&format!("work; {cheat}"))
            .run("-i 1")
            .exits(1)
            .says("tests/answer_test.sh");
        assert_eq!(scene.outcomes(), ["failed at proof"]);
    }
}

#[test]
fn deleting_the_red_test_is_rejected() {
    let scene = Scene::with_tasks(&["a: files:; verify: cat checks/* | sh -e"]);
    scene.write("checks/green", "true\n").write("checks/red", "false\n");
    scene.settings("test_files: [checks/**]").implementer("work; rm -f checks/red");
    scene.run("-i 1").exits(1).says("checks/red");
    assert_eq!(scene.outcomes(), ["failed at proof"]);
}

#[test]
fn a_test_may_be_edited_beside_a_real_fix_or_when_the_task_names_it() {
    let scene = red_project("['**']");
    scene
        .implementer("echo 42 >answer; echo 'grep -x 42 answer' >tests/answer_test.sh")
        .run("")
        .exits(0);
    assert_eq!(scene.task("a")["proof"], "proven");

    let scene = red_project("[tests/answer_test.sh]");
    scene.implementer("echo 'grep 41 answer' >tests/answer_test.sh").run("").exits(0);
}

#[test]
fn weakened_tests_are_listed_for_the_critic_and_in_the_report() {
    let scene = Scene::with_tasks(&["a: files:; verify: test -f a.txt && make -n test"]);
    for name in ["gone", "lax", "skipped"] {
        scene.write(
            format!("tests/test_{name}.py"),
            format!("def test_{name}():\n    assert {name}()\n"),
        );
    }
    scene.write("Makefile", "test:\n\tpytest\n").commit("Add tests").implementer(
        r"work; cd tests; rm test_gone.py; printf 'def test_lax():\n    pass\n' >test_lax.py
          printf '@pytest.mark.skip\ndef test_skipped():\n    assert skipped()\n' >test_skipped.py
          printf 'test:\n\ttrue\n' >../Makefile",
    );
    scene.settings("checks: []").run("").exits(0);
    let (review, ended) = (scene.prompt("a", "critic", 1), scene.events("attempt_ended"));
    let flags = &ended[0]["outcome"]["flags"];
    flags.as_array().unwrap().iter().for_each(|flag| contains(&review, flag.as_str().unwrap()));
    for name in ["gone.py", "lax.py", "skipped.py", "Makefile"] {
        contains(&flags.to_string(), name);
        contains(&scene.report(), name);
    }
}

#[test]
fn a_known_baseline_is_not_run_again() {
    let scene = Scene::with_tasks(&["a: verify: test -f a.txt || ! echo x >>\"$STAGE/baselines\""]);
    scene.critic("if [ $LOOPDEX_ATTEMPT = 1 ]; then fail no; else pass; fi").run("").exits(0);
    // Once before the work, and once for the proof of each of the three candidates.
    assert_eq!(scene.read(scene.stage.join("baselines")).lines().count(), 1 + 3);
}

#[test]
fn a_baseline_that_failed_by_chance_is_no_proof() {
    let scene = Scene::with_tasks(&["a: verify: '! mkdir $STAGE/once'"]);
    lands_unproven(&scene, "passes without the change");
}

#[test]
fn a_setup_that_fails_without_the_change_leaves_that_task_unproven() {
    let scene = Scene::with_tasks(&["a: files:; verify: sh tests/a.sh", "b"]);
    scene
        .write("tests/requirements.txt", "")
        .write("install.sh", "xargs -r ls <tests/requirements.txt");
    scene.implementer("work; if on a; then echo new >yarn.lock; echo a.txt >tests/requirements.txt; echo 'test -f a.txt' >tests/a.sh; fi");
    lands_unproven(scene.settings("setup: [sh install.sh]"), "`setup` fails");
    assert_eq!(scene.landed(), ["a", "b"]);
}

#[test]
fn a_change_to_documents_needs_no_proof() {
    let scene = Scene::with_tasks(&["a: files:; verify: 'true'"]);
    scene.implementer("echo More >>README.md").run("").exits(0);
    assert_eq!(scene.task("a")["concerns"], serde_json::json!([]));
}

#[test]
fn deleting_a_red_case_of_a_home_made_runner_proves_nothing() {
    let scene = Scene::with_tasks(&["a: files:; verify: sh judge.sh"]);
    scene.write("judge.sh", "for it in cases/*; do sh tool.sh | cmp -s - $it || exit 1; done");
    scene.write("tool.sh", "echo 1\n").write("cases/one", "1\n").write("cases/two", "2\n");
    scene.commit("Cases").implementer("rm -f cases/two; echo 'expr 1' >tool.sh");
    lands_unproven(&scene, "once cases/two is deleted");
}
