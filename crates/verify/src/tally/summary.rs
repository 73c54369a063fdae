//! The lines in which runners sum up a run.

use super::{Counts, MOST_WORDS, Status};

/// Lines that say, by how they start, that a runner found nothing.
const NOTHING: &[&str] = &[
    "No tests found",                    // jest
    "No test files found",               // vitest, mocha
    "Error: No test files",              // mocha
    "No tests were found",               // ctest
    "No tests executed",                 // phpunit
    "No tests to run",                   // maven
    "No test is available",              // dotnet
    "No test matches",                   // dotnet
    "There are no tests",                // mix
    "error: no tests to run",            // nextest
    "error: No test modules",            // deno
    "testing: warning: no tests to run", // go
];
/// What runners call each ending. A test that is expected to fail checks nothing, like a skipped one.
const WORDS: &[(Status, &[&str])] = &[
    (Status::Passed, &["pass", "passed", "passing", "measured", "xpassed"]),
    (
        Status::Failed,
        &[
            "fail",
            "failed",
            "failing",
            "failure",
            "failures",
            "error",
            "errors",
            "cancelled",
            "timed",
        ],
    ),
    (
        Status::Skipped,
        &["skip", "skipped", "skips", "ignored", "pending", "todo", "xfailed", "expected"],
    ),
];

/// What one line says of a run.
#[derive(Debug, Clone, Copy)]
pub(super) enum Summary {
    /// These tests are counted nowhere else.
    Counted(Counts),
    /// Tests ran, and ended like this.
    Uncounted(Status),
    /// There was nothing to run.
    Empty,
    /// unittest's total, which its closing line divides up.
    Total(u64),
}

/// Reads a trimmed line. `total` is from a [`Summary::Total`] that is still open.
pub(super) fn read(line: &str, words: &[&str], total: Option<u64>) -> Option<Summary> {
    use Summary::{Counted, Empty, Total, Uncounted};
    if NOTHING.iter().any(|start| line.starts_with(start)) {
        return Some(Empty);
    }
    let out_of = |total: &str, counts| Some(Counted(rest_passed(number(total)?, counts)));
    match *words {
        // cargo, nextest, deno
        ["test", "result:", ..] | ["ok" | "FAILED", "|", ..] => Some(Counted(number_first(words))),
        ["Summary", ..] if line.contains(" run: ") => Some(Counted(number_first(words))),
        // unittest
        ["Ran", count, "test" | "tests", "in", _] => number(count).map(Total),
        ["OK" | "FAILED", ..] | ["NO", "TESTS", "RAN", ..] if total.is_some() => {
            let joined = line
                .replace("expected failures=", "skipped=")
                .replace("unexpected successes=", "failures=");
            let words: Vec<_> = joined.split([' ', '(', ')', '=', ',']).take(MOST_WORDS).collect();
            Some(Counted(rest_passed(total?, word_first(&words))))
        }
        // pytest
        ["no", "tests", "ran", "in", ..] => Some(Empty),
        [count, kind, ..] if number(count) > Some(0) && is_pytest_summary(kind, words) => {
            Some(Counted(number_first(words)))
        }
        // phpunit, then jest and vitest
        ["OK", count, "test" | "tests", ..] => out_of(count.strip_prefix('(')?, Counts::default()),
        ["Tests:", count, "Assertions:", ..] => out_of(count, word_first(words)),
        ["Tests:" | "Tests", "no", "tests"] => Some(Empty),
        ["Tests:" | "Tests", count, kind, ..]
            if number(count).is_some() && (kind == "total" || status(kind).is_some()) =>
        {
            Some(Counted(number_first(words)))
        }
        // node --test, mocha and bun have a line for each count.
        ["#" | "ℹ", kind, count] => Some(Counted(Counts::of(status(kind)?, number(count)?))),
        [count, kind @ ("passing" | "failing" | "pass" | "fail"), ..] if words.len() <= 3 => {
            Some(Counted(Counts::of(status(kind)?, number(count)?)))
        }
        [count, "pending" | "skip"] => Some(Counted(Counts::of(Status::Skipped, number(count)?))),
        // go
        ["ok" | "?", _, ..]
            if line.ends_with("[no tests to run]") || line.ends_with("[no test files]") =>
        {
            Some(Empty)
        }
        ["ok", _, _, ..] if line.contains('\t') => Some(Uncounted(Status::Passed)),
        ["FAIL", _, _, ..] if line.contains('\t') && !line.ends_with(" failed]") => {
            Some(Uncounted(Status::Failed))
        }
        // gradle counts only after a failure.
        ["BUILD", "SUCCESSFUL", ..] => Some(Uncounted(Status::Passed)),
        // TAP, as from bats
        ["1..0", ..] => Some(Empty),
        // rspec, minitest, mix, gradle
        [
            count,
            "example" | "examples" | "runs" | "test" | "tests",
            _,
            "failure" | "failures" | "assertions",
            ..,
        ] => out_of(count, number_first(words)),
        [count, "test" | "tests", "completed", _, "failed", ..] => {
            out_of(count, number_first(words))
        }
        // maven; the line for one class goes on with its time.
        [.., "Tests", "run:", count, "Failures:", _, "Errors:", _, "Skipped:", _] => {
            out_of(count, word_first(words))
        }
        // ctest, GoogleTest, dotnet
        [_, "tests", "passed", failed, "tests", "failed", "out", "of", count] => {
            out_of(count, Counts::of(Status::Failed, number(failed)?))
        }
        ["[", kind @ ("PASSED" | "FAILED" | "SKIPPED"), "]", count, ..] => {
            Some(Counted(Counts::of(status(kind)?, number(count)?)))
        }
        ["Passed!" | "Failed!", "-", ..] => Some(Counted(word_first(words))),
        _ => None,
    }
}

/// As in `3 skipped, 1 warning in 0.12s`.
fn is_pytest_summary(kind: &str, words: &[&str]) -> bool {
    let is_time = |pair: &[&str]| {
        pair[0] == "in"
            && pair[1].ends_with('s')
            && pair[1].starts_with(|character: char| character.is_ascii_digit())
    };
    (status(kind).is_some() || ["deselected", "warning", "warnings"].contains(&kind))
        && words.windows(2).any(is_time)
}

/// The ending that a word names, in any letter case.
pub(super) fn status(word: &str) -> Option<Status> {
    let word = word.trim_end_matches(':');
    let is_among = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
    WORDS.iter().find(|(_, names)| is_among(names)).map(|(status, _)| *status)
}

fn number(word: &str) -> Option<u64> {
    word.trim_end_matches('.').parse().ok()
}

/// As in `2 passed, 1 failed`.
fn number_first(words: &[&str]) -> Counts {
    sum(words.windows(2).map(|pair| (pair[1], pair[0])))
}

/// As in `Failures: 1, Skipped: 2`.
fn word_first(words: &[&str]) -> Counts {
    sum(words.windows(2).map(|pair| (pair[0], pair[1])))
}

fn sum<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Counts {
    pairs
        .filter_map(|(word, count)| Some(Counts::of(status(word)?, number(count)?)))
        .fold(Counts::default(), Counts::plus)
}

/// One test can fail several times, through its subtests.
fn rest_passed(total: u64, counts: Counts) -> Counts {
    let counts = Counts { failed: counts.failed.min(total), ..counts };
    Counts { passed: total.saturating_sub(counts.failed).saturating_sub(counts.skipped), ..counts }
}
