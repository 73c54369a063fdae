//! `loopdex undo`.

use crate::args::Global;
use crate::exit::{Exit, OK};
use crate::output::{self, short_hash};
use crate::signals;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The task [default: the last that landed]
    id: Option<String>,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        // A signal waits until the revert is whole.
        signals::watch()?;
        let undone = global.open()?.undo(self.id.as_deref())?;
        let (commit, revert) = (short_hash(&undone.commit), short_hash(&undone.revert));
        output::say(&format!("Task {} is open again: {revert} reverts {commit}.", undone.task));
        undone.notes.iter().for_each(|note| output::say(note));
        Ok(OK)
    }
}
