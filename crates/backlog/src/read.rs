//! From a map in the tree to a task, however people spell it.

use serde_json::Value;

use crate::diagnostic::{Diagnostic, Problems};
use crate::schema::KEY_NAMES;
use crate::scope::normalize_path;
use crate::task::{BlockRecord, Kind, Status, Task, means_no_task};
use crate::yaml::emit::{self, Syntax};
use crate::yaml::{Entry, Fields, Node, Reader, Source};

/// Other tools' words for our keys. They stay errors, with a hint that names the right key.
const SYNONYMS: &[(&str, &str)] = &[
    ("acceptance", "criteria"),
    ("acceptance_criteria", "criteria"),
    ("after", "depends"),
    ("blocked_by", "depends"),
    ("command", "verify"),
    ("commands", "verify"),
    ("dependencies", "depends"),
    ("depends_on", "depends"),
    ("deps", "depends"),
    ("desc", "description"),
    ("details", "description"),
    ("done", "status"),
    ("name", "title"),
    ("needs", "depends"),
    ("paths", "files"),
    ("requires", "depends"),
    ("scope", "files"),
    ("state", "status"),
    ("summary", "title"),
    ("test", "verify"),
    ("tests", "verify"),
];

/// The task in `map`, and the keys that it came from. A value that is wrong is left at its default.
pub(crate) fn read_task<'n>(reader: &mut Reader<'_>, map: &'n Node) -> (Task, Fields<'n>) {
    let fields = reader.fields_with_synonyms(map, "a task", &KEY_NAMES, SYNONYMS);
    let mut task = Task::default();
    for (key, node) in fields.iter().filter(|(_, node)| !node.is_blank()) {
        let mut text = || reader.text(node, key);
        match key {
            "id" => task.id = text().unwrap_or_default(),
            "title" => task.title = text().unwrap_or_default(),
            "description" => task.description = text().unwrap_or_default(),
            "agent" => task.agent = text(),
            "model" => task.model = text(),
            "revises" => task.revises = text(),
            "notes" => task.notes = reader.list(node, key).join("\n"),
            "files" => task.files = read_list(reader, node, key),
            "protect" => task.protect = read_list(reader, node, key),
            "criteria" => task.criteria = read_list(reader, node, key),
            "verify" => task.verify = read_list(reader, node, key),
            "depends" => task.depends = read_list(reader, node, key),
            "supersedes" => task.supersedes = read_list(reader, node, key),
            "auto_approved" => task.auto_approved = read_list(reader, node, key),
            "priority" => task.priority = reader.integer(node, key),
            "timeout" => task.timeout = reader.duration(node, key),
            "plan" => task.planning = reader.parsed(node, key, str::parse),
            "kind" => task.kind = reader.choice(node, key, &Kind::WORDS),
            "tests_first" => task.tests_first = reader.boolean(node, key),
            "checks" => task.checks = reader.boolean(node, key).unwrap_or(true),
            "blocked" => task.blocked = read_block(reader, node),
            // A misspelt `draft` or `done` must not make a task run.
            "status" => {
                let words = Status::ALL.map(|status| (status.name(), status));
                task.status = reader.choice(node, key, &words).unwrap_or(Status::Blocked);
            }
            _ => {}
        }
    }
    (task.normalized(), fields)
}

fn read_list(reader: &mut Reader<'_>, node: &Node, key: &str) -> Vec<String> {
    for item in node.items().filter(|item| item.as_str().is_none()) {
        reader.text(item, key);
    }
    listed(node, key).map(|(_, value)| value).collect()
}

/// The values of a list key, each with the node that it came from.
pub(crate) fn listed<'n>(node: &'n Node, key: &'n str) -> impl Iterator<Item = (&'n Node, String)> {
    let is_list = node.as_list().is_some();
    node.items().flat_map(move |item| {
        let text = item.as_str().unwrap_or_default();
        let pieces = if is_list { vec![text] } else { split(text, key) };
        pieces.into_iter().filter_map(move |piece| Some((item, list_value(piece, key)?)))
    })
}

/// What one item of a list key stands for, if anything.
pub(crate) fn list_value(text: &str, key: &str) -> Option<String> {
    let value = match key {
        "files" | "protect" => normalize_path(text),
        "depends" | "supersedes" if means_no_task(text.trim()) => return None,
        _ => text.trim().to_owned(),
    };
    Some(value).filter(|value| !value.is_empty())
}

