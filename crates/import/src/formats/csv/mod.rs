//! A CSV export from Jira or Linear, or a sheet of one's own.

mod columns;
mod languages;
mod table;

use std::collections::{BTreeMap, HashMap};

use csv::StringRecord;
use loopdex_backlog::Task;
use loopdex_backlog::yaml::parse_bool;
use serde_json::Value;

use self::columns::{Column, column};
use self::languages::in_english;
use self::table::{Table, line_of};
use crate::Result;
use crate::found::{Document, Found, Identity, SKIPPED_WORDS, append, fold, quote, set_title};
use crate::markdown;
use crate::record::Record;

/// Jira closes these as it closes finished work.
const NOT_DONE: [&str; 4] = ["cannotreproduce", "declined", "incomplete", "invalid"];

/// None if the document is no such table.
pub(super) fn read(document: &Document) -> Result<Option<Found>> {
    let Some(Table { preamble, header, rows }) = table::find(document)? else { return Ok(None) };
    let mut found = Found::new("CSV", &document.name);
    for row in &preamble {
        let text = row_text(row);
        if !text.is_empty() && !text.starts_with("sep=") {
            found.note(format!("left out {}, which is above the header", quote(&text)));
        }
    }
    let columns = distinct(&header);
    let mut links = Links::default();
    for row in &rows {
        let mut cells = Cells::of(row, &columns, &header, &mut found);
        let (number, parents) = (cells.take(&Column::Number), cells.ids(&Column::Parent));
        let blocks = cells.ids(&Column::Blocks);
        let Some(task) = cells.into_task(&number, &mut found) else {
            let text = quote(&row_text(row));
            found.note(format!("left out line {}, which has no title: {text}", line_of(row)));
            continue;
        };
        let identity =
            if is_key(&task.id) { Identity::Key(task.id.clone()) } else { Identity::Title };
        links.ids.insert(number, task.id.clone());
        links.ids.insert(task.id.clone(), task.id.clone());
        links.named.push((parents, blocks));
        found.push(task, identity)?;
    }
    links.apply(&mut found);
    Ok(Some(found))
}

fn row_text(row: &StringRecord) -> String {
    Vec::from_iter(row.iter().filter(|cell| !cell.is_empty())).join(", ")
}

/// The columns, with one title and one id. The others that could have been are kept as text.
fn distinct(header: &StringRecord) -> Vec<Column> {
    let columns: Vec<_> = header.iter().map(column).collect();
    let best = |is_kind: fn(&Column) -> bool| columns.iter().filter(|kind| is_kind(kind)).min();
    let title = best(|kind| matches!(kind, Column::Title(_)));
    let id = best(|kind| matches!(kind, Column::Id(_)));
    let settle = |(kind, name): (&Column, &str)| match kind {
        _ if Some(kind) == title => Column::Usual("title"),
        _ if Some(kind) == id => Column::Usual("id"),
        Column::Title(_) | Column::Id(_) => Column::Other(name.to_owned()),
        kind => kind.clone(),
    };
    columns.iter().zip(header).map(settle).collect()
}

/// `SHOP-12` names one issue for good, where `12` is in every sheet.
fn is_key(id: &str) -> bool {
    id.rsplit_once('-').is_some_and(|(_, number)| number.parse::<u64>().is_ok())
}

/// One row's values. Jira repeats a column for each label, link or comment.
struct Cells<'a>(BTreeMap<Column, Vec<&'a str>>);

impl<'a> Cells<'a> {
    fn of(
        row: &'a StringRecord,
        columns: &[Column],
        header: &StringRecord,
        found: &mut Found,
    ) -> Self {
        let mut cells = BTreeMap::<_, Vec<_>>::new();
        for ((cell, kind), name) in row.iter().zip(columns).zip(header) {
            // An apostrophe keeps a spreadsheet from taking the text for a formula.
            let text =
                cell.strip_prefix('\'').filter(|text| text.starts_with(['=', '+', '-', '@', '>']));
            match kind {
                _ if cell.is_empty() => {}
                Column::Bookkeeping => drop(found.keys_left_out.insert(name.to_owned())),
                kind => cells.entry(kind.clone()).or_default().push(text.unwrap_or(cell)),
            }
        }
        Self(cells)
    }

    fn take(&mut self, kind: &Column) -> String {
        self.0.remove(kind).unwrap_or_default().join("\n")
    }

