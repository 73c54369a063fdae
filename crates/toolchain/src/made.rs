//! Recognises what tools put into a working tree: installed packages, caches and build output.

use std::path::Path;

use crate::ecosystems::ALL;
use crate::pattern::{matches, matches_any_path, name_of};

/// What an untracked folder is to a tool. None of these is ever part of a candidate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Made {
    /// Installed packages that work in any folder, and so can be copied.
    Packages,
    /// Installed packages that name their own folder, and so cannot.
    Virtualenv,
    /// A cache that notices by itself when it is out of date, and so is kept.
    Cache,
    /// A build that keeps what its sources no longer have, and so holds for one tree alone.
    Output,
    /// Whatever else a tool leaves. It could mislead a command on another tree.
    Litter,
}

const OUTPUT_FOLDERS: &[&str] =
    &["build", "dist", "out", "obj", "target", "coverage", "htmlcov", "CMakeFiles"];
const OUTPUT_ENDINGS: &[&str] = &[".o", ".obj", ".class", ".js.map", ".css.map"];
const GENERATED_ENDINGS: &[&str] =
    &[".js", ".mjs", ".cjs", ".css", ".ts", ".so", ".node", ".wasm", ".jar", "_pb2.py", ".pb.go"];
/// What bundlers and compilers keep among installed packages.
const LITTER_AMONG_PACKAGES: &[&str] = &[".cache", ".tmp", ".vite", ".vite-temp"];

fn folders() -> impl Iterator<Item = &'static (Made, &'static str, &'static str)> {
    ALL.iter().flat_map(|ecosystem| ecosystem.folders)
}

fn by_name(name: &str) -> Option<Made> {
    let mut plain = folders().filter(|(.., witness)| witness.is_empty());
    plain.find(|(_, pattern, _)| matches(pattern, name)).map(|(made, ..)| *made)
}

/// What an untracked folder is, if a tool made it.
pub fn folder_kind(folder: &Path) -> Option<Made> {
    let name = folder.file_name()?.to_str()?;
    let is_witnessed = |(_, pattern, witness): &&(Made, &str, &str)| {
        matches(pattern, name) && folder.join(witness).exists()
    };
    by_name(name).or_else(|| folders().find(is_witnessed).map(|(made, ..)| *made))
}

/// Whether some tool gives its folder this name.
pub fn is_tools_folder(name: &str) -> bool {
    folders().any(|(_, pattern, _)| *pattern == name)
}

/// Whether an untracked file is a tool's. A link that is named like a tool's folder counts too,
/// since that is how such a folder gets shared.
pub fn is_litter_file(path: &str) -> bool {
    ALL.iter().any(|ecosystem| matches_any_path(ecosystem.litter, path))
        || by_name(name_of(path)).is_some()
}

/// Whether it lies among installed packages, and is no package.
pub fn is_litter_among_packages(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with("node_modules"))
        && LITTER_AMONG_PACKAGES.iter().any(|name| path.ends_with(name))
}

/// Whether an ignored path looks like a build's output, judging by its names alone.
pub fn is_build_output(path: &str) -> bool {
    path.split('/').any(|part| OUTPUT_FOLDERS.contains(&part))
        || OUTPUT_ENDINGS.iter().any(|ending| path.ends_with(ending))
}

/// Whether a file that `setup` wrote is likely to change with the project's sources. Installers keep
/// their own files under hidden names, and some write the project's version.
pub fn is_built_from_sources(path: &str) -> bool {
    let is_installers = path.split('/').any(|part| part.starts_with('.') && part != "..")
        || name_of(path).contains("version");
    let is_generated = GENERATED_ENDINGS.iter().any(|ending| path.ends_with(ending));
    !is_installers && (is_build_output(path) || is_generated)
}

/// Whether an ignored file or folder is known to be a build's output.
pub fn is_known_output(location: &Path) -> bool {
    let name = location.file_name().unwrap_or_default().to_string_lossy();
    let mut build_files = ALL.iter().flat_map(|ecosystem| ecosystem.build_files);
    OUTPUT_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || OUTPUT_FOLDERS.contains(&&*name)
            && location.is_dir()
            && build_files.any(|file| location.with_file_name(file).exists())
        || location.join("CMakeCache.txt").exists()
}
