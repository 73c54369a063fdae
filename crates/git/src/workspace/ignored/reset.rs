//! Brings the ignored files back to the baseline.

use std::collections::BTreeSet;

use super::baseline::{Known, Mark, Origin, copy_of};
use super::{Ignored, IgnoredReset, Maker, names, parking};
use crate::files::{Look, is_dependency_folder};
use crate::workspace::attempt::Attempt;
use crate::workspace::place::Place;
use crate::{Oid, Result, disk, path};

/// Where templates put `tsc`'s record, below a `node_modules`.
const RECORD_FOLDERS: [&str; 2] = [".cache", ".tmp"];
const MOST_RECORD_NEIGHBOURS: usize = 2_000;

/// One reset under way.
struct Reset<'a> {
    attempt: &'a mut Attempt,
    place: &'a Place,
    ignored: &'a mut Ignored,
    maker: &'a Maker,
    done: IgnoredReset,
    has_written: bool,
    /// Whether output is missing or newer than its build's record says.
    has_gaps: bool,
}

impl Attempt {
    /// With no `tree`, the whole baseline comes back.
    pub(super) fn reset_ignored(
        &mut self,
        place: &Place,
        maker: &Maker,
        tree: Option<&Oid>,
    ) -> Result<IgnoredReset> {
        let mut done = IgnoredReset::default();
        if let Maker::Candidate(candidate) = maker
            && self.ignored.as_ref().is_some_and(|old| old.parked_for.as_ref() != Some(candidate))
        {
            done.saved = self.discard_parked(place)?;
        }
        self.scanner.look(&place.objects, Look::Step)?;
        let Some(mut ignored) = self.ignored.take() else { return Ok(IgnoredReset::default()) };
        let reset = Reset {
            attempt: self,
            place,
            ignored: &mut ignored,
            maker,
            done,
            has_written: false,
            has_gaps: false,
        };
        let result = reset.run(tree);
        self.ignored = Some(ignored);
        result
    }

    pub(super) fn remove_ignored(&self, place: &Place, path: &str) -> Result<()> {
        if place.site.reaches(path) && !self.is_taken(place, path)? {
            disk::remove(&place.site.file(path))?;
            self.prune_above(place, path);
        }
        Ok(())
    }

    fn prune_above(&self, place: &Place, path: &str) {
        place.files().prune(path::split(path).0, &|folder| self.keeps_folder(place, folder));
    }

    /// Whether the tree on disk has a use of its own for this path.
    pub(super) fn is_taken(&self, place: &Place, path: &str) -> Result<bool> {
        let tree = &self.scanner.tree;
        for part in path::parents(path).chain([path]) {
            if place.objects.entry(tree, part)?.is_some() {
                return Ok(true);
            }
        }
        place.objects.has_folder(tree, path)
    }
}

