//! One task in JSON or YAML. Tools and agents spell the same keys in many ways, so one reader knows
//! them all, and a key that it does not know goes into the task's notes.

use loopdex_backlog::yaml::parse_bool;
use loopdex_backlog::{Status, Task};
use serde_json::{Map, Value};

use crate::found::{Found, append, fold, quote};
use crate::markdown;

/// Keys about the tracker and not about the work.
const BOOKKEEPING: &[&str] = &[
    "assignee",
    "assignees",
    "author",
    "owner",
    "reporter",
    "created",
    "createdat",
    "createdby",
    "createddate",
    "updated",
    "updatedat",
    "updateddate",
    "closedat",
    "startedat",
    "completedat",
    "ordinal",
    "complexity",
    "recommendedsubtasks",
    "expansionprompt",
    "contenthash",
    "sourcerepo",
    "compactionlevel",
    "originalsize",
    "reactiongroups",
    "projectcards",
    "projectitems",
    "ispinned",
    "dependencycount",
    "dependentcount",
    "commentcount",
    "onstatuschange",
];

pub(crate) const DEPENDENCY_KEYS: [&str; 4] = ["dependencies", "dependson", "depends", "blockedby"];

/// The keys of an object that have not been taken yet.
pub(crate) struct Record(Vec<Field>);

struct Field {
    folded: String,
    key: String,
    value: Value,
}

impl Record {
    /// Plain text is a task's title. Anything else that is no object gets a note.
    pub(crate) fn new(value: Value, found: &mut Found) -> Option<Self> {
        match value {
            Value::String(title) if title.contains(char::is_alphabetic) => {
                Some(Self::of([("title".to_owned(), title.into())]))
            }
            Value::Object(map) if !map.is_empty() => Some(Self::of(map)),
            other => {
                let entry = quote(&other.to_string());
                found.note(format!("left out an entry that is no task: {entry}"));
                None
            }
        }
    }

    pub(crate) fn of(entries: impl IntoIterator<Item = (String, Value)>) -> Self {
        let field = |(key, value): (String, Value)| Field { folded: fold(&key), key, value };
        Self(entries.into_iter().map(field).filter(|field| !is_empty(&field.value)).collect())
    }

    /// Removes the first of these keys that has a value. They are spelt as by [`fold`].
    pub(crate) fn take(&mut self, keys: &[&str]) -> Value {
        let at = keys.iter().find_map(|key| self.0.iter().position(|field| field.folded == *key));
        at.map(|at| self.0.remove(at).value).unwrap_or_default()
    }

    pub(crate) fn text(&mut self, keys: &[&str]) -> String {
        text(&self.take(keys))
    }

    /// The task that the usual keys describe.
    pub(crate) fn into_task(mut self, found: &mut Found) -> Task {
        let id = self.text(&["id", "storyid", "taskid"]);
        let title = self.text(&["title", "name", "task", "summary"]);
        let mut task = Task { id, title, notes: self.text(&["notes"]), ..Task::default() };
        for (key, label) in [
            ("description", ""),
            ("details", ""),
            ("design", "Design"),
            ("teststrategy", "Test strategy"),
        ] {
            append(&mut task.description, label, &self.text(&[key]));
        }
        for key in ["acceptancecriteria", "criteria", "acceptance", "steps"] {
            task.criteria.extend(criteria(self.take(&[key])));
        }
        for item in DEPENDENCY_KEYS.into_iter().flat_map(|key| items(self.take(&[key]))) {
            // JavaScript writes `null` for an id that it could not read as a number.
            match item.as_str().or(item.is_null().then_some("null")) {
                Some(lost @ ("NaN" | "null" | "undefined")) => {
                    found
                        .note_on(&task, format!("dropped the dependency `{lost}`, which is no id"));
                    append(&mut task.notes, "Dependency dropped on import (no id)", lost);
                }
                _ => task.depends.extend(ids(item)),
            }
        }
        task.verify = items(self.take(&["verify", "verifycommand"])).iter().map(text).collect();
        self.read_priority(&mut task, found);
        self.read_status(&mut task, found);
        self.keep_the_rest(&mut task, found);
        task
    }

