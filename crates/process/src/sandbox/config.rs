//! What the user asks of the sandbox, and what one command needs from it.

use std::path::PathBuf;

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
    /// Hidden paths that may be read after all.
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
}

/// What a confined command is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// An agent, which always has the network and never runs in a container.
    Agent,
    /// A verify command or a check.
    #[default]
    Verify,
    /// A set-up command, which always has the network.
    Setup,
}

/// What one command may touch, beyond temporary folders and caches.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// What the command is for.
    pub kind: Kind,
    /// The root of the working tree.
    pub workspace: PathBuf,
    /// Whether the workspace may be written.
    pub write_workspace: bool,
    /// The checkout, its git folders and the other workspaces, even where they lie in a temporary folder.
    pub read_only: Vec<PathBuf>,
    /// What the workspace borrows, which a container would not have otherwise.
    pub borrowed: Vec<PathBuf>,
    /// The agent's own state.
    pub writable: Vec<PathBuf>,
}
