//! Recognises a format by its content, and has one reader for each.

pub(crate) mod backlog_md;
pub(crate) mod bash;
mod beads;
pub(crate) mod bmad;
pub(crate) mod checklist;
mod csv;
mod github;
pub(crate) mod headings;
mod ralph;
mod ralphex;
mod spec_kit;
mod state;
pub(crate) mod task_master;

use std::path::Path;

use loopdex_backlog::yaml::{Node, Reader, Source};
use loopdex_backlog::{Diagnostic, Problems};
use serde_json::Value;

use self::bash::Commands;
use self::bmad::sprint;
use self::headings::Outline;
use crate::found::{Document, Found, fold};
use crate::markdown::{self, Line};
use crate::record::{get, items};
use crate::{Error, Result, json, left_out, legend};

pub(crate) fn read_file(path: &Path, tag: Option<&str>) -> Result<Found> {
    let document = Document::read(path)?;
    if path.ends_with(bash::FILE) {
        let lines = markdown::body(&document)?;
        let is_in_place = path.parent().is_some_and(|folder| folder.ends_with(".loop-agent"));
        if bash::recognises(&lines) || is_in_place && bash::resembles(&lines) {
            return bash::read_with_archive(&document, path);
        }
    }
    let found = read(&document, tag)?;
    match path.parent().filter(|_| found.format == sprint::NAME) {
        Some(folder) => sprint::add_texts(found, folder),
        None => Ok(found),
    }
}

pub(crate) fn read(document: &Document, tag: Option<&str>) -> Result<Found> {
    let unfenced = document.unfenced();
    let document = unfenced.as_ref().unwrap_or(document);
    if is_json(&document.text) {
        return match json::parse(document) {
            Ok(values) => read_data(values, &document.name, tag),
            // YAML's flow style starts like JSON.
            Err(error @ Error::Unreadable(_)) if has_bare_first_key(&document.text) => {
                read_data(vec![parse_yaml(document).map_err(|_| error)?], &document.name, tag)
            }
            Err(error) => Err(error),
        };
    }
    if !has_yaml_name(document)
        && let Some(found) = csv::read(document)?
    {
        return Ok(found);
    }
    if !is_yaml(document) {
        return read_markdown(document);
    }
    match parse_yaml(document) {
        Ok(value) => read_data(vec![value], &document.name, tag),
        // `Tasks:` above an indented checklist only looks like YAML.
        Err(error) if !has_yaml_name(document) && !document.text.contains("title:") => {
            read_markdown(document).ok().filter(|found| !found.items.is_empty()).ok_or(error)
        }
        Err(error) => Err(error),
    }
}

pub(crate) fn read_markdown(document: &Document) -> Result<Found> {
    let (mut lines, name) = (markdown::body(document)?, &document.name);
    if backlog_md::recognises(document) {
        return backlog_md::read_one(document);
    } else if bmad::is_story(&lines) {
        return bmad::read(document, &lines);
    }
    let mut found = if bash::recognises(&lines) {
        bash::read(&lines, name, Commands::AsTyped)?
    } else if bash::resembles(&lines) && !Outline::of(&lines).has_stories() {
        bash::read(&lines, name, Commands::InBackticks)?
    } else {
        let notes = legend::apply(&mut lines, name);
        let mut found = read_boxes_or_headings(&lines, name)?;
        found.notes.extend(notes);
        found
    };
    left_out::note_hidden_tasks(&lines, &mut found);
    Ok(found)
}

fn read_boxes_or_headings(lines: &[Line], name: &str) -> Result<Found> {
    let is_ralphex = ralphex::recognises(lines);
    let outline = Outline::of(lines);
    if !is_ralphex && outline.has_the_tasks() {
        return outline.read(name);
    }
    let mut found = if spec_kit::recognises(lines) {
        spec_kit::read(lines, name)?
    } else if is_ralphex {
        return ralphex::read(lines, name);
    } else {
        checklist::read(lines, name)?
    };
    outline.note_left_out(&mut found);
    Ok(found)
}

