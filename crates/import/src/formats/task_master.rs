//! Task Master's `tasks.json`: lists under tags, or one bare list in older files.

use std::collections::HashSet;

use loopdex_backlog::{Status, Task};
use serde_json::Value;

use crate::found::{Found, Identity, append, note, quote};
use crate::record::{Record, get, items, members};
use crate::{Error, Result};

pub(crate) const NAME: &str = "Task Master";
const DEFAULT_TAG: &str = "master";

pub(super) fn recognises(root: &Value) -> bool {
    let is_its_task = |task: &Value| {
        get(task, &["passes", "completed"]).is_none()
            && get(task, &["teststrategy", "subtasks", "details", "dependencies"]).is_some()
    };
    let has_tags = root.as_object().is_some_and(|map| map.values().any(|tag| tasks(tag).is_some()));
    has_tags && get(root, &["userstories"]).is_none()
        || tasks(root).is_some_and(|tasks| tasks.iter().any(is_its_task))
}

fn tasks(tag: &Value) -> Option<&Vec<Value>> {
    get(tag, &["tasks"])?.as_array()
}

pub(super) fn read(root: Value, name: &str, tag: Option<&str>) -> Result<Found> {
    let mut found = Found::new(NAME, name);
    let (tag, list) = choose_list(root, tag, &mut found)?;
    for value in list {
        let Some(mut record) = Record::new(value, &mut found) else { continue };
        let subtasks = items(record.take(&["subtasks"]));
        let mut task = record.into_task(&mut found);
        for subtask in subtasks {
            add_subtask(&mut task, subtask, &mut found);
        }
        task.priority.get_or_insert(2);
        found.push(task, Identity::TitleIn(quote(&tag)))?;
    }
    lift_dependencies(&mut found);
    Ok(found)
}

fn choose_list(root: Value, tag: Option<&str>, found: &mut Found) -> Result<(String, Vec<Value>)> {
    let mut lists = Vec::new();
    for (key, value) in members(root) {
        match value {
            Value::Array(list) if key.eq_ignore_ascii_case("tasks") => {
                lists.push((DEFAULT_TAG.to_owned(), list));
            }
            Value::Object(map) => lists.push((key, items(Record::of(map).take(&["tasks"])))),
            _ => {}
        }
    }
    lists.retain(|(_, list)| !list.is_empty());
    let wanted = tag.unwrap_or(DEFAULT_TAG);
    let exact = lists.iter().position(|(name, _)| name == wanted);
    let at = match exact.or(lists.iter().position(|(name, _)| name.eq_ignore_ascii_case(wanted))) {
        Some(at) => at,
        None if lists.is_empty() => return Err(Error::NoTasks(found.name.clone())),
        None if tag.is_none() && lists.len() == 1 => {
            found.note(format!("took the tag {}, the only one with tasks", quote(&lists[0].0)));
            0
        }
        None => {
            let known = lists.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
            return Err(Error::UnknownTag {
                name: found.name.clone(),
                tag: note(wanted),
                known: note(&known),
            });
        }
    };
    let chosen = lists.remove(at);
    for (name, list) in lists {
        found.note(format!(
            "left out the tag {} ({} tasks); --tag imports it",
            quote(&name),
            list.len()
        ));
    }
    Ok(chosen)
}

/// A subtask's title is a criterion, and its text joins the description.
fn add_subtask(task: &mut Task, value: Value, found: &mut Found) {
    let Some(mut record) = Record::new(value, found) else { return };
    record.take(&["parentid", "parenttaskid"]);
    // What the subtask's own status and priority would say is of no use to the parent.
    let mut unheard = Found::new(NAME, "");
    let subtask = record.into_task(&mut unheard);
    for line in unheard.notes.iter().filter(|line| line.contains("dropped the dependency")) {
        found.note_on(task, format!("sub{line}"));
    }
    let title = if subtask.title.is_empty() { &subtask.description } else { &subtask.title };
    if subtask.status == Status::Skipped {
        found.note_on(task, format!("left out the cancelled or deferred subtask {}", quote(title)));
        return;
    }
    if task.status == Status::Done && subtask.status != Status::Done {
        found.note_on(task, format!("is done, though its subtask {} is not", quote(title)));
    }
    task.criteria.push(title.clone());
    task.criteria.extend(subtask.criteria.iter().cloned());
    let state = if subtask.status == Status::Done { "Done subtask" } else { "Subtask" };
    if subtask.status == Status::Done
        || !subtask.description.is_empty() && !subtask.title.is_empty()
    {
        let text = format!("{state}: {}\n{}", subtask.title, subtask.description);
        append(&mut task.description, "", &text);
    }
    append(&mut task.notes, "", &subtask.notes);
    // A plain number is a sibling; `3.1` may be a subtask of another task.
    let is_foreign = |id: &String| id.split_once('.').is_some_and(|(parent, _)| parent != task.id);
    let foreign: Vec<_> = subtask.depends.into_iter().filter(is_foreign).collect();
    task.depends.extend(foreign);
}

/// Subtasks are no tasks here, so a dependency on `3.1` is one on `3`.
fn lift_dependencies(found: &mut Found) {
    let ids: HashSet<String> = found.items.iter().map(|item| item.task.id.clone()).collect();
    for id in found.items.iter_mut().flat_map(|item| &mut item.task.depends) {
        if let Some((parent, _)) = id.split_once('.')
            && !ids.contains(id)
            && ids.contains(parent)
        {
            *id = parent.to_owned();
        }
    }
}
