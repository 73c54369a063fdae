//! The tests as they were, run in the way that they were, judge the new code.

use std::collections::BTreeSet;

use loopdex_git::{Change, Oid};
use loopdex_journal::{Concern, ConcernKind, Step};
use loopdex_toolchain::{covers, is_code, is_in_file};
use loopdex_verify::{CommandResult, OldTests, compare_old_tests};

use super::parts::Part;
use super::silenced::{self, name_them};
use super::{Trial, commands_of, edited_files, for_tests, has_runner, owners};
use crate::error::some_of;
use crate::halt::{Flow, Rejection};

/// The trees on which old tests are compared.
pub(super) struct Versions {
    /// The snapshot, with the test author's tests.
    pub(super) before: Oid,
    /// The candidate's code with those tests.
    pub(super) with_old_tests: Oid,
    /// The same, but for the files that the task names exactly.
    strictly: Oid,
    /// The candidate's changes to what judged the snapshot.
    pub(super) edits: Vec<Change>,
    /// Its new files of tests, which those trees lack, since they could tamper with the old ones.
    new_files: Vec<Change>,
}

/// What the old tests of one command made of the new code.
pub(super) struct Reading {
    pub(super) finding: OldTests,
    pub(super) result: CommandResult,
    /// The command, after those that it may need.
    commands: Vec<String>,
}

pub(super) fn judge(trial: &mut Trial) -> Flow {
    let versions = Versions::new(trial)?;
    // The step is shown only if the commands must run; usually the baseline has their results.
    if trial.case.task.verify.is_empty() || versions.before != trial.examiner.base() {
        trial.examiner.enter(Step::OldTests)?;
    }
    let before = trial.examiner.results(&versions.before, &commands_of(&trial.judges()))?;
    let had_red_tests = before.iter().any(|result| !result.outcome.failed_tests().is_empty());
    if versions.edits.is_empty() {
        silenced::refuse_skipped_failures(trial, &before)?;
        if !had_red_tests || versions.with_old_tests == trial.work.candidate.tree {
            return Ok(());
        }
    }
    trial.examiner.enter(Step::OldTests)?;
    silenced::require_frozen_tests(trial, &versions)?;
    silenced::refuse_edits_that_suffice(trial, &versions, &before)?;
    let is_green = before.iter().all(CommandResult::passed);
    if is_green && edited_files::hold(trial, &versions, &before)? {
        trial.old_tests_hold = true;
        return Ok(());
    }
    let mut readings = Vec::new();
    for commands in trial.test_commands(!versions.edits.is_empty()) {
        readings.extend(versions.read(trial, &commands)?);
    }
    for reading in
        readings.iter().filter(|reading| matches!(reading.finding, OldTests::StillRed(_)))
    {
        if let Some(strict) = versions.confirm(trial, reading)? {
            return Err(versions.rejection(&strict).hint(name_them(trial)).into());
        }
    }
    let is_seen = versions.are_edits_seen(trial, &readings);
    readings.extend(owners::judge(trial, &versions, &readings, is_seen)?);
    let concerns = versions.concerns(trial, &readings);
    trial.old_tests_hold = is_seen && concerns.is_empty();
    concerns.into_iter().for_each(|concern| trial.raise(concern));
    Ok(())
}

impl Trial<'_> {
    /// The verify commands and, if asked for, the checks, as far as they bear on tests.
    pub(super) fn test_commands(&self, with_checks: bool) -> Vec<Vec<String>> {
        let (verify, checks) = self.results.split_at(self.case.task.verify.len());
        let checks =
            checks.iter().chain(&self.excused).filter(|_| with_checks || verify.is_empty());
        let lists = [for_tests(verify), for_tests(checks)].map(|results| commands_of(&results));
        lists.into_iter().filter(|commands| !commands.is_empty()).collect()
    }

    pub(super) fn own_result(&self, command: &str) -> Option<&CommandResult> {
        self.results.iter().chain(&self.excused).find(|own| own.outcome.command == command)
    }
}

