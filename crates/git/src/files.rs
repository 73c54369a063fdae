//! Turns the files of a working tree into blobs and back, through git's filters.
//!
//! Each call uses a throwaway index that holds only the paths in question. That makes its cost
//! independent of the repository's size, and no flag in a real index can hide a file.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::objects::{Edits, old_sides};
use crate::run::Git;
use crate::site::Site;
use crate::{Change, Entry, Error, Kind, Oid, Result, disk, path};

/// Up to this size, hashing a file here is cheaper than asking git about it.
const SMALL: u64 = 1 << 20;

/// The files of a working tree.
pub(crate) struct Files<'a> {
    pub(crate) site: &'a Site,
    /// A folder that only one thread uses.
    pub(crate) scratch: PathBuf,
}

/// An entry of an index that says nothing about the file on disk.
pub(crate) fn index_entry(path: &str, entry: &Entry) -> git2::IndexEntry {
    let never = git2::IndexTime::new(0, 0);
    git2::IndexEntry {
        ctime: never,
        mtime: never,
        dev: 0,
        ino: 0,
        mode: entry.kind.mode(),
        uid: 0,
        gid: 0,
        file_size: 0,
        id: entry.oid.raw(),
        flags: 0,
        flags_extended: 0,
        path: path::decode(path),
    }
}

/// Opens an index file that only this thread uses, so that a lock on it can only be a dead run's.
pub(crate) fn open_index(file: &Path) -> Result<git2::Index> {
    disk::remove(&file.with_added_extension("lock"))?;
    disk::make_parent(file)?;
    git2::Index::open(file).map_err(Error::library)
}

impl Files<'_> {
    fn with_small_index(&self, edits: &Edits) -> Result<(Git, PathBuf)> {
        let file = self.scratch.join("small-index");
        disk::remove(&file)?;
        let mut index = open_index(&file)?;
        for (path, entry) in edits {
            if let Some(entry) = entry.as_ref().filter(|entry| entry.kind != Kind::Gitlink) {
                index.add(&index_entry(path, entry)).map_err(Error::library)?;
            }
        }
        index.write().map_err(Error::library)?;
        let git = (self.site.git().index(&file))
            .set(["core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false"])
            .set(["core.untrackedCache=false", "core.ignoreStat=false", "index.skipHash=false"])
            .set(["core.safecrlf=false"]);
        Ok((git, file))
    }

    /// Whether a small file's bytes are exactly this entry's.
    pub(crate) fn plainly_is(&self, path: &str, entry: Option<&Entry>) -> bool {
        let file = self.site.file(path);
        entry.is_some()
            && disk::lstat(&file).is_some_and(|metadata| metadata.len() <= SMALL)
            && disk::raw_entry(&file).as_ref() == entry
    }

    /// What `git add` would make of these paths, given what each was before. With `store` off, no
    /// object is written. Where there is no file, or one that git will not take, it gives `None`.
    pub(crate) fn hash(&self, before: &Edits, store: bool) -> Result<Edits> {
        let (mut after, mut unsure) = (Edits::new(), Edits::new());
        for (path, entry) in before {
            let is_file = self.site.has_file(path);
            let is_same = is_file && self.plainly_is(path, entry.as_ref());
            after.insert(path.clone(), entry.clone().filter(|_| is_same));
            unsure.extend((is_file && !is_same).then(|| (path.clone(), entry.clone())));
        }
        if unsure.is_empty() {
            return Ok(after);
        }
        let (git, file) = self.with_small_index(&unsure)?;
        git.args(["update-index", "--add", "--remove", "--replace"])
            .args((!store).then_some("--info-only"))
            .args(["-z", "--stdin"])
            .stdin(path::to_list(unsure.keys()))
            .run()?;
        for found in open_index(&file)?.iter() {
            let oid = Oid::from_raw(found.id);
            let entry = Kind::from_mode(found.mode).map(|kind| Entry { kind, oid });
            after.insert(path::encode(&found.path), entry);
        }
        Ok(after)
    }

    /// Writes and deletes files as `git checkout --force` would. No link is followed.
    pub(crate) fn write(&self, edits: &Edits) -> Result<()> {
        for (path, _) in edits.iter().filter(|(_, entry)| entry.is_none()) {
            if self.site.has_file(path) {
                disk::remove(&self.site.file(path))?;
                let is_removed = |folder: &str| fs::remove_dir(self.site.file(folder)).is_ok();
                path::parents(path).rev().all(is_removed);
            }
        }
        if edits.values().all(Option::is_none) {
            return Ok(());
        }
        let (git, _) = self.with_small_index(edits)?;
        git.outlives_a_crash().args(["checkout-index", "--all", "--force"]).run()
    }

    /// Sorts changes into those that can be made without loss, and the paths at which the disk
    /// holds neither side. Changes that are there already are in neither list.
    pub(crate) fn plan(&self, changes: &[Change]) -> Result<(Edits, Vec<String>)> {
        let hashed = self.hash(&old_sides(changes), false)?;
        let on_disk = |change: &Change| hashed.get(&change.path).cloned().flatten();
        let leaving: BTreeSet<_> = (changes.iter())
            .filter(|change| change.new.is_none() && on_disk(change) == change.old)
            .map(|change| self.site.file(&change.path))
            .collect();
        let has_obstacle = |path: &str| {
            let is_in_the_way = |file: PathBuf| !leaving.contains(&file);
            let location = self.site.file(path);
            let mut above = path::parents(path).map(|folder| self.site.file(folder));
            above.any(|folder| {
                disk::lstat(&folder).is_some_and(|found| !found.is_dir()) && is_in_the_way(folder)
            }) || disk::is_folder(&location) && disk::files_below(&location).any(is_in_the_way)
        };
        let (mut ready, mut blocked) = (Edits::new(), Vec::new());
        for change in changes.iter().filter(|change| on_disk(change) != change.new) {
            if on_disk(change) != change.old || change.new.is_some() && has_obstacle(&change.path) {
                blocked.push(change.path.clone());
            } else {
                ready.insert(change.path.clone(), change.new.clone());
            }
        }
        Ok((ready, blocked))
    }
}
