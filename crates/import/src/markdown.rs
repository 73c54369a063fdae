//! Markdown, line by line. Task lists are typed loosely (`-[x]`, `[!]`, tabs, any indent), so this
//! reads more of them as checkboxes than CommonMark does.

use loopdex_backlog::yaml::MAX_NODES;
use loopdex_backlog::{Status, Task};
use loopdex_secrets::one_line;

use crate::Result;
use crate::found::{Document, Found, MAX_TITLE, too_large};

/// The mark of a `[-]` in a file where that means work in progress, and not cancelled.
pub(crate) const IN_PROGRESS: char = '…';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Blank,
    Text,
    Heading(u8),
    Bullet,
    /// A bullet with a checkbox, and the mark in it.
    Check(char),
    /// A line that opens or closes a code block.
    Fence,
    Code,
    Comment,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Line<'a> {
    pub(crate) kind: Kind,
    pub(crate) indent: usize,
    /// Without the indent and the signs of a heading, bullet or checkbox.
    pub(crate) text: &'a str,
    pub(crate) raw: &'a str,
    /// Kiro puts a `*` after the checkbox of work that may be left out.
    pub(crate) is_optional: bool,
}

impl Line<'_> {
    pub(crate) fn is_item(&self) -> bool {
        matches!(self.kind, Kind::Bullet | Kind::Check(_))
    }

    pub(crate) fn is_checkbox(&self) -> bool {
        matches!(self.kind, Kind::Check(_))
    }

    pub(crate) fn is_code_or_comment(&self) -> bool {
        matches!(self.kind, Kind::Code | Kind::Comment)
    }

    pub(crate) fn is_heading(&self) -> bool {
        matches!(self.kind, Kind::Heading(_))
    }
}

/// The YAML between two leading `---` lines, if any, and the rest.
pub(crate) fn front_matter(text: &str) -> (Option<&str>, &str) {
    let mut lines = text.trim_start().split_inclusive('\n');
    if lines.next().is_some_and(|line| line.trim_end() == "---") {
        let inner = text.trim_start().split_once('\n').unwrap_or_default().1;
        let mut end = 0;
        for line in lines {
            if line.trim_end() == "---" {
                // Two rules around a checklist are no front matter.
                let first = classify(inner.trim_start().lines().next().unwrap_or_default());
                if first.kind == Kind::Text && first.text.contains(':') {
                    return (Some(&inner[..end]), &inner[end + line.len()..]);
                }
                break;
            }
            end += line.len();
        }
    }
    (None, text)
}

/// The lines of a document's body.
pub(crate) fn body(document: &Document) -> Result<Vec<Line<'_>>> {
    if document.text.lines().nth(MAX_NODES).is_some() {
        return Err(too_large(&document.name, format!("{MAX_NODES} lines")));
    }
    Ok(lines(front_matter(&document.text).1))
}

/// The document's first top-level heading, if it has one.
pub(crate) fn title(lines: &[Line]) -> String {
    let heading = lines.iter().find(|line| line.kind == Kind::Heading(1));
    one_line(heading.map_or("", |line| line.text), MAX_TITLE)
}

/// A code block or comment that is never closed is taken for text, so that it hides no task.
pub(crate) fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = text.lines().take(MAX_NODES).map(classify).collect();
    // Once an opener finds no end, its kind is not looked for again, which keeps this linear.
    let (mut at, mut hopeless, mut may_nest) = (0, Vec::new(), true);
    while at < lines.len() {
        let opener = lines[at].raw.trim();
        let Some(sign) = ["```", "~~~", "<!--"].into_iter().find(|sign| opener.starts_with(sign))
        else {
            at += 1;
            continue;
        };
        let end =
            if hopeless.contains(&sign) { None } else { end_of(sign, &lines[at..], &mut may_nest) };
        match end {
            Some(0) if sign != "<!--" => {}
            Some(length) => {
                let (edge, inside) = match sign {
                    "<!--" => (Kind::Comment, Kind::Comment),
                    _ => (Kind::Fence, Kind::Code),
                };
                for (offset, line) in lines[at..=at + length].iter_mut().enumerate() {
                    let kind = if offset == 0 || offset == length { edge } else { inside };
                    *line = Line { kind, text: line.raw.trim(), ..*line };
                }
                at += length;
                let after = lines[at].raw.split_once("-->").unwrap_or_default().1.trim_start();
                if edge == Kind::Comment && !after.is_empty() && !after.starts_with("<!--") {
                    lines[at] = Line { indent: lines[at].indent, ..classify(after) };
                }
            }
            None if hopeless.contains(&sign) => {}
            None => hopeless.push(sign),
        }
        at += 1;
    }
    lines
}

