//! The commands with which a project installs, builds, lints and tests itself.

use std::fs;
use std::path::Path;

use super::tools::TOOLS;
use crate::found::Document;

/// Commands that the project's files suggest. None has been run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Detected {
    /// Those that install dependencies.
    pub setup: Vec<String>,
    /// Those that build, lint or test.
    pub checks: Vec<String>,
    /// Those that make a place of the project's own to install into, before `setup`.
    pub bootstrap: Vec<String>,
    /// The variables that lead to that place, as the `env` setting has them.
    pub env: Vec<(String, String)>,
}

/// Recognises the project's tools by the files in its own folder.
pub fn detect_commands(project: &Path) -> Detected {
    let mut search = Search { project, found: Detected::default() };
    let mut families = Vec::new();
    for tool in TOOLS {
        if !families.contains(&tool.family) && (tool.is_used)(&search) {
            families.push(tool.family);
            (tool.describe)(&mut search);
        }
    }
    search.found
}

pub(super) struct Search<'a> {
    project: &'a Path,
    pub(super) found: Detected,
}

impl Search<'_> {
    pub(super) fn has(&self, file: &str) -> bool {
        self.project.join(file).is_file()
    }

    pub(super) fn has_any(&self, files: &[&str]) -> bool {
        files.iter().any(|file| self.has(file))
    }

    pub(super) fn document(&self, file: &str) -> Option<Document> {
        self.has(file).then(|| Document::read(&self.project.join(file)).ok())?
    }

    pub(super) fn mentions(&self, file: &str, text: &str) -> bool {
        self.document(file).is_some_and(|document| document.text.contains(text))
    }

    pub(super) fn names_in(&self, folder: &str) -> impl Iterator<Item = String> {
        let entries = fs::read_dir(self.project.join(folder)).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok())
    }

    pub(super) fn install(&mut self, command: impl Into<String>) {
        self.found.setup.push(command.into());
    }

    pub(super) fn check(&mut self, command: impl Into<String>) {
        self.found.checks.push(command.into());
    }
}
