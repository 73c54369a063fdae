//! A project's folder, settings and backlog: what every command starts from.

pub(crate) mod checkpoints;
pub(crate) mod commits;
pub(crate) mod lint;
pub(crate) mod places;
pub(crate) mod secret_paths;
pub(crate) mod spec;
pub(crate) mod trust;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use loopdex_backlog::{Backlog, Diagnostic, Problems, Scope};
use loopdex_git::{Oid, Repo};
use loopdex_journal::Layout;
use loopdex_secrets::Secrets;
use loopdex_settings::{Loaded, Overrides, Settings, VerifyPolicy};
use loopdex_verify::Policy;

use crate::error::refuse;
use crate::{Error, Result};

/// Where the user says that the project's files are.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Location {
    /// The project's folder.
    pub project: PathBuf,
    /// The backlog, if not in its usual place.
    pub backlog: Option<PathBuf>,
    /// The settings, if not in their usual place.
    pub config: Option<PathBuf>,
}

/// A project with its settings resolved.
#[derive(Debug, Clone)]
pub struct Project {
    location: Location,
    layout: Layout,
    settings: Settings,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) policy: Policy,
    secrets: Secrets,
}

impl Project {
    /// Loads the settings. Neither a repository nor a backlog is needed yet.
    pub fn open(location: &Location, flags: &Overrides) -> Result<Self> {
        Self::open_with(location, |project, config, env| {
            loopdex_settings::load(project, config, env, flags)
        })
    }

    /// For `check`: with the settings that a tree has, unless the user names a file, and with its
    /// record kept outside the checkout.
    pub(crate) fn open_at(
        location: &Location,
        flags: &Overrides,
        repo: &Repo,
        tree: &Oid,
    ) -> Result<Self> {
        let stored = |name: &str| repo.read(tree, name).ok().flatten();
        let mut project = Self::open_with(location, |project, config, env| match config {
            Some(_) => loopdex_settings::load(project, config, env, flags),
            None => loopdex_settings::load_stored(stored, env, flags),
        })?;
        // Templates are read from the checkout, where the branch may have changed them.
        if let Some(folder) = &project.settings.prompts {
            let changes = repo.changes(tree, &repo.tree_with_edits()?)?;
            if changes.iter().any(|change| Path::new(&change.path).starts_with(folder)) {
                project.settings.prompts = None;
            }
        }
        project.layout = Layout::new(&project.workspaces(repo, places::Tenure::Check)?, None);
        Ok(project)
    }

    fn open_with(
        location: &Location,
        load: impl FnOnce(&Path, Option<&Path>, &BTreeMap<String, String>) -> Result<Loaded, Problems>,
    ) -> Result<Self> {
        let given = &location.project;
        let Some(project) = given.canonicalize().ok().filter(|path| path.is_dir()) else {
            refuse!(
                "{} is not a folder; give the project's folder to `--project`",
                given.display()
            );
        };
        let find = |path: &PathBuf| named_file(&project, path);
        let (backlog, config) =
            (location.backlog.as_ref().map(find), location.config.as_ref().map(find));
        let env: BTreeMap<String, String> = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect();
        let layout = Layout::new(&project, Repo::state_dir_of(&project));
        let loaded = load(&project, config.as_deref(), &env)?;
        let more = loaded.settings.expand_env(&project, 0, |name| env.get(name).cloned());
        let secrets = Secrets::from_env(env.into_iter().chain(more));
        let policy = match loaded.settings.verify_policy {
            VerifyPolicy::Denylist => Policy::Denylist,
            VerifyPolicy::Allowlist => Policy::Allowlist(loaded.settings.allowed_commands.clone()),
        };
        Ok(Self {
            layout,
            location: Location { project, backlog, config },
            settings: loaded.settings,
            warnings: loaded.warnings,
            policy,
            secrets,
        })
    }

    /// The project's folder.
    pub fn dir(&self) -> &Path {
        &self.location.project
    }

