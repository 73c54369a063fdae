//! Whether green verify commands say anything about the implementation.

use loopdex_toolchain::{Failure, Job};

use crate::{Outcome, Verdict};

/// What a task's verify commands showed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Proof {
    /// They pass with the implementation, and one fails without it.
    Proven,
    /// Why they show nothing.
    Unproven(String),
}

/// Compares the outcomes on the candidate with those without the implementation.
pub fn prove(with: &[Outcome], without: &[Outcome]) -> Proof {
    if let Some(failed) = with.iter().find(|outcome| !outcome.passed()) {
        return Proof::Unproven(failed.summary());
    }
    let doubts: Option<Vec<_>> = with.iter().map(|outcome| doubt(outcome, without)).collect();
    match doubts {
        None => Proof::Proven,
        Some(doubts) if doubts.is_empty() => {
            Proof::Unproven("no verify command or check runs its tests".to_owned())
        }
        Some(doubts) => Proof::Unproven(doubts.join("; ")),
    }
}

/// Why a command that passed proves nothing; `None` if it is proof.
fn doubt(with: &Outcome, without: &[Outcome]) -> Option<String> {
    let before = without.iter().find(|outcome| outcome.command == with.command);
    let why = match before.map(|before| (before.result, before.tests.ran_none)) {
        _ if with.tests.ran_none => "ran no tests",
        None | Some((Verdict::Cancelled, _)) => "was not run without the change",
        Some((Verdict::Unprepared, _)) => {
            "could not be tried without the change, since `setup` fails there"
        }
        Some((Verdict::TimedOut, _)) => "timed out without the change, which is not a failure",
        Some((_, true)) => "ran no tests without the change, so no test was seen to fail",
        Some((Verdict::Passed, _)) => "passes without the change too",
        Some((Verdict::Failed(_), _)) => return None,
    };
    Some(format!("{} {why}", with.quoted()))
}

/// What became of a planted fault.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// A test failed or hung, or a plain script failed.
    Caught,
    /// Every test passed.
    Survived,
    /// It did not compile.
    NotBuilt,
    /// A linter, or something unknown, ended the command before its tests.
    Stopped,
}

/// Compares one command on sound code, `plain`, with the same on a planted fault.
pub fn fate(plain: &Outcome, probed: &Outcome) -> Fate {
    let has_failed_test = !probed.failed_tests().is_empty();
    match (probed.result, plain.job, probed.tests.failure) {
        (Verdict::Passed, ..) => Fate::Survived,
        (Verdict::Cancelled | Verdict::Unprepared, ..) | (_, Some(Job::Lint), _) => Fate::Stopped,
        (_, Some(Job::Build), _) => Fate::NotBuilt,
        (Verdict::TimedOut, ..) | (.., Some(Failure::Test | Failure::Load)) => Fate::Caught,
        _ if has_failed_test => Fate::Caught,
        (.., Some(Failure::Build)) => Fate::NotBuilt,
        // The tests passed, and something after them objects.
        _ if probed.tests.ran_some() => Fate::Survived,
        (.., Some(Failure::Lint)) => Fate::Stopped,
        _ if plain.tests.ran_some() => Fate::Stopped,
        _ => Fate::Caught,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::comparison::tests::printing;
    use Verdict::{Cancelled, Failed, Passed, TimedOut, Unprepared};

    #[test]
    fn only_a_test_or_a_plain_script_catches_a_probe() {
        let (runner, script) = (printing(0, "2 passed in 0.1s"), printing(0, ""));
        let linter = Outcome { job: Some(Job::Lint), ..script.clone() };
        for (plain, output, expected) in [
            (&runner, "1 failed, 1 passed in 0.1s", Fate::Caught),
            (&runner, "⎯⎯ Failed Suites 1 ⎯⎯\nRangeError: wrong\nTests  no tests", Fate::Caught),
            (&script, "wrong", Fate::Caught),
            (&runner, "2 passed in 0.1s\nCoverage is too low", Fate::Survived),
            (&runner, "some linter objects", Fate::Stopped),
            (&script, "Would reformat: a.py", Fate::Stopped),
            (&linter, "wrong", Fate::Stopped),
            (&script, "A.cs(3,9): error CS0103: The name does not exist", Fate::NotBuilt),
        ] {
            assert_eq!(fate(plain, &printing(1, output)), expected, "{output}");
        }
    }

    #[test]
    fn one_command_that_turns_green_is_proof() {
        let with = [Outcome::of("lint", Passed), Outcome::of("test", Passed)];
        let without = [Outcome::of("test", Failed(Some(1))), Outcome::of("lint", Passed)];
        assert_eq!(prove(&with, &without), Proof::Proven);
    }

    #[test]
    fn nothing_else_is() {
        let one = |result| vec![Outcome::of("t", result)];
        let empty = |result| vec![Outcome { result, ..printing(0, "no tests ran in 0.1s") }];
        let red = Failed(Some(1));
        for (with, without, why) in [
            (vec![], one(red), "no verify command"),
            (one(red), one(red), "exited with 1"),
            (one(Passed), one(Passed), "passes without the change"),
            (one(Passed), one(TimedOut), "timed out"),
            (one(Passed), one(Unprepared), "`setup` fails"),
            (one(Passed), one(Cancelled), "was not run"),
            (one(Passed), vec![Outcome::of("other", red)], "was not run"),
            (empty(Passed), one(red), "ran no tests"),
            (one(Passed), empty(red), "ran no tests without"),
        ] {
            let proof = prove(&with, &without);
            assert!(
                matches!(&proof, Proof::Unproven(reason) if reason.contains(why)),
                "{why}: {proof:?}"
            );
        }
    }
}
