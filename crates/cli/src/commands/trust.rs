//! `loopdex trust`.

use anyhow::bail;

use crate::args::Global;
use crate::exit::{Exit, OK};
use crate::input;
use crate::output::{self, Line, Tone, count, revealed};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Consent without being asked
    #[arg(short, long)]
    yes: bool,
    /// Withdraw the consent
    #[arg(long, conflicts_with = "yes")]
    revoke: bool,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let project = global.open()?;
        if self.revoke {
            project.trust(None)?;
            output::say("Agents no longer load this repository's configuration.");
            return Ok(OK);
        }
        let state = project.trust_state()?;
        if state.files.is_empty() {
            output::say("This repository has no agent configuration that runs code.");
            return Ok(OK);
        }
        for (name, bytes) in &state.files {
            let text = Line::each(Tone::Plain, &revealed(&String::from_utf8_lossy(bytes)));
            output::print([Line::new().bold(revealed(name))]);
            output::print(text.into_iter().map(|line| Line::new().dim("| ").join(line)));
            output::say("\n");
        }
        let files = count(state.files.len(), "file");
        if state.trusted {
            output::say(&format!("You already trust this ({files}); `--revoke` withdraws that."));
            return Ok(OK);
        }
        output::say("This configuration can run programs as you, in every agent call.");
        if !self.yes && !input::confirm("Let agents load it?") {
            bail!("nothing was trusted; to consent, answer `y` or pass `--yes`");
        }
        // The hash of what was shown, so that an edit made meanwhile is not covered.
        project.trust(Some(&state.hash))?;
        output::say(&format!("Trusted {files}. Any edit withdraws the consent."));
        Ok(OK)
    }
}
