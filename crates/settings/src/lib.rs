//! The settings of loopdex: model, files and environment.
//!
//! [`load`] starts from the defaults and lays each source over them, weakest first. One table of
//! keys drives both the reading of files and the JSON [`schema`].

mod agents;
mod env;
mod keys;
mod layer;
mod load;
mod model;
mod origins;
mod schema;
mod sections;
mod starter;
mod until;
mod validate;
mod values;
mod variables;
mod words;

pub use load::{Loaded, Overrides, load, load_stored, project_files};
pub use model::{AgentSettings, BUILT_IN_AGENTS, Choice, Escalation, Prices, ROLES, Settings};
pub use origins::Origins;
pub use schema::schema;
pub use starter::{starter, starter_env};
pub use until::Until;
pub use values::MIN_PROMPT_BUDGET;
pub use words::{AutoApprove, OnLimit, Regression, RiskMode, VerifyPolicy, parse_backend};
