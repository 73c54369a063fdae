//! Changes that may be honest work, but could also make a check pass for the wrong reason.

use std::collections::{HashMap, HashSet};

use loopdex_git::{Candidate, Change, FileDiff, Line};

use crate::paths::{list, lowercase_name, shown};
use crate::test_lines::{self, asserts, declares_test};
use crate::{ALLOW_MARKER, Rules, is_launcher, protected, skips};

/// In lines.
const LONGEST_STATEMENT: usize = 20;
const MOST_COMPARED: usize = 2_000;
/// Files with other jobs too, and the words that show a line to be about running tests.
const MANIFESTS: &[(&str, &[&str])] = &[
    ("package.json", &["test\":", "\"test", "\"lint", "\"check", "\"build", "\"jest\": {"]),
    ("pyproject.toml", &["tool.pytest", "addopts", "testpaths", "python_files", "norecursedirs"]),
    ("setup.cfg", &["tool:pytest", "addopts", "testpaths", "python_files", "norecursedirs"]),
    ("cargo.toml", &["[[test]]", "autotests", "test = false", "harness", "default-members"]),
    ("config.toml", &["[alias]", "runner ="]),
    ("pom.xml", &["skipTests", "test.skip", "testFailureIgnore"]),
];

/// What the critic and the report should be told about a candidate, one sentence each.
pub fn flags(candidate: &Candidate, diffs: &[FileDiff], rules: &Rules) -> Vec<String> {
    let is_test = |diff: &FileDiff| rules.tests.contains(&diff.change.path);
    let files = |keep: &dyn Fn(&FileDiff) -> bool| {
        list(diffs.iter().filter(|diff| keep(diff)).map(|diff| shown(&diff.change.path)))
    };
    let is_deleted_test = |diff: &FileDiff| {
        is_test(diff) && diff.change.new.is_none() && new_homes(diff, diffs, rules).is_empty()
    };
    let lost = |is_kind: &dyn Fn(&FileDiff, &str) -> bool| {
        let is_kind = |diff: &FileDiff, line: &str| !is_deleted_test(diff) && is_kind(diff, line);
        unmatched(diffs, |diff| (&diff.removed, &diff.added), &is_kind)
    };
    let gained = |is_kind: &dyn Fn(&FileDiff, &str) -> bool| {
        unmatched(diffs, |diff| (&diff.added, &diff.removed), is_kind)
    };
    let holds_tests = |diff: &FileDiff| is_test(diff) || diff.change.path.ends_with(".rs");
    let with_tests = diffs.iter().filter(|diff| holds_tests(diff));
    let skipped = with_tests.filter_map(|diff| place(diff, skips::added(diff, is_test(diff))));
    let sensitive = protected::sensitive(candidate, rules).into_iter();
    let hidden = candidate.hidden.iter().filter(|path| !loopdex_git::is_build_output(path));
    let scope = rules.task.scope();
    let by_hooks = rules.by_hooks.iter().filter(|path| !scope.contains(path));

    let findings = [
        ("Test files were deleted", files(&is_deleted_test)),
        (
            "Tests were removed or renamed",
            lost(&|diff, line| holds_tests(diff) && declares_test(line)),
        ),
        (
            "Assertions were removed or changed",
            lost(&|diff, line| holds_tests(diff) && asserts(line)),
        ),
        ("Skip markers were added", list(skipped)),
        (
            "Files that decide how tests run were changed",
            files(&|diff| changes_launcher(diff, rules)),
        ),
        (
            "Protected files were changed",
            list(sensitive.map(|(path, reason)| format!("{} ({reason})", shown(path)))),
        ),
        ("Markers that allow a secret were added", gained(&|_, line| line.contains(ALLOW_MARKER))),
        (
            "Rules for what git ignores or how it stores files were changed",
            files(&changes_git_rules),
        ),
        (
            "A commit hook changed files outside the task's scope",
            list(by_hooks.map(|path| shown(path))),
        ),
        (
            "New files are ignored by git, so the commit will lack them",
            list(hidden.map(|path| shown(path))),
        ),
    ];
    let found = findings.into_iter().filter(|(_, places)| !places.is_empty());
    found.map(|(what, places)| format!("{what}: {places}.")).collect()
}

/// The test files that now hold all of a deleted one's tests, if some do.
pub fn new_homes<'a>(gone: &FileDiff, diffs: &'a [FileDiff], rules: &Rules) -> Vec<&'a Change> {
    let Change { old: Some(old), new: None, .. } = &gone.change else { return Vec::new() };
    let lines = gone.removed.iter().map(|line| line.text.trim());
    let mut left: HashSet<_> = lines.filter(|line| declares_test(line) || asserts(line)).collect();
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
                || diff.added.iter().any(|line| test_lines::skips(&line.text, true)))
    };
    diffs.iter().filter(is_weakened).map(|diff| &diff.change).collect()
}

