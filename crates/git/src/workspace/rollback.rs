//! Puts files and index back as the snapshot had them.

use super::attempt::Attempt;
use super::place::Place;
use crate::files::Look;
use crate::objects::{Edits, edits_of};
use crate::{Result, RolledBack, disk};

/// How many lost files a note names.
const NAMED: usize = 5;

impl Attempt {
    pub(super) fn roll_back(&mut self, place: &Place) -> Result<RolledBack> {
        self.settle(place)?;
        let mut paths = self.converge(place, &self.ground.clone(), None, Look::Final)?;
        paths.extend(self.restore_submodules(place)?);
        self.prune_empty_folders(place);
        self.restore_index(place)?;
        self.note_lost_files(place);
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
            place.files().prune(&folder, &|it| self.keeps_folder(place, it));
        }
    }

    pub(super) fn keeps_folder(&self, place: &Place, folder: &str) -> bool {
        self.record.empty_folders.contains(folder) || folder == place.repo.prefix()
    }

    /// Ignored files are not saved, so all that can be done for a deleted one is to say so.
    fn note_lost_files(&mut self, place: &Place) {
        let is_lost = |path: &&String| {
            disk::lstat(&place.site.file(path)).is_none() && !crate::is_cache_path(path)
        };
        let lost = place.repo.show(self.record.left_alone.iter().filter(is_lost));
        if !lost.is_empty() {
            let more = if lost.len() > NAMED { ", …" } else { "" };
            let names = lost[..lost.len().min(NAMED)].join(", ");
            self.notes.push(format!(
                "Ignored files are gone: {names}{more}. One that the attempt moved may be in the \
                 checkpoint under its new name; of the rest, loopdex has no copy."
            ));
        }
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
        if !place.saved_index().exists() && self.record.head.commit.is_some() {
            disk::make_parent(&place.saved_index())?;
            place
                .site
                .git()
                .index(&place.saved_index())
                .args(["read-tree", start.as_str()])
                .run()?;
        }
        index.replace(
            &place.saved_index(),
            &edits_of(&objects.changes(&start, self.scanner.base())?),
        )?;
        self.index_stamp = Some(disk::stamp(&file));
        Ok(())
    }
}
