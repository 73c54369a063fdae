//! Whole calls, with shell scripts in place of the built-in CLIs.

use std::os::unix::fs::PermissionsExt;

use loopdex_process::Cancel;

use super::*;
use crate::Cli;
use crate::testing::{FOREVER, agent, conditions};

const CODEX_RUNS_TESTS: &str = r#"echo '{"type":"item.started","item":{"id":"1","type":"command_execution","command":"bash -lc '"'make test'"'"}}'"#;
const CODEX_ANSWERS: &str = r#"echo '{"type":"item.completed","item":{"type":"agent_message","text":"done"}}'; echo '{"type":"turn.completed"}'"#;

fn ask(cli: Cli, script: &str, adjust: fn(&mut Call, &mut Conditions)) -> Result<String, Failure> {
    let (project, cancel) = (tempfile::tempdir().unwrap(), Cancel::new());
    let (agent, mut conditions) = (agent(cli), conditions());
    let program = project.path().join(cli.name());
    // Written by a child, since a file that another thread's fork holds open cannot be run.
    let write = Command::new("sh").args(["-c", "cat >\"$0\""]).arg(&program);
    write.stdin(format!("#!/bin/sh\n{script}\n").into()).run().unwrap();
    std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
    let mut call = Call {
        role: Role::Implementer,
        prompt: "the prompt",
        task: None,
        attempt: 1,
        project: project.path(),
        origin: project.path(),
        access: Access::default(),
        env: &[],
        timeout: FOREVER,
        cancel: &cancel,
    };
    adjust(&mut call, &mut conditions);
    let mut unheard = |_: &str| {};
    let activity = &mut Activity::new(&conditions.secrets, call.project, &mut unheard);
    let ended =
        agent.run_cli(cli.adapter(), &program, &conditions, &call, History::Discard, activity);
    agent.answer(ended.unwrap(), &conditions, &call.access).result
}

#[test]
fn an_agent_that_waits_for_its_command_is_not_idle() {
    let script = format!("{CODEX_RUNS_TESTS}; sleep 4; {CODEX_ANSWERS}");
    let reply = ask(Cli::Codex, &script, |_, conditions| {
        conditions.idle_timeout = Duration::from_secs(2);
    });
    assert_eq!(reply.unwrap(), "done");
}

#[test]
fn the_timeout_still_holds_and_names_the_command() {
    let script = format!("{CODEX_RUNS_TESTS}; sleep 600");
    let failure = ask(Cli::Codex, &script, |call, _| call.timeout = Duration::from_secs(2));
    let Failure { class, message, .. } = failure.unwrap_err();
    assert_eq!((class, &*message), (Class::Timeout, "timed out: it was waiting for `make test`"));
}

#[test]
fn gemini_without_a_network_has_not_lost_its_login() {
    let class = |debug_output| {
        let script = format!(
            "case $1 in --debug) echo '{debug_output}' >&2;; esac
             echo 'Manual authorization is required' >&2; exit 41"
        );
        ask(Cli::Gemini, &script, |_, _| {}).unwrap_err().class
    };
    assert_eq!(class("Cached credentials are not valid: getaddrinfo EAI_AGAIN"), Class::Transient);
    assert_eq!(class("Cached credentials are not valid: invalid_grant"), Class::Login);
}

#[test]
fn claude_that_is_still_signed_in_after_a_401_could_not_renew_its_token() {
    let class = |status| {
        let script = format!(
            r#"case $1 in auth) echo '{status}'; exit;; esac
               echo '{{"type":"result","is_error":true,"api_error_status":401,"result":"No"}}'
               exit 1"#
        );
        ask(Cli::Claude, &script, |_, _| {}).unwrap_err().class
    };
    assert_eq!(class(r#"{"loggedIn":true,"authMethod":"claude.ai"}"#), Class::Transient);
    assert_eq!(class(r#"{"loggedIn":true,"authMethod":"api_key"}"#), Class::Login);
    assert_eq!(class(r#"{"loggedIn":false}"#), Class::Login);
}

#[test]
fn an_accounts_connectors_are_off_until_the_user_opts_in() {
    let script =
        r#"echo '{"type":"result","is_error":false,"result":"'$ENABLE_CLAUDEAI_MCP_SERVERS'"}'"#;
    let trusted = ask(Cli::Claude, script, |_, conditions| conditions.trusted = true);
    assert_eq!(trusted.unwrap(), "false");
    let opted_in = ask(Cli::Claude, script, |call, _| {
        call.env = vec![("ENABLE_CLAUDEAI_MCP_SERVERS".into(), "true".into())].leak();
    });
    assert_eq!(opted_in.unwrap(), "true");

    // Of two values for one key, Codex takes the later.
    let args = vec!["-c".into(), "features.apps=true".into()];
    let line = Agent { args, ..agent(Cli::Codex) }.command_line(&conditions(), Role::Critic);
    let values: Vec<_> = line.iter().filter_map(|arg| arg.strip_prefix("features.apps=")).collect();
    assert_eq!(values, ["false", "true"]);
}
