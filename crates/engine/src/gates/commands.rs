//! The task's verify commands and the project's checks. They always run: no earlier result counts.

use loopdex_journal::Step;

use super::Trial;
use crate::error::some_of;
use crate::halt::{Flow, Rejection};
use crate::rules::regression::checks_besides_verify;

pub(super) fn verify(trial: &mut Trial) -> Flow {
    require(trial, Step::Verify, &trial.case.task.verify)
}

pub(super) fn checks(trial: &mut Trial) -> Flow {
    require(trial, Step::Checks, &trial.own_checks())
}

impl Trial<'_> {
    pub(super) fn own_checks(&self) -> Vec<String> {
        checks_besides_verify(self.case.task, self.case.standards.settings)
    }
}

fn require(trial: &mut Trial, step: Step, commands: &[String]) -> Flow {
    if commands.is_empty() {
        return Ok(());
    }
    trial.examiner.enter(step)?;
    let results = trial.examiner.run(&trial.work.candidate.tree, commands)?;
    if adopt_fixes(trial)? {
        return Ok(());
    }
    let verdict = Rejection::unless_passed(step, &results);
    trial.results.extend(results);
    verdict.map_err(|rejection| trial.name_set_aside(*rejection).into())
}

/// What a check makes of the task's own files becomes the candidate, which starts at the first gate.
fn adopt_fixes(trial: &mut Trial) -> Flow<bool> {
    let fixes = trial.examiner.take_fixes();
    if fixes.is_empty() {
        return Ok(false);
    }
    let paths = some_of(fixes.iter().map(|fix| &fix.path));
    if trial.fresh_starts > trial.case.standards.settings.checks.len() {
        let flag =
            format!("the checks rewrite {paths} on every run, so their last changes were dropped");
        return trial.examiner.flag(flag).map(|()| false);
    }
    let fixed = trial.examiner.apply(&trial.work.candidate.tree, &fixes)?;
    trial.examiner.show(&fixed)?;
    trial
        .examiner
        .note(format!("a check fixed {paths}, and the work was judged again with the fix"))?;
    trial.fresh_starts += 1;
    Ok(true)
}
