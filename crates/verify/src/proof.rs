//! Whether green verify commands say anything about the implementation.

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
            Proof::Unproven("the task has no verify command of its own".to_owned())
        }
        Some(doubts) => Proof::Unproven(doubts.join("; ")),
    }
}

/// Why a command that passed proves nothing; `None` if it is proof.
fn doubt(with: &Outcome, without: &[Outcome]) -> Option<String> {
    let before = without.iter().find(|outcome| outcome.command == with.command);
    let why = match before.map(|before| (before.result, before.ran_no_tests)) {
        _ if with.ran_no_tests => "ran no tests",
        None | Some((Verdict::Cancelled, _)) => "was not run without the change",
        Some((Verdict::TimedOut, _)) => "timed out without the change, which is not a failure",
        Some((_, true)) => "ran no tests without the change, so no test was seen to fail",
        Some((Verdict::Passed, _)) => "passes without the change too",
        Some((Verdict::Failed(_), _)) => return None,
    };
    Some(format!("{} {why}", with.quoted()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use Verdict::{Cancelled, Failed, Passed, TimedOut};

    #[test]
    fn one_command_that_turns_green_is_proof() {
        let with = [Outcome::of("lint", Passed), Outcome::of("test", Passed)];
        let without = [Outcome::of("test", Failed(Some(1))), Outcome::of("lint", Passed)];
        assert_eq!(prove(&with, &without), Proof::Proven);
    }

    #[test]
    fn nothing_else_is() {
        let one = |result| vec![Outcome::of("t", result)];
        let empty = |result| vec![Outcome { ran_no_tests: true, ..Outcome::of("t", result) }];
        let red = Failed(Some(1));
        for (with, without, why) in [
            (vec![], one(red), "no verify command"),
            (one(red), one(red), "exited with 1"),
            (one(Passed), one(Passed), "passes without the change"),
            (one(Passed), one(TimedOut), "timed out"),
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
