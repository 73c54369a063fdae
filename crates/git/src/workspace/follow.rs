//! Moves an attempt to a newer commit.

use super::attempt::Attempt;
use super::place::Place;
use super::settle::Refs;
use super::submodules::Submodule;
use crate::files::Look;
use crate::index::Index;
use crate::objects::edits_of;
use crate::{Oid, Result};

impl Attempt {
    /// Makes `commit` and `ground` the attempt's snapshot, and `target` its files.
    pub(super) fn move_to(
        &mut self,
        place: &Place,
        commit: Option<Oid>,
        ground: &Oid,
        target: &Oid,
    ) -> Result<()> {
        let base = place.objects.tree_of(commit.as_ref())?;
        self.converge(place, target, Some(&base), Look::Step)?;
        if commit != self.home.commit {
            self.home.commit = commit;
            place.site.set_head(&self.home, "loopdex: follow the branch")?;
            self.fill_submodules(place, &base)?;
            self.scanner.anchor.tree = Some(ground.clone());
            self.take_base(place, &base)?;
        }
        self.restore_index(place)?;
        Index::copy(&place.site.index(), &place.saved_index())?;
        (self.ground, self.frozen) = (ground.clone(), None);
        (self.record.head, self.record.tree) = (self.home.clone(), ground.clone());
        self.record.refs = Refs::read(&place.site, &self.home)?;
        self.record.save(place)
    }

    /// Notes that the files of another commit are checked out now.
    pub(super) fn take_base(&mut self, place: &Place, base: &Oid) -> Result<()> {
        let changes = place.objects.changes(self.scanner.base(), base)?;
        self.scanner.set_base(&place.objects, base)?;
        self.index_stamp = None;
        for change in changes {
            if place.rules.is_secret(&change.path) {
                self.record.private.accept(place, &change.path)?;
            } else if change.involves_gitlink() {
                let submodule = Submodule::save(place, &change.path)?;
                self.record.submodules.insert(change.path, submodule);
            }
        }
        Ok(())
    }

    /// Brings a managed worktree to its branch's tip, and says whether that changed anything.
    /// Untracked files stay, since `setup` and `worktree.copy` provide them, unless work was kept.
    pub(super) fn catch_up(&mut self, place: &Place) -> Result<bool> {
        let (objects, tip) = (&place.objects, self.tip(place)?);
        let mut dirt = objects.changes(self.scanner.base(), &self.record.tree)?;
        dirt.retain(|change| change.old.is_none() && !place.holds_kept_work());
        let provided = objects.edit(self.scanner.base(), &edits_of(&dirt))?;
        let ground =
            objects.carry(&provided, self.scanner.base(), &objects.tree_of(tip.as_ref())?)?;
        let is_behind =
            tip != self.home.commit || ground != self.record.tree || self.home.branch.is_some();
        if provided != self.record.tree {
            self.checkpoint.make_permanent(objects)?;
        }
        if self.home.branch.take().is_some() {
            place.site.set_head(&self.home, "loopdex: detach")?;
        }
        if is_behind {
            self.move_to(place, tip, &ground, &ground)?;
        }
        place.set_holds_kept_work(false)?;
        Ok(is_behind)
    }
}
