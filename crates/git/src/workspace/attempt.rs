//! One attempt: what its snapshot recorded, and how its work becomes a candidate.
//!
//! Callers speak of trees as of the snapshot. In the checkout, others may commit meanwhile, and
//! their changes are then on disk too. The *ground* is the snapshot with those changes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::place::{ATTEMPT, Place};
use super::private::Private;
use super::settle::Refs;
use super::submodules::{self, Submodule};
use crate::checkpoint::Checkpoint;
use crate::files::{Anchor, Look, Scanner};
use crate::index::Index;
use crate::objects::{Edits, edits_of};
use crate::repo::Watch;
use crate::{Candidate, Error, Head, Oid, Result, RolledBack, Snapshot, disk, path};

/// All that a rollback needs, also after a crash.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) number: u64,
    pub(super) committer: String,
    /// The branch that the attempt lands on.
    pub(super) branch: Option<String>,
    /// This working tree's `HEAD`, which is detached in a managed worktree.
    pub(super) head: Head,
    pub(super) tree: Oid,
    pub(super) refs: Refs,
    pub(super) private: Private,
    pub(super) left_alone: BTreeSet<String>,
    pub(super) empty_folders: BTreeSet<String>,
    pub(super) submodules: BTreeMap<String, Submodule>,
}

impl Record {
    pub(super) fn snapshot(&self) -> Snapshot {
        let head = Head { branch: self.branch.clone(), commit: self.head.commit.clone() };
        Snapshot {
            attempt: self.number,
            head,
            tree: self.tree.clone(),
            committer: self.committer.clone(),
        }
    }

    fn save(&self, place: &Place) -> Result<()> {
        disk::mutate("record", || disk::save(&place.folder.join(ATTEMPT), self))
    }
}

pub(super) struct Attempt {
    pub(super) record: Record,
    pub(super) scanner: Scanner,
    pub(super) checkpoint: Checkpoint,
    /// Where `HEAD` belongs: at the snapshot's commit, or at what others have made of it.
    pub(super) home: Head,
    pub(super) ground: Oid,
    /// What loopdex last saw or put on disk. Whatever differs from it is somebody's work.
    pub(super) expected: Oid,
    /// The last candidate, and its files.
    pub(super) frozen: Option<(Oid, Oid)>,
    /// Ignored files that the implementer made.
    pub(super) hidden: BTreeSet<String>,
    /// The index's stamp when it last was as it should be, if it ever was.
    pub(super) index_stamp: Option<Option<u64>>,
    pub(super) notes: Vec<String>,
    /// Whether its run died, so that the user may have been at work since.
    pub(super) is_orphan: bool,
    _watch: Watch,
}

