//! Keeps what one tree or an agent left in ignored files away from the next tree.
//!
//! An attempt starts from a *baseline* of ignored files. A reset takes away everything else and
//! brings the baseline back. Dependency folders and caches are not its business.

mod baseline;
mod names;
mod reset;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub(super) use baseline::Baseline;
use baseline::{Origin, copy_of};
pub use names::is_build_output;

use super::Workspace;
use super::attempt::Attempt;
use super::place::Place;
use crate::files::{Look, Scanner, is_dependency_folder};
use crate::{Oid, Repo, Result, Snapshot, disk, path};

/// Who has been at the ignored files since they were last reset.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Maker {
    /// An agent or a hook. New caches are distrusted too.
    Agent,
    /// Commands, on a tree that will not land.
    Commands,
    /// Commands on this candidate, whose output comes back if it lands.
    Candidate(Oid),
}

/// What a reset of the ignored files did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct IgnoredReset {
    /// New files and folders that were taken away.
    pub made: Vec<String>,
    /// The user's files that were changed or deleted, and are back.
    pub restored: Vec<String>,
    /// The user's files that were changed or deleted, and were too large to have a copy.
    pub lost: Vec<String>,
    /// Those of `made` and `restored` whose content went into the checkpoint.
    pub saved: Vec<String>,
}

/// An attempt's ignored files.
#[derive(Default)]
pub(super) struct Ignored {
    baseline: Baseline,
    /// Files of the baseline that are off the disk, since they would mislead the present tree.
    withheld: BTreeSet<String>,
    /// Caches and repositories of the snapshot, which other rules can make look ignored.
    untouchable: BTreeSet<String>,
    /// The caches that were there at the last reset.
    caches: BTreeSet<String>,
    /// The candidate whose output is parked.
    parked_for: Option<Oid>,
    /// Old output that its commands deleted.
    cleaned: BTreeSet<String>,
}

impl Place {
    /// A folder above the project says nothing of its files, though it be named `build`.
    fn is_build_output(&self, path: &str) -> bool {
        is_build_output(&path::in_project(self.repo.prefix(), path))
    }
}

fn parking(place: &Place) -> PathBuf {
    place.folder.join("parked")
}

/// The ignored files and folders that a reset is about.
fn present(scanner: &Scanner) -> BTreeSet<String> {
    let compiled = scanner.caches.iter().filter(|path| scanner.has_file(path));
    let all = scanner.ignored.iter().chain(compiled.filter(|path| is_build_output(path)));
    all.filter(|path| !scanner.rules.is_unseen(path) && !scanner.private.contains_key(*path))
        .filter(|path| !names::is_editors(path))
        .cloned()
        .collect()
}

impl Ignored {
    /// At a snapshot. Whatever changed between attempts is the user's.
    pub(super) fn take(place: &Place, scanner: &Scanner) -> Result<Ignored> {
        let mut baseline = Baseline::load(place)?;
        baseline.take(place, &present(scanner), |_, _| Origin::User)?;
        let ignored = Ignored::resume(baseline, &scanner.anchor.left_alone);
        Ok(Ignored { caches: scanner.caches.clone(), ..ignored })
    }

    pub(super) fn resume(baseline: Baseline, left_alone: &BTreeSet<String>) -> Ignored {
        let unlisted = left_alone.iter().filter(|path| !baseline.files.contains_key(*path));
        Ignored { untouchable: unlisted.cloned().collect(), baseline, ..Ignored::default() }
    }

    /// Leaves out what only seems new, because a large folder is now looked into or no longer is.
    fn present(&self, scanner: &Scanner) -> BTreeSet<String> {
        let mut paths = present(scanner);
        paths.retain(|path| {
            !path::covers(&self.untouchable, path)
                && !self.baseline.has_any_below(path)
                && !path::parents(path).any(|folder| self.baseline.files.contains_key(folder))
        });
        paths
    }
}

