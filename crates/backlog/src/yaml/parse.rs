//! Builds the tree from the parser's events, and enforces the limits as it goes.

use std::collections::HashMap;

use granit_parser::{Event, Parser, ScalarKind, ScalarStyle, StructureStyle};

use super::node::{Content, Entry, Node, Span, Style};
use super::syntax_error::{QUOTE_IT, explain};
use super::{MAX_ANCHORS, MAX_DEPTH, MAX_EXPANDED_BYTES, MAX_NODES, Source};
use crate::diagnostic::{Diagnostic, Problems, Severity, quoted};

/// What to do with an alias whose anchor is not in the text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aliases {
    Resolve,
    AllowUnknown,
}

/// What a node amounts to with its aliases expanded. Aliases share memory, but readers copy.
#[derive(Clone, Copy, Default)]
struct Weight {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

/// A list or map whose end is still to come.
struct Open {
    start: usize,
    style: Style,
    anchor: usize,
    /// Where its children start in [`Builder::finished`].
    first_child: usize,
    is_map: bool,
    total_before: Weight,
    depth: usize,
}

struct Builder<'a> {
    source: &'a Source,
    open: Vec<Open>,
    /// The documents, then the children of each open collection.
    finished: Vec<Node>,
    anchors: HashMap<usize, (Node, Weight)>,
    total: Weight,
}

pub(super) fn parse(source: &Source, aliases: Aliases) -> Result<Node, Problems> {
    let mut builder = Builder {
        source,
        open: Vec::new(),
        finished: Vec::new(),
        anchors: HashMap::new(),
        total: Weight::default(),
    };
    if source.text().len() > MAX_EXPANDED_BYTES {
        return Err(builder.too_much_text(0..0));
    }
    let options = granit_parser::options! {
        emit_comments: false,
        emit_unresolved_aliases: aliases == Aliases::AllowUnknown,
    };
    for event in Parser::new_from_str_with_options(source.text(), options) {
        let (event, span) = event.map_err(|error| explain(source, &error))?;
        builder.take(&event, span)?;
    }
    let mut documents = builder.finished.iter().filter(|document| !document.is_null());
    match (documents.next(), documents.next()) {
        (None, _) => Ok(Node::new(Content::Null, 0..0, Style::Omitted)),
        (Some(only), None) => Ok(only.clone()),
        (_, Some(second)) => Err(builder.refuse(
            second.span(),
            "a second YAML document starts here",
            "remove the `---` line above it, and join the two parts",
        )),
    }
}

