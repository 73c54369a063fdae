//! What the guards are given, and what they answer.

use loopdex_backlog::Task;
use loopdex_secrets::Secrets;

use crate::TestFiles;
use crate::paths::{list, shown};

/// What a candidate is judged against.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    /// The task, for its `files` and its own `protect`.
    pub task: &'a Task,
    /// The `protect` setting.
    pub protect: &'a [String],
    /// The `allow_secret_paths` setting.
    pub allow_secret_paths: &'a [String],
    /// What counts as a test file.
    pub tests: &'a TestFiles,
    /// The paths that verify commands and checks execute.
    pub scripts: &'a [String],
    /// The backlog's `spec`.
    pub spec: &'a [String],
    /// Where this repository keeps its git hooks, besides the usual folders.
    pub hooks: &'a [String],
    /// The files that those hooks staged of their own accord, which are flagged if they are out of scope.
    pub by_hooks: &'a [String],
    /// The `max_file_size` setting, in bytes.
    pub max_file_size: u64,
    /// The commands that judge the task.
    pub commands: &'a [String],
    /// A file's text in the snapshot, and in the candidate.
    pub read: &'a dyn Fn(&str) -> [Option<String>; 2],
    /// Whether the old tests, run in the old way, were seen to pass on the new code.
    pub old_tests_hold: bool,
    /// Finds credentials.
    pub secrets: &'a Secrets,
    /// Whether the snapshot already holds this text.
    pub in_snapshot: &'a dyn Fn(&str) -> bool,
}

/// The guards, in the order in which they run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Guard {
    /// The backlog, the settings or `.loop-agent/` changed.
    OwnFiles,
    /// A file with a secret-like name changed.
    SecretPaths,
    /// A file is larger than `max_file_size`.
    FileSize,
    /// An added line holds a credential.
    SecretContent,
    /// A protected path changed.
    Protected,
    /// Something outside the task's `files` changed.
    Scope,
    /// Nothing changed.
    Empty,
}

impl Guard {
    /// Whether the attempt ends at once, with no repair round.
    pub fn ends_attempt(self) -> bool {
        matches!(self, Self::OwnFiles | Self::SecretPaths)
    }
}

/// Why a candidate cannot land.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rejection {
    /// The first guard that objected.
    pub guard: Guard,
    /// Every path that it objected to, sorted.
    pub paths: Vec<String>,
    /// Which rule matched. It never holds a secret's value.
    pub message: String,
    /// How to mend or allow it.
    pub hint: String,
}

/// One path that breaks one rule.
pub(crate) struct Offence<'a> {
    pub(crate) path: &'a str,
    /// The path and the rule, as shown.
    pub(crate) detail: String,
    pub(crate) hint: &'static str,
}

impl<'a> Offence<'a> {
    pub(crate) fn new(path: &'a str, rule: &str, hint: &'static str) -> Self {
        Self { path, detail: format!("{} ({rule})", shown(path)), hint }
    }
}

impl Rejection {
    /// `None` if there is no offence.
    pub(crate) fn of<'a>(
        guard: Guard,
        headline: &str,
        offences: impl IntoIterator<Item = Offence<'a>>,
    ) -> Option<Self> {
        let (mut paths, mut details, mut hints) = (Vec::new(), Vec::new(), Vec::new());
        for offence in offences {
            paths.push(offence.path.to_owned());
            details.push(offence.detail);
            if !hints.contains(&offence.hint) {
                hints.push(offence.hint);
            }
        }
        paths.sort();
        paths.dedup();
        (!paths.is_empty()).then(|| Self {
            guard,
            paths,
            message: format!("{headline}: {}", list(details)),
            hint: hints.join("; "),
        })
    }
}
