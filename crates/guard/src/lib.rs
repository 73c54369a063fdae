//! Pure judgements of loopdex on a diff.
//!
//! [`judge`] rejects a candidate that breaks a rule. [`flags`] points out what may be honest work
//! but needs a second look. Nothing here reads a file or starts a process.

mod by_hand;
mod content;
mod flags;
mod judge;
mod machinery;
mod paths;
mod protected;
mod rules;
mod scope;
mod secret_paths;
mod skips;
mod task_runners;
mod test_edits;
mod test_files;
#[cfg(test)]
mod testing;

pub use content::{ALLOW_MARKER, new_credentials};
pub use flags::flags;
pub use judge::{judge, judge_branch};
pub use machinery::is_launcher;
pub use protected::{always_guarded, is_agent_config};
pub use rules::{Guard, Rejection, Rules};
pub use secret_paths::secret_scope_warning;
pub use test_edits::{
    declared_titles, new_homes, only_gained_arguments, touches_test, weakened_tests,
};
pub use test_files::TestFiles;
