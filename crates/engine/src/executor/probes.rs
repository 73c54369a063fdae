//! Runs a candidate's commands on trees with planted faults.
//!
//! Nobody wrote that code, so it gets no network, little more memory and disk than the real code
//! needed, and leaves nothing in the commands' home.

use std::time::{Duration, Instant};

use loopdex_git::Oid;
use loopdex_process::{Footprint, Kind};
use loopdex_verify::{CommandResult, Executor as _, Verdict};

use super::{Executor, Terms};
use crate::halt::Flow;

/// A probe that takes this much longer than three plain runs has made a test hang.
const PATIENCE: Duration = Duration::from_secs(5);
/// A probe may take this much more than the plain run did, twice over.
const SPARE: Footprint = Footprint { memory: 768 << 20, written: 256 << 20 };
/// The limit is on the memory that a program asks for, and some ask for far more than they use.
const FACTORS: [u64; 2] = [1, 16];

/// What the commands did on each tree, up to the one at which time ran out.
pub(crate) type Tried = Vec<Vec<CommandResult>>;

fn commands_of(results: &[CommandResult]) -> Vec<String> {
    results.iter().map(|result| result.outcome.command.clone()).collect()
}

fn hang_after(passed: &[CommandResult]) -> Duration {
    passed.iter().map(|result| result.outcome.elapsed).max().unwrap_or_default() * 3 + PATIENCE
}

fn limits_for(passed: &[CommandResult], factor: u64) -> Footprint {
    let limit = |part: fn(Footprint) -> u64| {
        let most = passed.iter().map(|result| part(result.outcome.footprint)).max();
        (most.unwrap_or(0) * 2 + part(SPARE)) * factor
    };
    Footprint { memory: limit(|used| used.memory), written: limit(|used| used.written) }
}

impl Executor<'_> {
    /// Runs commands that have passed on the files on each of the `planted` trees. `Err` inside: why
    /// a failure there would say nothing.
    pub(crate) fn try_planted(
        &mut self,
        passed: &[CommandResult],
        planted: &[Oid],
    ) -> Flow<Result<Tried, String>> {
        let (commands, hang) = (commands_of(passed), hang_after(passed));
        let boxed = Terms { time_limit: Some(hang), ..Terms::trial() };
        let mut failure = None;
        for factor in FACTORS {
            let terms = Terms { limits: Some(limits_for(passed, factor)), ..boxed.clone() };
            let Some(failed) = self.failure_on(terms.clone(), &commands)? else {
                return self.run_planted(&commands, planted, &terms).map(Ok);
            };
            if failure.replace(failed).is_some() {
                break;
            } else if let Some(offline) = self.failure_on(boxed.clone(), &commands)? {
                return self.give_up_probes(&commands, &offline);
            }
        }
        Ok(Err(format!(
            "{} within the limits on a probe's memory and files",
            failure.unwrap_or_default()
        )))
    }

    /// Commands that only lack the network are no fault of the task's.
    fn give_up_probes(
        &mut self,
        commands: &[String],
        failure: &str,
    ) -> Flow<Result<Tried, String>> {
        if !self.probes_lose_network() || self.failure_on(Terms::default(), commands)?.is_some() {
            return Ok(Err(format!("{failure} on the same code that it had passed on")));
        }
        self.tell_of_network(failure).map_or(Ok(()), |notice| self.note(notice))?;
        Ok(Ok(Tried::new()))
    }

    fn probes_lose_network(&self) -> bool {
        let sandbox = self.context.tools.sandbox();
        self.context.settings.probes > 0
            && sandbox.has_network(Kind::Verify)
            && !sandbox.has_network(Kind::Trial)
    }

    fn tell_of_network(&self, failure: &str) -> Option<String> {
        self.context.has_told_of_network.set(()).ok()?;
        Some(format!(
            "{failure} without the network, which probes do not have, so a task with such a command gets \
             no probes; to let planted faults reach the network, add `sandbox: {{network: true}}` to loopdex.yaml"
        ))
    }

    /// Tries passing commands as a probe would run them, once a run, and says if they then fail.
    pub(crate) fn notice_of_network(&mut self, results: &[CommandResult]) -> Flow<Option<String>> {
        if results.is_empty()
            || !results.iter().all(CommandResult::passed)
            || !self.probes_lose_network()
            || self.context.has_tried_offline.set(()).is_err()
        {
            return Ok(None);
        }
        let time_limit = Some(hang_after(results));
        let terms = Terms { time_limit, is_unrecorded: true, ..Terms::trial() };
        let failure = self.failure_on(terms, &commands_of(results))?;
        Ok(failure.and_then(|failure| self.tell_of_network(&failure)))
    }

    /// How the first of the commands that fails on the files does so.
    fn failure_on(&mut self, terms: Terms, commands: &[String]) -> Flow<Option<String>> {
        self.show(&self.tree())?;
        let results = self.on_terms(terms, |executor| executor.run_here(commands))?;
        Ok(results.iter().find(|result| !result.passed()).map(|failed| failed.outcome.summary()))
    }

    fn run_planted(&mut self, commands: &[String], planted: &[Oid], terms: &Terms) -> Flow<Tried> {
        let (started, hang) = (Instant::now(), terms.time_limit.unwrap_or_default());
        let mut tried = Vec::new();
        for tree in planted {
            let left = self.context.settings.probe_time.saturating_sub(started.elapsed());
            if left.is_zero() {
                break;
            }
            let terms = Terms { time_limit: Some(left.min(hang)), ..terms.clone() };
            self.slot.workspace.mark_home()?;
            let results = self.on_terms(terms, |executor| executor.run(tree, commands));
            self.slot.workspace.sweep_home()?;
            let results = results?;
            let timed_out = |result: &CommandResult| result.outcome.result == Verdict::TimedOut;
            if left < hang && results.iter().any(timed_out) {
                break;
            }
            tried.push(results);
        }
        // What a probe has put into a folder of the user's must give way to the real code again.
        if !self.context.settings.sandbox.writable.is_empty() {
            self.failure_on(terms.clone(), commands)?;
        }
        Ok(tried)
    }
}
