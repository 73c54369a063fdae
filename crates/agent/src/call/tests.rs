//! Whole calls, with shell scripts as command agents.

use std::os::unix::fs::PermissionsExt;

use loopdex_process::Cancel;

use super::*;
use crate::Cli;
use crate::Program;
use crate::testing::{FOREVER, agent, conditions};

fn command(words: &[&str]) -> Agent {
    let program = Program::Command(words.iter().map(|&word| word.into()).collect());
    Agent { name: "mine".into(), program, ..agent(Cli::Codex) }
}

fn sh(script: &str) -> Agent {
    command(&["sh", "-c", script])
}

fn ask(agent: &Agent, conditions: &Conditions, adjust: fn(&mut Call)) -> (Answer, Vec<String>) {
    let (project, cancel) = (tempfile::tempdir().unwrap(), Cancel::new());
    let mut call = Call {
        role: Role::PlanCritic,
        prompt: "the prompt",
        task: Some("1.2"),
        attempt: 3,
        project: project.path(),
        origin: project.path(),
        access: Access::default(),
        env: &[("EXTRA".into(), "extra".into())],
        timeout: FOREVER,
        cancel: &cancel,
    };
    adjust(&mut call);
    let mut lines = Vec::new();
    (agent.call(conditions, &call, &mut |line| lines.push(line.to_owned())).unwrap(), lines)
}

fn result(agent: &Agent) -> Result<String, Failure> {
    ask(agent, &conditions(), |_| {}).0.result
}

#[test]
fn a_command_agent_gets_the_prompt_and_its_variables() {
    let script =
        "cat; echo , $LOOPDEX_ROLE $LOOPDEX_TASK $LOOPDEX_ATTEMPT $LOOPDEX_MODEL $EXTRA $0";
    let agent = Agent { model: Some("m".into()), args: vec!["arg".into()], ..sh(script) };
    assert_eq!(result(&agent).unwrap(), "the prompt, plan-critic 1.2 3 m extra arg\n");
}

#[test]
fn only_the_exit_code_sorts_a_command_agents_failure() {
    let class = |script| result(&sh(script)).unwrap_err().class;
    assert_eq!(class("echo VERDICT: PASS; exit 75"), Class::Limit { reset: None });
    assert_eq!(class("exit 77"), Class::Login);
    assert_eq!(class("echo 'status 429: usage limit reached' >&2; exit 1"), Class::Crash);
    let before = Timestamp::now().as_second();
    let Class::Limit { reset } = class("echo retry-after: 600 >&2; exit 75") else { panic!() };
    assert!((before..=Timestamp::now().as_second()).contains(&(reset.unwrap().as_second() - 600)));
}

#[test]
fn the_users_patterns_apply_only_to_a_failed_call() {
    let conditions = Conditions { limit_patterns: vec!["pool is dry".into()], ..conditions() };
    let run =
        |script| ask(&sh(script), &conditions, |_| {}).0.result.map_err(|failure| failure.class);
    assert_eq!(run("echo pool is dry; echo pool is dry >&2").unwrap(), "pool is dry\n");
    assert_eq!(run("echo pool is dry >&2; exit 1"), Err(Class::Limit { reset: None }));
    assert_eq!(run("echo pool is dry; exit 1"), Err(Class::Limit { reset: None }));
    assert_eq!(run("echo other >&2; exit 1"), Err(Class::Crash));
}

#[test]
fn a_timeout_or_a_cancel_discards_what_was_said() {
    let agent = sh("echo VERDICT: PASS; sleep 60");
    let class = |adjust| ask(&agent, &conditions(), adjust).0.result.unwrap_err().class;
    assert_eq!(class(|call| call.timeout = Duration::from_millis(50)), Class::Timeout);
    assert_eq!(class(|call| call.cancel.cancel()), Class::Cancelled);
}

#[test]
fn nothing_that_comes_back_holds_a_secret_or_an_escape() {
    let secret = ["Zq8", "vR2mKx9", "Lw4Tn7Bp"].concat();
    let secrets = Secrets::from_env([("MY_TOKEN".to_owned(), secret.clone())]);
    let conditions = Conditions { secrets, ..conditions() };
    let (head, tail) = secret.split_at(5);
    for code in [0, 1] {
        let say = format!(r"printf 'saw {head}\033[1m{tail}\n'");
        let said = ask(&sh(&format!("{say}; {say} >&2; exit {code}")), &conditions, |_| {});
        let everything = format!("{said:?}");
        assert!(!everything.contains(tail) && !everything.contains("u{1b}"), "{everything}");
        assert_eq!(said.0.log, "saw [REDACTED]\n\n--- stderr ---\nsaw [REDACTED]\n");
        assert_eq!(said.1, ["saw [REDACTED]"]);
    }
}

#[test]
fn a_verdict_with_its_middle_missing_is_no_reply() {
    let flood = sh("head -c 8100000 /dev/zero | tr '\\0' ' '; echo VERDICT: PASS");
    let (answer, _) = ask(&flood, &conditions(), |_| {});
    assert_eq!(answer.result.unwrap_err().message, "its reply is longer than 8 MB");
    assert!(answer.log.len() <= LOG_BYTES);
}

#[test]
fn a_program_that_cannot_start_is_a_setup_failure_with_a_remedy() {
    for agent in [command(&["./missing"]), command(&["no-such-agent"]), command(&[])] {
        let failure = result(&agent).unwrap_err();
        assert_eq!(failure.class, Class::Setup);
        assert!(failure.remedy.unwrap().contains("agents.mine.command"));
    }
}

#[test]
fn a_relative_program_is_looked_for_in_the_project() {
    let project = tempfile::tempdir().unwrap();
    let (script, agent) = (project.path().join("agent.sh"), command(&["./agent.sh"]));
    std::fs::write(&script, "#!/bin/sh\n").unwrap();
    assert!(agent.check_installed(project.path()).unwrap_err().contains("not executable"));
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(agent.check_installed(project.path()).unwrap(), script);
}

#[test]
fn a_prompt_that_cannot_fit_in_an_argument_is_refused() {
    let limit = agent(Cli::Lcode).max_prompt().unwrap();
    assert!(!is_too_long(&"x".repeat(limit + 500), limit));
    let at_signs = |call: &mut Call| call.prompt = "@".repeat(66_000).leak();
    let (answer, _) = ask(&agent(Cli::Lcode), &conditions(), at_signs);
    assert_eq!(answer.result.unwrap_err().class, Class::Context);
}
