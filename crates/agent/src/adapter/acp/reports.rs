//! Reads errors and token counts, which the protocol mostly leaves to each agent.

use serde_json::Value;

use crate::adapter::{count, http_status, sum, text};
use crate::turn::{Trouble, Turn};
use crate::{Class, Usage, classify};

/// Copilot's key in `_meta`. Other agents pass over a key that they do not know.
pub(super) const COPILOT: &str = "github.com/copilot";
pub(super) const COPILOT_EVENT: &str = "github.com/copilot/sessionEvent";
pub(super) const COPILOT_EVENTS: [&str; 4] =
    ["session.error", "session.warning", "session.info", "assistant.usage"];
const AUTHENTICATION_REQUIRED: i64 = -32000;
const LIMIT: Class = Class::Limit { reset: None };

/// The error with which a request was answered.
pub(super) fn error(error: &Value) -> Trouble {
    let (title, data) = (text(&error["message"]), &error["data"]);
    let details = [data, &data["details"], &data["message"]].into_iter().find_map(Value::as_str);
    let message = match details {
        // This title is put on any error, and would read as an outage.
        Some(details) if title == "Internal error" => details.to_owned(),
        Some(details) if details != title => format!("{title}: {details}"),
        _ => title.to_owned(),
    };
    // Qwen Code has the provider's status as the code, or as the first word.
    let first_word = message.split(' ').next().and_then(|word| word.parse().ok());
    let mut statuses = [http_status(&error["code"]), first_word].into_iter().flatten();
    let trouble = with_status(message, statuses.find(|status| (400..600).contains(status)));
    if error["code"] == AUTHENTICATION_REQUIRED {
        // JSON-RPC libraries use this code for any error, so the wording comes first.
        trouble.or_else(Class::Login)
    } else if data["category"] == "connection" || classify::is_outage(&trouble.message) {
        trouble.or_else(Class::Transient)
    } else {
        trouble
    }
}

pub(super) fn copilot_error(data: &Value) -> Trouble {
    let trouble = with_status(text(&data["message"]).into(), http_status(&data["statusCode"]));
    match (text(&data["errorType"]), text(&data["errorCode"])) {
        ("authentication" | "authorization", _) => trouble.certainly(Class::Login),
        (_, "billing_not_configured") => trouble.certainly(Class::Billing),
        ("quota", _) => trouble.certainly(LIMIT),
        ("rate_limit", _) => trouble.or_else(LIMIT),
        ("context_limit", _) => trouble.certainly(Class::Context),
        _ => trouble,
    }
}

/// Agents retry a short rate limit themselves, so one that they give up on is a long one.
fn with_status(message: String, status: Option<u16>) -> Trouble {
    let trouble = Trouble::described(message).http(status);
    if status == Some(429) { trouble.or_else(LIMIT) } else { trouble }
}

/// Some agents count cached and reasoning tokens apart, which shows in their total.
pub(super) fn usage(usage: &Value) -> Option<Usage> {
    let (input, output) = (usage["inputTokens"].as_u64()?, count(&usage["outputTokens"]));
    let cached = sum(&[&usage["cachedReadTokens"], &usage["cacheReadTokens"]]);
    let apart = count(&usage["totalTokens"]).saturating_sub(input).saturating_sub(output);
    let cached_apart = apart.min(cached.saturating_add(count(&usage["cachedWriteTokens"])));
    let input = input + cached_apart;
    Some(Usage { input, cached: cached.min(input), output: output + (apart - cached_apart) })
}

/// Takes the count that ends a prompt, unless the counts of its requests add up to more.
pub(super) fn read_total(total: &Value, turn: &mut Turn) {
    let counts = turn.usage.into_iter().chain(usage(total));
    turn.usage = counts.max_by_key(|usage| usage.input.saturating_add(usage.output));
}
