//! What a run does with a free job: start a task, wait, or stop.

use loopdex_agent::Role;
use loopdex_backlog::{Status, Task};
use loopdex_journal::{Caps, StopReason, Wait};
use loopdex_settings::{OnLimit, Settings};

use super::state::{Facts, State};
use crate::error::some_of;
use crate::halt::Stop;
use crate::rules::ending::{cap_reached, exhausted};
use crate::rules::providers::Limit;

pub(super) enum Next {
    Start(Box<Task>),
    /// Every ready task needs an agent that is at a limit, until it is worth another call.
    Limited(Wait),
    Paused,
    /// Nothing can start until a running attempt ends.
    Busy,
    Stop(Stop),
}

impl State<'_> {
    pub(super) fn next(&self, facts: &Facts) -> Next {
        let &Facts { wishes, now, .. } = facts;
        if wishes.stop {
            return Next::Stop(Stop::cancelled());
        }
        let mut ready = facts.board.ready(self.terms.jobs > 1);
        ready.retain(|task| self.is_wanted(task));
        if ready.is_empty() && !self.running.is_empty() {
            return Next::Busy;
        }
        if wishes.pause && !ready.is_empty() && self.terms.caps.deadline.is_none_or(|end| now < end)
        {
            return Next::Paused;
        }
        if let Some(stop) = facts.broken.clone() {
            return Next::Stop(stop);
        }
        if ready.is_empty() {
            return Next::Stop(self.out_of_work(facts));
        }
        // Work from other machines is paid for already, so the caps do not apply to it.
        let caps = if self.delivered.is_some() { Caps::default() } else { self.terms.caps };
        if let Some(stop) = cap_reached(&caps, &facts.spend, now) {
            return Next::Stop(stop);
        }
        if let Some(cap) = caps.iterations.filter(|cap| self.iterations >= *cap) {
            // Running attempts are waited for, since an interrupted one does not count.
            let message =
                format!("the cap of {cap} attempt{} is reached", if cap == 1 { "" } else { "s" });
            return if self.running.is_empty() {
                Next::Stop(Stop::new(StopReason::Iterations, message))
            } else {
                Next::Busy
            };
        }
        let mut soonest: Option<Limit> = None;
        for task in ready.into_iter().filter(|task| self.has_room_for(task, facts)) {
            let Some(limit) = self.limit_on(task, facts) else {
                return Next::Start(Box::new(task.clone()));
            };
            soonest = soonest.into_iter().chain([limit]).min_by_key(|limit| limit.retry_at);
        }
        match soonest {
            Some(limit) if self.running.is_empty() => {
                wait_or_stop(limit, self.terms.lineups.settings, &self.terms.caps)
            }
            _ => Next::Busy,
        }
    }

    fn is_wanted(&self, task: &Task) -> bool {
        self.terms.selection.has(task)
            && !self.retired.contains(&task.id)
            && !self.running.values().any(|job| job.task.id == task.id)
            && self.delivered.as_ref().is_none_or(|delivered| delivered.contains(&task.id))
    }

    fn out_of_work(&self, facts: &Facts) -> Stop {
        let open = || facts.board.with(Status::Pending).map(|task| &task.id);
        let is_held = |id: &&String| self.retired.contains(*id) && facts.history.pass(id).is_none();
        let held: Vec<_> = open().filter(is_held).collect();
        if !held.is_empty() {
            let message = format!("held back: {}; `loopdex status` says why", some_of(&held));
            return Stop::new(StopReason::Blocked, message);
        }
        let Some(delivered) = &self.delivered else {
            let is_idle = facts.history.last_run().is_none_or(|run| run.attempts.is_empty());
            let is_wanted = |task: &Task| self.terms.selection.has(task);
            return exhausted(&facts.board, is_wanted, is_idle, self.terms.is_named);
        };
        let waiting: Vec<_> = open().filter(|id| delivered.contains(*id)).collect();
        if waiting.is_empty() {
            return Stop::new(StopReason::Done, "every delivery has been dealt with");
        }
        let message = format!("delivered before what they depend on: {}", some_of(&waiting));
        Stop::new(StopReason::Blocked, message)
    }

    pub(super) fn implementer_of(&self, task: &Task, facts: &Facts) -> String {
        self.terms.lineups.lead(Role::Implementer, Some(task), failures(task, facts)).name
    }

    fn has_room_for(&self, task: &Task, facts: &Facts) -> bool {
        if self.running.is_empty() {
            return true;
        }
        let scope = task.scope();
        let working = || self.running.values().filter(|job| job.scope.is_some());
        if working().flat_map(|job| &job.scope).any(|other| other.overlaps(&scope)) {
            return false;
        }
        let agent = self.implementer_of(task, facts);
        let cap = self.terms.lineups.settings.agents.get(&agent).and_then(|agent| agent.max_jobs);
        cap.is_none_or(|cap| working().filter(|job| job.agent == agent).count() < cap)
    }

    /// The last limit to lift among those that leave one of the task's roles without an agent.
    fn limit_on(&self, task: &Task, facts: &Facts) -> Option<Limit> {
        let &Facts { providers, now, .. } = facts;
        if !providers.any() {
            return None;
        }
        let (lineups, failures) = (&self.terms.lineups, failures(task, facts));
        let limits = lineups.roles(task, failures).into_iter().filter_map(|role| {
            let lineup = lineups.lineup(role, Some(task), failures);
            providers.blocking_all(lineup.iter().map(|agent| agent.name.as_str()), now)
        });
        limits.max_by_key(|limit| limit.retry_at).cloned()
    }
}

pub(super) fn wait_or_stop(limit: Limit, settings: &Settings, caps: &Caps) -> Next {
    let futile = match settings.on_limit {
        OnLimit::Exit => Some("`on_limit` is `exit`"),
        OnLimit::Wait => limit.futile(settings.max_wait, caps.deadline),
    };
    let Some(why) = futile else {
        return Next::Limited(Wait { until: Some(limit.retry_at), ..limit.wait });
    };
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

fn failures(task: &Task, facts: &Facts) -> usize {
    facts.history.failures(&task.id, &task.content_hash()).len()
}
