//! What can go wrong in starting, confining or ending a child.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use crate::Backend;

/// A failure of the supervisor or the sandbox. A child that fails is an [`Ending`](crate::Ending).
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no such program.
    #[error("cannot find the program `{program}`; install it, or add its folder to PATH")]
    NotFound {
        /// The program, as given.
        program: String,
    },
    /// The working folder is missing.
    #[error("cannot run `{program}` in {}, which is not a folder; create it or correct the path", folder.display())]
    NoFolder {
        /// The program, as given.
        program: String,
        /// The working folder.
        folder: PathBuf,
    },
    /// The system refused to start the program.
    #[error("cannot start `{program}`: {source}{}", remedy(source))]
    Start {
        /// The program, as given.
        program: String,
        /// The system's reason.
        source: io::Error,
    },
    /// A pipe or file of the supervisor failed.
    #[error("cannot {action}: {source}")]
    Io {
        /// What was being done.
        action: String,
        /// The system's reason.
        source: io::Error,
    },
    /// Part of the tree survived SIGKILL.
    #[error(
        "a process started by `{program}` could not be ended: it runs as another user or waits on a \
         stuck device; end it yourself, then run again"
    )]
    Survivors {
        /// The program, as given.
        program: String,
    },
    /// Children of an earlier run still hold the state folder.
    #[error("processes of an earlier run still hold {}; wait for them or end them, then run again", lock.display())]
    EarlierRun {
        /// The file that they hold open.
        lock: PathBuf,
    },
    /// A container may still be running.
    #[error(
        "cannot remove a container: {reason}; make `{engine} rm --force {name}` work, then run again"
    )]
    Container {
        /// `docker` or `podman`.
        engine: &'static str,
        /// The container's name.
        name: String,
        /// The engine's reason.
        reason: String,
    },
    /// The sandbox cannot work as configured.
    #[error("the {backend} sandbox cannot start: {reason}; {remedy}")]
    Sandbox {
        /// The backend's name in the settings.
        backend: &'static str,
        /// What went wrong.
        reason: String,
        /// What the user can do.
        remedy: String,
    },
}

impl Error {
    pub(crate) fn sandbox(
        backend: Backend,
        reason: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self::Sandbox { backend: backend.name(), reason: reason.into(), remedy: remedy.into() }
    }

    /// Tells apart the causes that the system reports alike, as "no such file".
    pub(crate) fn starting(program: &OsStr, cwd: Option<&Path>, source: io::Error) -> Self {
        let program = program.to_string_lossy().into_owned();
        match cwd {
            Some(folder) if !folder.is_dir() => Self::NoFolder { program, folder: folder.into() },
            _ if source.kind() == io::ErrorKind::NotFound => Self::NotFound { program },
            _ => Self::Start { program, source },
        }
    }

    pub(crate) fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io { action: action.into(), source }
    }
}

fn remedy(source: &io::Error) -> &'static str {
    match source.kind() {
        io::ErrorKind::PermissionDenied => "; make it executable with `chmod +x`",
        io::ErrorKind::ArgumentListTooLong => "; pass long text in a file or on standard input",
        io::ErrorKind::InvalidInput => "; remove NUL bytes from its arguments and environment",
        _ => "",
    }
}
