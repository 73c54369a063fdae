//! The task's verify commands and the project's checks. No result on another tree stands in for them.

use loopdex_journal::{Concern, ConcernKind, Step};
use loopdex_toolchain::is_part_of;
use loopdex_verify::CommandResult;

use super::parts::Part;
use super::{ON_BRANCH, Trial, inferred};
use crate::error::some_of;
use crate::halt::{Flow, Rejection};

pub(super) fn verify(trial: &mut Trial) -> Flow {
    trial.checks = trial.examiner.checks(trial.case.task);
    require(trial, Step::Verify, &trial.case.task.verify)
}

pub(super) fn checks(trial: &mut Trial) -> Flow {
    let mut commands = trial.checks.clone();
    commands.retain(|check| !trial.has_passed(check));
    if trial.case.standards.settings.infers_checks {
        return inferred::judge(trial, &commands);
    }
    require(trial, Step::Checks, &commands)
}

impl Trial<'_> {
    /// Whether a command, or every test that it would run, has just passed on the candidate.
    pub(super) fn has_passed(&self, command: &str) -> bool {
        let files = self.files(&self.work.candidate.tree);
        // Under the old settings, or without a test that it asks for by name, it may fail.
        let may_differ = self.work.diffs.iter().any(|diff| match self.part(&diff.change.path) {
            Part::Launcher | Part::Manifest => true,
            Part::Tests | Part::CodeAndTests => diff.removed.iter().any(|line| {
                loopdex_toolchain::has_mark(
                    &diff.change.path,
                    &line.text,
                    loopdex_toolchain::Mark::Declares,
                )
            }),
            Part::Code => false,
        });
        self.results.iter().any(|CommandResult { outcome, .. }| {
            outcome.command == command
                || !may_differ && is_part_of(command, &outcome.command, &outcome.tests, &files)
        })
    }

    /// None if a check has fixed the candidate, which then starts at the first gate.
    pub(super) fn run_on_candidate(
        &mut self,
        step: Step,
        commands: &[String],
    ) -> Flow<Option<Vec<CommandResult>>> {
        if commands.is_empty() {
            return Ok(Some(Vec::new()));
        }
        self.examiner.enter(step)?;
        let results = self.examiner.run(&self.work.candidate.tree, commands)?;
        Ok((!self.adopt_fixes()?).then_some(results))
    }

    /// What a check makes of the task's own files becomes the candidate.
    fn adopt_fixes(&mut self) -> Flow<bool> {
        let fixes = self.examiner.take_fixes();
        if fixes.is_empty() {
            return Ok(false);
        }
        let paths = some_of(fixes.iter().map(|fix| &fix.path));
        if self.fresh_starts > self.checks.len() {
            let flag = format!(
                "the checks rewrite {paths} on every run, so their last changes were dropped"
            );
            return self.examiner.flag(flag).map(|()| false);
        }
        let fixed = self.examiner.apply(&self.work.candidate.tree, &fixes)?;
        self.examiner.show(&fixed)?;
        self.examiner
            .note(format!("a check fixed {paths}, and the work was judged again with the fix"))?;
        self.fresh_starts += 1;
        Ok(true)
    }
}

fn require(trial: &mut Trial, step: Step, commands: &[String]) -> Flow {
    let Some(mut results) = trial.run_on_candidate(step, commands)? else { return Ok(()) };
    // `loopdex check` remembers its verdict, so it retries a failure in case that is flaky. A task
    // gets another try anyway.
    let failed = results.iter().find(|result| !result.passed());
    if let Some(failed) = failed.filter(|_| ON_BRANCH.contains(&trial.occasion)) {
        let text = format!("{} is flaky: it failed, then passed", failed.outcome.quoted());
        results = trial.examiner.run(&trial.work.candidate.tree, commands)?;
        trial.raise(Concern::new(ConcernKind::Other, text));
    }
    let verdict = Rejection::unless_passed(step, &results);
    trial.results.extend(results);
    verdict.map_err(|rejection| trial.name_set_aside(*rejection).into())
}
