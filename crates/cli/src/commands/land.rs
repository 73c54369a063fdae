//! `loopdex land`.

use std::path::PathBuf;

use loopdex_engine::RunOptions;

use super::run::{Destination, work};
use crate::args::{Global, absolute};
use crate::exit::Exit;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Folders that `run --export` wrote; they are not trusted
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    /// Print the journal's events, one a line, and nothing else
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let deliveries = self.folders.iter().map(|folder| absolute(folder)).collect();
        let options = RunOptions { deliveries, ..self.destination.options() };
        work(global, &global.open()?, &options, self.json)
    }
}
