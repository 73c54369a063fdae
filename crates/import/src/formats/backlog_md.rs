//! A Backlog.md folder: one Markdown file with front matter for each task.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use loopdex_backlog::yaml::Source;
use loopdex_backlog::{Status, Task};
use serde_json::{Map, Value};

use crate::Result;
use crate::folder::{Budget, markdown_files};
use crate::found::{DONE_WORDS, Document, Found, Identity, SKIPPED_WORDS, append, fold, quote};
use crate::markdown::{self, Kind, Line};
use crate::record::{Record, get, items, text};

pub(crate) const NAME: &str = "Backlog.md";

/// Each folder of tasks, and the status that it imposes.
pub(crate) const FOLDERS: [(&str, Option<&str>); 5] = [
    ("tasks", None),
    ("completed", Some("done")),
    ("drafts", Some("draft")),
    ("archive/tasks", Some("archived")),
    ("archive/drafts", Some("archived")),
];

pub(crate) fn recognises(document: &Document) -> bool {
    let Some(yaml) = markdown::front_matter(&document.text).0 else { return false };
    let has = |wanted: &str| {
        yaml.lines().any(|line| line.split_once(':').is_some_and(|(key, _)| fold(key) == wanted))
    };
    has("id") && has("title") && has("status")
}

pub(super) fn read_one(document: &Document) -> Result<Found> {
    let mut reader = Reader::new(&document.name, None);
    reader.add(document, None)?;
    Ok(reader.finish())
}

/// `root` is the folder that holds `tasks`.
pub(crate) fn read_folder(root: &Path, name: &str) -> Result<Found> {
    let (mut reader, mut budget) = (Reader::new(name, final_status(root)?), Budget::new(name));
    for (folder, status) in FOLDERS {
        for path in markdown_files(&root.join(folder))? {
            reader.add(&budget.read(&path)?, status)?;
        }
    }
    Ok(reader.finish())
}

/// A project names its own statuses, and the last is the one for finished work.
fn final_status(root: &Path) -> Result<Option<String>> {
    let paths = ["config.yml", "config.yaml"].map(|name| root.join(name));
    let config =
        paths.iter().find(|path| path.is_file()).map(|path| Document::read(path)).transpose()?;
    let config = Value::Object(config.map(|config| loose_yaml(&config.text)).unwrap_or_default());
    let statuses = items(get(&config, &["statuses"]).cloned().unwrap_or_default());
    let statuses: Vec<String> = statuses.iter().map(|status| fold(&text(status))).collect();
    // After a status that plainly means done comes something else, such as "Blocked".
    let is_plain = statuses.iter().any(|status| DONE_WORDS.contains(&status.as_str()));
    let is_final = |last: &&String| {
        !is_plain
            && !matches!(last.as_str(), "" | "blocked")
            && !SKIPPED_WORDS.contains(&last.as_str())
    };
    Ok(statuses.iter().skip(1).next_back().filter(is_final).cloned())
}

struct Reader {
    found: Found,
    final_status: Option<String>,
    /// Pairs of a parent's id and a child's.
    families: Vec<(String, String)>,
}

impl Reader {
    fn new(name: &str, final_status: Option<String>) -> Self {
        Self { found: Found::new(NAME, name), final_status, families: Vec::new() }
    }

    fn add(&mut self, document: &Document, imposed_status: Option<&str>) -> Result<()> {
        let found = &mut self.found;
        let Some(yaml) = markdown::front_matter(&document.text).0 else {
            found.note(format!("left out {}: it has no front matter", document.name));
            return Ok(());
        };
        let mut record = Record::of(loose_yaml(yaml));
        let (status, parent) = (record.text(&["status"]), record.text(&["parenttaskid", "parent"]));
        let has_hook = !record.take(&["onstatuschange"]).is_null();
        let mut task = record.into_task(found);
        let is_done = fold(&status) == "done" || Some(fold(&status)) == self.final_status;
        found.set_status(
            &mut task,
            if is_done { "done" } else { imposed_status.unwrap_or(&status) },
        );
        if has_hook {
            found.note_on(&task, "left out its `onStatusChange` command");
        }
        read_body(&markdown::body(document)?, &mut task);
        if !parent.is_empty() && task.status != Status::Skipped {
            self.families.push((parent, task.id.clone()));
        }
        let identity = Identity::TitleIn(quote(&task.id));
        found.push(task, identity)
    }

