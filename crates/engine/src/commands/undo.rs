//! Second thoughts: `undo` and `restore`.

use loopdex_backlog::Status;
use loopdex_git::{Repo, Restored, Revert, Workspace};
use loopdex_journal::{Event, Lock};

use crate::error::{refuse, some_of};
use crate::ledger::Ledger;
use crate::observer::Unobserved;
use crate::run::recover::recover;
use crate::{Project, Result};

/// What `undo` did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Undone {
    /// The task that is open again.
    pub task: String,
    /// Its commit.
    pub commit: String,
    /// The commit that reverts it.
    pub revert: String,
}

impl Project {
    /// Takes the lock and finishes what a dead run left, for a command that changes the checkout.
    pub(crate) fn take_over(&self) -> Result<(Repo, Ledger<'_>)> {
        let repo = Repo::open(self.dir())?;
        let lock = Lock::take(self.layout())?;
        loopdex_process::adopt_run(self.layout().vault())?;
        let mut ledger = Ledger::open(self, lock, &Unobserved)?;
        recover(self, &repo, &mut ledger)?;
        Ok((repo, ledger))
    }

    /// Reverts the last landed task, or the named one, with a new commit, and reopens it.
    pub fn undo(&self, id: Option<&str>) -> Result<Undone> {
        let (repo, mut ledger) = self.take_over()?;
        ledger.load_backlog(true)?;
        repo.check_ready(true)?;
        let mut standing = repo.landed(None)?.into_iter().rev().filter(|landed| !landed.reverted);
        let Some(landed) = standing.find(|landed| id.is_none_or(|id| landed.task == id)) else {
            let which = id.map_or("no task".into(), |id| format!("no task `{id}`"));
            refuse!(
                "{which} has a commit on this branch to revert; `loopdex task retry` reopens a task without one"
            );
        };
        let id = landed.task;
        let board = ledger.board();
        let dependents: Vec<_> = board
            .with(Status::Done)
            .filter(|task| task.depends.contains(&id))
            .map(|task| &task.id)
            .collect();
        if !dependents.is_empty() {
            refuse!("done tasks depend on task {id}: {}; undo them first", some_of(&dependents));
        }

        let task = ledger.backlog.task(&id);
        let reopened = task.map(|_| ledger.backlog_with(&id, Status::Pending)).transpose()?;
        let overlay: Vec<_> =
            ledger.path.clone().zip(reopened.as_ref().map(|it| it.bytes())).into_iter().collect();
        let title = task.map_or(&id, |task| &task.title);
        let message = format!("Revert \"{title}\"\n\nThis reverts commit {}.\n", landed.commit);
        let revert = match Workspace::checkout(&repo, self.git_options())?.revert(
            &landed.commit,
            &overlay,
            &message,
        )? {
            Revert::Done(revert) => revert,
            Revert::Conflict(paths) => refuse!(
                "reverting task {id} conflicts with later commits in {}, so nothing was changed; undo those \
                 first, or resolve it yourself with `git revert {}`",
                some_of(&paths),
                landed.commit.short()
            ),
            Revert::InTheWay(paths) => refuse!(
                "your uncommitted edits to {} are in the way; commit or stash them",
                some_of(&paths)
            ),
        };
        reopened.map_or(Ok(()), |backlog| ledger.write_backlog(backlog))?;
        ledger.record(Event::Marked { task: id.clone(), status: Status::Pending })?;
        Ok(Undone { task: id, commit: landed.commit.to_string(), revert: revert.to_string() })
    }

    /// Brings a checkpoint's files back into the working tree, without overwriting newer edits.
    pub fn restore(&self, attempt: u64) -> Result<Restored> {
        let (repo, _ledger) = self.take_over()?;
        Ok(repo.restore_checkpoint(attempt)?)
    }
}
