//! An attempt's checkpoint: a chain of commits, and a private folder for what must stay out of git.
//!
//! The chain starts with the snapshot. Its tip is the snapshot plus every change that anybody made
//! during the attempt, the newest winning; earlier versions are further down.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Doing;
use crate::objects::{CommitData, Edits, Objects};
use crate::{Change, Entry, Oid, Repo, Result, Snapshot, disk, path};

pub(crate) const CHECKPOINTS: &str = "refs/loopdex/checkpoints/";

/// A file or folder in the private store.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    /// Relative to the checkpoint's folder.
    pub(crate) slot: String,
    pub(crate) mode: u32,
    /// What the snapshot had in its place.
    pub(crate) before: Option<Entry>,
}

pub(crate) type Manifest = BTreeMap<String, Stored>;

/// Finds a place in a checkpoint's folder for the file that stands for `path`, and lists it.
fn reserve(
    folder: &Path,
    manifest: &mut Manifest,
    path: &str,
    file: &Path,
    before: Option<&Entry>,
) -> Result<PathBuf> {
    let slot = disk::free_slot(folder, &path::to_os(path))?;
    let stored = Stored {
        slot: path::from_os(slot.strip_prefix(folder).unwrap_or(&slot)),
        mode: std::fs::symlink_metadata(file).doing("read", file)?.mode() & 0o777,
        before: before.cloned(),
    };
    manifest.insert(path.to_owned(), stored);
    Ok(slot)
}

/// The tip of a checkpoint that exists.
pub(crate) struct Found {
    pub(crate) reference: String,
    pub(crate) tip: Oid,
    pub(crate) commit: CommitData,
}

impl Found {
    pub(crate) fn field(&self, name: &str) -> Option<&str> {
        self.commit.message.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub(crate) fn is_permanent(&self) -> bool {
        self.field("Permanent") == Some("true")
    }
}

impl Repo {
    pub(crate) fn checkpoint_folder(&self, number: u64) -> PathBuf {
        self.state_dir().join("checkpoints").join(number.to_string())
    }

    /// Projects that share a repository count their attempts apart, so the second to reach a
    /// number gets a longer name.
    fn checkpoint_names(&self, number: u64) -> [String; 2] {
        [format!("{CHECKPOINTS}{number}"), format!("{CHECKPOINTS}{number}-{}", self.identity())]
    }

