//! The checks that loopdex infers where the settings have none. Nobody has promised that they pass,
//! so they only have to be no worse than on the base.

use loopdex_git::FileDiff;
use loopdex_guard::touches_test;
use loopdex_journal::{Concern, ConcernKind, Step};
use loopdex_toolchain::{Job, is_code, is_test_file, is_test_name, is_whole_suite, other_form};
use loopdex_verify::{CommandResult, Standing, named_paths, standing_after};

use super::Trial;
use crate::error::some_of;
use crate::halt::{Flow, Rejection};

const INFERRED: &str =
    "loopdex inferred this check from the project's files; `checks` in loopdex.yaml replaces it";

pub(super) fn judge(trial: &mut Trial, commands: &[String]) -> Flow {
    let Some(mut results) = trial.run_on_candidate(Step::Checks, commands)? else { return Ok(()) };
    let other =
        |result: &CommandResult| other_form(&result.outcome.command, &result.outcome.output);
    if let Some((place, other)) =
        results.iter().map(other).enumerate().find_map(|(place, other)| Some((place, other?)))
    {
        let mut commands = commands.to_vec();
        let failed = std::mem::replace(&mut commands[place], other.clone());
        trial
            .checks
            .iter_mut()
            .filter(|check| **check == failed)
            .for_each(|check| check.clone_from(&other));
        commands.retain(|command| !trial.has_passed(command));
        return judge(trial, &commands);
    }
    let (base, tree) = (trial.examiner.base(), trial.work.candidate.tree.clone());
    match standing_after(trial.examiner, &results, &base, &tree)? {
        Standing::Broken(failed) => {
            let rejection = Rejection::of_command(Step::Checks, &failed).hint(INFERRED);
            return Err(trial.name_set_aside(rejection).into());
        }
        Standing::Flaky => {
            trial.examiner.note("an inferred check is flaky: it failed, then passed".into())?;
            results = trial.examiner.results(&tree, commands)?;
        }
        Standing::Holds | Standing::RedAlready | Standing::Unexcused(_) => {}
    }
    for result in results {
        let tests = &result.outcome.tests;
        if result.passed() {
            trial.results.push(result);
        } else if tests.ran_some() && !tests.did_not_start() {
            refuse_own_red_tests(trial, &result, commands)?;
            trial.excused.push(result);
        } else {
            trial.examiner.drop_check(&result.outcome)?;
            trial.dropped.push(result);
        }
    }
    let unrun = unrun_tests(trial);
    if let Some(first) = unrun.first() {
        let text = format!(
            "No command runs the tests in {}; add one to `checks` in loopdex.yaml.",
            some_of(&unrun)
        );
        trial.raise(Concern::new(ConcernKind::Other, text).at(first, None));
    }
    Ok(())
}

/// Tests that were red on the base excuse no test that the candidate brings or changes.
fn refuse_own_red_tests(trial: &mut Trial, result: &CommandResult, commands: &[String]) -> Flow {
    let before = trial.examiner.results(&trial.examiner.base(), commands)?;
    let was_red: Vec<_> = before.iter().flat_map(|result| result.outcome.failed_tests()).collect();
    let mut red = result.outcome.failed_tests();
    red.retain(|test| !was_red.contains(test));
    let is_own = |diff: &FileDiff| {
        let text = trial.examiner.read(&trial.work.candidate.tree, &diff.change.path);
        red.iter().any(|test| touches_test(diff, text.as_deref().unwrap_or_default(), test))
    };
    if !red.is_empty() && trial.work.diffs.iter().any(is_own) {
        return Err(Rejection::of_command(Step::Checks, result).hint(INFERRED).into());
    }
    Ok(())
}

/// The project's files of tests, if no command runs a suite and none names them.
fn unrun_tests(trial: &Trial) -> Vec<String> {
    let files = trial.files(&trial.work.candidate.tree);
    let runs_suite = |CommandResult { outcome, .. }: &CommandResult| {
        let paths = named_paths(&outcome.command);
        let may_test = outcome.tests.ran_some()
            || outcome.job.is_none_or(|job| job == Job::Test)
                && (trial.checks.contains(&outcome.command)
                    || paths.iter().any(|path| is_test_file(path)));
        may_test
            && is_whole_suite(&outcome.command, &files)
            && !paths.iter().any(|path| is_test_name(path))
    };
    if !trial.case.task.checks
        || !trial.parts.keys().any(|path| is_code(path))
        || trial.results.iter().chain(&trial.excused).any(runs_suite)
    {
        return Vec::new();
    }
    let tasks = trial.case.done.iter().chain([trial.case.task]);
    let mut unrun = trial.examiner.first_tests().to_vec();
    for command in
        tasks.flat_map(|task| &task.verify).take_while(|_| !trial.examiner.first_tests().is_empty())
    {
        let named = named_paths(command);
        unrun.retain(|path| !named.contains(path));
    }
    unrun
}
