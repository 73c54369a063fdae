//! What follows for a task once an attempt has ended.

use std::fmt::Write;

use loopdex_backlog::{Proposal, Task};
use loopdex_journal::{Block, Event, Evidence, Outcome};

use super::Records;
use crate::Result;
use crate::context::Context;
use crate::rules::ending::give_up;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Consequence {
    Landed,
    /// It has failed too often.
    Blocked,
    /// It waits for an answer, or for consent.
    Parked,
    /// It waits for the user's edits to get out of its way.
    Held,
    Retry,
    /// It was cut short, and costs no iteration.
    Uncounted,
}

/// Blocks the task if the attempt's outcome calls for that.
pub(crate) fn block_if_due(
    context: &Context,
    records: &mut Records,
    number: u64,
) -> Result<Consequence> {
    let Some(attempt) = records.history().attempt(number) else {
        return Ok(Consequence::Uncounted);
    };
    let (task, hash) = (attempt.start.task.clone(), attempt.start.hash.clone());
    let (reason, proposal) = match &attempt.outcome {
        Some(Outcome::Passed(_)) => return Ok(Consequence::Landed),
        Some(Outcome::Held { .. }) => return Ok(Consequence::Held),
        Some(Outcome::Interrupted { .. }) | None => return Ok(Consequence::Uncounted),
        Some(Outcome::Parked { reason, proposal, .. }) => (reason.clone(), proposal.clone()),
        Some(Outcome::Failed(_)) => {
            let failures = records.history().failures(&task, &hash);
            let escalates = context.tools.lineups.escalates_after(failures.len());
            let Some(reason) = give_up(&failures, context.settings.max_attempts, escalates) else {
                return Ok(Consequence::Retry);
            };
            (reason, None)
        }
    };
    let is_parked = attempt.failure().is_none();
    let block = Block { task, hash, reason, attempt: Some(number), proposal };
    // The proposal is written first, since recovery redoes only a block that is not on record.
    if is_parked {
        let (name, text) = proposal_file(&block, number);
        records.journal.write(&name, &text)?;
    }
    records.record(Event::Blocked(block))?;
    Ok(if is_parked { Consequence::Parked } else { Consequence::Blocked })
}

fn proposal_file(block: &Block, number: u64) -> (String, String) {
    let kind = block.proposal.as_ref().map_or("blocked", Proposal::kind);
    let is_plain = |letter: char| letter.is_alphanumeric() || ".-".contains(letter);
    let id = block.task.chars().take(50).map(|letter| if is_plain(letter) { letter } else { '_' });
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
