//! Whole calls to a shell script that speaks the protocol, and what loopdex answered it.

mod permissions;

use std::fs;
use std::time::Duration;

use loopdex_process::{Access, Cancel};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::testing::{FOREVER, agent, conditions};
use crate::{Agent, Answer, Call, Class, Cli, Conditions, Conversation, Program, Role, Usage};

/// In a script, this waits for one message from loopdex.
const LISTEN: Value = Value::Null;
/// Prints each line of a script, and keeps all that it hears.
const PLAYER: &str = r#"
    while IFS= read -r line <&3; do
        if [ "$line" = null ]; then IFS= read -r heard && printf '%s\n' "$heard" >>heard
        else printf '%s\n' "$line"; fi
    done 3<script
    cat >>heard"#;

pub(crate) fn result(id: u64, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

pub(crate) fn update(update: Value) -> Value {
    json!({"method": "session/update", "params": {"sessionId": "a/1", "update": update}})
}

pub(crate) fn says(text: &str) -> Value {
    update(json!({"sessionUpdate": "agent_message_chunk", "content": {"text": text}}))
}

pub(crate) fn stops(id: u64, reason: &str) -> Value {
    result(id, json!({"stopReason": reason}))
}

/// The responses after which the prompt is sent, with the id 2.
pub(crate) fn handshake() -> [Value; 2] {
    let agent = json!({"protocolVersion": 1, "agentCapabilities": {"loadSession": true}});
    [result(0, agent), result(1, json!({"sessionId": "a/1"}))]
}

fn script(turn: &[Value]) -> Vec<Value> {
    let [initialized, opened] = handshake();
    [&[LISTEN, initialized, LISTEN, opened, LISTEN], turn].concat()
}

fn asks(tool_call: Value) -> Value {
    let kinds = ["allow_always", "allow_once", "reject_always", "reject_once"];
    let options = kinds.map(|kind| json!({"kind": kind, "optionId": kind}));
    let params = json!({"sessionId": "a/1", "toolCall": tool_call, "options": options});
    json!({"id": 2, "method": "session/request_permission", "params": params})
}

struct Stage {
    folder: TempDir,
    agent: Agent,
    conditions: Conditions,
    role: Role,
    conversation: Conversation,
    activity: Vec<String>,
}

impl Stage {
    fn new() -> Self {
        let program = Program::Acp(["sh", "-c", PLAYER].map(String::from).into());
        Self {
            folder: tempfile::tempdir().unwrap(),
            agent: Agent { name: "mine".into(), program, ..agent(Cli::Qwen) },
            conditions: conditions(),
            role: Role::Implementer,
            conversation: Conversation::default(),
            activity: Vec::new(),
        }
    }

    /// The call is cancelled when the agent's activity reads `cancel`.
    fn play(&mut self, script: &[Value]) -> Answer {
        let (project, cancel) = (self.folder.path(), Cancel::new());
        let lines: String = script.iter().map(|line| format!("{line}\n")).collect();
        fs::write(project.join("script"), lines).unwrap();
        fs::write(project.join("heard"), "").unwrap();
        let call = Call {
            role: self.role,
            prompt: "/the prompt",
            task: None,
            attempt: 1,
            project,
            origin: project,
            access: Access { workspace: project.into(), ..Access::default() },
            env: &[],
            timeout: FOREVER,
            cancel: &cancel,
        };
        let activity = &mut |line: &str| {
            self.activity.push(line.into());
            if line == "cancel" {
                cancel.cancel();
            }
        };
        let (conditions, conversation) = (&self.conditions, &mut self.conversation);
        self.agent.converse(conditions, &call, conversation, Some("mend it"), activity).unwrap()
    }

    fn class(&mut self, script: &[Value]) -> Class {
        self.play(script).result.unwrap_err().class
    }

    fn heard(&self) -> Vec<Value> {
        let heard = fs::read_to_string(self.folder.path().join("heard")).unwrap();
        heard.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn methods(&self) -> Vec<String> {
        self.heard().iter().filter_map(|sent| sent["method"].as_str().map(Into::into)).collect()
    }

    /// Whether each tool call is allowed.
    fn allows(&mut self, before: &[Value], tool_calls: &[Value]) -> Vec<bool> {
        let requests = tool_calls.iter().flat_map(|call| [asks(call.clone()), LISTEN]);
        let end = [says("done"), stops(2, "end_turn")];
        let turn: Vec<_> = before.iter().cloned().chain(requests).chain(end).collect();
        self.conversation = Conversation::default();
        assert_eq!(self.play(&script(&turn)).result.unwrap(), "done");
        let is_allowed = |answer: &Value| {
            let chosen = &answer["result"]["outcome"]["optionId"];
            assert!(chosen == "allow_once" || chosen == "reject_once", "{answer}");
            chosen == "allow_once"
        };
        self.heard()[3..].iter().map(is_allowed).collect()
    }
}

#[test]
fn a_finished_turn_gives_its_last_words_its_activity_and_its_tokens() {
    let mut stage = Stage::new();
    let usage = json!({
        "inputTokens": 10, "cachedReadTokens": 90, "outputTokens": 5, "thoughtTokens": 2,
        "totalTokens": 107,
    });
    let answer = stage.play(&script(&[
        says("VERDICT: PASS"),
        update(json!({"sessionUpdate": "tool_call", "title": "Read a.rs"})),
        json!({"id": "x", "method": "fs/write_text_file", "params": {"path": "a", "content": ""}}),
        LISTEN,
        says("It is "),
        says("done."),
        result(2, json!({"stopReason": "end_turn", "usage": usage})),
        says(" And more."),
    ]));
    assert_eq!(answer.result.unwrap(), "It is done.");
    assert_eq!(answer.usage, Some(Usage { input: 100, cached: 90, output: 7 }));
    assert_eq!(stage.activity, ["writing", "Read a.rs", "writing"]);
    let heard = stage.heard();
    assert_eq!(heard[1]["params"], json!({"cwd": stage.folder.path(), "mcpServers": []}));
    assert_eq!(heard[2]["params"]["prompt"][0]["text"], "Instructions:\n\n/the prompt");
    assert_eq!((&heard[3]["id"], &heard[3]["error"]["code"]), (&json!("x"), &json!(-32601)));
}

#[test]
fn no_other_stop_reason_is_a_reply() {
    for reason in ["max_tokens", "max_turn_requests", "refusal", "cancelled", "new", ""] {
        let turn = [says("VERDICT: PASS"), stops(2, reason)];
        assert_eq!(Stage::new().class(&script(&turn)), Class::Crash, "{reason}");
    }
}

#[test]
fn an_error_is_sorted_by_its_code_status_and_words() {
    let table = [
        ("login", json!({"code": -32000, "message": "Authentication required"})),
        ("limit", json!({"code": -32000, "message": "You've hit your usage limit"})),
        ("limit", json!({"code": 429, "message": "Slow down"})),
        ("transient", json!({"message": "Internal error", "data": {"details": "502 No way"}})),
        ("billing", json!({"message": "Failed", "data": "Credit balance is too low"})),
        ("crash", json!({"message": "Internal error", "data": {"details": "x is undefined"}})),
    ];
    for (class, error) in table {
        let turn = [says("VERDICT: PASS"), json!({"id": 2, "error": error})];
        assert_eq!(Stage::new().class(&script(&turn)).name(), class, "{error}");
    }
}

#[test]
fn an_error_before_the_prompt_is_the_set_ups_unless_it_is_an_outage() {
    let class = |message| {
        let mut lines = script(&[]);
        lines[3] = json!({"id": 1, "error": {"code": -32603, "message": message}});
        Stage::new().class(&lines)
    };
    assert_eq!(class("No provider is configured"), Class::Setup);
    assert_eq!(class("error sending request for url"), Class::Transient);
}

#[test]
fn copilots_weekly_limit_has_its_reset_though_its_turn_ends_well() {
    let message = "You've reached your weekly rate limit. Please wait for your limit to reset in \
                   3 hours or switch to auto model to continue.";
    let data = json!({"errorType": "rate_limit", "message": message});
    let params = json!({"type": "session.error", "data": data});
    let event = json!({"method": "github.com/copilot/sessionEvent", "params": params});
    let turn = [says("Half"), event, says(&format!("Error: {message}")), stops(2, "end_turn")];
    let class = Stage::new().class(&script(&turn));
    assert!(matches!(class, Class::Limit { reset: Some(_) }), "{class:?}");
}

#[test]
fn a_program_that_does_not_speak_this_version_is_set_up_wrongly() {
    let later = [LISTEN, result(0, json!({"protocolVersion": 2}))];
    assert_eq!(Stage::new().class(&later), Class::Setup);
    for program in ["true", "cat", "sleep 600"] {
        let mut stage = Stage::new();
        stage.agent.program = Program::Acp(program.split(' ').map(String::from).collect());
        stage.conditions.idle_timeout = Duration::from_millis(300);
        assert_eq!(stage.class(&[]), Class::Setup, "{program}");
    }
}

#[test]
fn an_agent_that_never_reads_its_answers_is_ended() {
    let mut stage = Stage::new();
    let flood = format!("yes '{}'", json!({"id": "x".repeat(100_000), "method": "unknown"}));
    stage.agent.program = Program::Acp(vec!["sh".into(), "-c".into(), flood]);
    assert!(stage.play(&[]).result.unwrap_err().message.contains("does not read"));
}

#[test]
fn a_cancelled_turn_is_told_so_and_is_no_reply() {
    let mut stage = Stage::new();
    let working = update(json!({"sessionUpdate": "tool_call", "title": "cancel"}));
    let turn = [working, LISTEN, says("VERDICT: PASS"), stops(2, "end_turn")];
    assert_eq!(stage.class(&script(&turn)), Class::Cancelled);
    let cancel = &stage.heard()[3];
    assert!(cancel["method"] == "session/cancel" && cancel["params"]["sessionId"] == "a/1");
}

#[test]
fn a_repair_loads_the_session_and_takes_nothing_from_its_replay() {
    let mut stage = Stage::new();
    stage.play(&script(&[says("First"), stops(2, "end_turn")]));
    let mut repair = script(&[says("Second"), stops(2, "end_turn")]);
    repair.insert(3, says("First"));
    let answer = stage.play(&repair);
    assert_eq!((answer.result.unwrap(), answer.resumed), ("Second".into(), true));
    assert_eq!(stage.methods(), ["initialize", "session/load", "session/prompt"]);
    assert_eq!(stage.heard()[2]["params"]["prompt"][0]["text"], "mend it");

    // With nothing played back, the session is empty.
    repair.remove(3);
    assert!(!stage.play(&repair).resumed);
    assert_eq!(stage.methods()[1..4], ["session/load", "initialize", "session/new"]);
}

#[test]
fn a_session_is_reopened_only_in_a_way_that_the_agent_offers() {
    let resumes = json!({"sessionCapabilities": {"resume": {}}});
    for (offers, method) in [(resumes, "session/resume"), (json!({}), "session/new")] {
        let (mut stage, mut lines) = (Stage::new(), script(&[says("Done"), stops(2, "end_turn")]));
        lines[1]["result"]["agentCapabilities"] = offers;
        stage.play(&lines);
        assert_eq!(stage.play(&lines).result.unwrap(), "Done");
        assert_eq!(stage.methods(), ["initialize", method, "session/prompt"]);
    }
}

#[test]
fn the_model_is_chosen_among_the_options_of_the_session() {
    let mut stage = Stage::new();
    (stage.agent.model, stage.agent.effort) = (Some("big".into()), Some("high".into()));
    let mut lines = script(&[result(2, json!({})), LISTEN, says("Done"), stops(3, "end_turn")]);
    lines[3]["result"]["configOptions"] = json!([{"id": "llm", "category": "model"}]);
    assert_eq!(stage.play(&lines).result.unwrap(), "Done");
    let chosen = json!({"configId": "llm", "value": "big", "sessionId": "a/1"});
    assert_eq!(stage.heard()[2]["params"], chosen);
    assert_eq!(stage.activity[0], "it has no option to set to `high`");
}

#[test]
fn an_unknown_agent_is_not_started_beside_configuration_that_is_not_trusted() {
    let mut stage = Stage::new();
    fs::write(stage.folder.path().join(".mcp.json"), "{}").unwrap();
    let lines = script(&[says("Done"), stops(2, "end_turn")]);
    let failure = stage.play(&lines).result.unwrap_err();
    assert!(failure.class == Class::Setup && failure.message.contains(".mcp.json"));
    assert!(failure.remedy.unwrap().contains("loopdex trust") && stage.heard().is_empty());
    stage.conditions.trusted = true;
    assert_eq!(stage.play(&lines).result.unwrap(), "Done");
}
