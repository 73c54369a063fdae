//! At the end of a run, asks once more whether every done task holds, and who broke one that does not.

use loopdex_journal::{Event, Fault, Step};
use loopdex_settings::Regression;

use super::preflight::was_left_red;
use crate::bench::{Bench, Ran, Slot};
use crate::halt::Flow;
use crate::rules::regression::{Promise, promises};
use crate::session::{Landing, Session};

pub(super) fn final_pass(session: &Session, slot: &mut Slot) -> Flow {
    let landings = session.landings.lock().clone();
    let promises = if landings.is_empty() { Vec::new() } else { promises_due(session) };
    let restores_setup =
        slot.needs_setup() && !session.settings.setup.is_empty() && !session.in_worktrees();
    if promises.is_empty() && !restores_setup {
        return Ok(());
    }
    Bench::borrow(session, slot, |bench| {
        bench.prepare()?;
        bench.enter(Step::Regression)?;
        promises.iter().try_for_each(|promise| check(bench, promise, &landings))
    })
}

fn promises_due(session: &Session) -> Vec<Promise> {
    let ledger = session.ledger.lock();
    let board = ledger.board();
    // The build is red on purpose, and the task that mends it is still to come.
    let is_deferred = was_left_red(&ledger) && !board.ready(false).is_empty();
    if session.settings.regression == Regression::Off || is_deferred {
        return Vec::new();
    }
    promises(
        &board,
        None,
        |_| true,
        |command| session.project.policy.check(command).is_ok(),
        |_| false,
    )
}

fn check(bench: &mut Bench, promise: &Promise, landings: &[Landing]) -> Flow {
    let Promise { task, commands } = promise;
    let known = bench.session.results.lock().get(&bench.tree, commands);
    if known.is_some_and(|results| results.iter().all(Ran::passed)) {
        return Ok(());
    }
    let Some(results) = bench.run_with_one_retry(task, commands)? else { return Ok(()) };
    for (at, ran) in results.iter().enumerate().filter(|(_, ran)| !ran.passed()) {
        let mut holds_on = |tree| {
            bench.results_on(tree, commands).map(|results| results.get(at).is_some_and(Ran::passed))
        };
        let own = landings.iter().position(|landing| landing.task == *task);
        if own.is_none() && !holds_on(&landings[0].before)? {
            bench.note(format!(
                "task {task} did not hold before this run either: {}",
                ran.outcome.summary()
            ))?;
            continue;
        }
        // The first landing on which it fails, by bisection. Past the last one, it was someone else's commit.
        let (mut low, mut high) = (own.unwrap_or(0), landings.len());
        while low < high {
            let middle = low + (high - low) / 2;
            if holds_on(&landings[middle].after)? { low = middle + 1 } else { high = middle }
        }
        let culprit = match landings.get(low) {
            Some(landing) if own == Some(low) || holds_on(&landing.before)? => Some(landing),
            _ => None,
        };
        let theirs = || {
            landings.get(low).map_or(bench.snapshot.head.commit.clone(), |next| next.parent.clone())
        };
        bench.session.record(Event::FaultFound(Fault {
            task: task.clone(),
            command: ran.outcome.command.clone(),
            first_bad_commit: culprit
                .map_or_else(theirs, |it| it.commit.clone())
                .map(|commit| commit.to_string()),
            first_bad_task: culprit.map(|landing| landing.task.clone()),
            excerpt: ran.excerpt.clone(),
        }))?;
    }
    Ok(())
}
