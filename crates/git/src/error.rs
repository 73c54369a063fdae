//! What can go wrong between loopdex and git.

use std::io;
use std::path::{Path, PathBuf};

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// A failure, whose message names the cause and the fix.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No repository holds the project.
    #[error("{} is not in a git repository; run `git init` there", .0.display())]
    NotARepository(PathBuf),
    /// The repository, or a request, is one that cannot work.
    #[error("{cause}; {fix}")]
    Refused {
        /// What is the matter.
        cause: String,
        /// What the user can do.
        fix: String,
    },
    /// The `git` program failed.
    #[error("`git {command}` failed: {message}")]
    Git {
        /// The subcommand.
        command: String,
        /// What it said, not redacted.
        message: String,
    },
    /// An object is missing or damaged.
    #[error("cannot use git's objects: {0}; check the repository with `git fsck`")]
    Object(String),
    /// The file system failed.
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        /// What was being done.
        action: &'static str,
        /// To which file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The supervisor failed.
    #[error(transparent)]
    Process(#[from] loopdex_process::Error),
}

impl Error {
    pub(crate) fn refused(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Refused { cause: cause.into(), fix: fix.into() }
    }

    pub(crate) fn unborn() -> Self {
        Self::refused(
            "the branch has no commit yet to start a worktree or a branch from",
            "make a first commit",
        )
    }

    pub(crate) fn library(error: git2::Error) -> Self {
        Self::Object(error.message().to_owned())
    }
}

/// Says what an I/O error was about.
pub(crate) trait Doing<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { action, path: path.into(), source })
    }
}
