//! The run's decisions, as a function from state and message to effects. It has no disk or clock.

use std::collections::{BTreeMap, HashSet};

use jiff::Timestamp;
use loopdex_backlog::{Scope, Task};
use loopdex_git::Patch;
use loopdex_journal::{Caps, Event, History, Outcome, Spend, StopReason};

use super::next::Next;
use super::queue::Queue;
use crate::halt::Stop;
use crate::link::Turn;
use crate::options::Selection;
use crate::records::blocks::Consequence;
use crate::rules::ending::BLOCKS_IN_A_ROW;
use crate::rules::lineups::Lineups;
use crate::rules::providers::Providers;
use crate::rules::schedule::Board;

/// What the run was asked for.
pub(super) struct Terms<'a> {
    pub(super) lineups: &'a Lineups<'a>,
    pub(super) caps: Caps,
    pub(super) jobs: usize,
    pub(super) selection: &'a Selection,
    /// Whether the user named the tasks.
    pub(super) is_named: bool,
}

/// What the user has asked for from another terminal.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Wishes {
    pub(super) pause: bool,
    pub(super) stop: bool,
}

/// How things stand outside the state.
pub(super) struct Facts<'a> {
    pub(super) board: Board<'a>,
    pub(super) history: &'a History,
    pub(super) providers: &'a Providers,
    pub(super) spend: Spend,
    pub(super) wishes: Wishes,
    /// Why the backlog cannot be used, if it cannot.
    pub(super) broken: Option<Stop>,
    pub(super) now: Timestamp,
}

pub(super) enum Message<'a> {
    Tick(&'a Facts<'a>),
    Joined { slot: usize, work: Patch },
    Checked { slot: usize, passes: bool },
    Landed { slot: usize },
    Left { slot: usize },
    Ended { slot: usize, consequence: Consequence },
    Halt(Stop),
}

#[derive(Debug)]
pub(super) enum Effect {
    Start { slot: usize, task: Box<Task> },
    Stack { slot: usize, ahead: Vec<(Task, Patch)> },
    Turn { slot: usize, turn: Turn },
    Record(Box<Event>),
}

pub(super) struct State<'a> {
    pub(super) terms: Terms<'a>,
    /// By slot.
    pub(super) running: BTreeMap<usize, Running>,
    pub(super) queue: Queue,
    /// When landing other machines' work, the tasks whose work has not been tried yet.
    pub(super) delivered: Option<HashSet<String>>,
    /// Tasks that this run must not start again.
    pub(super) retired: HashSet<String>,
    /// Attempts that count towards `-i`.
    pub(super) iterations: u32,
    blocks_in_a_row: usize,
    /// The pause or wait that the journal shows.
    idling: Option<Event>,
    stop: Option<Stop>,
}

pub(super) struct Running {
    pub(super) task: Task,
    /// None once it has landed, and is only tidying up.
    pub(super) scope: Option<Scope>,
    pub(super) agent: String,
}

impl<'a> State<'a> {
    pub(super) fn new(terms: Terms<'a>, delivered: Option<HashSet<String>>) -> Self {
        let (running, queue, retired, iterations, blocks_in_a_row, idling, stop) =
            Default::default();
        Self {
            terms,
            running,
            queue,
            delivered,
            retired,
            iterations,
            blocks_in_a_row,
            idling,
            stop,
        }
    }

    /// Takes account of what the run did before a round of acceptance.
    pub(super) fn go_on_from(&mut self, history: &History) {
        let attempts = history.last_run().into_iter().flat_map(|run| history.among(&run.attempts));
        for attempt in attempts.filter(|_| self.delivered.is_none()) {
            self.iterations +=
                u32::from(!matches!(attempt.outcome, Some(Outcome::Interrupted { .. })));
            if matches!(attempt.outcome, Some(Outcome::Passed(_) | Outcome::Held { .. })) {
                self.retired.insert(attempt.start.task.clone());
            }
        }
    }

