//! The `issues.jsonl` of beads.

use std::collections::HashMap;

use jiff::Timestamp;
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
            let label = quote(&get(&value, &["key", "id"]).map(text).unwrap_or_default());
            found.note(format!("left out {label}, which is a {} and no issue", text(&kind)));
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
    found.wait_for_children(children);
    Ok(found)
}

/// A merge in git can leave several lines for one issue. The newest takes the first one's place.
fn latest_versions(records: Vec<Value>, found: &mut Found) -> Vec<Value> {
    let (mut latest, mut places) = (Vec::<Value>::new(), HashMap::new());
    for record in records {
        let (id, title) = (field(&record, "id"), field(&record, "title"));
        let created = time(&record, "created_at");
        // Two issues that only share an id are both kept, and one is renamed later. They differ in
        // their titles and in when they were made; a plain list of tasks tells only the first.
        let is_tracked = recognises(&record) || record.get("updated_at").is_some();
        let keys = [Key::Title(title), Key::Created(created.clone()), Key::Id];
        let is_same = |key: &Key, earlier: &Value| match key {
            Key::Title(_) => true,
            Key::Created(_) => is_tracked,
            Key::Id => is_tracked && (created.is_none() || earlier.get("created_at").is_none()),
        };
        let place = keys.iter().filter(|_| !id.is_empty()).find_map(|key| {
            let place: usize = *places.get(&(id.clone(), key.clone()))?;
            is_same(key, &latest[place]).then_some(place)
        });
        for key in keys {
            places.entry((id.clone(), key)).or_insert(place.unwrap_or(latest.len()));
        }
        let Some(earlier) = place.map(|place| &mut latest[place]) else {
            latest.push(record);
            continue;
        };
        let is_newer = time(&record, "updated_at") >= time(earlier, "updated_at");
        let older = if is_newer { std::mem::replace(earlier, record) } else { record };
        let retitled = Some(field(&older, "title")).filter(|old| *old != field(earlier, "title"));
        let retitled = retitled.map(|old| format!(", and not {}", quote(&old))).unwrap_or_default();
        found.note(format!("task {}: has several lines; took the newest{retitled}", quote(&id)));
    }
    latest
}

/// What, beside their id, makes two lines one issue.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Title(String),
    Created(Option<Time>),
    Id,
}

/// Lines from different machines have different time zones, so text is only the last resort.
type Time = std::result::Result<Timestamp, String>;

fn time(record: &Value, key: &str) -> Option<Time> {
    let written = text(record.get(key)?);
    Some(written.parse().map_err(|_| written))
}

fn field(record: &Value, key: &str) -> String {
    record.get(key).map(text).unwrap_or_default()
}
