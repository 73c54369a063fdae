//! Replays what the real runners printed, and lines that only resemble it.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::results::{LONGEST_NAME, MOST_NAME_BYTES};
use crate::*;

const CARGO_NONE: &str =
    "running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out";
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
    (
        "Tests:       3 skipped, 3 total",
        "● Test suite failed to run\nTest Suites: 1 failed, 1 total\nTests:       0 total",
    ),
    ("No test files found, exiting with code 0", "      Tests  2 passed (2)"),
    (
        "      Tests  2 skipped (2)",
        "⎯⎯ Failed Suites 1 ⎯⎯\n Test Files  1 failed (1)\n      Tests  no tests",
    ),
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
    read(output).ran_none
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

type PassedAndSkipped = (u64, u64);
/// Each recorded runner, its counts of a green run (passed, skipped), the name that it gives the
/// test that fails in the red run, and how many tests it names there.
const RECORDED: &[(&str, Option<PassedAndSkipped>, &str, usize)] = &[
    ("bun", Some((2, 1)), "calc > subtracts", 3),
    ("cargo", Some((3, 1)), "calc tests::subtracts", 3),
    ("cargo-q", Some((3, 1)), "tests::subtracts", 1),
    ("ctest", Some((2, 1)), "subtracts", 3),
    ("go", None, "calc TestSubtracts/small_numbers", 2),
    ("go-v", Some((3, 1)), "calc TestSubtracts/small_numbers", 4),
    ("gradle", None, "CalcTest > subtracts", 1),
    ("jest", Some((2, 1)), "calc.test.js > calc > subtracts", 3),
    ("maven", Some((2, 1)), "subtracts(CalcTest)", 1),
    ("minitest", Some((2, 1)), "CalcTest#test_subtracts", 1),
    ("minitest-v", Some((2, 1)), "CalcTest#test_subtracts", 3),
    ("mocha", Some((2, 1)), "calc > subtracts", 3),
    ("nextest", Some((2, 1)), "calc tests::subtracts", 2),
    ("node-spec", Some((2, 1)), "calc > subtracts", 3),
    ("node-tap", Some((2, 1)), "calc > subtracts", 3),
    ("pytest", Some((2, 1)), "test_calc.py::TestCalc::test_subtracts", 1),
    ("pytest-q", Some((2, 1)), "test_calc.py::TestCalc::test_subtracts", 1),
    ("pytest-v", Some((2, 1)), "test_calc.py::TestCalc::test_subtracts", 3),
    ("pytest-xdist", Some((2, 1)), "test_calc.py::TestCalc::test_subtracts", 3),
    ("rspec", Some((2, 1)), "calc subtracts", 1),
    ("unittest", Some((2, 1)), "test_calc.TestCalc.test_subtracts", 1),
    ("unittest-v", Some((2, 1)), "test_calc.TestCalc.test_subtracts", 3),
    ("vitest", Some((2, 1)), "calc.test.mjs > calc > subtracts", 1),
    ("vitest-verbose", Some((2, 1)), "calc.test.mjs > calc > subtracts", 3),
];

fn fixture(runner: &str, name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/runners").join(runner).join(name)
}

fn recording(runner: &str, state: &str) -> String {
    let text = std::fs::read_to_string(fixture(runner, &format!("{state}.txt"))).unwrap();
    loopdex_secrets::printable(&text).into_owned()
}

fn read(output: &str) -> Tests {
    let mut tally = Tally::default();
    output.lines().for_each(|line| tally.read(line));
    tally.finish(str::to_owned)
}

#[test]
fn a_green_run_is_counted() {
    for (runner, counts, ..) in RECORDED {
        let tests = read(&recording(runner, "green"));
        let counts = counts.map(|(passed, skipped)| Counts { passed, failed: 0, skipped });
        assert_eq!((tests.counts, tests.failure), (counts, None), "{runner}");
        // Gradle says nothing of tests that pass, except in its report.
        assert_eq!((tests.reported, tests.ends_red), (*runner != "gradle", false), "{runner}");
        assert_eq!(tests.uncounted, u64::from(*runner == "go"), "{runner}");
        for (name, &status) in tests.named.iter() {
            let is_skipped = name.to_lowercase().contains("divides");
            assert_eq!(status, if is_skipped { Status::Skipped } else { Status::Passed }, "{name}");
        }
    }
}

