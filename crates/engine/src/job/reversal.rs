//! Works out whether reverting a task mends what the final pass found, and what must go with it.

use loopdex_backlog::Task;
use loopdex_git::{Merge, Oid};
use loopdex_journal::{Fault, Step};
use loopdex_verify::{CommandResult, Executor as _, Standing, standing};

use super::Landing;
use crate::executor::Executor;
use crate::halt::Flow;

/// The landings to revert, the offender first. None unless the blame is certain, the reverts apply,
/// and the branch is then sound. `landings` starts with the offender, and `executor` has the tip.
pub(crate) fn plan_reversal<'l>(
    executor: &mut Executor,
    fault: &Fault,
    landings: &'l [Landing],
    done: &[Task],
) -> Flow<Option<Vec<&'l Landing>>> {
    let task = |id: &str| done.iter().find(|task| task.id == id);
    let (Some((offender, later)), Some(broken)) = (landings.split_first(), task(&fault.task))
    else {
        return Ok(None);
    };
    let Some(last) = broken.verify.iter().position(|command| *command == fault.command) else {
        return Ok(None);
    };
    let (commands, (parent, own)) = (&broken.verify[..=last], &offender.trees);
    executor.enter(Step::Regression)?;
    // Nothing is recalled here, since a service may have gone down since.
    let sound = executor.run(parent, commands)?;
    let is_as_sound = |results: Vec<CommandResult>| {
        !results.iter().zip(&sound).any(|(now, then)| now.outcome.is_worse_than(&then.outcome))
    };
    if is_as_sound(executor.run(own, commands)?) || is_as_sound(executor.run(own, commands)?) {
        return Ok(None);
    }
    let (tip, mut reverted) = (executor.tree(), vec![offender]);
    'plan: loop {
        let is_reverted = |id: &String| reverted.iter().any(|landing| landing.task == *id);
        let kept: Vec<_> = later
            .iter()
            .filter(|landing| !is_reverted(&landing.task))
            .filter_map(|landing| Some((landing, task(&landing.task)?)))
            .collect();
        if let Some((dependent, _)) =
            kept.iter().find(|(_, task)| task.depends.iter().any(is_reverted))
        {
            reverted.push(dependent);
            continue;
        }
        // A dependent with no commit of loopdex's own would stay done without what it needs.
        if done.iter().any(|task| !is_reverted(&task.id) && task.depends.iter().any(is_reverted)) {
            return Ok(None);
        }
        reverted.sort_by_key(|own| landings.iter().position(|landing| std::ptr::eq(landing, *own)));
        let Some(tree) = without(executor, &tip, &reverted)? else { return Ok(None) };
        for (landing, task) in kept {
            // It needs the reverted work without saying so.
            if matches!(standing(executor, &task.verify, &tip, &tree)?, Standing::Broken(_)) {
                reverted.push(landing);
                continue 'plan;
            }
        }
        let checks = &executor.context.settings.checks;
        let is_sound = is_as_sound(executor.run(&tree, commands)?)
            && !matches!(standing(executor, checks, &tip, &tree)?, Standing::Broken(_));
        return Ok(is_sound.then_some(reverted));
    }
}

/// None on a conflict.
fn without(executor: &Executor, tip: &Oid, reverted: &[&Landing]) -> Flow<Option<Oid>> {
    let (repo, mut tree) = (&executor.context.repo, tip.clone());
    for Landing { trees: (before, after), .. } in reverted.iter().rev() {
        let Merge::Clean(merged) =
            repo.merge(&repo.code_of(after)?, &tree, &repo.code_of(before)?)?
        else {
            return Ok(None);
        };
        tree = merged;
    }
    Ok(Some(tree))
}
