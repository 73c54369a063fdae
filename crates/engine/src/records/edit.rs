//! What a person can ask of the backlog and of a run, and the edit that each request makes.

use std::collections::HashSet;

use loopdex_backlog::{Backlog, Diagnostic, Problems, Proposal, Status, Task};
use loopdex_journal::{Event, History, status_of};
use serde::{Deserialize, Serialize};

use super::Records;
use crate::error::{refuse, some_of};
use crate::rules::new_tasks::follow_up;
use crate::{Error, Project, Result};

/// A person's request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "`id` is always the task's")]
pub enum Steer {
    /// Appends tasks. One without an id gets the next free one.
    Add(Vec<Task>),
    /// Sets a status, and clears the task's failures and block.
    Mark { id: String, status: Status },
    /// Turns drafts into pending tasks: all of them, or none if one has a lint error.
    Approve(Vec<String>),
    /// Replaces a task.
    Update { id: String, task: Box<Task> },
    /// Removes a task.
    Drop(String),
    /// Applies the proposal that a task is blocked on.
    Accept(String),
    /// Turns down the proposal that a task is blocked on, and reopens it with that answer.
    Decline { id: String, text: String },
    /// Adds an answer to a task's notes and reopens it.
    Answer { id: String, text: String },
    /// Appends an approved follow-up to a done task.
    Revise { id: String, text: String },
    /// Starts no new attempt.
    Pause,
    /// Ends a pause.
    Resume,
    /// Ends the run after the attempts under way, or with `now` rolls them back.
    Stop { now: bool },
}

impl Steer {
    /// Whether it is about the backlog, and not the run.
    pub(crate) fn is_edit(&self) -> bool {
        !matches!(self, Self::Pause | Self::Resume | Self::Stop { .. })
    }
}

/// The result of a request, not yet written.
pub(crate) struct Edited {
    pub(crate) backlog: Backlog,
    events: Vec<Event>,
    message: String,
}

impl Records<'_> {
    pub(crate) fn steer(&mut self, steer: &Steer) -> Result<String> {
        let edited = edit(self.project, &self.backlog, self.history(), steer)?;
        self.write_backlog_if_changed(edited.backlog)?;
        edited.events.into_iter().try_for_each(|event| self.record(event))?;
        Ok(edited.message)
    }
}

/// Makes the edit on a copy, and refuses it if it brings a lint error that was not there.
pub(crate) fn edit(
    project: &Project,
    before: &Backlog,
    history: &History,
    steer: &Steer,
) -> Result<Edited> {
    let find = |id: &str| before.task(id).ok_or_else(|| Error::unknown_task(id));
    let require_proposal = |task: &Task| {
        let hint = "`loopdex review` shows what waits for you";
        let missing = || Error::Refused(format!("task {} has no open proposal; {hint}", task.id));
        proposal_of(task, history).ok_or_else(missing)
    };
    let mut backlog = before.clone();
    let mut events = Vec::new();
    let message = match steer {
        Steer::Add(tasks) => add(&mut backlog, tasks)?,
        Steer::Mark { id, status } => {
            let task = find(id)?;
            if task.status == Status::Draft && *status == Status::Pending {
                refuse!("task {id} is a draft; approve it with `loopdex review`");
            }
            if task.status != *status {
                backlog.set_status(id, *status)?;
            }
            // Saying `done` of a landed task must not cut it off from its commit.
            let is_news = *status != Status::Done || status_of(task, history) != Status::Done;
            events.extend(is_news.then(|| Event::Marked { task: id.clone(), status: *status }));
            format!("task {id} is {status}")
        }
        Steer::Approve(ids) => {
            ids.iter().try_for_each(|id| find(id).map(drop))?;
            approve(project, &mut backlog, ids)?
        }
        Steer::Update { id, task } => {
            find(id)?;
            backlog.update(id, task)?;
            format!("updated task {}", task.id)
        }
        Steer::Drop(id) => {
            find(id)?;
            backlog.remove(id)?;
            format!("dropped task {id}")
        }
        Steer::Accept(id) => {
            let task = find(id)?;
            let proposal = require_proposal(task)?;
            backlog.apply(id, proposal)?;
            events.extend(accepted(&backlog, id, proposal, false));
            format!("applied the {} proposal of task {id}", proposal.kind())
        }
        Steer::Decline { id, text } => {
            let task = find(id)?;
            let kind = require_proposal(task)?.kind();
            let answer = format!("Your {kind} proposal is declined: {text}");
            events.push(answer_and_reopen(&mut backlog, task, history, &answer)?);
            format!("declined the {kind} proposal of task {id}, and reopened it with your answer")
        }
        Steer::Answer { id, text } => {
            let task = find(id)?;
            if status_of(task, history) == Status::Done {
                refuse!(
                    "task {id} is done, so nothing waits for an answer; ask for a change with \
                     `loopdex revise`, or have it done again with `loopdex undo --reason`"
                );
            }
            events.push(answer_and_reopen(&mut backlog, task, history, text)?);
            match task.status {
                Status::Pending | Status::Blocked => {
                    format!("added the answer to the notes of task {id}, and reopened it")
                }
                status => format!(
                    "added the answer to the notes of task {id}, whose status is still {status}"
                ),
            }
        }
        Steer::Revise { id, text } => revise(&mut backlog, find(id)?, history, text)?,
        Steer::Pause | Steer::Resume | Steer::Stop { .. } => {
            refuse!("no run is working in this project; start one with `loopdex run`")
        }
    };
    if !matches!(steer, Steer::Drop(_) | Steer::Approve(_)) {
        refuse_new_errors(project, before, &backlog)?;
    }
    Ok(Edited { backlog, events, message })
}