impl Attempt {
    pub(super) fn begin(place: &Place, scanner: Option<Scanner>, number: u64) -> Result<Attempt> {
        let Place { site, objects, repo, .. } = place;
        if !place.is_managed() {
            site.check_idle()?;
        }
        disk::make_private_folder(&place.folder)?;
        place.arm_guards()?;
        let watch = repo.start_watch()?;
        place.undo_tampering()?;
        objects.forget_trees();
        let head = site.head()?;
        let refs = Refs::read(site, &head)?;
        let base = objects.tree_of(head.commit.as_ref())?;
        let index_stamp = disk::stamp(&site.index());
        Index::copy(&site.index(), &place.saved_index())?;

        let mut scanner = match scanner {
            Some(scanner) => scanner,
            None => new_scanner(place, Anchor::default(), &base)?,
        };
        scanner.set_base(objects, &base)?;
        scanner.look(objects, Look::Start)?;
        scanner.note_snapshot();
        let nonce = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |it| it.as_micros());
        let record = Record {
            number,
            committer: format!("loop-{number}.{nonce:x}@loopdex.invalid"),
            branch: place.target()?.branch,
            head,
            tree: scanner.tree.clone(),
            refs,
            private: Private::save(place, &scanner.private)?,
            left_alone: scanner.anchor.left_alone.clone(),
            empty_folders: scanner.empty_folders(),
            submodules: submodules::inspect_all(place, &scanner.submodules)?,
        };
        let mut attempt = Attempt::new(place, record, scanner, watch)?;
        attempt.index_stamp = Some(index_stamp);
        if attempt.record.tree != base {
            attempt.checkpoint.begin(objects)?;
        }
        attempt.record.save(place)?;
        Ok(attempt)
    }

    /// The attempt of a run that died.
    pub(super) fn adopt(place: &Place, record: Record, watch: Watch) -> Result<Attempt> {
        let anchor =
            Anchor { tree: Some(record.tree.clone()), left_alone: record.left_alone.clone() };
        let scanner =
            new_scanner(place, anchor, &place.objects.tree_of(record.head.commit.as_ref())?)?;
        let mut attempt = Attempt::new(place, record, scanner, watch)?;
        attempt.is_orphan = true;
        attempt.checkpoint.make_permanent(&place.objects)?;
        Ok(attempt)
    }

    fn new(place: &Place, record: Record, scanner: Scanner, watch: Watch) -> Result<Attempt> {
        Ok(Attempt {
            checkpoint: Checkpoint::open(&place.repo, &place.objects, &record.snapshot())?,
            home: record.head.clone(),
            ground: record.tree.clone(),
            expected: record.tree.clone(),
            record,
            scanner,
            frozen: None,
            hidden: BTreeSet::new(),
            index_stamp: None,
            notes: Vec::new(),
            is_orphan: false,
            _watch: watch,
        })
    }

    pub(super) fn into_scanner(mut self) -> Scanner {
        self.scanner.anchor = Anchor::default();
        self.scanner
    }

    pub(super) fn check_not_switched(&self) -> Result<()> {
        if self.home.branch == self.record.head.branch {
            return Ok(());
        }
        Err(Error::Switched { from: self.record.head.describe(), to: self.home.describe() })
    }

    /// The tip of the branch that the attempt lands on.
    pub(super) fn tip(&self, place: &Place) -> Result<Option<Oid>> {
        if !place.is_managed() {
            return Ok(self.home.commit.clone());
        }
        let target = place.target()?;
        let gone = || Error::refused(format!("{} is gone", target.describe()), "create it again");
        target.commit.clone().ok_or_else(gone).map(Some)
    }

    /// The files that stand for a tree.
    pub(super) fn on_disk(&self, place: &Place, tree: &Oid) -> Result<Oid> {
        match &self.frozen {
            Some((candidate, files)) if candidate == tree => Ok(files.clone()),
            _ => place.objects.carry(tree, &self.record.tree, &self.ground),
        }
    }

    /// The snapshot's files, carried over to another commit.
    pub(super) fn ground_at(&self, place: &Place, commit: Option<&Oid>) -> Result<Oid> {
        place.objects.carry(&self.ground, self.scanner.base(), &place.objects.tree_of(commit)?)
    }

    pub(super) fn freeze(
        &mut self,
        place: &Place,
        leftovers: &BTreeSet<String>,
    ) -> Result<Candidate> {
        let Place { objects, repo, .. } = place;
        self.scanner.stirred.clear();
        self.scanner.look(objects, Look::Final)?;
        let found = self.scanner.tree.clone();
        let mut own = objects.changes(&self.ground, &found)?;
        own.retain(|change| place.own.contains(&change.path));
        let undo: Edits = own.iter().map(|it| (it.path.clone(), it.old.clone())).collect();
        let files = objects.edit(&found, &undo)?;
        let tree = objects.carry(&self.record.tree, &self.ground, &files)?;
        self.checkpoint.save(
            objects,
            &edits_of(&objects.changes(&self.expected, &found)?),
            Some(&tree),
        )?;
        (self.expected, self.frozen) = (found, Some((tree.clone(), files)));
        self.restore_index(place)?;

        let is_news = |(path, is_new): &(&String, &bool)| {
            **is_new && !path::covers(&self.record.left_alone, path) || leftovers.contains(*path)
        };
        self.hidden
            .extend(self.scanner.stirred.iter().filter(is_news).map(|(path, _)| path.clone()));
        self.hidden.retain(|path| self.scanner.ignored.contains(path));
        let nested = self.new_repositories().into_iter().chain(self.changed_submodules(place)?);
        Ok(Candidate {
            changes: repo.show_changes(objects.changes(&self.record.tree, &tree)?),
            tree,
            private: self.record.private.report(&self.scanner.private, repo.prefix()),
            own_changes: repo.show(own.into_iter().map(|change| change.path)),
            nested_repos: repo
                .show(nested.map(|it| it.strip_suffix("/.git").unwrap_or(&it).to_owned())),
            hidden: repo.show(&self.hidden),
        })
    }

    pub(super) fn new_repositories(&self) -> Vec<String> {
        let is_new = |path: &&String| !path::covers(&self.record.left_alone, path);
        self.scanner.nested.iter().filter(is_new).cloned().collect()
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
            let is_on_disk = objects.entry(&self.scanner.tree, &change.path)? == change.new;
            if !is_on_disk && change.new.is_some() && !self.checkpoint.holds(objects, &change)? {
                staged.insert(change.path, change.new);
            }
        }
        self.set_aside(place, staged)?;
        let start = objects.tree_of(self.record.head.commit.as_ref())?;
        index.replace(
            &place.saved_index(),
            &edits_of(&objects.changes(&start, self.scanner.base())?),
        )?;
        self.index_stamp = Some(disk::stamp(&file));
        Ok(())
    }

    /// Saves content that is in git's objects but not on disk.
    pub(super) fn set_aside(&mut self, place: &Place, mut edits: Edits) -> Result<()> {
        edits.retain(|path, _| !place.rules.is_secret(path) && !crate::is_cache_path(path));
        self.checkpoint.set_aside(&place.objects, &edits)
    }

    /// Makes `commit` and `ground` the attempt's snapshot, and `target` its files.
    pub(super) fn move_to(
        &mut self,
        place: &Place,
        commit: Option<Oid>,
        ground: &Oid,
        target: &Oid,
    ) -> Result<()> {
        let base = place.objects.tree_of(commit.as_ref())?;
        self.converge(place, target, Some(&base), Look::Step)?;
        if commit != self.home.commit {
            self.home.commit = commit;
            place.site.set_head(&self.home, "loopdex: follow the branch")?;
            self.fill_submodules(place, &base)?;
            self.scanner.anchor.tree = Some(ground.clone());
            self.take_base(place, &base)?;
        }
        self.restore_index(place)?;
        Index::copy(&place.site.index(), &place.saved_index())?;
        (self.ground, self.frozen) = (ground.clone(), None);
        (self.record.head, self.record.tree) = (self.home.clone(), ground.clone());
        self.record.refs = Refs::read(&place.site, &self.home)?;
        self.record.save(place)
    }

    /// Notes that the files of another commit are checked out now.
    pub(super) fn take_base(&mut self, place: &Place, base: &Oid) -> Result<()> {
        let changes = place.objects.changes(self.scanner.base(), base)?;
        self.scanner.set_base(&place.objects, base)?;
        self.index_stamp = None;
        for change in changes {
            if place.rules.is_secret(&change.path) {
                self.record.private.accept(place, &change.path)?;
            } else if change.involves_gitlink() {
                self.record
                    .submodules
                    .insert(change.path.clone(), Submodule::inspect(place, &change.path)?);
            }
        }
        Ok(())
    }

    /// Brings a managed worktree to its branch's tip, and says whether that changed anything.
    /// Untracked files stay, since `setup` and `worktree.copy` provide them, unless work was kept.
    pub(super) fn catch_up(&mut self, place: &Place) -> Result<bool> {
        let (objects, tip) = (&place.objects, self.tip(place)?);
        let mut ground = objects.tree_of(tip.as_ref())?;
        let mut dirt = objects.changes(self.scanner.base(), &self.record.tree)?;
        dirt.retain(|change| change.old.is_none() && !place.holds_kept_work());
        let provided = objects.edit(self.scanner.base(), &edits_of(&dirt))?;
        ground = objects.carry(&provided, self.scanner.base(), &ground)?;
        let is_behind =
            tip != self.home.commit || ground != self.record.tree || self.home.branch.is_some();
        if provided != self.record.tree {
            self.checkpoint.make_permanent(objects)?;
        }
        if self.home.branch.take().is_some() {
            place.site.set_head(&self.home, "loopdex: detach")?;
        }
        if is_behind {
            self.move_to(place, tip, &ground, &ground)?;
        }
        place.set_holds_kept_work(false)?;
        Ok(is_behind)
    }

    pub(super) fn roll_back(&mut self, place: &Place) -> Result<RolledBack> {
        self.settle(place)?;
        let mut paths = self.converge(place, &self.ground.clone(), None, Look::Final)?;
        paths.extend(self.restore_submodules(place)?);
        for folder in self.scanner.empty_folders() {
            place.files().prune(&folder, &|it| self.keeps_folder(place, it));
        }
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

    pub(super) fn keeps_folder(&self, place: &Place, folder: &str) -> bool {
        self.record.empty_folders.contains(folder) || folder == place.repo.prefix()
    }
}

fn new_scanner(place: &Place, anchor: Anchor, base: &Oid) -> Result<Scanner> {
    let settings = (place.rules.clone(), anchor);
    Scanner::new(&place.files(), &place.objects, settings, base, &place.saved_index())
}
