//! `loopdex undo`.

use crate::args::Global;
use crate::exit::{Exit, OK};
use crate::output::{self, short_hash};
use crate::signals;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The task [default: the last that landed]
    id: Option<String>,
    /// Why; it goes into the revert's message, and into the task's notes for the next attempt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        // A signal waits until the revert is whole.
        signals::watch()?;
        let reason = self.reason.unwrap_or_default();
        let undone = global.open()?.undo(self.id.as_deref(), &reason)?;
        let (commit, revert) = (short_hash(&undone.commit), short_hash(&undone.revert));
        let place = undone.branch.map(|name| format!(" on the branch {name}")).unwrap_or_default();
        let task = undone.task;
        output::say(&format!("Task {task} is open again: {revert} reverts {commit}{place}."));
        undone.notes.iter().for_each(|note| output::say(note));
        Ok(OK)
    }
}
