//! Keeps a task from rewriting a test that belongs to a done one: that task wrote it, or its verify
//! singles it out. Running the whole suite makes no test a task's own.

use loopdex_backlog::Task;
use loopdex_toolchain::{is_whole_suite, title_of};
use loopdex_verify::{OldTests, named_paths};

use super::Trial;
use super::old_tests::{Reading, Versions};
use crate::halt::Flow;
use crate::rules::regression::supersede_hint;

/// Returns what the done tasks' commands add to the task's own `readings`. `is_seen` says whether
/// those ran every edited test.
pub(super) fn judge(
    trial: &mut Trial,
    versions: &Versions,
    readings: &[Reading],
    is_seen: bool,
) -> Flow<Vec<Reading>> {
    let is_broken = |reading: &&Reading| matches!(reading.finding, OldTests::Broken(_));
    let broken: Vec<_> = readings.iter().filter(is_broken).collect();
    let (edited, mut more) = (versions.edited_tests(trial), Vec::new());
    if edited.is_empty() || is_seen && broken.is_empty() {
        return Ok(more);
    }
    for done in trial.owners() {
        for reading in &broken {
            if has_written(trial, done, &edited, reading) {
                refuse(trial, versions, reading, done)?;
            }
        }
        let files = trial.files(&versions.with_old_tests);
        let singles_out = |command: &String| {
            let paths = named_paths(command);
            let names_other = paths.iter().any(|path| trial.case.standards.tests.contains(path));
            edited.iter().any(|path| paths.contains(path))
                || !names_other && !is_whole_suite(command, &files)
        };
        let Some(last) = done.verify.iter().rposition(singles_out) else { continue };
        let is_own: Vec<_> = done.verify.iter().map(singles_out).collect();
        if done.verify.iter().all(|command| trial.case.standards.policy.check(command).is_ok()) {
            for (reading, is_own) in
                versions.read(trial, &done.verify[..=last])?.into_iter().zip(is_own)
            {
                if is_own && is_broken(&&reading) {
                    refuse(trial, versions, &reading, done)?;
                    more.push(reading);
                }
            }
        }
    }
    Ok(more)
}

impl<'t> Trial<'t> {
    /// A follow-up may rewrite the tests of the task that it revises, and of those that it inherits.
    fn owners(&self) -> Vec<&'t Task> {
        let (task, mut done) = (self.case.task, self.guarded_tasks());
        let revised = |task: &&Task| {
            self.case.done.iter().find(|earlier| Some(&earlier.id) == task.revises.as_ref())
        };
        let revised: Vec<_> = std::iter::successors(Some(task), revised)
            .take(done.len() + 1)
            .map(|task| &task.id)
            .collect();
        let is_inherited = |done: &Task| task.revises.is_some() && done.revises == task.revises;
        done.retain(|done| !revised.contains(&&done.id) && !is_inherited(done));
        done
    }
}

/// Whether the task's commit brought one of the tests that object. Where the runner names none,
/// it must have brought the file.
fn has_written(trial: &mut Trial, done: &Task, edited: &[String], reading: &Reading) -> bool {
    let Some(commit) = trial.examiner.work_of(&done.id) else { return false };
    edited.iter().any(|path| {
        let [before, after] = [&commit.base, &commit.tree].map(|tree| trial.tests_in(tree, path));
        let is_new = |test: &String| {
            let title = title_of(test);
            after.matches(title).count() > before.matches(title).count()
                && !before.contains(&format!("{title}("))
        };
        reading.names().iter().any(is_new)
            || reading.names().is_empty() && before.is_empty() && !after.is_empty()
    })
}

fn refuse(trial: &mut Trial, versions: &Versions, reading: &Reading, done: &Task) -> Flow {
    let Some(strict) = versions.confirm(trial, reading)? else { return Ok(()) };
    let mut rejection = versions.rejection(&strict).hint(supersede_hint(&done.id));
    rejection.failure.reason =
        format!("a regression in task {}. {}", done.id, rejection.failure.reason);
    Err(rejection.into())
}
