//! Runs a candidate's commands on trees with planted faults.
//!
//! Nobody wrote that code, so it gets no network, little more memory and disk than the real code
//! needed, and leaves nothing in the commands' home.

use std::time::{Duration, Instant};

use loopdex_git::Oid;
use loopdex_process::{Footprint, Kind};
use loopdex_verify::{CommandResult, Executor as _, Fate, Outcome, Verdict, fate};

use super::{Executor, Terms};
use crate::halt::{Flow, commands_of};
use crate::link::Fact;

/// A probe that takes this much longer than three plain runs has made a test hang.
const PATIENCE: Duration = Duration::from_secs(5);
/// A probe may use twice the memory and disk that the plain run did, plus this much.
const SPARE: Footprint = Footprint { memory: 768 << 20, written: 256 << 20 };
/// The limit is on the memory that a program asks for, and some ask for far more than they use.
const WIDE_FACTOR: u64 = 16;
const NETWORK: &str = "without the network, which probes do not have; to let planted faults reach it, add `sandbox: {network: true}` to loopdex.yaml";

/// Commands that pass on the candidate.
#[derive(Clone)]
pub(crate) struct Stage {
    pub(crate) results: Vec<CommandResult>,
    /// The limits within which they do, or why they cannot run as a probe would.
    pub(crate) terms: Result<Terms, String>,
    /// What a probe may take on top of a plain run, since it makes the project build again.
    pub(crate) rebuild: Duration,
    /// Whether they pass without the code that `setup` builds, as tests that load the sources do.
    pub(crate) passes_unbuilt: bool,
}

/// What a stage's commands made of planted faults.
pub(crate) struct Reaction {
    pub(crate) fate: Fate,
    /// The tests that failed, where the runner names them.
    pub(crate) failed: Vec<String>,
}

/// How a further run on the candidate went.
pub(crate) enum Rehearsal {
    Passed(Stage),
    Failed(Box<Outcome>),
    /// It failed, and then passed in the very same way.
    Flaky(Box<Outcome>),
}

impl Stage {
    /// Returns a stage for other commands under the same limits, without rehearsing them.
    pub(crate) fn widened(&self, results: &[CommandResult]) -> Self {
        Self { results: results.to_vec(), passes_unbuilt: false, ..self.clone() }
    }
}

fn hang_limit(passed: &[CommandResult]) -> Duration {
    passed.iter().map(|result| result.outcome.elapsed).max().unwrap_or_default() * 3 + PATIENCE
}

fn offline(passed: &[CommandResult]) -> Terms {
    Terms { time_limit: Some(hang_limit(passed)), stops_early: true, ..Terms::trial() }
}

fn limited(passed: &[CommandResult], factor: u64) -> Terms {
    let limit = |part: fn(Footprint) -> u64| {
        let most = passed.iter().map(|result| part(result.outcome.footprint)).max();
        (most.unwrap_or(0) * 2 + part(SPARE)) * factor
    };
    let limits =
        Footprint { memory: limit(|used| used.memory), written: limit(|used| used.written) };
    Terms { limits: Some(limits), ..offline(passed) }
}

type Run = Result<Vec<CommandResult>, Box<Outcome>>;

