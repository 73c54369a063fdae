//! Any Markdown with checkboxes, ralphy's `PRD.md` among them.

use std::collections::HashSet;

use loopdex_backlog::{Status, Task};
use loopdex_secrets::one_line;

use crate::found::{Found, Identity, MAX_TITLE, append, fold, quote, set_title};
use crate::markdown::{self, Kind, Line};
use crate::{Result, left_out};

/// An outermost checkbox and the lines under it.
pub(crate) struct Entry<'a> {
    pub(super) mark: char,
    pub(crate) text: &'a str,
    pub(super) is_optional: bool,
    pub(super) below: &'a [Line<'a>],
    /// The nearest heading above.
    pub(super) heading: &'a str,
    /// Where it is among the lines.
    pub(super) at: usize,
}

pub(crate) fn entries<'a>(lines: &'a [Line<'a>]) -> impl Iterator<Item = Entry<'a>> {
    let (mut next, mut heading) = (0, "");
    std::iter::from_fn(move || {
        loop {
            let (at, line) = (next, lines.get(next)?);
            next += 1;
            match line.kind {
                Kind::Heading(_) => heading = line.text,
                Kind::Check(mark) => {
                    next += markdown::nested(&lines[at..]);
                    return Some(Entry {
                        mark,
                        text: line.text,
                        is_optional: line.is_optional,
                        below: &lines[at + 1..next],
                        heading,
                        at,
                    });
                }
                _ => {}
            }
        }
    })
}

/// The lines that are no entry, and under none.
pub(super) fn outside<'a>(lines: &'a [Line<'a>]) -> Vec<&'a Line<'a>> {
    let (mut outside, mut next) = (Vec::new(), 0);
    for entry in entries(lines) {
        outside.extend(&lines[next..entry.at]);
        next = entry.at + 1 + entry.below.len();
    }
    outside.extend(&lines[next..]);
    outside
}

impl Entry<'_> {
    /// Nested checkboxes become criteria, and other lines the description.
    pub(super) fn task(&self, id: &str, title: &str, found: &mut Found) -> Task {
        let mut task = Task { id: id.to_owned(), ..Task::default() };
        let wrapped = self.below.iter().take_while(|line| line.kind == Kind::Text).count();
        let (wrapped, below) = self.below.split_at(wrapped);
        let (boxes, rest) = split_boxes(below);
        // The details under a numbered subtask make no sense without its line.
        let is_subtask = |line: &&Line| line.is_checkbox() && leading_id(line.text).is_some();
        let subtasks = below.iter().filter(is_subtask).count();
        let has_details = subtasks > 0 && rest.iter().any(|line| line.kind != Kind::Blank);
        task.description = if has_details { markdown::prose(below) } else { markdown::prose(rest) };
        let title = [title].into_iter().chain(wrapped.iter().map(|line| line.text));
        set_title(&mut task, &title.collect::<Vec<_>>().join("\n"));
        append(&mut task.description, "Section", &one_line(self.heading, MAX_TITLE));
        markdown::apply_mark(self.mark, &mut task, found);
        if task.status == Status::Done && boxes.iter().any(|(mark, _)| *mark == ' ') {
            found.note_on(&task, "is ticked, though a box under it is not");
        }
        if self.is_optional {
            found.note_on(&task, "is optional");
            append(&mut task.notes, "", "Optional in its source.");
        }
        if subtasks > 0 {
            found.note_on(&task, format!("has its numbered subtasks ({subtasks}) as criteria"));
        }
        task.criteria = boxes.into_iter().map(|(_, text)| text).collect();
        task
    }
}

/// The checkboxes, each with its mark and the lines that it wraps onto, and then all other lines.
pub(super) fn split_boxes<'a>(lines: &'a [Line<'a>]) -> (Vec<(char, String)>, Vec<&'a Line<'a>>) {
    let (mut boxes, mut rest) = (Vec::<(char, String)>::new(), Vec::new());
    let mut open_indent = None;
    for line in lines {
        match (line.kind, boxes.last_mut()) {
            (Kind::Check(mark), _) => {
                let optional = if line.is_optional { "(optional) " } else { "" };
                boxes.push((mark, format!("{optional}{}", line.text)));
                open_indent = Some(line.indent);
            }
            (Kind::Text, Some((_, text)))
                if open_indent.is_some_and(|indent| line.indent > indent) =>
            {
                text.extend([" ", line.text]);
            }
            _ => {
                open_indent = None;
                rest.push(line);
            }
        }
    }
    (boxes, rest)
}

