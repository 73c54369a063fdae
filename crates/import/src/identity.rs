//! Ids that are free, and the reference by which a second import knows a task.

use std::collections::{HashMap, HashSet};

use loopdex_backlog::Task;
use sha2::{Digest, Sha256};

use crate::found::{Identity, append};

const REFERENCE_LABEL: &str = "Import reference";

/// The ids in use. Letter case does not tell two apart.
pub(crate) struct Ids {
    taken: HashSet<String>,
    /// The last number tried after each stem, so that many clashes stay cheap.
    counters: HashMap<String, usize>,
}

impl Ids {
    /// An id that a task depends on is in use too: a lost dependency must not come to mean a new
    /// task. For a task without an id, though, it may well mean a position in the list.
    pub(crate) fn new<'a>(tasks: impl IntoIterator<Item = &'a Task>) -> Self {
        let named = tasks.into_iter().filter(|task| !task.id.is_empty());
        let ids = named.flat_map(|task| task.depends.iter().chain([&task.id]));
        let taken = ids.map(|id| id.to_lowercase()).collect();
        Self { taken, counters: HashMap::new() }
    }

    /// A new id in place of `id`: `7-2` for `7`, and a plain number for none.
    pub(crate) fn in_place_of(&mut self, id: &str) -> String {
        let counter = self.counters.entry(id.to_lowercase()).or_insert(usize::from(!id.is_empty()));
        loop {
            *counter += 1;
            let candidate =
                if id.is_empty() { counter.to_string() } else { format!("{id}-{counter}") };
            if self.taken.insert(candidate.to_lowercase()) {
                return candidate;
            }
        }
    }
}

/// Writes the reference into the notes, where it outlives edits to the rest of the task.
pub(crate) fn add_reference(task: &mut Task, identity: &Identity) {
    let key = match identity {
        Identity::Title => plain(&task.title),
        Identity::TitleIn(plan) => format!("{}\n{}", plain(plan), plain(&task.title)),
        Identity::Key(key) => format!("\n\n{}", plain(key)),
    };
    let hash: String =
        Sha256::digest(key).iter().take(6).map(|byte| format!("{byte:02x}")).collect();
    append(&mut task.notes, REFERENCE_LABEL, &hash);
}

pub(crate) fn reference(task: &Task) -> Option<&str> {
    task.notes.lines().rev().find_map(|line| line.strip_prefix(REFERENCE_LABEL))
}

/// Text without the differences of letter case and spacing.
pub(crate) fn plain(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
