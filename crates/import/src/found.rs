//! What a format's reader is given, and what it gives back.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use loopdex_backlog::yaml::{MAX_BYTES, Source};
use loopdex_backlog::{MAX_TASKS, Status, Task};
use loopdex_secrets::{one_line, printable};

use crate::{Error, Result};

/// The longest title that is made from running text.
pub(crate) const MAX_TITLE: usize = 120;
const MAX_NOTE: usize = 400;
/// The fewest digits that a date has.
const DATE_DIGITS: usize = 6;

/// Other tools' statuses, spelt as by [`fold`].
pub(crate) const DONE_WORDS: [&str; 9] = [
    "done",
    "closed",
    "completed",
    "complete",
    "finished",
    "resolved",
    "passed",
    "merged",
    "shipped",
];
pub(crate) const SKIPPED_WORDS: [&str; 13] = [
    "cancelled",
    "canceled",
    "deferred",
    "skipped",
    "wontdo",
    "wontfix",
    "archived",
    "notplanned",
    "duplicate",
    "tombstone",
    "dropped",
    "obsolete",
    "rejected",
];

/// A decoded file with `\n` line ends.
pub(crate) struct Document {
    pub(crate) name: String,
    pub(crate) text: String,
}

impl Document {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Ok(Self::of(&Source::read(path)?))
    }

    pub(crate) fn decode(name: &str, bytes: &[u8]) -> Result<Self> {
        Ok(Self::of(&Source::decode(name, bytes)?))
    }

    /// The data in a file that is one code block, as an agent's reply often is. Lines keep their numbers.
    pub(crate) fn unfenced(&self) -> Option<Self> {
        let (before, rest) = self.text.split_once("```")?;
        let (language, rest) = rest.split_once('\n')?;
        let data = rest.trim_end().strip_suffix("```")?;
        let is_data =
            ["", "json", "jsonc", "jsonl", "yaml", "yml", "csv", "tsv"].contains(&language.trim());
        let is_alone = before.trim().is_empty() && !data.contains("\n```");
        (is_data && is_alone)
            .then(|| Self { name: self.name.clone(), text: format!("{before}\n{data}") })
    }

    fn of(source: &Source) -> Self {
        let mut text = source.text().replace("\r\n", "\n").replace('\r', "\n");
        // The output of a tool that was told to use colour.
        if text.lines().any(|line| line.trim_start().starts_with('\x1b')) {
            text = printable(&text).into_owned();
        }
        Self { name: one_line(source.name(), MAX_NOTE), text }
    }
}

/// A task as its source has it. An open one is pending, and its id may be missing or repeated.
pub(crate) struct Item {
    pub(crate) task: Task,
    pub(crate) identity: Identity,
}

/// What tells a task from those of other imports.
pub(crate) enum Identity {
    Title,
    /// Its title within a named plan, since plans share titles like "Add tests".
    TitleIn(String),
    /// A tracker's own name for it, which outlives a new title.
    Key(String),
}

/// The tasks of one source.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) format: &'static str,
    pub(crate) name: String,
    pub(crate) items: Vec<Item>,
    pub(crate) notes: Vec<String>,
    /// Keys with no counterpart. Most tasks of a file have the same, so each is named once.
    pub(crate) keys_in_notes: BTreeSet<String>,
    pub(crate) keys_left_out: BTreeSet<String>,
    /// The text that tasks share is copied into each, so a small file could grow without bound.
    bytes: usize,
}

impl Found {
    pub(crate) fn new(format: &'static str, name: &str) -> Self {
        Self { format, name: name.to_owned(), ..Self::default() }
    }

    pub(crate) fn push(&mut self, task: Task, identity: Identity) -> Result<()> {
        let texts = [&task.title, &task.description, &task.notes].into_iter();
        let texts = texts.chain(&task.criteria).chain(&task.verify).chain(&task.depends);
        self.bytes += texts.map(|text| text.len() + 1).sum::<usize>();
        if self.items.len() == MAX_TASKS {
            return Err(too_large(&self.name, format!("{MAX_TASKS} tasks")));
        } else if self.bytes > MAX_BYTES {
            return Err(too_large(&self.name, format!("{} MiB of tasks", MAX_BYTES >> 20)));
        }
        self.items.push(Item { task, identity });
        Ok(())
    }