pub(super) fn read(lines: &[Line], name: &str) -> Result<Found> {
    let mut found = Found::new("Markdown checklist", name);
    let ids = entries(lines).filter_map(|entry| Some(leading_id(entry.text)?.0.to_lowercase()));
    let (ids, all): (Vec<_>, _) = (ids.collect(), entries(lines).count());
    // A title may start with a number by chance, but not most titles.
    let has_ids = ids.len() * 2 > all;
    if !has_ids && !ids.is_empty() {
        let some = ids.len();
        found
            .note(format!("only {some} of {all} items start with an id, so all are numbered anew"));
    }
    let ids: HashSet<String> = ids.into_iter().filter(|_| has_ids).collect();
    for entry in entries(lines) {
        if entry.text.is_empty() && entry.below.iter().all(|line| line.kind == Kind::Blank) {
            found.note(format!("left out an empty checkbox under {}", quote(entry.heading)));
            continue;
        }
        let (id, title) = leading_id(entry.text).filter(|_| has_ids).unwrap_or(("", entry.text));
        let mut task = entry.task(id, title, &mut found);
        for text in [title].into_iter().chain(entry.below.iter().map(|line| line.text)) {
            task.depends.extend(ids_after(text, |word| ids.contains(&word.to_lowercase())));
        }
        found.push(task, Identity::Title)?;
    }
    left_out::note_text(outside(lines), &mut found);
    Ok(found)
}

/// The id and the title of `1.2 Title`, `3. Title` or `**US-001:** Title`.
pub(crate) fn leading_id(text: &str) -> Option<(&str, &str)> {
    let (word, title) = text.split_once(char::is_whitespace)?;
    let id = word.trim_matches(['*', '[', ']', ':', '.', ')']);
    let is_marked =
        word.trim_end_matches('*').ends_with([':', '.', ')', ']']) || id.contains(['.', '-']);
    let is_id = without_suffix(id).ends_with(|c: char| c.is_ascii_digit())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-'));
    let title = if word.matches("**").count() == 1 { title.trim_end_matches('*') } else { title };
    (is_id && is_marked).then_some((id, title))
}

/// `T031` for `T031-MIN` or `T031a`, as people name a task that they reduce or put in between.
pub(super) fn without_suffix(id: &str) -> &str {
    let is_suffix = |text: &str| text.bytes().all(|byte| byte.is_ascii_uppercase());
    match id.rsplit_once('-') {
        // `3-D` is a word.
        Some((stem, suffix)) if is_suffix(suffix) && stem.parse::<u32>().is_err() => stem,
        _ => id.strip_suffix(|last| matches!(last, 'a'..='h')).unwrap_or(id),
    }
}

/// The ids that follow "depends on" or "blocked by" in a line, up to the first other word.
pub(super) fn ids_after(text: &str, is_id: impl Fn(&str) -> bool) -> Vec<String> {
    let words = text.split(|c: char| c.is_whitespace() || ",;:()[]*`&+".contains(c));
    let (mut ids, mut is_listing, mut is_denied) = (Vec::new(), false, false);
    for word in words.map(|word| word.trim_end_matches('.')).filter(|word| !word.is_empty()) {
        let folded = fold(word);
        match &*folded {
            "depends" | "dependson" | "dependencies" | "deps" | "blocked" | "blockedby"
            | "requires" => {
                is_listing = !is_denied;
            }
            _ if is_listing && is_id(word) => ids.push(word.to_owned()),
            "on" | "by" | "and" | "task" | "tasks" | "issue" | "issues" | "story" | "stories"
            | "" => {}
            _ => is_listing = false,
        }
        is_denied = matches!(&*folded, "not" | "no" | "longer" | "never");
    }
    ids
}
