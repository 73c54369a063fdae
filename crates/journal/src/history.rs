//! Folds events into runs, attempts and what is known of each task.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use loopdex_backlog::{Acceptance, Task};
use serde::Serialize;

use crate::{
    AgentCall, AttemptStart, Block, CommandRun, Event, Failure, Fault, Judgement, Kept, Landed,
    Outcome, Record, RunEnd, RunStart, Spend, Step, Wait,
};

/// How many notes of other implementers a task gets.
const MAX_NOTES: usize = 20;

/// Everything that the journal says.
#[derive(Debug, Clone, Default)]
pub struct History {
    runs: Vec<Run>,
    attempts: BTreeMap<u64, Attempt>,
    tasks: HashMap<String, TaskRecord>,
    acceptance: Option<Acceptance>,
}

/// One `loopdex run`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Run {
    /// Its conditions.
    pub start: RunStart,
    /// When it began.
    pub started: Timestamp,
    /// The time of its latest event.
    pub last_seen: Timestamp,
    /// None while it runs, and if it was killed.
    pub end: Option<RunEnd>,
    /// The numbers of its attempts.
    pub attempts: Vec<u64>,
    /// What its calls used.
    pub spend: Spend,
    /// The part of that which went on acceptance.
    pub acceptance_spend: Spend,
    /// What it had to say outside any attempt.
    pub notes: Vec<String>,
    /// What its final regression pass found.
    pub faults: Vec<Fault>,
    /// Whether that pass ran to its end.
    pub final_pass_ended: bool,
    /// Every limit that it met.
    pub limits: Vec<Wait>,
    /// The limit that it is sitting out.
    pub waiting: Option<Wait>,
    /// Whether the user has paused it.
    pub paused: bool,
}

/// One try at one task.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Attempt {
    /// Its number and its task.
    pub start: AttemptStart,
    /// When it began.
    pub started: Timestamp,
    /// The time of its latest event.
    pub last_seen: Timestamp,
    /// Its steps, with the time at which each began.
    pub steps: Vec<(Step, Timestamp)>,
    /// Its agent calls.
    pub calls: Vec<AgentCall>,
    /// Its commands.
    pub commands: Vec<CommandRun>,
    /// Its verdicts.
    pub judgements: Vec<Judgement>,
    /// What the user should know about it.
    pub notes: Vec<String>,
    /// What its implementer left for later tasks.
    pub notes_left: Vec<String>,
    /// What it was about to land.
    pub landing: Option<Landed>,
    /// None until it ends.
    pub outcome: Option<Outcome>,
    /// Whether it left a checkpoint.
    pub checkpoint: bool,
    /// Where each repair began.
    #[serde(skip)]
    pub repairs: Vec<Position>,
}

/// A moment of an attempt, as the lengths that its lists had then.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[expect(missing_docs, reason = "the fields are named after the lists")]
pub struct Position {
    pub steps: usize,
    pub calls: usize,
    pub commands: usize,
    pub judgements: usize,
}

#[derive(Debug, Clone, Default)]
struct TaskRecord {
    attempts: Vec<u64>,
    /// How many of `attempts` came before a person last set the status.
    forgiven: usize,
    block: Option<Block>,
    /// The content hash that an accepted proposal gave it, and the work that waited for that.
    carried: Option<(String, Kept)>,
}

impl Attempt {
    /// The N of `loop-N`.
    pub fn number(&self) -> u64 {
        self.start.attempt
    }

    /// The step that it is in, or ended in.
    pub fn step(&self) -> Step {
        self.steps.last().map(|(step, _)| *step).unwrap_or_default()
    }

    /// How long it took, or has taken up to its latest event.
    pub fn elapsed(&self) -> std::time::Duration {
        self.last_seen.duration_since(self.started).try_into().unwrap_or_default()
    }

    /// What its calls used.
    pub fn spend(&self) -> Spend {
        self.calls.iter().collect()
    }

    /// Its work, if it passed.
    pub fn landed(&self) -> Option<&Landed> {
        match &self.outcome {
            Some(Outcome::Passed(landed)) => Some(landed),
            _ => None,
        }
    }

    /// Its failure, if it failed.
    pub fn failure(&self) -> Option<&Failure> {
        match &self.outcome {
            Some(Outcome::Failed(failure)) => Some(failure),
            _ => None,
        }
    }

    /// The change critic's last verdict.
    pub fn review(&self) -> Option<&Judgement> {
        self.judgements.iter().rfind(|judgement| judgement.step == Step::Critic)
    }

