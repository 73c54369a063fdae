//! The backlog of loopdex: model, parser, lint, graph and edits.
//!
//! A [`Backlog`] is a file's text together with the [`Task`]s that it holds. Reading is tolerant
//! and fails only when there is nothing to show; [`Backlog::lint`] reports the rest. An edit
//! changes the text in place, and takes effect only if the new text reads back as intended.

mod approvals;
mod backlog;
mod diagnostic;
mod duration;
mod edit;
mod graph;
mod hidden;
mod lint;
mod planning;
mod read;
mod schema;
mod scope;
mod spec;
mod task;
pub mod yaml;

pub use approvals::Approved;
pub use backlog::{Backlog, MAX_TASKS};
pub use diagnostic::{Diagnostic, Problems, Severity};
pub use duration::{format_duration, parse_duration};
pub use edit::{EditError, comments_in};
pub use graph::chain_lengths;
pub use hidden::hidden_characters;
pub use lint::{Refusal, Rules};
pub use planning::Planning;
pub use read::{parse_task, tasks_from_json};
pub use schema::schema;
pub use scope::{Scope, glob_error, normalize_path};
pub use spec::{Acceptance, Requirement, Standing};
pub use task::{BlockRecord, Kind, Proposal, Status, Task};
