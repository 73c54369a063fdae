//! The backlog, plan and change reviews of loopdex, and verdict parsing.
//!
//! Prompts go out and typed results come back; the engine makes the calls. [`Brief`] is what every
//! role that works on a task is told about it.

mod brief;
mod prompts;
mod reply;
mod review;

pub use brief::{Brief, CommandReport, earlier_failures, project_sections};
pub use prompts::{Facts, ask_again, backlog_prompt, change_prompt, plan_prompt};
pub use reply::{Unusable, read_review, read_way_out};
pub use review::{Criterion, Finding, Review, Verdict};
