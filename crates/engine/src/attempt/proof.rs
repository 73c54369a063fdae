//! Asks whether a green verify means anything: does it fail without the implementation?

use loopdex_git::Change;
use loopdex_journal::Step;
use loopdex_verify::{Outcome, Proof, Verdict};

use super::Attempt;
use super::gates::Work;
use crate::bench::Ran;
use crate::error::some_of;
use crate::halt::{Flow, Rejection};

impl Attempt<'_, '_> {
    /// `results` starts with those of the task's verify commands on the candidate.
    pub(super) fn proof(&mut self, work: &Work, results: &[Ran]) -> Flow<Proof> {
        self.bench.enter(Step::Proof)?;
        self.refuse_weakened_tests(work)?;
        let proof = if self.task.verify.is_empty() {
            Proof::Unproven("the task has no verify command of its own".into())
        } else {
            let tests = &self.session.tools.tests;
            let changes =
                work.candidate.changes.iter().filter(|change| tests.contains(&change.path));
            let without = self.verify_with(&changes.cloned().collect::<Vec<_>>())?;
            let with = results.iter().take(self.task.verify.len()).map(|ran| ran.outcome.clone());
            loopdex_verify::prove(&with.collect::<Vec<_>>(), &without)
        };
        match &proof {
            Proof::Unproven(why) if self.session.settings.require_proof => {
                let hint = "`require_proof` is on: a verify command must fail without the change, so add a test for it";
                Err(Rejection::new(Step::Proof, format!("the change is unproven: {why}"))
                    .hint(hint.to_owned())
                    .into())
            }
            _ => Ok(proof),
        }
    }

    /// Red verify commands that turn green through edits to existing tests alone were not met.
    fn refuse_weakened_tests(&mut self, work: &Work) -> Flow {
        let mut weakened: Vec<Change> = self.with_rules(|rules| {
            loopdex_guard::weakened_tests(&work.diffs, rules).into_iter().cloned().collect()
        });
        // A test that has only moved to another test file's name is as strong as it was.
        let tests = &self.session.tools.tests;
        let added = || {
            work.candidate.changes.iter().filter(|it| it.old.is_none() && tests.contains(&it.path))
        };
        let moved: Vec<_> = added()
            .filter(|new| weakened.iter().any(|it| it.new.is_none() && it.old == new.new))
            .cloned()
            .collect();
        if weakened.is_empty() {
            return Ok(());
        }
        weakened.extend(moved);
        let before = self.verify_with(&[])?;
        let is_red =
            |outcome: &Outcome| matches!(outcome.result, Verdict::Failed(_) | Verdict::TimedOut);
        if !before.iter().any(is_red) {
            return Ok(());
        }
        let after = self.verify_with(&weakened)?;
        let Some((_, turned)) =
            before.iter().zip(&after).find(|(before, after)| is_red(before) && after.passed())
        else {
            return Ok(());
        };
        let paths: Vec<_> = weakened.iter().map(|change| &change.path).collect();
        let reason = format!(
            "`{}` was red, and the edits to existing tests turn it green by themselves: {}",
            turned.command,
            some_of(&paths)
        );
        let hint = "mend the code and leave the tests; if they are what is wrong, name them exactly in the task's `files`";
        Err(Rejection::new(Step::Proof, reason).hint(hint.to_owned()).into())
    }

    /// What verify does on the snapshot plus only these changes.
    fn verify_with(&mut self, changes: &[Change]) -> Flow<Vec<Outcome>> {
        let tree = self.session.repo.apply(&self.bench.snapshot.tree, changes)?;
        let results = self.bench.results_on(&tree, &self.task.verify)?;
        Ok(results.into_iter().map(|ran| ran.outcome).collect())
    }
}
