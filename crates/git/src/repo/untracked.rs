//! The checkout's untracked files, chosen by pattern.

use std::path::Path;

use super::Repo;
use crate::{Error, Result, disk, path};

impl Repo {
    pub(crate) fn untracked(&self, patterns: &[String], only: &[&str]) -> Result<Vec<String>> {
        if patterns.is_empty() {
            return Ok(Vec::new());
        }
        let mut git = self.site().git().args(["ls-files", "--others", "-z"]).args(only).arg("--");
        for pattern in patterns {
            let rooted =
                path::from_project(self.prefix(), pattern).filter(|rooted| !rooted.is_empty());
            let rooted = rooted.ok_or_else(|| {
                Error::refused(
                    format!("`worktree.copy` has {pattern:?}"),
                    "name files or folders inside the repository",
                )
            })?;
            git = git.name(&format!(":(glob){rooted}")).name(&format!(":(glob){rooted}/**"));
        }
        Ok(path::from_list(&git.bytes()?).collect())
    }

    /// The checkout's ignored files that match, relative to the project.
    pub fn ignored(&self, patterns: &[String]) -> Result<Vec<String>> {
        Ok(self.show(self.untracked(patterns, &["--ignored", "--exclude-standard"])?))
    }

    /// Copies the untracked files that match into an [exported](Self::export_commit) commit, where
    /// it has their folder and not them.
    pub fn copy_untracked(&self, patterns: &[String], root: &Path) -> Result<()> {
        for path in self.untracked(patterns, &[])? {
            let twin = root.join(path::to_os(&path));
            let has_folder = twin
                .parent()
                .is_some_and(|folder| folder.canonicalize().is_ok_and(|real| real == folder));
            if has_folder && disk::lstat(&twin).is_none() && !path.ends_with('/') {
                disk::copy(&self.site().file(&path), &twin)?;
            }
        }
        Ok(())
    }
}