/// One text in place of a list may name several ids or paths, but only one command or criterion.
fn split<'t>(text: &'t str, key: &str) -> Vec<&'t str> {
    match key {
        "depends" | "supersedes" => text.split([',', '\n']).collect(),
        // A comma with no space after it may be in a name, or in `{a,b}`.
        "files" | "protect" => text.lines().flat_map(|line| line.split(", ")).collect(),
        _ => vec![text],
    }
}

/// At most how many values `split` adds to those that the parser counted in a task.
pub(crate) fn values_in_texts(map: &Node) -> usize {
    let is_split = |entry: &&Entry| {
        ["depends", "supersedes", "files", "protect"].iter().any(|key| entry.is(key))
    };
    let texts = map.entries().into_iter().filter(is_split).filter_map(|entry| entry.value.as_str());
    texts.flat_map(str::bytes).filter(|byte| matches!(byte, b',' | b'\n')).count()
}

fn read_block(reader: &mut Reader<'_>, node: &Node) -> Option<BlockRecord> {
    if node.as_map().is_none() {
        let hint = "to hold a task, write `status: blocked`, and give the reason in `notes`";
        reader.error(node, "`blocked` is the record that a run writes, and not a switch", hint);
        return None;
    }
    let fields = reader.fields(node, "`blocked`", &["reason", "hash"]);
    let mut text = |key| fields.get(key).and_then(|node| reader.text(node, key));
    Some(BlockRecord {
        reason: text("reason").unwrap_or_default(),
        hash: text("hash").unwrap_or_default(),
    })
}

/// Reports a missing id or title.
pub(crate) fn require_names(reader: &mut Reader<'_>, map: &Node, fields: &Fields<'_>) {
    for (key, hint) in [
        ("id", "give it an id of its own, such as `id: \"1.2\"`; quote one that starts with `#`"),
        ("title", "add a one-line `title`, which becomes the commit's subject"),
    ] {
        if fields.get(key).is_none_or(Node::is_blank) {
            reader.error(map, format!("this task has no `{key}`"), hint);
        }
    }
}

/// Reads one task, as a person left it in an editor: a map, or a list of one.
pub fn parse_task(text: &str) -> Result<Task, Problems> {
    let source = Source::decode("task", text.as_bytes())?;
    let root = source.parse()?;
    let mut reader = Reader::new(&source);
    let mut items = root.items();
    let Some(map) = items.next() else {
        let hint = "write a task with at least an `id` and a `title`";
        return Err(Diagnostic::error(source.name(), "there is no task here", hint).into());
    };
    if let Some(second) = items.next() {
        reader.error(second, "a second task starts here", "keep one; `loopdex task add` adds more");
    }
    let (task, fields) = read_task(&mut reader, map);
    if map.as_map().is_some() {
        require_names(&mut reader, map, &fields);
    }
    let found = reader.finish();
    if found.iter().any(Diagnostic::is_error) { Err(Problems(found)) } else { Ok(task) }
}

/// Reads a proposal's tasks, a list or a single one, as tolerantly as a file. Ids may be missing.
/// The error is one line that names each cause and its fix.
pub fn tasks_from_json(value: &Value) -> Result<Vec<Task>, String> {
    /// More would only bury the first.
    const MAX_REPORTED: usize = 5;
    let describe = |found: &[Diagnostic]| {
        let found = found.iter().take(MAX_REPORTED);
        found
            .map(|problem| format!("{} ({})", problem.message, problem.hint))
            .collect::<Vec<_>>()
            .join("; ")
    };
    let source = Source::new("tasks", emit::inline(value, Syntax::Json));
    let root = source.parse().map_err(|problems| describe(&problems.0))?;
    let mut reader = Reader::new(&source);
    let mut tasks = Vec::new();
    for map in root.items() {
        let (task, _) = read_task(&mut reader, map);
        if map.as_map().is_some() && task.id.is_empty() && task.title.is_empty() {
            reader.error(map, "a task has no `title`", "give each task a one-line title");
        }
        tasks.push(task);
    }
    let found = reader.finish();
    if found.is_empty() { Ok(tasks) } else { Err(describe(&found)) }
}