    fn read_priority(&mut self, task: &mut Task, found: &mut Found) {
        let word = self.text(&["priority"]);
        let number = word.trim_start_matches(['p', 'P']).parse::<f64>().ok();
        task.priority = match &*fold(&word) {
            "critical" | "urgent" | "highest" | "blocker" => Some(0),
            "high" | "major" => Some(1),
            "medium" | "normal" => Some(2),
            "low" | "minor" => Some(3),
            "lowest" | "trivial" => Some(4),
            "nopriority" => return,
            _ => number.filter(|number| number.is_finite()).map(|number| number as i64),
        };
        if task.priority.is_none() && !word.is_empty() {
            found.note_on(task, format!("left out the priority {}", quote(&word)));
        }
    }

    /// The tools that have a flag go by it alone, so it beats a status that disagrees.
    fn read_status(&mut self, task: &mut Task, found: &mut Found) {
        let status = self.text(&["status", "state"]);
        let flag = self.text(&["passes", "completed", "complete", "done", "closed"]);
        found.set_status(task, &status);
        let says_done = parse_bool(&flag).or((fold(&flag) == "done").then_some(true));
        match (says_done, task.status) {
            (Some(true), Status::Pending) if status.is_empty() => task.status = Status::Done,
            (Some(true), Status::Pending) => {
                task.status = Status::Done;
                found.note_on(task, format!("is marked as passed, which beats {}", quote(&status)));
            }
            (Some(false), Status::Done) => {
                task.status = Status::Pending;
                found.note_on(
                    task,
                    format!("is {} but not marked as passed, so it is open", quote(&status)),
                );
            }
            (None, _) if !flag.is_empty() => {
                found.note_on(task, format!("{} is neither true nor false", quote(&flag)));
            }
            _ => {}
        }
    }

    fn keep_the_rest(self, task: &mut Task, found: &mut Found) {
        for Field { folded, key, value } in self.0 {
            if BOOKKEEPING.contains(&folded.as_str()) {
                found.keys_left_out.insert(key);
            } else {
                append(&mut task.notes, &key, &text(&value));
                found.keys_in_notes.insert(key);
            }
        }
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// An object's value for the first of these keys that it has.
pub(crate) fn get<'a>(value: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    let map = value.as_object()?;
    keys.iter().find_map(|wanted| Some(map.iter().find(|(key, _)| fold(key) == *wanted)?.1))
}

/// A list's items, or the value itself.
pub(crate) fn items(value: Value) -> Vec<Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        value => vec![value],
    }
}

/// An object's keys and values. Anything else has none.
pub(crate) fn members(value: Value) -> Map<String, Value> {
    if let Value::Object(map) = value { map } else { Map::new() }
}

/// Any value as readable text.
pub(crate) fn text(value: &Value) -> String {
    let join = |parts: Vec<String>| {
        let is_prose = parts.iter().any(|part| part.contains(' '));
        parts.join(if is_prose { "\n" } else { ", " })
    };
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().replace("\r\n", "\n"),
        Value::Array(items) => join(items.iter().map(text).collect()),
        Value::Object(map) => {
            let set = map.iter().filter(|(_, value)| !is_empty(value));
            join(set.map(|(key, value)| format!("{key}: {}", text(value))).collect())
        }
        other => other.to_string(),
    }
}

/// What a label, comment or criterion says, whether it is text or an object around it.
pub(crate) fn gist(value: &Value) -> String {
    let keys = ["text", "criterion", "title", "name", "body", "description"];
    text(get(value, &keys).unwrap_or(value))
}

fn criteria(value: Value) -> Vec<String> {
    match value {
        Value::String(list) => markdown::points(&markdown::lines(&list)),
        value => items(value).iter().map(gist).collect(),
    }
}

/// Ids from a list, or from one text with commas.
pub(crate) fn ids(value: Value) -> Vec<String> {
    let texts = items(value)
        .into_iter()
        .map(|item| text(get(&item, &["dependsonid", "number", "id"]).unwrap_or(&item)));
    let split = |text: String| text.split(',').map(|id| id.trim().to_owned()).collect::<Vec<_>>();
    texts.flat_map(split).filter(|id| !matches!(&*fold(id), "" | "none" | "na")).collect()
}
