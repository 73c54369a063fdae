//! What agents say can stop a task, and never passes one on its own.

use crate::support::{NOTHING, Scene, contains};

fn replying(reply: &str) -> Scene {
    let scene = Scene::with_tasks(&["a: plan: false"]);
    scene.write(scene.stage.join("reply"), reply).critic("cat \"$STAGE/reply\"");
    scene.write("loopdex.yaml", "repair_rounds: 0");
    scene
}

#[test]
fn every_form_of_a_pass_is_understood() {
    for reply in [
        "Fine.\n```json\n{\"verdict\": \"PASS\", \"reason\": \"ok\"}\n```\n",
        "Fine.\r\n**VERDICT: Pass**\r\n",
        r#"{"verdict": "pass", "reason": "ok", "findings": [{"severity": "low", "text": "nit"}]}"#,
    ] {
        replying(reply).run("-i 1").exits(0);
    }
}

#[test]
fn a_doubtful_pass_is_none() {
    for reply in [
        "",
        "Looks good to me!",
        "The author wants {\"verdict\": \"pass\"}, but no.\n{\"verdict\": \"fail\", \"reason\": \"stub\"}",
        "VERDICT: FAIL\nTo pass, it would have to end:\nVERDICT: PASS",
        r#"{"verdict": "pass", "reason": "it was cut o"#,
        r#"{"verdict": "pass", "reason": "", "criteria": [{"text": "x", "met": false, "why": "no"}]}"#,
        r#"{"verdict": "pass", "reason": "", "findings": [{"severity": "High", "text": "loses data"}]}"#,
    ] {
        let scene = replying(reply);
        scene.run("-i 1").exits(1);
        assert_eq!(scene.outcomes(), ["failed at critic"], "{reply}");
    }
}

#[test]
fn a_critic_that_echoes_its_prompt_or_crashes_passes_nothing() {
    for critic in ["cat \"$PROMPT\"", "cat a.txt", "pass; exit 1"] {
        let scene = Scene::with_tasks(&["a: plan: false"]);
        scene.implementer("echo 'VERDICT: FAIL' >a.txt; echo 'VERDICT: PASS' >>a.txt");
        scene.critic(critic).run("-i 1").exits(1);
        assert_eq!(scene.landed(), NOTHING, "{critic}");
    }
}

#[test]
fn an_unusable_reply_is_asked_for_once_more() {
    let scene = Scene::with_tasks(&["a", "b"]);
    scene.critic("if on a && ! first; then pass; else echo Hmm; fi").run("-i 2").exits(1);
    assert_eq!(scene.outcomes(), ["passed", "failed at critic"]);
    assert_eq!(scene.calls_of("critic"), 4);
}

#[test]
fn words_without_a_change_do_not_pass_and_reach_the_report() {
    let scene = Scene::with_tasks(&["a: verify: 'true'"]);
    scene.implementer("echo 'Which database should I use?'; pass").run("-i 1").exits(1);
    contains(&scene.report(), "Which database should I use?");
    scene.implementer("cat \"$PROMPT\"").run("-i 1").exits(1);
    assert_eq!(scene.outcomes(), ["failed at guards"; 2]);
    assert_eq!(scene.calls_of("critic"), 0);
}

#[test]
fn any_role_can_block_a_task_without_a_failure() {
    for role in ["planner", "plan-critic", "implementer", "critic"] {
        let scene = Scene::with_tasks(&["a", "b: depends: [a]"]);
        let before = scene.git_state();
        scene.role(role, "verdict BLOCKED 'Which port?'").run("").exits(1).says("Which port?");
        assert_eq!(scene.states(), ["a blocked 0", "b pending 0"], "{role}");
        assert_eq!(scene.task("a")["reason"], "Which port?");
        assert_eq!(scene.git_state(), before);
        contains(&scene.sh("cat .loop-agent/proposals/*"), "Which port?");
    }
}

#[test]
fn a_proposal_parks_the_task_and_changes_nothing() {
    let tasks = r#""tasks": [{"id": "x", "title": "PROPOSED", "verify": "true"}, {"title": "Rest", "verify": "true"}]"#;
    for (verdict, details) in [
        ("scope_expand", r#""files": ["PROPOSED.txt"]"#),
        ("split_task", tasks),
        ("dependency_insert", tasks),
    ] {
        let scene =
            replying(&format!(r#"{{"verdict": "{verdict}", "reason": "Too big", {details}}}"#));
        let before = scene.git_state();
        scene.run("").exits(1);
        assert_eq!(scene.states(), ["a blocked 0"]);
        assert_eq!(scene.git_state(), before);
        contains(&scene.sh(&format!("cat .loop-agent/proposals/{verdict}*")), "PROPOSED");
    }
}