    pub(super) fn handle(&mut self, message: Message) -> Vec<Effect> {
        let mut effects = Vec::new();
        match message {
            Message::Tick(facts) => self.fill(facts, &mut effects),
            Message::Joined { slot, work } => {
                effects.extend(self.running.get(&slot).map(|job| Effect::Stack {
                    slot,
                    ahead: self.queue.join(slot, &job.task, work),
                }));
            }
            Message::Checked { slot, passes } => self.queue.checked(slot, passes),
            Message::Landed { slot } => {
                self.queue.landed(slot);
                self.running.entry(slot).and_modify(|job| job.scope = None);
            }
            Message::Left { slot } => self.queue.leave(slot),
            Message::Ended { slot, consequence } => self.end(slot, consequence),
            Message::Halt(stop) => self.halt(stop),
        }
        let turns = self.queue.turns().into_iter();
        effects.extend(turns.map(|(slot, turn)| Effect::Turn { slot, turn }));
        effects
    }

    /// The job that a tick could give a task.
    pub(super) fn free_slot(&self) -> Option<usize> {
        let mut slots = 0..self.terms.jobs;
        slots.find(|slot| !self.running.contains_key(slot)).filter(|_| self.stop.is_none())
    }

    /// Why the run has ended, once it has.
    pub(super) fn outcome(&self) -> Option<&Stop> {
        self.stop.as_ref().filter(|_| self.running.is_empty())
    }

    /// Starts whatever can start.
    fn fill(&mut self, facts: &Facts, effects: &mut Vec<Effect>) {
        while let Some(slot) = self.free_slot() {
            let idling = match self.next(facts) {
                Next::Start(task) => {
                    self.show_idling(None, effects);
                    self.start(slot, &task, facts);
                    effects.push(Effect::Start { slot, task });
                    continue;
                }
                Next::Stop(stop) => {
                    self.halt(stop);
                    None
                }
                Next::Paused => Some(Event::Paused),
                Next::Limited(wait) => Some(Event::Waiting(wait)),
                Next::Busy => None,
            };
            return self.show_idling(idling, effects);
        }
    }

    fn show_idling(&mut self, idling: Option<Event>, effects: &mut Vec<Effect>) {
        if idling != self.idling {
            let resumed =
                std::mem::replace(&mut self.idling, idling.clone()).map(|_| Event::Resumed);
            effects.extend(
                resumed.into_iter().chain(idling).map(|event| Effect::Record(event.into())),
            );
        }
    }

    fn start(&mut self, slot: usize, task: &Task, facts: &Facts) {
        let (scope, agent) = (Some(task.scope()), self.implementer_of(task, facts));
        self.running.insert(slot, Running { task: task.clone(), scope, agent });
        self.iterations += 1;
        if let Some(delivered) = &mut self.delivered {
            delivered.remove(&task.id);
        }
    }

    fn end(&mut self, slot: usize, consequence: Consequence) {
        self.queue.leave(slot);
        let Some(Running { task, .. }) = self.running.remove(&slot) else { return };
        match consequence {
            Consequence::Landed => {
                self.blocks_in_a_row = 0;
                self.retired.insert(task.id);
            }
            Consequence::Held => drop(self.retired.insert(task.id)),
            Consequence::Blocked => self.blocks_in_a_row += 1,
            Consequence::Retry | Consequence::Parked => {}
            Consequence::Uncounted => self.iterations -= 1,
        }
        if self.blocks_in_a_row >= BLOCKS_IN_A_ROW && self.delivered.is_none() {
            self.halt(Stop::new(
                StopReason::Blocked,
                format!(
                    "{BLOCKS_IN_A_ROW} tasks in a row were blocked with nothing landed, so the cause is \
                     probably this machine or the agent; see `loopdex doctor` and `loopdex review`"
                ),
            ));
        }
    }

    /// The first reason stands, unless a later one is an error.
    fn halt(&mut self, stop: Stop) {
        let is_error = |stop: &Stop| stop.reason == StopReason::Error;
        if self.stop.as_ref().is_none_or(|first| !is_error(first) && is_error(&stop)) {
            self.stop = Some(stop);
        }
    }
}
