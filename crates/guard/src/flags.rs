//! Changes that may be honest work, but could also make a check pass for the wrong reason.

use std::collections::HashMap;

use loopdex_git::{Candidate, FileDiff, Line};
use loopdex_journal::Concern;
use loopdex_journal::ConcernKind::{
    Other, Rewritten, Sensitive, SkipMarker, TestSettings, Weakened,
};
use loopdex_toolchain::{Mark, has_mark, is_build_output};

use crate::paths::{list, lowercase_name, shown};
use crate::test_edits::{is_rewritten, new_homes};
use crate::{ALLOW_MARKER, Rules, by_hand, machinery, protected, skips};

/// Where a flag applies.
struct Place<'a> {
    path: &'a str,
    /// The first line, if it is in the file as it is now.
    line: Option<usize>,
    /// What follows the path in the sentence.
    detail: String,
}

/// What the critic and the report should be told about a candidate.
pub fn flags(candidate: &Candidate, diffs: &[FileDiff], rules: &Rules) -> Vec<Concern> {
    let is_test = |diff: &FileDiff| rules.tests.contains(&diff.change.path);
    let files = |keep: &dyn Fn(&FileDiff) -> bool| {
        diffs.iter().filter(|diff| keep(diff)).map(Place::of_file).collect()
    };
    let is_deleted_test = |diff: &FileDiff| {
        is_test(diff) && diff.change.new.is_none() && new_homes(diff, diffs, rules).is_empty()
    };
    let holds_tests = |diff: &FileDiff| is_test(diff) || diff.change.path.ends_with(".rs");
    let lost = |mark| {
        let is_kind = |diff: &FileDiff, line: &str| {
            holds_tests(diff) && has_mark(&diff.change.path, line, mark) && !is_deleted_test(diff)
        };
        let count =
            |diff, lines: &[Line]| lines.iter().filter(|line| is_kind(diff, &line.text)).count();
        let [removed, added]: [usize; 2] = [
            diffs.iter().map(|diff| count(diff, &diff.removed)).sum(),
            diffs.iter().map(|diff| count(diff, &diff.added)).sum(),
        ];
        let places = unmatched(diffs, |diff| (&diff.removed, &diff.added), &is_kind);
        (if added < removed { Weakened } else { Rewritten }, places)
    };
    let ((of_tests, tests), (of_assertions, assertions)) =
        (lost(Mark::Declares), lost(Mark::Asserts));
    let with_tests = diffs.iter().filter(|diff| holds_tests(diff));
    let skipped = with_tests.filter_map(|diff| Place::of_lines(diff, skips::added(diff)));
    let sensitive = protected::sensitive(candidate, rules).into_iter();
    let sensitive =
        sensitive.map(|(path, reason)| Place { detail: format!(" ({reason})"), ..Place::of(path) });
    let allowed = unmatched(diffs, |diff| (&diff.added, &diff.removed), &|_, line| {
        line.contains(ALLOW_MARKER)
    });
    let hidden = candidate.hidden.iter().filter(|path| !is_build_output(path));
    let scope = rules.task.scope();
    let by_hooks = rules.by_hooks.iter().filter(|path| !scope.contains(path));

    let findings: [(_, _, Vec<Place>); _] = [
        (Weakened, "Test files were deleted", files(&is_deleted_test)),
        match tests.is_empty() {
            true => (of_assertions, "Assertions were removed or changed", assertions),
            false => (
                of_tests.min(of_assertions),
                "Tests were removed or renamed",
                joined(tests, assertions),
            ),
        },
        (SkipMarker, "Skip markers were added", skipped.collect()),
        (
            TestSettings,
            "Files that decide how tests run were changed",
            files(&|diff| machinery::may_weaken(diff, rules)),
        ),
        (Sensitive, "Protected files were changed", sensitive.collect()),
        (Sensitive, "Markers that allow a secret were added", allowed),
        (
            Sensitive,
            "Migrations that may have run already were edited",
            files(&by_hand::is_old_migration),
        ),
        (
            Sensitive,
            "Files that are marked as generated were edited, and not their source",
            files(&|diff| by_hand::is_generated_alone(diff, diffs, rules)),
        ),
        (
            Sensitive,
            "Rules for what git ignores or how it stores files were changed",
            files(&|diff| changes_git_rules(diff, rules)),
        ),
        (
            Other,
            "A commit hook changed files outside the task's scope",
            by_hooks.map(|path| Place::of(path)).collect(),
        ),
        (
            Other,
            "New files are ignored by git, so the commit will lack them",
            hidden.map(|path| Place::of(path)).collect(),
        ),
    ];
    let found = findings.into_iter().filter_map(|(kind, what, places)| {
        let first = places.first()?;
        let all = list(places.iter().map(|place| shown(place.path) + &place.detail));
        Some(Concern::new(kind, format!("{what}: {all}.")).at(first.path, first.line))
    });
    found.chain(diffs.iter().flat_map(|diff| by_hand::of_manifest(diff, diffs, rules))).collect()
}

