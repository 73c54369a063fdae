//! `audit`: checks each landed commit again, in a workspace that no agent has been in.

use std::collections::HashSet;

use loopdex_backlog::{Backlog, Status, Task};
use loopdex_git::{LandedCommit, Repo};
use loopdex_journal::History;
use loopdex_process::Cancel;
use loopdex_secrets::one_line;

use super::scratch::Scratch;
use crate::context::Context;
use crate::error::refuse;
use crate::executor::Executor;
use crate::gates::{self, Case, Occasion};
use crate::halt::{Flow, Halt, Rejection};
use crate::project::commits::unreverted;
use crate::project::places::Tenure;
use crate::run::preflight::check_can_ask;
use crate::{Observer, Project, Result};

/// One landed commit, checked again.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Audited {
    /// Its task.
    pub task: String,
    /// The commit.
    pub commit: String,
    /// Whether it holds.
    pub verdict: AuditVerdict,
}

/// Whether a commit holds on its own.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AuditVerdict {
    /// Its commands pass.
    Holds,
    /// One does not.
    Fails {
        /// Which, and how.
        summary: String,
        /// The lines of its output that matter.
        excerpt: String,
    },
    /// There was nothing to run, for this reason.
    Skipped(String),
}

struct Auditor<'s, 'a> {
    scratch: &'s mut Scratch<'a>,
    backlog: Backlog,
}

impl Project {
    /// Checks every task's commit on the branch that has not been reverted, oldest first, and then
    /// the done tasks that have none.
    pub fn audit(
        &self,
        branch: Option<&str>,
        observer: &dyn Observer,
        cancel: &Cancel,
    ) -> Result<Vec<Audited>> {
        check_can_ask(self, observer)?;
        let (repo, backlog) = (self.repo()?, self.backlog_or_empty()?);
        let mut standing = unreverted(&repo, branch)?;
        standing.extend(self.done_without_commit(&repo, branch, &standing)?);
        if standing.is_empty() {
            return Ok(Vec::new());
        }
        self.in_workspace(Tenure::Scratch, observer, cancel, |scratch| {
            let mut auditor = Auditor { scratch, backlog };
            let audited = standing.into_iter().map(|landed| {
                let verdict = auditor.check(&landed)?;
                Ok(Audited { task: landed.task, commit: landed.commit.to_string(), verdict })
            });
            audited.collect()
        })
    }

    /// Lists the done tasks that have no commit, as after a squash merge. They are checked at the
    /// branch's tip, so a task that another supersedes is left out.
    fn done_without_commit(
        &self,
        repo: &Repo,
        branch: Option<&str>,
        standing: &[LandedCommit],
    ) -> Result<Vec<LandedCommit>> {
        let Some(tip) = repo.tip_or_head(branch)? else { return Ok(Vec::new()) };
        let backlog = self.backlog_at(repo, &tip)?.map_or_else(|| self.backlog_or_empty(), Ok)?;
        let done = || backlog.tasks().iter().filter(|task| task.status == Status::Done);
        let spared: HashSet<_> = done()
            .flat_map(|task| &task.supersedes)
            .chain(standing.iter().map(|landed| &landed.task))
            .collect();
        let at_tip = |task: &Task| LandedCommit {
            task: task.id.clone(),
            commit: tip.clone(),
            ..LandedCommit::default()
        };
        Ok(done().filter(|task| !spared.contains(&task.id)).map(at_tip).collect())
    }
}

impl Auditor<'_, '_> {
    fn check(&mut self, landed: &LandedCommit) -> Result<AuditVerdict> {
        let context = self.scratch.context;
        let Some(task) = self.task_of(landed)? else {
            return Ok(AuditVerdict::Skipped("no backlog has this task".into()));
        };
        let commands: Vec<_> = task
            .verify
            .iter()
            .chain(context.settings.checks.iter().filter(|_| task.checks))
            .collect();
        if commands.is_empty() {
            return Ok(AuditVerdict::Skipped("it has no verify command".into()));
        }
        let mut commands = context.settings.setup.iter().chain(commands);
        if let Err(denied) = commands.try_for_each(|command| context.project.policy.check(command))
        {
            return Ok(AuditVerdict::Fails { summary: denied.reason, excerpt: denied.hint });
        }
        let (commit, id) = (landed.commit.short(), one_line(&task.id, 80));
        context.observer.activity(None, &format!("checking {commit} of task {id}"));
        let tree = context.repo.tree_of(&landed.commit)?;
        match judge(&mut self.scratch.at(Some(&landed.commit), tree)?, &task) {
            Ok(()) => Ok(AuditVerdict::Holds),
            Err(_) if context.cancel.is_cancelled() => {
                refuse!("the audit was stopped before it had checked every commit")
            }
            Err(Halt::Rejected(rejection)) => Ok(AuditVerdict::Fails {
                summary: rejection.failure.reason,
                excerpt: rejection.failure.excerpt.unwrap_or_default(),
            }),
            Err(Halt::Parked { reason, .. }) => Ok(AuditVerdict::Skipped(reason)),
            Err(halt) => Err(halt.into_error()),
        }
    }

    /// The task as its own commit has it, since the backlog may have moved on.
    fn task_of(&self, landed: &LandedCommit) -> Result<Option<Task>> {
        let Context { project, repo, .. } = self.scratch.context;
        let then = project.backlog_at(repo, &landed.commit)?;
        let mut reviewed =
            then.iter().chain([&self.backlog]).filter_map(|backlog| backlog.task(&landed.task));
        let goal = || History::read(project.layout()).ok()?.verified_by(landed.commit.as_str());
        let goal =
            || goal().map(|verify| Task { id: landed.task.clone(), verify, ..Task::default() });
        Ok(reviewed.find(|task| task.status != Status::Draft).cloned().or_else(goal))
    }
}

fn judge(executor: &mut Executor, task: &Task) -> Flow {
    executor.install()?;
    let case = Case::of(task, executor.context);
    let results = gates::recheck(executor, &case, Occasion::Audit)?;
    Ok(Rejection::unless_passed(executor.step, &results)?)
}
