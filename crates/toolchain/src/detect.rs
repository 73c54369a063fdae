//! Finds the commands with which a project installs, builds, lints and tests itself.

use std::fs;
use std::path::Path;

use crate::ecosystems::ALL;

/// Manifests are small. A larger file is not read.
const LARGEST_FILE: u64 = 16 << 20;

/// The files of a project, by their paths from its folder.
pub trait Files {
    /// A file's text.
    fn read(&self, path: &str) -> Option<String>;
    /// Whether there is such a file or folder.
    fn has(&self, path: &str) -> bool;
}

/// A project on disk.
pub struct Folder<'a>(pub &'a Path);

impl Files for Folder<'_> {
    fn read(&self, path: &str) -> Option<String> {
        let file = self.0.join(path);
        file.metadata().ok().filter(|found| found.is_file() && found.len() <= LARGEST_FILE)?;
        Some(String::from_utf8_lossy(&fs::read(file).ok()?).trim_start_matches('\u{feff}').into())
    }

    fn has(&self, path: &str) -> bool {
        self.0.join(path).exists()
    }
}

/// Commands that the project's files suggest. None has been run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Detected {
    /// Those that install dependencies.
    pub setup: Vec<String>,
    /// Those of `setup` that are needless where the user's own packages can be copied.
    pub copyable: Vec<String>,
    /// Those that build, lint or test in the way that the project has set up.
    pub checks: Vec<String>,
    /// Linters that come with the language, and that the project may never have passed.
    pub suggested: Vec<String>,
    /// Those that make a place of the project's own to install into, before `setup`.
    pub bootstrap: Vec<String>,
    /// The variables that lead to that place, as the `env` setting has them.
    pub env: Vec<(String, String)>,
}

/// Recognises the project's tools by the files in its own folder.
pub fn detect(project: &Path) -> Detected {
    let mut search = Search { files: Folder(project), found: Detected::default() };
    ALL.iter().for_each(|ecosystem| (ecosystem.detect)(&mut search));
    search.found
}

pub(crate) struct Search<'a> {
    pub(crate) files: Folder<'a>,
    pub(crate) found: Detected,
}

impl Search<'_> {
    pub(crate) fn has(&self, file: &str) -> bool {
        self.files.has(file)
    }

    pub(crate) fn has_any(&self, files: &[&str]) -> bool {
        files.iter().any(|file| self.has(file))
    }

    pub(crate) fn mentions(&self, file: &str, text: &str) -> bool {
        self.files.read(file).is_some_and(|whole| whole.contains(text))
    }

    /// The paths in the project's folder and its usual folders of tests that fit a pattern.
    pub(crate) fn tests_like(&self, patterns: &[&str]) -> Vec<String> {
        let paths_in = |folder: &'static str| {
            let entries = fs::read_dir(self.files.0.join(folder)).into_iter().flatten().flatten();
            entries.filter_map(move |entry| Some(folder.to_owned() + entry.file_name().to_str()?))
        };
        let paths = ["", "tests/", "test/"].into_iter().flat_map(paths_in);
        let mut found: Vec<_> =
            paths.filter(|path| crate::pattern::matches_any_path(patterns, path)).collect();
        found.sort();
        found
    }

    pub(crate) fn install(&mut self, command: impl Into<String>) {
        self.found.setup.push(command.into());
    }

    pub(crate) fn check(&mut self, command: impl Into<String>) {
        self.found.checks.push(command.into());
    }
}
