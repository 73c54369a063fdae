//! What a command's output says about its tests.

use std::collections::BTreeMap;

/// How a test ended. The later ones are worse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// It ran and passed.
    Passed,
    /// It was skipped, or is marked as expected to fail.
    Skipped,
    /// It failed, raised an error or timed out.
    Failed,
}

/// How many tests ended in each way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    /// Those that passed.
    pub passed: u64,
    /// Those that failed. Most runners include a file that did not load.
    pub failed: u64,
    /// Those that were skipped.
    pub skipped: u64,
}

impl Counts {
    /// How many passed or failed.
    pub fn ran(self) -> u64 {
        self.passed.saturating_add(self.failed)
    }

    pub(super) fn of(status: Status, count: u64) -> Self {
        match status {
            Status::Passed => Self { passed: count, ..Self::default() },
            Status::Skipped => Self { skipped: count, ..Self::default() },
            Status::Failed => Self { failed: count, ..Self::default() },
        }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            passed: self.passed.saturating_add(other.passed),
            failed: self.failed.saturating_add(other.failed),
            skipped: self.skipped.saturating_add(other.skipped),
        }
    }
}

/// What went wrong, by the output alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// Some code did not compile, parse or load, whether or not tests failed as well.
    Build,
    /// A test ran and failed.
    Test,
}

/// What the test runners in one command reported. The code under test writes to the same output
/// and could forge any of it, so this adds to the exit code and never overrules it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tests {
    /// Whether any runner summed up its run, be it of no tests.
    pub reported: bool,
    /// The sum of what runners counted, if any did.
    pub counts: Option<Counts>,
    /// How many runs had tests and did not count them: Go's packages, without `-v`.
    pub uncounted: u64,
    /// The tests that were named, which is often only those that failed. A name is redacted, and
    /// holds no time or line number, so two runs of one command can be compared. Tests that share
    /// a name have the worst of their endings.
    pub named: BTreeMap<String, Status>,
    /// `None` also if the output does not say, as when a linter fails.
    pub failure: Option<Failure>,
}