#[test]
fn a_red_run_names_its_failure_as_a_green_run_names_that_test() {
    for (runner, _, name, named) in RECORDED {
        let (red, green) = (read(&recording(runner, "red")), read(&recording(runner, "green")));
        assert_eq!(red.named.get(*name), Some(&Status::Failed), "{runner}: {red:?}");
        assert_eq!((red.named.len(), red.failure), (*named, Some(Failure::Test)), "{red:?}");
        let counts = match *runner {
            "go" => None,
            "go-v" => Some(Counts { passed: 1, failed: 2, skipped: 1 }),
            _ => Some(Counts { passed: 1, failed: 1, skipped: 1 }),
        };
        assert_eq!((red.counts, red.ends_red), (counts, true), "{runner}");
        if red.named.values().any(|status| *status == Status::Passed) {
            assert!(red.named.keys().all(|name| green.named.contains_key(name)), "{green:?}");
        }
    }
}

#[test]
fn code_that_does_not_load_is_not_a_failed_test() {
    for (runner, ..) in RECORDED {
        for state in ["syntax", "missing"] {
            let output = recording(runner, state);
            let tests = read(&output);
            // vitest finds a missing export only when a test calls it.
            if runner.starts_with("vitest") && state == "missing" {
                assert_eq!(tests.failure, Some(Failure::Test));
            } else {
                assert!(tests.did_not_start(), "{runner} {state}");
                assert!(state == "missing" || tests.failure == Some(Failure::Build), "{runner}");
                assert!(tests.named.is_empty(), "{runner} {state}");
            }
            assert!(!ran_no_tests(&output), "{runner} {state}");
        }
    }
}

#[test]
fn a_runners_own_report_names_every_test_once() {
    for (runner, manifest, place, name) in [
        ("pytest", "setup.py", "pytest.xml", "test_calc.py::TestCalc::test_subtracts"),
        ("pytest-subtests", "setup.py", "pytest.xml", "test_calc.py::TestCalc::test_subtracts"),
        ("pytest-teardown", "setup.py", "pytest.xml", "test_calc.py::test_subtracts"),
        ("maven-q", "pom.xml", "target/surefire-reports/a.xml", "CalcTest > subtracts"),
        ("gradle-new", "build.gradle", "build/test-results/test/a.xml", "CalcTest > subtracts"),
    ] {
        for (state, status) in [("green", Status::Passed), ("red", Status::Failed)] {
            let project = super::folder(&[(manifest, ""), (place, "")]);
            let top = project.path().canonicalize().unwrap();
            let (harness, mut tally) = (Harness::new("", &top, &top, &|_| None), Tally::default());
            std::fs::copy(fixture(runner, &format!("{state}.xml")), top.join(place)).unwrap();
            recording(runner, state).lines().for_each(|line| tally.read(line));
            harness.read_reports(&mut tally);
            let tests = tally.finish(str::to_owned);
            assert_eq!(tests.named.get(name), Some(&status), "{runner}: {tests:?}");
            assert_eq!((tests.named.len(), tests.counts.unwrap().ran()), (3, 2), "{runner}");
        }
    }
}

#[test]
fn the_interleaved_lines_of_several_packages_are_read_apart() {
    let green = read(&recording("pnpm-r", "green"));
    assert_eq!(green.counts, Some(Counts { passed: 4, failed: 0, skipped: 2 }));
    let red = read(&recording("pnpm-r-no-bail", "red"));
    let failed: Vec<_> = red.with(Status::Failed).collect();
    assert_eq!(failed, ["calc > subtracts", "calc.test.mjs > calc > subtracts"]);
    assert!(red.ends_red);
}

#[test]
fn code_that_throws_while_it_loads_was_built() {
    assert_eq!(read(&recording("vitest-suite", "red")).failure, Some(Failure::Load));
}

#[test]
fn only_the_last_summary_says_how_a_run_ends() {
    assert!(!read("1 failed in 0.1s\n5 passed in 2.0s").ends_red);
    assert!(read("# pass 1\n# fail 1\n# skipped 0").ends_red);
    assert!(read("FAIL\ta\t0.1s\nok  \tb\t0.1s").ends_red);
}

