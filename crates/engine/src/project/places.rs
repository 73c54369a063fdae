//! Where a project's workspaces are kept, and where `--worktree --no-commit` leaves its work.
//!
//! Both lie outside the checkout. Inside it, Node, cargo and Go would climb out to the checkout's
//! packages, and the user's own tools would find a second copy of every test.

use std::fs;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use loopdex_git::{Oid, Repo};

use crate::digest::digest;
use crate::error::refuse;
use crate::{Error, Project, Result};

const WORKSPACES: &str = "loopdex-workspaces";
const UNCOMMITTED: &str = "uncommitted";

/// Which of a project's sets of workspaces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tenure {
    /// Kept from run to run.
    Kept,
    /// Made for one command that may run beside a run, such as `audit`.
    Scratch,
    /// Kept from one `check` to the next, which may run beside a run.
    Check,
}

impl Project {
    /// Tells this project from others, in letters that no search path or script trips over.
    fn folder_name(&self) -> String {
        let name = self.dir().file_name().unwrap_or_default().to_string_lossy();
        let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
        format!("{name}-{:.12}", digest(self.dir().as_os_str().as_encoded_bytes()))
    }

    /// The folder of this project's workspaces. It may not exist yet.
    pub(crate) fn workspaces(&self, repo: &Repo, tenure: Tenure) -> Result<PathBuf> {
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let top = match &self.settings().workspace_dir {
            Some(chosen) => match (chosen.strip_prefix("~"), home) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => self.dir().join(chosen),
            },
            None => match home.filter(|home| suits_workspaces(home, repo.root())) {
                Some(home) => home.join(WORKSPACES),
                None => own_temporary_folder()?,
            },
        };
        if real(&top).starts_with(repo.root()) {
            refuse!(
                "workspaces cannot lie in the checkout, where {} is; set `workspace_dir` to a folder outside it",
                top.display()
            );
        }
        let suffix = match tenure {
            Tenure::Kept => "",
            Tenure::Scratch => "-scratch",
            Tenure::Check => "-check",
        };
        Ok(real(&top).join(self.folder_name() + suffix))
    }

    /// Holds the work of `--worktree --no-commit`, and the worktrees of earlier releases.
    pub(crate) fn data_folder(&self) -> Option<PathBuf> {
        let data = super::user_folder("XDG_DATA_HOME", ".local/share")?;
        Some(real(&data).join("loopdex").join(self.folder_name()))
    }

    /// The link by which the user finds the work of `--worktree --no-commit`.
    pub(crate) fn uncommitted_work(&self) -> PathBuf {
        self.layout().worktrees().join(UNCOMMITTED)
    }

    /// Whether that work is still there.
    pub(crate) fn has_uncommitted_work(&self) -> bool {
        self.uncommitted_work().exists()
    }

    /// The worktree that holds it, which is made at `commit` if need be.
    pub(crate) fn uncommitted_worktree(&self, repo: &Repo, commit: Option<&Oid>) -> Result<Repo> {
        let link = self.uncommitted_work();
        if let Ok(folder) = link.canonicalize() {
            return Ok(repo.worktree(&folder, commit)?);
        }
        let Some(folder) = self.data_folder().map(|data| data.join("worktrees").join(UNCOMMITTED))
        else {
            refuse!(
                "HOME is not set, so there is nowhere to leave the work; set it, or XDG_DATA_HOME"
            )
        };
        let worktree = repo.worktree(&folder, commit)?;
        let _ = fs::remove_file(&link);
        fs::create_dir_all(self.layout().worktrees())
            .and_then(|()| std::os::unix::fs::symlink(folder, &link))
            .map_err(Error::io("create", &link))?;
        Ok(worktree)
    }
}

/// Some programs hide all that lies below a folder whose name starts with a dot.
fn suits_workspaces(home: &Path, checkout: &Path) -> bool {
    !home.starts_with(checkout)
        && !home.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))
        && rustix::fs::access(home, rustix::fs::Access::WRITE_OK).is_ok()
}

fn own_temporary_folder() -> Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let folder = PathBuf::from(format!("/var/tmp/{WORKSPACES}-{user}"));
    let _ = fs::DirBuilder::new().mode(0o700).create(&folder);
    if !folder.symlink_metadata().is_ok_and(|found| found.is_dir() && found.uid() == user) {
        refuse!(
            "neither your home nor {} can hold workspaces; set `workspace_dir`",
            folder.display()
        );
    }
    Ok(folder)
}

/// Resolves links as far as the path exists.
fn real(path: &Path) -> PathBuf {
    let resolve =
        |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.into()).components().collect()
}