impl Executor<'_> {
    /// Runs commands on the candidate. If `is_for_probes`, it finds the limits within which they
    /// pass, starting from what the whole of verify took in `passed`.
    pub(crate) fn rehearse(
        &mut self,
        passed: &[CommandResult],
        commands: &[String],
        is_for_probes: bool,
    ) -> Flow<Rehearsal> {
        let runs =
            passed.iter().filter_map(|result| self.link.longest_run(&result.outcome.command));
        // The slowest run of the whole, on any tree, is the one that had most to build.
        let rebuild = runs.max().unwrap_or_default();
        let stage = |results, terms| Stage { results, terms, rebuild, passes_unbuilt: false };
        let ready = |results, terms| Ok(Rehearsal::Passed(stage(results, terms)));
        let (tight, wide) = (limited(passed, 1), limited(passed, WIDE_FACTOR));
        let mut failure = None;
        if is_for_probes {
            match self.run_afresh(&tight, commands)? {
                Ok(results) => return self.try_unbuilt(stage(results, Ok(tight))),
                Err(failed) => failure = Some(failed),
            }
        }
        let results =
            match self.run_afresh(&Terms { stops_early: true, ..Terms::default() }, commands)? {
                Ok(results) => results,
                Err(failed) => return Ok(Rehearsal::Failed(failed)),
            };
        let Some(failed) = failure else { return ready(results, Ok(tight)) };
        if self.run_afresh(&wide, commands)?.is_ok() {
            // A step that needs about as much memory as the limit comes and goes, with no test to blame.
            let blames_test = |plain: &CommandResult| {
                plain.outcome.command == failed.command
                    && fate(&plain.outcome, &failed) == Fate::Caught
            };
            let is_flaky =
                results.iter().any(blames_test) && self.run_afresh(&tight, commands)?.is_ok();
            return if is_flaky {
                Ok(Rehearsal::Flaky(failed))
            } else {
                self.try_unbuilt(stage(results, Ok(wide)))
            };
        }
        let lacks_network =
            self.probes_lose_network() && self.run_afresh(&offline(passed), commands)?.is_err();
        let cause = if lacks_network {
            NETWORK
        } else {
            "within the limits on a probe's time, memory and files"
        };
        ready(results, Err(format!("{} {cause}", failed.summary())))
    }

    /// Finds out whether a stage that has passed needs the code that `setup` builds.
    fn try_unbuilt(&mut self, mut stage: Stage) -> Flow<Rehearsal> {
        if let (Ok(terms), true) = (&stage.terms, self.slot.workspace.has_built_in_setup()) {
            let unbuilt = Terms { is_unbuilt: true, ..terms.clone() };
            stage.passes_unbuilt = self.run_afresh(&unbuilt, &commands_of(&stage.results))?.is_ok();
        }
        Ok(Rehearsal::Passed(stage))
    }

    /// Resets the files, to discard what earlier commands left, and then runs `commands`.
    fn run_afresh(&mut self, terms: &Terms, commands: &[String]) -> Flow<Run> {
        self.show(&self.tree())?;
        let results = self.on_terms(terms.clone(), |executor| executor.run_here(commands))?;
        let failed =
            results.iter().find(|result| !result.passed()).map(|failed| failed.outcome.clone());
        Ok(failed.map_or(Ok(results), |failed| Err(failed.into())))
    }

    /// None if the deadline came first.
    pub(crate) fn try_planted(
        &mut self,
        stage: &Stage,
        tree: &Oid,
        deadline: Option<Instant>,
    ) -> Flow<Option<Reaction>> {
        // Only a survivor is worth a run of `setup`, since a test may see it in the built code alone.
        if stage.passes_unbuilt {
            let reaction = self.run_planted(stage, tree, deadline, true)?;
            if reaction.as_ref().is_none_or(|reaction| reaction.fate != Fate::Survived) {
                return Ok(reaction);
            }
        }
        self.run_planted(stage, tree, deadline, false)
    }

    fn run_planted(
        &mut self,
        stage: &Stage,
        tree: &Oid,
        deadline: Option<Instant>,
        is_unbuilt: bool,
    ) -> Flow<Option<Reaction>> {
        let left =
            deadline.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()));
        let (Ok(terms), false) = (&stage.terms, left.is_zero()) else { return Ok(None) };
        let hang = hang_limit(&stage.results) + stage.rebuild;
        let terms = Terms { time_limit: Some(left.min(hang)), is_unbuilt, ..terms.clone() };
        self.slot.workspace.mark_home()?;
        let results =
            self.on_terms(terms, |executor| executor.run(tree, &commands_of(&stage.results)));
        self.slot.workspace.sweep_home()?;
        let results = results?;
        if left < hang && results.iter().any(|result| result.outcome.result == Verdict::TimedOut) {
            return Ok(None);
        }
        let mut fates = stage
            .results
            .iter()
            .zip(&results)
            .map(|(plain, probed)| fate(&plain.outcome, &probed.outcome));
        let fate = fates.find(|fate| *fate != Fate::Survived).unwrap_or(Fate::Survived);
        let failed = results.iter().flat_map(|result| result.outcome.failed_tests());
        Ok(Some(Reaction { fate, failed: failed.collect() }))
    }

    /// Runs the commands once more on the real code if `sandbox.writable` is set, since a probe may
    /// have left a faulty build in one of those folders.
    pub(crate) fn end_probes(&mut self, stage: &Stage) -> Flow {
        if let (Ok(terms), false) =
            (&stage.terms, self.context.settings.sandbox.writable.is_empty())
        {
            drop(self.run_afresh(terms, &commands_of(&stage.results))?);
        }
        Ok(())
    }

    fn probes_lose_network(&self) -> bool {
        let sandbox = self.context.tools.sandbox();
        self.context.settings.probes > 0
            && sandbox.has_network(Kind::Verify)
            && !sandbox.has_network(Kind::Trial)
    }

    /// Tries passing checks as a probe would run them, so that the user hears before the night if
    /// they then fail.
    pub(crate) fn notice_of_network(&mut self, results: &[CommandResult]) -> Flow<Option<String>> {
        if results.is_empty()
            || !self.probes_lose_network()
            || !self.link.learn(Fact::Tried("offline"))
        {
            return Ok(None);
        }
        let terms = Terms { is_unrecorded: true, ..offline(results) };
        let failed = self.run_afresh(&terms, &commands_of(results))?.err();
        Ok(failed.map(|failed| {
            format!("{} {NETWORK}, or tasks with such a command stay unproven", failed.summary())
        }))
    }
}
