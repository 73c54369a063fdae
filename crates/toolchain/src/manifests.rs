//! Manifests, the lock files that follow them, and the settings that stand beside them.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::ecosystems::ALL;
use crate::pattern::{matches, matches_any_path};

type Names = &'static [&'static str];

/// pip's lists of requirements are manifests and lock files in one.
pub(crate) const REQUIREMENT_LISTS: Names = &["requirements*.txt", "requirements*/*.txt"];

fn families() -> impl Iterator<Item = &'static (Names, Names)> {
    ALL.iter().flat_map(|ecosystem| ecosystem.locks)
}

/// Whether this file pins what is installed.
pub fn is_lock_file(path: &str) -> bool {
    matches_any_path(REQUIREMENT_LISTS, path) || !manifests_of(path).is_empty()
}

/// Whether a change to this file can change what a project installs.
pub fn declares_dependencies(path: &str) -> bool {
    is_lock_file(path)
        || locks_of(path).next().is_some()
        || ALL.iter().any(|ecosystem| matches_any_path(ecosystem.manifests, path))
}

/// The names of the manifests that a lock file follows; none for any other file.
pub fn manifests_of(path: &str) -> Names {
    let family = families().find(|(locks, _)| matches_any_path(locks, path));
    family.map_or(&[], |(_, manifests)| manifests)
}

/// The names of the lock files that may follow a manifest.
pub fn locks_of(path: &str) -> impl Iterator<Item = &'static str> {
    let own = families().filter(move |(_, manifests)| matches_any_path(manifests, path));
    own.flat_map(|(locks, _)| locks.iter().copied())
}

/// The packages that a manifest names, each with the versions that it allows.
pub type Packages = BTreeMap<String, String>;

/// None if the file cannot be read for them.
pub fn dependencies(path: &str, text: &str) -> Option<Packages> {
    match text.trim_start_matches('\u{feff}') {
        "" => Some(Packages::new()),
        text => ALL.iter().find_map(|ecosystem| (ecosystem.dependencies)(path, text)),
    }
}

/// The names of a project's own settings for package managers.
pub fn package_settings() -> impl Iterator<Item = &'static str> {
    ALL.iter().flat_map(|ecosystem| ecosystem.package_settings).copied()
}

/// Each file of lint settings that `read` finds, with the part of it that is about lint.
pub fn lint_settings(
    read: impl Fn(&str) -> Option<String>,
) -> impl Iterator<Item = (&'static str, String)> {
    ALL.iter().flat_map(|ecosystem| ecosystem.lint_settings).filter_map(move |(name, headers)| {
        let text = read(name)?;
        Some((*name, if headers.is_empty() { text } else { divide(&text, headers).0 }))
    })
}

/// The sections whose headers start in one of these ways, and the rest.
pub(crate) fn divide(text: &str, headers: &[&str]) -> (String, String) {
    let mut is_inside = false;
    text.split_inclusive('\n').partition(|line| {
        if line.starts_with('[') {
            is_inside = headers.iter().any(|header| line.starts_with(header));
        }
        is_inside
    })
}

/// The values at these dotted paths of a document, in which `*` is any key.
pub(crate) fn values_at<'d>(document: &'d Value, paths: &[&str]) -> Vec<&'d Value> {
    let step = |values: Vec<&'d Value>, wanted: &str| {
        let entries = values.into_iter().filter_map(Value::as_object).flatten();
        entries.filter(|(key, _)| matches(wanted, key)).map(|(_, value)| value).collect()
    };
    paths.iter().flat_map(|path| path.split('.').fold(vec![document], step)).collect()
}

/// The entries of the tables at these paths.
pub(crate) fn packages_at(document: &Value, paths: &[&str]) -> Packages {
    let entries = values_at(document, paths).into_iter().filter_map(Value::as_object).flatten();
    let version = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    entries.map(|(name, value)| (name.clone(), version(value))).collect()
}