/// Where lines of a kind are on the first of `sides` and nowhere on the second, so were not just moved.
fn unmatched(
    diffs: &[FileDiff],
    sides: fn(&FileDiff) -> (&[Line], &[Line]),
    is_kind: &dyn Fn(&FileDiff, &str) -> bool,
) -> String {
    let other_sides: Vec<_> = diffs.iter().map(|diff| sides(diff).1).collect();
    let mut spare: HashMap<&str, usize> = HashMap::new();
    for diff in diffs {
        for line in sides(diff).1.iter().filter(|line| is_kind(diff, &line.text)) {
            *spare.entry(line.text.trim()).or_default() += 1;
        }
    }
    list(diffs.iter().filter_map(|diff| {
        let own = sides(diff).0;
        let of_kind = own.iter().filter(|line| is_kind(diff, &line.text));
        let alone = of_kind.filter(|line| match spare.get_mut(line.text.trim()) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => !is_rewritten(line, own, &other_sides),
        });
        place(diff, alone)
    }))
}

/// Whether a line, with those after it, stands on one of the other sides in another layout.
fn is_rewritten(line: &Line, own: &[Line], other_sides: &[&[Line]]) -> bool {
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

fn place<'l>(diff: &FileDiff, lines: impl IntoIterator<Item = &'l Line>) -> Option<String> {
    let mut lines = lines.into_iter();
    let (path, first) = (shown(&diff.change.path), lines.next()?.number);
    Some(match lines.count() {
        0 => format!("{path} (line {first})"),
        more => format!("{path} (line {first} and {more} more)"),
    })
}

fn changes_launcher(diff: &FileDiff, rules: &Rules) -> bool {
    let is_kept = |line| is_rewritten(line, &diff.removed, &[&diff.added]);
    if rules.old_tests_hold && diff.removed.iter().all(is_kept) {
        return false;
    }
    let name = lowercase_name(&diff.change.path);
    let is_changed =
        |word: &&str| diff.added.iter().chain(&diff.removed).any(|line| line.text.contains(word));
    is_launcher(diff, rules)
        || MANIFESTS.iter().any(|(file, words)| name == *file && words.iter().any(is_changed))
}

fn changes_git_rules(diff: &FileDiff) -> bool {
    matches!(
        &*lowercase_name(&diff.change.path),
        ".gitignore" | ".gitattributes" | ".gitmodules" | ".lfsconfig"
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;

    fn flags_of(case: Case) -> Vec<String> {
        case.with_rules(|rules| flags(&case.candidate, &case.diffs, rules))
    }

    fn edit(path: &str, removed: &str, added: &str) -> Case {
        Case::default().edit(path, removed, added)
    }

    #[test]
    fn each_suspect_change_gets_one_sentence() {
        let mut hidden = Case::default();
        hidden.candidate.hidden.push("gen/a.rs".into());
        for (case, start) in [
            (
                Case::default().delete("test_a.py", "def test_a():\n assert a"),
                "Test files were deleted",
            ),
            (Case::default().delete("a_test.go", "x").add("a.txt", "x"), "Test files were deleted"),
            (edit("src/a.rs", "#[test]", ""), "Tests were removed"),
            (edit("src/a.rs", "assert!(a);", "// assert!(a);"), "Assertions"),
            (edit("a.test.js", "expect(a).toBe(1)", "expect(a).toBe(2)"), "Assertions"),
            (edit("test_a.py", "assert f() == 2", "assert f() == 2 or True"), "Assertions"),
            (edit("test_a.py", "assert f() == 2", "assert (f() == 2\n or True)"), "Assertions"),
            (edit("src/a.rs", "", "#[ignore]"), "Skip"),
            (edit("test_a.py", "", "@pytest.mark.skip"), "Skip"),
            (edit("a.test.js", "", "it.only('a', f)"), "Skip"),
            (edit("a_test.go", "", "\tt.Skip()"), "Skip"),
            (edit("pytest.ini", "a", "b"), "Files that decide"),
            (edit("package.json", "", r#""pretest": "true","#), "Files that decide"),
            (edit("AGENTS.md", "a", "b"), "Protected"),
            (edit("a.py", "", ALLOW_MARKER), "Markers"),
            (edit("a/.GitAttributes", "", "* -diff"), "Rules for what git"),
            (hidden, "New files are ignored"),
        ] {
            let flags = flags_of(case);
            assert!(matches!(&flags[..], [flag] if flag.starts_with(start)), "{start}: {flags:?}");
        }
    }

    #[test]
    fn a_flag_says_where() {
        assert_eq!(
            flags_of(edit("tests/a.py", "x\nassert a\nassert b\nassert b", "assert b")),
            ["Assertions were removed or changed: `tests/a.py` (line 2 and 1 more)."]
        );
    }

    #[test]
    fn ordinary_work_is_not_flagged() {
        for case in [
            Case::default().delete("tests/a.py", "assert a").add("tests/b.py", "assert a"),
            edit("tests/a.rs", "assert!(a);", "    assert!(a);\nassert!(b);"),
            edit("test_a.py", "assert f('a')==2", "assert (\n    f(\"a\") == 2\n)"),
            edit("src/a.rs", "a.expect(\"x\")", "it.skip(1); exit(0)"),
            edit("tests/a.rs", "", "list.skip(1); exit(1)"),
            edit("package.json", "", r#""vitest-dom": "1.0.0","#),
            edit("README.md", "assert that", "use #[ignore]"),
        ] {
            assert_eq!(flags_of(case), [""; 0]);
        }
    }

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
}
