//! A run: preflight, attempts until something says stop, then the final pass and the report.

pub(crate) mod branch;
mod dispatch;
mod final_pass;
pub(crate) mod matrix;
mod notify;
pub(crate) mod preflight;
mod publish;
pub(crate) mod recover;
pub(crate) mod steward;
mod verdict;

use std::collections::HashSet;
use std::path::PathBuf;

use loopdex_backlog::{Status, Task};
use loopdex_journal::{Event, Outcome, Record, RunEnd, StopReason};
use loopdex_process::Cancel;
use loopdex_report::Report;
use loopdex_settings::Settings;

use self::dispatch::Dispatcher;
use self::matrix::Deliveries;
use self::notify::Notifier;
use crate::bench::Slot;
use crate::commands::doctor::worktree_hazards;
use crate::halt::{Flow, Halt, Stop};
use crate::ledger::Ledger;
use crate::rules::ending::exit_code;
use crate::session::Session;
use crate::{Observer, Project, Result};

/// What `run` is asked for, beyond the settings.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RunOptions {
    /// Only these tasks; empty for all.
    pub tasks: Vec<String>,
    /// One task, in place of the backlog.
    pub goal: Option<Goal>,
    /// Start even if `checks` fail.
    pub allow_red_checks: bool,
    /// Work in a managed worktree.
    pub worktree: bool,
    /// Land on this branch, and never write the checkout.
    pub branch: Option<String>,
    /// Push the branch at the end.
    pub push: bool,
    /// Push, and open or update a pull request.
    pub pr: bool,
    /// Write the evidence and the passes' bundles here.
    pub export: Option<PathBuf>,
    /// Land what these folders hold, and call no agent.
    pub deliveries: Vec<PathBuf>,
}

/// A task given on the command line.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Goal {
    /// What to do.
    pub text: String,
    /// Its verify commands.
    pub verify: Vec<String>,
    /// Its scope.
    pub files: Vec<String>,
}

impl RunOptions {
    pub(crate) fn in_worktrees(&self, settings: &Settings) -> bool {
        self.worktree || self.branch.is_some() || self.jobs(settings) > 1
    }

    pub(crate) fn jobs(&self, settings: &Settings) -> usize {
        if self.deliveries.is_empty() { settings.jobs.max(1) } else { 1 }
    }

    fn publishes(&self) -> bool {
        self.push || self.pr
    }
}

/// The tasks that a run is about.
#[derive(Debug, Default)]
pub(crate) struct Selection(Option<HashSet<String>>);

impl Selection {
    pub(crate) fn named(ids: &[String]) -> Self {
        Self((!ids.is_empty()).then(|| ids.iter().cloned().collect()))
    }

    pub(crate) fn has(&self, task: &Task) -> bool {
        self.0.as_ref().is_none_or(|ids| ids.contains(&task.id))
    }
}

impl Project {
    /// Works through the backlog. An error means that the run could not start; whatever ends it
    /// later is in the result.
    pub fn run(
        &self,
        options: &RunOptions,
        observer: &dyn Observer,
        cancel: &Cancel,
    ) -> Result<RunEnd> {
        let notifier = Notifier::new(self);
        let result = preflight::check_options(self, options, observer)
            .and_then(|()| Session::open(self, options, observer, cancel))
            .and_then(|session| conduct(&session, cancel, &notifier));
        // Nobody reads the error of a run that a timer started.
        if let Err(error) = &result
            && !observer.can_ask()
        {
            notifier.could_not_start(error);
            notifier.finish();
        }
        result
    }
}

