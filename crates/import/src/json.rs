//! JSON as people and agents leave it: with comments, trailing commas, and ids like `1.10`.

use std::borrow::Cow;
use std::ops::Range;

use jsonc_parser::common::Ranged;
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::tokens::Token;
use jsonc_parser::{ParseOptions, ParseStringErrorKind, Scanner, ast, parse_to_ast};
use loopdex_backlog::Severity;
use loopdex_backlog::yaml::{MAX_NODES, Source};
use serde_json::{Map, Value};

use crate::found::{Document, fold, too_large};
use crate::record::DEPENDENCY_KEYS;
use crate::{Error, Result};

/// Each takes hundreds of bytes once it is parsed, however little it holds.
const MAX_COLLECTIONS: usize = 200_000;
const MAX_DEPTH: usize = 128;

/// Every top-level value: one for plain JSON, many for JSON Lines or pages from `gh`.
///
/// Numbers become text as typed, except that `12.0` is `12`. A repeated key is an error, because it
/// most often means that two tasks have run together, and the first would vanish.
pub(crate) fn parse(document: &Document) -> Result<Vec<Value>> {
    let text = without_lone_surrogates(&document.text);
    // A missing comma may be all that is left of a lost line, and bare keys are YAML's.
    let options = ParseOptions {
        allow_missing_commas: false,
        allow_loose_object_property_names: false,
        ..ParseOptions::default()
    };
    let mut values = Vec::new();
    for span in top_level_spans(document, &text)? {
        let part = Part { document, start: span.start };
        let parsed = parse_to_ast(&text[span], &Default::default(), &options);
        if let Some(value) = parsed.map_err(|error| part.invalid(&error))?.value {
            values.push(part.convert(value)?);
        }
    }
    Ok(values)
}

/// The parser takes one value at a time. The limits are checked here, before it builds anything.
fn top_level_spans(document: &Document, text: &str) -> Result<Vec<Range<usize>>> {
    let (whole, mut scanner) =
        (Part { document, start: 0 }, Scanner::new(text, &Default::default()));
    let (mut spans, mut start, mut depth, mut values, mut collections) = (Vec::new(), 0, 0, 0, 0);
    // The parser meets a scanner's error too, unless it finds an earlier one.
    while let Ok(Some(token)) = scanner.scan() {
        match token {
            Token::Comma | Token::Colon | Token::CommentLine(_) | Token::CommentBlock(_) => {
                continue;
            }
            Token::OpenBrace | Token::OpenBracket => {
                (depth, values, collections) = (depth + 1, values + 1, collections + 1);
            }
            Token::CloseBrace | Token::CloseBracket => depth = usize::saturating_sub(depth, 1),
            _ => values += 1,
        }
        if values > MAX_NODES {
            return Err(too_large(&document.name, format!("{MAX_NODES} keys and values")));
        } else if collections > MAX_COLLECTIONS {
            return Err(too_large(&document.name, format!("{MAX_COLLECTIONS} lists and objects")));
        } else if depth > MAX_DEPTH {
            let (at, hint) = (scanner.token_start(), "it nests too deeply to be a task file");
            return Err(whole.problem(at..at, "invalid JSON: too many open brackets", hint));
        } else if depth == 0 {
            spans.push(start..scanner.token_end());
            start = scanner.token_end();
        }
    }
    spans.push(start..text.len());
    Ok(spans)
}

/// One top-level value of a document.
struct Part<'a> {
    document: &'a Document,
    start: usize,
}

impl Part<'_> {
    fn convert(&self, value: ast::Value) -> Result<Value> {
        Ok(match value {
            ast::Value::NullKeyword(_) => Value::Null,
            ast::Value::BooleanLit(flag) => flag.value.into(),
            ast::Value::StringLit(string) => string.value.into(),
            ast::Value::NumberLit(ast::NumberLit { value, .. }) => {
                value.strip_suffix(".0").unwrap_or(value).into()
            }
            ast::Value::Array(list) => {
                list.elements.into_iter().map(|item| self.convert(item)).collect::<Result<_>>()?
            }
            ast::Value::Object(object) => self.convert_object(object)?.into(),
        })
    }

    fn convert_object(&self, object: ast::Object) -> Result<Map<String, Value>> {
        let mut map = Map::new();
        for ast::ObjectProp { name, value, .. } in object.properties {
            let (span, key) = (name.start()..name.end(), name.into_string());
            // A data frame writes `NaN` for an empty cell. A lost dependency deserves a note.
            let is_blank = matches!(&value, ast::Value::NumberLit(number)
                if number.value.ends_with("NaN") || number.value.ends_with("Infinity"))
                && !DEPENDENCY_KEYS.contains(&&*fold(&key));
            let value = if is_blank { Value::Null } else { self.convert(value)? };
            if map.get(&key).is_some_and(|earlier| *earlier != value) {
                let hint = "keep one of the two; if a new task starts here, put `}, {` before it";
                return Err(self.problem(span, "this key is repeated", hint));
            }
            map.insert(key, value);
        }
        Ok(map)
    }

    fn invalid(&self, error: &ParseError) -> Error {
        use ParseErrorKind::{UnterminatedArray, UnterminatedCommentBlock, UnterminatedObject};

        let text = self.document.text.get(self.start..).unwrap_or_default();
        let rest = text.get(error.range().start..).unwrap_or_default().trim_start();
        let hint = match error.kind() {
            _ if rest.starts_with("<<<<<<<") => "resolve the merge conflict",
            kind if rest.is_empty()
                || matches!(
                    kind,
                    UnterminatedArray
                        | UnterminatedObject
                        | UnterminatedCommentBlock
                        | ParseErrorKind::String(ParseStringErrorKind::UnterminatedStringLiteral)
                ) =>
            {
                "the file is cut short; export it again, or close the brackets"
            }
            _ => "look for a missing comma, quote or bracket here or just before",
        };
        let (at, cause) = (text.len() - rest.len(), error.kind().to_string().to_lowercase());
        self.problem(at..at, &format!("invalid JSON: {cause}"), hint)
    }

    fn problem(&self, span: Range<usize>, message: &str, hint: &str) -> Error {
        let source = Source::new(&self.document.name, self.document.text.as_str());
        let span = self.start + span.start..self.start + span.end;
        source.diagnostic(span, Severity::Error, message, hint).into()
    }
}

/// JavaScript writes half an emoji where it has cut a text short. Every offset stays the same.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut next) = (Cow::Borrowed(text), 0);
    for (at, _) in text.match_indices('\\') {
        next = match (unit(at), unit(at + 6)) {
            _ if at < next => continue,
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => at + 12,
            (Some(0xd800..=0xdfff), _) => {
                mended.to_mut().replace_range(at..at + 6, "\\ufffd");
                at + 6
            }
            _ => at + 2,
        };
    }
    mended
}
