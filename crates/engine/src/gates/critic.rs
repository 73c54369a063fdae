//! An agent that has seen none of the authors' words reads the diff and what the gates found.

use loopdex_agent::Role;
use loopdex_critic::{Facts, change_prompt};
use loopdex_journal::{Evidence, Landed, Step};
use loopdex_role::{CommandReport, Verdict};
use loopdex_settings::RiskMode;
use loopdex_verify::Proof;

use super::{Case, Trial};
use crate::executor::Speaker;
use crate::halt::{Flow, Rejection, report_of};

pub(super) fn judge(trial: &mut Trial) -> Flow {
    trial.examiner.enter(Step::Critic)?;
    let &Case { task, ordinal, failures, ref standards, .. } = trial.case;
    // Redacted whole, since the prompt's budget could cut a secret in two.
    let patches: Vec<_> = (trial.work.diffs.iter())
        .map(|diff| (diff.change.path.clone(), standards.secrets.redact(&diff.patch).into_owned()))
        .collect();
    let has_code = trial.parts.keys().any(|path| loopdex_probe::is_source(path));
    let in_copy = has_code
        && standards.settings.risk_mode == RiskMode::Unattended
        && trial.examiner.can_confine_critic();
    let failed = trial.without.iter().filter(|result| !result.passed());
    // The lines that matter are enough to tell a missing name from a wrong answer.
    let without =
        failed.map(|result| CommandReport { output: result.excerpt.clone(), ..report_of(result) });
    let facts = Facts {
        patches: &patches,
        diff_file: &trial.examiner.evidence_path(Evidence::DIFF),
        commands: &trial.results.iter().map(report_of).collect::<Vec<_>>(),
        proof: match &trial.proof {
            Proof::Proven => Ok(()),
            Proof::Unproven(why) => Err(why),
        },
        flags: &Landed { needs_no_proof: true, ..trial.findings() }.concerns(),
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
    let review = trial.examiner.ask_critic(speaker, &|brief| change_prompt(brief, &facts))?;
    if review.verdict == Verdict::Pass {
        return Ok(());
    }
    // Rejected work is not kept, or a limit would give it a second draw of the critic.
    trial.progress.guarded = None;
    trial.progress.objections = review.feedback();
    let reason = format!("the critic rejected the change: {}", review.reason);
    let mut rejection = Rejection::new(Step::Critic, reason);
    rejection.failure.excerpt = Some(review.feedback()).filter(|text| text.trim() != review.reason);
    Err(rejection.into())
}
