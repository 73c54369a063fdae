//! Plants small faults in the change, to see whether its tests would notice a bug.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use loopdex_backlog::Kind;
use loopdex_git::Oid;
use loopdex_journal::{Probes, Step, Survivor};
use loopdex_probe::{Edit, Probe, Purpose};
use loopdex_toolchain::{Failure, declares_dependencies, is_code, is_migration, runs_as_written};
use loopdex_verify::{CommandResult, Fate, Proof};

use super::parts::Part;
use super::{Examiner, Occasion, Trial, proof, survivors};
use crate::executor::Stage;
use crate::halt::Flow;

/// A line gets a second probe while fewer than this many have counted, so that one missed boundary
/// does not decide the verdict.
const FEWEST: usize = 3;

/// What the probes of the latest candidate showed, which a moved base does not change.
#[derive(Debug, Clone, Default)]
pub(super) struct Probed {
    /// In the order of the files.
    tried: Vec<Tried>,
    /// Why some or all of them could not be tried.
    cut_short: Option<String>,
    /// Why the change was unproven before its turn for probes came.
    skipped: Option<String>,
}

#[derive(Debug, Clone)]
pub(super) struct Tried {
    pub(super) probe: Probe,
    /// None if there was no time for it.
    pub(super) fate: Option<Fate>,
    /// Why the critic found a survivor harmless.
    dismissal: Option<String>,
}

pub(super) fn judge(trial: &mut Trial) -> Flow {
    let is_worth_it = trial.proof == Proof::Proven || trial.needs_no_proof;
    if trial.occasion != Occasion::MovedBase {
        trial.progress.probed = match &trial.proof {
            Proof::Unproven(why) if !is_worth_it => {
                Probed { skipped: Some(why.clone()), ..Probed::default() }
            }
            _ => try_all(trial)?,
        };
        trial.progress.probed.record(trial.examiner)?;
    }
    let (probed, kind) = (&trial.progress.probed, trial.case.task.kind);
    let (caught, survived) = (probed.count(Fate::Caught), probed.count(Fate::Survived));
    // A test that fails without the change counts as having caught a fault.
    let has_seen_fault = trial
        .without
        .iter()
        .any(|result| !result.passed() && result.outcome.tests.failure != Some(Failure::Build));
    let doubt = match &probed.cut_short {
        Some(why) => Some(why.clone()),
        None if probed.skipped.is_some() => probed.skipped.clone(),
        None if caught > 0 || probed.tried.is_empty() => None,
        None if survived > 0 => Some(format!(
            "its verify commands caught none of the faults that were planted in the change ({survived} tried)"
        )),
        None if probed.count(Fate::Stopped) > 0 => Some(
            "a linter or another step stopped every planted fault before a test could see it"
                .into(),
        ),
        None => (!has_seen_fault && kind.is_none())
            .then(|| "no planted fault would compile, and no test was seen to fail".into()),
    };
    trial.is_machines_doubt =
        is_worth_it && (probed.cut_short.is_some() || doubt.is_some() && survived == 0);
    match doubt.filter(|_| is_worth_it) {
        Some(why) => {
            trial.proof = Proof::Unproven(why);
            trial.needs_no_proof &= kind != Some(Kind::Refactor);
        }
        None if caught == 0 => proof::confirm_failure(trial)?,
        None if trial.needs_no_proof
            && kind == Some(Kind::Refactor)
            && !trial.has_concern_about_old_tests() =>
        {
            trial.proof = Proof::Proven;
        }
        None => {}
    }
    proof::require(trial)
}

/// The best first, and more than are wanted, since some will not build.
pub(super) fn plan(trial: &Trial) -> Vec<Probe> {
    let most = trial.case.standards.settings.probes.saturating_mul(2);
    let diffs = trial.work.diffs.iter().filter(|diff| {
        let path = &diff.change.path;
        most > 0
            && (is_code(path) || diff.change.old.is_some())
            && !diff.binary
            && diff.link_target.is_none()
            && diff.change.new.is_some()
            && matches!(trial.part(path), Part::Code | Part::CodeAndTests)
            && !declares_dependencies(path)
            && !is_migration(path)
            && !trial.progress.by_hooks.contains_key(path)
    });
    let trees = [trial.examiner.base(), trial.work.candidate.tree.clone()];
    let read =
        |path| trees.each_ref().map(|tree| trial.examiner.read(tree, path).unwrap_or_default());
    let texts: Vec<_> = diffs.map(|diff| (&diff.change.path, read(&diff.change.path))).collect();
    let edits: Vec<_> = texts.iter().map(|(path, [old, new])| Edit { path, old, new }).collect();
    let purpose = if trial.case.task.kind.is_some() { Purpose::Upkeep } else { Purpose::Behaviour };
    loopdex_probe::choose(&edits, purpose, most)
}

