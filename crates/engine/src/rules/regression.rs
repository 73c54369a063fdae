//! Which commands of done tasks must still hold.

use std::collections::HashSet;

use loopdex_backlog::{Status, Task};

use super::schedule::Board;

/// The verify commands of a done task. They run together, since one may need what another built.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Promise {
    pub(crate) task: String,
    pub(crate) commands: Vec<String>,
}

/// What is left to run for the `concerned` done tasks that no task has retired, the one about to
/// land included. A command is spared only if none after it is due, since it may build what they test.
pub(crate) fn promises(
    board: &Board,
    landing: Option<&Task>,
    concerned: impl Fn(&Task) -> bool,
    may_run: impl Fn(&String) -> bool,
    has_passed: impl Fn(&String) -> bool,
) -> Vec<Promise> {
    let retiring = board.with(Status::Done).chain(landing);
    let retired: HashSet<_> = retiring.flat_map(|task| &task.supersedes).collect();
    let mut seen = HashSet::new();
    (board.with(Status::Done).filter(|task| !retired.contains(&task.id) && concerned(task)))
        .map(|task| {
            let mut commands: Vec<_> =
                task.verify.iter().filter(|it| may_run(it)).cloned().collect();
            let is_due = |count: &usize| {
                !has_passed(&commands[count - 1]) && seen.insert(commands[..*count].to_vec())
            };
            let last_due = (1..=commands.len()).filter(is_due).max();
            commands.truncate(last_due.unwrap_or(0));
            Promise { task: task.id.clone(), commands }
        })
        .filter(|promise| !promise.commands.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::task;

    #[test]
    fn only_a_done_or_landing_task_retires_commands_and_each_runs_once() {
        let done = |id| Task { status: Status::Done, ..task(id, &[], &[]) };
        let later = Task { supersedes: vec!["a".into()], ..task("c", &[], &[]) };
        let twin = Task { verify: done("b").verify, ..done("twin") };
        let tasks = [done("a"), done("b"), twin, later.clone()];
        let board = Board::new(&tasks, |task| task.status);
        let owners = |landing| -> Vec<_> {
            promises(&board, landing, |_| true, |_| true, |_| false)
                .into_iter()
                .map(|it| it.task)
                .collect()
        };
        assert_eq!(owners(None), ["a", "b"]);
        assert_eq!(owners(Some(&later)), ["b"]);
    }

    #[test]
    fn a_shared_command_runs_again_only_ahead_of_one_that_is_due() {
        let done = |id, verify: &str| Task {
            status: Status::Done,
            verify: verify.split(' ').map(Into::into).collect(),
            ..task(id, &[], &[])
        };
        let tasks =
            [done("a", "build one passed"), done("b", "build denied two"), done("c", "build")];
        let board = Board::new(&tasks, |task| task.status);
        let due = promises(&board, None, |_| true, |it| it != "denied", |it| it == "passed");
        let lists: Vec<_> = due.iter().map(|it| it.commands.join(" ")).collect();
        assert_eq!(lists, ["build one", "build two"]);
    }
}
