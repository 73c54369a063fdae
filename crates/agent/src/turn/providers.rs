//! A provider's trouble is never taken for the task's, and what a call has used is never lost.

use serde_json::{Value, json};

use super::tests::{answer, outcome, play, some_work};
use super::*;
use crate::Cli;
use crate::testing::{conditions, new_turn};

const FAILED: Ending = Ending::Exited(1);
const NO_RESET: Class = Class::Limit { reset: None };

/// What Claude Code writes in the model's place.
fn stand_in(error: &str, text: &str) -> Value {
    let message = json!({"model": "<synthetic>", "content": [{"type": "text", "text": text}]});
    json!({"type": "assistant", "error": error, "message": message})
}

/// The event with which a CLI gives up.
fn error(cli: Cli, text: &str) -> Value {
    match cli {
        Cli::Codex => json!({"type": "turn.failed", "error": {"message": text}}),
        Cli::Claude => json!({"type": "result", "is_error": true, "result": text}),
        Cli::Gemini => json!({"type": "result", "status": "error", "error": {"message": text}}),
        Cli::Lcode => json!({"type": "result", "status": "error", "error": text}),
        Cli::Opencode => json!({"type": "error", "error": {"data": {"message": text}}}),
        Cli::Copilot | Cli::Qwen => json!({"id": 2, "error": {"message": text}}),
    }
}

/// Plays opencode's events and log lines, and gives the silence that the last one allows.
fn play_opencode(lines: &[String], ending: Ending) -> (Result<String, Class>, Flow) {
    let (mut turn, mut reader) = new_turn(Cli::Opencode, &conditions());
    let mut flow = Flow::Continue;
    for line in lines {
        let read = if line.starts_with('{') { Turn::read } else { Turn::read_log };
        flow = read(&mut turn, reader.as_mut(), line);
    }
    let result = turn.conclude(reader.as_mut(), ending, "");
    (result.map_err(|trouble| trouble.class(&ZonedDateTime::now())), flow)
}

fn logged(fields: &str) -> String {
    format!("timestamp=2026-12-25T06:00:00.000Z level=INFO {fields}")
}

#[test]
fn a_limit_that_only_a_message_gives_has_its_reset() {
    let info = json!({"status": "rejected", "resetsAt": 1_800_000_000});
    let rejected = json!({"type": "rate_limit_event", "rate_limit_info": info});
    let events = [some_work(Cli::Claude), rejected, stand_in("rate_limit", "Time for a break")];
    let reset = Timestamp::from_second(1_800_000_000).ok();
    assert_eq!(outcome(Cli::Claude, &events, FAILED), Err(Class::Limit { reset }));

    let events = [some_work(Cli::Claude), stand_in("", "You've hit your limit · resets 5pm (UTC)")];
    assert!(matches!(outcome(Cli::Claude, &events, FAILED), Err(Class::Limit { reset: Some(_) })));
}

#[test]
fn an_empty_result_after_a_limit_keeps_the_reset() {
    let message = stand_in("rate_limit", "You've hit your limit · resets 5pm (UTC)");
    let info = json!({"status": "rejected", "resetsAt": 1_800_000_000});
    let rejected = json!({"type": "rate_limit_event", "rate_limit_info": info});
    for limit in [message, rejected] {
        for (is_error, ending) in [(true, FAILED), (false, Ending::Exited(0))] {
            let empty = json!({"type": "result", "is_error": is_error, "result": ""});
            let found = outcome(Cli::Claude, &[limit.clone(), empty], ending);
            assert!(matches!(found, Err(Class::Limit { reset: Some(_) })), "{limit}: {found:?}");
        }
    }
}

#[test]
fn a_limit_in_new_words_is_still_a_limit() {
    let words = "That is all for today, friend";
    for cli in Cli::ALL {
        assert_eq!(outcome(cli, &[error(cli, words)], FAILED), Err(NO_RESET), "{cli}");
        let later = [some_work(cli), error(cli, "No more; try again in 3 hours")];
        assert!(matches!(outcome(cli, &later, FAILED), Err(Class::Limit { reset: Some(_) })));
        assert_eq!(outcome(cli, &[some_work(cli), error(cli, words)], FAILED), Err(Class::Crash));
    }
    let mut events = vec![some_work(Cli::Claude), stand_in("", words)];
    events.extend(answer(Cli::Claude, words));
    assert_eq!(outcome(Cli::Claude, &events, Ending::Exited(0)), Err(NO_RESET));
}

#[test]
fn a_refusal_of_the_task_itself_is_not_waited_out() {
    let events = [error(Cli::Codex, "Invalid prompt: flagged as violating our usage policy")];
    assert_eq!(outcome(Cli::Codex, &events, FAILED), Err(Class::Crash));
}

