//! What a command's output says about its tests.

use std::collections::BTreeMap;
use std::sync::Arc;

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

    pub(crate) fn of(status: Status, count: u64) -> Self {
        match status {
            Status::Passed => Self { passed: count, ..Self::default() },
            Status::Skipped => Self { skipped: count, ..Self::default() },
            Status::Failed => Self { failed: count, ..Self::default() },
        }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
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
    /// The script, target or test that the command names is not there.
    Absent,
    /// A linter or a formatter objects.
    Lint,
    /// Some code did not compile or parse, or an import is missing, whether or not tests failed too.
    Build,
    /// The code failed while a file of tests was loaded.
    Load,
    /// A test ran and failed.
    Test,
}

/// What the test runners in one command reported. The code under test writes to the same output
/// and could forge any of it, so this can spoil a good exit code and never mends a bad one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tests {
    /// Whether any runner summed up its run, be it of no tests.
    pub reported: bool,
    /// A runner said that it ran no test, and none said that it ran any.
    pub ran_none: bool,
    /// Whether the last runner to sum up reported a failure. A test may print an earlier summary.
    pub ends_red: bool,
    /// The sum of what runners counted, if any did.
    pub counts: Option<Counts>,
    /// How many runs had tests and did not count them: Go's packages, without `-v`.
    pub uncounted: u64,
    /// The tests that were named, which for some runners is only those that failed. A name is
    /// redacted, and holds no time or line number, so two runs of one command can be compared.
    /// Tests that share a name have the worst of their endings.
    pub named: Arc<BTreeMap<String, Status>>,
    /// `None` also if the output does not say.
    pub failure: Option<Failure>,
}

impl Tests {
    /// The tests that are named with this ending.
    pub fn with(&self, wanted: Status) -> impl Iterator<Item = &String> {
        self.named.iter().filter(move |(_, status)| **status == wanted).map(|(name, _)| name)
    }

    /// Whether tests were seen to run.
    pub fn ran_some(&self) -> bool {
        self.reported && !self.ran_none
    }

    /// Whether every test that passed has its name here.
    pub fn names_all(&self) -> bool {
        self.counts.is_some_and(|counts| self.with(Status::Passed).count() as u64 >= counts.passed)
    }

    /// Whether some file of tests never got to run.
    pub fn did_not_start(&self) -> bool {
        matches!(self.failure, Some(Failure::Build | Failure::Load))
    }
}
