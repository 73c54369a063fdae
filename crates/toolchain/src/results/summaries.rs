//! The shapes in which runners sum up a run.

use super::{Counts, Status, Summary};

/// What runners call each ending. A test that is expected to fail checks nothing, like a skipped one.
const WORDS: &[(Status, &str)] = &[
    (Status::Passed, "pass passed passing measured xpassed"),
    (Status::Failed, "fail failed failing failure failures error errors cancelled timed"),
    (Status::Skipped, "skip skipped skips ignored pending todo xfailed expected"),
];

/// The ending that a word names, in any letter case.
pub(crate) fn status(word: &str) -> Option<Status> {
    let word = word.trim_end_matches(':');
    let is_among = |names: &str| names.split(' ').any(|name| name.eq_ignore_ascii_case(word));
    WORDS.iter().find(|(_, names)| is_among(names)).map(|(status, _)| *status)
}

pub(crate) fn number(word: &str) -> Option<u64> {
    word.trim_end_matches('.').parse().ok()
}

/// As in `2 passed, 1 failed`.
pub(crate) fn number_first(words: &[&str]) -> Counts {
    sum(words.windows(2).map(|pair| (pair[1], pair[0])))
}

/// As in `Failures: 1, Skipped: 2`.
pub(crate) fn word_first(words: &[&str]) -> Counts {
    sum(words.windows(2).map(|pair| (pair[0], pair[1])))
}

fn sum<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Counts {
    pairs
        .filter_map(|(word, count)| Some(Counts::of(status(word)?, number(count)?)))
        .fold(Counts::default(), Counts::plus)
}

/// A run of `total` tests, of which those not in `counts` passed. One test can fail several times,
/// through its subtests.
pub(crate) fn out_of(total: &str, counts: Counts) -> Option<Summary> {
    let total = number(total)?;
    let failed = counts.failed.min(total);
    let passed = (total - failed).saturating_sub(counts.skipped);
    Some(Summary::Run(Counts { passed, failed, ..counts }))
}
