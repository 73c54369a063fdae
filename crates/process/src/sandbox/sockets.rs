//! The sockets through which a command could have something done for it outside the sandbox.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::host::{Host, children, real};

/// What listens on a socket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// An agent that signs with the user's SSH keys.
    SshAgent,
    /// GnuPG's agent.
    GpgAgent,
    /// The session's bus, which leads to the keychain and starts programs.
    SessionBus,
    /// A container engine, a service manager or a terminal multiplexer.
    Launcher,
}

const USUAL: &[(Service, &str)] = &[
    (Service::SshAgent, "$SSH_AUTH_SOCK"),
    (Service::SshAgent, "$XDG_RUNTIME_DIR/ssh-agent.socket"),
    (Service::SshAgent, "$XDG_RUNTIME_DIR/openssh_agent"),
    (Service::SshAgent, "$XDG_RUNTIME_DIR/gcr/ssh"),
    (Service::SshAgent, "$XDG_RUNTIME_DIR/keyring/ssh"),
    (Service::GpgAgent, "$XDG_RUNTIME_DIR/gnupg"),
    (Service::GpgAgent, "$GNUPGHOME"),
    (Service::SessionBus, "$XDG_RUNTIME_DIR/bus"),
    (Service::SessionBus, "$XDG_RUNTIME_DIR/keyring/control"),
    (Service::SessionBus, "$XDG_RUNTIME_DIR/keyring/pkcs11"),
    (Service::Launcher, "$XDG_RUNTIME_DIR/systemd/private"),
    (Service::Launcher, "$XDG_RUNTIME_DIR/docker.sock"),
    (Service::Launcher, "$XDG_RUNTIME_DIR/podman/podman.sock"),
    (Service::Launcher, "/run/docker.sock"),
    (Service::Launcher, "/var/run/docker.sock"),
    (Service::Launcher, "/run/podman/podman.sock"),
    (Service::Launcher, "/run/containerd/containerd.sock"),
    (Service::Launcher, "/run/libvirt/libvirt-sock"),
    (Service::Launcher, "/var/lib/incus/unix.socket"),
    (Service::Launcher, "/var/snap/lxd/common/lxd/unix.socket"),
];

/// The variables that lead to a service, each with what comes before the path in its value.
pub(super) const ADDRESSES: &[(Service, &str, &str)] = &[
    (Service::SshAgent, "SSH_AUTH_SOCK", ""),
    (Service::SessionBus, "DBUS_SESSION_BUS_ADDRESS", "unix:path="),
    (Service::Launcher, "DOCKER_HOST", "unix://"),
    (Service::Launcher, "CONTAINER_HOST", "unix://"),
    (Service::Launcher, "TMUX", ""),
];

/// The socket in the value of one of those variables.
pub(super) fn named_by(host: &Host, name: &str, before: &str) -> Option<PathBuf> {
    let path = host.variable(name)?.strip_prefix(before)?.split([',', ';']).next()?;
    path.starts_with('/').then(|| path.into())
}

/// Those that exist, as the user's programs would name them.
pub(super) fn find(host: &Host) -> BTreeMap<PathBuf, Service> {
    let runtime = format!("/run/user/{}", rustix::process::geteuid().as_raw());
    let usual = USUAL.iter().filter_map(|(service, pattern)| {
        let by_default =
            || Some(Path::new(&runtime).join(pattern.strip_prefix("$XDG_RUNTIME_DIR/")?));
        Some((host.expand(pattern).or_else(by_default)?, *service))
    });
    let named = ADDRESSES
        .iter()
        .filter_map(|(service, name, before)| Some((named_by(host, name, before)?, *service)));
    // An agent of another login shell has its socket there too.
    let is_agents = |folder: &PathBuf| {
        folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"ssh-"))
    };
    let in_temp = host.temp.iter().take(1).flat_map(|temp| children(temp)).filter(is_agents);
    let in_temp = in_temp.flat_map(|folder| children(&folder)).filter(|path| is_socket(path));
    let all = usual.chain(named).chain(in_temp.map(|socket| (socket, Service::SshAgent)));
    let is_safe_to_close = |path: &Path| {
        is_socket(path)
            || path.is_dir()
                && !host
                    .temp
                    .iter()
                    .chain(&host.home)
                    .any(|needed| real(needed).starts_with(real(path)))
    };
    all.filter(|(path, _)| is_safe_to_close(path)).collect()
}

pub(super) fn is_socket(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| std::os::unix::fs::FileTypeExt::is_socket(&found.file_type()))
}
