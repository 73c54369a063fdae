//! An agent that has seen none of the authors' words reads the diff and what the gates found.

use loopdex_agent::Role;
use loopdex_critic::{Facts, change_prompt};
use loopdex_journal::{Concern, ConcernKind, Evidence, Step, Survivor};
use loopdex_role::{CommandReport, Finding, Review, Verdict};
use loopdex_secrets::one_line;
use loopdex_settings::RiskMode;
use loopdex_verify::Proof;

use super::parts::Part;
use super::{Case, Trial};
use crate::executor::Speaker;
use crate::halt::{Flow, Rejection, report_of};
use crate::rules::findings::why_void;

/// Bounds on what one reply can make a run do.
const MOST_FINDINGS: usize = 10;
const LONGEST_FINDING: usize = 1_200;

/// A finding whose command loopdex has seen fail.
#[derive(Debug, Clone)]
pub(super) struct Confirmed {
    finding: Finding,
    /// Whether the critic sent the work back with it, so that nothing lands while it fails.
    is_binding: bool,
}

/// Holds a repair or a polish to the findings' commands, whatever the next critic will say.
pub(super) fn require_mended(trial: &mut Trial) -> Flow {
    for Confirmed { finding, is_binding } in trial.progress.confirmed.clone() {
        trial.examiner.enter(Step::Checks)?;
        let Ok(result) = trial.examiner.try_claim(&finding.command)? else { continue };
        if !result.passed() && is_binding {
            let mut rejection = Rejection::of_command(Step::Checks, &result);
            rejection.failure.reason = format!(
                "the critic's finding still stands, since {}: {}",
                result.outcome.summary(),
                finding.line()
            );
            return Err(rejection.into());
        } else if !result.passed() {
            let concern = concern(trial, &finding);
            trial.raise(concern);
        }
    }
    Ok(())
}

pub(super) fn judge(trial: &mut Trial) -> Flow {
    trial.examiner.enter(Step::Critic)?;
    let review = ask(trial)?;
    let passes = review.verdict == Verdict::Pass;
    let serious = review.findings.iter().filter(|finding| finding.is_serious() || !passes);
    let (mut failed, mut findings) = (Vec::new(), Vec::new());
    for finding in serious.take(MOST_FINDINGS) {
        let is_known =
            trial.progress.confirmed.iter().any(|known| known.finding.command == finding.command);
        let result = trial.examiner.try_claim(&finding.command)?.ok();
        let shown = result.filter(|result| {
            !result.passed() && why_void(&result.outcome, &finding.text, &finding.files).is_none()
        });
        if shown.is_some() && (!is_known || !passes) {
            trial
                .progress
                .confirmed
                .push(Confirmed { finding: finding.clone(), is_binding: !passes });
        }
        findings.extend((shown.is_none() || !is_known).then(|| concern(trial, finding)));
        failed.extend(shown);
    }
    if passes {
        trial.progress.probed.dismiss(&review.dismissed);
        trial.progress.findings = findings;
        return trial.progress.probed.record(trial.examiner);
    }
    // Rejected work is not kept, or it would get a second review after a usage limit.
    trial.progress.guarded = None;
    trial.progress.objections = review.feedback();
    let mut rejection =
        Rejection::new(Step::Critic, format!("the critic rejected the change: {}", review.reason));
    rejection.failure.excerpt = Some(review.feedback()).filter(|text| text.trim() != review.reason);
    if !failed.is_empty() {
        rejection = rejection
            .hint("loopdex ran the findings' commands below, and the repair must make them pass");
    }
    Err(Rejection { failed, ..rejection }.into())
}

fn concern(trial: &Trial, finding: &Finding) -> Concern {
    let text = one_line(&trial.case.standards.secrets.redact(&finding.line()), LONGEST_FINDING);
    let line = finding.line.and_then(|line| line.try_into().ok());
    Concern {
        kind: ConcernKind::Finding,
        text: format!("The critic found ({}", text.replacen(": ", ") ", 1)),
        file: finding.file.clone(),
        line,
    }
}

fn ask(trial: &mut Trial) -> Flow<Review> {
    let &Case { task, ordinal, failures, ref standards, .. } = trial.case;
    // Redacted whole, since the prompt's budget could cut a secret in two.
    let patches: Vec<_> = (trial.work.diffs.iter())
        .map(|diff| (diff.change.path.clone(), standards.secrets.redact(&diff.patch).into_owned()))
        .collect();
    let in_copy = trial.parts.keys().any(|path| loopdex_toolchain::is_code(path))
        && standards.settings.risk_mode == RiskMode::Unattended
        && trial.examiner.can_confine_critic();
    let failed = trial.without.iter().filter(|result| !result.passed());
    // The lines that matter are enough to tell a missing name from a wrong answer.
    let without =
        failed.map(|result| CommandReport { output: result.excerpt.clone(), ..report_of(result) });
    trial.progress.findings.clear();
    let (landed, polish) = (trial.findings(), polish_of_code(trial)?);
    let survivors =
        landed.probes.iter().flat_map(|probes| &probes.survivors).map(Survivor::concern);
    let facts = Facts {
        patches: &patches,
        diff_file: &trial.examiner.evidence_path(Evidence::DIFF),
        commands: &trial.results.iter().map(report_of).collect::<Vec<_>>(),
        proof: match &trial.proof {
            Proof::Proven => Ok(()),
            Proof::Unproven(why) => Err(why),
        },
        flags: &landed.flags,
        survivors: &survivors.collect::<Vec<_>>(),
        polish: polish.as_ref().map(|(causes, diff)| (causes.as_str(), diff.as_str())),
        without: &without.collect::<Vec<_>>(),
        earlier: &trial.progress.objections,
        in_copy,
    };
    let speaker = Speaker {
        role: Role::Critic,
        task: Some(task),
        ordinal,
        failures,
        follow_up: None,
        tries_things: in_copy,
    };
    trial.examiner.ask_critic(speaker, &|brief| change_prompt(brief, &facts))
}

/// The concerns that led to a polish and its diff, if it changed more than tests.
fn polish_of_code(trial: &Trial) -> Flow<Option<(String, String)>> {
    let Some((passed, causes)) = &trial.progress.polishing else { return Ok(None) };
    let changes = trial.examiner.changes(passed, &trial.work.candidate.tree)?;
    if changes.iter().all(|change| trial.part(&change.path) == Part::Tests) {
        return Ok(None);
    }
    let diff: String = trial.examiner.diff(&changes)?.into_iter().map(|diff| diff.patch).collect();
    Ok(Some((causes.join("\n"), trial.case.standards.secrets.redact(&diff).into_owned())))
}
