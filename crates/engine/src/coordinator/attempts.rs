//! The thin loop around the state: it turns requests into messages, and carries out the effects.

use std::collections::HashMap;
use std::thread;

use jiff::Timestamp;
use loopdex_backlog::{Status, Task};
use loopdex_git::Patch;
use loopdex_journal::{AttemptStart, Event, Failure, Fault};

use super::jobs::Jobs;
use super::state::{Effect, Facts, Message, State, Terms, Wishes};
use super::{Coordinator, Notifier};
use crate::Result;
use crate::exports::Foreign;
use crate::halt::{Halt, Stop};
use crate::job::{self, Assignment};
use crate::link::{Decide, Reply, Turn};
use crate::options::Selection;
use crate::records::blocks::{Consequence, block_if_due};

struct Attempts<'c, 'a, 'scope, 'env> {
    coordinator: &'c mut Coordinator<'a>,
    notifier: &'c mut Notifier,
    state: State<'c>,
    jobs: Jobs<'scope, 'env, Result<Option<Stop>>>,
    deliveries: HashMap<String, Foreign>,
    /// Blocked tasks that `auto_approve` has not looked at, and whether the user is still to be told.
    to_approve: Vec<(String, bool)>,
    next_number: u64,
    /// By slot: the number of each job's attempt, and where the answer that it waits for goes.
    numbers: HashMap<usize, u64>,
    stacks: HashMap<usize, Reply<Vec<(Task, Patch)>>>,
    turns: HashMap<usize, Reply<Turn>>,
}

impl Coordinator<'_> {
    /// Starts attempts until something says stop. With `deliveries`, only those are tried.
    pub(crate) fn work_through(
        &mut self,
        selection: &Selection,
        deliveries: Option<HashMap<String, Foreign>>,
        notifier: &mut Notifier,
    ) -> Result<Stop> {
        let (context, jobs) = (self.context, self.slots.len());
        let (lineups, caps) = (&context.tools.lineups, context.tools.caps);
        let terms =
            Terms { lineups, caps, jobs, selection, is_named: !context.options.tasks.is_empty() };
        let delivered = deliveries.as_ref().map(|by_task| by_task.keys().cloned().collect());
        let next_number = self.records.next_number(&context.repo)?;
        let mut state = State::new(terms, delivered);
        state.go_on_from(self.records.history());
        let board = self.records.board();
        let blocked = board.with(Status::Blocked).filter(|task| selection.has(task));
        let is_first = state.iterations == 0;
        let to_approve =
            blocked.filter(|_| is_first).map(|task| (task.id.clone(), false)).collect();
        thread::scope(|scope| {
            let (jobs, requests) = Jobs::new(context, scope);
            let mut attempts = Attempts {
                coordinator: self,
                notifier,
                state,
                to_approve,
                jobs,
                deliveries: deliveries.unwrap_or_default(),
                next_number,
                numbers: HashMap::new(),
                stacks: HashMap::new(),
                turns: HashMap::new(),
            };
            attempts.tick();
            loop {
                if let Some(stop) = attempts.state.outcome().cloned() {
                    return attempts.approve_proposals().map(|()| stop);
                }
                match attempts.coordinator.listen(&requests) {
                    Some(request) => attempts.decide(request),
                    None => attempts.tick(),
                }
            }
        })
    }
}

