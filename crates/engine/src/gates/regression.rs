//! Keeps a task from breaking the ones before it.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use loopdex_backlog::Task;
use loopdex_git::{Change, Oid};
use loopdex_journal::{Caps, Spend, Step};
use loopdex_settings::Regression;
use loopdex_verify::{Standing, standing};

use super::parts::Part;
use super::{Occasion, Trial, reversed};
use crate::halt::{Flow, Halt, Rejection};
use crate::rules::ending::cap_reached;
use crate::rules::regression::{DoneTask, flaky_note, left_to_run, supersede_hint, unretired};

/// So that a task's cost does not grow with the done ones, no more of them are run than this, and
/// none is begun once they have taken as long as its own commands did. The final pass runs the rest.
const MOST_TASKS: usize = 8;
/// Less time than this is not worth saving.
const LEAST_TIME: Duration = Duration::from_secs(5);
/// How far back it looks for them.
const MOST_CONSIDERED: usize = 64;

pub(super) fn judge(trial: &mut Trial) -> Flow {
    let own_time: Duration = trial.results.iter().map(|result| result.outcome.elapsed).sum();
    let ((certain, likely), started) = (trial.at_stake(), Instant::now());
    if certain.len() + likely.len() > 0 {
        trial.examiner.enter(Step::Regression)?;
    }
    let has_time = |_: &&DoneTask| started.elapsed() < own_time.max(LEAST_TIME);
    for done in certain.iter().chain(likely.iter().take_while(has_time)) {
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

impl<'t> Trial<'t> {
    /// The done tasks that this one must leave as they are.
    pub(super) fn guarded_tasks(&self) -> Vec<&'t Task> {
        let is_on =
            self.case.standards.settings.regression != Regression::Off && self.case.task.checks;
        unretired(self.case.done, Some(self.case.task)).filter(|_| is_on).collect()
    }

    /// The done tasks that must run, and then those that the change is likeliest to break.
    fn at_stake(&self) -> (Vec<DoneTask>, Vec<DoneTask>) {
        let (standards, changes) = (&self.case.standards, &self.work.candidate.changes);
        let edited: Vec<_> = changes
            .iter()
            .filter(|change| change.old.is_some())
            .map(|change| &change.path)
            .collect();
        // Tasks that run an edited script are checked now: the final pass sees only the new script.
        let runs_edited_script = |command: &String| {
            edited.iter().any(|path| {
                command.contains(path.as_str())
                    && !standards.tests.contains(path)
                    && loopdex_verify::scripts(command).contains(path)
            })
        };
        let is_certain = |done: &&Task| {
            standards.settings.regression == Regression::All
                || self.case.once_broke.contains(&done.id)
                || done.verify.iter().any(runs_edited_script)
        };
        let (certain, others): (Vec<_>, Vec<_>) =
            self.guarded_tasks().into_iter().partition(is_certain);
        let overlaps = |done: &&&Task| {
            let scope = done.scope();
            changes.iter().any(|change| scope.contains(&change.path))
        };
        // Code that was only added to rarely breaks what lies in other files.
        let alters_code = self.work.diffs.iter().any(|diff| {
            let path = &diff.change.path;
            !diff.removed.is_empty()
                && loopdex_toolchain::is_code(path)
                && self.part(path) != Part::Tests
        });
        let latest = || others.iter().rev();
        let likely = latest()
            .filter(overlaps)
            .take(MOST_CONSIDERED)
            .chain(latest().take(if alters_code { MOST_CONSIDERED } else { 0 }));
        let (may_run, has_passed) = (
            |command: &String| standards.policy.check(command).is_ok(),
            |command: &String| self.has_passed(command),
        );
        let likely = left_to_run(likely.copied(), may_run, has_passed).take(MOST_TASKS).collect();
        (left_to_run(certain, may_run, has_passed).collect(), likely)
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
