//! Keeps a task from breaking the ones before it.

use jiff::Timestamp;
use loopdex_backlog::Task;
use loopdex_git::{Change, Oid};
use loopdex_journal::{Caps, Spend, Step};
use loopdex_settings::Regression;
use loopdex_verify::{Standing, standing};

use super::{Occasion, Trial, reversed};
use crate::halt::{Flow, Halt, Rejection};
use crate::rules::ending::cap_reached;
use crate::rules::regression::{DoneTask, flaky_note, left_to_run, supersede_hint};

pub(super) fn judge(trial: &mut Trial) -> Flow {
    let has_passed = |command: &String| trial.has_run(command);
    let at_stake = trial.at_stake(|_| false, has_passed);
    if !at_stake.is_empty() {
        trial.examiner.enter(Step::Regression)?;
    }
    for done in &at_stake {
        check_deadline(trial)?;
        require_holds(trial, done, &trial.work.candidate.tree.clone())?;
        if let Some(tree) = with_original_scripts(trial, done)? {
            require_holds(trial, done, &tree)?;
        }
    }
    Ok(())
}

/// Past the deadline no critic may be called, so a new candidate could not land anyway.
fn check_deadline(trial: &Trial) -> Flow {
    let deadline =
        trial.case.standards.deadline.filter(|_| trial.occasion == Occasion::NewCandidate);
    cap_reached(&Caps { deadline, ..Caps::default() }, &Spend::default(), Timestamp::now())
        .map_or(Ok(()), |stop| Err(Halt::Stop(stop)))
}

fn require_holds(trial: &mut Trial, DoneTask { id, commands }: &DoneTask, tree: &Oid) -> Flow {
    let base = trial.examiner.base();
    let (failed, hint) = match standing(trial.examiner, commands, &base, tree)? {
        Standing::Holds | Standing::RedAlready => return Ok(()),
        Standing::Flaky => return trial.examiner.note(flaky_note(id)),
        Standing::Broken(failed) => (failed, supersede_hint(id)),
        Standing::Unexcused(failed) => (
            failed,
            "the installed packages have changed, so there is no telling whether it was red \
             already; add `setup` to loopdex.yaml"
                .into(),
        ),
    };
    let mut rejection = Rejection::of_command(Step::Regression, &failed).hint(hint);
    rejection.failure.reason = format!("a regression in task {id}: {}", rejection.failure.reason);
    Err(rejection.into())
}

impl Trial<'_> {
    fn has_run(&self, command: &String) -> bool {
        self.results.iter().any(|result| result.outcome.command == *command)
    }

    /// The done tasks whose commands may run the tests that these changes edit.
    pub(super) fn verified_by_tests(&self, edits: &[Change]) -> Vec<DoneTask> {
        let runs_them = |command: &String| {
            self.has_run(command) || edits.iter().any(|edit| command.contains(&edit.path))
        };
        self.at_stake(runs_them, |_| false)
    }

    fn at_stake(
        &self,
        is_concerned: impl Fn(&String) -> bool,
        has_passed: impl Fn(&String) -> bool,
    ) -> Vec<DoneTask> {
        let (task, standards) = (self.case.task, &self.case.standards);
        if standards.settings.regression == Regression::Off || !task.checks {
            return Vec::new();
        }
        let concerned = |done: &Task| {
            let scope = done.scope();
            standards.settings.regression == Regression::All
                || self.work.candidate.changes.iter().any(|change| scope.contains(&change.path))
                || done.verify.iter().any(&is_concerned)
        };
        let may_run = |command: &String| standards.policy.check(command).is_ok();
        left_to_run(self.case.done, Some(task), concerned, may_run, has_passed)
    }
}

/// A script that an earlier task runs may be its product or its judge. So an edit is allowed,
/// but the task must also hold with the script as it was, unless this one names it exactly.
fn with_original_scripts(trial: &mut Trial, done: &DoneTask) -> Flow<Option<Oid>> {
    let Trial { examiner, case, work, .. } = trial;
    let scripts: Vec<_> =
        done.commands.iter().flat_map(|command| loopdex_verify::scripts(command)).collect();
    let mut undo = Vec::new();
    for change @ Change { path, old, .. } in &work.candidate.changes {
        if old.is_some() && scripts.contains(path) && !case.standards.tests.contains(path) {
            let id = &done.id;
            examiner.flag(format!("{path} is edited, and task {id} is verified by running it"))?;
            if !case.task.named_by_user().names_exactly(path) {
                undo.push(reversed(change));
            }
        }
    }
    (!undo.is_empty()).then(|| examiner.apply(&work.candidate.tree, &undo)).transpose()
}
