//! `loopdex doctor`.

use loopdex_engine::{Check, Health};
use serde_json::json;

use crate::args::{AgentFlags, Global};
use crate::exit::{Exit, OK, REFUSED};
use crate::output::{self, Line, Tone, beside, count, wrap};
use crate::signals;
use crate::view::View;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Also run the checks in a copy of the project, to show that they test that copy's code
    #[arg(long)]
    worktree: bool,
    #[command(flatten)]
    agent: AgentFlags,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let mut checks = loopdex_engine::doctor(&global.location(), &self.agent.overrides());
        if self.worktree
            && let Ok(project) = global.open_with(&self.agent.overrides())
        {
            let cancel = signals::watch()?;
            checks.extend(
                project.try_worktree(&View::new(global, &cancel, "Trying a workspace"), &cancel),
            );
        }
        let failed = checks.iter().filter(|check| check.health == Health::Failed).count();
        if self.json {
            output::json(&json!({"version": 1, "ok": failed == 0, "checks": checks}))?;
        } else {
            let names = checks.iter().map(|check| check.name.chars().count());
            let column = names.max().unwrap_or(0).min(20) + 4;
            output::print(checks.iter().flat_map(|check| rows(check, column)));
            output::say(&match failed {
                0 => "\nNo check failed.".to_owned(),
                _ => format!("\n{} failed.", count(failed, "check")),
            });
        }
        Ok(if failed == 0 { OK } else { REFUSED })
    }
}

fn rows(check: &Check, column: usize) -> Vec<Line> {
    let (tone, mark) = match check.health {
        Health::Ok => (Tone::Good, "✓"),
        Health::Warning => (Tone::Warn, "!"),
        Health::Failed => (Tone::Bad, "✗"),
    };
    let room = output::width().saturating_sub(column);
    let mut rows = wrap(Tone::Plain, &format!("{}\n", check.detail.trim_end()), room);
    if let Some(remedy) = &check.remedy {
        rows.extend(wrap(Tone::Accent, &format!("fix: {remedy}"), room));
    }
    let name = Line::new().add(tone, mark).bold(format!(" {} ", check.name));
    beside(name, column, rows)
}
