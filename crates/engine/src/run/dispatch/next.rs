//! What a run does with a free job: start a task, wait, or stop.

use jiff::Timestamp;
use loopdex_agent::Role;
use loopdex_backlog::Task;
use loopdex_journal::{Caps, StopReason};
use loopdex_settings::OnLimit;

use super::Dispatcher;
use crate::halt::Stop;
use crate::ledger::Ledger;
use crate::rules::casting::Casting;
use crate::rules::ending::{cap_reached, exhausted};
use crate::rules::providers::Limit;
use crate::run::verdict;

pub(super) enum Next {
    Start(Box<Task>),
    /// Every ready task needs an agent that is at a limit.
    Limited(Limit),
    Paused,
    /// Nothing can start until a running attempt ends.
    Busy,
    Stop(Stop),
}

impl Dispatcher<'_, '_> {
    pub(super) fn next(&self, ledger: &Ledger) -> Next {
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
        // Deliveries are paid for already, so no cap is a reason to drop one.
        let caps = if self.deliveries.is_some() { Caps::default() } else { session.tools.caps };
        if let Some(stop) = cap_reached(&caps, &session.spend.lock(), now) {
            return Next::Stop(stop);
        }
        if let Some(cap) = caps.iterations.filter(|cap| self.iterations >= *cap) {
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

    pub(super) fn implementer_of(&self, task: &Task, ledger: &Ledger) -> String {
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
}

fn failures(task: &Task, ledger: &Ledger) -> usize {
    ledger.history().failures(&task.id, &task.content_hash()).len()
}
