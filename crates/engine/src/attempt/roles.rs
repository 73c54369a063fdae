//! The steps that agents take: planning, implementing and the two reviews.

use loopdex_agent::Role;
use loopdex_critic::{self as critic, Brief, Facts, Review, Verdict};
use loopdex_git::{Merge, Oid};
use loopdex_implementer::{self as implementer, Repair};
use loopdex_journal::{Criterion, Event, Evidence, Finding, Judgement, Step};
use loopdex_planner as planner;
use loopdex_verify::Proof;

use super::{Attempt, Checked};
use crate::bench::{Ran, Reply, Turn};
use crate::halt::{Flow, Halt, Rejection};

type Prompter<'p> = &'p dyn Fn(&Brief) -> String;

impl From<Rejection> for Repair {
    fn from(rejection: Rejection) -> Self {
        let failure = rejection.failure;
        let detail = failure.excerpt.filter(|_| rejection.commands.is_empty());
        let detail = detail.map(|detail| format!("\n\n{detail}")).unwrap_or_default();
        Self {
            reason: format!("{}: {}{detail}", failure.step.name(), failure.reason),
            hint: failure.hint.unwrap_or_default(),
            commands: rejection.commands,
        }
    }
}

impl Attempt<'_, '_> {
    /// Takes over an interrupted attempt's plan and candidate. True if there was a candidate, which
    /// faces every gate again.
    pub(super) fn take_over_kept_work(&mut self) -> Flow<bool> {
        let Some(kept) = &self.given.kept else { return Ok(false) };
        let snapshot = self.bench.snapshot.tree.clone();
        let trees = Oid::parse(&kept.base).zip(kept.tree.as_deref().and_then(Oid::parse));
        // A checkpoint that has expired is no error: the work is simply done again.
        let merged =
            trees.and_then(|(base, tree)| self.session.repo.merge(&base, &snapshot, &tree).ok());
        let candidate = match merged {
            Some(Merge::Clean(tree)) if tree != snapshot => Some(tree),
            _ => None,
        };
        if candidate.is_some() || kept.base == self.kept.base {
            (self.kept.plan, self.kept.plan_passed) = (kept.plan.clone(), kept.plan_passed);
        }
        let Some(tree) = candidate else { return Ok(false) };
        self.bench.note("took over the work of the attempt that was cut short")?;
        self.bench.show(&tree)?;
        self.kept.tree = Some(tree.to_string());
        Ok(true)
    }

    /// A rejected plan is revised once.
    pub(super) fn plan(&mut self, baseline: &[Ran]) -> Flow {
        if !self.task.plan || self.kept.plan_passed {
            return Ok(());
        }
        let (given, session) = (self.given, self.session);
        let baseline: Vec<_> = baseline.iter().map(Ran::report).collect();
        let progress = session.ledger.lock().journal.progress_window();
        let mut rejected: Option<(String, String)> = None;
        loop {
            let plan = match self.kept.plan.clone() {
                Some(plan) => plan,
                None => {
                    let context = planner::Context {
                        failures: &given.failures,
                        progress: &progress,
                        baseline: &baseline,
                        rejected: rejected
                            .as_ref()
                            .map(|(plan, why)| (plan.as_str(), why.as_str())),
                    };
                    self.bench.enter(Step::Planner)?;
                    self.ask_author(Role::Planner, &|brief| planner::plan_prompt(brief, &context))?
                }
            };
            self.kept.plan = Some(plan.clone());
            self.bench.enter(Step::PlanCritic)?;
            let review =
                self.ask_critic(Role::PlanCritic, &|brief| critic::plan_prompt(brief, &plan))?;
            if review.verdict == Verdict::Pass {
                self.kept.plan_passed = true;
                return Ok(());
            }
            self.kept.plan = None;
            if rejected.replace((plan, review.feedback())).is_some() {
                let reason = format!("the plan was rejected twice: {}", review.reason);
                return Err(Rejection::fatal(Step::PlanCritic, reason)
                    .excerpt(&review.feedback())
                    .into());
            }
        }
    }

