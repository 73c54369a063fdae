//! A problem in a file: where it is, what is wrong, and how to mend it.

use std::fmt;

use serde::{Deserialize, Serialize};
use unicode_width::UnicodeWidthChar;

/// Past this column, a snippet starts with `…` and not at the start of its line.
pub(crate) const FAR_COLUMN: usize = 120;
/// How many characters such a snippet keeps before the column.
pub(crate) const LEAD_IN: usize = 40;

/// Whether a finding stops a run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Stops a run.
    #[default]
    Error,
    /// Worth a look.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

/// One finding. It displays as plain text, laid out like a compiler's message.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// Whether it stops a run.
    pub severity: Severity,
    /// The file's name, as the user knows it.
    pub file: String,
    /// From 1; 0 when the finding is about the whole file.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// How many characters are at fault.
    pub width: usize,
    /// The source line, cut if it is very long. See [`Diagnostic::underline`].
    pub snippet: String,
    /// What is wrong.
    pub message: String,
    /// How to mend it.
    pub hint: String,
    /// The id of the task that it is about.
    pub task: Option<String>,
}

impl Diagnostic {
    /// An error about a whole file, or about something that has no lines.
    pub fn error(file: &str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            file: file.to_owned(),
            message: visible(&message.into()),
            hint: visible(&hint.into()),
            ..Self::default()
        }
    }

    /// Whether it stops a run.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The spaces and carets that go under the snippet in a terminal.
    pub fn underline(&self) -> String {
        let before =
            if self.column > FAR_COLUMN { LEAD_IN + 1 } else { self.column.saturating_sub(1) };
        let mut cells = self.snippet.chars().map(|c| c.width().unwrap_or(1));
        let indent: usize = cells.by_ref().take(before).sum();
        let carets: usize = cells.take(self.width).sum();
        " ".repeat(indent) + &"^".repeat(carets.max(1))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { severity, line, column, .. } = self;
        let gutter = " ".repeat(line.to_string().len());
        write!(f, "{severity}: {}", visible(&self.message))?;
        if !self.file.is_empty() {
            write!(f, "\n{gutter}--> {}", visible(&self.file))?;
        }
        if *line > 0 {
            write!(f, ":{line}:{column}\n{gutter} |\n{line} | {}", visible(&self.snippet))?;
            write!(f, "\n{gutter} | {}", self.underline())?;
        }
        if !self.hint.is_empty() {
            write!(f, "\n{gutter} = hint: {}", visible(&self.hint))?;
        }
        Ok(())
    }
}

/// The findings that kept a file from being read.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Problems(pub Vec<Diagnostic>);

impl From<Diagnostic> for Problems {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.0.iter().enumerate() {
            write!(f, "{}{diagnostic}", if index == 0 { "" } else { "\n\n" })?;
        }
        Ok(())
    }
}

impl std::error::Error for Problems {}

/// Whether a character controls a terminal, reorders text, or takes no room.
pub(crate) fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
        || matches!(c, '\u{fffe}' | '\u{ffff}' | '\u{e0000}'..='\u{e007f}')
}

/// The text on one line and safe to print, with one character for each of the original's.
pub(crate) fn visible(text: &str) -> String {
    let shown = |c| match c {
        '\t' | '\n' => ' ',
        c if is_hidden(c) => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    text.chars().map(shown).collect()
}

/// The user's text in backticks, short enough for a message.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((cut, _)) => format!("`{}…`", visible(&text[..cut])),
        None => format!("`{}`", visible(text)),
    }
}
