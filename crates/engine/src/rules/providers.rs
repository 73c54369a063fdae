//! Which agents are at a limit, and whether it is worth waiting for them.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use loopdex_journal::Wait;

const FIRST_PROBE: Duration = Duration::from_secs(2);
const LONGEST_PROBE: Duration = Duration::from_secs(15 * 60);

#[derive(Debug, Default)]
pub(crate) struct Providers {
    limits: HashMap<String, Limit>,
}

/// Whether an agent is worth a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Working,
    /// It was refused, and the next call finds out whether that is over.
    DueForProbe,
    Limited,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Limit {
    pub(crate) wait: Wait,
    /// When the agent last worked.
    since: Timestamp,
    /// The reset, or the next probe if none is known.
    pub(crate) retry_at: Timestamp,
    /// How many resets and probes have passed without effect.
    strikes: u32,
}

impl Providers {
    /// Records a refused call.
    pub(crate) fn limit(&mut self, mut wait: Wait, now: Timestamp) -> Wait {
        let earlier = self.limits.get(&wait.agent);
        // Calls that were under way together are refused together, which is one strike at most.
        let strikes = earlier.map_or(0, |limit| limit.strikes + u32::from(limit.retry_at <= now));
        let pause = FIRST_PROBE.saturating_mul(3u32.saturating_pow(strikes.saturating_sub(1)));
        let probe = after(now, pause.min(LONGEST_PROBE));
        wait.until = match wait.until {
            Some(reset) if strikes == 0 && reset > now => Some(reset),
            Some(reset) => Some(reset.max(probe)),
            None => earlier.and_then(|limit| limit.wait.until).map(|reset| reset.max(probe)),
        };
        let limit = Limit {
            wait: wait.clone(),
            since: earlier.map_or(now, |limit| limit.since),
            retry_at: wait.until.unwrap_or(probe),
            strikes,
        };
        self.limits.insert(wait.agent.clone(), limit);
        wait
    }

    /// Records an answer. One that was under way when the limit came does not lift it.
    pub(crate) fn answered(&mut self, agent: &str, now: Timestamp) {
        if self.blocking(agent, now).is_none() {
            self.limits.remove(agent);
        }
    }

    pub(crate) fn blocking(&self, agent: &str, now: Timestamp) -> Option<&Limit> {
        self.limits.get(agent).filter(|limit| limit.retry_at > now)
    }

    /// The limit to wait for, if every one of these agents has one.
    pub(crate) fn blocking_all<'n>(
        &self,
        agents: impl IntoIterator<Item = &'n str>,
        now: Timestamp,
    ) -> Option<&Limit> {
        let limits: Option<Vec<_>> =
            agents.into_iter().map(|agent| self.blocking(agent, now)).collect();
        limits?.into_iter().min_by_key(|limit| limit.retry_at)
    }

    pub(crate) fn standing(&self, agent: &str, now: Timestamp) -> Standing {
        match self.blocking(agent, now) {
            Some(_) => Standing::Limited,
            None if self.is_out(agent) => Standing::DueForProbe,
            None => Standing::Working,
        }
    }

    /// Whether the agent has been refused and has not answered since.
    pub(crate) fn is_out(&self, agent: &str) -> bool {
        self.limits.contains_key(agent)
    }

    pub(crate) fn any(&self) -> bool {
        !self.limits.is_empty()
    }
}

impl Limit {
    /// Why waiting is pointless, if it is.
    pub(crate) fn futile(
        &self,
        max_wait: Duration,
        deadline: Option<Timestamp>,
    ) -> Option<&'static str> {
        if self.retry_at > after(self.since, max_wait) {
            Some("that lasts beyond `max_wait`")
        } else if deadline.is_some_and(|end| self.retry_at >= end) {
            Some("that lasts beyond the run's deadline")
        } else {
            None
        }
    }
}

fn after(time: Timestamp, pause: Duration) -> Timestamp {
    time.checked_add(pause).unwrap_or(Timestamp::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn refused(agent: &str, reset: Option<i64>) -> Wait {
        Wait { agent: agent.into(), until: reset.map(at), reason: String::new() }
    }

    #[test]
    fn an_outage_or_a_reset_without_effect_is_probed_ever_more_rarely_until_max_wait() {
        for reset in [None, Some(100)] {
            let mut providers = Providers::default();
            providers.limit(refused("a", reset), at(0));
            let mut now = providers.blocking("a", at(0)).unwrap().retry_at;
            assert_eq!(now, at(reset.unwrap_or(2)));
            let mut pauses = Vec::new();
            loop {
                assert_eq!(providers.standing("a", now), Standing::DueForProbe);
                providers.limit(refused("a", None), now);
                let limit = providers.blocking("a", now).unwrap();
                if limit.futile(Duration::from_secs(3000), None).is_some() {
                    break;
                }
                pauses.push(limit.retry_at.as_second() - now.as_second());
                now = limit.retry_at;
            }
            assert_eq!(pauses, [2, 6, 18, 54, 162, 486, 900, 900]);
        }
    }

    #[test]
    fn a_role_waits_only_when_all_its_agents_are_limited_and_then_for_the_soonest() {
        let mut providers = Providers::default();
        providers.limit(refused("a", Some(90)), at(0));
        assert!(providers.blocking_all(["a", "b"], at(1)).is_none());
        providers.limit(refused("b", Some(50)), at(1));
        providers.answered("b", at(2));
        let limit = providers.blocking_all(["a", "b"], at(2)).unwrap();
        assert_eq!(limit.wait.agent, "b");
        assert!(limit.futile(Duration::MAX, None).is_none());
        assert!(limit.futile(Duration::MAX, Some(at(40))).is_some());
        assert!(providers.blocking_all(["a", "b"], at(50)).is_none());
    }
}
