//! Puts content into a working tree. No link is followed, and nothing unsaved is overwritten.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::error::Doing;
use crate::objects::Edits;
use crate::site::Site;
use crate::{Change, Kind, Result, disk, path};

/// The files of a working tree.
pub(crate) struct Files<'a> {
    pub(crate) site: &'a Site,
    /// A folder that only one thread uses.
    pub(crate) scratch: &'a Path,
}

/// Takes something out of the tree that is in the way and that no tree of git's holds.
pub(crate) type Displace<'a> = dyn FnMut(&str) -> Result<()> + 'a;

impl Files<'_> {
    /// Applies changes whose old sides are what is on disk. Each file is replaced in one step.
    /// Folders that this empties are removed, unless `is_kept`. Submodules are not touched.
    pub(crate) fn put(
        &self,
        changes: &[Change],
        is_kept: &dyn Fn(&str) -> bool,
        displace: &mut Displace,
    ) -> Result<()> {
        let is_file = |kind: Kind| kind != Kind::Gitlink;
        let has_new = |change: &&Change| change.new.as_ref().is_some_and(|it| is_file(it.kind));
        let had_old = |change: &&Change| change.old.as_ref().is_some_and(|it| is_file(it.kind));
        for change in changes.iter().filter(had_old).filter(|change| !has_new(change)) {
            disk::mutate("remove-file", || self.remove(&change.path, is_kept))?;
        }
        // Attributes decide how the other files are written.
        let (attributes, others): (Vec<_>, Vec<_>) = (changes.iter().filter(has_new))
            .partition(|change| path::split(&change.path).1 == ".gitattributes");
        let staging = self.scratch.join("staging");
        for batch in [attributes, others].into_iter().filter(|batch| !batch.is_empty()) {
            let entries: Vec<_> =
                batch.iter().filter_map(|it| Some((&it.path, it.new.as_ref()?))).collect();
            self.render(&entries, &staging)?;
            for change in batch {
                let file = self.site.file(&change.path);
                self.make_way(&change.path, had_old(&change), displace)?;
                let rendered = staging.join(path::to_os(&change.path));
                disk::mutate("write-file", || disk::shift(&rendered, &file))?;
            }
        }
        for change in changes.iter().filter(|change| change.involves_gitlink() && !has_new(change))
        {
            let folder = self.site.file(&change.path);
            if change.new.is_none() && self.site.reaches(&change.path) {
                let _ = fs::remove_dir(folder);
            } else if change.new.is_some() && !disk::is_folder(&folder) {
                self.make_way(&change.path, false, displace)?;
                fs::create_dir(&folder).doing("create", &folder)?;
            }
        }
        disk::remove(&staging)
    }

    fn remove(&self, path: &str, is_kept: &dyn Fn(&str) -> bool) -> Result<()> {
        let file = self.site.file(path);
        if self.site.reaches(path) && !disk::is_folder(&file) {
            disk::grant(&self.site.file(path::split(path).0), 0o700);
            disk::remove(&file)?;
            self.prune(path::split(path).0, is_kept);
        }
        Ok(())
    }

    /// Removes a folder and those above it, for as long as they are empty.
    pub(crate) fn prune(&self, folder: &str, is_kept: &dyn Fn(&str) -> bool) {
        let is_removed = |it: &str| !is_kept(it) && fs::remove_dir(self.site.file(it)).is_ok();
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
                if found.is_dir() && disk::files_below(&file, 10_000) == Some(Vec::new()) =>
            {
                disk::remove(&file)
            }
            Some(_) => displace(path),
        }
    }

    /// Sorts changes into those that can be applied without loss, and the paths at which the disk
    /// holds neither side. Changes that are there already are in neither list.
    pub(crate) fn plan(&self, changes: &[Change]) -> Result<(Vec<Change>, Vec<String>)> {
        let found =
            |path: &str| disk::lstat(&self.site.file(path)).filter(|_| self.site.reaches(path));
        let is_file = |path: &str| found(path).is_some_and(|it| it.is_file() || it.is_symlink());
        let unsure: Edits = (changes.iter())
            .filter(|it| is_file(&it.path) && !self.plainly_is(&it.path, it.old.as_ref()))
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
                found(folder).is_some_and(|it| !it.is_dir())
                    && !leaving.contains(&self.site.file(folder))
            };
            let stays_a_submodule = change.new.as_ref().is_some_and(|it| it.kind == Kind::Gitlink);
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
