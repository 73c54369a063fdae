//! `loopdex restore`.

use crate::args::Global;
use crate::exit::{Exit, OK};
use crate::output::{self, Tone, count, field};
use crate::signals;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The attempt, such as loop-3
    #[arg(value_name = "loop-N", value_parser = parse_attempt)]
    attempt: u64,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        // A signal waits until the files are whole.
        signals::watch()?;
        let done = global.open()?.restore(self.attempt)?;
        let files = count(done.restored.len(), "file");
        output::say(&format!("Restored {files} from loop-{}.", self.attempt));
        output::print(field("restored", Tone::Plain, &done.restored));
        output::print(field("newer, kept", Tone::Warn, &done.skipped));
        done.notes.iter().for_each(|note| output::say(note));
        Ok(OK)
    }
}

pub(super) fn parse_attempt(text: &str) -> Result<u64, &'static str> {
    let number = text.trim().trim_end_matches('/').trim_start_matches("loop-");
    number.parse().map_err(|_| "write it like loop-3; `loopdex show ID` lists a task's attempts")
}
