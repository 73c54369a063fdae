//! The only code that prints. All text is made printable and redacted on its way here.
//!
//! A failed write never interrupts a command: a closed pipe must not end a run half-way.

mod blocks;
mod line;
mod words;

use std::io::{self, IsTerminal, Write};
use std::sync::{LazyLock, OnceLock};

use console::Term;
use loopdex_secrets::{Secrets, printable};
use serde::Serialize;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub(crate) use blocks::{beside, diagnostics, diff, field, section, task_card, wrap};
pub(crate) use line::{Line, Tone};
pub(crate) use loopdex_report::{count, short_hash};
pub(crate) use loopdex_secrets::revealed;
pub(crate) use words::{clock, elapsed, status_tone, until};

static SECRETS: LazyLock<Secrets> = LazyLock::new(|| {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    Secrets::from_env(std::env::vars_os().map(|(name, value)| (text(name), text(value))))
});

/// Why standard output could not be written, unless its reader had merely gone.
static LOST: OnceLock<String> = OnceLock::new();

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stream {
    Out,
    Err,
}

impl Stream {
    pub(crate) fn lines(self, lines: impl IntoIterator<Item = Line>) {
        let colour = self.has_colour();
        let text: String = lines.into_iter().map(|line| line.render(colour) + "\n").collect();
        self.write(&if is_in_github_actions() { without_workflow_commands(&text) } else { text });
    }

    /// Leaves the cursor after the text.
    pub(crate) fn prompt(self, line: &Line) {
        self.write(&line.render(self.has_colour()));
    }

    pub(crate) fn has_colour(self) -> bool {
        match self {
            Self::Out => console::colors_enabled(),
            Self::Err => console::colors_enabled_stderr(),
        }
    }

    /// Writes text as it is. Only for what is compiled in, or made of cleaned parts.
    pub(crate) fn write(self, text: &str) {
        if self == Self::Err {
            let _ = io::stderr().write_all(text.as_bytes());
            return;
        }
        let mut out = io::stdout().lock();
        note_failure(out.write_all(text.as_bytes()).and_then(|()| out.flush()));
    }
}

pub(crate) fn is_in_github_actions() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// The runner obeys a line that starts with `::` or holds `##[`, whoever wrote it.
fn without_workflow_commands(text: &str) -> String {
    let defuse = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen("::", ": :", 1),
        false => line.to_owned(),
    };
    text.replace("##[", "## [").split_inclusive('\n').map(defuse).collect()
}

/// The text without terminal escapes or secrets.
pub(crate) fn clean(text: &str) -> String {
    SECRETS.clean(text)
}

pub(crate) fn print(lines: impl IntoIterator<Item = Line>) {
    Stream::Out.lines(lines);
}

pub(crate) fn say(text: &str) {
    print(Line::each(Tone::Plain, text));
}

/// Prints one line of JSON.
pub(crate) fn json(value: &impl Serialize) -> serde_json::Result<()> {
    let mut value = serde_json::to_value(value)?;
    SECRETS.redact_json(&mut value);
    Stream::Out.write(&format!("{}\n", printable(&value.to_string())));
    Ok(())
}

pub(crate) fn error(message: &str) {
    Stream::Err.lines(labelled(Tone::Bad, "error: ", message));
}

pub(crate) fn warning(message: &str) {
    Stream::Err.lines(labelled(Tone::Warn, "warning: ", message));
}

/// Says what to type next.
pub(crate) fn next(purpose: &str, command: &str) {
    print([Line::new().plain(purpose).plain(": ").accent(command)]);
}

fn labelled(tone: Tone, label: &str, message: &str) -> Vec<Line> {
    let mut lines = Line::each(Tone::Plain, message).into_iter();
    let first = Line::new().add(tone, label).join(lines.next().unwrap_or_default());
    std::iter::once(first).chain(lines).collect()
}

/// The columns that tables and paragraphs may fill.
pub(crate) fn width() -> usize {
    Term::stdout().size_checked().map_or(80, |(_, columns)| usize::from(columns).clamp(20, 120))
}

pub(crate) fn note_failure(result: io::Result<()>) {
    if let Err(error) = result
        && error.kind() != io::ErrorKind::BrokenPipe
        && !io::stdout().is_terminal()
    {
        let _ = LOST.set(error.to_string());
    }
}

pub(crate) fn lost() -> Option<&'static String> {
    LOST.get()
}

pub(crate) fn start_tracing(verbosity: u8) {
    let level = match verbosity {
        0 => return,
        1 => Level::DEBUG,
        _ => Level::TRACE,
    };
    // The shell parser would print the syntax tree of every command.
    let own = Targets::new().with_target("loopdex", level);
    tracing_subscriber::fmt().with_max_level(level).with_writer(|| Trace).finish().with(own).init();
}

/// The subscriber writes each event whole, so no secret is split between two writes.
struct Trace;

impl Write for Trace {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        Stream::Err.lines(Line::each(Tone::Dim, &String::from_utf8_lossy(event)));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
