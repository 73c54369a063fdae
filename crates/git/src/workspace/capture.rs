//! Turns what a step left in a workspace into a tree, and saves that in a checkpoint.

use std::collections::BTreeSet;

use super::inventory::{Difference, Item};
use super::masks::is_masked;
use super::{UNSAVED, Workspace};
use crate::made_by_tools::ToolFolders;
use crate::objects::Edits;
use crate::{Candidate, Oid, Result, Snapshot, disk, path};

/// The changed paths, by what becomes of them.
#[derive(Default)]
struct Sorted {
    /// What belongs in the tree, with what each path was.
    work: Edits,
    /// New files, about which git's ignore rules decide.
    new: Vec<String>,
    private: BTreeSet<String>,
    nested: BTreeSet<String>,
    hidden: BTreeSet<String>,
    ignored_edits: BTreeSet<String>,
}

impl Workspace {
    /// The files as a candidate on top of `base`. They stay as they are.
    pub fn capture(&mut self, base: &Oid) -> Result<Candidate> {
        self.bring_commands_caches()?;
        self.record.inventory.look_everywhere(&self.site.root);
        let differences = self.differences()?;
        let (repo, objects) = (self.repo(), self.repo().objects());
        let is_tracked = |folder: &str| {
            [self.tree(), base]
                .into_iter()
                .any(|tree| objects.has_folder(tree, folder).unwrap_or(true))
        };
        let (mut tools, mut sorted) =
            (ToolFolders::new(self.root(), is_tracked), Sorted::default());
        for (path, difference) in &differences {
            self.sort(path, *difference, base, &mut tools, &mut sorted)?;
        }
        let mut edits = Edits::new();
        // A file that an earlier round added leaves the tree if `.gitignore` now covers it, since
        // that is the usual way to take a stray file back.
        if differences.keys().any(|path| path::split(path).1 == ".gitignore") {
            let added = objects
                .changes(base, self.tree())?
                .into_iter()
                .filter(|change| change.old.is_none() && self.site.reaches(&change.path));
            let added: Vec<_> = added.map(|change| change.path).collect();
            for path in self.site.ignored(&added.iter().map(String::as_str).collect::<Vec<_>>())? {
                sorted.work.remove(&path);
                edits.insert(path, None);
            }
        }
        self.sort_new(&mut sorted)?;

        for path in sorted.work.keys().filter(|path| self.site.has_file(path)) {
            disk::grant(&self.site.file(path), 0o400);
        }
        let limit = repo.options().max_file_size;
        let is_oversized = |path: &String, _: &mut _| {
            self.site.has_file(path)
                && disk::lstat(&self.site.file(path)).is_some_and(|found| found.len() > limit)
        };
        let oversized: Edits = sorted.work.extract_if(.., is_oversized).collect();
        let is_own = |path: &str| repo.own().iter().any(|own| path::is_within(path, own));
        let is_special = |path: &String, _: &mut _| is_own(path) || repo.is_secret(path);
        let special: Edits = sorted.work.extract_if(.., is_special).collect();
        let mut own = Vec::new();
        for (path, found) in self.files().hash(&special, false)? {
            let before = objects.entry(base, &path)?;
            match found != before {
                true if is_own(&path) => own.push(path.clone()),
                true => _ = sorted.private.insert(path.clone()),
                false => {}
            }
            edits.insert(path, before);
        }
        edits.extend(self.files().hash(&sorted.work, true)?);
        let tree = objects.edit(self.tree(), &edits)?;
        Ok(Candidate {
            changes: repo.changes(base, &tree)?,
            tree,
            private: repo.show(sorted.private),
            oversized: repo.show(oversized.into_keys()),
            own_changes: repo.show(own),
            nested_repos: repo.show(sorted.nested),
            hidden: repo.show(sorted.hidden),
            ignored_edits: repo.show(sorted.ignored_edits),
        })
    }

    fn sort(
        &self,
        path: &str,
        Difference { was, now }: Difference,
        base: &Oid,
        tools: &mut ToolFolders,
        sorted: &mut Sorted,
    ) -> Result<()> {
        let (objects, made) = (self.repo().objects(), &self.record.made);
        let is_file = |item: Option<Item>| item.is_some_and(Item::is_file);
        let submodule = self.submodule_around(self.tree(), path)?;
        // Line-end conversion depends on what is committed.
        let known = objects.entry(base, path)?.or(objects.entry(self.tree(), path)?);
        if known.is_some() && submodule.is_none() {
            sorted.work.insert(path.to_owned(), known);
        } else if let Some(top) =
            path::parents(path).chain([path]).find(|part| made.contains(*part))
            && (was.is_some() || tools.hold(path))
        {
            sorted.ignored_edits.insert(top.to_owned());
        } else if is_file(was) && self.record.copied.contains_key(path) {
            let shown = self
                .record
                .masked
                .get(path)
                .cloned()
                .or_else(|| disk::raw_entry(&self.spare_of(path)));
            if self.is_guarded(path) && disk::raw_entry(&self.site.file(path)) != shown {
                sorted.private.insert(path.to_owned());
            }
            sorted.ignored_edits.insert(path.to_owned());
        } else if let Some(submodule) = submodule.filter(|_| is_file(was)) {
            sorted.nested.insert(submodule.to_owned());
        } else if let Some((folder, _)) = tools.around(path) {
            sorted.ignored_edits.insert(folder.to_owned());
        } else if is_file(now) && !tools.hold(path)
            || was.is_none() && path::split(path).1 == ".git"
        {
            sorted.new.push(path.to_owned());
        }
        Ok(())
    }

    /// Whether a change to this file is reported even if git ignores it.
    fn is_guarded(&self, path: &str) -> bool {
        let repo = self.repo();
        repo.is_secret(path) || (repo.options().watch)(&path::in_project(repo.prefix(), path))
    }

    fn sort_new(&self, sorted: &mut Sorted) -> Result<()> {
        let new = std::mem::take(&mut sorted.new);
        let ignored = self.site.ignored(&new.iter().map(String::as_str).collect::<Vec<_>>())?;
        for path in new {
            let (folder, name) = path::split(&path);
            if ignored.contains(&path)
                || name != ".git" && !path.split('/').all(path::is_valid_name)
            {
                if self.is_guarded(&path) { &mut sorted.private } else { &mut sorted.hidden }
                    .insert(path);
            } else if let Some(submodule) = self.submodule_around(self.tree(), &path)? {
                sorted.nested.insert(submodule.to_owned());
            } else if name == ".git" {
                sorted.nested.insert(folder.to_owned());
            } else {
                sorted.work.insert(path, None);
            }
        }
        Ok(())
    }

    /// Saves a candidate, while the files are still its own. Those in `withheld` may hold a secret,
    /// and so go where no push can take them, as secret-like ones do.
    pub fn save_checkpoint(
        &self,
        snapshot: &Snapshot,
        candidate: &Candidate,
        withheld: &[String],
    ) -> Result<()> {
        let repo = self.repo();
        let private = candidate.private.iter().chain(withheld).map(|path| repo.rooted(path));
        let mut private: Vec<_> = private.collect::<Result<_>>()?;
        private.retain(|path| {
            !(self.record.copied.contains_key(path) && is_masked(&self.site.file(path)))
        });
        if candidate.tree != snapshot.tree || !private.is_empty() {
            repo.save_checkpoint(snapshot, &candidate.tree, &private, &self.site)?;
        }
        disk::remove(&self.state.join(UNSAVED))
    }
}
