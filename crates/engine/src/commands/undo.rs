//! Second thoughts: `undo` and `restore`.

use std::path::Path;

use loopdex_backlog::{Backlog, Status, Task};
use loopdex_git::{LandedCommit, Oid, Repo, Restored, Revert};
use loopdex_journal::{Event, Lock};
use loopdex_secrets::one_line;

use crate::error::{refuse, some_of};
use crate::observer::Unobserved;
use crate::project::commits::unreverted;
use crate::records::Records;
use crate::records::recover::recover;
use crate::{Error, Project, Result};

/// The most characters of a reason that go into a commit's message.
const MAX_REASON: usize = 2000;
const REVISE: &str = "ask for a change on top with `loopdex revise ID TEXT`";

/// What `undo` did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Undone {
    /// The task that is open again.
    pub task: String,
    /// Its commit.
    pub commit: String,
    /// The commit that reverts it.
    pub revert: String,
    /// The branch that holds both, if it is not the checkout's.
    pub branch: Option<String>,
    /// What was recovered from a dead run first.
    pub notes: Vec<String>,
}

impl Project {
    /// Takes the lock and finishes what a dead run left, for a command that changes the checkout.
    /// What that did comes with the result, or with the error.
    pub(crate) fn taking_over<T>(
        &self,
        work: impl FnOnce(&Repo, &mut Records) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        let repo = self.repo()?;
        let lock = Lock::take(self.layout())?;
        loopdex_process::adopt_run(self.layout().vault())?;
        let mut records = Records::open(self, lock, &Unobserved)?;
        let result = recover(self, &repo, &mut records).and_then(|()| work(&repo, &mut records));
        let notes = std::mem::take(&mut records.notes);
        match result {
            Err(error) if !notes.is_empty() => {
                Err(Error::Refused(format!("{error}\nbefore that: {}", notes.join("\n"))))
            }
            other => other.map(|done| (done, notes)),
        }
    }

    /// Reverts the last landed task, or the named one, with a new commit, and reopens it.
    /// The reason goes into the task's notes and the revert's message.
    pub fn undo(&self, id: Option<&str>, reason: &str) -> Result<Undone> {
        let reason = &*self.secrets().clean(reason).trim().to_owned();
        let (undone, notes) = self.taking_over(|repo, records| {
            records.load_backlog(true)?;
            repo.check_ready(true)?;
            let branch = self.branch_to_undo_on(repo, records, id)?;
            let landed = self.find_undoable(repo, records, branch.as_deref(), id)?;
            let revert = self.take_back(
                repo,
                records,
                branch.as_deref(),
                (&landed.task, &landed.commit),
                reason,
                true,
            )?;
            let (commit, revert) = (landed.commit.to_string(), revert.to_string());
            Ok(Undone { task: landed.task, commit, revert, branch, notes: Vec::new() })
        })?;
        Ok(Undone { notes, ..undone })
    }

    /// Reverts a task's commit and reopens it. A person's reason goes into the task's notes.
    pub(crate) fn take_back(
        &self,
        repo: &Repo,
        records: &mut Records,
        branch: Option<&str>,
        (id, commit): (&str, &Oid),
        reason: &str,
        is_persons: bool,
    ) -> Result<Oid> {
        let note = if is_persons { reason } else { "" };
        // Reopened first, so that no crash leaves a task done whose work is gone.
        let before = records.backlog.clone();
        records.write_backlog_if_changed(reopened(before.clone(), id, note)?)?;
        let revert = match self.revert(repo, records, branch, (id, commit), reason, note) {
            Err(error) => return records.write_backlog_if_changed(before).and(Err(error)),
            Ok(revert) => revert,
        };
        records.done_elsewhere.remove(id);
        records.record(Event::Undone { task: id.into(), reason: reason.into() })?;
        records.record(Event::Marked { task: id.into(), status: Status::Pending })?;
        Ok(revert)
    }

    fn revert(
        &self,
        repo: &Repo,
        records: &Records,
        branch: Option<&str>,
        (id, commit): (&str, &Oid),
        reason: &str,
        note: &str,
    ) -> Result<Oid> {
        let mut overlay = Vec::new();
        if let Some(path) = &records.path {
            // The file on disk may hold edits that the user has not committed.
            let backlog = match committed_backlog(repo, branch, path) {
                Some(committed) => reopened(committed, id, note)?,
                None => records.backlog.clone(),
            };
            overlay.extend(backlog.task(id).map(|_| (path.clone(), backlog.bytes())));
        }
        let task = records.backlog.task(id);
        let title = one_line(&self.secrets().redact(task.map_or(id, |task| &task.title)), 500);
        let mut message = format!("Revert \"{title}\"\n\nThis reverts commit {commit}.\n");
        if !reason.is_empty() {
            // On one line, so that no part of it can pass for a trailer or another revert.
            message += &format!("\nReason: {}\n", one_line(reason, MAX_REASON));
        }
        let checked_out = repo.head()?.branch;
        match repo.revert(branch.or(checked_out.as_deref()), commit, &overlay, &message)? {
            Revert::Done(revert) => Ok(revert),
            Revert::Conflict(paths) => refuse!(
                "reverting task {id} conflicts with later commits in {}, so nothing was changed; {REVISE}, \
                 or undo those first, or resolve it yourself with `git revert {}`",
                some_of(&paths),
                commit.short()
            ),
            Revert::InTheWay(paths) => refuse!(
                "your uncommitted edits to {} are in the way; commit or stash them",
                some_of(&paths)
            ),
        }
    }

