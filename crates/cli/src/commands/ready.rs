//! `loopdex ready`.

use crate::args::Global;
use crate::exit::{Exit, OK};
use crate::output::{self, Line};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print `{"task": [...]}`, which serves as a CI matrix, and not one id a line
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let ids = global.open()?.ready()?;
        match self.json {
            true => output::json(&serde_json::json!({ "task": ids }))?,
            false => output::print(ids.iter().map(|id| Line::new().plain(id))),
        }
        Ok(OK)
    }
}
