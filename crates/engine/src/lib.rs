//! The engine of loopdex: coordinator, jobs, gates and executor, and every other command that
//! decides or changes something. The terminal and the dashboard only present it.
//!
//! Start at [`Project`]. The modules are listed from the top down: each imports only those after it.

mod commands;

mod run;

mod coordinator;

mod exports;

mod records;

mod job;

mod gates;

mod executor;

mod link;

mod context;

mod project;

mod rules;

mod crowd;
mod digest;
mod files;
mod halt;
mod observer;
mod options;
mod webhook;

mod error;

#[cfg(test)]
mod layers;

pub use commands::audit::{AuditVerdict, Audited};
pub use commands::author::{Authoring, Drafted};
pub use commands::check::{CheckOptions, check};
pub use commands::clean::Cleaned;
pub use commands::doctor::{Check, Health, doctor};
pub use commands::dry_run::DryRun;
pub use commands::import::Imported;
pub use commands::init::Starter;
pub use commands::undo::Undone;
pub use commands::view::View;
pub use error::{Error, Result};
pub use observer::{Observer, Question};
pub use options::{Goal, RunOptions};
pub use project::lint::Concerns;
pub use project::trust::TrustState;
pub use project::{Location, Project};
pub use records::edit::Steer;
