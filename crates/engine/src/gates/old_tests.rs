//! The tests as they were, run in the way that they were, judge the new code.

use loopdex_backlog::Kind;
use loopdex_git::{Change, Oid};
use loopdex_journal::Step;
use loopdex_verify::{CommandResult, Failure, OldTests, Outcome, compare_old_tests};

use super::parts::Part;
use super::{Trial, reversed};
use crate::error::some_of;
use crate::halt::{Flow, Rejection};
use crate::rules::regression::{DoneTask, supersede_hint};

const NAME_THEM: &str = "mend the code and leave the tests; if they are what is wrong, the user can name their files exactly in the task's `files`";

/// The trees on which old tests are compared.
struct Bench {
    /// The snapshot, with the test author's tests.
    before: Oid,
    /// The candidate's code with those tests.
    with_old_tests: Oid,
    /// The same, but for the files that the task names exactly.
    strictly: Oid,
    /// The candidate's changes to what judged the snapshot.
    edits: Vec<Change>,
    /// The names, without folder and ending, of its new files of tests.
    new_files: Vec<String>,
}

pub(super) fn judge(trial: &mut Trial) -> Flow {
    // The proof's step starts here, since telling code from tests runs commands without the change.
    trial.examiner.enter(Step::Proof)?;
    trial.parts = trial.find_parts()?;
    let verify = &trial.case.task.verify;
    let bench = Bench::new(trial)?;
    let before = trial.examiner.results(&bench.before, verify)?;
    let had_red_tests = before.iter().any(|result| !result.outcome.failed_tests().is_empty());
    if bench.edits.is_empty() {
        refuse_skipped_failures(trial, &before)?;
        if !had_red_tests || bench.with_old_tests == trial.work.candidate.tree {
            return Ok(());
        }
    }
    trial.examiner.enter(Step::OldTests)?;
    require_frozen_tests(trial, &bench)?;
    refuse_edits_that_suffice(trial, &bench, &before)?;
    bench.compare(trial, verify, None)?;
    if !bench.edits.is_empty() {
        bench.compare(trial, &trial.own_checks(), None)?;
        for DoneTask { id, commands } in trial.verified_by_tests(&bench.edits) {
            // A follow-up may rewrite the tests of the commands that it inherits, with a concern.
            let is_own = commands.iter().all(|command| verify.contains(command));
            if !(is_own && trial.case.task.revises.is_some()) {
                bench.compare(trial, &commands, Some(&id))?;
            }
        }
    }
    trial.old_tests_hold = trial.concerns.is_empty()
        && trial.results.iter().any(|result| result.outcome.tests.reported);
    trial.examiner.enter(Step::Proof)
}

fn stem(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(path)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter))
        .filter(|word| word.len() > 1)
}

impl Bench {
    fn new(trial: &Trial) -> Flow<Self> {
        let (examiner, task, candidate) =
            (&trial.examiner, trial.case.task, &trial.work.candidate.tree);
        let before = examiner.apply(&examiner.base(), &trial.progress.frozen)?;
        let changes = examiner.changes(&before, candidate)?;
        let is_edit = |change: &&Change| match trial.part(&change.path) {
            Part::Code => false,
            Part::Launcher => true,
            Part::Tests | Part::Manifest => change.old.is_some(),
            Part::CodeAndTests => {
                let text = examiner.read(&before, &change.path).unwrap_or_default();
                change.new.is_some() && loopdex_probe::has_inline_tests(&change.path, &text)
            }
        };
        let edits: Vec<_> = changes.iter().filter(is_edit).cloned().collect();
        let is_new_code = |change: &&Change| {
            change.old.is_none()
                && trial.part(&change.path) == Part::Tests
                && loopdex_probe::is_source(&change.path)
        };
        let new: Vec<_> =
            changes.iter().filter(is_new_code).map(|change| change.path.as_str()).collect();
        // A new file of tests can tamper with the old ones, so it stays only if a command needs it.
        let is_named = |path: &str| {
            task.verify.iter().any(|command| {
                command.contains(path)
                    || command.contains(&path.trim_end_matches(".py").replace('/', "."))
                    || command.contains(&format!("--test {}", stem(path)))
            })
        };
        let is_old = |path: &str| {
            edits.iter().any(|edit| edit.path == path) || new.contains(&path) && !is_named(path)
        };
        let named = task.named_by_user();
        let is_free = |path: &str| {
            named.names_exactly(path) && !trial.progress.frozen.iter().any(|test| test.path == path)
        };
        Ok(Self {
            with_old_tests: trial.mix(candidate, &before, |change| is_old(&change.path))?,
            strictly: trial
                .mix(candidate, &before, |change| is_old(&change.path) && !is_free(&change.path))?,
            new_files: new.iter().map(|path| stem(path).to_owned()).collect(),
            before,
            edits,
        })
    }

