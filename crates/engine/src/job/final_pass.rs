//! A job's share of the final pass: does each done task still hold, and who broke one that does not?

use loopdex_backlog::Task;
use loopdex_git::Oid;
use loopdex_journal::{Event, Fault};
use loopdex_process::Cancel;
use loopdex_verify::{CommandResult, Culprit, Executor as _, find_culprit};

use crate::executor::Executor;
use crate::gates::{self, Case, Occasion};
use crate::halt::Flow;
use crate::rules::regression::{DoneTask, flaky_note};

/// A task that has landed since the last final pass.
#[derive(Debug, Clone)]
pub(crate) struct Landing {
    pub(crate) task: String,
    /// The files before and after it.
    pub(crate) trees: (Oid, Oid),
    pub(crate) commit: Option<Oid>,
}

/// Checks done tasks until the coordinator has no more, or `time_is_up`.
pub(crate) fn check_done_tasks(
    executor: &mut Executor,
    landings: &[Landing],
    time_is_up: &Cancel,
) -> Flow {
    let run_ends = std::mem::replace(&mut executor.cancel, time_is_up.clone());
    let mut check_all = || {
        while let Some(done) = executor.link.next_done_task()? {
            check(executor, done, landings)?;
        }
        Ok(())
    };
    let checked = check_all();
    executor.cancel = run_ends;
    checked
}

fn check(executor: &mut Executor, done: DoneTask, landings: &[Landing]) -> Flow {
    let all_pass = |results: &[CommandResult]| results.iter().all(CommandResult::passed);
    if executor.recall(&executor.tree(), &done.commands)?.is_some_and(|known| all_pass(&known)) {
        return Ok(());
    }
    let task = Task { id: done.id, verify: done.commands, ..Task::default() };
    let case = Case::of(&task, executor.context);
    if all_pass(&gates::recheck(executor, &case, Occasion::FinalPass)?) {
        return Ok(());
    }
    let results = gates::recheck(executor, &case, Occasion::FinalPass)?;
    if all_pass(&results) {
        return Ok(executor.note(flaky_note(&task.id))?);
    }
    let mut failed = results.iter().enumerate().filter(|(_, result)| !result.passed());
    failed.try_for_each(|(at, result)| blame(executor, &task, at, result, landings))
}

/// Records what broke the task's command with the index `at`.
fn blame(
    executor: &mut Executor,
    task: &Task,
    at: usize,
    result: &CommandResult,
    landings: &[Landing],
) -> Flow {
    let changes: Vec<_> = landings.iter().map(|landing| landing.trees.clone()).collect();
    let own = landings.iter().rposition(|landing| landing.task == task.id);
    // The earlier trees may have passed before a service went down.
    let fails_alike = |executor: &mut Executor, tree: &Oid| -> Flow<bool> {
        if result.outcome.obstacle().is_none() {
            return Ok(false);
        }
        let before = executor.run(tree, &task.verify[..=at])?;
        Ok(before.last().is_some_and(|before| result.outcome.is_obstructed_like(&before.outcome)))
    };
    let (commit, culprit) =
        match find_culprit(executor, &task.verify[..=at], &result.outcome, &changes, own)? {
            Culprit::Older => (None, None),
            Culprit::Change(index) if fails_alike(executor, &landings[index].trees.0)? => {
                (None, None)
            }
            Culprit::Change(index) => (landings[index].commit.clone(), Some(&landings[index].task)),
            Culprit::Before(index) => {
                match landings.get(index).and_then(|next| next.commit.as_ref()) {
                    Some(next) => (executor.context.repo.parent_of(next)?, None),
                    None => (executor.snapshot.head.commit.clone(), None),
                }
            }
        };
    Ok(executor.link.record(Event::FaultFound(Fault {
        task: task.id.clone(),
        command: result.outcome.command.clone(),
        first_bad_commit: commit.map(|commit| commit.to_string()),
        first_bad_task: culprit.cloned(),
        excerpt: result.excerpt.clone(),
    }))?)
}
