//! Makes commits, and moves a branch to them. The checkout follows by git's own fast-forward.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::Repo;
use super::history::REVERTS;
use crate::objects::{Edits, edits_of, old_sides};
use crate::site::read_path;
use crate::{Change, Entry, Error, Head, Kind, Land, Oid, Patch, Result, Revert, disk, path};

/// Editors and prompts take the index's lock for a moment all the time.
const LOCK_PATIENCE: Duration = Duration::from_millis(if cfg!(test) { 200 } else { 3000 });
/// A file that a full disk has cut short has a length that is a multiple of this.
const BLOCK: usize = 4096;

/// New content for loopdex's own files in a commit, by their paths in the checkout.
type Overlay = [(PathBuf, Vec<u8>)];

impl Repo {
    /// A branch with its tip, or with no `branch` the checkout's detached `HEAD`.
    pub fn target(&self, branch: Option<&str>) -> Result<Head> {
        let target = Head { branch: branch.map(str::to_owned), commit: self.tip_or_head(branch)? };
        if target.commit.is_none() && self.head()? != target {
            return Err(Error::refused(
                format!("{} is gone", target.describe()),
                "create it again",
            ));
        }
        Ok(target)
    }

    /// Makes a commit on no branch, signed if the user signs: `work` on top of `parent`, which must
    /// have the code that it was made on, plus `overlay` for those files that are tracked.
    pub fn commit(
        &self,
        parent: Option<&Oid>,
        work: &Patch,
        overlay: &Overlay,
        message: &str,
    ) -> Result<Oid> {
        let (objects, under) = (self.objects(), self.tree_or_empty(parent)?);
        if self.code_of(&under)? != self.code_of(&work.base)? {
            let cause = "the work was checked on other code than its parent's";
            return Err(Error::refused(cause, "run loopdex again, which checks it anew"));
        }
        let tree = objects.edit(&under, &edits_of(&objects.changes(&work.base, &work.tree)?))?;
        let tree = self.overlaid(&tree, overlay)?;
        disk::mutate("commit", || self.make_commit(&tree, parent, message))
    }

    /// A tree with new content, as it would be on disk, for those of these files that it has.
    fn overlaid(&self, tree: &Oid, overlay: &Overlay) -> Result<Oid> {
        let (objects, mut edits) = (self.objects(), Edits::new());
        for (file, bytes) in overlay {
            let Some(path) = self.spellings(file).pop() else { continue };
            let Some(old) = objects.entry(tree, &path)?.filter(|entry| entry.kind.is_regular())
            else {
                continue;
            };
            // Git does not convert a file that is committed with CRLF, but `hash-object` cannot know.
            let stored = objects.blob(&old.oid)?;
            let is_crlf = stored.windows(2).any(|pair| pair == b"\r\n") && !stored.contains(&0);
            // Git need not be asked to convert a file that it stores byte for byte.
            let is_verbatim =
                || !bytes.contains(&b'\r') && std::fs::read(file).is_ok_and(|raw| raw == stored);
            let oid = if is_crlf || is_verbatim() {
                objects.write_blob(bytes)?
            } else {
                let git = self.site().git().set(["core.safecrlf=false"]);
                let git = git.args(["hash-object", "-w", "--stdin", "--path"]).name(&path);
                git.stdin(bytes.clone()).oid()?
            };
            edits.insert(path, Some(Entry { oid, ..old }));
        }
        objects.edit(tree, &edits)
    }

    /// Moves a branch, or a detached `HEAD`, from a commit's parent to the commit. If the checkout
    /// is on that branch it follows, and keeps the user's edits. Edited own files are left as they
    /// are, for the caller to write.
    pub fn land(&self, branch: Option<&str>, commit: &Oid) -> Result<Land> {
        let (checkout, data) = (self.site(), self.objects().commit(commit)?);
        let target =
            Head { branch: branch.map(str::to_owned), commit: data.parents.first().cloned() };
        let (reference, head) = (target.reference(), checkout.head()?);
        let has_moved = || Ok::<_, Error>(checkout.resolve(&reference)? != target.commit);
        let is_rebased = |folder: &str| {
            read_path(&checkout.git_dir.join(folder).join("head-name"), "")
                == Some(path::to_os(&reference))
        };
        let is_here = head.branch == target.branch;
        let is_busy = is_here || is_rebased("rebase-merge") || is_rebased("rebase-apply");
        if has_moved()? {
            return Ok(Land::Moved);
        } else if let Some(name) = checkout.operation().filter(|_| is_busy) {
            return Ok(Land::Busy(format!("a {name} is under way in the checkout")));
        } else if !is_here && branch.is_none() {
            return Ok(Land::Busy(format!("the checkout has gone to {}", head.describe())));
        } else if !is_here && let Some(folder) = checkout.checked_out_at(&reference)? {
            return Ok(Land::Busy(format!("the branch is checked out in {folder}")));
        }
        let why = format!("loopdex: {}", data.message.lines().next().unwrap_or_default());
        let landed = disk::mutate("land", || match is_here {
            true => self.fast_forward(&target, commit, &why),
            false => checkout
                .swap(&reference, target.commit.as_ref(), Some(commit), &why)
                .map(|()| Land::Done),
        });
        match landed {
            Err(_) if checkout.resolve(&reference)?.as_ref() == Some(commit) => Ok(Land::Done),
            Err(_) if has_moved()? => Ok(Land::Moved),
            Err(error) if is_here => self.take_back(commit).and(Err(error)),
            landed => landed,
        }
    }