impl<'a: 'env, 'env> Attempts<'_, 'a, '_, 'env> {
    fn tick(&mut self) {
        if self.state.free_slot().is_none() {
            return;
        }
        if let Err(error) = self.catch_up() {
            return self.fail(error);
        }
        let Coordinator { context, records, resources, wishes, .. } = &*self.coordinator;
        let effects = self.state.handle(Message::Tick(&Facts {
            board: records.board(),
            history: records.history(),
            providers: &resources.providers,
            spend: resources.spend,
            wishes: Wishes { stop: wishes.stop || context.cancel.is_cancelled(), ..*wishes },
            broken: records.stop_if_broken(),
            now: Timestamp::now(),
        }));
        self.carry_out(effects);
    }

    fn catch_up(&mut self) -> Result<()> {
        if !self.coordinator.is_landing {
            self.coordinator.records.adopt_edits();
        }
        self.approve_proposals()
    }

    fn approve_proposals(&mut self) -> Result<()> {
        let Coordinator { context, records, is_landing, .. } = &mut *self.coordinator;
        // The backlog must not change while a commit that contains it is being made.
        if self.to_approve.is_empty() || *is_landing {
            return Ok(());
        }
        records.adopt_edits();
        for (id, is_news) in std::mem::take(&mut self.to_approve) {
            let is_approved = records.approve_proposal(context, &id)?;
            if let Some(block) = records.history().block(&id).filter(|_| is_news && !is_approved) {
                self.notifier.blocked(block);
            }
        }
        Ok(())
    }

    fn decide(&mut self, request: Decide) {
        match request {
            Decide::DoneTasks(reply) => {
                let board = self.coordinator.records.board();
                let landing = self.state.queue.may_land().filter(|_| self.coordinator.is_landing);
                let landing = landing.and_then(|slot| self.task_of(slot));
                reply.answer(board.with(Status::Done).chain(landing).cloned().collect());
            }
            Decide::Join { slot, work, reply } => {
                self.stacks.insert(slot, reply);
                self.send(Message::Joined { slot, work });
            }
            Decide::AwaitTurn { slot, passes, reply } => {
                self.turns.insert(slot, reply);
                self.send(Message::Checked { slot, passes });
            }
            Decide::BeginLanding { slot, reply } => {
                let job = self.state.running.get(&slot);
                if let Some(job) = job.filter(|_| self.state.queue.may_land() == Some(slot)) {
                    reply.answer(self.coordinator.begin_landing(&job.task));
                }
            }
            Decide::Landed { slot, landed, reply } => {
                if let Some(job) = self.state.running.get(&slot) {
                    reply.answer(self.coordinator.records.finish(&job.task.id, &landed));
                }
                self.send(Message::Landed { slot });
                self.tick();
            }
            Decide::Leave { slot } => self.send(Message::Left { slot }),
            Decide::Ended { slot } => {
                let consequence = self.collect(slot).unwrap_or_else(|error| {
                    self.fail(error);
                    Consequence::Retry
                });
                self.send(Message::Ended { slot, consequence });
                self.tick();
            }
            Decide::NextDoneTask { reply, .. } => reply.answer(None),
        }
    }

    fn task_of(&self, slot: usize) -> Option<&Task> {
        self.state.running.get(&slot).map(|job| &job.task)
    }

    fn send(&mut self, message: Message) {
        let landing = self.state.queue.may_land();
        let effects = self.state.handle(message);
        self.coordinator.is_landing &= self.state.queue.may_land() == landing;
        self.carry_out(effects);
    }

    fn fail(&mut self, error: crate::Error) {
        self.send(Message::Halt(Halt::from(error).into_stop()));
    }

    fn carry_out(&mut self, effects: Vec<Effect>) {
        for effect in effects {
            match effect {
                Effect::Start { slot, task } => self.start(slot, *task).unwrap_or_else(|error| {
                    self.fail(error);
                    self.send(Message::Ended { slot, consequence: Consequence::Uncounted });
                }),
                Effect::Record(event) => {
                    self.coordinator
                        .records
                        .record(*event)
                        .unwrap_or_else(|error| self.fail(error));
                }
                Effect::Stack { slot, ahead } => answer(&mut self.stacks, slot, ahead),
                Effect::Turn { slot, turn } => answer(&mut self.turns, slot, turn),
            }
        }
    }

    fn start(&mut self, slot: usize, task: Task) -> Result<()> {
        let Coordinator { context, records, slots, .. } = &mut *self.coordinator;
        let (history, number, hash) = (records.history(), self.next_number, task.content_hash());
        let delivery = self.deliveries.remove(&task.id);
        let broken: Vec<_> =
            history.reversals_of(&task.id).map(|reversal| &reversal.fault).collect();
        let given = Assignment {
            number,
            ordinal: u32::try_from(history.attempts_at(&task.id).count() + 1).unwrap_or(u32::MAX),
            failures: (broken.iter().map(|fault| retell_break(fault)))
                .chain(history.failures(&task.id, &hash).into_iter().map(retell))
                .collect(),
            once_broke: broken.iter().map(|fault| fault.task.clone()).collect(),
            kept: history.kept(&task.id, &hash).cloned(),
            notes: history.notes_for(&task),
            bundle: delivery.as_ref().map(Foreign::bundle),
            for_user: delivery.as_ref().map(Foreign::for_user).unwrap_or_default(),
            task,
        };
        self.next_number += 1;
        records.record(Event::AttemptStarted(AttemptStart {
            attempt: number,
            task: given.task.id.clone(),
            title: given.task.title.clone(),
            hash,
            ordinal: given.ordinal,
            slot,
        }))?;
        delivery.map_or(Ok(()), |delivery| delivery.copy_record(records, number))?;
        self.numbers.insert(slot, number);
        let context = *context;
        self.jobs.start(slot, slots, move |link, slot| job::attempt(context, link, slot, &given));
        Ok(())
    }

    /// Takes back a job's workspace, and blocks its task if the outcome calls for that.
    fn collect(&mut self, slot: usize) -> Result<Consequence> {
        let number = self.numbers.remove(&slot).unwrap_or_default();
        self.coordinator.resources.live.jobs.remove(&number);
        if let Some(stop) = self.jobs.finish(slot, &mut self.coordinator.slots)?? {
            self.send(Message::Halt(stop));
        }
        let Coordinator { context, records, resources, .. } = &mut *self.coordinator;
        if let Some(run) = records.history().last_run() {
            self.notifier.limited(&run.limits, |agent| resources.providers.is_out(agent));
        }
        let consequence = block_if_due(context, records, number)?;
        if matches!(consequence, Consequence::Blocked | Consequence::Parked) {
            let attempt = records.history().attempt(number);
            self.to_approve.extend(attempt.map(|attempt| (attempt.start.task.clone(), true)));
        }
        Ok(consequence)
    }
}

fn answer<T>(waiting: &mut HashMap<usize, Reply<T>>, slot: usize, answer: T) {
    if let Some(reply) = waiting.remove(&slot) {
        reply.answer(answer);
    }
}

/// A failure as the next attempt's agents hear of it.
fn retell(failure: &Failure) -> String {
    let excerpt =
        failure.excerpt.as_deref().map(|text| loopdex_secrets::head_and_tail(text, 2_000));
    let parts = [Some(failure.reason.as_str()), failure.hint.as_deref(), excerpt.as_deref()];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    format!("{}: {}", failure.step.name(), parts.join("\n"))
}

fn retell_break(Fault { task, command, excerpt, .. }: &Fault) -> String {
    format!(
        "regression: it landed, and was reverted since it broke task {task}: `{command}` failed\n{excerpt}"
    )
}
