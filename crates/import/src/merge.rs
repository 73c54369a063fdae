//! Adds tasks to a backlog, leaving out those that it already has.

use std::collections::{HashMap, HashSet, VecDeque};

use loopdex_backlog::{Backlog, Status, Task};

use crate::found::note_on;
use crate::identity::{Ids, plain, reference};
use crate::pull_request::CHECK_LABEL;
use crate::{Imported, Result};

/// What [`merge`] did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Merged {
    /// The ids of the new tasks, as they are in the backlog.
    pub added: Vec<String>,
    /// How many were there already.
    pub already: usize,
    /// The import's notes, then the merge's own.
    pub notes: Vec<String>,
}

/// Appends the tasks that are new. It changes no task that the backlog has, and nothing on an error.
///
/// A new task whose id is taken gets another, and dependencies follow it.
pub fn merge(backlog: &mut Backlog, imported: Imported) -> Result<Merged> {
    let Imported { tasks, mut notes, .. } = imported;
    let existing = backlog.tasks();
    let twins = find_twins(existing, &tasks);
    let mut in_use: HashSet<String> = existing.iter().map(|task| task.id.to_lowercase()).collect();
    let mut ids = Ids::new(existing.iter().chain(&tasks));
    let (mut final_ids, mut new) = (HashMap::new(), Vec::new());
    for (mut task, twin) in tasks.into_iter().zip(&twins) {
        let source_id = task.id.clone();
        if let Some(twin) = twin.map(|at| &existing[at]) {
            notes.extend(difference(&task, twin).map(|what| note_on(&task, &what)));
            final_ids.entry(source_id).or_insert_with(|| twin.id.clone());
            continue;
        }
        if task.id.is_empty() || !in_use.insert(task.id.to_lowercase()) {
            task.id = ids.in_place_of(&source_id);
            let what = format!("renamed, because the backlog has another task {source_id}");
            notes.extend((!source_id.is_empty()).then(|| note_on(&task, &what)));
        }
        final_ids.entry(source_id).or_insert_with(|| task.id.clone());
        new.push(task);
    }
    let references = new.iter_mut().flat_map(|task| {
        task.depends.iter_mut().chain(&mut task.supersedes).chain(&mut task.revises)
    });
    for id in references {
        if let Some(final_id) = final_ids.get(id) {
            id.clone_from(final_id);
        }
    }
    if !new.is_empty() {
        backlog.append(&new)?;
    }
    let added = new.into_iter().map(|task| task.id).collect();
    Ok(Merged { added, already: twins.iter().flatten().count(), notes })
}

fn difference(task: &Task, twin: &Task) -> Option<String> {
    if task.status.is_finished() && twin.status != task.status {
        let (theirs, id, ours) = (task.status, &twin.id, twin.status);
        Some(format!("is {theirs} in the source, but {id} in the backlog was left {ours}"))
    } else {
        (task.id != twin.id).then(|| format!("is in the backlog already, as {}", twin.id))
    }
}

/// For each new task, the existing one that is the same work. Each is taken at most once, so two
/// tasks with one title stay two.
fn find_twins(existing: &[Task], tasks: &[Task]) -> Vec<Option<usize>> {
    type Key = fn(&Task) -> Option<String>;
    let by_reference: Key = |task| reference(task).map(str::to_owned);
    let by_text: Key = |task| Some(format!("{}\n{}", plain(&task.title), plain(&task.description)));
    let by_title: Key = |task| Some(plain(&task.title));
    // A title alone cannot overrule two references that differ.
    let by_title_alone: Key = |task| reference(task).is_none().then(|| plain(&task.title));
    let by_open_check: Key = |task| {
        let check = task.notes.lines().find_map(|line| line.strip_prefix(CHECK_LABEL))?;
        (task.status != Status::Done).then(|| check.to_owned())
    };
    let rounds = [
        (by_reference, by_reference),
        (by_open_check, by_open_check),
        (by_text, by_text),
        (by_title_alone, by_title),
        (by_title, by_title_alone),
    ];
    let (mut twins, mut is_taken) = (vec![None; tasks.len()], vec![false; existing.len()]);
    for (old_key, new_key) in rounds {
        for same_id in [true, false] {
            let with_id =
                |key: Key, task: &Task| Some((key(task)?, same_id.then(|| task.id.clone())));
            let mut free: HashMap<_, VecDeque<usize>> = HashMap::new();
            for (at, task) in existing.iter().enumerate().filter(|(at, _)| !is_taken[*at]) {
                if let Some(key) = with_id(old_key, task) {
                    free.entry(key).or_default().push_back(at);
                }
            }
            if free.is_empty() {
                continue;
            }
            for (task, twin) in tasks.iter().zip(&mut twins).filter(|(_, twin)| twin.is_none()) {
                *twin = with_id(new_key, task).and_then(|key| free.get_mut(&key)?.pop_front());
                if let Some(at) = *twin {
                    is_taken[at] = true;
                }
            }
        }
    }
    twins
}