    fn ids(&mut self, kind: &Column) -> Vec<String> {
        crate::record::ids(self.take(kind).replace([';', '\n'], ",").into())
    }

    fn into_task(mut self, number: &str, found: &mut Found) -> Option<Task> {
        let title = self.take(&Column::Usual("title"));
        let [completed, cancelled, resolution, category, priority] = [
            Column::Completed,
            Column::Cancelled,
            Column::Resolution,
            Column::StatusCategory,
            Column::Usual("priority"),
        ]
        .map(|kind| in_english(&self.take(&kind)).to_owned());
        if title.is_empty() && !self.0.contains_key(&Column::Usual("description")) {
            return None;
        }
        // Teams name their own statuses, and these columns tell what a name means.
        let says_yes = |cell: &str| {
            parse_bool(cell)
                .unwrap_or(cell.len() > 5 && cell.contains(char::is_numeric) || fold(cell) == "x")
        };
        let written = self.take(&Column::Usual("status"));
        // `Listo` means "ready" as well as "done".
        let written = match in_english(&written) {
            "Done" if !category.is_empty() => written,
            english => english.to_owned(),
        };
        let is_dropped = |word: &str| SKIPPED_WORDS.contains(&&*fold(word));
        let is_over = fold(&category) == "done" || says_yes(&completed);
        let status = match &*fold(&resolution) {
            _ if is_dropped(&written) => &written,
            _ if says_yes(&cancelled) => "cancelled",
            // An issue that was reopened may keep its resolution.
            _ if !is_over && !category.is_empty() => &written,
            _ if is_dropped(&resolution) => &resolution,
            word if NOT_DONE.contains(&word) => "rejected",
            _ if is_over => "done",
            _ => &written,
        };
        let depends = self.ids(&Column::BlockedBy);
        let id = Some(self.take(&Column::Usual("id"))).filter(|id| !id.is_empty());
        let settled = [
            ("id", id.as_deref().unwrap_or(number)),
            ("title", &title),
            ("status", status),
            ("priority", &priority),
        ];
        let mut usual = Vec::from(settled.map(|(key, text)| (key.to_owned(), Value::from(text))));
        let mut others = Vec::new();
        for (kind, texts) in self.0 {
            match kind {
                Column::Usual(key) => usual.push((key.to_owned(), texts.join("\n").into())),
                Column::Other(name) => others.push((name, texts.join("\n"))),
                _ => {}
            }
        }
        let mut task = Task { depends, ..Record::of(usual).into_task(found) };
        let lines = markdown::lines(&task.description);
        let boxes = lines.iter().filter(|line| line.is_checkbox());
        task.criteria.extend(boxes.map(|line| line.text.to_owned()));
        set_title(&mut task, &title);
        for (name, text) in others {
            append(&mut task.notes, &name, &text);
            found.keys_in_notes.insert(name);
        }
        Some(task)
    }
}

/// What the rows say of each other, which can be settled only when all are read.
#[derive(Default)]
struct Links {
    /// Each task's id, by every name that it has.
    ids: HashMap<String, String>,
    /// For each task, its parents and the tasks that it blocks.
    named: Vec<(Vec<String>, Vec<String>)>,
}

impl Links {
    fn apply(self, found: &mut Found) {
        let (mut children, mut blockers) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for (item, (parents, blocks)) in found.items.iter_mut().zip(self.named) {
            let task = &mut item.task;
            let is_parent_known = parents.iter().any(|name| self.ids.contains_key(name));
            let mut keep = |label: &str, names: &str| {
                append(&mut task.notes, label, names);
                found.keys_in_notes.insert(label.to_owned());
            };
            if !is_parent_known && !parents.is_empty() {
                keep("Parent, not in the file", &parents.join(", "));
            }
            for id in parents.iter().filter_map(|name| self.ids.get(name)) {
                children.entry(id.clone()).or_insert_with(Vec::new).push(task.id.clone());
            }
            for name in blocks {
                match self.ids.get(&name) {
                    Some(id) => blockers.entry(id.clone()).or_default().push(task.id.clone()),
                    None => keep("Blocks, not in the file", &name),
                }
            }
        }
        for item in &mut found.items {
            item.task.depends.extend(blockers.remove(&item.task.id).unwrap_or_default());
        }
        found.wait_for_children(children);
    }
}
