//! The `issues.jsonl` of beads.

use std::collections::HashMap;

use loopdex_backlog::Status;
use serde_json::Value;

use crate::Result;
use crate::found::{Found, Identity, append, fold, quote};
use crate::record::{Record, get, gist, ids, items, text};

const NOT_WORK: [&str; 8] =
    ["message", "gate", "molecule", "decision", "milestone", "event", "agent", "role"];

pub(super) fn recognises(record: &Value) -> bool {
    record
        .as_object()
        .is_some_and(|map| ["issue_type", "_type"].iter().any(|key| map.contains_key(*key)))
}

pub(super) fn read(records: Vec<Value>, name: &str) -> Result<Found> {
    let mut found = Found::new("beads", name);
    let mut children: HashMap<String, Vec<String>> = HashMap::new();
    for mut value in latest_versions(records, &mut found) {
        let kind = value.as_object_mut().and_then(|map| map.shift_remove("_type"));
        if let Some(kind) = kind.filter(|kind| fold(&text(kind)) != "issue") {
            let label = get(&value, &["key", "id"]).map(text).unwrap_or_default();
            found.note(format!(
                "left out {}, which is a {} and no issue",
                quote(&label),
                text(&kind)
            ));
            continue;
        }
        let Some(mut record) = Record::new(value, &mut found) else { continue };
        let kind = record.text(&["issuetype"]);
        let (links, comments) = (record.take(&["dependencies"]), record.take(&["comments"]));
        let mut task = record.into_task(&mut found);
        for link in items(links) {
            let relation = get(&link, &["type", "dependencytype"]).map(text).unwrap_or_default();
            for other in ids(link) {
                match &*fold(&relation) {
                    "" | "blocks" | "conditionalblocks" | "waitsfor" => task.depends.push(other),
                    "parentchild" => children.entry(other).or_default().push(task.id.clone()),
                    _ => append(&mut task.notes, &quote(&relation).replace('`', ""), &other),
                }
            }
        }
        for comment in items(comments) {
            append(&mut task.notes, "Comment", &gist(&comment));
        }
        if NOT_WORK.contains(&&*fold(&kind)) && task.status == Status::Pending {
            task.status = Status::Skipped;
            found.note_on(&task, format!("is a {} and no work, so it is skipped", quote(&kind)));
        }
        let identity =
            if task.id.is_empty() { Identity::Title } else { Identity::Key(task.id.clone()) };
        found.push(task, identity)?;
    }
    wait_for_children(children, &mut found);
    Ok(found)
}

/// An epic is finished by its children, so it comes after them.
fn wait_for_children(mut children: HashMap<String, Vec<String>>, found: &mut Found) {
    let skipped = found.items.iter().filter(|item| item.task.status == Status::Skipped);
    let skipped: std::collections::HashSet<_> = skipped.map(|item| item.task.id.clone()).collect();
    for item in &mut found.items {
        let children = children.remove(&item.task.id).unwrap_or_default();
        item.task.depends.extend(children.into_iter().filter(|child| !skipped.contains(child)));
    }
}

/// A merge in git can leave several lines for one issue. The newest takes the first one's place.
fn latest_versions(records: Vec<Value>, found: &mut Found) -> Vec<Value> {
    let field = |record: &Value, key: &str| record.get(key).map(text).unwrap_or_default();
    let (mut latest, mut places) = (Vec::<(String, Value)>::new(), HashMap::new());
    for record in records {
        let (id, updated) = (field(&record, "id"), field(&record, "updated_at"));
        // Two issues that only share an id are both kept, and one is renamed later.
        let place = *places.entry((id.clone(), field(&record, "title"))).or_insert(latest.len());
        match latest.get_mut(place).filter(|_| !id.is_empty()) {
            Some(earlier) => {
                found.note(format!("task {}: has several lines; took the newest", quote(&id)));
                if updated >= earlier.0 {
                    *earlier = (updated, record);
                }
            }
            None => latest.push((updated, record)),
        }
    }
    latest.into_iter().map(|(_, record)| record).collect()
}
