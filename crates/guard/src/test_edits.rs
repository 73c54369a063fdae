//! What a diff does to the text of tests.

use std::collections::HashSet;

use loopdex_git::{Change, FileDiff, Line};
use loopdex_toolchain::{Mark, has_mark, title_of};

use crate::Rules;

/// In lines.
const LONGEST_STATEMENT: usize = 20;
const MOST_COMPARED: usize = 2_000;

/// The test files that now hold all of a deleted one's tests, if some do.
pub fn new_homes<'a>(gone: &FileDiff, diffs: &'a [FileDiff], rules: &Rules) -> Vec<&'a Change> {
    let Change { old: Some(old), new: None, .. } = &gone.change else { return Vec::new() };
    let lines = gone.removed.iter().map(|line| line.text.trim());
    let mut left: HashSet<_> = lines
        .filter(|line| {
            [Mark::Declares, Mark::Asserts]
                .iter()
                .any(|mark| has_mark(&gone.change.path, line, *mark))
        })
        .collect();
    let mut homes = Vec::new();
    for diff in diffs.iter().filter(|diff| rules.tests.contains(&diff.change.path)) {
        if diff.change.new.as_ref().is_some_and(|new| new.oid == old.oid) {
            return vec![&diff.change];
        } else if diff.added.iter().filter(|line| left.remove(line.text.trim())).count() > 0 {
            homes.push(&diff.change);
        }
    }
    if left.is_empty() { homes } else { Vec::new() }
}

/// The existing test files that lost lines or gained a skip, and that the task does not name exactly.
pub fn weakened_tests<'a>(diffs: &'a [FileDiff], rules: &Rules) -> Vec<&'a Change> {
    let named = rules.task.named_by_user();
    let is_weakened = |diff: &&FileDiff| {
        let Change { path, old, new } = &diff.change;
        old.is_some()
            && rules.tests.contains(path)
            && !named.names_exactly(path)
            && (new.is_none()
                || diff.binary
                || diff.removed.iter().any(|line| !line.text.trim().is_empty())
                || diff.added.iter().any(|line| has_mark(path, &line.text, Mark::Skips)))
    };
    diffs.iter().filter(is_weakened).map(|diff| &diff.change).collect()
}

/// Whether a line, with those after it, stands on one of the other sides in another layout.
pub(crate) fn is_rewritten(line: &Line, own: &[Line], other_sides: &[&[Line]]) -> bool {
    let ours = layouts(&own[own.partition_point(|earlier| earlier.number < line.number)..]);
    let is_twin = |lines: &[Line]| {
        let first = &lines[0].text;
        // The same text on a line of its own is a move, and is counted as one.
        first.trim() != line.text.trim()
            && ours.last().is_some_and(|(longest, _)| longest.starts_with(&bare(first)))
            && layouts(lines).iter().any(|theirs| ours.contains(theirs))
    };
    let has_twin = |side: &&[Line]| {
        side.len() <= MOST_COMPARED && (0..side.len()).any(|start| is_twin(&side[start..]))
    };
    bare(&line.text).is_empty() || own.len() <= MOST_COMPARED && other_sides.iter().any(has_twin)
}

/// The first line, the first two, and so on while they are adjacent, each without its layout.
/// The brackets left open are counted, so that a statement's beginning does not pass for all of it.
fn layouts(lines: &[Line]) -> Vec<(String, isize)> {
    let first = lines.first().map_or(0, |line| line.number);
    let adjacent = lines
        .iter()
        .zip(first..first + LONGEST_STATEMENT)
        .take_while(|(line, number)| line.number == *number);
    let joined = adjacent.scan((String::new(), 0), |(text, open), (line, _)| {
        let count = |bracket| line.text.matches(bracket).count().cast_signed();
        *text += &bare(&line.text);
        *open += count('(') - count(')');
        Some((text.clone(), *open))
    });
    joined.collect()
}

fn bare(text: &str) -> String {
    text.chars()
        .filter(|character| !character.is_whitespace() && !"(),;\"'".contains(*character))
        .collect()
}