    /// Puts the tasks in the order of their numbers, and each parent after its children.
    fn finish(mut self) -> Found {
        let items = &mut self.found.items;
        // Stable, so that a live task keeps an id that an archived one had too.
        items.sort_by_cached_key(|item| (is_draft_id(&item.task.id), number(&item.task.id)));
        let ids: HashSet<String> = items.iter().map(|item| item.task.id.to_lowercase()).collect();
        let mut by_number = HashMap::new();
        for item in items.iter().filter(|item| !number(&item.task.id).is_empty()) {
            by_number.entry(number(&item.task.id)).or_insert_with(|| item.task.id.clone());
        }
        // A project that changed its prefix still has the old one in dependencies.
        let resolve = |id: String| match by_number.get(&number(&id)) {
            Some(current) if !ids.contains(&id.to_lowercase()) => current.clone(),
            _ => id,
        };
        let mut children: HashMap<String, Vec<String>> = HashMap::new();
        for (parent, child) in self.families {
            children.entry(resolve(parent).to_lowercase()).or_default().push(child);
        }
        for task in items.iter_mut().map(|item| &mut item.task) {
            task.depends = task.depends.drain(..).map(resolve).collect();
            task.depends.extend(children.remove(&task.id.to_lowercase()).unwrap_or_default());
        }
        self.found
    }
}

fn is_draft_id(id: &str) -> bool {
    fold(id).starts_with("draft")
}

/// `[4, 2]` for `BACK-004.02`.
fn number(id: &str) -> Vec<u64> {
    let digits = id.rsplit('-').next().unwrap_or_default();
    digits.split('.').map(|part| part.parse().ok()).collect::<Option<_>>().unwrap_or_default()
}

/// Front matter is often not quite YAML (`assignee: @me`, a colon in the title). Then each key is
/// read by itself, and one that still fails is taken as typed.
pub(super) fn loose_yaml(yaml: &str) -> Map<String, Value> {
    /// A task has some twenty; parsing very many one by one would be slow.
    const MAX_KEYS: usize = 200;
    let parse = |yaml: &str| match Source::new("", yaml).parse().ok()?.to_json() {
        Value::Object(map) => Some(map),
        _ => None,
    };
    parse(yaml).unwrap_or_else(|| {
        let lines: Vec<&str> = yaml.lines().collect();
        let blocks =
            lines.chunk_by(|_, next| !next.starts_with(char::is_alphabetic)).take(MAX_KEYS);
        let read = |block: &[&str]| {
            let block = block.join("\n").replace('\t', "  ");
            let (key, value) = block.split_once(':').unwrap_or_default();
            parse(&block).unwrap_or_else(|| Map::from_iter([(key.to_owned(), value.trim().into())]))
        };
        blocks.flat_map(read).collect()
    })
}

fn read_body(lines: &[Line], task: &mut Task) {
    // Between its markers, a section may have headings of its own.
    let mut is_marked = false;
    let starts: Vec<usize> = (0..lines.len())
        .filter(|&at| {
            let line = &lines[at];
            if line.kind == Kind::Comment && line.text.contains("SECTION:") {
                is_marked = line.text.contains(":BEGIN");
            }
            at == 0 || line.kind == Kind::Heading(2) && (!is_marked || is_criteria(line.text))
        })
        .chain([lines.len()])
        .collect();
    for section in starts.windows(2).map(|pair| &lines[pair[0]..pair[1]]) {
        let (heading, body) = match section[0].kind {
            Kind::Heading(2) => (section[0].text, &section[1..]),
            _ => ("", section),
        };
        let opens_criteria = |line: &Line| {
            line.kind == Kind::Comment
                && ["AC:BEGIN", "DOD:BEGIN"].iter().any(|marker| line.text.contains(marker))
        };
        if is_criteria(heading)
            || body.iter().find(|line| line.kind != Kind::Blank).is_some_and(opens_criteria)
        {
            task.criteria.extend(markdown::points(body).iter().map(|point| unnumbered(point)));
        } else if matches!(&*fold(heading), "" | "description") {
            append(&mut task.description, "", &markdown::prose(body));
        } else {
            append(&mut task.notes, heading, &markdown::prose(body));
        }
    }
}

fn is_criteria(heading: &str) -> bool {
    let heading = fold(heading);
    heading.starts_with("acceptancecriteria") || heading.starts_with("definitionofdone")
}

fn unnumbered(point: &str) -> String {
    let numbered = point.strip_prefix('#').and_then(|rest| rest.split_once(' '));
    let numbered = numbered.filter(|(number, _)| number.parse::<u32>().is_ok());
    numbered.map_or(point, |(_, text)| text).to_owned()
}
