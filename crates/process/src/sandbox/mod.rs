//! Limits what a command can write, read and reach.
//!
//! `places` knows the machine's folders, `view` decides what one command sees of them, and each
//! backend turns that view into a [`Launch`]. The user's home is closed, and `home` stands in for it.

mod bwrap;
mod config;
mod container;
mod detect;
mod doors;
mod downloads;
mod engine;
mod explain;
mod home;
mod host;
mod known;
#[cfg(target_os = "linux")]
mod landlock;
mod launch;
mod places;
mod programs;
mod seatbelt;
mod sockets;
#[cfg(test)]
mod tests;
mod variables;
mod view;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub use config::{Access, Backend, Kind, Native, SandboxConfig};
use container::Image;
pub(crate) use container::remove_containers;
pub use doors::Door;
use home::Home;
use host::Host;
pub(crate) use launch::Launch;
use places::Places;
pub use sockets::Service;
pub use variables::names_variable;
use view::{Ground, View};

use crate::Error;
use crate::adopt::Job;
use crate::command::Invocation;

/// A backend that has been tried on this machine, with the user's settings. Cheap to clone.
#[derive(Clone)]
pub struct Sandbox {
    confinement: Option<Arc<Confinement>>,
    warnings: Arc<[String]>,
    /// Withheld even where nothing is confined.
    secret_variables: Arc<[(String, String)]>,
}

/// Shows no secret.
impl std::fmt::Debug for Sandbox {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Sandbox").field(&self.describe()).finish()
    }
}

struct Confinement {
    places: Places,
    walls: Option<Walls>,
    /// Takes all commands but agents.
    image: Option<Image>,
    /// Whether verify commands lose the network.
    offline: bool,
    /// Whether the user has given probes the network.
    is_online_by_choice: bool,
    /// Each home that has had its links to the user's downloads, and whether as the agents' one.
    stocked: Mutex<BTreeSet<(PathBuf, bool)>>,
    /// Tried at the first asking, since few runs need to know.
    nests: OnceLock<bool>,
}

/// A native backend.
#[derive(Debug)]
enum Walls {
    Bwrap(PathBuf),
    Landlock,
    Seatbelt(PathBuf),
}

impl Sandbox {
    /// Finds the backend that the settings ask for, by running a command in it. A named backend
    /// that cannot start is an error; `auto` goes on to the next, and in the end to none.
    pub fn detect(config: &SandboxConfig) -> Result<Self, Error> {
        detect::on(Host::current(), config)
    }

    /// No confinement.
    pub fn off() -> Self {
        Self::on(&Host::current(), None, Vec::new())
    }

    fn on(host: &Host, confinement: Option<Confinement>, warnings: Vec<String>) -> Self {
        let (confinement, secret_variables) =
            (confinement.map(Arc::new), variables::secret(host).into());
        Self { confinement, warnings: warnings.into(), secret_variables }
    }

    fn walled(&self) -> Option<&Confinement> {
        self.confinement.as_deref().filter(|confinement| confinement.walls.is_some())
    }

    /// The names of the user's secret variables.
    pub fn secret_variables(&self) -> impl Iterator<Item = &str> {
        self.secret_variables.iter().map(|(name, _)| name.as_str())
    }

    /// The existing paths that a text names in full or from the home folder.
    pub fn paths_named_in(&self, text: &str) -> Vec<PathBuf> {
        self.walled().map(|found| found.places.host.named_in(text)).unwrap_or_default()
    }

    /// Whether commands get the home of their [`Access`] in place of the user's.
    pub fn replaces_home(&self) -> bool {
        self.walled().is_some_and(|found| found.places.home.is_some() && found.image.is_none())
    }

    /// Whether commands of this kind have the network.
    pub fn has_network(&self, kind: Kind) -> bool {
        let confines = |found: &&Confinement| found.walls.is_some() || found.image.is_some();
        self.confinement.as_deref().filter(confines).is_none_or(|found| found.has_network(kind))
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
        let folders = places.caches().into_iter().chain(places.writable.clone());
        let usable = |folder: &PathBuf| folder.is_absolute() && folder.is_dir();
        folders
            .filter(usable)
            .map(|folder| host::real(&folder))
            .filter(|folder| !holds_own(folder))
            .collect()
    }