    fn apply(&mut self, time: Timestamp, event: Event) {
        self.last_seen = time;
        if matches!(event, Event::StepStarted { step: Step::Implementer, .. })
            && self.steps.iter().any(|(step, _)| *step == Step::Guards)
        {
            self.repairs.push(Position {
                steps: self.steps.len(),
                calls: self.calls.len(),
                commands: self.commands.len(),
                judgements: self.judgements.len(),
            });
        }
        match event {
            Event::StepStarted { step, .. } => self.steps.push((step, time)),
            Event::AgentCalled { call, .. } => self.calls.push(call),
            Event::CommandRan { run, .. } => self.commands.push(run),
            Event::Judged { judgement, .. } => self.judgements.push(judgement),
            Event::Noted { text, .. } => self.notes.push(text),
            Event::NotesLeft { notes, .. } => self.notes_left = notes,
            Event::Landing { landed, .. } => self.landing = Some(landed),
            Event::AttemptEnded { outcome, checkpoint, .. } => {
                (self.landing, self.outcome, self.checkpoint) = (None, Some(outcome), checkpoint);
            }
            _ => {}
        }
    }
}

impl Run {
    fn apply(&mut self, time: Timestamp, event: &Event) {
        self.last_seen = time;
        match event {
            Event::AttemptStarted(start) => self.attempts.push(start.attempt),
            Event::AgentCalled { call, attempt } => {
                self.spend.add(&call.into());
                if *attempt == 0 {
                    self.acceptance_spend.add(&call.into());
                }
            }
            Event::Noted { attempt: None, text } => self.notes.push(text.clone()),
            Event::FaultFound(fault) => self.faults.push(fault.clone()),
            Event::FinalPassEnded => self.final_pass_ended = true,
            Event::Limited(wait) => self.limits.push(wait.clone()),
            Event::Waiting(wait) => self.waiting = Some(wait.clone()),
            Event::Paused => self.paused = true,
            Event::Resumed => (self.paused, self.waiting) = (false, None),
            Event::RunEnded(end) => {
                (self.paused, self.waiting, self.end) = (false, None, Some(end.clone()));
            }
            _ => {}
        }
    }
}

impl History {
    /// Takes in the next event.
    pub fn apply(&mut self, record: Record) {
        let Record { time, event, .. } = record;
        // A run's end is corrected if handing on its report fails.
        let is_open = |run: &&mut Run| run.end.is_none() || matches!(event, Event::RunEnded(_));
        if !matches!(event, Event::RunStarted(_))
            && let Some(run) = self.runs.last_mut().filter(is_open)
        {
            run.apply(time, &event);
        }
        match event {
            Event::RunStarted(start) => self.begin_run(time, start),
            Event::AttemptStarted(start) => self.begin_attempt(time, start),
            Event::Blocked(block) => {
                let record = self.tasks.entry(block.task.clone()).or_default();
                record.block = Some(block);
            }
            Event::Marked { task, .. } => {
                let record = self.tasks.entry(task).or_default();
                (record.forgiven, record.block, record.carried) =
                    (record.attempts.len(), None, None);
            }
            Event::ProposalAccepted { task, hash, .. } => {
                let kept =
                    self.attempts_at(&task).next_back().and_then(|last| match &last.outcome {
                        Some(Outcome::Parked { kept, .. }) => kept.clone(),
                        _ => None,
                    });
                self.tasks.entry(task).or_default().carried = hash.zip(kept);
            }
            Event::AcceptanceEnded(acceptance) => self.acceptance = Some(acceptance),
            event => {
                if let Some(attempt) =
                    event.attempt().and_then(|number| self.attempts.get_mut(&number))
                {
                    attempt.apply(time, event);
                }
            }
        }
    }

    fn begin_run(&mut self, time: Timestamp, start: RunStart) {
        self.runs.push(Run {
            start,
            started: time,
            last_seen: time,
            end: None,
            attempts: Vec::new(),
            spend: Spend::default(),
            acceptance_spend: Spend::default(),
            notes: Vec::new(),
            faults: Vec::new(),
            final_pass_ended: false,
            limits: Vec::new(),
            waiting: None,
            paused: false,
        });
    }

    fn begin_attempt(&mut self, time: Timestamp, start: AttemptStart) {
        let record = self.tasks.entry(start.task.clone()).or_default();
        record.attempts.push(start.attempt);
        record.block = None;
        let attempt = Attempt {
            start,
            started: time,
            last_seen: time,
            steps: Vec::new(),
            calls: Vec::new(),
            commands: Vec::new(),
            judgements: Vec::new(),
            notes: Vec::new(),
            notes_left: Vec::new(),
            landing: None,
            outcome: None,
            checkpoint: false,
            repairs: Vec::new(),
        };
        self.attempts.insert(attempt.number(), attempt);
    }

    /// Every run, oldest first.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The latest run.
    pub fn last_run(&self) -> Option<&Run> {
        self.runs.last()
    }

    /// Every attempt, oldest first.
    pub fn attempts(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.attempts.values()
    }

    /// The attempt `loop-N`.
    pub fn attempt(&self, number: u64) -> Option<&Attempt> {
        self.attempts.get(&number)
    }

