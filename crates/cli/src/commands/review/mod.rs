//! `loopdex review`: by flags here, and task by task in `walk`.

mod editor;
mod walk;

use std::collections::HashSet;

use anyhow::ensure;
use loopdex_backlog::{Status, Task};
use loopdex_engine::{Error, Project, Steer};

use crate::args::Global;
use crate::exit::{self, Exit, OK};
use crate::output;

#[derive(Debug, clap::Args)]
#[command(after_long_help = "\
Without flags, it shows each task that needs you and takes one key. From a pipe it takes one answer \
a line: the word, or its first letter. With no answers it only lists.")]
pub(crate) struct Args {
    /// Approve this draft; repeatable
    #[arg(long, value_name = "ID")]
    approve: Vec<String>,
    /// Approve every draft that has no lint error
    #[arg(long, conflicts_with = "approve")]
    approve_all: bool,
    /// Remove this task from the backlog; repeatable
    #[arg(long, value_name = "ID")]
    drop: Vec<String>,
    /// Apply this task's proposal; repeatable
    #[arg(long, value_name = "ID")]
    accept: Vec<String>,
    /// Turn this task's proposal down, and reopen it with that answer; repeatable
    #[arg(long, num_args = 2, value_names = ["ID", "TEXT"], allow_hyphen_values = true)]
    decline: Vec<String>,
    /// Put an answer in a blocked task's notes, and reopen it; repeatable
    #[arg(long, num_args = 2, value_names = ["ID", "TEXT"], allow_hyphen_values = true)]
    answer: Vec<String>,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let project = global.open()?;
        let answers = self.answer.as_chunks().0.iter().cloned();
        let declined = self.decline.as_chunks().0.iter().cloned();
        let steers: Vec<_> = (self.drop.into_iter().map(Steer::Drop))
            .chain(self.accept.into_iter().map(Steer::Accept))
            .chain(declined.map(|[id, text]| Steer::Decline { id, text }))
            .chain(answers.map(|[id, text]| Steer::Answer { id, text }))
            .collect();
        if steers.is_empty() && self.approve.is_empty() && !self.approve_all {
            return walk::walk(global, &project);
        }
        for steer in steers {
            output::say(&project.steer(steer)?);
        }
        match self.approve_all || !self.approve.is_empty() {
            true => approve(&project, self.approve),
            false => Ok(OK),
        }
    }
}

/// Approves these drafts, or all, with the warnings that a person would have seen.
fn approve(project: &Project, mut ids: Vec<String>) -> Exit {
    let backlog = project.backlog()?;
    let is_draft = |task: &&Task| task.status == Status::Draft;
    if ids.is_empty() {
        ids.extend(backlog.tasks().iter().filter(is_draft).map(|task| task.id.clone()));
    }
    let (code, said) = match project.steer(Steer::Approve(ids.clone())) {
        // One bad draft does not hold up the rest.
        Err(Error::Problems(problems)) => {
            let faulty: HashSet<_> =
                problems.0.iter().flat_map(|problem| problem.task.clone()).collect();
            ids.retain(|id| !faulty.contains(id));
            let code = exit::failure(&problems.into());
            if ids.is_empty() {
                return Ok(code);
            }
            (code, project.steer(Steer::Approve(ids.clone()))?)
        }
        other => (OK, other?),
    };
    for task in ids.iter().filter_map(|id| backlog.task(id)).filter(is_draft) {
        for warning in project.warnings_about(task) {
            output::warning(&format!("task {}: {warning}", task.id));
        }
    }
    output::say(&said);
    Ok(code)
}

/// An answer holds only for the task as it was shown.
fn require_unchanged(project: &Project, shown: &Task) -> anyhow::Result<()> {
    let is_unchanged = project.backlog()?.task(&shown.id) == Some(shown);
    ensure!(is_unchanged, "task {} changed while you were reading it; review it again", shown.id);
    Ok(())
}
