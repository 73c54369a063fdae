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

/// Each distinct command that `is_due`, of the `concerned` done tasks that no task has retired,
/// the one about to land included.
pub(crate) fn promises(
    board: &Board,
    landing: Option<&Task>,
    concerned: impl Fn(&Task) -> bool,
    is_due: impl Fn(&String) -> bool,
) -> Vec<Promise> {
    let retiring = board.with(Status::Done).chain(landing);
    let retired: HashSet<_> = retiring.flat_map(|task| &task.supersedes).collect();
    let mut seen = HashSet::new();
    (board.with(Status::Done).filter(|task| !retired.contains(&task.id) && concerned(task)))
        .map(|task| {
            let due = task.verify.iter().filter(|command| seen.insert(*command) && is_due(command));
            Promise { task: task.id.clone(), commands: due.cloned().collect() }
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
            promises(&board, landing, |_| true, |_| true).into_iter().map(|it| it.task).collect()
        };
        assert_eq!(owners(None), ["a", "b"]);
        assert_eq!(owners(Some(&later)), ["b"]);
    }
}
