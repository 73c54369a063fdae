//! Undoes an attempt's commits, stashes and branch switches, and takes in those of others.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::marks::Marks;
use super::place::Place;
use super::replay::{REPAIR, Replay};
use crate::objects::edits_of;
use crate::refs::{BRANCHES, HEAD, STASH};
use crate::site::{OPERATIONS, Site};
use crate::{Change, Head, Oid, Result, disk};

/// What git leaves beside the files of [`OPERATIONS`].
const TRACES: &[&str] = &[
    "MERGE_MSG",
    "MERGE_MODE",
    "AUTO_MERGE",
    "REBASE_HEAD",
    "BISECT_START",
    "BISECT_NAMES",
    "BISECT_TERMS",
];

/// The refs as they should be.
#[derive(Serialize, Deserialize)]
pub(super) struct Refs {
    branches: BTreeMap<String, Oid>,
    /// Each stash and its message, newest first.
    stashes: Vec<(Oid, String)>,
    /// Stamps of the logs of the stash and of the attempt's ref. They mean nothing to another process.
    #[serde(skip)]
    stamps: Option<[[Option<u64>; 2]; 2]>,
}

fn stamps(site: &Site, head: &Head) -> Option<[[Option<u64>; 2]; 2]> {
    Some([site.log_stamp(STASH), site.log_stamp(&head.reference())])
}

fn stashes(site: &Site) -> Result<Vec<crate::refs::Move>> {
    Ok(site.resolve(STASH)?.map(|_| site.moves(STASH)).unwrap_or_default())
}

impl Refs {
    pub(super) fn read(site: &Site, head: &Head) -> Result<Refs> {
        Ok(Refs {
            stamps: stamps(site, head),
            branches: site.refs(BRANCHES)?,
            stashes: stashes(site)?.into_iter().map(|stash| (stash.to, stash.message)).collect(),
        })
    }
}

impl Attempt {
    pub(super) fn marks(&self) -> Marks {
        Marks::new(&self.record.committer)
    }

    pub(super) fn settle(&mut self, place: &Place) -> Result<()> {
        let site = &place.site;
        if site.operation().is_some() {
            self.abandon_operation(place)?;
        }
        let seen = &self.record.refs;
        if stamps(site, &self.home) != seen.stamps
            || site.head()? != self.home
            || site.refs(BRANCHES)? != seen.branches
        {
            let _alone = place.repo.lock_branches();
            self.repair_refs(place)?;
            self.repair_stashes(place)?;
            self.record.refs.stamps = stamps(site, &self.home);
        }
        let base = place.objects.tree_of(self.home.commit.as_ref())?;
        if base == *self.scanner.base() { Ok(()) } else { self.take_in(place, &base) }
    }

    /// Clears a half-done merge or rebase, unless it may be the user's. Its files stay as they are.
    fn abandon_operation(&mut self, place: &Place) -> Result<()> {
        let newest = place.site.moves(HEAD).into_iter().next();
        let is_users = match newest.filter(|entry| !self.marks().are_on_move(entry)) {
            Some(entry) => {
                self.is_orphan
                    || entry.message.starts_with("rebase") && place.site.head()?.branch.is_none()
            }
            None => false,
        };
        // A merge that stops at a conflict logs nothing, so only a sandbox can tell whose it is.
        if (is_users || place.rules.options.git_is_walled) && !place.is_managed() {
            return place.site.check_idle();
        }
        self.abandoned = place.site.operation();
        for name in OPERATIONS.iter().map(|(name, _)| name).chain(TRACES) {
            let file = place.site.git_dir.join(name);
            if disk::lstat(&file).is_some() {
                let slot = disk::free_slot(&place.repo.undone(), name.as_ref())?;
                disk::mutate("abandon", || disk::shift(&file, &slot))?;
            }
        }
        // Reftable keeps these two among its refs.
        for name in ["CHERRY_PICK_HEAD", "REVERT_HEAD"] {
            place.site.git().args(["update-ref", "--no-deref", "-d", name]).run()?;
        }
        Ok(())
    }

    /// Whether the newest switch in the log of `HEAD` is somebody else's, and led to `head`.
    fn user_switched_to(&self, place: &Place, head: &Head) -> bool {
        let (marks, log) = (self.marks(), place.site.moves(HEAD));
        let newest = log.iter().find(|entry| marks.is_switch(entry));
        let newest = newest.filter(|entry| !marks.are_on_move(entry));
        let target = newest.and_then(|entry| entry.message.rsplit(' ').next());
        let target = target.map(|name| name.strip_prefix(BRANCHES).unwrap_or(name));
        target.is_some()
            && target != self.home.branch.as_deref()
            && head.branch.as_deref().is_none_or(|branch| Some(branch) == target)
    }

