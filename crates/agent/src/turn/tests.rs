//! Event sequences that no recording has.

use loopdex_process::{Ending, Flow};
use serde_json::{Value, json};

use super::*;
use crate::adapter::acp::tests as acp;
use crate::testing::{conditions, new_turn};
use crate::{Cli, Conditions};

const DONE: Ending = Ending::Exited(0);

pub(super) fn play(
    cli: Cli,
    conditions: &Conditions,
    events: &[Value],
    mut ending: Ending,
    stderr: &str,
) -> (Result<String, Class>, Turn) {
    let (mut turn, mut reader) = new_turn(cli, conditions);
    let handshake = acp::handshake();
    let mut events = handshake.iter().filter(|_| cli.speaks_acp()).chain(events);
    if events.any(|event| turn.read(reader.as_mut(), &event.to_string()) == Flow::Abort) {
        ending = Ending::Aborted;
    }
    let result = turn.conclude(reader.as_mut(), ending, stderr);
    (result.map_err(|trouble| trouble.class(&ZonedDateTime::now())), turn)
}

pub(super) fn outcome(cli: Cli, events: &[Value], ending: Ending) -> Result<String, Class> {
    play(cli, &conditions(), events, ending, "").0
}

/// The events of a turn that ends well with this reply.
pub(super) fn answer(cli: Cli, text: &str) -> Vec<Value> {
    match cli {
        Cli::Codex => vec![
            json!({"type": "item.completed", "item": {"type": "agent_message", "text": text}}),
            json!({"type": "turn.completed"}),
        ],
        Cli::Claude => vec![json!({"type": "result", "is_error": false, "result": text})],
        Cli::Gemini => vec![
            json!({"type": "message", "role": "assistant", "content": text}),
            json!({"type": "result", "status": "success"}),
        ],
        Cli::Lcode => vec![json!({"type": "result", "status": "success", "text": text})],
        Cli::Opencode => vec![
            json!({"type": "step_start"}),
            json!({"type": "text", "part": {"text": text}}),
            json!({"type": "step_finish", "part": {"reason": "stop"}}),
        ],
        Cli::Copilot | Cli::Qwen => vec![acp::says(text), acp::stops(2, "end_turn")],
    }
}

/// An event which shows that the model is at work.
pub(super) fn some_work(cli: Cli) -> Value {
    match cli {
        Cli::Codex => json!({"type": "item.started", "item": {"type": "web_search"}}),
        Cli::Claude => {
            json!({"type": "assistant", "message": {"content": [{"type": "tool_use"}]}})
        }
        Cli::Gemini | Cli::Opencode => json!({"type": "tool_use"}),
        Cli::Lcode => json!({"type": "assistant", "tool_calls": [{"name": "grep"}]}),
        Cli::Copilot | Cli::Qwen => acp::update(json!({"sessionUpdate": "tool_call"})),
    }
}

#[test]
fn healthy_output_about_limits_is_an_answer() {
    let text = "status 429: You've hit your usage limit. Not logged in.";
    for cli in Cli::ALL {
        assert_eq!(play(cli, &conditions(), &answer(cli, text), DONE, text).0.unwrap(), text);
    }
}

#[test]
fn an_answer_needs_a_good_ending() {
    for cli in Cli::ALL {
        let ends = |ending| outcome(cli, &answer(cli, "ok"), ending);
        assert_eq!(ends(Ending::Lingered).unwrap(), "ok");
        assert_eq!(ends(Ending::Exited(1)), Err(Class::Crash), "{cli}");
        assert_eq!(ends(Ending::Signalled(9)), Err(Class::Crash));
        assert_eq!(ends(Ending::TimedOut), Err(Class::Timeout));
        assert_eq!(ends(Ending::Cancelled), Err(Class::Cancelled));
    }
}