impl Attempt {
    /// Takes the ignored files as they are for the baseline. What was the user's stays theirs.
    fn adopt_ignored(&mut self, place: &Place, origin: &dyn Fn(&str) -> Origin) -> Result<()> {
        self.scanner.look(&place.objects, Look::Step)?;
        let Some(ignored) = &mut self.ignored else { return Ok(()) };
        let mut present = ignored.present(&self.scanner);
        ignored.withheld.retain(|path| !present.contains(path));
        present.extend(ignored.withheld.iter().cloned());
        ignored.caches.clone_from(&self.scanner.caches);
        ignored.baseline.take(place, &present, |path, before| {
            before.filter(|before| *before != Origin::Build).unwrap_or_else(|| origin(path))
        })
    }

    /// Leaves the landed tree's own output, and no other tree's. Returns what was shelved.
    fn keep_output(&mut self, place: &Place, tree: &Oid) -> Result<Vec<String>> {
        if self.ignored.as_ref().is_some_and(|ignored| ignored.parked_for.as_ref() != Some(tree)) {
            self.discard_parked(place)?;
        }
        let Some(ignored) = &mut self.ignored else { return Ok(Vec::new()) };
        let (cleaned, withheld) =
            (std::mem::take(&mut ignored.cleaned), std::mem::take(&mut ignored.withheld));
        let users: BTreeSet<_> = ignored.baseline.from(Origin::User).cloned().collect();
        ignored.baseline.built_from = Some(tree.clone());
        ignored.baseline.is_unsaved |= !ignored.baseline.files.is_empty();
        cleaned.iter().try_for_each(|path| self.remove_ignored(place, path))?;
        let mut built = BTreeSet::new();
        for (file, path) in parked_files(place) {
            self.make_way(place, &path, true)?;
            disk::shift(&file, &place.site.file(&path))?;
            built.insert(path);
        }
        disk::remove(&parking(place))?;
        let mut shelved = Vec::new();
        for path in withheld.iter().chain(&cleaned).chain(built.intersection(&users)) {
            let may_be_work = match built.contains(path) {
                true => !place.is_build_output(path) && !names::has_compiled_ending(path),
                false => users.contains(path) || !place.is_build_output(path),
            };
            let is_outdated = users.contains(path) || !built.contains(path);
            if may_be_work
                && is_outdated
                && !names::is_blind_record(path)
                && self.shelve(place, &copy_of(place, path), path)?
            {
                shelved.push(path.clone());
            }
        }
        let is_built = |path: &str| built.contains(path) || path::has_below(&built, path);
        self.adopt_ignored(place, &|path| {
            if is_built(path) { Origin::Build } else { Origin::User }
        })?;
        Ok(shelved)
    }

    /// Keeps a file of the checkout that is probably a tool's beside the checkpoint, where
    /// `restore` does not look. Says whether it did.
    fn shelve(&mut self, place: &Place, file: &Path, path: &str) -> Result<bool> {
        if place.is_managed() || disk::lstat(file).is_none() {
            return Ok(false);
        }
        self.checkpoint.begin(&place.objects)?;
        let slot = disk::free_slot(&place.repo.shelf(self.record.number), &path::to_os(path))?;
        disk::shift(file, &slot).map(|()| true)
    }

    fn remove_setup_output(&mut self, place: &Place) -> Result<Vec<String>> {
        let Some(Ignored { baseline, withheld, .. }) = &mut self.ignored else {
            return Ok(Vec::new());
        };
        let paths: Vec<_> = baseline.from(Origin::Setup).cloned().collect();
        paths.iter().try_for_each(|path| baseline.forget(place, path))?;
        withheld.retain(|path| baseline.files.contains_key(path));
        baseline.save(place)?;
        let mut shelved = Vec::new();
        for path in paths {
            let is_there = place.site.reaches(&path) && !self.is_taken(place, &path)?;
            if is_there
                && !place.is_build_output(&path)
                && self.shelve(place, &place.site.file(&path), &path)?
            {
                shelved.push(path.clone());
            }
            self.remove_ignored(place, &path)?;
        }
        Ok(shelved)
    }

