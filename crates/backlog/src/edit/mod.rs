//! Edits that keep every comment and all layout.
//!
//! An edit says what the tasks should be afterwards. The text is changed where it differs and read
//! again, until it holds just those tasks. That is also what makes anchors safe: a task that
//! inherited a changed value differs in the next round, and gets its old value written out.

mod collection;
mod editor;
mod proposal;
mod status;
mod text;

use std::collections::HashSet;

use serde_json::Value;

use self::editor::Editor;
use crate::backlog::{Backlog, Tree};
use crate::diagnostic::{Problems, quoted};
use crate::task::Task;
use crate::yaml::{MAX_BYTES, Source};

/// Enough for an insertion, a removal, and what each does to the tasks that inherit.
const MAX_ROUNDS: usize = 8;

/// Why an edit was refused. The backlog is then as it was.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    /// No task has this id.
    #[error("there is no task {}; `loopdex status` lists the ids", quoted(.0))]
    UnknownTask(String),
    /// Another task has this id.
    #[error("there is already a task {}; choose another id", quoted(.0))]
    DuplicateId(String),
    /// A task to be written has no id.
    #[error("a task has no id; give it one")]
    MissingId,
    /// The proposal names no files or no tasks.
    #[error("the proposal names nothing to add; drop it, and edit the task by hand")]
    EmptyProposal,
    /// The result would be past a limit, or the file has a form that cannot be edited in place.
    #[error("cannot edit {file}: {cause}; {hint}")]
    Unwritable {
        /// The backlog's name.
        file: String,
        /// What would go wrong.
        cause: String,
        /// How to mend it.
        hint: String,
    },
}

impl From<Problems> for EditError {
    fn from(problems: Problems) -> Self {
        let first = problems.0.into_iter().next().unwrap_or_default();
        let cause = format!("after the change, {}", first.message);
        Self::Unwritable { file: first.file, cause, hint: first.hint }
    }
}

/// A change to which tasks the list holds, by position.
#[derive(Clone, Copy)]
enum Step<'a> {
    Insert(usize, &'a [Task]),
    Remove(usize),
}

impl Backlog {
    /// Adds tasks at the end. Each needs an id that no other task has.
    pub fn append(&mut self, tasks: &[Task]) -> Result<(), EditError> {
        let added: Vec<Task> = tasks.iter().cloned().map(Task::normalized).collect();
        let mut ids = HashSet::new();
        for task in &added {
            self.check_unused(&task.id)?;
            if !ids.insert(&task.id) {
                return Err(EditError::DuplicateId(task.id.clone()));
            }
        }
        let wanted = [&self.tasks[..], &added].concat();
        self.rewrite(&[Step::Insert(self.tasks.len(), &added)], &wanted)
    }

    /// Makes a task equal to `task`, rewriting only the keys that differ. References to it follow
    /// a new id.
    pub fn update(&mut self, id: &str, task: &Task) -> Result<(), EditError> {
        let at = self.position(id)?;
        let task = task.clone().normalized();
        let mut wanted = self.tasks.clone();
        wanted[at] = task.clone();
        if task.id != id {
            self.check_unused(&task.id)?;
            self.rewire(&mut wanted, id, &[task.id]);
        }
        self.rewrite(&[], &wanted)
    }

    /// Removes a task, and every reference to it.
    pub fn remove(&mut self, id: &str) -> Result<(), EditError> {
        let at = self.position(id)?;
        let mut wanted = self.tasks.clone();
        wanted.remove(at);
        self.rewire(&mut wanted, id, &[]);
        self.rewrite(&[Step::Remove(at)], &wanted)
    }

    /// Sets a key beside `tasks`.
    pub(crate) fn set_top_key(&mut self, key: &str, value: &Value) -> Result<(), EditError> {
        let root = &self.tree()?.root;
        if root.as_map().is_some() {
            let mut editor = Editor::new(self.text(), root);
            editor.change_keys(root, &[(key, value.clone())]);
            let next = Self::from_source(self.source.with_text(editor.finish()))?;
            if next.tasks == self.tasks && next.tree()?.root.get(key).is_some() {
                return self.replace_with(next);
            }
        }
        Err(self.unwritable(format!("it has no place for `{key}`"), "put its tasks under `tasks:`"))
    }

    fn position(&self, id: &str) -> Result<usize, EditError> {
        self.positions(id).first().copied().ok_or_else(|| EditError::UnknownTask(id.to_owned()))
    }

