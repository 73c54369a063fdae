//! Asks whether a green verify means anything: does it fail without the implementation?

use loopdex_backlog::Kind;
use loopdex_git::Oid;
use loopdex_journal::Step;
use loopdex_toolchain::is_code;
use loopdex_verify::{CommandResult, Outcome, Proof, prove};

use super::parts::Part;
use super::{Occasion, Trial, commands_of, reversed, second_run};
use crate::error::some_of;
use crate::halt::{Flow, Rejection};

pub(super) fn judge(trial: &mut Trial) -> Flow {
    trial.examiner.enter(Step::Proof)?;
    trial.proof = weigh(trial)?;
    require(trial)
}

pub(super) fn require(trial: &Trial) -> Flow {
    match &trial.proof {
        Proof::Unproven(why)
            if trial.case.standards.settings.require_proof && !trial.needs_no_proof =>
        {
            let hint = "`require_proof` is on: add a test that fails without the change, and that notices a fault in it";
            let reason = format!("the change is unproven: {why}");
            Err(Rejection::new(Step::Proof, reason).hint(hint).into())
        }
        _ => Ok(()),
    }
}

fn weigh(trial: &mut Trial) -> Flow<Proof> {
    let (judges, base) = (trial.judges(), trial.examiner.base());
    let before = trial.examiner.results(&base, &commands_of(&judges))?;
    if let Some(doubt) = judges
        .iter()
        .zip(&before)
        .find_map(|(now, before)| doubt(trial, &now.outcome, &before.outcome))
    {
        return Ok(Proof::Unproven(doubt));
    }
    let (was_green, without) =
        (before.iter().all(CommandResult::passed), without_implementation(trial)?);
    let exemption = match trial.case.task.kind {
        Some(Kind::Refactor) => Some("it is a refactor"),
        Some(Kind::Chore) => Some("it is a chore"),
        None => (was_green && trial.parts.keys().all(|path| loopdex_probe::is_prose(path)))
            .then_some("it changes only documents"),
    };
    if exemption.is_none() && without == base && was_green {
        return Ok(prove(&outcomes(&judges), &outcomes(&before)));
    }
    if !was_green && let Some(paths) = needed_deletions(trial, &judges)? {
        return Ok(Proof::Unproven(format!("it passes only once {paths} is deleted")));
    }
    if trial.occasion != Occasion::MovedBase {
        trial.progress.flipped = second_run::run(trial, &judges, &before)?;
    }
    if let Some(flipped) = trial.progress.flipped.clone() {
        return Ok(Proof::Unproven(flipped));
    }
    if let Some(exemption) = exemption {
        trial.needs_no_proof = true;
        return Ok(Proof::Unproven(format!("{exemption}, so its verify need not fail first")));
    }
    // Only the whole run can show, by its counts, that something other than code hides tests.
    let is_plain = |(path, part): (&String, &Part)| {
        *part != Part::Code || is_code(path) || loopdex_probe::is_prose(path)
    };
    let is_excused = !judges.iter().all(CommandResult::passed);
    let had_red_tests = before.iter().any(|result| !result.outcome.failed_tests().is_empty());
    let focused = trial.progress.focused.clone();
    if !focused.is_empty() && (is_excused || !had_red_tests && trial.parts.iter().all(is_plain)) {
        // If they pass without what `setup` builds, only the whole run has to wait for that.
        let is_unbuilt =
            !is_excused && trial.stage.as_ref().is_some_and(|stage| stage.passes_unbuilt);
        let proof = try_without(trial, &without, &focused, is_unbuilt)?;
        if proof == Proof::Proven || is_excused {
            return Ok(proof);
        }
    }
    let proof = try_without(trial, &without, &judges, false)?;
    let mut pairs = judges.iter().zip(&trial.without);
    let shortfall = pairs.find_map(|(now, without)| now.outcome.shortfall(&without.outcome));
    Ok(shortfall.map_or(proof, Proof::Unproven))
}

/// A home-made runner may keep its cases in files that look like no test. Deleting a red one must
/// not pass for the work of the code that changed with it.
fn needed_deletions(trial: &mut Trial, judges: &[CommandResult]) -> Flow<Option<String>> {
    let changes = trial.work.candidate.changes.iter();
    let (code, mut data): (Vec<_>, Vec<_>) = changes
        .filter(|change| trial.part(&change.path) == Part::Code)
        .cloned()
        .partition(|change| is_code(&change.path));
    data.retain(|change| change.new.is_none() && !loopdex_probe::is_prose(&change.path));
    let names_tests = judges.iter().any(|result| !result.outcome.tests.named.is_empty());
    if data.is_empty() || names_tests || code.iter().all(|change| change.new.is_none()) {
        return Ok(None);
    }
    let tree = trial
        .examiner
        .apply(&trial.work.candidate.tree, &Vec::from_iter(data.iter().map(reversed)))?;
    let results = trial.examiner.results(&tree, &commands_of(judges))?;
    let fails = !results.iter().all(CommandResult::passed);
    Ok(fails.then(|| some_of(data.iter().map(|change| &change.path))))
}

fn outcomes(results: &[CommandResult]) -> Vec<Outcome> {
    results.iter().map(|result| result.outcome.clone()).collect()
}

/// Runs the commands on the tree without the implementation. The baseline's result is not reused,
/// since whatever made it fail may have gone away.
fn try_without(
    trial: &mut Trial,
    without: &Oid,
    with: &[CommandResult],
    is_unbuilt: bool,
) -> Flow<Proof> {
    let commands = commands_of(with);
    trial.without = match trial.occasion {
        Occasion::MovedBase => trial.examiner.results(without, &commands)?,
        _ if is_unbuilt => trial.examiner.run_unbuilt(without, &commands)?,
        _ => trial.examiner.run(without, &commands)?,
    };
    trial.failure_to_confirm = (*without != trial.examiner.base()).then(|| without.clone());
    Ok(prove(&outcomes(with), &outcomes(&trial.without)))
}

/// One failure may be chance. Where no probe was caught, it must come a second time.
pub(super) fn confirm_failure(trial: &mut Trial) -> Flow {
    let is_due = trial.proof == Proof::Proven && trial.occasion != Occasion::MovedBase;
    let Some(without) = trial.failure_to_confirm.take().filter(|_| is_due) else { return Ok(()) };
    trial.examiner.enter(Step::Proof)?;
    if trial.examiner.run(&without, &commands_of(&trial.without))?.iter().all(CommandResult::passed)
    {
        trial.progress.flipped = Some("it failed without the change, and then passed".into());
        trial.proof = trial.progress.flipped.clone().map_or(Proof::Proven, Proof::Unproven);
    }
    Ok(())
}

/// Why a green command shows nothing, whatever it does without the change.
fn doubt(trial: &Trial, now: &Outcome, before: &Outcome) -> Option<String> {
    let failures = |outcome: &Outcome| outcome.tests.counts.map_or(0, |counts| counts.failed);
    let lost = now.lost_failures(before);
    if now.passed()
        && failures(now) > 0
        && (!before.passed() || failures(now) > failures(before))
        && !now.tests.ends_red
    {
        Some(format!("{} exits with 0, though it reports failed tests", now.quoted()))
    } else if !lost.is_empty() && !trial.old_tests_hold && !trial.has_concern_about_old_tests() {
        Some(format!("tests that were red were not seen to pass: {}", some_of(&lost)))
    } else {
        now.shortfall(before).filter(|_| !trial.has_concern_about_old_tests())
    }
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
