//! `audit`: checks each landed commit again, in a fresh checkout outside the project.

use std::path::Path;

use loopdex_backlog::{Backlog, Status, Task};
use loopdex_git::{LandedCommit, Repo};
use loopdex_process::{Access, Cancel, Kind, Sandbox};

use crate::error::refuse;
use crate::{Error, Observer, Project, Result};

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

struct Auditor<'a> {
    project: &'a Project,
    repo: Repo,
    sandbox: Sandbox,
    backlog: Backlog,
    observer: &'a dyn Observer,
    cancel: &'a Cancel,
}

impl Project {
    /// Checks every task's commit on the branch that has not been reverted, oldest first.
    pub fn audit(
        &self,
        branch: Option<&str>,
        observer: &dyn Observer,
        cancel: &Cancel,
    ) -> Result<Vec<Audited>> {
        let (repo, sandbox) = (Repo::open(self.dir())?, Sandbox::detect(&self.settings().sandbox)?);
        let auditor = Auditor {
            project: self,
            repo,
            sandbox,
            backlog: self.backlog_or_empty()?,
            observer,
            cancel,
        };
        let standing = auditor.repo.landed(branch)?.into_iter().filter(|landed| !landed.reverted);
        let audited = standing.map(|landed| {
            let verdict = auditor.check(&landed)?;
            Ok(Audited { task: landed.task, commit: landed.commit.to_string(), verdict })
        });
        audited.collect()
    }
}

impl Auditor<'_> {
    fn check(&self, landed: &LandedCommit) -> Result<AuditVerdict> {
        let settings = self.project.settings();
        let Some(task) = self.task_of(landed)? else {
            return Ok(AuditVerdict::Skipped("no backlog has this task".into()));
        };
        let commands =
            if task.verify.is_empty() && task.checks { &settings.checks } else { &task.verify };
        if commands.is_empty() {
            return Ok(AuditVerdict::Skipped("it has no verify command".into()));
        }
        self.observer.activity(
            None,
            &format!(
                "checking {} of task {}",
                landed.commit.short(),
                loopdex_secrets::one_line(&task.id, 80)
            ),
        );
        let scratch = tempfile::Builder::new()
            .prefix("loopdex-audit-")
            .tempdir()
            .map_err(Error::io("create a folder in", &std::env::temp_dir()))?;
        let root = scratch.path().join("checkout");
        let folder = self.repo.export_commit(&landed.commit, &root)?;
        for (kind, commands) in [(Kind::Setup, &settings.setup), (Kind::Verify, commands)] {
            for command in commands {
                if let Some(fails) = self.run(kind, command, &root, &folder)? {
                    return Ok(fails);
                }
            }
        }
        Ok(AuditVerdict::Holds)
    }

    /// The task as its own commit has it, since the backlog may have moved on.
    fn task_of(&self, landed: &LandedCommit) -> Result<Option<Task>> {
        let name = self.project.relative(&self.project.backlog_path());
        let then = self.repo.read(&self.repo.tree_of(&landed.commit)?, &name).unwrap_or_default();
        let then = then.and_then(|bytes| Backlog::parse(&name, &bytes).ok());
        let reviewed = then.iter().chain([&self.backlog]).filter_map(|it| it.task(&landed.task));
        let goal = || {
            loopdex_journal::History::read(self.project.layout())
                .ok()?
                .verified_by(landed.commit.as_str())
        };
        let goal =
            || goal().map(|verify| Task { id: landed.task.clone(), verify, ..Task::default() });
        Ok(reviewed.into_iter().find(|task| task.status != Status::Draft).cloned().or_else(goal))
    }

    fn run(
        &self,
        kind: Kind,
        command: &str,
        root: &Path,
        folder: &Path,
    ) -> Result<Option<AuditVerdict>> {
        if let Err(denied) = self.project.policy.check(command) {
            return Ok(Some(AuditVerdict::Fails { summary: denied.reason, excerpt: denied.hint }));
        }
        let access =
            Access { kind, workspace: root.into(), write_workspace: true, ..Access::default() };
        let mut runner = self.project.runner(&self.sandbox, access, folder, self.cancel);
        runner.env.push(("LOOPDEX_SLOT".into(), "0".into()));
        let outcome = runner.run(command, &mut |_| {})?;
        if self.cancel.is_cancelled() {
            refuse!("the audit was stopped before it had checked every commit");
        }
        Ok((!outcome.passed()).then(|| AuditVerdict::Fails {
            summary: outcome.summary(),
            excerpt: outcome.excerpt(),
        }))
    }
}
