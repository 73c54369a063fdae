//! The repository's commit hooks. They run before verify, so that what a formatter makes of the
//! candidate is what every later gate judges.

use std::collections::HashSet;

use loopdex_backlog::Task;
use loopdex_git::{Candidate, Change, Hooks};
use loopdex_journal::Step;
use loopdex_secrets::printable;

use super::{Trial, guards, reversed};
use crate::error::some_of;
use crate::halt::{Flow, Rejection};
use crate::rules::message::{commit_message, with_trailer};

pub(super) fn judge(trial: &mut Trial) -> Flow {
    let (task, standards) = (trial.case.task, &trial.case.standards);
    let [title, description] =
        [&task.title, &task.description].map(|text| standards.secrets.redact(text).into_owned());
    trial.message = commit_message(
        &standards.settings.commit_message,
        &Task { title, description, ..task.clone() },
    );
    if !standards.settings.commit {
        return Ok(());
    }
    let mut may_retry = true;
    let mut checks = trial.examiner.checks(task);
    loop {
        let (hook, output) = match trial.examiner.run_hooks(&trial.message)? {
            Hooks::None => return Ok(()),
            Hooks::Passed { message, staged } => {
                trial.message = with_trailer(message, task);
                return adopt_rewrite(trial, &staged).map(drop);
            }
            Hooks::Rejected { hook, output } => (hook, printable(&output).into_owned()),
        };
        // Many formatters fail once to say that they have changed something.
        if adopt_rewrite(trial, &[])? && std::mem::take(&mut may_retry) {
            continue;
        }
        // A hook may need what the checks build, which a workspace lacks.
        if trial.examiner.run(&trial.work.candidate.tree, &std::mem::take(&mut checks))?.is_empty()
        {
            trial.examiner.write(&format!("{hook}.log"), &output)?;
            let reason = format!("the {hook} hook rejected the commit");
            return Err(Rejection::new(Step::Hooks, reason).excerpt(&output).into());
        }
    }
}

/// Whether the hooks changed the work, which then faces the guards again.
fn adopt_rewrite(trial: &mut Trial, staged: &[String]) -> Flow<bool> {
    let after = sort_out_other_files(trial, staged)?;
    let before = &trial.work.candidate;
    let is_rewritten = after.tree != before.tree
        || after.private != before.private
        || after.oversized != before.oversized
        || after.nested_repos != before.nested_repos
        || after.own_changes != before.own_changes;
    if is_rewritten {
        let note = "a commit hook changed the work, which was judged as the hook left it";
        trial.examiner.note(note.into())?;
        guards::judge(trial)?;
    }
    Ok(is_rewritten)
}

/// As in git, a file that the task left alone is committed if a hook stages it, and else is not.
fn sort_out_other_files(trial: &mut Trial, staged: &[String]) -> Flow<Candidate> {
    let after = trial.examiner.freeze()?;
    let (staged, by_hooks): (HashSet<_>, _) = (staged.iter().collect(), &trial.progress.by_hooks);
    let is_hooks = |change: &Change| by_hooks.get(&change.path) == Some(change);
    let of_task = trial.work.candidate.changes.iter().filter(|change| !is_hooks(change));
    let of_task: HashSet<_> = of_task.map(|change| &change.path).collect();
    let others = after.changes.iter().filter(|change| !of_task.contains(&change.path)).cloned();
    let (own, unstaged): (Vec<_>, Vec<_>) =
        others.partition(|change| staged.contains(&change.path) || is_hooks(change));
    trial.progress.by_hooks = own.into_iter().map(|change| (change.path.clone(), change)).collect();
    if unstaged.is_empty() {
        return Ok(after);
    }
    let paths = some_of(unstaged.iter().map(|change| &change.path));
    let tree =
        trial.examiner.apply(&after.tree, &unstaged.iter().map(reversed).collect::<Vec<_>>())?;
    trial.examiner.show(&tree)?;
    trial
        .examiner
        .note(format!("dropped what a commit hook changed and did not stage: {paths}"))?;
    trial.examiner.freeze()
}