/// The proposal that a task is blocked on, unless the task has been edited since.
pub(super) fn proposal_of<'h>(task: &Task, history: &'h History) -> Option<&'h Proposal> {
    history.block(&task.id).filter(|block| block.hash == task.content_hash())?.proposal.as_ref()
}

/// What the journal is told once a proposal has been applied to `backlog`.
pub(super) fn accepted(
    backlog: &Backlog,
    id: &str,
    proposal: &Proposal,
    by_run: bool,
) -> [Event; 2] {
    let (kind, hash) = (proposal.kind().into(), backlog.task(id).map(Task::content_hash));
    [
        Event::Marked { task: id.into(), status: Status::Pending },
        Event::ProposalAccepted { task: id.into(), kind, hash, by_run },
    ]
}

fn add(backlog: &mut Backlog, tasks: &[Task]) -> Result<String> {
    if let Some(taken) = tasks.iter().find(|task| backlog.task(&task.id).is_some()) {
        refuse!("the backlog already has a task `{}`; choose another id, or give none", taken.id);
    }
    let (named, unnamed): (Vec<_>, Vec<_>) =
        tasks.iter().map(|task| task.clone().normalized()).partition(|task| !task.id.is_empty());
    let mut ids: Vec<_> = named.iter().map(|task| task.id.clone()).collect();
    backlog.append(&named)?;
    for task in unnamed {
        let id = backlog.next_id();
        backlog.append(&[Task { id: id.clone(), ..task }])?;
        ids.push(id);
    }
    Ok(format!("added task {}", some_of(&ids)))
}

fn revise(backlog: &mut Backlog, task: &Task, history: &History, text: &str) -> Result<String> {
    let is_done = |task: &Task| status_of(task, history) == Status::Done;
    let replaces_it = |later: &&Task| later.supersedes.contains(&task.id) && is_done(later);
    let id = &task.id;
    if text.trim().is_empty() {
        refuse!("the text is empty; say what is to change in the work of task {id}");
    } else if !is_done(task) {
        refuse!(
            "task {id} is not done, so there is no work to revise; edit it, or add to its notes with \
             `loopdex review --answer`"
        );
    } else if let Some(later) = backlog.tasks().iter().find(replaces_it) {
        let later = &later.id;
        refuse!(
            "task {later} has superseded task {id} and its verify commands; revise task {later}"
        );
    }
    Ok(format!("{}, which revises task {id}", add(backlog, &[follow_up(task, text)])?))
}

/// Approves all of these drafts, or says what is wrong with which of them.
fn approve(project: &Project, backlog: &mut Backlog, ids: &[String]) -> Result<String> {
    let is_draft = |id: &&String| backlog.task(id).is_some_and(|task| task.status == Status::Draft);
    let drafts: Vec<_> = ids.iter().filter(is_draft).cloned().collect();
    if drafts.is_empty() {
        return Ok("there was no draft to approve".into());
    }
    backlog.set_statuses(&drafts, Status::Pending)?;
    let asked: HashSet<_> = drafts.iter().collect();
    let mut errors = project.errors_in(backlog);
    errors.retain(|error| error.task.as_ref().is_some_and(|id| asked.contains(id)));
    if errors.is_empty() {
        Ok(format!("approved {}", some_of(&drafts)))
    } else {
        Err(Problems(errors).into())
    }
}

fn answer_and_reopen(
    backlog: &mut Backlog,
    task: &Task,
    history: &History,
    text: &str,
) -> Result<Event> {
    let asked = history.block(&task.id).map(|block| &block.reason);
    let asked = asked.or(task.blocked.as_ref().map(|record| &record.reason));
    let (label, reply) = match history.is_blocked_by_failure(&task.id) {
        true => ("Rejected", "Advice"),
        false => ("Question", "Answer"),
    };
    let asked =
        asked.map(|reason| format!("{label}: {}\n", loopdex_secrets::one_line(reason, 500)));
    let notes = format!("{}\n\n{}{reply}: {text}", task.notes, asked.unwrap_or_default());
    backlog.update(&task.id, &Task { notes, ..task.clone() }.normalized())?;
    if task.status == Status::Blocked {
        backlog.set_status(&task.id, Status::Pending)?;
    }
    Ok(Event::Marked { task: task.id.clone(), status: Status::Pending })
}

pub(super) fn refuse_new_errors(
    project: &Project,
    before: &Backlog,
    after: &Backlog,
) -> Result<()> {
    let Err(Problems(mut errors)) = project.lint_errors(after) else { return Ok(()) };
    let old = project.errors_in(before);
    let old: HashSet<_> = old.iter().map(|error| (&error.task, &error.message)).collect();
    errors.retain(|error| !old.contains(&(&error.task, &error.message)));
    // Line numbers are dropped, since they refer to a backlog that is never written.
    for error in &mut errors {
        let place = error.task.as_ref().map(|id| format!("task {id}")).unwrap_or_default();
        *error = Diagnostic {
            task: error.task.take(),
            ..Diagnostic::error(&place, &error.message, &error.hint)
        };
    }
    if errors.is_empty() { Ok(()) } else { Err(Problems(errors).into()) }
}
