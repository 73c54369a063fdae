//! Recognises the sandbox's refusals in a failed command's output.

use std::path::PathBuf;

use super::host::{join, real};
use super::variables::names_variable;
use super::view::{self, Mode};
use super::{Access, Confinement, Door, Kind, Native, Sandbox};

const READ_ONLY: &[&str] = &["read-only file system", "erofs:"];
const DENIED: &[&str] = &["permission denied", "eacces", "operation not permitted"];
const MISSING: &[&str] =
    &["no such file", "enoent", "not found", "does not exist", "cannot find", "cannot open"];
const NO_SSH_KEY: &[&str] = &["permission denied (publickey", "host key verification failed"];
const NO_ENGINE: &[&str] =
    &["docker daemon", "docker.sock", "podman.sock", "container runtime", "docker environment"];
const OFFLINE: &[&str] = &[
    "network is unreachable",
    "could not resolve host",
    "couldn't resolve host",
    "failure in name resolution",
    "connection refused",
    "enetunreach",
    "econnrefused",
    "eai_again",
];

fn says(text: &str, signs: &[&str]) -> bool {
    let text = text.to_lowercase();
    signs.iter().any(|sign| text.contains(sign))
}

impl Sandbox {
    /// If a failed command's output looks like the sandbox's doing, says so and names the setting.
    pub fn explain(&self, access: &Access, output: &str) -> Option<String> {
        let is_named = |door: &Door| match door {
            // An agent gets no more variables from `verify_env`.
            Door::Variable(name) => access.kind != Kind::Agent && names_variable(output, name),
            Door::Socket(path) => {
                let is_engines =
                    ["docker.sock", "podman.sock"].iter().any(|name| path.ends_with(name));
                output.contains(&*path.to_string_lossy()) || is_engines && says(output, NO_ENGINE)
            }
            _ => false,
        };
        let confines = |found: &&Confinement| found.walls.is_some() || found.image.is_some();
        let confinement = self.confinement.as_deref().filter(confines);
        let door = self.withheld(access).into_iter().find(is_named);
        match door.or_else(|| closed_path_in(confinement?, access, output).map(Door::Path)) {
            Some(door) => {
                Some(format!("{door} is kept from it; if it needs that, add `{}`", door.setting()))
            }
            None => refusal_in(confinement?, access, output),
        }
    }
}

/// What the user has, and the command has missed in their home or in its own.
fn closed_path_in(confinement: &Confinement, access: &Access, output: &str) -> Option<PathBuf> {
    let (places, users_home) = (&confinement.places, confinement.places.host.home.as_ref()?);
    let view = view::of(places, access, &real(&access.workspace), confinement.ground(access));
    let complaints = output.lines().filter(|line| says(line, DENIED) || says(line, MISSING));
    let words = complaints.flat_map(|line| {
        line.split(|letter: char| !letter.is_alphanumeric() && !"/._-+@".contains(letter))
    });
    let as_users = |word: &str| {
        let in_own =
            access.home.as_ref().and_then(|own| std::path::Path::new(word).strip_prefix(own).ok());
        in_own.map_or_else(|| word.into(), |inside| join(users_home, inside))
    };
    let keys = says(output, NO_SSH_KEY).then(|| users_home.join(".ssh"));
    let mut named = words.filter(|word| word.starts_with('/')).map(as_users).chain(keys);
    named.find(|path| {
        path != users_home && path.exists() && view.mode_of(&real(path)) == Some(Mode::Hidden)
    })
}

fn refusal_in(confinement: &Confinement, access: &Access, output: &str) -> Option<String> {
    let write = "a write outside the workspace: add the path to `sandbox.writable`";
    let network = "the network to a verify command: set `sandbox.network: true`";
    let is_offline = !confinement.has_network(access.kind);
    // Landlock and Seatbelt refuse files and connections with the same error.
    let denied =
        matches!(confinement.native(), Native::Landlock | Native::Seatbelt) && says(output, DENIED);
    let what = if says(output, READ_ONLY) || denied && !is_offline {
        write.into()
    } else if is_offline && says(output, OFFLINE) {
        network.into()
    } else {
        denied.then(|| format!("{write}; or {network}"))?
    };
    Some(format!("the sandbox may have refused {what}"))
}
