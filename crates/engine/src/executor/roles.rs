//! Asks the agent of a role about a task, and reads its reply.

use loopdex_agent::Role;
use loopdex_journal::{Criterion, Event, Finding, Judgement, Step};
use loopdex_role::{self as role, Brief, Review, Verdict};
use loopdex_secrets::one_line;

use super::{Executor, Reply, Speaker};
use crate::halt::{Flow, Halt, Rejection};

const MAX_NOTES: usize = 5;
const MAX_FOR_USER: usize = 15;
const LONGEST_NOTE: usize = 300;

/// Builds a role's prompt from the task's brief.
pub(crate) type Prompter<'p> = &'p dyn Fn(&Brief) -> String;

impl Executor<'_> {
    /// The planner and the implementer owe no verdict, but may end with an honest way out.
    pub(crate) fn ask_author(&mut self, speaker: Speaker, prompter: Prompter) -> Flow<String> {
        let reply = self.ask(speaker, prompter)?;
        let notes = role::read_list("notes", &reply.text, &reply.prompt);
        if speaker.role == Role::Implementer && !notes.is_empty() {
            let secrets = self.context.project.secrets();
            let short = |note: &String| one_line(&secrets.redact(note), LONGEST_NOTE);
            let notes = notes.iter().take(MAX_NOTES).map(short).collect();
            self.record(|attempt| Event::NotesLeft { attempt, notes })?;
        }
        if speaker.role == Role::Implementer {
            self.keep_for_user(&role::read_list("for_user", &reply.text, &reply.prompt));
        }
        if let Some(way_out) = role::read_way_out(&reply.text, &reply.prompt) {
            self.heed(way_out)?;
        }
        Ok(reply.text)
    }

    pub(crate) fn keep_for_user(&mut self, lines: &[String]) {
        for line in lines {
            let line = one_line(&self.context.project.secrets().redact(line), LONGEST_NOTE);
            if !line.is_empty()
                && !self.for_user.contains(&line)
                && self.for_user.len() < MAX_FOR_USER
            {
                self.for_user.push(line);
            }
        }
    }

    /// Returns a pass or a fail. An unusable reply is asked for once more.
    pub(crate) fn ask_critic(&mut self, speaker: Speaker, prompter: Prompter) -> Flow<Review> {
        let reply = self.ask(speaker, prompter)?;
        let why = match role::read_review(&reply.text, &reply.prompt) {
            Ok(review) => return self.heed(review),
            Err(why) => why,
        };
        let reply =
            self.ask(speaker, &|brief| loopdex_critic::ask_again(&prompter(brief), &why))?;
        match role::read_review(&reply.text, &reply.prompt) {
            Ok(review) => self.heed(review),
            Err(why) => {
                let name = speaker.role.name();
                let reason = format!("the {name} twice gave no usable verdict: {}", why.0);
                Err(Rejection::fatal(self.step, reason).excerpt(&reply.text).into())
            }
        }
    }

    fn ask(&mut self, speaker: Speaker, prompter: Prompter) -> Flow<Reply> {
        let (context, no_task) = (self.context, Default::default());
        let brief = context.brief(speaker.task.unwrap_or(&no_task));
        let checks = self.checks(brief.task);
        let revised =
            brief.task.revises.as_ref().map(|id| self.link.work_of(id)).unwrap_or_default();
        self.consult(speaker, &|budget, instructions| {
            prompter(&Brief { instructions, checks: &checks, revised: &revised, budget, ..brief })
        })
    }

    /// Records a verdict, and parks the task if it asks for a person.
    fn heed(&mut self, review: Review) -> Flow<Review> {
        let judgement = judgement(self.step, &review);
        self.record(|attempt| Event::Judged { attempt, judgement })?;
        let reason = match review.reason.trim() {
            "" => format!("the {} asked for a person, and gave no reason", self.step.name()),
            reason => reason.into(),
        };
        match review.verdict {
            Verdict::Pass | Verdict::Fail => Ok(review),
            Verdict::Blocked => Err(Halt::Parked { reason, proposal: None }),
            Verdict::Propose(proposal) => Err(Halt::Parked { reason, proposal: Some(proposal) }),
        }
    }
}

fn judgement(step: Step, review: &Review) -> Judgement {
    let verdict = match &review.verdict {
        Verdict::Pass => "pass",
        Verdict::Fail => "fail",
        Verdict::Blocked => "blocked",
        Verdict::Propose(proposal) => proposal.kind(),
    };
    let (criteria, findings) = (review.criteria.iter().cloned(), review.findings.iter().cloned());
    Judgement {
        step,
        verdict: verdict.into(),
        reason: review.reason.clone(),
        criteria: criteria
            .map(|found| Criterion { text: found.text, met: found.met, why: found.why })
            .collect(),
        findings: findings
            .map(|found| Finding {
                severity: found.severity,
                text: found.text,
                file: found.file,
                line: found.line,
            })
            .collect(),
    }
}
