//! Why a command could not start or go on.

use std::io;
use std::path::{Path, PathBuf};

use loopdex_backlog::Problems;

/// The result of a command.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of the engine. Each message names the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the other crates' errors speak for themselves")]
pub enum Error {
    /// The backlog or the settings are wrong.
    #[error(transparent)]
    Problems(#[from] Problems),
    /// There is no backlog.
    #[error(
        "there is no backlog at {}; draft one with `loopdex init`, bring one in with `loopdex \
         import`, or start one with `loopdex task add`",
        path.display()
    )]
    NoBacklog { path: PathBuf },
    /// What was asked for cannot be done as things stand.
    #[error("{0}")]
    Refused(String),
    /// A provider's limit is in the way.
    #[error("{0}")]
    Limit(String),
    /// A file could not be read or written.
    #[error("cannot {action} {}: {source}; check the path, its permissions and the free disk space", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error(transparent)]
    Agent(#[from] loopdex_agent::Error),
    #[error(transparent)]
    Edit(#[from] loopdex_backlog::EditError),
    #[error(transparent)]
    Git(#[from] loopdex_git::Error),
    #[error(transparent)]
    Import(#[from] loopdex_import::Error),
    #[error(transparent)]
    Journal(#[from] loopdex_journal::Error),
    #[error(transparent)]
    Process(#[from] loopdex_process::Error),
    #[error(transparent)]
    Template(#[from] loopdex_agent::TemplateError),
    #[error(transparent)]
    Verify(#[from] loopdex_verify::Error),
}

impl Error {
    /// The exit code that stands for it.
    pub fn exit_code(&self) -> u8 {
        if matches!(self, Self::Limit(_)) { 2 } else { 3 }
    }

    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.into(), source }
    }

    pub(crate) fn unknown_task(id: &str) -> Self {
        Self::Refused(format!("the backlog has no task `{id}`; `loopdex status` lists the ids"))
    }
}

/// Returns early with [`Error::Refused`].
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Refused(format!($($message)*)).into())
    };
}
pub(crate) use refuse;

/// The first few items of a list, for a message.
pub(crate) fn some_of(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 10;
    let mut items = items.into_iter().fuse();
    let shown: Vec<_> = items.by_ref().take(SHOWN).map(|item| item.as_ref().to_owned()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
