//! Makes a workspace's files those of a tree, whatever has been done to them.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;

use super::inventory::{Difference, Differences, Item};
use super::submodules::Parent;
use super::{Record, Workspace, ignored};
use crate::objects::{Edits, edits_of};
use crate::site::read_path;
use crate::{Entry, Kind, Oid, Result, disk, path};

/// What a check-out has still to do, once it has deleted what does not belong.
#[derive(Default)]
struct Plan {
    /// Paths of the old tree or the new one, with what each is to be.
    tracked: Edits,
    /// Ignored files and folders that are to be as the run and `setup` had them.
    ignored: BTreeSet<String>,
    /// Submodules that are to be made anew.
    submodules: BTreeSet<String>,
}

impl Workspace {
    /// Leaves the files of `tree`, the ignored files that the run started with, what `setup` made,
    /// and caches. Everything else is deleted, and so is whatever was done in git.
    pub fn check_out(&mut self, tree: &Oid) -> Result<()> {
        let (differences, is_first) = (self.differences()?, self.indexed.is_none());
        let tracked = edits_of(&self.repo().objects().changes(self.tree(), tree)?);
        let mut plan = Plan { tracked, ..Plan::default() };
        for (path, difference) in &differences {
            self.plan_for(path, *difference, tree, &mut plan)?;
        }
        plan.ignored.extend(self.record.masked.keys().cloned());
        self.plan_refresh(&mut plan);
        self.plan_for_sealed(tree, &mut plan)?;
        let is_cache = |difference: &Difference| difference.now == Some(Item::SEALED);
        let is_worth_saving = is_first || differences.values().any(is_cache);
        if is_first
            || !differences.is_empty()
            || !plan.tracked.is_empty()
            || !plan.ignored.is_empty()
            || !plan.submodules.is_empty()
        {
            self.carry_out(&mut plan, tree, &differences)?;
            self.record.tree = tree.clone();
            self.record.masked.clear();
            self.accept(|_| true)?;
        }
        self.trusts_new_caches = true;
        self.check_packages_beside();
        self.renew_repository(plan.tracked.into_keys())?;
        if is_worth_saving { self.save() } else { Ok(()) }
    }

    /// Expects these paths to stay as they are now.
    pub(super) fn accept(&mut self, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
        let mut differences = self.differences()?;
        differences.retain(|path, _| is_wanted(path));
        self.record.inventory.accept(&differences);
        self.await_tick()
    }

    pub(super) fn await_tick(&self) -> Result<()> {
        disk::await_tick(&self.state.join("tick"))
    }

