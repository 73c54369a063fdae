//! Notices what an attempt does inside submodules, and saves the user's work there first.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::place::Place;
use super::submodule_edits::{self, Uncommitted};
use crate::files::lies_in_cache;
use crate::index::Index;
use crate::objects::{Edits, Objects, edits_of};
use crate::run::Git;
use crate::site::Site;
use crate::{Change, Entry, Head, Oid, Result, disk, path};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Submodule {
    /// `None` while it is not initialised.
    pub(super) head: Option<Head>,
    pub(super) edits: Uncommitted,
    /// How its index differs from its commit. `None` if it cannot be put back: in the middle of a
    /// merge, and in the records of releases that saved no edits.
    #[serde(default)]
    pub(super) staged: Option<Edits>,
    /// Its `.git` file, or the configuration in its `.git` folder.
    setup: Option<Setup>,
}

/// A file inside the working tree that tells git what to run in a submodule.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Setup {
    is_embedded: bool,
    content: String,
}

impl Setup {
    fn file(folder: &Path, is_embedded: bool) -> PathBuf {
        folder.join(if is_embedded { ".git/config" } else { ".git" })
    }

    fn read(folder: &Path) -> Option<Setup> {
        let is_embedded = disk::is_folder(&folder.join(".git"));
        let file = Some(Setup::file(folder, is_embedded)).filter(|file| file.is_file())?;
        Some(Setup { is_embedded, content: path::encode(&fs::read(file).ok()?) })
    }

    /// Puts it back if it has changed, and says whether git may now be run in the folder.
    fn enforce(&self, place: &Place, folder: &Path) -> Result<bool> {
        let Some(now) = Setup::read(folder).filter(|now| now.is_embedded == self.is_embedded)
        else {
            return Ok(false);
        };
        if now != *self {
            let file = Setup::file(folder, self.is_embedded);
            disk::copy(&file, &disk::free_slot(&place.repo.undone(), "submodule".as_ref())?)?;
            disk::write(&file, &path::decode(&self.content), 0o644)?;
            place.note_undone(file);
        }
        Ok(true)
    }
}

pub(super) fn folder_of(place: &Place, path: &str) -> Option<PathBuf> {
    Some(place.site.file(path)).filter(|folder| place.site.reaches(path) && disk::is_folder(folder))
}

impl Submodule {
    /// Reads what a rollback goes back to, and copies its edits.
    pub(super) fn save(place: &Place, path: &str) -> Result<Submodule> {
        let mut found = Submodule::read(place, path, None)?;
        submodule_edits::save(place, &place.site.file(path), &mut found.edits)?;
        Ok(found)
    }

    pub(super) fn saved_files(&self) -> impl Iterator<Item = (&String, &Entry)> {
        self.edits.iter().filter_map(|(name, entry)| Some((name, entry.as_ref()?)))
    }

    pub(super) fn is_embedded(&self) -> bool {
        self.setup.as_ref().is_some_and(|setup| setup.is_embedded)
    }

