//! Puts files and index back as the snapshot had them.

use super::attempt::Attempt;
use super::place::Place;
use crate::files::Look;
use crate::objects::{Edits, edits_of};
use crate::{Result, RolledBack, disk};

/// How many files a note names.
const NAMED: usize = 5;

impl Attempt {
    pub(super) fn roll_back(&mut self, place: &Place) -> Result<RolledBack> {
        self.settle(place)?;
        let mut paths = self.converge(place, &self.ground.clone(), None, Look::Final)?;
        paths.extend(self.restore_submodules(place)?);
        self.roll_back_ignored(place)?;
        self.prune_empty_folders(place);
        self.restore_index(place)?;
        let start = self.record.head.commit.as_ref();
        let tip = self.home.commit.as_ref().filter(|tip| Some(*tip) != start);
        if let Err(switched) = self.check_not_switched() {
            self.notes.push(format!("Note that {switched}."));
        }
        Ok(RolledBack {
            paths: place.repo.show(paths),
            checkpoint: self.checkpoint.exists(),
            kept_commits: tip
                .map_or(Ok(Vec::new()), |tip| place.site.commits_between(start, tip))?,
            notes: std::mem::take(&mut self.notes),
        })
    }

    pub(super) fn prune_empty_folders(&self, place: &Place) {
        for folder in self.scanner.empty_folders() {
            place.files().prune(&folder, &|folder| self.keeps_folder(place, folder));
        }
    }

    pub(super) fn keeps_folder(&self, place: &Place, folder: &str) -> bool {
        self.record.empty_folders.contains(folder) || folder == place.repo.prefix()
    }

    fn roll_back_ignored(&mut self, place: &Place) -> Result<()> {
        let reset = self.restore_ignored(place)?;
        let saved = format!("`loopdex restore loop-{}` brings them back", self.record.number);
        for (paths, what, advice) in [
            (&reset.saved, "Ignored files were set aside", saved.as_str()),
            (
                &reset.restored,
                "Ignored files are back as they were",
                "they had been changed or deleted",
            ),
            (
                &reset.lost,
                "Ignored files are changed or gone",
                "they were too large to have a copy",
            ),
        ] {
            if !paths.is_empty() {
                let more = if paths.len() > NAMED { ", …" } else { "" };
                let names = paths[..paths.len().min(NAMED)].join(", ");
                self.notes.push(format!("{what}: {names}{more}; {advice}."));
            }
        }
        Ok(())
    }

    /// Puts the snapshot's index back, with others' commits. What only the index held is saved.
    pub(super) fn restore_index(&mut self, place: &Place) -> Result<()> {
        let (objects, index, file) = (&place.objects, place.index(), place.site.index());
        if self.index_stamp == Some(disk::stamp(&file)) {
            return Ok(());
        }
        let mut staged = Edits::new();
        // An index that git cannot read holds nothing to save.
        for change in index.staged(&file, self.scanner.base()).unwrap_or_default() {
            let mut is_saved = change.new.is_none() || self.checkpoint.holds(objects, &change)?;
            for tree in [&self.scanner.tree, &self.record.tree] {
                is_saved |= objects.entry(tree, &change.path)? == change.new;
            }
            if !is_saved {
                staged.insert(change.path, change.new);
            }
        }
        self.set_aside(place, staged)?;
        let start = objects.tree_of(self.record.head.commit.as_ref())?;
        let saved = place.saved_index();
        if !saved.exists() && self.record.head.commit.is_some() {
            disk::make_parent(&saved)?;
            place.site.git().index(&saved).args(["read-tree", start.as_str()]).run()?;
        }
        index.replace(&saved, &edits_of(&objects.changes(&start, self.scanner.base())?))?;
        self.index_stamp = Some(disk::stamp(&file));
        Ok(())
    }
}
