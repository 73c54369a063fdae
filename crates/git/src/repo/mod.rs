//! The user's repository, and the project in it.

mod config;
mod fork;
mod history;
mod land;
mod ready;
mod released;
mod sample;
mod transport;
mod uncommitted;
mod worktrees;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::Doing;
use crate::files::Files;
use crate::objects::Objects;
use crate::run::Git;
use crate::site::Site;
use crate::{Error, Head, Oid, Result, disk, path, refs};
pub(crate) use config::Config;
pub use history::TASK_TRAILER;
pub use sample::init_sample;

/// A question about a path that is relative to the project.
pub type PathTest = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// Which files are treated specially.
#[derive(Clone)]
pub struct Options {
    /// loopdex's own files, by absolute path in the checkout. They are never dirty, and never in a
    /// candidate.
    pub own: Vec<PathBuf>,
    /// Secret-like paths that are to be treated as ordinary files.
    pub allow_secret: PathTest,
    /// Ignored files whose change is reported, as that of secret-like ones is.
    pub watch: PathTest,
    /// The largest file that a candidate may add or change, in bytes.
    pub max_file_size: u64,
}

impl Default for Options {
    fn default() -> Self {
        let none: PathTest = Arc::new(|_| false);
        Self { own: Vec::new(), allow_secret: none.clone(), watch: none, max_file_size: u64::MAX }
    }
}

/// A repository with a working tree. Clones share their caches, so threads should clone one `Repo`.
#[derive(Clone)]
pub struct Repo(Arc<Shared>);

struct Shared {
    site: Site,
    project: PathBuf,
    /// The project's path from the root.
    prefix: String,
    config: Config,
    objects: Objects,
    options: Options,
    /// The paths of `options.own` from the root.
    own: BTreeSet<String>,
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

fn spellings(root: &Path, file: &Path) -> Vec<String> {
    let folder = file.parent().and_then(|folder| folder.canonicalize().ok());
    let itself = folder.zip(file.file_name()).map(|(folder, name)| folder.join(name));
    let both = [itself.unwrap_or_else(|| file.into())].into_iter().chain(file.canonicalize());
    let mut paths: Vec<_> =
        both.filter_map(|file| Some(path::from_os(file.strip_prefix(root).ok()?))).collect();
    paths.dedup();
    paths
}

fn state_dir(site: &Site, prefix: &str) -> PathBuf {
    let folder = site.git_dir.join("loopdex");
    if prefix.is_empty() { folder } else { folder.join(disk::short_name(&path::to_os(prefix))) }
}

impl Repo {
    /// Finds the repository that holds a folder, and refuses one that cannot work.
    pub fn open(project: &Path) -> Result<Repo> {
        Repo::open_with(project, Options::default())
    }

    /// Like [`open`](Self::open), with `options` saying which files are treated specially.
    pub fn open_with(project: &Path, options: Options) -> Result<Repo> {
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
        let mut site = match (&facts.lines().collect::<Vec<_>>()[..], Site::around(&project)) {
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
        let config = Config::read(&site)?;
        site.configured_hooks = config.hooks().map(|(name, _)| name.to_owned()).collect();
        site.anchored_filters = config.filters_anchored_in(&site.root);
        let own = options.own.iter().flat_map(|file| spellings(&site.root, file)).collect();
        let (prefix, objects) = (prefix_of(&site, &project), Objects::open(&site)?);
        Ok(Repo(Arc::new(Shared { site, project, prefix, config, objects, options, own })))
    }

    /// The [`state_dir`](Self::state_dir) of a project, found without starting git.
    pub fn state_dir_of(project: &Path) -> Option<PathBuf> {
        let project = project.canonicalize().ok()?;
        let site = Site::around(&project)?;
        Some(state_dir(&site, &prefix_of(&site, &project)))
    }

    /// `HEAD` and the tip of every branch, for noticing that one has moved. It seldom starts git.
    pub fn tips_of(project: &Path) -> Option<(Head, BTreeMap<String, Oid>)> {
        let site = Site::around(project)?;
        site.head().ok().zip(site.refs(refs::BRANCHES).ok())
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
    /// exist yet. This crate uses `checkpoints`, `workspaces` and `undone` in it.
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

    /// The tip of `branch`, or the checkout's commit if no branch is named.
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
        let objects = self.objects();
        let tree = objects.tree_of(self.head()?.commit.as_ref())?;
        let Some(path) = self.spellings(file).pop() else { return Ok(false) };
        Ok(objects.entry(&tree, &path)?.is_some())
    }

    /// A file's path from the root and then, if it is a link, that of the file behind it.
    pub(crate) fn spellings(&self, file: &Path) -> Vec<String> {
        spellings(self.root(), &self.project().join(file))
    }

    pub(crate) fn site(&self) -> &Site {
        &self.0.site
    }

    /// The project's path from the root, which is empty if they are the same.
    pub fn prefix(&self) -> &str {
        &self.0.prefix
    }

    pub(crate) fn objects(&self) -> &Objects {
        &self.0.objects
    }

    pub(crate) fn config(&self) -> &Config {
        &self.0.config
    }

    pub(crate) fn options(&self) -> &Options {
        &self.0.options
    }

    pub(crate) fn own(&self) -> &BTreeSet<String> {
        &self.0.own
    }

    /// Whether a path from the root is one of loopdex's own files, or lies in its record.
    pub(crate) fn is_own(&self, path: &str) -> bool {
        self.own().contains(path)
            || path::is_within(path, &path::join(self.prefix(), ".loop-agent"))
    }

    /// Whether a path from the root has a secret-like name that the user has not allowed.
    pub(crate) fn is_secret(&self, path: &str) -> bool {
        let seen = path::in_project(self.prefix(), path);
        loopdex_secrets::secret_path_rule(&seen).is_some() && !(self.options().allow_secret)(&seen)
    }

    /// The checkout's files. Only the holder of the project's lock may ask.
    pub(crate) fn checkout_files(&self) -> Files<'_> {
        Files { site: self.site(), scratch: self.state_dir() }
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
