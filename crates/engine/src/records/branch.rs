//! Under `--branch` the checkout is never written, so the branch has to say what is done.

use std::collections::HashSet;

use loopdex_backlog::{Backlog, BlockRecord, Status, Task};
use loopdex_git::Repo;
use loopdex_journal::{Block, Event, History, status_of};

use crate::context::Context;
use crate::project::commits::unreverted;
use crate::records::Records;
use crate::{Project, Result};

fn twin<'b>(backlog: Option<&'b Backlog>, task: &Task) -> Option<&'b Task> {
    backlog?.task(&task.id).filter(|twin| twin.content_hash() == task.content_hash())
}

/// Among the tasks that the checkout calls pending: those that the branch has finished, and those
/// that the journal says were finished on some other branch.
pub(crate) fn compare(
    project: &Project,
    repo: &Repo,
    branch: Option<&str>,
    tasks: &[Task],
    history: &History,
) -> Result<(HashSet<String>, Vec<String>)> {
    let theirs = project.backlog_on(repo, branch)?;
    let open = || tasks.iter().filter(|task| task.effective_status() == Status::Pending);
    let is_done_there =
        |task: &&Task| twin(theirs.as_ref(), task).is_some_and(|twin| twin.status == Status::Done);
    let mut done: HashSet<_> = open().filter(is_done_there).map(|task| task.id.clone()).collect();

    let claimed: Vec<_> = open()
        .filter(|task| !done.contains(&task.id) && status_of(task, history) == Status::Done)
        .collect();
    let exists = branch.map(|name| repo.tip(name)).transpose()?.flatten().is_some();
    let commits =
        if claimed.is_empty() { Vec::new() } else { unreverted(repo, branch.filter(|_| exists))? };
    let here: HashSet<_> = commits.iter().map(|landed| landed.commit.as_str()).collect();
    let piles_up = !project.settings().commit && project.has_uncommitted_work();
    let mut missing = Vec::new();
    for task in claimed {
        let commit = history.pass(&task.id).and_then(|pass| pass.landed()?.commit.as_deref());
        if commit.map_or(piles_up, |commit| here.contains(commit)) {
            done.insert(task.id.clone());
        } else {
            missing.push(task.id.clone());
        }
    }
    Ok((done, missing))
}

/// Done means reachable from the run's branch.
pub(crate) fn reconcile(context: &Context, records: &mut Records) -> Result<()> {
    let (project, repo, branch) =
        (context.project, &context.repo, context.options.branch.as_deref());
    let (done, missing) =
        compare(project, repo, branch, records.backlog.tasks(), records.history())?;
    (records.done_elsewhere, records.branch) = (done, branch.map(str::to_owned));
    for task in missing {
        records.record(Event::Marked { task, status: Status::Pending })?;
    }
    // A block that `--push` committed to the branch spares a fresh clone from paying for it again.
    let theirs = project.backlog_on(repo, branch)?;
    let is_new =
        |task: &&Task| task.status == Status::Pending && !records.history().knows(&task.id);
    let twins = records
        .backlog
        .tasks()
        .iter()
        .filter(is_new)
        .filter_map(|task| twin(theirs.as_ref(), task));
    let blocks: Vec<_> = twins
        .filter(|twin| twin.effective_status() == Status::Blocked)
        .filter_map(|twin| Some((twin.id.clone(), twin.blocked.clone()?)))
        .collect();
    for (task, BlockRecord { hash, reason }) in blocks {
        let block = Block { task, hash, reason, attempt: None, proposal: None };
        records.record(Event::Blocked(block))?;
    }
    Ok(())
}

/// Under `--branch`, that branch's backlog if it has the checkout's tasks, so that nothing but
/// statuses changes there. Otherwise the checkout's edits ride along, with what the branch has
/// finished marked done.
pub(crate) fn backlog_to_commit(context: &Context, records: &Records) -> Result<Backlog> {
    let Some(branch) = &context.options.branch else { return Ok(records.backlog.clone()) };
    let theirs = context.project.backlog_on(&context.repo, Some(branch))?;
    let has_all = |theirs: &Backlog| {
        records.backlog.tasks().iter().all(|task| twin(Some(theirs), task).is_some())
    };
    if let Some(theirs) = theirs.filter(has_all) {
        return Ok(theirs);
    }
    let mut backlog = records.backlog.clone();
    let done = records.done_elsewhere.iter().filter(|id| records.backlog.task(id).is_some());
    backlog.set_statuses(&done.cloned().collect::<Vec<_>>(), Status::Done)?;
    Ok(backlog)
}
