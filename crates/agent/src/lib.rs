//! Adapters from loopdex to coding-agent CLIs, failure classes and prompt fencing.
//!
//! [`Agent::call`] starts one fresh process for one [`Role`], reads its events as they arrive, and
//! returns an [`Answer`]: a reply only if the turn demonstrably finished, else a [`Failure`] whose
//! [`Class`] tells the provider's trouble from the task's. [`Agent::converse`] lets an implementer
//! go on in its own [`Conversation`].

mod adapter;
mod agent;
mod answer;
mod call;
mod classify;
mod cli;
mod conversation;
mod error;
mod login;
mod prompt;
mod reset;
mod role;
#[cfg(test)]
mod testing;
mod trust;
mod turn;

pub use agent::{Agent, Call, Conditions, Program};
pub use answer::{Answer, Class, Failure, Usage};
pub use cli::{Cli, Probe};
pub use conversation::Conversation;
pub use error::{Error, Result};
pub use prompt::{Prompt, Section, TemplateError, Templates};
pub use role::Role;
pub use trust::{RepositoryConfig, repository_config};
