//! Where two versions of a text differ by more than spacing.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Longer files are generated, and slow to compare.
const MOST_LINES: usize = 20_000;

/// Lines, counted from 0.
#[derive(Debug, Clone)]
pub(crate) struct Hunk {
    pub(crate) old: Range<usize>,
    pub(crate) new: Range<usize>,
}

pub(crate) fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// Without what a formatter changes.
pub(crate) fn bare(text: &str) -> String {
    text.split_whitespace().collect::<String>().replace('\'', "\"")
}

pub(crate) fn between(old: &[&str], new: &[&str]) -> Vec<Hunk> {
    if old.len() + new.len() > MOST_LINES * 2 {
        return Vec::new();
    }
    let [old, new] =
        [old, new].map(|lines| lines.iter().map(|line| bare(line)).collect::<Vec<_>>());
    let steps = capture_diff_slices(Algorithm::Patience, &old, &new);
    let hunks = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
    let hunks = hunks.map(|step| Hunk { old: step.old_range(), new: step.new_range() });
    let joined =
        |lines: &[String]| lines.concat().replace(",)", ")").replace(",]", "]").replace(",}", "}");
    hunks.filter(|hunk| joined(&old[hunk.old.clone()]) != joined(&new[hunk.new.clone()])).collect()
}
