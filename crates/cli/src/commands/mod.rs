//! The top of the command line. The commands are one to a file.

mod acceptance;
mod audit;
mod check;
mod ci;
mod clean;
mod control;
mod dashboard;
mod demo;
mod doctor;
mod dry_run;
mod generate;
mod import;
mod init;
mod land;
mod lint;
mod ready;
mod report;
mod restore;
mod review;
mod run;
mod show;
mod status;
mod task;
mod trust;
mod undo;

use clap::{Parser, Subcommand};
use loopdex_engine::Steer;

use crate::args::Global;
use crate::exit::Exit;

pub(crate) const EXIT_CODES: &str = "\
Exit codes:
  0              Nothing is wrong: the work is done, or a cap was reached with none of the below
  1              A task is blocked, failed or held, or no longer passes; or the spec is not
                 shown to be met; or `check` rejects the change
  2              Stopped at a provider's limit or outage; the same command resumes
  3              Could not start or go on: usage, settings, lint, preflight, lock, login
  129, 130, 143  Interrupted by SIGHUP, SIGINT or SIGTERM, after a rollback";

/// Works through a backlog of coding tasks unattended, and commits only what it has verified
#[derive(Debug, Parser)]
#[command(name = "loopdex", bin_name = "loopdex", version, max_term_width = 100)]
#[command(after_help = "New here? `loopdex demo` shows a run and needs no login.")]
#[command(after_long_help = EXIT_CODES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) global: Global,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Watch a scripted agent work through a sample project; needs no login or network
    Demo(demo::Args),
    /// Judge what differs from the default branch, committed or not; needs no settings or agent
    Check(check::Args),
    /// Write loopdex.yaml, and draft a backlog from the planning documents
    Init(init::Args),
    /// Add another tool's tasks to the backlog, the open ones as drafts
    Import(import::Args),
    /// Approve, edit or drop drafts; accept proposals; answer blocked tasks
    Review(review::Args),
    /// Check the backlog, the settings and their commands; runs nothing
    Lint(lint::Args),
    /// Work through the backlog: each task becomes one verified commit, or nothing
    Run(Box<run::Args>),
    /// Check the branch against the spec now, and draft tasks for what is missing
    Acceptance(acceptance::Args),
    /// Show where every task stands, also during a run
    Status(status::Args),
    /// Show a task or an attempt, with its verdicts, command output and diff
    Show(show::Args),
    /// Print the report of the latest run, or of the whole branch
    Report(report::Args),
    /// Follow and steer runs in a browser, and review their work
    Dashboard(dashboard::Args),
    /// Add a task, or change a task's status, also during a run
    #[command(subcommand)]
    Task(task::Command),
    /// Let the run finish its attempts and start no more until `resume`
    Pause,
    /// Go on after `pause`
    Resume,
    /// End the run once its attempts are over
    Stop {
        /// Do not wait: roll the attempts back
        #[arg(long)]
        now: bool,
    },
    /// Ask for a change to a done task's work, as an approved follow-up task
    Revise {
        /// The done task, whose scope and verify commands the follow-up gets
        id: String,
        /// What is to change; its first line becomes the commit's subject
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Revert a landed task with a new commit, and reopen it
    Undo(undo::Args),
    /// Bring an attempt's saved files back, without overwriting newer edits
    Restore(restore::Args),
    /// Verify every landed task again, in a new workspace
    Audit(audit::Args),
    /// List the tasks that can run side by side now
    Ready(ready::Args),
    /// Check and commit the work that `run --export` delivered
    Land(land::Args),
    /// Set up nightly runs in CI
    #[command(subcommand)]
    Ci(ci::Command),
    /// Check the set-up, and say how to mend what is wrong
    Doctor(doctor::Args),
    /// Read the repository's agent configuration, and let agents load it
    Trust(trust::Args),
    /// Remove expired checkpoints, old evidence and the workspaces
    Clean(clean::Args),
    /// Print a shell's completion script
    Completions(generate::Completions),
    /// Print the manual page
    #[command(hide = true)]
    Man(generate::Man),
    /// Print a JSON Schema
    #[command(hide = true)]
    Schema(generate::Schema),
    /// Play one role of the demo's script
    #[command(hide = true)]
    DemoAgent(demo::agent::Args),
}

impl Command {
    pub(crate) fn run(self, global: &Global) -> Exit {
        match self {
            Self::Demo(args) => args.run(global),
            Self::Check(args) => args.run(global),
            Self::Init(args) => args.run(global),
            Self::Import(args) => args.run(global),
            Self::Review(args) => args.run(global),
            Self::Lint(args) => args.run(global),
            Self::Run(args) => args.run(global),
            Self::Acceptance(args) => args.run(global),
            Self::Status(args) => args.run(global),
            Self::Show(args) => args.run(global),
            Self::Report(args) => args.run(global),
            Self::Dashboard(args) => args.run(global),
            Self::Task(command) => command.run(global),
            Self::Pause => control::steer(global, Steer::Pause),
            Self::Resume => control::steer(global, Steer::Resume),
            Self::Stop { now } => control::steer(global, Steer::Stop { now }),
            Self::Revise { id, text } => control::steer(global, Steer::Revise { id, text }),
            Self::Undo(args) => args.run(global),
            Self::Restore(args) => args.run(global),
            Self::Audit(args) => args.run(global),
            Self::Ready(args) => args.run(global),
            Self::Land(args) => args.run(global),
            Self::Ci(command) => command.run(global),
            Self::Doctor(args) => args.run(global),
            Self::Trust(args) => args.run(global),
            Self::Clean(args) => args.run(global),
            Self::Completions(args) => args.run(),
            Self::Man(args) => args.run(),
            Self::Schema(args) => args.run(),
            Self::DemoAgent(args) => args.run(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use clap::CommandFactory;

    use super::*;

    fn parse(line: &str) -> Result<Cli, clap::Error> {
        Cli::try_parse_from(line.split(' '))
    }

    #[test]
    fn the_definitions_are_consistent() {
        Cli::command().debug_assert();
    }

    #[test]
    fn global_flags_go_before_or_after_the_command() {
        for line in ["loopdex -C app task skip 1", "loopdex task skip 1 --project=app"] {
            assert_eq!(parse(line).unwrap().global.location().project, Path::new("app"));
        }
    }

    #[test]
    fn the_flags_of_the_bash_loopdex_are_accepted() {
        for command in ["init", "run -i 3", "run --iterations 3", "status", "doctor"] {
            parse(&format!("loopdex {command} --project app --cli gemini")).unwrap();
        }
    }

    #[test]
    fn flags_that_contradict_each_other_are_refused() {
        for flags in ["--verify true", "--goal x --task 1", "--no-commit --push", "-i -1"] {
            assert!(parse(&format!("loopdex run {flags}")).is_err(), "{flags}");
        }
    }
}
