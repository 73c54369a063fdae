//! The one owner of a run's state. Jobs run on threads of their own, and only send it messages.
//!
//! What to start, what may land and when to stop is decided in [`state`], with no disk or clock.
//! The rest of this module carries that out, and keeps the records and what the jobs share.

mod acceptance;
mod attempts;
mod final_pass;
mod jobs;
mod landing;
mod locks;
mod next;
mod notify;
mod queue;
mod resources;
mod results;
mod reversal;
#[cfg(test)]
mod simulation;
mod state;
mod steering;

use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

use loopdex_journal::{Live, Lock, Spend};
use loopdex_process::Cancel;

use self::jobs::Jobs;
use self::locks::Locks;
pub(crate) use self::notify::Notifier;
pub(crate) use self::resources::Resources;
use self::state::Wishes;
use crate::context::Context;
use crate::executor::{Executor, Slot};
use crate::halt::Flow;
use crate::link::{Decide, Request, Store};
use crate::project::commits::patch_of;
use crate::records::{Records, inbox, recover::recover};
use crate::{Observer, Project, Result, RunOptions};

/// How soon a pause, a stop, a new task or a reset is noticed. Waits are measured against the wall
/// clock at each tick, so a laptop that slept wakes up right.
const TICK: Duration = Duration::from_millis(100);

pub(crate) struct Coordinator<'a> {
    pub(crate) context: &'a Context<'a>,
    pub(crate) records: Records<'a>,
    resources: Resources,
    /// The workspaces that no job has at the moment, by index.
    slots: Vec<Option<Slot>>,
    wishes: Wishes,
    /// A commit is being made with the backlog as it is, so the inbox must wait.
    is_landing: bool,
    next_tick: Instant,
    published: Live,
}

impl<'a> Coordinator<'a> {
    /// Takes the locks, finishes what a dead run left, and does `work`. The backlog is not read yet.
    pub(crate) fn with<T>(
        project: &Project,
        options: &RunOptions,
        observer: &dyn Observer,
        cancel: &Cancel,
        work: impl FnOnce(&mut Coordinator) -> Result<T>,
    ) -> Result<T> {
        let layout = project.layout();
        let (repo, lock) = (project.repo()?, Lock::take(layout)?);
        inbox::empty(layout);
        Live::default().publish(layout);
        let locks = Locks::take(layout, &lock)?;
        let mut records = Records::open(project, lock, observer)?;
        recover(project, &repo, &mut records)?;
        let context = &Context::new(project, repo, options, observer, cancel)?;
        records.is_exposed = !context.is_walled();
        let mut coordinator = Coordinator {
            context,
            records,
            resources: Resources::new(context.settings),
            slots: (0..options.jobs(context.settings)).map(|_| None).collect(),
            wishes: Wishes::default(),
            is_landing: false,
            next_tick: Instant::now(),
            published: Live::default(),
        };
        locks.while_alive(|| work(&mut coordinator))
    }

    pub(crate) fn spend(&self) -> Spend {
        self.resources.spend
    }

    /// Has the first job do something outside any attempt.
    pub(crate) fn errand<T: Send>(
        &mut self,
        work: impl FnOnce(&mut Executor) -> Flow<T> + Send,
    ) -> Flow<T> {
        let context = self.context;
        thread::scope(|scope| {
            let (mut jobs, requests) = Jobs::new(context, scope);
            jobs.start(0, &mut self.slots, move |link, slot| {
                Executor::borrow(context, link, slot, work)
            });
            while !matches!(self.listen(&requests), Some(Decide::Ended { .. })) {}
            jobs.finish(0, &mut self.slots)?
        })
    }

    /// Serves the jobs until one needs a decision. None at each tick.
    fn listen(&mut self, requests: &Receiver<Request>) -> Option<Decide> {
        while let Some(wait) = self.next_tick.checked_duration_since(Instant::now()) {
            match requests.recv_timeout(wait) {
                Ok(Request::Store(request)) => self.store(request),
                Ok(Request::Share(request)) => self.resources.serve(request),
                Ok(Request::Decide(request)) => return Some(request),
                Err(_) => break,
            }
        }
        let layout = self.context.project.layout();
        if !self.is_landing {
            inbox::answer(layout, |steer| self.obey(&steer));
        }
        self.publish();
        self.next_tick = Instant::now() + TICK;
        None
    }

    /// Shows other processes what the jobs print, and what the user has asked for.
    fn publish(&mut self) {
        if self.published != self.resources.live {
            self.published.clone_from(&self.resources.live);
            self.published.publish(self.context.project.layout());
        }
    }

    fn store(&mut self, request: Store) {
        match request {
            Store::Record(event, reply) => reply.answer(self.records.record(*event)),
            Store::Evidence { attempt, name, text, reply } => {
                let written = self.records.journal.write_evidence(attempt, &name, &text);
                reply.answer(written.map_err(Into::into));
            }
            Store::Progress(task, reply) => {
                let backlog = &self.records.backlog;
                let is_related = |id: &str| {
                    id == task.id || backlog.task(id).is_some_and(|other| task.is_related_to(other))
                };
                reply.answer(self.records.history().progress_of(is_related));
            }
            Store::WorkOf(id, reply) => reply.answer(self.records.work_of(self.context, &id)),
            Store::UncommittedPasses(reply) => {
                let passes =
                    self.records.history().attempts().filter_map(|attempt| attempt.landed());
                let in_checkout =
                    passes.filter(|pass| pass.commit.is_none() && pass.elsewhere.is_none());
                reply.answer(in_checkout.filter_map(patch_of).collect());
            }
        }
    }
}
