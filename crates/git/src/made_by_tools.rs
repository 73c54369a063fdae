//! Recognises what tools put into a working tree: installed packages, caches and build output.

use std::collections::HashMap;
use std::path::Path;

use crate::path;

/// What an untracked folder is to a tool. None of these is ever part of a candidate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Made {
    /// Installed packages that work in any folder, and so can be copied.
    Packages,
    /// Installed packages that name their own folder, and so cannot.
    Virtualenv,
    /// A cache that notices by itself when it is out of date, and so is kept.
    Cache,
    /// Whatever else a tool leaves. It could mislead a command on another tree.
    Litter,
}

const BY_NAME: &[(Made, &[&str])] = &[
    (Made::Packages, &["node_modules", "bower_components", "__pypackages__", ".terraform"]),
    (Made::Virtualenv, &[".venv", ".pixi", "site-packages"]),
    (Made::Cache, &[".mypy_cache", ".ruff_cache", ".tox", ".nox", ".gradle", ".dart_tool"]),
    (Made::Cache, &[".stack-work", ".zig-cache", ".angular", ".turbo", ".parcel-cache"]),
    (Made::Cache, &[".pnpm-store"]),
    (Made::Litter, &["__pycache__", ".pytest_cache", ".hypothesis", ".ipynb_checkpoints"]),
    (Made::Litter, &[".eggs", ".next", ".nuxt", ".svelte-kit", ".sass-cache", ".nyc_output"]),
];
/// A folder's name, or none for any, and the file that shows it to be a tool's.
const BY_WITNESS: &[(Made, &str, &str)] = &[
    (Made::Virtualenv, "", "pyvenv.cfg"),
    (Made::Virtualenv, "", "conda-meta"),
    (Made::Packages, "vendor", "composer/installed.json"),
    (Made::Packages, "bundle", "../../vendor/bundle/ruby"),
    (Made::Packages, "deps", "../mix.exs"),
    (Made::Cache, "target", "../Cargo.toml"),
    (Made::Cache, "build", "../build.gradle"),
    (Made::Cache, "build", "../build.gradle.kts"),
    (Made::Cache, "_build", "../mix.exs"),
    (Made::Cache, ".build", "../Package.swift"),
    (Made::Litter, "target", "../pom.xml"),
    (Made::Cache, "", "CACHEDIR.TAG"),
];
const LITTER_FILES: &[&str] = &[".DS_Store", ".eslintcache", ".coverage"];
const LITTER_ENDINGS: &[&str] = &[".pyc", ".tsbuildinfo"];
/// What bundlers and compilers keep among installed packages.
const LITTER_AMONG_PACKAGES: &[&str] = &[".cache", ".tmp", ".vite", ".vite-temp"];

const OUTPUT_FOLDERS: &[&str] =
    &["build", "dist", "out", "obj", "target", "coverage", "htmlcov", "CMakeFiles"];
const OUTPUT_ENDINGS: &[&str] = &[".o", ".obj", ".class", ".js.map", ".css.map"];
/// Beside one of these, a folder with such a name is a build's.
const BUILD_FILES: &[&str] =
    &["package.json", "pyproject.toml", "setup.py", "CMakeLists.txt", "meson.build", "Makefile"];
/// The endings of sources, and of what is compiled from them under the same name.
const SOURCE_ENDINGS: &[&str] = &[".ts", ".tsx", ".mts", ".cts", ".coffee", ".scss"];
const COMPILED_ENDINGS: &[&str] = &[".js", ".mjs", ".cjs", ".d.ts", ".css"];
const GENERATED_ENDINGS: &[&str] = &[".ts", ".so", ".node", ".wasm", ".jar", "_pb2.py", ".pb.go"];

fn by_name(name: &str) -> Option<Made> {
    let listed = BY_NAME.iter().find(|(_, names)| names.contains(&name)).map(|(made, _)| *made);
    listed.or(name.ends_with(".egg-info").then_some(Made::Litter))
}

/// What an untracked folder is, if a tool made it.
pub(crate) fn folder_kind(folder: &Path) -> Option<Made> {
    let name = folder.file_name()?.to_str()?;
    let is_witnessed = |(_, usual, witness): &&(Made, &str, &str)| {
        (usual.is_empty() || *usual == name) && folder.join(witness).exists()
    };
    by_name(name).or_else(|| BY_WITNESS.iter().find(is_witnessed).map(|(made, ..)| *made))
}

