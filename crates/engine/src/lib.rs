//! The engine of loopdex: scheduler, attempt, recovery and merge queue, and every other command
//! that decides or changes something. The terminal and the dashboard only present it.
//!
//! Start at [`Project`]. A run is `run`, one try at one task is `attempt`, and the decisions of
//! both are plain functions in `rules`.

mod attempt;
mod bench;
mod commands;
mod error;
mod halt;
mod ledger;
mod observer;
mod project;
mod rules;
mod run;
mod session;

pub use commands::audit::{AuditVerdict, Audited};
pub use commands::author::{Authoring, Drafted};
pub use commands::clean::Cleaned;
pub use commands::doctor::{Check, Health, doctor};
pub use commands::dry_run::DryRun;
pub use commands::import::Imported;
pub use commands::init::Starter;
pub use commands::lint::Concerns;
pub use commands::trust::TrustState;
pub use commands::undo::Undone;
pub use commands::view::View;
pub use error::{Error, Result};
pub use ledger::edit::Steer;
pub use observer::{Observer, Question};
pub use project::{Location, Project};
pub use run::{Goal, RunOptions};
