//! When a task is given up, when a run stops, and with which exit code.

use jiff::Timestamp;
use loopdex_backlog::{Status, Task};
use loopdex_journal::{Caps, Failure, Spend, StopReason, Tokens};

use super::schedule::Board;
use crate::error::some_of;
use crate::halt::Stop;

/// So many blocks with nothing landed between them point to the machine, not the tasks.
pub(crate) const BLOCKS_IN_A_ROW: usize = 3;

/// Why a task with these failures is blocked, if it is.
pub(crate) fn give_up(failures: &[&Failure], max_attempts: u32, escalates: bool) -> Option<String> {
    let (last, earlier) = failures.split_last()?;
    let same = |failure: &&Failure| {
        (failure.step, &failure.reason, &failure.tree) == (last.step, &last.reason, &last.tree)
    };
    match failures.len() {
        1 if max_attempts <= 1 => Some(last.reason.clone()),
        count if count >= max_attempts as usize => {
            Some(format!("{count} attempts failed, the last because {}", last.reason))
        }
        _ if !escalates && earlier.iter().any(same) => {
            Some(format!("two attempts gave the same work and the same failure: {}", last.reason))
        }
        _ => None,
    }
}

/// The cap that forbids another agent call, if one does.
pub(crate) fn cap_reached(caps: &Caps, spend: &Spend, now: Timestamp) -> Option<Stop> {
    let (cost, tokens) = (spend.cost_usd.unwrap_or(0.0), spend.tokens.map_or(0, Tokens::total));
    if caps.deadline.is_some_and(|deadline| now >= deadline) {
        return Some(Stop::new(StopReason::Deadline, "the time given by `until` is up"));
    }
    let dollars = caps.budget_usd.filter(|budget| cost >= *budget);
    let spent = dollars.map(|budget| format!("${cost:.2} of the budget of ${budget:.2} is spent"));
    let used = caps.budget_tokens.filter(|budget| tokens >= *budget);
    let used = used.map(|budget| format!("{tokens} tokens of the budget of {budget} are spent"));
    spent.or(used).map(|message| Stop::new(StopReason::Budget, message))
}

/// Why a run with nothing left to start ends. One that never had anything to do says so loudly,
/// lest a nightly job stay green.
pub(crate) fn exhausted(
    board: &Board,
    wanted: impl Fn(&Task) -> bool,
    idle: bool,
    named: bool,
) -> Stop {
    let blocked: Vec<_> =
        board.with(Status::Blocked).filter(|task| wanted(task)).map(|task| &task.id).collect();
    if !blocked.is_empty() {
        let message = format!("blocked: {}; `loopdex review` shows why", some_of(&blocked));
        return Stop::new(StopReason::Blocked, message);
    }
    let mut left = board.left_out(&wanted);
    left.retain(|(task, _)| named || task.status != Status::Skipped);
    if left.is_empty() {
        let message = match (named, idle) {
            (true, _) => "what was asked for is done",
            (false, true) => "nothing is left to do",
            (false, false) => "all done",
        };
        return Stop::new(StopReason::Done, message);
    }
    let drafts = left.iter().any(|(task, _)| task.status == Status::Draft);
    let fix = if drafts {
        "approve drafts with `loopdex review`"
    } else {
        "run or reopen what is needed first, or edit `depends`"
    };
    let left = some_of(left.iter().map(|(task, why)| format!("{} is {why}", task.id)));
    if idle || named {
        Stop::new(StopReason::Error, format!("cannot run: {left}; {fix}"))
    } else {
        Stop::new(StopReason::Done, format!("all that can run is done: {left}; {fix}"))
    }
}

/// `troubled`: a task is blocked or its last attempt did not hold, or a done task no longer does.
pub(crate) fn exit_code(reason: StopReason, troubled: bool) -> u8 {
    match reason {
        StopReason::Limit => 2,
        StopReason::Login | StopReason::Error => 3,
        StopReason::Blocked => 1,
        _ => troubled.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::task;

    #[test]
    fn a_task_is_given_up_at_the_maximum_or_on_a_repeat_that_nothing_will_change() {
        let on = |tree: &str| Failure { tree: Some(tree.into()), ..Failure::default() };
        let (one, other) = (on("1"), on("2"));
        assert!(give_up(&[&one], 5, false).is_none());
        assert!(give_up(&[&one, &other], 5, false).is_none());
        assert!(give_up(&[&one, &other], 2, true).is_some());
        assert!(give_up(&[&one, &other, &one], 5, false).is_some());
        assert!(give_up(&[&one, &one], 5, true).is_none());
    }

    #[test]
    fn a_cap_holds_from_the_moment_that_it_is_reached() {
        let now = Timestamp::UNIX_EPOCH;
        let reason = |caps, cost| {
            cap_reached(&caps, &Spend { cost_usd: Some(cost), ..Spend::default() }, now)
                .map(|stop| stop.reason)
        };
        let budget = Caps { budget_usd: Some(1.0), ..Caps::default() };
        assert_eq!((reason(budget, 0.99), reason(budget, 1.0)), (None, Some(StopReason::Budget)));
        assert_eq!(reason(Caps { deadline: Some(now), ..budget }, 0.0), Some(StopReason::Deadline));
    }

    #[test]
    fn a_run_that_finds_only_drafts_is_an_error_and_one_that_leaves_them_is_not() {
        let end = |status, idle| {
            let tasks = [Task { status, ..task("a", &[], &[]) }];
            exit_code(
                exhausted(&Board::new(&tasks, |task| task.status), |_| true, idle, false).reason,
                false,
            )
        };
        assert_eq!((end(Status::Draft, true), end(Status::Draft, false)), (3, 0));
        assert_eq!((end(Status::Done, true), end(Status::Skipped, true)), (0, 0));
        assert_eq!(end(Status::Blocked, true), 1);
    }
}
