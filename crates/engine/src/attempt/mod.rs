//! One try at one task. It ends in one verified commit, or with the workspace as it was.

mod delivered;
mod gates;
mod hooks;
mod land;
mod proof;
mod regression;
mod roles;

use loopdex_backlog::Task;
use loopdex_implementer::Repair;
use loopdex_journal::{Event, Kept, Landed, Outcome, Step};

use self::gates::Checked;
pub(crate) use self::hooks::commit_message;
use crate::Result;
use crate::bench::{Bench, Ran, Slot};
use crate::error::some_of;
use crate::halt::{Flow, Halt, Repairable, Stop};
use crate::run::matrix::Delivery;
use crate::session::Session;

/// What an attempt is given.
pub(crate) struct Assignment {
    pub(crate) number: u64,
    pub(crate) task: Task,
    /// Counts the task's attempts, from 1.
    pub(crate) ordinal: u32,
    /// Why each earlier attempt failed.
    pub(crate) failures: Vec<String>,
    /// What an interrupted attempt left.
    pub(crate) kept: Option<Kept>,
    /// Work from another machine, which takes the place of the agents.
    pub(crate) delivery: Option<Delivery>,
}

struct Attempt<'s, 'a> {
    bench: Bench<'s, 'a>,
    session: &'s Session<'a>,
    given: &'s Assignment,
    task: &'s Task,
    /// The steps that need not be paid for again, should the attempt be cut short.
    kept: Kept,
    /// The implementer's last words, for when there is nothing else to show.
    said: String,
    /// Files that were left with conflict markers.
    conflicts: Vec<String>,
    /// The paths that the latest candidate changed.
    touched: Vec<String>,
    /// Whether the branch may already hold the commit.
    is_landing: bool,
}

/// Runs an attempt to its end, and says whether the run must stop.
pub(crate) fn attempt(
    session: &Session,
    slot: &mut Slot,
    given: &Assignment,
) -> Result<Option<Stop>> {
    let bench = Bench::open(session, slot, Some(given.number))?;
    let kept = Kept { base: bench.snapshot.tree.to_string(), ..Kept::default() };
    let (said, conflicts, touched, is_landing) = Default::default();
    let mut attempt = Attempt {
        bench,
        session,
        given,
        task: &given.task,
        kept,
        said,
        conflicts,
        touched,
        is_landing,
    };
    let result = match &given.delivery {
        Some(delivery) => attempt.receive(delivery),
        None => attempt.work(),
    };
    attempt.conclude(result)
}

impl Attempt<'_, '_> {
    fn work(&mut self) -> Flow<Landed> {
        self.bench.prepare()?;
        let baseline = self.baseline()?;
        if !self.take_over_kept_work()? {
            self.plan(&baseline)?;
            self.implement(None)?;
        }
        let (mut rounds, mut free_round) = (self.session.settings.repair_rounds, true);
        loop {
            let rejection = match self.judge_and_land() {
                Err(Halt::Rejected(rejection)) => rejection,
                other => return other,
            };
            match rejection.repair {
                Repairable::Free if free_round => free_round = false,
                Repairable::Free | Repairable::Yes if rounds > 0 => rounds -= 1,
                _ => return Err(Halt::Rejected(rejection)),
            }
            self.record_rejection(&rejection.failure)?;
            self.implement(Some(&Repair::from(*rejection)))?;
        }
    }

    fn judge_and_land(&mut self) -> Flow<Landed> {
        let checked = self.check()?;
        self.review(&checked)?;
        self.land(checked)
    }

    /// Every gate that costs no agent call, cheapest first.
    fn check(&mut self) -> Flow<Checked> {
        let work = self.guards()?;
        let (work, message) = self.hooks(work)?;
        let commands = self.verify_checks_and_regression(&work)?;
        let proof = self.proof(&work, &commands)?;
        Ok(Checked { work, message, commands, proof })
    }

    fn baseline(&mut self) -> Flow<Vec<Ran>> {
        self.bench.enter(Step::Baseline)?;
        let snapshot = self.bench.snapshot.tree.clone();
        self.bench.results_on(&snapshot, &self.task.verify)
    }

    /// Records the end. On every way out but a pass, checkpoints and rolls back first.
    fn conclude(mut self, result: Flow<Landed>) -> Result<Option<Stop>> {
        let (session, attempt) = (self.session, self.given.number);
        let end = |outcome, checkpoint| {
            session.record(Event::AttemptEnded { attempt, outcome, checkpoint })
        };
        let halt = match result {
            Ok(landed) => return end(Outcome::Passed(landed), true).map(|()| None),
            // Left open: recovery asks git whether the commit got there.
            Err(Halt::Stop(stop)) if self.is_landing => return Ok(Some(stop)),
            Err(halt) => halt,
        };
        let judged = self.bench.tree.to_string();
        let rolled_back = self.bench.roll_back()?;
        rolled_back.notes.iter().try_for_each(|note| self.bench.note(note))?;
        if !rolled_back.kept_commits.is_empty() {
            let commits: Vec<_> = rolled_back.kept_commits.iter().map(|it| it.short()).collect();
            self.bench.note(format!(
                "kept the commits that someone else made meanwhile: {}",
                some_of(&commits)
            ))?;
        }
        let has_work = self.kept.plan.is_some() || self.kept.tree.is_some();
        let kept = has_work.then(|| self.kept.clone());
        let (outcome, stop) = match halt {
            Halt::Rejected(mut rejection) => {
                rejection.failure.tree = Some(judged);
                (Outcome::Failed(rejection.failure), None)
            }
            Halt::Parked { reason, proposal } => (Outcome::Parked { reason, proposal }, None),
            Halt::Held(reason) => (Outcome::Held { reason, kept: self.kept }, None),
            Halt::Limited(reason) | Halt::Outdated(reason) => {
                (Outcome::Interrupted { reason, kept }, None)
            }
            Halt::Stop(stop) => {
                (Outcome::Interrupted { reason: stop.message.clone(), kept }, Some(stop))
            }
        };
        end(outcome, rolled_back.checkpoint).map(|()| stop)
    }
}
