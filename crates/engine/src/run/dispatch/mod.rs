//! The owner of a run's schedule. It starts attempts on threads, and they send their results back.

mod next;

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::thread;
use std::time::Duration;

use loopdex_backlog::{Scope, Task};
use loopdex_journal::{AttemptStart, Event, StopReason};

use self::next::Next;
use super::Selection;
use super::matrix::Delivery;
use super::notify::Notifier;
use super::verdict::{self, Consequence};
use crate::attempt::{Assignment, attempt};
use crate::bench::Slot;
use crate::halt::{Halt, Stop};
use crate::ledger::{Ledger, Suspect};
use crate::rules::ending::BLOCKS_IN_A_ROW;
use crate::session::Session;
use crate::{Error, Result};

/// How soon a pause, a stop, a new task or a reset is noticed. Waits are measured against the wall
/// clock at each tick, so a laptop that slept wakes up right.
const TICK: Duration = Duration::from_millis(100);

pub(super) struct Dispatcher<'s, 'a> {
    session: &'s Session<'a>,
    selection: &'s Selection,
    notifier: &'s Notifier,
    /// When landing other machines' work, the only tasks to start.
    deliveries: Option<HashMap<String, Delivery>>,
    /// Free jobs by index, each with its workspace once it has one.
    free: Vec<(usize, Option<Slot>)>,
    running: Vec<Running>,
    /// Tasks that this run must not start again.
    retired: HashSet<String>,
    next_number: u64,
    /// Attempts that count towards `-i`.
    iterations: u32,
    blocks_in_a_row: usize,
    /// The pause or wait that the journal shows.
    idling: Option<Event>,
    stop: Option<Stop>,
}

struct Running {
    number: u64,
    task: String,
    scope: Scope,
    agent: String,
}

struct Finished {
    number: u64,
    index: usize,
    slot: Option<Slot>,
    result: Result<Option<Stop>>,
}

impl<'s, 'a> Dispatcher<'s, 'a> {
    pub(super) fn new(
        session: &'s Session<'a>,
        selection: &'s Selection,
        deliveries: Option<HashMap<String, Delivery>>,
        first: Slot,
        notifier: &'s Notifier,
    ) -> Result<Self> {
        let others = (1..session.options.jobs(session.settings)).rev().map(|index| (index, None));
        Ok(Self {
            session,
            selection,
            notifier,
            deliveries,
            free: others.chain([(0, Some(first))]).collect(),
            running: Vec::new(),
            retired: HashSet::new(),
            next_number: next_number(session, &session.ledger.lock())?,
            iterations: 0,
            blocks_in_a_row: 0,
            idling: None,
            stop: None,
        })
    }

    /// Returns why the run ends, and a workspace for the final pass.
    pub(super) fn run(mut self) -> (Stop, Option<Slot>) {
        let (sender, results) = channel();
        let stop = thread::scope(|scope| {
            loop {
                if self.stop.is_none()
                    && let Err(error) = self.fill(scope, &sender)
                {
                    self.halt(Halt::from(error).into_stop());
                }
                if self.running.is_empty()
                    && let Some(stop) = self.stop.take()
                {
                    return stop;
                }
                if let Ok(finished) = results.recv_timeout(TICK)
                    && let Err(error) = self.collect(finished)
                {
                    self.halt(Halt::from(error).into_stop());
                }
            }
        });
        self.free.sort_by_key(|(index, _)| *index);
        (stop, self.free.into_iter().find_map(|(_, slot)| slot))
    }

    /// The first reason stands, unless a later one is an error.
    fn halt(&mut self, stop: Stop) {
        if self.stop.as_ref().is_none_or(|first| {
            first.reason != StopReason::Error && stop.reason == StopReason::Error
        }) {
            self.stop = Some(stop);
        }
    }

