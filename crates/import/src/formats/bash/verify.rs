//! Tells verify commands from the criteria that they stand among.

use loopdex_backlog::Task;

use crate::commands::{code_spans, commands, inline_commands};
use crate::found::{Found, fold, quote};
use crate::markdown::{self, Kind, Line};

/// What counts as a command after `verify:`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Commands {
    /// Any text, since the Bash LoopDex ran it.
    AsTyped,
    /// Only code. In other lists, the word starts a sentence as often as a command.
    InBackticks,
}

impl Commands {
    /// Whether `text`, and the lines `below` it, are commands. `before` leads up to the `verify:`.
    pub(super) fn include(self, before: &str, text: &str, below: &[Line]) -> bool {
        let is_by_hand = ["manually", "visually"].iter().any(|word| fold(before).ends_with(word));
        let is_code =
            |line: &Line| !(line.is_item() || line.kind == Kind::Text) || is_only_code(line.text);
        self == Self::AsTyped && !is_by_hand || is_only_code(text) && below.iter().all(is_code)
    }
}

/// Whether every word stands in backticks.
fn is_only_code(text: &str) -> bool {
    fold(text) == fold(&code_spans(text).concat()) && (text.is_empty() || text.contains('`'))
}

/// Criteria and verify commands stand in one list.
pub(super) fn read_criteria(
    mut lines: &[Line],
    style: Commands,
    task: &mut Task,
    found: &mut Found,
) {
    let mut criteria = Vec::new();
    while let Some((line, rest)) = lines.split_first() {
        let verify = verify_in(line.text).filter(|_| !line.is_code_or_comment());
        let has_list = verify.is_some_and(|(_, text)| text.is_empty());
        let below = &rest[..if has_list { markdown::nested(lines) } else { 0 }];
        lines = &rest[below.len()..];
        match verify {
            Some((before, text)) if style.include(before, text, below) => {
                task.verify.extend(commands(below));
                let bare = below
                    .iter()
                    .filter(|line| line.kind == Kind::Text && !line.text.starts_with('`'));
                task.verify.extend(bare.map(|line| line.text.to_owned()));
                task.verify.extend(inline_commands(text));
                if !matches!(&*fold(before), "" | "verifywith" | "run") {
                    criteria.push(*line);
                }
            }
            Some(_) => {
                let text = quote(line.text);
                found.note_on(
                    task,
                    format!("{text} is a criterion; a command needs backticks and no other words"),
                );
                criteria.push(*line);
                criteria.extend(below);
            }
            None => criteria.push(*line),
        }
    }
    task.criteria.extend(markdown::points(&criteria));
}

/// The text before and after `verify:`, in any letter case.
pub(super) fn verify_in(text: &str) -> Option<(&str, &str)> {
    let lower = text.to_ascii_lowercase();
    let (at, word) =
        ["verify:", "verify**:"].iter().filter_map(|word| Some((lower.find(word)?, word))).min()?;
    let (before, after) = (&text[..at], &text[at + word.len()..]);
    if before.matches('`').count() % 2 == 0 {
        let is_bold = before.ends_with("**");
        let after = after.strip_prefix("**").filter(|_| is_bold).unwrap_or(after);
        return Some((before.trim_end_matches('*'), after.trim()));
    }
    // Within backticks it counts only as their first word: `npm run verify:all` is a mere mention.
    let before = before.strip_suffix('`')?;
    Some((before, after.split('`').next().unwrap_or_default().trim()))
}