#[test]
fn a_crash_is_not_judged_by_project_output_earlier_in_stderr() {
    let stderr = "test: You've hit your usage limit\nKeyError: 'message'";
    let started = [some_work(Cli::Lcode)];
    let (result, _) = play(Cli::Lcode, &conditions(), &started, Ending::Exited(1), stderr);
    assert_eq!(result, Err(Class::Crash));
}

#[test]
fn events_of_any_shape_are_no_answer_and_no_panic() {
    let kinds = "result assistant user system error item.started item.completed turn.failed \
                 message tool_use text step_finish rate_limit_event";
    let fields = "item message part usage stats error result errors rate_limit_info tool_calls \
                  id method params";
    for value in [json!(null), json!(-1), json!(u64::MAX), json!("x"), json!([[]]), json!({})] {
        for (cli, kind) in Cli::ALL.iter().flat_map(|cli| kinds.split(' ').map(|kind| (*cli, kind)))
        {
            let mut event: Value = fields.split(' ').map(|name| (name, value.clone())).collect();
            event["type"] = kind.into();
            assert!(outcome(cli, &[event.clone(), event], DONE).is_err(), "{cli} {kind} {value}");
        }
    }
}

#[test]
fn words_before_a_tool_call_or_a_lost_event_are_not_the_reply() {
    let mut events = answer(Cli::Codex, "VERDICT: PASS");
    events.insert(1, json!({"type": "item.started", "item": {"type": "command_execution"}}));
    assert_eq!(outcome(Cli::Codex, &events, DONE).unwrap(), "");

    let (mut turn, mut reader) = new_turn(Cli::Codex, &conditions());
    for line in [&events[0].to_string(), r#"{"type":"item.compl"#, &events[2].to_string()] {
        turn.read(reader.as_mut(), line);
    }
    assert_eq!(turn.conclude(reader.as_mut(), DONE, "").unwrap(), "");
}

#[test]
fn a_turn_that_was_cut_short_without_an_error_is_no_answer() {
    for (field, value) in [("stop_reason", "max_tokens"), ("terminal_reason", "aborted_tools")] {
        let mut events = answer(Cli::Claude, "VERDICT: PASS");
        events[0][field] = value.into();
        assert_eq!(outcome(Cli::Claude, &events, DONE), Err(Class::Crash));
    }

    let mut events = answer(Cli::Gemini, "VERDICT: PASS");
    events.insert(1, json!({"type": "error", "severity": "warning", "message": "Loop detected"}));
    assert_eq!(outcome(Cli::Gemini, &events, DONE), Err(Class::Crash));

    let mut events = answer(Cli::Opencode, "a summary, for compaction");
    events.extend(answer(Cli::Opencode, "VERDICT: PASS"));
    assert_eq!(outcome(Cli::Opencode, &events, DONE).unwrap(), "VERDICT: PASS");
    events[5]["part"]["reason"] = "length".into();
    assert_eq!(outcome(Cli::Opencode, &events, DONE), Err(Class::Crash));

    let message = json!({"type": "assistant"});
    let result = json!({"type": "result", "status": "success", "usage": {"requests": 1}});
    let events = [message.clone(), message, result];
    assert_eq!(outcome(Cli::Lcode, &events, DONE), Err(Class::Transient));
}

#[test]
fn an_endless_reply_is_bounded_and_no_answer() {
    let (mut turn, megabyte) = (Turn::default(), "x".repeat(1_000_000));
    (0..20).for_each(|_| turn.says(&megabyte));
    turn.succeeds();
    assert_eq!(turn.reply.len(), REPLY_LIMIT);
    assert!(matches!(turn.end, Some(Err(_))));
}

