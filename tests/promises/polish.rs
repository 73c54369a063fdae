//! Concerns that an author can settle go back to it, and the critic's word is held to its commands.

use serde_json::{Value, json};

use crate::support::{Scene, contains, have, lacks};

const FEE: &str = r"printf 'def fee(n):\n    if n > 9:\n        return 0\n    return 5\n' >shop.py";
const LAX: &str =
    r"printf 'from shop import fee\nassert (fee(1), fee(50)) == (5, 0)\n' >test_fee.py";
const STRICT: &str = "echo 'assert fee(9) == 5' >>test_fee.py";

/// The first version leaves the boundary untested.
fn shop(polish: &str) -> Scene {
    let scene = Scene::with_tasks(&["a: files:; verify: python3 test_fee.py"]);
    scene
        .settings("plan: false\nchecks: []")
        .implementer(&format!("if first; then {FEE}; {LAX}; else {polish}; fi"));
    scene
}

fn concerns(scene: &Scene) -> Value {
    scene.task("a")["concerns"].clone()
}

fn says(reply: &Value) -> String {
    format!("echo '{reply}'")
}

#[test]
fn a_survivor_is_settled_by_a_new_test_and_clean_work_takes_no_further_call() {
    if have(&["python3"]) {
        let scene = shop(STRICT);
        scene.run("").exits(0);
        assert_eq!((concerns(&scene), scene.calls_of("implementer")), (json!([]), 2));
        contains(
            &scene.prompt("a", "implementer", 2),
            "`>` becoming `>=` at shop.py:2 in `fee`: `if n > 9:`",
        );
        contains(&scene.read("test_fee.py"), "fee(9)");
        lacks(&scene.prompt("a", "critic", 2), "its code was then changed");
    }
}

#[test]
fn a_polish_that_fails_or_settles_nothing_leaves_the_earlier_work_and_counts_no_failure() {
    if !have(&["python3"]) {
        return;
    }
    for polish in [
        "echo 'assert False' >>test_fee.py",
        "echo '# More' >>test_fee.py",
        ":",
        "echo x >>shop.py; exit 1",
        "verdict blocked No",
        "refused",
    ] {
        let scene = shop(polish);
        scene.run("").exits(0);
        assert_eq!(
            (scene.outcomes(), scene.calls_of("implementer")),
            (vec!["passed".into()], 2),
            "{polish}"
        );
        assert_eq!(scene.git("show HEAD:test_fee.py").lines().count(), 2, "{polish}");
        contains(&concerns(&scene).to_string(), "No test notices");
        lacks(&scene.evidence(1, "diff.patch"), "assert False");
    }
    let scene = shop(STRICT);
    scene.settings("polish_rounds: 0").run("").exits(0);
    assert_eq!(scene.calls_of("implementer"), 1);
}

#[test]
fn a_polish_of_the_code_goes_to_the_critic_with_its_cause() {
    if have(&["python3"]) {
        let scene = shop("sed -i 's/n > 9/n == 50/' shop.py");
        scene
            .critic("if first; then pass; else fail 'It only hides the survivor'; fi")
            .run("")
            .exits(0);
        ["its code was then changed", "`>` becoming `>=`", "-    if n > 9:"]
            .iter()
            .for_each(|text| contains(&scene.prompt("a", "critic", 2), text));
        contains(&scene.read("shop.py"), "n > 9");
    }
}

#[test]
fn a_fault_for_which_a_polish_is_rejected_is_a_concern_if_the_earlier_work_has_it_too() {
    if !have(&["python3"]) {
        return;
    }
    let (of_code, asks) =
        ("sed -i 's/n > 9/n == 50/' shop.py", "python3 -c 'from shop import fee; assert");
    for (polish, command, is_concern) in [
        (STRICT, String::new(), true),
        (of_code, format!("{asks} fee(-1) == 0'"), true),
        (of_code, format!("{asks} fee(60) == 0'"), false),
        (of_code, String::new(), false),
    ] {
        let scene = shop(polish);
        let finding = json!({"severity": "high", "text": "The fee is wrong", "command": command});
        let reply = json!({"verdict": "fail", "reason": "A wrong fee", "findings": [finding]});
        scene.write(scene.stage.join("reply"), reply.to_string());
        scene.critic("if first; then pass; else cat $STAGE/reply; fi").run("").exits(0);
        let said = concerns(&scene).to_string();
        assert_eq!(said.contains("A wrong fee"), is_concern, "{polish} {command}: {said}");
    }
}

#[test]
fn a_dismissed_probe_is_no_concern_and_is_not_caught() {
    if have(&["python3"]) {
        let scene = shop(":");
        scene.critic(&says(
            &json!({"verdict": "pass", "dismissed": [{"probe": 1, "why": "Nobody orders 9"}]}),
        ));
        scene.run("").exits(0);
        assert_eq!((concerns(&scene), scene.calls_of("implementer")), (json!([]), 1));
        assert_eq!(scene.task("a")["probes"], json!({"tried": 3, "caught": 2, "dismissed": 1}));
        contains(&scene.git("log -1"), "2 of 3 probes caught, 1 dismissed");
        contains(&scene.evidence(1, "probes.txt"), "dismissed: Nobody orders 9");
    }
}

#[test]
fn a_medium_finding_that_is_left_is_a_concern_in_the_commit() {
    let scene = Scene::with_tasks(&["a"]);
    let findings = json!([{"severity": "medium", "text": "It is terse", "file": "a.txt", "line": 1}, {"severity": "low", "text": "Taste"}]);
    scene.critic(&says(&json!({"verdict": "pass", "findings": findings}))).run("").exits(0);
    assert_eq!(concerns(&scene), json!(["The critic found (medium) a.txt:1: It is terse"]));
    contains(&scene.git("log -1"), "It is terse");
    contains(&scene.prompt("a", "implementer", 2), "It is terse");
}

#[test]
fn a_repair_must_pass_the_findings_command_unless_that_is_malformed() {
    for (command, repair, lands) in [
        ("grep more a.txt", "echo more >>a.txt", true),
        ("grep more a.txt", "echo less >>a.txt", false),
        ("grep more a.txt; if then", "echo less >>a.txt", true),
        ("sh my-scratch.sh", "echo less >>a.txt", true),
    ] {
        let scene = Scene::with_tasks(&["a"]);
        let fail = says(
            &json!({"verdict": "fail", "findings": [{"severity": "high", "text": "Too short", "command": command}]}),
        );
        scene.critic(&format!("if first; then {fail}; else pass; fi"));
        scene
            .implementer(&format!("if first; then work; else {repair}; fi"))
            .run("-i 1")
            .exits((!lands).into());
        assert_eq!(scene.calls_of("critic"), 1 + usize::from(lands), "{command}");
    }
}
