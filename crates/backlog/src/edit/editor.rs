//! Changes the keys and values of a parsed text, touching as little as it can.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::text::{self, Splice};
use crate::read::list_value;
use crate::schema::KEY_NAMES;
use crate::yaml::emit::{self, Syntax};
use crate::yaml::{Entry, Node, Span, Style};

/// New members, by the index of the one that they go before.
type Insertions = BTreeMap<usize, Vec<String>>;

/// Collects one round of splices. No round both adds to a collection and removes from it: the
/// removal waits for the next, so that commas and line breaks have one owner.
pub(super) struct Editor<'a> {
    pub(super) text: &'a str,
    pub(super) root: &'a Node,
    splices: Vec<Splice>,
    /// The anchors in what was replaced or removed.
    dropped: HashSet<u32>,
    /// The node of each anchor, gathered on first use.
    originals: Option<HashMap<u32, &'a Node>>,
    /// The line break to write, if `text` is a piece that may hold none.
    pub(super) line_break: Option<&'static str>,
}

impl<'a> Editor<'a> {
    pub(super) fn new(text: &'a str, root: &'a Node) -> Self {
        let (splices, dropped) = Default::default();
        Self { text, root, splices, dropped, originals: None, line_break: None }
    }

    /// The new text. Aliases whose anchor is gone are written out.
    pub(super) fn finish(mut self) -> String {
        if self.drops_anchors() {
            let root = self.root;
            root.visit(&mut |node| {
                if node.style == Style::Alias && self.dropped.contains(&node.anchor) {
                    self.splice(node.span(), emit::inline(&node.to_json(), Syntax::Flow));
                }
            });
        }
        text::spliced(self.text, self.splices)
    }

    pub(super) fn drops_anchors(&self) -> bool {
        !self.dropped.is_empty()
    }

    /// Replaces a span. Each `\n` in `new` becomes the line break that is used there.
    pub(super) fn splice(&mut self, span: Span, mut new: String) {
        if new.contains('\n') {
            let near = || text::line_break_near(self.text, span.start);
            new = new.replace('\n', self.line_break.unwrap_or_else(near));
        }
        self.splices.push(Splice { span, text: new });
    }

    /// Notes that a node's text is going away.
    pub(super) fn drop_node(&mut self, node: &Node) {
        node.visit(&mut |node| self.dropped.extend(node.is_anchored().then_some(node.anchor)));
    }

