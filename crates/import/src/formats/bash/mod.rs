//! The Bash LoopDex's `backlog.md`, and the archive that it moves done tasks to.

mod verify;

use std::collections::HashSet;
use std::path::Path;

use loopdex_backlog::{BlockRecord, Status, Task};

pub(super) use self::verify::Commands;
use self::verify::{read_criteria, verify_in};
use crate::commands::{code_spans, inline_commands};
use crate::formats::checklist::entries;
use crate::formats::ralphex;
use crate::found::{Document, Found, Identity, append, fold, quote};
use crate::identity::plain;
use crate::markdown::{self, Kind, Line};
use crate::{Result, left_out};

pub(crate) const FILE: &str = "backlog.md";
const ARCHIVE: &str = "backlog_archive.md";
const NAME: &str = "Bash LoopDex";

/// Other lists have lines like `- [ ] Task 1: title` too, but not these fields.
pub(super) fn recognises(lines: &[Line]) -> bool {
    lines.iter().any(is_index_heading)
        || lines.iter().any(|line| header(line).is_some())
            && lines.iter().any(|line| is_field(line, &["failcount", "completioncriteria"]))
}

/// A list that is laid out in the same way, whoever wrote it.
pub(super) fn resembles(lines: &[Line]) -> bool {
    let is_all_headers = || {
        entries(lines).all(|entry| header(&lines[entry.at]).is_some())
            && !ralphex::recognises(lines)
    };
    lines.iter().any(|line| header(line).is_some())
        && (lines.iter().any(|line| is_field(line, &["verify"])) || is_all_headers())
}

fn is_field(line: &Line, names: &[&str]) -> bool {
    line.is_item()
        && markdown::labelled(line.text).is_some_and(|(label, _)| names.contains(&&*fold(label)))
}

/// The mark, id and title of `- [ ] Task 1.2: title`.
fn header<'a>(line: &Line<'a>) -> Option<(char, &'a str, &'a str)> {
    let Kind::Check(mark) = line.kind else { return None };
    let (label, title) = markdown::labelled(line.text)?;
    Some((mark, task_id(label)?, title))
}

fn task_id(label: &str) -> Option<&str> {
    let (word, id) = label.split_once(char::is_whitespace)?;
    let id = id.trim();
    (word.eq_ignore_ascii_case("task") && is_id(id)).then_some(id)
}

fn is_id(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '.')
}

fn is_index_heading(line: &Line) -> bool {
    line.is_heading() && fold(line.text) == "completedtaskids"
}

pub(super) fn read(lines: &[Line], name: &str, style: Commands) -> Result<Found> {
    read_both(lines, &[], name, style)
}

/// `path` is where the document came from; the archive lies beside it.
pub(crate) fn read_with_archive(document: &Document, path: &Path) -> Result<Found> {
    let archive = path.with_file_name(ARCHIVE);
    let archive = archive.exists().then(|| Document::read(&archive)).transpose()?;
    let archived = archive.as_ref().map(markdown::body).transpose()?.unwrap_or_default();
    let lines = markdown::body(document)?;
    let mut found = read_both(&lines, &archived, &document.name, Commands::AsTyped)?;
    left_out::note_hidden_tasks(&lines, &mut found);
    Ok(found)
}

/// Done tasks come first: the archive's, then those known only by id.
fn read_both(lines: &[Line], archive: &[Line], name: &str, style: Commands) -> Result<Found> {
    let (mut live, mut old) = (Found::new(NAME, name), Found::new(NAME, name));
    read_tasks(lines, style, &mut live)?;
    read_tasks(archive, style, &mut old)?;
    let mut found = Found::new(NAME, name);
    let mut ids: HashSet<String> = live.items.iter().map(|item| item.task.id.clone()).collect();
    let mut seen: HashSet<_> =
        live.items.iter().map(|item| (item.task.id.clone(), plain(&item.task.title))).collect();
    for mut task in old.items.into_iter().map(|item| item.task) {
        if !seen.insert((task.id.clone(), plain(&task.title))) {
            found.note_on(&task, "left out its older copy in the archive");
            continue;
        }
        // The live task keeps the id, since that is the one that dependencies mean.
        if !ids.insert(task.id.clone()) {
            task.id += "-archived";
            found.note_on(&task, "renamed, because a later task has its id");
        }
        found.push(Task { status: Status::Done, blocked: None, ..task }, Identity::Title)?;
    }
    for id in completed_ids(lines).filter(|id| ids.insert((*id).to_owned())) {
        let task = Task {
            id: id.to_owned(),
            title: format!("Task {id}"),
            status: Status::Done,
            ..Task::default()
        };
        found.note_on(&task, "is listed as completed, and only its id is known");
        found.push(task, Identity::Title)?;
    }
    found.notes.append(&mut live.notes);
    for item in live.items {
        found.push(item.task, item.identity)?;
    }
    Ok(found)
}

