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

pub(crate) fn between(old: &[&str], new: &[&str]) -> Vec<Hunk> {
    if old.len() + new.len() > MOST_LINES * 2 {
        return Vec::new();
    }
    let bare = |lines: &[&str]| -> Vec<String> {
        let counts = |character: &char| !character.is_whitespace();
        lines
            .iter()
            .map(|line| line.chars().filter(counts).collect::<String>().replace('\'', "\""))
            .collect()
    };
    let (old, new) = (bare(old), bare(new));
    let steps = capture_diff_slices(Algorithm::Patience, &old, &new);
    let hunks = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
    let hunks = hunks.map(|step| Hunk { old: step.old_range(), new: step.new_range() });
    hunks.filter(|hunk| old[hunk.old.clone()].concat() != new[hunk.new.clone()].concat()).collect()
}
