//! One round of acceptance: an agent tries the product, and its commands decide.

use loopdex_agent::Role;
use loopdex_backlog::{Requirement, Task};
use loopdex_journal::Step;
use loopdex_role::Review;

use crate::executor::{Executor, Leaks, Speaker};
use crate::halt::{Flow, Halt};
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
        let is_repeat = |(earlier, _): &Tested| {
            earlier.command == claim.command
                && (!claim.command.is_empty() || earlier.text == claim.text)
        };
        if tested.iter().any(is_repeat) {
            continue;
        }
        findings += usize::from(!claim.is_met);
        let is_too_many = if claim.is_met {
            tested.len() >= findings + MAX_CRITERIA
        } else {
            findings > MAX_FINDINGS
        };
        let outcome = match objection(executor, &claim.command)
            .or_else(|| is_too_many.then(|| "one round tries no more commands".into()))
        {
            Some(why) => Err(why),
            None => match executor.run_here(std::slice::from_ref(&claim.command)) {
                Err(Halt::Parked { reason, .. }) => Err(reason),
                results => Ok(results?.swap_remove(0).outcome),
            },
        };
        claim.command = secrets.redact(&claim.command).into_owned();
        tested.push((claim, outcome));
    }
    Ok(tested)
}

/// The findings, then the criteria. A fail with neither is a claim too.
fn claims(review: Review) -> Vec<Claim> {
    let findings = review.findings.into_iter().map(|found| Claim {
        text: found.text,
        is_met: false,
        command: found.command,
        files: found.files,
        task: found.task,
    });
    let criteria = review.criteria.into_iter().map(|found| Claim {
        text: found.text,
        is_met: found.met,
        command: found.command,
        ..Claim::default()
    });
    let mut claims: Vec<_> = findings.chain(criteria).collect();
    if review.verdict != loopdex_role::Verdict::Pass && claims.iter().all(|claim| claim.is_met) {
        claims.push(Claim { text: review.reason, ..Claim::default() });
    }
    claims
}

/// Why a command is not run.
fn objection(executor: &Executor, command: &str) -> Option<String> {
    let (context, copy) = (executor.context, executor.slot.workspace.root());
    let leaks = Leaks { checkout: context.repo.root(), workspace: copy };
    if command.is_empty() {
        Some("no command shows it".into())
    } else if let Err(denied) = context.project.policy.check(command) {
        Some(format!("its command is denied: {}", denied.reason))
    } else if command.len() > LONGEST_TEXT
        || command.contains('\0')
        || context.project.secrets().redact(command) != command
    {
        Some("its command is not fit for a backlog".into())
    } else {
        let names_copy = command.contains(&*copy.to_string_lossy());
        (names_copy || leaks.in_text(command).is_some())
            .then(|| "its command names a folder of this machine".into())
    }
}
