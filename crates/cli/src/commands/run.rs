//! `loopdex run`.

use std::path::PathBuf;

use jiff::Timestamp;
use loopdex_engine::{Goal, Project, RunOptions};
use loopdex_process::Backend;
use loopdex_report::Report;
use loopdex_settings::{OnLimit, Overrides, RiskMode, Until, parse_backend};

use super::{dry_run, report};
use crate::args::{AgentFlags, Global, absolute, split_globs};
use crate::exit::{Exit, FAULT};
use crate::output::{self, Line, Tone};
use crate::signals;
use crate::view::{self, View};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Run only this task; repeatable
    #[arg(long = "task", value_name = "ID")]
    tasks: Vec<String>,
    /// Run this one task, with no backlog
    #[arg(long, value_name = "TEXT", conflicts_with = "tasks")]
    goal: Option<String>,
    /// A command that verifies the goal; repeatable
    #[arg(long, value_name = "CMD", requires = "goal", conflicts_with = "tasks")]
    verify: Vec<String>,
    /// A path, folder or glob that the goal may change; repeatable
    #[arg(long, value_name = "GLOB", requires = "goal", conflicts_with = "tasks")]
    files: Vec<String>,
    /// Show the order and the exact commands, and call nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the journal's events, one a line, and nothing else
    #[arg(long)]
    json: bool,

    #[command(flatten, next_help_heading = "Agents")]
    agent: AgentFlags,
    /// unattended; safe, without the agent's bypass flags; or ask, before commands and commits
    #[arg(long, value_name = "MODE")]
    risk_mode: Option<RiskMode>,
    /// auto, off, landlock, bwrap, seatbelt, docker or podman
    #[arg(long, value_name = "BACKEND", value_parser = parse_backend)]
    sandbox: Option<Backend>,
    /// Work on this many tasks at a time, each in a workspace
    #[arg(short, long, value_name = "N")]
    jobs: Option<usize>,
    /// At a provider's limit: wait for its reset, or exit
    #[arg(long, value_name = "wait|exit")]
    on_limit: Option<OnLimit>,

    #[command(flatten, next_help_heading = "Caps")]
    caps: Caps,
    #[command(flatten, next_help_heading = "Git")]
    git: Git,
}

#[derive(Debug, clap::Args)]
struct Caps {
    /// Stop after this many attempts; with 0, only push
    #[arg(short, long, value_name = "N")]
    iterations: Option<u32>,
    /// Start no agent call after this time (07:00) or duration (6h)
    #[arg(long, value_name = "TIME|DURATION")]
    until: Option<Until>,
    /// Start no agent call once this many dollars are spent
    #[arg(long, value_name = "DOLLARS")]
    budget_usd: Option<f64>,
    /// Start no agent call once this many tokens are used
    #[arg(long, value_name = "N")]
    budget_tokens: Option<u64>,
}

#[derive(Debug, clap::Args)]
struct Git {
    /// Leave work that passed uncommitted
    #[arg(long, conflicts_with_all = ["push", "pr"])]
    no_commit: bool,
    /// Start despite uncommitted edits, which stay out of the tasks' commits
    #[arg(long)]
    allow_dirty: bool,
    /// Start although the project's checks fail
    #[arg(long)]
    allow_red_checks: bool,
    /// Like --allow-dirty; with --no-commit, leave the work in a worktree beside the checkout
    #[arg(long)]
    worktree: bool,
    #[command(flatten)]
    destination: Destination,
    /// Write the evidence, and a bundle of the work, to this folder for `loopdex land`
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
}

/// Where commits go.
#[derive(Debug, clap::Args)]
pub(super) struct Destination {
    /// Commit on this branch, made if need be, and change only the backlog in the checkout
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Push the branch at the end, never with force
    #[arg(long)]
    push: bool,
    /// Push, and open or update one pull request through `gh`
    #[arg(long)]
    pr: bool,
}

impl Destination {
    pub(super) fn options(self) -> RunOptions {
        let Self { branch, push, pr } = self;
        RunOptions { branch, push: push || pr, pr, ..RunOptions::default() }
    }
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let Self { caps, git, .. } = self;
        let project = global.open_with(&Overrides {
            risk_mode: self.risk_mode,
            sandbox: self.sandbox,
            on_limit: self.on_limit,
            jobs: self.jobs,
            iterations: caps.iterations,
            until: caps.until,
            budget_usd: caps.budget_usd,
            budget_tokens: caps.budget_tokens,
            commit: git.no_commit.then_some(false),
            allow_dirty: git.allow_dirty.then_some(true),
            ..self.agent.overrides()
        })?;
        let files = split_globs(&self.files);
        let options = RunOptions {
            tasks: self.tasks,
            goal: self.goal.map(|text| Goal { text, verify: self.verify, files }),
            allow_red_checks: git.allow_red_checks,
            worktree: git.worktree,
            export: git.export.as_deref().map(absolute),
            ..git.destination.options()
        };
        match self.dry_run {
            true => dry_run::print(&project.dry_run(&options)?, self.json),
            false => work(global, &project, &options, self.json),
        }
    }
}

/// Runs the engine in view of the user, and ends with the summary.
pub(super) fn work(global: &Global, project: &Project, options: &RunOptions, json: bool) -> Exit {
    let cancel = signals::watch()?;
    let view = View::of_run(global, &cancel, json);
    let end = project.run(options, &view, &cancel)?;
    let is_log = view.is_log();
    drop(view);
    // Whoever reads only stderr still learns why the run could not go on.
    if end.exit > FAULT {
        output::error(&end.message);
    }
    if !json {
        let only_pushed = project.settings().iterations == Some(0);
        let gather = if options.goal.is_some() { report::of_goal } else { report::gather };
        // The run's result stands even if someone has broken the backlog since.
        let report = (!only_pushed).then(|| gather(project).ok()).flatten();
        // With no work to tell of, the error has said it all.
        if end.exit > FAULT && report.as_ref().is_none_or(Report::is_idle) {
            return Ok(end.exit);
        }
        let text = report.map_or(end.message, |report| report.text());
        if is_log {
            view::log(Timestamp::now(), summary(&text, usize::MAX).filter(|line| line.width() > 0));
        } else {
            output::print(summary(&text, output::width()));
        }
    }
    Ok(end.exit)
}

fn summary(text: &str, columns: usize) -> impl Iterator<Item = Line> {
    let text = output::clean(text);
    let mut lines = vec![Line::new()];
    for (index, line) in text.lines().enumerate() {
        let words = line.trim_start();
        let indent = line.len() - words.len();
        let tone = match words {
            _ if index == 0 => Tone::Bold,
            "Before you use it" | "Acceptance" | "Needs you" | "Landed" => Tone::Bold,
            _ if words.starts_with("Next: ") || words.starts_with("$ ") => Tone::Accent,
            _ if words.starts_with("| ") => Tone::Dim,
            _ => Tone::Plain,
        };
        // A break would keep a command from being pasted.
        let room = if tone == Tone::Accent { usize::MAX } else { columns.saturating_sub(indent) };
        let rows = output::wrap(tone, &format!("{words}\n"), room);
        lines.extend(rows.into_iter().map(|row| row.indent(indent)));
    }
    lines.into_iter()
}
