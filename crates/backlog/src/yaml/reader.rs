//! Typed values from the tree, with a diagnostic for each that cannot be read.

use std::collections::HashSet;
use std::time::Duration;

use super::node::same_word;
use super::syntax_error::QUOTE_IT;
use super::{Entry, Node, Source, Span, Style};
use crate::diagnostic::{Diagnostic, Severity, quoted};
use crate::duration::parse_duration;

/// Bounds the memory that a file of nothing but mistakes can take.
const MAX_DIAGNOSTICS: usize = 50_000;

/// Reads typed values, and collects what is wrong.
///
/// A getter gives `None` for a blank value, silently, and for a wrong one, with an error. `name`
/// is the key to mention in that error.
#[derive(Debug)]
pub struct Reader<'a> {
    source: &'a Source,
    pub(crate) diagnostics: Vec<Diagnostic>,
    overflowed: bool,
}

/// The known keys that a map has.
#[derive(Debug, Clone, Default)]
pub struct Fields<'n>(Vec<(&'static str, &'n Entry)>);

impl<'n> Fields<'n> {
    /// A key's value, which may be null.
    pub fn get(&self, name: &str) -> Option<&'n Node> {
        self.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    /// Each key, in its proper spelling, with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &'n Node)> {
        self.0.iter().map(|(name, entry)| (*name, &entry.value))
    }
}

impl<'a> Reader<'a> {
    /// A reader for nodes that were parsed from `source`.
    pub fn new(source: &'a Source) -> Self {
        Self { source, diagnostics: Vec::new(), overflowed: false }
    }

    /// A reader that spends no time on diagnostics, for when only the values matter.
    pub(crate) fn quiet(source: &'a Source) -> Self {
        Self { overflowed: true, ..Self::new(source) }
    }

    /// Whether further findings are dropped.
    pub(crate) fn is_full(&self) -> bool {
        self.overflowed
    }

