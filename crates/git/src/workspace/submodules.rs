//! Notices what an attempt does inside submodules, and undoes it where no older work is at stake.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::place::Place;
use crate::files::lies_in_cache;
use crate::run::Git;
use crate::site::Site;
use crate::{Change, Entry, Head, Oid, Result, disk, path, refs};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Submodule {
    /// `None` while it is not initialised.
    head: Option<Head>,
    /// Its uncommitted paths, and what is there.
    edits: BTreeMap<String, Option<Entry>>,
    /// Its `.git` file, or the configuration in its `.git` folder.
    setup: Option<Setup>,
}

/// A file inside the working tree that tells git what to run in a submodule.
#[derive(PartialEq, Serialize, Deserialize)]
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
        let file = Some(Setup::file(folder, is_embedded)).filter(|it| it.is_file())?;
        Some(Setup { is_embedded, content: path::encode(&fs::read(file).ok()?) })
    }

    /// Puts it back if it has changed, and says whether git may now be run in the folder.
    fn enforce(&self, place: &Place, folder: &Path) -> Result<bool> {
        let Some(now) = Setup::read(folder).filter(|it| it.is_embedded == self.is_embedded) else {
            return Ok(false);
        };
        if now != *self {
            let file = Setup::file(folder, self.is_embedded);
            disk::copy(
                &file,
                &disk::free_slot(&place.repo.state_dir().join("undone"), "submodule".as_ref())?,
            )?;
            disk::write(&file, &path::decode(&self.content), 0o644)?;
            place.note_undone(file);
        }
        Ok(true)
    }
}

fn folder_of(place: &Place, path: &str) -> Option<PathBuf> {
    Some(place.site.file(path)).filter(|it| place.site.reaches(path) && disk::is_folder(it))
}

impl Submodule {
    /// Git is not run in a repository that has appeared since `before`, unless it is git's own.
    pub(super) fn inspect(
        place: &Place,
        path: &str,
        before: Option<&Submodule>,
    ) -> Result<Submodule> {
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
            return Ok(Submodule { edits, ..Submodule::default() });
        };
        let mut listed = site.status(&["--ignore-submodules=dirty"])?;
        listed.retain(|it| !(it.untracked && lies_in_cache(&site, &it.path, |_| false)));
        let edit = |path: String| (path.clone(), disk::raw_entry(&site.file(&path)));
        let edits = listed.into_iter().map(|it| edit(it.path)).collect();
        Ok(Submodule { head: Some(site.head()?), edits, setup: Setup::read(&folder) })
    }

    /// Initialising a submodule at its recorded commit changes nothing that matters.
    fn matches(&self, now: &Submodule, recorded: Option<&Oid>) -> bool {
        let commit = |it: &Submodule| it.head.as_ref().map(|head| head.commit.clone());
        let is_initialised = self.head.is_none() && commit(now) == Some(recorded.cloned());
        self.edits == now.edits && (commit(self) == commit(now) || is_initialised)
    }
}

pub(super) fn inspect_all(
    place: &Place,
    paths: &BTreeSet<String>,
) -> Result<BTreeMap<String, Submodule>> {
    paths.iter().map(|path| Ok((path.clone(), Submodule::inspect(place, path, None)?))).collect()
}

impl Attempt {
    /// The submodules that differ from the snapshot, as they are now.
    pub(super) fn changed_submodules(&self, place: &Place) -> Result<BTreeMap<String, Submodule>> {
        let mut changed = BTreeMap::new();
        for (path, before) in &self.record.submodules {
            let recorded = place.objects.entry(self.scanner.base(), path)?.map(|entry| entry.oid);
            let now = Submodule::inspect(place, path, Some(before))?;
            if !before.matches(&now, recorded.as_ref()) {
                changed.insert(path.clone(), now);
            }
        }
        Ok(changed)
    }

    /// Resets the submodules that were clean at the snapshot; their changed files go into the
    /// private store. After a crash the changes may be hours of the user's, so none is touched.
    pub(super) fn restore_submodules(&mut self, place: &Place) -> Result<Vec<String>> {
        let mut restored = Vec::new();
        for (path, now) in self.changed_submodules(place)? {
            let before = self.record.submodules.get(&path).filter(|it| it.edits.is_empty());
            let is_safe = !self.is_orphan || place.is_managed();
            let Some(head) = before.filter(|_| is_safe).map(|it| it.head.clone()) else {
                let shown = path::in_project(place.repo.prefix(), &path);
                self.notes.push(format!(
                    "The submodule {shown} changed, and was left as it is: it may hold your work."
                ));
                continue;
            };
            now.edits.keys().try_for_each(|name| self.displace(place, &path::join(&path, name)))?;
            disk::mutate("submodule", || reset(place, &path, head))?;
            restored.push(path);
        }
        Ok(restored)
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
    place.repo.fill_submodules(&place.site, place.repo.site(), commit, &fetch)
}

fn reset(place: &Place, path: &str, head: Option<Head>) -> Result<()> {
    let Some(Head { branch, commit: Some(commit) }) = head else { return Ok(()) };
    let Some(site) = folder_of(place, path).and_then(|folder| Site::at(&folder)) else {
        if place.is_managed() {
            return place.site.head()?.commit.map_or(Ok(()), |commit| fill(place, &commit));
        }
        let git = Git::at(&place.site.root).args(["submodule", "update", "--force", "--no-fetch"]);
        return git.args(["--checkout", "--"]).name(&format!(":(literal){path}")).run();
    };
    let git = site.git().args(["checkout", "-q", "--force"]);
    match branch {
        Some(branch) if site.resolve(&refs::branch_ref(&branch))?.as_ref() == Some(&commit) => {
            git.name(&branch).arg("--").run()
        }
        _ => git.args(["--detach", commit.as_str()]).run(),
    }
}
