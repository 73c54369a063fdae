//! The ignored files that an attempt starts with, and copies of those that are small enough.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::workspace::place::Place;
use crate::{Oid, Result, disk, path};

const LIST: &str = "ignored.json";
const LARGEST_COPY: u64 = 8 << 20;
const ALL_COPIES: u64 = 128 << 20;

/// Who put an ignored file there.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Origin {
    User,
    Setup,
    /// The commands that judged a landed task. Such a file has a copy or can be made again.
    Build,
}

/// Changes whenever a file does. A folder has one mark, whatever it holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Mark {
    size: u64,
    times: [i64; 4],
    mode: u32,
}

impl Mark {
    pub(super) fn at(place: &Place, path: &str) -> Option<Mark> {
        let found = disk::lstat(&place.site.file(path))?;
        let times = [found.mtime(), found.mtime_nsec(), found.ctime(), found.ctime_nsec()];
        let file = Mark { size: found.size(), times, mode: found.mode() };
        Some(if found.is_dir() { Mark::default() } else { file })
    }

    pub(super) fn is_folder(self) -> bool {
        self == Mark::default()
    }

    fn may_be_copied(self) -> bool {
        !self.is_folder() && self.size <= LARGEST_COPY
    }

    /// By the stamp that no program can set.
    pub(super) fn changed_after(self, time: std::time::SystemTime) -> bool {
        let since = time.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
        let [.., seconds, nanos] = self.times;
        i128::from(seconds) * 1_000_000_000 + i128::from(nanos) > since.as_nanos().cast_signed()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Known {
    pub(super) origin: Origin,
    pub(super) mark: Mark,
    pub(super) has_copy: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(in crate::workspace) struct Baseline {
    pub(super) files: BTreeMap<String, Known>,
    /// The tree that the files of [`Origin::Build`] were made from.
    pub(super) built_from: Option<Oid>,
    #[serde(skip)]
    pub(super) is_unsaved: bool,
}

pub(super) fn copy_of(place: &Place, path: &str) -> PathBuf {
    place.folder.join("ignored").join(disk::short_name(&path::to_os(path)))
}

impl Baseline {
    pub(in crate::workspace) fn load(place: &Place) -> Result<Baseline> {
        Ok(disk::load(&place.folder.join(LIST))?.unwrap_or_default())
    }

    pub(super) fn save(&mut self, place: &Place) -> Result<()> {
        if std::mem::take(&mut self.is_unsaved) {
            disk::mutate("ignored", || disk::save(&place.folder.join(LIST), self))?;
        }
        Ok(())
    }

    /// Takes these files as they are. One that is new or has changed is from `origin`.
    pub(super) fn take(
        &mut self,
        place: &Place,
        present: &BTreeSet<String>,
        origin: impl Fn(&str, Option<Origin>) -> Origin,
    ) -> Result<()> {
        let gone: Vec<_> =
            self.files.keys().filter(|path| !present.contains(*path)).cloned().collect();
        gone.iter().try_for_each(|path| self.forget(place, path))?;
        let mut changed = Vec::new();
        for path in present {
            let (known, Some(mark)) = (self.files.get(path), Mark::at(place, path)) else {
                continue;
            };
            if known.is_none_or(|known| known.mark != mark) {
                let origin = origin(path, known.map(|known| known.origin));
                changed.push((path, Known { origin, mark, has_copy: false }));
                self.forget(place, path)?;
            }
        }
        // What cannot be made again has the first claim on the room.
        changed.sort_by_cached_key(|(path, known)| (place.is_build_output(path), known.mark.size));
        let copied = self.files.values().filter(|known| known.has_copy);
        let mut used: u64 = copied.map(|known| known.mark.size).sum();
        for (path, mut known) in changed {
            let (size, copy) = (known.mark.size, copy_of(place, path));
            if known.mark.may_be_copied() && used + size <= ALL_COPIES {
                disk::make_parent(&copy)?;
                disk::remove(&copy)?;
                // A file that cannot be read is like one that is too large.
                known.has_copy = disk::copy(&place.site.file(path), &copy).is_ok();
                used += size;
            }
            if known.origin == Origin::Build && !known.has_copy && !place.is_build_output(path) {
                known.origin = Origin::User;
            }
            self.files.insert(path.clone(), known);
            self.is_unsaved = true;
        }
        self.save(place)
    }

    pub(super) fn forget(&mut self, place: &Place, path: &str) -> Result<()> {
        self.is_unsaved |= self.files.remove(path).is_some();
        disk::remove(&copy_of(place, path))
    }

    /// Notes that the file as it is now is the one in the baseline.
    pub(super) fn mark_again(&mut self, place: &Place, path: &str) {
        if let Some((known, mark)) = self.files.get_mut(path).zip(Mark::at(place, path)) {
            (known.mark, self.is_unsaved) = (mark, true);
        }
    }

    pub(super) fn from(&self, origin: Origin) -> impl Iterator<Item = &String> {
        self.files.iter().filter(move |(_, known)| known.origin == origin).map(|(path, _)| path)
    }

    pub(super) fn has_any_below(&self, folder: &str) -> bool {
        self.files.range(path::below(folder)).next().is_some()
    }
}
