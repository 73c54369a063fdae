//! Gets results test by test without changing a command: through variables, and reports on disk.

use std::fs;
use std::path::{Path, PathBuf};

use crate::ecosystems::ALL;
use crate::{Files, Folder, Tally};

/// Variables that keep an installer from updating its lock file, which is part of an agent's work.
pub const NOT_FOR_AGENTS: &[&str] = &["UV_FROZEN"];
/// A larger report is not read, and the printed summary stands.
const LARGEST_REPORT: u64 = 64 << 20;

/// What one command runs with.
#[derive(Debug, Default)]
pub struct Harness {
    /// More variables for it.
    pub variables: Vec<(String, String)>,
    /// The files and folders of JUnit reports, each with the index of its ecosystem.
    reports: Vec<(usize, PathBuf)>,
}

/// What an ecosystem knows of the command, and where it says what it needs.
pub(crate) struct Preparation<'a> {
    pub(crate) command: &'a str,
    pub(crate) project: Folder<'a>,
    /// A folder that the command may write, and that is no part of the project.
    pub(crate) scratch: &'a Path,
    inherited: &'a dyn Fn(&str) -> Option<String>,
    ecosystem: usize,
    harness: Harness,
}

impl Harness {
    /// Removes the last command's reports, so that none is read twice and no build finds its tests
    /// up to date. `inherited` gives the variables that the command would have anyway.
    pub fn new(
        command: &str,
        project: &Path,
        scratch: &Path,
        inherited: &dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let (project, harness) = (Folder(project), Self::default());
        let mut preparation =
            Preparation { command, project, scratch, inherited, ecosystem: 0, harness };
        for (index, ecosystem) in ALL.iter().enumerate() {
            preparation.ecosystem = index;
            (ecosystem.prepare)(&mut preparation);
        }
        preparation.harness.files().for_each(|(_, file)| drop(fs::remove_file(file)));
        preparation.harness
    }

    /// Adds what the command has reported on disk.
    pub fn read_reports(&self, tally: &mut Tally) {
        let is_small =
            |file: &Path| file.metadata().is_ok_and(|found| found.len() <= LARGEST_REPORT);
        for (ecosystem, file) in self.files().filter(|(_, file)| is_small(file)) {
            let report = fs::read(file).unwrap_or_default();
            tally.read_report(ecosystem, &String::from_utf8_lossy(&report));
        }
    }

    /// No link is followed, since the code under test could have planted it.
    fn files(&self) -> impl Iterator<Item = (usize, PathBuf)> {
        self.reports.iter().flat_map(|(ecosystem, place)| {
            let is_direct = place.canonicalize().is_ok_and(|real| real == *place);
            let entries = walkdir::WalkDir::new(place).max_depth(2).into_iter().flatten();
            let files = entries.filter(move |entry| is_direct && entry.file_type().is_file());
            files
                .map(|entry| (*ecosystem, entry.into_path()))
                .filter(|(_, file)| file.extension().is_some_and(|ending| ending == "xml"))
        })
    }
}

impl Preparation<'_> {
    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        (self.inherited)(name).filter(|value| !value.is_empty())
    }

    pub(crate) fn mentions(&self, file: &str, text: &str) -> bool {
        self.project.read(file).is_some_and(|whole| whole.contains(text))
    }

    pub(crate) fn set(&mut self, name: &str, value: String) {
        self.harness.variables.push((name.into(), value));
    }

    pub(crate) fn expect_reports(&mut self, place: PathBuf) {
        self.harness.reports.push((self.ecosystem, place));
    }
}
