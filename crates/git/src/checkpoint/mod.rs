//! An attempt's checkpoint: a chain of commits with each candidate, the latest at its tip.
//!
//! A ref can be pushed, so whatever may hold a secret goes into a private folder instead.

mod restore;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::objects::{CommitData, Edits};
use crate::site::Site;
use crate::{CheckpointInfo, Entry, Oid, Repo, Result, Snapshot, disk, path};

const CHECKPOINTS: &str = "refs/loopdex/checkpoints/";
const MANIFEST: &str = "manifest.json";

/// A file or folder in the private folder.
#[derive(Serialize, Deserialize)]
struct Stored {
    /// Relative to the checkpoint's folder.
    slot: String,
    mode: u32,
    /// What the snapshot had in its place.
    before: Option<Entry>,
}

type Manifest = BTreeMap<String, Stored>;

/// The tip of a checkpoint that exists.
pub(crate) struct Found {
    pub(crate) reference: String,
    tip: Oid,
    commit: CommitData,
}

impl Found {
    fn field(&self, name: &str) -> Option<&str> {
        self.commit.message.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    fn snapshot(&self) -> Option<Oid> {
        Oid::parse(self.field("Snapshot")?)
    }
}

impl Repo {
    fn checkpoint_folder(&self, number: u64) -> PathBuf {
        self.state_dir().join("checkpoints").join(number.to_string())
    }

    /// Projects that share a repository count their attempts apart, so the second to reach a
    /// number gets a longer name.
    fn checkpoint_names(&self, number: u64) -> [String; 2] {
        [format!("{CHECKPOINTS}{number}"), format!("{CHECKPOINTS}{number}-{}", self.identity())]
    }

    pub(crate) fn find_checkpoint(&self, number: u64) -> Result<Option<Found>> {
        for reference in self.checkpoint_names(number) {
            let Some(tip) = self.site().resolve(&reference)? else { continue };
            let found = Found { reference, commit: self.objects().commit(&tip)?, tip };
            if found.field("Project") == Some(&self.identity()) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Makes `tree` the tip of the attempt's checkpoint. The files at `private`, which are paths
    /// from the root, are copied from `files` and kept out of it.
    pub(crate) fn save_checkpoint(
        &self,
        snapshot: &Snapshot,
        tree: &Oid,
        private: &[String],
        files: &Site,
    ) -> Result<()> {
        let (objects, Snapshot { attempt, head, tree: base }) = (self.objects(), snapshot);
        let before = |path: &String| Ok((path.clone(), objects.entry(base, path)?));
        let before = private.iter().map(before).collect::<Result<Edits>>()?;
        let tree = objects.edit(tree, &before)?;
        store_privately(&self.checkpoint_folder(*attempt), before, files)?;

        let found = self.find_checkpoint(*attempt)?;
        let is_begun = found.as_ref().is_some_and(|found| found.snapshot().as_ref() == Some(base));
        if is_begun && found.as_ref().is_some_and(|found| found.commit.tree == tree) {
            return Ok(());
        }
        let append = |what: &str, tree: &Oid, parent: Option<&Oid>| {
            let fields = format!("Project: {}\nSnapshot: {base}", self.identity());
            let message = format!("{what} of loop-{attempt}\n\n{fields}");
            objects.write_commit(tree, parent.as_slice(), &message)
        };
        let mut parent = found.as_ref().map(|found| found.tip.clone()).or(head.commit.clone());
        if !is_begun {
            parent = Some(append("Snapshot", base, parent.as_ref())?);
        }
        let tip = append("Checkpoint", &tree, parent.as_ref())?;
        let [plain, longer] = self.checkpoint_names(*attempt);
        let reference = match found {
            Some(found) => found.reference,
            None if self.site().resolve(&plain)?.is_none() => plain,
            None => longer,
        };
        self.unlock(&reference)?;
        disk::mutate("checkpoint", || self.site().set_own(&reference, &tip))
    }

    /// Nobody else writes these refs, so a lock on one is a dead run's.
    fn unlock(&self, reference: &str) -> Result<()> {
        disk::remove(&self.site().common_dir.join(format!("{reference}.lock")))
    }

    /// This project's checkpoints, by number.
    pub fn checkpoints(&self) -> Result<Vec<CheckpointInfo>> {
        let number =
            |name: &String| name.strip_prefix(CHECKPOINTS)?.split('-').next()?.parse().ok();
        let numbers: BTreeSet<u64> =
            self.site().refs(CHECKPOINTS)?.keys().filter_map(number).collect();
        let (dead, mut all) = (self.dead_attempt_in_checkout(), Vec::new());
        for number in numbers {
            let Some(found) = self.find_checkpoint(number)? else { continue };
            let time = UNIX_EPOCH.checked_add(Duration::from_secs(found.commit.time));
            let permanent = found.field("Permanent") == Some("true") || dead == Some(number);
            all.push(CheckpointInfo { number, time: time.unwrap_or(UNIX_EPOCH), permanent });
        }
        Ok(all)
    }

    /// Whether an attempt has a checkpoint.
    pub fn has_checkpoint(&self, number: u64) -> Result<bool> {
        Ok(self.find_checkpoint(number)?.is_some())
    }

    /// Deletes a checkpoint with its private files, if there is one.
    pub fn drop_checkpoint(&self, number: u64) -> Result<()> {
        disk::remove(&self.checkpoint_folder(number))?;
        let Some(found) = self.find_checkpoint(number)? else { return Ok(()) };
        self.unlock(&found.reference)?;
        let why = "loopdex: drop";
        disk::mutate("drop", || self.site().swap(&found.reference, Some(&found.tip), None, why))
    }
}

/// Lists only these files from now on. What earlier candidates had stays in the folder, unlisted.
fn store_privately(folder: &Path, before: Edits, files: &Site) -> Result<()> {
    let mut manifest = Manifest::new();
    for (path, before) in before.into_iter().filter(|(path, _)| files.has_file(path)) {
        let (file, slot) = (files.file(&path), disk::free_slot(folder, &path::to_os(&path))?);
        disk::copy(&file, &slot)?;
        let mode = disk::lstat(&slot).map_or(0o600, |found| found.mode() & 0o777);
        if !slot.is_symlink() {
            disk::set_mode(&slot, 0o600)?;
        }
        let slot = path::from_os(slot.strip_prefix(folder).unwrap_or(&slot));
        manifest.insert(path, Stored { slot, mode, before });
    }
    let file = folder.join(MANIFEST);
    if manifest.is_empty() { disk::remove(&file) } else { disk::save(&file, &manifest) }
}
