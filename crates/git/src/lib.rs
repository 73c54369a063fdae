//! The one doorway from loopdex to git: workspaces, checkpoints and diffs.

mod model;

pub use model::{Candidate, Change, Entry, FileDiff, Kind, Line, Oid, PrivateChange};
