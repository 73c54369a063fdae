//! `loopdex acceptance`.

use loopdex_engine::RunOptions;

use super::run::{Destination, work};
use crate::args::{AgentFlags, Global};
use crate::exit::Exit;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print the journal's events, one a line, and nothing else
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    agent: AgentFlags,
    #[command(flatten)]
    destination: Destination,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let project = global.open_with(&self.agent.overrides())?;
        let options = RunOptions { acceptance: true, ..self.destination.options() };
        work(global, &project, &options, self.json)
    }
}
