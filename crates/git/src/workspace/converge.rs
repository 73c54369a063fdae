//! Makes the files equal a tree, saving first whatever that overwrites.

use std::collections::BTreeSet;

use super::attempt::Attempt;
use super::place::Place;
use crate::files::Look;
use crate::objects::Edits;
use crate::{Change, Error, Oid, Result, disk, path};

/// A pass can uncover files, as when it takes a line out of `.gitignore`. Only a program that
/// keeps making new ones needs this many.
const MOST_PASSES: usize = 32;
/// How often a file that somebody keeps saving is looked at anew, before it is moved out whole.
const MOST_LOOKS: usize = 3;

impl Attempt {
    /// Returns the paths that differed. `next_base` is the tree that is about to be checked out.
    pub(super) fn converge(
        &mut self,
        place: &Place,
        target: &Oid,
        next_base: Option<&Oid>,
        mut look: Look,
    ) -> Result<BTreeSet<String>> {
        let objects = &place.objects;
        let mut touched = BTreeSet::new();
        for _ in 0..MOST_PASSES {
            self.scanner.look(objects, look)?;
            look = if look == Look::Final { Look::Start } else { look };
            // A path is written once: a filter may not give back what it was given.
            let mut changes = objects.changes(&self.scanner.tree, target)?;
            changes
                .retain(|change| !touched.contains(&change.path) && place.may_write(&change.path));
            let mut private = Vec::new();
            for path in self.record.private.differing(&self.scanner.private) {
                let is_in_tree = place.rules.is_secret(&path)
                    && objects.entry(target, &path)?
                        != objects.entry(self.scanner.base(), &path)?;
                private.extend((!is_in_tree && !touched.contains(&path)).then_some(path));
            }
            let nested = self.new_repositories();
            if changes.is_empty() && private.is_empty() && nested.is_empty() {
                self.expected = target.clone();
                return Ok(touched);
            }

            self.save_overwritten(place, &changes)?;
            nested.iter().try_for_each(|path| self.remove_repository(place, path))?;
            for path in &private {
                self.displace(place, path)?;
            }
            self.write(place, &changes, next_base)?;
            for path in &private {
                self.make_way(place, path, false)?;
                self.record.private.restore(place, path)?;
            }
            touched
                .extend(changes.into_iter().map(|change| change.path).chain(private).chain(nested));
        }
        let cause = format!("new files keep appearing in {}", place.site.root.display());
        Err(Error::refused(cause, "stop the program that writes them, or have git ignore them"))
    }

    /// Puts back the files of `target` that were changed or deleted, and returns them.
    pub(super) fn undo_edits(&mut self, place: &Place, target: &Oid) -> Result<Vec<String>> {
        self.scanner.look(&place.objects, Look::Step)?;
        let mut changes = place.objects.changes(&self.scanner.tree, target)?;
        changes.retain(|change| change.new.is_some() && place.may_write(&change.path));
        if !changes.is_empty() {
            self.save_overwritten(place, &changes)?;
            self.write(place, &changes, None)?;
        }
        Ok(changes.into_iter().map(|change| change.path).collect())
    }

    fn save_overwritten(&mut self, place: &Place, changes: &[Change]) -> Result<()> {
        let mut unsaved = Edits::new();
        for Change { path, old, .. } in changes {
            if place.rules.is_secret(path) {
                if self.scanner.private.get(path).is_some_and(|found| Some(found) != old.as_ref()) {
                    self.displace(place, path)?;
                }
            } else if !place.rules.is_unseen(path)
                && place.objects.entry(&self.expected, path)? != *old
            {
                unsaved.insert(path.clone(), old.clone());
            }
        }
        self.checkpoint.save(&place.objects, &unsaved, None)
    }

    /// Applies changes whose old sides are saved. What somebody saves meanwhile is saved in turn.
    fn write(&mut self, place: &Place, changes: &[Change], next_base: Option<&Oid>) -> Result<()> {
        let mut late = self.try_write(place, changes, next_base)?;
        for look in 1..=MOST_LOOKS {
            if late.is_empty() {
                break;
            }
            if look < MOST_LOOKS {
                self.scanner.look(&place.objects, Look::Step)?;
                for change in &mut late {
                    change.old = place.objects.entry(&self.scanner.tree, &change.path)?;
                }
                self.save_overwritten(place, &late)?;
            } else {
                for change in &mut late {
                    self.displace(place, &change.path)?;
                    change.old = None;
                }
            }
            late = self.try_write(place, &late, next_base)?;
        }
        Ok(())
    }

    /// Returns the changes to files that somebody has saved since the last look.
    fn try_write(
        &mut self,
        place: &Place,
        changes: &[Change],
        next_base: Option<&Oid>,
    ) -> Result<Vec<Change>> {
        let base = next_base.unwrap_or(self.scanner.base());
        let mut steps = changes.to_vec();
        for step in steps.iter_mut().filter(|step| self.scanner.sparse.contains(&step.path)) {
            if place.objects.entry(base, &step.path)? == step.new {
                step.new = None;
            }
        }
        let kept = self.record.empty_folders.clone();
        let is_kept = |folder: &str| kept.contains(folder) || folder == place.repo.prefix();
        let saved = place.files().put(&steps, &is_kept, &mut |path| self.displace(place, path))?;
        self.scanner.wrote(&place.objects, changes)?;
        Ok(changes.iter().filter(|change| saved.contains(&change.path)).cloned().collect())
    }

    /// Frees a path unless it holds a file that `is_saved`. Obstacles go into the checkpoint.
    pub(super) fn make_way(&mut self, place: &Place, path: &str, is_saved: bool) -> Result<()> {
        place.files().make_way(path, is_saved, &mut |obstacle| self.displace(place, obstacle))
    }

    /// Moves whatever is at a path into the checkpoint's private store.
    pub(super) fn displace(&mut self, place: &Place, path: &str) -> Result<()> {
        let file = place.site.file(path);
        if !place.site.reaches(path) || disk::lstat(&file).is_none() {
            return Ok(());
        }
        let is_folder = disk::is_folder(&file);
        let before = self.record.private.entry(path);
        let slot = self.checkpoint.displace(&place.objects, &file, path, before)?;
        if is_folder {
            let shown = path::in_project(place.repo.prefix(), path);
            self.notes.push(format!("The folder {shown} was moved to {}.", slot.display()));
        }
        Ok(())
    }

    /// A repository made around files that were there before loses only its `.git`.
    fn remove_repository(&mut self, place: &Place, folder: &str) -> Result<()> {
        let holds_older = path::has_below(&self.record.left_alone, folder)
            || self.record.empty_folders.iter().any(|empty| path::is_within(empty, folder))
            || self.record.private.has_any_below(folder);
        let path = if holds_older { path::join(folder, ".git") } else { folder.to_owned() };
        self.displace(place, &path)?;
        self.scanner.distrust();
        Ok(())
    }
}
