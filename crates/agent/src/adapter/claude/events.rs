//! Reads Claude Code's events.

use jiff::Timestamp;
use loopdex_process::Flow;
use serde_json::Value;

use super::spend::{self, Tally};
use super::verdict::Closing;
use crate::Class;
use crate::adapter::{Reader, Request, http_status, items, starts_tool, text, unix_time};
use crate::turn::{Trouble, Turn};

/// It would retry a rejected key for three minutes. Refreshing a token takes fewer tries than this.
const LOGIN_TRIES: u32 = 3;

#[derive(Default)]
pub(super) struct Events {
    allow_overage: bool,
    is_resumed: bool,
    /// When the limit that rejected the last request ends.
    rejected_until: Option<Timestamp>,
    /// Whether that limit stopped it, and no paid overage took over.
    is_at_limit: bool,
    /// The last message, if the CLI wrote it in the model's place.
    stand_in: Option<Value>,
    /// Retries and rejected logins since the last good message.
    retries: u32,
    rejected_logins: u32,
    tally: Tally,
    /// Set for a role that gives a verdict.
    closing: Option<Closing>,
}

impl Reader for Events {
    fn event(&mut self, event: &Value, turn: &mut Turn) -> Flow {
        turn.belongs_to(&event["session_id"]);
        match text(&event["type"]) {
            "assistant" => self.message(event, turn),
            // A tool's result, so another paid request is about to follow.
            "user" => {
                let mut is_over = false;
                for block in items(&event["message"]["content"]) {
                    turn.ends_command(text(&block["tool_use_id"]));
                    is_over |= self.closing.as_ref().is_some_and(|end| end.is_accepted_by(block));
                }
                if let Some(reset) = turn.overage.filter(|_| !is_over) {
                    let message = "the plan's limit is reached, and going on would be paid \
                                   overage, which `allow_overage` does not allow";
                    turn.fails(Trouble::of(Class::Limit { reset }, message));
                    return Flow::Abort;
                }
            }
            "system" if event["subtype"] == "api_retry" => return self.retry(event, turn),
            "rate_limit_event" => self.rate_limit(&event["rate_limit_info"], turn),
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
    pub(super) fn new(request: &Request<'_>) -> Self {
        let (allow_overage, is_resumed) =
            (request.conditions.allow_overage, request.history.id().is_some());
        let closing = request.schema.map(|_| Closing::default());
        Self { allow_overage, is_resumed, closing, ..Self::default() }
    }

    fn message(&mut self, event: &Value, turn: &mut Turn) {
        let message = &event["message"];
        if !text(&event["error"]).is_empty() || message["model"] == "<synthetic>" {
            // A subagent's error is a tool's result, and the turn goes on.
            if event["parent_tool_use_id"].is_null() {
                self.stand_in = Some(event.clone());
                // No result need follow.
                turn.retries(self.trouble(event));
            }
            return;
        }
        (self.stand_in, self.retries, self.rejected_logins) = (None, 0, 0);
        self.tally.add(message, turn);
        for block in items(&message["content"]) {
            if let Some(closing) = &mut self.closing
                && event["parent_tool_use_id"].is_null()
            {
                closing.add(block);
            }
            match text(&block["type"]) {
                "tool_use" => starts_tool(turn, &block["id"], &block["name"], &block["input"]),
                "text" => turn.does(text(&block["text"])),
                "thinking" => turn.does("thinking"),
                _ => {}
            }
        }
    }

    fn rate_limit(&mut self, info: &Value, turn: &mut Turn) {
        let reset = unix_time(&info["resetsAt"]);
        let on_overage = info["isUsingOverage"] == true;
        self.rejected_until = reset.filter(|_| info["status"] == "rejected");
        self.is_at_limit = self.rejected_until.is_some() && !on_overage;
        turn.overage = (on_overage && !self.allow_overage).then_some(reset);
        if let Some(event) = &self.stand_in {
            turn.retries(self.trouble(event));
        } else if self.is_at_limit {
            turn.retries(Trouble::of(Class::Limit { reset }, "the plan's limit is reached"));
        }
    }

    fn retry(&mut self, event: &Value, turn: &mut Turn) -> Flow {
        let (error, status) = (text(&event["error"]), http_status(&event["error_status"]));
        self.retries = self.retries.saturating_add(1);
        if error == "authentication_failed" && !is_server_error(status) {
            self.rejected_logins += 1;
            if self.rejected_logins >= LOGIN_TRIES {
                let message = "the provider rejected the login or API key";
                turn.fails(Trouble::of(Class::Login, message).http(status));
                return Flow::Abort;
            }
        }
        let trouble = Trouble::described(format!("retrying after an API error: {error}"));
        turn.retries(match error {
            "cloud_credential_error" => trouble.certainly(Class::Login),
            _ => trouble.http(status),
        });
        Flow::Continue
    }

    fn result(&self, event: &Value, turn: &mut Turn) {
        spend::read_totals(event, self.is_resumed, turn);
        // `subtype` is "success" on API errors too, so it can only speak against an answer.
        let is_error = event["is_error"] != false || text(&event["subtype"]).starts_with("error");
        let is_refused = self.is_at_limit && text(&event["result"]).trim().is_empty();
        if is_error || is_refused || self.stand_in.is_some() {
            turn.fails(self.trouble(event));
        } else if let Some(trouble) = cut_short(event) {
            turn.fails(trouble);
        } else {
            turn.reply = match &self.closing {
                Some(closing) => closing.reply(event),
                None => text(&event["result"]).into(),
            };
            turn.succeeds();
        }
    }

    /// What a result, or a message in the model's place, says went wrong.
    fn trouble(&self, event: &Value) -> Trouble {
        let stand_in = self.stand_in.as_ref().unwrap_or(&Value::Null);
        let field = |name| if event[name].is_null() { &stand_in[name] } else { &event[name] };
        let said = items(&stand_in["message"]["content"]).iter().map(|block| &block["text"]);
        let words: Vec<_> = items(&event["errors"]).iter().chain(said).map(text).collect();
        // After a limit's message the result may be empty, and only the message has the reset.
        let message = match text(&event["result"]).trim() {
            "" => words.join("; "),
            result => result.to_owned(),
        };
        let status = http_status(field("api_error_status"));
        let trouble = Trouble::described(message).http(status);
        let limit = Class::Limit { reset: self.rejected_until };
        match (text(field("api_error")), text(&stand_in["error"])) {
            ("usage_limit_reached", _) => trouble.certainly(limit),
            ("connection_failed" | "oauth_refresh_lock_timeout", _) | (_, "server_error") => {
                trouble.certainly(Class::Transient)
            }
            (_, "authentication_failed") if is_server_error(status) => {
                trouble.certainly(Class::Transient)
            }
            ("no_credential", _)
            | (_, "authentication_failed" | "cloud_credential_error" | "oauth_org_not_allowed") => {
                trouble.certainly(Class::Login)
            }
            (_, "billing_error") => trouble.certainly(Class::Billing),
            (_, "model_not_found") => trouble.certainly(Class::BadModel),
            _ if event["terminal_reason"] == "prompt_too_long" => trouble.certainly(Class::Context),
            _ if event["stop_reason"] == "refusal" => trouble.certainly(Class::Crash),
            (_, "rate_limit" | "") if self.rejected_until.is_some() => trouble.certainly(limit),
            // It retries a short rate limit, and gives up at once on a long one.
            (_, "rate_limit") if self.retries == 0 => trouble.or_else(limit),
            // The conversation itself is at fault.
            (_, "invalid_request" | "max_output_tokens") => trouble,
            _ if self.stand_in.is_some() => trouble.refusal(),
            _ => trouble,
        }
    }
}

fn is_server_error(status: Option<u16>) -> bool {
    matches!(status, Some(500..=599))
}

/// Why a result without an error is still no finished turn.
fn cut_short(event: &Value) -> Option<Trouble> {
    let (class, reason) = match (text(&event["stop_reason"]), text(&event["terminal_reason"])) {
        (reason @ "model_context_window_exceeded", _) => (Class::Context, reason),
        (reason @ ("max_tokens" | "refusal" | "pause_turn"), _) => (Class::Crash, reason),
        (_, "" | "completed") if event["num_turns"] == 0 => {
            let message = format!("no model was called: {}", text(&event["result"]));
            return Some(Trouble::described(message));
        }
        (_, "" | "completed") => return None,
        (_, reason) => (Class::Crash, reason),
    };
    Some(Trouble::cut_short(class, reason))
}
