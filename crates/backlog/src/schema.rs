//! The keys of a task, and the JSON Schema that editors complete them from.

use serde_json::{Map, Value, json};

use crate::backlog::{MAX_TASKS, VERSION};
use crate::task::Status;

/// What a key's value looks like.
#[derive(Clone, Copy)]
enum Shape {
    Text,
    /// A list of texts, or a single one.
    Texts,
    Status,
    Record,
    Integer,
    Duration,
    Switch,
    Planning,
    Kind,
    Choice,
}

/// Every key of a task, in the order of writing.
const KEYS: [(&str, Shape, &str); 22] = [
    ("id", Shape::Text, "Unique in the backlog. Text as typed: 1.10 is not 1.1."),
    ("title", Shape::Text, "One line, which becomes the commit's subject."),
    ("status", Shape::Status, "A draft never runs, and only done satisfies a dependency."),
    ("blocked", Shape::Record, "Written by a run. The block lapses once the task is edited."),
    ("kind", Shape::Kind, "For work whose verify commands are not expected to fail first."),
    ("description", Shape::Text, "What to do, and why."),
    ("files", Shape::Texts, "Paths, folders and globs that it may change. Default: all."),
    ("protect", Shape::Texts, "Paths that it may not change, even within `files`."),
    ("criteria", Shape::Texts, "What the critic checks, one by one."),
    ("verify", Shape::Texts, "Commands that must all succeed. Optional if `checks` has any."),
    ("depends", Shape::Texts, "Ids of the tasks that must be done first."),
    ("supersedes", Shape::Texts, "Ids of tasks whose verify commands it knowingly breaks."),
    ("revises", Shape::Text, "The done task that it follows up, whose tests it may rewrite."),
    ("priority", Shape::Integer, "Lower runs first; then file order."),
    ("agent", Shape::Text, "The agent for this task."),
    ("model", Shape::Text, "The model for this task."),
    ("timeout", Shape::Duration, "The limit for each agent call: 90s, 20m, 1h30m, or seconds."),
    ("plan", Shape::Planning, "Whether it is planned first. Default: `plan` in the settings."),
    ("tests_first", Shape::Choice, "Whether another agent writes its tests first."),
    ("checks", Shape::Switch, "False for a step that knowingly leaves the project's checks red."),
    ("notes", Shape::Texts, "Answers and advice for the agents."),
    ("auto_approved", Shape::Texts, "Written by a run: what it decided in your place."),
];

pub(crate) const KEY_NAMES: [&str; KEYS.len()] = {
    let mut names = [""; KEYS.len()];
    let mut at = 0;
    while at < KEYS.len() {
        names[at] = KEYS[at].0;
        at += 1;
    }
    names
};

impl Shape {
    fn schema(self) -> Value {
        match self {
            // An editor's YAML reader takes `1.2` and `true` for other types; ours does not.
            Self::Text => json!({"type": ["string", "number", "boolean", "null"]}),
            Self::Texts => json!({
                "type": ["array", "string", "number", "boolean", "null"],
                "items": {"type": ["string", "number", "boolean"]},
            }),
            Self::Status => json!({"enum": Status::ALL, "default": Status::default()}),
            Self::Record => json!({
                "type": ["object", "null"],
                "properties": {"reason": {"type": "string"}, "hash": {"type": "string"}},
                "additionalProperties": false,
            }),
            Self::Integer => json!({"type": ["integer", "null"]}),
            Self::Duration => json!({"type": ["string", "number", "null"]}),
            Self::Switch => json!({"type": ["boolean", "null"], "default": true}),
            Self::Kind => json!({"enum": ["refactor", "chore", null]}),
            Self::Choice => json!({"type": ["boolean", "null"]}),
            Self::Planning => json!({"enum": [true, false, "auto", null]}),
        }
    }
}

/// The JSON Schema of a backlog file, in its usual spelling.
pub fn schema() -> Value {
    let property = |&(key, shape, description): &(&str, Shape, &str)| {
        let mut schema = shape.schema();
        schema["description"] = description.into();
        (key.to_owned(), schema)
    };
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "loopdex backlog",
        "type": "object",
        "properties": {
            "$schema": {"type": "string"},
            "version": {"const": VERSION, "description": "The version of this format."},
            "spec": {
                "type": ["array", "string", "null"],
                "items": {"type": "string"},
                "description": "The documents that the finished work is checked against.",
            },
            "acceptance": {"type": "object", "description": "Written by a run: its last round."},
            "tasks": {
                "type": "array",
                "maxItems": MAX_TASKS,
                "items": {"$ref": "#/$defs/task"},
                "description": "Each task becomes one commit.",
            },
        },
        "required": ["tasks"],
        "patternProperties": {"^x-": {}},
        "additionalProperties": false,
        "$defs": {
            "task": {
                "type": "object",
                "properties": KEYS.iter().map(property).collect::<Map<_, _>>(),
                "required": ["id", "title"],
                "patternProperties": {"^x-": {}},
                "additionalProperties": false,
            },
        },
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::task::Task;

    #[test]
    fn the_keys_are_those_that_a_task_writes() {
        assert_eq!(KEY_NAMES, Task::default().values().map(|(key, _)| key));
    }
}
