//! Why nothing could be imported.

use loopdex_backlog::{Diagnostic, EditError, Problems};

/// The result of an import.
pub type Result<T> = std::result::Result<T, Error>;

/// Each message names the cause and the fix.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file cannot be read or parsed.
    #[error("{}", .0.to_string().trim_start_matches("error: "))]
    Unreadable(Problems),
    /// The input holds no task in any known format.
    #[error(
        "found no tasks in {0}; import reads Markdown checklists (`- [ ] title`) and headings \
         (`### T001: title`), CSV with a `Title` or `Summary` column, the Bash LoopDex, Ralph, \
         ralphy, ralphex, Task Master, Backlog.md, spec-kit, Kiro, BMAD, beads and \
         `gh issue list --json number,title,body,state`. For prose, use `loopdex init --from FILE`"
    )]
    NoTasks(String),
    /// The input is past a limit.
    #[error("{name} has more than {limit}; split it, and import the parts")]
    TooLarge {
        /// The file or folder.
        name: String,
        /// The limit, with its unit.
        limit: String,
    },
    /// Task Master's file has no such list.
    #[error("{name} has no tasks under the tag `{tag}`; choose one with --tag: {known}")]
    UnknownTag {
        /// The file.
        name: String,
        /// The tag that was asked for.
        tag: String,
        /// The tags that have tasks.
        known: String,
    },
    /// A folder holds the files of several tools.
    #[error("{name} holds several task lists; name the one to import: {candidates}")]
    Ambiguous {
        /// The folder.
        name: String,
        /// Their paths.
        candidates: String,
    },
    /// GitHub did not give the pull request, or take it.
    #[error("{0}")]
    GitHub(String),
    /// The backlog cannot take the tasks.
    #[error(transparent)]
    Edit(#[from] EditError),
}

impl From<Problems> for Error {
    fn from(problems: Problems) -> Self {
        Self::Unreadable(problems)
    }
}

impl From<Diagnostic> for Error {
    fn from(problem: Diagnostic) -> Self {
        Self::Unreadable(problem.into())
    }
}
