//! The folder that holds a project's workspaces, and what they all get from the checkout.
//!
//! ```text
//! job-0/shop/        a workspace, for a checkout that is named shop
//! job-0/lib          a link to a folder beside the checkout that the project names
//! .state/ignored/    the checkout's ignored files, as the run found them
//! .state/job-0/      what loopdex knows of that workspace
//! tools/job-0/       what its commands need and it must not contain, such as their home
//! ```

use std::collections::BTreeSet;
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use super::ignored::{self, Ignored};
use super::neighbours::Neighbours;
use super::repository::Lender;
use crate::error::Doing;
use crate::{Oid, Repo, Result, disk, path};

const STATE: &str = ".state";

/// What a run asks of the checkout for its workspaces.
#[derive(Debug, Clone, Default)]
pub struct Provision {
    /// Globs of untracked files that are copied whatever they are, and however large.
    pub copy: Vec<String>,
    /// Whether a sandbox keeps the checkout read-only, so that a workspace may link into it.
    pub may_link: bool,
    /// Commands and settings, which may name folders beside the checkout.
    pub texts: Vec<String>,
}

/// Something of the checkout's that a workspace does not have as it is there.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct LeftOut {
    /// Why.
    pub reason: Reason,
    /// Relative to the project.
    pub path: String,
}

/// Why a workspace differs from the checkout at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// It is a build's output, which would be another tree's.
    BuildOutput,
    /// It is too large to copy.
    TooLarge,
    /// It is too large to copy, and is linked read-only.
    ReadOnly,
    /// It cannot be read.
    Unreadable,
    /// It kept changing while it was copied.
    Unsteady,
    /// It names the checkout by its full path.
    NamesCheckout,
}

/// A project's workspaces. Only one process has them at a time.
pub struct Area {
    pub(super) repo: Repo,
    folder: PathBuf,
    pub(super) lender: Lender,
    pub(super) ignored: Ignored,
    pub(super) neighbours: Neighbours,
    /// Tracked files that a sparse checkout leaves out.
    pub(super) sparse: BTreeSet<String>,
    /// Where the user's ignored links lead.
    pub(super) linked: Vec<PathBuf>,
    _lock: File,
}

fn lock_file(folder: &Path) -> Result<File> {
    let file = folder.join(STATE).join("lock");
    disk::make_parent(&file)?;
    File::options().create(true).append(true).open(&file).doing("open", &file)
}

impl Area {
    /// Takes the workspaces in `folder` as they are, once no other process has them.
    pub fn open(repo: &Repo, folder: &Path) -> Result<Area> {
        let lock = lock_file(folder)?;
        lock.lock().doing("lock", folder)?;
        Ok(Area {
            repo: repo.clone(),
            folder: folder.canonicalize().doing("open", folder)?,
            lender: Lender::read(repo.site())?,
            ignored: Ignored::default(),
            neighbours: Neighbours::default(),
            sparse: BTreeSet::new(),
            linked: Vec::new(),
            _lock: lock,
        })
    }

    /// Takes from the checkout what a workspace needs besides the files of `tree`.
    pub fn provide(mut self, tree: &Oid, provision: &Provision) -> Result<Area> {
        let tracked = self.repo.objects().listing(tree)?;
        self.ignored = ignored::refresh(&self.repo, &self.state(), &tracked, provision)?;
        self.linked = self.find_linked();
        self.neighbours = Neighbours::find(&self.repo, &tracked, &provision.texts)?;
        if self.repo.config().is_on("core.sparsecheckout") {
            let checkout = self.repo.site();
            let listed = checkout.git().args(["ls-files", "-t", "-z"]).bytes()?;
            let skipped = |record: String| Some(record.strip_prefix("S ")?.to_owned());
            self.sparse = path::from_list(&listed).filter_map(skipped).collect();
            self.sparse.retain(|path| !checkout.has_file(path));
        }
        Ok(self)
    }

    /// Deletes the workspaces in `folder`, unless a process has them. Says whether it did.
    pub fn remove(folder: &Path) -> Result<bool> {
        if !disk::is_folder(folder) {
            return Ok(false);
        }
        let lock = lock_file(folder)?;
        if lock.try_lock().is_err() {
            return Ok(false);
        }
        disk::remove(folder).map(|()| true)
    }

    /// The names of the workspaces in `folder` in which a run died while an agent was writing.
    pub fn with_unsaved_work(folder: &Path) -> Vec<String> {
        let records = disk::children(&folder.join(STATE)).into_iter();
        let unsaved = records.filter(|record| record.join(super::UNSAVED).exists());
        unsaved.filter_map(|record| Some(path::from_os(record.file_name()?))).collect()
    }

    /// Where it is.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn state(&self) -> PathBuf {
        self.folder.join(STATE)
    }

    /// How the workspaces differ from the checkout.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.ignored.left_out
    }

    /// The checkout's folders of installed packages that can be copied, from the root.
    pub fn packages(&self) -> impl Iterator<Item = PathBuf> {
        self.ignored.packages.iter().map(|path| path::to_os(path))
    }

    /// Changes whenever one of those packages does.
    pub fn packages_stamp(&self) -> u64 {
        self.ignored.packages_stamp
    }

    /// Changes whenever one of the ignored files does that a workspace gets from the checkout.
    pub fn ignored_stamp(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(&self.ignored.copied)
    }

    /// The checkout's virtualenvs, from the root.
    pub fn virtualenvs(&self) -> impl Iterator<Item = PathBuf> {
        self.ignored.virtualenvs.iter().map(|path| path::to_os(path))
    }
}