#[test]
fn an_end_before_the_model_has_spoken_is_not_the_tasks() {
    for cli in Cli::ALL {
        for ending in [Ending::Exited(0), FAILED, Ending::Signalled(11), Ending::Idle] {
            let started = [json!({"type": "start"})];
            assert_eq!(outcome(cli, &started, ending), Err(Class::Transient), "{cli} {ending:?}");
        }
    }
}

#[test]
fn cloud_credentials_are_a_login_and_a_server_error_in_renewing_them_is_not() {
    let missing = stand_in("cloud_credential_error", "API Error: no profile");
    assert_eq!(outcome(Cli::Claude, &[missing], FAILED), Err(Class::Login));
    let expired = error(Cli::Claude, "The security token included in the request is expired");
    let events = [some_work(Cli::Claude), expired];
    assert_eq!(outcome(Cli::Claude, &events, FAILED), Err(Class::Login));

    let mut renewing = stand_in("authentication_failed", "Please run /login");
    renewing["api_error_status"] = 503.into();
    assert_eq!(outcome(Cli::Claude, &[renewing], FAILED), Err(Class::Transient));
    let mut renewing = error(Cli::Opencode, "Token refresh failed: 503");
    renewing["error"]["name"] = "ProviderAuthError".into();
    assert_eq!(outcome(Cli::Opencode, &[renewing], FAILED), Err(Class::Transient));
}

#[test]
fn opencode_that_waits_out_a_long_retry_after_is_at_a_limit() {
    let lines = [logged(r#"message="stream error" error.error="Too Many Requests""#)];
    let patience = Flow::AllowSilence(Duration::from_mins(2));
    assert_eq!(play_opencode(&lines, Ending::Idle), (Err(NO_RESET), patience));
}

#[test]
fn opencode_that_hangs_after_its_last_step_keeps_its_reply() {
    let mut lines: Vec<_> = answer(Cli::Opencode, "done").iter().map(Value::to_string).collect();
    let patience = Flow::AllowSilence(Duration::from_secs(10));
    assert_eq!(play_opencode(&lines, Ending::Idle), (Ok("done".into()), patience));

    // A compaction ends in `stop` too, and then the model is asked again.
    lines.push(logged("message=stream"));
    assert_eq!(play_opencode(&lines, Ending::Idle), (Err(Class::Timeout), Flow::Continue));
}

#[test]
fn qwen_that_falls_silent_is_retrying_and_copilot_is_stuck() {
    let silent = |cli| outcome(cli, &[some_work(cli)], Ending::Idle);
    assert_eq!([Cli::Qwen, Cli::Copilot].map(silent), [Err(Class::Transient), Err(Class::Timeout)]);
}

#[test]
fn an_early_end_names_its_cause() {
    let state = json!({"error": "The user rejected permission"});
    let events = [
        json!({"type": "tool_use", "part": {"tool": "read", "state": state}}),
        json!({"type": "step_finish", "part": {"reason": "tool-calls"}}),
    ];
    let (mut turn, mut reader) = new_turn(Cli::Opencode, &conditions());
    for event in events {
        turn.read(reader.as_mut(), &event.to_string());
    }
    let trouble = turn.conclude(reader.as_mut(), Ending::Exited(0), "").unwrap_err();
    assert_eq!(trouble.detail.unwrap(), "read: The user rejected permission");
}

#[test]
fn claudes_subagents_are_counted() {
    let mut events = answer(Cli::Claude, "done");
    events[0]["usage"] = json!({"input_tokens": 10, "output_tokens": 1});
    events[0]["modelUsage"] = json!({
        "main": {"inputTokens": 10, "outputTokens": 1},
        "helper": {"inputTokens": 500, "cacheReadInputTokens": 200, "outputTokens": 70},
    });
    let (_, turn) = play(Cli::Claude, &conditions(), &events, Ending::Exited(0), "");
    assert_eq!(turn.usage, Some(Usage { input: 710, cached: 200, output: 71 }));
}

#[test]
fn a_call_that_timed_out_has_used_something() {
    for cli in Cli::ALL {
        let (_, turn) = play(cli, &conditions(), &[some_work(cli)], Ending::TimedOut, "");
        assert!(turn.is_estimate && turn.usage.unwrap().output > 0, "{cli}");
    }
    let mut event = some_work(Cli::Claude);
    event["message"]["id"] = "one".into();
    event["message"]["model"] = "claude-sonnet".into();
    event["message"]["usage"] = json!({"input_tokens": 1_000_000});
    let twice = [event.clone(), event];
    let (_, turn) = play(Cli::Claude, &conditions(), &twice, Ending::TimedOut, "");
    assert!((3.0..3.1).contains(&turn.cost_usd.unwrap()));
}
