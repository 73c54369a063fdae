//! Runs the change's own tests again, apart from the rest. The proof and the probes then use them.

use std::collections::HashSet;

use loopdex_guard::touches_test;
use loopdex_toolchain::{Choice, Files, Job, Tests, focus, may_add_tests, title_of};
use loopdex_verify::{CommandResult, Outcome};

use super::parts::Part;
use super::{Trial, commands_of, has_runner, passed_in, probes};
use crate::error::some_of;
use crate::executor::Rehearsal;
use crate::halt::Flow;

/// Files with fewer than one in so many of the suite's tests run whole. They are quick, and their
/// other tests may catch a probe that would otherwise cost a run of everything.
const SMALL_SHARE: usize = 10;

/// Says how the tests differed from their first run, if they did. `before` is that run on the old code.
pub(super) fn run(
    trial: &mut Trial,
    judges: &[CommandResult],
    before: &[CommandResult],
) -> Flow<Option<String>> {
    (trial.progress.focused, trial.planned) = (Vec::new(), probes::plan(trial));
    let mut whole = judges.to_vec();
    whole.retain(|result| result.outcome.job != Some(Job::Lint));
    let own = own_tests(trial, &whole);
    if own.files.is_empty() && trial.planned.is_empty() || whole.is_empty() {
        return Ok(None);
    }
    let (commands, is_boxed) = (commands_of(&whole), !trial.planned.is_empty());
    let files = trial.files(&trial.work.candidate.tree);
    let may_stray = own.files.iter().any(|path| may_add_tests(&commands, path, &files));
    // Names alone would not show a new file that is never found, if others have tests of its titles.
    let is_new = |path: &String| !trial.examiner.has(&trial.examiner.base(), path);
    let may_be_unfound = own.files.iter().all(is_new) && count(&whole) <= count(before);
    // A test may pass only after others in its file.
    let narrowest_first = [own.clone(), Choice::of_files(own.files)];
    let mut forms = Vec::from(narrowest_first.map(|chosen| focus(&commands, &chosen, &files)));
    forms.dedup();
    forms.retain(|focused| *focused != commands && trial.examiner.may_improvise(focused));
    let is_green = whole.iter().all(CommandResult::passed);
    for focused in forms {
        match trial.examiner.rehearse(&whole, &focused, is_boxed)? {
            Rehearsal::Passed(stage) if has_runner(&stage.results) || !has_runner(&whole) => {
                // Most runners run a file that they are handed, even if they would not find it.
                let is_seen = !may_stray || !may_be_unfound && are_among(&stage.results, &whole);
                if !is_seen && names_every_test(&whole) {
                    continue;
                }
                // In doubt the whole suite gives the proof, unless it is red and so can give none.
                if is_seen || !is_green {
                    trial.progress.focused.clone_from(&stage.results);
                }
                trial.stage = Some(stage);
                return Ok(None);
            }
            Rehearsal::Flaky(failed) => return Ok(Some(flipped(&failed))),
            _ => {}
        }
    }
    if !is_green {
        return Ok(None);
    }
    Ok(match trial.examiner.rehearse(&whole, &commands, is_boxed)? {
        Rehearsal::Passed(stage) => {
            trial.stage = Some(stage);
            None
        }
        Rehearsal::Failed(failed) | Rehearsal::Flaky(failed) => Some(flipped(&failed)),
    })
}

/// The files of tests that the change touches, and the tests that it adds or changes there.
fn own_tests(trial: &Trial, whole: &[CommandResult]) -> Choice {
    let (files, mut own) = (trial.files(&trial.work.candidate.tree), Choice::default());
    let has_tests = |path: &str| matches!(trial.part(path), Part::Tests | Part::CodeAndTests);
    for diff in &trial.work.diffs {
        if has_tests(&diff.change.path) && files.has(&diff.change.path) {
            let text = files.read(&diff.change.path).unwrap_or_default();
            let is_own =
                |test: &&String| text.contains(title_of(test)) && touches_test(diff, &text, test);
            own.tests.extend(passed_in(whole).filter(is_own).cloned());
            own.files.push(diff.change.path.clone());
        }
    }
    // With a red suite, nothing wider would look at a survivor.
    if !whole.iter().all(CommandResult::passed) || is_among_few(&own.tests, whole) {
        own.tests.clear();
    }
    own
}

fn count(results: &[CommandResult]) -> u64 {
    results.iter().filter_map(|result| result.outcome.tests.counts).map(|counts| counts.ran()).sum()
}

fn names_every_test(results: &[CommandResult]) -> bool {
    let tests = results.iter().map(|result| &result.outcome.tests);
    tests.filter(|tests| tests.ran_some()).all(Tests::names_all)
        && passed_in(results).next().is_some()
}

/// Whether the tests that passed in `part` were all seen to pass in `whole`.
fn are_among(part: &[CommandResult], whole: &[CommandResult]) -> bool {
    let known: HashSet<_> = passed_in(whole).collect();
    // A module's name depends on the folder where the runner began to look.
    let is_shortened = |long: &str, short: &str| {
        long.strip_suffix(short).is_some_and(|packages| packages.ends_with('.'))
    };
    let has_other_form = |test: &String| {
        known.iter().any(|known| is_shortened(test, known) || is_shortened(known, test))
    };
    passed_in(part).next().is_some()
        && passed_in(part).all(|test| known.contains(test) || has_other_form(test))
}

/// Whether the files or packages of these tests are a small part of the suite.
pub(super) fn is_among_few(tests: &[String], whole: &[CommandResult]) -> bool {
    fn home_of(test: &str) -> Option<&str> {
        test.split([':', ' ']).next()
    }
    let homes: HashSet<_> = tests.iter().map(|test| home_of(test)).collect();
    let neighbours = passed_in(whole).filter(|test| homes.contains(&home_of(test))).count();
    neighbours * SMALL_SHARE < passed_in(whole).count()
}

fn flipped(failed: &Outcome) -> String {
    let names = failed.failed_tests();
    let names = if names.is_empty() { String::new() } else { format!(": {}", some_of(&names)) };
    format!("{} passed, and failed on a second run{names}", failed.quoted())
}
