//! A run, as its events tell of it.

use jiff::Timestamp;
use serde::Serialize;

use crate::{Event, Fault, Reversal, RunEnd, RunStart, Spend, Wait};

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
    /// What it reverted for that.
    pub reversals: Vec<Reversal>,
    /// The done tasks that it found failing as they had before.
    pub still_failing: Vec<String>,
    /// Whether that pass ran to its end.
    pub final_pass_ended: bool,
    /// Every limit that it met.
    pub limits: Vec<Wait>,
    /// The limit that it is sitting out.
    pub waiting: Option<Wait>,
    /// Whether the user has paused it.
    pub paused: bool,
    /// The round of acceptance that it is in.
    pub accepting: Option<Round>,
}

/// A round of acceptance that is under way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Round {
    /// Counts the project's rounds, from 1.
    pub number: u32,
    /// When it began.
    pub started: Timestamp,
}

impl Run {
    pub(crate) fn new(time: Timestamp, start: RunStart) -> Self {
        Self {
            start,
            started: time,
            last_seen: time,
            end: None,
            attempts: Vec::new(),
            spend: Spend::default(),
            acceptance_spend: Spend::default(),
            notes: Vec::new(),
            faults: Vec::new(),
            reversals: Vec::new(),
            still_failing: Vec::new(),
            final_pass_ended: false,
            limits: Vec::new(),
            waiting: None,
            paused: false,
            accepting: None,
        }
    }

    pub(crate) fn apply(&mut self, time: Timestamp, event: &Event) {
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
            Event::Reverted(reversal) => self.reversals.push(reversal.clone()),
            Event::StillFailing { task } => self.still_failing.push(task.clone()),
            Event::FinalPassEnded => self.final_pass_ended = true,
            Event::Limited(wait) => self.limits.push(wait.clone()),
            Event::AcceptanceStarted { round } => {
                self.accepting = Some(Round { number: *round, started: time });
            }
            Event::AcceptanceEnded(_) => self.accepting = None,
            Event::Waiting(wait) => (self.waiting, self.accepting) = (Some(wait.clone()), None),
            Event::Paused => (self.paused, self.accepting) = (true, None),
            Event::Resumed => (self.paused, self.waiting) = (false, None),
            Event::RunEnded(end) => {
                (self.paused, self.waiting, self.end) = (false, None, Some(end.clone()));
                self.accepting = None;
            }
            _ => {}
        }
    }
}
