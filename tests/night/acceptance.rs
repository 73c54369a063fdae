//! The night ends with the work checked against the spec, and only commands decide.

use serde_json::{Value, json};

use crate::support::{Scene, backlog_of, contains, lacks};

const B_IS_MISSING: &str = r#"{"severity": "high", "text": "Write b. The plan asks for it.", "command": "test -f b.txt", "files": ["b.txt"]}"#;

/// One task writes a.txt, and the fixes write b.txt.
fn scene(settings: &str) -> Scene {
    let scene = Scene::with_backlog(&format!("{}spec: [PLAN.md]\n", backlog_of(&["a"])));
    scene
        .write("PLAN.md", "Write a.txt and b.txt.\n")
        .settings(&format!("plan: false\n{settings}"));
    scene.implementer("if on a; then work; else echo b >b.txt; fi");
    scene.role(
        "acceptor",
        &format!(
            "if test -f b.txt; then {}; else {}; fi",
            meets("test -f b.txt"),
            finds(B_IS_MISSING)
        ),
    );
    scene
}

fn finds(findings: &str) -> String {
    format!(r#"echo '{{"verdict": "fail", "reason": "Missing.", "findings": [{findings}]}}'"#)
}

fn meets(command: &str) -> String {
    format!(
        r#"echo '{{"verdict": "pass", "criteria": [{{"text": "b is there", "met": true, "command": "{command}"}}]}}'"#
    )
}

fn outcome(scene: &Scene) -> (Value, Value) {
    let acceptance = &scene.status()["acceptance"];
    (acceptance["state"].clone(), acceptance["rounds"].clone())
}

fn is(state: &str, rounds: u32) -> (Value, Value) {
    (json!(state), json!(rounds))
}

#[test]
fn what_is_missing_is_mended_in_the_same_night() {
    for flags in ["", "--jobs 2", "--branch night", "--no-commit"] {
        let scene = scene("auto_approve: [fix]");
        assert_eq!(outcome(&scene), is("pending", 0));
        scene.run(flags).exits(0).says("2 landed, accepted");
        assert_eq!(outcome(&scene), is("accepted", 2), "{flags}");
        contains(&scene.task("fix-1")["concerns"].to_string(), "which the acceptor wrote");
        contains(&scene.report(), "- Met: b is there `test -f b.txt`");
        contains(&scene.prompt("-", "acceptor", 2), "Unmet: Write b.");
        scene.run(flags).exits(0);
        assert_eq!(scene.calls_of("acceptor"), 2, "{flags}");
    }
}

#[test]
fn without_leave_a_finding_is_a_draft_and_the_run_is_red() {
    let scene = scene("");
    scene.run("").exits(1).says("Not met (task fix-1): Write b.");
    assert_eq!((outcome(&scene), scene.landed()), (is("rejected", 1), vec!["a".into()]));
    scene.loopdex("acceptance").exits(1);
    assert_eq!(scene.states(), ["a done 0", "fix-1 draft 0"]);
    scene.loopdex("review --approve-all").exits(0);
    scene.run("").exits(0);
    assert_eq!(
        (outcome(&scene), &scene.task("fix-1")["concerns"]),
        (is("accepted", 3), &json!([]))
    );
}

#[test]
fn a_finding_that_no_command_settles_makes_no_task_and_if_serious_no_acceptance() {
    for command in
        ["", "test -f a.txt", "sudo true", "no-such-program | grep x", "sh scratch.sh", "if then"]
    {
        for severity in ["high", "low"] {
            let scene = scene("auto_approve: [fix]");
            let reply = json!({
                "verdict": "fail",
                "criteria": [{"text": "a is there", "met": true, "command": "test -f a.txt && true"}],
                "findings": [{"severity": severity, "text": "Broken", "command": command}],
            });
            scene.role("acceptor", &format!("echo false >scratch.sh; echo '{reply}'"));
            let is_open = severity == "high" && command != "test -f a.txt";
            scene.run("").exits(is_open.into()).says(if is_open {
                "unconfirmed"
            } else {
                "accepted with 1 remark"
            });
            assert_eq!(scene.states(), ["a done 0"]);
        }
    }
}

#[test]
fn a_pass_that_shows_nothing_is_no_acceptance() {
    let scene = scene("");
    scene.role("acceptor", "pass").run("").exits(1);
    assert_eq!(outcome(&scene), is("unconfirmed", 1));
}

#[test]
fn a_program_that_is_missing_or_hangs_as_the_acceptor_says_is_not_met() {
    for (text, command) in
        [("There is no `shop` program.", "shop --help"), ("It hangs.", "sleep 600")]
    {
        let scene = scene("verify_timeout: 2s");
        let finding = json!({"severity": "high", "text": text, "command": command}).to_string();
        scene.role("acceptor", &finds(&finding)).run("").exits(1);
        assert_eq!(outcome(&scene), is("rejected", 1), "{text}");
    }
}

#[test]
fn what_the_acceptor_writes_is_neither_kept_nor_tested() {
    let scene = scene("");
    scene.write(".gitignore", "built\n").commit("Ignore");
    let claim = meets("test -f b.txt || test -f built");
    scene
        .role("acceptor", &format!("echo >b.txt; echo >built; rm a.txt; {claim}"))
        .run("")
        .exits(1);
    assert_eq!(
        (outcome(&scene), scene.exists("a.txt"), scene.exists("b.txt")),
        (is("rejected", 1), true, false)
    );
}

#[test]
fn an_acceptor_that_never_stops_is_stopped() {
    let scene = scene("auto_approve: [fix]\nacceptance_rounds: 2");
    let finding =
        r#"{"severity": "high", "text": "More '$CALL'", "command": "test -f fix-'$CALL'.txt"}"#;
    scene
        .implementer("work")
        .role("acceptor", &finds(&format!("{finding}, {finding}")))
        .run("")
        .exits(1);
    assert_eq!(scene.states(), ["a done 0", "fix-1 done 0", "fix-2 pending 0"]);
    assert_eq!(outcome(&scene), is("rejected", 2));
}

#[test]
fn fixes_count_towards_the_cap_and_a_blocked_one_is_not_drafted_again() {
    let scene = scene("auto_approve: [fix]");
    scene.run("-i 1").exits(1);
    assert_eq!(scene.states(), ["a done 0", "fix-1 pending 0"]);
    scene.implementer("verdict blocked 'In which words?'").run("").exits(1);
    scene.write("PLAN.md", "Write b.txt too.\n").commit("Reword");
    assert_eq!(outcome(&scene), is("pending", 1));
    scene.run("").exits(1);
    assert_eq!(scene.states(), ["a done 0", "fix-1 blocked 0"]);
    contains(&scene.prompt("-", "acceptor", 2), "fix-1 (blocked)");
    lacks(&scene.prompt("-", "acceptor", 2), "In which words?");
}

#[test]
fn a_round_that_is_cut_short_is_still_owed() {
    let scene = scene("");
    scene.role("acceptor", "refused").run("").exits(2);
    scene.role("acceptor", "echo Fine.").run("").exits(3).says("not checked against the spec");
    let mut run = scene.role("acceptor", "echo >b.txt; pause trying").spawn("run");
    scene.reached("trying");
    run.kill();
    assert_eq!((outcome(&scene), scene.dirt()), (is("pending", 0), vec![]));
    scene.role("acceptor", &meets("test ! -f b.txt")).run("").exits(0);
    assert_eq!(outcome(&scene), is("accepted", 1));
}

#[test]
fn a_short_limit_is_waited_out() {
    let scene = scene("");
    let met =
        r#"{"verdict": "pass", "criteria": [{"text": "a", "met": true, "command": "cat a.txt"}]}"#;
    scene
        .role(
            "acceptor",
            &format!("if first; then echo 'retry-after: 1' >&2; exit 75; fi; echo '{met}'"),
        )
        .run("")
        .exits(0);
    assert_eq!((outcome(&scene), scene.events("waiting").len()), (is("accepted", 1), 1));
}

#[test]
fn a_fresh_clone_knows_the_outcome_and_the_drafts() {
    let mut scene = scene("");
    scene.publish().run("").exits(1);
    scene.run("-i 0 --push").exits(0);
    scene.clone_afresh("second", "");
    assert_eq!(outcome(&scene), is("rejected", 1));
    assert_eq!(scene.states(), ["a done 0", "fix-1 draft 0"]);
    scene.run("");
    assert_eq!(scene.calls_of("acceptor"), 1);
}

#[test]
fn a_round_is_owed_after_land() {
    let scene = scene("");
    let start = scene.head();
    scene.run("--task a --export ../delivery").exits(0);
    scene.git(&format!("reset -q --hard {start}"));
    scene.loopdex("land ../delivery").exits(0);
    assert_eq!((outcome(&scene), scene.calls_of("acceptor")), (is("pending", 0), 0));
    scene.run("").exits(1);
    assert_eq!(outcome(&scene), is("rejected", 1));
}

#[test]
fn the_spec_is_protected_and_must_exist() {
    let scene = Scene::with_backlog(&format!("{}spec: PLAN.md\n", backlog_of(&["a: files:"])));
    scene.loopdex("lint").says("the spec `PLAN.md` is not a file");
    scene.run("").exits(3);
    scene.write("PLAN.md", "Much.\n").commit("Plan").implementer("work; echo Little. >PLAN.md");
    scene.run("-i 1").exits(1).says("(the spec)");
}

#[test]
fn without_a_spec_there_is_no_acceptance() {
    let scene = Scene::with_tasks(&["a"]);
    scene.run("").exits(0);
    assert_eq!(
        (scene.status().get("acceptance"), scene.calls_of("acceptor")),
        (Some(&Value::Null), 0)
    );
    scene.loopdex("acceptance").exits(3).says("names no spec");
}
