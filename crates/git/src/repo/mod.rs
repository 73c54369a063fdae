//! A repository and the project in it.

mod config;
mod export;
mod guard;
mod history;
mod ready;
mod restore;
mod transport;
mod untracked;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::Doing;
use crate::objects::Objects;
use crate::run::Git;
use crate::site::Site;
use crate::{Error, Head, Oid, Result, disk, path, refs, tamper};
pub use export::init_sample;
pub(crate) use guard::Watch;
pub(crate) use history::REVERTS;
pub use history::TASK_TRAILER;

/// A repository with a working tree. Clones share their locks, so threads should clone one `Repo`.
#[derive(Clone)]
pub struct Repo(Arc<Shared>);

struct Shared {
    site: Site,
    project: PathBuf,
    /// The project's path from the root.
    prefix: String,
    config: Mutex<Arc<config::Config>>,
    guard: Mutex<guard::SharedGuard>,
    /// Held while a branch moves or a worktree is registered.
    branches: Mutex<()>,
}

impl std::fmt::Debug for Repo {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Repo").field(&self.0.project).finish()
    }
}

/// What these locks guard is whole between statements, so another thread's panic spoils nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn prefix_of(site: &Site, project: &Path) -> String {
    path::from_os(project.strip_prefix(&site.root).unwrap_or(Path::new("")))
}

fn state_dir(site: &Site, prefix: &str) -> PathBuf {
    let folder = site.git_dir.join("loopdex");
    if prefix.is_empty() { folder } else { folder.join(disk::short_name(&path::to_os(prefix))) }
}

impl Repo {
    /// Finds the repository that holds a folder, and refuses one that cannot work.
    pub fn open(project: &Path) -> Result<Repo> {
        let project = project.canonicalize().doing("open", project)?;
        crate::version()?;
        // Left to find the repository itself, git also applies `safe.directory`.
        let git = Git::at(&project).args(["rev-parse", "--is-bare-repository"]);
        let facts = match git.args(["--show-object-format", "--is-inside-git-dir"]).text() {
            Err(Error::Git { message, .. }) if message.contains("not a git repository") => {
                return Err(Error::NotARepository(project));
            }
            facts => facts?,
        };
        let site = match (&facts.lines().collect::<Vec<_>>()[..], Site::around(&project)) {
            (["false", "sha1", "false"], Some(site)) => site,
            ([_, "sha1", _], _) => {
                let cause = format!("{} is a bare repository or a git folder", project.display());
                return Err(Error::refused(
                    cause,
                    "run loopdex in a working tree, such as a clone",
                ));
            }
            _ => {
                let cause =
                    "this repository names its objects by SHA-256, which loopdex cannot read";
                return Err(Error::refused(cause, "use a SHA-1 repository"));
            }
        };
        Objects::open(&site)?;
        let prefix = prefix_of(&site, &project);
        Ok(Repo(Arc::new(Shared {
            config: Mutex::new(Arc::new(config::Config::read(&site)?)),
            guard: Mutex::new(guard::SharedGuard::new(&state_dir(&site, &prefix))),
            branches: Mutex::default(),
            site,
            project,
            prefix,
        })))
    }

    /// The [`state_dir`](Self::state_dir) of a project, found without starting git.
    pub fn state_dir_of(project: &Path) -> Option<PathBuf> {
        let project = project.canonicalize().ok()?;
        let site = Site::around(&project)?;
        Some(state_dir(&site, &prefix_of(&site, &project)))
    }

    /// The top of the checkout.
    pub fn root(&self) -> &Path {
        &self.0.site.root
    }

    /// The project's folder, canonical.
    pub fn project(&self) -> &Path {
        &self.0.project
    }

    /// The checkout's git folder and, for a linked worktree, the one that it shares.
    pub fn git_dirs(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.0.site.git_dir.clone(), self.0.site.common_dir.clone()];
        folders.dedup();
        folders
    }

    /// This project's folder inside the git folder, out of the reach of `git clean`. It may not
    /// exist yet. This crate uses `workspaces`, `checkpoints`, `undone` and `guard.json` in it.
    pub fn state_dir(&self) -> PathBuf {
        state_dir(&self.0.site, &self.0.prefix)
    }

    /// Where the checkout's `HEAD` points.
    pub fn head(&self) -> Result<Head> {
        self.site().head()
    }

    /// A branch's commit, if it exists.
    pub fn tip(&self, branch: &str) -> Result<Option<Oid>> {
        self.site().resolve(&refs::branch_ref(branch))
    }

    /// That, or with no `branch` the checkout's commit.
    pub fn tip_or_head(&self, branch: Option<&str>) -> Result<Option<Oid>> {
        match branch {
            Some(branch) => self.tip(branch),
            None => Ok(self.head()?.commit),
        }
    }

    /// Whether `older` is `newer` or in its history.
    pub fn is_ancestor(&self, older: &Oid, newer: &Oid) -> Result<bool> {
        self.site().is_ancestor(older, newer)
    }

    /// Whether `HEAD` has this file. A relative path starts at the project.
    pub fn is_tracked(&self, file: &Path) -> Result<bool> {
        let objects = self.objects()?;
        let tree = objects.tree_of(self.head()?.commit.as_ref())?;
        let Some(path) = self.spellings(file).pop() else { return Ok(false) };
        Ok(objects.entry(&tree, &path)?.is_some())
    }

    /// A file's path from the root and then, if it is a link, that of the file behind it.
    pub(crate) fn spellings(&self, file: &Path) -> Vec<String> {
        let file = self.project().join(file);
        let folder = file.parent().and_then(|folder| folder.canonicalize().ok());
        let itself = folder.zip(file.file_name()).map(|(folder, name)| folder.join(name));
        let both = [itself.unwrap_or_else(|| file.clone())].into_iter().chain(file.canonicalize());
        let mut paths: Vec<_> = both
            .filter_map(|file| Some(path::from_os(file.strip_prefix(self.root()).ok()?)))
            .collect();
        paths.dedup();
        paths
    }

    /// The folder that keeps whatever is undone outside a checkpoint.
    pub(crate) fn undone(&self) -> PathBuf {
        self.state_dir().join(tamper::UNDONE)
    }

    pub(crate) fn site(&self) -> &Site {
        &self.0.site
    }

    pub(crate) fn prefix(&self) -> &str {
        &self.0.prefix
    }

    pub(crate) fn objects(&self) -> Result<Objects> {
        Objects::open(self.site())
    }

    pub(crate) fn config(&self) -> Arc<config::Config> {
        lock(&self.0.config).clone()
    }

    pub(crate) fn lock_branches(&self) -> MutexGuard<'_, ()> {
        lock(&self.0.branches)
    }

    /// Tells this project from others that share the repository, wherever that is moved.
    pub(crate) fn identity(&self) -> String {
        let folder = self.state_dir();
        disk::short_name(folder.strip_prefix(&self.site().common_dir).unwrap_or(&folder))
    }

    /// Paths from the root, as the project sees them.
    pub(crate) fn show(&self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
        paths.into_iter().map(|path| path::in_project(self.prefix(), path.as_ref())).collect()
    }
}
