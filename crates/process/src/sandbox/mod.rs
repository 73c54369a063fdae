//! Limits what a command can write, read and reach.
//!
//! `places` knows the machine's folders, `view` decides what one command sees of them, and each
//! backend turns that view into a [`Launch`].

mod bwrap;
mod config;
mod container;
mod detect;
mod engine;
mod explain;
#[cfg(target_os = "linux")]
mod landlock;
mod launch;
mod places;
#[cfg(test)]
mod tests;
mod view;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use config::{Access, Backend, Kind, Native, SandboxConfig};
use container::Image;
pub(crate) use container::remove_containers;
pub(crate) use launch::Launch;
use places::{Host, Places};
use view::{Mode, View};

use crate::Error;
use crate::adopt::Job;
use crate::command::Invocation;

/// A backend that has been tried on this machine, with the user's settings. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Sandbox {
    confinement: Option<Arc<Confinement>>,
    warnings: Arc<[String]>,
}

#[derive(Debug)]
struct Confinement {
    places: Places,
    walls: Option<Walls>,
    /// Takes all commands but agents.
    image: Option<Image>,
    /// Whether verify commands lose the network.
    offline: bool,
    /// Tried at the first asking, since few runs need to know.
    nests: OnceLock<bool>,
}

/// A native backend.
#[derive(Debug)]
enum Walls {
    Bwrap(PathBuf),
    Landlock,
}

impl Sandbox {
    /// Finds the backend that the settings ask for, by running a command in it. A named backend
    /// that cannot start is an error; `auto` goes on to the next, and in the end to none.
    pub fn detect(config: &SandboxConfig) -> Result<Self, Error> {
        detect::on(Host::current(), config)
    }

    /// No confinement.
    pub fn off() -> Self {
        Self { confinement: None, warnings: Arc::default() }
    }

    /// The backend that confines agents.
    pub fn native(&self) -> Native {
        self.confinement.as_deref().map_or(Native::None, Confinement::native)
    }

    /// Whether a confined program can start a bubblewrap sandbox of its own.
    pub fn allows_nesting(&self) -> bool {
        self.confinement
            .as_ref()
            .is_none_or(|confinement| *confinement.nests.get_or_init(|| detect::nests(confinement)))
    }

    /// Whether agents were to be confined, and no backend works here.
    pub fn found_none(&self) -> bool {
        self.confinement.as_ref().is_some_and(|confinement| confinement.walls.is_none())
    }

    /// The folders outside a workspace that a build may write, for a sandbox that is not loopdex's.
    pub fn build_folders(&self) -> Vec<PathBuf> {
        let Some(Confinement { places, .. }) = self.confinement.as_deref() else {
            return Vec::new();
        };
        let holds_own = |folder: &Path| {
            places.own.iter().any(|own| own.starts_with(folder) || folder.starts_with(own))
        };
        let folders = places.caches.iter().chain(&places.writable);
        let usable = |folder: &&PathBuf| folder.is_absolute() && folder.is_dir();
        folders.filter(usable).filter(|folder| !holds_own(folder)).cloned().collect()
    }

    /// A few words for the banner and the report.
    pub fn describe(&self) -> String {
        let Some(confinement) = &self.confinement else { return "off".into() };
        let native = match self.native() {
            Native::None => "none",
            Native::Bwrap => "bubblewrap",
            Native::Landlock => "Landlock",
        };
        let offline = if confinement.offline { ", no network for verify" } else { "" };
        match &confinement.image {
            Some(Image { engine, name }) => {
                format!("{} ({name}){offline}; agents: {native}", engine.backend.name())
            }
            None if confinement.walls.is_none() => "none (no backend works here)".into(),
            None => format!("{native}{offline}"),
        }
    }

    /// What was asked for and is not enforced.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.to_vec()
    }

    /// Creates the missing caches of the installed toolchains, which a confined tool could not.
    pub fn create_caches(&self) {
        if let Some(confinement) = &self.confinement {
            confinement.places.create_caches();
        }
    }

    /// Whether no confined process can write a file in a folder that its [`Access`] lists as
    /// read-only. Landlock can keep nothing so inside a folder that may be written.
    pub fn protects(&self, folder: &Path) -> bool {
        self.confinement.as_deref().is_some_and(|Confinement { places, walls, .. }| {
            let open = places.temp.iter().chain(&places.caches).chain(&places.writable);
            let is_in_open = || open.clone().any(|open| folder.starts_with(open));
            let is_opened = places.writable.iter().any(|opened| opened.starts_with(folder));
            !is_opened
                && !places.is_wide(folder)
                && walls
                    .as_ref()
                    .is_some_and(|walls| matches!(walls, Walls::Bwrap(_)) || !is_in_open())
        })
    }

    /// If a failed command's output looks like the sandbox's doing, says so and names the setting.
    pub fn explain(&self, output: &str) -> Option<String> {
        let confines = |found: &&Confinement| found.walls.is_some() || found.image.is_some();
        explain::explain(self.confinement.as_deref().filter(confines)?, output)
    }

    pub(crate) fn launch(
        &self,
        what: &Invocation,
        access: &Access,
        job: &Job,
    ) -> Result<Launch, Error> {
        let Some(Confinement { places, walls, image, offline, .. }) = self.confinement.as_deref()
        else {
            return Ok(Launch::plain(what));
        };
        let network = !(*offline && access.kind == Kind::Verify);
        let view = |elsewhere| match access.workspace.canonicalize() {
            Ok(workspace) => Ok(view::of(places, access, &workspace, elsewhere)),
            Err(source) => Err(Error::starting(&what.program, Some(&access.workspace), source)),
        };
        match (image.as_ref().filter(|_| access.kind != Kind::Agent), walls) {
            (Some(image), _) => image.launch(what, &view(Mode::Hidden)?, network, job),
            (None, Some(walls)) => {
                places.create_caches();
                let mut launch = walls.launch(what, &view(Mode::Read)?, network)?;
                places.guide_pnpm(&mut launch.invocation, &access.workspace);
                Ok(launch)
            }
            (None, None) => Ok(Launch::plain(what)),
        }
    }
}

impl Confinement {
    fn native(&self) -> Native {
        match self.walls {
            None => Native::None,
            Some(Walls::Bwrap(_)) => Native::Bwrap,
            Some(Walls::Landlock) => Native::Landlock,
        }
    }
}

impl Walls {
    fn launch(&self, what: &Invocation, view: &View, network: bool) -> Result<Launch, Error> {
        match self {
            Self::Bwrap(program) => bwrap::launch(program, what, view, network),
            Self::Landlock => landlock::launch(what, view, network),
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod landlock {
    use super::{Backend, Error, Invocation, Launch, Places, View};

    fn unavailable() -> Error {
        Error::sandbox(Backend::Landlock, "it needs Linux", "choose another `sandbox`")
    }

    pub(super) fn check_kernel() -> Result<(), Error> {
        Err(unavailable())
    }

    pub(super) fn gaps(_: &Places, _offline: bool) -> Vec<String> {
        Vec::new()
    }

    pub(super) fn launch(_: &Invocation, _: &View, _network: bool) -> Result<Launch, Error> {
        Err(unavailable())
    }
}
