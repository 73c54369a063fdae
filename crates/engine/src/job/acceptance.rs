//! One round of acceptance: an agent tries the product, and its commands decide.

use loopdex_agent::Role;
use loopdex_backlog::{Requirement, Task};
use loopdex_journal::Step;
use loopdex_role::Review;

use crate::executor::{Executor, Speaker};
use crate::halt::Flow;
use crate::rules::findings::{Claim, Tested};

/// Bounds on what one reply can make a run do.
const MAX_FINDINGS: usize = 20;
const MAX_CRITERIA: usize = 100;
const LONGEST_TEXT: usize = 4_000;

/// `executor` has the branch's tip.
pub(crate) fn try_product(
    executor: &mut Executor,
    round: u32,
    spec: &[(String, String)],
    tasks: &[Task],
    last_round: &[Requirement],
) -> Flow<Vec<Tested>> {
    executor.name_evidence(format!("round-{round}-"));
    executor.prepare()?;
    executor.enter(Step::Acceptance)?;
    let speaker = Speaker::in_round(Role::Acceptor, round);
    let review = executor.ask_critic(speaker, &|brief| {
        loopdex_critic::acceptor_prompt(brief, spec, tasks, last_round)
    })?;
    let secrets = executor.context.project.secrets();
    let (mut tested, mut findings) = (Vec::<Tested>::new(), 0);
    for mut claim in claims(review) {
        claim.text =
            loopdex_secrets::head_and_tail(&secrets.redact(&claim.text), LONGEST_TEXT).into_owned();
        let is_repeat = |(earlier, _): &&mut Tested| {
            earlier.command == claim.command
                && (!claim.command.is_empty() || earlier.text == claim.text)
        };
        if let Some((earlier, _)) = tested.iter_mut().find(is_repeat) {
            earlier.is_serious |= claim.is_serious;
            continue;
        }
        findings += usize::from(!claim.is_met);
        let is_too_many = if claim.is_met {
            tested.len() >= findings + MAX_CRITERIA
        } else {
            findings > MAX_FINDINGS
        };
        let outcome = match is_too_many {
            true => Err("one round tries no more commands".into()),
            false => executor.try_claim(&claim.command)?.map(|result| result.outcome),
        };
        claim.command = secrets.redact(&claim.command).into_owned();
        tested.push((claim, outcome));
    }
    Ok(tested)
}

/// The findings, then the criteria. A fail with neither is a claim too.
fn claims(review: Review) -> Vec<Claim> {
    let findings = review.findings.into_iter().map(|found| Claim {
        is_serious: found.is_serious(),
        text: found.text,
        is_met: false,
        command: found.command,
        files: found.files,
        task: found.task,
    });
    let criteria = review.criteria.into_iter().map(|found| Claim {
        text: found.text,
        is_met: found.met,
        is_serious: !found.met,
        command: found.command,
        ..Claim::default()
    });
    let mut claims: Vec<_> = findings.chain(criteria).collect();
    if review.verdict != loopdex_role::Verdict::Pass && claims.iter().all(|claim| claim.is_met) {
        claims.push(Claim { text: review.reason, is_serious: true, ..Claim::default() });
    }
    claims
}
