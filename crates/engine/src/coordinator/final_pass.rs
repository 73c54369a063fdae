//! At the end of a run, has the jobs check every done task once more. The pass is owed from the
//! moment that a task lands until it has run to its end, in whichever run that is.

use std::collections::{BTreeMap, VecDeque};
use std::thread;

use jiff::Timestamp;
use loopdex_backlog::{Status, Task};
use loopdex_git::{LandedCommit, Oid, Patch, Repo};
use loopdex_journal::{Event, Landed, StopReason};
use loopdex_settings::Regression;

use super::Coordinator;
use super::jobs::Jobs;
use crate::Result;
use crate::error::some_of;
use crate::executor::Executor;
use crate::halt::{Flow, Halt, Stop};
use crate::job::{Landing, check_done_tasks};
use crate::link::Decide;
use crate::project::commits::patch_of;
use crate::rules::regression::{DoneTask, left_to_run, unretired};

impl Coordinator<'_> {
    /// Returns why the run ends, if the deadline came first.
    pub(crate) fn final_pass(&mut self) -> Flow<Option<Stop>> {
        let Some(landings) = self.owed()? else { return Ok(None) };
        let due = self.due(&landings);
        let unchecked = self.spread(due.len().min(self.slots.len()), due.into(), &landings)?;
        if unchecked.is_empty() {
            self.revert_offenders(landings)?;
            self.records.record(Event::FinalPassEnded)?;
            return Ok(None);
        }
        let message = format!(
            "the time given by `until` is up, and these done tasks are unchecked: {}; the next run checks them",
            some_of(&unchecked)
        );
        Ok(Some(Stop::new(StopReason::Deadline, message)))
    }

    /// Returns the tasks for which there was no time.
    fn spread(
        &mut self,
        count: usize,
        mut due: VecDeque<DoneTask>,
        landings: &[Landing],
    ) -> Flow<Vec<String>> {
        let (context, time_is_up) = (self.context, &self.context.cancel.child());
        let (mut under_way, mut halt) = (BTreeMap::new(), None);
        thread::scope(|scope| {
            let (mut jobs, requests) = Jobs::new(context, scope);
            for index in 0..count {
                jobs.start(index, &mut self.slots, move |link, slot| {
                    Executor::borrow(context, link, slot, |executor| {
                        check_done_tasks(executor, landings, time_is_up)
                    })
                });
            }
            while !jobs.is_empty() {
                if context.tools.caps.deadline.is_some_and(|end| Timestamp::now() >= end) {
                    time_is_up.cancel();
                }
                match self.listen(&requests) {
                    Some(Decide::NextDoneTask { slot, reply }) => {
                        let next = due.pop_front().filter(|_| halt.is_none());
                        under_way.insert(slot, next.as_ref().map(|task| task.id.clone()));
                        reply.answer(next);
                    }
                    Some(Decide::Ended { slot }) => {
                        match jobs
                            .finish(slot, &mut self.slots)
                            .unwrap_or_else(|error| Err(error.into()))
                        {
                            Err(Halt::Stop(stop))
                                if stop.reason == StopReason::Stopped
                                    && !context.cancel.is_cancelled() => {}
                            ended => halt = halt.take().or(ended.err()),
                        }
                    }
                    _ => {}
                }
            }
        });
        let unchecked =
            under_way.into_values().flatten().chain(due.into_iter().map(|task| task.id));
        halt.map_or_else(|| Ok(unchecked.collect()), Err)
    }

    /// What has landed on the branch since the last whole pass. None if no pass is to run now.
    fn owed(&self) -> Result<Option<Vec<Landing>>> {
        let (context, history) = (self.context, self.records.history());
        // The build is red on purpose, and the task that mends it is still to come.
        let is_deferred =
            self.records.was_left_red() && !self.records.board().ready(false).is_empty();
        if context.settings.regression == Regression::Off
            || context.options.goal.is_some()
            || is_deferred
        {
            return Ok(None);
        }
        let (repo, branch) = (&context.repo, &context.branch);
        let runs: Vec<_> =
            history.runs().iter().filter(|run| run.start.branch == *branch).collect();
        let last_pass = runs.iter().rposition(|run| run.final_pass_ended);
        let attempts = runs[last_pass.map_or(0, |at| at + 1)..]
            .iter()
            .flat_map(|run| history.among(&run.attempts));
        let mut passes: Vec<_> = attempts.filter(|attempt| attempt.landed().is_some()).collect();
        if passes.is_empty() {
            // A fresh clone has no journal to say whether the last run finished its final pass.
            let knows_nothing =
                last_pass.is_none() && self.records.board().with(Status::Done).next().is_some();
            let landings = if knows_nothing { self.task_commits_at_tip()? } else { Vec::new() };
            // Someone may have mended a known break since.
            let has_fault = !history.standing_faults(branch.as_deref()).is_empty();
            return Ok(Some(landings).filter(|landings| has_fault || !landings.is_empty()));
        }
        // Parallel jobs land in another order than they start in, and the user may have dropped some.
        let commits = repo.landed(context.options.branch.as_deref())?;
        let place = |landed: &Landed| match &landed.commit {
            Some(commit) => commits
                .iter()
                .position(|on_branch| on_branch.commit.as_str() == commit && !on_branch.reverted),
            None => Some(commits.len()),
        };
        passes.sort_by_cached_key(|attempt| attempt.landed().and_then(place));
        let landings = passes.into_iter().filter_map(|attempt| {
            let landed = attempt.landed().filter(|landed| place(landed).is_some())?;
            let commit = landed.commit.as_deref().and_then(Oid::parse);
            let trees =
                recorded_trees(repo, landed).or_else(|| trees_of(repo, commit.as_ref()?))?;
            Some(Landing { task: attempt.start.task.clone(), trees, commit })
        });
        Ok(Some(landings.collect()))
    }

    /// The tasks' commits that nobody has committed on top of, oldest first.
    fn task_commits_at_tip(&self) -> Result<Vec<Landing>> {
        let (repo, branch) = (&self.context.repo, self.context.options.branch.as_deref());
        let mut tip = repo.tip_or_head(branch)?;
        let mut landings = Vec::new();
        for LandedCommit { task, commit, .. } in repo.landed(branch)?.into_iter().rev() {
            let Some(trees) = trees_of(repo, &commit).filter(|_| tip.as_ref() == Some(&commit))
            else {
                break;
            };
            tip = repo.parent_of(&commit)?;
            landings.push(Landing { task, trees, commit: Some(commit) });
        }
        landings.reverse();
        Ok(landings)
    }

    /// The done tasks to check again. If nothing has landed and some are known to fail, only those
    /// are checked, since the others cannot have changed.
    fn due(&self, landings: &[Landing]) -> Vec<DoneTask> {
        let faults = self.records.history().standing_faults(self.context.branch.as_deref());
        let is_due = |task: &Task| {
            faults.is_empty()
                || !landings.is_empty()
                || faults.iter().any(|fault| fault.task == task.id)
        };
        let done: Vec<_> = self.records.board().with(Status::Done).cloned().collect();
        let may_run = |command: &String| self.context.project.policy.check(command).is_ok();
        left_to_run(unretired(&done, None).filter(|task| is_due(task)), may_run, |_| false)
            .collect()
    }
}

/// None if git has pruned them.
fn recorded_trees(repo: &Repo, landed: &Landed) -> Option<(Oid, Oid)> {
    let Patch { base, tree } = patch_of(landed)?;
    repo.changes(&base, &tree).is_ok().then_some((base, tree))
}

fn trees_of(repo: &Repo, commit: &Oid) -> Option<(Oid, Oid)> {
    let parent = repo.parent_of(commit).ok()??;
    repo.tree_of(&parent).ok().zip(repo.tree_of(commit).ok())
}
