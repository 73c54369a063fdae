//! What the user asks of the sandbox, and what one command needs from it.

use std::path::PathBuf;

use super::Door;
use crate::Footprint;

/// The `sandbox` setting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// The best native backend that works here, or none.
    #[default]
    Auto,
    /// No confinement.
    Off,
    /// The kernel's Landlock.
    Landlock,
    /// Bubblewrap.
    Bwrap,
    /// macOS's `sandbox-exec`.
    Seatbelt,
    /// Docker for verify and set-up commands; agents get the native backend.
    Docker,
    /// Podman, likewise.
    Podman,
}

impl Backend {
    /// Its name in the settings.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Off => "off",
            Self::Landlock => "landlock",
            Self::Bwrap => "bwrap",
            Self::Seatbelt => "seatbelt",
            Self::Docker => "docker",
            Self::Podman => "podman",
        }
    }
}

/// The sandbox's settings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SandboxConfig {
    /// Naming one is strict: it must start, and verify commands lose the network.
    pub backend: Backend,
    /// Whether verify commands have the network; by default, only under `auto` and `off`.
    pub network: Option<bool>,
    /// The image for `docker` and `podman`.
    pub image: Option<String>,
    /// More paths that may be written. `~` is the home folder; relative paths start at the workspace.
    pub writable: Vec<PathBuf>,
    /// Closed paths that may be read after all.
    pub readable: Vec<PathBuf>,
}

/// The backend that confines agents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Native {
    /// They are not confined.
    #[default]
    None,
    /// Bubblewrap.
    Bwrap,
    /// Landlock.
    Landlock,
    /// macOS's.
    Seatbelt,
}

/// What a confined command is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// An agent, which always has the network and never runs in a container.
    Agent,
    /// A verify command or a check.
    #[default]
    Verify,
    /// One that has no network unless the user has said so: a probe, or a check that `init` tries.
    Trial,
    /// A set-up command, which always has the network, and the logins for fetching packages.
    Setup,
    /// A hook, which has the network so that it can fetch its tools.
    Hook,
}

/// What one command may touch, beyond temporary folders and toolchains.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// What the command is for.
    pub kind: Kind,
    /// The root of the working tree.
    pub workspace: PathBuf,
    /// Whether the workspace may be written.
    pub write_workspace: bool,
    /// The folder that stands in for the user's home.
    pub home: Option<PathBuf>,
    /// The checkout, its git folders and the other workspaces, even where they lie in a temporary folder.
    pub closed: Vec<PathBuf>,
    /// What the workspace borrows from those, which a container gets too.
    pub borrowed: Vec<PathBuf>,
    /// More to read on the host, unless it is a store of credentials.
    pub needed: Vec<PathBuf>,
    /// The same for programs and scripts, each with what it needs in order to run.
    pub programs: Vec<PathBuf>,
    /// The agent's own state.
    pub writable: Vec<PathBuf>,
    /// The user's settings in that state.
    pub read_only: Vec<PathBuf>,
    /// What it gets though others do not.
    pub opened: Vec<Door>,
    /// The text of the project's own settings for package managers, which may name secret variables.
    pub package_settings: String,
    /// The most memory that each of its processes may take, and the largest file that it may write.
    pub limits: Option<Footprint>,
}
