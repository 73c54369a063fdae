//! One fenced section of a prompt, and how it shrinks to fit.

use std::fmt::Write;

use loopdex_secrets::{head_and_tail, one_line};

use super::fair_share;

/// Rather than cut every part below this, some are left out.
const USEFUL_PART: usize = 2_000;
/// Less than this cannot hold a note of what is missing.
const SMALLEST_PART: usize = 64;
const LONGEST_NAME: usize = 200;
const LONGEST_SOURCE: usize = 1_024;

/// Untrusted text under a trusted title. It is made of parts, such as the files of a diff.
#[derive(Debug, Clone)]
pub struct Section {
    title: &'static str,
    source: String,
    parts: Vec<Part>,
}

#[derive(Debug, Clone)]
struct Part {
    name: String,
    text: String,
    limit: usize,
}

/// A section's content within its room.
pub(super) struct Fitted {
    pub(super) text: String,
    pub(super) whole: bool,
}

impl Section {
    /// An empty section. `source` is trusted, and says where to read whatever has to be cut.
    pub fn new(title: &'static str, source: &str) -> Self {
        let source = head_and_tail(source, LONGEST_SOURCE).into_owned();
        Self { title, source, parts: Vec::new() }
    }

    /// Adds a part, unless it is blank. `name` is shown only if the part has to be left out.
    pub fn part(self, name: &str, text: &str) -> Self {
        self.part_within(name, text, usize::MAX)
    }

    /// Adds a part that is not worth more than `limit` bytes, whatever the budget.
    pub fn part_within(mut self, name: &str, text: &str, limit: usize) -> Self {
        if !text.trim().is_empty() {
            let name = one_line(name, LONGEST_NAME);
            self.parts.push(Part { name, text: legible(text), limit: limit.max(SMALLEST_PART) });
        }
        self
    }

    /// Adds each `(name, text)` under a line that names it.
    pub fn files(self, files: &[(String, String)]) -> Self {
        files.iter().fold(self, |section, (name, text)| {
            section.part(name, &format!("==> {name} <==\n{text}"))
        })
    }

    /// Adds each item as an entry of a list.
    pub fn list(self, items: &[String]) -> Self {
        items.iter().fold(self, |section, item| {
            section.part("", &format!("- {}", item.trim_end().replace('\n', "\n  ")))
        })
    }

    pub(super) fn title(&self) -> &str {
        self.title
    }

    pub(super) fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// All the untrusted text that it could show.
    pub(super) fn content(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().flat_map(|part| [part.name.as_str(), part.text.as_str()])
    }

    /// The room that it would like.
    pub(super) fn size(&self) -> usize {
        self.parts.iter().map(Part::size).sum()
    }

    /// Follows the fence of a section that is not whole, where content cannot forge it.
    pub(super) fn cut_note(&self) -> String {
        format!("Cut for size where marked. Read the rest in {}.\n", self.source)
    }

    /// The content in at most `room` bytes.
    pub(super) fn fit(&self, room: usize) -> Fitted {
        let sizes: Vec<usize> = self.parts.iter().map(Part::size).collect();
        let share = fair_share(&sizes, room);
        let useful = (room / 4).clamp(SMALLEST_PART, USEFUL_PART);
        if share >= useful {
            return Fitted {
                text: self.parts.iter().map(|part| part.within(share)).collect(),
                whole: self.parts.iter().all(|part| part.text.len() <= share.min(part.limit)),
            };
        }
        let names: usize = self.parts.iter().map(|part| part.name.len()).sum();
        let for_parts = room.saturating_sub((2 * names).min(room / 4) + SMALLEST_PART);
        let mut text = String::new();
        let mut rest = self.parts.as_slice();
        while let [part, later @ ..] = rest
            && text.len() + part.size().min(useful) <= for_parts
        {
            text += &part.within(useful);
            rest = later;
        }
        text += &left_out(rest, room - text.len());
        Fitted { text, whole: false }
    }
}

impl Part {
    fn size(&self) -> usize {
        self.text.len().min(self.limit)
    }

    fn within(&self, room: usize) -> String {
        head_and_tail(&self.text, room.min(self.limit)).into_owned()
    }
}

/// A line of at most `room` bytes that counts the parts and names as many as it can.
fn left_out(parts: &[Part], room: usize) -> String {
    const END: &str = " …]\n";
    let mut line = format!("[… {} more omitted", parts.len());
    for (index, part) in parts.iter().filter(|part| !part.name.is_empty()).enumerate() {
        if line.len() + part.name.len() + ", ".len() + END.len() > room {
            break;
        }
        line.extend([if index == 0 { ": " } else { ", " }, &part.name]);
    }
    line += END;
    if line.len() <= room { line } else { String::new() }
}

/// The text with a final newline, and with characters that a reader would miss spelled out.
///
/// They are not dropped: a critic must see that a diff adds them.
fn legible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len() + 1);
    for c in text.chars() {
        let unseen = (c.is_control() && !matches!(c, '\n' | '\r' | '\t'))
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
            || matches!(c, '\u{e0000}'..='\u{e007f}');
        if unseen {
            let _ = write!(shown, "<U+{:04X}>", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    if !shown.ends_with('\n') {
        shown.push('\n');
    }
    shown
}
