//! The backlog of loopdex: model, parser, lint, graph and edits.

#![expect(dead_code, reason = "the parser and the edits use the rest")]

mod atomic;
mod diagnostic;
mod duration;
mod graph;
mod scope;
mod task;
pub mod yaml;

pub use atomic::write_atomic;
pub use diagnostic::{Diagnostic, Problems, Severity};
pub use duration::{format_duration, parse_duration};
pub use graph::{chain_lengths, waiting_behind};
pub use scope::{Scope, glob_error, normalize_path};
pub use task::{BlockRecord, Proposal, Status, Task};
