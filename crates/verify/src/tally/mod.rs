//! Reads test runners' output as it streams: names, counts, and whether the code was built at all.

mod build;
mod names;
mod outline;
mod report;
mod summary;

use std::mem::take;

use names::Names;
use outline::Outline;
pub use report::{Counts, Failure, Status, Tests};
use summary::Summary;

const MOST_WORDS: usize = 24;
const LONGEST_NAME: usize = 2000;
const MOST_NAME_BYTES: usize = 16 << 20;
/// What a collection spends on an entry beside its text.
const ENTRY_BYTES: usize = 64;

/// One command may start several runners, and cargo reports on each target, so counts add up, and
/// a count of zero matters only if no other is above it.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    tests: Tests,
    names: Names,
    outline: Outline,
    roll: Roll,
    /// unittest's total, until its closing line.
    total: Option<u64>,
    /// nextest repeats each failed test's own summary.
    is_in_nextest: bool,
    /// A test was seen to run, though a crash may keep it from being counted.
    saw_test_run: bool,
    saw_failed_test: bool,
    /// A file of tests failed, perhaps before any of them could start.
    saw_failed_suite: bool,
    saw_failed_build: bool,
    saw_load_error: bool,
}

/// The names so far, within a limit on their size.
#[derive(Debug, Default)]
struct Roll {
    named: Vec<(String, Status)>,
    bytes: usize,
}

impl Roll {
    fn add(&mut self, name: String, status: Status) {
        if name.len() <= LONGEST_NAME && self.bytes <= MOST_NAME_BYTES {
            self.bytes += name.len() + ENTRY_BYTES;
            self.named.push((name, status));
        }
    }

    /// Takes over names that had to wait for a later line.
    fn adopt(&mut self, waiting: &mut Self, prefix: &str) {
        for (name, status) in take(waiting).named {
            self.add(format!("{prefix:.LONGEST_NAME$}{name}"), status);
        }
    }
}

impl Tally {
    #[cfg(test)]
    pub(crate) fn of(output: &str) -> Self {
        let mut tally = Self::default();
        output.lines().for_each(|line| tally.read(line));
        tally
    }

    pub(crate) fn read(&mut self, indented: &str) {
        let line = indented.trim();
        let words: Vec<_> = (line.trim_matches(['=', ' ']).split_whitespace().take(MOST_WORDS))
            .map(|word| word.trim_end_matches([',', ';']))
            .collect();
        match words[..] {
            ["Starting", _, "test" | "tests", "across", ..] => self.is_in_nextest = true,
            ["Summary", ..] => self.is_in_nextest = false,
            ["test", ..] | ["----", ..] if self.is_in_nextest => return,
            // A test binary that crashes prints no result.
            ["error:", "test" | "doctest", "failed", ..] => self.saw_failed_test = true,
            ["Test", "Suites:" | "Files", _, "failed", ..] => self.saw_failed_suite = true,
            // node prints `ok` for an empty suite too, so its count overrules that.
            ["#" | "ℹ", "pass", _] => self.saw_test_run = false,
            _ => {}
        }
        let known = self.roll.named.len();
        self.saw_failed_build |= build::failed(line);
        self.saw_load_error |= build::is_load_error(line);
        self.saw_failed_build |= self.outline.read(indented, &words, &mut self.roll).is_err();
        self.names.read(line, &words, &mut self.roll);
        for (_, status) in &self.roll.named[known..] {
            self.saw_test_run |= *status != Status::Skipped;
            self.saw_failed_test |= *status == Status::Failed;
        }
        if let Some(summary) = summary::read(line, &words, self.total) {
            self.sum_up(summary);
        }
    }

    fn sum_up(&mut self, summary: Summary) {
        self.total = None;
        self.outline.forget_unclaimed();
        match (summary, self.names.take_package_counts()) {
            (Summary::Total(total), _) => return self.total = Some(total),
            (Summary::Counted(counts), _) | (Summary::Uncounted(_), Some(counts)) => {
                self.tests.counts = Some(self.tests.counts.unwrap_or_default().plus(counts));
                self.saw_failed_test |= counts.failed > 0;
            }
            (Summary::Uncounted(_), None) => self.tests.uncounted += 1,
            (Summary::Empty, _) => {}
        }
        self.saw_failed_test |= matches!(summary, Summary::Uncounted(Status::Failed));
        self.tests.reported = true;
    }

    /// A test file that does not load has been found and has failed, so it is not "no tests".
    pub(crate) fn ran_no_tests(&self) -> bool {
        let ran_some = self.tests.counts.is_some_and(|counts| counts.ran() > 0)
            || self.tests.uncounted > 0
            || self.saw_test_run
            || self.saw_failed_test
            || self.saw_failed_suite
            || self.saw_failed_build;
        (self.tests.reported && self.total.is_none() || self.total == Some(0)) && !ran_some
    }

    /// Names are redacted last, since a redacted line may no longer read as a runner's.
    pub(crate) fn finish(mut self, redact: impl Fn(&str) -> String) -> Tests {
        self.names.finish(&mut self.roll);
        for (name, status) in self.roll.named {
            let worst = self.tests.named.entry(redact(&name)).or_insert(status);
            *worst = status.max(*worst);
        }
        let failure = match (self.saw_failed_build, self.saw_failed_test, self.saw_load_error) {
            (true, ..) | (false, false, true) => Some(Failure::Build),
            (false, true, _) => Some(Failure::Test),
            (false, false, false) => None,
        };
        Tests { failure, ..self.tests }
    }
}

#[cfg(test)]
mod tests;
