//! Finds the table in a file that a tracker or a spreadsheet has saved.

use csv::{ReaderBuilder, StringRecord, Trim};
use loopdex_backlog::yaml::MAX_NODES;
use loopdex_backlog::{Diagnostic, MAX_TASKS};

use super::columns::{Column, column, is_plainly_heading};
use crate::found::{Document, too_large};
use crate::{Error, Result};

/// Which one a spreadsheet uses depends on its language.
const DELIMITERS: [u8; 4] = *b",;\t|";
/// How far down the header is looked for.
const MAX_TITLE_ROWS: usize = 20;
/// How far to the right its columns are looked for.
const MAX_COLUMNS: usize = 1000;
/// Added as a last row, which a quote that is never closed swallows.
const END: &str = "\u{3}";

pub(super) struct Table {
    /// The rows above the header.
    pub(super) preamble: Vec<StringRecord>,
    pub(super) header: StringRecord,
    pub(super) rows: Vec<StringRecord>,
}

/// None if the document is no table of tasks, and its name does not claim that it is.
pub(super) fn find(document: &Document) -> Result<Option<Table>> {
    let name = document.name.to_ascii_lowercase();
    let is_named = name.ends_with(".csv") || name.ends_with(".tsv");
    let mut unquoted =
        document.text.lines().take(MAX_TITLE_ROWS).take_while(|line| !line.contains('"'));
    let is_markdown =
        name.ends_with(".md") || unquoted.any(|line| line.trim_start().starts_with("- ["));
    if is_markdown && !is_named {
        return Ok(None);
    }
    // A title row may hold one word of a header, and prose two by chance.
    let fewest = if is_named { 1 } else { 2 };
    let delimiters = DELIMITERS.into_iter().filter(|sign| is_named || *sign != b'|');
    let headers = delimiters.flat_map(|sign| {
        let headers = possible_headers(&document.text, sign).into_iter();
        headers.map(move |(at, known)| (known, std::cmp::Reverse(at), sign == b',', sign))
    });
    match headers.filter(|(known, ..)| *known >= fewest).max() {
        Some((_, at, _, delimiter)) => read(document, delimiter, at.0).map(Some),
        None if is_named => Err(refusal(
            document,
            "no column holds the tasks' titles",
            "make the header the first row, and call that column `Title` there; `Key`, `Description`, \
             `Status`, `Priority` and `Parent` are read too",
        )),
        None => Ok(None),
    }
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter);
    // Text in memory and rows of any length leave the reader nothing to fail on.
    builder.from_reader(text.as_bytes()).into_records().map_while(|row| row.ok())
}

/// The position of each row that could be the header, and how many of its columns are known.
fn possible_headers(text: &str, delimiter: u8) -> Vec<(usize, usize)> {
    let (mut headers, mut widest) = (Vec::new(), 0);
    for (at, row) in records(text, delimiter).take(MAX_TITLE_ROWS).enumerate() {
        let cells = Vec::from_iter(row.iter().take(MAX_COLUMNS));
        let width = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let known = known_columns(&cells);
        // A title above the table is narrower than the table. A row as wide may be the real header,
        // in an unknown language, so a row under it has to read as a header all the more.
        let is_plain = || known * 2 > width && cells.iter().any(|cell| is_plainly_heading(cell));
        // Under the wrong delimiter, a line inside a quoted cell looks like a row.
        let start = row.position().map_or(0, |position| position.byte() as usize);
        let is_quoted = || text.bytes().take(start).filter(|byte| *byte == b'"').count() % 2 == 1;
        if known > 0 && (width > widest || is_plain()) && !is_quoted() {
            headers.push((at, known));
        }
        widest = widest.max(width);
    }
    headers
}

/// Zero unless one of them is the title.
fn known_columns(cells: &[&str]) -> usize {
    let known = cells.iter().map(|cell| column(cell));
    let known: Vec<_> = known.filter(|kind| !matches!(kind, Column::Other(_))).collect();
    if known.iter().any(|kind| matches!(kind, Column::Title(_))) { known.len() } else { 0 }
}

fn read(document: &Document, delimiter: u8, header_at: usize) -> Result<Table> {
    let text = format!("{}\n{END}", document.text);
    let (mut rows, mut cells) = (Vec::new(), 0);
    for (at, row) in records(&text, delimiter).enumerate() {
        cells += row.iter().filter(|cell| !cell.is_empty()).count();
        if cells > MAX_NODES {
            return Err(too_large(&document.name, format!("{MAX_NODES} values")));
        } else if rows.len() > 2 * MAX_TASKS {
            return Err(too_large(&document.name, format!("{MAX_TASKS} tasks")));
        }
        if at <= header_at || row.iter().any(|cell| !cell.is_empty()) {
            rows.push(row);
        }
    }
    if let Some(last) = rows.pop().filter(|last| *last != vec![END]) {
        let cause = format!("a quote in the row at line {} is never closed", line_of(&last));
        return Err(refusal(document, &cause, "close it, or export the file again"));
    }
    let mut rows = rows.into_iter();
    let preamble = rows.by_ref().take(header_at).collect();
    let header = rows.next().unwrap_or_default();
    let rows: Vec<_> = rows.filter(|row| *row != header).collect();
    let overflows =
        |row: &&StringRecord| row.iter().skip(header.len()).any(|cell| !cell.is_empty());
    if let Some(row) = rows.iter().find(overflows) {
        let cause = format!("the row at line {} has more cells than the header", line_of(row));
        let hint = format!("put quotes around a text that holds {:?}", char::from(delimiter));
        return Err(refusal(document, &cause, &hint));
    }
    Ok(Table { preamble, header, rows })
}

pub(super) fn line_of(row: &StringRecord) -> u64 {
    row.position().map_or(0, csv::Position::line)
}

fn refusal(document: &Document, cause: &str, hint: &str) -> Error {
    Diagnostic::error(&document.name, format!("cannot read {}: {cause}", document.name), hint)
        .into()
}
