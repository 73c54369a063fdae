//! The tree that a YAML file parses into.

use std::collections::HashSet;
use std::sync::Arc;

/// A range of bytes in a [`Source`](super::Source)'s text.
pub type Span = std::ops::Range<usize>;

/// A scalar, list or map, and its place in the text. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Node {
    pub(super) content: Content,
    pub(super) start: u32,
    pub(super) end: u32,
    pub(crate) style: Style,
    /// The number of the anchor that it has or, for an alias, refers to; 0 for none.
    pub(crate) anchor: u32,
}

#[derive(Debug, Clone)]
pub(super) enum Content {
    Null,
    Text(Arc<str>),
    List(Arc<[Node]>),
    Map(Arc<[Entry]>),
}

/// How a node is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// Not at all, as after `key:`.
    Omitted,
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// Laid out by indentation; for a scalar, after `|` or `>`.
    Block,
    /// In brackets or braces.
    Flow,
    /// As `*name`. The span is the alias's, and the children's spans are the original's.
    Alias,
}

/// A key and its value.
#[derive(Debug, Clone)]
pub struct Entry {
    /// The key.
    pub key: Node,
    /// The value.
    pub value: Node,
}

impl Entry {
    /// The key as typed; empty if it is not text.
    pub fn name(&self) -> &str {
        self.key.as_str().unwrap_or_default()
    }

    /// Whether the key is `name`, whatever its letter case, and with `-` or a space for `_`.
    pub fn is(&self, name: &str) -> bool {
        same_word(self.name().trim(), name)
    }

    /// Whether it is a `<<` that brings in the keys of other maps.
    pub(crate) fn is_merge(&self) -> bool {
        self.key.style == Style::Plain && self.name() == "<<"
    }

    /// From the key to the end of the value.
    pub fn span(&self) -> Span {
        self.key.span().start..self.value.span().end
    }
}

/// Compares without regard to letter case, and with `-`, `_` and a space alike.
pub(super) fn same_word(a: &str, b: &str) -> bool {
    let fold =
        |byte: u8| if matches!(byte, b'-' | b' ') { b'_' } else { byte.to_ascii_lowercase() };
    a.len() == b.len() && a.bytes().map(fold).eq(b.bytes().map(fold))
}

impl Node {
    pub(super) fn new(content: Content, span: Span, style: Style) -> Self {
        // The parser refuses text that is too long for these.
        let (start, end) = (span.start.min(span.end) as u32, span.end as u32);
        Self { content, start, end, style, anchor: 0 }
    }

    /// Where it is written.
    pub fn span(&self) -> Span {
        self.start as usize..self.end as usize
    }

    /// Whether it is left empty, or is an unquoted `~` or `null`.
    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Null)
    }

    /// Whether it is null, or nothing but white space.
    pub fn is_blank(&self) -> bool {
        self.is_null() || self.as_str().is_some_and(|text| text.trim().is_empty())
    }

    /// A scalar's text as typed, without its quotes.
    pub fn as_str(&self) -> Option<&str> {
        if let Content::Text(text) = &self.content { Some(text) } else { None }
    }

    /// A list's items.
    pub fn as_list(&self) -> Option<&[Self]> {
        if let Content::List(items) = &self.content { Some(items) } else { None }
    }

    /// A map's entries as written, with any repeated keys and `<<`. See [`Node::entries`].
    pub fn as_map(&self) -> Option<&[Entry]> {
        if let Content::Map(entries) = &self.content { Some(entries) } else { None }
    }

    /// A list's items, or else the node itself, without the blank ones.
    pub fn items(&self) -> impl Iterator<Item = &Self> {
        self.as_list().unwrap_or(std::slice::from_ref(self)).iter().filter(|item| !item.is_blank())
    }

    /// A map's own entries, then those that `<<` adds. Empty for anything but a map.
    pub fn entries(&self) -> Vec<&Entry> {
        let written = self.as_map().unwrap_or_default();
        let mut entries: Vec<&Entry> = written.iter().filter(|entry| !entry.is_merge()).collect();
        if entries.len() < written.len() {
            let folded = |entry: &Entry| entry.name().to_ascii_lowercase().replace(['-', ' '], "_");
            let mut seen: HashSet<String> = entries.iter().map(|entry| folded(entry)).collect();
            let merges = written.iter().filter(|entry| entry.is_merge());
            for map in merges.flat_map(|merge| merge.value.items()) {
                // A key that is repeated within one map stays, so that it can be reported.
                let mut added = map.entries();
                added.retain(|entry| !seen.contains(&folded(entry)));
                seen.extend(added.iter().map(|entry| folded(entry)));
                entries.append(&mut added);
            }
        }
        entries
    }

    /// The value of a map's key, compared as by [`Entry::is`].
    pub fn get(&self, name: &str) -> Option<&Self> {
        self.entries().into_iter().find(|entry| entry.is(name)).map(|entry| &entry.value)
    }

    /// Whether it has an anchor, so that a change to it may show elsewhere.
    pub(crate) fn is_anchored(&self) -> bool {
        self.anchor != 0 && self.style != Style::Alias
    }

    /// Whether it or anything written inside it has an anchor.
    pub(crate) fn holds_anchor(&self) -> bool {
        let mut found = false;
        self.visit(&mut |node| found |= node.is_anchored());
        found
    }

    /// Visits it and all that is written inside it, in file order. Aliases are not followed.
    pub(crate) fn visit<'n>(&'n self, each: &mut impl FnMut(&'n Self)) {
        each(self);
        if self.style == Style::Alias {
            return;
        }
        for item in self.as_list().unwrap_or_default() {
            item.visit(each);
        }
        for entry in self.as_map().unwrap_or_default() {
            entry.key.visit(each);
            entry.value.visit(each);
        }
    }

    /// The same data as JSON, with every scalar as a string.
    pub fn to_json(&self) -> serde_json::Value {
        match &self.content {
            Content::Null => serde_json::Value::Null,
            Content::Text(text) => (**text).into(),
            Content::List(items) => items.iter().map(Self::to_json).collect(),
            Content::Map(_) => {
                self.entries().iter().map(|entry| (entry.name(), entry.value.to_json())).collect()
            }
        }
    }

    /// What it is, for a message.
    pub(crate) fn kind(&self) -> &'static str {
        match self.content {
            Content::Null => "empty",
            Content::Text(_) => "text",
            Content::List(_) => "a list",
            Content::Map(_) => "a map",
        }
    }
}
