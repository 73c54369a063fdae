//! What the jobs share for the length of a run.

use std::collections::{HashMap, HashSet, VecDeque};

use jiff::Timestamp;
use loopdex_journal::{Live, Spend};
use loopdex_settings::Settings;

use super::results::Results;
use crate::link::{Fact, Reply, Scarce, Share};
use crate::rules::providers::Providers;

#[derive(Default)]
pub(crate) struct Resources {
    pub(super) providers: Providers,
    pub(super) spend: Spend,
    pub(super) live: Live,
    results: Results,
    facts: HashSet<Fact>,
    pools: HashMap<Scarce, Pool>,
}

#[derive(Default)]
struct Pool {
    free: usize,
    waiting: VecDeque<Reply<()>>,
}

impl Resources {
    pub(crate) fn new(settings: &Settings) -> Self {
        let commands = settings.verify_jobs.unwrap_or(usize::MAX).max(1);
        let pools = [(Scarce::Command, commands), (Scarce::Question, 1)];
        let pools = pools.map(|(scarce, free)| (scarce, Pool { free, ..Pool::default() }));
        Self { pools: pools.into(), ..Self::default() }
    }

    pub(crate) fn serve(&mut self, request: Share) {
        let now = Timestamp::now();
        match request {
            Share::Activity { attempt, line } => self.live.push(attempt, line),
            Share::Recall { code, commands, reply } => {
                reply.answer(self.results.get(&code, &commands));
            }
            Share::Remember { code, results } => self.results.insert(&code, &results),
            Share::Standing(agent, reply) => reply.answer(self.providers.standing(&agent, now)),
            Share::Limited(wait, reply) => reply.answer(self.providers.limit(wait, now)),
            Share::Answered(agent) => self.providers.answered(&agent, now),
            Share::Spend(more, reply) => {
                self.spend.add(&more);
                reply.answer(self.spend);
            }
            Share::Knows(fact, reply) => reply.answer(self.facts.contains(&fact)),
            Share::Learn(fact, reply) => reply.answer(self.facts.insert(fact)),
            Share::LongestRun(command, reply) => {
                reply.answer(self.results.longest.get(&command).copied());
            }
            Share::Take(scarce, reply) => self.pools.entry(scarce).or_default().lend(reply),
            Share::Return(scarce) => self.pools.entry(scarce).or_default().take_back(),
        }
    }
}

impl Pool {
    fn lend(&mut self, reply: Reply<()>) {
        if self.free == 0 {
            self.waiting.push_back(reply);
        } else {
            self.free -= 1;
            reply.answer(());
        }
    }

    fn take_back(&mut self) {
        match self.waiting.pop_front() {
            Some(next) => next.answer(()),
            None => self.free += 1,
        }
    }
}
