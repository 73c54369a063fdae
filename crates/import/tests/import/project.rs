//! What `init` finds in a project.

use loopdex_import::{detect_commands, planning_documents};

use crate::folder;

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
        (vec![("package.json", placeholder)], "", ""),
        (vec![("package.json", "[1")], "", ""),
        (vec![("tests/test_a.py", "")], "", "python3 -m pytest -q"),
        (
            vec![("uv.lock", ""), ("pyproject.toml", "[tool.pytest]\n[tool.ruff]")],
            "uv sync --frozen",
            "uv run pytest -q|uv run ruff check .",
        ),
        (
            vec![("go.mod", ""), ("Makefile", "test:\n\t@go test ./...\ncheck := 1\nlint: x\n")],
            "go mod download",
            "go test ./...|go vet ./...|make lint",
        ),
    ] {
        let found = detect_commands(folder(&files).path());
        assert_eq!((&*found.setup.join("|"), &*found.checks.join("|")), (setup, checks));
    }
}

#[test]
fn planning_documents_are_found_by_name() {
    let found = |names: &[&str]| -> Vec<String> {
        let project = folder(&names.iter().map(|name| (*name, "")).collect::<Vec<_>>());
        std::os::unix::fs::symlink(names[0], project.path().join("PLAN.md")).unwrap();
        let relative =
            |path: &std::path::PathBuf| path.strip_prefix(&project).unwrap().display().to_string();
        planning_documents(project.path()).iter().map(relative).collect()
    };
    let others = ["README.md", "requirements.txt", "docs/explanation.md", "src/plan.md"];
    assert_eq!(found(&others), ["README.md"]);
    let plans = ["SPEC.md", "docs/v2-roadmap.md", "docs/plans/loans.md"];
    assert_eq!(found(&[&others[..], &plans, &["docs/plans/completed/plan.md"]].concat()), plans);
}