impl Versions {
    fn new(trial: &Trial) -> Flow<Self> {
        let (examiner, candidate) = (&trial.examiner, &trial.work.candidate.tree);
        let before = examiner.apply(&examiner.base(), &trial.progress.frozen)?;
        let is_edit = |change: &Change| match trial.part(&change.path) {
            Part::Code => false,
            Part::Launcher => true,
            Part::Tests | Part::Manifest => change.old.is_some(),
            Part::CodeAndTests => {
                change.new.is_some() && !trial.tests_in(&before, &change.path).is_empty()
            }
        };
        let (edits, mut new_files): (Vec<_>, Vec<_>) =
            examiner.changes(&before, candidate)?.into_iter().partition(is_edit);
        new_files.retain(|change| trial.part(&change.path) == Part::Tests && is_code(&change.path));
        let is_old =
            |change: &Change| edits.iter().chain(&new_files).any(|old| old.path == change.path);
        let named = trial.case.task.named_by_user();
        let is_free = |path: &str| {
            named.names_exactly(path) && !trial.progress.frozen.iter().any(|test| test.path == path)
        };
        Ok(Self {
            with_old_tests: trial.mix(candidate, &before, is_old)?,
            strictly: trial
                .mix(candidate, &before, |change| is_old(change) && !is_free(&change.path))?,
            before,
            edits,
            new_files,
        })
    }

    pub(super) fn edited_tests(&self, trial: &Trial) -> Vec<String> {
        let paths = self.edits.iter().map(|edit| edit.path.clone());
        paths.filter(|path| !trial.part(path).is_machinery()).collect()
    }

    pub(super) fn read(&self, trial: &mut Trial, commands: &[String]) -> Flow<Vec<Reading>> {
        let results = trial.examiner.results(&self.with_old_tests, commands)?;
        let mut readings = Vec::new();
        for (place, result) in results.into_iter().enumerate() {
            readings.push(self.reading(
                trial,
                &self.with_old_tests,
                &commands[..=place],
                result,
            )?);
        }
        Ok(readings)
    }

    /// `result` is that of the last of the commands on `tree`.
    fn reading(
        &self,
        trial: &mut Trial,
        tree: &Oid,
        commands: &[String],
        mut result: CommandResult,
    ) -> Flow<Reading> {
        // A command that names a new file cannot do without it.
        let needs_new_files = !self.new_files.is_empty()
            && result.outcome.failed_tests().is_empty()
            && (!result.passed() || result.outcome.tests.ran_none);
        if needs_new_files {
            let with_new_files = trial.examiner.apply(tree, &self.new_files)?;
            result = trial.examiner.results(&with_new_files, commands)?.pop().unwrap_or(result);
        }
        let before = if result.passed() {
            None
        } else {
            trial.examiner.results(&self.before, commands)?.pop()
        };
        let (after, now) =
            (&result.outcome, trial.own_result(&result.outcome.command).map(|own| &own.outcome));
        let before = before.as_ref().map_or(after, |before| &before.outcome);
        let is_new = |test: &str| {
            needs_new_files && self.new_files.iter().any(|file| is_in_file(test, &file.path))
        };
        let only_machinery = self.edited_tests(trial).is_empty();
        let is_all_new = self.edits.iter().all(|edit| edit.old.is_none());
        let finding = match compare_old_tests(before, after, now, is_new) {
            named if !after.failed_tests().is_empty() => named,
            OldTests::Hold => OldTests::Hold,
            // An old makefile need not be able to build the new code.
            _ if only_machinery && after.tests.did_not_start() && !before.tests.did_not_start() => {
                OldTests::NotRun
            }
            _ if is_all_new && !before.passed() && !before.tests.reported => OldTests::NotRun,
            OldTests::StillRed(_) if only_machinery || !self.new_files.is_empty() => {
                OldTests::Unclear
            }
            unnamed => unnamed,
        };
        Ok(Reading { finding, result, commands: commands.to_vec() })
    }

    /// The same objection without the files that the user has let the task change. It is run anew,
    /// which also keeps a flaky test from rejecting good work.
    pub(super) fn confirm(&self, trial: &mut Trial, first: &Reading) -> Flow<Option<Reading>> {
        if self.strictly == trial.work.candidate.tree {
            return Ok(None);
        }
        let Some(result) = trial.examiner.run(&self.strictly, &first.commands)?.pop() else {
            return Ok(None);
        };
        let second = self.reading(trial, &self.strictly, &first.commands, result)?;
        let kind = |reading: &Reading| std::mem::discriminant(&reading.finding);
        Ok((kind(&second) == kind(first)).then_some(second))
    }

    /// Whether a runner was seen to run what the edits replaced, or there was nothing to replace.
    fn are_edits_seen(&self, trial: &Trial, readings: &[Reading]) -> bool {
        let files = trial.files(&self.with_old_tests);
        let is_seen = |path: &String| {
            readings.iter().any(|Reading { finding, result, .. }| {
                let has_run = result.outcome.tests.ran_some() || *finding == OldTests::NotBuilt;
                has_run && covers(&result.outcome.command, path, &files)
            })
        };
        let ran_tests = has_runner(trial.results.iter().chain(&trial.excused));
        let had_none = self.edits.iter().all(|edit| edit.old.is_none())
            && readings.iter().all(|reading| reading.finding == OldTests::NotRun);
        had_none || ran_tests && self.edited_tests(trial).iter().all(is_seen)
    }