    pub(crate) fn find_checkpoint(&self, objects: &Objects, number: u64) -> Result<Option<Found>> {
        for reference in self.checkpoint_names(number) {
            let Some(tip) = self.site().resolve(&reference)? else { continue };
            let found = Found { reference, commit: objects.commit(&tip)?, tip };
            if found.field("Project") == Some(&self.identity()) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Nobody else writes these refs, so with no run alive their locks are a dead run's.
    pub(crate) fn remove_checkpoint_locks(&self, number: u64) -> Result<()> {
        let lock = |name: &String| self.site().common_dir.join(format!("{name}.lock"));
        self.checkpoint_names(number).iter().try_for_each(|name| disk::remove(&lock(name)))
    }
}

/// Writes one attempt's checkpoint. Nothing exists until something is saved.
pub(crate) struct Checkpoint {
    repo: Repo,
    snapshot: Snapshot,
    /// The ref and its value, once it exists.
    written: Option<(String, Oid)>,
    /// Whether the chain holds this attempt's snapshot, and not just an earlier use of its number.
    is_begun: bool,
    tree: Oid,
    permanent: bool,
}

impl Checkpoint {
    pub(crate) fn open(repo: &Repo, objects: &Objects, snapshot: &Snapshot) -> Result<Checkpoint> {
        let found = repo.find_checkpoint(objects, snapshot.attempt)?;
        let resumed =
            found.as_ref().filter(|found| found.field("Attempt") == Some(&snapshot.committer));
        let base = resumed.and_then(|found| Oid::parse(found.field("Snapshot")?));
        Ok(Checkpoint {
            repo: repo.clone(),
            snapshot: Snapshot { tree: base.unwrap_or(snapshot.tree.clone()), ..snapshot.clone() },
            is_begun: resumed.is_some(),
            tree: resumed.map_or(&snapshot.tree, |found| &found.commit.tree).clone(),
            permanent: found.as_ref().is_some_and(Found::is_permanent),
            written: found.map(|found| (found.reference, found.tip)),
        })
    }

    pub(crate) fn exists(&self) -> bool {
        self.is_begun
    }

    /// Whether its tip has the new side of a change.
    pub(crate) fn holds(&self, objects: &Objects, change: &Change) -> Result<bool> {
        Ok(objects.entry(&self.tree, &change.path)? == change.new)
    }

    /// Keeps it from expiring, whether it exists already or comes to.
    pub(crate) fn make_permanent(&mut self, objects: &Objects) -> Result<()> {
        let was_permanent = std::mem::replace(&mut self.permanent, true);
        if self.is_begun && !was_permanent {
            self.append(objects, &[], &self.tree.clone())
        } else {
            Ok(())
        }
    }

    /// Makes the ref exist, which keeps the snapshot from `git gc`.
    pub(crate) fn begin(&mut self, objects: &Objects) -> Result<()> {
        if self.is_begun { Ok(()) } else { self.append(objects, &[], &self.tree.clone()) }
    }

    /// Saves edits. `whole` is a tree that must be reachable as it is.
    pub(crate) fn save(
        &mut self,
        objects: &Objects,
        edits: &Edits,
        whole: Option<&Oid>,
    ) -> Result<()> {
        let tree = objects.edit(&self.tree, edits)?;
        let whole = whole.filter(|whole| ![&tree, &self.tree, &self.snapshot.tree].contains(whole));
        if tree == self.tree && whole.is_none() {
            return Ok(());
        }
        self.append(objects, whole.as_slice(), &tree)
    }

    /// Saves edits down the chain, where `restore` does not look: they never were on disk together.
    pub(crate) fn set_aside(&mut self, objects: &Objects, edits: &Edits) -> Result<()> {
        let tree = objects.edit(&self.snapshot.tree, edits)?;
        self.save(objects, &Edits::new(), Some(&tree))
    }

    fn append(&mut self, objects: &Objects, earlier: &[&Oid], tree: &Oid) -> Result<()> {
        let Snapshot { attempt, committer, tree: base, head } = &self.snapshot;
        let fields = format!(
            "Project: {}\nAttempt: {committer}\nSnapshot: {base}\nPermanent: {}",
            self.repo.identity(),
            self.permanent
        );
        let old = self.written.as_ref().map(|(_, tip)| tip);
        let mut tip = old.or(head.commit.as_ref()).cloned();
        let mut trees: Vec<&Oid> = (!self.is_begun).then_some(base).into_iter().collect();
        trees.extend(earlier.iter().chain([&tree]));
        trees.dedup();
        for tree in trees {
            let what = if tree == base { "Snapshot" } else { "Checkpoint" };
            let message = format!("{what} of loop-{attempt}\n\n{fields}");
            tip = Some(objects.write_commit(tree, tip.as_ref().as_slice(), &message)?);
        }
        let site = self.repo.site();
        let [plain, longer] = self.repo.checkpoint_names(*attempt);
        let reference = match &self.written {
            Some((reference, _)) => reference.clone(),
            None if site.resolve(&plain)?.is_none() => plain,
            None => longer,
        };
        // Not a compare-and-swap: a ref that an agent deleted must come back.
        disk::mutate("checkpoint", || {
            tip.iter().try_for_each(|tip| site.set_own(&reference, tip))
        })?;
        (self.written, self.tree, self.is_begun) =
            (tip.map(|tip| (reference, tip)), tree.clone(), true);
        Ok(())
    }

    fn folder(&self) -> PathBuf {
        self.repo.checkpoint_folder(self.snapshot.attempt)
    }

    /// Changes the list of what the private store holds.
    fn edit_manifest<T>(
        &mut self,
        objects: &Objects,
        edit: impl FnOnce(&Path, &mut Manifest) -> Result<T>,
    ) -> Result<T> {
        self.begin(objects)?;
        let file = self.folder().join("manifest.json");
        let mut manifest: Manifest = disk::load(&file)?.unwrap_or_default();
        let result = edit(&self.folder(), &mut manifest)?;
        disk::save(&file, &manifest).map(|()| result)
    }

    /// Gives copies that never change a second name in the private store, each under its path.
    pub(crate) fn link(&mut self, objects: &Objects, copies: &[(String, PathBuf)]) -> Result<()> {
        if copies.is_empty() {
            return Ok(());
        }
        self.edit_manifest(objects, |folder, manifest| {
            copies.iter().try_for_each(|(path, copy)| {
                let slot = reserve(folder, manifest, path, copy, None)?;
                std::fs::hard_link(copy, &slot).or_else(|_| disk::copy(copy, &slot))
            })
        })
    }

    /// Moves a file or folder out of a working tree into the private store.
    pub(crate) fn displace(
        &mut self,
        objects: &Objects,
        file: &Path,
        path: &str,
        before: Option<&Entry>,
    ) -> Result<PathBuf> {
        let metadata = std::fs::symlink_metadata(file).doing("read", file)?;
        let slot = self.edit_manifest(objects, |folder, manifest| {
            reserve(folder, manifest, path, file, before)
        })?;
        disk::grant(file.parent().unwrap_or(file), 0o700);
        disk::mutate("displace", || disk::shift(file, &slot))?;
        if metadata.is_file() && metadata.nlink() == 1 {
            // A file of another user can be moved but keeps its mode. The folder above is private.
            let _ = disk::set_mode(&slot, 0o600);
        }
        Ok(slot)
    }
}
