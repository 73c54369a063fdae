//! What the sandbox keeps closed or opens, whatever the toolchain. A path starts at `~` or at a variable.

use std::sync::LazyLock;

use loopdex_toolchain::places;

/// The variables that move a tool's folder. A confined command finds them all in its own home.
pub(super) static MOVABLE: LazyLock<Vec<(&str, &str)>> =
    LazyLock::new(|| places(|known| known.movable));

/// A variable whose name ends in one of these names the authorities that a connection trusts.
pub(super) const AUTHORITY_ENDINGS: &[&str] = &[
    "CERT_FILE",
    "CERT_DIR",
    "CA_CERTS",
    "CA_CERTS_FILE",
    "CA_CERTIFICATE",
    "CA_BUNDLE",
    "CAINFO",
    "CAFILE",
    "_CERT",
    "ROOTS_FILE_PATH",
];

/// These stay closed even where a variable moves them out of the home folder, or a setting names them.
pub(super) const CREDENTIALS: &[&str] = &[
    "~/.ssh",
    "~/.gnupg",
    "~/.aws",
    "~/.azure",
    "~/.kube",
    "~/.docker",
    "~/.pgpass",
    "~/.pypirc",
    "~/.vault-token",
    "~/.password-store",
    "~/.config/gcloud",
    "$HF_HOME/token",
    "$XDG_CONFIG_HOME/gh",
    "$XDG_CONFIG_HOME/glab-cli",
    "$XDG_CONFIG_HOME/op",
    "$XDG_CONFIG_HOME/chromium",
    "$XDG_CONFIG_HOME/google-chrome",
    "$XDG_DATA_HOME/keyrings",
];

/// The user's settings and consent, which decide what later runs may do.
pub(super) const OWN: &[&str] = &[
    "$XDG_CONFIG_HOME/loopdex",
    "$XDG_STATE_HOME/loopdex",
    "~/.config/loopdex",
    "~/.local/state/loopdex",
];

/// Folders that many programs share, or that hold a login beside a `bin`. None is ever opened
/// whole for the sake of a program in it.
pub(super) fn shared() -> Vec<&'static str> {
    let of_agents =
        vec!["~/.claude", "~/.codex", "~/.gemini", "~/.opencode", "~/.copilot", "~/.qwen"];
    [places(|known| known.shared), of_agents].concat()
}