/// How many lines after the first the block ends; 0 for a code span that only looks like a fence.
///
/// People put a fence inside another of the same length, which CommonMark does not allow. An inner
/// one is known by its language. `may_nest` is cleared once that reading finds no end.
fn end_of(sign: &str, lines: &[Line], may_nest: &mut bool) -> Option<usize> {
    if sign == "<!--" {
        return lines.iter().position(|line| line.raw.contains("-->"));
    }
    let (opener, tick) = (lines[0].raw.trim(), if sign == "```" { '`' } else { '~' });
    let language = opener.trim_start_matches(tick);
    if language.contains(tick) {
        return Some(0);
    }
    let fence = &opener[..opener.len() - language.len()];
    let (mut depth, mut first_end) = (0, None);
    for (at, line) in lines.iter().enumerate().skip(1) {
        match line.raw.trim().strip_prefix(fence).map(|rest| rest.trim_start_matches(tick)) {
            Some("") if depth == 0 => return Some(at),
            Some("") => (depth, first_end) = (depth - 1, first_end.or(Some(at))),
            Some(language) if *may_nest && !language.contains(tick) => depth += 1,
            _ => {}
        }
    }
    *may_nest &= first_end.is_none();
    first_end
}

pub(crate) fn classify(raw: &str) -> Line<'_> {
    let raw = raw.trim_end();
    let content = raw.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let margin = &raw[..raw.len() - content.len()];
    let indent = margin.chars().map(|c| if c == '\t' { 4 } else { 1 }).sum();
    let hashes = content.bytes().take_while(|&byte| byte == b'#').count();
    let (kind, text) = match after_bullet(content.trim_start_matches(['>', ' '])) {
        _ if content.is_empty() => (Kind::Blank, content),
        _ if (1..=6).contains(&hashes)
            && indent < 4
            && content[hashes..].starts_with(char::is_whitespace) =>
        {
            (Kind::Heading(hashes as u8), &content[hashes..])
        }
        Some(rest) => match checkbox(rest.trim_start()) {
            Some((mark, text)) => (Kind::Check(mark), text),
            None if rest.starts_with(char::is_whitespace) => (Kind::Bullet, rest),
            None => (Kind::Text, content),
        },
        // With no bullet before it, `[a]` is more likely a footnote.
        None => (checkbox(content).filter(|(mark, _)| !mark.is_alphabetic() || *mark == 'x'))
            .map_or((Kind::Text, content), |(mark, text)| (Kind::Check(mark), text)),
    };
    let starred = text.trim_start().trim_start_matches('\\').strip_prefix('*');
    let is_star =
        |rest: &&str| rest.starts_with(' ') || text.starts_with('*') && !rest.contains('*');
    let optional = starred.filter(|_| matches!(kind, Kind::Check(_))).filter(is_star);
    let text = optional.unwrap_or(text).trim_start();
    Line { kind, indent, text, raw, is_optional: optional.is_some() }
}

fn after_bullet(content: &str) -> Option<&str> {
    let after_digits = content.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_digits.len() < content.len() {
        return after_digits.strip_prefix(['.', ')']);
    }
    content.strip_prefix(['-', '*', '+', '•', '–'])
}

