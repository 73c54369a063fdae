//! A file's name, text and encoding, and diagnostics that point into it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::OnceLock;

use super::encoding::Encoding;
use super::parse::{Aliases, parse};
use super::{MAX_BYTES, Node, Span};
use crate::diagnostic::{Diagnostic, FAR_COLUMN, LEAD_IN, Problems, Severity, visible};

/// The bytes between two remembered positions.
const STRIDE: usize = 1024;
/// The characters that a snippet keeps from its column on.
const SNIPPET_TAIL: usize = 120;

/// A decoded file. Its text keeps the line ends that it had.
#[derive(Debug, Clone)]
pub struct Source {
    name: String,
    text: String,
    encoding: Encoding,
    /// The position at every [`STRIDE`] bytes, so that many findings in a large file stay cheap.
    milestones: OnceLock<Vec<Position>>,
}

#[derive(Debug, Clone, Copy)]
struct Position {
    line: usize,
    column: usize,
}

impl Source {
    /// Text that is already in memory.
    pub fn new(name: &str, text: impl Into<String>) -> Self {
        let (name, text) = (name.to_owned(), text.into());
        Self { name, text, encoding: Encoding::PLAIN, milestones: OnceLock::new() }
    }

    /// Reads a file, but never more than [`MAX_BYTES`] of it. A file under the current folder is
    /// named relative to that.
    pub fn read(path: &Path) -> Result<Self, Problems> {
        let here = std::env::current_dir().ok().filter(|dir| dir.parent().is_some());
        let short = here.and_then(|dir| path.strip_prefix(dir).ok()).unwrap_or(path);
        let name = short.display().to_string();
        let mut bytes = Vec::new();
        let read = File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
        if let Err(error) = read {
            let hint = match error.kind() {
                io::ErrorKind::NotFound => "check the path, or create the file",
                _ => "check that the path names a file, and that you may read it",
            };
            return Err(
                Diagnostic::error(&name, format!("cannot read {name}: {error}"), hint).into()
            );
        }
        Self::decode(&name, &bytes)
    }

    /// Decodes UTF-8, or UTF-16 that has a byte order mark.
    pub fn decode(name: &str, bytes: &[u8]) -> Result<Self, Problems> {
        if bytes.len() > MAX_BYTES {
            let message = format!("the file is larger than the limit of {} MiB", MAX_BYTES >> 20);
            return Err(Diagnostic::error(name, message, "split it into smaller files").into());
        }
        let (text, encoding) = Encoding::decode(name, bytes).map_err(|refusal| *refusal)?;
        Ok(Self { encoding, ..Self::new(name, text) })
    }

    /// The file's name in diagnostics.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text that spans refer to.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text in the file's own encoding.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.encoding.encode(&self.text)
    }

    /// The file's one document. An empty file gives a null node.
    pub fn parse(&self) -> Result<Node, Problems> {
        parse(self, Aliases::Resolve)
    }

    /// Parses a piece of a larger file. An alias to an anchor outside it reads as null.
    pub(crate) fn parse_fragment(&self) -> Result<Node, Problems> {
        parse(self, Aliases::AllowUnknown)
    }

    /// The same file with other text.
    pub(crate) fn with_text(&self, text: String) -> Self {
        Self { encoding: self.encoding, ..Self::new(&self.name, text) }
    }

    /// A finding that points at `span`.
    pub fn diagnostic(
        &self,
        span: Span,
        severity: Severity,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Diagnostic {
        let start = self.text.floor_char_boundary(span.start);
        let Position { line, column } = self.position(start);
        let (before, after) = self.text.split_at(start);
        let (ellipsis, kept) =
            if column > FAR_COLUMN { ("…", LEAD_IN) } else { ("", column - 1) };
        let head: usize = before.chars().rev().take(kept).map(char::len_utf8).sum();
        let mut rest = after.chars().take_while(|c| !matches!(c, '\n' | '\r'));
        let tail: String = rest.by_ref().take(SNIPPET_TAIL).collect();
        let more = if rest.next().is_some() { "…" } else { "" };
        let width = tail.char_indices().take_while(|(at, _)| start + at < span.end).count();
        Diagnostic {
            severity,
            line,
            column,
            width: width.max(1),
            snippet: visible(&format!("{ellipsis}{}{tail}{more}", &before[start - head..])),
            ..Diagnostic::error(&self.name, message, hint)
        }
    }

    /// The line, from 1, that a byte offset is on.
    pub fn line_of(&self, offset: usize) -> usize {
        self.position(offset.min(self.text.len())).line
    }

    fn position(&self, offset: usize) -> Position {
        let milestones = self.milestones.get_or_init(|| {
            let mut all = vec![Position { line: 1, column: 1 }];
            for index in 0..self.text.len() / STRIDE {
                all.push(self.advance(all[index], index * STRIDE..(index + 1) * STRIDE));
            }
            all
        });
        self.advance(milestones[offset / STRIDE], offset - offset % STRIDE..offset)
    }

    fn advance(&self, mut position: Position, over: Span) -> Position {
        let bytes = self.text.as_bytes();
        for at in over {
            match bytes[at] {
                b'\r' if bytes.get(at + 1) == Some(&b'\n') => position.column += 1,
                b'\r' | b'\n' => position = Position { line: position.line + 1, column: 1 },
                _ => position.column += usize::from(self.text.is_char_boundary(at)),
            }
        }
        position
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn point_at(text: &str, word: &str) -> Diagnostic {
        let at = text.find(word).unwrap();
        Source::new("f.yaml", text).diagnostic(at..at + word.len(), Severity::Error, "bad", "mend")
    }

    #[test]
    fn shows_the_line_with_carets_under_wide_characters() {
        let shown = point_at("a: 1\r\nb: 2\r日本: oops\x1b\n", "oops").to_string();
        let expected = "error: bad\n --> f.yaml:3:5\n  |\n3 | 日本: oops\u{fffd}\n  |       ^^^^\n  = hint: mend";
        assert_eq!(shown, expected);
    }

    #[test]
    fn cuts_a_long_line_around_the_place() {
        let found = point_at(&format!("\n{}oops{}", "é".repeat(5000), "x".repeat(5000)), "oops");
        assert_eq!((found.line, found.column), (2, 5001));
        let under: String = found.snippet.chars().skip(found.underline().len() - 4).collect();
        assert!(under.starts_with("oops") && under.ends_with('…'), "{under}");
    }
}
