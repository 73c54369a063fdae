//! `loopdex task`.

use clap::{ArgGroup, Subcommand};
use loopdex_backlog::{Status, Task};
use loopdex_engine::Steer;

use super::control::steer;
use crate::args::{Global, split_globs};
use crate::exit::{Exit, OK};

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Append a task to the backlog, which is made if there is none
    Add(Box<Add>),
    /// Reopen tasks, and forget their failures
    Retry(Ids),
    /// Set tasks aside; those that depend on them wait
    Skip(Ids),
    /// Mark tasks as done, without verifying them
    Done(Ids),
}

#[derive(Debug, clap::Args)]
pub(crate) struct Ids {
    /// The tasks' ids
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

#[derive(Debug, clap::Args)]
#[command(group = ArgGroup::new("name").required(true))]
pub(crate) struct Add {
    /// One line, which becomes the commit's subject
    #[arg(group = "name", value_name = "TITLE")]
    text: Option<String>,
    /// The title, as a flag
    #[arg(long, group = "name")]
    title: Option<String>,
    /// The task's id [default: the next free one]
    #[arg(long)]
    id: Option<String>,
    /// What to do and why
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
    /// A path, folder or glob that it may change; repeatable [default: the whole project]
    #[arg(long, value_name = "GLOB")]
    files: Vec<String>,
    /// A command that fails until the work is done; repeatable
    #[arg(long, value_name = "CMD")]
    verify: Vec<String>,
    /// Something for the critic to check; repeatable
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    criteria: Vec<String>,
    /// A task that must be done first; repeatable
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    depends: Vec<String>,
    /// Lower runs first
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    priority: Option<i64>,
    /// Add it as a draft, which does not run until it is approved
    #[arg(long)]
    draft: bool,
}

impl Command {
    pub(super) fn run(self, global: &Global) -> Exit {
        let (ids, status) = match self {
            Self::Add(flags) => return steer(global, Steer::Add(vec![flags.task()])),
            Self::Retry(Ids { ids }) => (ids, Status::Pending),
            Self::Skip(Ids { ids }) => (ids, Status::Skipped),
            Self::Done(Ids { ids }) => (ids, Status::Done),
        };
        for id in ids {
            steer(global, Steer::Mark { id, status })?;
        }
        Ok(OK)
    }
}

impl Add {
    fn task(self) -> Task {
        let task = Task {
            id: self.id.unwrap_or_default(),
            title: self.text.or(self.title).unwrap_or_default(),
            description: self.description.unwrap_or_default(),
            files: split_globs(&self.files),
            verify: self.verify,
            criteria: self.criteria,
            depends: self.depends,
            priority: self.priority,
            status: if self.draft { Status::Draft } else { Status::Pending },
            ..Task::default()
        };
        task.normalized()
    }
}
