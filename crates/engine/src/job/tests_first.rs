//! Another agent writes the task's tests before the implementer starts, and they are frozen.

use loopdex_agent::Role;
use loopdex_git::Change;
use loopdex_implementer::{self as implementer, Repair};
use loopdex_journal::Step;
use loopdex_verify::{Executor as _, Verdict};

use super::attempt::Attempt;
use crate::error::some_of;
use crate::gates;
use crate::halt::{Flow, Halt, Rejection, Repairable};
use crate::rules::lineups::has_tests_first;

/// A path and its content.
type TestFile = (String, Vec<u8>);

impl Attempt<'_> {
    pub(super) fn write_tests(&mut self) -> Flow {
        if !has_tests_first(&self.given.task, self.context.settings) {
            return Ok(());
        }
        let (mut repair, mut rounds) = (None, self.context.settings.repair_rounds);
        while self.progress.frozen.is_empty() {
            self.executor.enter(Step::TestAuthor)?;
            let (plan, failures) = (self.plan.as_deref(), &self.given.failures);
            let work =
                implementer::Work { plan, failures, repair: repair.as_ref(), ..Default::default() };
            let speaker = self.given.speaker(Role::TestAuthor);
            let said = self
                .executor
                .ask_author(speaker, &|brief| implementer::test_author_prompt(brief, &work));
            self.screen_if_abandoned(said)?;
            match self.examine_tests() {
                Ok(tests) => self.progress.frozen = tests,
                Err(Halt::Rejected(rejection))
                    if rejection.repair != Repairable::No && rounds > 0 =>
                {
                    self.record_rejection(&rejection.failure)?;
                    (repair, rounds) = (Some(Repair::from(*rejection)), rounds - 1);
                }
                Err(halt) => return Err(halt),
            }
        }
        let with_tests =
            self.context.repo.apply(&self.executor.snapshot.tree, &self.progress.frozen)?;
        Ok(self.executor.show(&with_tests)?)
    }

    fn examine_tests(&mut self) -> Flow<Vec<Change>> {
        let candidate = self.executor.freeze()?;
        let (tree, changes) = (candidate.tree.clone(), candidate.changes.clone());
        gates::screen(&mut self.executor, &self.given.case(self.context, &[]), candidate)?;
        let paths = changes.iter().map(|change| &change.path);
        let others: Vec<_> =
            paths.filter(|path| !self.context.tools.tests.contains(path)).collect();
        if !others.is_empty() {
            let reason =
                format!("the test author changed more than test files: {}", some_of(&others));
            return Err(Rejection::new(Step::TestAuthor, reason)
                .hint("take those changes back")
                .into());
        }
        let verify = &self.given.task.verify;
        let checks = self.executor.checks(&self.given.task);
        let results = self.executor.run(&tree, if verify.is_empty() { &checks } else { verify })?;
        let mut outcomes = results.iter().map(|result| &result.outcome);
        if !outcomes
            .any(|outcome| matches!(outcome.result, Verdict::Failed(_)) && !outcome.tests.ran_none)
        {
            let reason = "the new tests do not fail before the task is implemented";
            let hint = "test the behaviour that is missing, in a file that the verify commands run";
            return Err(Rejection::new(Step::TestAuthor, reason).hint(hint).into());
        }
        Ok(changes)
    }

    /// The frozen files as they are now, which a formatter or a merge may have changed.
    pub(super) fn frozen_tests(&self) -> Flow<Vec<TestFile>> {
        let read = |test: &Change| {
            Ok((
                test.path.clone(),
                self.context.repo.read(&self.executor.tree(), &test.path)?.unwrap_or_default(),
            ))
        };
        self.progress.frozen.iter().map(read).collect()
    }

    /// Lines may be added. Whether those silence a test is for the gates to find.
    pub(super) fn require_intact(&mut self, frozen: &[TestFile]) -> Flow {
        if frozen.is_empty() {
            return Ok(());
        }
        self.executor.freeze()?;
        let now = self.frozen_tests()?;
        let is_changed = |((_, before), (_, after)): &(&TestFile, &TestFile)| {
            let (before, after) = (String::from_utf8_lossy(before), String::from_utf8_lossy(after));
            let mut kept = after.lines();
            let is_marker = |line: &str| {
                ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker))
            };
            !before
                .lines()
                .filter(|line| !line.trim().is_empty() && !is_marker(line))
                .all(|line| kept.any(|other| other == line))
        };
        let changed: Vec<_> =
            frozen.iter().zip(&now).filter(is_changed).map(|((path, _), _)| path).collect();
        if changed.is_empty() {
            return Ok(());
        }
        // Put back, so that a repair round starts from the tests as they were.
        let mut tree = self.executor.tree();
        for (path, content) in frozen.iter().filter(|(path, _)| changed.contains(&path)) {
            tree = self.context.repo.with_file(&tree, path, content)?;
        }
        self.executor.show(&tree)?;
        let reason = format!(
            "the test author's tests were changed, and are back as they were: {}",
            some_of(&changed)
        );
        let hint = "make them pass as they are; if one is wrong, end with `blocked` and say why";
        Err(Rejection::new(Step::Guards, reason).hint(hint).into())
    }
}
