//! Planted faults show whether the tests would notice a bug, and stay in their copy.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{NOTHING, Scene, contains, have};

const FEE: &str = r"printf 'def fee(n):\n    if n > 9:\n        return 0\n    return 5\n' >shop.py";

fn shop(keys: &str, assertion: &str) -> Scene {
    let scene = Scene::with_tasks(&[&format!("a: files:; verify: python3 judge.py{keys}")]);
    scene.write("judge.py", format!("from shop import fee\nassert {assertion}\n")).commit("Judge");
    scene.implementer(FEE);
    scene
}

#[test]
fn each_survivor_is_a_concern_and_with_none_caught_the_task_is_unproven() {
    if !have(&["python3"]) {
        return;
    }
    for (assertion, caught, proof) in [
        ("(fee(9), fee(10)) == (5, 0)", 3, "proven"),
        ("(fee(1), fee(50)) == (5, 0)", 2, "proven"),
        ("fee", 0, "unproven"),
    ] {
        let scene = shop("", assertion);
        scene.run("").exits(0);
        let task = scene.task("a");
        assert_eq!(
            (&task["probes"], &task["proof"]),
            (&json!({"tried": 3, "caught": caught}), &json!(proof))
        );
        let survivor = "No test notices `>` becoming `>=` at shop.py:2";
        for text in [
            task["concerns"].to_string(),
            scene.prompt("a", "critic", 1),
            scene.report(),
            scene.loopdex("show a").stdout.split_whitespace().collect::<Vec<_>>().join(" "),
        ] {
            assert_eq!(text.contains(survivor), caught < 3, "{text}");
        }
        assert_eq!(scene.dirt(), NOTHING);
        contains(&scene.git("show HEAD:shop.py"), "n > 9:\n        return 0\n    return 5");
    }
}

#[test]
fn a_probe_that_hangs_is_caught_and_one_that_runs_out_of_time_is_not_counted() {
    if !have(&["python3"]) {
        return;
    }
    for (limit, probes) in
        [("verify_timeout: 2s", json!({"tried": 1, "caught": 1})), ("probe_time: 1s", json!(null))]
    {
        let scene = shop("", "fee(9) == 5 or __import__('time').sleep(60)");
        scene.settings(&format!("probes: 1\n{limit}")).run("").exits(0);
        let task = scene.task("a");
        assert_eq!((&task["probes"], task["proof"] == "proven"), (&probes, !probes.is_null()));
        assert_eq!(scene.report().contains("`probe_time` ran out"), probes.is_null());
    }
}

#[test]
fn a_kill_leaves_no_probe_in_the_files_or_a_checkpoint() {
    if !have(&["python3"]) {
        return;
    }
    let scene = Scene::with_tasks(&["a: files:; verify: sh $STAGE/judge"]);
    scene.pausable_script(
        "judge",
        "test -f shop.py || exit 1; ! grep -q '>=' shop.py || pause probe",
    );
    let mut run = scene.implementer(FEE).spawn("run");
    scene.reached("probe");
    run.signal(Signal::KILL).wait();
    assert!(scene.checkpoints_hold("shop.py", "n > 9"));
    scene.release("probe").run("").exits(0);
    assert_eq!(scene.git("log --all --format=%h -S'n >= 9'"), "");
}

#[test]
fn a_refactor_is_judged_by_its_probes_and_a_chore_needs_no_proof() {
    if !have(&["python3"]) {
        return;
    }
    for (assertion, code) in [("(fee(9), fee(10)) == (5, 0)", 0), ("fee", 1)] {
        let scene = shop("; kind: refactor", assertion);
        scene
            .write("shop.py", "fee = lambda n: 0 if 9 < n else 5\n")
            .settings("require_proof: true")
            .run("-i 1")
            .exits(code);
        assert_eq!(scene.task("a")["proof"] == "proven", code == 0);
    }
    let scene = Scene::with_tasks(&["a: kind: chore; verify: test -f README.md"]);
    scene.settings("require_proof: true").run("").exits(0);
    assert_eq!(scene.task("a")["concerns"], json!([]));
}

#[test]
fn an_inline_test_in_a_new_rust_module_is_proof() {
    if !have(&["rustc"]) {
        return;
    }
    let mut scene =
        Scene::with_tasks(&["a: files:; verify: rustc --test lib.rs -o $TMPDIR/t && $TMPDIR/t"]);
    let toolchain =
        std::process::Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
    let path = format!(
        "{}/bin:{}",
        String::from_utf8_lossy(&toolchain).trim(),
        std::env::var("PATH").unwrap()
    );
    scene.set_env("PATH", path).write("lib.rs", "#[test]\nfn old() {}\n").commit("Library");
    scene.implementer(r"echo 'mod fee;' >>lib.rs; printf 'fn fee(n: u8) -> u8 { n + 2 }\n#[test]\nfn adds() { assert_eq!(fee(3), 5) }\n' >fee.rs");
    scene.run("").exits(0);
    assert_eq!(
        (&scene.task("a")["proof"], &scene.task("a")["concerns"]),
        (&json!("proven"), &json!([]))
    );
}

#[test]
fn a_confined_critic_works_in_a_copy_and_hears_what_it_found_before() {
    if !have(&["python3", "bwrap"]) {
        return;
    }
    let scene = shop("", "(fee(9), fee(10)) == (5, 0)");
    scene.critic(
        "python3 judge.py && echo scribble >>shop.py && if first; then fail Sloppy; else pass; fi",
    );
    scene.settings("sandbox: bwrap");
    scene.run("").exits(0);
    assert!(!scene.read("shop.py").contains("scribble"));
    for wanted in ["throwaway copy", "Sloppy", "No module named"] {
        contains(&scene.prompt("a", "critic", 2), wanted);
    }
}
