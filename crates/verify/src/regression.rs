//! Whether a done task's commands still hold, and which change broke them.

use loopdex_toolchain::thorough;

use crate::{CommandResult, Executor, Outcome};

/// How a done task's commands stand on a changed tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Standing {
    /// They pass.
    Holds,
    /// They failed, and passed on a second try.
    Flaky,
    /// What fails did so before the change too.
    RedAlready,
    /// This one, or a test of it, passed before the change.
    Broken(Box<CommandResult>),
    /// This one fails, and could not be tried before the change with the dependencies of that time.
    Unexcused(Box<CommandResult>),
}

/// Runs the commands on `tree`. Only what is worse than on `base`, twice, is broken.
pub fn standing<E: Executor + ?Sized>(
    executor: &mut E,
    commands: &[String],
    base: &E::Tree,
    tree: &E::Tree,
) -> Result<Standing, E::Error> {
    let first = executor.run(tree, commands)?;
    standing_after(executor, &first, base, tree)
}

/// Like [`standing`], for commands that have run on `tree` once.
pub fn standing_after<E: Executor + ?Sized>(
    executor: &mut E,
    first: &[CommandResult],
    base: &E::Tree,
    tree: &E::Tree,
) -> Result<Standing, E::Error> {
    if first.iter().all(CommandResult::passed) {
        return Ok(Standing::Holds);
    }
    let commands: Vec<_> = first.iter().map(|result| result.outcome.command.clone()).collect();
    let before = executor.results(base, &commands)?;
    let judge = |after: &[CommandResult]| {
        before.iter().zip(after).find_map(|(before, after)| {
            match after.outcome.is_worse_than(&before.outcome) {
                true => Some(Standing::Broken(after.clone().into())),
                false if !after.passed() && !before.had_own_dependencies => {
                    Some(Standing::Unexcused(after.clone().into()))
                }
                false => None,
            }
        })
    };
    if judge(first).is_none() {
        // A runner that stops at the old failure never comes to a new one.
        let thorough: Vec<_> = commands.iter().map(|command| thorough(command)).collect();
        return match thorough == commands {
            true => Ok(Standing::RedAlready),
            false => match standing(executor, &thorough, base, tree)? {
                Standing::Holds | Standing::Flaky => Ok(Standing::RedAlready),
                other => Ok(other),
            },
        };
    }
    Ok(judge(&executor.run(tree, &commands)?).unwrap_or(Standing::Flaky))
}

/// What broke a command that fails after a series of changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Culprit {
    /// It failed before all of them.
    Older,
    /// The change with this index.
    Change(usize),
    /// Something else, just before the change with this index, which may be one past the last.
    Before(usize),
}

/// Bisects `changes`, each a tree before and after, for the first on which the last of `commands`
/// fails as it does `now`. `own` is the change that brought the command, if it is among them.
pub fn find_culprit<E: Executor + ?Sized>(
    executor: &mut E,
    commands: &[String],
    now: &Outcome,
    changes: &[(E::Tree, E::Tree)],
    own: Option<usize>,
) -> Result<Culprit, E::Error> {
    let mut last_on = |tree| -> Result<_, E::Error> {
        Ok(executor.results(tree, commands)?.pop().map(|result| result.outcome))
    };
    let start = changes.first().filter(|_| own.is_none()).map(|(start, _)| last_on(start));
    let red_start = start.transpose()?.flatten().filter(|start| !start.passed());
    if changes.is_empty() || red_start.as_ref().is_some_and(|start| !now.is_worse_than(start)) {
        return Ok(Culprit::Older);
    }
    let mut holds_on = |tree| -> Result<bool, E::Error> {
        let holds = |then: Outcome| {
            red_start.as_ref().map_or(then.passed(), |start| !then.is_worse_than(start))
        };
        Ok(last_on(tree)?.is_some_and(holds))
    };
    let (mut low, mut high) = (own.unwrap_or(0), changes.len());
    while low < high {
        let middle = low + (high - low) / 2;
        if holds_on(&changes[middle].1)? { low = middle + 1 } else { high = middle }
    }
    Ok(match changes.get(low) {
        Some((before, _)) if own == Some(low) || holds_on(before)? => Culprit::Change(low),
        _ => Culprit::Before(low),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TableExecutor;

    #[test]
    fn only_a_command_that_held_before_and_fails_twice_is_broken() {
        let stand = |before: bool, mut tries: Vec<bool>| {
            let mut table = |tree: &u8, _: &str| if *tree == 0 { before } else { tries.remove(0) };
            standing(&mut TableExecutor(&mut table), &["test".into()], &0, &1).unwrap()
        };
        assert_eq!(stand(true, vec![true]), Standing::Holds);
        assert_eq!(stand(true, vec![false, true]), Standing::Flaky);
        assert_eq!(stand(false, vec![false, false]), Standing::RedAlready);
        assert!(matches!(stand(true, vec![false, false]), Standing::Broken(_)));
    }

    #[test]
    fn bisection_tells_a_change_from_what_came_before_or_between() {
        let changes = [(10, 11), (20, 21), (30, 31)];
        let culprit = |red_from: u8, own| {
            let mut table = |tree: &u8, _: &str| *tree < red_from;
            find_culprit(
                &mut TableExecutor(&mut table),
                &["test".into()],
                &Outcome::of("test", crate::Verdict::Failed(Some(1))),
                &changes,
                own,
            )
            .unwrap()
        };
        assert_eq!(culprit(0, None), Culprit::Older);
        assert_eq!(culprit(21, None), Culprit::Change(1));
        assert_eq!(culprit(25, None), Culprit::Before(2));
        assert_eq!(culprit(40, None), Culprit::Before(3));
        assert_eq!(culprit(0, Some(1)), Culprit::Change(1));
    }
}
