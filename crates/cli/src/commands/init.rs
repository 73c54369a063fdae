//! `loopdex init`.

use std::path::PathBuf;

use loopdex_engine::{Authoring, Project, Starter};
use loopdex_process::Cancel;

use crate::args::{AgentFlags, Global};
use crate::exit::{Exit, OK};
use crate::output::{self, Line, Tone, count, field};
use crate::signals;
use crate::view::View;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A planning document to draft tasks from; repeatable [default: those found]
    #[arg(long, value_name = "DOC")]
    from: Vec<PathBuf>,
    /// Write only the settings, and call no agent
    #[arg(long, conflicts_with = "from")]
    no_generate: bool,
    #[command(flatten)]
    agent: AgentFlags,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let (flags, cancel) = (self.agent.overrides(), signals::watch()?);
        let project = global.open_with(&flags)?;
        let starter = project.write_settings(
            &View::new(global, &cancel, "Trying the project's commands"),
            &cancel,
        )?;
        match starter {
            Some(starter) => describe(&starter),
            None => output::say("The settings exist already, and stay as they are."),
        }
        let project = global.open_with(&flags)?;
        if self.no_generate || (self.from.is_empty() && !project.settings().generate_backlog) {
            output::next(
                "Add a task",
                &global.suggest(&["task", "add", "TITLE", "--verify", "CMD"]),
            );
            return Ok(OK);
        }
        let documents = self.from.iter().map(|path| global.find(path)).collect();
        draft(global, &project, &Authoring::FromDocuments(documents), &cancel)
    }
}

fn describe(starter: &Starter) {
    let name = starter.path.file_name().unwrap_or_default().display();
    let agent =
        starter.agent.as_deref().unwrap_or("none found; `loopdex doctor` says how to get one");
    output::print([Line::new().add(Tone::Good, "Wrote ").bold(name.to_string())]);
    output::print(field("agent", Tone::Plain, &[agent]));
    output::print(field("setup", Tone::Accent, &starter.setup));
    output::print(match starter.checks.is_empty() {
        true => field(
            "checks",
            Tone::Plain,
            &["none set, so each run infers them; give each task a `verify` command"],
        ),
        false => field("checks", Tone::Accent, &starter.checks),
    });
    let why = if starter.is_tried { "fails today" } else { "was not tried" };
    let red: Vec<_> =
        starter.not_green.iter().map(|command| format!("`{command}`, which {why}")).collect();
    output::print(field("left out", Tone::Warn, &red));
    output::print(field("warning", Tone::Warn, &starter.warnings));
}

/// Has the backlog author write or complete drafts, and says what came of it.
pub(super) fn draft(global: &Global, project: &Project, goal: &Authoring, cancel: &Cancel) -> Exit {
    let drafted = project.draft_backlog(goal, &View::new(global, cancel, "Drafting"), cancel)?;
    let verb = if matches!(goal, Authoring::CompleteDrafts) { "Completed" } else { "Drafted" };
    output::print([match drafted.tasks.len() {
        0 => Line::new().plain("The backlog author found nothing to add."),
        tasks => Line::new().add(Tone::Good, verb).bold(format!(" {}", count(tasks, "task"))),
    }]);
    output::print(field("from", Tone::Plain, &[drafted.documents.join(", ")]));
    output::print(field("tasks", Tone::Plain, &[drafted.tasks.join(", ")]));
    let spec = (!drafted.spec.is_empty()).then(|| {
        format!(
            "{}: no task may change it, and the finished work is checked against it",
            drafted.spec.join(", ")
        )
    });
    output::print(field("spec", Tone::Plain, spec.as_slice()));
    output::print(field("used", Tone::Plain, &[loopdex_report::spend_text(&drafted.spend)]));
    output::print(field("to mend", Tone::Warn, &drafted.problems));
    if !drafted.tasks.is_empty() {
        output::next("A draft never runs until you approve it", &global.suggest(&["review"]));
        output::say("Then commit your planning documents, the backlog and the settings.");
    }
    Ok(OK)
}
