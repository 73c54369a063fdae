//! Rejects work that makes a red test pass without the code that it asks for.

use loopdex_backlog::Kind;
use loopdex_git::Change;
use loopdex_journal::Step;
use loopdex_toolchain::{Failure, Job};
use loopdex_verify::{CommandResult, Obstacle, Outcome};

use super::old_tests::Versions;
use super::{ON_BRANCH, Trial, commands_of, reversed};
use crate::error::some_of;
use crate::halt::{Flow, Rejection};

/// The hint for work that is rejected over a red test.
pub(super) fn name_them(trial: &Trial) -> String {
    let way = match ON_BRANCH.contains(&trial.occasion) {
        true => "with `--allow`",
        false => "exactly in the task's `files`",
    };
    format!(
        "mend the code and leave the tests; if they are what is wrong, the user can name their files {way}"
    )
}

/// Additions to the test author's files must not be what makes them pass.
pub(super) fn require_frozen_tests(trial: &mut Trial, versions: &Versions) -> Flow {
    let is_frozen =
        |edit: &&Change| trial.progress.frozen.iter().any(|test| test.path == edit.path);
    let undo: Vec<_> = versions.edits.iter().filter(is_frozen).map(reversed).collect();
    if undo.is_empty() {
        return Ok(());
    }
    let tree = trial.examiner.apply(&trial.work.candidate.tree, &undo)?;
    let results = trial.examiner.results(&tree, &trial.case.task.verify)?;
    Rejection::unless_passed(Step::Proof, &results).map_err(|rejection| {
        rejection.hint("the test author's tests must pass as they were written").into()
    })
}

/// With no test edited, only the code itself can have switched a red test off.
pub(super) fn refuse_skipped_failures(trial: &Trial, before: &[CommandResult]) -> Flow {
    let pairs = trial.judges().into_iter().zip(before);
    let skipped: Vec<_> =
        pairs.flat_map(|(now, before)| now.outcome.skipped_failures(&before.outcome)).collect();
    if skipped.is_empty() {
        return Ok(());
    }
    let reason = format!("tests that were red are now skipped: {}", some_of(&skipped));
    Err(Rejection::new(Step::Proof, reason).hint("make them pass").into())
}

/// Whether a command may have failed for a test. Mending a build, a linter's complaint or a missing
/// target can be the whole of a task.
fn may_be_red_test(outcome: &Outcome) -> bool {
    match outcome.tests.failure {
        _ if outcome.passed() || matches!(outcome.job, Some(Job::Lint | Job::Build)) => false,
        Some(Failure::Test | Failure::Load) => true,
        Some(Failure::Build) => outcome.tests.reported,
        Some(Failure::Absent | Failure::Lint) => false,
        None => !matches!(outcome.obstacle(), Some(Obstacle::Missing(_))),
    }
}

/// Rejects work whose test edits alone turn a red command green, with none of the new code.
pub(super) fn refuse_edits_that_suffice(
    trial: &mut Trial,
    versions: &Versions,
    before: &[CommandResult],
) -> Flow {
    let (task, candidate) = (trial.case.task, &trial.work.candidate);
    let red = || before.iter().map(|result| &result.outcome).filter(|outcome| !outcome.passed());
    let has_failed_test = red().any(|outcome| outcome.tests.failure == Some(Failure::Test));
    if red().next().is_none() || task.kind == Some(Kind::Chore) && !has_failed_test {
        return Ok(());
    }
    let (named, is_test_run) = (task.named_by_user(), red().any(may_be_red_test));
    let mut weakened: Vec<_> = trial.with_rules(|rules| {
        loopdex_guard::weakened_tests(&trial.work.diffs, rules).into_iter().cloned().collect()
    });
    let is_machinery = |edit: &&Change| {
        is_test_run && trial.part(&edit.path).is_machinery() && !named.names_exactly(&edit.path)
    };
    weakened.extend(versions.edits.iter().filter(is_machinery).cloned());
    let paths = some_of(weakened.iter().map(|change| &change.path));
    // A test that has only moved is as strong as it was.
    let homes: Vec<_> = trial.with_rules(|rules| {
        let diffs = &trial.work.diffs;
        diffs.iter().flat_map(|gone| loopdex_guard::new_homes(gone, diffs, rules)).collect()
    });
    let edited = trial.mix(&versions.before, &candidate.tree, |change| {
        weakened.iter().chain(homes.iter().copied()).any(|edit| edit.path == change.path)
    })?;
    let only_machinery = weakened.iter().all(|edit| trial.part(&edit.path).is_machinery());
    for (before, after) in before.iter().zip(trial.examiner.results(&edited, &commands_of(before))?)
    {
        let (before, after) = (&before.outcome, &after.outcome);
        // Mending how tests are found is honest work, if they then run.
        let now_run = only_machinery && after.tests.ran_some() && before.failed_tests().is_empty();
        let was_absent = before.tests.ran_none || before.tests.failure == Some(Failure::Absent);
        if !before.passed() && after.passed() && !now_run && !was_absent {
            let reason = format!(
                "{} was red, and the edits to existing tests turn it green by themselves: {paths}",
                after.quoted()
            );
            return Err(Rejection::new(Step::Proof, reason).hint(name_them(trial)).into());
        }
    }
    Ok(())
}