#[test]
fn one_runner_does_not_disturb_the_next() {
    for (first, ..) in RECORDED {
        for (second, ..) in RECORDED {
            let outputs = [recording(first, "green"), recording(second, "red")];
            let (apart, both) = (read(&outputs[0]), read(&outputs.concat()));
            let later = read(&outputs[1]);
            let sum = apart.counts.into_iter().chain(later.counts).reduce(Counts::plus);
            let mut named = (*apart.named).clone();
            named.extend((*later.named).clone());
            assert_eq!((both.counts, &*both.named), (sum, &named), "{first}, then {second}");
        }
    }
}

#[test]
fn names_hold_nothing_that_changes_between_runs() {
    use Status::{Failed, Passed, Skipped};
    for (output, name, status) in [
        ("test src/a.rs - add (line 12) - compile fail ... ok", "src/a.rs - add", Passed),
        ("test a::b - should panic ... ok", "a::b", Passed),
        ("FAILED a.py::t[x - y] - assert [1] - 2", "a.py::t[x - y]", Failed),
        ("FAILED a.py::t - assert [1] == [2]", "a.py::t", Failed),
        ("a.py::t[1 2] XFAIL (bug [3])   [ 50%]", "a.py::t[1 2]", Skipped),
        ("a.py::t PASSED [ 50%]\na.py::t ERROR [ 50%]", "a.py::t", Failed),
        ("test_a (m.Case) ... printed\nok", "m.Case.test_a", Passed),
        ("FAIL: test_a (m.Case.test_a) (n=1)", "m.Case.test_a", Failed),
        ("not ok 7 - a # TODO soon", "a", Skipped),
        ("✖ a (0.5ms) # soon", "a", Skipped),
        ("ok 1 - /repo/a.test.js", "a.test.js", Passed),
        ("  slow\n    ✔ a (52ms)\n  1 passing (60ms)", "slow > a", Passed),
        ("  TRY 2 FAIL [   0.024s] (1/2) calc a::b", "calc a::b", Failed),
        ("--- FAIL: TestA (0.01s)\npanic: oh", "TestA", Failed),
    ] {
        assert_eq!(*read(output).named, [(name.to_owned(), status)].into(), "{output}");
    }
}

#[test]
fn a_test_that_is_expected_to_fail_counts_as_skipped() {
    for output in [
        "1 passed, 2 xfailed, 9 deselected in 0.1s",
        "Ran 3 tests in 0.1s\n\nOK (skipped=1, expected failures=1)",
        "# pass 1\n# skipped 1\n# todo 1",
        "      Tests  1 passed | 1 expected fail | 1 todo (3)",
    ] {
        assert_eq!(
            read(output).counts,
            Some(Counts { passed: 1, failed: 0, skipped: 2 }),
            "{output}"
        );
    }
}

#[test]
fn a_load_error_inside_a_test_is_that_tests_failure() {
    let error = "SyntaxError: Unexpected end of JSON input";
    assert_eq!(read(error).failure, Some(Failure::Build));
    assert_eq!(read(&format!("{error}\n  1 failing")).failure, Some(Failure::Test));
}

#[test]
fn other_tools_report_no_tests() {
    let output = "Found 2 errors in 1 file\n  - a list\n  1) a step\n  ✓ built in 2ms\nok\nOK\n\
                  ✖ 3 problems (3 errors, 0 warnings)\nDone (0.1s)\nERROR: no file (a.txt)";
    assert_eq!(read(output), Tests { failure: Some(Failure::Lint), ..Tests::default() });
}

#[test]
fn endless_names_take_bounded_memory_and_are_still_counted() {
    let mut tally = Tally::default();
    let padding = "a".repeat(LONGEST_NAME - 10);
    (0..10_000).for_each(|number| tally.read(&format!("test {padding}{number} ... ok")));
    tally.read("test result: ok. 10000 passed; 0 failed");
    let tests = tally.finish(str::to_owned);
    assert!(tests.named.len() * LONGEST_NAME < MOST_NAME_BYTES);
    assert_eq!(tests.counts.map(Counts::ran), Some(10_000));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_output_is_read_the_same_with_any_line_ending(
        runner in 0..RECORDED.len(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..9_usize, "[ é✔#:()\\[\\]0-9\n\t-]{0,3}|9{19}"), 0..60),
    ) {
        let mut output: Vec<_> = recording(RECORDED[runner].0, "red").chars().collect();
        for (place, length, text) in edits {
            let start = place.index(output.len() + 1);
            output.splice(start..output.len().min(start + length), text.chars());
        }
        let output = String::from_iter(output);
        prop_assert_eq!(read(&output), read(&output.replace('\n', "\r\n")));
    }
}
