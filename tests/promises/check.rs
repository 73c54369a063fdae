//! `loopdex check` judges a branch with no backlog, settings or agent, and changes nothing.

use serde_json::json;

use crate::support::{Scene, contains, have, lacks};

const TESTS: &str = "import unittest, shop
class Shop(unittest.TestCase):
    def test_old(self): self.assertEqual(shop.OLD, 1)
";
const FEE: &str = "OLD = 1\ndef fee(total):\n    return 0 if total >= 50 else 5\n";
const LOOSE: &str =
    "    def test_fee(self): self.assertEqual([shop.fee(9), shop.fee(99)], [5, 0])\n";
const EXACT: &str =
    "    def test_edge(self): self.assertEqual([shop.fee(49), shop.fee(50)], [5, 0])\n";

/// A project that has never seen loopdex, on a branch of its own.
fn shop() -> Option<Scene> {
    let scene = Scene::empty();
    scene.init_repository("-b main");
    scene.write("shop.py", "OLD = 1\n").write("tests.py", TESTS).commit("Start");
    scene.git("switch -qc fee");
    have(&["python3"]).then_some(scene)
}

#[test]
fn a_survivor_is_shown_with_its_line_and_a_new_test_closes_it() {
    let Some(scene) = shop() else { return };
    scene.loopdex("check").exits(0).says("Nothing to judge");
    scene.write("shop.py", FEE).commit("Add a fee").write("tests.py", [TESTS, LOOSE].concat());
    let before = scene.fingerprint();
    let ran = scene.loopdex("check");
    ran.exits(0).says("Passed, with 1 concern").says("shop.py:3").says("total >= 50");
    scene.loopdex("check --strict").exits(1).says("since the last check").never_says("checks: ");
    scene.loopdex("check --again").exits(0).says("checks: python3 -m unittest");
    scene.assert_untouched(&before, &[]);
    assert!(!scene.exists(".loop-agent"));

    scene.write("tests.py", [TESTS, LOOSE, EXACT].concat());
    let found = scene.loopdex("check --strict --json").exits(0).json();
    assert_eq!([&found["verdict"], &found["proof"]], ["pass", "proven"]);
    assert_eq!(found["concerns"], json!([]));
    assert_eq!(found["probes"]["caught"], found["probes"]["tried"]);
}

#[test]
fn a_broken_test_a_new_red_one_and_a_secret_are_rejected() {
    let Some(scene) = shop() else { return };
    scene.write("shop.py", "OLD = 2\n");
    scene.loopdex("check").exits(1).says("Rejected").says("2 != 1");
    assert_eq!(scene.loopdex("check --json").exits(1).json()["verdict"], "fail");

    scene.commit("Break the old test").git("branch red");
    scene.write("tests.py", [TESTS, LOOSE].concat());
    scene.loopdex("check --base red").exits(1).says("test_fee");

    scene.git("switch -qf main");
    scene.write(".env", "KEY=1\n");
    scene.loopdex("check").exits(0).says("Uncommitted files were left out");
    scene.commit("Add a key").loopdex("check --base HEAD~").exits(1).says("secret-like");
}

#[test]
fn a_branch_cannot_loosen_its_judge() {
    let Some(scene) = shop() else { return };
    scene.write("loopdex.yaml", "version: 1\nprotect: [docs]\n").commit("Protect");
    scene.git("branch -f main");
    scene.write("docs/a.md", "A.\n").write("loopdex.yaml", "not: [settings\n").commit("Loosen");
    let ran = scene.loopdex("check");
    ran.exits(0).says("Protected files were changed").says("loopdex.yaml differs from the base's");
    scene.write("loopdex.yaml", "version: 1\nchecks: []\n").write("shop.py", "OLD = 2\n");
    scene.loopdex("check").exits(1);
}

#[test]
fn what_cannot_be_judged_gets_no_verdict() {
    let Some(scene) = shop() else { return };
    scene.loopdex("check --base nowhere").exits(3).says("no commit in common");
    scene.write("shop.py", FEE);
    scene.loopdex("check --verify no-such-runner").exits(3).says("is not installed");
    scene.loopdex("check --goal 'Add a fee' --agent codex").exits(3).says("codex");

    scene.git("rm -qf tests.py");
    scene.commit("No tests").write("shop.py", "OLD = 3\n");
    scene.loopdex("check --base HEAD").exits(3).says("`--verify`");
    scene.git("branch -m main other");
    scene.loopdex("check").exits(3).says("name the base with `--base`");
}

#[test]
fn with_a_goal_the_critic_reads_the_change() {
    let scene = Scene::with_tasks(&["a"]);
    scene.write("b.txt", "b\n");
    let check = "check --base HEAD --verify 'test -f b.txt'";
    scene.loopdex(check).exits(0);
    assert_eq!(scene.calls_of("critic"), 0);
    scene.critic("fail 'It lacks a c.'");
    scene.loopdex(&format!("{check} --goal 'Write b and c'")).exits(1).says("It lacks a c.");
    contains(&scene.prompt("check", "critic", 1), "Write b and c");
}

#[test]
fn under_github_actions_concerns_are_annotations_and_no_output_is_a_command() {
    let Some(mut scene) = shop() else { return };
    scene.git("update-ref refs/remotes/origin/next main");
    let summary = scene.path("../summary.md");
    scene.set_env("GITHUB_ACTIONS", "true").set_env("GITHUB_BASE_REF", "next");
    scene.set_env("GITHUB_STEP_SUMMARY", &summary);
    scene.write("shop.py", FEE).write("tests.py", [TESTS, LOOSE].concat());
    let ran = scene.loopdex("check");
    ran.exits(0).says("::warning title=loopdex check,file=shop.py,line=3::No test notices");
    contains(&scene.read(&summary), "shop.py:3: return 0 if total >= 50 else 5");
    contains(&scene.read(&summary), "origin/next");

    scene.write("shop.py", "raise Exception('##[group]x')\n");
    let printed = scene.loopdex("check").exits(1).says("::error title=").text();
    lacks(&printed.lines().filter(|line| !line.starts_with("::error")).collect::<String>(), "##[");
}

#[test]
fn a_red_test_may_be_edited_only_with_leave() {
    let Some(scene) = shop() else { return };
    scene.write("shop.py", "OLD = 2\n").commit("Break it");
    scene.write("tests.py", TESTS.replace("OLD, 1", "OLD, 2"));
    scene.loopdex("check --base HEAD").exits(1).says("`--allow`");
    scene.loopdex("check --base HEAD --allow tests.py").exits(0).says("concern");
}
