//! The backlog author and task planner of loopdex: prompts in, typed results out.

mod author;
mod draft;
mod plan;

pub use author::{Authoring, backlog_prompt};
pub use draft::read_backlog;
pub use plan::{Context, plan_prompt};