/// Markdown may start with a bracket too: a link, or a bare checkbox.
fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    match text.strip_prefix('[').map(str::trim_start) {
        Some(rest) => {
            rest.starts_with(['{', '[', '"', '/']) && !rest.starts_with("/]")
                || rest.trim_end() == "]"
        }
        None => {
            ["{", "//", "/*"].iter().any(|start| text.starts_with(start)) && !text.starts_with("{%")
                || text.starts_with("<<<<<<<")
                    && text.lines().nth(1).is_some_and(|line| line.starts_with('{'))
        }
    }
}

fn has_bare_first_key(text: &str) -> bool {
    text.trim_start_matches(|c: char| c.is_whitespace() || c == '{' || c == '[')
        .starts_with(char::is_alphabetic)
}

fn has_yaml_name(document: &Document) -> bool {
    let name = document.name.to_ascii_lowercase();
    name.ends_with(".yaml") || name.ends_with(".yml")
}

fn is_yaml(document: &Document) -> bool {
    let has_list_key = |line: &str| {
        let key = line.split_once(':').map(|(key, _)| key.trim_matches(['"', '\'']));
        let is_list = |key: &str| ralph::is_list_key(key) || fold(key) == sprint::KEY;
        key.is_some_and(|key| is_list(key) && key.starts_with(char::is_alphabetic))
    };
    let has_boxes = || {
        markdown::lines(&document.text).iter().any(|line| line.is_checkbox() && line.indent == 0)
    };
    has_yaml_name(document)
        || !document.name.ends_with(".md")
            && document.text.lines().any(has_list_key)
            && !has_boxes()
}

fn parse_yaml(document: &Document) -> Result<Value> {
    // BMAD's template leaves this placeholder unquoted, which is not YAML.
    let text = document.text.replace("story_location: {project-root}", "story_location: .");
    let source = Source::new(&document.name, text);
    let root = source.parse()?;
    let mut reader = Reader::new(&source);
    find_repeated_keys(&mut reader, &root);
    let errors: Vec<_> =
        reader.finish().into_iter().filter(Diagnostic::is_error).take(20).collect();
    if errors.is_empty() { Ok(root.to_json()) } else { Err(Problems(errors).into()) }
}

/// A forgotten `-` runs two tasks together, and one of them would vanish.
fn find_repeated_keys(reader: &mut Reader, node: &Node) {
    for item in node.as_list().unwrap_or_default() {
        find_repeated_keys(reader, item);
    }
    if node.as_map().is_some() {
        for entry in reader.entries(node, "a task") {
            find_repeated_keys(reader, &entry.value);
        }
    }
}

fn read_data(mut values: Vec<Value>, name: &str, tag: Option<&str>) -> Result<Found> {
    if let [root] = &mut values[..] {
        if sprint::recognises(root) {
            return sprint::read(root.take(), name);
        } else if task_master::recognises(root) {
            return task_master::read(root.take(), name, tag);
        } else if ralph::recognises(root) && !beads::recognises(root) {
            return ralph::read(root.take(), name);
        }
    }
    let records: Vec<Value> = values.into_iter().flat_map(items).collect();
    let any_has = |keys: &[&str]| records.iter().any(|record| get(record, keys).is_some());
    if records.iter().any(beads::recognises) {
        beads::read(records, name)
    } else if any_has(&["passes", "completed", "complete", "steps", "acceptancecriteria"]) {
        ralph::read_list(records, name)
    } else if any_has(&["number", "body", "url", "state"]) && any_has(&["title", "body"]) {
        github::read(records, name)
    } else if any_has(&["title"]) && any_has(&["id"]) {
        beads::read(records, name)
    } else if any_has(&["title"]) {
        ralph::read_list(records, name)
    } else {
        Err(Error::NoTasks(name.to_owned()))
    }
}