    pub(crate) fn note(&mut self, line: impl AsRef<str>) {
        self.notes.push(note(line.as_ref()));
    }

    pub(crate) fn note_on(&mut self, task: &Task, what: impl AsRef<str>) {
        self.notes.push(note_on(task, what.as_ref()));
    }

    /// An epic is finished by its children, so it comes after them. They are given by its id.
    pub(crate) fn wait_for_children(&mut self, mut children: HashMap<String, Vec<String>>) {
        let skipped = self.items.iter().filter(|item| item.task.status == Status::Skipped);
        let skipped: HashSet<_> = skipped.map(|item| item.task.id.clone()).collect();
        for item in &mut self.items {
            let children = children.remove(&item.task.id).unwrap_or_default();
            item.task.depends.extend(children.into_iter().filter(|child| !skipped.contains(child)));
        }
    }

    /// Sets the status that another tool's word stands for.
    pub(crate) fn set_status(&mut self, task: &mut Task, word: &str) {
        // `Done (2026-03-02)` is done, but any other remark may take that back.
        let folded = fold(word);
        let undated = folded.trim_end_matches(|last: char| last.is_ascii_digit());
        task.status =
            match if folded.len() - undated.len() >= DATE_DIGITS { undated } else { &folded } {
                known if DONE_WORDS.contains(&known) => Status::Done,
                known if SKIPPED_WORDS.contains(&known) => {
                    self.note_on(task, format!("was {}, so it is skipped", quote(word)));
                    Status::Skipped
                }
                _ if word.is_empty() => Status::Pending,
                "open" | "pending" | "todo" | "ready" | "new" | "backlog" | "notstarted"
                | "draft" | "drafted" | "approved" | "readyfordev" => Status::Pending,
                _ => {
                    self.note_on(task, format!("was {}, and comes in as a draft", quote(word)));
                    Status::Pending
                }
            };
    }
}

pub(crate) fn too_large(name: &str, limit: String) -> Error {
    Error::TooLarge { name: name.to_owned(), limit }
}

pub(crate) fn note(line: &str) -> String {
    one_line(line, MAX_NOTE)
}

pub(crate) fn note_on(task: &Task, what: &str) -> String {
    let name = if task.id.is_empty() { quote(&task.title) } else { one_line(&task.id, 80) };
    note(&format!("task {name}: {what}"))
}

/// The source's text in backticks, short enough for a note.
pub(crate) fn quote(text: &str) -> String {
    format!("`{}`", one_line(text, 60))
}

/// One spelling for `dependsOn`, `depends_on` and `Depends on`.
pub(crate) fn fold(word: &str) -> String {
    word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Adds a paragraph, unless it is blank.
pub(crate) fn append(text: &mut String, label: &str, paragraph: &str) {
    let paragraph = paragraph.trim();
    if paragraph.is_empty() {
        return;
    }
    if !text.is_empty() {
        text.push_str("\n\n");
    }
    if !label.is_empty() {
        text.extend([label, if paragraph.contains('\n') { ":\n" } else { ": " }]);
    }
    text.push_str(paragraph);
}

/// Makes a title of running text. What does not fit leads the description.
pub(crate) fn set_title(task: &mut Task, text: &str) {
    let text = text.trim();
    let first = text.lines().next().unwrap_or_default();
    let is_long = first.chars().nth(MAX_TITLE).is_some();
    task.title = if is_long { one_line(first, MAX_TITLE) } else { first.to_owned() };
    if is_long || first.len() < text.len() {
        let rest = std::mem::replace(&mut task.description, text.to_owned());
        append(&mut task.description, "", &rest);
    }
}