#[test]
fn overage_keeps_a_finished_answer_and_stops_an_unfinished_one() {
    let reset = Timestamp::from_second(1_800_000_000).ok();
    let info = json!({"status": "rejected", "isUsingOverage": true, "resetsAt": 1_800_000_000});
    let mut events = answer(Cli::Claude, "ok");
    events.insert(0, json!({"type": "rate_limit_event", "rate_limit_info": info}));
    let (result, turn) = play(Cli::Claude, &conditions(), &events, DONE, "");
    assert_eq!((result, turn.overage), (Ok("ok".into()), Some(reset)));

    events.insert(1, json!({"type": "user"}));
    assert_eq!(outcome(Cli::Claude, &events, DONE), Err(Class::Limit { reset }));

    let allowed = Conditions { allow_overage: true, ..conditions() };
    let (result, turn) = play(Cli::Claude, &allowed, &events, DONE, "");
    assert_eq!((result, turn.overage), (Ok("ok".into()), None));
}

fn claude_says(block: Value) -> Value {
    json!({"type": "assistant", "message": {"content": [block]}})
}

#[test]
fn a_structured_verdict_ends_the_reply_and_hides_no_earlier_one() {
    let words = |text| claude_says(json!({"type": "text", "text": text}));
    let mut events = vec![words("Let me look."), some_work(Cli::Claude), words("VERDICT: FAIL")];
    events.extend(answer(Cli::Claude, "VERDICT: FAIL"));
    assert_eq!(outcome(Cli::Claude, &events, DONE).unwrap(), "VERDICT: FAIL");

    events[3] =
        json!({"type": "result", "is_error": false, "structured_output": {"verdict": "pass"}});
    events.insert(3, claude_says(json!({"type": "tool_use", "name": "StructuredOutput"})));
    let reply = outcome(Cli::Claude, &events, DONE).unwrap();
    assert_eq!(reply, "VERDICT: FAIL\n\n{\"verdict\":\"pass\"}");
}

#[test]
fn overage_keeps_a_structured_verdict_that_was_accepted() {
    let on_overage = |is_error| {
        let handed_in = json!({"tool_use_id": "1", "is_error": is_error});
        let events = [
            json!({"type": "rate_limit_event", "rate_limit_info": {"isUsingOverage": true}}),
            claude_says(json!({"type": "tool_use", "id": "1", "name": "StructuredOutput"})),
            json!({"type": "user", "message": {"content": [handed_in]}}),
            json!({"type": "result", "is_error": false, "structured_output": {}}),
        ];
        outcome(Cli::Claude, &events, DONE)
    };
    assert_eq!(on_overage(false).unwrap(), "{}");
    assert_eq!(on_overage(true), Err(Class::Limit { reset: None }));
}

#[test]
fn a_warning_about_a_limit_is_not_a_limit() {
    let info = json!({"status": "allowed_warning", "overageStatus": "rejected", "resetsAt": 5});
    let events = [
        some_work(Cli::Claude),
        json!({"type": "rate_limit_event", "rate_limit_info": info}),
        json!({"type": "result", "is_error": true, "result": "something broke"}),
    ];
    assert_eq!(outcome(Cli::Claude, &events, Ending::Exited(1)), Err(Class::Crash));
}

#[test]
fn a_retry_that_worked_does_not_excuse_a_timeout() {
    let mut events = vec![json!({"type": "error", "message": "Reconnecting... 2/5"})];
    assert_eq!(outcome(Cli::Codex, &events, Ending::Idle), Err(Class::Transient));
    events.push(json!({"type": "item.started", "item": {"type": "command_execution"}}));
    assert_eq!(outcome(Cli::Codex, &events, Ending::Idle), Err(Class::Timeout));
}

#[test]
fn retry_after_takes_only_a_sane_number() {
    let wait = |line| retry_after(line, Timestamp::UNIX_EPOCH).map(|at| at.as_second());
    assert_eq!(wait("noise\nRetry-After:  90 \r\nmore: 1"), Some(90));
    for bad in ["retry-after: -1", "retry-after: soon", "retry-after: NaN", "retry-after: 1e30"] {
        assert_eq!(wait(bad), None, "{bad}");
    }
}