    /// The attempts with these numbers, such as a run's.
    pub fn among<'a>(&'a self, numbers: &'a [u64]) -> impl DoubleEndedIterator<Item = &'a Attempt> {
        numbers.iter().filter_map(|number| self.attempts.get(number))
    }

    /// Every attempt at a task, oldest first.
    pub fn attempts_at(&self, task: &str) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.among(self.tasks.get(task).map_or(&[], |record| &record.attempts))
    }

    /// The latest attempt at a task, unless a person has set its status since.
    pub fn latest(&self, task: &str) -> Option<&Attempt> {
        self.current(task).next_back()
    }

    /// The attempts at a task since a person last set its status.
    fn current(&self, task: &str) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.among(self.tasks.get(task).map_or(&[], |record| &record.attempts[record.forgiven..]))
    }

    /// The failures that count against a task with this content, oldest first.
    pub fn failures(&self, task: &str, hash: &str) -> Vec<&Failure> {
        let same = self.current(task).filter(|attempt| attempt.start.hash == hash);
        same.filter_map(Attempt::failure).collect()
    }

    /// Whether anything has ever happened to a task.
    pub fn knows(&self, task: &str) -> bool {
        self.tasks.contains_key(task)
    }

    /// The verify commands that a commit passed, for a task that no backlog holds.
    pub fn verified_by(&self, commit: &str) -> Option<Vec<String>> {
        let is_it = |attempt: &&Attempt| {
            attempt.landed().is_some_and(|landed| landed.commit.as_deref() == Some(commit))
        };
        let mut commands = Vec::new();
        for run in &self.attempts().find(is_it)?.commands {
            if run.step == Step::Verify && !commands.contains(&run.command) {
                commands.push(run.command.clone());
            }
        }
        Some(commands)
    }

    /// The latest block of a task. It holds only while its hash is the task's.
    pub fn block(&self, task: &str) -> Option<&Block> {
        self.tasks.get(task)?.block.as_ref()
    }

    /// The attempt that finished a task, unless something has happened to the task since.
    pub fn pass(&self, task: &str) -> Option<&Attempt> {
        self.current(task).next_back().filter(|attempt| attempt.landed().is_some())
    }

    /// What earlier attempts left for the next one at a task with this content.
    pub fn kept(&self, task: &str, hash: &str) -> Option<&Kept> {
        let ended = self.current(task).rev().filter(|attempt| attempt.outcome.is_some());
        for attempt in ended {
            match &attempt.outcome {
                _ if attempt.start.hash != hash => return None,
                Some(
                    Outcome::Held { kept, .. } | Outcome::Interrupted { kept: Some(kept), .. },
                ) => {
                    return Some(kept);
                }
                Some(Outcome::Interrupted { kept: None, .. }) => {}
                _ => return None,
            }
        }
        let (carried_for, kept) = self.tasks.get(task)?.carried.as_ref()?;
        (carried_for == hash).then_some(kept)
    }

    /// The latest notes of this task's own attempts, then those of the tasks that it depends on.
    pub fn notes_for(&self, task: &Task) -> Vec<String> {
        let attempts = std::iter::once(&task.id)
            .chain(&task.depends)
            .filter_map(|id| self.attempts_at(id).rfind(|attempt| !attempt.notes_left.is_empty()));
        let notes = attempts.flat_map(|attempt| {
            attempt.notes_left.iter().map(|note| format!("task {}: {note}", attempt.start.task))
        });
        notes.take(MAX_NOTES).collect()
    }

    /// The latest round of acceptance.
    pub fn acceptance(&self) -> Option<&Acceptance> {
        self.acceptance.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use loopdex_backlog::Status;

    use super::*;
    use crate::testing::{attempt, failed, fold};

    #[test]
    fn failures_belong_to_the_content_and_a_retry_clears_them() {
        let interrupted = Outcome::Interrupted { reason: "limit".into(), kept: None };
        let mut events = [
            attempt(1, "a", "old", failed()),
            attempt(2, "a", "new", failed()),
            attempt(3, "a", "new", interrupted),
            attempt(4, "b", "new", failed()),
        ]
        .concat();
        assert_eq!(fold(&events).failures("a", "new").len(), 1);
        events.push(Event::Marked { task: "a".into(), status: Status::Pending });
        let history = fold(&events);
        assert_eq!((history.failures("a", "new").len(), history.attempts_at("a").count()), (0, 3));
    }

    #[test]
    fn kept_work_outlives_an_empty_interruption_but_not_a_failure_or_an_edit() {
        let cut = |kept| Outcome::Interrupted { reason: "limit".into(), kept };
        let mut events =
            [attempt(1, "a", "h", cut(Some(Kept::default()))), attempt(2, "a", "h", cut(None))]
                .concat();
        assert!(fold(&events).kept("a", "h").is_some());
        assert!(fold(&events).kept("a", "edited").is_none());
        events.extend(attempt(3, "a", "h", failed()));
        assert!(fold(&events).kept("a", "h").is_none());
    }
}
