//! Keeps a git tree equal to the files of a working tree, by looking only at what changed.
//!
//! Every visible path is one of: *captured* (in the tree), *ignored*, *private* (secret-like or
//! watched: only its hash is kept), or *pinned* (the tree repeats what `HEAD` has, whatever is on
//! disk: submodules, tracked secrets, loopdex's own files and files outside a sparse checkout).

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Files;
use super::judge::{Anchor, Rules, Verdict, seal_untracked};
use super::walk::{Item, Seal, Walker};
use crate::objects::{Edits, Objects, edits_of};
use crate::site::Site;
use crate::{Change, Entry, Kind, Oid, Result, disk, path};

/// How hard to look.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Look {
    /// Between steps: what is ignored stays so, which keeps build output across a change of tree.
    Step,
    /// At a snapshot: changed ignore rules apply.
    Start,
    /// At a freeze or a rollback: as at the start, and the watcher's word is not taken.
    Final,
}

pub(crate) struct Scanner {
    site: Site,
    scratch: PathBuf,
    pub(super) walker: Walker,
    pub(crate) rules: Rules,
    pub(crate) anchor: Anchor,
    /// The tree of the commit that is checked out.
    pub(super) base: Oid,
    pub(crate) tree: Oid,
    pub(crate) ignored: BTreeSet<String>,
    pub(crate) caches: BTreeSet<String>,
    /// Untracked repositories that are not ignored.
    pub(crate) nested: BTreeSet<String>,
    pub(crate) private: BTreeMap<String, Entry>,
    /// Tracked files that a sparse checkout leaves out.
    pub(crate) sparse: BTreeSet<String>,
    /// Paths that are in `base` as submodules.
    pub(crate) submodules: BTreeSet<String>,
    /// Ignored files that changed since the owner last cleared this, and whether each is new.
    pub(crate) stirred: BTreeMap<String, bool>,
    pending: BTreeSet<String>,
    /// Whether the ignore rules may have changed since the last snapshot.
    pub(crate) rules_changed: bool,
    /// Whether the next look must ask again what is ignored, however light it is.
    base_changed: bool,
}

impl Scanner {
    /// Starts from `base`, and takes the word of an index file for the files that equal it.
    pub(crate) fn new(
        files: &Files,
        objects: &Objects,
        rules: Rules,
        anchor: Anchor,
        base: &Oid,
        index: &Path,
    ) -> Result<Scanner> {
        let mut scanner = Scanner {
            site: files.site.clone(),
            scratch: files.scratch.to_owned(),
            walker: Walker::new(&files.site.root),
            rules,
            anchor,
            base: base.clone(),
            tree: base.clone(),
            ignored: BTreeSet::new(),
            caches: BTreeSet::new(),
            nested: BTreeSet::new(),
            private: BTreeMap::new(),
            sparse: BTreeSet::new(),
            submodules: BTreeSet::new(),
            stirred: BTreeMap::new(),
            pending: BTreeSet::new(),
            rules_changed: false,
            base_changed: false,
        };
        // The walk comes first, so that an edit made while git looks is seen by the next one.
        scanner.walk(objects, false)?;
        for Change { path, new, .. } in objects.listing(base)? {
            if new.is_some_and(|entry| entry.kind == Kind::Gitlink) {
                scanner.submodules.insert(path);
            } else if !matches!(scanner.walker.item(&path), Some(Item::File(_))) {
                scanner.pending.insert(path);
            } else if !scanner.rules.is_secret(&path) {
                scanner.pending.remove(&path);
            }
        }
        let git = || files.site.git().index(index);
        let differing = git().args(["diff-index", "-z", "--name-only", "--no-renames"]);
        let differing = differing.args(["--ignore-submodules=all", base.as_str(), "--"]).bytes()?;
        scanner.pending.extend(path::from_list(&differing));
        for record in path::from_list(&git().args(["ls-files", "-v", "-z"]).bytes()?) {
            let Some((tag, path)) = record.split_once(' ').filter(|(tag, _)| *tag != "H") else {
                continue;
            };
            if tag.eq_ignore_ascii_case("S") && scanner.walker.item(path).is_none() {
                scanner.sparse.insert(path.to_owned());
                scanner.pending.remove(path);
            } else {
                scanner.pending.insert(path.to_owned());
            }
        }
        Ok(scanner)
    }

    #[cfg(test)]
    pub(crate) fn stop_watching(&mut self) {
        self.walker.stop_watching();
    }

    pub(crate) fn base(&self) -> &Oid {
        &self.base
    }

    /// Makes the next look list every folder.
    pub(crate) fn distrust(&mut self) {
        self.walker.distrust();
    }

    /// Anchors what the last look saw.
    pub(crate) fn note_snapshot(&mut self) {
        let left_alone =
            self.ignored.iter().chain(&self.caches).chain(&self.nested).cloned().collect();
        self.anchor = Anchor { tree: Some(self.tree.clone()), left_alone };
        let walker = &self.walker;
        self.sparse.retain(|path| walker.item(path).is_none());
        self.stirred.clear();
    }

    pub(crate) fn has_file(&self, path: &str) -> bool {
        matches!(self.walker.item(path), Some(Item::File(_)))
    }

    pub(crate) fn empty_folders(&self) -> BTreeSet<String> {
        self.walker.empty_folders()
    }

    /// Notes that another commit is checked out.
    pub(crate) fn set_base(&mut self, objects: &Objects, base: &Oid) -> Result<()> {
        for change in objects.changes(&self.base, base)? {
            let is_news = objects.entry(&self.tree, &change.path)? != change.new;
            if change.involves_gitlink() || is_news && !self.rules.is_unseen(&change.path) {
                self.base_changed = true;
                self.walker.distrust();
            }
            self.submodules.remove(&change.path);
            if change.new.is_some_and(|entry| entry.kind == Kind::Gitlink) {
                self.submodules.insert(change.path.clone());
            }
            self.pending.insert(change.path);
        }
        self.base = base.clone();
        Ok(())
    }

