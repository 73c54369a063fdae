//! `loopdex check`.

mod github;
mod progress;

use loopdex_engine::CheckOptions;
use loopdex_journal::Probes;
use loopdex_report::Checked;
use serde_json::json;

use self::progress::Progress;
use crate::args::{AgentFlags, Global};
use crate::exit::{Exit, FAULT, OK};
use crate::output::{self, Line, Tone};
use crate::signals;

/// What fits on a screen beside the verdict.
const MOST_CONCERNS: usize = 8;
const MOST_OUTPUT_LINES: usize = 20;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The branch or commit to compare with [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// A command that runs the change's tests; may be repeated [default: the project's checks]
    #[arg(long, value_name = "CMD")]
    verify: Vec<String>,
    /// What the change is to do; an agent then reads it as the critic
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    goal: Option<String>,
    /// Allow edits to this test file, whose tests already fail on the base; may be repeated
    #[arg(long, value_name = "FILE")]
    allow: Vec<String>,
    /// Exit with 1 on a concern too
    #[arg(long)]
    strict: bool,
    /// Judge the files even if nothing has changed since the last check
    #[arg(long)]
    again: bool,
    /// Print the verdict as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    agent: AgentFlags,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let Self { base, verify, goal, allow, strict, again, json, agent } = self;
        let (options, cancel) =
            (CheckOptions { base, verify, goal, allow, again }, signals::watch()?);
        let progress = Progress::new(global, &cancel);
        let (location, flags) = (global.location(), agent.overrides());
        let checked = loopdex_engine::check(&location, &flags, &options, &progress, &cancel)?;
        drop(progress);
        let passes = checked.failure.is_none() && (!strict || checked.concerns.is_empty());
        if json {
            let probes = checked.probes.clone();
            output::json(&json!({
                "verdict": if passes { "pass" } else { "fail" },
                "reason": checked.failure.as_ref().map_or(checked.headline(), |failure| failure.reason.clone()),
                "proof": checked.proof,
                "probes": probes.map(|probes| Probes { survivors: Vec::new(), ..probes }),
                "concerns": Vec::from_iter(checked.concerns.iter().map(|concern| &concern.text)),
            }))?;
        } else {
            output::print(screenful(&checked));
        }
        github::publish(&checked);
        Ok(if passes { OK } else { FAULT })
    }
}

fn screenful(checked: &Checked) -> Vec<Line> {
    let (tone, mark) = match &checked.failure {
        Some(_) => (Tone::Bad, "✗ "),
        None if checked.concerns.is_empty() => (Tone::Good, "✓ "),
        None => (Tone::Warn, "✓ "),
    };
    let paragraph = |tone, mark, text: &str| {
        let rows = output::wrap(Tone::Plain, text, output::width() - 2);
        output::beside(Line::new().add(tone, mark), 2, rows)
    };
    let mut lines = paragraph(tone, mark, &checked.headline());
    if let Some(failure) = &checked.failure {
        let excerpt: Vec<_> = failure.excerpt.iter().flat_map(|text| text.lines()).collect();
        let last = &excerpt[excerpt.len().saturating_sub(MOST_OUTPUT_LINES)..];
        lines.extend(last.iter().map(|line| Line::new().dim(format!("  │ {line}"))));
        lines.extend(failure.hint.iter().flat_map(|hint| paragraph(Tone::Plain, "  ", hint)));
    }
    for concern in checked.concerns.iter().take(MOST_CONCERNS) {
        lines.push(Line::new());
        lines.extend(paragraph(Tone::Warn, "! ", &concern.text));
        let text = loopdex_secrets::one_line(&concern.text, concern.text.len());
        let is_quoted = concern.code.as_ref().is_some_and(|code| text.contains(code));
        let place = concern.place().filter(|_| !is_quoted);
        lines.extend(place.map(|place| Line::new().accent(format!("  │ {place}"))));
    }
    let more = checked.concerns.len().saturating_sub(MOST_CONCERNS);
    lines.extend((more > 0).then(|| Line::new().plain(format!("  and {more} more, in `--json`"))));
    lines.push(Line::new());
    let mut facts = checked.facts();
    if checked.is_recalled {
        facts.push("Nothing has changed since the last check, so this is its verdict; `--again` checks anew.".into());
    }
    if checked.failure.is_some() {
        facts.push(format!("The commands' output is in {}", checked.evidence));
    }
    lines.extend(facts.iter().flat_map(|fact| Line::each(Tone::Dim, fact)));
    lines
}
