//! One attempt: what its snapshot recorded, and how its work becomes a candidate.
//!
//! Callers speak of trees as of the snapshot. In the checkout, others may commit meanwhile, and
//! their changes are then on disk too. The *ground* is the snapshot with those changes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::ignored::{Baseline, Ignored};
use super::place::{ATTEMPT, Place};
use super::private::Private;
use super::settle::Refs;
use super::submodules::{self, Submodule};
use crate::checkpoint::Checkpoint;
use crate::files::{Anchor, Look, Scanner};
use crate::index::Index;
use crate::objects::{DOMAIN, Edits};
use crate::repo::Watch;
use crate::{Candidate, Error, Head, Oid, Result, Snapshot, disk, path};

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
    /// Whether the baseline of ignored files is this attempt's.
    #[serde(default)]
    pub(super) lists_ignored: bool,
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

    pub(super) fn save(&self, place: &Place) -> Result<()> {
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
    /// None for a dead run that listed no ignored files.
    pub(super) ignored: Option<Ignored>,
    /// Ignored files that the implementer made.
    hidden: BTreeSet<String>,
    /// The index's stamp when it last was as it should be, if it ever was.
    pub(super) index_stamp: Option<Option<u64>>,
    pub(super) notes: Vec<String>,
    /// The git operation that was found half done, and cleared.
    pub(super) abandoned: Option<&'static str>,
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
        let nonce = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_micros());
        let record = Record {
            number,
            committer: format!("loop-{number}.{nonce:x}{DOMAIN}"),
            branch: place.target()?.branch,
            head,
            tree: scanner.tree.clone(),
            refs,
            private: Private::save(place, &scanner.private)?,
            left_alone: scanner.anchor.left_alone.clone(),
            empty_folders: scanner.empty_folders(),
            submodules: submodules::save_all(place, &scanner.submodules)?,
            lists_ignored: true,
        };
        let mut attempt = Attempt::new(place, record, scanner, watch)?;
        attempt.ignored = Some(Ignored::take(place, &attempt.scanner)?);
        attempt.index_stamp = Some(index_stamp);
        if attempt.record.tree != base {
            attempt.checkpoint.begin(objects)?;
        }
        attempt.save_submodule_edits(place)?;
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
        if attempt.record.lists_ignored {
            let left_alone = &attempt.record.left_alone;
            attempt.ignored = Some(Ignored::resume(Baseline::load(place)?, left_alone));
        }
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
            ignored: None,
            hidden: BTreeSet::new(),
            index_stamp: None,
            notes: Vec::new(),
            abandoned: None,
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

    pub(super) fn freeze(&mut self, place: &Place) -> Result<Candidate> {
        let Place { objects, repo, .. } = place;
        self.scanner.stirred.clear();
        self.scanner.look(objects, Look::Final)?;
        let found = self.scanner.tree.clone();
        let mut own = objects.changes(&self.ground, &found)?;
        own.retain(|change| place.own.contains(&change.path));
        let undo: Edits =
            own.iter().map(|change| (change.path.clone(), change.old.clone())).collect();
        let files = objects.edit(&found, &undo)?;
        let tree = objects.carry(&self.record.tree, &self.ground, &files)?;
        // What a repair takes back stays at the tip, since it may have been the user's edit.
        let mut news = Edits::new();
        for change in objects.changes(&self.expected, &found)? {
            if objects.entry(&self.record.tree, &change.path)? != change.new {
                news.insert(change.path, change.new);
            }
        }
        self.checkpoint.save(objects, &news, Some(&tree))?;
        // No commit can hold an empty folder, so no gate may see one.
        self.prune_empty_folders(place);
        (self.expected, self.frozen) = (found, Some((tree.clone(), files)));
        self.restore_index(place)?;

        let is_news = |(path, is_new): &(&String, &bool)| {
            **is_new && !path::covers(&self.record.left_alone, path)
        };
        self.hidden
            .extend(self.scanner.stirred.iter().filter(is_news).map(|(path, _)| path.clone()));
        let scanner = &self.scanner;
        self.hidden.retain(|path| scanner.ignored.contains(path) || !scanner.has_file(path));
        let stirred = self.scanner.stirred.keys();
        let ignored_edits =
            repo.show(stirred.filter(|path| self.record.left_alone.contains(*path)));
        let nested =
            self.new_repositories().into_iter().chain(self.changed_submodules(place)?.into_keys());
        Ok(Candidate {
            changes: repo.show_changes(objects.changes(&self.record.tree, &tree)?),
            tree,
            private: self.record.private.report(&self.scanner.private, repo.prefix()),
            own_changes: repo.show(own.into_iter().map(|change| change.path)),
            nested_repos: repo
                .show(nested.map(|path| path.strip_suffix("/.git").unwrap_or(&path).to_owned())),
            hidden: repo.show(&self.hidden),
            ignored_edits,
            abandoned: self.abandoned,
        })
    }

    pub(super) fn new_repositories(&self) -> Vec<String> {
        let is_new = |path: &&String| !path::covers(&self.record.left_alone, path);
        self.scanner.nested.iter().filter(is_new).cloned().collect()
    }

    /// Saves content that is in git's objects but not on disk.
    pub(super) fn set_aside(&mut self, place: &Place, mut edits: Edits) -> Result<()> {
        edits.retain(|path, _| !place.rules.is_secret(path) && !crate::is_cache_path(path));
        edits.retain(|path, _| !path::covers(&self.record.left_alone, path));
        self.checkpoint.set_aside(&place.objects, &edits)
    }
}

fn new_scanner(place: &Place, anchor: Anchor, base: &Oid) -> Result<Scanner> {
    let (rules, index) = (place.rules.clone(), place.saved_index());
    Scanner::new(&place.files(), &place.objects, rules, anchor, base, &index)
}