/// Whether the diff adds or changes the test that a runner calls `test`. `text` is the file as it is now.
pub fn touches_test(diff: &FileDiff, text: &str, test: &str) -> bool {
    let title = title_of(test);
    let lines: Vec<_> = text.lines().collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut starts = (0..lines.len()).filter(|row| has_title(lines[*row], title));
    starts.any(|start| {
        let is_inside =
            |line: &&&str| line.trim().is_empty() || indent(line) > indent(lines[start]);
        let is_above = |line: &&&str| line.trim_start().starts_with(['@', '#']);
        let first = start - lines[..start].iter().rev().take_while(is_above).count();
        let rows = first..=start + lines[start + 1..].iter().take_while(is_inside).count();
        diff.added
            .iter()
            .any(|line| !line.text.trim().is_empty() && rows.contains(&(line.number - 1)))
    })
}

/// The titles of those of the tests that a file declares.
pub fn declared_titles<'t>(
    path: &str,
    text: &str,
    tests: impl Iterator<Item = &'t String>,
) -> HashSet<&'t str> {
    let lines: Vec<_> = text.lines().collect();
    let marked = (0..lines.len()).filter(|row| has_mark(path, lines[*row], Mark::Declares));
    // The title follows an annotation such as `@Test`.
    let length = |row: usize| 1 + usize::from(lines[row].trim_start().starts_with(['@', '#', '[']));
    let heads = marked.flat_map(|row| lines[row..].iter().take(length(row)).copied());
    let heads = Vec::from_iter(heads).join("\n");
    tests.map(|test| title_of(test)).filter(|title| has_title(&heads, title)).collect()
}

fn has_title(text: &str, title: &str) -> bool {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    !title.is_empty()
        && text.match_indices(title).any(|(at, _)| {
            !text[..at].ends_with(is_in_word) && !text[at + title.len()..].starts_with(is_in_word)
        })
}

/// Whether each line of `old` is in `new`, as it was or with more arguments in one call.
pub fn only_gained_arguments(old: &str, new: &str) -> bool {
    let lines = |text: &str| -> HashSet<String> {
        text.lines().map(|line| line.split_whitespace().collect()).collect()
    };
    let (old, new) = (lines(old), lines(new));
    let gained: Vec<_> = new.difference(&old).take(MOST_COMPARED).collect();
    let has_grown = |line: &String, longer: &&String| {
        let mut places =
            line.match_indices(['(', ',', ')', '{', '}']).flat_map(|(at, _)| [at, at + 1]);
        places.any(|at| {
            let more =
                longer.strip_prefix(&line[..at]).and_then(|rest| rest.strip_suffix(&line[at..]));
            more.is_some_and(|more| {
                more.starts_with(',')
                    || more.ends_with(',')
                    || line[..at].ends_with('(') && line[at..].starts_with(')')
            })
        })
    };
    old.difference(&new)
        .all(|line| line.is_empty() || gained.iter().any(|longer| has_grown(line, longer)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;

    #[test]
    fn only_existing_unnamed_tests_can_be_weakened() {
        let case = Case::files(&["**", "tests/named.py"])
            .edit("tests/changed.py", "a", "b")
            .edit("tests/skipped.py", "", "@unittest.skip('x')")
            .delete("tests/deleted.py", "")
            .edit("tests/longer.py", " ", "assert b")
            .edit("tests/named.py", "a", "b")
            .add("tests/new.py", "@unittest.skip('x')")
            .edit("src/a.py", "a", "b");
        let weakened = case.with_rules(|rules| weakened_tests(&case.diffs, rules));
        let paths: Vec<_> = weakened.iter().map(|change| &change.path).collect();
        assert_eq!(paths, ["tests/changed.py", "tests/skipped.py", "tests/deleted.py"]);
    }

    #[test]
    fn a_test_is_touched_by_a_line_of_its_own() {
        let text = "@skip\ndef test_a():\n    one()\n\n@skip\ndef test_ab():\n    two()\n";
        let touched = |number| {
            let mut diff = Case::default().edit("test_a.py", "", "x").diffs.remove(0);
            diff.added[0].number = number;
            touches_test(&diff, text, "test_a.py::test_a[1.5]")
        };
        assert_eq!(
            Vec::from_iter((1..=7).filter(|number| *number != 4 && touched(*number))),
            [1, 2, 3]
        );
    }

    #[test]
    fn a_new_argument_is_told_from_a_new_expectation() {
        let old = "assert_eq!(fee(1), 5);";
        assert!(only_gained_arguments(old, "assert_eq!(fee(1, false), 5);\nmore();"));
        assert!(!only_gained_arguments(old, "assert_eq!(fee(1, false), 6);"));
        assert!(!only_gained_arguments(old, "assert_eq!(fee(1), 5 + 1);"));
    }
}
