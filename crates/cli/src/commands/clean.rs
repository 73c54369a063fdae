//! `loopdex clean`.

use crate::args::Global;
use crate::exit::{Exit, OK};
use crate::output::{self, Tone, field};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Also remove worktrees with unsaved work, and expired checkpoints of crashes or of work that waits to land
    #[arg(long)]
    force: bool,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let cleaned = global.open()?.clean(self.force)?;
        if cleaned.removed.is_empty() {
            output::say("Nothing to remove.");
        }
        output::print(field("removed", Tone::Plain, &cleaned.removed));
        output::print(field("kept", Tone::Warn, &cleaned.kept));
        Ok(OK)
    }
}
