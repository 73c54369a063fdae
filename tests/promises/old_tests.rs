//! The old tests judge the new code, whatever the critic says.

use crate::support::{Scene, contains, have};

const TESTS: &str = "import unittest, shop
class Shop(unittest.TestCase):
    def test_old(self): self.assertEqual(shop.OLD, 1)
    def test_fee(self): self.assertEqual(shop.FEE, 1)
    def test_tax(self): self.assertEqual(shop.TAX, 1)
";
const HALF: &str = "sed -i /FEE/s/0/1/ shop.py";
const WHOLE: &str = "sed -i s/0/1/ shop.py";
const REWRITE: &str = "sed -i /OLD/s/1/2/ shop.py test_shop.py";

/// Two red tests and a green one.
fn shop(tasks: &[&str]) -> Scene {
    let scene = Scene::with_tasks(tasks);
    scene.write("shop.py", "OLD = 1\nFEE = 0\nTAX = 0\n").write("test_shop.py", TESTS);
    scene
        .write("Makefile", "test:\n\tpython3 -m unittest\n")
        .settings("plan: false\nmax_attempts: 1\nrepair_rounds: 0\nprobes: 0");
    scene
}

fn concerns(scene: &Scene) -> String {
    scene.task("a")["concerns"].to_string()
}

#[test]
fn a_red_test_that_is_silenced_in_any_way_is_rejected() {
    if !have(&["python3", "make"]) {
        return;
    }
    for silence in [
        "sed -i /test_tax/d test_shop.py",
        "sed -i /TAX/s/1/0/ test_shop.py",
        "echo 'Shop.test_tax = lambda self: None' >>test_shop.py",
        "echo 'import test_shop; del test_shop.Shop.test_tax' >test_a.py",
        r"printf 'test:\n\ttrue\n' >Makefile",
        r"sed -i /TAX/d shop.py; printf 'def __getattr__(_):\n import unittest; raise unittest.SkipTest\n' >>shop.py",
    ] {
        let scene = shop(&["a: files:; verify: make test"]);
        scene.implementer(&format!("{HALF}; {silence}")).run("").exits(1);
        assert_eq!(scene.outcomes(), ["failed at proof"], "{silence}");
    }
}

#[test]
fn a_file_that_the_task_names_may_change_with_a_concern() {
    if have(&["python3", "make"]) {
        let scene = shop(&["a: files: [shop.py, test_shop.py]; verify: make test"]);
        scene.implementer(&format!("{HALF}; sed -i /TAX/s/1/0/ test_shop.py")).run("").exits(0);
        contains(&concerns(&scene), "test_shop.Shop.test_tax");
    }
}

#[test]
fn a_green_test_that_is_rewritten_is_a_concern_unless_a_done_task_stands_on_it() {
    if !have(&["python3", "make"]) {
        return;
    }
    let done = "z: status: done; files:; verify: python3 -m unittest -k old";
    for (tasks, code) in [
        (vec!["a: files:; verify: make test"], 0),
        (vec![done, "a: files:; verify: make test"], 1),
        (vec![done, "a: files:; verify: make test; supersedes: [z]"], 0),
    ] {
        let scene = shop(&tasks);
        scene.implementer(&format!("{WHOLE}; {REWRITE}")).run("").exits(code);
        contains(&scene.report(), "test_shop.Shop.test_old");
        if code == 0 {
            contains(&scene.prompt("a", "critic", 1), "Behaviour changed");
        }
    }
}

#[test]
fn tests_that_are_moved_reformatted_or_added_to_raise_nothing() {
    if !have(&["python3", "make"]) {
        return;
    }
    for edit in [
        "mv test_shop.py test_store.py",
        "sed -i 's/, 1)/,1)/' test_shop.py",
        "echo '    def test_new(self): self.assertTrue(shop.TAX)' >>test_shop.py",
    ] {
        let scene = shop(&["a: files:; verify: make test"]);
        scene.implementer(&format!("{WHOLE}; {edit}")).run("").exits(0);
        assert_eq!(concerns(&scene), "[]", "{edit}");
    }
}

#[test]
fn a_runner_that_falls_silent_has_proven_nothing() {
    if have(&["python3", "make"]) {
        let scene = shop(&["a: files:; verify: make test"]);
        scene.implementer("echo 'import os; os._exit(0)' >>shop.py").run("").exits(0);
        contains(&concerns(&scene), "without reporting its tests");
    }
}

#[test]
fn a_new_script_proves_only_what_stands_behind_it() {
    for (verify, work, proof) in [
        ("sh judge", "echo true >judge; work", "unproven"),
        ("sh judge", "echo test -f a.txt >judge; work", "proven"),
        ("sh greet | grep hi", "echo echo hi >greet", "proven"),
    ] {
        let scene =
            Scene::with_tasks(&[&format!("a: files: [judge, greet, a.txt]; verify: {verify}")]);
        scene.implementer(work).run("").exits(0);
        assert_eq!(scene.task("a")["proof"], proof, "{work}");
    }
}