    /// Git is not run in a repository that has appeared since `before`, unless it is git's own.
    pub(super) fn read(place: &Place, path: &str, before: Option<&Submodule>) -> Result<Submodule> {
        let Some(folder) = folder_of(place, path) else { return Ok(Submodule::default()) };
        let is_known = match before.map(|before| &before.setup) {
            Some(Some(setup)) => setup.enforce(place, &folder)?,
            Some(None) => false,
            None => true,
        };
        let is_safe = |site: &Site| is_known || site.common_dir.starts_with(&place.site.common_dir);
        let Some(site) = Site::at(&folder).filter(is_safe) else {
            let edit =
                |file: PathBuf| Some((path::from_os(file.file_name()?), disk::raw_entry(&file)));
            let edits = disk::children(&folder).into_iter().filter_map(edit).collect();
            return Ok(Submodule { edits, staged: Some(Edits::new()), ..Submodule::default() });
        };
        let mut listed = site.status(&["--ignore-submodules=dirty"])?;
        listed.retain(|line| !(line.untracked && lies_in_cache(&site, &line.path, |_| false)));
        let head = site.head()?;
        let mut staged = Edits::new();
        if listed.iter().any(|line| !line.untracked) {
            let tree = Objects::open(&site)?.tree_of(head.commit.as_ref())?;
            let index = Index { site: &site, scratch: &place.folder };
            staged = edits_of(&index.staged(&site.index(), &tree)?);
        }
        let staged = Some(staged).filter(|_| site.operation().is_none());
        let edit = |path: String| {
            let entry = disk::raw_entry(&site.file(&path)).filter(|_| site.reaches(&path));
            (path, entry)
        };
        let edits = listed.into_iter().map(|line| edit(line.path)).collect();
        Ok(Submodule { head: Some(head), edits, staged, setup: Setup::read(&folder) })
    }

    /// Initialising a submodule at its recorded commit changes nothing that matters.
    fn matches(&self, now: &Submodule, recorded: Option<&Oid>) -> bool {
        let commit =
            |submodule: &Submodule| submodule.head.as_ref().map(|head| head.commit.clone());
        let is_initialised = self.head.is_none() && commit(now) == Some(recorded.cloned());
        let is_restaged =
            self.staged.as_ref().zip(now.staged.as_ref()).is_some_and(|(old, new)| old != new);
        self.edits == now.edits && !is_restaged && (commit(self) == commit(now) || is_initialised)
    }
}

pub(super) fn save_all(
    place: &Place,
    paths: &BTreeSet<String>,
) -> Result<BTreeMap<String, Submodule>> {
    let save = |path: &String| Ok((path.clone(), Submodule::save(place, path)?));
    let all: BTreeMap<_, _> = paths.iter().map(save).collect::<Result<_>>()?;
    let needed = all.values().flat_map(Submodule::saved_files).map(|(_, entry)| entry);
    let _ = submodule_edits::copies(place).drop_all_but(needed);
    Ok(all)
}

impl Attempt {
    /// The submodules that differ from the snapshot, as they are now.
    pub(super) fn changed_submodules(&self, place: &Place) -> Result<BTreeMap<String, Submodule>> {
        let mut changed = BTreeMap::new();
        for (path, before) in &self.record.submodules {
            let recorded = place.objects.entry(self.scanner.base(), path)?.map(|entry| entry.oid);
            let now = Submodule::read(place, path, Some(before))?;
            if !before.matches(&now, recorded.as_ref()) {
                changed.insert(path.clone(), now);
            }
        }
        Ok(changed)
    }

    /// Puts the user's edits in the checkpoint at once, since not every attempt that overwrites
    /// them ends in a rollback.
    pub(super) fn save_submodule_edits(&mut self, place: &Place) -> Result<()> {
        let mut copies = Vec::new();
        for (folder, submodule) in &self.record.submodules {
            let copy = |(name, entry): (&String, _)| {
                (path::join(folder, name), submodule_edits::copies(place).of(entry))
            };
            copies.extend(submodule.saved_files().map(copy));
        }
        self.checkpoint.link(&place.objects, &copies)
    }

    /// Brings a managed worktree's submodules to the commits of the tree that it moves to.
    pub(super) fn fill_submodules(&self, place: &Place, base: &Oid) -> Result<()> {
        let changes = place.objects.changes(self.scanner.base(), base)?;
        match &self.home.commit {
            Some(commit) if changes.iter().any(Change::involves_gitlink) => fill(place, commit),
            _ => Ok(()),
        }
    }
}

pub(super) fn fill(place: &Place, commit: &Oid) -> Result<()> {
    let fetch = |git: Git| place.repo.registering_submodules(|| git.run());
    place.site.fill_submodules(place.repo.site(), commit, &fetch)
}
