//! Claude Code: `claude -p --output-format stream-json`.

use std::path::Path;

use jiff::Timestamp;
use loopdex_process::{Flow, Native};
use serde_json::Value;

use super::{
    Adapter, Launch, Login, Mode, Reader, Request, State, folder, http_status, items, sum, text,
    tool_activity,
};
use crate::turn::{Trouble, Turn};
use crate::{Class, Usage};

pub(crate) const ADAPTER: Adapter = Adapter {
    name: "claude",
    install_hint: "install it with `npm install -g @anthropic-ai/claude-code`",
    login_hint: "run `claude auth login`, or set ANTHROPIC_API_KEY",
    login: Some(Login { status: &["auth", "status"], sign_in: &["auth", "login"] }),
    api_keys: &["ANTHROPIC_API_KEY"],
    max_prompt: None,
    reads_anywhere: false,
    hidden_instructions: &["CLAUDE.md", "AGENTS.md"],
    launch,
    state,
    warnings,
    reader: |request| {
        Box::new(Events { allow_overage: request.conditions.allow_overage, ..Events::default() })
    },
};

const WEB_TOOLS: &str = "WebFetch,WebSearch";
/// It would retry a rejected key for three minutes. Refreshing a token takes fewer tries than this.
const LOGIN_TRIES: u32 = 3;

