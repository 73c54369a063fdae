//! Runs the project's own commands on a known tree.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use loopdex_git::{Change, Oid};
use loopdex_journal::{CommandRun, Event, Step};
use loopdex_process::Kind;
use loopdex_settings::RiskMode;
use loopdex_verify::{CommandResult, Executor as _, Outcome, Runner, Verdict};

use super::{Executor, Terms, millis};
use crate::Question;
use crate::error::some_of;
use crate::halt::{Flow, Halt};
use crate::link::{Fact, Scarce};

/// What a prompt gets of a command's output. The log has it all.
const OUTPUT_KEPT: usize = 12_000;
/// Without `verify_timeout`, the limit for a command that has not yet been seen to finish.
pub(super) const FIRST_LIMIT: Duration = Duration::from_mins(30);
/// After that it may take so many times as long as it has, and never has less than `LEAST_LIMIT`.
const LIMIT_FACTOR: u32 = 4;
const LEAST_LIMIT: Duration = Duration::from_mins(5);
const UNINSTALLED: &str = "the declared dependencies changed, and no `setup` has installed them; \
                           add one that works to loopdex.yaml";

impl loopdex_verify::Executor for Executor<'_> {
    type Tree = Oid;
    type Error = Halt;

    fn run(&mut self, tree: &Oid, commands: &[String]) -> Flow<Vec<CommandResult>> {
        let back = self.tree();
        if commands.is_empty() {
            return Ok(Vec::new());
        } else if *tree == back {
            return self.run_on_files(commands, *tree != self.snapshot.tree);
        }
        self.show(tree)?;
        let results = self.run_on_files(commands, false);
        self.show(&back)?;
        results
    }

    fn results(&mut self, tree: &Oid, commands: &[String]) -> Flow<Vec<CommandResult>> {
        self.recall(tree, commands)?.map_or_else(|| self.run(tree, commands), Ok)
    }
}

