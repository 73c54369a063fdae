//! What is different when `loopdex check` judges a branch: it has no task to say what it may touch,
//! and no commands that anyone has promised will work.

use loopdex_git::Candidate;
use loopdex_guard as guard;
use loopdex_journal::Step;
use loopdex_toolchain::is_code;

use super::{Trial, Work};
use crate::halt::{Flow, Halt, Rejection};

pub(super) fn guards(trial: &mut Trial) -> Flow {
    trial.examiner.enter(Step::Guards)?;
    let tree = trial.examiner.tree();
    let changes = trial.examiner.changes(&trial.examiner.base(), &tree)?;
    trial.take_up(Candidate { tree, changes, ..Candidate::default() })?;
    let Work { candidate, diffs } = &trial.work;
    match trial.with_rules(|rules| guard::judge_branch(candidate, diffs, rules)) {
        Ok(concerns) => trial.concerns.extend(concerns),
        Err(found) => {
            return Err(Rejection::new(Step::Guards, found.message).hint(found.hint).into());
        }
    }
    Ok(())
}

/// Code that no test command has run on gets no verdict.
pub(super) fn require_tests(trial: &mut Trial) -> Flow {
    if !trial.judges().is_empty() || !trial.parts.keys().any(|path| is_code(path)) {
        return Ok(());
    }
    let cause = match trial.dropped.iter().max_by_key(|result| result.outcome.job) {
        Some(result) => format!(
            "{}, and it does not work on the base either:\n{}\ninstall what it lacks, or ",
            result.outcome.summary(),
            result.excerpt.trim()
        ),
        None => "the project's files suggest no command that runs tests; ".into(),
    };
    Err(Halt::error(format!(
        "cannot judge the change: {cause}name the command that runs its tests with `--verify`"
    )))
}
