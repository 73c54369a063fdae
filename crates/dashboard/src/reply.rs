//! Turns a result into JSON that holds no secret and hides no character.

use std::borrow::Cow;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use loopdex_secrets::{Secrets, printable, revealed};
use serde_json::{Value, json};

pub(crate) type Reply<T = Value> = Result<T, Refusal>;

/// Why a request was not carried out.
#[derive(Debug)]
pub(crate) struct Refusal {
    status: StatusCode,
    message: String,
}

impl Refusal {
    pub(crate) fn missing(message: impl Into<String>) -> Self {
        Self { status: StatusCode::NOT_FOUND, message: message.into() }
    }

    pub(crate) fn conflict(message: impl Into<String>) -> Self {
        Self { status: StatusCode::CONFLICT, message: message.into() }
    }
}

/// The other crates' errors name their cause and their fix.
impl<E: std::error::Error> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self::conflict(error.to_string())
    }
}

pub(crate) fn send(secrets: &Secrets, reply: Reply) -> Response {
    let (status, mut value) = match reply {
        Ok(value) => (StatusCode::OK, value),
        Err(Refusal { status, message }) => (status, json!({ "error": message })),
    };
    clean(secrets, &mut value);
    (status, Json(value)).into_response()
}

/// Whether the page would get this value unchanged.
pub(crate) fn is_shown_as_is(secrets: &Secrets, value: &Value) -> bool {
    let mut cleaned = value.clone();
    clean(secrets, &mut cleaned);
    cleaned == *value
}

fn clean(secrets: &Secrets, value: &mut Value) {
    let mut pending = vec![&mut *value];
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => reveal(secrets, text),
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => pending.extend(members.values_mut()),
            _ => {}
        }
    }
    secrets.redact_json(value);
}

/// Spells out control characters, since a command that a person approves must lose no part. The
/// exception is an escape that splits a credential, which only its removal lets the redactor see.
fn reveal(secrets: &Secrets, text: &mut String) {
    if matches!(printable(text), Cow::Borrowed(_)) {
        return;
    }
    let redacted = secrets.redact(text);
    let joined = printable(&redacted.replace("\r\n", "\n")).into_owned();
    let splits_a_secret = secrets.redact(&joined) != joined;
    *text = if splits_a_secret { joined } else { printable(&revealed(&redacted)).into_owned() };
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cleaned(text: &str) -> Value {
        let secrets = Secrets::from_env([("API_TOKEN".into(), "q7Zp2Lx9".repeat(3))]);
        let mut value = json!({ "list": [text] });
        clean(&secrets, &mut value);
        value["list"][0].take()
    }

    #[test]
    fn a_command_cannot_hide_in_an_escape_or_be_reordered() {
        assert_eq!(cleaned("make \x1b]; ./hidden \x07"), "make <U+001B>]; ./hidden <U+0007>");
        assert_eq!(cleaned("a\u{202e}b\r\n"), "a<U+202E>b\n");
    }

    #[test]
    fn an_escape_does_not_carry_a_credential_past_the_redactor() {
        let split = format!("{0}\x1b[0m{0}{0}", "q7Zp2Lx9");
        assert_eq!(cleaned(&split), loopdex_secrets::MASK);
    }
}