/// A link that is named like a tool's folder counts too: it is how such a folder gets shared.
pub(crate) fn is_litter_file(path: &str) -> bool {
    let name = path::split(path).1;
    LITTER_FILES.contains(&name)
        || LITTER_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || by_name(name).is_some()
}

pub(crate) fn is_litter_among_packages(path: &Path) -> bool {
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
pub(crate) fn is_built_from_sources(path: &str) -> bool {
    let mut endings = COMPILED_ENDINGS.iter().chain(GENERATED_ENDINGS);
    let is_installers = path.split('/').any(|part| part.starts_with('.') && part != "..")
        || path::split(path).1.contains("version");
    !is_installers && (is_build_output(path) || endings.any(|ending| path.ends_with(ending)))
}

/// Whether an ignored file or folder is known to be a build's output.
pub(crate) fn is_known_output(location: &Path) -> bool {
    let name = location.file_name().unwrap_or_default().to_string_lossy();
    let has_build_file = || BUILD_FILES.iter().any(|file| location.with_file_name(file).exists());
    OUTPUT_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || OUTPUT_FOLDERS.contains(&&*name) && location.is_dir() && has_build_file()
        || location.join("CMakeCache.txt").exists()
}

/// The folders of the tracked sources that get compiled, by each source's name less its ending.
pub(crate) struct Sources<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Sources<'a> {
    pub(crate) fn among(tracked: impl Iterator<Item = &'a str>) -> Self {
        let mut folders: HashMap<_, Vec<_>> = HashMap::new();
        for path in tracked.filter(|path| !path.ends_with(".d.ts")) {
            if let Some(stem) = stem(path, SOURCE_ENDINGS) {
                folders.entry(stem).or_default().push(path::split(path).0);
            }
        }
        Self(folders)
    }

    /// Whether a file at or below the ignored `top` is compiled from one of them. It then lies
    /// beside its source, or in a folder of output that is apart from the sources.
    pub(crate) fn compile_to(&self, path: &str, top: &str) -> bool {
        let is_origin = |folder: &&str| {
            let is_apart = folder.is_empty() || !path::is_within(top, folder);
            *folder == path::split(path).0 || top != path && is_apart && !top.contains("generated")
        };
        let folders = stem(path, COMPILED_ENDINGS).and_then(|stem| self.0.get(stem));
        folders.is_some_and(|folders| folders.iter().any(is_origin))
    }
}

fn stem<'p>(path: &'p str, endings: &[&str]) -> Option<&'p str> {
    endings.iter().find_map(|ending| path::split(path).1.strip_suffix(ending))
}

/// Finds the tool's folder that a path lies in, and looks at each folder once.
pub(crate) struct ToolFolders<'a> {
    root: &'a Path,
    is_tracked: Box<dyn Fn(&str) -> bool + 'a>,
    known: HashMap<String, Option<Made>>,
}

impl<'a> ToolFolders<'a> {
    /// A folder in which git tracks anything is never a tool's.
    pub(crate) fn new(root: &'a Path, is_tracked: impl Fn(&str) -> bool + 'a) -> Self {
        Self { root, is_tracked: Box::new(is_tracked), known: HashMap::new() }
    }

    /// The outermost one above the path.
    pub(crate) fn around<'p>(&mut self, path: &'p str) -> Option<(&'p str, Made)> {
        path::parents(path).find_map(|folder| Some((folder, self.kind(folder)?)))
    }

    pub(crate) fn kind(&mut self, folder: &str) -> Option<Made> {
        if let Some(known) = self.known.get(folder) {
            return *known;
        }
        let location = self.root.join(path::to_os(folder));
        let kind = (!(self.is_tracked)(folder)).then(|| folder_kind(&location)).flatten();
        self.known.insert(folder.to_owned(), kind);
        kind
    }

    /// Whether an untracked file is a tool's.
    pub(crate) fn hold(&mut self, file: &str) -> bool {
        is_litter_file(file) || self.around(file).is_some()
    }
}