pub(crate) fn checkbox(text: &str) -> Option<(char, &str)> {
    let inside = text.strip_prefix('[')?;
    let (end, _) = inside.char_indices().take(12).find(|(_, c)| *c == ']')?;
    let (mark, rest) =
        (inside[..end].trim().trim_end_matches(['\\', '\u{fe0f}']), &inside[end + 1..]);
    let mut letters = mark.chars();
    let mark = match (&*mark.to_lowercase(), letters.next(), letters.next()) {
        ("" | "todo", ..) => ' ',
        ("x" | "✓" | "✔" | "✅" | "☑" | "done", ..) => 'x',
        ("blocked", ..) => '!',
        ("wip" | "doing" | "in progress" | "in-progress", ..) => IN_PROGRESS,
        // `[1]` is a reference, and `[[` starts a wiki's link.
        (_, Some(only), None) if !only.is_ascii_digit() && only != '[' => only,
        _ => return None,
    };
    // `[x](address)` and `[x]: address` are links.
    (!rest.starts_with(['(', ':'])).then_some((mark, rest))
}

/// Sets the status that a checkbox's mark stands for.
pub(crate) fn apply_mark(mark: char, task: &mut Task, found: &mut Found) {
    task.status = match mark {
        ' ' => Status::Pending,
        'x' => Status::Done,
        '!' => Status::Blocked,
        '-' => {
            found.note_on(task, "is marked `[-]`, so it is skipped");
            Status::Skipped
        }
        IN_PROGRESS => {
            found.note_on(task, "is in progress, and comes in as a draft");
            Status::Draft
        }
        _ => {
            found.note_on(task, format!("is marked `[{mark}]`, and comes in as a draft"));
            Status::Draft
        }
    };
}

/// How many of the lines after the first belong to it.
pub(crate) fn nested(lines: &[Line]) -> usize {
    lines.iter().skip(1).take_while(|line| is_under(line, &lines[0])).count()
}

pub(crate) fn is_under(line: &Line, parent: &Line) -> bool {
    match line.kind {
        Kind::Blank | Kind::Code | Kind::Comment => true,
        Kind::Heading(_) => false,
        // One stray space before a bullet does not nest it.
        _ => line.indent > parent.indent + usize::from(line.is_item()),
    }
}

/// The lines as text again, without comments and their common indent.
pub(crate) fn prose<'a>(lines: impl IntoIterator<Item = &'a Line<'a>>) -> String {
    let kept: Vec<_> = lines.into_iter().filter(|line| line.kind != Kind::Comment).collect();
    let margin = |line: &Line| line.raw.len() - line.raw.trim_start_matches([' ', '\t']).len();
    let written = kept.iter().filter(|line| !line.raw.is_empty());
    let common = written.map(|line| margin(line)).min().unwrap_or(0);
    let mut texts: Vec<_> =
        kept.iter().map(|line| line.raw.get(common..).unwrap_or_default()).collect();
    texts.dedup_by(|a, b| a.is_empty() && b.is_empty());
    texts.join("\n").trim().to_owned()
}

/// The points of a list, each with the lines that continue it. With no bullets, each line is one.
pub(crate) fn points(lines: &[Line]) -> Vec<String> {
    let (mut points, mut is_open) = (Vec::<String>::new(), false);
    for line in lines.iter().filter(|line| !matches!(line.kind, Kind::Blank | Kind::Comment)) {
        match points.last_mut() {
            Some(point)
                if is_open && !line.is_item() && (line.indent > 0 || line.kind != Kind::Text) =>
            {
                point.extend([if line.kind == Kind::Text { " " } else { "\n" }, line.text]);
            }
            _ => {
                points.push(line.text.to_owned());
                is_open = line.is_item();
            }
        }
    }
    points
}

/// The label and the rest of `Label: rest` or `**Label:** rest`.
pub(crate) fn labelled(text: &str) -> Option<(&str, &str)> {
    let (label, rest) = text.split_once([':', '：'])?;
    let rest = match label.matches("**").count() {
        1 => rest.strip_prefix("**").or(rest.trim_end().strip_suffix("**")).unwrap_or(rest),
        _ => rest,
    };
    Some((label.trim_matches(['*', '_', ' ']), rest.trim()))
}