fn try_all(trial: &mut Trial) -> Flow<Probed> {
    let (planned, settings) = (std::mem::take(&mut trial.planned), trial.case.standards.settings);
    let mut stage = match trial.stage.take() {
        _ if planned.is_empty() => return Ok(Probed::default()),
        Some(Stage { terms: Err(why), .. }) => {
            return Ok(Probed::untried(format!("no probe could be tried: {why}")));
        }
        None => {
            return Ok(Probed::untried(
                "no command that runs tests passes, so no probe could be tried".into(),
            ));
        }
        Some(stage) => stage,
    };
    trial.examiner.enter(Step::Probes)?;
    let files = trial.files(&trial.work.candidate.tree);
    let builds_nothing = |result: &CommandResult| {
        planned.iter().all(|probe| runs_as_written(&result.outcome.command, &probe.path, &files))
    };
    if trial.judges().iter().all(builds_nothing) {
        stage.rebuild = Duration::ZERO;
    }
    let (mut probed, deadline) =
        (Probed::default(), settings.probe_time.and_then(|time| Instant::now().checked_add(time)));
    for probe in planned {
        let counted = probed
            .tried
            .iter()
            .filter(|tried| !matches!(tried.fate, Some(Fate::NotBuilt | Fate::Stopped)))
            .count();
        if counted >= settings.probes || probe.is_spare && counted >= FEWEST {
            break;
        }
        let reaction = trial.examiner.try_planted(&stage, &planted(trial, &[&probe])?, deadline)?;
        let fate = reaction.map(|reaction| reaction.fate);
        probed.tried.push(Tried { probe, fate, dismissal: None });
    }
    survivors::confirm(trial, &stage, &mut probed.tried, deadline)?;
    trial.examiner.end_probes(&stage)?;
    probed.tried.sort_by(|one, other| {
        (&one.probe.path, one.probe.line).cmp(&(&other.probe.path, other.probe.line))
    });
    let untried = probed.tried.iter().filter(|tried| tried.fate.is_none()).count();
    probed.cut_short = (untried > 0).then(|| {
        format!("`probe_time` ran out with {untried} of {} probes untried", probed.tried.len())
    });
    Ok(probed)
}

pub(super) fn planted(trial: &Trial, probes: &[&Probe]) -> Flow<Oid> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    probes.iter().for_each(|probe| by_file.entry(&probe.path).or_default().push(*probe));
    by_file.into_iter().try_fold(trial.work.candidate.tree.clone(), |tree, (path, probes)| {
        let text = trial.examiner.read(&tree, path).unwrap_or_default();
        trial.examiner.with_file(&tree, path, &loopdex_probe::plant(&text, &probes))
    })
}

impl Probed {
    /// Writes what became of each probe.
    pub(super) fn record(&self, examiner: &mut dyn Examiner) -> Flow {
        let line = |Tried { probe, fate, dismissal }: &Tried| {
            let fate = match (fate, dismissal) {
                (_, Some(why)) => &format!("dismissed: {}", loopdex_secrets::one_line(why, 400)),
                (Some(Fate::Caught), _) => "caught",
                (Some(Fate::Survived), _) => "survived",
                (Some(Fate::NotBuilt), _) => "did not build",
                (Some(Fate::Stopped) | None, _) => "not tried",
            };
            format!("{}:{}: {}: {fate}\n", probe.path, probe.line, probe.change)
        };
        let log: String = self.tried.iter().map(line).collect();
        if log.is_empty() { Ok(()) } else { examiner.write("probes.txt", &log) }
    }

    fn untried(why: String) -> Self {
        Self { cut_short: Some(why), ..Self::default() }
    }

    fn count(&self, fate: Fate) -> usize {
        self.tried.iter().filter(|tried| tried.fate == Some(fate)).count()
    }

    /// None if no probe was built and run.
    pub(super) fn summary(&self, redact: impl Fn(&str) -> String) -> Option<Probes> {
        let standing = self
            .tried
            .iter()
            .filter(|tried| tried.fate == Some(Fate::Survived) && tried.dismissal.is_none());
        let survivor = |Tried { probe, .. }: &Tried| Survivor {
            file: probe.path.clone(),
            line: probe.line,
            change: redact(&probe.change),
            function: redact(&probe.function),
            code: redact(&probe.code),
        };
        let (survivors, caught): (Vec<_>, _) =
            (standing.map(survivor).collect(), self.count(Fate::Caught));
        let (tried, dismissed) =
            (caught + self.count(Fate::Survived), self.count(Fate::Survived) - survivors.len());
        (tried > 0).then_some(Probes { tried, caught, dismissed, survivors })
    }

    /// The survivors are numbered from 1.
    pub(super) fn dismiss(&mut self, dismissed: &[(usize, String)]) {
        let survivors = self.tried.iter_mut().filter(|tried| tried.fate == Some(Fate::Survived));
        for (number, tried) in (1..).zip(survivors) {
            tried.dismissal =
                dismissed.iter().find(|(named, _)| *named == number).map(|(_, why)| why.clone());
        }
    }
}
