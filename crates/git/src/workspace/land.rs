//! Moves a branch to a commit, and the checkout with it.
//!
//! The intent is recorded, then the checkout's files and index move, then the branch. That last
//! step decides: after a crash, a commit that the branch lacks is taken out of the checkout again.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::place::{LANDING, NO_ATTEMPT, Place};
use super::{HookRunner, Workspace};
use crate::files::Files;
use crate::index::Index;
use crate::objects::{Edits, Prefer, edits_of};
use crate::repo::REVERTS;
use crate::site::read_path;
use crate::{Change, Error, Head, Land, Oid, Result, Revert, Snapshot, disk, path};

#[derive(Serialize, Deserialize)]
pub(super) struct Landing {
    pub(super) attempt: u64,
    reference: String,
    commit: Oid,
    /// The checkout's files that it writes.
    written: BTreeSet<String>,
    /// What the checkout's index had at the paths that it changes.
    indexed: Edits,
}

/// What a landing has to do in the checkout.
#[derive(Default)]
struct Steps {
    files: Vec<Change>,
    index: Vec<Change>,
    in_the_way: Vec<String>,
    leaves_index_clean: bool,
}

impl Place {
    fn checkout_files(&self) -> Files<'_> {
        Files { site: self.repo.site(), scratch: &self.folder }
    }

    pub(super) fn checkout_index(&self) -> Index<'_> {
        Index { site: self.repo.site(), scratch: &self.folder }
    }

    /// Returns the paths that the user has saved meanwhile, which stay as they are.
    fn put_in_checkout(&self, changes: &[Change]) -> Result<Vec<String>> {
        let is_kept = |folder: &str| folder == self.repo.prefix();
        self.checkout_files().put_or_skip(changes, &is_kept)
    }

    fn steps(&self, from: &Oid, to: &Oid, with_files: bool) -> Result<Steps> {
        let (index, file) = (self.checkout_index(), self.repo.site().index());
        let is_clean = *self.clean_index.borrow() == Some((disk::stamp(&file), from.clone()));
        let staged = edits_of(&if is_clean { Vec::new() } else { index.staged(&file, from)? });
        let mut steps = Steps { leaves_index_clean: staged.is_empty(), ..Steps::default() };
        for change in self.objects.changes(from, to)? {
            let (path, is_own) = (change.path.clone(), self.own.contains(&change.path));
            let old = staged.get(&path).unwrap_or(&change.old).clone();
            let sides = [&change.old, &old, &change.new];
            let new = if is_own {
                change.new.clone()
            } else {
                self.objects.merge_entries(sides, Prefer::Theirs)?.0
            };
            if with_files && !is_own && old != change.old && old != change.new {
                steps.in_the_way.push(path.clone());
            } else if with_files && !is_own {
                steps.files.push(change);
            }
            steps.index.push(Change { path, old, new });
        }
        let is_absent = |change: &Change| {
            change.old.is_some() && disk::lstat(&self.repo.site().file(&change.path)).is_none()
        };
        if steps.files.iter().any(is_absent) && index.is_sparse()? {
            steps.files.retain(|change| !is_absent(change));
        }
        let (ready, blocked) = self.checkout_files().plan(&steps.files)?;
        steps.files = ready;
        steps.in_the_way.extend(blocked);
        Ok(steps)
    }

    /// Moves `target` from its commit to a child of that. On success the caller must remove the
    /// record. Without `with_files`, the checkout has the commit's files already.
    fn advance(&self, target: &Head, commit: &Oid, attempt: u64, with_files: bool) -> Result<Land> {
        let (checkout, reference) = (self.repo.site(), target.reference());
        let _alone = self.repo.lock_branches();
        let data = self.objects.commit(commit)?;
        let parent = data.parents.first();
        if checkout.resolve(&reference)?.as_ref() != parent {
            return Ok(Land::Moved);
        }
        let head = checkout.head()?;
        let is_rebased = |folder: &str| {
            read_path(&checkout.git_dir.join(folder).join("head-name"), "")
                == Some(path::to_os(&reference))
        };
        let is_busy = head.branch == target.branch
            || is_rebased("rebase-merge")
            || is_rebased("rebase-apply");
        if let Some(name) = checkout.operation().filter(|_| is_busy) {
            return Ok(Land::InTheWay(vec![format!("(a {name} is under way)")]));
        }
        let steps = if head.branch == target.branch {
            self.steps(&self.objects.tree_of(parent)?, &data.tree, with_files)?
        } else if target.branch.is_none() {
            return Err(Error::Switched { from: target.describe(), to: head.describe() });
        } else if let Some(folder) = checkout.checked_out_at(&reference)? {
            return Ok(Land::InTheWay(vec![format!("(the branch is checked out in {folder})")]));
        } else {
            Steps::default()
        };
        if !steps.in_the_way.is_empty() {
            return Ok(Land::InTheWay(self.repo.show(steps.in_the_way)));
        }

        let landing = Landing {
            attempt,
            reference,
            commit: commit.clone(),
            written: steps.files.iter().map(|change| change.path.clone()).collect(),
            indexed: steps.index.iter().map(|step| (step.path.clone(), step.old.clone())).collect(),
        };
        disk::mutate("intend", || disk::save(&self.folder.join(LANDING), &landing))?;
        let why = format!("loopdex: {}", data.message.lines().next().unwrap_or_default());
        let written = self.put_in_checkout(&steps.files);
        let saved = written.as_ref().cloned().unwrap_or_default();
        let moved = written
            .and_then(|saved| saved.first().map_or(Ok(()), |path| Err(Error::appeared(path))))
            .and_then(|()| self.checkout_index().update(&edits_of(&steps.index)))
            .and_then(|()| {
                disk::mutate("land", || {
                    checkout.swap(&landing.reference, parent, Some(commit), &why)
                })
            });
        let stamp = disk::stamp(&checkout.index());
        self.clean_index
            .replace((moved.is_ok() && steps.leaves_index_clean).then_some((stamp, data.tree)));
        match moved {
            Err(error) if self.conclude_landing()?.is_none() => {
                if !saved.is_empty() {
                    return Ok(Land::InTheWay(self.repo.show(saved)));
                }
                let has_moved = checkout.resolve(&landing.reference)?.as_ref() != parent;
                if has_moved { Ok(Land::Moved) } else { Err(error) }
            }
            _ => Ok(Land::Done),
        }
    }

    /// A ref's lock holds the value on its way in, so one with the commit of a dead run is that run's.
    pub(super) fn remove_dead_ref_lock(&self, landing: &Landing) -> Result<()> {
        let site = self.repo.site();
        let folder =
            if landing.reference == crate::refs::HEAD { &site.git_dir } else { &site.common_dir };
        let lock = folder.join(path::to_os(&landing.reference)).with_added_extension("lock");
        if fs::read_to_string(&lock).is_ok_and(|text| text.trim() == landing.commit.as_str()) {
            // The same command locks `HEAD`, to write its log, if that points at the branch.
            let head_lock = site.git_dir.join("HEAD.lock");
            if disk::lstat(&head_lock).is_some_and(|found| found.len() == 0)
                && site.head()?.reference() == landing.reference
            {
                disk::remove(&head_lock)?;
            }
            disk::remove(&lock)?;
        }
        Ok(())
    }

    /// The commit of a recorded landing, if it is on its branch. Otherwise the landing is undone.
    pub(super) fn conclude_landing(&self) -> Result<Option<Oid>> {
        let (checkout, file) = (self.repo.site(), self.folder.join(LANDING));
        let Some(landing) = disk::load::<Landing>(&file)? else { return Ok(None) };
        if let Some(tip) = checkout.resolve(&landing.reference)?
            && checkout.is_ancestor(&landing.commit, &tip)?
        {
            return Ok(Some(landing.commit));
        }
        let data = self.objects.commit(&landing.commit)?;
        let (head, mut indexed) = (checkout.head()?.commit, landing.indexed);
        let tree = self.objects.tree_of(head.as_ref())?;
        let mut back = self.objects.changes(&data.tree, &tree)?;
        back.retain(|change| landing.written.contains(&change.path));
        self.put_in_checkout(&self.checkout_files().plan(&back)?.0)?;
        if head.as_ref() != data.parents.first() {
            for (path, entry) in &mut indexed {
                *entry = self.objects.entry(&tree, path)?;
            }
        }
        let staged = edits_of(&self.checkout_index().staged(&checkout.index(), &tree)?);
        for path in indexed.keys().cloned().collect::<Vec<_>>() {
            let now =
                staged.get(&path).cloned().map_or_else(|| self.objects.entry(&tree, &path), Ok)?;
            if now != self.objects.entry(&data.tree, &path)? || Some(&now) == indexed.get(&path) {
                indexed.remove(&path);
            }
        }
        self.checkout_index().update(&indexed)?;
        disk::remove(&file).map(|()| None)
    }

    /// Commits a tree on the target, outside an attempt.
    fn commit_directly(&self, target: &Head, tree: &Oid, message: &str) -> Result<(Oid, Land)> {
        let commit = self.repo.make_commit(&self.site, tree, target.commit.as_ref(), message)?;
        let land = self.advance(target, &commit, NO_ATTEMPT, true)?;
        disk::remove(&self.folder.join(LANDING))?;
        Ok((commit, land))
    }
}

