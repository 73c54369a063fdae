//! Reads the files that one attempt left.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::Layout;

/// More than any file that loopdex writes there.
const MAX_BYTES: u64 = 32 << 20;

/// The folder `evidence/loop-N`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Evidence {
    path: PathBuf,
}

impl Evidence {
    /// The name of the page that says what happened and why.
    pub const SUMMARY: &str = "summary.md";
    /// The name of the candidate's diff.
    pub const DIFF: &str = "diff.patch";

    /// An attempt's evidence in `.loop-agent/`, or in an export.
    pub fn under(state: &Path, attempt: u64) -> Self {
        Self { path: state.join(format!("evidence/loop-{attempt}")) }
    }

    /// An attempt's folder, relative to the project.
    pub fn relative(attempt: u64) -> String {
        format!("{}/evidence/loop-{attempt}", Layout::FOLDER)
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The names of its plain files: the summary, then the rest in the order of the steps.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        let plain = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
        let mut names: Vec<_> =
            plain.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort_by_key(|name| (name != Self::SUMMARY, name.clone()));
        names
    }

    /// The text of one of its plain files. A name is never taken for a path, nor a link followed.
    pub fn read(&self, name: &str) -> Option<String> {
        let path = self.path.join(name);
        let plain = !name.contains('/')
            && fs::symlink_metadata(&self.path).ok()?.is_dir()
            && fs::symlink_metadata(&path).ok()?.is_file();
        let mut bytes = Vec::new();
        plain.then(|| File::open(path))?.ok()?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_files_of_the_folder_are_served() {
        let state = tempfile::tempdir().unwrap();
        let evidence = Evidence::under(state.path(), 1);
        fs::create_dir_all(evidence.path()).unwrap();
        fs::write(state.path().join("other"), "private").unwrap();
        std::os::unix::fs::symlink("../../other", evidence.path().join("link")).unwrap();
        for name in ["01-plan.md", "summary.md"] {
            fs::write(evidence.path().join(name), name).unwrap();
        }
        assert_eq!(evidence.files(), ["summary.md", "01-plan.md"]);
        assert_eq!(evidence.read("summary.md").as_deref(), Some("summary.md"));
        for name in ["../../other", "link", "..", ""] {
            assert_eq!(evidence.read(name), None, "{name}");
        }
    }
}
