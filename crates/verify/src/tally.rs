//! Reads test runners' summaries, to tell a run of no tests from a run of some.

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
/// Words for a count of tests that did run. `error` is among them, since a test that cannot be
/// imported has been found and has failed.
const RAN: &[&str] = &["passed", "failed", "measured", "xfailed", "xpassed", "error", "errors"];

/// One command may start several runners, and cargo reports on each target, so a count of zero
/// matters only if no other is above it.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    saw_none: bool,
    saw_some: bool,
    /// unittest's count, which includes the skipped tests that its next line names.
    unconfirmed: u64,
    /// TAP lines, which a summary overrules: node prints `ok` for a suite of skipped tests too.
    saw_test_point: bool,
}

impl Tally {
    pub(crate) fn read(&mut self, line: &str) {
        let line = line.trim();
        if let Some(skipped) = line.strip_prefix("OK (skipped=").and_then(leading_number) {
            self.unconfirmed = self.unconfirmed.saturating_sub(skipped);
            self.saw_none = true;
        } else if let Some(count) =
            line.strip_prefix("Ran ").filter(|rest| rest.contains(" test")).and_then(leading_number)
        {
            self.saw_some |= self.unconfirmed > 0;
            self.saw_none |= count == 0;
            self.unconfirmed = count;
        } else if is_test_point(line) {
            self.saw_test_point = true;
        } else if let Some(ran) = ran_some(line) {
            self.saw_test_point &= !line.starts_with("# pass ");
            self.saw_some |= ran;
            self.saw_none |= !ran;
        }
    }

    pub(crate) fn ran_no_tests(&self) -> bool {
        self.saw_none && !self.saw_some && !self.saw_test_point && self.unconfirmed == 0
    }
}

fn is_test_point(line: &str) -> bool {
    let number = line.trim_start_matches("not ").strip_prefix("ok ").and_then(leading_number);
    number.is_some() && !line.to_ascii_lowercase().contains("# skip")
}

/// Whether any test ran, if the line is a runner's summary.
fn ran_some(line: &str) -> Option<bool> {
    if NOTHING.iter().any(|start| line.starts_with(start)) {
        return Some(false);
    }
    let bare = line.trim_matches(['=', ' ']);
    let words: Vec<_> =
        bare.split_whitespace().take(24).map(|word| word.trim_end_matches([',', ';'])).collect();
    let counted = || {
        words.windows(2).any(|pair| RAN.contains(&pair[1]) && is_positive(pair[0]) == Some(true))
    };
    match words[..] {
        // cargo; a test binary that crashes prints no result, but has named a test
        ["test", "result:", ..] => Some(counted()),
        ["test", _, "...", result, ..] if !result.starts_with("ignored") => Some(true),
        ["error:", "test" | "doctest", "failed", ..]
        | ["error:", "could", "not", "compile", ..] => Some(true),
        // nextest
        ["Summary", .., "skipped"] | ["Summary", .., "passed" | "failed"]
            if bare.contains(" run: ") =>
        {
            Some(counted())
        }
        // pytest
        ["no", "tests", "ran", "in", ..] => Some(false),
        [count, kind, ..]
            if is_positive(count) == Some(true) && is_pytest_summary(kind, &words) =>
        {
            Some(counted())
        }
        // jest, vitest
        ["Tests:" | "Tests", "no", "tests"] => Some(false),
        ["Test", "Suites:" | "Files", count, "failed", ..] => is_positive(count),
        ["Tests:" | "Tests", count, ..] if is_positive(count).is_some() => {
            Some(counted() || bare.contains("ssertions"))
        }
        // node --test, mocha, bun
        ["#" | "ℹ", "pass" | "fail", count] => is_positive(count),
        [count, "passing" | "failing" | "pass" | "fail", ..] if words.len() <= 3 => {
            is_positive(count)
        }
        // go
        ["ok" | "?", _, ..]
            if line.ends_with("[no tests to run]") || line.ends_with("[no test files]") =>
        {
            Some(false)
        }
        ["ok" | "FAIL", _, _, ..] if line.contains('\t') => Some(true),
        ["---", "PASS:" | "FAIL:", ..] => Some(true),
        // TAP, as from bats
        ["1..0", ..] => Some(false),
        // rspec, minitest, mix, maven, ctest, dotnet, deno, GoogleTest
        [
            count,
            "example" | "examples" | "runs" | "test" | "tests",
            _,
            "failure" | "failures" | "assertions",
            ..,
        ]
        | [.., "Tests", "run:", count, "Failures:", _, "Errors:", _, "Skipped:", _]
        | [_, "tests", "passed", _, "tests", "failed", "out", "of", count]
        | ["[", "PASSED" | "FAILED", "]", count, ..] => is_positive(count),
        ["Passed!" | "Failed!", "-", ..] | ["OK", _, "test" | "tests", ..] => Some(true),
        ["ok" | "FAILED", "|", ..] => Some(counted()),
        _ => None,
    }
}

