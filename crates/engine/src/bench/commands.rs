//! Runs the project's own commands on a known tree.

use loopdex_critic::CommandReport;
use loopdex_git::Oid;
use loopdex_journal::{CommandRun, Event, Step};
use loopdex_process::Kind;
use loopdex_settings::RiskMode;
use loopdex_verify::Outcome;

use super::{Bench, millis};
use crate::Question;
use crate::error::some_of;
use crate::halt::{Flow, Halt, Rejection};

/// What a prompt gets of a command's output. The log has it all.
const OUTPUT_KEPT: usize = 12_000;

/// A command's result, and where its full output is.
#[derive(Debug, Clone)]
pub(crate) struct Ran {
    pub(crate) outcome: Outcome,
    pub(crate) excerpt: String,
    log: String,
}

impl Ran {
    pub(crate) fn passed(&self) -> bool {
        self.outcome.passed()
    }

    pub(crate) fn report(&self) -> CommandReport {
        CommandReport {
            command: self.outcome.command.clone(),
            passed: self.passed(),
            summary: self.outcome.summary(),
            output: self.outcome.output.clone(),
            log: self.log.clone(),
        }
    }

    pub(crate) fn rejection(&self, step: Step) -> Rejection {
        let rejection = Rejection::new(step, self.outcome.summary())
            .excerpt(&self.excerpt)
            .hint(self.outcome.sandbox_hint.clone());
        Rejection { commands: vec![self.report()], ..rejection }
    }
}

impl Bench<'_, '_> {
    /// Runs every one of the commands, then drops what they left behind.
    pub(crate) fn run_all(&mut self, commands: &[String]) -> Flow<Vec<Ran>> {
        if commands.is_empty() {
            return Ok(Vec::new());
        }
        let (mut results, mut left) = (Vec::new(), Vec::new());
        for command in commands {
            // One command's rewrite of a source must not make the next one pass.
            if !results.is_empty() && self.step != Step::Setup {
                left.extend(self.slot.workspace.undo_edits(&self.snapshot, &self.tree)?);
            }
            results.push(self.run(command)?);
        }
        left.extend(self.tidy()?);
        self.session.results.lock().insert(&self.tree, commands, &results);
        self.report_dropped(left)?;
        Ok(results)
    }

    /// A command's leftovers and the user's edits look alike, so none goes without a word.
    fn report_dropped(&mut self, mut paths: Vec<String>) -> Flow {
        let is_gate = matches!(self.step, Step::Verify | Step::Checks);
        paths.sort();
        paths.dedup();
        paths.retain(|path| self.dropped.insert(path.clone()) || is_gate);
        if paths.is_empty() {
            return Ok(());
        }
        let text = format!(
            "dropped what changed at the {} step: {}; `loopdex restore loop-{}` brings it back",
            self.step.name(),
            some_of(&paths),
            self.number()
        );
        Ok(if is_gate { self.flag(text) } else { self.note(text) }?)
    }

    /// Runs the commands, and rejects the work unless all of them pass.
    pub(crate) fn require(&mut self, commands: &[String]) -> Flow<Vec<Ran>> {
        let results = self.run_all(commands)?;
        let mut failed = results.iter().filter(|ran| !ran.passed());
        let Some(first) = failed.next() else { return Ok(results) };
        let mut rejection = first.rejection(self.step);
        rejection.commands.extend(failed.map(Ran::report));
        Err(rejection.into())
    }

    /// Runs a done task's commands. None if they pass, at once or on a second try.
    pub(crate) fn run_with_one_retry(
        &mut self,
        task: &str,
        commands: &[String],
    ) -> Flow<Option<Vec<Ran>>> {
        if self.run_all(commands)?.iter().all(Ran::passed) {
            return Ok(None);
        }
        let again = self.run_all(commands)?;
        if !again.iter().all(Ran::passed) {
            return Ok(Some(again));
        }
        self.note(format!(
            "the verify commands of task {task} are flaky: they failed, then passed"
        ))?;
        Ok(None)
    }

    /// What the commands do on another tree, unless that is known already.
    pub(crate) fn results_on(&mut self, tree: &Oid, commands: &[String]) -> Flow<Vec<Ran>> {
        if let Some(results) = self.session.results.lock().get(tree, commands) {
            return Ok(results);
        }
        let back = self.tree.clone();
        if back == *tree {
            return self.run_all(commands);
        }
        self.show(tree)?;
        let results = self.run_all(commands);
        self.show(&back)?;
        results
    }

    fn run(&mut self, command: &str) -> Flow<Ran> {
        let (session, step) = (self.session, self.step);
        self.ask_leave(command)?;
        let access = self.access(if step == Step::Setup { Kind::Setup } else { Kind::Verify });
        let folder = self.slot.workspace.project();
        let mut runner =
            session.project.runner(session.tools.sandbox(), access, folder, &session.cancel);
        runner.env = self.env();
        let mut outcome = {
            let _turn = session.verify_turns.take();
            self.activity(&session.project.secrets().redact(&format!("$ {command}")));
            runner.run(command, &mut |line| self.activity(line))?
        };
        let settled = self.settle(true);
        self.check_cancelled()?;

        // A thousand earlier tasks that still pass are not worth a thousand files.
        let mut log = String::new();
        if !(step == Step::Regression && outcome.passed()) {
            log = self.next_file(&format!("{}.log", step.name()));
            self.write(
                &log,
                &format!("$ {command}\n{}\n[{}]\n", outcome.output.trim_end(), outcome.summary()),
            )?;
        }
        let run = CommandRun {
            step,
            command: command.into(),
            passed: outcome.passed(),
            summary: outcome.summary(),
            millis: millis(outcome.elapsed),
            log: log.clone(),
        };
        self.record(|attempt| Event::CommandRan { attempt, run })?;
        settled?;

        let excerpt = if outcome.passed() { String::new() } else { outcome.excerpt() };
        let kept = if log.is_empty() { 0 } else { OUTPUT_KEPT };
        outcome.output = loopdex_secrets::head_and_tail(&outcome.output, kept).into_owned();
        Ok(Ran { outcome, excerpt, log: self.evidence_path(&log) })
    }

    /// In risk mode `ask`, each command that could change something needs one yes a run.
    fn ask_leave(&self, command: &str) -> Flow {
        let session = self.session;
        if session.settings.risk_mode != RiskMode::Ask || loopdex_verify::is_read_only(command) {
            return Ok(());
        }
        let mut approved = session.approved.lock();
        if approved.contains(command) || session.observer.ask(&Question::Command(command.into())) {
            approved.insert(command.into());
            return Ok(());
        }
        self.check_cancelled()?;
        Err(Halt::Parked {
            reason: format!("you did not allow the command `{command}`"),
            proposal: None,
        })
    }
}