fn moved_meanwhile(target: &Head) -> Error {
    Error::refused(format!("{} is busy or has just moved", target.describe()), "try again")
}

impl Workspace {
    /// Moves the branch to a commit that [`commit`](Self::commit) made, unless it has moved, and
    /// ends the attempt. If the checkout is on that branch it follows, keeping the user's edits.
    pub fn land(&mut self, snapshot: &Snapshot, commit: &Oid) -> Result<Land> {
        self.land_with(snapshot, commit, &|command| command)
    }

    /// Like [`land`](Self::land), with a say in how the `post-commit` hook runs.
    pub fn land_with(
        &mut self,
        snapshot: &Snapshot,
        commit: &Oid,
        prepare: &HookRunner,
    ) -> Result<Land> {
        let land = self.move_branch(snapshot, commit)?;
        if land == Land::Done {
            self.finish_landing(snapshot, commit, prepare)?;
        }
        Ok(land)
    }

    /// The first half of a landing, which decides it. Others may land once it is done.
    pub fn move_branch(&mut self, snapshot: &Snapshot, commit: &Oid) -> Result<Land> {
        let (place, attempt) = self.settled(snapshot)?;
        attempt.restore_index(place)?;
        let target = attempt.record.snapshot().head;
        place.advance(&target, commit, snapshot.attempt, place.is_managed())
    }