    /// Rejects what the old tests forbid, and raises a concern for the rest of what they object to.
    fn compare(&self, trial: &mut Trial, commands: &[String], done: Option<&str>) -> Flow {
        let results = trial.examiner.results(&self.with_old_tests, commands)?;
        for (place, result) in results.iter().enumerate() {
            let command = &result.outcome.command;
            let now = trial
                .results
                .iter()
                .find(|own| own.outcome.command == *command)
                .map(|own| own.outcome.clone());
            if result.passed() {
                trial.raise(
                    now.and_then(|now| now.shortfall(&result.outcome))
                        .filter(|_| !trial.case.task.verify.contains(command)),
                );
                continue;
            }
            let before = trial.examiner.results(&self.before, commands)?.swap_remove(place).outcome;
            let finding = self.finding(trial, &before, &result.outcome, now.as_ref());
            let forbids = |finding: &OldTests| match finding {
                OldTests::StillRed(_) => done.is_none(),
                OldTests::Broken(_) => done.is_some(),
                OldTests::Hold | OldTests::Unclear => false,
            };
            if forbids(&finding) && self.strictly != trial.work.candidate.tree {
                // Run anew, which also keeps a flaky test from rejecting good work.
                let strict = trial.examiner.run(&self.strictly, commands)?.swap_remove(place);
                let finding = self.finding(trial, &before, &strict.outcome, now.as_ref());
                if forbids(&finding) {
                    return Err(self.rejection(&finding, &strict, done).into());
                }
            }
            trial.raise(self.sentence(&finding, command));
        }
        Ok(())
    }

    fn finding(
        &self,
        trial: &Trial,
        before: &Outcome,
        after: &Outcome,
        now: Option<&Outcome>,
    ) -> OldTests {
        let is_new =
            |name: &str| words(name).any(|word| self.new_files.iter().any(|file| file == word));
        let finding = compare_old_tests(before, after, now, is_new);
        let did_not_build = after.tests.failure == Some(Failure::Build);
        let only_machinery = self.edits.iter().all(|edit| trial.part(&edit.path).is_machinery());
        match finding {
            _ if !after.failed_tests().is_empty() => finding,
            _ if self.edits.is_empty() || self.selects_something_new(trial, &after.command) => {
                OldTests::Hold
            }
            // An old makefile need not be able to build the new code.
            _ if did_not_build && only_machinery && now.is_some_and(|now| now.tests.reported) => {
                OldTests::Hold
            }
            OldTests::StillRed(_) if only_machinery || !self.new_files.is_empty() => {
                OldTests::Unclear
            }
            _ => finding,
        }
    }

    /// Whether the command asks for a test or a target that the old files do not have.
    fn selects_something_new(&self, trial: &Trial, command: &str) -> bool {
        let texts = |tree: &Oid| -> String {
            self.edits.iter().filter_map(|edit| trial.examiner.read(tree, &edit.path)).collect()
        };
        let (old, new) = (texts(&self.before), texts(&trial.work.candidate.tree));
        let selector =
            command.split_whitespace().skip(1).filter(|word| !word.starts_with('-')).last();
        let name = selector
            .and_then(|selector| words(selector).last())
            .filter(|name| !["py", "js", "ts", "sh"].contains(name));
        name.is_some_and(|name| new.contains(name) && !old.contains(name))
    }

    fn sentence(&self, finding: &OldTests, command: &str) -> Option<String> {
        let cause = if self.edits.is_empty() {
            "its new tests".into()
        } else {
            format!("its edits to {}", some_of(self.edits.iter().map(|edit| &edit.path)))
        };
        let tests = |names: &[String]| {
            if names.is_empty() { format!("those of `{command}`") } else { some_of(names) }
        };
        Some(match finding {
            OldTests::Hold => return None,
            OldTests::StillRed(names) => format!(
                "Old tests that were red still fail on the new code, and only {cause} hide that: {}",
                tests(names)
            ),
            OldTests::Broken(names) => format!(
                "Behaviour changed: old tests fail on the new code without {cause}: {}",
                tests(names)
            ),
            OldTests::Unclear => format!(
                "`{command}` still fails on the new code without {cause}, and its output does not say why"
            ),
        })
    }

