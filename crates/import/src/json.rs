//! JSON as people and agents leave it: with comments, trailing commas, and ids like `1.10`.

use std::ops::Range;

use loopdex_backlog::Severity;
use loopdex_backlog::yaml::{MAX_NODES, Source};
use serde_json::Value;

use crate::Result;
use crate::found::{Document, too_large};

/// Each takes hundreds of bytes once it is parsed, however little it holds.
const MAX_COLLECTIONS: usize = 200_000;

/// Every top-level value: one for plain JSON, many for JSON Lines or pages from `gh`.
///
/// Numbers become text as typed, except that `12.0` is `12`.
///
/// A repeated key is an error, because it most often means that two
/// tasks have run together, and the first would vanish.
pub(crate) fn parse(document: &Document) -> Result<Vec<Value>> {
    let tokens = || Tokens { text: &document.text, at: 0 };
    let strict = strict_text(document, tokens())?;
    let values = serde_json::Deserializer::from_str(&strict).into_iter();
    let values: Vec<Value> = values.collect::<serde_json::Result<_>>().map_err(|error| {
        let lines = document.text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let line_start = lines.map(str::len).sum::<usize>();
        let at = source_offset(document, line_start, error.column());
        let cause = error.to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        let hint = match &document.text[line_start..] {
            line if line.starts_with("<<<<<<<") => "resolve the merge conflict",
            _ if error.is_eof() => "the file is cut short; export it again, or close the brackets",
            _ if cause.contains("recursion") => "it nests too deeply to be a task file",
            _ => "look for a missing comma, quote or bracket here or just before",
        };
        problem(document, at..at, &format!("invalid JSON: {cause}"), hint)
    })?;
    match repeated_key(tokens()) {
        Some(key) => {
            let hint = "keep one of the two; if a new task starts here, put `}, {` before it";
            Err(problem(document, key, "this key is repeated", hint))
        }
        None => Ok(values),
    }
}

fn problem(document: &Document, span: Range<usize>, message: &str, hint: &str) -> crate::Error {
    let source = Source::new(&document.name, document.text.as_str());
    source.diagnostic(span, Severity::Error, message, hint).into()
}

/// The same data as standard JSON, line for line.
fn strict_text(document: &Document, tokens: Tokens) -> Result<String> {
    let mut strict = String::with_capacity(document.text.len());
    let (mut values, mut collections, mut last_comma) = (0, 0, None);
    for (_, token) in tokens {
        if matches!(token, "]" | "}")
            && let Some(at) = last_comma
        {
            strict.replace_range(at..=at, " ");
        }
        if !is_filler(token) {
            last_comma = (token == ",").then_some(strict.len());
            values += usize::from(!matches!(token, "," | ":" | "]" | "}"));
        }
        if values > MAX_NODES {
            return Err(too_large(&document.name, format!("{MAX_NODES} keys and values")));
        }
        collections += usize::from(matches!(token, "[" | "{"));
        if collections > MAX_COLLECTIONS {
            return Err(too_large(&document.name, format!("{MAX_COLLECTIONS} lists and objects")));
        }
        write_strictly(token, &mut strict);
    }
    Ok(strict)
}

fn write_strictly(token: &str, strict: &mut String) {
    if is_filler(token) {
        strict.extend(token.chars().map(|c| if c == '\n' { c } else { ' ' }));
    } else if matches!(token, "NaN" | "Infinity" | "-Infinity") {
        strict.push_str("null");
    } else if token.starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
        strict.extend(["\"", token.strip_suffix(".0").unwrap_or(token), "\""]);
    } else if token.contains('\t') || token.contains("\\u") {
        strict.push_str(&without_lone_surrogates(token).replace('\t', "\\t"));
    } else {
        strict.push_str(token);
    }
}

/// JavaScript writes half an emoji where it has cut a text short.
fn without_lone_surrogates(string: &str) -> String {
    let unit =
        |at: usize| u16::from_str_radix(string.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut at) = (string.to_owned(), 0);
    while let Some(byte) = string.as_bytes().get(at) {
        at += match (byte, unit(at), unit(at + 6)) {
            (b'\\', Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 12,
            (b'\\', Some(0xd800..=0xdfff), _) => {
                mended.replace_range(at..at + 6, "\\ufffd");
                6
            }
            (b'\\', ..) => 2,
            _ => 1,
        };
    }
    mended
}

/// Where a column of the strict text is in the document.
fn source_offset(document: &Document, line_start: usize, column: usize) -> usize {
    let mut strict = String::new();
    for (at, token) in (Tokens { text: &document.text, at: line_start }) {
        write_strictly(token, &mut strict);
        if strict.len() >= column {
            return at;
        }
    }
    document.text.len()
}

fn is_filler(token: &str) -> bool {
    token.starts_with(char::is_whitespace) || token.starts_with("//") || token.starts_with("/*")
}

/// The first key that an object has twice with different values. The text must be valid.
fn repeated_key(tokens: Tokens) -> Option<Range<usize>> {
    let mut objects = Vec::new();
    let mut tokens = tokens.filter(|(_, token)| !is_filler(token)).peekable();
    let (mut key_at, mut key) = (0, "");
    while let Some((at, token)) = tokens.next() {
        match token {
            "{" => objects.push(std::collections::HashMap::new()),
            "}" => drop(objects.pop()),
            ":" => {
                let value = tokens.peek()?.1;
                let earlier = objects.last_mut()?.insert(key, value);
                if earlier.is_some_and(|earlier| earlier != value || matches!(value, "[" | "{")) {
                    return Some(key_at..key_at + key.len());
                }
            }
            _ => (key_at, key) = (at, token),
        }
    }
    None
}

/// Strings, words, comments, runs of white space and single signs, each with its offset.
struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Iterator for Tokens<'a> {
    type Item = (usize, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        let rest = &self.text[self.at..];
        let is_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '+');
        let length = match rest.chars().next()? {
            '"' => {
                let mut is_escaped = false;
                let end = rest.bytes().skip(1).position(|byte| {
                    let ends = byte == b'"' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    ends
                });
                end.map(|end| end + 2)
            }
            '/' if rest.starts_with("//") => rest.find('\n'),
            '/' if rest.starts_with("/*") => rest[2..].find("*/").map(|end| end + 4),
            c if c.is_whitespace() => rest.find(|c: char| !c.is_whitespace()),
            c if is_word(c) => rest.find(|c| !is_word(c)),
            c => Some(c.len_utf8()),
        };
        let (start, token) = (self.at, &rest[..length.unwrap_or(rest.len())]);
        self.at += token.len();
        Some((start, token))
    }
}