    /// The file being read.
    pub fn source(&self) -> &'a Source {
        self.source
    }

    /// All that was found, in file order.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.diagnostics.sort_by_key(|found| (found.line, found.column));
        if self.overflowed {
            let message = format!("the file has more than {MAX_DIAGNOSTICS} problems");
            let hint = "mend those above, then check it again";
            self.diagnostics.push(Diagnostic::error(self.source.name(), message, hint));
        }
        self.diagnostics
    }

    /// Records an error at a node.
    pub fn error(&mut self, node: &Node, message: impl Into<String>, hint: impl Into<String>) {
        self.report(node.span(), Severity::Error, message.into(), hint.into());
    }

    /// Records a warning at a node.
    pub fn warning(&mut self, node: &Node, message: impl Into<String>, hint: impl Into<String>) {
        self.report(node.span(), Severity::Warning, message.into(), hint.into());
    }

    pub(crate) fn report(&mut self, span: Span, severity: Severity, message: String, hint: String) {
        if !self.overflowed && self.diagnostics.len() < MAX_DIAGNOSTICS {
            self.diagnostics.push(self.source.diagnostic(span, severity, message, hint));
        } else {
            self.overflowed = true;
        }
    }

    /// The entries of a map whose keys the user chooses. A repeated key is an error, and the first
    /// counts. `what` names the map in a message.
    pub fn entries<'n>(&mut self, node: &'n Node, what: &str) -> Vec<&'n Entry> {
        let mut seen = HashSet::new();
        let mut entries = self.map(node, what);
        entries.retain(|entry| {
            let is_first = seen.insert(entry.name());
            if !is_first {
                self.repeated(entry);
            }
            is_first
        });
        entries
    }

    /// The `known` keys of a map, in any letter case. A repeated key is an error, and so is an
    /// unknown one, unless it starts with `x-`, is `$schema`, or only holds anchors for later use.
    pub fn fields<'n>(&mut self, node: &'n Node, what: &str, known: &[&'static str]) -> Fields<'n> {
        self.fields_with_synonyms(node, what, known, &[])
    }

    /// Like [`Reader::fields`]. For an unknown key that is the first of a pair in `synonyms`, the
    /// hint suggests the second.
    pub fn fields_with_synonyms<'n>(
        &mut self,
        node: &'n Node,
        what: &str,
        known: &[&'static str],
        synonyms: &[(&str, &'static str)],
    ) -> Fields<'n> {
        let mut fields = Fields::default();
        for entry in self.map(node, what) {
            let name = entry.name();
            match known.iter().find(|known| entry.is(known)) {
                Some(known) if fields.get(known).is_some() => self.repeated(entry),
                Some(known) => fields.0.push((known, entry)),
                None if name.starts_with("x-") || name == "$schema" || self.overflowed => {}
                None => {
                    let synonym = synonyms.iter().find(|(other, _)| entry.is(other));
                    let meant =
                        synonym.map(|pair| pair.1).or_else(|| nearest(name, known.iter().copied()));
                    // A misspelt key is still a mistake when its value has an anchor.
                    if meant.is_some() || !entry.value.holds_anchor() {
                        self.unknown(entry, what, meant, known);
                    }
                }
            }
        }
        fields
    }

    fn map<'n>(&mut self, node: &'n Node, what: &str) -> Vec<&'n Entry> {
        if node.as_map().is_none() && !node.is_blank() {
            let message = format!("{what} must be a map of keys and values, not {}", node.kind());
            self.error(node, message, "write `key: value` lines, with a space after each colon");
        }
        self.check_merges(node);
        node.entries()
    }

    fn check_merges(&mut self, node: &Node) {
        let merges = node.as_map().unwrap_or_default().iter().filter(|entry| entry.is_merge());
        for merged in merges.flat_map(|merge| merge.value.items()) {
            if merged.as_map().is_none() {
                let message = format!("`<<` merges a map, not {}", merged.kind());
                self.error(merged, message, "write `<<: *name`, where `&name` marks a map");
            }
            self.check_merges(merged);
        }
    }

    fn repeated(&mut self, entry: &Entry) {
        let message = format!("duplicate key {}", quoted(entry.name()));
        let hint = "keep one of the two; if a new list item starts here, it needs a `- `";
        self.error(&entry.key, message, hint);
    }

    fn unknown(&mut self, entry: &Entry, what: &str, meant: Option<&str>, known: &[&str]) {
        let hint = match meant {
            _ if entry.name().starts_with("//") => "start a comment with `#`, not `//`".to_owned(),
            _ if entry.name().contains(':') => "put a space after the colon".to_owned(),
            _ if entry.name().starts_with(['\u{a0}', '\u{3000}']) => {
                "indent with plain spaces, not no-break or wide ones".to_owned()
            }
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("the keys are {}; start a key of your own with `x-`", known.join(", ")),
        };
        self.error(&entry.key, format!("unknown key {} in {what}", quoted(entry.name())), hint);
    }

    /// A scalar as typed, without white space at its ends.
    pub fn text(&mut self, node: &Node, name: &str) -> Option<String> {
        self.scalar(node, name).map(str::to_owned)
    }

    fn scalar<'n>(&mut self, node: &'n Node, name: &str) -> Option<&'n str> {
        if node.as_str().is_none() && !node.is_null() {
            let hint = match (node.style, node.as_map()) {
                (Style::Flow, _) => format!("if the brackets are part of the text, {QUOTE_IT}"),
                (_, Some(_)) => format!("YAML reads `: ` as the start of a map, so {QUOTE_IT}"),
                _ => "write one value; for several lines of text, start with `|`".to_owned(),
            };
            self.error(node, format!("`{name}` needs text here, not {}", node.kind()), hint);
        }
        node.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    /// A list of texts, or a single one. The items are those of [`Node::items`].
    pub fn list(&mut self, node: &Node, name: &str) -> Vec<String> {
        node.items().filter_map(|item| self.text(item, name)).collect()
    }

    /// A scalar, converted by `parse`, whose error is the hint.
    pub fn parsed<T>(
        &mut self,
        node: &Node,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Option<T> {
        let text = self.scalar(node, name)?;
        let refuse = |hint| self.error(node, format!("`{name}` cannot be {}", quoted(text)), hint);
        parse(text).map_err(refuse).ok()
    }

    /// True or false, as [`parse_bool`] reads them.
    pub fn boolean(&mut self, node: &Node, name: &str) -> Option<bool> {
        self.parsed(node, name, |text| parse_bool(text).ok_or("write true or false".to_owned()))
    }

    /// A whole number in decimal. `2.0` and `1_000` count.
    pub fn integer(&mut self, node: &Node, name: &str) -> Option<i64> {
        self.parsed(node, name, |text| {
            // Not `1.000`, which is a thousand in much of the world.
            let digits = text.strip_suffix(".0").unwrap_or(text).replace('_', "");
            digits.parse().map_err(|_| "write a whole number, such as 2".to_owned())
        })
    }

    /// A duration, as [`parse_duration`] reads it.
    pub fn duration(&mut self, node: &Node, name: &str) -> Option<Duration> {
        self.parsed(node, name, parse_duration)
    }

    /// The value that goes with one of a few words, in any letter case.
    pub fn choice<T: Copy>(&mut self, node: &Node, name: &str, words: &[(&str, T)]) -> Option<T> {
        self.parsed(node, name, |text| {
            let found = words.iter().find(|(word, _)| same_word(word, text));
            found.map(|(_, value)| *value).ok_or_else(|| {
                let all = words.iter().map(|(word, _)| *word);
                match nearest(text, all.clone()) {
                    Some(word) => format!("did you mean `{word}`?"),
                    None => format!("write one of {}", all.collect::<Vec<_>>().join(", ")),
                }
            })
        })
    }
}

/// Reads true, yes, on, y or 1, and their opposites, in any letter case.
pub fn parse_bool(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "y" | "1" => Some(true),
        "false" | "no" | "off" | "n" | "0" => Some(false),
        _ => None,
    }
}

/// The candidate that `word` is most likely a slip for, if any is close.
pub fn nearest<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    const LONGEST_WORD: usize = 128;
    if word.len() > LONGEST_WORD {
        return None;
    }
    let word = word.to_lowercase();
    let allowed = word.chars().count().div_ceil(3).min(3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}