    /// Starts whatever can start.
    fn fill<'t>(
        &mut self,
        scope: &'t thread::Scope<'t, '_>,
        sender: &Sender<Finished>,
    ) -> Result<()>
    where
        's: 't,
    {
        let session = self.session;
        while !self.free.is_empty() {
            let mut ledger = session.ledger.lock();
            if self.running.is_empty() {
                ledger.review_edits(Suspect::User, &mut |_, _| true)?;
            }
            let idling = match self.next(&ledger) {
                Next::Start(task) => {
                    self.show_idling(&mut ledger, None)?;
                    self.start(&mut ledger, *task, scope, sender.clone())?;
                    continue;
                }
                Next::Stop(stop) => {
                    self.halt(stop);
                    None
                }
                Next::Paused => Some(Event::Paused),
                Next::Limited(limit) => Some(Event::Waiting(limit.wait)),
                Next::Busy => None,
            };
            return self.show_idling(&mut ledger, idling);
        }
        Ok(())
    }

    fn show_idling(&mut self, ledger: &mut Ledger, idling: Option<Event>) -> Result<()> {
        if idling == self.idling {
            return Ok(());
        }
        if self.idling.is_some() {
            ledger.record(Event::Resumed)?;
        }
        self.idling.clone_from(&idling);
        idling.map_or(Ok(()), |event| ledger.record(event))
    }

    fn start<'t>(
        &mut self,
        ledger: &mut Ledger,
        task: Task,
        scope: &'t thread::Scope<'t, '_>,
        sender: Sender<Finished>,
    ) -> Result<()>
    where
        's: 't,
    {
        let Some((index, slot)) = self.free.pop() else { return Ok(()) };
        let (session, number, hash) = (self.session, self.next_number, task.content_hash());
        let history = ledger.history();
        let given = Assignment {
            number,
            ordinal: u32::try_from(history.attempts_at(&task.id).count() + 1).unwrap_or(u32::MAX),
            failures: history.failures(&task.id, &hash).into_iter().map(verdict::retell).collect(),
            kept: history.kept(&task.id, &hash).cloned(),
            delivery: self.deliveries.as_mut().and_then(|deliveries| deliveries.remove(&task.id)),
            task,
        };
        let Assignment { task, ordinal, .. } = &given;
        let (id, title) = (task.id.clone(), task.title.clone());
        ledger.record(Event::AttemptStarted(AttemptStart {
            attempt: number,
            task: id.clone(),
            title,
            hash,
            ordinal: *ordinal,
            slot: index,
        }))?;
        self.running.push(Running {
            number,
            task: id,
            scope: task.scope(),
            agent: self.implementer_of(task, ledger),
        });
        self.next_number += 1;
        self.iterations += 1;
        scope.spawn(move || {
            let mut slot = slot;
            let work = || {
                let workspace = match &mut slot {
                    Some(slot) => slot,
                    None => slot.insert(Slot::open(session, index)?),
                };
                attempt(session, workspace, &given)
            };
            let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
                Err(Error::Refused(
                    "loopdex met a fault of its own; please report it. The same command recovers"
                        .into(),
                ))
            });
            let _ = sender.send(Finished { number, index, slot, result });
        });
        Ok(())
    }

    fn collect(&mut self, Finished { number, index, slot, result }: Finished) -> Result<()> {
        self.free.push((index, slot));
        self.session.live.lock().jobs.remove(&number);
        let Some(at) = self.running.iter().position(|it| it.number == number) else {
            return Ok(());
        };
        let task = self.running.remove(at).task;
        if let Some(stop) = result? {
            self.halt(stop);
        }
        match verdict::draw(self.session, &mut self.session.ledger.lock(), number, self.notifier)? {
            Consequence::Landed => {
                self.blocks_in_a_row = 0;
                self.retired.insert(task);
            }
            Consequence::Held => drop(self.retired.insert(task)),
            Consequence::Blocked => self.blocks_in_a_row += 1,
            Consequence::Retry => {}
            Consequence::Uncounted => self.iterations -= 1,
        }
        if self.blocks_in_a_row >= BLOCKS_IN_A_ROW && self.deliveries.is_none() {
            self.halt(Stop::new(
                StopReason::Blocked,
                format!(
                    "{BLOCKS_IN_A_ROW} tasks in a row were blocked with nothing landed, so the cause is \
                     probably this machine or the agent; see `loopdex doctor` and `loopdex review`"
                ),
            ));
        }
        Ok(())
    }
}

/// A number is never used twice, even if the journal or the evidence was deleted.
pub(super) fn next_number(session: &Session, ledger: &Ledger) -> Result<u64> {
    let recorded = ledger.history().attempts().next_back().map(|attempt| attempt.number());
    let evidence =
        session.project.layout().evidence_entries().into_iter().map(|(number, _)| number);
    let checkpoints = session.repo.checkpoints()?.into_iter().map(|checkpoint| checkpoint.number);
    Ok(evidence.chain(checkpoints).chain(recorded).max().unwrap_or(0).saturating_add(1))
}
