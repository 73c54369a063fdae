//! Follows a prompt's turn: what the model says and does, and what went wrong on the way.

use serde_json::Value;

use super::reports::{self, COPILOT};
use crate::Class;
use crate::adapter::text;
use crate::turn::{Trouble, Turn};

#[derive(Default)]
pub(super) struct Progress {
    /// Whether a tool call was refused, and the model has done nothing since.
    is_refused: bool,
    /// An error that the model has not got past.
    error: Option<Trouble>,
    /// Whether the model's last answer stopped at its limit of tokens.
    is_cut_off: bool,
    /// A notice of Copilot's own, which it is about to repeat as if the model had said it.
    notice: Option<String>,
    message_id: Option<String>,
}

impl Progress {
    pub(super) fn update(&mut self, update: &Value, turn: &mut Turn) {
        let meta = &update["_meta"];
        // Qwen Code's count for one request.
        if let Some(usage) = reports::usage(&meta["usage"]) {
            turn.spends(usage, None);
        }
        let is_subagent = meta[COPILOT]["agentId"].is_string() || meta["subagentType"].is_string();
        match text(&update["sessionUpdate"]) {
            "agent_message_chunk" if !is_subagent => self.chunk(update, turn),
            "agent_message_chunk" | "agent_thought_chunk" => turn.does("thinking"),
            "tool_call" => {
                self.uses_tool(update, turn);
                follow_command(update, turn);
            }
            "tool_call_update" => follow_command(update, turn),
            _ => {}
        }
    }

    /// Takes a tool call that asked for permission. Qwen Code announces such a call in no other way.
    pub(super) fn asked(&mut self, call: &Value, is_allowed: bool, turn: &mut Turn) {
        self.uses_tool(call, turn);
        if is_allowed {
            follow_command(call, turn);
        } else {
            self.is_refused = true;
            turn.ends_command(text(&call["toolCallId"]));
            turn.does(format!("refused: {}", describe(call)));
        }
    }

    /// Takes one of Copilot's own events. Without them, its errors look like a finished turn.
    pub(super) fn copilot_event(&mut self, event: &Value, turn: &mut Turn) {
        let (kind, data) = (text(&event["type"]), &event["data"]);
        if let Some(usage) = reports::usage(data) {
            turn.spends(usage, None);
        }
        if event["agentId"].is_string() {
            return;
        }
        let message = text(&data["message"]);
        self.notice = Some(message.to_owned()).filter(|message| !message.is_empty());
        match kind {
            "assistant.usage" => self.is_cut_off = data["finishReason"] == "length",
            "session.error" => self.error = Some(reports::copilot_error(data)),
            // A policy may keep the prompt from the model.
            "session.warning" if data["warningType"] == "policy" && !turn.has_spoken => {
                self.error.get_or_insert(Trouble::of(Class::Crash, message));
            }
            "session.info" if data["infoType"] == "model_retry" => {
                turn.retries(Trouble::described(message));
            }
            _ => {}
        }
    }

    pub(super) fn take_refusal(&mut self) -> bool {
        std::mem::take(&mut self.is_refused)
    }

    /// Why the turn is no reply, whatever its stop reason says.
    pub(super) fn trouble(&mut self) -> Option<Trouble> {
        let cut_off = self.is_cut_off.then(|| Trouble::cut_short(Class::Crash, "max_tokens"));
        self.error.take().or(cut_off)
    }

    fn chunk(&mut self, update: &Value, turn: &mut Turn) {
        let words = text(&update["content"]["text"]);
        if self.notice.take().is_some_and(|notice| words.contains(&notice)) || words.is_empty() {
            return;
        }
        let id = update["messageId"].as_str().map(str::to_owned);
        if std::mem::replace(&mut self.message_id, id) != self.message_id {
            turn.new_paragraph();
        }
        (self.is_refused, self.error) = (false, None);
        turn.says(words);
        // A chunk is a fragment, and may be half of a secret that the redactor would miss.
        turn.does("writing");
    }

    fn uses_tool(&mut self, call: &Value, turn: &mut Turn) {
        (self.is_refused, self.error) = (false, None);
        // What came before a tool call is not the model's last word.
        turn.reply.clear();
        turn.uses_tool(describe(call), &call["rawInput"]);
    }
}

fn describe(call: &Value) -> String {
    call["rawInput"]["command"].as_str().unwrap_or(text(&call["title"])).to_owned()
}

fn follow_command(call: &Value, turn: &mut Turn) {
    let id = text(&call["toolCallId"]);
    if matches!(text(&call["status"]), "completed" | "failed") {
        turn.ends_command(id);
    } else if call["kind"] == "execute" {
        // One command may be announced, asked about and started.
        turn.ends_command(id);
        turn.starts_command(id, &describe(call));
    }
}
