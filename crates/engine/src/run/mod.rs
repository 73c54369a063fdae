//! A run: preflight, attempts until something says stop, then the final pass and the report.

mod first_try;
pub(crate) mod preflight;
mod publish;
mod pull_request;

use std::collections::HashSet;

use loopdex_backlog::Status;
use loopdex_journal::{AcceptanceState, Event, Outcome, RunEnd, StopReason};
use loopdex_process::Cancel;

use crate::coordinator::{Coordinator, Notifier};
use crate::exports::{self, Deliveries};
use crate::halt::{Flow, Halt, Stop};
use crate::options::Selection;
use crate::records::Records;
use crate::rules::ending::exit_code;
use crate::{Observer, Project, Result, RunOptions};

impl Project {
    /// Works through the backlog. An error means that the run could not start; whatever ends it
    /// later is in the result.
    pub fn run(
        &self,
        options: &RunOptions,
        observer: &dyn Observer,
        cancel: &Cancel,
    ) -> Result<RunEnd> {
        let mut notifier = Notifier::new(self);
        let result = preflight::check_options(self, options, observer).and_then(|()| {
            Coordinator::with(self, options, observer, cancel, |coordinator| {
                conduct(coordinator, &mut notifier)
            })
        });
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

fn conduct(coordinator: &mut Coordinator, notifier: &mut Notifier) -> Result<RunEnd> {
    let (context, options) = (coordinator.context, coordinator.context.options);
    preflight::load_tasks(context, &mut coordinator.records)?;
    if context.settings.iterations == Some(0) && options.publishes() {
        return publish::only(coordinator);
    }
    if let Some(folder) = &options.export {
        exports::prepare_export(context, folder)?;
    }
    let deliveries = Deliveries::read(context)?;
    let selection = match &deliveries {
        _ if options.acceptance => Selection::only(std::iter::empty()),
        Some(deliveries) => deliveries.selection(),
        None => Selection::named(&options.tasks),
    };
    let start = preflight::preflight(coordinator, &selection)?;
    coordinator.records.record(Event::RunStarted(start))?;
    let stop = work(coordinator, &selection, deliveries, notifier).unwrap_or_else(Halt::into_stop);
    close(coordinator, &selection, stop, notifier)
}

fn work(
    coordinator: &mut Coordinator,
    selection: &Selection,
    deliveries: Option<Deliveries>,
    notifier: &mut Notifier,
) -> Flow<Stop> {
    let context = coordinator.context;
    if context.options.acceptance {
        coordinator.accept()?;
        return Ok(Stop::new(StopReason::Done, ""));
    }
    let passes = deliveries.map(|given| given.merge_journals(context, &mut coordinator.records));
    let stop = coordinator.work_through(selection, passes.transpose()?, notifier)?;
    // After an error an attempt may be open, which is for recovery to settle.
    if stop.reason == StopReason::Error || context.cancel.is_cancelled() {
        return Ok(stop);
    }
    let stop = meet_spec(coordinator, selection, stop, notifier).unwrap_or_else(Halt::into_stop);
    if !coordinator.records.journal.open_attempts().is_empty() || context.cancel.is_cancelled() {
        return Ok(stop);
    }
    match coordinator.final_pass()? {
        Some(late) if matches!(stop.reason, StopReason::Done | StopReason::Deadline) => Ok(late),
        Some(late) => Ok(Stop { message: format!("{}\n{}", stop.message, late.message), ..stop }),
        None => Ok(stop),
    }
}

/// Rounds of acceptance, with the tasks that they bring in between. Those of the last round are
/// left for the next run, so that a run ends on a verdict.
fn meet_spec(
    coordinator: &mut Coordinator,
    selection: &Selection,
    mut stop: Stop,
    notifier: &mut Notifier,
) -> Flow<Stop> {
    let (settings, options) = (coordinator.context.settings, coordinator.context.options);
    let may_call =
        options.is_whole() && options.deliveries.is_empty() && settings.iterations != Some(0);
    for rounds_left in (0..settings.acceptance_rounds).rev().filter(|_| may_call) {
        let is_out_of_work = matches!(stop.reason, StopReason::Done | StopReason::Blocked);
        if !(is_out_of_work
            && coordinator.owes_acceptance()
            && coordinator.accept()?
            && rounds_left > 0)
        {
            break;
        }
        stop = coordinator.work_through(selection, None, notifier)?;
    }
    Ok(stop)
}

/// Hands the work on, and writes the end of the run and its report.
fn close(
    coordinator: &mut Coordinator,
    selection: &Selection,
    mut stop: Stop,
    notifier: &mut Notifier,
) -> Result<RunEnd> {
    let context = coordinator.context;
    let acceptance = coordinator.records.acceptance().filter(|_| context.options.is_whole());
    let shortfall = acceptance.and_then(|view| match view.state {
        AcceptanceState::Rejected => Some("the work does not meet the spec yet"),
        AcceptanceState::Unconfirmed => Some("the work is not shown to meet the spec"),
        AcceptanceState::Accepted | AcceptanceState::Pending => None,
    });
    if let (Some(message), StopReason::Done) = (shortfall, stop.reason) {
        stop.message = message.into();
    }
    let exit =
        exit_code(stop.reason, shortfall.is_some() || is_troubled(&coordinator.records, selection));
    let mut end =
        RunEnd { reason: stop.reason, message: stop.message, resume_at: stop.resume_at, exit };
    // Before the blocks are committed, so that a bundle holds one commit.
    if let Some(folder) = &context.options.export {
        add_failure(&mut end, exports::export(context, coordinator.records.history(), folder));
    }
    if context.options.publishes() && !context.cancel.is_cancelled() {
        let published = publish::publish(coordinator, Some(&end));
        add_failure(&mut end, published);
    }
    let records = &mut coordinator.records;
    records.record(Event::RunEnded(end.clone()))?;
    let report = records.report();
    records.journal.write("report.md", &report.markdown())?;
    notifier.ended(&end, &report.headline());
    notifier.finish().into_iter().try_for_each(|failure| records.note(None, failure))?;
    Ok(end)
}

/// Work that was not handed on makes the run an error, whatever else ended it.
fn add_failure(end: &mut RunEnd, result: Result<()>) {
    if let Err(error) = result {
        end.message = format!("{error}\nbefore that: {}", end.message);
        (end.reason, end.exit) = (StopReason::Error, exit_code(StopReason::Error, true));
    }
}

/// Whether the run leaves something wrong behind.
fn is_troubled(records: &Records, selection: &Selection) -> bool {
    let history = records.history();
    let Some(run) = history.last_run() else { return false };
    let board = records.board();
    let open: HashSet<_> = board.with(Status::Pending).map(|task| &task.id).collect();
    let mut seen = HashSet::new();
    let judged = history
        .among(&run.attempts)
        .rev()
        .filter(|attempt| !matches!(attempt.outcome, Some(Outcome::Interrupted { .. })));
    let latest = judged.filter(|attempt| seen.insert(&attempt.start.task));
    let mut unsettled = latest.filter(|attempt| open.contains(&attempt.start.task));
    !run.faults.is_empty()
        || board.with(Status::Blocked).any(|task| selection.has(task))
        || unsettled
            .any(|last| matches!(last.outcome, Some(Outcome::Failed(_) | Outcome::Held { .. })))
}
