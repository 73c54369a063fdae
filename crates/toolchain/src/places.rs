//! Where tools keep things in the user's home. A path starts at `~` or at a variable.

use crate::ecosystems::ALL;

/// One ecosystem's places.
pub struct Places {
    /// The variables that move a tool's folder, and where each points when it is not set.
    pub movable: &'static [(&'static str, &'static str)],
    /// Toolchains and version managers, which programs find through the home folder.
    pub toolchains: &'static [&'static str],
    /// What tools look for in every folder above a project. A tool that finds one and cannot read
    /// it gives up.
    pub found_from_below: &'static [&'static str],
    /// The variables that list folders of programs and libraries.
    pub search_paths: &'static [&'static str],
    /// What the user has downloaded.
    pub downloads: &'static [Downloads],
    /// Settings that may have credentials among their mirrors. A folder stands for its files.
    pub settings: &'static [&'static str],
    /// What `setup` needs in order to fetch private packages.
    pub logins: &'static [&'static str],
    /// Folders that many programs share, or that hold a login beside a `bin`.
    pub shared: &'static [&'static str],
    /// The caches that a build writes, each with a program that uses it.
    pub caches: &'static [(&'static str, &'static str)],
}

impl Places {
    pub(crate) const NONE: Self = Self {
        movable: &[],
        toolchains: &[],
        found_from_below: &[],
        search_paths: &[],
        downloads: &[],
        settings: &[],
        logins: &[],
        shared: &[],
        caches: &[],
    };
}

/// A folder of downloads. A command's own home links to it piece by piece, so that it can add to it.
#[derive(Clone, Copy)]
pub struct Downloads {
    /// Where it is.
    pub pattern: &'static str,
    /// How far below it the pieces lie.
    pub depth: usize,
    /// A file without which a project has no use for it.
    pub manifest: &'static str,
    /// Whether the tool rewrites the pieces, which must then be copies.
    pub is_rewritten: bool,
}

impl Downloads {
    /// The depth at which every file is a piece.
    pub const EACH_FILE: usize = usize::MAX;

    pub(crate) const fn new(pattern: &'static str, depth: usize, manifest: &'static str) -> Self {
        Self { pattern, depth, manifest, is_rewritten: false }
    }
}

/// One kind of place, over all ecosystems.
pub fn places<T: Copy>(kind: fn(&Places) -> &'static [T]) -> Vec<T> {
    ALL.iter().flat_map(|ecosystem| kind(&ecosystem.places)).copied().collect()
}
