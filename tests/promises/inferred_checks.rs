//! Where the settings have no checks, the project's own suite is found and compared with the base.

use serde_json::json;

use crate::support::{Scene, contains, have};

const TESTS: &str = "import unittest, shop
class Shop(unittest.TestCase):
    def test_old(self): self.assertEqual(shop.OLD, 1)
    def test_red(self): self.assertEqual(shop.RED, 1)
";

fn shop(red: u8) -> Scene {
    let scene = Scene::with_tasks(&["a: files:"]);
    scene.write("shop.py", format!("OLD = 1\nRED = {red}\n")).write("tests.py", TESTS);
    scene.settings("max_attempts: 1\nrepair_rounds: 0\nprobes: 0");
    scene
}

#[test]
fn a_change_that_breaks_the_suite_is_rejected_whether_or_not_another_test_is_red() {
    if !have(&["python3"]) {
        return;
    }
    for red in [0, 1] {
        let scene = shop(red);
        scene.implementer("work; sed -i /OLD/s/1/2/ shop.py").run("").exits(1);
        assert_eq!(scene.outcomes(), ["failed at checks"]);
        contains(&scene.prompt("a", "implementer", 1), "python3 -m unittest");

        let scene = shop(red);
        scene.implementer("work; echo 'NEW = 1' >>shop.py").run("").exits(0);
        assert_eq!(scene.task("a")["concerns"], json!([]));
    }
}

#[test]
fn a_candidate_cannot_drop_a_check_and_an_empty_list_means_none() {
    let scene = Scene::with_tasks(&["a: files:"]);
    if have(&["make"]) {
        scene.write("Makefile", "test:\n\ttest ! -f a.txt\n").commit("Make");
        scene.implementer("work; rm -f Makefile").run("-i 1").exits(1);
        assert_eq!(scene.outcomes(), ["failed at checks"]);
        scene.settings("checks: []").run("").exits(0);
    }
}

#[test]
fn a_check_that_cannot_run_is_left_out_and_tests_that_nothing_runs_are_a_concern() {
    let scene = Scene::with_tasks(&["a: files:"]);
    scene
        .write("Makefile", "test:\n\tno-such-runner\n")
        .write("tests/test_shop.lua", "")
        .commit("Tests");
    scene
        .implementer("work; echo >shop.lua")
        .run("")
        .exits(0)
        .says("an inferred check is left out");
    contains(
        &scene.task("a")["concerns"].to_string(),
        "No command runs the tests in tests/test_shop.lua",
    );
}
