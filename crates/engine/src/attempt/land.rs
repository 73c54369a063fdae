//! The merge queue: one attempt at a time puts its work on the branch's tip, checks that very tree,
//! and swaps the branch to it.

use std::path::PathBuf;

use loopdex_backlog::{Backlog, Status, Task};
use loopdex_git::{Commit, Land, Merge, Oid};
use loopdex_journal::{Event, Landed, Proof as Proven, Step, StopReason};
use loopdex_settings::RiskMode;
use loopdex_verify::Proof;

use super::{Attempt, Checked};
use crate::error::some_of;
use crate::halt::{Flow, Halt, Rejection, Repairable, Stop};
use crate::ledger::Ledger;
use crate::run::branch::{backlog_on, backlog_to_commit};
use crate::session::Landing;
use crate::{Question, Result};

/// Only someone outside the run can move the branch while an attempt holds the queue.
const MOVES_TOLERATED: usize = 5;

impl Attempt<'_, '_> {
    pub(super) fn land(&mut self, mut checked: Checked) -> Flow<Landed> {
        self.bench.enter(Step::Land)?;
        let session = self.session;
        let mut queue = session.landings.lock();
        for _ in 0..MOVES_TOLERATED {
            if session.settings.commit
                && self.bench.slot.workspace.moved(&self.bench.snapshot)?.is_some()
            {
                self.follow_branch(&mut checked).map_err(in_combination)?;
                self.bench.enter(Step::Land)?;
            }
            self.ask_leave(&checked)?;
            if let Some((landed, commit)) = self.try_landing(&checked)? {
                let snapshot = &self.bench.snapshot;
                queue.push(Landing {
                    task: self.task.id.clone(),
                    before: snapshot.tree.clone(),
                    after: checked.work.candidate.tree,
                    parent: snapshot.head.commit.clone(),
                    commit,
                });
                return Ok(landed);
            }
        }
        Err(Halt::Held("the branch kept moving; run again once nothing else commits to it".into()))
    }

    /// Puts the work on the branch's new tip, and has that tree face the guards and the commands.
    fn follow_branch(&mut self, checked: &mut Checked) -> Flow {
        let bench = &mut self.bench;
        let (snapshot, merge) =
            bench.slot.workspace.rebase(&bench.snapshot, &checked.work.candidate.tree)?;
        if let (false, Some(tip)) = (self.session.in_worktrees(), &snapshot.head.commit) {
            bench.flag(format!(
                "someone else moved the branch to {} meanwhile; no gate has reviewed that",
                tip.short()
            ))?;
        }
        bench.snapshot = snapshot;
        if let Merge::Conflict { paths, tree } = merge {
            (bench.tree, self.kept.tree) = (tree, None);
            let reason = format!(
                "the branch has moved, and the work conflicts with it in {}",
                some_of(&paths)
            );
            let hint =
                "the files now hold both sides between conflict markers; keep the intent of both";
            self.conflicts = paths;
            return Err(Rejection::new(Step::Land, reason).hint(hint.to_owned()).into());
        }
        checked.work = self.guards()?;
        checked.commands = self.verify_checks_and_regression(&checked.work)?;
        Ok(())
    }

    fn ask_leave(&self, checked: &Checked) -> Flow {
        let session = self.session;
        if session.settings.risk_mode != RiskMode::Ask {
            return Ok(());
        }
        let diff = session.project.secrets().redact(&checked.work.patch()).into_owned();
        if session.observer.ask(&Question::Commit { task: self.task.id.clone(), diff }) {
            return Ok(());
        }
        self.bench.check_cancelled()?;
        Err(Halt::Parked { reason: "you did not allow its commit".into(), proposal: None })
    }

    /// None if the branch moved after all. The ledger is held throughout, so the backlog that is
    /// committed is the one that is written.
    fn try_landing(&mut self, checked: &Checked) -> Flow<Option<(Landed, Option<Oid>)>> {
        self.bench.settle(false)?;
        self.bench.check_cancelled()?;
        self.require_same_branch()?;
        let (session, attempt) = (self.session, self.given.number);
        let (mut landed, confine) = (self.describe(checked), self.hook_runner());
        let mut ledger = session.ledger.lock();
        self.require_wanted(&ledger)?;
        let finished = ledger.backlog_with(&self.task.id, Status::Done)?;
        let overlay = self.overlay(&ledger, &finished)?;
        let (workspace, snapshot) = (&mut self.bench.slot.workspace, &self.bench.snapshot);
        let tree = &checked.work.candidate.tree;

        let made = session
            .settings
            .commit
            .then(|| workspace.commit(snapshot, tree, &overlay, &checked.message));
        let commit = match made.transpose()? {
            Some(Commit::Made(commit)) => Some(commit),
            Some(Commit::Entangled(paths)) => return Err(in_the_way(&paths)),
            None => None,
        };
        landed.commit = commit.as_ref().map(Oid::to_string);
        ledger.record(Event::Landing { attempt, landed: landed.clone() })?;
        self.is_landing = true;
        let result = match &commit {
            Some(commit) => workspace.land_with(snapshot, commit, &confine)?,
            None => workspace.keep(snapshot).map(|()| Land::Done)?,
        };
        self.is_landing = matches!(result, Land::Done);
        match result {
            Land::Done => ledger.finish(&self.task.id, finished, &landed)?,
            Land::Moved => return Ok(None),
            Land::InTheWay(paths) => return Err(in_the_way(&paths)),
        }
        if let Some(commit) = commit.as_ref().filter(|_| !session.settings.allow_dirty) {
            session.results.lock().alias(tree, session.repo.tree_of(commit)?);
        }
        Ok(Some((landed, commit)))
    }

