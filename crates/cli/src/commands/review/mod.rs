//! `loopdex review`: by flags here, and task by task in `walk`.

mod editor;
mod walk;

use std::collections::HashSet;

use loopdex_backlog::Status;
use loopdex_engine::{Error, Project, Steer};

use crate::args::Global;
use crate::exit::{Exit, OK, REFUSED};
use crate::output::{self, Stream, count};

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
    /// Put an answer in a blocked task's notes, and reopen it; repeatable
    #[arg(long, num_args = 2, value_names = ["ID", "TEXT"], allow_hyphen_values = true)]
    answer: Vec<String>,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let project = global.open()?;
        let answers = self.answer.as_chunks().0.iter().cloned();
        let steers: Vec<_> = (self.drop.into_iter().map(Steer::Drop))
            .chain(self.accept.into_iter().map(Steer::Accept))
            .chain(answers.map(|[id, text]| Steer::Answer { id, text }))
            .collect();
        if steers.is_empty() && self.approve.is_empty() && !self.approve_all {
            return walk::walk(global, &project);
        }
        for steer in steers {
            output::say(&project.steer(steer)?);
        }
        if !self.approve.is_empty() {
            approve(&project, self.approve)?;
        }
        if self.approve_all { approve_all(&project) } else { Ok(OK) }
    }
}

/// A script's approval gets the warnings that a person would have seen.
fn approve(project: &Project, ids: Vec<String>) -> Result<(), Error> {
    let backlog = project.backlog()?;
    let done = project.steer(Steer::Approve(ids.clone()))?;
    for task in ids.iter().filter_map(|id| backlog.task(id)) {
        for warning in project.concerns(&backlog, task).warnings {
            output::warning(&format!("task {}: {warning}", task.id));
        }
    }
    output::say(&done);
    Ok(())
}

fn approve_all(project: &Project) -> Exit {
    let backlog = project.backlog()?;
    let drafts = backlog.tasks().iter().filter(|task| task.status == Status::Draft);
    let mut ids: Vec<_> = drafts.map(|task| task.id.clone()).collect();
    if ids.is_empty() {
        output::say("There are no drafts.");
        return Ok(OK);
    }
    let problems = match approve(project, ids.clone()) {
        Err(Error::Problems(problems)) => problems.0,
        other => return Ok(other.map(|()| OK)?),
    };
    Stream::Err.lines(output::diagnostics(&problems));
    let faulty: HashSet<_> = problems.iter().filter_map(|problem| problem.task.as_ref()).collect();
    let all = ids.len();
    ids.retain(|id| !faulty.is_empty() && !faulty.contains(id));
    let refused = count(all - ids.len(), "draft");
    if !ids.is_empty() {
        approve(project, ids)?;
    }
    output::error(&format!("{refused} could not be approved; mend the errors above"));
    Ok(REFUSED)
}
