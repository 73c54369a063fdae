//! Finishes what a dead run left: each open attempt either landed, or is rolled back.

use loopdex_backlog::Status;
use loopdex_git::{Oid, Recovered, Repo};
use loopdex_journal::{Attempt, Event, Landed, Outcome, Run, StopReason};

use super::blocks::block_if_due;
use crate::context::Context;
use crate::error::some_of;
use crate::executor::{discard_copies, mark_setup_due};
use crate::project::commits::unreverted;
use crate::records::Records;
use crate::{Project, Result};

pub(crate) fn recover(project: &Project, repo: &Repo, records: &mut Records) -> Result<()> {
    discard_copies(project, repo)?;
    let recovered = loopdex_git::recover(repo, project.git_options())?;
    for Recovered { attempt, rolled_back, .. } in &recovered {
        mark_setup_due(project.layout().vault(), &rolled_back.paths)?;
        records.notes.extend(rolled_back.notes.iter().cloned());
        if !rolled_back.paths.is_empty() {
            records.notes.push(format!(
                "the last run died, so {} went back to how it found them; if any of those edits were \
                 yours, `loopdex restore loop-{attempt}` brings them back",
                some_of(&rolled_back.paths)
            ));
        }
    }
    for number in records.journal.open_attempts() {
        let Some(attempt) = records.history().attempt(number).cloned() else { continue };
        records
            .notes
            .extend(attempt.notes.iter().filter(|note| note.starts_with("put back")).cloned());
        let in_git = recovered.iter().find(|recovered| recovered.attempt == number);
        let outcome = match attempt.landing {
            Some(landed) if has_landed(repo, records, &landed, in_git)? => {
                if is_in_checkout(repo, &landed)? {
                    finish(records, &attempt.start.task)?;
                }
                Outcome::Passed(landed)
            }
            _ => Outcome::Interrupted { reason: "the run died".into(), kept: None },
        };
        let checkpoint = repo.checkpoints()?.iter().any(|checkpoint| checkpoint.number == number);
        records.record(Event::AttemptEnded { attempt: number, outcome, checkpoint })?;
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
fn has_landed(
    repo: &Repo,
    records: &Records,
    landed: &Landed,
    in_git: Option<&Recovered>,
) -> Result<bool> {
    let Some(commit) = landed.commit.as_deref().and_then(Oid::parse) else {
        // Uncommitted work was kept unless there was still an attempt to roll back.
        return Ok(in_git.is_none());
    };
    let branch = records.history().last_run().and_then(|run| run.start.branch.as_deref());
    Ok(repo
        .tip_or_head(branch)?
        .is_some_and(|tip| repo.is_ancestor(&commit, &tip).unwrap_or(false)))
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
