//! Which tasks can start, and in what order.

use std::collections::{BTreeSet, HashMap, HashSet};

use loopdex_backlog::{Scope, Status, Task, chain_lengths};

use crate::error::some_of;

/// Tasks with their present statuses, in file order.
pub(crate) struct Board<'a> {
    tasks: &'a [Task],
    statuses: Vec<Status>,
}

impl<'a> Board<'a> {
    pub(crate) fn new(tasks: &'a [Task], status: impl Fn(&Task) -> Status) -> Self {
        Self { tasks, statuses: tasks.iter().map(status).collect() }
    }

    pub(crate) fn with(&self, status: Status) -> impl DoubleEndedIterator<Item = &'a Task> {
        let all = self.tasks.iter().zip(&self.statuses);
        all.filter(move |(_, own)| **own == status).map(|(task, _)| task)
    }

    fn done(&self) -> HashSet<&'a str> {
        self.with(Status::Done).map(|task| task.id.as_str()).collect()
    }

    /// Pending tasks whose dependencies are done: by priority, then in a parallel run by the longest
    /// chain that waits for them, then in file order.
    pub(crate) fn ready(&self, parallel: bool) -> Vec<&'a Task> {
        let done = self.done();
        let chains = if parallel { chain_lengths(self.tasks) } else { vec![0; self.tasks.len()] };
        let mut ready: Vec<_> = (0..self.tasks.len())
            .filter(|at| self.statuses[*at] == Status::Pending)
            .filter(|at| self.tasks[*at].depends.iter().all(|id| done.contains(id.as_str())))
            .collect();
        ready.sort_by_key(|at| (rank(&self.tasks[*at]), std::cmp::Reverse(chains[*at])));
        ready.into_iter().map(|at| &self.tasks[at]).collect()
    }

    /// The order in which one job would land the wanted tasks if all of them passed.
    pub(crate) fn order(&self, wanted: impl Fn(&Task) -> bool) -> Vec<&'a Task> {
        let done = self.done();
        let mut unmet = vec![0; self.tasks.len()];
        let mut dependents: HashMap<&str, Vec<usize>> = HashMap::new();
        let mut ready = BTreeSet::new();
        for (at, task) in self.tasks.iter().enumerate() {
            if self.statuses[at] != Status::Pending || !wanted(task) {
                continue;
            }
            for id in task.depends.iter().filter(|id| !done.contains(id.as_str())) {
                dependents.entry(id).or_default().push(at);
                unmet[at] += 1;
            }
            if unmet[at] == 0 {
                ready.insert((rank(task), at));
            }
        }
        let mut order = Vec::new();
        while let Some((_, at)) = ready.pop_first() {
            order.push(&self.tasks[at]);
            for next in dependents.remove(self.tasks[at].id.as_str()).unwrap_or_default() {
                unmet[next] -= 1;
                if unmet[next] == 0 {
                    ready.insert((rank(&self.tasks[next]), next));
                }
            }
        }
        order
    }

    /// Why each wanted task that is neither done nor in `order` will not run.
    pub(crate) fn left_out(&self, wanted: impl Fn(&Task) -> bool) -> Vec<(&'a Task, String)> {
        let mut reachable = self.done();
        reachable.extend(self.order(&wanted).into_iter().map(|task| task.id.as_str()));
        let all = self.tasks.iter().zip(&self.statuses);
        all.filter(|(task, _)| wanted(task) && !reachable.contains(task.id.as_str()))
            .map(|(task, status)| match status {
                Status::Pending => {
                    let unmet = task.depends.iter().filter(|id| !reachable.contains(id.as_str()));
                    (task, format!("waiting on {}", some_of(unmet)))
                }
                Status::Draft => (task, "a draft".into()),
                status => (task, status.to_string()),
            })
            .collect()
    }
}

/// A task without a priority comes after all that have one.
fn rank(task: &Task) -> i64 {
    task.priority.unwrap_or(i64::MAX)
}

/// As many of the ready tasks as can run side by side, up to `most`.
pub(crate) fn side_by_side<'a>(ready: &[&'a Task], most: usize) -> Vec<&'a Task> {
    let mut chosen: Vec<(&Task, Scope)> = Vec::new();
    for task in ready {
        let scope = task.scope();
        if chosen.len() < most && !chosen.iter().any(|(_, other)| other.overlaps(&scope)) {
            chosen.push((task, scope));
        }
    }
    chosen.into_iter().map(|(task, _)| task).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::task;

    fn ids(tasks: Vec<&Task>) -> String {
        tasks.iter().map(|task| task.id.as_str()).collect()
    }

    #[test]
    fn priority_comes_first_then_the_longest_chain_then_the_file() {
        let urgent = Task { priority: Some(1), ..task("d", &[], &[]) };
        let tasks = [task("a", &[], &[]), task("b", &[], &[]), task("c", &[], &["b"]), urgent];
        let board = Board::new(&tasks, |task| task.status);
        assert_eq!(ids(board.ready(false)), "dab");
        assert_eq!(ids(board.ready(true)), "dba");
        assert_eq!(ids(board.order(|_| true)), "dabc");
    }

    #[test]
    fn only_done_satisfies_a_dependency() {
        for status in Status::ALL {
            let tasks = [Task { status, ..task("a", &[], &[]) }, task("b", &[], &["a"])];
            let board = Board::new(&tasks, |task| task.status);
            assert_eq!(ids(board.ready(false)).contains('b'), status == Status::Done);
            let waits = board.left_out(|task| task.id == "b").pop().map(|(_, why)| why);
            assert_eq!(waits, (status != Status::Done).then(|| "waiting on a".into()));
        }
    }

    #[test]
    fn overlapping_scopes_never_run_together() {
        let tasks = [
            task("a", &["src/**"], &[]),
            task("b", &["src/b.rs"], &[]),
            task("c", &["docs"], &[]),
            task("d", &[], &[]),
        ];
        assert_eq!(ids(side_by_side(&tasks.iter().collect::<Vec<_>>(), 9)), "ac");
    }
}
