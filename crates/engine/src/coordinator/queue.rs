//! The merge queue. Each entry is checked on top of those ahead of it, all at once, and they land
//! in order. When one fails, those behind it are stacked again without it.

use loopdex_backlog::Task;
use loopdex_git::Patch;

use crate::link::Turn;

#[derive(Debug, Default)]
pub(super) struct Queue {
    entries: Vec<Entry>,
    tickets: u64,
}

#[derive(Debug)]
struct Entry {
    slot: usize,
    /// Identifies this entry. The slot cannot, since a job joins again with its next task.
    ticket: u64,
    task: Task,
    work: Patch,
    /// The tickets of the work that it was checked on; `None` if it needs stacking anew.
    stacked_on: Option<Vec<u64>>,
    stage: Stage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    Checking,
    Waiting { passes: bool },
    First { passes: bool },
}

impl Queue {
    /// Takes a place or keeps it, and returns the work to be checked on.
    pub(super) fn join(&mut self, slot: usize, task: &Task, work: Patch) -> Vec<(Task, Patch)> {
        let at = self.position(slot).unwrap_or_else(|| {
            self.tickets += 1;
            let (ticket, task, stage) = (self.tickets, task.clone(), Stage::Checking);
            self.entries.push(Entry { slot, ticket, task, work, stacked_on: None, stage });
            self.entries.len() - 1
        });
        // The first entry rejoins only if someone outside the run has moved the branch, and then
        // every entry has to be stacked again.
        if matches!(self.entries[at].stage, Stage::First { .. }) {
            self.entries.iter_mut().for_each(|entry| entry.stacked_on = None);
        }
        let base = self.bases().swap_remove(at);
        let ahead = self.entries.iter().filter(|entry| base.contains(&entry.ticket));
        let ahead = ahead.map(|entry| (entry.task.clone(), entry.work.clone())).collect();
        (self.entries[at].stacked_on, self.entries[at].stage) = (Some(base), Stage::Checking);
        ahead
    }

    pub(super) fn checked(&mut self, slot: usize, passes: bool) {
        if let Some(at) = self.position(slot) {
            self.entries[at].stage = Stage::Waiting { passes };
        }
    }

    pub(super) fn landed(&mut self, slot: usize) {
        let Some(landed) = self.position(slot).map(|at| self.entries.remove(at)) else { return };
        for entry in &mut self.entries {
            entry.stacked_on = entry
                .stacked_on
                .take()
                .and_then(|tickets| tickets.strip_prefix(&[landed.ticket]).map(<[u64]>::to_vec));
        }
    }

    pub(super) fn leave(&mut self, slot: usize) {
        self.entries.retain(|entry| entry.slot != slot);
    }

    /// The job whose turn it is, if its work has passed.
    pub(super) fn may_land(&self) -> Option<usize> {
        let first =
            self.entries.first().filter(|entry| entry.stage == Stage::First { passes: true });
        first.map(|entry| entry.slot)
    }

    /// What there is to tell the waiting jobs.
    pub(super) fn turns(&mut self) -> Vec<(usize, Turn)> {
        let (bases, mut turns) = (self.bases(), Vec::new());
        for (at, (entry, base)) in self.entries.iter_mut().zip(bases).enumerate() {
            let Stage::Waiting { passes } = entry.stage else { continue };
            if entry.stacked_on != Some(base) {
                entry.stage = Stage::Checking;
                turns.push((entry.slot, Turn::Restack));
            } else if at == 0 {
                entry.stage = Stage::First { passes };
                turns.push((entry.slot, Turn::First));
            }
        }
        turns
    }

    /// For each entry, the tickets ahead of it that are expected to land. An entry that failed on
    /// an outdated base is still expected to land, since that failure proves nothing.
    fn bases(&self) -> Vec<Vec<u64>> {
        let mut expected = Vec::new();
        let base_of = |entry: &Entry| {
            let base = expected.clone();
            let fails = matches!(entry.stage, Stage::Waiting { passes } | Stage::First { passes } if !passes);
            if !(fails && entry.stacked_on.as_ref() == Some(&base)) {
                expected.push(entry.ticket);
            }
            base
        };
        self.entries.iter().map(base_of).collect()
    }

    fn position(&self, slot: usize) -> Option<usize> {
        self.entries.iter().position(|entry| entry.slot == slot)
    }
}