fn launch(request: &Request<'_>) -> Launch {
    let Request { agent, conditions, .. } = *request;
    let mut launch = Launch { stdin: Some(request.inert_prompt()), ..Launch::default() };
    launch.add(&["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]);
    launch.option("--model", agent.model.as_deref());
    launch.option("--effort", agent.effort.as_deref());
    match request.mode {
        Mode::ReadOnly => {
            launch.add(&["--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob"]);
        }
        Mode::Edit => launch.add(&["--permission-mode", "acceptEdits"]),
        Mode::Bypass if refuses_bypass(request) => {
            let tools = if conditions.web { &format!("Bash,{WEB_TOOLS}") } else { "Bash" };
            launch.add(&["--permission-mode", "acceptEdits", "--allowedTools", tools]);
        }
        Mode::Bypass => {
            launch.add(&["--dangerously-skip-permissions"]);
            if request.root {
                launch.set("IS_SANDBOX", "1");
            }
        }
    }
    for folder in request.readable {
        // In a rule, an absolute path starts with two slashes.
        launch.add(&["--allowedTools", &format!("Read(/{}/**)", folder.display())]);
    }
    if !conditions.web {
        launch.add(&["--disallowedTools", WEB_TOOLS]);
    }
    if !conditions.trusted {
        launch.add(&["--setting-sources", "user", "--strict-mcp-config"]);
    }
    launch.args.extend_from_slice(&agent.args);
    // `@path` in a diff would pull that file into the prompt.
    launch.set("CLAUDE_CODE_DISABLE_FILE_MENTIONS", "1");
    // The first result ends the call, so work sent to the background would be cut off.
    launch.set("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    // With this it takes itself for a nested session.
    launch.env.push(("CLAUDECODE", None));
    launch
}

/// As root it bypasses only when told that it is sandboxed, and it is told so only when true.
fn refuses_bypass(request: &Request<'_>) -> bool {
    request.mode == Mode::Bypass && request.root && request.native == Native::None
}

fn state(home: &Path) -> State {
    let own = folder("CLAUDE_CONFIG_DIR", home.join(".claude"));
    let settings =
        ["settings.json", "hooks", "agents", "commands"].map(|name| own.join(name)).into();
    State { folders: vec![own], files: vec![home.join(".claude.json")], settings }
}

fn warnings(request: &Request<'_>) -> Vec<String> {
    let lesser = "claude refuses to bypass its permissions as root without a sandbox, so the \
                  implementer gets `acceptEdits` with its shell tool allowed";
    refuses_bypass(request).then(|| lesser.into()).into_iter().collect()
}

#[derive(Default)]
struct Events {
    allow_overage: bool,
    /// When the limit that rejected the last request ends.
    rejected_until: Option<Timestamp>,
    /// The `error` of the last assistant message.
    error: String,
    /// Retries and rejected logins since the last good message.
    retries: u32,
    rejected_logins: u32,
}

impl Reader for Events {
    fn event(&mut self, event: &Value, turn: &mut Turn) -> Flow {
        match text(&event["type"]) {
            "assistant" => self.message(event, turn),
            // A tool's result, so another paid request is about to follow.
            "user" => {
                if let Some(reset) = turn.overage {
                    let message = "the plan's limit is reached, and going on would be paid \
                                   overage, which `allow_overage` does not allow";
                    turn.fails(Trouble::of(Class::Limit { reset }, message));
                    return Flow::Abort;
                }
            }
            "system" if event["subtype"] == "api_retry" => return self.retry(event, turn),
            "rate_limit_event" => {
                let info = &event["rate_limit_info"];
                let reset =
                    info["resetsAt"].as_i64().and_then(|at| Timestamp::from_second(at).ok());
                self.rejected_until = reset.filter(|_| info["status"] == "rejected");
                turn.overage =
                    (info["isUsingOverage"] == true && !self.allow_overage).then_some(reset);
            }
            "result" => {
                self.result(event, turn);
                return Flow::Finished;
            }
            _ => {}
        }
        Flow::Continue
    }
}

impl Events {
    fn message(&mut self, event: &Value, turn: &mut Turn) {
        self.error = text(&event["error"]).into();
        if !self.error.is_empty() {
            return;
        }
        (self.retries, self.rejected_logins) = (0, 0);
        for block in items(&event["message"]["content"]) {
            match text(&block["type"]) {
                "tool_use" => turn.does(tool_activity(&block["name"], &block["input"])),
                "text" => turn.does(text(&block["text"])),
                "thinking" => turn.does("thinking"),
                _ => {}
            }
        }
    }

    fn retry(&mut self, event: &Value, turn: &mut Turn) -> Flow {
        let error = text(&event["error"]);
        self.retries = self.retries.saturating_add(1);
        if error == "authentication_failed" {
            self.rejected_logins += 1;
            if self.rejected_logins >= LOGIN_TRIES {
                turn.fails(Trouble::of(Class::Login, "the provider rejected the login or API key"));
                return Flow::Abort;
            }
        }
        let status = http_status(&event["error_status"]);
        turn.retries(
            Trouble::described(format!("retrying after an API error: {error}")).http(status),
        );
        Flow::Continue
    }

    fn result(&self, event: &Value, turn: &mut Turn) {
        let usage = &event["usage"];
        let cached = &usage["cache_read_input_tokens"];
        turn.usage = usage.is_object().then(|| Usage {
            input: sum(&[&usage["input_tokens"], cached, &usage["cache_creation_input_tokens"]]),
            cached: sum(&[cached]),
            output: sum(&[&usage["output_tokens"]]),
        });
        turn.cost_usd = event["total_cost_usd"].as_f64().filter(|cost| *cost >= 0.0);

        // `subtype` is "success" on API errors too, so it can only speak against an answer.
        if event["is_error"] != false || text(&event["subtype"]).starts_with("error") {
            turn.fails(self.trouble(event));
        } else if let Some(trouble) = cut_short(event) {
            turn.fails(trouble);
        } else {
            turn.reply = text(&event["result"]).into();
            turn.succeeds();
        }
    }

    fn trouble(&self, event: &Value) -> Trouble {
        let errors: Vec<_> = items(&event["errors"]).iter().map(text).collect();
        let message = event["result"].as_str().map_or_else(|| errors.join("; "), str::to_owned);
        let trouble = Trouble::described(message).http(http_status(&event["api_error_status"]));
        let limit = Class::Limit { reset: self.rejected_until };
        match (text(&event["api_error"]), self.error.as_str()) {
            ("usage_limit_reached", _) => trouble.certainly(limit),
            ("no_credential", _) | (_, "authentication_failed") => trouble.certainly(Class::Login),
            ("connection_failed", _) | (_, "server_error") => trouble.certainly(Class::Transient),
            (_, "billing_error") => trouble.certainly(Class::Billing),
            (_, "model_not_found") => trouble.certainly(Class::BadModel),
            _ if event["terminal_reason"] == "prompt_too_long" => trouble.certainly(Class::Context),
            (_, "rate_limit" | "") if self.rejected_until.is_some() => trouble.certainly(limit),
            // It retries a short rate limit, and gives up at once on a long one.
            (_, "rate_limit") if self.retries == 0 => trouble.or_else(limit),
            _ => trouble,
        }
    }
}

/// Why a result without an error is still no finished turn.
fn cut_short(event: &Value) -> Option<Trouble> {
    let (class, reason) = match (text(&event["stop_reason"]), text(&event["terminal_reason"])) {
        (reason @ "model_context_window_exceeded", _) => (Class::Context, reason),
        (reason @ ("max_tokens" | "refusal" | "pause_turn"), _) => (Class::Crash, reason),
        (_, "" | "completed") if event["num_turns"] == 0 => (Class::Crash, "no model was called"),
        (_, "" | "completed") => return None,
        (_, reason) => (Class::Crash, reason),
    };
    Some(Trouble::of(class, format!("the turn stopped before its end: {reason}")))
}
