//! The backlog, plan and change reviews of loopdex.
//!
//! Prompts go out and typed results come back; the engine makes the calls.

mod prompts;

pub use prompts::{Facts, acceptor_prompt, ask_again, backlog_prompt, change_prompt, plan_prompt};
