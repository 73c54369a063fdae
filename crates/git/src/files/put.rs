//! Puts content into a working tree. No link is followed, and nothing unsaved is overwritten.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::swap::{Seen, create};
use crate::error::Doing;
use crate::objects::Edits;
use crate::site::Site;
use crate::{Change, Error, Kind, Result, disk, path};

/// The files of a working tree.
pub(crate) struct Files<'a> {
    pub(crate) site: &'a Site,
    /// A folder that only one thread uses.
    pub(crate) scratch: &'a Path,
}

/// Takes something out of the tree that is in the way and that no tree of git's holds.
pub(crate) type Displace<'a> = dyn FnMut(&str) -> Result<()> + 'a;

/// Removes a folder that holds only folders. A file that is saved there meanwhile stops it.
fn remove_empty(folder: &Path) -> bool {
    let is_removed = |child: &PathBuf| disk::is_folder(child) && remove_empty(child);
    disk::children(folder).iter().all(is_removed) && fs::remove_dir(folder).is_ok()
}

impl Files<'_> {
    /// Applies changes whose old sides are what is on disk. Each file is replaced in one step.
    /// Folders that this empties are removed, unless `is_kept`. Submodules are not touched.
    ///
    /// Returns the paths that it left alone, because somebody has saved them since.
    pub(crate) fn put(
        &self,
        changes: &[Change],
        is_kept: &dyn Fn(&str) -> bool,
        displace: &mut Displace,
    ) -> Result<Vec<String>> {
        self.put_where(changes, is_kept, &mut |path, is_saved| {
            self.make_way(path, is_saved, displace).map(|()| true)
        })
    }

    /// `clear` makes way for a file, and says whether it did.
    fn put_where(
        &self,
        changes: &[Change],
        is_kept: &dyn Fn(&str) -> bool,
        clear: &mut dyn FnMut(&str, bool) -> Result<bool>,
    ) -> Result<Vec<String>> {
        let is_file = |kind: Kind| kind != Kind::Gitlink;
        let has_new = |change: &&Change| change.new.as_ref().is_some_and(|new| is_file(new.kind));
        let had_old = |change: &&Change| change.old.as_ref().is_some_and(|old| is_file(old.kind));
        let (seen, mut saved) = self.look_again(changes.iter().filter(had_old))?;
        for change in changes.iter().filter(|change| !has_new(change)) {
            let (path, seen) = (&change.path, seen.get(&change.path));
            if had_old(&change)
                && !saved.contains(path)
                && !disk::mutate("remove-file", || self.remove(path, seen, is_kept))?
            {
                saved.insert(path.clone());
            }
        }
        // Attributes decide how the other files are written.
        let (attributes, others): (Vec<_>, Vec<_>) = (changes.iter().filter(has_new))
            .filter(|change| !saved.contains(&change.path))
            .partition(|change| path::split(&change.path).1 == ".gitattributes");
        let staging = self.scratch.join("staging");
        for batch in [attributes, others].into_iter().filter(|batch| !batch.is_empty()) {
            let entries =
                batch.iter().filter_map(|change| Some((&change.path, change.new.as_ref()?)));
            self.render(entries, &staging)?;
            for change in batch {
                let (file, seen) = (self.site.file(&change.path), seen.get(&change.path));
                let rendered = staging.join(path::to_os(&change.path));
                let write = || match seen {
                    Some(seen) => seen.replace(&file, &rendered),
                    None => create(&file, &rendered),
                };
                if !(clear(&change.path, had_old(&change))? && disk::mutate("write-file", write)?) {
                    saved.insert(change.path.clone());
                }
            }
        }
        for change in changes.iter().filter(|change| change.involves_gitlink() && !has_new(change))
        {
            let folder = self.site.file(&change.path);
            if change.new.is_none() && self.site.reaches(&change.path) {
                let _ = fs::remove_dir(folder);
            } else if change.new.is_some() && !disk::is_folder(&folder) {
                if clear(&change.path, false)? {
                    fs::create_dir(&folder).doing("create", &folder)?;
                } else {
                    saved.insert(change.path.clone());
                }
            }
        }
        disk::remove(&staging)?;
        Ok(saved.into_iter().collect())
    }

    /// Like [`put`](Self::put), but whatever is in the way is left alone too.
    pub(crate) fn put_or_skip(
        &self,
        changes: &[Change],
        is_kept: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<String>> {
        self.put_where(changes, is_kept, &mut |path, is_saved| {
            let mut is_blocked = false;
            let made = self.make_way(path, is_saved, &mut |obstacle| {
                is_blocked = true;
                Err(Error::appeared(obstacle))
            });
            if is_blocked { Ok(false) } else { made.map(|()| true) }
        })
    }

    /// The files that are still as these changes' old sides, and the paths of those that are not.
    fn look_again<'c>(
        &self,
        changes: impl Iterator<Item = &'c Change>,
    ) -> Result<(BTreeMap<&'c String, Seen>, BTreeSet<String>)> {
        let (mut seen, mut unsure) = (BTreeMap::new(), Edits::new());
        for Change { path, old, .. } in changes.filter(|change| self.site.reaches(&change.path)) {
            let found = Seen::at(&self.site.file(path));
            if found.raw.is_some() {
                unsure.extend((found.raw != *old).then(|| (path.clone(), old.clone())));
                seen.insert(path, found);
            }
        }
        // Filters make a file's bytes differ from its entry.
        let mut hashed = self.hash(&unsure, false)?;
        hashed.retain(|path, entry| unsure.get(path) != Some(entry));
        Ok((seen, hashed.into_keys().collect()))
    }

    /// Says whether the file is gone.
    fn remove(
        &self,
        path: &str,
        seen: Option<&Seen>,
        is_kept: &dyn Fn(&str) -> bool,
    ) -> Result<bool> {
        let file = self.site.file(path);
        if !self.site.reaches(path) || disk::is_folder(&file) {
            return Ok(true);
        }
        disk::grant(&self.site.file(path::split(path).0), 0o700);
        disk::make_private_folder(self.scratch)?;
        let is_gone = match seen {
            Some(seen) => seen.remove(&file, &self.scratch.join("removed"))?,
            None => disk::lstat(&file).is_none(),
        };
        self.prune(path::split(path).0, is_kept);
        Ok(is_gone)
    }

    /// Removes a folder and those above it, for as long as they are empty.
    pub(crate) fn prune(&self, folder: &str, is_kept: &dyn Fn(&str) -> bool) {
        let is_removed =
            |folder: &str| !is_kept(folder) && fs::remove_dir(self.site.file(folder)).is_ok();
        if !folder.is_empty() && self.site.reaches(folder) {
            path::parents(folder).chain([folder]).rev().all(is_removed);
        }
    }

    /// Makes real folders lead to `path`, and frees it unless it holds a file that `is_saved`.
    pub(crate) fn make_way(
        &self,
        path: &str,
        is_saved: bool,
        displace: &mut Displace,
    ) -> Result<()> {
        for folder in path::parents(path) {
            let location = self.site.file(folder);
            if !disk::is_folder(&location) {
                disk::grant(&self.site.file(path::split(folder).0), 0o700);
                disk::lstat(&location).map_or(Ok(()), |_| displace(folder))?;
                fs::create_dir(&location).doing("create", &location)?;
            }
        }
        let file = self.site.file(path);
        disk::grant(&self.site.file(path::split(path).0), 0o700);
        match disk::lstat(&file) {
            None => Ok(()),
            Some(found) if !found.is_dir() && is_saved => Ok(()),
            Some(found)
                if found.is_dir()
                    && disk::files_below(&file, 10_000) == Some(Vec::new())
                    && remove_empty(&file) =>
            {
                Ok(())
            }
            Some(_) => displace(path),
        }
    }

    /// Sorts changes into those that can be applied without loss, and the paths at which the disk
    /// holds neither side. Changes that are there already are in neither list.
    pub(crate) fn plan(&self, changes: &[Change]) -> Result<(Vec<Change>, Vec<String>)> {
        let found =
            |path: &str| disk::lstat(&self.site.file(path)).filter(|_| self.site.reaches(path));
        let is_file =
            |path: &str| found(path).is_some_and(|found| found.is_file() || found.is_symlink());
        let unsure: Edits = (changes.iter())
            .filter(|Change { path, old, .. }| {
                is_file(path) && !self.plainly_is(path, old.as_ref())
            })
            .map(|change| (change.path.clone(), change.old.clone()))
            .collect();
        let hashed = self.hash(&unsure, false)?;
        let on_disk = |change: &Change| match hashed.get(&change.path) {
            Some(entry) => entry.clone(),
            None => {
                change.old.clone().filter(|old| old.kind == Kind::Gitlink || is_file(&change.path))
            }
        };
        let leaving: BTreeSet<_> = (changes.iter())
            .filter(|change| change.new.is_none() && on_disk(change) == change.old)
            .map(|change| self.site.file(&change.path))
            .collect();
        let is_blocked = |change: &Change| {
            let is_obstacle = |folder: &str| {
                found(folder).is_some_and(|found| !found.is_dir())
                    && !leaving.contains(&self.site.file(folder))
            };
            let stays_a_submodule =
                change.new.as_ref().is_some_and(|new| new.kind == Kind::Gitlink);
            let is_occupied =
                found(&change.path).is_some() && !is_file(&change.path) && !stays_a_submodule;
            path::parents(&change.path).any(is_obstacle)
                || is_occupied
                    && disk::files_below(&self.site.file(&change.path), 100_000)
                        .is_none_or(|files| files.iter().any(|file| !leaving.contains(file)))
        };
        let (mut ready, mut blocked) = (Vec::new(), Vec::new());
        for change in changes.iter().filter(|change| on_disk(change) != change.new) {
            if on_disk(change) != change.old || change.new.is_some() && is_blocked(change) {
                blocked.push(change.path.clone());
            } else {
                ready.push(change.clone());
            }
        }
        Ok((ready, blocked))
    }
}
