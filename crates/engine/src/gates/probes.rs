//! Plants small faults in the change, one at a time, to see whether its tests would notice a bug.

use loopdex_backlog::Kind;
use loopdex_guard::declares_dependencies;
use loopdex_journal::{Probes, Step, Survivor};
use loopdex_probe::{Edit, Probe, Purpose};
use loopdex_verify::{CommandResult, Failure, Proof};

use super::parts::Part;
use super::{Occasion, Trial, proof};
use crate::halt::Flow;

/// What the probes of the latest candidate showed, which a moved base does not change.
pub(super) type Probed = Option<Result<Probes, String>>;

pub(super) fn judge(trial: &mut Trial) -> Flow {
    if trial.occasion != Occasion::MovedBase {
        let is_worth_it = trial.proof == Proof::Proven || trial.needs_no_proof;
        trial.progress.probed = if is_worth_it { try_all(trial)? } else { None };
    }
    match trial.progress.probed.clone() {
        Some(Err(why)) => trial.raise(Some(format!("No probe could be tried: {why}"))),
        Some(Ok(Probes { tried, caught: 0, .. })) => {
            trial.proof = Proof::Unproven(format!(
                "its verify commands caught none of the faults that were planted in the change ({tried} tried)"
            ));
            trial.needs_no_proof &= trial.case.task.kind == Some(Kind::Chore);
        }
        Some(Ok(_))
            if trial.needs_no_proof
                && trial.case.task.kind == Some(Kind::Refactor)
                && trial.concerns.is_empty() =>
        {
            trial.proof = Proof::Proven;
        }
        _ => {}
    }
    proof::require(trial)
}

fn try_all(trial: &mut Trial) -> Flow<Probed> {
    let probes = choose(trial);
    if probes.is_empty() || trial.case.task.verify.is_empty() {
        return Ok(None);
    }
    trial.examiner.enter(Step::Probes)?;
    let plant = |probe: &Probe| {
        trial.examiner.with_file(&trial.work.candidate.tree, &probe.path, &probe.text)
    };
    let planted: Vec<_> = probes.iter().map(plant).collect::<Flow<_>>()?;
    let passed = &trial.results[..trial.case.task.verify.len()];
    let tried = match trial.examiner.try_planted(passed, &planted)? {
        Ok(tried) => tried,
        Err(why) => return Ok(Some(Err(why))),
    };
    let (mut sum, mut log) = (Probes::default(), String::new());
    for (Probe { path: file, line, change, .. }, results) in probes.into_iter().zip(&tried) {
        let did_not_build = |result: &CommandResult| {
            !result.passed() && result.outcome.tests.failure == Some(Failure::Build)
        };
        let fate = if results.iter().any(did_not_build) {
            "did not build"
        } else if results.iter().all(CommandResult::passed) {
            let change = trial.case.standards.secrets.redact(&change).into_owned();
            sum.survivors.push(Survivor { file: file.clone(), line, change });
            "survived"
        } else {
            sum.caught += 1;
            "caught"
        };
        log += &format!("{file}:{line}: {change}: {fate}\n");
    }
    trial.examiner.write("probes.txt", &log)?;
    sum.tried = sum.caught + sum.survivors.len();
    Ok((sum.tried > 0).then_some(Ok(sum)))
}

fn choose(trial: &Trial) -> Vec<Probe> {
    let most = trial.case.standards.settings.probes;
    let is_hooks = |path: &str| trial.progress.by_hooks.contains_key(path);
    let diffs = trial.work.diffs.iter().filter(|diff| {
        let path = &diff.change.path;
        let can_hold_fault = loopdex_probe::is_source(path) || diff.change.old.is_some();
        most > 0
            && can_hold_fault
            && !diff.binary
            && diff.link_target.is_none()
            && diff.change.new.is_some()
            && matches!(trial.part(path), Part::Code | Part::CodeAndTests)
            && !declares_dependencies(path)
            && !is_hooks(path)
    });
    let trees = [trial.examiner.base(), trial.work.candidate.tree.clone()];
    let read =
        |path| trees.each_ref().map(|tree| trial.examiner.read(tree, path).unwrap_or_default());
    let texts: Vec<_> = diffs.map(|diff| (&diff.change.path, read(&diff.change.path))).collect();
    let edits: Vec<_> = texts.iter().map(|(path, [old, new])| Edit { path, old, new }).collect();
    let purpose = if trial.case.task.kind.is_some() { Purpose::Upkeep } else { Purpose::Behaviour };
    loopdex_probe::choose(&edits, purpose, most)
}