    /// The node as it is written: itself, or what it is an alias of.
    pub(super) fn original(&mut self, node: &'a Node) -> &'a Node {
        if node.style != Style::Alias {
            return node;
        }
        let originals = self.originals.get_or_insert_with(|| {
            let mut all = HashMap::new();
            self.root
                .visit(&mut |node| all.extend(node.is_anchored().then_some((node.anchor, node))));
            all
        });
        originals.get(&node.anchor).copied().unwrap_or(node)
    }

    /// Gives keys of a map new values. Null stands for the default.
    pub(super) fn change_keys(&mut self, map: &'a Node, changes: &[(&str, Value)]) {
        let map = self.original(map);
        let entries = map.as_map().unwrap_or_default();
        let syntax = syntax_of(map);
        let (mut added, mut removed) = (Insertions::new(), Vec::new());
        for (key, value) in changes {
            match entries.iter().position(|entry| entry.is(key)) {
                Some(index) if value.is_null() => removed.push(index),
                Some(index) => self.set_value(&entries[index], key, value, syntax),
                // A default is written too: here it has to override what `<<` brings in.
                None => {
                    let index = place_for(entries, key);
                    added.entry(index).or_default().push(emit::entry(key, value, syntax));
                }
            }
        }
        if added.is_empty() {
            removed.sort_unstable();
            self.remove_members(map, &removed);
        }
        for (index, new) in added {
            self.insert_members(map, index, &new);
        }
    }

    fn set_value(&mut self, entry: &Entry, key: &str, value: &Value, syntax: Syntax) {
        let old = &entry.value;
        let has_items =
            old.style != Style::Alias && old.items().any(|item| item.as_str().is_some());
        match value {
            Value::Array(new) if has_items && old.as_list().is_some() => {
                let inner = if syntax == Syntax::Json { syntax } else { syntax_of(old) };
                self.change_items(old, key, new, inner);
            }
            _ if self.replace_scalar(old, value, syntax) => {}
            _ => self.replace_value(entry, value, syntax),
        }
    }

    /// Replaces a scalar where it stands, in the same quotes. False if that would not do.
    fn replace_scalar(&mut self, old: &Node, value: &Value, syntax: Syntax) -> bool {
        let new = emit::inline(value, syntax);
        let is_plain = value.as_str() == Some(&new);
        let is_long = value.is_array() || value.is_object() || new.contains("\\n");
        let new = match old.style {
            _ if old.is_anchored() || is_long && syntax == Syntax::Block => return false,
            Style::Omitted | Style::Block | Style::Flow => return false,
            Style::DoubleQuoted if is_plain => emit::inline(value, Syntax::Json),
            Style::SingleQuoted if is_plain => format!("'{}'", new.replace('\'', "''")),
            // `"key":"old"` needs no space after its colon, but an unquoted value does.
            _ if self.text[..old.span().start].ends_with(':') && syntax != Syntax::Json => {
                format!(" {new}")
            }
            _ => new,
        };
        self.splice(old.span(), new);
        true
    }

    /// Rewrites all that follows a key. Comments in it move to the key's line.
    pub(super) fn replace_value(&mut self, entry: &Entry, value: &Value, syntax: Syntax) {
        let mut span = entry.key.span().end..entry.span().end;
        let mut new = format!(":{}", emit::after_colon(value, syntax));
        if syntax == Syntax::Block && new.contains('\n') {
            span.end = text::line_end(self.text, span.end);
            let margin = text::key_margin(self.text, entry.key.span().start);
            if new.contains(" |\n") {
                self.outdent_comment(span.end, &margin);
            }
            new = emit::indent(&new, &margin);
        }
        let comments = text::comments(self.text, span.clone(), &[&entry.value]).join(" ");
        if !comments.is_empty() {
            if syntax != Syntax::Block {
                new = format!("{new}\n{}  ", text::key_margin(self.text, span.start));
            }
            new.insert_str(new.find('\n').unwrap_or(new.len()), &format!(" {comments}"));
        }
        self.drop_node(&entry.value);
        self.splice(span, new);
    }

    /// Keeps a comment below the line that ends at `end` from becoming part of a new `|` block.
    fn outdent_comment(&mut self, end: usize, margin: &str) {
        let next = text::skip_space(self.text, end);
        let start = text::line_start(self.text, next);
        if self.text[next..].starts_with('#') && next - start > margin.len() {
            self.splice(start..next, margin.to_owned());
        }
    }

    /// Moves a list towards `new`, leaving alone the items that stay.
    fn change_items(&mut self, list: &Node, key: &str, new: &[Value], syntax: Syntax) {
        let items = list.as_list().unwrap_or_default();
        let old: Vec<_> = items.iter().map(|item| list_value(item.as_str()?, key)).collect();
        let wanted: HashSet<&str> = new.iter().filter_map(Value::as_str).collect();
        let (mut added, mut removed, mut next) = (Insertions::new(), Vec::new(), 0);
        for value in new {
            let is_unwanted =
                |old: &Option<String>| old.as_deref().is_none_or(|old| !wanted.contains(old));
            if let Some(gap) = old[next..].iter().position(|old| old.as_deref() == value.as_str()) {
                removed.extend(next..next + gap);
                next += gap + 1;
            } else if old.get(next).is_some_and(is_unwanted)
                && self.replace_scalar(&items[next], value, syntax)
            {
                next += 1;
            } else {
                added.entry(next).or_default().push(item(value, syntax));
            }
        }
        if added.is_empty() {
            removed.extend(next..items.len());
            self.remove_members(list, &removed);
        }
        for (index, new) in added {
            self.insert_members(list, index, &new);
        }
    }
}

/// A new item of a list, with its dash if the list is a block.
pub(super) fn item(value: &Value, syntax: Syntax) -> String {
    if syntax == Syntax::Block { emit::block_item(value) } else { emit::inline(value, syntax) }
}

/// The syntax for what is added to a collection. Quoted keys in braces are taken for JSON.
pub(super) fn syntax_of(node: &Node) -> Syntax {
    let map = node.as_list().and_then(<[Node]>::first).unwrap_or(node);
    match map.as_map().and_then(<[Entry]>::first) {
        _ if node.style != Style::Flow => Syntax::Block,
        Some(entry) if entry.key.style == Style::DoubleQuoted => Syntax::Json,
        _ => Syntax::Flow,
    }
}

/// The index for a new key: after the last entry that comes before it in the usual order.
fn place_for(entries: &[Entry], key: &str) -> usize {
    if key == "spec" {
        return entries.iter().position(|entry| entry.is("tasks")).unwrap_or(entries.len());
    }
    let earlier = KEY_NAMES.split(|name| *name == key).next().unwrap_or_default();
    let is_earlier = |entry: &Entry| earlier.iter().any(|name| entry.is(name));
    entries.iter().rposition(is_earlier).map_or(entries.len(), |index| index + 1)
}
