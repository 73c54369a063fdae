//! A job's side of the merge queue: its work is judged on top of all that is ahead of it, and the
//! very tree that passed is committed when its turn comes.

use loopdex_git::{Land, Merge, Oid};
use loopdex_journal::{Event, Landed, Probes, Step};
use loopdex_settings::RiskMode;

use super::attempt::Attempt;
use crate::Question;
use crate::error::some_of;
use crate::gates::{self, Progress, Verified};
use crate::halt::{Flow, Halt, Rejection, Repairable};
use crate::link::{Scarce, Turn};
use crate::rules::message::with_evidence;

/// How often someone outside the run may move the branch under work that is first in the queue.
const MOVES_TOLERATED: usize = 5;

/// How the work fared on a base that it was not written on.
struct Restacked {
    verdict: Result<Verified, Box<Rejection>>,
    progress: Progress,
}

impl Attempt<'_> {
    pub(super) fn land(&mut self, verified: &Verified) -> Flow<Landed> {
        self.executor.enter(Step::Land)?;
        let landed = self.queue_up(verified);
        self.executor.link.leave_queue();
        landed
    }

    fn queue_up(&mut self, first: &Verified) -> Flow<Landed> {
        let link = self.executor.link;
        let (mut restacked, mut moves) = (None, 0);
        while moves < MOVES_TOLERATED {
            restacked = self.stack(first)?.or(restacked);
            let passes = restacked.as_ref().is_none_or(|latest| latest.verdict.is_ok());
            let turn = link.await_turn(passes)?;
            self.executor.check_cancelled()?;
            if turn == Turn::Restack {
                continue;
            }
            moves += 1;
            let tip = self.context.tip()?.commit;
            if !self.stands_on(tip.as_ref())? {
                continue;
            }
            if let Some(Restacked { verdict: Err(rejection), progress }) = restacked {
                self.progress = progress;
                return Err(in_combination(rejection));
            }
            let latest = restacked.as_ref().and_then(|latest| latest.verdict.as_ref().ok());
            if let Some(landed) = self.try_landing(latest.unwrap_or(first), tip.as_ref())? {
                return Ok(landed);
            }
        }
        Err(Halt::Held("the branch kept moving; run again once nothing else commits to it".into()))
    }

    /// Whether the work was judged on the code of this commit. Without commits, it need not be.
    fn stands_on(&self, commit: Option<&Oid>) -> Flow<bool> {
        let judged_on = self.executor.snapshot.head.commit.as_ref();
        Ok(!self.context.settings.commit || self.context.repo.has_same_code(judged_on, commit)?)
    }

    /// Rebases the work onto the branch's tip plus the work ahead in the queue, and judges it
    /// there. Returns `None` if it was judged on that code already.
    fn stack(&mut self, first: &Verified) -> Flow<Option<Restacked>> {
        let (ahead, patches): (Vec<_>, Vec<_>) =
            self.executor.link.join(first.own_patch())?.into_iter().unzip();
        self.require_same_branch()?;
        let base = self.context.repo.stack(self.context.tip()?.commit.as_ref(), &patches)?;
        if self.stands_on(base.as_ref())? {
            return Ok(None);
        }
        let (context, executor) = (self.context, &mut self.executor);
        self.done = executor.link.done_tasks()?;
        self.done.extend(ahead);
        let merge = executor.rebase(base.as_ref(), first.own_patch())?;
        let mut progress = self.progress.clone();
        let judged = if let Merge::Conflict { paths, .. } = merge {
            let rejection = conflict(&paths);
            (progress.conflicts, progress.guarded) = (paths, None);
            Err(rejection.into())
        } else {
            gates::judge_again(
                first,
                executor,
                &self.given.case(context, &self.done),
                &mut progress,
            )
        };
        let verdict = match judged {
            Ok(verified) => Ok(verified),
            Err(Halt::Rejected(rejection)) => Err(rejection),
            Err(other) => return Err(other),
        };
        if verdict.is_ok() {
            executor.enter(Step::Land)?;
        }
        Ok(Some(Restacked { verdict, progress }))
    }

    /// None if the branch moved after all.
    fn try_landing(&mut self, verified: &Verified, tip: Option<&Oid>) -> Flow<Option<Landed>> {
        self.ask_leave(verified)?;
        self.executor.check_cancelled()?;
        self.require_same_branch()?;
        let (context, link, attempt) = (self.context, self.executor.link, self.given.number);
        let (mut landed, overlay) = (self.describe(verified)?, link.begin_landing()?);
        let commit = (context.settings.commit)
            .then(|| {
                context.repo.commit(
                    tip,
                    verified.patch(),
                    &overlay,
                    &self.message(verified, &landed),
                )
            })
            .transpose()?;
        landed.commit = commit.as_ref().map(Oid::to_string);
        link.record(Event::Landing { attempt, landed: landed.clone() })?;
        self.is_landing = true;
        let moved = match &commit {
            Some(commit) => self.executor.land(commit)?,
            None => context.uncommitted_destination()?.leave_uncommitted(verified.patch())?,
        };
        self.is_landing = moved == Land::Done;
        match moved {
            Land::Done => link.landed(&landed)?,
            Land::Moved => return Ok(None),
            Land::InTheWay(paths) => {
                let why = format!("your uncommitted edits to {} are in its way", some_of(&paths));
                return Err(held(&why, "commit or stash them"));
            }
            Land::Busy(why) => return Err(held(&why, "finish that")),
        }
        // The next in the queue is landing already, however long the `post-commit` hook takes.
        if commit.is_some() {
            self.executor.run_post_commit();
        }
        Ok(Some(landed))
    }

    fn message(&self, verified: &Verified, landed: &Landed) -> String {
        let redact = |text: &String| self.context.project.secrets().redact(text).into_owned();
        let commands: Vec<_> = verified.commands().iter().map(redact).collect();
        let flags = landed.concerns().iter().map(redact).collect();
        let probes = landed.probes.clone().map(|probes| Probes { survivors: Vec::new(), ..probes });
        with_evidence(
            verified.message(),
            &commands,
            &Landed { flags, probes, needs_no_proof: true, ..landed.clone() },
        )
    }

    fn ask_leave(&self, verified: &Verified) -> Flow {
        let context = self.context;
        if context.settings.risk_mode != RiskMode::Ask {
            return Ok(());
        }
        let diff = context.project.secrets().redact(&verified.diff()).into_owned();
        let _loan = self.executor.link.borrow(Scarce::Question);
        if context.observer.ask(&Question::Commit { task: self.given.task.id.clone(), diff }) {
            return Ok(());
        }
        self.executor.check_cancelled()?;
        Err(Halt::Parked { reason: "you did not allow its commit".into(), proposal: None })
    }

    /// The user may have switched the checkout, whose backlog is then another branch's.
    fn require_same_branch(&self) -> Flow {
        let (context, branch) = (self.context, &self.executor.snapshot.head.branch);
        if context.options.branch.is_some() || context.repo.head()?.branch == *branch {
            return Ok(());
        }
        let name = branch.as_deref().unwrap_or("the commit that the run started on");
        let message = format!(
            "the checkout has left {name}; switch back, and the same command lands the work, or use `--branch`"
        );
        Err(Halt::error(message))
    }

    fn describe(&self, verified: &Verified) -> Flow<Landed> {
        let context = self.context;
        let elsewhere = match &context.options.branch {
            _ if context.leaves_work_aside() => {
                let folder = context.project.relative(&context.project.uncommitted_work());
                Some(format!("left uncommitted in {folder}"))
            }
            Some(branch) => Some(format!("landed on the branch {branch}")),
            None => None,
        };
        let found = verified.findings();
        // More may have been flagged since the gates.
        let later = self.executor.flags().into_iter().filter(|flag| !found.flags.contains(flag));
        Ok(Landed {
            flags: found.flags.iter().cloned().chain(later).collect(),
            before_use: self.before_use(verified.patch())?,
            elsewhere,
            ..found.clone()
        })
    }
}

fn conflict(paths: &[String]) -> Rejection {
    let reason =
        format!("the branch has moved, and the work conflicts with it in {}", some_of(paths));
    let hint = "the files now hold both sides between conflict markers; keep the intent of both";
    Rejection::new(Step::Land, reason).hint(hint)
}

fn held(why: &str, fix: &str) -> Halt {
    Halt::Held(format!(
        "the work passed and is kept, but {why}; {fix}, and the same command lands it"
    ))
}

/// Work that passed alone is not to blame for what landed beside it.
fn in_combination(mut rejection: Box<Rejection>) -> Halt {
    if rejection.repair == Repairable::Yes {
        rejection.repair = Repairable::Free;
        if rejection.failure.step != Step::Land {
            let reason = &mut rejection.failure.reason;
            *reason =
                format!("the work passed alone, but not with what has landed since: {reason}");
        }
    }
    Halt::Rejected(rejection)
}
