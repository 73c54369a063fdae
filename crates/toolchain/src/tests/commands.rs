//! What a command line is taken for, and how it is narrowed.

use super::folder;
use crate::*;

const PACKAGE: &str = r#"{"scripts": {"pretest": "eslint .", "test": "mocha -r test/setup.js test/", "build": "tsc"}}"#;

fn project() -> tempfile::TempDir {
    folder(&[
        ("package.json", PACKAGE),
        ("Makefile", "check: lint\n\t@pytest -q\nlint:\n\truff check .\nquiet:\n\t-pytest\n"),
        ("test/setup.js", ""),
        ("test/a.test.js", ""),
        ("tests/unit/test_a.py", ""),
        ("tests/test_b.py", ""),
        ("src/a.py", ""),
    ])
}

#[test]
fn a_command_is_narrowed_to_the_files_that_it_runs_anyway() {
    let project = project();
    let script = r#"export PATH="$PWD/node_modules/.bin:$PATH"; "#;
    for (command, chosen, expected) in [
        ("pytest -q", "tests/test_b.py", "pytest -q -x tests/test_b.py"),
        (
            "A='b c' uv run pytest --cov src tests",
            "tests/test_b.py",
            "A='b c' uv run pytest --cov src --no-cov -x tests/test_b.py",
        ),
        (
            "uv run --extra dev --with pytest pytest",
            "tests/test_b.py",
            "uv run --extra dev --with pytest pytest -x tests/test_b.py",
        ),
        (
            "c8 --include src --100 mocha",
            "test/a.test.js",
            "c8 --check-coverage=false --include src mocha --bail ./test/a.test.js",
        ),
        ("pytest tests/unit", "tests/test_b.py", "pytest tests/unit -x"),
        ("pytest -k fee", "tests/test_b.py", "pytest -k fee -x"),
        ("pytest tests/*.py", "", "pytest tests/*.py -x"),
        ("make check", "tests/test_b.py", "pytest -q -x tests/test_b.py"),
        ("npm test", "test/a.test.js", "mocha -r test/setup.js --bail ./test/a.test.js"),
        ("go test ./...", "a/a_test.go a/b_test.go", "go test -failfast -vet=off ./a"),
        (
            "nyc --check-coverage mocha",
            "test/a.test.js",
            "nyc --check-coverage=false mocha --bail ./test/a.test.js",
        ),
        (
            "vitest run --coverage",
            "test/a.test.js",
            "vitest run --coverage=false --bail=1 ./test/a.test.js",
        ),
        (
            "cargo test -- --nocapture",
            "tests/a.rs src/b.rs",
            "cargo test --lib --test a -- --nocapture",
        ),
        ("jest", "[id]/a.test.js", r#"jest --coverage=false --bail=1 "./\\[id\\]/a.test.js""#),
        ("cargo +stable test", "src/b.rs", "cargo +stable test --lib"),
        ("mvn -q clean test", "ATest.java BTest.java", "mvn -q clean test -Dtest='ATest,BTest'"),
        ("pytest", "tests/test_$(b).py", "pytest -x 'tests/test_$(b).py'"),
        ("cd a && pytest", "tests/test_b.py", "cd a && pytest"),
        ("pytest | tee log", "tests/test_b.py", "pytest | tee log"),
        ("make quiet", "tests/test_b.py", "make quiet"),
        ("ruff check .", "", ""),
    ] {
        let chosen = Choice::of_files(chosen.split_whitespace().map(String::from).collect());
        let focused = focus(&[command.into()], &chosen, &Folder(project.path())).concat();
        assert_eq!(focused.trim_start_matches(script), expected);
    }
}

#[test]
fn a_runner_that_takes_names_keeps_to_the_chosen_tests() {
    let project = project();
    let list = |words: &str| words.split(',').map(String::from).collect();
    for (command, files, tests, expected) in [
        (
            "go test ./...",
            "b/a_test.go",
            "shop/b TestA/one,shop/b TestA,shop/b ExampleA",
            "go test -failfast -vet=off -run='^(ExampleA|TestA)$' ./b",
        ),
        ("go test ./...", "b/a_test.go", "b Test.*", "go test -failfast -vet=off ./b"),
        (
            "pytest",
            "test_a.py,test_b.py",
            "test_a.py::A::one[1],test_a.py::A::one[2],test_c.py::one",
            "pytest -x test_a.py::A::one test_b.py",
        ),
        (
            "pytest",
            "test_a.py",
            &format!("test_a.py::{}", "long".repeat(1_000)),
            "pytest -x test_a.py",
        ),
    ] {
        let chosen = Choice { files: list(files), tests: list(tests) };
        assert_eq!(focus(&[command.into()], &chosen, &Folder(project.path())), [expected]);
    }
}

#[test]
fn coverage_that_the_settings_ask_for_is_dropped_too() {
    let project = folder(&[("pytest.ini", "[pytest]\naddopts = --cov\n"), ("test_a.py", "")]);
    let (commands, chosen) = (["pytest".into()], Choice::of_files(vec!["test_a.py".into()]));
    let focused = focus(&commands, &chosen, &Folder(project.path()));
    assert_eq!(focused, ["pytest --no-cov -x test_a.py"]);
}

#[test]
fn only_a_runner_of_the_files_own_language_is_known_to_build_nothing() {
    let project = project();
    for (command, path, expected) in [
        ("make check", "src/a.py", true),
        ("npm test", "src/a.js", true),
        ("npm run build && mocha", "src/a.ts", false),
        ("pytest", "src/fast.c", false),
        ("go test ./...", "a.go", false),
        ("./judge", "src/a.py", false),
    ] {
        assert_eq!(runs_as_written(command, path, &Folder(project.path())), expected, "{command}");
    }
}

#[test]
fn a_program_is_known_by_its_call_and_not_by_a_word() {
    let project = project();
    for (command, job) in [
        ("make lint", Some(Job::Lint)),
        ("python3 -m mypy . && cargo +nightly fmt --check", Some(Job::Lint)),
        ("npm run build", Some(Job::Build)),
        ("make check", Some(Job::Test)),
        ("cargo test check", Some(Job::Test)),
        ("cargo run -- check", None),
        ("grep ruff notes", None),
        ("uv run --with ruff ./judge", None),
        ("ruff check . && ./judge", None),
    ] {
        assert_eq!(job_of(command, &Folder(project.path())), job, "{command}");
    }
}

#[test]
fn only_tests_that_have_run_in_the_same_way_are_a_part_of_a_run() {
    let project = project();
    let names = [
        "tests/unit/test_a.py::one",
        "a fee",
        "lib slow::one",
        "shop/a TestFee",
        "shop.FeeTest.one",
        "test/a.test.js > one",
    ];
    let named = names.map(|name| (name.to_owned(), Status::Passed));
    let ran = Tests {
        counts: Some(Counts::of(Status::Passed, 1)),
        named: std::collections::BTreeMap::from(named).into(),
        ..Tests::default()
    };
    for (part, whole, expected) in [
        ("python3 -m pytest -q", "pytest", true),
        ("pytest -k one", "make check", true),
        ("pytest tests/unit/test_a.py", "pytest", true),
        ("pytest tests/unit/test_a.py", "pytest tests", true),
        ("pytest tests -k one", "pytest tests", true),
        ("pytest tests/test_b.py", "pytest tests", false),
        ("pytest tests", "pytest", false),
        ("pytest tests/unit", "pytest tests", false),
        ("mocha test/slow/*.js", "mocha test/*.js", false),
        ("pytest", "python3 -m pytest", false),
        ("python3 -m unittest discover -p 'it_*.py'", "python3 -m unittest discover", false),
        ("go test -tags tests ./...", "go test -tags src ./...", false),
        ("cargo test --test a fee", "cargo test", true),
        ("go test ./a/... -run Fee", "go test ./...", true),
        ("uv run pytest -k one", "uv run --frozen pytest", true),
        ("python3.9 -m pytest -k one", "python3.9 -B -m pytest", true),
        ("mvn test -Dtest=FeeTest", "mvn test", true),
        ("./gradlew test --tests shop.FeeTest", "./gradlew test", true),
        ("node --test test/a.test.js", "node --test", true),
        ("jest fee", "jest", true),
        ("mvn test -Dtest=FeeTest,FeeIT", "mvn test", false),
        ("mvn test checkstyle:check", "mvn test", false),
        ("./gradlew test lint", "./gradlew test", false),
        ("node --test test/setup.js", "node --test", false),
        ("cargo test --test slow", "cargo test", false),
        ("python3 -m unittest slow_checks", "python3 -m unittest", false),
        ("go test ./module/...", "go test ./...", false),
        ("go test ./...", "go generate ./... && go test ./...", false),
        ("uv run pytest", "pytest", false),
        ("vitest bench --run", "vitest --run", false),
        ("jest --selectProjects unit browser", "jest --selectProjects unit", false),
        ("rspec --tag slow", "rspec", false),
        ("go test ./...", "go test -vet=off ./...", false),
        ("python3.9 -m pytest", "python3.13 -m pytest", false),
        ("python3 -Werror -m pytest", "pytest", false),
        ("uv run --python 3.9 pytest", "uv run --python 3.13 pytest", false),
        ("uv run --resolution=lowest pytest", "uv run pytest", false),
        (".old/bin/pytest", "pytest", false),
        ("npx c8 --100 mocha", "npx mocha", false),
        ("nyc mocha", "mocha", false),
        ("pytest tests/test_b.py", "pytest", false),
        ("pytest tests/gone.py", "pytest", false),
        ("pytest", "pytest tests/unit", false),
        ("pytest", "pytest -k one", false),
        ("SLOW=1 pytest", "pytest", false),
        ("cargo test --all-features", "cargo test", false),
        ("make check", "pytest", false),
        ("pytest -m slow", "pytest", false),
        ("cargo test -p core", "cargo test", false),
        ("go test ./...", "go test .", false),
        ("go test ./pkg/...", "go test ./pkg", false),
    ] {
        assert_eq!(
            is_part_of(part, whole, &ran, &Folder(project.path())),
            expected,
            "{part} in {whole}"
        );
    }
}

#[test]
fn a_make_target_with_variables_of_its_own_is_not_taken_apart() {
    let ran = Tests { counts: Some(Counts::of(Status::Passed, 1)), ..Tests::default() };
    for (start, expected) in [("", true), ("export PYTHONWARNINGS = error\n", false)] {
        let project = folder(&[("Makefile", &format!("{start}test:\n\tpytest\n"))]);
        let files = Folder(project.path());
        assert_eq!(is_part_of("make test", "pytest", &ran, &files), expected);
        let focused = focus(&["make test".into()], &Choice::default(), &files);
        assert_eq!(focused, [if expected { "pytest -x" } else { "make test" }]);
    }
}

#[test]
fn a_make_target_comes_to_every_line_that_make_would_run() {
    for (makefile, expected) in [
        ("all:\n\tone\n\n# Next\n\t\n\ttwo\nother:\n\tthree\n", "one, two"),
        ("all: ## Everything\n\ttwo\nfirst:\n\tone\nall: first\n", "one, two"),
        ("all:\r\n\tone\r\n\r\n\ttwo\r\n", "one, two"),
        ("all:\n\tone\nifdef CI\nother:\n\ttwo\nendif\n", "one"),
        ("all:\n\tone\nifdef CI\n\ttwo\nendif\n", "make all"),
        ("ifdef CI\nall:\n\tone\nelse\nall:\n\ttwo\nendif\n", "make all"),
    ] {
        let project = folder(&[("Makefile", makefile)]);
        let steps = steps_of("make all", &Folder(project.path())).unwrap();
        assert_eq!(steps.join(", "), expected, "{makefile}");
    }
}

#[test]
fn a_report_is_read_once_and_never_through_a_link() {
    let report = r#"<a><testcase classname="ATest" name="one"><failure/></testcase></a>"#;
    let project = folder(&[
        ("pom.xml", ""),
        ("a/target/surefire-reports/old.xml", report),
        ("mine/a.xml", report),
    ]);
    let top = project.path().canonicalize().unwrap();
    std::fs::create_dir(top.join("target")).unwrap();
    std::os::unix::fs::symlink(top.join("mine"), top.join("target/surefire-reports")).unwrap();
    let harness = Harness::new("mvn test", &top, &top, &|_| None);
    let read = || {
        let mut tally = Tally::default();
        harness.read_reports(&mut tally);
        tally.finish(str::to_owned)
    };
    assert_eq!(read(), Tests::default());
    assert!(top.join("mine/a.xml").exists());
    std::fs::write(top.join("a/target/surefire-reports/new.xml"), report).unwrap();
    assert!(read().ends_red);
}

#[test]
fn a_group_or_a_folder_singles_out_no_test() {
    let project = folder(&[("tests/test_a.py", "")]);
    let is_whole = |command| crate::is_whole_suite(command, &Folder(project.path()));
    assert!(is_whole("python3 -m unittest discover -s tests") && is_whole("cargo test -p app"));
    assert!(!is_whole("pytest tests/test_a.py") && !is_whole("cargo test --test a"));
}

#[test]
fn a_runner_that_stops_early_is_made_to_go_on() {
    let thorough = crate::thorough("make && cargo test -- -q && pytest");
    assert_eq!(thorough, "make && cargo test --no-fail-fast -- -q && pytest");
    assert_eq!(crate::thorough(&thorough), thorough);
}

#[test]
fn a_name_that_ends_in_spec_is_a_tests_only_among_tests() {
    assert!(is_test_name("test/parser-spec.js") && !is_test_name("src/openapi-spec.ts"));
}
