//! Adapters from loopdex to coding-agent CLIs, failure classes and prompt fencing.

mod prompt;

pub use prompt::{Prompt, Section, TemplateError, Templates};
