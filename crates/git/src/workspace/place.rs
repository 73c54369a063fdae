//! What stays the same about a workspace from one attempt to the next.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::files::{Files, Rules};
use crate::index::Index;
use crate::objects::Objects;
use crate::site::Site;
use crate::tamper::{self, Guard};
use crate::{Head, Options, Repo, Result, disk, path};

pub(super) const CHECKOUT: &str = "checkout";
pub(super) const ATTEMPT: &str = "attempt.json";
pub(super) const LANDING: &str = "landing.json";
const KEPT: &str = "kept";
/// Stands for an attempt's number in work outside any attempt.
pub(super) const NO_ATTEMPT: u64 = 0;

pub(super) struct Place {
    pub(super) repo: Repo,
    pub(super) site: Site,
    pub(super) objects: Objects,
    pub(super) rules: Rules,
    /// loopdex's own files.
    pub(super) own: BTreeSet<String>,
    /// Holds what recovery needs, and scratch files.
    pub(super) folder: PathBuf,
    managed: Option<Managed>,
    /// How many of the repository's undone files have been reported.
    told: Cell<usize>,
    undone: RefCell<Vec<PathBuf>>,
    /// A stamp of the checkout's index, and a tree that it is known to equal.
    pub(super) clean_index: RefCell<Option<(Option<u64>, crate::Oid)>>,
}

struct Managed {
    /// The branch that it follows; `None` for the checkout's detached `HEAD`.
    branch: Option<String>,
    guard: RefCell<Guard>,
}

pub(super) fn folders(repo: &Repo) -> PathBuf {
    repo.state_dir().join("workspaces")
}

impl Place {
    pub(super) fn checkout(repo: &Repo, options: Options) -> Result<Place> {
        Place::new(repo, repo.site().clone(), folders(repo).join(CHECKOUT), None, options)
    }

    pub(super) fn worktree(
        repo: &Repo,
        site: Site,
        folder: &Path,
        branch: Option<String>,
        options: Options,
    ) -> Result<Place> {
        let guard = Guard::new(folder.join("guard.json"), &repo.state_dir()).into();
        Place::new(repo, site, folder.to_owned(), Some(Managed { branch, guard }), options)
    }

    fn new(
        repo: &Repo,
        site: Site,
        folder: PathBuf,
        managed: Option<Managed>,
        options: Options,
    ) -> Result<Place> {
        let own: BTreeSet<_> = options.own.iter().flat_map(|file| repo.spellings(file)).collect();
        let rules = Rules {
            options,
            prefix: repo.prefix().to_owned(),
            records: path::join(repo.prefix(), ".loop-agent"),
            unseen: if managed.is_some() { BTreeSet::new() } else { own.clone() },
        };
        let (repo, objects) = (repo.clone(), Objects::open(&site)?);
        let (told, undone, clean_index) = Default::default();
        Ok(Place { repo, site, objects, rules, own, folder, managed, told, undone, clean_index })
    }

    /// For the records of a worktree that is gone.
    pub(super) fn with_folder(self, folder: &Path) -> Place {
        Place { folder: folder.to_owned(), ..self }
    }

    pub(super) fn is_managed(&self) -> bool {
        self.managed.is_some()
    }

    /// loopdex's own files and records are never written in the checkout.
    pub(super) fn may_write(&self, path: &str) -> bool {
        self.is_managed() || !self.rules.is_unseen(path)
    }

    pub(super) fn files(&self) -> Files<'_> {
        Files { site: &self.site, scratch: &self.folder }
    }

    pub(super) fn index(&self) -> Index<'_> {
        Index { site: &self.site, scratch: &self.folder }
    }

    /// The index as it was at the snapshot.
    pub(super) fn saved_index(&self) -> PathBuf {
        self.folder.join("snapshot-index")
    }

    /// The branch that work lands on, and its tip.
    pub(super) fn target(&self) -> Result<Head> {
        match self.managed.as_ref().map(|managed| &managed.branch) {
            Some(Some(branch)) => {
                Ok(Head { branch: Some(branch.clone()), commit: self.repo.tip(branch)? })
            }
            Some(None) => Ok(Head { branch: None, ..self.repo.head()? }),
            None => self.repo.head(),
        }
    }

    pub(super) fn has_unfinished_work(&self) -> bool {
        [ATTEMPT, LANDING].iter().any(|name| self.folder.join(name).exists())
    }

    /// The record of a landing goes last: it is what tells recovery not to roll back.
    pub(super) fn forget_attempt(&self) -> Result<()> {
        disk::mutate("end", || disk::remove(&self.folder.join(ATTEMPT)))?;
        disk::remove(&self.folder.join(LANDING))
    }

    pub(super) fn holds_kept_work(&self) -> bool {
        self.folder.join(KEPT).exists()
    }

    pub(super) fn set_holds_kept_work(&self, holds: bool) -> Result<()> {
        let marker = self.folder.join(KEPT);
        if holds { disk::write(&marker, b"", 0o600) } else { disk::remove(&marker) }
    }

    /// Takes the guarded files as they are now for the baseline.
    pub(super) fn arm_guards(&self) -> Result<()> {
        self.told.set(self.repo.arm_guard(self.rules.options.git_is_walled)?);
        self.local_guard(|guard| {
            guard.arm(tamper::local_roots(&self.site));
            guard.save()
        })
    }

    pub(super) fn local_guard(&self, act: impl FnOnce(&mut Guard) -> Result<()>) -> Result<()> {
        self.managed.as_ref().map_or(Ok(()), |managed| act(&mut managed.guard.borrow_mut()))
    }

    pub(super) fn undo_tampering(&self) -> Result<()> {
        let shared = self.repo.undo_shared_tampering(self.told.get())?;
        self.told.set(self.told.get() + shared.len());
        self.undone.borrow_mut().extend(shared);
        self.local_guard(|guard| {
            guard.undo(&[]).map(|found| self.undone.borrow_mut().extend(found.undone))
        })
    }

    pub(super) fn note_undone(&self, file: PathBuf) {
        self.undone.borrow_mut().push(file);
    }

    pub(super) fn take_undone(&self) -> Vec<String> {
        let show = |file: PathBuf| {
            let inside = [&self.site.root, self.repo.root()]
                .into_iter()
                .find_map(|root| file.strip_prefix(root).ok());
            path::from_os(inside.unwrap_or(&file))
        };
        let names: BTreeSet<_> = self.undone.take().into_iter().map(show).collect();
        names.into_iter().collect()
    }
}