    /// The second half: a managed worktree follows, `post-commit` runs, and the attempt ends.
    pub fn finish_landing(
        &mut self,
        snapshot: &Snapshot,
        commit: &Oid,
        prepare: &HookRunner,
    ) -> Result<()> {
        let (place, attempt) = self.running(snapshot.attempt)?;
        if place.is_managed() {
            let files = attempt.ground_at(place, Some(commit))?;
            attempt.move_to(place, Some(commit.clone()), &files, &files)?;
        }
        place.run_post_commit(prepare)?;
        place.undo_tampering()?;
        self.end()
    }

    /// Reverts a commit with a new one, outside an attempt. loopdex's own files are not reverted
    /// but take `overlay`; writing them to disk is up to the caller.
    pub fn revert(
        &mut self,
        commit: &Oid,
        overlay: &[(PathBuf, Vec<u8>)],
        message: &str,
    ) -> Result<Revert> {
        let (place, target) = (&self.place, self.idle_target()?);
        let objects = &place.objects;
        let data = objects.commit(commit)?;
        let mut back = objects.changes(&data.tree, &objects.tree_of(data.parents.first())?)?;
        back.retain(|change| !place.own.contains(&change.path));
        let (ours, theirs) =
            (objects.tree_of(target.commit.as_ref())?, objects.edit(&data.tree, &edits_of(&back))?);
        let merged = objects.merge(&data.tree, &ours, &theirs, Prefer::Markers)?;
        if !merged.conflicts.is_empty() {
            return Ok(Revert::Conflict(place.repo.show(merged.conflicts)));
        }
        let names_it = format!("{REVERTS}{commit}.");
        let message = if message.contains(&names_it) {
            message.into()
        } else {
            format!("{}\n\n{names_it}", message.trim())
        };
        match place.commit_directly(&target, &place.overlaid(&merged.tree, overlay)?, &message)? {
            (commit, Land::Done) => Ok(Revert::Done(commit)),
            (_, Land::InTheWay(paths)) => Ok(Revert::InTheWay(paths)),
            (_, Land::Moved) => Err(moved_meanwhile(&target)),
        }
    }

    /// Commits only these of loopdex's own files, outside an attempt, if any is tracked and differs.
    pub fn commit_own(
        &mut self,
        overlay: &[(PathBuf, Vec<u8>)],
        message: &str,
    ) -> Result<Option<Oid>> {
        let (place, target) = (&self.place, self.idle_target()?);
        let base = place.objects.tree_of(target.commit.as_ref())?;
        let tree = place.overlaid(&base, overlay)?;
        if tree == base {
            return Ok(None);
        }
        match place.commit_directly(&target, &tree, message)? {
            (commit, Land::Done) => Ok(Some(commit)),
            _ => Err(moved_meanwhile(&target)),
        }
    }

    fn idle_target(&self) -> Result<Head> {
        self.check_idle()?;
        disk::make_private_folder(&self.place.folder)?;
        self.place.target()
    }
}
