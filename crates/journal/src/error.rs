//! What can go wrong in reading or writing the record.

use std::io;
use std::path::{Path, PathBuf};

/// A failure of the journal.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error("cannot {action} {}: {source}; {}", path.display(), remedy(source))]
    Io {
        /// What was being done.
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// A later release wrote the journal.
    #[error("{} has events of format version {found}, which this loopdex cannot read; upgrade loopdex", path.display())]
    Newer {
        /// The journal.
        path: PathBuf,
        /// The version that it holds.
        found: u32,
    },
    /// Another run holds the lock.
    #[error(
        "another loopdex run is working in this checkout; watch it with `loopdex status`, or end it \
         with `loopdex stop`"
    )]
    Running,
    /// The state folder leads somewhere else.
    #[error("{} is a link or a file where loopdex needs a folder of its own; remove it", path.display())]
    NotAFolder {
        /// What is in the way.
        path: PathBuf,
    },
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.into(), source }
    }
}

fn remedy(source: &io::Error) -> &'static str {
    match source.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            "free some disk space, then run the same command again"
        }
        _ => "check the path and its permissions, then run the same command again",
    }
}
