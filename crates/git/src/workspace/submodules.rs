//! Notices what an attempt does inside submodules, and undoes it where no older work is at stake.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::place::Place;
use crate::files::lies_in_cache;
use crate::run::Git;
use crate::site::Site;
use crate::{Change, Entry, Head, Oid, Result, disk, path};

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Submodule {
    /// `None` while it is not initialised.
    head: Option<Head>,
    /// Its uncommitted paths, and what is there.
    edits: BTreeMap<String, Option<Entry>>,
}

fn site_of(place: &Place, path: &str) -> Option<Site> {
    let folder = place.site.file(path);
    Site::at(&folder).filter(|_| place.site.reaches(path) && disk::is_folder(&folder))
}

impl Submodule {
    pub(super) fn inspect(place: &Place, path: &str) -> Result<Submodule> {
        let Some(site) = site_of(place, path) else {
            let folder = place.site.file(path);
            let names = disk::children(&folder).into_iter().filter(|_| disk::is_folder(&folder));
            let edit = |file: std::path::PathBuf| {
                Some((path::from_os(file.file_name()?), disk::raw_entry(&file)))
            };
            return Ok(Submodule { head: None, edits: names.filter_map(edit).collect() });
        };
        let mut listed = site.status()?;
        listed.retain(|it| !(it.untracked && lies_in_cache(&site, &it.path, |_| false)));
        let edits = listed.into_iter().map(|it| (disk::raw_entry(&site.file(&it.path)), it.path));
        Ok(Submodule {
            head: Some(site.head()?),
            edits: edits.map(|(entry, path)| (path, entry)).collect(),
        })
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
    paths.iter().map(|path| Ok((path.clone(), Submodule::inspect(place, path)?))).collect()
}

impl Attempt {
    pub(super) fn changed_submodules(&self, place: &Place) -> Result<Vec<String>> {
        let mut changed = Vec::new();
        for (path, before) in &self.record.submodules {
            let recorded = place.objects.entry(self.scanner.base(), path)?.map(|entry| entry.oid);
            if !before.matches(&Submodule::inspect(place, path)?, recorded.as_ref()) {
                changed.push(path.clone());
            }
        }
        Ok(changed)
    }

    /// Resets the submodules that were clean at the snapshot; their changed files go into the
    /// private store. After a crash the changes may be hours of the user's, so none is touched.
    pub(super) fn restore_submodules(&mut self, place: &Place) -> Result<Vec<String>> {
        let mut restored = Vec::new();
        for path in self.changed_submodules(place)? {
            let before = self.record.submodules.get(&path).filter(|it| it.edits.is_empty());
            let is_safe = !self.is_orphan || place.is_managed();
            let Some(head) = before.filter(|_| is_safe).map(|it| it.head.clone()) else {
                let shown = path::in_project(place.repo.prefix(), &path);
                self.notes.push(format!(
                    "The submodule {shown} changed, and was left as it is: it may hold your work."
                ));
                continue;
            };
            for name in Submodule::inspect(place, &path)?.edits.keys() {
                let file = path::join(&path, name);
                // A folder in `git status` is a submodule of the submodule, which git resets below.
                if head.is_none()
                    || site_of(place, &file).is_none_or(|it| !it.git_dir.ends_with(name))
                {
                    self.displace(place, &file)?;
                }
            }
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
    let Some(site) = site_of(place, path) else {
        let git = Git::at(&place.site.root).args(["submodule", "update", "--force", "--no-fetch"]);
        return git.args(["--checkout", "--"]).name(&format!(":(literal){path}")).run();
    };
    let git = site.git().args(["checkout", "-q", "--force"]);
    match branch {
        Some(branch)
            if site.resolve(&crate::refs::branch_ref(&branch))?.as_ref() == Some(&commit) =>
        {
            git.name(&branch).arg("--").run()
        }
        _ => git.args(["--detach", commit.as_str()]).run(),
    }
}
