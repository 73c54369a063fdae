//! Puts a submodule back as the snapshot had it. Files are moved to the checkpoint or written where
//! nothing is, so none is overwritten.

use std::collections::BTreeSet;

use super::attempt::Attempt;
use super::place::Place;
use super::replay::REPAIR;
use super::submodule_edits::{copies, put_back};
use super::submodules::{Submodule, fill, folder_of};
use crate::files::Files;
use crate::index::Index;
use crate::objects::Objects;
use crate::refs::{HEAD, branch_ref};
use crate::run::Git;
use crate::site::Site;
use crate::{Change, Oid, Result, disk, path};

fn site_of(place: &Place, path: &str) -> Option<Site> {
    Site::at(&folder_of(place, path)?)
}

impl Attempt {
    /// Returns the submodules that it put back.
    pub(super) fn restore_submodules(&mut self, place: &Place) -> Result<Vec<String>> {
        let mut restored = Vec::new();
        for (path, now) in self.changed_submodules(place)? {
            let Some(before) = self.record.submodules.get(&path).cloned() else { continue };
            if self.may_reset(place, &path, &before, &now) {
                self.reset_submodule(place, &path, &before, now)?;
                restored.push(path);
                continue;
            }
            let shown = path::in_project(place.repo.prefix(), &path);
            let mut note = format!(
                "The submodule {shown} changed, and was left as it is: it may hold your work."
            );
            if before.saved_files().next().is_some() {
                let number = self.record.number;
                note +=
                    &format!(" `loopdex restore loop-{number}` finds your earlier edits in it.");
            }
            self.notes.push(note);
        }
        Ok(restored)
    }

    fn may_reset(&self, place: &Place, path: &str, before: &Submodule, now: &Submodule) -> bool {
        let site = site_of(place, path).filter(|_| now.head.is_some());
        let has_copies = before.staged.is_some()
            && before.saved_files().all(|(_, entry)| copies(place).has(entry))
            && site.as_ref().map_or(!before.is_embedded(), |site| site.operation().is_none());
        let marks = self.marks();
        let user_moved = |site: &Site| {
            before.head.is_some()
                && before.head != now.head
                && site.moves(HEAD).first().is_some_and(|entry| !marks.are_on_move(entry))
        };
        // After a crash the changes may be hours of the user's.
        let may_be_users = !place.is_managed() && (self.is_orphan || site.iter().any(user_moved));
        (before.edits.is_empty() || has_copies) && !may_be_users
    }

    fn reset_submodule(
        &mut self,
        place: &Place,
        path: &str,
        before: &Submodule,
        mut now: Submodule,
    ) -> Result<()> {
        if now.head.is_none() && before.head.is_some() {
            now.edits.keys().try_for_each(|name| self.displace(place, &path::join(path, name)))?;
            disk::mutate("submodule", || check_out(place, path))?;
            now = Submodule::read(place, path, Some(before))?;
        }
        let mut names: BTreeSet<_> = before.edits.keys().chain(now.edits.keys()).cloned().collect();
        let site = site_of(place, path).filter(|_| now.head.is_some());
        let mut committed = Vec::new();
        if let (Some(site), Some(head), Some(left)) = (&site, &before.head, &now.head) {
            let objects = Objects::open(site)?;
            let tree = objects.tree_of(head.commit.as_ref())?;
            let mut moved = objects.changes(&objects.tree_of(left.commit.as_ref())?, &tree)?;
            moved.retain(|change| !change.involves_gitlink());
            names.extend(moved.into_iter().map(|change| change.path));
            for name in names.iter().filter(|name| !before.edits.contains_key(*name)) {
                let new = objects.entry(&tree, name)?;
                committed.push(Change { path: name.clone(), old: None, new });
            }
            disk::mutate("submodule", || reset_head_and_index(place, site, before, &tree))?;
        }

        let mut missing = Vec::new();
        for name in &names {
            let (path, wanted) = (path::join(path, name), before.edits.get(name));
            let file = place.site.file(&path);
            let is_same = match wanted {
                Some(None) => disk::is_folder(&file),
                Some(entry) => place.site.reaches(&path) && disk::raw_entry(&file) == *entry,
                None => false,
            };
            if !is_same {
                self.displace(place, &path)?;
                missing.extend(wanted.cloned().flatten().map(|entry| (path, entry)));
            }
        }
        for (path, entry) in missing {
            self.make_way(place, &path, false)?;
            put_back(place, &path, &entry)?;
        }
        let Some(site) = &site else { return Ok(()) };
        let files = Files { site, scratch: &place.folder };
        let (ready, _) = files.plan(&committed)?;
        let mut displace = |name: &str| self.displace(place, &path::join(path, name));
        files.put(&ready, &|_| false, &mut displace).map(drop)
    }
}

/// Checks out a submodule whose folder is gone or empty.
fn check_out(place: &Place, path: &str) -> Result<()> {
    if place.is_managed() {
        return place.site.head()?.commit.map_or(Ok(()), |commit| fill(place, &commit));
    }
    let git = Git::at(&place.site.root).args(["submodule", "update", "--force", "--no-fetch"]);
    git.args(["--checkout", "--"]).name(&format!(":(literal){path}")).run()
}

/// A branch that has moved keeps its commits, and `HEAD` is detached from it.
fn reset_head_and_index(place: &Place, site: &Site, before: &Submodule, tree: &Oid) -> Result<()> {
    let Some(mut head) = before.head.clone() else { return Ok(()) };
    if let (Some(branch), Some(_)) = (&head.branch, &head.commit)
        && site.resolve(&branch_ref(branch))? != head.commit
    {
        head.branch = None;
    }
    if site.head()? != head {
        site.set_head(&head, REPAIR)?;
    }
    if site.operation().is_some() {
        // Unlike `read-tree`, this also clears a merge or a cherry-pick that is half done.
        site.git().args(["reset", "-q"]).run()?;
    }
    site.git().args(["read-tree", "--reset", tree.as_str()]).run()?;
    let index = Index { site, scratch: &place.folder };
    before.staged.iter().try_for_each(|staged| index.edit(&site.index(), staged))
}
