//! What a run is asked for.

use std::collections::HashSet;
use std::path::PathBuf;

use loopdex_backlog::Task;
use loopdex_settings::Settings;

/// The ids of tasks made by `--goal` start with this.
pub(crate) const GOAL_PREFIX: &str = "goal-";

/// What `run` is asked for, beyond the settings.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RunOptions {
    /// Only these tasks; empty for all.
    pub tasks: Vec<String>,
    /// One task, in place of the backlog.
    pub goal: Option<Goal>,
    /// Start even if `checks` fail.
    pub allow_red_checks: bool,
    /// Start though the checkout is dirty, and without commits leave the work beside it.
    pub worktree: bool,
    /// Land on this branch, and never write the checkout.
    pub branch: Option<String>,
    /// Push the branch at the end.
    pub push: bool,
    /// Push, and open or update a pull request.
    pub pr: bool,
    /// Write the evidence and the passes' bundles here.
    pub export: Option<PathBuf>,
    /// Land what these folders hold, and call no agent.
    pub deliveries: Vec<PathBuf>,
    /// Run no task, and hold the branch against the spec even if that has been done.
    pub acceptance: bool,
}

/// A task given on the command line.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Goal {
    /// What to do.
    pub text: String,
    /// Its verify commands.
    pub verify: Vec<String>,
    /// Its scope.
    pub files: Vec<String>,
}

impl RunOptions {
    /// Whether the run may start though the checkout has uncommitted edits.
    pub(crate) fn allows_dirty(&self, settings: &Settings) -> bool {
        settings.allow_dirty || self.worktree || self.branch.is_some() || self.jobs(settings) > 1
    }

    pub(crate) fn jobs(&self, settings: &Settings) -> usize {
        if self.deliveries.is_empty() { settings.jobs.max(1) } else { 1 }
    }

    /// Whether the run is about the whole backlog, and so answers for the spec.
    pub(crate) fn is_whole(&self) -> bool {
        self.tasks.is_empty() && self.goal.is_none() && self.export.is_none()
    }

    pub(crate) fn publishes(&self) -> bool {
        self.push || self.pr
    }
}

/// The tasks that a run is about.
#[derive(Debug, Default)]
pub(crate) struct Selection(Option<HashSet<String>>);

impl Selection {
    pub(crate) fn named(ids: &[String]) -> Self {
        Self((!ids.is_empty()).then(|| ids.iter().cloned().collect()))
    }

    pub(crate) fn only(ids: impl Iterator<Item = String>) -> Self {
        Self(Some(ids.collect()))
    }

    pub(crate) fn has(&self, task: &Task) -> bool {
        self.0.as_ref().is_none_or(|ids| ids.contains(&task.id))
    }
}
