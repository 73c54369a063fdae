//! The folders that every confined command may write, and those that none may read.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Once;

use super::SandboxConfig;
use crate::command::Invocation;

/// Toolchain caches, each with the programs that use it.
const CACHES: &[(&str, &[&str])] = &[
    ("$XDG_CACHE_HOME", &["sh"]),
    ("~/.cache", &["sh"]),
    ("~/Library/Caches", &[]),
    ("$CARGO_HOME/registry", &["cargo"]),
    ("$CARGO_HOME/git", &["cargo"]),
    ("$CARGO_TARGET_DIR", &["cargo"]),
    ("$RUSTUP_HOME", &[]),
    ("~/.npm", &["npm"]),
    ("$npm_config_cache", &["npm"]),
    ("$NPM_CONFIG_CACHE", &["npm"]),
    (PNPM_STORE, &["pnpm", "corepack"]),
    ("~/.yarn/berry", &["yarn"]),
    ("~/.bun/install/cache", &["bun"]),
    ("$XDG_DATA_HOME/uv/python", &["uv"]),
    ("$UV_CACHE_DIR", &["uv"]),
    ("$PIP_CACHE_DIR", &["pip", "pip3"]),
    ("$GOPATH/pkg", &["go"]),
    ("$GOMODCACHE", &["go"]),
    ("$GOCACHE", &["go"]),
    // Their wrappers need no more than Java.
    ("~/.m2", &["java"]),
    ("$GRADLE_USER_HOME", &["java"]),
];

const PNPM_STORE: &str = "$PNPM_HOME/store";
const PNPM_STORE_VARIABLES: [&str; 2] = ["npm_config_store_dir", "pnpm_config_store_dir"];

/// Granted one by one, since their folder also holds cargo's programs and configuration.
const CARGO_LOCKS: &[&str] = &[
    "$CARGO_HOME/.package-cache",
    "$CARGO_HOME/.package-cache-mutate",
    "$CARGO_HOME/.global-cache",
];

const CREDENTIALS: &[&str] = &[
    "~/.ssh",
    "~/.gnupg",
    "~/.aws",
    "~/.azure",
    "~/.kube",
    "~/.netrc",
    "~/.pypirc",
    "~/.git-credentials",
    "~/.vault-token",
    "~/.password-store",
    "~/.mozilla",
    "~/.docker/config.json",
    "~/.terraform.d/credentials.tfrc.json",
    "$CARGO_HOME/credentials",
    "$CARGO_HOME/credentials.toml",
    "$XDG_CONFIG_HOME/git/credentials",
    "~/.config/gcloud",
    "$XDG_CONFIG_HOME/gh",
    "$XDG_CONFIG_HOME/glab-cli",
    "$XDG_CONFIG_HOME/op",
    "$XDG_CONFIG_HOME/chromium",
    "$XDG_CONFIG_HOME/google-chrome",
    "$XDG_DATA_HOME/keyrings",
];

/// The user's settings and consent, which decide what later runs may do.
const OWN: &[&str] = &[
    "$XDG_CONFIG_HOME/loopdex",
    "$XDG_STATE_HOME/loopdex",
    "~/.config/loopdex",
    "~/.local/state/loopdex",
];

/// Where a variable points when it is not set.
const DEFAULTS: &[(&str, &str)] = &[
    ("XDG_CONFIG_HOME", "~/.config"),
    ("XDG_DATA_HOME", "~/.local/share"),
    ("XDG_STATE_HOME", "~/.local/state"),
    ("CARGO_HOME", "~/.cargo"),
    ("RUSTUP_HOME", "~/.rustup"),
    ("PNPM_HOME", "$XDG_DATA_HOME/pnpm"),
    ("GOPATH", "~/go"),
    ("GRADLE_USER_HOME", "~/.gradle"),
];

/// What the sandbox takes from the machine.
#[derive(Clone, Debug)]
pub(super) struct Host {
    pub(super) variables: BTreeMap<OsString, OsString>,
    pub(super) home: Option<PathBuf>,
    pub(super) temp: Vec<PathBuf>,
}

impl Host {
    pub(super) fn current() -> Self {
        Self {
            variables: std::env::vars_os().collect(),
            home: std::env::home_dir().filter(|home| home.is_absolute()),
            temp: ["/tmp", "/var/tmp", "/dev/shm"].map(PathBuf::from).into(),
        }
    }

    pub(super) fn find(&self, program: &str) -> Option<PathBuf> {
        let path = self.variables.get(OsStr::new("PATH"));
        which::which_in_global(program, path).ok()?.find(|found| found.is_absolute())
    }

