//! Keeps a task from breaking the ones before it.

use loopdex_git::{Change, Oid};
use loopdex_journal::Step;
use loopdex_settings::Regression;

use super::Attempt;
use super::gates::Work;
use crate::halt::Flow;
use crate::rules::regression::{Promise, promises};

impl Attempt<'_, '_> {
    pub(super) fn regression(&mut self, work: &Work) -> Flow {
        let promises = self.promises_at_stake(work);
        if !promises.is_empty() {
            self.bench.enter(Step::Regression)?;
        }
        for Promise { task: earlier, commands } in &promises {
            self.require_holds(earlier, commands)?;
            if let Some(tree) = self.with_original_scripts(work, earlier, commands)? {
                self.bench.show(&tree)?;
                let held = self.require_holds(earlier, commands);
                self.bench.show(&work.candidate.tree)?;
                held?;
            }
        }
        Ok(())
    }

    /// Only a command that held on the snapshot counts.
    fn require_holds(&mut self, earlier: &str, commands: &[String]) -> Flow {
        let Some(results) = self.bench.run_with_one_retry(earlier, commands)? else {
            return Ok(());
        };
        let snapshot = self.bench.snapshot.tree.clone();
        let before = self.bench.results_on(&snapshot, commands)?;
        let Some((_, broken)) =
            before.iter().zip(&results).find(|(was, is)| was.passed() && !is.passed())
        else {
            return Ok(());
        };
        let mut rejection = broken.rejection(Step::Regression);
        rejection.failure.reason =
            format!("a regression in task {earlier}: {}", rejection.failure.reason);
        let hint = format!(
            "if this task is meant to replace that behaviour, add `supersedes: [\"{earlier}\"]` to it"
        );
        Err(rejection.hint(hint).into())
    }

    fn promises_at_stake(&self, work: &Work) -> Vec<Promise> {
        let mode = self.session.settings.regression;
        if mode == Regression::Off || !self.task.checks {
            return Vec::new();
        }
        let concerned = |done: &loopdex_backlog::Task| {
            let scope = done.scope();
            mode == Regression::All
                || work.candidate.changes.iter().any(|change| scope.contains(&change.path))
        };
        let may_run = |command: &String| self.session.project.policy.check(command).is_ok();
        let has_passed = |command: &String| {
            self.task.verify.contains(command) || self.checks().contains(command)
        };
        promises(
            &self.session.ledger.lock().board(),
            Some(self.task),
            concerned,
            may_run,
            has_passed,
        )
    }

    /// A script that an earlier task runs may be its product or its judge. So an edit is allowed,
    /// but the task must also hold with the script as it was, unless this one names it exactly.
    fn with_original_scripts(
        &mut self,
        work: &Work,
        earlier: &str,
        commands: &[String],
    ) -> Flow<Option<Oid>> {
        let scripts: Vec<_> =
            commands.iter().flat_map(|command| loopdex_verify::scripts(command)).collect();
        let mut undo = Vec::new();
        for Change { path, old, new } in work.candidate.changes.iter().cloned() {
            if old.is_some() && scripts.contains(&path) && !self.session.tools.tests.contains(&path)
            {
                self.bench.flag(format!(
                    "{path} is edited, and task {earlier} is verified by running it"
                ))?;
                undo.extend((!self.task.scope().names_exactly(&path)).then_some(Change {
                    path,
                    old: new,
                    new: old,
                }));
            }
        }
        let tree = (!undo.is_empty()).then(|| self.session.repo.apply(&work.candidate.tree, &undo));
        Ok(tree.transpose()?)
    }
}