    /// One for each kind of objection, whichever commands raise it.
    fn concerns(&self, trial: &Trial, readings: &[Reading]) -> Vec<Concern> {
        let only_adapted = || {
            self.edited_tests(trial).iter().all(|path| {
                let [old, new] = [&self.before, &trial.work.candidate.tree]
                    .map(|tree| trial.tests_in(tree, path));
                loopdex_guard::only_gained_arguments(&old, &new)
            })
        };
        let mut objections: Vec<_> = readings
            .iter()
            .filter(|reading| match reading.finding {
                OldTests::Hold | OldTests::NotRun => false,
                OldTests::NotBuilt => !only_adapted(),
                _ => true,
            })
            .collect();
        // A runner that names the tests says all that another command could.
        if objections.iter().any(|reading| !reading.names().is_empty()) {
            objections.retain(|reading| !reading.names().is_empty());
        }
        objections.sort_by_key(|reading| !matches!(reading.finding, OldTests::StillRed(_)));
        let is_alike = |one: &&Reading, other: &&Reading| {
            std::mem::discriminant(&one.finding) == std::mem::discriminant(&other.finding)
        };
        let mut sentences: Vec<_> =
            objections.chunk_by(is_alike).map(|alike| self.sentence(alike)).collect();
        let checks = readings.iter().filter(|reading| {
            reading.result.passed()
                && !trial.case.task.verify.contains(&reading.result.outcome.command)
        });
        let mut shortfalls = checks.filter_map(|Reading { result, .. }| {
            trial.own_result(&result.outcome.command)?.outcome.shortfall(&result.outcome)
        });
        sentences.extend(shortfalls.next().filter(|_| sentences.is_empty()));
        let first = self.edits.iter().chain(&self.new_files).next().map_or("", |edit| &edit.path);
        let line = trial
            .work
            .diffs
            .iter()
            .find(|diff| diff.change.path == first)
            .and_then(|diff| Some(diff.added.first()?.number));
        sentences
            .into_iter()
            .map(|text| Concern::new(ConcernKind::OldTests, text).at(first, line))
            .collect()
    }

    /// For readings with one kind of finding.
    fn sentence(&self, alike: &[&Reading]) -> String {
        let cause = if self.edits.is_empty() {
            "its new tests".into()
        } else {
            format!("its edits to {}", some_of(self.edits.iter().map(|edit| &edit.path)))
        };
        let (command, names) =
            (alike[0].result.outcome.quoted(), alike.iter().flat_map(|reading| reading.names()));
        let all: BTreeSet<_> = names.map(String::as_str).collect();
        let is_subtest =
            |name: &&str| name.rsplit_once('/').is_some_and(|(test, _)| all.contains(test));
        let names: Vec<_> = all.iter().copied().filter(|name| !is_subtest(name)).collect();
        let tests = match alike.iter().find_map(|reading| reading.failures_beyond_names()) {
            _ if names.is_empty() => format!("those of {command}"),
            Some(failed) => format!("{}; the runner counts {failed} failures", some_of(names)),
            None => some_of(names),
        };
        match alike[0].finding {
            OldTests::StillRed(_) => format!(
                "Old tests that were red still fail on the new code, and only {cause} hide that: {tests}"
            ),
            OldTests::Broken(_) => format!(
                "Behaviour changed: old tests fail on the new code without {cause}: {tests}"
            ),
            OldTests::NotBuilt => format!(
                "The old tests do not build against the new code, so {cause} are unchecked, and may ask for less"
            ),
            _ => format!(
                "{command} still fails on the new code without {cause}, and its output does not say why"
            ),
        }
    }

    pub(super) fn rejection(&self, reading: &Reading) -> Rejection {
        let mut rejection = Rejection::of_command(Step::Proof, &reading.result);
        rejection.failure.reason = self.sentence(&[reading]);
        rejection
    }
}

impl Reading {
    /// The runner's count of failures, if some of their names could not be read.
    fn failures_beyond_names(&self) -> Option<u64> {
        let outcome = &self.result.outcome;
        let failed = outcome.tests.counts?.failed;
        (failed > outcome.failed_tests().len() as u64).then_some(failed)
    }

    /// The tests that object, where the runner names them.
    pub(super) fn names(&self) -> &[String] {
        match &self.finding {
            OldTests::StillRed(names) | OldTests::Broken(names) => names,
            _ => &[],
        }
    }
}
