//! The commands other than `run`, a file each.

pub(crate) mod audit;
pub(crate) mod author;
pub(crate) mod check;
pub(crate) mod clean;
pub(crate) mod doctor;
pub(crate) mod dry_run;
pub(crate) mod import;
pub(crate) mod init;
mod scratch;
pub(crate) mod steer;
mod try_worktree;
pub(crate) mod undo;
pub(crate) mod view;
