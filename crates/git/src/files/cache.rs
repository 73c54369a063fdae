//! Recognises dependency and cache folders, which are invisible unless git tracks something in them.

use std::path::Path;

use crate::path;
use crate::site::Site;

/// Folders that are caches by their name alone.
const FOLDERS: &[&str] = &[
    "node_modules",
    "bower_components",
    "__pycache__",
    "__pypackages__",
    "site-packages",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".ipynb_checkpoints",
    ".tox",
    ".nox",
    ".eggs",
    ".venv",
    ".pixi",
    ".gradle",
    ".terraform",
    ".dart_tool",
    ".stack-work",
    ".zig-cache",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".angular",
    ".turbo",
    ".parcel-cache",
    ".sass-cache",
    ".nyc_output",
    ".pnpm-store",
];
/// A folder that holds one of these is a cache, whatever its name.
pub(super) const MARKERS: &[&str] = &["pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"];
/// Folders with an everyday name, and the file that shows them to be a tool's.
const WITNESSED: &[(&str, &str)] = &[
    ("target", "../Cargo.toml"),
    ("target", "../pom.xml"),
    ("build", "../build.gradle"),
    ("build", "../build.gradle.kts"),
    ("vendor", "composer/installed.json"),
    ("bundle", "../../vendor/bundle/ruby"),
    ("_build", "../mix.exs"),
    ("deps", "../mix.exs"),
    (".build", "../Package.swift"),
];
/// The caches that hold installed packages, by their name or by a file in them.
const DEPENDENCY_FOLDERS: &[&str] = &[
    "node_modules",
    "bower_components",
    "__pypackages__",
    "site-packages",
    ".venv",
    ".pixi",
    "vendor",
    "bundle",
    "deps",
];
const DEPENDENCY_MARKERS: &[&str] = &["pyvenv.cfg", "conda-meta"];
const FILES: &[&str] = &[".DS_Store", ".eslintcache", ".coverage"];
const FILE_ENDINGS: &[&str] = &[".pyc", ".tsbuildinfo"];

fn is_cache_name(name: &str) -> bool {
    FOLDERS.contains(&name) || name.ends_with(".egg-info")
}

/// Whether a path is a well-known cache or lies in one, judging by its names alone.
pub fn is_cache_path(path: &str) -> bool {
    path.split('/').any(is_cache_name) || is_cache_file(path)
}

/// A link named like a cache folder counts too: it is how a cache gets shared.
pub(super) fn is_cache_file(path: &str) -> bool {
    let name = path::split(path).1;
    FILES.contains(&name)
        || FILE_ENDINGS.iter().any(|end| name.ends_with(end))
        || FOLDERS.contains(&name)
        || is_editors(name)
}

/// What vim and Emacs keep beside a file that the user has open.
fn is_editors(name: &str) -> bool {
    let is_swap =
        name.starts_with('.') && [".swp", ".swo", ".swx"].iter().any(|end| name.ends_with(end));
    is_swap
        || name.starts_with(".#")
        || name.ends_with('~')
        || name.starts_with('#') && name.ends_with('#')
}

pub(super) fn is_cache_folder(folder: &Path, name: &str) -> bool {
    is_cache_name(name)
        || MARKERS.iter().any(|marker| folder.join(marker).exists())
        || WITNESSED.iter().any(|(usual, witness)| name == *usual && folder.join(witness).exists())
}

/// Whether a cache holds installed packages.
pub(crate) fn is_dependency_folder(cache: &Path) -> bool {
    DEPENDENCY_FOLDERS.iter().any(|name| cache.ends_with(name))
        || DEPENDENCY_MARKERS.iter().any(|marker| cache.join(marker).exists())
}

/// Whether an untracked path is a cache, or lies in one that `is_tracked` disowns.
pub(crate) fn lies_in_cache(site: &Site, path: &str, is_tracked: impl Fn(&str) -> bool) -> bool {
    let is_cache = |folder: &str| {
        !is_tracked(folder) && is_cache_folder(&site.file(folder), path::split(folder).1)
    };
    is_cache_file(path) || path::parents(path).any(is_cache)
}
