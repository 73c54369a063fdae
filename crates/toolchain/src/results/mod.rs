//! Reads what test runners report: names, counts, and whether the code was built at all.

mod junit;
mod summaries;
mod tally;
mod tests;

use std::mem::take;

pub(crate) use summaries::{number, number_first, out_of, status, word_first};
pub use tally::Tally;
pub use tests::{Counts, Failure, Status, Tests};

pub(crate) const MOST_WORDS: usize = 24;
pub(crate) const LONGEST_NAME: usize = 2000;
pub(crate) const MOST_NAME_BYTES: usize = 16 << 20;
/// What a collection spends on an entry beside its text.
const ENTRY_BYTES: usize = 64;

/// One line of output.
pub(crate) struct Line<'a> {
    pub(crate) indented: &'a str,
    pub(crate) text: &'a str,
    /// The first few, without the `=` around the line or a comma after each.
    pub(crate) words: &'a [&'a str],
}

/// What one line says of a run.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Summary {
    /// A run has ended with these tests.
    Run(Counts),
    /// These belong to the same run as the last ones.
    More(Counts),
    /// More tests ran, and ended like this.
    Uncounted(Status),
    /// There was nothing to run.
    Empty,
    /// A file of tests failed before any of them could start.
    NotLoaded,
    /// The runner died in a test, and counts nothing.
    Crashed,
}

/// Follows one ecosystem's output as it streams. It sees every other tool's lines too.
pub(crate) trait Reader {
    fn read(&mut self, line: &Line, roll: &mut Roll) -> Option<Summary>;

    /// Some runner has summed up, so lines that only looked like results were none.
    fn forget(&mut self) {}

    /// The output has ended.
    fn finish(&mut self, _roll: &mut Roll) {}

    /// What to call a test of a JUnit report. None for an entry that stands for a whole file.
    fn name_in_report(&self, class: &str, name: &str) -> Option<String> {
        Some(format!("{class} > {name}"))
    }
}

/// For a runner whose lines each stand alone.
impl Reader for fn(&Line, &mut Roll) -> Option<Summary> {
    fn read(&mut self, line: &Line, roll: &mut Roll) -> Option<Summary> {
        self(line, roll)
    }
}

pub(crate) fn line_by_line(read: fn(&Line, &mut Roll) -> Option<Summary>) -> Box<dyn Reader> {
    Box::new(read)
}

/// The names so far, within a limit on their size.
#[derive(Debug, Default)]
pub(crate) struct Roll {
    pub(crate) named: Vec<(String, Status)>,
    bytes: usize,
}

impl Roll {
    pub(crate) fn add(&mut self, name: impl Into<String>, status: Status) {
        let name = name.into();
        if name.len() <= LONGEST_NAME && self.bytes <= MOST_NAME_BYTES {
            self.bytes += name.len() + ENTRY_BYTES;
            self.named.push((name, status));
        }
    }

    /// Takes over names that had to wait for a later line.
    pub(crate) fn adopt(&mut self, waiting: &mut Self, prefix: &str) {
        for (name, status) in take(waiting).named {
            self.add(format!("{prefix:.LONGEST_NAME$}{name}"), status);
        }
    }
}
