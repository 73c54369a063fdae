//! What survived the change's own tests faces all of the project's, in as few whole runs as can be.

use std::time::Instant;

use loopdex_toolchain::{Choice, Files, Job, can_choose, focus, is_in_file, title_of};
use loopdex_verify::{CommandResult, Fate};

use super::parts::Part;
use super::probes::{Tried, planted};
use super::second_run::is_among_few;
use super::{Trial, commands_of};
use crate::executor::{Rehearsal, Stage};
use crate::halt::Flow;

/// The survivors are planted together: a green run confirms them all, and a red one clears none
/// until it is tried alone. `narrow` is what they have survived.
pub(super) fn confirm(
    trial: &mut Trial,
    narrow: &Stage,
    tried: &mut [Tried],
    deadline: Option<Instant>,
) -> Flow {
    let mut waiting: Vec<_> = tried.iter_mut().filter(|tried| has_survived(tried)).collect();
    let mut whole = trial.judges();
    whole.retain(|result| result.passed() && result.outcome.job != Some(Job::Lint));
    let hurried = hurried(trial, &whole);
    let is_same = |all: &[CommandResult]| commands_of(all) == commands_of(&narrow.results);
    if whole.is_empty()
        || is_same(&whole)
        || is_same(&hurried)
        || runs_as_many(trial, narrow, &whole)
    {
        return Ok(());
    }
    let (mut wide, mut is_rehearsed) = (narrow.widened(&hurried), false);
    while !waiting.is_empty() {
        let mut together: Vec<&mut Tried> = Vec::new();
        for survivor in std::mem::take(&mut waiting) {
            let meets = together.iter().any(|other| other.probe.meets(&survivor.probe));
            if meets { &mut waiting } else { &mut together }.push(survivor);
        }
        let tree = planted(trial, &Vec::from_iter(together.iter().map(|tried| &tried.probe)))?;
        let Some(reaction) = trial.examiner.try_planted(&wide, &tree, deadline)? else {
            together.into_iter().for_each(|tried| tried.fate = None);
            continue;
        };
        if reaction.fate == Fate::Survived {
            continue;
        }
        // The tests that have just failed are far quicker to ask than the whole suite.
        let objecting = objecting(trial, &whole, reaction.failed);
        if let Some(commands) = objecting.map(|chosen| focused(trial, &whole, &chosen))
            && trial.examiner.may_improvise(&commands)
            && let Some(stage) = rehearse(trial, narrow, &whole, &commands)?
        {
            try_alone(trial, &stage, &mut together, deadline)?;
            if !together.iter().all(|tried| has_survived(tried)) {
                waiting.extend(together.into_iter().filter(|tried| has_survived(tried)));
                continue;
            }
        }
        // The rest of the suite may fail under a probe's limits whatever the code.
        if !std::mem::replace(&mut is_rehearsed, true) {
            match rehearse(trial, narrow, &whole, &commands_of(&whole))? {
                Some(stage) => wide = stage,
                None => return Ok(()),
            }
        }
        try_alone(trial, &wide, &mut together, deadline)?;
    }
    Ok(())
}

fn has_survived(tried: &Tried) -> bool {
    tried.fate == Some(Fate::Survived)
}

/// In a project with one file of tests, the change's own tests are all that there are.
fn runs_as_many(trial: &Trial, narrow: &Stage, whole: &[CommandResult]) -> bool {
    let counts = |results: &[CommandResult]| {
        let ran = |result: &CommandResult| Some(result.outcome.tests.counts?.ran());
        results.iter().map(ran).collect::<Option<Vec<_>>>()
    };
    // A run of inline tests leaves out tests that are programs of their own, and print no counts.
    !trial.parts.values().any(|part| *part == Part::CodeAndTests)
        && counts(whole).is_some_and(|all| counts(&narrow.results) == Some(all))
}

fn focused(trial: &Trial, results: &[CommandResult], chosen: &Choice) -> Vec<String> {
    let files = trial.files(&trial.work.candidate.tree);
    focus(&commands_of(results), chosen, &files)
}

/// The same results, for commands that stop at the first failure and leave out linters.
fn hurried(trial: &Trial, whole: &[CommandResult]) -> Vec<CommandResult> {
    let (mut results, commands) = (whole.to_vec(), focused(trial, whole, &Choice::default()));
    if commands.len() == results.len() && trial.examiner.may_improvise(&commands) {
        for (result, command) in results.iter_mut().zip(commands) {
            result.outcome.command = command;
        }
    }
    results
}

/// None unless the commands can run one of the failed tests apart.
fn objecting(trial: &Trial, whole: &[CommandResult], mut failed: Vec<String>) -> Option<Choice> {
    let file = failed.iter().find_map(|test| file_of(trial, whole, test))?;
    if is_among_few(&failed, whole) {
        failed.clear();
    }
    Some(Choice { files: vec![file], tests: failed })
}

/// The file that a test is in, if the commands can run that file alone.
fn file_of(trial: &Trial, whole: &[CommandResult], test: &str) -> Option<String> {
    let (files, known) = (trial.files(&trial.work.candidate.tree), trial.examiner.first_tests());
    let has_title =
        |path: &&String| files.read(path).is_some_and(|text| text.contains(title_of(test)));
    let file = known.iter().find(|path| is_in_file(test, path));
    let file = file.or_else(|| known.iter().find(has_title))?;
    can_choose(&commands_of(whole), file, &files).then(|| file.clone())
}

/// None unless the commands pass on the candidate, as a probe would run them.
fn rehearse(
    trial: &mut Trial,
    narrow: &Stage,
    whole: &[CommandResult],
    commands: &[String],
) -> Flow<Option<Stage>> {
    Ok(match trial.examiner.rehearse(whole, commands, true)? {
        Rehearsal::Passed(stage) if stage.terms.is_ok() => {
            Some(Stage { rebuild: narrow.rebuild, ..stage })
        }
        _ => None,
    })
}

fn try_alone(
    trial: &mut Trial,
    stage: &Stage,
    survivors: &mut [&mut Tried],
    deadline: Option<Instant>,
) -> Flow {
    for tried in survivors {
        let tree = planted(trial, &[&tried.probe])?;
        let fate =
            trial.examiner.try_planted(stage, &tree, deadline)?.map(|reaction| reaction.fate);
        if matches!(fate, None | Some(Fate::Caught)) {
            tried.fate = fate;
        }
    }
    Ok(())
}
