//! Finds the tools' folders in a working tree, and the files that are compiled from its sources.

use std::collections::HashMap;
use std::path::Path;

use loopdex_toolchain::{Made, folder_kind, is_litter_file};

use crate::path;

/// The endings of sources, and of what is compiled from them under the same name.
const SOURCE_ENDINGS: &[&str] = &[".ts", ".tsx", ".mts", ".cts", ".coffee", ".scss"];
const COMPILED_ENDINGS: &[&str] = &[".js", ".mjs", ".cjs", ".d.ts", ".css"];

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

    /// Finds the outermost tool's folder, such as `node_modules`, that holds `path`.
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
