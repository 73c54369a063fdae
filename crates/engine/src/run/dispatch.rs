//! The owner of a run's schedule. It starts attempts on threads, and they send their results back.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use loopdex_agent::Role;
use loopdex_backlog::{Scope, Task};
use loopdex_journal::{AttemptStart, Event, StopReason};
use loopdex_settings::OnLimit;

use super::Selection;
use super::matrix::Delivery;
use super::notify::Notifier;
use super::verdict::{self, Consequence};
use crate::attempt::{Assignment, attempt};
use crate::bench::Slot;
use crate::halt::{Halt, Stop};
use crate::ledger::{Ledger, Suspect};
use crate::rules::casting::Casting;
use crate::rules::ending::{BLOCKS_IN_A_ROW, cap_reached, exhausted};
use crate::rules::providers::Limit;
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

enum Next {
    Start(Box<Task>),
    /// Every ready task needs an agent that is at a limit.
    Limited(Limit),
    Paused,
    /// Nothing can start until a running attempt ends.
    Busy,
    Stop(Stop),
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

    fn next(&self, ledger: &Ledger) -> Next {
        let (session, now) = (self.session, Timestamp::now());
        let wishes = *session.wishes.lock();
        if session.cancel.is_cancelled() || wishes.stop {
            return Next::Stop(Stop::cancelled());
        }
        let board = ledger.board();
        let mut ready = board.ready(session.options.jobs(session.settings) > 1);
        ready.retain(|task| self.is_wanted(task));
        if ready.is_empty() && !self.running.is_empty() {
            return Next::Busy;
        }
        if wishes.pause
            && !ready.is_empty()
            && session.tools.caps.deadline.is_none_or(|end| now < end)
        {
            return Next::Paused;
        }
        if let Some(stop) = ledger.stop_if_broken() {
            return Next::Stop(stop);
        }
        if ready.is_empty() {
            return Next::Stop(self.out_of_work(ledger));
        }
        if let Some(stop) = cap_reached(&session.tools.caps, &session.spend.lock(), now) {
            return Next::Stop(stop);
        }
        if let Some(cap) = session.tools.caps.iterations.filter(|cap| self.iterations >= *cap) {
            // One that is cut short gives its iteration back.
            let message =
                format!("the cap of {cap} attempt{} is reached", if cap == 1 { "" } else { "s" });
            return if self.running.is_empty() {
                Next::Stop(Stop::new(StopReason::Iterations, message))
            } else {
                Next::Busy
            };
        }
        let mut soonest: Option<Limit> = None;
        for task in ready.into_iter().filter(|task| self.has_room_for(task, ledger)) {
            let Some(limit) = self.limit_on(task, ledger, now) else {
                return Next::Start(Box::new(task.clone()));
            };
            soonest = soonest.into_iter().chain([limit]).min_by_key(Limit::order);
        }
        match soonest {
            Some(limit) if self.running.is_empty() => self.wait_or_stop(limit),
            _ => Next::Busy,
        }
    }

    fn is_wanted(&self, task: &Task) -> bool {
        self.selection.has(task)
            && !self.retired.contains(&task.id)
            && !self.running.iter().any(|it| it.task == task.id)
            && self.deliveries.as_ref().is_none_or(|deliveries| deliveries.contains_key(&task.id))
    }

    fn out_of_work(&self, ledger: &Ledger) -> Stop {
        verdict::leftovers(ledger, &self.retired, self.deliveries.as_ref()).unwrap_or_else(|| {
            let is_idle = ledger.history().last_run().is_none_or(|run| run.attempts.is_empty());
            exhausted(
                &ledger.board(),
                |task| self.selection.has(task),
                is_idle,
                !self.session.options.tasks.is_empty(),
            )
        })
    }

    fn implementer_of(&self, task: &Task, ledger: &Ledger) -> String {
        self.session.tools.casting.lead(Role::Implementer, Some(task), failures(task, ledger)).name
    }

    fn has_room_for(&self, task: &Task, ledger: &Ledger) -> bool {
        if self.running.is_empty() {
            return true;
        }
        let scope = task.scope();
        if self.running.iter().any(|it| it.scope.overlaps(&scope)) {
            return false;
        }
        let agent = self.implementer_of(task, ledger);
        let cap = self.session.settings.agents.get(&agent).and_then(|it| it.max_jobs);
        cap.is_none_or(|cap| self.running.iter().filter(|it| it.agent == agent).count() < cap)
    }

    /// The last limit to lift among those that leave one of the task's roles without an agent.
    fn limit_on(&self, task: &Task, ledger: &Ledger, now: Timestamp) -> Option<Limit> {
        let providers = self.session.providers.lock();
        if !providers.any() {
            return None;
        }
        let limits = Casting::roles(task).iter().filter_map(|role| {
            let lineup =
                self.session.tools.casting.lineup(*role, Some(task), failures(task, ledger));
            providers.blocking_all(lineup.iter().map(|agent| agent.name.as_str()), now)
        });
        limits.max_by_key(|limit| limit.order()).cloned()
    }

    fn wait_or_stop(&self, limit: Limit) -> Next {
        let settings = self.session.settings;
        let futile = match settings.on_limit {
            OnLimit::Exit => Some("`on_limit` is `exit`"),
            OnLimit::Wait => limit.futile(settings.max_wait, self.session.tools.caps.deadline),
        };
        let Some(why) = futile else { return Next::Limited(limit) };
        let wait = limit.wait;
        let when = wait.until.map_or("later".into(), |time| {
            time.to_zoned_datetime(jiff::tz::TimeZone::system())
                .strftime("after %Y-%m-%d %H:%M:%S %Z")
                .to_string()
        });
        let message = format!(
            "{} is at a limit ({}), and {why}; run the same command again {when}",
            wait.agent, wait.reason
        );
        Next::Stop(Stop { reason: StopReason::Limit, message, resume_at: wait.until })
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

fn failures(task: &Task, ledger: &Ledger) -> usize {
    ledger.history().failures(&task.id, &task.content_hash()).len()
}

/// A number is never used twice, even if the journal or the evidence was deleted.
pub(super) fn next_number(session: &Session, ledger: &Ledger) -> Result<u64> {
    let recorded = ledger.history().attempts().next_back().map(|attempt| attempt.number());
    let evidence =
        session.project.layout().evidence_entries().into_iter().map(|(number, _)| number);
    let checkpoints = session.repo.checkpoints()?.into_iter().map(|checkpoint| checkpoint.number);
    Ok(evidence.chain(checkpoints).chain(recorded).max().unwrap_or(0).saturating_add(1))
}
