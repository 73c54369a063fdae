//! What can go wrong on loopdex's side. An agent that fails is a [`Failure`](crate::Failure).

use std::io;
use std::path::PathBuf;

/// This crate's result.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault of the supervisor or of a file that loopdex needs.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The supervisor failed.
    #[error(transparent)]
    Process(#[from] loopdex_process::Error),
    /// A call's temporary files could not be written.
    #[error("cannot write an agent's temporary files: {0}; set TMPDIR to a folder with room")]
    Scratch(#[source] io::Error),
    /// A file of the repository's agent configuration could not be read.
    #[error("cannot read {}: {source}; make it readable or remove it", path.display())]
    Config {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The repository's agent configuration is more than anyone could review.
    #[error(
        "the agent configuration is too large to review, at {}: the limit is {limit}; move what is \
         not configuration out of that folder",
        path.display()
    )]
    ConfigTooLarge {
        /// Where the limit was reached.
        path: PathBuf,
        /// Which limit.
        limit: String,
    },
}
