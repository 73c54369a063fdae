//! The commands with which a project installs, builds, lints and tests itself.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::found::Document;
use crate::json;

/// Commands that the project's files suggest. None has been run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Detected {
    /// Those that install dependencies.
    pub setup: Vec<String>,
    /// Those that build, lint or test.
    pub checks: Vec<String>,
}

/// Looks for Cargo, npm, pnpm, yarn, pytest, uv, Poetry, Go and Make in the project's own folder.
pub fn detect_commands(project: &Path) -> Detected {
    let mut search = Search { project, found: Detected::default() };
    search.cargo();
    search.node();
    search.python();
    search.go();
    search.make();
    search.found
}

struct Search<'a> {
    project: &'a Path,
    found: Detected,
}

impl Search<'_> {
    fn has(&self, file: &str) -> bool {
        self.project.join(file).is_file()
    }

    fn document(&self, file: &str) -> Option<Document> {
        self.has(file).then(|| Document::read(&self.project.join(file)).ok())?
    }

    fn mentions(&self, file: &str, text: &str) -> bool {
        self.document(file).is_some_and(|document| document.text.contains(text))
    }

    fn check(&mut self, command: impl Into<String>) {
        self.found.checks.push(command.into());
    }

    fn cargo(&mut self) {
        if self.has("Cargo.toml") {
            let all = if self.mentions("Cargo.toml", "[workspace") { " --workspace" } else { "" };
            self.check(format!("cargo test{all}"));
            self.check(format!("cargo clippy{all} --all-targets -- -D warnings"));
        }
    }

    fn node(&mut self) {
        let values = self.document("package.json").and_then(|file| json::parse(&file).ok());
        let Some(package) = values.and_then(|mut values| values.pop()) else { return };
        let declared = package["packageManager"].as_str().unwrap_or_default();
        let (tool, install) = if self.has("pnpm-lock.yaml") {
            ("pnpm", "install --frozen-lockfile")
        } else if self.has("yarn.lock") {
            let is_modern = self.mentions("yarn.lock", "__metadata:");
            ("yarn", if is_modern { "install --immutable" } else { "install --frozen-lockfile" })
        } else if self.has("package-lock.json") || self.has("npm-shrinkwrap.json") {
            ("npm", "ci")
        } else if declared.starts_with("pnpm") {
            ("pnpm", "install --no-lockfile")
        } else if declared.starts_with("yarn") {
            ("yarn", "install")
        } else {
            ("npm", "install --no-package-lock")
        };
        let needs = |key: &&str| package[key].as_object().is_some_and(|map| !map.is_empty());
        let has_members = !package["workspaces"].is_null() || self.has("pnpm-workspace.yaml");
        if has_members || ["dependencies", "devDependencies"].iter().any(needs) {
            self.found.setup.push(format!("{tool} {install}"));
        }
        for name in ["test", "lint", "typecheck", "type-check", "build"] {
            // A watcher never ends, and a fixer changes files.
            let is_unfit = |script: &str| {
                script.contains("no test specified")
                    || script
                        .split(' ')
                        .any(|word| matches!(word, "--watch" | "--watchAll" | "--fix" | "--write"))
            };
            if package["scripts"]
                .get(name)
                .and_then(Value::as_str)
                .is_some_and(|script| !is_unfit(script))
            {
                self.check(format!("{tool} {}{name}", if name == "test" { "" } else { "run " }));
            }
        }
    }

    fn python(&mut self) {
        let (run, install) = if self.has("uv.lock") {
            ("uv run", Some("uv sync --frozen"))
        } else if self.has("poetry.lock") {
            ("poetry run", Some("poetry install"))
        } else if self.has(".venv/bin/python") {
            (".venv/bin/python -m", None)
        } else {
            ("python3 -m", None)
        };
        self.found.setup.extend(install.map(str::to_owned));
        let configs =
            ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
        if self.has("pytest.ini")
            || configs.iter().any(|file| self.mentions(file, "pytest"))
            || [".", "tests", "test"].iter().any(|folder| self.has_python_tests(folder))
        {
            self.check(format!("{run} pytest -q"));
        }
        if self.has("ruff.toml")
            || self.has(".ruff.toml")
            || self.mentions("pyproject.toml", "[tool.ruff")
        {
            self.check(format!("{run} ruff check ."));
        }
        if self.has("mypy.ini") || self.mentions("pyproject.toml", "[tool.mypy") {
            self.check(format!("{run} mypy ."));
        }
    }

    fn has_python_tests(&self, folder: &str) -> bool {
        let entries = fs::read_dir(self.project.join(folder)).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).any(|name| {
            name.starts_with("test_") && name.ends_with(".py")
                || name.ends_with("_test.py")
                || name == "conftest.py"
        })
    }

    fn go(&mut self) {
        if self.has("go.mod") {
            self.check("go test ./...");
            self.check("go vet ./...");
        }
    }

    /// A target that only wraps a command found above would run it twice.
    fn make(&mut self) {
        let makefile =
            ["GNUmakefile", "makefile", "Makefile"].iter().find_map(|file| self.document(file));
        let text = makefile.map(|file| file.text).unwrap_or_default();
        for target in ["test", "check", "lint"] {
            let defines = |line: &&str| match line.split_once(':') {
                Some((names, rest)) if !line.starts_with(['\t', '#']) && !rest.starts_with('=') => {
                    !names.contains('=') && names.split_whitespace().any(|name| name == target)
                }
                _ => false,
            };
            let mut rule = text.lines().skip_while(|line| !defines(line));
            if rule.next().is_none() {
                continue;
            }
            let recipe: Vec<_> = rule.take_while(|line| line.starts_with('\t')).collect();
            let is_wrapper = matches!(recipe[..], [line] if self.found.checks.iter().any(|check| line.trim_start_matches(['\t', '@']).trim() == check));
            if !is_wrapper {
                self.check(format!("make {target}"));
            }
        }
    }
}