    /// Nobody knows who was last at work, so nothing but a cache is taken for a command's.
    pub(super) fn restore_ignored(&mut self, place: &Place) -> Result<IgnoredReset> {
        if let Some(ignored) = &mut self.ignored {
            ignored.caches.clone_from(&self.scanner.caches);
        }
        let parked = place.repo.show(self.discard_parked(place)?);
        let mut reset = self.reset_ignored(place, &Maker::Agent, None)?;
        reset.saved.extend(parked);
        Ok(reset)
    }

    /// Parked files may hold a save of the user's, so those that are returned go into the checkpoint.
    fn discard_parked(&mut self, place: &Place) -> Result<Vec<String>> {
        let mut saved = Vec::new();
        for (file, path) in parked_files(place) {
            if !place.is_managed() && !place.is_build_output(&path) {
                let before = disk::raw_entry(&copy_of(place, &path));
                self.checkpoint.displace(&place.objects, &file, &path, before.as_ref())?;
                saved.push(path);
            }
        }
        if let Some(ignored) = &mut self.ignored {
            (ignored.parked_for, ignored.cleaned) = Default::default();
        }
        disk::remove(&parking(place)).map(|()| saved)
    }
}

/// Each parked file, and the path that it came from.
fn parked_files(place: &Place) -> Vec<(PathBuf, String)> {
    let top = parking(place);
    let files = disk::files_below(&top, usize::MAX).unwrap_or_default();
    let origin = |file: &PathBuf| path::from_os(file.strip_prefix(&top).unwrap_or(file));
    files.iter().map(|file| (file.clone(), origin(file))).collect()
}

impl Repo {
    /// Holds outdated output that an attempt took out of the checkout, until its checkpoint expires.
    pub fn shelf(&self, attempt: u64) -> PathBuf {
        self.checkpoint_folder(attempt).join("outdated")
    }
}

impl Workspace {
    /// Leaves only those ignored files that a command on `tree` may see. Whatever could be
    /// somebody's work goes into the checkpoint.
    pub fn reset_ignored(
        &mut self,
        snapshot: &Snapshot,
        maker: &Maker,
        tree: &Oid,
    ) -> Result<IgnoredReset> {
        let (place, attempt) = self.running(snapshot.attempt)?;
        attempt.reset_ignored(place, maker, Some(tree))
    }

    /// Takes away the ignored files that `setup` made, before it runs again. Returns those that
    /// went to the [shelf](Repo::shelf).
    pub fn remove_setup_output(&mut self, snapshot: &Snapshot) -> Result<Vec<String>> {
        let (place, attempt) = self.running(snapshot.attempt)?;
        Ok(place.repo.show(attempt.remove_setup_output(place)?))
    }

    /// Takes what `setup` has just made for part of the baseline.
    pub fn keep_setup_output(&mut self, snapshot: &Snapshot) -> Result<()> {
        let (place, attempt) = self.running(snapshot.attempt)?;
        attempt.adopt_ignored(place, &|_| Origin::Setup)
    }

    /// After a reset for the tree that has passed, brings its own output back. Returns the output
    /// of older trees that went to the [shelf](Repo::shelf).
    pub fn keep_output(&mut self, snapshot: &Snapshot, tree: &Oid) -> Result<Vec<String>> {
        let (place, attempt) = self.running(snapshot.attempt)?;
        Ok(place.repo.show(attempt.keep_output(place, tree)?))
    }

    /// The folders of installed packages, such as `node_modules` or a virtualenv.
    pub fn dependency_folders(&mut self, snapshot: &Snapshot) -> Result<Vec<PathBuf>> {
        let (place, attempt) = self.running(snapshot.attempt)?;
        attempt.scanner.look(&place.objects, Look::Step)?;
        let folders = attempt.scanner.caches.iter().map(|path| place.site.file(path));
        Ok(folders.filter(|folder| is_dependency_folder(folder)).collect())
    }
}
