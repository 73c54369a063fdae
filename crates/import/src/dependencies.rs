//! Leaves only dependencies that exist and form no cycle.

use std::collections::{HashMap, HashSet};

use loopdex_backlog::{Status, Task};

use crate::found::{append, note_on, quote};

/// Ids must be unique. Returns the positions of the tasks that lost a dependency.
pub(crate) fn mend(tasks: &mut [Task], notes: &mut Vec<String>) -> Vec<usize> {
    let positions: HashMap<String, usize> =
        tasks.iter().enumerate().map(|(at, task)| (task.id.to_lowercase(), at)).collect();
    let mut edges = vec![Vec::new(); tasks.len()];
    let mut gone = vec![Vec::new(); tasks.len()];
    for (at, task) in tasks.iter_mut().enumerate() {
        let mut seen = HashSet::new();
        for id in task.depends.drain(..).filter(|id| seen.insert(id.to_lowercase())) {
            match positions.get(&id.to_lowercase()) {
                Some(&other) => edges[at].push(other),
                None => gone[at].push(id),
            }
        }
    }
    let cyclic = break_cycles(&mut edges);
    let mut changed = Vec::new();
    for at in 0..tasks.len() {
        let ids = |others: &[usize]| others.iter().map(|&other| tasks[other].id.clone()).collect();
        let (kept, cyclic): (Vec<_>, Vec<_>) = (ids(&edges[at]), ids(&cyclic[at]));
        let skipped = edges[at].iter().find(|&&other| tasks[other].status == Status::Skipped);
        let skipped = skipped.map(|&other| tasks[other].id.clone());
        let task = &mut tasks[at];
        task.depends = kept;
        for (lost, why) in [(&gone[at], "no such task"), (&cyclic, "it would form a cycle")] {
            if !lost.is_empty() {
                let list = lost.iter().map(|id| quote(id)).collect::<Vec<_>>().join(", ");
                notes.push(note_on(task, &format!("dropped the dependency on {list} ({why})")));
                append(&mut task.notes, &format!("Dependency dropped on import ({why})"), &list);
                changed.push(at);
            }
        }
        if let Some(id) = skipped.filter(|_| task.status == Status::Pending) {
            notes.push(note_on(task, &format!("will wait on {id}, which is skipped")));
        }
    }
    changed.dedup();
    changed
}

/// Removes the edges that close a cycle, and returns them.
///
/// The search starts from the last task, so that in a plain ring it is the edge against the file's
/// order that goes.
fn break_cycles(edges: &mut [Vec<usize>]) -> Vec<Vec<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        Never,
        UnderWay,
        Over,
    }
    let mut visits = vec![Visit::Never; edges.len()];
    let mut removed = vec![Vec::new(); edges.len()];
    for start in (0..edges.len()).rev() {
        if visits[start] != Visit::Never {
            continue;
        }
        visits[start] = Visit::UnderWay;
        let mut path = vec![(start, std::mem::take(&mut edges[start]).into_iter())];
        while let Some((task, rest)) = path.last_mut() {
            let task = *task;
            match rest.next() {
                None => {
                    visits[task] = Visit::Over;
                    path.pop();
                }
                Some(other) if visits[other] == Visit::UnderWay => removed[task].push(other),
                Some(other) => {
                    edges[task].push(other);
                    if visits[other] == Visit::Never {
                        visits[other] = Visit::UnderWay;
                        path.push((other, std::mem::take(&mut edges[other]).into_iter()));
                    }
                }
            }
        }
    }
    removed
}