impl<'a> Place<'a> {
    fn of(path: &'a str) -> Self {
        Self { path, line: None, detail: String::new() }
    }

    fn of_file(diff: &'a FileDiff) -> Self {
        Self { line: diff.added.first().map(|line| line.number), ..Self::of(&diff.change.path) }
    }

    fn of_lines(diff: &'a FileDiff, lines: impl IntoIterator<Item = &'a Line>) -> Option<Self> {
        let mut lines = lines.into_iter();
        let first = lines.next()?.number;
        let detail = match lines.count() {
            0 => format!(" (line {first})"),
            more => format!(" (line {first} and {more} more)"),
        };
        let nearest =
            diff.added.iter().map(|line| line.number).min_by_key(|line| line.abs_diff(first));
        Some(Self { path: &diff.change.path, line: nearest, detail })
    }
}

/// A removed test takes its assertions with it, so each file is named once.
fn joined<'a>(mut places: Vec<Place<'a>>, mut more: Vec<Place<'a>>) -> Vec<Place<'a>> {
    more.retain(|other| places.iter().all(|place| place.path != other.path));
    places.extend(more);
    places
}

/// Where lines of a kind are on the first of `sides` and nowhere on the second, so were not just moved.
fn unmatched<'a>(
    diffs: &'a [FileDiff],
    sides: fn(&FileDiff) -> (&[Line], &[Line]),
    is_kind: &dyn Fn(&FileDiff, &str) -> bool,
) -> Vec<Place<'a>> {
    let other_sides: Vec<_> = diffs.iter().map(|diff| sides(diff).1).collect();
    let mut spare: HashMap<&str, usize> = HashMap::new();
    for diff in diffs {
        for line in sides(diff).1.iter().filter(|line| is_kind(diff, &line.text)) {
            *spare.entry(line.text.trim()).or_default() += 1;
        }
    }
    let places = diffs.iter().filter_map(|diff| {
        let own = sides(diff).0;
        let of_kind = own.iter().filter(|line| is_kind(diff, &line.text));
        let alone = of_kind.filter(|line| match spare.get_mut(line.text.trim()) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => !is_rewritten(line, own, &other_sides),
        });
        Place::of_lines(diff, alone)
    });
    places.collect()
}

/// A `.gitignore` that is new or was asked for hides nothing by itself: what it does hide is flagged.
fn changes_git_rules(diff: &FileDiff, rules: &Rules) -> bool {
    let path = &diff.change.path;
    match &*lowercase_name(path) {
        ".gitignore" => {
            diff.change.old.is_some() && !rules.task.named_by_user().names_exactly(path)
        }
        name => [".gitattributes", ".gitmodules", ".lfsconfig"].contains(&name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;

    fn flags_of(case: Case) -> Vec<String> {
        case.with_rules(|rules| flags(&case.candidate, &case.diffs, rules))
            .into_iter()
            .map(|flag| flag.text)
            .collect()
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
            (
                edit("package.json", "{}", r#"{"scripts": {"pretest": "true"}}"#),
                "Files that decide",
            ),
            (edit("pom.xml", "", "<a/>"), "Files that decide"),
            (edit("db/migrations/1_a.sql", "a", "b"), "Migrations"),
            (edit("a.pb.go", "// DO NOT EDIT.", "b"), "Files that are marked"),
            (
                edit("requirements.txt", "a", "a\nb==1"),
                "Dependencies were added to `requirements.txt`: `b`.",
            ),
            (
                edit("Cargo.toml", "[dependencies]\na = '1'", "").keep("Cargo.lock"),
                "The dependencies in",
            ),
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
            edit("package.json", "{}", r#"{"version": "1.0.0"}"#),
            edit("a.pb.go", "// DO NOT EDIT.", "b").edit("api/a.proto", "a", "b"),
            Case::default().add("db/migrations/2_b.sql", "a").add(".gitignore", "dist"),
            Case::files(&["package.json"])
                .add("package.json", r#"{"scripts": {"test": "a"}, "dependencies": {"a": "1"}}"#),
            edit("README.md", "assert that", "use #[ignore]"),
        ] {
            assert_eq!(flags_of(case), [""; 0]);
        }
    }
}
