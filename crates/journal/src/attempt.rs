//! An attempt, as its events tell of it.

use jiff::Timestamp;
use serde::Serialize;

use crate::{
    AgentCall, AttemptStart, CommandRun, Event, Failure, Judgement, Landed, Outcome, Spend, Step,
};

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
    /// The reason, which may be empty, with which a person has reverted its commit.
    pub undone: Option<String>,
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

impl Attempt {
    pub(crate) fn new(time: Timestamp, start: AttemptStart) -> Self {
        Self {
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
            undone: None,
            repairs: Vec::new(),
        }
    }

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

    /// Each verdict that rejected a candidate.
    pub fn rejections(&self) -> impl Iterator<Item = &Judgement> {
        let rejects = |said: &&Judgement| said.verdict == "fail" && said.step != Step::PlanCritic;
        self.judgements.iter().filter(rejects)
    }

    pub(crate) fn apply(&mut self, time: Timestamp, event: Event) {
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
