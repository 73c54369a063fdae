//! What the sandbox keeps from a command, piece by piece, and the setting that gives each back.

use std::fmt;
use std::path::{Path, PathBuf};

use super::host::{children, real};
use super::known;
use super::sockets::{Service, is_socket};
use super::{Access, Sandbox};

/// One thing that is closed to commands, unless it is opened for them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Door {
    /// A secret variable.
    Variable(String),
    /// A file or folder, to read.
    Path(PathBuf),
    /// A socket.
    Socket(PathBuf),
    /// Every socket of a kind.
    Service(Service),
}

fn from_home(path: &Path) -> String {
    let inside =
        std::env::home_dir().and_then(|home| Some(path.strip_prefix(home).ok()?.to_owned()));
    inside.map_or_else(|| path.display().to_string(), |inside| format!("~/{}", inside.display()))
}

impl fmt::Display for Door {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(formatter, "the variable {name}"),
            Self::Path(path) => formatter.write_str(&from_home(path)),
            Self::Socket(path) => write!(formatter, "the socket {}", from_home(path)),
            Self::Service(service) => write!(formatter, "{service:?}"),
        }
    }
}

impl Door {
    /// The line of `loopdex.yaml` that opens it.
    pub fn setting(&self) -> String {
        // The SSH agent's socket is named by its variable, since its path changes at each login.
        let is_agents =
            |path: &Path| std::env::var_os("SSH_AUTH_SOCK").is_some_and(|socket| socket == path);
        let quoted = |path: &Path| format!("'{}'", from_home(path).replace('\'', "''"));
        match self {
            Self::Variable(name) => format!("verify_env: [{name}]"),
            Self::Path(path) => format!("sandbox: {{readable: [{}]}}", quoted(path)),
            Self::Socket(path) if is_agents(path) => "sandbox: {writable: [$SSH_AUTH_SOCK]}".into(),
            Self::Socket(path) => format!("sandbox: {{writable: [{}]}}", quoted(path)),
            Self::Service(_) => "sandbox: off".into(),
        }
    }

    /// The doors that a folder's stands for.
    pub fn parts(&self) -> Vec<Self> {
        match self {
            Self::Path(folder) => children(folder).into_iter().map(Self::at).collect(),
            _ => Vec::new(),
        }
    }

    fn at(path: PathBuf) -> Self {
        if is_socket(&path) { Self::Socket(path) } else { Self::Path(path) }
    }
}

impl Sandbox {
    /// The secret variables and the sockets that a command with this access goes without.
    pub fn withheld(&self, access: &Access) -> Vec<Door> {
        let variables = self.secret_variables().map(|name| Door::Variable(name.into()));
        let places = self.walled().map(|confinement| &confinement.places);
        let sockets = places.into_iter().flat_map(|places| {
            let closed = places.sockets.keys().filter(|socket| !places.may_reach(socket, access));
            closed.cloned().map(Door::Socket)
        });
        variables.filter(|door| !access.opened.contains(door)).chain(sockets).collect()
    }

    /// All that is closed: those, with the known stores of credentials; and each other thing in the
    /// home folder and the checkout.
    pub fn doors(&self, access: &Access) -> (Vec<Door>, Vec<Door>) {
        let (mut logins, mut files) = (self.withheld(access), Vec::new());
        let Some(places) = self.walled().map(|confinement| &confinement.places) else {
            return (logins, files);
        };
        let shared = places.host.existing(&known::shared());
        let homes = places.host.home.iter().filter(|_| places.home.is_some());
        let holds_workspace = |folder: &PathBuf| access.workspace.starts_with(real(folder));
        let closed = access.closed.iter().filter(|folder| !holds_workspace(folder));
        let mut todo: Vec<_> = homes.chain(closed).cloned().collect();
        while let Some(path) = todo.pop() {
            if path.is_dir() && (shared.contains(&path) || access.closed.contains(&path)) {
                todo.extend(children(&path).into_iter().filter(|child| !holds_workspace(child)));
            } else if !places.credentials.contains(&real(&path)) {
                if is_socket(&path) { &mut logins } else { &mut files }.push(Door::at(path));
            }
        }
        logins.extend(places.credentials.iter().cloned().map(Door::Path));
        (logins, files)
    }
}
