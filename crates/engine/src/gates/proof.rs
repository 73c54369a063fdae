//! Asks whether a green verify means anything: does it fail without the implementation?

use loopdex_backlog::Kind;
use loopdex_git::Oid;
use loopdex_journal::Step;
use loopdex_verify::{CommandResult, Outcome, Proof, prove};

use super::parts::Part;
use super::{Occasion, Trial};
use crate::error::some_of;
use crate::halt::{Flow, Rejection};

pub(super) fn judge(trial: &mut Trial) -> Flow {
    let task = trial.case.task;
    let with: Vec<_> =
        trial.results.iter().take(task.verify.len()).map(|result| result.outcome.clone()).collect();
    if let Some(doubt) = doubt(trial, &with)? {
        trial.proof = Proof::Unproven(doubt);
    } else if let Some(kind) = task.kind {
        let word = if kind == Kind::Refactor { "refactor" } else { "chore" };
        trial.proof = Proof::Unproven(format!("it is a {word}, so its verify need not fail first"));
        trial.needs_no_proof = true;
    } else {
        trial.without = trial.examiner.results(&without_implementation(trial)?, &task.verify)?;
        let without: Vec<_> = trial.without.iter().map(|result| result.outcome.clone()).collect();
        trial.proof = shortfall(&with, &trial.without)
            .map_or_else(|| prove(&with, &without), Proof::Unproven);
    }
    require(trial)
}

pub(super) fn require(trial: &Trial) -> Flow {
    match &trial.proof {
        Proof::Unproven(why)
            if trial.case.standards.settings.require_proof && !trial.needs_no_proof =>
        {
            let hint = "`require_proof` is on: a verify command must fail without the change, so add a test for it";
            let reason = format!("the change is unproven: {why}");
            Err(Rejection::new(Step::Proof, reason).hint(hint).into())
        }
        _ => Ok(()),
    }
}

/// Why the green commands show nothing, whatever they do without the change.
fn doubt(trial: &mut Trial, with: &[Outcome]) -> Flow<Option<String>> {
    let verify = &trial.case.task.verify;
    let before = trial.examiner.results(&trial.examiner.base(), verify)?;
    let doubt = shortfall(with, &before);
    let has_new_tests =
        trial.parts.values().any(|part| matches!(part, Part::Tests | Part::CodeAndTests));
    if doubt.is_some() || !has_new_tests {
        return Ok(doubt);
    }
    if trial.occasion != Occasion::MovedBase {
        let again = trial.examiner.run(&trial.work.candidate.tree, verify)?;
        trial.progress.flipped = again.iter().find(|result| !result.passed()).map(|result| {
            let names = result.outcome.failed_tests();
            let names =
                if names.is_empty() { String::new() } else { format!(": {}", some_of(&names)) };
            format!("`{}` passed, and failed on a second run{names}", result.outcome.command)
        });
    }
    Ok(trial.progress.flipped.clone())
}

fn shortfall(with: &[Outcome], earlier: &[CommandResult]) -> Option<String> {
    with.iter().zip(earlier).find_map(|(now, earlier)| now.shortfall(&earlier.outcome))
}

/// The snapshot's code with the candidate's tests.
fn without_implementation(trial: &Trial) -> Flow<Oid> {
    let (examiner, candidate) = (&trial.examiner, &trial.work.candidate);
    // A change to nothing but a makefile is an implementation.
    let has_code = trial.parts.values().any(|part| matches!(part, Part::Code | Part::CodeAndTests));
    let is_test = |path: &str| {
        has_code || !trial.part(path).is_machinery() || trial.case.standards.tests.contains(path)
    };
    let mut tree = trial.mix(&examiner.base(), &candidate.tree, |change| is_test(&change.path))?;
    let sources = || {
        candidate
            .changes
            .iter()
            .filter(|change| change.new.is_some() && change.path.ends_with(".rs"))
    };
    if sources()
        .any(|change| change.old.is_none() && trial.part(&change.path) == Part::CodeAndTests)
    {
        for change in sources().filter(|change| trial.part(&change.path) != Part::Tests) {
            let [ours, theirs] = [&tree, &candidate.tree]
                .map(|tree| examiner.read(tree, &change.path).unwrap_or_default());
            tree = examiner.with_file(
                &tree,
                &change.path,
                &loopdex_probe::with_modules_of(&change.path, &ours, &theirs),
            )?;
        }
    }
    Ok(tree)
}
