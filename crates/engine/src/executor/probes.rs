//! Runs a candidate's commands on trees with planted faults.

use std::time::{Duration, Instant};

use loopdex_git::Oid;
use loopdex_verify::{CommandResult, Executor as _, Verdict};

use super::Executor;
use crate::halt::Flow;

/// A probe that takes this much longer than three plain runs has made a test hang.
const PATIENCE: Duration = Duration::from_secs(5);

/// What the commands did on each tree, up to the one at which time ran out.
pub(crate) type Tried = Vec<Vec<CommandResult>>;

impl Executor<'_> {
    /// Runs commands that have passed on the files on each of the `planted` trees. `Err` inside: why
    /// a failure there would say nothing.
    pub(crate) fn try_planted(
        &mut self,
        passed: &[CommandResult],
        planted: &[Oid],
    ) -> Flow<Result<Tried, String>> {
        let commands: Vec<_> = passed.iter().map(|result| result.outcome.command.clone()).collect();
        self.show(&self.tree())?;
        let plain = self.run_here(&commands)?;
        if let Some(failed) = plain.iter().find(|result| !result.passed()) {
            return Ok(Err(format!(
                "{} on the same code that it had passed on",
                failed.outcome.summary()
            )));
        }
        let slowest = passed.iter().chain(&plain).map(|result| result.outcome.elapsed).max();
        let tried =
            self.run_planted(&commands, planted, slowest.unwrap_or_default() * 3 + PATIENCE);
        self.time_limit = None;
        tried.map(Ok)
    }

    fn run_planted(&mut self, commands: &[String], planted: &[Oid], hang: Duration) -> Flow<Tried> {
        let (settings, started) = (self.context.settings, Instant::now());
        let hang = hang.min(settings.verify_timeout);
        let mut tried = Vec::new();
        for tree in planted {
            let left = settings.probe_time.saturating_sub(started.elapsed());
            if left.is_zero() {
                break;
            }
            self.time_limit = Some(left.min(hang));
            let results = self.run(tree, commands)?;
            let timed_out = |result: &CommandResult| result.outcome.result == Verdict::TimedOut;
            if left < hang && results.iter().any(timed_out) {
                break;
            }
            tried.push(results);
        }
        Ok(tried)
    }
}
