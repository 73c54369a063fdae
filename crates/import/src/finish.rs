//! From the tasks as their source has them to tasks that a backlog can hold.

use std::collections::HashSet;

use loopdex_backlog::{BlockRecord, Status, Task};
use loopdex_secrets::one_line;

use crate::found::{Found, Identity, append, fold, note, note_on, quote, set_title};
use crate::identity::{Ids, add_reference};
use crate::{Error, Imported, Result, dependencies, pull_request};

/// An id goes into commit trailers and file names.
const MAX_ID: usize = 80;
/// More would be cut off.
const KEYS_IN_A_NOTE: usize = 10;

/// For a file that nobody has vouched for: none of its commands may run before a review.
pub(crate) fn unreviewed(found: Found, verify: &[String]) -> Result<Imported> {
    let (Imported { format, tasks, mut notes }, identities, _) = mend(found)?;
    let mut finished = Vec::with_capacity(tasks.len());
    for (mut task, identity) in tasks.into_iter().zip(identities) {
        if let Some(record) = task.blocked.take() {
            append(&mut task.notes, "Was blocked", &record.reason);
        }
        if task.status == Status::Blocked {
            notes.push(note_on(&task, "was blocked, and comes in as a draft"));
        }
        // A done task's commands run again as regression checks, and `task retry` reopens a
        // skipped one. Neither passes through review.
        if !task.status.is_finished() {
            task.status = Status::Draft;
        } else if !task.verify.is_empty() {
            let commands = std::mem::take(&mut task.verify).join("\n");
            append(&mut task.notes, "Verify commands, not reviewed", &commands);
            let what =
                format!("is {}, so its unreviewed verify commands went to its notes", task.status);
            notes.push(note_on(&task, &what));
        }
        if task.status != Status::Done {
            task.verify.extend_from_slice(verify);
        }
        add_reference(&mut task, &identity);
        finished.push(tidy(task));
    }
    Ok(Imported { format, tasks: finished, notes })
}

/// For the user's own backlog: states and commands stay.
pub(crate) fn reviewed(found: Found) -> Result<Imported> {
    let (mut imported, _, lost_dependency) = mend(found)?;
    for at in lost_dependency {
        let task = &mut imported.tasks[at];
        // Without the dependency it would run at once, where it never ran before.
        if task.status == Status::Pending {
            task.status = Status::Draft;
            imported
                .notes
                .push(note_on(task, "is a draft until you approve it without that dependency"));
        }
    }
    for task in &mut imported.tasks {
        *task = tidy(std::mem::take(task));
        let hash = task.content_hash();
        task.blocked = task.blocked.take().map(|record| BlockRecord { hash, ..record });
    }
    Ok(imported)
}

/// Also gives each task's identity, and the positions of those that lost a dependency.
fn mend(found: Found) -> Result<(Imported, Vec<Identity>, Vec<usize>)> {
    let Found { format, name, items, mut notes, keys_in_notes, keys_left_out, .. } = found;
    // A pull request with nothing left to do is good news.
    if items.is_empty() && format != pull_request::NAME {
        return Err(Error::NoTasks(name));
    }
    for (keys, fate) in
        [(keys_in_notes, "went to the tasks' notes"), (keys_left_out, "were left out")]
    {
        for some in Vec::from_iter(keys).chunks(KEYS_IN_A_NOTE) {
            notes.push(note(&format!("these keys {fate}: {}", some.join(", "))));
        }
    }
    let (mut tasks, identities): (Vec<_>, Vec<_>) = items
        .into_iter()
        .map(|item| (without_nul(item.task, &mut notes).normalized(), item.identity))
        .unzip();
    give_ids(&mut tasks, &mut notes);
    for task in &mut tasks {
        if task.title.is_empty() {
            let text = std::mem::take(&mut task.description);
            set_title(task, &text);
        }
        // It becomes a commit's subject.
        if task.title.contains(char::is_control) {
            task.title = one_line(&task.title, usize::MAX);
        }
        if task.title.is_empty() {
            task.title = format!("Task {}", task.id);
            notes.push(note_on(task, "has no title"));
        }
    }
    let lost_dependency = dependencies::mend(&mut tasks, &mut notes);
    Ok((Imported { format, tasks, notes }, identities, lost_dependency))
}

/// No command, path or commit message can hold a NUL, so lint refuses it.
fn without_nul(mut task: Task, notes: &mut Vec<String>) -> Task {
    let Task { title, description, notes: remarks, criteria, verify, files, .. } = &mut task;
    let texts =
        [title, description, remarks].into_iter().chain(criteria).chain(verify).chain(files);
    let mut removed = false;
    for text in texts.filter(|text| text.contains('\0')) {
        text.retain(|c| c != '\0');
        removed = true;
    }
    notes.extend(removed.then(|| note_on(&task, "removed NUL characters")));
    task
}

fn give_ids(tasks: &mut [Task], notes: &mut Vec<String>) {
    for task in tasks.iter_mut() {
        task.depends = task.depends.iter().map(|id| usable_id(id)).collect();
        let id = usable_id(&task.id);
        if id != task.id {
            let old = std::mem::replace(&mut task.id, id);
            notes.push(note_on(task, &format!("its id was {}", quote(&old))));
        }
    }
    let has_ids = tasks.iter().any(|task| !task.id.is_empty());
    let (mut ids, mut seen) = (Ids::new(tasks.iter()), HashSet::new());
    for task in tasks {
        if task.id.is_empty() {
            task.id = ids.in_place_of("");
            notes.extend(has_ids.then(|| note_on(task, "had no id")));
        } else if !seen.insert(task.id.to_lowercase()) {
            let old = task.id.clone();
            task.id = ids.in_place_of(&old);
            let what = format!("renamed, because {old} is repeated; dependencies mean the first");
            notes.push(note_on(task, &what));
        }
    }
}

/// An id that can be typed as one argument, and listed under `depends`.
fn usable_id(id: &str) -> String {
    let line = one_line(id, MAX_ID);
    let words = line.split(|c: char| !c.is_alphanumeric() && !"._-#:/+@".contains(c));
    let id = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if id.starts_with('-') || matches!(&*fold(&id), "none" | "na" | "null") {
        return format!("task-{}", id.trim_start_matches('-'));
    }
    id
}

fn tidy(mut task: Task) -> Task {
    task = task.normalized();
    for list in [&mut task.verify, &mut task.files] {
        let mut seen = HashSet::new();
        list.retain(|item| seen.insert(item.clone()));
    }
    task
}