    fn repair_refs(&mut self, place: &Place) -> Result<()> {
        let site = &place.site;
        let (head, mut branches) = (site.head()?, site.refs(BRANCHES)?);
        let mut home = self.home.clone();
        if head.branch != home.branch && !place.is_managed() && self.user_switched_to(place, &head)
        {
            home = head.clone();
        }
        let marks = self.marks();
        let replay = Replay { place, marks: &marks, is_orphan: self.is_orphan };
        let landing = self.record.branch.as_deref().map(crate::refs::branch_ref);
        let landing = landing.filter(|_| home.branch == self.record.head.branch);
        let seen = self.record.refs.branches.clone();
        let names: BTreeSet<String> = seen.keys().chain(branches.keys()).cloned().collect();
        let mut repairs = Vec::new();
        for name in names {
            let (old, now) = (seen.get(&name), branches.get(&name));
            let right = match now {
                _ if Some(&name) == landing.as_ref() => {
                    replay.own(&name, old, now, &mut self.notes)?
                }
                _ if old == now => continue,
                Some(now) => replay.other(&name, old, now)?,
                None => {
                    let was = old.map_or("", Oid::as_str);
                    self.notes
                        .push(format!("{name} was deleted during the attempt; it was at {was}."));
                    continue;
                }
            };
            if right.as_ref() != now {
                repairs.push((name, now.cloned(), right));
            }
        }
        if home == self.home && home.branch.is_none() && !place.is_managed() {
            home.commit =
                replay.own(HEAD, home.commit.as_ref(), head.commit.as_ref(), &mut self.notes)?;
        }
        let right = repairs.iter().filter_map(|(_, _, right)| right.as_ref());
        let staying: Vec<_> = seen.values().chain(right).chain(&home.commit).collect();
        if head.commit != home.commit && head.branch.is_none() {
            self.save_commits(place, head.commit.as_ref(), None, &staying)?;
        }
        for (_, now, _) in &repairs {
            self.save_commits(place, now.as_ref(), head.commit.as_ref(), &staying)?;
        }
        if head.branch != home.branch || home.branch.is_none() && head.commit != home.commit {
            site.set_head(&home, REPAIR)?;
        }
        for (name, now, right) in repairs {
            if right.is_none()
                && Some(&name) != landing.as_ref()
                && site.checked_out_at(&name)?.is_some()
            {
                continue;
            }
            disk::mutate("repair", || site.swap(&name, now.as_ref(), right.as_ref(), REPAIR))?;
            match right {
                Some(right) => branches.insert(name, right),
                None => branches.remove(&name),
            };
        }
        if home.branch.is_some() {
            home.commit = branches.get(&home.reference()).cloned();
        }
        (self.home, self.record.refs.branches) = (home, branches);
        Ok(())
    }

    /// Saves the commits at the top of a ref that are the attempt's, or that nothing `staying` has.
    /// If the attempt left them behind when it went to `head`, their changes also come back to disk.
    fn save_commits(
        &mut self,
        place: &Place,
        tip: Option<&Oid>,
        head: Option<&Oid>,
        staying: &[&Oid],
    ) -> Result<()> {
        let (objects, Some(tip)) = (&place.objects, tip) else { return Ok(()) };
        let leaving = place.site.commits_only_in(tip, staying.iter().copied())?;
        let mut start = Some(tip.clone());
        while let Some(id) = &start
            && let commit = objects.commit(id)?
            && (leaving.contains(id) || self.marks().are_on_commit(&commit))
        {
            start = commit.parents.into_iter().next();
        }
        let changes =
            objects.changes(&objects.tree_of(start.as_ref())?, &objects.tree_of(Some(tip))?)?;
        self.set_aside(place, edits_of(&changes))?;
        match head {
            Some(head) if !changes.is_empty() && !place.site.is_ancestor(tip, head)? => {
                self.bring_to_disk(place, changes)
            }
            _ => Ok(()),
        }
    }

    /// Applies those changes whose old side is on disk.
    pub(super) fn bring_to_disk(&mut self, place: &Place, mut changes: Vec<Change>) -> Result<()> {
        changes.retain(|change| !change.involves_gitlink() && !place.rules.is_unseen(&change.path));
        let (ready, _) = place.files().plan(&changes)?;
        let is_kept = |folder: &str| folder == place.repo.prefix();
        place.files().put(&ready, &is_kept, &mut |path| self.displace(place, path)).map(drop)
    }

    /// The attempt's stashes are applied and dropped, and the user's come back if it took them.
    fn repair_stashes(&mut self, place: &Place) -> Result<()> {
        let Place { site, objects, .. } = place;
        let mut listed = stashes(site)?;
        while let Some(at) = listed.iter().position(|entry| self.marks().are_on_move(entry)) {
            let stash = objects.commit(&listed[at].to)?;
            if self.marks().are_on_commit(&stash) {
                let mut changes =
                    objects.changes(&objects.tree_of(stash.parents.first())?, &stash.tree)?;
                changes.extend(objects.listing(&objects.tree_of(stash.parents.get(2))?)?);
                self.set_aside(place, edits_of(&changes))?;
                self.bring_to_disk(place, changes)?;
            }
            let git = site.git().args(["stash", "drop", "-q", &format!("stash@{{{at}}}")]);
            disk::mutate("unstash", || git.run())?;
            listed.remove(at);
        }
        // Beside a managed worktree the user is at work, and a stash that is gone is their doing.
        for (id, message) in self.record.refs.stashes.iter().rev().filter(|_| !place.is_managed()) {
            if listed.iter().all(|entry| entry.to != *id) && objects.has(id) {
                let git = site.git().args(["stash", "store", "-q", "-m"]).name(message);
                disk::mutate("restash", || git.arg(id.as_str()).run())?;
            }
        }
        Ok(())
    }

    /// Others have moved the checkout to another tree. Their changes join everything that the
    /// attempt expects on disk, and so are neither in its candidate nor undone by its rollback.
    fn take_in(&mut self, place: &Place, base: &Oid) -> Result<()> {
        let (objects, old) = (&place.objects, self.scanner.base().clone());
        let expected = objects.carry(&self.expected, &old, base)?;
        // They are missing if the commit was made elsewhere, or if the attempt reset it away.
        let mut missing = objects.changes(&self.expected, &expected)?;
        missing
            .retain(|change| change.new.is_some() && !self.scanner.sparse.contains(&change.path));
        self.bring_to_disk(place, missing)?;
        (self.expected, self.ground) = (expected, objects.carry(&self.ground, &old, base)?);
        if let Some((_, files)) = &mut self.frozen {
            *files = objects.carry(files, &old, base)?;
        }
        self.scanner.anchor.tree = Some(self.ground.clone());
        self.take_base(place, base)
    }
}