fn conduct(session: &Session, cancel: &Cancel, notifier: &Notifier) -> Result<RunEnd> {
    let options = session.options;
    preflight::load_tasks(session)?;
    if session.settings.iterations == Some(0) && options.publishes() {
        return publish::only(session);
    }
    if let Some(folder) = &options.export {
        matrix::prepare_export(session, folder)?;
    }
    steward::attend(session, cancel, || {
        let deliveries = Deliveries::read(session)?;
        let selection = deliveries.selection().unwrap_or_else(|| Selection::named(&options.tasks));
        let (mut start, slot) = preflight::preflight(session, &selection)?;
        if session.in_worktrees() {
            start.warnings.extend(worktree_hazards(session.project.dir()));
        }
        session.record(Event::RunStarted(start))?;
        let stop = work(session, &selection, deliveries, slot, notifier);
        close(session, &selection, stop, notifier)
    })
}

fn work(
    session: &Session,
    selection: &Selection,
    deliveries: Deliveries,
    slot: Slot,
    notifier: &Notifier,
) -> Stop {
    let attempts = || -> Flow<Stop> {
        let bundles = deliveries.merge_journals(session)?;
        let (stop, slot) = Dispatcher::new(session, selection, bundles, slot, notifier)?.run();
        // After an error the workspace may be mid-attempt, which is for recovery to settle.
        let is_sound = stop.reason != StopReason::Error && !session.cancel.is_cancelled();
        if let Some(mut slot) = slot.filter(|_| is_sound) {
            final_pass::final_pass(session, &mut slot)?;
        }
        Ok(stop)
    };
    attempts().unwrap_or_else(Halt::into_stop)
}

/// Hands the work on, and writes the end of the run and its report.
fn close(
    session: &Session,
    selection: &Selection,
    stop: Stop,
    notifier: &Notifier,
) -> Result<RunEnd> {
    let exit = exit_code(stop.reason, is_troubled(&session.ledger.lock(), selection));
    let mut end =
        RunEnd { reason: stop.reason, message: stop.message, resume_at: stop.resume_at, exit };
    // Before the blocks are committed, so that a bundle holds one commit.
    if let Some(folder) = &session.options.export {
        add_failure(&mut end, matrix::export(session, folder));
    }
    if session.options.publishes() && !session.cancel.is_cancelled() {
        let published = publish::publish(session, Some(&end));
        add_failure(&mut end, published);
    }
    let mut ledger = session.ledger.lock();
    ledger.record(Event::RunEnded(end.clone()))?;
    let report = report(&ledger, None);
    ledger.journal.write("report.md", &report.markdown())?;
    drop(ledger);
    notifier.ended(&end, &report.headline());
    notifier.finish().into_iter().try_for_each(|failure| session.note(failure))?;
    Ok(end)
}

/// Work that was not handed on makes the run an error, whatever else ended it.
fn add_failure(end: &mut RunEnd, result: Result<()>) {
    if let Err(error) = result {
        end.message = format!("{error}\nbefore that: {}", end.message);
        (end.reason, end.exit) = (StopReason::Error, exit_code(StopReason::Error, true));
    }
}

/// The latest run's report, or what it will be once `coming_end` is on record.
fn report(ledger: &Ledger, coming_end: Option<&RunEnd>) -> Report {
    let Some(end) = coming_end else { return Report::new(&ledger.overview(), ledger.history()) };
    let mut history = ledger.history().clone();
    history.apply(Record::now(Event::RunEnded(end.clone())));
    Report::new(&ledger.overview(), &history)
}

/// Whether the run leaves something wrong behind.
fn is_troubled(ledger: &Ledger, selection: &Selection) -> bool {
    let history = ledger.history();
    let Some(run) = history.last_run() else { return false };
    let board = ledger.board();
    let open: HashSet<_> = board.with(Status::Pending).map(|task| &task.id).collect();
    let mut seen = HashSet::new();
    let judged = history
        .among(&run.attempts)
        .rev()
        .filter(|it| !matches!(it.outcome, Some(Outcome::Interrupted { .. })));
    let mut latest =
        judged.filter(|it| seen.insert(&it.start.task) && open.contains(&it.start.task));
    !run.faults.is_empty()
        || board.with(Status::Blocked).any(|task| selection.has(task))
        || latest.any(|it| matches!(it.outcome, Some(Outcome::Failed(_) | Outcome::Held { .. })))
}