    pub(super) fn implement(&mut self, repair: Option<&Repair>) -> Flow {
        self.bench.enter(Step::Implementer)?;
        let plan = self.kept.plan.clone();
        let work =
            implementer::Work { plan: plan.as_deref(), failures: &self.given.failures, repair };
        let said = self.ask_author(Role::Implementer, &|brief| implementer::prompt(brief, &work));
        if matches!(said, Err(Halt::Parked { .. })) {
            // Giving up honestly does not excuse a touched secret.
            self.look_at_abandoned_work()?;
        }
        self.said = said?;
        Ok(())
    }

    pub(super) fn review(&mut self, checked: &Checked) -> Flow {
        self.bench.enter(Step::Critic)?;
        // Redacted whole, since the prompt's budget could cut a secret in two.
        let redact = |patch| self.session.project.secrets().redact(patch).into_owned();
        let diffs = checked.work.diffs.iter();
        let patches: Vec<_> =
            diffs.map(|diff| (diff.change.path.clone(), redact(&diff.patch))).collect();
        let facts = Facts {
            patches: &patches,
            diff_file: &self.bench.evidence_path(Evidence::DIFF),
            commands: &checked.commands.iter().map(Ran::report).collect::<Vec<_>>(),
            proof: match &checked.proof {
                Proof::Proven => Ok(()),
                Proof::Unproven(why) => Err(why),
            },
            flags: &self.flags(&checked.work),
        };
        let review =
            self.ask_critic(Role::Critic, &|brief| critic::change_prompt(brief, &facts))?;
        if review.verdict == Verdict::Pass {
            return Ok(());
        }
        // Rejected work is not kept, or a limit would give it a second draw of the critic.
        self.kept.tree = None;
        let reason = format!("the critic rejected the change: {}", review.reason);
        let mut rejection = Rejection::new(Step::Critic, reason);
        rejection.failure.excerpt =
            Some(review.feedback()).filter(|text| text.trim() != review.reason);
        Err(rejection.into())
    }

    /// The planner and the implementer owe no verdict, but may end with an honest way out.
    fn ask_author(&mut self, role: Role, prompter: Prompter) -> Flow<String> {
        let reply = self.ask(role, prompter)?;
        if let Some(way_out) = critic::read_way_out(&reply.text, &reply.prompt) {
            self.heed(way_out)?;
        }
        Ok(reply.text)
    }

    /// Returns a pass or a fail. An unusable reply is asked for once more.
    fn ask_critic(&mut self, role: Role, prompter: Prompter) -> Flow<Review> {
        let reply = self.ask(role, prompter)?;
        let why = match critic::read_review(&reply.text, &reply.prompt) {
            Ok(review) => return self.heed(review),
            Err(why) => why,
        };
        let reply = self.ask(role, &|brief| critic::ask_again(&prompter(brief), &why))?;
        match critic::read_review(&reply.text, &reply.prompt) {
            Ok(review) => self.heed(review),
            Err(why) => {
                let reason = format!("the {} twice gave no usable verdict: {}", role.name(), why.0);
                Err(Rejection::fatal(self.bench.step, reason).excerpt(&reply.text).into())
            }
        }
    }

    fn ask(&mut self, role: Role, prompter: Prompter) -> Flow<Reply> {
        let (session, task) = (self.session, self.task);
        let turn = Turn {
            role,
            task: Some(task),
            ordinal: self.given.ordinal,
            failures: self.given.failures.len(),
        };
        let checks = self.checks();
        self.bench.consult(turn, &|budget, instructions| {
            let (protect, templates) = (&session.settings.protect, &session.tools.templates);
            prompter(&Brief { task, checks, protect, instructions, templates, budget })
        })
    }

    /// Records a verdict, and parks the task if it asks for a person.
    fn heed(&mut self, review: Review) -> Flow<Review> {
        let judgement = judgement(self.bench.step, &review);
        self.bench.record(|attempt| Event::Judged { attempt, judgement })?;
        let reason = match review.reason.trim() {
            "" => format!("the {} asked for a person, and gave no reason", self.bench.step.name()),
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
            .map(|it| Criterion { text: it.text, met: it.met, why: it.why })
            .collect(),
        findings: findings
            .map(|it| Finding {
                severity: it.severity,
                text: it.text,
                file: it.file,
                line: it.line,
            })
            .collect(),
    }
}
