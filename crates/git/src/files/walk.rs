//! Remembers every visible folder's listing, and tells which paths may have changed since.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::cache::MARKERS;
use super::watch::Watcher;
use crate::error::Doing;
use crate::{Result, disk, path};

/// Why a folder is not looked into.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Seal {
    Cache,
    /// A submodule or a nested repository, or just the `.git` of one.
    Repository,
    /// Ignored and large, unreadable, or loopdex's own.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Item {
    /// A file or link, with its stamp. It has none if a further change might not alter that.
    File(Option<u64>),
    Folder,
    Sealed(Seal),
}

/// Decides whether a folder is sealed, given what it was at the last look.
pub(super) type Policy<'a> = dyn Fn(&str, Option<Item>) -> Result<Option<Seal>> + 'a;

type Listing = HashMap<String, Item>;

pub(super) struct Walker {
    root: PathBuf,
    folders: BTreeMap<String, Listing>,
    watcher: Option<Watcher>,
    /// Folders with a file that has a second name, through which it can change unseen.
    hard_linked: BTreeSet<String>,
    /// False before the first walk and after one that failed.
    is_current: bool,
}

impl Walker {
    pub(super) fn new(root: &Path) -> Walker {
        let (folders, hard_linked) = Default::default();
        let watcher = Watcher::new();
        Walker { root: root.into(), folders, watcher, hard_linked, is_current: false }
    }

    #[cfg(test)]
    pub(super) fn stop_watching(&mut self) {
        self.watcher = None;
    }

    pub(super) fn item(&self, path: &str) -> Option<Item> {
        let (folder, name) = path::split(path);
        self.folders.get(folder)?.get(name).copied()
    }

    pub(super) fn empty_folders(&self) -> BTreeSet<String> {
        let empty = self.folders.iter().filter(|(_, listing)| listing.is_empty());
        empty.map(|(path, _)| path.clone()).collect()
    }

    /// Makes the next walk a full one.
    pub(super) fn distrust(&mut self) {
        self.is_current = false;
    }

    /// Brings the listings up to date, and adds to `changed` every path that may differ.
    pub(super) fn walk(&mut self, policy: &Policy, changed: &mut BTreeSet<String>) -> Result<()> {
        let events = self.watcher.as_mut().and_then(Watcher::drain);
        let was_current = std::mem::replace(&mut self.is_current, false);
        // Each folder to list, and whether to list everything below it too.
        let mut todo = BTreeMap::new();
        match events.filter(|_| was_current) {
            None => drop(todo.insert(String::new(), true)),
            Some(events) => {
                todo.extend(self.hard_linked.iter().map(|folder| (folder.clone(), false)));
                for event in events {
                    let path = path::join(&event.folder, &event.name);
                    if self.item(&path) == Some(Item::Folder) {
                        todo.insert(path.clone(), true);
                    }
                    if event.name == ".git" || MARKERS.contains(&event.name.as_str()) {
                        todo.entry(path::split(&event.folder).0.to_owned()).or_insert(false);
                    }
                    todo.entry(event.folder).or_insert(false);
                    changed.extend(self.item(&path).map(|_| path));
                }
            }
        }
        // In order of path, so a folder is listed only after its parent has vouched for it.
        while let Some((folder, is_deep)) = todo.pop_first() {
            if folder.is_empty() || self.item(&folder) == Some(Item::Folder) {
                let inner = self.list(&folder, is_deep, policy, changed)?;
                todo.extend(inner.into_iter().map(|folder| (folder, true)));
            }
        }
        self.is_current = true;
        Ok(())
    }

    /// Lists one folder, and returns the folders in it that need listing.
    fn list(
        &mut self,
        folder: &str,
        is_deep: bool,
        policy: &Policy,
        changed: &mut BTreeSet<String>,
    ) -> Result<Vec<String>> {
        let location = self.root.join(path::to_os(folder));
        if is_deep && self.watcher.as_mut().is_some_and(|watcher| !watcher.add(&location, folder)) {
            tracing::debug!(folder, "cannot watch; every look is a full scan from here on");
            self.watcher = None;
        }
        let now = SystemTime::now();
        let found = read_folder(&location).doing("list", &location)?;
        let (mut listing, mut inner) = (Listing::with_capacity(found.len()), Vec::new());
        self.hard_linked.remove(folder);
        for (name, metadata) in found {
            let item = if name == ".git" {
                if folder.is_empty() {
                    continue;
                }
                Item::Sealed(Seal::Repository)
            } else if !path::is_valid_name(&name) {
                Item::Sealed(Seal::Opaque)
            } else if metadata.is_dir() {
                let path = path::join(folder, &name);
                let before = self.item(&path);
                let item = policy(&path, before)?.map_or(Item::Folder, Item::Sealed);
                let is_listed = before == Some(Item::Folder) && !is_deep;
                inner.extend((item == Item::Folder && !is_listed).then_some(path));
                item
            } else if metadata.is_file() || metadata.is_symlink() {
                if metadata.nlink() > 1 {
                    self.hard_linked.insert(folder.to_owned());
                }
                Item::File(disk::settled_stamp(&metadata, now))
            } else {
                continue;
            };
            listing.insert(name, item);
        }
        let before = self.folders.remove(folder).unwrap_or_default();
        let gone = before.keys().filter(|name| !listing.contains_key(*name));
        let differs = |name: &&String| {
            listing[*name] == Item::File(None) || before.get(*name) != listing.get(*name)
        };
        for name in listing.keys().filter(differs).chain(gone) {
            let path = path::join(folder, name);
            if before.get(name) == Some(&Item::Folder) {
                self.forget(&path, changed);
            }
            changed.insert(path);
        }
        self.folders.insert(folder.to_owned(), listing);
        Ok(inner)
    }

    fn forget(&mut self, top: &str, changed: &mut BTreeSet<String>) {
        let below = self.folders.range(path::below(top)).map(|(folder, _)| folder.clone());
        for folder in below.chain([top.to_owned()]).collect::<Vec<_>>() {
            let listing = self.folders.remove(&folder).unwrap_or_default();
            changed.extend(listing.keys().map(|name| path::join(&folder, name)));
            self.hard_linked.remove(&folder);
        }
    }
}

fn read_folder(location: &Path) -> io::Result<Vec<(String, Metadata)>> {
    let is_gone =
        |error: &io::Error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
    let read = || -> io::Result<_> {
        let mut found = Vec::new();
        for entry in fs::read_dir(location)? {
            let entry = entry?;
            match entry.metadata() {
                Err(error) if is_gone(&error) => {}
                metadata => found.push((path::from_os(entry.file_name()), metadata?)),
            }
        }
        Ok(found)
    };
    match read() {
        Err(error) if is_gone(&error) => Ok(Vec::new()),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            disk::grant(location, 0o700);
            read()
        }
        result => result,
    }
}
