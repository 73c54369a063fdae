//! Status edits. One follows every landed task, so they parse only that task's text.

use std::collections::BTreeMap;

use serde_json::Value;

use super::editor::Editor;
use super::text::{self, Splice};
use super::{EditError, differences};
use crate::backlog::Backlog;
use crate::read::read_task;
use crate::task::{BlockRecord, Status, Task};
use crate::yaml::{Entry, MAX_BYTES, Node, Reader, Source, Span, Style};

/// A task's text after an edit.
struct Edited {
    splice: Splice,
    /// Where the task's map is in the new text.
    map: Span,
}

impl Backlog {
    /// Sets a task's status, and drops its `blocked` record.
    pub fn set_status(&mut self, id: &str, status: Status) -> Result<(), EditError> {
        self.set_states(&[id.to_owned()], status, None)
    }

    /// Sets the status of all these tasks, or of none, in one pass.
    pub fn set_statuses(&mut self, ids: &[String], status: Status) -> Result<(), EditError> {
        self.set_states(ids, status, None)
    }

    /// Blocks a task, and records why.
    pub fn set_blocked(&mut self, id: &str, record: &BlockRecord) -> Result<(), EditError> {
        self.set_states(&[id.to_owned()], Status::Blocked, Some(record))
    }

    fn set_states(
        &mut self,
        ids: &[String],
        status: Status,
        record: Option<&BlockRecord>,
    ) -> Result<(), EditError> {
        let blocked = Task { blocked: record.cloned(), ..Task::default() }.normalized().blocked;
        let mut changed = BTreeMap::new();
        for id in ids {
            let at = self.position(id)?;
            let task = Task { status, blocked: blocked.clone(), ..self.tasks[at].clone() };
            if task != self.tasks[at] {
                changed.insert(at, task);
            }
        }
        let edits = changed.iter().map(|(&at, task)| Some((at, self.edit_alone(at, task)?)));
        if let Some(edits) = edits.collect::<Option<BTreeMap<_, _>>>() {
            self.replace_texts(edits)?;
            changed.into_iter().for_each(|(at, task)| self.tasks[at] = task);
            return Ok(());
        }
        let mut wanted = self.tasks.clone();
        changed.into_iter().for_each(|(at, task)| wanted[at] = task);
        self.rewrite(&[], &wanted)
    }

    /// Edits and checks one task's text apart from the rest. `None` if other text has a say in
    /// the result, or could be changed by it.
    fn edit_alone(&self, at: usize, wanted: &Task) -> Option<Edited> {
        let (text, mut span) = (self.text(), self.places[at].clone()?);
        let mut line_break = None;
        if !text[span.start..].starts_with('{') {
            // With the comments below it, which a new `|` block could swallow.
            span = text::line_start(text, span.start)..text::end_of_comments(text, span.end, 0);
            line_break = Some(text::line_break_near(text, span.start));
        }
        let mut source = Source::new("", &text[span.clone()]);
        let mut root = source.parse_fragment().ok()?;
        let untouched = other_keys(task_map(&root)?);
        let changes = differences(&self.tasks[at], wanted);
        let drops_record = changes.iter().any(|(_, value)| value.is_null());
        if drops_record && task_map(&root)?.as_map()?.iter().any(Entry::is_merge) {
            return None;
        }
        for change in changes.chunks(1) {
            let mut editor = Editor::new(source.text(), &root);
            editor.line_break = line_break;
            editor.change_keys(task_map(&root)?, change);
            if editor.drops_anchors() {
                return None;
            }
            source = Source::new("", editor.finish());
            root = source.parse_fragment().ok()?;
        }
        let map = task_map(&root)?;
        let (read, _) = read_task(&mut Reader::quiet(&source), map);
        let misread = differences(&read, wanted);
        let holds = changes.iter().all(|(key, _)| misread.iter().all(|(other, _)| other != key));
        (holds && other_keys(map) == untouched).then(|| Edited {
            map: map.span(),
            splice: Splice { span, text: source.text().to_owned() },
        })
    }

    /// Puts edited texts in, by their tasks' positions, and moves the places that follow.
    fn replace_texts(&mut self, edits: BTreeMap<usize, Edited>) -> Result<(), EditError> {
        let mut places = self.places.clone();
        let mut pending = edits.iter().peekable();
        let (mut added, mut removed) = (0, 0);
        for (at, place) in places.iter_mut().enumerate() {
            let Some(place) = place else { continue };
            if let Some((_, Edited { splice, map })) = pending.next_if(|(edited, _)| **edited == at)
            {
                let start = splice.span.start + added - removed;
                *place = start + map.start..start + map.end;
                added += splice.text.len();
                removed += splice.span.len();
            } else {
                *place = place.start + added - removed..place.end + added - removed;
            }
        }
        let splices = edits.into_values().map(|edited| edited.splice).collect();
        let source = self.source.with_text(text::spliced(self.text(), splices));
        // No encoding takes more than twice the bytes of UTF-8, so most files need no count.
        if source.text().len() > MAX_BYTES / 4 && source.to_bytes().len() > MAX_BYTES {
            return Err(self.too_large());
        }
        (self.source, self.places) = (source, places);
        self.tree.take();
        Ok(())
    }
}

/// The task in a piece of text, which has its dash if that is on the same line.
fn task_map(root: &Node) -> Option<&Node> {
    let map = match root.as_list() {
        Some([only]) => only,
        _ => root,
    };
    (map.as_map().is_some() && map.style != Style::Alias).then_some(map)
}

/// All that a status edit must leave alone.
fn other_keys(map: &Node) -> Vec<(String, Value)> {
    let entries = map.as_map().unwrap_or_default().iter();
    let others = entries.filter(|entry| !entry.is("status") && !entry.is("blocked"));
    others.map(|entry| (entry.name().to_owned(), entry.value.to_json())).collect()
}
