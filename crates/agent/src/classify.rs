//! Sorts an error by its wording or HTTP status, for when no structured field says what it was.
//!
//! Only a failed call's own error comes here, never a reply or a tool's output.

use std::sync::LazyLock;

use jiff::{SignedDuration, ZonedDateTime};
use regex::{Regex, RegexBuilder};

use crate::{Class, reset};

/// A rate limit that ends sooner than this is passing trouble.
pub(crate) const SHORT_WAIT: SignedDuration = SignedDuration::from_mins(2);

/// The first match wins, so the order matters: limits mention credits and plans, and rate limits
/// mention tokens.
const WORDINGS: &[(Class, &str)] = &[
    (Class::Transient, r"not your usage limit|(requests|tokens) per min|process is refreshing it"),
    (
        Class::Limit { reset: None },
        r"(hit|reached|exceeded) (your|the) ([\w-]+ ){0,3}(usage|spend|session|weekly) limit
         |hit your ([\w-]+ ){0,3}limit|(usage|hour|weekly|daily|session|spend) limit (has been )?reached
         |exhausted your (capacity|daily quota)|quota will reset|terminalquotaerror|out of extra usage",
    ),
    (
        Class::Billing,
        r"credit balance|out of credits|insufficient.(quota|credits|balance|funds)|payment required
         |plan and billing|ineligibletier|billing (hard limit|account|is not)",
    ),
    (
        Class::Context,
        r"(prompt|input) is too long|context (window|length)|input token count .* exceeds",
    ),
    (
        Class::Login,
        r"not logged in|/login|(log|sign) in again|(invalid|incorrect|missing) (x-)?api.key
         |api key (is )?(not valid|missing|expired)|token (has )?expired|could not be refreshed
         |unauthori[sz]ed|invalid authentication|missing environment variable
         |token refresh failed|failed to refresh (oauth )?token|invalid_grant|invalid_rapt
         |could not load .{0,30}credentials|(aws|bedrock|vertex|google cloud).{0,60}credentials
         |security token .{0,40}(expired|invalid)|expiredtoken|sso session|reauthenticat",
    ),
    (
        Class::BadModel,
        r"model\b.{0,80}\b(does not exist|not found|is not installed|is not supported)
         |model_?not_?found|(unknown|invalid) model|does not support tools",
    ),
    (Class::Setup, r"read-only file system|\berofs\b|\bbwrap: "),
    (
        Class::Transient,
        r"overloaded|at capacity|high demand|temporarily|service unavailable|bad gateway
         |internal (server )?error|server (is )?busy|stream (disconnected|ended)|empty response
         |connection (failed|reset|refused|dropped|closed|error|aborted)|cannot (reach|connect)
         |econn(reset|refused)|etimedout|enotfound|eai_again|fetch failed|ended prematurely
         |request timed out|api error: terminated|routing discovery|routing is unavailable",
    ),
];

/// A server that could not be reached, or that answered with a passing error.
const OUTAGE: &str = r"econn(reset|refused)|etimedout|enotfound|eai_again|e(net|host)unreach
    |fetch failed|unable to connect|error sending request|socket hang up|timed out
    |(service|temporarily) unavailable|bad gateway|internal server error
    |(status|code|failed|token):? \(?(408|429|5[0-9][0-9])\b";
/// Asking again cannot help with these, and other tasks can go on.
const OBJECTS_TO_TASK: &str = r"usage polic|content.(policy|filter)|flagged|safety|prohibited";
const OBJECTS_TO_OPTION: &str =
    r"(unsupported|unknown|invalid|unrecognized) (value|parameter|variant|argument)";

/// Compiled at the first failure, so a healthy run never pays for it.
static RULES: LazyLock<Vec<(Class, Regex)>> = LazyLock::new(|| {
    WORDINGS.iter().map(|&(class, pattern)| (class, compile(&joined(pattern)))).collect()
});
static ASKS_TO_RETRY: LazyLock<Regex> =
    LazyLock::new(|| compile(r"rate limit reached|please retry in|suggested retry after"));
static STATUS: LazyLock<Regex> =
    LazyLock::new(|| compile(r"\b(?:status|error|http|code):? \(?([45][0-9][0-9])\b"));

/// A pattern of this crate, for text in lower case.
pub(crate) fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the built-in patterns are valid")
}

fn joined(pattern: &str) -> String {
    pattern.lines().map(str::trim_start).collect()
}

pub(crate) fn is_outage(message: &str) -> bool {
    static RULE: LazyLock<Regex> = LazyLock::new(|| compile(&joined(OUTAGE)));
    RULE.is_match(&message.to_lowercase())
}

