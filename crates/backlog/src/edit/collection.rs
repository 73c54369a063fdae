//! Adds and removes the members of a list or map: its items, or its entries.

use serde_json::Value;

use super::editor::{Editor, item, syntax_of};
use super::text::{self, BLANKS, BREAKS};
use crate::yaml::emit::{self, Syntax};
use crate::yaml::{Node, Span, Style};

/// An item, or a key and its value.
struct Member<'n> {
    /// With an item's dash, and any anchor or tag.
    span: Span,
    nodes: Vec<&'n Node>,
}

impl Editor<'_> {
    /// Inserts tasks before the item at `index`, spaced like those that are there.
    pub(super) fn insert_tasks(&mut self, list: &Node, index: usize, tasks: &[Value]) {
        let new: Vec<_> = tasks.iter().map(|task| item(task, syntax_of(list))).collect();
        let is_spaced = list.style == Style::Block
            && matches!(&self.members(list)[..], [.., a, b] if self.has_empty_line(a.span.end..b.span.start));
        let space = |task: String| if index == 0 { task + "\n" } else { format!("\n{task}") };
        let new = if is_spaced { new.into_iter().map(space).collect() } else { new };
        self.insert_members(list, index, &new);
    }

    /// Writes the first tasks of a file that has none.
    pub(super) fn start_tasks(&mut self, tasks: Vec<Value>) {
        let (root, tasks) = (self.root, Value::Array(tasks));
        let mut entries = root.as_map().unwrap_or_default().iter();
        if let Some(entry) = entries.find(|entry| entry.is("tasks")) {
            self.replace_value(entry, &tasks, syntax_of(root));
        } else if root.as_map().is_some() {
            self.change_keys(root, &[("tasks", tasks)]);
        } else if root.as_list().is_some() {
            let items = tasks.as_array().into_iter().flatten();
            let new: Vec<_> = items.map(|task| item(task, Syntax::Json)).collect();
            self.insert_members(root, 0, &new);
        } else if root.is_null() {
            let end = self.text.len();
            let gap = if text::line_start(self.text, end) == end { "" } else { "\n" };
            self.splice(
                end..end,
                format!("{gap}{}\n", emit::entry("tasks", &tasks, Syntax::Block)),
            );
        }
    }

    /// Removes a task with the comments inside it. Those above it may be about others, and stay.
    pub(super) fn remove_task(&mut self, list: &Node, index: usize) {
        let members = self.members(list);
        let Some(member) = members.get(index) else { return };
        self.drop_member(member);
        if list.style == Style::Flow {
            return self.remove_from_flow(&members, &[index], false);
        }
        let text = self.text;
        let start = text::line_start(text, member.span.start);
        let mut end = text::end_of_comments(text, member.span.end, member.span.start - start + 1);
        // One empty line between the neighbours is enough.
        let above = text::previous_line_end(text, start);
        let is_first = index == 0 && members.len() > 1;
        let follows_gap = text[text::line_start(text, above)..above].trim().is_empty();
        match text::next_line(text, end).filter(|line| text[line.clone()].trim().is_empty()) {
            Some(line) if line.end < text.len() && (follows_gap || is_first) => end = line.end,
            _ if follows_gap && index + 1 == members.len() && above > 0 => {
                return self.remove_lines(above..end);
            }
            _ => {}
        }
        self.remove_lines(start..end);
    }

    /// Inserts members, which are not yet indented, before the one at `index`.
    pub(super) fn insert_members(&mut self, collection: &Node, index: usize, new: &[String]) {
        let members = self.members(collection);
        let before = index.checked_sub(1).and_then(|index| members.get(index));
        if collection.style == Style::Flow {
            return self.insert_in_flow(collection, before, members.first(), new);
        }
        let Some(first) = members.first() else { return };
        let text = self.text;
        let margin = match collection.as_list() {
            Some(_) => text::own_margin(text, first.span.start).unwrap_or_default().to_owned(),
            None => text::key_margin(text, first.span.start),
        };
        let lines = emit::indent(&format!("\n{}", new.join("\n")), &margin);
        if let Some(before) = before {
            let at = text::end_of_comments(text, before.span.end, margin.len() + 1);
            return self.splice(at..at, lines);
        }
        // Comments just above the first member are about it.
        let mut at = text::line_start(text, first.span.start);
        while at > 0 {
            let above = text::line_start(text, text::previous_line_end(text, at));
            if !text[above..].strip_prefix(&margin).is_some_and(|line| line.starts_with('#')) {
                break;
            }
            at = above;
        }
        self.splice(at..at, format!("{}\n", &lines[1..]));
    }

    fn insert_in_flow(
        &mut self,
        collection: &Node,
        before: Option<&Member<'_>>,
        first: Option<&Member<'_>>,
        new: &[String],
    ) {
        let text = self.text;
        let Some(neighbour) = before.or(first) else {
            let at = collection.span().start + 1;
            return self.splice(at..at, new.join(", "));
        };
        let Span { start, end } = neighbour.span;
        let gap = text::own_margin(text, start).filter(|_| start > 0);
        let gap = gap.map_or(" ".to_owned(), |margin| format!("\n{margin}"));
        let new = new.join(&format!(",{gap}"));
        if before.is_none() {
            return self.splice(start..start, format!("{new},{gap}"));
        }
        let rest = text[end..].trim_start_matches(BLANKS);
        let after_comma = rest.strip_prefix(',').map(|rest| rest.trim_start_matches(BLANKS));
        if gap != " " && after_comma.is_some_and(|rest| rest.starts_with('#')) {
            // The comment stays with the member that it is about.
            let at = text::line_end(text, end);
            self.splice(at..at, format!("{gap}{new},"));
        } else if gap != " " && rest.starts_with('#') {
            let at = text::line_end(text, end);
            self.splice(end..end, ",".to_owned());
            self.splice(at..at, format!("{gap}{new}"));
        } else {
            self.splice(end..end, format!(",{gap}{new}"));
        }
    }

    /// Removes the members at these sorted indexes, and keeps their comments.
    pub(super) fn remove_members(&mut self, collection: &Node, indexes: &[usize]) {
        if indexes.is_empty() {
            return;
        }
        let members = self.members(collection);
        let removed = || indexes.iter().filter_map(|&index| members.get(index));
        removed().for_each(|member| self.drop_member(member));
        if collection.style == Style::Flow {
            return self.remove_from_flow(&members, indexes, true);
        }
        let text = self.text;
        for Member { span, nodes } in removed() {
            // Left where they are, indented comments below it could join a `|` block above it.
            let margin = text::key_margin(text, span.start);
            let margin = text::own_margin(text, span.start).unwrap_or(&margin);
            let span = span.start..text::end_of_comments(text, span.end, margin.len() + 1);
            let comments = text::comments(text, span.clone(), nodes);
            if !comments.is_empty() {
                self.splice(span, comments.join(&format!("\n{margin}")));
            } else if text::own_margin(text, span.start).is_some() {
                self.remove_lines(span);
            } else {
                // It shares a line with its task's dash, where the next key moves up.
                let next = text::skip_space(text, span.end);
                let moves_up = indexes.len() == 1 && members.len() > 1;
                self.splice(span.start..if moves_up { next } else { span.end }, String::new());
            }
        }
    }

    fn remove_from_flow(&mut self, members: &[Member<'_>], indexes: &[usize], keep_comments: bool) {
        let text = self.text;
        let comma_after = |member: &Member<'_>| {
            Some(text::skip_trivia(text, member.span.end)).filter(|&at| text[at..].starts_with(','))
        };
        let mut commas = Vec::new();
        for member in indexes.iter().filter_map(|&index| members.get(index)) {
            let Span { start, end } = member.span;
            let comments = text::comments(text, start..end, &member.nodes).join(" ");
            let rest = text[end..].trim_start_matches([' ', '\t', ',']);
            if keep_comments && !comments.is_empty() {
                self.splice(
                    start..end,
                    format!(" {comments}\n{}  ", text::key_margin(text, start)),
                );
            } else if text::own_margin(text, start).is_some() && rest.starts_with(BREAKS) {
                self.remove_lines(start..text.len() - rest.len());
            } else {
                self.splice(start..end, String::new());
            }
            commas.extend(comma_after(member));
        }
        // JSON allows no comma after the last member.
        if members.last().is_some_and(|last| comma_after(last).is_none()) {
            let kept = (0..members.len()).rfind(|index| indexes.binary_search(index).is_err());
            commas.extend(kept.and_then(|index| comma_after(&members[index])));
        }
        for comma in commas {
            let rest = text[comma + 1..].trim_start_matches(BLANKS);
            let end = if rest.starts_with('#') { comma + 1 } else { text.len() - rest.len() };
            self.splice(comma..end, String::new());
        }
    }

    /// Removes the lines of a span that runs to the end of one, each with the break before it, so
    /// that a file with no final newline stays so.
    fn remove_lines(&mut self, span: Span) {
        let span = match text::line_start(self.text, span.start) {
            0 => 0..text::next_line(self.text, span.end).map_or(span.end, |line| line.start),
            start => text::previous_line_end(self.text, start)..span.end,
        };
        self.splice(span, String::new());
    }

    fn drop_member(&mut self, member: &Member<'_>) {
        member.nodes.iter().for_each(|node| self.drop_node(node));
    }

    fn has_empty_line(&self, gap: Span) -> bool {
        let gap = self.text.get(gap).unwrap_or_default().replace("\r\n", "\n");
        gap.replace(BLANKS, "").replace('\r', "\n").contains("\n\n")
    }

    fn members<'n>(&self, collection: &'n Node) -> Vec<Member<'n>> {
        let items = collection.as_list().unwrap_or_default().iter();
        let entries = collection.as_map().unwrap_or_default().iter();
        let mut members: Vec<_> =
            items
                .map(|item| Member { span: item.span(), nodes: vec![item] })
                .chain(entries.map(|entry| Member {
                    span: entry.span(),
                    nodes: vec![&entry.key, &entry.value],
                }))
                .collect();
        if collection.style == Style::Flow {
            let mut separator = collection.span().start;
            for Member { span, .. } in &mut members {
                let start = self.text.ceil_char_boundary(separator + 1);
                span.start = text::skip_trivia(self.text, start).min(span.start);
                separator = text::skip_trivia(self.text, span.end);
            }
        } else if collection.as_list().is_some() {
            for Member { span, .. } in &mut members {
                span.start = dash_before(self.text, span.start).unwrap_or(span.start);
            }
        }
        members
    }
}

/// The dash of the block item whose value starts at `at`, on that line or one above.
fn dash_before(text: &str, mut at: usize) -> Option<usize> {
    loop {
        let start = text::line_start(text, at);
        let body = text[start..at].trim_start_matches(BLANKS);
        if body.starts_with('-') {
            return Some(at - body.len());
        }
        at = start.checked_sub(1)?;
    }
}