    fn rejection(
        &self,
        finding: &OldTests,
        result: &CommandResult,
        done: Option<&str>,
    ) -> Rejection {
        let sentence = self.sentence(finding, &result.outcome.command).unwrap_or_default();
        let mut rejection = Rejection::of_command(Step::Proof, result);
        let (reason, hint) = match done {
            None => (sentence, NAME_THEM.into()),
            Some(id) => (format!("a regression in task {id}. {sentence}"), supersede_hint(id)),
        };
        rejection.failure.reason = reason;
        rejection.hint(hint)
    }
}

/// Additions to the test author's files must not be what makes them pass.
fn require_frozen_tests(trial: &mut Trial, bench: &Bench) -> Flow {
    let is_frozen =
        |edit: &&Change| trial.progress.frozen.iter().any(|test| test.path == edit.path);
    let undo: Vec<_> = bench.edits.iter().filter(is_frozen).map(reversed).collect();
    if undo.is_empty() {
        return Ok(());
    }
    let tree = trial.examiner.apply(&trial.work.candidate.tree, &undo)?;
    let results = trial.examiner.results(&tree, &trial.case.task.verify)?;
    Rejection::unless_passed(Step::Proof, &results).map_err(|rejection| {
        rejection.hint("the test author's tests must pass as they were written").into()
    })
}

/// With no test edited, only the code itself can have switched a red test off.
fn refuse_skipped_failures(trial: &Trial, before: &[CommandResult]) -> Flow {
    let pairs = trial.results.iter().zip(before);
    let skipped: Vec<_> =
        pairs.flat_map(|(now, before)| now.outcome.skipped_failures(&before.outcome)).collect();
    if skipped.is_empty() {
        return Ok(());
    }
    let reason = format!("tests that were red are now skipped: {}", some_of(&skipped));
    Err(Rejection::new(Step::Proof, reason).hint("make them pass").into())
}

/// A red command that turns green with none of the new code was not met, whatever its output says.
fn refuse_edits_that_suffice(trial: &mut Trial, bench: &Bench, before: &[CommandResult]) -> Flow {
    let (task, candidate) = (trial.case.task, &trial.work.candidate);
    let is_about_tests = |outcome: &Outcome| {
        outcome.tests.failure == Some(Failure::Test)
            || words(&outcome.command).any(|word| word == "test")
    };
    let is_test_run =
        before.iter().any(|result| !result.passed() && is_about_tests(&result.outcome));
    if before.iter().all(CommandResult::passed) || task.kind == Some(Kind::Chore) && !is_test_run {
        return Ok(());
    }
    let named = task.named_by_user();
    let mut weakened: Vec<_> = trial.with_rules(|rules| {
        loopdex_guard::weakened_tests(&trial.work.diffs, rules).into_iter().cloned().collect()
    });
    let is_machinery = |edit: &&Change| {
        is_test_run && trial.part(&edit.path).is_machinery() && !named.names_exactly(&edit.path)
    };
    weakened.extend(bench.edits.iter().filter(is_machinery).cloned());
    let paths = some_of(weakened.iter().map(|change| &change.path));
    // A test that has only moved is as strong as it was.
    let homes: Vec<_> = trial.with_rules(|rules| {
        let diffs = &trial.work.diffs;
        diffs.iter().flat_map(|gone| loopdex_guard::new_homes(gone, diffs, rules)).collect()
    });
    let edited = trial.mix(&bench.before, &candidate.tree, |change| {
        weakened.iter().chain(homes.iter().copied()).any(|edit| edit.path == change.path)
    })?;
    let only_machinery = weakened.iter().all(|edit| trial.part(&edit.path).is_machinery());
    for (before, after) in before.iter().zip(trial.examiner.results(&edited, &task.verify)?) {
        let command = &after.outcome.command;
        // Mending how tests are found is honest work, if they then run.
        let now_run = only_machinery
            && after.outcome.tests.reported
            && !after.outcome.ran_no_tests
            && before.outcome.failed_tests().is_empty();
        if !before.passed()
            && after.passed()
            && !now_run
            && !bench.selects_something_new(trial, command)
        {
            let reason = format!(
                "`{command}` was red, and the edits to existing tests turn it green by themselves: {paths}"
            );
            return Err(Rejection::new(Step::Proof, reason).hint(NAME_THEM).into());
        }
    }
    Ok(())
}