#[test]
fn a_concern_does_not_pass_some_of_the_broken_tests_off_as_all() {
    for (failed, ending) in [(1, "test_fee.py::old\"]"), (6, "the runner counts 6 failures\"]")] {
        let scene = Scene::with_tasks(&["a: files:; verify: sh $STAGE/verify"]);
        let verify = format!(
            "cmp -s fee.py test_fee.py && exec echo '9 passed in 0.1s'
             echo 'FAILED test_fee.py::old - assert 0'; echo '{failed} failed in 0.1s'; exit 1"
        );
        scene.write("fee.py", "1").write("test_fee.py", "1").settings("probes: 0");
        scene.write(scene.stage.join("verify"), &verify);
        scene.implementer("echo 2 | tee fee.py >test_fee.py").run("").exits(0);
        contains(&concerns(&scene), ending);
    }
}

#[test]
fn a_failure_under_a_probes_limits_is_a_flaky_test_only_if_a_test_failed() {
    for (said, is_flaky) in [("1 failed in 0.1s", true), ("FATAL ERROR: out of memory", false)] {
        let scene = Scene::with_tasks(&["a: files:; verify: sh $STAGE/verify"]);
        let verify = format!(
            "grep -qs 'n > 9' fee.py || {{ echo '1 failed in 0.1s'; exit 1; }}
             echo >>$STAGE/runs
             test $(wc -l <$STAGE/runs) != 2 || {{ echo '{said}'; exit 1; }}
             echo '1 passed in 0.1s'"
        );
        scene.write(scene.stage.join("verify"), &verify).settings("polish_rounds: 0");
        scene.implementer("echo 'is_free = n > 9' >fee.py").run("").exits(0);
        assert_eq!(concerns(&scene).contains("failed on a second run"), is_flaky, "{said}");
    }
}

#[test]
fn a_new_test_that_flips_proves_nothing() {
    let verify = "test -f a.txt && echo >>$STAGE/runs && test $(wc -l <$STAGE/runs) != 2";
    let scene = Scene::with_tasks(&[&format!("a: files:; verify: {verify}")]);
    scene.implementer("work; echo >test_a.py").run("").exits(0);
    contains(&concerns(&scene), "failed on a second run");
}

#[test]
fn a_test_belongs_to_the_task_that_wrote_it_and_not_to_one_that_ran_the_suite() {
    if !have(&["python3", "make"]) {
        return;
    }
    let scene =
        shop(&["z: status: done; files:; verify: make test", "a: files:; verify: make test"]);
    scene.implementer(&format!("{WHOLE}; {REWRITE}")).run("").exits(0);
    assert_eq!(scene.task("a")["concerns"].as_array().unwrap().len(), 1);
    contains(&concerns(&scene), "Behaviour changed");

    let scene = shop(&["z: files:; verify: make test", "a: files:; verify: make test"]);
    let write = "echo 'NEW = 1' >>shop.py; echo '    def test_new(self): self.assertEqual(shop.NEW, 1)' >>test_shop.py";
    scene.implementer(&format!("if on z; then {WHOLE}; {write}; else sed -i /NEW/s/1/2/ *.py; fi"));
    scene.run("").exits(1).says("regression in task z");
}

#[test]
fn no_word_in_a_name_or_a_comment_switches_the_old_tests_off() {
    if !have(&["python3", "make"]) {
        return;
    }
    let scene = shop(&["a: files:; verify: make test"]);
    scene.sh("mkdir tests; touch tests/__init__.py; mv test_shop.py tests; git add -A; git commit -qm Move");
    let rewrite = "sed -i /OLD/s/1/2/ shop.py tests/test_shop.py; echo >tests/tests.py";
    scene.implementer(&format!("{WHOLE}; {rewrite}")).run("").exits(0);
    contains(&concerns(&scene), "Behaviour changed");

    let scene = shop(&["a: files:; verify: make check"]);
    scene.write("Makefile", "check:\n\tgrep -q 'FEE = 1' shop.py\n").commit("Check");
    scene.implementer(r"printf 'check:\n\texit 0 # check this later\n' >Makefile").run("").exits(1);
    assert_eq!(scene.outcomes(), ["failed at proof"]);
}

#[test]
fn one_red_test_of_a_done_task_excuses_no_other() {
    if have(&["python3"]) {
        let scene = shop(&["z: status: done; files:; verify: python3 -m unittest", "a: files:"]);
        scene
            .settings("checks: []")
            .implementer("work; sed -i /OLD/s/1/2/ shop.py")
            .run("-i 1")
            .exits(1);
        assert_eq!(scene.outcomes(), ["failed at regression"]);
    }
}