    /// Its folder and the files that the user named, as absolute paths.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Where its record is kept.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The redactor, which knows this process's environment and, once there is a workspace, the
    /// secrets in the checkout's ignored files.
    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Where the backlog is, or would be made.
    pub fn backlog_path(&self) -> PathBuf {
        let named = self.location.backlog.clone().or_else(|| Backlog::locate(self.dir()));
        named.unwrap_or_else(|| {
            let folder = if self.has_bash_backlog() { self.layout.folder() } else { self.dir() };
            folder.join("backlog.yaml")
        })
    }

    /// Reads the backlog. One of the Bash LoopDex is converted in memory.
    pub fn backlog(&self) -> Result<Backlog> {
        Ok(self.read_backlog()?.0)
    }

    /// The backlog, and the notes of its conversion if it needed one.
    pub(crate) fn read_backlog(&self) -> Result<(Backlog, Option<Vec<String>>)> {
        let path = self.backlog_path();
        if path.symlink_metadata().is_ok() {
            return Ok((Backlog::read(&path)?, None));
        }
        if self.location.backlog.is_none() && self.has_bash_backlog() {
            let (backlog, notes) = loopdex_import::convert_bash_backlog(self.layout.folder())?;
            return Ok((backlog, Some(notes)));
        }
        Err(Error::NoBacklog { path })
    }

    /// The backlog, or an empty one if there is none yet.
    pub(crate) fn backlog_or_empty(&self) -> Result<Backlog> {
        match self.backlog() {
            Err(Error::NoBacklog { path }) => Ok(Backlog::empty(&self.relative(&path))),
            other => other,
        }
    }

    fn has_bash_backlog(&self) -> bool {
        self.layout.folder().join("backlog.md").is_file()
    }

    /// The files that steer loopdex, present or not: a new one could shadow the one in use.
    pub(crate) fn own_files(&self) -> Vec<PathBuf> {
        let mut paths =
            loopdex_settings::project_files(self.dir(), self.location.config.as_deref());
        paths.push(self.backlog_path());
        if self.location.backlog.is_none() {
            paths.extend(Backlog::CANDIDATES.iter().map(|name| self.dir().join(name)));
        }
        let targets: Vec<_> = paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
        paths.extend(targets);
        paths.sort();
        paths.dedup();
        paths
    }

    /// Its repository, which knows what the settings say about files.
    pub(crate) fn repo(&self) -> Result<Repo> {
        let allowed = Scope::new(&self.settings.allow_secret_paths);
        let options = loopdex_git::Options {
            own: self.own_files().into_iter().chain(log_files()).collect(),
            allow_secret: Arc::new(move |path| allowed.contains(path)),
            watch: Arc::new(loopdex_guard::is_agent_config),
            max_file_size: self.settings.max_file_size,
        };
        Ok(Repo::open_with(self.dir(), options)?)
    }

    /// The same project under other settings.
    pub(crate) fn with_settings(&self, settings: Settings) -> Self {
        Self { settings, ..self.clone() }
    }

    /// A path as the user would name it.
    pub(crate) fn relative(&self, path: &Path) -> String {
        path.strip_prefix(self.dir()).unwrap_or(path).display().to_string()
    }
}

/// A folder of the user's, by its XDG variable and its usual place in their home.
pub(crate) fn user_folder(variable: &str, usual: &str) -> Option<PathBuf> {
    let absolute =
        |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    absolute(variable).or_else(|| Some(absolute("HOME")?.join(usual)))
}

/// Where this process's own output goes, as in `loopdex run > night.log`. That is nobody's work.
fn log_files() -> impl Iterator<Item = PathBuf> {
    let targets = ["/proc/self/fd/1", "/proc/self/fd/2"].into_iter().flat_map(std::fs::read_link);
    targets.filter(|path| path.is_absolute() && path.is_file())
}

/// A relative path starts at the project, as with `git -C`, unless only the current folder has it.
pub(crate) fn named_file(project: &Path, path: &Path) -> PathBuf {
    let in_project = project.join(path);
    let chosen = if !in_project.exists() && path.exists() { path } else { &in_project };
    let parent =
        chosen.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    match (parent.canonicalize(), chosen.file_name()) {
        (Ok(parent), Some(name)) => parent.join(name),
        _ => in_project,
    }
}
