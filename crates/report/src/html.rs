//! Draws the outline as one page, with no script and no request for anything else.

use loopdex_journal::Evidence;

use crate::needs::Next;
use crate::outline::{Block, Entry};
use crate::words::{markup_text, spans};

const STYLE: &str = include_str!("report.css");
/// The bytes of one diff that are shown, and of all together, so that a browser can open the page.
const LONGEST_DIFF: usize = 500_000;
const ALL_DIFFS: usize = 8_000_000;

struct Page<'a> {
    patch: &'a dyn Fn(u64) -> Option<String>,
    room_for_diffs: usize,
}

pub(crate) fn draw(blocks: &[Block], patch: &dyn Fn(u64) -> Option<String>) -> String {
    let body = Page { patch, room_for_diffs: ALL_DIFFS }.blocks(blocks);
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>loopdex report</title>
<style>
{STYLE}</style>
</head>
<body>
<main>
<p class="brand">loopdex report</p>
{body}</main>
</body>
</html>
"#
    )
}

impl Page<'_> {
    fn blocks(&mut self, blocks: &[Block]) -> String {
        blocks.iter().map(|block| self.block(block) + "\n").collect()
    }

    fn block(&mut self, block: &Block) -> String {
        match block {
            Block::Lead(text) => format!("<h1>{}</h1>", inline(text)),
            Block::Heading(text) => format!("<h2>{text}</h2>"),
            Block::Text(text) => format!("<p>{}</p>", inline(text)),
            Block::Warning(text) => format!(r#"<p class="warning">{text}</p>"#),
            Block::List(items) => list(items),
            Block::Output(lines) => format!("<pre>{}</pre>", markup_text(&lines.join("\n"))),
            Block::Script(script) => format!("<pre>{}</pre>", markup_text(script)),
            Block::Commands(steps) => {
                let steps = steps.iter().map(|Next { command, purpose }| {
                    format!("<dt><code>{}</code></dt><dd>{purpose}</dd>", markup_text(command))
                });
                format!("<dl>{}</dl>", String::from_iter(steps))
            }
            Block::Table { head, text_columns, rows } => {
                let body: String =
                    rows.iter().map(|cells| row("td", cells, *text_columns)).collect();
                let head = row("th", head, *text_columns);
                format!("<div class=\"wide\"><table>\n{head}{body}</table></div>")
            }
            Block::Card { label, grave, name, body, attempt } => {
                let tone = if *grave { "bad" } else { "warn" };
                let (name, body) = (inline(name), self.blocks(body));
                let diff = attempt.map(|attempt| self.diff(attempt)).unwrap_or_default();
                format!(
                    "<section class=\"{tone}\">\n<h3><b>{label}</b> {name}</h3>\n{body}{diff}</section>"
                )
            }
            Block::Landed(entries) => entries.iter().map(|entry| self.entry(entry)).collect(),
        }
    }

    fn entry(&mut self, entry: &Entry) -> String {
        let tone = if entry.deserves_a_look { "warn" } else { "good" };
        let (name, facts) = (inline(&entry.name), inline(&entry.facts.join(" · ")));
        let (notes, diff) = (list(&entry.notes), self.diff(entry.attempt));
        format!(
            "<section class=\"{tone}\">\n<h3>{name} <small>{facts}</small></h3>\n{notes}{diff}</section>\n"
        )
    }

    fn diff(&mut self, attempt: u64) -> String {
        let Some(patch) = (self.patch)(attempt).filter(|patch| !patch.is_empty()) else {
            return String::new();
        };
        let shown = &patch[..patch.floor_char_boundary(LONGEST_DIFF.min(self.room_for_diffs))];
        self.room_for_diffs -= shown.len();
        let mut html =
            format!("<details><summary>Diff of loop-{attempt}</summary><pre class=\"diff\">");
        let mut in_hunk = false;
        for line in shown.lines() {
            in_hunk = line.starts_with("@@") || (in_hunk && !line.starts_with("diff "));
            let element = match line.as_bytes().first() {
                _ if !in_hunk => "b",
                Some(b'@') => "i",
                Some(b'+') => "ins",
                Some(b'-') => "del",
                _ => "span",
            };
            // An escape is shown, since dropping its sequence could hide part of the change.
            html +=
                &format!("<{element}>{}\n</{element}>", markup_text(&line.replace('\x1b', "␛")));
        }
        html += "</pre>";
        if shown.len() < patch.len() {
            let file = format!("{}/{}", Evidence::relative(attempt), Evidence::DIFF);
            html += &format!("<p>Cut for size. All of it is in <code>{file}</code>.</p>");
        }
        html + "</details>\n"
    }
}

fn inline(text: &str) -> String {
    let span = |(is_code, text)| {
        if is_code { format!("<code>{}</code>", markup_text(text)) } else { markup_text(text) }
    };
    spans(text).into_iter().map(span).collect()
}

fn list(items: &[String]) -> String {
    let items: String = items.iter().map(|item| format!("<li>{}</li>", inline(item))).collect();
    if items.is_empty() { items } else { format!("<ul>{items}</ul>") }
}

fn row(element: &str, cells: &[impl AsRef<str>], text_columns: usize) -> String {
    let cells = cells.iter().enumerate().map(|(at, cell)| {
        let class = if at < text_columns { "" } else { r#" class="n""# };
        format!("<{element}{class}>{}</{element}>", inline(cell.as_ref()))
    });
    format!("<tr>{}</tr>\n", String::from_iter(cells))
}
