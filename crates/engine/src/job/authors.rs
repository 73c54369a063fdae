//! The steps in which agents write: planning, with its review, and implementing.

use loopdex_agent::Role;
use loopdex_backlog::Proposal;
use loopdex_git::{Merge, Oid, Patch};
use loopdex_implementer::{self as implementer, Repair};
use loopdex_journal::Step;
use loopdex_planner as planner;
use loopdex_role::Verdict;
use loopdex_verify::CommandResult;

use super::attempt::{Assignment, Attempt};
use crate::executor::Speaker;
use crate::gates;
use crate::halt::{Flow, Halt, Rejection, Repairable, report_of};

impl From<Rejection> for Repair {
    fn from(rejection: Rejection) -> Self {
        let failure = rejection.failure;
        let detail =
            failure.excerpt.filter(|_| rejection.failed.is_empty() || failure.step == Step::Critic);
        let detail = detail.map(|detail| format!("\n\n{detail}")).unwrap_or_default();
        Self {
            reason: format!("{}: {}{detail}", failure.step.name(), failure.reason),
            hint: failure.hint.unwrap_or_default(),
            commands: rejection.failed.iter().map(report_of).collect(),
        }
    }
}

impl Attempt<'_> {
    /// Takes over an interrupted attempt's plan and candidate. True if there was a candidate, which
    /// faces every gate again.
    pub(super) fn take_over_kept_work(&mut self) -> Flow<bool> {
        let Some(kept) = &self.given.kept else { return Ok(false) };
        let snapshot = self.executor.snapshot.tree.clone();
        let trees = Oid::parse(&kept.base).zip(kept.tree.as_deref().and_then(Oid::parse));
        // A checkpoint that has expired is no error: the work is simply done again.
        let merged =
            trees.and_then(|(base, tree)| self.context.repo.merge(&base, &snapshot, &tree).ok());
        let candidate = match merged {
            Some(Merge::Clean(tree)) if tree != snapshot => Some(tree),
            _ => None,
        };
        if candidate.is_some() || kept.base == snapshot.as_str() {
            (self.plan, self.plan_passed) = (kept.plan.clone(), kept.plan_passed);
            let trees = Oid::parse(&kept.base).zip(kept.tests.as_deref().and_then(Oid::parse));
            let tests =
                trees.and_then(|(base, tests)| self.context.repo.changes(&base, &tests).ok());
            self.progress.frozen = tests.unwrap_or_default();
        }
        let Some(tree) = candidate else { return Ok(false) };
        self.executor.note("took over the work of the attempt that was cut short")?;
        self.executor.show(&tree)?;
        self.executor.keep_for_user(&kept.for_user);
        self.progress.guarded = Some(Patch { base: snapshot, tree });
        Ok(true)
    }

    /// A rejected plan is revised once.
    pub(super) fn plan(&mut self, baseline: &[CommandResult]) -> Flow {
        let given = self.given;
        let is_planned = given.task.is_planned(self.context.settings.plan, given.failures.len());
        if !is_planned || self.plan_passed {
            return Ok(());
        }
        let baseline: Vec<_> = baseline.iter().map(report_of).collect();
        let progress = self.executor.link.progress_around(&given.task);
        let mut rejected: Option<(String, String)> = None;
        loop {
            let plan = match self.plan.clone() {
                Some(plan) => plan,
                None => {
                    let context = planner::Context {
                        failures: &given.failures,
                        progress: &progress,
                        notes: &given.notes,
                        baseline: &baseline,
                        rejected: rejected
                            .as_ref()
                            .map(|(plan, why)| (plan.as_str(), why.as_str())),
                    };
                    self.executor.enter(Step::Planner)?;
                    self.executor.ask_author(given.speaker(Role::Planner), &|brief| {
                        planner::plan_prompt(brief, &context)
                    })?
                }
            };
            self.plan = Some(plan.clone());
            self.executor.enter(Step::PlanCritic)?;
            let review = self.executor.ask_critic(given.speaker(Role::PlanCritic), &|brief| {
                loopdex_critic::plan_prompt(brief, &plan)
            })?;
            if review.verdict == Verdict::Pass {
                self.plan_passed = true;
                return Ok(());
            }
            self.plan = None;
            if rejected.replace((plan, review.feedback())).is_some() {
                let reason = format!("the plan was rejected twice: {}", review.reason);
                return Err(Rejection::fatal(Step::PlanCritic, reason)
                    .excerpt(&review.feedback())
                    .into());
            }
        }
    }

    /// With `concerns`, it polishes work that has passed.
    pub(super) fn implement(&mut self, repair: Option<&Repair>, concerns: &[String]) -> Flow {
        self.executor.enter(Step::Implementer)?;
        let (plan, failures) = (self.plan.as_deref(), &self.given.failures);
        let tests = self.frozen_tests()?;
        let frozen: Vec<_> = tests.iter().map(|(path, _)| path.clone()).collect();
        let work = implementer::Work {
            plan,
            failures,
            notes: &self.given.notes,
            frozen: &frozen,
            repair,
            concerns,
        };
        let follow_up = implementer::follow_up(&self.context.brief(&self.given.task), &work);
        let speaker =
            Speaker { follow_up: follow_up.as_deref(), ..self.given.speaker(Role::Implementer) };
        let said = self.executor.ask_author(speaker, &|brief| implementer::prompt(brief, &work));
        // Work that waits for a wider scope is kept, and goes on to the gates as it is.
        if matches!(said, Err(Halt::Parked { proposal: Some(Proposal::ScopeExpand { .. }), .. })) {
            self.require_intact(&tests)?;
        }
        self.progress.said = self.screen_if_abandoned(said)?;
        self.require_intact(&tests)
    }

    /// Giving up honestly does not excuse a touched secret, or anything else that ends an attempt.
    pub(super) fn screen_if_abandoned(&mut self, said: Flow<String>) -> Flow<String> {
        if !matches!(said, Err(Halt::Parked { .. })) {
            return said;
        }
        let candidate = self.executor.freeze()?;
        if self.executor.step == Step::Implementer {
            let (base, tree) = (self.executor.snapshot.tree.clone(), candidate.tree.clone());
            self.progress.guarded = Some(Patch { base, tree });
        }
        match gates::screen(&mut self.executor, &self.given.case(self.context, &[]), candidate) {
            Err(Halt::Rejected(rejection)) if rejection.repair != Repairable::No => said,
            other => other.and(said),
        }
    }
}

impl Assignment {
    pub(super) fn speaker(&self, role: Role) -> Speaker<'_> {
        let (ordinal, failures) = (self.ordinal, self.failures.len());
        Speaker {
            role,
            task: Some(&self.task),
            ordinal,
            failures,
            follow_up: None,
            tries_things: false,
        }
    }
}