/// The class of a request that was turned down in words that no other rule knows.
pub(crate) fn unknown_refusal(message: &str) -> Class {
    static RULES: LazyLock<[(Class, Regex); 2]> = LazyLock::new(|| {
        [(Class::Crash, compile(OBJECTS_TO_TASK)), (Class::Setup, compile(OBJECTS_TO_OPTION))]
    });
    let lower = message.to_lowercase();
    let known = RULES.iter().find(|(_, rule)| rule.is_match(&lower));
    known.map_or(Class::Limit { reset: None }, |&(class, _)| class)
}

/// A limit, if the message names a reset that is more than a short wait away.
pub(crate) fn long_limit(message: &str, now: &ZonedDateTime) -> Option<Class> {
    let at = reset::find(message, now)?;
    (at.duration_since(now.timestamp()) > SHORT_WAIT).then_some(Class::Limit { reset: Some(at) })
}

pub(crate) fn by_wording(message: &str, now: &ZonedDateTime) -> Option<Class> {
    let lower = message.to_lowercase();
    // Gemini words a rate limit of seconds just like an empty account.
    if ASKS_TO_RETRY.is_match(&lower) {
        return Some(long_limit(message, now).unwrap_or(Class::Transient));
    }
    RULES.iter().find(|(_, rule)| rule.is_match(&lower)).map(|&(class, _)| class)
}

/// Goes by the status that was reported, or else by one that the message names as such.
pub(crate) fn by_status(status: Option<u16>, message: &str) -> Option<Class> {
    let named = || STATUS.captures(&message.to_lowercase())?[1].parse().ok();
    match status.or_else(named)? {
        401 | 403 => Some(Class::Login),
        402 => Some(Class::Billing),
        404 => Some(Class::BadModel),
        413 => Some(Class::Context),
        408 | 429 | 500..=599 => Some(Class::Transient),
        _ => None,
    }
}

/// Whether one of the user's `limit_patterns` matches. The settings have checked that they compile.
pub(crate) fn matches_any(patterns: &[String], text: &str) -> bool {
    let compiled =
        patterns.iter().map(|pattern| RegexBuilder::new(pattern).multi_line(true).build());
    compiled.flatten().any(|pattern| pattern.is_match(text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::turn::Trouble;

    #[test]
    fn known_wordings_get_their_class() {
        let table = [
            ("limit", "You've hit your limit · resets 5pm (Europe/Vilnius)"),
            ("limit", "You've hit your weekly limit · resets Aug 3, 7am (Europe/Zurich)"),
            ("limit", "5-hour limit reached ∙ resets 2am"),
            ("limit", "You've hit your individual spend limit"),
            (
                "limit",
                "You’ve hit your usage limit. Purchase more credits or try again at 7:58 PM.",
            ),
            ("limit", "You have exhausted your daily quota on this model."),
            ("limit", "Rate limit reached for tokens per day. Please try again in 1h12m."),
            ("billing", "Credit balance is too low"),
            ("billing", "Quota exceeded. Check your plan and billing details."),
            ("billing", "Your workspace is out of credits."),
            ("billing", "IneligibleTierError"),
            ("transient", "Server is temporarily limiting requests (not your usage limit)"),
            ("transient", "API Error: Repeated 529 Overloaded errors"),
            ("transient", "Selected model is at capacity."),
            ("transient", "stream disconnected before completion"),
            ("transient", "Rate limit reached for requests. Please try again in 20s."),
            ("transient", "unexpected status 502"),
            ("login", "Not logged in · Please run /login"),
            ("login", "OAuth token has expired"),
            ("login", "Your access token could not be refreshed"),
            ("transient", "workspace routing discovery failed"),
            ("transient", "workspace routing discovery timed out"),
            ("login", "workspace routing discovery unauthorized (401)"),
            ("transient", "Error: Token refresh failed: 503"),
            ("login", "Token refresh failed: 400"),
            ("transient", "Failed to refresh token: error sending request for url"),
            ("transient", "Failed to refresh OAuth token: another process is refreshing it"),
            ("login", "Could not load credentials from any providers"),
            ("login", "Could not load the default credentials."),
            ("login", "The security token included in the request is expired"),
            ("login", r#"{"error":"invalid_grant","error_subtype":"invalid_rapt"}"#),
            ("context", "Prompt is too long"),
            (
                "bad-model",
                "The 'o1' model is not supported when using Codex with a ChatGPT account.",
            ),
            ("crash", "assertion failed in src/limit.rs:429"),
            ("crash", "test_quota_401 and 500 others failed"),
            ("crash", ""),
        ];
        let now = "2026-12-25T06:00:00Z[UTC]".parse().unwrap();
        for (class, message) in table {
            assert_eq!(Trouble::described(message).class(&now).name(), class, "{message}");
        }
    }

    #[test]
    fn a_users_pattern_is_anchored_to_lines() {
        let patterns = ["(".to_owned(), "^slow down$".to_owned()];
        assert!(matches_any(&patterns, "first\nslow down\nlast"));
        assert!(!matches_any(&patterns, "do not slow down"));
    }
}
