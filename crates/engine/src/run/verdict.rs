//! What follows for a task once an attempt has ended.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use loopdex_backlog::{Proposal, Status, Task};
use loopdex_journal::{Block, Event, Evidence, Failure, Outcome, StopReason};

use super::matrix::Delivery;
use super::notify::Notifier;
use crate::Result;
use crate::error::some_of;
use crate::halt::Stop;
use crate::ledger::Ledger;
use crate::rules::ending::give_up;
use crate::session::Session;

pub(super) enum Consequence {
    Landed,
    Blocked,
    /// It waits for the user's edits to get out of its way.
    Held,
    Retry,
    /// It was cut short, and costs no iteration.
    Uncounted,
}

/// Blocks the task if the attempt's outcome calls for that.
pub(super) fn draw(
    session: &Session,
    ledger: &mut Ledger,
    number: u64,
    notifier: &Notifier,
) -> Result<Consequence> {
    if let Some(run) = ledger.history().last_run() {
        notifier.limited(&run.limits, |agent| session.providers.lock().is_out(agent));
    }
    let consequence = block_if_due(session, ledger, number)?;
    let block =
        ledger.history().attempt(number).and_then(|it| ledger.history().block(&it.start.task));
    if let (Consequence::Blocked, Some(block)) = (&consequence, block) {
        notifier.blocked(block);
    }
    Ok(consequence)
}

pub(super) fn block_if_due(
    session: &Session,
    ledger: &mut Ledger,
    number: u64,
) -> Result<Consequence> {
    let Some(attempt) = ledger.history().attempt(number) else { return Ok(Consequence::Uncounted) };
    let (task, hash) = (attempt.start.task.clone(), attempt.start.hash.clone());
    let (reason, proposal) = match &attempt.outcome {
        Some(Outcome::Passed(_)) => return Ok(Consequence::Landed),
        Some(Outcome::Held { .. }) => return Ok(Consequence::Held),
        Some(Outcome::Interrupted { .. }) | None => return Ok(Consequence::Uncounted),
        Some(Outcome::Parked { reason, proposal }) => (reason.clone(), proposal.clone()),
        Some(Outcome::Failed(_)) => {
            let failures = ledger.history().failures(&task, &hash);
            let escalates = session.tools.casting.escalates_after(failures.len());
            let Some(reason) = give_up(&failures, session.settings.max_attempts, escalates) else {
                return Ok(Consequence::Retry);
            };
            (reason, None)
        }
    };
    let is_parked = attempt.failure().is_none();
    let block = Block { task, hash, reason, attempt: Some(number), proposal };
    // The file comes first, since recovery only makes up for a block that is not on record.
    if is_parked {
        let (name, text) = proposal_file(&block, number);
        ledger.journal.write(&name, &text)?;
    }
    ledger.record(Event::Blocked(block))?;
    Ok(Consequence::Blocked)
}

/// A failure as the next attempt's agents hear of it.
pub(super) fn retell(failure: &Failure) -> String {
    let excerpt =
        failure.excerpt.as_deref().map(|text| loopdex_secrets::head_and_tail(text, 2_000));
    let parts = [Some(failure.reason.as_str()), failure.hint.as_deref(), excerpt.as_deref()];
    format!(
        "{}: {}",
        failure.step.name(),
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
    )
}

/// Why the run ends, if it leaves open work that it was not allowed to start again.
pub(super) fn leftovers(
    ledger: &Ledger,
    retired: &HashSet<String>,
    deliveries: Option<&HashMap<String, Delivery>>,
) -> Option<Stop> {
    let board = ledger.board();
    let open = || board.with(Status::Pending).map(|task| &task.id);
    let is_held = |id: &&String| retired.contains(*id) && ledger.history().pass(id).is_none();
    let held: Vec<_> = open().filter(is_held).collect();
    if !held.is_empty() {
        let message = format!("could not land: {}; `loopdex status` says why", some_of(&held));
        return Some(Stop::new(StopReason::Blocked, message));
    }
    let deliveries = deliveries?;
    let waiting: Vec<_> = open().filter(|id| deliveries.contains_key(*id)).collect();
    Some(if waiting.is_empty() {
        Stop::new(StopReason::Done, "every delivery has been dealt with")
    } else {
        Stop::new(
            StopReason::Blocked,
            format!("delivered before what they depend on: {}", some_of(&waiting)),
        )
    })
}

fn proposal_file(block: &Block, number: u64) -> (String, String) {
    let kind = block.proposal.as_ref().map_or("blocked", Proposal::kind);
    let id = block
        .task
        .chars()
        .take(50)
        .map(|c| if c.is_alphanumeric() || ".-".contains(c) { c } else { '_' });
    let name = format!("proposals/{kind}_loop_{number}_Task_{}.md", id.collect::<String>());
    let asked = match &block.proposal {
        None => String::new(),
        Some(Proposal::ScopeExpand { files }) => files.join("\n"),
        Some(Proposal::SplitTask { tasks } | Proposal::DependencyInsert { tasks }) => {
            tasks.iter().map(Task::to_yaml).collect()
        }
    };
    let mut text = format!("# {kind}: loop-{number}\n");
    // Indented, so that the agent's words stay text in a Markdown viewer.
    for (title, body) in [("Task", &block.task), ("Reason", &block.reason), ("Proposed", &asked)] {
        if !body.is_empty() {
            let _ = write!(text, "\n## {title}\n\n");
            body.lines().for_each(|line| text += &format!("    {line}\n"));
        }
    }
    let _ = write!(
        text,
        "\nDecide with `loopdex review`. The evidence is in {}.\n",
        Evidence::relative(number)
    );
    (name, text)
}
