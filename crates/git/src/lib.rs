//! The one doorway from loopdex to git: workspaces, checkpoints and diffs.
//!
//! A [`Repo`] is the user's checkout, which loopdex reads and fast-forwards. A [`Workspace`] is a
//! repository of loopdex's own, where every agent and command runs.
//!
//! Trees are read, compared, merged and written in process, on the object database alone. The `git`
//! program does whatever involves filters, ignore rules, hooks, signing or a move of a branch.

mod checkpoint;
mod disk;
mod error;
mod files;
mod made_by_tools;
mod model;
mod objects;
mod outcome;
mod path;
mod refs;
mod repo;
mod run;
mod site;
#[cfg(test)]
mod tests;
mod workspace;

pub use error::{Error, Result};
pub use model::{Candidate, Change, Entry, FileDiff, Head, Kind, Line, Oid, Patch};
pub use outcome::{
    Bundle, CheckpointInfo, Hooks, Land, LandedCommit, Merge, Restored, Revert, Snapshot,
    WorktreeInfo,
};
pub use repo::{Options, PathTest, Repo, TASK_TRAILER, init_sample};
pub use run::version;
pub use workspace::{Area, HookRunner, Installed, LeftOut, Masks, Provision, Reason, Workspace};
