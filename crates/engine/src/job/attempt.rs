//! One try at one task. It ends in one verified commit, or in a checkpoint.

use std::path::PathBuf;

use loopdex_backlog::{Proposal, Task};
use loopdex_implementer::Repair;
use loopdex_journal::{Event, Failure, Judgement, Kept, Landed, Outcome, Step};
use loopdex_verify::{CommandResult, Executor as _};

use crate::Result;
use crate::context::Context;
use crate::executor::{Executor, Slot};
use crate::gates::{self, Case, Progress};
use crate::halt::{Flow, Halt, Repairable, Stop};
use crate::link::Link;

/// What an attempt is given.
pub(crate) struct Assignment {
    pub(crate) number: u64,
    pub(crate) task: Task,
    /// Counts the task's attempts, from 1.
    pub(crate) ordinal: u32,
    /// Why each earlier attempt failed.
    pub(crate) failures: Vec<String>,
    /// The done tasks that an earlier version of it broke.
    pub(crate) once_broke: Vec<String>,
    /// What an interrupted attempt left.
    pub(crate) kept: Option<Kept>,
    /// What earlier implementers have left for it.
    pub(crate) notes: Vec<String>,
    /// Work from another machine, which takes the place of the agents.
    pub(crate) bundle: Option<PathBuf>,
    /// What the implementer on that machine said that the owner must do or know.
    pub(crate) for_user: Vec<String>,
}

pub(super) struct Attempt<'a> {
    pub(super) executor: Executor<'a>,
    pub(super) context: &'a Context<'a>,
    pub(super) given: &'a Assignment,
    /// The tasks whose work is in the snapshot.
    pub(super) done: Vec<Task>,
    pub(super) plan: Option<String>,
    pub(super) plan_passed: bool,
    pub(super) progress: Progress,
    /// How many are left.
    pub(super) polish_rounds: u32,
    /// Whether the branch may already hold the commit.
    pub(super) is_landing: bool,
}

/// Runs an attempt to its end, and says whether the run must stop.
pub(crate) fn attempt(
    context: &Context,
    link: &Link,
    slot: &mut Slot,
    given: &Assignment,
) -> Result<Option<Stop>> {
    let executor = Executor::open(context, link, slot, Some(given.number))?;
    let (done, plan, plan_passed, progress, is_landing) = Default::default();
    let mut attempt = Attempt {
        executor,
        context,
        given,
        done,
        plan,
        plan_passed,
        progress,
        polish_rounds: context.settings.polish_rounds,
        is_landing,
    };
    let result = attempt.work();
    attempt.conclude(result)
}

impl Assignment {
    pub(super) fn case<'c>(&'c self, context: &'c Context, done: &'c [Task]) -> Case<'c> {
        let (ordinal, failures) = (self.ordinal, self.failures.len());
        Case {
            ordinal,
            failures,
            done,
            once_broke: &self.once_broke,
            ..Case::of(&self.task, context)
        }
    }
}