impl Builder<'_> {
    fn take(&mut self, event: &Event<'_>, place: granit_parser::Span) -> Result<(), Problems> {
        let span = place.byte_range().unwrap_or_default();
        if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema()) {
            // Dropping the tag would turn `! grep x` into `grep x`.
            let tag_span = place.tag_span().and_then(|tag| tag.byte_range()).unwrap_or(span);
            let message = format!("YAML reads {} as a tag, not as text", quoted(&tag.original()));
            return Err(self.refuse(tag_span, message, QUOTE_IT));
        }
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let node = self.scalar(value, *style, tag.is_some(), span);
                let weight = Weight { nodes: 1, bytes: value.len(), depth: 0 };
                self.count(weight, node.span())?;
                self.finish(node, *anchor_id, weight);
            }
            Event::Alias { anchor_id, .. } => {
                let Some((original, weight)) = self.anchors.get(anchor_id).cloned() else {
                    let message = "this alias refers to a value that contains it";
                    return Err(self.refuse(span, message, "write the value out"));
                };
                self.count(weight, span.clone())?;
                let alias = Node::new(original.content, span, Style::Alias);
                self.finish(Node { anchor: original.anchor, ..alias }, 0, weight);
            }
            Event::UnresolvedAlias { .. } => {
                self.finish(Node::new(Content::Null, span, Style::Alias), 0, Weight::default());
            }
            Event::SequenceStart { style, anchor_id, .. }
            | Event::MappingStart { style, anchor_id, .. } => {
                // The lone pair in `[a: b]` is a flow map with no braces.
                let bracketed = *style == StructureStyle::Flow && !span.is_empty();
                let total_before = self.total;
                self.count(Weight { nodes: 1, bytes: 0, depth: 1 }, span.clone())?;
                self.open.push(Open {
                    start: span.start,
                    style: if bracketed { Style::Flow } else { Style::Block },
                    anchor: *anchor_id,
                    first_child: self.finished.len(),
                    is_map: matches!(event, Event::MappingStart { .. }),
                    total_before,
                    depth: 1,
                });
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close(span.start),
            _ => {}
        }
        Ok(())
    }

    fn scalar(&self, value: &str, style: ScalarStyle, tagged: bool, span: Span) -> Node {
        let text = self.source.text();
        let content = || Content::Text(value.into());
        let trimmed = |end| text.get(..end).map_or(end, |text: &str| text.trim_ascii_end().len());
        if style.is_omitted() {
            let at = self
                .awaiting_value()
                .map_or_else(|| trimmed(span.start), |key| value_start(text, key.span().end));
            return Node::new(Content::Null, at..at, Style::Omitted);
        }
        match style.kind() {
            ScalarKind::Plain if !tagged && matches!(value, "~" | "null" | "Null" | "NULL") => {
                Node::new(Content::Null, span, Style::Plain)
            }
            ScalarKind::Plain => Node::new(content(), span, Style::Plain),
            ScalarKind::SingleQuoted => Node::new(content(), span, Style::SingleQuoted),
            ScalarKind::DoubleQuoted => Node::new(content(), span, Style::DoubleQuoted),
            _ => Node::new(content(), span.start..trimmed(span.end), Style::Block),
        }
    }

    /// The key that the next node is the value of.
    fn awaiting_value(&self) -> Option<&Node> {
        let open = self.open.last().filter(|open| open.is_map)?;
        self.finished.last().filter(|_| (self.finished.len() - open.first_child) % 2 == 1)
    }

    fn close(&mut self, bracket: usize) {
        let Some(open) = self.open.pop() else { return };
        let end = match self.finished[open.first_child..].last() {
            Some(last) if open.style == Style::Block => last.span().end,
            _ => bracket + 1,
        };
        let mut children = self.finished.drain(open.first_child..);
        let content = if open.is_map {
            let entry = || Some(Entry { key: children.next()?, value: children.next()? });
            Content::Map(std::iter::from_fn(entry).collect())
        } else {
            Content::List(children.by_ref().collect())
        };
        drop(children);
        let weight = Weight {
            nodes: self.total.nodes - open.total_before.nodes,
            bytes: self.total.bytes - open.total_before.bytes,
            depth: open.depth,
        };
        self.finish(Node::new(content, open.start..end, open.style), open.anchor, weight);
    }

    fn finish(&mut self, mut node: Node, anchor: usize, weight: Weight) {
        if anchor != 0 {
            node.anchor = anchor as u32;
            self.anchors.insert(anchor, (node.clone(), weight));
        }
        if let Some(parent) = self.open.last_mut() {
            parent.depth = parent.depth.max(weight.depth + 1);
        }
        self.finished.push(node);
    }

    fn count(&mut self, weight: Weight, span: Span) -> Result<(), Problems> {
        self.total.nodes += weight.nodes;
        self.total.bytes += weight.bytes;
        if self.open.len() + weight.depth > MAX_DEPTH {
            Err(too_deep(self.source, span).into())
        } else if self.total.nodes > MAX_NODES {
            Err(too_many_values(self.source, span).into())
        } else if self.anchors.len() > MAX_ANCHORS {
            let message = format!("the file defines more than the limit of {MAX_ANCHORS} anchors");
            Err(self.refuse(span, message, "remove the `&name` of those that no alias uses"))
        } else if self.total.bytes > MAX_EXPANDED_BYTES {
            Err(self.too_much_text(span))
        } else {
            Ok(())
        }
    }

    fn too_much_text(&self, span: Span) -> Problems {
        let limit = MAX_EXPANDED_BYTES >> 20;
        self.refuse(span, format!("the file expands past the limit of {limit} MiB"), SHRINK_IT)
    }

    fn refuse(&self, span: Span, message: impl Into<String>, hint: &str) -> Problems {
        self.source.diagnostic(span, Severity::Error, message, hint).into()
    }
}

/// Where a value may be written after the key that ends at `key_end`: past the colon, and past any
/// anchor or tag on that line.
fn value_start(text: &str, key_end: usize) -> usize {
    let rest = text.get(key_end..).unwrap_or_default();
    let Some(mut rest) = rest.trim_ascii_start().strip_prefix(':') else { return key_end };
    loop {
        let word = rest.trim_start_matches([' ', '\t']);
        if !word.starts_with(['&', '!']) {
            return text.len() - rest.len();
        }
        rest = word.trim_start_matches(|c: char| !c.is_ascii_whitespace() && !",]}".contains(c));
    }
}

const SHRINK_IT: &str = "split the file, or use fewer aliases: each counts as a full copy";

pub(crate) fn too_many_values(source: &Source, span: Span) -> Diagnostic {
    let message = format!("the file holds more than the limit of {MAX_NODES} values");
    source.diagnostic(span, Severity::Error, message, SHRINK_IT)
}

pub(super) fn too_deep(source: &Source, span: Span) -> Diagnostic {
    let message = format!("lists and maps nest deeper than the limit of {MAX_DEPTH} levels");
    source.diagnostic(span, Severity::Error, message, "flatten it; an alias counts as a full copy")
}
