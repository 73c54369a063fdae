//! A shortcut of the old tests' gate, for a change that edits only whole files of tests.

use std::collections::HashSet;
use std::path::Path;

use loopdex_guard::declared_titles;
use loopdex_toolchain::{Choice, Files, can_choose, covers, focus, is_test_name, title_of};
use loopdex_verify::CommandResult;

use super::old_tests::Versions;
use super::parts::Part;
use super::{Trial, has_runner, passed_in};
use crate::halt::Flow;

/// Whether the old versions of those files were seen to pass on the new code, in a run of their own.
/// `before` is the whole run on the old code.
pub(super) fn hold(trial: &mut Trial, versions: &Versions, before: &[CommandResult]) -> Flow<bool> {
    let (edited, tree) = (versions.edited_tests(trial), &versions.with_old_tests);
    let Some(lists) = commands(trial, versions, &edited)? else { return Ok(false) };
    let mut results = Vec::new();
    for commands in lists {
        results.extend(trial.examiner.results(tree, &commands)?);
    }
    // A command for one group of tests may find none of it in these files.
    let holds = |CommandResult { outcome, .. }: &CommandResult| {
        outcome.passed() || outcome.tests.ran_none && !outcome.tests.did_not_start()
    };
    // A runner may take a file for less than it holds, as Maven leaves out nested classes.
    let ran: HashSet<_> = passed_in(&results).map(|test| title_of(test)).collect();
    let ran_whole = |path: &String| {
        let text = trial.examiner.read(tree, path).unwrap_or_default();
        let known = passed_in(before).chain(passed_in(&trial.results));
        declared_titles(path, &text, known).is_subset(&ran)
    };
    Ok(results.iter().all(holds) && has_runner(&results) && edited.iter().all(ran_whole))
}

/// Verify and the checks, narrowed to the edited files. None if they cannot be.
fn commands(
    trial: &Trial,
    versions: &Versions,
    edited: &[String],
) -> Flow<Option<Vec<Vec<String>>>> {
    let (mut lists, files) = (trial.test_commands(true), trial.files(&versions.with_old_tests));
    let runs_whole = |command: &String, path: &str| {
        can_choose(std::slice::from_ref(command), path, &files) && covers(command, path, &files)
    };
    let can_run_alone = |path: &String| {
        is_test_name(path)
            && trial.part(path) == Part::Tests
            && lists.iter().flatten().any(|command| runs_whole(command, path))
    };
    if edited.is_empty()
        || edited.len() != versions.edits.len()
        || !edited.iter().all(can_run_alone)
    {
        return Ok(None);
    }
    // Another file may inherit the edited tests, and run them on other code.
    let modules = edited.iter().filter_map(|path| Path::new(path).file_stem()?.to_str());
    let mut chosen = trial.examiner.base_files_with(&Vec::from_iter(modules))?;
    chosen.retain(|path| is_test_name(path) && files.has(path));
    chosen.extend_from_slice(edited);
    let ran_tests = |command: &&String| has_runner(trial.own_result(command));
    let may_run = |commands: &[String], path: &str| {
        can_choose(commands, path, &files)
            || commands.iter().filter(ran_tests).any(|command| covers(command, path, &files))
    };
    lists.retain(|commands| chosen.iter().any(|path| may_run(commands, path)));
    let chosen = Choice::of_files(chosen);
    let lists = Vec::from_iter(lists.iter().map(|commands| focus(commands, &chosen, &files)));
    Ok(lists.iter().all(|focused| trial.examiner.may_improvise(focused)).then_some(lists))
}