    fn check_unused(&self, id: &str) -> Result<(), EditError> {
        match self.task(id) {
            Some(_) => Err(EditError::DuplicateId(id.to_owned())),
            None if id.is_empty() => Err(EditError::MissingId),
            None => Ok(()),
        }
    }

    /// Replaces each reference to `old`, unless a second task has that id and so takes them over.
    fn rewire(&self, tasks: &mut [Task], old: &str, new: &[String]) {
        if self.positions(old).len() > 1 {
            return;
        }
        for task in tasks.iter_mut().filter(|task| task.revises.as_deref() == Some(old)) {
            task.revises = new.last().cloned();
        }
        for list in tasks.iter_mut().flat_map(|task| [&mut task.depends, &mut task.supersedes]) {
            if let Some(at) = list.iter().position(|id| id == old) {
                let added: Vec<_> = new.iter().filter(|id| !list.contains(id)).cloned().collect();
                list.splice(at..=at, added);
                list.retain(|id| id != old);
            }
        }
    }

    /// Takes the steps, then edits keys until the tasks are `wanted`.
    fn rewrite(&mut self, steps: &[Step<'_>], wanted: &[Task]) -> Result<(), EditError> {
        if self.tasks == wanted {
            return Ok(());
        }
        let mut latest: Option<Self> = None;
        for round in 0..steps.len() + MAX_ROUNDS {
            let current = latest.as_ref().unwrap_or(self);
            let tree = current.tree()?;
            let mut editor = Editor::new(current.text(), &tree.root);
            match steps.get(round) {
                Some(&step) => take_step(&mut editor, tree, step),
                None if current.tasks.len() != wanted.len() => break,
                None => {
                    for ((map, old), new) in tree.maps.iter().zip(&current.tasks).zip(wanted) {
                        if old != new {
                            editor.change_keys(map, &differences(old, new));
                        }
                    }
                }
            }
            let next = Self::from_source(self.source.with_text(editor.finish()))?;
            if round + 1 >= steps.len() && next.tasks == wanted {
                return self.replace_with(next);
            }
            latest = Some(next);
        }
        Err(self.unwritable(
            "the change would not read back as intended".to_owned(),
            "mend what `loopdex lint` reports, or make the change by hand",
        ))
    }

    /// Refuses a file that could not be read again.
    fn replace_with(&mut self, next: Self) -> Result<(), EditError> {
        if next.bytes().len() > MAX_BYTES {
            return Err(self.too_large());
        }
        *self = next;
        Ok(())
    }

    fn too_large(&self) -> EditError {
        let cause = format!("it would be larger than the limit of {} MiB", MAX_BYTES >> 20);
        self.unwritable(cause, "remove finished tasks, or split the file")
    }

    fn unwritable(&self, cause: String, hint: &str) -> EditError {
        EditError::Unwritable { file: self.source.name().to_owned(), cause, hint: hint.to_owned() }
    }
}

/// The comments of a YAML text, which [`Backlog::update`] does not carry into the file.
pub fn comments_in(yaml: &str) -> Vec<String> {
    let source = Source::new("task", yaml);
    let Ok(root) = source.parse() else { return Vec::new() };
    let comments = text::comments(source.text(), 0..source.text().len(), &[&root]);
    comments.into_iter().map(str::to_owned).collect()
}

/// The keys whose values differ, with their new values. A default is null.
fn differences(old: &Task, new: &Task) -> Vec<(&'static str, Value)> {
    let pairs = old.values().into_iter().zip(new.values());
    pairs.filter(|(old, new)| old != new).map(|(_, new)| new).collect()
}

/// A step that the text has no place for changes nothing, which the caller then notices.
fn take_step<'a>(editor: &mut Editor<'a>, tree: &'a Tree, step: Step<'_>) {
    let list = tree.list().map(|list| editor.original(list));
    let items = list.and_then(|list| list.as_list()).unwrap_or_default();
    // Blank and faulty items are no tasks, so the two numberings can differ.
    let index = |at: usize| {
        let mut maps = items.iter().enumerate().filter(|(_, item)| item.as_map().is_some());
        maps.nth(at).map_or(items.len(), |(index, _)| index)
    };
    match (step, list) {
        (Step::Remove(at), Some(list)) => editor.remove_task(list, index(at)),
        (Step::Remove(_), None) => {}
        (Step::Insert(at, tasks), list) => {
            let values: Vec<Value> = tasks.iter().map(|task| task.written().into()).collect();
            match list {
                Some(list) if !items.is_empty() => editor.insert_tasks(list, index(at), &values),
                Some(list) if !list.is_blank() && list.as_list().is_none() => {}
                _ => editor.start_tasks(values),
            }
        }
    }
}