    /// Notes what loopdex has just written. The next look checks it.
    pub(crate) fn wrote(&mut self, objects: &Objects, changes: &[Change]) -> Result<()> {
        self.tree = objects.edit(&self.tree, &edits_of(changes))?;
        for change in changes {
            self.ignored.remove(&change.path);
            self.pending.insert(change.path.clone());
        }
        Ok(())
    }

    fn walk(&mut self, objects: &Objects, rejudge: bool) -> Result<()> {
        let (site, rules, anchor, base) = (&self.site, &self.rules, &self.anchor, &self.base);
        let policy = |path: &str, before: Option<Item>| {
            if path == rules.records {
                return Ok(Some(Seal::Opaque));
            }
            for tree in [base].into_iter().chain(&anchor.tree) {
                if objects.has_folder(tree, path)? {
                    return Ok(None);
                }
            }
            if objects.entry(base, path)?.is_some_and(|entry| entry.kind == Kind::Gitlink) {
                return Ok(Some(Seal::Repository));
            }
            seal_untracked(site, path, before, anchor.left_alone.contains(path), rejudge)
        };
        self.walker.walk(&policy, &mut self.pending)
    }

    /// Brings everything up to date with the disk.
    pub(crate) fn look(&mut self, objects: &Objects, look: Look) -> Result<()> {
        if look == Look::Final {
            self.walker.distrust();
        }
        self.walk(objects, false)?;
        self.rules_changed |= self.pending.iter().any(|path| path::split(path).1 == ".gitignore");
        let rejudge = self.base_changed || self.rules_changed && look != Look::Step;
        let mut suspects = BTreeSet::new();
        if rejudge {
            let is_opaque =
                |path: &String| self.walker.item(path) == Some(Item::Sealed(Seal::Opaque));
            if self.ignored.iter().any(is_opaque) {
                self.walker.distrust();
                self.walk(objects, true)?;
            }
            let untracked = objects.changes(&self.base, &self.tree)?.into_iter();
            suspects
                .extend(untracked.filter(|change| change.old.is_none()).map(|change| change.path));
            suspects.extend(self.ignored.iter().chain(&self.nested).cloned());
        }
        suspects.extend(self.pending.iter().cloned());
        self.examine(objects, &suspects, rejudge)?;
        self.pending.clear();
        self.base_changed = false;
        self.rules_changed &= look != Look::Start;
        Ok(())
    }

    fn examine(
        &mut self,
        objects: &Objects,
        suspects: &BTreeSet<String>,
        rejudge: bool,
    ) -> Result<()> {
        let mut verdicts = BTreeMap::new();
        for path in suspects {
            verdicts.insert(path.as_str(), self.judge(objects, path, rejudge)?);
        }
        let asked = verdicts.iter().filter(|(_, verdict)| matches!(verdict, Verdict::Ask(_)));
        for path in self.site.ignored(&asked.map(|(path, _)| *path).collect::<Vec<_>>())? {
            if let Some(verdict) = verdicts.get_mut(path.as_str()) {
                *verdict = Verdict::Ignored;
            }
        }

        let (site, scratch) = (self.site.clone(), self.scratch.clone());
        let files = Files { site: &site, scratch: &scratch };
        let (mut edits, mut unhashed) = (Edits::new(), Edits::new());
        for (path, verdict) in verdicts {
            let was_ignored = self.ignored.remove(path);
            self.caches.remove(path);
            self.nested.remove(path);
            self.private.remove(path);
            let before = objects.entry(&self.tree, path)?;
            let mut after = None;
            match verdict {
                Verdict::Gone => {}
                Verdict::Pinned => after = objects.entry(&self.base, path)?,
                Verdict::Secret => {
                    after = objects.entry(&self.base, path)?;
                    self.note_private(path);
                }
                Verdict::Cache => drop(self.caches.insert(path.to_owned())),
                Verdict::Ask(Some(_)) => drop(self.nested.insert(path.to_owned())),
                Verdict::Ignored => self.note_ignored(path, was_ignored),
                Verdict::Captured | Verdict::Ask(None) => {
                    let is_same = !self.pending.contains(path) && before.is_some();
                    if !is_same && !files.plainly_is(path, before.as_ref()) {
                        // Line-end conversion depends on what is committed.
                        let known = objects.entry(&self.base, path)?.or(before);
                        unhashed.insert(path.to_owned(), known);
                    }
                    continue;
                }
            }
            edits.extend((after != before).then(|| (path.to_owned(), after)));
        }
        for (path, entry) in files.hash(&unhashed, true)? {
            if entry.is_none() && disk::lstat(&site.file(&path)).is_some() {
                self.note_ignored(&path, false);
            }
            edits.insert(path, entry);
        }
        self.tree = objects.edit(&self.tree, &edits)?;
        Ok(())
    }

    fn note_private(&mut self, path: &str) {
        self.private
            .extend(disk::raw_entry(&self.site.file(path)).map(|entry| (path.to_owned(), entry)));
    }

    fn note_ignored(&mut self, path: &str, was_ignored: bool) {
        self.ignored.insert(path.to_owned());
        if self.rules.is_unseen(path) {
            return;
        }
        if self.has_file(path)
            && (self.rules.options.watch)(&path::in_project(&self.rules.prefix, path))
        {
            self.note_private(path);
        } else if !was_ignored || self.pending.contains(path) {
            *self.stirred.entry(path.to_owned()).or_default() |= !was_ignored;
        }
    }
}
