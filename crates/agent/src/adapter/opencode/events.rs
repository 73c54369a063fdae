//! Reads opencode's events, and the lines of its log that say what it is waiting for.

use std::time::Duration;

use jiff::ZonedDateTime;
use loopdex_process::Flow;
use serde_json::Value;

use crate::adapter::{Reader, count, http_status, sum, text, tool_activity, unix_time};
use crate::classify::{SHORT_WAIT, long_limit};
use crate::turn::{Trouble, Turn};
use crate::{Class, Usage};

/// It repeats a request whose stream had no finish reason for ever, and without a pause.
const UNFINISHED_STEPS: u32 = 3;
/// It may hang after its last step. One that goes on logs that well within this time.
const AFTER_LAST_STEP: Duration = Duration::from_secs(10);
/// The log gives a command no id.
const SHELL: &str = "bash";

/// What its log last said of it.
#[derive(Default)]
enum Waiting {
    #[default]
    Unknown,
    ForModel,
    /// After this error, for as long as the provider asked.
    ToRetry(String),
}

#[derive(Default)]
pub(super) struct Events {
    waiting: Waiting,
    has_stepped: bool,
    unfinished_steps: u32,
}

impl Reader for Events {
    /// No event is known to be the last: a compaction ends in `stop` too.
    fn event(&mut self, event: &Value, turn: &mut Turn) -> Flow {
        turn.belongs_to(&event["sessionID"]);
        let part = &event["part"];
        match text(&event["type"]) {
            "step_start" => {
                self.has_stepped = true;
                turn.resumes();
            }
            // What it tells the model after a compaction.
            "text" if part["synthetic"] == true => turn.resumes(),
            "text" => {
                turn.new_paragraph();
                turn.says(text(&part["text"]));
            }
            "tool_use" => {
                let (tool, state) = (&part["tool"], &part["state"]);
                turn.uses_tool(tool_activity(tool, &state["input"]), &state["input"]);
                turn.cause =
                    state["error"].as_str().map(|error| format!("{}: {error}", text(tool)));
            }
            "step_finish" => {
                let flow = self.step_finished(part, turn);
                if flow == Flow::Abort {
                    return flow;
                }
            }
            "error" => turn.fails(self.trouble(&event["error"])),
            _ => {}
        }
        self.set_patience(turn);
        Flow::Continue
    }

    fn log(&mut self, line: &str, turn: &mut Turn) -> Flow {
        let field = |name| field(line, name).unwrap_or_default();
        // A small model only writes titles and summaries.
        if !line.starts_with("timestamp=") || field("small") == "true" {
            return Flow::Continue;
        }
        match field("message").as_str() {
            "stream" => self.waiting = Waiting::ForModel,
            // It is between two steps, or after the last.
            "loop" => {
                self.waiting = Waiting::Unknown;
                turn.ends_command(SHELL);
            }
            "evaluated" if field("permission") == SHELL => {
                turn.starts_command(SHELL, &field("pattern"));
                turn.does(format!("{SHELL} {}", field("pattern")));
            }
            "stream error" => {
                let message = field("error.error");
                if let Some(limit) = long_limit(&message, &ZonedDateTime::now()) {
                    turn.fails(Trouble::of(limit, message));
                    return Flow::Abort;
                }
                turn.retries(Trouble::described(&message));
                self.waiting = Waiting::ToRetry(message);
            }
            _ => {}
        }
        self.set_patience(turn);
        Flow::Continue
    }

    fn fell_silent(&mut self, turn: &mut Turn) {
        match &self.waiting {
            // Its own pauses are short, so this one is the provider's `Retry-After`.
            Waiting::ToRetry(error) if !matches!(turn.end, Some(Err(_))) => {
                turn.fails(Trouble::of(Class::Limit { reset: None }, error));
            }
            Waiting::ForModel => turn.resumes(),
            _ => {}
        }
    }
}

impl Events {
    fn set_patience(&self, turn: &mut Turn) {
        turn.silence = match (&self.waiting, &turn.end) {
            (Waiting::ToRetry(_), _) => Some(SHORT_WAIT.unsigned_abs()),
            (Waiting::Unknown, Some(_)) => Some(AFTER_LAST_STEP),
            _ => None,
        };
    }

    fn step_finished(&mut self, part: &Value, turn: &mut Turn) -> Flow {
        let (tokens, cache) = (&part["tokens"], &part["tokens"]["cache"]);
        let usage = Usage {
            input: sum(&[&tokens["input"], &cache["read"], &cache["write"]]),
            cached: count(&cache["read"]),
            output: sum(&[&tokens["output"], &tokens["reasoning"]]),
        };
        // It says 0 for a model whose price it does not know.
        turn.spends(usage, part["cost"].as_f64().filter(|cost| *cost > 0.0));
        let reason = text(&part["reason"]);
        self.unfinished_steps = if reason == "unknown" { self.unfinished_steps + 1 } else { 0 };
        if reason == "stop" {
            turn.succeeds();
        } else if reason == "unknown" {
            let cut = Trouble::of(Class::Transient, "the model's stream had no finish reason");
            if self.unfinished_steps >= UNFINISHED_STEPS {
                turn.fails(cut);
                return Flow::Abort;
            }
            turn.retries(cut);
        } else if reason != "tool-calls" {
            turn.cause = Some(format!("the model's last step ended in `{reason}`"));
        }
        Flow::Continue
    }

    fn trouble(&self, error: &Value) -> Trouble {
        let (name, data) = (text(&error["name"]), &error["data"]);
        let message = data["message"].as_str().unwrap_or(name);
        let trouble = Trouble::described(message).http(http_status(&data["statusCode"]));
        let body: Value = serde_json::from_str(text(&data["responseBody"])).unwrap_or_default();
        match (name, text(&body["error"]["type"])) {
            ("ContextOverflowError", _) => trouble.certainly(Class::Context),
            ("ProviderAuthError", _) => trouble.certainly(Class::Login),
            (_, "insufficient_quota") => trouble.certainly(Class::Billing),
            (_, "usage_limit_reached") => {
                trouble.certainly(Class::Limit { reset: unix_time(&body["error"]["resets_at"]) })
            }
            ("UnknownError", _)
                if !self.has_stepped && message.starts_with("Unexpected server") =>
            {
                let likely = "opencode says this of a model that its configuration does not list";
                Trouble::of(Class::BadModel, format!("{message} ({likely})"))
            }
            _ if data["isRetryable"] == true => trouble.or_else(Class::Transient),
            _ => trouble,
        }
    }
}

/// A value in a line of `name=value` pairs, where one with spaces is quoted as in JSON.
fn field(line: &str, name: &str) -> Option<String> {
    let (_, rest) = line.split_once(&format!(" {name}="))?;
    if rest.starts_with('"') {
        serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()
    } else {
        rest.split(' ').next().map(str::to_owned)
    }
}