impl Reset<'_> {
    fn run(mut self, tree: Option<&Oid>) -> Result<IgnoredReset> {
        if let Maker::Candidate(candidate) = self.maker {
            self.ignored.parked_for = Some(candidate.clone());
        }
        for path in self.new_paths()? {
            self.take_away(&path)?;
            self.done.made.push(path);
        }
        let mut missing = std::mem::take(&mut self.ignored.withheld);
        for (path, known) in self.ignored.baseline.files.clone() {
            if !missing.contains(&path) && self.clear_if_changed(&path, &known)? {
                missing.insert(path);
            }
        }
        let misleading = tree.map(|tree| self.misleading(tree)).transpose()?.unwrap_or_default();
        for path in misleading.difference(&missing) {
            self.attempt.remove_ignored(self.place, path)?;
            self.has_written = true;
        }
        self.ignored.withheld = misleading;
        for path in missing.difference(&self.ignored.withheld.clone()) {
            self.bring_back(path)?;
        }
        if self.has_written {
            self.remove_outside_records()?;
            self.attempt.scanner.look(&self.place.objects, Look::Step)?;
        }
        self.ignored.caches.clone_from(&self.attempt.scanner.caches);
        self.ignored.baseline.save(self.place)?;
        let (show, done) = (|paths| self.place.repo.show(paths), self.done);
        Ok(IgnoredReset {
            made: show(done.made),
            restored: show(done.restored),
            lost: show(done.lost),
            saved: show(done.saved),
        })
    }

    /// After a crash, the user may have been at work since.
    fn is_users(&self, path: &str) -> bool {
        let death = self.place.rules.options.died_at;
        self.attempt.is_orphan
            && !self.place.is_managed()
            && Mark::at(self.place, path).is_some_and(|mark| {
                mark.is_folder() || death.is_none_or(|death| mark.changed_after(death))
            })
    }

    /// What is not of the baseline, as whole folders where all that they hold is new.
    fn new_paths(&self) -> Result<BTreeSet<String>> {
        let scanner = &self.attempt.scanner;
        let Ignored { baseline, withheld, caches, .. } = &*self.ignored;
        let mut new = self.ignored.present(scanner);
        new.retain(|path| !baseline.files.contains_key(path) || withheld.contains(path));
        new.retain(|path| !self.is_users(path));
        let mut tops = BTreeSet::new();
        for path in new {
            if !path::covers(&tops, &path) {
                tops.insert(self.newest_folder(&path)?.to_owned());
            }
        }
        if *self.maker == Maker::Agent {
            let is_distrusted = |cache: &&String| {
                let folder = self.place.site.file(cache);
                disk::is_folder(&folder) && !is_dependency_folder(&folder)
            };
            tops.extend(scanner.caches.difference(caches).filter(is_distrusted).cloned());
        }
        Ok(tops)
    }

    fn newest_folder<'p>(&self, path: &'p str) -> Result<&'p str> {
        let Attempt { scanner, record, is_orphan, .. } = &*self.attempt;
        for folder in path::parents(path).filter(|_| !is_orphan) {
            let holds = |paths| path::has_below(paths, folder);
            let is_shared = self.place.objects.has_folder(&scanner.tree, folder)?
                || self.ignored.baseline.has_any_below(folder)
                || [&record.left_alone, &record.empty_folders, &scanner.caches]
                    .into_iter()
                    .any(holds)
                || scanner.private.range(path::below(folder)).next().is_some()
                || scanner.rules.unseen.iter().any(|own| path::is_within(own, folder))
                || path::is_within(&scanner.rules.records, folder)
                || record.empty_folders.contains(folder);
            if !is_shared {
                return Ok(folder);
            }
        }
        Ok(path)
    }

    /// Frees a path. Only what a command can make again is deleted outright.
    fn take_away(&mut self, path: &str) -> Result<()> {
        let (place, file) = (self.place, self.place.site.file(path));
        let is_disposable = match self.maker {
            Maker::Agent => {
                self.attempt.scanner.caches.contains(path) && place.is_build_output(path)
            }
            _ => place.is_managed() || place.is_build_output(path),
        };
        if !place.site.reaches(path) {
            return Ok(());
        } else if matches!(self.maker, Maker::Candidate(_)) {
            self.park(path)?;
        } else if is_disposable {
            disk::remove(&file)?;
        } else {
            let before = disk::raw_entry(&copy_of(place, path));
            self.attempt.checkpoint.displace(&place.objects, &file, path, before.as_ref())?;
            self.done.saved.push(path.to_owned());
        }
        self.attempt.prune_above(place, path);
        self.has_written = true;
        Ok(())
    }

    fn park(&mut self, path: &str) -> Result<()> {
        let (top, root) = (self.place.site.file(path), &self.place.site.root);
        for file in disk::files_below(&top, usize::MAX).unwrap_or_default() {
            let parked = parking(self.place).join(file.strip_prefix(root).unwrap_or(&file));
            disk::remove(&parked)?;
            disk::make_parent(&parked)?;
            disk::shift(&file, &parked)?;
        }
        disk::remove(&top)
    }

    /// Takes away a changed file of the baseline. Says whether its copy is needed.
    fn clear_if_changed(&mut self, path: &str, known: &Known) -> Result<bool> {
        let (place, found) = (self.place, Mark::at(self.place, path));
        let is_users = known.origin == Origin::User;
        if found == Some(known.mark)
            || found.is_some() && is_users && names::is_log(path)
            || self.is_users(path)
            || self.attempt.is_taken(place, path)?
        {
            return Ok(false);
        }
        if known.has_copy && found.is_some() {
            if disk::raw_entry(&place.site.file(path)) == disk::raw_entry(&copy_of(place, path)) {
                self.ignored.baseline.mark_again(place, path);
                return Ok(false);
            }
        } else if found.is_none() && matches!(self.maker, Maker::Candidate(_)) {
            self.ignored.cleaned.extend(self.place.is_build_output(path).then(|| path.to_owned()));
        }
        if found.is_some() && (known.has_copy || !is_users) {
            self.take_away(path)?;
        }
        // A build may rewrite its old output, but the loss of any other file is news.
        let is_expected = match (self.maker, found) {
            (Maker::Candidate(_), Some(_)) if known.has_copy => true,
            (Maker::Agent, None) => false,
            _ => self.place.is_build_output(path) && (known.has_copy || found.is_some()),
        };
        if is_users && !is_expected {
            let told = if known.has_copy { &mut self.done.restored } else { &mut self.done.lost };
            told.push(path.to_owned());
        }
        if !known.has_copy {
            (self.has_gaps, self.has_written) = (true, true);
            self.ignored.baseline.mark_again(place, path);
            if Mark::at(place, path).is_none() {
                self.ignored.baseline.forget(place, path)?;
            }
        }
        Ok(known.has_copy)
    }

    /// Old output that a command on `tree` must not find.
    fn misleading(&self, tree: &Oid) -> Result<BTreeSet<String>> {
        let (objects, baseline) = (&self.place.objects, &self.ignored.baseline);
        if baseline.files.is_empty() {
            return Ok(BTreeSet::new());
        }
        let changes = objects.changes(&self.attempt.record.tree, tree)?;
        let deleted: Vec<_> = changes.iter().filter(|change| change.new.is_none()).collect();
        let is_orphan =
            |path: &str| deleted.iter().any(|source| names::is_compiled_from(path, &source.path));
        // A build with a record brings its output up to date, but removes none.
        let since_built = baseline.built_from.as_ref().filter(|built| objects.has(built));
        let since_built = since_built.and_then(|built| objects.changes(built, tree).ok());
        let stays_current = baseline.files.keys().any(|path| names::is_build_record(path))
            && since_built.is_some_and(|changes| {
                let mut changes = changes.iter();
                changes.all(|change| change.new.is_some() && !names::is_build_setting(&change.path))
            });
        let misleads = |(path, known): &(&String, &Known)| match known.origin {
            Origin::Build => !stays_current,
            Origin::User | Origin::Setup => known.has_copy && is_orphan(path),
        };
        let mut paths: BTreeSet<_> =
            baseline.files.iter().filter(misleads).map(|(path, _)| path.clone()).collect();
        if self.has_gaps || !paths.is_empty() {
            paths
                .extend(baseline.files.keys().filter(|path| names::is_blind_record(path)).cloned());
        }
        Ok(paths)
    }

    fn bring_back(&mut self, path: &str) -> Result<()> {
        let (place, copy) = (self.place, copy_of(self.place, path));
        if disk::lstat(&copy).is_none() || self.attempt.is_taken(place, path)? {
            return self.ignored.baseline.forget(place, path);
        }
        self.attempt.make_way(place, path, false)?;
        disk::mutate("restore-ignored", || disk::copy(&copy, &place.site.file(path)))?;
        self.ignored.baseline.mark_again(place, path);
        self.has_written = true;
        Ok(())
    }

    /// A record inside `node_modules` would vouch for output that has just been taken back.
    fn remove_outside_records(&self) -> Result<()> {
        let caches = self.attempt.scanner.caches.iter();
        for packages in caches.filter(|cache| cache.ends_with("node_modules")) {
            for name in RECORD_FOLDERS {
                let folder = self.place.site.file(packages).join(name);
                let files = disk::files_below(&folder, MOST_RECORD_NEIGHBOURS);
                for file in files.unwrap_or_else(|| disk::children(&folder)) {
                    if names::is_blind_record(&path::from_os(&file)) {
                        disk::remove(&file)?;
                    }
                }
            }
        }
        Ok(())
    }
}
