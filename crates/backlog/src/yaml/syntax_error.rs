//! Turns the parser's complaints into the slip that a person made, and its fix.

use granit_parser::{ErrorKind, ScanError};

use super::Source;
use super::parse::too_deep;
use crate::diagnostic::{Diagnostic, Severity};

pub(super) const QUOTE_IT: &str = "put the whole value in single quotes: 'like this'";
const LINE_UP: &str = "line up the keys of a map, and the dashes of a list, in one column";

pub(super) fn explain(source: &Source, error: &ScanError) -> Diagnostic {
    let text = source.text();
    let at = text.floor_char_boundary(error.marker().byte_offset().unwrap_or(0));
    if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        return too_deep(source, at..at);
    }
    let start = text[..at].rfind(['\n', '\r']).map_or(0, |end| end + 1);
    let line = text[start..].split(['\n', '\r']).next().unwrap_or_default();
    let (at, (message, hint)) = match stray_line(text, at) {
        Some(found) => found,
        None => (at, cause(error, line, &text[start..at])),
    };
    let message = message.map_or_else(|| format!("invalid YAML: {}", error.info()), str::to_owned);
    source.diagnostic(at..at, Severity::Error, message, hint)
}

/// What is wrong, if the parser's own words will not do, and the fix.
type Advice = (Option<&'static str>, &'static str);

/// A line up to the error's that is surely the cause, even if the parser stumbled later.
fn stray_line(text: &str, error: usize) -> Option<(usize, Advice)> {
    const WIDE_SPACES: [char; 2] = ['\u{a0}', '\u{3000}'];
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let body = line.trim_start_matches(' ');
        let advice = if line.starts_with("<<<<<<< ") {
            Some((
                "the file holds an unresolved merge conflict",
                "resolve it, and remove the markers",
            ))
        } else if line.starts_with("```") {
            Some(("a Markdown code fence is not YAML", "remove the lines that start with ```"))
        } else if body.starts_with(WIDE_SPACES) {
            Some(("this line is indented with no-break or wide spaces", "indent with plain spaces"))
        } else if body.split_once(':').is_some_and(|(_, rest)| rest.starts_with(WIDE_SPACES)) {
            Some(("a no-break or wide space follows this colon", "type a plain space there"))
        } else if line.starts_with("//") {
            Some(("`//` does not start a comment here", "start the comment with `#`, or remove it"))
        } else {
            None
        };
        if let Some((message, hint)) = advice {
            return Some((start, (Some(message), hint)));
        }
        start += line.len();
        if start > error {
            break;
        }
    }
    None
}

/// `line` holds the error, and `before` is its part before the error.
fn cause(error: &ScanError, line: &str, before: &str) -> Advice {
    let indent = &line[..line.len() - line.trim_start_matches([' ', '\t', '-']).len()];
    if indent.contains('\t') {
        return (
            Some("a tab is used for indentation"),
            "YAML allows only spaces: replace the tabs",
        );
    }
    match error.kind() {
        ErrorKind::MappingValueNotAllowed | ErrorKind::InvalidColonPlacement
            if before.contains(": ") =>
        {
            (Some("this value holds `: `, which YAML reads as the start of a map"), QUOTE_IT)
        }
        ErrorKind::MappingValueNotAllowed | ErrorKind::InvalidColonPlacement => (
            Some(
                "this key does not line up with the one above, or the line above is not `key: value`",
            ),
            "line up the keys and put a space after each colon; quote text that holds `: `",
        ),
        ErrorKind::SimpleKeyExpected => (
            Some("a line here is not `key: value`"),
            "put a colon and a space after the key; indent a line that continues a value",
        ),
        ErrorKind::UnknownAnchor | ErrorKind::MissingAnchorOrAliasName => (
            Some(
                "YAML reads a leading `*` or `&` as an alias or anchor, and there is no such anchor",
            ),
            "put a glob or command in single quotes, like '*.rs'; define an anchor before its use",
        ),
        ErrorKind::UnknownQuotedScalarEscape | ErrorKind::InvalidQuotedScalarHexEscape => (
            Some("in double quotes, a backslash starts an escape"),
            "use single quotes, or write each backslash twice",
        ),
        ErrorKind::UnclosedQuotedScalar
        | ErrorKind::InvalidQuotedScalarIndent
        | ErrorKind::DocumentIndicatorInQuotedScalar => {
            (Some("a quote is opened and never closed"), "add the closing quote")
        }
        ErrorKind::InvalidTrailingSingleQuotedScalar
        | ErrorKind::InvalidTrailingDoubleQuotedScalar => (
            Some("text follows the closing quote"),
            "put the whole value in single quotes, and write each ' inside it twice",
        ),
        ErrorKind::UnclosedFlowCollection { .. }
        | ErrorKind::MismatchedFlowCollectionEnd { .. }
        | ErrorKind::MisplacedFlowCollectionEnd
        | ErrorKind::ExpectedFlowSequenceSeparator
        | ErrorKind::ExpectedFlowMappingSeparator => (
            None,
            "close each `[` and `{`, put commas between items, and quote items that hold brackets",
        ),
        ErrorKind::UnexpectedCharacter { character } if character.is_control() => {
            (None, "remove the control character")
        }
        ErrorKind::BomInsideDocument => (None, "remove the invisible character at this place"),
        _ if before.contains(": ") || before.trim_start().starts_with("- ") => (None, QUOTE_IT),
        ErrorKind::UnexpectedCharacter { .. } => (None, QUOTE_IT),
        _ => (None, LINE_UP),
    }
}