    /// The real path of `~/…` or `$VARIABLE/…`.
    pub(super) fn expand(&self, pattern: &str) -> Option<PathBuf> {
        let (first, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
        let base = match first.strip_prefix('$') {
            None => self.home.clone()?,
            Some(name) => match self.variables.get(OsStr::new(name)).map(Path::new) {
                Some(value) if value.is_absolute() => value.into(),
                _ => self.expand(DEFAULTS.iter().find(|(known, _)| *known == name)?.1)?,
            },
        };
        Some(real(&base.join(rest)))
    }

    fn expand_all(&self, patterns: &[&str]) -> BTreeSet<PathBuf> {
        patterns.iter().filter_map(|pattern| self.expand(pattern)).collect()
    }
}

/// Real paths, found before any confined command has had the chance to plant a link.
#[derive(Debug)]
pub(super) struct Places {
    pub(super) host: Host,
    pub(super) home: Option<PathBuf>,
    pub(super) temp: Vec<PathBuf>,
    /// Toolchain caches and the active virtualenv.
    pub(super) caches: Vec<PathBuf>,
    pub(super) hidden: BTreeSet<PathBuf>,
    pub(super) own: BTreeSet<PathBuf>,
    /// From the settings; a relative path stays relative.
    pub(super) writable: Vec<PathBuf>,
    pub(super) readable: Vec<PathBuf>,
    created: Once,
}

impl Places {
    pub(super) fn new(host: Host, config: &SandboxConfig) -> Self {
        let home = host.expand("~");
        // A variable that points at the home folder must not open all of it.
        let narrow = |path: &PathBuf| !home.as_ref().is_some_and(|home| home.starts_with(path));
        let temp = host.temp.iter().map(|path| real(path));
        let virtualenv =
            host.expand("$VIRTUAL_ENV").filter(|folder| folder.join("pyvenv.cfg").is_file());
        let caches = CACHES.iter().filter_map(|(pattern, _)| host.expand(pattern));
        let configured = |paths: &[PathBuf]| {
            let expand = |path: &PathBuf| match path.strip_prefix("~") {
                Ok(rest) => Some(real(&home.as_ref()?.join(rest))),
                Err(_) if path.is_absolute() => Some(real(path)),
                Err(_) => Some(path.clone()),
            };
            paths.iter().filter_map(expand).collect()
        };
        Self {
            temp: temp.chain(host.expand("$TMPDIR").filter(narrow)).collect(),
            caches: (caches.chain(host.expand_all(CARGO_LOCKS)).chain(virtualenv))
                .filter(narrow)
                .collect(),
            hidden: host.expand_all(CREDENTIALS),
            own: host.expand_all(OWN),
            writable: configured(&config.writable),
            readable: configured(&config.readable),
            created: Once::new(),
            home,
            host,
        }
    }

    /// Only what exists can be granted, and a confined tool could not create its own cache.
    pub(super) fn create_caches(&self) {
        self.created.call_once(|| {
            for (pattern, programs) in CACHES {
                if let Some(cache) = self.host.expand(pattern).filter(|cache| !cache.exists())
                    && programs.iter().any(|program| self.host.find(program).is_some())
                {
                    create_folder(&cache);
                }
            }
            for lock in self.host.expand_all(CARGO_LOCKS) {
                let _ = File::create_new(lock);
            }
        });
    }

    /// In a pnpm project, names the store. Otherwise pnpm tries a link beside it, which is refused,
    /// and makes a new store inside the project.
    pub(super) fn guide_pnpm(&self, what: &mut Invocation, workspace: &Path) {
        let mut folders = what.cwd.as_deref().into_iter().chain([workspace]);
        if folders.any(|folder| folder.join("pnpm-lock.yaml").exists())
            && !PNPM_STORE_VARIABLES
                .iter()
                .any(|name| self.host.variables.contains_key(OsStr::new(name)))
            && let Some(store) = self.host.expand(PNPM_STORE)
        {
            for name in PNPM_STORE_VARIABLES {
                what.env.entry(name.into()).or_insert_with(|| Some(store.clone().into()));
            }
        }
    }

    /// Whether the folder holds the home folder or a temporary one, which commands must write to.
    pub(super) fn is_wide(&self, folder: &Path) -> bool {
        self.home.iter().chain(&self.temp).any(|needed| needed.starts_with(folder))
    }
}

/// A failure shows later, as the refused write of the command that needs the folder.
pub(super) fn create_folder(path: &Path) {
    let _ = DirBuilder::new().recursive(true).mode(0o700).create(path);
}

/// Resolves links as far as the path exists.
pub(super) fn real(path: &Path) -> PathBuf {
    let resolve =
        |above: &Path| Some(join(&above.canonicalize().ok()?, path.strip_prefix(above).ok()?));
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.into())
}

/// Joins and removes `.` and `..`, without looking at the disk.
pub(super) fn join(base: &Path, path: &Path) -> PathBuf {
    path.components().fold(base.into(), |mut joined: PathBuf, part| {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(joined.pop()),
            _ => joined.push(part),
        }
        joined
    })
}
