//! Finishes what a dead run left: each open attempt either landed, or did not happen.

use std::sync::Arc;

use loopdex_backlog::Status;
use loopdex_git::{Area, Land, Oid, Repo, Workspace};
use loopdex_journal::{Attempt, Event, Landed, Outcome, Run, StopReason};

use super::blocks::block_if_due;
use crate::context::Context;
use crate::project::checkpoints::save_checkpoint;
use crate::project::commits::{patch_of, unreverted};
use crate::project::places::Tenure;
use crate::records::Records;
use crate::{Project, Result};

pub(crate) fn recover(project: &Project, repo: &Repo, records: &mut Records) -> Result<()> {
    let on_release = repo.take_notes_on_dead_release()?;
    let is_users_to_sort = !on_release.is_empty();
    records.notes.extend(on_release);
    let open = records.journal.open_attempts();
    if !open.is_empty() {
        save_abandoned_work(project, repo)?;
    }
    for number in open {
        let Some(attempt) = records.history().attempt(number).cloned() else { continue };
        let checkpoint = repo.has_checkpoint(number)?;
        let outcome = match attempt.landing {
            Some(landed) if has_landed(project, repo, records, &landed)? => {
                if is_in_checkout(repo, &landed)? {
                    finish(records, &attempt.start.task)?;
                }
                Outcome::Passed(landed)
            }
            landing => {
                let commit = landing.and_then(|landed| Oid::parse(&landed.commit?));
                if let Some(commit) = commit
                    && !is_users_to_sort
                    && repo.head()?.branch.as_deref() == last_branch(records)
                {
                    repo.take_back(&commit)?;
                }
                records.notes.extend((checkpoint && !is_users_to_sort).then(|| {
                    format!("the last run died; `loopdex restore loop-{number}` brings back what its agent had written")
                }));
                Outcome::Interrupted { reason: "the run died".into(), kept: None }
            }
        };
        records.record(Event::AttemptEnded { attempt: number, outcome, checkpoint })?;
    }
    Ok(())
}

/// Puts what agents were writing into their attempts' checkpoints, before a workspace is used again.
fn save_abandoned_work(project: &Project, repo: &Repo) -> Result<()> {
    let folder = project.workspaces(repo, Tenure::Kept)?;
    let names = Area::with_unsaved_work(&folder);
    if names.is_empty() {
        return Ok(());
    }
    let area = Arc::new(Area::open(repo, &folder)?);
    for name in names {
        if let Some((mut workspace, snapshot)) = Workspace::abandoned(&area, &name)? {
            let candidate = workspace.capture(&snapshot.tree)?;
            save_checkpoint(project, repo, &workspace, &snapshot, &candidate)?;
        }
    }
    Ok(())
}

/// Blocks the tasks that the last run was about to block when it died or failed.
pub(crate) fn block_what_was_due(context: &Context, records: &mut Records) -> Result<()> {
    let history = records.history();
    let is_broken_off =
        |run: &&Run| run.end.as_ref().is_none_or(|end| end.reason == StopReason::Error);
    let Some(run) = history.last_run().filter(is_broken_off) else { return Ok(()) };
    let is_due = |attempt: &&Attempt| {
        let task = &attempt.start.task;
        history.block(task).is_none()
            && history.latest(task).is_some_and(|latest| latest.number() == attempt.number())
    };
    let due: Vec<_> = history.among(&run.attempts).filter(is_due).map(Attempt::number).collect();
    due.into_iter().try_for_each(|number| block_if_due(context, records, number).map(drop))
}

/// The journal says what was meant to happen; only git knows whether it did.
fn has_landed(project: &Project, repo: &Repo, records: &Records, landed: &Landed) -> Result<bool> {
    let Some(commit) = landed.commit.as_deref().and_then(Oid::parse) else {
        // Work without a commit is written file by file, so the rest of it is written now.
        let destination = match landed.elsewhere {
            Some(_) if !project.has_uncommitted_work() => return Ok(false),
            Some(_) => project.uncommitted_worktree(repo, None)?,
            None => repo.clone(),
        };
        let work = patch_of(landed).filter(|work| repo.changes(&work.base, &work.tree).is_ok());
        return work
            .map_or(Ok(false), |work| Ok(destination.leave_uncommitted(&work)? == Land::Done));
    };
    Ok(repo
        .tip_or_head(last_branch(records))?
        .is_some_and(|tip| repo.is_ancestor(&commit, &tip).unwrap_or(false)))
}

fn last_branch<'r>(records: &'r Records) -> Option<&'r str> {
    records.history().last_run()?.start.branch.as_deref()
}

/// Since the crash, the user may have reverted the commit or gone to a branch that lacks it.
fn is_in_checkout(repo: &Repo, landed: &Landed) -> Result<bool> {
    Ok(match &landed.commit {
        _ if landed.elsewhere.is_some() => false,
        Some(commit) => {
            unreverted(repo, None)?.iter().any(|standing| standing.commit.as_str() == commit)
        }
        None => true,
    })
}

fn finish(records: &mut Records, id: &str) -> Result<()> {
    if id.starts_with(crate::options::GOAL_PREFIX) {
        return Ok(());
    }
    records.load_backlog(true)?;
    if records.backlog.task(id).is_some_and(|task| task.status != Status::Done) {
        records.write_backlog(records.backlog_with(id, Status::Done)?)?;
    }
    records.path = None;
    Ok(())
}
