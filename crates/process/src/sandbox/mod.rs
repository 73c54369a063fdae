//! Limits what a command can write, read and reach.

mod config;

use std::path::Path;

pub use config::{Access, Backend, Kind, Native, SandboxConfig};

use crate::adopt::Job;
use crate::command::Invocation;
use crate::keeper::Extras;
use crate::{Error, Output};

/// A backend that has been tried on this machine, with the user's settings.
#[derive(Clone, Debug)]
pub struct Sandbox(());

impl Sandbox {
    /// Finds the backend that the settings ask for.
    pub fn detect(config: &SandboxConfig) -> Result<Self, Error> {
        match config.backend {
            Backend::Auto | Backend::Off => Ok(Self::off()),
            named => Err(Error::Sandbox {
                backend: named.name(),
                reason: "this build does not have it".into(),
                remedy: "set `sandbox: off`".into(),
            }),
        }
    }

    /// No confinement.
    pub fn off() -> Self {
        Self(())
    }

    /// The backend that confines agents.
    pub fn native(&self) -> Native {
        Native::None
    }

    /// A few words for the banner and the report.
    pub fn describe(&self) -> String {
        "off".into()
    }

    /// What was asked for and is not enforced.
    pub fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether a command without `write_workspace` provably cannot change this workspace.
    pub fn keeps_read_only(&self, _workspace: &Path) -> bool {
        false
    }

    /// If a failed command's output looks like the sandbox's doing, says so and names the setting.
    pub fn explain(&self, _output: &str) -> Option<String> {
        None
    }

    pub(crate) fn launch(&self, what: &Invocation, _: &Access, _: &Job) -> Result<Launch, Error> {
        Ok(Launch::plain(what))
    }
}

/// What is really spawned for a command.
pub(crate) struct Launch {
    pub(crate) invocation: Invocation,
    pub(crate) extras: Extras,
}

impl Launch {
    pub(crate) fn plain(invocation: &Invocation) -> Self {
        Self { invocation: invocation.clone(), extras: Extras::default() }
    }

    pub(crate) fn finish(self, _output: &Output) -> Result<(), Error> {
        Ok(())
    }
}

pub(crate) fn remove_containers(_folder: &Path) -> Result<(), Error> {
    Ok(())
}
