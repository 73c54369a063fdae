//! Folds events into runs, attempts and what is known of each task.

use std::collections::{BTreeMap, HashMap};

use loopdex_backlog::{Acceptance, Task};

use crate::{Attempt, Block, Event, Failure, Fault, Kept, Outcome, Record, Reversal, Run, Step};

/// How many notes of other implementers a task gets.
const MAX_NOTES: usize = 20;

/// Everything that the journal says.
#[derive(Debug, Clone, Default)]
pub struct History {
    runs: Vec<Run>,
    attempts: BTreeMap<u64, Attempt>,
    tasks: HashMap<String, TaskRecord>,
    acceptance: Option<Acceptance>,
}

#[derive(Debug, Clone, Default)]
struct TaskRecord {
    attempts: Vec<u64>,
    /// How many of `attempts` came before a person last set the status.
    forgiven: usize,
    block: Option<Block>,
    /// The content hash that an accepted proposal gave it, and the work that waited for that.
    carried: Option<(String, Kept)>,
}

impl History {
    /// Takes in the next event.
    pub fn apply(&mut self, record: Record) {
        let Record { time, event, .. } = record;
        // A run's end is corrected if handing on its report fails.
        let is_open = |run: &&mut Run| run.end.is_none() || matches!(event, Event::RunEnded(_));
        if !matches!(event, Event::RunStarted(_))
            && let Some(run) = self.runs.last_mut().filter(is_open)
        {
            run.apply(time, &event);
        }
        match event {
            Event::RunStarted(start) => self.runs.push(Run::new(time, start)),
            Event::AttemptStarted(start) => {
                let record = self.tasks.entry(start.task.clone()).or_default();
                record.attempts.push(start.attempt);
                record.block = None;
                self.attempts.insert(start.attempt, Attempt::new(time, start));
            }
            Event::Blocked(block) => {
                let record = self.tasks.entry(block.task.clone()).or_default();
                record.block = Some(block);
            }
            Event::Marked { task, .. } => {
                let record = self.tasks.entry(task).or_default();
                (record.forgiven, record.block, record.carried) =
                    (record.attempts.len(), None, None);
            }
            Event::Undone { task, reason } => {
                let last = self.attempts_at(&task).rfind(|attempt| attempt.landed().is_some());
                if let Some(number) = last.map(Attempt::number) {
                    self.attempts.entry(number).and_modify(|attempt| attempt.undone = Some(reason));
                }
            }
            Event::ProposalAccepted { task, hash, .. } => {
                let kept =
                    self.attempts_at(&task).next_back().and_then(|last| match &last.outcome {
                        Some(Outcome::Parked { kept, .. }) => kept.clone(),
                        _ => None,
                    });
                self.tasks.entry(task).or_default().carried = hash.zip(kept);
            }
            Event::AcceptanceEnded(acceptance) => self.acceptance = Some(acceptance),
            event => {
                if let Some(attempt) =
                    event.attempt().and_then(|number| self.attempts.get_mut(&number))
                {
                    attempt.apply(time, event);
                }
            }
        }
    }

    /// Every run, oldest first.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The latest run.
    pub fn last_run(&self) -> Option<&Run> {
        self.runs.last()
    }

    /// Every attempt, oldest first.
    pub fn attempts(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.attempts.values()
    }

    /// The attempt `loop-N`.
    pub fn attempt(&self, number: u64) -> Option<&Attempt> {
        self.attempts.get(&number)
    }

    /// The attempts with these numbers, such as a run's.
    pub fn among<'a>(&'a self, numbers: &'a [u64]) -> impl DoubleEndedIterator<Item = &'a Attempt> {
        numbers.iter().filter_map(|number| self.attempts.get(number))
    }

