//! What two runs of one command say about its tests.

use loopdex_toolchain::{Failure, Status, Tests};

use crate::{Outcome, Verdict};

/// What became of the tests that a command ran before a change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum OldTests {
    /// They pass on the new code.
    Hold,
    /// The command never came to them, so it says nothing.
    NotRun,
    /// They passed, and no longer compile.
    NotBuilt,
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
        self.tests.with(Status::Failed).cloned().collect()
    }

    /// How many tests ran for certain: runners count some failures twice, and files that did not load.
    fn least_ran(&self) -> Option<u64> {
        let counts = self.tests.counts?;
        let failed =
            if self.tests.did_not_start() { 0 } else { self.failed_tests().len().max(1) as u64 };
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

    /// The tests that failed earlier, and that this run does not have, though it names all of its own.
    pub fn lost_failures(&self, earlier: &Outcome) -> Vec<String> {
        let mut failed = earlier.failed_tests();
        failed.retain(|name| self.tests.names_all() && !self.tests.named.contains_key(name));
        failed
    }

    /// The tests that fail here, and are known not to have failed earlier.
    pub fn newly_failed(&self, earlier: &Outcome) -> Vec<String> {
        // A runner that stopped early may never have come to a test that it does not name.
        let held = |name: &String| match earlier.tests.named.get(name) {
            Some(status) => *status == Status::Passed,
            None if earlier.passed() => true,
            None if earlier.tests.names_all() || earlier.tests.did_not_start() => false,
            None => earlier.tests.ran_some() && !earlier.failed_tests().is_empty(),
        };
        self.failed_tests().into_iter().filter(held).collect()
    }

    /// Whether something fails here that held earlier. One red test excuses no other.
    pub fn is_worse_than(&self, earlier: &Outcome) -> bool {
        let (now, before) = (&self.tests, &earlier.tests);
        let has_fewer_passes = now
            .counts
            .zip(before.counts)
            .is_some_and(|(now, before)| now.failed > before.failed && now.passed < before.passed);
        let ran_through = before.ran_some() && !before.did_not_start();
        let breaks_off = now.did_not_start() || !now.reported || self.result == Verdict::TimedOut;
        let had_none = |tests: &Tests| {
            tests.failure == Some(Failure::Absent) || tests.ran_none && !tests.did_not_start()
        };
        !self.passed()
            && (earlier.passed()
                || had_none(before) && !had_none(now) && now.reported
                || has_fewer_passes
                || ran_through && breaks_off && earlier.result != Verdict::TimedOut
                || !self.newly_failed(earlier).is_empty())
    }
}

/// Compares the old tests on the old code, `before`, with the same on the new code. `is_other`
/// knows the failures that are not theirs, and `now` is the candidate's own run.
pub fn compare_old_tests(
    before: &Outcome,
    on_new_code: &Outcome,
    now: Option<&Outcome>,
    is_other: impl Fn(&str) -> bool,
) -> OldTests {
    let (tests, red) = (&on_new_code.tests, before.failed_tests());
    let mut failed = on_new_code.failed_tests();
    let is_named = !failed.is_empty();
    let still_fails =
        |name: &String| now.is_some_and(|now| now.tests.named.get(name) == Some(&Status::Failed));
    failed.retain(|name| !still_fails(name) && (red.contains(name) || !is_other(name)));
    let still_red: Vec<_> = failed.iter().filter(|name| red.contains(name)).cloned().collect();
    let did_not_start = !before.passed() && before.tests.did_not_start();
    let has_lost_some = || now.is_some_and(|now| now.shortfall(on_new_code).is_some());
    match tests.failure {
        _ if tests.ran_none => OldTests::NotRun,
        _ if on_new_code.passed() || is_named && failed.is_empty() => OldTests::Hold,
        _ if !still_red.is_empty() => OldTests::StillRed(still_red),
        _ if is_named && did_not_start && has_lost_some() => OldTests::StillRed(failed),
        _ if is_named => OldTests::Broken(failed),
        // Something other than a test objects, such as a threshold for coverage.
        None | Some(Failure::Lint) if tests.reported => OldTests::Hold,
        Some(Failure::Absent | Failure::Lint) => OldTests::NotRun,
        _ if now.is_some_and(|now| !now.passed()) => OldTests::NotRun,
        _ if on_new_code.result == Verdict::Unprepared => OldTests::Unclear,
        Some(Failure::Build) if before.passed() => OldTests::NotBuilt,
        _ if before.passed() => OldTests::Broken(Vec::new()),
        _ if did_not_start && tests.did_not_start() => OldTests::StillRed(Vec::new()),
        _ => OldTests::Unclear,
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn printing(code: i32, output: &str) -> Outcome {
        let result = if code == 0 { Verdict::Passed } else { Verdict::Failed(Some(code)) };
        let mut tally = loopdex_toolchain::Tally::default();
        output.lines().for_each(|line| tally.read(line));
        Outcome { tests: tally.finish(str::to_owned), ..Outcome::of("t", result) }
    }

    #[test]
    fn one_red_test_excuses_no_other() {
        let red = printing(1, "FAILED a.py::one\n1 failed, 1 passed in 0.1s");
        let unloaded = printing(2, "__ ERROR collecting a.py __\n1 error in 0.1s");
        let other = printing(1, "FAILED a.py::two\n1 failed, 1 passed in 0.1s");
        assert!(other.is_worse_than(&red) && unloaded.is_worse_than(&red));
        assert!(printing(1, "2 failed in 0.1s").is_worse_than(&red));
        assert!(!red.is_worse_than(&red) && !red.is_worse_than(&unloaded));
        assert!(!printing(1, "no").is_worse_than(&printing(1, "no")));
    }

    #[test]
    fn an_old_test_is_told_by_its_name_where_there_is_one() {
        let green = printing(0, "2 passed in 0.1s");
        let red = printing(1, "FAILED a.py::one\n1 failed, 1 passed in 0.1s");
        let mute = printing(1, "no");
        let compare = |before, after| compare_old_tests(before, after, Some(&green), |_| false);
        assert_eq!(compare(&red, &green), OldTests::Hold);
        assert_eq!(compare(&red, &red), OldTests::StillRed(vec!["a.py::one".into()]));
        assert_eq!(compare(&green, &red), OldTests::Broken(vec!["a.py::one".into()]));
        assert_eq!(compare(&mute, &mute), OldTests::Unclear);
        assert_eq!(compare_old_tests(&green, &red, None, |_| true), OldTests::Hold);
    }

    #[test]
    fn a_run_falls_short_by_silence_or_by_numbers() {
        let red = printing(1, "FAILED a.py::one\n1 failed, 1 passed, 1 error in 0.1s");
        assert_eq!(printing(0, "2 passed in 0.1s").shortfall(&red), None);
        assert!(printing(0, "").shortfall(&red).unwrap().contains("without reporting"));
        let skipping = printing(0, "1 passed, 1 skipped in 0.1s");
        assert!(skipping.shortfall(&red).unwrap().ends_with("1, and not 2"));
        assert_eq!(skipping.skipped_failures(&red), ["a.py::one"]);
    }
}
