//! The snapshot's copies of secret-like and watched files, which stay out of git's objects.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::os::unix::fs::MetadataExt;

use serde::{Deserialize, Serialize};

use super::copies::Copies;
use super::place::Place;
use crate::error::Doing;
use crate::{Entry, Kind, PrivateChange, Result, disk, path};

#[derive(Serialize, Deserialize)]
struct Saved {
    entry: Entry,
    mode: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Private(BTreeMap<String, Saved>);

fn copies(place: &Place) -> Copies {
    Copies(place.folder.join("private"))
}

impl Private {
    /// Copies the files that are not in the store yet, and drops copies that are no longer needed.
    pub(super) fn save(place: &Place, files: &BTreeMap<String, Entry>) -> Result<Private> {
        let mut private = Private::default();
        files.iter().try_for_each(|(path, entry)| private.add(place, path, entry))?;
        copies(place).drop_all_but(files.values())?;
        Ok(private)
    }

    fn add(&mut self, place: &Place, path: &str, entry: &Entry) -> Result<()> {
        let (file, copies) = (place.site.file(path), copies(place));
        let mode = std::fs::symlink_metadata(&file).doing("read", &file)?.mode() & 0o777;
        if !copies.has(entry) {
            let partial = copies.partial()?;
            disk::copy(&file, &partial)?;
            if entry.kind != Kind::Symlink {
                disk::set_mode(&partial, 0o600)?;
                File::open(&partial).and_then(|file| file.sync_data()).doing("write", &partial)?;
            }
            disk::shift(&partial, &copies.of(entry))?;
        }
        self.0.insert(path.to_owned(), Saved { entry: entry.clone(), mode });
        Ok(())
    }

    /// Takes a file as it is now, because a commit has changed it.
    pub(super) fn accept(&mut self, place: &Place, path: &str) -> Result<()> {
        self.0.remove(path);
        let entry = disk::raw_entry(&place.site.file(path)).filter(|_| place.site.reaches(path));
        entry.map_or(Ok(()), |entry| self.add(place, path, &entry))
    }

    pub(super) fn entry(&self, path: &str) -> Option<&Entry> {
        self.0.get(path).map(|saved| &saved.entry)
    }

    pub(super) fn has_any_below(&self, folder: &str) -> bool {
        self.0.range(path::below(folder)).next().is_some()
    }

    pub(super) fn differing(&self, now: &BTreeMap<String, Entry>) -> BTreeSet<String> {
        self.0
            .keys()
            .chain(now.keys())
            .filter(|path| self.entry(path) != now.get(*path))
            .cloned()
            .collect()
    }

    pub(super) fn report(&self, now: &BTreeMap<String, Entry>, prefix: &str) -> Vec<PrivateChange> {
        let describe = |path: String| {
            let change = match (self.0.contains_key(&path), now.contains_key(&path)) {
                (false, _) => PrivateChange::Created,
                (true, true) => PrivateChange::Modified,
                (true, false) => PrivateChange::Deleted,
            };
            change(path::in_project(prefix, &path))
        };
        self.differing(now).into_iter().map(describe).collect()
    }

    /// Writes the saved file, if there is one, to its path, unless something is there.
    pub(super) fn restore(&self, place: &Place, path: &str) -> Result<()> {
        let Some(Saved { entry, mode }) = self.0.get(path) else { return Ok(()) };
        let (file, copies) = (place.site.file(path), copies(place));
        disk::mutate("restore-private", || {
            let next = copies.partial()?;
            disk::copy(&copies.of(entry), &next)?;
            if entry.kind != Kind::Symlink {
                disk::set_mode(&next, *mode)?;
            }
            crate::files::create(&file, &next).map(drop)
        })
    }
}
