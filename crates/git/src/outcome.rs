//! What operations on a repository or a workspace come to.

use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::{Head, Oid};

/// The state from which an attempt starts.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The attempt's number.
    pub attempt: u64,
    /// The branch that the attempt lands on, and its tip.
    pub head: Head,
    /// The files: that commit's, with what `--no-commit` has piled up on it.
    pub tree: Oid,
}

/// A three-way merge of trees.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Merge {
    /// The merged tree.
    Clean(Oid),
    /// Both sides changed the same thing.
    Conflict {
        /// Where.
        paths: Vec<String>,
        /// The merged tree, with conflict markers in text files.
        tree: Oid,
    },
}

/// What the commit hooks said.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Hooks {
    /// There are none, so nothing ran.
    None,
    /// All of them passed.
    Passed {
        /// The message, as they left it.
        message: String,
        /// The paths whose staged content they changed.
        staged: Vec<String>,
    },
    /// One refused the commit.
    Rejected {
        /// Its name.
        hook: String,
        /// What it printed, not redacted.
        output: String,
    },
}

/// A try at moving the branch to a commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Land {
    /// The branch is at the commit.
    Done,
    /// The branch is no longer at the commit's parent.
    Moved,
    /// The user's uncommitted edits to these paths would be overwritten.
    InTheWay(Vec<String>),
    /// The user is in the middle of something, which this says.
    Busy(String),
}

/// A try at reverting a commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Revert {
    /// The new commit, which is on the branch.
    Done(Oid),
    /// Later commits changed the same lines of these files.
    Conflict(Vec<String>),
    /// The user's uncommitted edits to these paths would be overwritten.
    InTheWay(Vec<String>),
}

/// One attempt's checkpoint.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CheckpointInfo {
    /// The attempt's number.
    pub number: u64,
    /// When something was last saved in it.
    pub time: SystemTime,
    /// Whether it may hold the user's own edits, as one that an earlier release made after a crash.
    pub permanent: bool,
}

/// What came back from a checkpoint.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Restored {
    /// Paths that now are as the checkpoint has them.
    pub restored: Vec<String>,
    /// Paths with newer edits, which were left alone.
    pub skipped: Vec<String>,
    /// Where to find what was skipped or replaced, a sentence each.
    pub notes: Vec<String>,
}

/// A commit that carries a task's trailer.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LandedCommit {
    /// The task's id.
    pub task: String,
    /// The commit.
    pub commit: Oid,
    /// Whether a later commit reverts it.
    pub reverted: bool,
    /// That commit.
    pub revert: Option<Oid>,
    /// The part of its message that is about this task, less the subject.
    pub body: String,
}

/// One commit that came from another clone.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Bundle {
    /// Its only parent.
    pub base: Oid,
    /// The commit.
    pub commit: Oid,
}

/// A linked worktree that loopdex made.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct WorktreeInfo {
    /// Where it is.
    pub path: PathBuf,
    /// Whether it holds edits or commits that are nowhere else.
    pub unsaved: bool,
}