    fn fast_forward(&self, head: &Head, commit: &Oid, why: &str) -> Result<Land> {
        let (files, changes) = (self.checkout_files(), self.changes_in(commit)?);
        // Onto a branch with no commit, git writes over ignored files whatever it is told.
        if head.commit.is_none()
            && let (_, blocked) = files.plan(&changes)?
            && !blocked.is_empty()
        {
            return Ok(Land::InTheWay(self.show(blocked)));
        }
        let landed = self.merge_into_checkout(head, commit, why)?;
        if !matches!(landed, Land::InTheWay(_)) {
            return Ok(landed);
        }
        // Git leaves a file alone if the index has the commit's version of it.
        let on_disk = files.hash(&old_sides(&changes), false)?;
        let is_settled = |change: &&Change| {
            self.own().contains(&change.path)
                || change.new.is_some() && on_disk.get(&change.path) == Some(&change.new)
        };
        let settled: Vec<_> = changes.iter().filter(is_settled).cloned().collect();
        if settled.is_empty() {
            return Ok(landed);
        }
        let staged_before = self.staged(&settled)?;
        self.stage(&edits_of(&settled))?;
        let landed = self.merge_into_checkout(head, commit, why)?;
        if landed != Land::Done {
            self.stage(&staged_before)?;
        }
        Ok(landed)
    }