fn completed_ids<'a>(lines: &'a [Line<'a>]) -> impl Iterator<Item = &'a str> {
    let sections = lines.chunk_by(|_, next| !next.is_heading());
    let index = sections.filter(|section| is_index_heading(&section[0])).flatten();
    index.filter(|line| line.kind == Kind::Bullet).filter_map(|line| task_id(line.text))
}

fn read_tasks(lines: &[Line], style: Commands, found: &mut Found) -> Result<()> {
    // Fields may stand at the margin too, so only a checkbox or a heading there ends a task.
    let starts_part = |line: &Line| {
        header(line).is_some()
            || matches!(line.kind, Kind::Heading(1 | 2))
            || line.is_checkbox() && line.indent == 0 && verify_in(line.text).is_none()
    };
    let mut unread = Vec::new();
    for part in lines.chunk_by(|_, next| !starts_part(next)) {
        let Kind::Check(mark) = part[0].kind else {
            for line in part.iter().filter(|line| {
                line.is_checkbox() || !line.is_heading() && verify_in(line.text).is_some()
            }) {
                found.note(format!("left out {}, which belongs to no task", quote(line.text)));
            }
            unread.extend(part.iter().filter(|_| !is_index_heading(&part[0])));
            continue;
        };
        let (_, id, title) = header(&part[0]).unwrap_or((mark, "", part[0].text));
        let mut task = Task { id: id.to_owned(), title: title.to_owned(), ..Task::default() };
        markdown::apply_mark(mark, &mut task, found);
        if id.is_empty() && task.status == Status::Pending {
            task.status = Status::Draft;
            found.note_on(&task, "has no `Task N:` header, so it is a draft");
        }
        let mut rest = &part[1..];
        while !rest.is_empty() {
            let field;
            (field, rest) = rest.split_at(1 + continuation(rest));
            read_field(field, style, &mut task, found);
        }
        found.push(task, Identity::Title)?;
    }
    left_out::note_text(unread, found);
    Ok(())
}

/// How many lines continue the first. A field that is indented too far is a field all the same.
fn continuation(lines: &[Line]) -> usize {
    let starts_field = |line: &Line| {
        line.kind == Kind::Bullet
            && is_field(line, &["files", "depends", "failcount", "completioncriteria"])
    };
    let first = &lines[0];
    let is_labelled = first.kind == Kind::Text && first.text.contains(':');
    if !first.is_item() && !is_labelled {
        return 0;
    }
    lines[1..]
        .iter()
        .take_while(|line| markdown::is_under(line, first) && !starts_field(line))
        .count()
}

/// `field` is a line and the lines under it.
fn read_field(field: &[Line], style: Commands, task: &mut Task, found: &mut Found) {
    let (first, below) = (&field[0], &field[1..]);
    let (label, value) =
        markdown::labelled(first.text).filter(|_| first.kind != Kind::Comment).unwrap_or_default();
    let values = || {
        [value]
            .into_iter()
            .chain(below.iter().filter(|line| line.kind != Kind::Comment).map(|line| line.text))
    };
    let whole = || format!("{value}\n{}", markdown::prose(below));
    match &*fold(label) {
        "files" | "file" => task.files.extend(values().flat_map(paths)),
        "depends" | "dependson" | "dependencies" => {
            for text in values() {
                read_dependencies(text, task, found);
            }
        }
        "completioncriteria" | "acceptancecriteria" | "criteria" => {
            let inline = [Line { kind: Kind::Bullet, text: value, ..*first }];
            read_criteria(&[&inline, below].concat(), style, task, found);
        }
        "description" => {
            append(&mut task.description, "", &whole());
            // Prose may say "verify:" and mean no command.
            let spelt_out = values()
                .filter_map(verify_in)
                .filter(|(before, commands)| before.is_empty() || commands.contains('`'))
                .filter(|(before, commands)| style.include(before, commands, &[]));
            task.verify.extend(spelt_out.flat_map(|(_, commands)| inline_commands(commands)));
        }
        "blockedreason" if task.status == Status::Blocked => {
            task.blocked = Some(BlockRecord { reason: whole(), hash: String::new() });
        }
        "failcount" if value != "0" && task.status == Status::Pending => {
            found.note_on(task, format!("its fail count of {} starts again at 0", quote(value)));
        }
        "failcount" | "size" => {}
        "blockedreason" | "lastfailuresummary" | "lastverdict" | "evidencepath" | "replacedby" => {
            append(&mut task.notes, label, &whole());
        }
        _ if first.is_checkbox() || field.iter().any(|line| verify_in(line.text).is_some()) => {
            read_criteria(field, style, task, found);
        }
        _ => append(&mut task.notes, "", &markdown::prose(field)),
    }
}

fn paths(text: &str) -> Vec<String> {
    let spans = code_spans(text);
    if !spans.is_empty() {
        return spans.into_iter().map(str::to_owned).collect();
    }
    // A remark like `(new, small)` follows a space; a folder like `app/(shop)` does not.
    let mut pieces = text.split(" (");
    let first = pieces.next().unwrap_or_default();
    let after_remarks = pieces.map(|piece| match piece.split_once(')') {
        Some((_, rest)) if rest.is_empty() || rest.starts_with([',', ' ']) => rest.to_owned(),
        _ => format!(" ({piece}"),
    });
    let list = first.to_owned() + &after_remarks.collect::<String>();
    let paths = list.split(',').map(str::trim);
    paths
        .filter(|path| !matches!(&*path.to_lowercase(), "" | "-" | "none" | "n/a"))
        .map(str::to_owned)
        .collect()
}

fn read_dependencies(text: &str, task: &mut Task, found: &mut Found) {
    for part in text.split([',', ';', '&']).flat_map(|part| part.split(" and ")) {
        let words: Vec<&str> = part
            .split_whitespace()
            .map(|word| word.trim_matches(['`', '*', '(', ')', '.', ':']))
            .collect();
        let is_task = |word: &str| matches!(&*fold(word), "task" | "tasks");
        let named = words.windows(2).filter(|pair| is_task(pair[0]) && is_id(pair[1]));
        let named: Vec<String> = named.map(|pair| pair[1].to_owned()).collect();
        match words[..] {
            _ if !named.is_empty() => task.depends.extend(named),
            [id] if is_id(id) => task.depends.push(id.to_owned()),
            _ if matches!(&*fold(part), "" | "none" | "na") => {}
            _ => found.note_on(
                task,
                format!("left out the dependency {}: it names no task", quote(part)),
            ),
        }
    }
}
