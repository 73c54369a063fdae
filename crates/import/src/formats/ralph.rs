//! Ralph's `prd.json` in its dialects, and ralphy's YAML and JSON: an object around a list of tasks.

use loopdex_backlog::Status;
use serde_json::Value;

use crate::Result;
use crate::found::{Found, Identity, fold, quote};
use crate::record::{Record, gist, items, members, text};

const RALPH: &str = "Ralph";
const RALPHY: &str = "ralphy";
const LIST_KEYS: [&str; 5] = ["userstories", "stories", "features", "tasks", "items"];

pub(super) fn is_list_key(key: &str) -> bool {
    LIST_KEYS.contains(&&*fold(key))
}

pub(super) fn recognises(root: &Value) -> bool {
    root.as_object().is_some_and(|map| {
        map.iter().any(|(key, list)| is_list_key(key) && (list.is_array() || list.is_object()))
    })
}

pub(super) fn read(root: Value, name: &str) -> Result<Found> {
    let map = members(root);
    let is_ralphy = map.keys().all(|key| !is_list_key(key) || fold(key) == "tasks");
    let mut found = Found::new(if is_ralphy { RALPHY } else { RALPH }, name);
    let (lists, others): (Vec<_>, Vec<_>) = map.into_iter().partition(|(key, _)| is_list_key(key));
    for (key, value) in &others {
        if value.as_array().is_some_and(|list| !list.is_empty()) {
            found.note(format!("left out the list {}", quote(key)));
        }
    }
    let plan = Record::of(others).text(&["branchname", "project", "name"]);
    for (_, list) in lists {
        read_tasks(entries(list), &quote(&plan), &mut found)?;
    }
    if is_ralphy && found.items.iter().any(|item| item.task.status == Status::Done) {
        found
            .note("ralphy also marks a failed task as completed: check those that came in as done");
    }
    Ok(found)
}

/// The dialect that is a bare list.
pub(super) fn read_list(records: Vec<Value>, name: &str) -> Result<Found> {
    let mut found = Found::new(RALPH, name);
    read_tasks(records, "", &mut found)?;
    Ok(found)
}

/// The tasks of a list, or of a map from id to task.
fn entries(list: Value) -> Vec<Value> {
    match list {
        Value::Object(map) if map.values().all(Value::is_object) => {
            let with_id = |(id, mut task): (String, Value)| {
                task.as_object_mut().map(|task| task.entry("id").or_insert(id.into()));
                task
            };
            map.into_iter().map(with_id).collect()
        }
        list => items(list),
    }
}

fn read_tasks(records: Vec<Value>, plan: &str, found: &mut Found) -> Result<()> {
    for value in records {
        let Some(mut record) = Record::new(value, found) else { continue };
        let group = record.text(&["parallelgroup"]).parse::<f64>().ok();
        let subtasks = items(record.take(&["subtasks"]));
        // Agents add `files` to Ralph's stories as a hint; as a scope it would be too narrow.
        let files =
            if found.format == RALPHY { items(record.take(&["files"])) } else { Vec::new() };
        let mut task = record.into_task(found);
        task.priority = task.priority.or(group.map(|group| group as i64));
        task.criteria.extend(subtasks.iter().map(gist));
        task.files = files.iter().map(text).collect();
        found.push(task, Identity::TitleIn(plan.to_owned()))?;
    }
    Ok(())
}