    fn require_wanted(&self, ledger: &Ledger) -> Flow {
        if let Some(stop) = ledger.stop_if_broken() {
            return Err(Halt::Stop(stop));
        }
        match ledger.backlog.task(&self.task.id) {
            Some(now) if now.content_hash() != self.task.content_hash() => {
                Err(Halt::Outdated("the task was edited while it ran".into()))
            }
            Some(now) if ledger.status(now) == Status::Pending => Ok(()),
            _ => Err(Halt::Outdated("the task was set aside while it ran".into())),
        }
    }

    /// The backlog as the commit should hold it. Another branch has a copy of its own.
    fn overlay(&self, ledger: &Ledger, finished: &Backlog) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let (session, Some(path)) = (self.session, &ledger.path) else { return Ok(Vec::new()) };
        if session.options.branch.is_none() {
            return Ok(vec![(path.clone(), self.without_uncommitted_passes(ledger, finished)?)]);
        }
        let mut backlog = backlog_to_commit(session, ledger)?;
        backlog.set_status(&self.task.id, Status::Done)?;
        Ok(vec![(path.clone(), backlog.bytes())])
    }

    /// A commit must not call a task done whose work `--no-commit` left outside of it.
    fn without_uncommitted_passes(&self, ledger: &Ledger, finished: &Backlog) -> Result<Vec<u8>> {
        let lacks_edits = self.session.in_worktrees() || !self.uncommitted_edits().is_empty();
        let is_uncommitted = |task: &&Task| {
            let pass = ledger.history().pass(&task.id).and_then(|pass| pass.landed());
            task.status == Status::Done && pass.is_some_and(|landed| landed.commit.is_none())
        };
        let tasks = finished.tasks().iter().filter(|_| lacks_edits).filter(is_uncommitted);
        let mut ids: Vec<_> = tasks.map(|task| task.id.clone()).collect();
        if ids.is_empty() {
            return Ok(finished.bytes());
        }
        let (project, repo) = (self.session.project, &self.session.repo);
        let committed = backlog_on(project, repo, self.bench.snapshot.head.branch.as_deref())?;
        ids.retain(|id| {
            committed.as_ref().and_then(|it| it.task(id)).is_none_or(|it| it.status != Status::Done)
        });
        let mut backlog = finished.clone();
        backlog.set_statuses(&ids, Status::Pending)?;
        Ok(backlog.bytes())
    }

    /// In a worktree, the user may have switched the checkout, whose backlog is then another branch's.
    fn require_same_branch(&self) -> Flow {
        let (session, branch) = (self.session, &self.bench.snapshot.head.branch);
        if session.options.branch.is_some() || session.repo.head()?.branch == *branch {
            return Ok(());
        }
        let name = branch.as_deref().unwrap_or("the commit that the run started on");
        let message = format!(
            "the checkout has left {name}; switch back, and the same command lands the work, or use `--branch`"
        );
        Err(Halt::Stop(Stop::new(StopReason::Error, message)))
    }

    fn describe(&self, checked: &Checked) -> Landed {
        let session = self.session;
        let elsewhere = match &session.options.branch {
            _ if session.in_worktrees() && !session.settings.commit => Some(format!(
                "left uncommitted in {}",
                session.project.relative(self.bench.slot.workspace.root())
            )),
            Some(branch) => Some(format!("landed on the branch {branch}")),
            None => None,
        };
        let (proof, unproven_because) = match &checked.proof {
            Proof::Proven => (Proven::Proven, None),
            Proof::Unproven(why) => (Proven::Unproven, Some(why.clone())),
        };
        let (size, flags) = (checked.work.size(), self.flags(&checked.work));
        Landed { commit: None, proof, unproven_because, size, flags, elsewhere }
    }
}

fn in_the_way(paths: &[String]) -> Halt {
    Halt::Held(format!(
        "the work passed and is kept, but your uncommitted edits to {} are in its way; commit or \
         stash them, and the same command lands it",
        some_of(paths)
    ))
}

/// Work that passed alone is not to blame for what landed beside it.
fn in_combination(halt: Halt) -> Halt {
    match halt {
        Halt::Rejected(mut rejection) if rejection.repair == Repairable::Yes => {
            rejection.repair = Repairable::Free;
            if rejection.failure.step != Step::Land {
                let reason = &mut rejection.failure.reason;
                *reason =
                    format!("the work passed alone, but not with what has landed since: {reason}");
            }
            Halt::Rejected(rejection)
        }
        other => other,
    }
}
