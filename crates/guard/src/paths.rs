//! Takes paths apart, and shows them in a message.

use std::collections::BTreeSet;

use loopdex_git::Candidate;
use loopdex_secrets::one_line;

pub(crate) const STATE_FOLDER: &str = ".loop-agent";
const MOST_LISTED: usize = 10;
const LONGEST_SHOWN: usize = 200;

/// Every changed path, private ones included, once each and in order.
pub(crate) fn changed(candidate: &Candidate) -> BTreeSet<&str> {
    let public = candidate.changes.iter().map(|change| change.path.as_str());
    public.chain(candidate.private.iter().map(String::as_str)).collect()
}

/// The folder, with its final `/` unless it is the project, and the name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

pub(crate) fn lowercase_name(path: &str) -> String {
    split(path).1.to_ascii_lowercase()
}

pub(crate) fn is_outside(path: &str) -> bool {
    path.split('/').next() == Some("..")
}

/// A name can hold line breaks and terminal escapes.
pub(crate) fn shown(path: &str) -> String {
    format!("`{}`", one_line(path, LONGEST_SHOWN))
}

/// The first few items, and a count of the rest.
pub(crate) fn list(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let listed = items.by_ref().take(MOST_LISTED).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}
