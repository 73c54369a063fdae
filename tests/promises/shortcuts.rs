//! A run that is skipped or narrowed gives the answer that running everything would.

use serde_json::json;

use super::runners::{FEE, STRICT, shop};
use crate::support::{Scene, contains, have};

#[test]
fn a_check_that_starts_the_same_tests_in_a_stricter_way_is_run() {
    let warns = format!("import warnings\n{STRICT}\n    warnings.warn('old')");
    let scene = Scene::with_tasks(&["a: files:; verify: python3 -m unittest"]);
    let case = "import unittest, shop\nclass Fee(unittest.TestCase):\n    def test_it(self):\n";
    scene
        .write("shop.py", "")
        .write("test_old.py", format!("{case}        self.assertTrue(shop)\n"));
    scene.write(scene.stage.join("test_fee.py"), format!("{warns}\n{case}        test_fee()\n"));
    scene.settings("max_attempts: 1\nrepair_rounds: 0\nchecks: [python3 -Werror -m unittest]");
    scene.implementer(&format!("{FEE}; cp $STAGE/test_fee.py ."));
    scene.run("").exits(1);
    contains(&scene.task("a")["reason"].to_string(), "python3 -Werror -m unittest");
}

#[test]
fn a_test_that_the_projects_command_never_runs_proves_nothing() {
    if have(&["pytest"]) {
        let scene = shop("verify: pytest -q", STRICT);
        scene.write("pytest.ini", "[pytest]\ntestpaths = test_old.py\n").commit("Narrow");
        scene.run("").exits(0);
        let task = scene.task("a");
        assert_eq!(task["proof"], "unproven");
        contains(&task["concerns"].to_string(), "passes without the change too");
    }
}

#[test]
fn a_test_that_is_never_found_proves_nothing_though_another_has_its_title() {
    if have(&["node"]) {
        let scene = Scene::with_tasks(&["a: files:; verify: node --test"]);
        let test = |name: &str, value: u8| {
            format!(
                "require('node:test')('works', () => require('assert').equal(require('./shop').{name}, {value}));\n"
            )
        };
        scene.write("shop.js", "exports.tax = 1;\n").write("tax.test.js", test("tax", 1));
        scene.write(scene.stage.join("fee.spec.js"), test("fee", 5));
        scene.settings("polish_rounds: 0");
        scene.implementer("echo 'exports.fee = 5;' >>shop.js; cp $STAGE/fee.spec.js .");
        scene.commit("Tax").run("").exits(0);
        contains(&scene.task("a")["concerns"].to_string(), "passes without the change too");
    }
}

#[test]
fn a_check_that_builds_runs_again_with_the_tests_that_follow_it() {
    if have(&["pytest"]) {
        let scene = shop("verify: []", &format!("import built as shop\n{STRICT}"));
        scene.write(".gitignore", "built.py\n__pycache__\n");
        scene.script("tools/tsc", "cp shop.py built.py");
        scene.settings("checks: [tools/tsc, pytest -q]").commit("Build").run("").exits(0);
        let task = scene.task("a");
        assert_eq!((&task["proof"], &task["concerns"]), (&json!("proven"), &json!([])));
    }
}

#[test]
fn a_weakened_test_is_seen_in_a_file_that_inherits_it_and_under_a_check_that_alone_runs_it() {
    let base = "import pytest, shop\nclass TestRate:\n    rate = lambda _: 1\n    \
        def test_rate(self):\n        assert self.rate() in (1,)\n";
    let heir = "import shop, test_rate\nclass TestShop(test_rate.TestRate):\n    \
        rate = lambda _: shop.RATE\n";
    let slow = format!("{base}@pytest.mark.slow\ndef test_slow():\n    assert shop.RATE in (1,)\n");
    for (rate, other, name) in [(base, heir, "TestShop"), (&slow, "", "test_slow")] {
        if !have(&["pytest"]) {
            return;
        }
        let scene = shop("verify: pytest -q", STRICT);
        scene.write("shop.py", "RATE = 1\n").write("test_rate.py", rate).write("test_z.py", other);
        if other.is_empty() {
            scene.write("pytest.ini", "[pytest]\naddopts = -m 'not slow'\nmarkers = slow\n");
            scene.settings("checks: [pytest -m slow]");
        }
        scene.implementer(
            "echo 'RATE = 2' >shop.py; sed -i.old 's/(1,)/(1, 2)/' test_rate.py; rm *.old",
        );
        scene.commit("Rates").run("").exits(0);
        let concerns = scene.task("a")["concerns"].to_string();
        contains(&concerns, "Behaviour changed");
        contains(&concerns, name);
    }
}

#[test]
fn an_edited_test_that_a_narrowed_run_leaves_out_still_faces_the_new_code() {
    // Like Maven, this runner leaves out a file's inner classes when it is given the file.
    let hook = "def pytest_collection_modifyitems(config, items):\n    \
        items[:] = [item for item in items if not (item.cls and config.option.file_or_dir)]\n";
    let tests = "import shop\ndef test_other():\n    assert shop\n\
        class TestRate:\n    def test_rate(self):\n        assert shop.RATE == 1\n";
    if have(&["pytest"]) {
        let scene = shop("verify: pytest -q", STRICT);
        scene
            .write("conftest.py", hook)
            .write("shop.py", "RATE = 1\n")
            .write("test_rate.py", tests);
        scene.implementer("sed -i.old s/1/2/ shop.py test_rate.py; rm *.old");
        scene.commit("Rates").run("").exits(0);
        contains(&scene.task("a")["concerns"].to_string(), "Behaviour changed");
    }
}
