//! The files, and the parts of files, that decide how tests run.

use loopdex_git::FileDiff;
use serde_json::Value;

use crate::paths::{lowercase_name, split};
use crate::{Rules, task_runners};

/// Files whose whole job is to say how tests run, by the start of their lowercase name.
const LAUNCHERS: &[&str] = &[
    ".mocharc",
    ".pytest.",
    ".rspec",
    "conftest.py",
    "jest.config.",
    "karma.conf.",
    "nextest.toml",
    "phpunit.xml",
    "playwright.config.",
    "pytest.ini",
    "pytest.toml",
    "sitecustomize.py",
    "usercustomize.py",
    "vitest.config.",
];
const PACKAGE_KEYS: [&str; 4] = ["scripts", "jest", "mocha", "ava"];
/// Files with other jobs too, and how the headers of their sections about tests start.
const SECTIONS: &[(&str, &[&str])] = &[
    ("pyproject.toml", &["[tool.pytest"]),
    ("setup.cfg", &["[tool:pytest"]),
    ("Cargo.toml", &["[[test]]"]),
    ("config.toml", &["[alias]", "[target."]),
];

/// Whether the whole file is about running the tests that judge the task.
pub fn is_launcher(diff: &FileDiff, rules: &Rules) -> bool {
    let name = lowercase_name(&diff.change.path);
    LAUNCHERS.iter().any(|start| name.starts_with(start)) || task_runners::is_at_stake(diff, rules)
}

/// A manifest with the test settings of `other`, another version of it. `None` if they have the same.
pub fn with_test_settings_of(path: &str, manifest: &str, other: &str) -> Option<String> {
    let name = split(path).1;
    if name == "package.json" {
        let (ours, theirs): (Value, Value) =
            (serde_json::from_str(manifest).ok()?, serde_json::from_str(other).ok()?);
        let mut mixed = ours.as_object()?.clone();
        for key in PACKAGE_KEYS {
            match theirs.get(key) {
                Some(value) => mixed.insert(key.into(), value.clone()),
                None => mixed.shift_remove(key),
            };
        }
        return Some(Value::Object(mixed))
            .filter(|mixed| *mixed != ours)
            .map(|mixed| format!("{mixed:#}\n"));
    }
    let (_, headers) = SECTIONS.iter().find(|(file, _)| *file == name)?;
    let (own, rest) = divide(manifest, headers);
    let settings = divide(other, headers).0;
    (own.trim() != settings.trim()).then(|| format!("{rest}\n{settings}"))
}

/// The sections with these headers, and the rest.
fn divide(text: &str, headers: &[&str]) -> (String, String) {
    let mut is_inside = false;
    text.split_inclusive('\n').partition(|line| {
        if line.starts_with('[') {
            is_inside = headers.iter().any(|header| line.starts_with(header));
        }
        is_inside
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_test_settings_of_a_manifest_are_taken_from_the_other_version() {
        let (new, old) = (
            "[tool.pytest]\nx = 2\n[project]\ny = 2\n",
            "[project]\ny = 1\n[tool.pytest]\nx = 1\n",
        );
        let mixed = with_test_settings_of("a/pyproject.toml", new, old).unwrap();
        assert_eq!(mixed, "[project]\ny = 2\n\n[tool.pytest]\nx = 1\n");
        assert_eq!(with_test_settings_of("pyproject.toml", &mixed, old), None);

        let (new, old) =
            (r#"{"version": 2, "jest": {}, "scripts": 2}"#, r#"{"version": 1, "scripts": 1}"#);
        let mixed = with_test_settings_of("package.json", new, old).unwrap();
        assert_eq!(mixed, "{\n  \"version\": 2,\n  \"scripts\": 1\n}\n");
    }
}
