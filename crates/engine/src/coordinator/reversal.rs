//! Reverts the commits of loopdex's own that the final pass has blamed, so that no run builds on them.

use loopdex_backlog::Status;
use loopdex_git::Oid;
use loopdex_journal::{Event, Fault, Reversal};

use super::Coordinator;
use crate::halt::Flow;
use crate::job::{Landing, plan_reversal};

impl Coordinator<'_> {
    /// The latest offender goes first, since it may stand on an earlier one.
    pub(super) fn revert_offenders(&mut self, mut landings: Vec<Landing>) -> Flow {
        let mut faults =
            self.records.history().last_run().map(|run| run.faults.clone()).unwrap_or_default();
        let place = |fault: &Fault, landings: &[Landing]| {
            let is_blamed = |landing: &Landing| {
                landing.commit.as_ref().map(Oid::as_str) == fault.first_bad_commit.as_deref()
            };
            let is_others =
                fault.first_bad_task.as_ref().is_some_and(|offender| *offender != fault.task);
            landings
                .iter()
                .position(is_blamed)
                .filter(|_| is_others && fault.first_bad_commit.is_some())
        };
        faults.sort_by_key(|fault| place(fault, &landings));
        for fault in faults.into_iter().rev() {
            let Some(first) = place(&fault, &landings) else { continue };
            let done: Vec<_> = self.records.board().with(Status::Done).cloned().collect();
            // A task with `checks: false` may leave things broken, so it is never reverted.
            if !done.iter().any(|task| task.id == landings[first].task && task.checks) {
                continue;
            }
            let plan =
                self.errand(|executor| plan_reversal(executor, &fault, &landings[first..], &done))?;
            let plan: Vec<_> = plan.into_iter().flatten().cloned().collect();
            if self.revert(&plan, fault)? {
                landings.retain(|landing| {
                    plan.iter().all(|reverted| reverted.commit != landing.commit)
                });
            }
        }
        Ok(())
    }

    /// Whether the offender, which is the first of the plan, was reverted.
    fn revert(&mut self, plan: &[Landing], fault: Fault) -> Flow<bool> {
        let Some((offender, dependents)) = plan.split_first() else { return Ok(false) };
        let (context, records) = (self.context, &mut self.records);
        records.adopt_edits();
        // Edits that would block the offender's revert are looked for first, or its dependents
        // would be reverted while it stayed.
        let (repo, (before, after)) = (&context.repo, &offender.trees);
        let dirty = if context.options.branch.is_some() { Vec::new() } else { repo.dirty()? };
        if repo.changes(before, after)?.iter().any(|change| dirty.contains(&change.path)) {
            let why = "your uncommitted edits are in the way";
            records.note(None, format!("task {} was not reverted: {why}", offender.task))?;
            return Ok(false);
        }
        for Landing { task, commit, .. } in plan.iter().rev() {
            let (Some(commit), None) = (commit, records.stop_if_broken()) else { return Ok(false) };
            let reason = match *task == offender.task {
                true => {
                    format!("it broke task {}: `{}` failed after it", fault.task, fault.command)
                }
                false => {
                    format!("it stood on task {}, which broke task {}", offender.task, fault.task)
                }
            };
            let reason = context.project.secrets().clean(&reason);
            let branch = context.options.branch.as_deref();
            if let Err(error) = context.project.take_back(
                &context.repo,
                records,
                branch,
                (task, commit),
                &reason,
                false,
            ) {
                records.note(None, format!("task {task} was not reverted: {error}"))?;
                return Ok(false);
            }
        }
        let dependents = dependents.iter().map(|landing| landing.task.clone()).collect();
        records.record(Event::Reverted(Reversal {
            task: offender.task.clone(),
            dependents,
            fault,
        }))?;
        Ok(true)
    }
}