impl Executor<'_> {
    /// Runs commands on the tree that the files equal.
    pub(crate) fn run_here(&mut self, commands: &[String]) -> Flow<Vec<CommandResult>> {
        self.run(&self.tree(), commands)
    }

    /// What any job has seen these commands do on this tree.
    pub(crate) fn recall(
        &self,
        tree: &Oid,
        commands: &[String],
    ) -> Flow<Option<Vec<CommandResult>>> {
        Ok(self.link.recall(self.context.repo.code_of(tree)?, commands))
    }

    fn run_on_files(
        &mut self,
        commands: &[String],
        is_candidate: bool,
    ) -> Flow<Vec<CommandResult>> {
        let step = self.step;
        let is_mixed = !is_candidate && self.tree() != self.snapshot.tree;
        match if is_candidate || is_mixed { self.install() } else { self.prepare() } {
            Err(Halt::Rejected(_)) if is_mixed => {
                self.enter(step)?;
                let unprepared =
                    |command: &String| Outcome::of(command, Verdict::Unprepared).into();
                return Ok(commands.iter().map(unprepared).collect());
            }
            other => other?,
        }
        let mut results = match self.terms.is_unbuilt {
            true => self.run_without_build(commands)?,
            false => self.run_in_order(commands)?,
        };
        if !self.has_own_dependencies() {
            results.iter_mut().for_each(|result| result.had_own_dependencies = false);
            if is_candidate {
                self.flag(UNINSTALLED.into())?;
            }
        } else if self.step != Step::Probes && self.terms == Terms::default() {
            self.link.remember(self.context.repo.code_of(&self.tree())?, &results);
        }
        Ok(results)
    }

    fn run_without_build(&mut self, commands: &[String]) -> Flow<Vec<CommandResult>> {
        self.slot.workspace.remove_built_in_setup()?;
        let results = self.run_in_order(commands);
        self.show(&self.tree())?;
        results
    }

    /// Runs every one of the commands, then drops what they left in files that git sees.
    pub(super) fn run_in_order(&mut self, commands: &[String]) -> Flow<Vec<CommandResult>> {
        let (mut results, mut left) = (Vec::new(), BTreeSet::new());
        for command in commands {
            // One command's rewrite of a source must not make the next one pass.
            if !results.is_empty() && self.step != Step::Setup {
                left.extend(self.slot.workspace.undo_edits()?);
            }
            let result = self.run_noting_fixes(command)?;
            let ends = self.terms.stops_early && self.step != Step::Setup && !result.passed();
            results.push(result);
            if ends {
                break;
            }
        }
        left.extend(self.slot.workspace.undo_edits()?);
        left.extend(self.slot.workspace.drop_new_files()?);
        for fix in &self.fixes {
            left.remove(&fix.path);
        }
        // An installer may rewrite its lock file for this machine's index.
        left.retain(|path| {
            !loopdex_toolchain::is_lock_file(path)
                || !self.context.repo.has(&self.tree(), path).unwrap_or(false)
        });
        let is_users = !commands.iter().all(|command| self.inferred.contains(command))
            || self.step == Step::Verify;
        if !left.is_empty() && is_users && matches!(self.step, Step::Verify | Step::Checks) {
            let step = self.step.name();
            self.flag(format!("dropped what changed at the {step} step, which is neither committed nor ignored: {}", some_of(&left)))?;
        }
        Ok(results)
    }

    /// Remembers what the first check that rewrites the candidate's own files makes of them.
    fn run_noting_fixes(&mut self, command: &str) -> Flow<CommandResult> {
        let is_check = matches!(self.step, Step::Verify | Step::Checks)
            && self.context.settings.checks.iter().any(|check| check == command);
        if !is_check || self.attempt().is_none() || !self.fixes.is_empty() {
            return self.run_one(command);
        }
        let own = self.context.repo.changes(&self.snapshot.tree, &self.tree())?;
        let project = self.slot.workspace.project().to_owned();
        let written = || -> Vec<_> {
            own.iter()
                .map(|change| {
                    project
                        .join(&change.path)
                        .symlink_metadata()
                        .and_then(|found| found.modified())
                        .ok()
                })
                .collect()
        };
        let before = written();
        let result = self.run_one(command)?;
        if written() != before {
            let after = self.slot.workspace.capture(&self.snapshot.tree)?.tree;
            let own: HashSet<_> = own.iter().map(|change| &change.path).collect();
            self.fixes = self.context.repo.changes(&self.tree(), &after)?;
            self.fixes.retain(|fix| fix.new.is_some() && own.contains(&fix.path));
        }
        Ok(result)
    }

    pub(crate) fn take_fixes(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.fixes)
    }

    fn run_one(&mut self, command: &str) -> Flow<CommandResult> {
        let (context, step) = (self.context, self.step);
        // `setup` may well copy a file from the checkout.
        if step != Step::Setup {
            self.require_own_paths([&command.to_owned()]).map_err(Halt::error)?;
        }
        self.ask_to_run(command)?;
        self.slot.workspace.link_named_in(command)?;
        let (runner, is_unrecorded) =
            (self.runner(command), self.terms.is_unrecorded && step != Step::Setup);
        let run = || {
            let _loan = context.settings.verify_jobs.map(|_| self.link.borrow(Scarce::Command));
            self.activity(&context.project.secrets().redact(&format!("$ {command}")));
            runner.run(command, &mut |line| {
                if !is_unrecorded {
                    self.activity(line);
                }
            })
        };
        let (outcome, had_company) = context.crowd.with_command(run);
        let mut outcome = outcome?;
        // A port clash is retried alone in any step, since it could pass for a proof's failure.
        let lacks_port = context.options.jobs(context.settings) > 1 && outcome.lacks_port();
        let would_blame = matches!(step, Step::Verify | Step::Checks | Step::Regression)
            && self.tree() != self.snapshot.tree;
        if !outcome.passed() && (lacks_port || had_company && would_blame) {
            self.check_cancelled()?;
            self.activity("it failed beside other jobs, so it is tried alone");
            outcome = context.crowd.alone(lacks_port, run)?;
        }
        self.check_cancelled()?;

        // Done tasks that still pass get no log file, since there may be thousands.
        let mut log = String::new();
        let is_done_tasks =
            step == Step::Regression || step == Step::Verify && self.attempt().is_none();
        if !(is_unrecorded || is_done_tasks && outcome.passed()) {
            log = self.next_file(&format!("{}.log", step.name()));
            self.write(
                &log,
                &format!("$ {command}\n{}\n[{}]\n", outcome.output.trim_end(), outcome.summary()),
            )?;
        }
        let run = CommandRun {
            step,
            command: command.into(),
            on_candidate: self.tree() == self.saved && self.saved != self.snapshot.tree,
            passed: outcome.passed(),
            summary: outcome.summary(),
            millis: millis(outcome.elapsed),
            log: log.clone(),
        };
        if !is_unrecorded {
            self.record(|attempt| Event::CommandRan { attempt, run })?;
        }

        let mut result = CommandResult { log: self.evidence_path(&log), ..outcome.into() };
        let kept = if log.is_empty() { 0 } else { OUTPUT_KEPT };
        result.outcome.output =
            loopdex_secrets::head_and_tail(&result.outcome.output, kept).into_owned();
        Ok(result)
    }

    fn runner(&self, command: &str) -> Runner {
        let (context, workspace, is_setup) =
            (self.context, &self.slot.workspace, self.step == Step::Setup);
        let usual = || {
            self.link
                .longest_run(command)
                .map_or(FIRST_LIMIT, |longest| LEAST_LIMIT.max(longest * LIMIT_FACTOR))
        };
        let limit = || {
            context
                .settings
                .verify_timeout
                .unwrap_or_else(usual)
                .min(self.terms.time_limit.unwrap_or(Duration::MAX))
        };
        let mut env = self.env();
        if is_setup {
            // No command may write bytecode, so each run would compile uv's packages anew.
            env.insert(0, ("UV_COMPILE_BYTECODE".into(), "1".into()));
        }
        Runner {
            policy: context.project.policy.clone(),
            sandbox: context.tools.sandbox().clone(),
            access: self.access(if is_setup { Kind::Setup } else { self.terms.kind }),
            project: workspace.project().into(),
            reports: (!is_setup).then(|| workspace.tools().into()),
            timeout: if is_setup { context.settings.setup_timeout } else { limit() },
            env,
            secrets: context.project.secrets().clone(),
            cancel: self.cancel.clone(),
        }
    }

    /// In risk mode `ask`, each command that could change something needs one yes a run.
    fn ask_to_run(&self, command: &str) -> Flow {
        let context = self.context;
        if context.settings.risk_mode != RiskMode::Ask || loopdex_verify::is_read_only(command) {
            return Ok(());
        }
        let _loan = self.link.borrow(Scarce::Question);
        let approval = Fact::Approved(command.into());
        if self.link.knows(approval.clone())
            || context.observer.ask(&Question::Command(command.into()))
        {
            self.link.learn(approval);
            return Ok(());
        }
        self.check_cancelled()?;
        Err(Halt::Parked {
            reason: format!("you did not allow the command `{command}`"),
            proposal: None,
        })
    }
}
