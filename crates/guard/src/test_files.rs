//! What counts as a test file.

use loopdex_backlog::Scope;

use crate::paths::{is_outside, split};

const FOLDERS: &[&str] = &[
    "__fixtures__",
    "__mocks__",
    "__snapshots__",
    "__tests__",
    "androidtest",
    "cypress",
    "e2e",
    "spec",
    "test",
    "testdata",
    "tests",
];
const EXTENSIONS: &[&str] = &["bats", "feature", "snap"];
const SHELL_EXTENSIONS: &[&str] = &["", "sh", "bash"];
/// Languages that name a test class `FooTest`.
const CLASS_EXTENSIONS: &[&str] = &["java", "kt", "scala", "groovy", "cs", "php", "swift"];
/// `openapi.spec.yaml` and `docker-compose.test.yml` describe things; they test nothing.
const DATA_EXTENSIONS: &[&str] = &["json", "md", "toml", "txt", "yaml", "yml"];

/// The `test_files` setting.
#[derive(Debug, Clone, Default)]
pub struct TestFiles {
    configured: Option<Scope>,
}

impl TestFiles {
    /// The files that `globs` cover; without any, those that the usual conventions name.
    pub fn new(globs: &[String]) -> Self {
        Self { configured: (!globs.is_empty()).then(|| Scope::new(globs)) }
    }

    /// Whether `path` is a test, or data for one.
    pub fn contains(&self, path: &str) -> bool {
        match &self.configured {
            Some(scope) => scope.contains(path),
            None => !is_outside(path) && is_conventional(path),
        }
    }
}

fn is_conventional(path: &str) -> bool {
    let (folders, name) = split(path);
    let is_test_folder = |folder: &str| {
        FOLDERS.contains(&folder)
            || [".tests", "_tests", "-tests"].iter().any(|end| folder.ends_with(end))
    };
    folders.to_ascii_lowercase().split('/').any(is_test_folder) || is_test_name(name)
}

fn is_test_name(name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_class = CLASS_EXTENSIONS.contains(&extension)
        && ["Test", "Tests", "Spec"].iter().any(|end| stem.ends_with(end));
    let (stem, extension) = (stem.to_ascii_lowercase(), extension.to_ascii_lowercase());
    let extension = extension.as_str();
    // `test.sh` and `run_tests.py` start the tests, so they are protected as scripts.
    let is_launcher = stem.starts_with("run_test")
        || stem.starts_with("run-test")
        || (SHELL_EXTENSIONS.contains(&extension) && !stem.contains(['_', '-', '.']));
    if is_launcher || name.starts_with('.') || DATA_EXTENSIONS.contains(&extension) {
        return false;
    }
    let last_word = stem.rsplit(['_', '-', '.']).next().unwrap_or_default();
    is_class
        || EXTENSIONS.contains(&extension)
        || stem.starts_with("test_")
        || matches!(last_word, "test" | "tests" | "unittest" | "conftest")
        || stem.ends_with(".spec")
        || stem.ends_with(".cy")
        || (stem.ends_with("_spec") && matches!(extension, "rb" | "lua"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_defaults_follow_each_languages_convention() {
        let tests = "tests/a.rs a/Tests/data.json src/a/tests.rs test_a.py a_test.go a.test.tsx \
                     a.spec.js a_spec.rb src/FooTest.java App.Tests/A.cs conftest.py a.snap test.js \
                     web/__tests__/a.js test_cli.sh";
        let others = "src/contest.rs latest.py src/Latest.java testing.md test.sh run_tests.py \
                      attest/a.go src/spec.rs api.spec.yaml .env.test ../tests/a.rs test é";
        for (paths, expected) in [(tests, true), (others, false)] {
            for path in paths.split(' ') {
                assert_eq!(TestFiles::default().contains(path), expected, "{path}");
            }
        }
    }

    #[test]
    fn globs_replace_the_defaults() {
        let tests = TestFiles::new(&["checks/**".to_owned()]);
        assert!(tests.contains("checks/a.py") && !tests.contains("tests/a.py"));
    }
}
