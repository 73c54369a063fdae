//! Remembers what loopdex left in a workspace, and tells what differs from that now.
//!
//! `git status` would do, at the price of a look at every file after every step, and it cannot
//! say which ignored files have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::watch::Watcher;
use crate::error::Doing;
use crate::{Result, disk, path};

/// What is at a path: a folder, something that is not looked into, or a file's stamp.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Item(u64);

impl Item {
    pub(super) const FOLDER: Item = Item(0);
    /// A cache, or the `.git` of a repository inside the workspace.
    pub(super) const SEALED: Item = Item(1);

    pub(super) fn file(metadata: &fs::Metadata) -> Item {
        Item(disk::stamp(metadata) | 2)
    }

    pub(super) fn is_file(self) -> bool {
        self.0 > 1
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Difference {
    pub(super) was: Option<Item>,
    pub(super) now: Option<Item>,
}

/// By path, so a folder comes before what it holds.
pub(super) type Differences = BTreeMap<String, Difference>;

type Listing = BTreeMap<String, Item>;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Inventory {
    /// The expected listing of each folder.
    folders: BTreeMap<String, Listing>,
    #[serde(skip)]
    watcher: Option<Watcher>,
    /// The folders that differed at the last look. None if the next must list them all.
    #[serde(skip)]
    suspects: Option<BTreeSet<String>>,
}

impl Inventory {
    /// From now on, a look lists only the folders in which something has happened.
    pub(super) fn watch(&mut self) {
        (self.watcher, self.suspects) = (Watcher::new(), None);
    }

    /// Makes the next look list every folder.
    pub(super) fn distrust_watcher(&mut self) {
        self.suspects = None;
    }

    /// The folders that are not looked into.
    pub(super) fn sealed(&self) -> impl Iterator<Item = String> {
        self.folders.iter().flat_map(|(folder, listing)| {
            let sealed = listing.iter().filter(|(_, item)| **item == Item::SEALED);
            sealed.map(|(name, _)| path::join(folder, name))
        })
    }

    /// Makes the next look find what a watcher misses, such as a write through a second name of a
    /// file. This lists every folder, on all cores.
    pub(super) fn look_everywhere(&mut self, root: &Path) {
        let Some(suspects) = self.suspects.as_mut() else { return };
        let has_changed = |(folder, expected): &(&String, &Listing)| {
            let is_sealed = |name: &str| expected.get(name) == Some(&Item::SEALED);
            !list(&root.join(path::to_os(folder)), is_sealed).is_ok_and(|found| found == **expected)
        };
        let changed = self.folders.par_iter().filter(has_changed).map(|(folder, _)| folder.clone());
        suspects.par_extend(changed);
    }

    fn folders_to_list(&mut self) -> BTreeSet<String> {
        let events = self.watcher.as_mut().and_then(Watcher::drain);
        let Some((mut folders, events)) = self.suspects.take().zip(events) else {
            return self.folders.keys().cloned().chain([String::new()]).collect();
        };
        for event in events {
            // A folder may have been swapped for another, which nobody watches yet.
            let named = path::join(&event.folder, &event.name);
            if self.folders.contains_key(&named) {
                folders.extend(
                    self.folders.range(path::below(&named)).map(|(inner, _)| inner.clone()),
                );
                folders.insert(named);
            }
            folders.insert(event.folder);
        }
        folders
    }

    /// Lists what differs from the inventory. A new folder is not entered if `is_cache` accepts it.
    pub(super) fn differences(
        &mut self,
        root: &Path,
        is_cache: &dyn Fn(&str) -> bool,
    ) -> Result<Differences> {
        let (mut todo, mut found) = (self.folders_to_list(), Differences::new());
        let (mut lost, mut new) = (BTreeSet::new(), BTreeSet::from([String::new()]));
        let nothing = Listing::new();
        while let Some(folder) = todo.pop_first() {
            let expected = self.folders.get(&folder);
            let is_there =
                expected.map_or(new.contains(&folder), |_| !path::covers(&lost, &folder));
            let (expected, location) =
                (expected.unwrap_or(&nothing), root.join(path::to_os(&folder)));
            let mut listing = Listing::new();
            if is_there {
                disk::grant(&location, 0o700);
                self.watcher.take_if(|watcher| !watcher.add(&location, &folder));
                let is_sealed = |name: &str| match expected.get(name) {
                    Some(&Item::FOLDER) => false,
                    Some(&Item::SEALED) => true,
                    _ => is_cache(&path::join(&folder, name)),
                };
                listing = list(&location, is_sealed).doing("list", &location)?;
            }
            let gone = expected.keys().filter(|name| !listing.contains_key(*name));
            for name in listing.keys().chain(gone) {
                let (was, now) = (expected.get(name).copied(), listing.get(name).copied());
                if was == now || folder.is_empty() && name == ".git" {
                    continue;
                }
                let path = path::join(&folder, name);
                if was == Some(Item::FOLDER) || now == Some(Item::FOLDER) {
                    if now == Some(Item::FOLDER) { &mut new } else { &mut lost }
                        .insert(path.clone());
                    todo.insert(path.clone());
                }
                found.insert(path, Difference { was, now });
            }
        }
        self.suspects = Some(found.keys().map(|path| path::split(path).0.to_owned()).collect());
        Ok(found)
    }

    /// Expects these paths to stay as they are now.
    pub(super) fn accept(&mut self, differences: &Differences) {
        for (path, Difference { now, .. }) in differences {
            let (folder, name) = path::split(path);
            if let Some(now) = now {
                self.folders.entry(folder.to_owned()).or_default().insert(name.to_owned(), *now);
            } else if let Some(listing) = self.folders.get_mut(folder) {
                listing.remove(name);
            }
            if *now == Some(Item::FOLDER) {
                self.folders.entry(path.clone()).or_default();
            } else {
                self.folders.remove(path);
            }
        }
    }
}

fn list(folder: &Path, is_sealed: impl Fn(&str) -> bool) -> io::Result<Listing> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Listing::new()),
        entries => entries?,
    };
    let describe = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        let name = path::from_os(entry.file_name());
        let item = match entry.file_type()?.is_dir() {
            _ if name == ".git" => Item::SEALED,
            true if is_sealed(&name) => Item::SEALED,
            true => Item::FOLDER,
            false => Item::file(&entry.metadata()?),
        };
        Ok((name, item))
    };
    entries.map(describe).collect()
}