    /// The submodule of a tree that a path is, or lies in.
    pub(super) fn submodule_around<'p>(
        &self,
        tree: &Oid,
        path: &'p str,
    ) -> Result<Option<&'p str>> {
        for part in path::parents(path).chain([path]) {
            if let Some(entry) = self.repo().objects().entry(tree, part)? {
                return Ok((entry.kind == Kind::Gitlink).then_some(part));
            }
        }
        Ok(None)
    }

    fn plan_for(&self, path: &str, found: Difference, tree: &Oid, plan: &mut Plan) -> Result<()> {
        let objects = self.repo().objects();
        let is_kept_cache = found.now == Some(Item::SEALED)
            && self.trusts_new_caches
            && path::split(path).1 != ".git";
        let is_ours =
            self.record.copied.contains_key(path) || path::covers(&self.record.made, path);
        if let Some(entry) = objects.entry(tree, path)?.filter(|entry| entry.kind != Kind::Gitlink)
        {
            plan.tracked.insert(path.to_owned(), Some(entry));
            return Ok(());
        } else if found.now == Some(Item::FOLDER) && objects.has_folder(tree, path)? {
            return Ok(());
        } else if found.now.is_some() && !is_kept_cache && self.site.reaches(path) {
            disk::remove(&self.site.file(path))?;
        }
        match self.submodule_around(tree, path)? {
            _ if found.was.is_none() => {}
            _ if is_ours && found.was != Some(Item::SEALED) => {
                _ = plan.ignored.insert(path.to_owned());
            }
            Some(submodule) => _ = plan.submodules.insert(submodule.to_owned()),
            None => {}
        }
        Ok(())
    }

    /// Sees to the folders that the inventory does not look into.
    fn plan_for_sealed(&mut self, tree: &Oid, plan: &mut Plan) -> Result<()> {
        let repo = self.repo().clone();
        for sealed in self.record.inventory.sealed().collect::<Vec<_>>() {
            if let (submodule, ".git") = path::split(&sealed) {
                let head = read_path(&self.site.file(&sealed).join("HEAD"), "");
                let has_moved = |entry: Entry| head != Some(entry.oid.as_str().into());
                if repo.objects().entry(tree, submodule)?.is_some_and(has_moved) {
                    plan.submodules.insert(submodule.to_owned());
                }
            } else if repo.objects().has_folder(tree, &sealed)? && self.site.reaches(&sealed) {
                // It is no cache once git tracks a file in it.
                disk::remove(&self.site.file(&sealed))?;
                self.accept(|path| path == sealed)?;
            }
        }
        // Submodules that could not be fetched before are tried again at the first check-out.
        if self.indexed.is_none() {
            for missing in std::mem::take(&mut self.record.missing_submodules) {
                plan.submodules.extend(self.submodule_around(tree, &missing)?.map(str::to_owned));
            }
        }
        Ok(())
    }

    /// Takes in what the user has changed among their ignored files since the last run.
    fn plan_refresh(&mut self, plan: &mut Plan) {
        if std::mem::replace(&mut self.is_refreshed, true) {
            return;
        }
        let (now, before) = (&self.area.ignored.copied, &self.record.copied);
        let is_changed = |path: &&String| now.get(*path) != before.get(*path);
        let changed: Vec<_> = now.keys().chain(before.keys()).filter(is_changed).cloned().collect();
        if changed.iter().any(|path| path::covers(&self.record.made, path)) {
            self.record.installed = None;
        }
        plan.ignored.extend(changed);
        self.record.copied = now.clone();
    }

    fn carry_out(&mut self, plan: &mut Plan, tree: &Oid, differences: &Differences) -> Result<()> {
        let repo = self.repo().clone();
        let (objects, committed) = (repo.objects(), repo.tree_or_empty(self.head.commit.as_ref())?);
        let (mut to_write, mut to_touch) = (Edits::new(), Vec::new());
        for (path, entry) in &plan.tracked {
            match entry {
                Some(Entry { kind: Kind::Gitlink, .. }) => _ = plan.submodules.insert(path.clone()),
                None => self.remove_tracked(path, tree, &mut plan.ignored)?,
                _ if self.area.sparse.contains(path)
                    && objects.entry(&committed, path)? == *entry =>
                {
                    to_write.insert(path.clone(), None);
                }
                _ if differences.contains_key(path) && self.is_just_captured(path, entry)? => {
                    to_touch.push(path);
                }
                _ => _ = to_write.insert(path.clone(), entry.clone()),
            }
        }
        self.put_back(&plan.ignored, tree)?;
        self.files().write(&to_write)?;
        // These files get a new time, so that a build does not reuse output of an older version.
        to_touch.into_iter().try_for_each(|path| disk::touch(&self.site.file(path)))?;
        for path in &plan.submodules {
            let Some(entry) = objects.entry(tree, path)? else { continue };
            let parent =
                Parent { lender: &self.area.lender, files: &self.site, scratch: &self.state };
            parent.fill(path, &entry.oid, &mut self.record.missing_submodules)?;
            self.put_back(&self.ignored_below(path).collect(), tree)?;
        }
        path::parents(&path::join(repo.prefix(), "."))
            .try_for_each(|folder| self.site.make_folder(folder))?;
        if self.indexed.is_none() {
            self.clone_caches();
        }
        Ok(())
    }

    /// Whether the file is a new version that git would write back byte for byte.
    fn is_just_captured(&self, path: &str, entry: &Option<Entry>) -> Result<bool> {
        Ok(self.repo().objects().entry(self.tree(), path)? != *entry
            && self.site.reaches(path)
            && disk::lstat(&self.site.file(path)).is_some_and(|found| found.nlink() == 1)
            && self.files().plainly_is(path, entry.as_ref()))
    }

    /// Removes a file that `tree` lacks, with the folders that are then of no use.
    fn remove_tracked(&self, path: &str, tree: &Oid, ignored: &mut BTreeSet<String>) -> Result<()> {
        let Record { copied, made, .. } = &self.record;
        for part in path::parents(path).chain([path]) {
            let holds_ignored =
                || copied.contains_key(part) || self.ignored_below(part).next().is_some();
            // A file of the new tree may have taken the folder's place already.
            let is_needed = self.repo().objects().has_folder(tree, part)?
                || part != path && (holds_ignored() || !disk::is_folder(&self.site.file(part)));
            if !is_needed && self.site.reaches(part) {
                disk::remove(&self.site.file(part))?;
                break;
            }
        }
        if copied.contains_key(path) || made.contains(path) {
            ignored.insert(path.to_owned());
        }
        // The file may have replaced a folder of ignored files, which must then come back.
        ignored.extend(self.ignored_below(path));
        Ok(())
    }

    /// What the user and `setup` have below a folder.
    fn ignored_below(&self, folder: &str) -> impl Iterator<Item = String> {
        let copied = self.record.copied.range(path::below(folder)).map(|(inner, _)| inner);
        copied.chain(self.record.made.range(path::below(folder))).cloned()
    }

    /// The copy from which an ignored file comes back: as `setup` left it, or else as the user had it.
    pub(super) fn spare_of(&self, path: &str) -> std::path::PathBuf {
        let is_setups = path::covers(&self.record.made, path);
        if is_setups { self.setup_spares() } else { ignored::folder(&self.area.state()) }
            .join(path::to_os(path))
    }

    fn put_back(&mut self, paths: &BTreeSet<String>, tree: &Oid) -> Result<()> {
        for path in paths {
            let objects = self.repo().objects();
            let is_file_of_tree = |part: &str| {
                objects
                    .entry(tree, part)
                    .is_ok_and(|entry| entry.is_some_and(|entry| entry.kind != Kind::Gitlink))
            };
            if objects.has_folder(tree, path)?
                || path::parents(path).chain([path.as_str()]).any(is_file_of_tree)
            {
                continue;
            }
            let (spare, file) = (self.spare_of(path), self.site.file(path));
            let is_setups = path::covers(&self.record.made, path);
            match disk::lstat(&spare).filter(|_| is_setups || self.record.copied.contains_key(path))
            {
                Some(found) if found.is_dir() => {
                    path::parents(path)
                        .chain([path.as_str()])
                        .try_for_each(|folder| self.site.make_folder(folder))?;
                }
                Some(_) => {
                    self.site.make_way(path)?;
                    disk::copy(&spare, &file)?;
                    // Cargo notices a changed source only if it is newer. For make, generated files must stay old.
                    if path.ends_with(".rs") {
                        disk::touch(&file)?;
                    }
                }
                None if is_setups => self.record.installed = None,
                None if self.site.reaches(path)
                    && self.record.copied.range(path::below(path)).next().is_none() =>
                {
                    disk::remove(&file)?;
                }
                None => {}
            }
        }
        Ok(())
    }

    /// Warms a new workspace with the user's caches. One that cannot be cloned is built anew.
    fn clone_caches(&self) {
        for cache in &self.area.ignored.caches {
            let (original, twin) = (self.repo().site().file(cache), self.site.file(cache));
            if self.site.reaches(cache)
                && disk::lstat(&twin).is_none()
                && disk::copy_all(&original, &twin).is_err()
            {
                let _ = disk::remove(&twin);
            }
        }
    }
}
