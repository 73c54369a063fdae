//! Finishes what a dead run left: each open attempt either landed, or is rolled back.

use loopdex_backlog::Status;
use loopdex_git::{Oid, Recovered, Repo};
use loopdex_journal::{Event, Landed, Outcome};

use crate::bench::mark_setup_due;
use crate::error::some_of;
use crate::ledger::Ledger;
use crate::{Project, Result};

pub(crate) fn recover(project: &Project, repo: &Repo, ledger: &mut Ledger) -> Result<()> {
    let recovered = loopdex_git::recover(repo, project.git_options())?;
    for Recovered { attempt, rolled_back, .. } in &recovered {
        mark_setup_due(project.layout().vault(), &rolled_back.paths)?;
        ledger.notes.extend(rolled_back.notes.iter().cloned());
        if !rolled_back.paths.is_empty() {
            ledger.notes.push(format!(
                "the last run died, so {} went back to how it found them; if any of those edits were \
                 yours, `loopdex restore loop-{attempt}` brings them back",
                some_of(&rolled_back.paths)
            ));
        }
    }
    for number in ledger.journal.open_attempts() {
        let Some(attempt) = ledger.history().attempt(number).cloned() else { continue };
        ledger
            .notes
            .extend(attempt.notes.iter().filter(|note| note.starts_with("put back")).cloned());
        let in_git = recovered.iter().find(|it| it.attempt == number);
        let outcome = match attempt.landing {
            Some(landed) if has_landed(repo, ledger, &landed, in_git)? => {
                finish(ledger, &attempt.start.task, &landed)?;
                Outcome::Passed(landed)
            }
            _ => Outcome::Interrupted { reason: "the run died".into(), kept: None },
        };
        let checkpoint = repo.checkpoints()?.iter().any(|it| it.number == number);
        ledger.record(Event::AttemptEnded { attempt: number, outcome, checkpoint })?;
    }
    Ok(())
}

/// The journal says what was meant to happen; only git knows whether it did.
fn has_landed(
    repo: &Repo,
    ledger: &Ledger,
    landed: &Landed,
    in_git: Option<&Recovered>,
) -> Result<bool> {
    let Some(commit) = landed.commit.as_deref().and_then(Oid::parse) else {
        // Uncommitted work was kept unless there was still an attempt to roll back.
        return Ok(in_git.is_none());
    };
    let branch = ledger.history().last_run().and_then(|run| run.start.branch.as_deref());
    let tip = match branch {
        Some(name) => repo.tip(name)?,
        None => repo.head()?.commit,
    };
    Ok(tip.is_some_and(|tip| repo.is_ancestor(&commit, &tip).unwrap_or(false)))
}

fn finish(ledger: &mut Ledger, id: &str, landed: &Landed) -> Result<()> {
    if landed.elsewhere.is_some() || id.starts_with(super::preflight::GOAL_PREFIX) {
        return Ok(());
    }
    ledger.load_backlog(true)?;
    if ledger.backlog.task(id).is_some_and(|task| task.status != Status::Done) {
        ledger.write_backlog(ledger.backlog_with(id, Status::Done)?)?;
    }
    ledger.path = None;
    Ok(())
}
