//! Questions about the dependency graph. Nothing here recurses, and cycles are safe.

use std::collections::{HashMap, VecDeque};

use crate::task::Task;

/// For each task, the positions of the tasks that it depends on. Unknown ids are left out.
pub(crate) fn dependencies(tasks: &[Task]) -> Vec<Vec<usize>> {
    // Reversed, so that the first of two equal ids wins.
    let positions: HashMap<&str, usize> =
        tasks.iter().enumerate().rev().map(|(at, task)| (task.id.as_str(), at)).collect();
    let known = |id: &String| positions.get(id.as_str()).copied();
    tasks.iter().map(|task| task.depends.iter().filter_map(known).collect()).collect()
}

/// For each task, how many unfinished tasks are in the longest chain that waits for it.
pub fn chain_lengths(tasks: &[Task]) -> Vec<usize> {
    let edges = dependencies(tasks);
    let mut lengths = vec![0; tasks.len()];
    let dependents_first = walk(&edges, |_| {}).into_iter().rev();
    for at in dependents_first.filter(|&at| !tasks[at].status.is_finished()) {
        let length = lengths[at] + 1;
        for &dependency in &edges[at] {
            lengths[dependency] = length.max(lengths[dependency]);
        }
    }
    lengths
}

/// Cycles among the tasks that `include` accepts, as positions: each depends on the next, and the
/// last on the first. At most one ends at any task, and there is none only if there is no cycle.
pub(crate) fn cycles(tasks: &[Task], include: impl Fn(&Task) -> bool) -> Vec<Vec<usize>> {
    /// A tangle can hold a long cycle for every task, and nobody reads them all.
    const MAX_CYCLES: usize = 100;
    let mut edges = dependencies(tasks);
    for targets in &mut edges {
        targets.retain(|&target| include(&tasks[target]));
    }
    let mut closes_one = vec![false; tasks.len()];
    let mut found = Vec::new();
    walk(&edges, |cycle| {
        let Some(&last) = cycle.last() else { return };
        if !std::mem::replace(&mut closes_one[last], true) && found.len() < MAX_CYCLES {
            found.push(cycle.to_vec());
        }
    });
    found
}

/// The shortest cycle through the task at `start`, which comes first in it.
pub(crate) fn cycle_through(edges: &[Vec<usize>], start: usize) -> Option<Vec<usize>> {
    let mut reached_from = vec![None; edges.len()];
    let mut queue = VecDeque::from([start]);
    while let Some(at) = queue.pop_front() {
        for &next in &edges[at] {
            if next == start {
                let mut cycle: Vec<_> =
                    std::iter::successors(Some(at), |&at| reached_from[at]).collect();
                cycle.reverse();
                return Some(cycle);
            }
            if reached_from[next].is_none() {
                reached_from[next] = Some(at);
                queue.push_back(next);
            }
        }
    }
    None
}

/// Searches depth first. Returns every position, dependencies before their dependents.
fn walk(edges: &[Vec<usize>], mut on_cycle: impl FnMut(&[usize])) -> Vec<usize> {
    #[derive(Clone, Copy, PartialEq)]
    enum Mark {
        New,
        OnPath(usize),
        Left,
    }
    let mut marks = vec![Mark::New; edges.len()];
    let mut untried: Vec<_> = edges.iter().map(|targets| targets.iter()).collect();
    let (mut order, mut path) = (Vec::new(), Vec::new());
    for root in 0..edges.len() {
        if marks[root] == Mark::New {
            marks[root] = Mark::OnPath(0);
            path.push(root);
        }
        while let Some(&at) = path.last() {
            match untried[at].next().map(|&next| (next, marks[next])) {
                Some((next, Mark::New)) => {
                    marks[next] = Mark::OnPath(path.len());
                    path.push(next);
                }
                Some((_, Mark::OnPath(depth))) => on_cycle(&path[depth..]),
                Some((_, Mark::Left)) => {}
                None => {
                    marks[at] = Mark::Left;
                    order.extend(path.pop());
                }
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::task::Status;

    /// Each item is an id, then the ids that it depends on.
    fn graph(items: &[&str]) -> Vec<Task> {
        let task = |item: &&str| {
            let mut ids = item.split(' ').map(str::to_owned);
            Task { id: ids.next().unwrap(), depends: ids.collect(), ..Task::default() }
        };
        items.iter().map(task).collect()
    }

    #[test]
    fn chains_stop_at_finished_tasks() {
        let mut tasks = graph(&["d c", "a", "b a", "c b a", "e a gone"]);
        assert_eq!(chain_lengths(&tasks), [0, 3, 2, 1, 0]);
        tasks[3].status = Status::Done;
        assert_eq!(chain_lengths(&tasks), [0, 1, 0, 1, 0]);
    }

    #[test]
    fn finds_separate_cycles() {
        let tasks = graph(&["x a", "a b", "b c", "c a", "s s"]);
        assert_eq!(cycles(&tasks, |_| true), [vec![1, 2, 3], vec![4]]);
        assert_eq!(cycles(&tasks, |task| task.id != "b"), [vec![4]]);
        assert_eq!(cycle_through(&dependencies(&tasks), 2), Some(vec![2, 3, 1]));
        assert_eq!(cycle_through(&dependencies(&tasks), 0), None);
        assert_eq!(chain_lengths(&tasks)[0], 0);
    }

    #[test]
    fn a_long_chain_needs_no_stack() {
        let items: Vec<String> = (0..20_000).map(|n| format!("{n} {}", n + 1)).collect();
        let tasks = graph(&items.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(chain_lengths(&tasks)[19_999], 19_999);
    }
}
