//! Keeps a task from breaking the ones before it.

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
            self.flag_edited_scripts(work, earlier, commands)?;
            let Some(results) = self.bench.run_with_one_retry(earlier, commands)? else { continue };
            let snapshot = self.bench.snapshot.tree.clone();
            let before = self.bench.results_on(&snapshot, commands)?;
            if let Some((_, broken)) =
                before.iter().zip(&results).find(|(was, is)| was.passed() && !is.passed())
            {
                let mut rejection = broken.rejection(Step::Regression);
                rejection.failure.reason =
                    format!("a regression in task {earlier}: {}", rejection.failure.reason);
                let hint = format!(
                    "if this task is meant to replace that behaviour, add `supersedes: [\"{earlier}\"]` to it"
                );
                return Err(rejection.hint(hint).into());
            }
        }
        Ok(())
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

    fn flag_edited_scripts(&mut self, work: &Work, earlier: &str, commands: &[String]) -> Flow {
        for script in commands.iter().flat_map(|command| loopdex_verify::scripts(command)) {
            let is_edited = work.candidate.changes.iter().any(|change| change.path == script);
            if is_edited && !self.session.tools.tests.contains(&script) {
                self.bench.flag(format!(
                    "{script} is edited, and task {earlier} is verified by running it"
                ))?;
            }
        }
        Ok(())
    }
}