/// As in `3 skipped, 1 warning in 0.12s`.
fn is_pytest_summary(kind: &str, words: &[&str]) -> bool {
    let is_time = |pair: &[&str]| {
        pair[0] == "in" && pair[1].ends_with('s') && leading_number(pair[1]).is_some()
    };
    (RAN.contains(&kind) || ["skipped", "deselected", "warning", "warnings"].contains(&kind))
        && words.windows(2).any(is_time)
}

fn is_positive(word: &str) -> Option<bool> {
    word.parse::<u64>().ok().map(|count| count > 0)
}

fn leading_number(text: &str) -> Option<u64> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CARGO_NONE: &str = "running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out";
    /// What a runner prints for no tests, and for some.
    const RUNNERS: &[(&str, &str)] = &[
        (CARGO_NONE, "running 2 tests\ntest result: ok. 2 passed; 0 failed; 0 ignored"),
        (
            "test a ... ignored\ntest result: ok. 0 passed; 0 failed; 1 ignored",
            "error: test failed, to rerun pass `--lib`",
        ),
        (
            "     Summary [   0.000s] 0 tests run: 0 passed, 3 skipped",
            "     Summary [   0.010s] 1 test run: 1 passed, 0 skipped",
        ),
        ("===== no tests ran in 0.01s =====", "===== 1 failed, 2 passed in 0.12s ====="),
        ("3 deselected in 0.01s", "collected 0 items / 1 error\n=== 1 error in 0.05s ==="),
        ("== 2 skipped, 1 warning in 0.01s ==", "1 passed, 2 skipped in 65.20s (0:01:05)"),
        ("Ran 0 tests in 0.000s\n\nOK", "Ran 1 test in 0.000s\n\nOK"),
        ("Ran 2 tests in 0.000s\n\nOK (skipped=2)", "Ran 3 tests in 0.000s\n\nOK (skipped=2)"),
        ("No tests found, exiting with code 0", "Tests:       1 skipped, 2 passed, 3 total"),
        ("Tests:       3 skipped, 3 total", "Test Suites: 1 failed, 1 total\nTests:       0 total"),
        ("No test files found, exiting with code 0", "      Tests  2 passed (2)"),
        ("      Tests  2 skipped (2)", " Test Files  1 failed (1)\n      Tests  no tests"),
        ("  0 passing (1ms)\n  2 pending", "  0 passing (4ms)\n  1 failing"),
        ("    ok 1 - a # SKIP\nok 1 - suite\n# pass 0\n# fail 0", "# tests 1\n# pass 1\n# fail 0"),
        ("ℹ tests 1\nℹ pass 0\nℹ fail 0\nℹ skipped 1", "ℹ pass 0\nℹ fail 1"),
        ("?   \ta/b\t[no test files]", "ok  \ta/c\t(cached)"),
        ("ok  \ta/b\t0.002s [no tests to run]", "FAIL\ta/c [build failed]"),
        ("1..0", "1..1\nok 1 adds"),
        ("0 examples, 0 failures", "1 example, 0 failures"),
        (
            "[INFO] Tests run: 0, Failures: 0, Errors: 0, Skipped: 0",
            "Tests run: 2, Failures: 0, Errors: 0, Skipped: 0",
        ),
        ("No tests were found!!!", "100% tests passed, 0 tests failed out of 3"),
        ("No tests executed!", "OK (2 tests, 3 assertions)"),
    ];

    fn ran_no_tests(output: &str) -> bool {
        let mut tally = Tally::default();
        output.lines().for_each(|line| tally.read(line));
        tally.ran_no_tests()
    }

    #[test]
    fn zero_counts_only_if_nothing_else_ran() {
        for (none, some) in RUNNERS {
            assert!(ran_no_tests(none), "{none}");
            assert!(!ran_no_tests(&format!("{none}\n{some}")), "{some}");
            assert!(!ran_no_tests(&format!("{some}\n{CARGO_NONE}")), "{some}");
        }
    }

    #[test]
    fn other_output_says_nothing_about_tests() {
        for output in [
            "",
            "0 errors in 1.2s",
            "Found 0 tests to migrate",
            "ok",
            "0 warnings in src",
            "Ran 0 migrations",
        ] {
            assert!(!ran_no_tests(output), "{output}");
        }
    }
}
