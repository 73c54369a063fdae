//! What is found in a project's files.

use super::folder;
use crate::*;

#[test]
fn commands_follow_the_project_files() {
    let package = r#"{"scripts": {"test": "jest", "lint": "eslint --fix", "build": "tsc"}, "devDependencies": {"jest": "1"}}"#;
    let placeholder = r#"{"scripts": {"test": "echo \"Error: no test specified\""}}"#;
    for (files, setup, checks) in [
        (
            vec![("Cargo.toml", "[workspace]")],
            "cargo fetch",
            "cargo test --workspace|cargo clippy --workspace --all-targets -- -D warnings",
        ),
        (
            vec![("package.json", package), ("package-lock.json", "")],
            "npm ci",
            "npm test|npm run build",
        ),
        (
            vec![("package.json", package), ("pnpm-lock.yaml", "")],
            "pnpm install --frozen-lockfile",
            "pnpm test|pnpm run build",
        ),
        (
            vec![("package.json", package), ("yarn.lock", "__metadata:")],
            "yarn install --immutable",
            "yarn test|yarn run build",
        ),
        (
            vec![("package.json", package), ("bun.lock", "")],
            "bun install --frozen-lockfile",
            "bun run test|bun run build",
        ),
        (
            vec![(
                "pyproject.toml",
                "[project.optional-dependencies]\ntests = ['pytest']\n[build-system]",
            )],
            "python3 -m pip install -q -e '.[tests]' pytest",
            "python3 -m pytest -q",
        ),
        (vec![("poetry.lock", ""), ("pytest.ini", "")], "poetry install", "poetry run pytest -q"),
        (vec![("pom.xml", ""), ("mvnw", "")], "./mvnw -B dependency:go-offline", "./mvnw -B test"),
        (
            vec![("build.gradle.kts", "")],
            "gradle --no-daemon testClasses",
            "gradle --no-daemon test",
        ),
        (
            vec![("Gemfile", ""), (".rspec", "")],
            "bundle check || bundle install",
            "bundle exec rspec",
        ),
        (vec![("tests.py", "import unittest")], "", "python3 -m unittest"),
        (vec![("tests/test_a.py", "import unittest")], "", "python3 -m unittest discover -s tests"),
        (vec![("a.test.mjs", "import 'node:test'")], "", "node --test"),
        (vec![("package.json", "\u{feff}{\"scripts\": {\"test\": \"a\"}}")], "", "npm test"),
        (vec![("package.json", placeholder)], "", ""),
        (vec![("package.json", "[1")], "", ""),
        (vec![("tests/test_a.py", "")], "", "python3 -m pytest -q"),
        (
            vec![("uv.lock", ""), ("pyproject.toml", "[tool.pytest]\n[tool.ruff]")],
            "uv sync --frozen",
            "uv run --frozen pytest -q|uv run --frozen ruff check .",
        ),
        (
            vec![("go.mod", ""), ("Makefile", "test:\n\t@go test ./...\ncheck := 1\nlint: x\n")],
            "go mod download",
            "go test ./...|make lint|go vet ./...",
        ),
    ] {
        let found = detect(folder(&files).path());
        assert_eq!(
            (&*found.setup.join("|"), &*[found.checks, found.suggested].concat().join("|")),
            (setup, checks)
        );
    }
}

#[test]
fn each_manifest_gives_the_names_of_its_packages() {
    for (path, text) in [
        ("a/Cargo.toml", "[dependencies]\none = '1'\n[target.x.dev-dependencies]\ntwo = '2'"),
        ("package.json", r#"{"dependencies": {"one": "1"}, "devDependencies": {"two": "2"}}"#),
        (
            "pyproject.toml",
            "[project]\ndependencies = ['One>=1']\n[dependency-groups]\ndev = ['two']",
        ),
        ("requirements/dev.txt", "# Tools\n-r base.txt\none==1\ntwo[all] ; python_version > '3'"),
        (
            "go.mod",
            "module a\nrequire one v1.0.0\nrequire (\n\ttwo v2.0.0\n\tx v1.0.0 // indirect\n)",
        ),
        ("Gemfile", "gem 'one'\n  gem \"two\", '~> 2'"),
        ("build.gradle", "implementation 'a:one:1'\ntestImplementation(\"b:two\")"),
        ("pom.xml", "<dependency><artifactId>one</artifactId><dependency><artifactId>two<"),
    ] {
        assert!(declares_dependencies(path), "{path}");
        assert_eq!(
            Vec::from_iter(dependencies(path, text).unwrap().into_keys()),
            ["one", "two"],
            "{path}"
        );
        assert!(
            dependencies("notes.txt", text).is_none()
                && dependencies("package.json", "{").is_none()
        );
    }
}

#[test]
fn test_files_follow_each_languages_convention() {
    let tests = "tests/a.rs a/Tests/data.json src/a/tests.rs test_a.py a_test.go a.test.tsx a.spec.js \
                 a_spec.rb a_spec.ts src/FooTest.java App.Tests/A.cs conftest.py a.snap test.js \
                 web/__tests__/a.js test_cli.sh t/a.t";
    let others = "src/contest.rs latest.py src/Latest.java testing.md test.sh run_tests.py \
                  attest/a.go src/spec.rs api.spec.yaml .env.test test é";
    for (paths, expected) in [(tests, true), (others, false)] {
        paths.split(' ').for_each(|path| assert_eq!(is_test_file(path), expected, "{path}"));
    }
}

#[test]
fn only_the_test_settings_of_a_manifest_are_taken_from_the_other_version() {
    let (new, old) =
        ("[tool.pytest]\nx = 2\n[project]\ny = 2\n", "[project]\ny = 1\n[tool.pytest]\nx = 1\n");
    let mixed = with_test_settings_of("a/pyproject.toml", new, old).unwrap();
    assert_eq!(mixed, "[project]\ny = 2\n\n[tool.pytest]\nx = 1\n");
    assert_eq!(with_test_settings_of("pyproject.toml", &mixed, old), None);

    let (new, old) =
        (r#"{"version": 2, "jest": {}, "scripts": 2}"#, r#"{"version": 1, "scripts": 1}"#);
    let mixed = with_test_settings_of("package.json", new, old).unwrap();
    assert_eq!(mixed, "{\n  \"version\": 2,\n  \"scripts\": 1\n}\n");
}
