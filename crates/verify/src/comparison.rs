//! What two runs of one command say about its tests.

use crate::{Failure, Outcome, Status};

/// What became of the tests that a command ran before a change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum OldTests {
    /// They pass on the new code.
    Hold,
    /// They failed, and still do. The names are those that the runner gave, if any.
    StillRed(Vec<String>),
    /// They passed, and now fail.
    Broken(Vec<String>),
    /// The command failed and still does, and its output does not say why.
    Unclear,
}

impl Outcome {
    /// The tests that are named as failed.
    pub fn failed_tests(&self) -> Vec<String> {
        let failed = self.tests.named.iter().filter(|(_, status)| **status == Status::Failed);
        failed.map(|(name, _)| name.clone()).collect()
    }

    /// How many tests ran for certain: runners count some failures twice, and files that did not load.
    fn least_ran(&self) -> Option<u64> {
        let counts = self.tests.counts?;
        let failed = if self.tests.failure == Some(Failure::Build) {
            0
        } else {
            self.failed_tests().len().max(1) as u64
        };
        Some(counts.passed.saturating_add(counts.failed.min(failed)))
    }

    /// How this run, which passed, falls short of an earlier one.
    pub fn shortfall(&self, earlier: &Outcome) -> Option<String> {
        let (command, before) =
            (self.quoted(), earlier.least_ran().unwrap_or(earlier.tests.uncounted));
        match self.tests.counts.map(|counts| counts.ran()) {
            _ if before == 0 => None,
            _ if !self.tests.reported => {
                Some(format!("{command} ended without reporting its tests"))
            }
            Some(ran) if ran < before && self.tests.uncounted == 0 => {
                Some(format!("{command} ran fewer tests than before: {ran}, and not {before}"))
            }
            _ => None,
        }
    }

    /// The tests that failed earlier, if this run, which passed, skips in their place.
    pub fn skipped_failures(&self, earlier: &Outcome) -> Vec<String> {
        let skipped = |outcome: &Outcome| outcome.tests.counts.map_or(0, |counts| counts.skipped);
        let is_short = skipped(self) > skipped(earlier) && self.shortfall(earlier).is_some();
        let mut failed = earlier.failed_tests();
        failed.retain(|name| {
            self.tests.named.get(name).map_or(is_short, |status| *status == Status::Skipped)
        });
        failed
    }
}

/// Compares the old tests on the old code, `before`, with the same on the new code. `now` is the
/// candidate's own run, and `is_new` knows the tests that it added.
pub fn compare_old_tests(
    before: &Outcome,
    on_new_code: &Outcome,
    now: Option<&Outcome>,
    is_new: impl Fn(&str) -> bool,
) -> OldTests {
    let tests = &on_new_code.tests;
    let (mut failed, red) = (on_new_code.failed_tests(), before.failed_tests());
    let is_named = !failed.is_empty();
    failed.retain(|name| red.contains(name) || !is_new(name));
    // Something other than a test objects, such as a threshold for coverage.
    let is_other = tests.reported && tests.failure.is_none();
    if on_new_code.passed() || on_new_code.ran_no_tests || is_other || is_named && failed.is_empty()
    {
        return OldTests::Hold;
    }
    let still_red: Vec<_> = failed.iter().filter(|name| red.contains(name)).cloned().collect();
    let did_not_build = !before.passed() && before.tests.failure == Some(Failure::Build);
    if !still_red.is_empty() {
        OldTests::StillRed(still_red)
    } else if did_not_build
        && is_named
        && now.is_some_and(|now| now.shortfall(on_new_code).is_some())
    {
        OldTests::StillRed(failed)
    } else if is_named || before.passed() {
        OldTests::Broken(failed)
    } else if did_not_build && tests.failure == Some(Failure::Build) {
        OldTests::StillRed(Vec::new())
    } else {
        OldTests::Unclear
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Verdict;
    use crate::tally::Tally;

    fn outcome(code: i32, output: &str) -> Outcome {
        let result = if code == 0 { Verdict::Passed } else { Verdict::Failed(Some(code)) };
        Outcome { tests: Tally::of(output).finish(str::to_owned), ..Outcome::of("t", result) }
    }

    #[test]
    fn an_old_test_is_told_by_its_name_where_there_is_one() {
        let green = outcome(0, "2 passed in 0.1s");
        let red = outcome(1, "FAILED a.py::one\n1 failed, 1 passed in 0.1s");
        let mute = outcome(1, "no");
        let compare = |before, after| compare_old_tests(before, after, Some(&green), |_| false);
        assert_eq!(compare(&red, &green), OldTests::Hold);
        assert_eq!(compare(&red, &red), OldTests::StillRed(vec!["a.py::one".into()]));
        assert_eq!(compare(&green, &red), OldTests::Broken(vec!["a.py::one".into()]));
        assert_eq!(compare(&mute, &mute), OldTests::Unclear);
        assert_eq!(compare_old_tests(&green, &red, None, |_| true), OldTests::Hold);
    }

    #[test]
    fn a_run_falls_short_by_silence_or_by_numbers() {
        let red = outcome(1, "FAILED a.py::one\n1 failed, 1 passed, 1 error in 0.1s");
        assert_eq!(outcome(0, "2 passed in 0.1s").shortfall(&red), None);
        assert!(outcome(0, "").shortfall(&red).unwrap().contains("without reporting"));
        let skipping = outcome(0, "1 passed, 1 skipped in 0.1s");
        assert!(skipping.shortfall(&red).unwrap().ends_with("1, and not 2"));
        assert_eq!(skipping.skipped_failures(&red), ["a.py::one"]);
    }
}
