//! Tells a skip that switches a test off from one that only says where a test applies.

use loopdex_git::{FileDiff, Line};
use loopdex_toolchain::{Mark, has_mark};

/// How far a reworded skip may stand from the line that it replaces.
const NEAR: usize = 2;

/// The added skips, but for reworded ones and conditional ones on new tests.
pub(crate) fn added(diff: &FileDiff) -> Vec<&Line> {
    let is_skip = |line: &&Line| has_mark(&diff.change.path, &line.text, Mark::Skips);
    let mut replaced: Vec<_> = diff.removed.iter().filter(is_skip).collect();
    let mut is_reworded = |new: &Line| {
        let place = among_kept(new, &diff.added);
        let is_twin = |old: &&Line| {
            code_of(&old.text) == code_of(&new.text)
                && among_kept(old, &diff.removed).abs_diff(place) <= NEAR
        };
        replaced.iter().position(is_twin).map(|twin| replaced.remove(twin)).is_some()
    };
    let gained = diff.added.iter().filter(is_skip);
    gained.filter(|line| !is_reworded(line) && !is_conditional_on_new_test(diff, line)).collect()
}

/// How many unchanged lines come before this one.
fn among_kept(line: &Line, changed: &[Line]) -> usize {
    line.number.saturating_sub(changed.partition_point(|other| other.number < line.number))
}

/// The line without its last string, which gives the reason.
fn code_of(line: &str) -> String {
    let mut pieces: Vec<_> = line.trim().split(['"', '\'']).collect();
    if pieces.len() >= 3 {
        pieces.remove(pieces.len() - 2);
    }
    pieces.concat()
}

fn is_conditional_on_new_test(diff: &FileDiff, skip: &Line) -> bool {
    let added = |number: usize| {
        let found = diff.added.binary_search_by_key(&number, |line| line.number).ok()?;
        Some(diff.added[found].text.trim())
    };
    let (text, above) = (skip.text.to_ascii_lowercase(), added(skip.number.saturating_sub(1)));
    let is_conditional =
        ["skipif", "skipunless", "importorskip"].iter().any(|word| text.contains(word))
            || [Some(text.trim()), above].into_iter().flatten().any(|line| line.starts_with("if "));
    let declares_test = |line: &str| has_mark(&diff.change.path, line, Mark::Declares);
    // A decorator belongs to the test below it, and a statement to the test above.
    let is_on_new_test = if text.trim_start().starts_with('@') {
        (skip.number..).map_while(added).any(declares_test)
    } else {
        (1..=skip.number)
            .rev()
            .map_while(added)
            .any(|line| declares_test(line) || line.contains(".skipIf("))
    };
    is_conditional && (diff.change.old.is_none() || is_on_new_test)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;

    fn is_flagged(removed: &str, gained: &str) -> bool {
        let path = if gained.starts_with("func") { "a_test.go" } else { "test_a.py" };
        !added(&Case::default().edit(path, removed, gained).diffs[0]).is_empty()
    }

    #[test]
    fn only_a_skip_that_switches_a_test_off_counts() {
        assert!(!is_flagged("", "@pytest.mark.skipif(WINDOWS, reason='x')\ndef test_new():"));
        assert!(!is_flagged("", "func TestNew(t *testing.T) {\nif testing.Short() {\nt.Skip()"));
        assert!(!is_flagged("@pytest.mark.skip('slow')", "@pytest.mark.skip(\"too slow\")"));

        assert!(is_flagged("", "@pytest.mark.skipif(WINDOWS, reason='x')"));
        assert!(is_flagged("", "@pytest.mark.skip\ndef test_new():"));
        assert!(is_flagged("", "if WINDOWS:\n pytest.skip()\ndef test_new():"));
        assert!(is_flagged(
            "@pytest.mark.skipif(A, reason='x')",
            "@pytest.mark.skipif(True, reason='x')"
        ));
    }
}
