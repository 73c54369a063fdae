//! Recognises the sandbox's refusals in a failed command's output.

use super::{Confinement, Native};

const READ_ONLY: &[&str] = &["read-only file system", "erofs:"];
const DENIED: &[&str] = &["permission denied", "eacces"];
const MISSING: &[&str] = &["no such file", "enoent"];
const NO_SSH_KEY: &[&str] = &["permission denied (publickey", "host key verification failed"];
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

pub(super) fn explain(confinement: &Confinement, output: &str) -> Option<String> {
    let output = output.to_lowercase();
    let says = |text: &str, signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
    let places = &confinement.places;
    let refusals: Vec<_> =
        output.lines().filter(|line| says(line, DENIED) || says(line, MISSING)).collect();
    let mut hidden =
        places.hidden.iter().filter(|path| path.exists() && !places.readable.contains(path));
    let wanted = hidden.find(|path| {
        let name = path.to_string_lossy().to_lowercase();
        refusals.iter().any(|line| line.contains(&name))
            || path.ends_with(".ssh") && says(&output, NO_SSH_KEY)
    });
    let write = "a write outside the workspace: add the path to `sandbox.writable`";
    let network = "the network to a verify command: set `sandbox.network: true`";
    // Landlock refuses files and connections with the same error.
    let denied = confinement.native() == Native::Landlock && says(&output, DENIED);
    let what = match wanted {
        Some(path) => format!("access to {}: add it to `sandbox.readable`", path.display()),
        None if says(&output, READ_ONLY) => write.into(),
        None if confinement.offline && says(&output, OFFLINE) => network.into(),
        None if denied && confinement.offline => format!("{write}; or {network}"),
        None if denied => write.into(),
        None => return None,
    };
    Some(format!("the sandbox may have refused {what}"))
}