    /// The `--branch` that holds the task's work. None if the checkout calls the task done.
    fn branch_to_undo_on(
        &self,
        repo: &Repo,
        records: &Records,
        id: Option<&str>,
    ) -> Result<Option<String>> {
        let branch = self.branch_under_way(records.backlog.tasks(), records.history());
        let last = unreverted(repo, branch.as_deref())?.pop().map(|landed| landed.task);
        let task = id.or(last.as_deref()).and_then(|id| records.backlog.task(id));
        Ok(branch.filter(|_| task.is_none_or(|task| task.status != Status::Done)))
    }

    fn find_undoable(
        &self,
        repo: &Repo,
        records: &Records,
        branch: Option<&str>,
        id: Option<&str>,
    ) -> Result<LandedCommit> {
        let (standing, board) = (unreverted(repo, branch)?, records.board());
        let Some(landed) = standing.iter().rfind(|landed| id.is_none_or(|id| landed.task == id))
        else {
            if let Some(id) = id.filter(|id| board.with(Status::Done).any(|task| task.id == *id)) {
                refuse!(
                    "task {id} is done but has no commit of its own on this branch, as after a squash \
                     merge; {REVISE}, or take its change out by hand and reopen it with `loopdex task retry`"
                );
            }
            let which = id.map_or("no task".into(), |id| format!("no task `{id}`"));
            refuse!(
                "{which} has a commit on this branch to revert; `loopdex task retry` reopens a task without one"
            );
        };
        let id = &landed.task;
        let others = self.squashed_with(repo, records, landed, &standing)?;
        if !others.is_empty() {
            refuse!(
                "task {id} is squashed into one commit with {}, whose work a revert would take out too; {REVISE}",
                some_of(&others)
            );
        }
        let dependents = board.with(Status::Done).filter(|task| task.depends.contains(id));
        let dependents: Vec<_> = dependents.map(|task| &task.id).collect();
        if !dependents.is_empty() {
            let dependents = some_of(&dependents);
            refuse!("done tasks depend on task {id}: {dependents}; undo them first, or {REVISE}");
        }
        Ok(landed.clone())
    }

    /// The other tasks whose work a rewritten commit holds. A `fixup` drops their trailers, so done
    /// tasks that have no commit count too, if this one may have finished them and changes their files.
    fn squashed_with(
        &self,
        repo: &Repo,
        records: &Records,
        LandedCommit { task: id, commit, .. }: &LandedCommit,
        standing: &[LandedCommit],
    ) -> Result<Vec<String>> {
        let commit_of = |id: &str| records.history().pass(id)?.landed()?.commit.as_deref();
        if commit_of(id) == Some(commit.as_str()) {
            return Ok(Vec::new());
        }
        let parent = repo.parent_of(commit)?;
        let code = |commit| repo.code_of(&repo.tree_or_empty(commit)?);
        let changes = repo.changes(&code(parent.as_ref())?, &code(Some(commit))?)?;
        let before = parent.map(|parent| self.backlog_at(repo, &parent)).transpose()?.flatten();
        let after = self.backlog_at(repo, commit)?;
        let is_done_in = |backlog: &Option<Backlog>, id: &str| {
            backlog.as_ref()?.task(id).map(|task| task.status == Status::Done)
        };
        let is_folded_in = |task: &&Task| {
            let has_landed = commit_of(&task.id).is_some();
            let may_be_here = match (is_done_in(&before, &task.id), is_done_in(&after, &task.id)) {
                (Some(was_done), Some(is_done)) => is_done && !was_done,
                (None, is_done) => has_landed && (is_done == Some(true) || after.is_none()),
                (Some(_), None) => false,
            };
            let scope = task.scope();
            may_be_here
                && standing.iter().all(|landed| landed.task != task.id)
                && changes.iter().any(|change| scope.contains(&change.path))
        };
        let named = standing.iter().filter(|other| other.commit == *commit && other.task != *id);
        let board = records.board();
        let folded = board.with(Status::Done).filter(is_folded_in).map(|task| &task.id);
        Ok(named.map(|other| &other.task).chain(folded).cloned().collect())
    }

    /// Brings a checkpoint's files back into the working tree, without overwriting newer edits.
    pub fn restore(&self, attempt: u64) -> Result<Restored> {
        let (mut restored, notes) =
            self.taking_over(|repo, _| Ok(repo.restore_checkpoint(attempt)?))?;
        restored.notes.extend(notes);
        Ok(restored)
    }
}

/// None if git does not store it as a backlog, as under an encrypting filter.
fn committed_backlog(repo: &Repo, branch: Option<&str>, path: &Path) -> Option<Backlog> {
    let name = path.strip_prefix(repo.root()).ok()?.to_str()?;
    let whole = Repo::open(repo.root()).ok()?;
    let tree = whole.tree_of(&whole.tip_or_head(branch).ok()??).ok()?;
    Backlog::parse(name, &whole.read(&tree, name).ok()??).ok()
}

fn reopened(mut backlog: Backlog, id: &str, reason: &str) -> Result<Backlog> {
    let Some(task) = backlog.task(id).cloned() else { return Ok(backlog) };
    if !reason.is_empty() {
        let notes = format!("{}\n\nAn earlier attempt was undone: {reason}", task.notes);
        backlog.update(id, &Task { notes, ..task })?;
    }
    backlog.set_status(id, Status::Pending)?;
    Ok(backlog)
}