    /// A few words for the banner and the report.
    pub fn describe(&self) -> String {
        let Some(confinement) = &self.confinement else { return "off".into() };
        let native = match self.native() {
            Native::None => "none",
            Native::Bwrap => "bubblewrap",
            Native::Landlock => "Landlock",
            Native::Seatbelt => "Seatbelt",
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

    /// Whether no confined process can write a file in a folder that its [`Access`] lists as
    /// closed. Landlock can keep nothing so inside a folder that may be written.
    pub fn protects(&self, folder: &Path) -> bool {
        self.walled().is_some_and(|found| {
            let places = &found.places;
            let writable: Vec<_> = places.writable.iter().map(|path| host::real(path)).collect();
            let is_in_open =
                places.temp.iter().chain(&writable).any(|open| folder.starts_with(open));
            !writable.iter().any(|opened| opened.starts_with(folder))
                && !places.is_wide(folder)
                && (found.native() != Native::Landlock || !is_in_open)
        })
    }

    pub(crate) fn launch(
        &self,
        what: &Invocation,
        access: &Access,
        job: &Job,
    ) -> Result<Launch, Error> {
        let (confinement, mut what) = (self.confinement.as_deref(), what.clone());
        let settings = confinement.iter().flat_map(|found| &found.places.settings);
        let settings: String = settings.map(|file| file.whole.as_str()).collect();
        variables::withhold(&self.secret_variables, access, &settings, &mut what);
        let mut launch = match confinement {
            Some(confinement) => confinement.launch(what, access, job)?,
            None => Launch::plain(&what),
        };
        launch.extras.limits = access.limits.filter(|_| !launch.is_in_container());
        Ok(launch)
    }
}

impl Confinement {
    fn native(&self) -> Native {
        match self.walls {
            None => Native::None,
            Some(Walls::Bwrap(_)) => Native::Bwrap,
            Some(Walls::Landlock) => Native::Landlock,
            Some(Walls::Seatbelt(_)) => Native::Seatbelt,
        }
    }

    fn has_network(&self, kind: Kind) -> bool {
        match kind {
            Kind::Verify => !self.offline,
            Kind::Trial => self.is_online_by_choice,
            Kind::Agent | Kind::Setup | Kind::Hook => true,
        }
    }

    fn ground(&self, access: &Access) -> Ground {
        match self.native() {
            _ if self.image.is_some() && access.kind != Kind::Agent => Ground::Container,
            Native::Bwrap => Ground::Mounts,
            _ => Ground::Grants,
        }
    }

    fn launch(&self, mut what: Invocation, access: &Access, job: &Job) -> Result<Launch, Error> {
        let (places, ground, network) =
            (&self.places, self.ground(access), self.has_network(access.kind));
        let workspace = access.workspace.canonicalize();
        let workspace = workspace
            .map_err(|source| Error::starting(&what.program, Some(&access.workspace), source));
        match (&self.image, &self.walls) {
            (Some(image), _) if ground == Ground::Container => image.launch(
                &what,
                &view::of(places, access, &workspace?, ground),
                network,
                access.limits,
                job,
            ),
            (_, Some(walls)) => {
                let workspace = workspace?;
                self.move_into_own_home(&mut what, access)?;
                let has_bus = self.withhold_addresses(&mut what, access);
                walls.launch(
                    &what,
                    &view::of(places, access, &workspace, ground),
                    Reach { network, has_bus },
                )
            }
            _ => Ok(Launch::plain(&what)),
        }
    }

    fn move_into_own_home(&self, what: &mut Invocation, access: &Access) -> Result<(), Error> {
        let Some(folder) = access.home.as_ref().filter(|_| self.places.home.is_some()) else {
            return Ok(());
        };
        let home = Home { places: &self.places, folder };
        home.furnish(access).map_err(Error::io(format!("prepare {}", folder.display())))?;
        let this_home = (folder.clone(), access.kind == Kind::Agent);
        if self.stocked.lock().unwrap_or_else(PoisonError::into_inner).insert(this_home) {
            home.link_downloads(
                what.cwd.as_deref().unwrap_or(&access.workspace),
                &access.workspace,
            );
        }
        home.move_in(what, &access.workspace);
        Ok(())
    }

    /// Without the variable, a tool does not try a closed socket. Says whether the bus stays open.
    fn withhold_addresses(&self, what: &mut Invocation, access: &Access) -> bool {
        let places = &self.places;
        for (service, name, before) in sockets::ADDRESSES {
            let socket = sockets::named_by(&places.host, name, before);
            let is_closed = socket.is_some_and(|socket| !places.may_reach(&socket, access));
            if is_closed && !access.opened.contains(&Door::Service(*service)) {
                what.env.entry(name.into()).or_insert(None);
            }
        }
        let is_abstract = places
            .host
            .variable("DBUS_SESSION_BUS_ADDRESS")
            .is_some_and(|address| address.contains("abstract="));
        !is_abstract || access.opened.contains(&Door::Service(Service::SessionBus))
    }
}

/// What a command may connect to, besides the sockets in its view.
#[derive(Clone, Copy)]
struct Reach {
    network: bool,
    /// False if it is to be kept from a session bus that has no path. Only a ban on every such
    /// socket of other processes can do that.
    has_bus: bool,
}

impl Reach {
    fn of_trial(network: bool) -> Self {
        Self { network, has_bus: true }
    }
}

impl Walls {
    fn launch(&self, what: &Invocation, view: &View, reach: Reach) -> Result<Launch, Error> {
        match self {
            Self::Bwrap(program) => {
                let mut launch = bwrap::launch(program, what, view, reach.network)?;
                if !reach.has_bus {
                    landlock::close_nameless_sockets(&mut launch);
                }
                Ok(launch)
            }
            Self::Landlock => landlock::launch(what, view, reach),
            Self::Seatbelt(program) => Ok(seatbelt::launch(program, what, view, reach.network)),
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod landlock {
    use super::{Backend, Error, Invocation, Launch, Places, Reach, View};

    fn unavailable() -> Error {
        Error::sandbox(Backend::Landlock, "it needs Linux", "choose another `sandbox`")
    }

    pub(super) fn check_kernel() -> Result<(), Error> {
        Err(unavailable())
    }

    pub(super) fn gaps(_: &Places, _offline: bool) -> Vec<String> {
        Vec::new()
    }

    pub(super) fn close_nameless_sockets(_: &mut Launch) {}

    pub(super) fn launch(_: &Invocation, _: &View, _: Reach) -> Result<Launch, Error> {
        Err(unavailable())
    }
}