impl Attempt<'_> {
    fn work(&mut self) -> Flow<Landed> {
        self.done = self.executor.link.done_tasks()?;
        self.executor.require_own_paths(&self.given.task.verify).map_err(Halt::Held)?;
        self.executor.prepare()?;
        self.executor.infer_checks();
        let baseline = self.baseline()?;
        self.executor.require_no_door_in(&baseline)?;
        self.executor
            .notice_of_lack(&baseline)
            .map_or(Ok(()), |notice| self.executor.note(notice))?;
        self.look_for_obstacles(&baseline)?;
        if let Some(bundle) = &self.given.bundle {
            return self.receive(bundle);
        }
        let (mut rounds, mut has_free_round) = (self.context.settings.repair_rounds, true);
        let mut written = Ok(());
        if self.take_over_kept_work()? {
            let is_unfinished = self.given.kept.as_ref().is_some_and(|kept| kept.unfinished);
            rounds = rounds.saturating_add(is_unfinished.into());
        } else {
            self.plan(&baseline)?;
            self.write_tests()?;
            written = self.implement(None, &[]);
        }
        let mut round = 0;
        loop {
            let rejection = match written.and_then(|()| self.judge_and_land()) {
                Err(Halt::Rejected(rejection)) => rejection,
                other => return other,
            };
            self.hold_if_obstructed(&rejection, round > 0 || rounds == 0)?;
            match rejection.repair {
                Repairable::Free if has_free_round => has_free_round = false,
                Repairable::Free | Repairable::Yes if rounds > 0 => rounds -= 1,
                _ => return Err(Halt::Rejected(rejection)),
            }
            self.record_rejection(&rejection.failure)?;
            round += 1;
            self.executor.write(&format!("round-{round}.patch"), &self.progress.diff)?;
            written = self.implement(Some(&Repair::from(*rejection)), &[]);
        }
    }

    fn judge_and_land(&mut self) -> Flow<Landed> {
        let case = self.given.case(self.context, &self.done);
        let verified = gates::judge(&mut self.executor, &case, &mut self.progress)?;
        let polished = self.polish(verified)?;
        self.land(&polished)
    }

    fn baseline(&mut self) -> Flow<Vec<CommandResult>> {
        self.executor.enter(Step::Baseline)?;
        let snapshot = self.executor.snapshot.tree.clone();
        self.executor.results(&snapshot, &self.given.task.verify)
    }

    /// Records a rejection that goes back to the implementer. The critic's is on record already.
    pub(super) fn record_rejection(&self, failure: &Failure) -> Result<()> {
        if failure.step == Step::Critic {
            return Ok(());
        }
        let (step, reason) = (failure.step, failure.reason.clone());
        let judgement = Judgement { step, verdict: "fail".into(), reason, ..Judgement::default() };
        self.executor.record(|attempt| Event::Judged { attempt, judgement })
    }

    /// The steps that need not be paid for again.
    fn kept(&self) -> Kept {
        let guarded = self.progress.guarded.as_ref();
        let base = guarded.map_or(&self.executor.snapshot.tree, |work| &work.base);
        let frozen = Some(&self.progress.frozen).filter(|frozen| !frozen.is_empty());
        Kept {
            base: base.to_string(),
            tests: frozen
                .and_then(|frozen| self.context.repo.apply(base, frozen).ok())
                .map(|tree| tree.to_string()),
            tree: guarded.map(|work| work.tree.to_string()),
            plan: self.plan.clone(),
            plan_passed: self.plan_passed,
            unfinished: false,
            for_user: self.executor.for_user.clone(),
        }
    }

    /// Records the end. On every way out but a pass, the work stays in the checkpoint alone.
    fn conclude(mut self, result: Flow<Landed>) -> Result<Option<Stop>> {
        let (link, attempt) = (self.executor.link, self.given.number);
        let end =
            |outcome, checkpoint| link.record(Event::AttemptEnded { attempt, outcome, checkpoint });
        let halt = match result {
            Ok(landed) => return end(Outcome::Passed(landed), true).map(|()| None),
            // The attempt stays open, so that recovery asks git whether the commit landed.
            Err(halt) if self.is_landing => return Ok(Some(halt.into_stop())),
            Err(halt) => halt,
        };
        let (judged, kept) = (self.executor.tree().to_string(), self.kept());
        self.executor.roll_back()?;
        let interrupted = |reason, kept: Kept| Outcome::Interrupted {
            reason,
            kept: (kept.plan.is_some() || kept.tests.is_some() || kept.tree.is_some())
                .then_some(kept),
        };
        let (outcome, stop) = match halt {
            Halt::Rejected(mut rejection) => {
                rejection.failure.tree = Some(judged);
                (Outcome::Failed(rejection.failure), None)
            }
            Halt::Parked { reason, proposal } => {
                let needs_scope = matches!(proposal, Some(Proposal::ScopeExpand { .. }));
                let kept = needs_scope.then_some(Kept { unfinished: true, ..kept });
                (Outcome::Parked { reason, proposal, kept }, None)
            }
            Halt::Held(reason) => (Outcome::Held { reason, kept }, None),
            Halt::Limited(reason) | Halt::Outdated(reason) => (interrupted(reason, kept), None),
            Halt::Stop(stop) => (interrupted(stop.message.clone(), kept), Some(stop)),
        };
        end(outcome, self.context.repo.has_checkpoint(attempt)?).map(|()| stop)
    }
}
