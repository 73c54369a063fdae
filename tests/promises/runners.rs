//! What a real runner reports decides, and no more of the suite is run than is needed.

use serde_json::json;

use crate::support::{Scene, contains, have};

pub(super) const FEE: &str =
    r"printf 'def fee(n):\n    if n > 9:\n        return 0\n    return 5\n' >>shop.py";
/// It counts the runs of the whole suite.
const OLD: &str =
    "import os, shop\ndef test_old():\n    open(os.environ['STAGE'] + '/runs', 'a').write('x')\n";

pub(super) fn shop(keys: &str, test: &str) -> Scene {
    let scene = Scene::with_tasks(&[&format!("a: files:; {keys}")]);
    scene
        .write("shop.py", "")
        .write("test_old.py", OLD)
        .write(scene.stage.join("test_fee.py"), format!("import pytest, shop\n{test}\n"));
    scene.settings("plan: false\nmax_attempts: 1\nrepair_rounds: 0\npolish_rounds: 0");
    scene.implementer(&format!("{FEE}; cp $STAGE/test_fee.py ."));
    scene
}

pub(super) const STRICT: &str = "def test_fee():\n    assert (shop.fee(9), shop.fee(10)) == (5, 0)";
const LAX: &str = "def test_fee():\n    assert (shop.fee(1), shop.fee(50)) == (5, 0)";

#[test]
fn the_whole_suite_runs_for_the_baseline_the_candidate_and_the_survivors_together() {
    if !have(&["pytest"]) {
        return;
    }
    for (test, runs, concerns) in [(STRICT, "xx", 0), (LAX, "xxx", 1)] {
        let scene = shop("verify: pytest -q", test);
        scene.run("").exits(0);
        let task = scene.task("a");
        assert_eq!(
            (&task["proof"], task["concerns"].as_array().unwrap().len()),
            (&json!("proven"), concerns)
        );
        assert_eq!(scene.read(scene.stage.join("runs")), runs);
    }
}

#[test]
fn a_survivor_that_an_old_test_catches_is_caught() {
    if have(&["pytest"]) {
        let scene = shop("verify: pytest -q", LAX);
        scene.write(
            "test_old.py",
            "import shop\ndef test_old():\n    assert getattr(shop, 'fee', lambda n: 5)(9) == 5\n",
        );
        scene.commit("Guard").run("").exits(0);
        assert_eq!(scene.task("a")["probes"], json!({"tried": 3, "caught": 3}));
    }
}

#[test]
fn survivors_are_tried_alone_on_the_file_that_objects_and_not_on_the_whole_suite() {
    if have(&["pytest"]) {
        let scene = shop("verify: pytest -q", "def test_fee():\n    assert shop.fee(50) == 0");
        let guard =
            "import shop\ndef test_nine():\n    assert getattr(shop, 'fee', lambda n: 5)(9) != 0\n";
        scene.write("test_z.py", guard).commit("Guard").run("").exits(0);
        let task = scene.task("a");
        assert_eq!(task["probes"], json!({"tried": 3, "caught": 2}));
        contains(&task["concerns"].to_string(), "`5` becoming `6`");
        // The baseline, the candidate, both survivors, and the one that is left.
        assert_eq!(scene.read(scene.stage.join("runs")), "xxxx");
    }
}

#[test]
fn a_suite_that_the_change_has_all_to_itself_is_not_run_again_for_survivors() {
    if have(&["pytest"]) {
        let scene = shop("verify: pytest -q", LAX);
        scene.sh("git rm -q test_old.py");
        scene.commit("No tests").run("").exits(0);
        assert_eq!(scene.task("a")["probes"]["caught"], 2);
        let journal = scene.read(".loop-agent/events.jsonl");
        assert_eq!(journal.matches(r#""step":"probes","command""#).count(), 3);
    }
}

#[test]
fn in_a_large_file_only_the_changed_tests_run_again_unless_they_need_the_others() {
    if !have(&["pytest"]) {
        return;
    }
    // The baseline, the candidate and the old tests run the file. If they must, so do the second
    // run, the proof and three probes.
    for (first_step, runs) in [("pass", 3), ("assert shop.is_open", 8)] {
        let scene = shop("verify: pytest -q", "");
        let new = STRICT.replace(":\n", &format!(":\n    {first_step}\n"));
        scene.write("test_old.py", format!("{OLD}    shop.is_open = True\n"));
        scene.write(scene.stage.join("test_fee.py"), format!("{new}\n")).commit("Open");
        scene.implementer(&format!("{FEE}; cat $STAGE/test_fee.py >>test_old.py")).run("").exits(0);
        assert_eq!(scene.task("a")["probes"], json!({"tried": 3, "caught": 3}));
        assert_eq!(scene.read(scene.stage.join("runs")).len(), runs);
    }
}

#[test]
fn a_task_with_no_verify_is_proven_by_the_checks() {
    if have(&["pytest"]) {
        let scene = shop("verify: []", STRICT);
        scene.settings("checks: [pytest -q]").run("").exits(0);
        assert_eq!(
            (&scene.task("a")["proof"], &scene.task("a")["concerns"]),
            (&json!("proven"), &json!([]))
        );
    }
}

#[test]
fn a_failure_that_the_exit_code_hides_is_a_failure() {
    if have(&["pytest"]) {
        let scene = shop(
            "verify: pytest -q >/dev/null || true",
            "def test_fee():\n    assert shop.fee(1) == 4",
        );
        scene.run("").exits(1).says("exited with 0, but its runner reports failed tests");
    }
}

#[test]
fn a_new_test_that_is_skipped_is_one_concern() {
    if have(&["pytest"]) {
        let skipped =
            "@pytest.mark.skipif(True, reason='x')\ndef test_more():\n    assert shop.fee(0) == 5";
        let scene = shop("verify: pytest -q", &format!("{STRICT}\n{skipped}"));
        scene.run("").exits(0);
        assert_eq!(
            scene.task("a")["concerns"],
            json!(["Tests that it adds or changes are skipped: test_fee.py::test_more"])
        );
    }
}

#[test]
fn a_linter_catches_no_probe() {
    if have(&["pytest"]) {
        let scene = shop("verify: sh $STAGE/lint && pytest -q", "def test_fee():\n    shop.fee(1)");
        let lint = "test ! -s shop.py || test $(cksum <shop.py | cut -d' ' -f1) = $(cat $STAGE/sum) || { echo Untidy; exit 1; }";
        scene
            .write(scene.stage.join("lint"), lint)
            .sh(&format!("cd $STAGE; {FEE}; cksum <shop.py | cut -d' ' -f1 >sum"));
        scene.run("").exits(0);
        contains(
            &scene.task("a")["concerns"].to_string(),
            "Unproven: a linter or another step stopped every planted fault",
        );
    }
}