    /// Every attempt at a task, oldest first.
    pub fn attempts_at(&self, task: &str) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.among(self.tasks.get(task).map_or(&[], |record| &record.attempts))
    }

    /// The latest attempt at a task, unless a person has set its status since.
    pub fn latest(&self, task: &str) -> Option<&Attempt> {
        self.current(task).next_back()
    }

    /// The attempts at a task since a person last set its status.
    fn current(&self, task: &str) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.among(self.tasks.get(task).map_or(&[], |record| &record.attempts[record.forgiven..]))
    }

    /// The failures that count against a task with this content, oldest first.
    pub fn failures(&self, task: &str, hash: &str) -> Vec<&Failure> {
        let same = self.current(task).filter(|attempt| attempt.start.hash == hash);
        same.filter_map(Attempt::failure).collect()
    }

    /// Whether anything has ever happened to a task.
    pub fn knows(&self, task: &str) -> bool {
        self.tasks.contains_key(task)
    }

    /// The verify commands that a commit passed, for a task that no backlog holds.
    pub fn verified_by(&self, commit: &str) -> Option<Vec<String>> {
        let made_it = |attempt: &&Attempt| {
            attempt.landed().is_some_and(|landed| landed.commit.as_deref() == Some(commit))
        };
        let mut commands = Vec::new();
        for run in &self.attempts().find(made_it)?.commands {
            if run.step == Step::Verify && !commands.contains(&run.command) {
                commands.push(run.command.clone());
            }
        }
        Some(commands)
    }

    /// The latest block of a task. It holds only while its hash is the task's.
    pub fn block(&self, task: &str) -> Option<&Block> {
        self.tasks.get(task)?.block.as_ref()
    }

    /// Whether a task is blocked for failing, and not because an agent asked something.
    pub fn is_blocked_by_failure(&self, task: &str) -> bool {
        let attempt = self.block(task).and_then(|block| self.attempt(block.attempt?));
        attempt.is_some_and(|attempt| attempt.failure().is_some())
    }

    /// The run that a report is about, with its index. Running again with nothing left to do must
    /// not blank the night's report.
    pub fn run_to_report(&self) -> Option<(usize, &Run)> {
        let is_over = self.last_run()?.end.is_some();
        let mut runs = self.runs.iter().enumerate().rev();
        runs.clone().find(|(_, run)| is_over && !run.attempts.is_empty()).or_else(|| runs.next())
    }

    /// The attempt that finished a task, unless something has happened to the task since.
    pub fn pass(&self, task: &str) -> Option<&Attempt> {
        self.latest(task).filter(|attempt| attempt.landed().is_some())
    }

    /// What earlier attempts left for the next one at a task with this content.
    pub fn kept(&self, task: &str, hash: &str) -> Option<&Kept> {
        let ended = self.current(task).rev().filter(|attempt| attempt.outcome.is_some());
        for attempt in ended {
            match &attempt.outcome {
                _ if attempt.start.hash != hash => return None,
                Some(
                    Outcome::Held { kept, .. } | Outcome::Interrupted { kept: Some(kept), .. },
                ) => {
                    return Some(kept);
                }
                Some(Outcome::Interrupted { kept: None, .. }) => {}
                _ => return None,
            }
        }
        let (carried_for, kept) = self.tasks.get(task)?.carried.as_ref()?;
        (carried_for == hash).then_some(kept)
    }

    /// Whether work that waited for a proposal is still to be taken over, now that it is accepted.
    pub fn carries_work_of(&self, task: &str) -> bool {
        let carried = self.tasks.get(task).and_then(|record| record.carried.as_ref());
        carried.is_some_and(|(hash, _)| self.kept(task, hash).is_some())
    }

    /// The latest notes of this task's own attempts, then those of the tasks that it depends on.
    pub fn notes_for(&self, task: &Task) -> Vec<String> {
        let attempts = std::iter::once(&task.id)
            .chain(&task.depends)
            .filter_map(|id| self.attempts_at(id).rfind(|attempt| !attempt.notes_left.is_empty()));
        let notes = attempts.flat_map(|attempt| {
            attempt.notes_left.iter().map(|note| format!("task {}: {note}", attempt.start.task))
        });
        notes.take(MAX_NOTES).collect()
    }

    /// The commands of done tasks that a final pass on this branch found failing, and that no later
    /// pass has seen mended. One that is found again keeps the commit that first broke it.
    pub fn standing_faults(&self, branch: Option<&str>) -> Vec<&Fault> {
        let mut standing: Vec<&Fault> = Vec::new();
        for run in self.runs.iter().filter(|run| run.start.branch.as_deref() == branch) {
            let is_again =
                |old: &Fault, new: &Fault| old.task == new.task && new.first_bad_commit.is_none();
            let is_checked = self.has_checked_again(run);
            standing.retain(|old| match run.faults.iter().find(|new| new.task == old.task) {
                Some(new) => is_again(old, new),
                None => !is_checked || run.still_failing.contains(&old.task),
            });
            let is_new = |new: &&Fault| !standing.iter().any(|old| is_again(old, new));
            standing.extend(run.faults.iter().filter(is_new).collect::<Vec<_>>());
            let is_reverted = |fault: &Fault| {
                run.reversals
                    .iter()
                    .any(|done| done.fault.first_bad_commit == fault.first_bad_commit)
            };
            standing.retain(|fault| !is_reverted(fault));
        }
        standing
    }

    /// Not every journal records the end of a final pass, so a landing counts too, unless the run
    /// ended in a way that cuts the pass short.
    fn has_checked_again(&self, run: &Run) -> bool {
        use crate::StopReason::{Deadline, Error, Stopped};

        let had_time =
            run.end.as_ref().is_some_and(|end| !matches!(end.reason, Stopped | Error | Deadline));
        let landed = || self.among(&run.attempts).any(|attempt| attempt.landed().is_some());
        run.final_pass_ended || had_time && landed()
    }

    /// Each time that a final pass reverted this task for what it broke, oldest first.
    pub fn reversals_of(&self, task: &str) -> impl DoubleEndedIterator<Item = &Reversal> {
        self.runs
            .iter()
            .flat_map(|run| &run.reversals)
            .filter(move |reversal| reversal.task == task)
    }

    /// The latest round of acceptance.
    pub fn acceptance(&self) -> Option<&Acceptance> {
        self.acceptance.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use loopdex_backlog::Status;

    use super::*;
    use crate::testing::{attempt, failed, fold};

    #[test]
    fn failures_belong_to_the_content_and_a_retry_clears_them() {
        let interrupted = Outcome::Interrupted { reason: "limit".into(), kept: None };
        let mut events = [
            attempt(1, "a", "old", failed()),
            attempt(2, "a", "new", failed()),
            attempt(3, "a", "new", interrupted),
            attempt(4, "b", "new", failed()),
        ]
        .concat();
        assert_eq!(fold(&events).failures("a", "new").len(), 1);
        events.push(Event::Marked { task: "a".into(), status: Status::Pending });
        let history = fold(&events);
        assert_eq!((history.failures("a", "new").len(), history.attempts_at("a").count()), (0, 3));
    }

    #[test]
    fn kept_work_outlives_an_empty_interruption_but_not_a_failure_or_an_edit() {
        let cut = |kept| Outcome::Interrupted { reason: "limit".into(), kept };
        let mut events =
            [attempt(1, "a", "h", cut(Some(Kept::default()))), attempt(2, "a", "h", cut(None))]
                .concat();
        assert!(fold(&events).kept("a", "h").is_some());
        assert!(fold(&events).kept("a", "edited").is_none());
        events.extend(attempt(3, "a", "h", failed()));
        assert!(fold(&events).kept("a", "h").is_none());
    }
}
