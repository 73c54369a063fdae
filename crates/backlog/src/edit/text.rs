//! Lines, comments and splices. A line may end in LF, CRLF or CR.

use crate::yaml::{Node, Span, Style};

pub(super) const BREAKS: [char; 2] = ['\n', '\r'];
pub(super) const BLANKS: [char; 2] = [' ', '\t'];

/// Text that takes the place of a span.
#[derive(Debug)]
pub(super) struct Splice {
    pub(super) span: Span,
    pub(super) text: String,
}

/// `text` with the splices made. Deletions that overlap are joined; any other splice that starts
/// inside an earlier one is dropped, since what it refers to is gone.
pub(super) fn spliced(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|splice| (splice.span.start, !splice.span.is_empty()));
    let added: usize = splices.iter().map(|splice| splice.text.len()).sum();
    let mut result = String::with_capacity(text.len() + added);
    let mut done = 0;
    for Splice { span, text: new } in splices {
        if span.start >= done {
            result.extend([&text[done..span.start], &new]);
            done = span.end;
        } else if new.is_empty() {
            done = done.max(span.end);
        }
    }
    result + &text[done..]
}

pub(super) fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind(BREAKS).map_or(0, |end| end + 1)
}

/// Where the line's break is, or the end of the text.
pub(super) fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(BREAKS).map_or(text.len(), |length| at + length)
}

/// Where the break before the line that starts at `start` begins.
pub(super) fn previous_line_end(text: &str, start: usize) -> usize {
    start.saturating_sub(if text[..start].ends_with("\r\n") { 2 } else { 1 })
}

/// The line that follows the break at `end`, without its own break.
pub(super) fn next_line(text: &str, end: usize) -> Option<Span> {
    let start = end + if text[end..].starts_with("\r\n") { 2 } else { 1 };
    (start <= text.len()).then(|| start..line_end(text, start))
}

/// The break that ends the line at `at`, or else the one before it.
pub(super) fn line_break_near(text: &str, at: usize) -> &'static str {
    let end = Some(line_end(text, at)).filter(|&end| end < text.len());
    let end = end.unwrap_or_else(|| previous_line_end(text, line_start(text, at)));
    ["\r\n", "\r"].into_iter().find(|kind| text[end..].starts_with(kind)).unwrap_or("\n")
}

/// The white space before `at`, if nothing else is on the line before it.
pub(super) fn own_margin(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches(BLANKS);
    (before.is_empty() || before.ends_with(BREAKS)).then(|| &text[before.len()..at])
}

/// The spaces that line up with the key at `at` in a block map, which may follow a dash.
pub(super) fn key_margin(text: &str, at: usize) -> String {
    let before = &text[line_start(text, at)..at];
    " ".repeat(before.len() - before.trim_start_matches([' ', '\t', '-']).len())
}

/// The first place from `at` on that is not white space.
pub(super) fn skip_space(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_ascii_start().len()
}

/// The first place from `at` on that is neither white space nor a comment.
pub(super) fn skip_trivia(text: &str, mut at: usize) -> usize {
    loop {
        at = skip_space(text, at);
        if !text[at..].starts_with('#') {
            return at;
        }
        at = line_end(text, at);
    }
}

/// The end of the line at `at`, or of the last comment below it that is indented by `depth` or more.
pub(super) fn end_of_comments(text: &str, at: usize, depth: usize) -> usize {
    let mut end = line_end(text, at);
    let mut seen = end;
    while let Some(line) = next_line(text, seen) {
        let body = text[line.clone()].trim_start_matches(BLANKS);
        if body.starts_with('#') && line.len() - body.len() >= depth {
            end = line.end;
        } else if !body.is_empty() {
            break;
        }
        seen = line.end;
    }
    end
}

/// The comments in `span`, which holds `nodes` and nothing else but punctuation.
pub(super) fn comments<'t>(text: &'t str, span: Span, nodes: &[&Node]) -> Vec<&'t str> {
    let mut gaps = Vec::new();
    let mut from = span.start;
    for node in nodes {
        node.visit(&mut |node| {
            if node.style == Style::Alias || node.as_str().is_some() {
                gaps.push(from..node.span().start);
                from = from.max(node.span().end);
            }
        });
    }
    gaps.push(from..span.end);
    let lines = gaps.into_iter().filter_map(|gap| text.get(gap)).flat_map(|gap| gap.split(BREAKS));
    lines.filter_map(|line| Some(line[line.find('#')?..].trim_end())).collect()
}
