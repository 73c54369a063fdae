//! The command policy of loopdex, and the running of verify commands.
//!
//! A command line is read once into the calls that it would make, through wrappers, substitutions
//! and quoting. The [`Policy`], the review [`warnings`] and [`scripts`] all judge those calls.

mod comparison;
mod executor;
mod obstacle;
mod outcome;
mod policy;
mod proof;
mod read_only;
mod regression;
mod review;
mod runner;
mod shell;

pub use comparison::{OldTests, compare_old_tests};
pub use executor::{CommandResult, Executor, TableExecutor};
pub use obstacle::Obstacle;
pub use outcome::{Outcome, Verdict};
pub use policy::{Denied, Policy};
pub use proof::{Fate, Proof, fate, prove};
pub use read_only::is_read_only;
pub use regression::{Culprit, Standing, find_culprit, standing, standing_after};
pub use review::{named_paths, scripts, warnings};
pub use runner::{Error, Result, Runner};
