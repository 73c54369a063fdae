//! Manifests, the lock files that follow them, and the settings that stand beside them.

use std::collections::BTreeSet;

use crate::ecosystems::ALL;
use crate::pattern::matches_any_path;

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

/// The packages that a manifest names. None are found in a file that cannot be read.
pub fn dependencies(path: &str, text: &str) -> BTreeSet<String> {
    let text = text.trim_start_matches('\u{feff}');
    ALL.iter().flat_map(|ecosystem| (ecosystem.dependencies)(path, text)).collect()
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

/// The values at a dotted path of a TOML file, in which `*` is any key.
pub(crate) fn toml_values(text: &str, path: &str) -> Vec<toml::Value> {
    let step = |values: Vec<toml::Value>, wanted: &str| {
        let entries = values.iter().filter_map(toml::Value::as_table).flatten();
        let found = entries.filter(|(key, _)| crate::pattern::matches(wanted, key));
        found.map(|(_, value)| value.clone()).collect()
    };
    path.split('.').fold(toml::from_str(text).into_iter().collect(), step)
}

/// The keys of the tables at these paths of a TOML file.
pub(crate) fn toml_keys(text: &str, paths: &[&str]) -> Vec<String> {
    let tables: Vec<_> = paths.iter().flat_map(|path| toml_values(text, path)).collect();
    let entries = tables.iter().filter_map(toml::Value::as_table).flatten();
    entries.map(|(key, _)| key.clone()).collect()
}

/// The keys of these objects of a JSON file.
pub(crate) fn json_keys(text: &str, objects: &[&str]) -> Vec<String> {
    let file: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    let found = objects.iter().filter_map(|name| file[name].as_object());
    found.flat_map(|object| object.keys().cloned()).collect()
}

/// Whether the file is a step in the history of a database's schema.
pub fn is_migration(path: &str) -> bool {
    let is_step = |part: &str| ["migrations", "migration", "migrate", "versions"].contains(&part);
    let mut below = path.split('/').skip_while(|part| !is_step(part)).skip(1);
    below.any(|part| {
        part.trim_start_matches('V').starts_with(|first: char| first.is_ascii_hexdigit())
            && part.contains(|letter: char| letter.is_ascii_digit())
    })
}
