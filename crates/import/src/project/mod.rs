//! What `init` learns from a project's files.

mod commands;
mod documents;

pub use commands::{Detected, detect_commands};
pub use documents::planning_documents;
