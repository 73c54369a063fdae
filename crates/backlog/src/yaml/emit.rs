//! Writes values as YAML that any reader takes for the same text.
//!
//! Block output is not indented and has no final newline; the caller fits it into a file.

use std::fmt::Write;

use serde_json::Value;

use crate::diagnostic::is_hidden;

/// The longest list that is written on its key's line.
const SHORT_LIST: usize = 60;

/// The syntax that the surrounding text calls for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Block,
    Flow,
    Json,
}

/// An item of a block list, dash included.
pub(crate) fn block_item(value: &Value) -> String {
    match value {
        Value::Object(map) if !map.is_empty() => {
            let entries: Vec<_> =
                map.iter().map(|(key, value)| entry(key, value, Syntax::Block)).collect();
            format!("- {}", indent(&entries.join("\n"), "  "))
        }
        value => format!("-{}", after_colon(value, Syntax::Block)),
    }
}

/// A key and its value.
pub(crate) fn entry(key: &str, value: &Value, syntax: Syntax) -> String {
    format!("{}:{}", scalar(key, syntax), after_colon(value, syntax))
}

/// All that follows a key's colon.
pub(crate) fn after_colon(value: &Value, syntax: Syntax) -> String {
    let below = |lines: Vec<String>| indent(&format!("\n{}", lines.join("\n")), "  ");
    match value {
        _ if syntax != Syntax::Block => format!(" {}", inline(value, syntax)),
        Value::String(text) if suits_literal_block(text) => indent(&format!(" |\n{text}"), "  "),
        Value::Array(items) if !is_short(items) => below(items.iter().map(block_item).collect()),
        Value::Object(map) if !map.is_empty() => {
            below(map.iter().map(|(key, value)| entry(key, value, syntax)).collect())
        }
        value => format!(" {}", inline(value, syntax)),
    }
}

/// A value on one line.
pub(crate) fn inline(value: &Value, syntax: Syntax) -> String {
    let inner = if syntax == Syntax::Json { syntax } else { Syntax::Flow };
    match value {
        Value::String(text) => scalar(text, syntax),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| inline(item, inner)).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(map) => {
            let entries: Vec<_> = map.iter().map(|(key, value)| entry(key, value, inner)).collect();
            format!("{{{}}}", entries.join(", "))
        }
        other => other.to_string(),
    }
}

/// Puts `margin` before every line but the first, leaving empty lines empty.
pub(crate) fn indent(text: &str, margin: &str) -> String {
    let mut lines = text.split('\n');
    let mut result = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        result.extend(["\n", if line.is_empty() { "" } else { margin }, line]);
    }
    result
}

fn is_short(items: &[Value]) -> bool {
    let length = |item: &Value| {
        item.as_str().filter(|text| !text.contains(char::is_whitespace)).map(|text| text.len() + 2)
    };
    items.iter().map(length).sum::<Option<usize>>().is_some_and(|total| total <= SHORT_LIST)
}

fn suits_literal_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text.contains(|c| is_hidden(c) && c != '\n' && c != '\t')
}

fn scalar(text: &str, syntax: Syntax) -> String {
    if syntax != Syntax::Json && can_be_plain(text, syntax) {
        return text.to_owned();
    }
    if syntax != Syntax::Json && text.contains(['"', '\\']) && !text.contains(is_hidden) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    // JSON's escapes are YAML's too, but JSON leaves some characters bare that YAML forbids.
    let mut escaped = String::new();
    for c in Value::from(text).to_string().chars() {
        if !is_hidden(c) {
            escaped.push(c);
            continue;
        }
        for unit in c.encode_utf16(&mut [0; 2]) {
            let _ = write!(escaped, "\\u{unit:04x}");
        }
    }
    escaped
}

/// Errs towards quotes: older YAML readers take many words and digits for other types.
fn can_be_plain(text: &str, syntax: Syntax) -> bool {
    const TYPED_WORDS: [&str; 11] =
        ["true", "false", "yes", "no", "on", "off", "y", "n", "null", ".inf", ".nan"];
    let start = text.strip_prefix('.').unwrap_or(text);
    start.starts_with(|c: char| c.is_alphabetic() || c == '/')
        && !TYPED_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
        && !text.ends_with(|c: char| c == ':' || c.is_whitespace())
        && !text.contains(is_hidden)
        && !text.contains(": ")
        && !text.contains(" #")
        && (syntax == Syntax::Block || !text.contains([',', '[', ']', '{', '}', ':', '?']))
}