    fn merge_into_checkout(&self, head: &Head, commit: &Oid, why: &str) -> Result<Land> {
        let own_options = head.branch.iter().map(|name| format!("branch.{name}.mergeoptions="));
        let own_options: Vec<_> = own_options.map(|setting| path::to_os(&setting)).collect();
        let mut tries = 0..3;
        while tries.next().is_some() && self.await_index() {
            let git = self.site().git().set(&own_options).env("GIT_REFLOG_ACTION", why);
            let git = git.outlives_a_crash().args(["merge", "-q", "--ff-only", "--no-autostash"]);
            let git =
                git.args(["--no-overwrite-ignore", "--no-verify-signatures", commit.as_str()]);
            match git.run() {
                Ok(()) => return Ok(Land::Done),
                Err(Error::Git { message, .. }) if message.contains("index.lock': File exists") => {
                }
                Err(Error::Git { message, .. }) if message.contains(":\n\t") => {
                    let listed = message.lines().filter_map(|line| line.strip_prefix('\t'));
                    return Ok(Land::InTheWay(self.show(listed)));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(Land::Busy("another git command holds the checkout's index.lock".into()))
    }

    /// Gives whoever holds the index's lock a moment to let go, and says whether they did.
    pub(super) fn await_index(&self) -> bool {
        let started = Instant::now();
        while disk::lstat(&self.site().git_dir.join("index.lock")).is_some() {
            if started.elapsed() > LOCK_PATIENCE {
                return false;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        true
    }

    /// What the checkout's index has at the paths of these changes.
    fn staged(&self, changes: &[Change]) -> Result<Edits> {
        let mut staged: Edits = changes.iter().map(|change| (change.path.clone(), None)).collect();
        let listed = self.site().git().args(["ls-files", "--stage", "-z"]).bytes()?;
        for record in path::from_list(&listed) {
            let Some((fields, path)) = record.split_once('\t') else { continue };
            if let (Some(entry), [mode, oid, _]) =
                (staged.get_mut(path), &fields.split(' ').collect::<Vec<_>>()[..])
            {
                let kind = u32::from_str_radix(mode, 8).ok().and_then(Kind::from_mode);
                *entry = kind.zip(Oid::parse(oid)).map(|(kind, oid)| Entry { kind, oid });
            }
        }
        Ok(staged)
    }

    fn stage(&self, edits: &Edits) -> Result<()> {
        let line = |(path, entry): (&String, &Option<Entry>)| match entry {
            Some(Entry { kind, oid }) => format!("{:o} {oid}\t{path}", kind.mode()),
            None => format!("0 {}\t{path}", Oid::default()),
        };
        self.await_index();
        let git = self.site().git().outlives_a_crash().args(["update-index", "-z", "--index-info"]);
        disk::mutate("index", || git.stdin(path::to_list(edits.iter().map(line))).run())
    }

    fn changes_in(&self, commit: &Oid) -> Result<Vec<Change>> {
        let before = self.tree_or_empty(self.parent_of(commit)?.as_ref())?;
        self.objects().changes(&before, &self.tree_of(commit)?)
    }

    /// Takes out of the checkout what a fast-forward to this commit wrote before it failed, as on a
    /// full disk. Any other content is the user's, and stays.
    pub fn take_back(&self, commit: &Oid) -> Result<()> {
        if !self.objects().has(commit) || self.head()?.commit != self.parent_of(commit)? {
            return Ok(());
        }
        let (files, mut changes) = (self.checkout_files(), self.changes_in(commit)?);
        let git = self.site().git().args(["diff-index", "--cached", "-z", "--name-only"]);
        let unlike_commit: std::collections::BTreeSet<_> =
            path::from_list(&git.args([commit.as_str(), "--"]).bytes()?).collect();
        let mut staged = old_sides(&changes);
        staged.retain(|path, _| !unlike_commit.contains(path));
        if !staged.is_empty() {
            self.stage(&staged)?;
        }
        let on_disk = files.hash(&old_sides(&changes), false)?;
        let is_cut_short = |change: &Change| {
            let whole = change.new.as_ref().and_then(|new| self.objects().blob(&new.oid).ok());
            let found = std::fs::read(self.site().file(&change.path));
            found.is_ok_and(|found| {
                found.len() % BLOCK == 0 && whole.is_some_and(|whole| whole.starts_with(&found))
            })
        };
        changes.retain(|change| match on_disk.get(&change.path).cloned().flatten() {
            found if found == change.old => false,
            None => self.site().is_vacant(&change.path),
            found => found == change.new || is_cut_short(change),
        });
        files.write(&old_sides(&changes))
    }

    /// Reverts a commit with a new one on a branch, or on a detached `HEAD`. loopdex's own files
    /// are not reverted but take `overlay`.
    pub fn revert(
        &self,
        branch: Option<&str>,
        commit: &Oid,
        overlay: &Overlay,
        message: &str,
    ) -> Result<Revert> {
        let (objects, head, tree) = (self.objects(), self.target(branch)?, self.tree_of(commit)?);
        let mut back = old_sides(&self.changes_in(commit)?);
        back.retain(|path, _| !self.own().contains(path));
        let ours = self.tree_or_empty(head.commit.as_ref())?;
        let merged = objects.merge(&tree, &ours, &objects.edit(&tree, &back)?)?;
        if !merged.conflicts.is_empty() {
            return Ok(Revert::Conflict(self.show(merged.conflicts)));
        }
        let names_it = format!("{REVERTS}{commit}.");
        let message = if message.contains(&names_it) {
            message.into()
        } else {
            format!("{}\n\n{names_it}", message.trim())
        };
        let tree = self.overlaid(&merged.tree, overlay)?;
        let revert = self.make_commit(&tree, head.commit.as_ref(), &message)?;
        match self.land(branch, &revert)? {
            Land::Done => Ok(Revert::Done(revert)),
            Land::InTheWay(paths) => Ok(Revert::InTheWay(paths)),
            Land::Busy(why) => Err(Error::refused(why, "try again once that is over")),
            Land::Moved => Err(moved_meanwhile(&head)),
        }
    }

    /// Commits only these of loopdex's own files, if any is tracked and differs.
    pub fn commit_own(&self, branch: Option<&str>, overlay: &Overlay, message: &str) -> Result<()> {
        let target = self.target(branch)?;
        let base = self.tree_or_empty(target.commit.as_ref())?;
        let tree = self.overlaid(&base, overlay)?;
        if tree == base {
            return Ok(());
        }
        match self.land(branch, &self.make_commit(&tree, target.commit.as_ref(), message)?)? {
            Land::Done => Ok(()),
            _ => Err(moved_meanwhile(&target)),
        }
    }
}

fn moved_meanwhile(target: &Head) -> Error {
    Error::refused(format!("{} is busy or has just moved", target.describe()), "try again")
}
