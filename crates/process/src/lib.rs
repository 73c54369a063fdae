//! The one doorway to child processes: supervision and the sandbox.
//!
//! A [`Command`] runs under a *keeper* process that owns everything the command starts, so nothing
//! outlives its step, even when the runner is killed. A [`Sandbox`] limits what that tree can touch.

mod adopt;
mod atomic;
mod cancel;
mod capture;
#[cfg(any(test, not(target_os = "linux")))]
mod census;
mod command;
mod error;
mod failpoint;
mod input;
mod keeper;
mod lines;
mod sandbox;
mod source;
mod strays;
mod supervise;
#[cfg(test)]
mod testing;
mod unsupervised;

pub use adopt::adopt_run;
pub use atomic::{remove_unfinished, replace_file, write_atomic};
pub use cancel::Cancel;
pub use capture::Captured;
pub use command::{Command, Ending, Flow, Footprint, GIT_LOCATION_VARIABLES, Output, Stream};
pub use error::Error;
pub use failpoint::failpoint;
pub use input::Input;
pub use sandbox::{
    Access, Backend, Door, Kind, Native, Sandbox, SandboxConfig, Service, names_variable,
};
pub use unsupervised::{find_program, interactive, is_root, spawn_detached};
