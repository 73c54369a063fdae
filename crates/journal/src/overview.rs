//! The backlog and the journal side by side: where each task stands.

use std::collections::HashMap;

use loopdex_backlog::{Acceptance, Proposal, Requirement, Standing, Status, Task};
use serde::Serialize;

use crate::{Asked, Attempt, AttemptStart, Block, History, Landed, Probes, Proof, StopReason};

/// The state of a project. Its JSON is `status --json`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Overview {
    /// The format version.
    pub version: u32,
    /// Whether a run is alive.
    pub running: bool,
    /// What the run is doing.
    pub phase: Phase,
    /// Why the latest run ended; none before any run, and during one.
    pub stop_reason: Option<StopReason>,
    /// None without a spec.
    pub acceptance: Option<AcceptanceView>,
    /// Every task, in file order.
    pub tasks: Vec<TaskView>,
}

/// What the project's run is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// There is none.
    Idle,
    /// It is in its preflight.
    Starting,
    /// It works on tasks.
    Running,
    /// The acceptor is at work.
    Accepting,
    /// It sits out a limit.
    Waiting,
    /// It pauses once its attempts have ended.
    Pausing,
    /// It waits for `resume`.
    Paused,
    /// It stops once its attempts have ended.
    Stopping,
    /// It gives its attempts up, and stops.
    RollingBack,
}

impl Phase {
    /// That of a live run.
    pub fn of(history: &History, asked: Option<Asked>) -> Self {
        match (history.last_run().filter(|run| run.end.is_none()), asked) {
            (_, Some(Asked::StopNow)) => Self::RollingBack,
            (_, Some(Asked::Stop)) => Self::Stopping,
            (Some(run), _) if run.paused => Self::Paused,
            (_, Some(Asked::Pause)) => Self::Pausing,
            (None, _) => Self::Starting,
            (Some(run), _) if run.waiting.is_some() => Self::Waiting,
            (Some(run), _) if run.accepting.is_some() => Self::Accepting,
            (Some(_), _) => Self::Running,
        }
    }
}

/// How the branch stands against the spec.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct AcceptanceView {
    /// The outcome for the present code and spec.
    pub state: AcceptanceState,
    /// How many rounds the project has had.
    pub rounds: u32,
    /// What the last round found, unless that is out of date.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<Requirement>,
}

/// Whether the work meets the spec.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AcceptanceState {
    /// No round has seen this code with this spec.
    Pending,
    /// Commands show requirements to be met, and nothing serious is in doubt.
    Accepted,
    /// No command shows a fault, but none settles a serious finding, or none shows anything met.
    Unconfirmed,
    /// A command shows a fault.
    Rejected,
}

impl AcceptanceView {
    /// `hash` is that of the present code and spec.
    pub fn new(rounds: &[Acceptance], hash: &str) -> Self {
        let same = rounds.iter().filter(|round| round.hash == hash);
        let current = same.max_by_key(|round| round.round);
        let has = |wanted| {
            current
                .iter()
                .flat_map(|round| &round.requirements)
                .any(|found| found.standing == wanted)
        };
        let state = match current {
            None => AcceptanceState::Pending,
            _ if has(Standing::Unmet) => AcceptanceState::Rejected,
            _ if has(Standing::Unconfirmed) || !has(Standing::Met) => AcceptanceState::Unconfirmed,
            _ => AcceptanceState::Accepted,
        };
        Self {
            state,
            rounds: rounds.iter().map(|round| round.round).max().unwrap_or(0),
            requirements: current.map(|round| round.requirements.clone()).unwrap_or_default(),
        }
    }
}

/// Where one task stands.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct TaskView {
    /// Its id.
    pub id: String,
    /// Its title.
    pub title: String,
    /// The file's status, or the journal's block.
    pub status: Status,
    /// Failed attempts at its present content.
    pub failures: usize,
    /// The commit that finished it.
    pub commit: Option<String>,
    /// Whether that commit is proven.
    pub proof: Option<Proof>,
    /// How many planted faults its tests were tried with, and caught.
    pub probes: Option<Probes>,
    /// Every reason to read that commit before merging it.
    pub concerns: Vec<String>,
    /// How often that commit's work was sent back before it passed.
    pub repairs: usize,
    /// Why it is blocked, or why its latest attempt did not land.
    pub reason: Option<String>,
    /// Its dependencies that are not done.
    pub waiting_on: Vec<String>,
    /// All its dependencies.
    pub depends: Vec<String>,
    /// The N of its latest `loop-N`.
    pub attempt: Option<u64>,
    /// The step that a live attempt is in.
    pub step: Option<&'static str>,
    /// What an agent asks for.
    pub proposal: Option<Proposal>,
}

/// How many tasks have each status.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[expect(missing_docs, reason = "one field for each status")]
pub struct Counts {
    pub draft: usize,
    pub pending: usize,
    pub done: usize,
    pub blocked: usize,
    pub skipped: usize,
}

/// A task's status once the journal has had its say.
pub fn status_of(task: &Task, history: &History) -> Status {
    match task.effective_status() {
        Status::Pending if live_block(task, history).is_some() => Status::Blocked,
        Status::Pending if passed_elsewhere(task, history) => Status::Done,
        status => status,
    }
}

fn live_block<'a>(task: &Task, history: &'a History) -> Option<&'a Block> {
    history.block(&task.id).filter(|block| block.hash == task.content_hash())
}

fn passed_elsewhere(task: &Task, history: &History) -> bool {
    history.pass(&task.id).is_some_and(|attempt| {
        attempt.landed().is_some_and(|landed| landed.elsewhere.is_some())
            && attempt.start.hash == task.content_hash()
    })
}

impl TaskView {
    /// A task that no backlog holds, as its latest attempt tells of it.
    pub fn of_goal(latest: &Attempt, history: &History, running: bool) -> Self {
        let AttemptStart { task: id, title, hash, .. } = &latest.start;
        let (landed, block) = (history.pass(id).and_then(Attempt::landed), history.block(id));
        let status = match (landed, block) {
            (Some(_), _) => Status::Done,
            (_, Some(_)) => Status::Blocked,
            _ => Status::Pending,
        };
        let task = Task { id: id.clone(), title: title.clone(), ..Task::default() };
        let view = view(&task, history, &HashMap::from([(id.as_str(), status)]), running);
        Self {
            failures: history.failures(id, hash).len(),
            reason: block.map(|block| block.reason.clone()).or(view.reason.clone()),
            ..view
        }
    }
}

impl Overview {
    /// Sets the tasks beside the history.
    pub fn new(tasks: &[Task], history: &History, running: bool) -> Self {
        let statuses: HashMap<&str, Status> =
            tasks.iter().map(|task| (task.id.as_str(), status_of(task, history))).collect();
        let stop_reason = history.last_run().filter(|_| !running).map(|run| {
            // A run with no end was killed.
            run.end.as_ref().map_or(StopReason::Stopped, |end| end.reason)
        });
        let tasks = tasks.iter().map(|task| view(task, history, &statuses, running)).collect();
        let phase = if running { Phase::of(history, None) } else { Phase::Idle };
        Self { version: 1, running, phase, stop_reason, acceptance: None, tasks }
    }

    /// The task with this id.
    pub fn task(&self, id: &str) -> Option<&TaskView> {
        self.tasks.iter().find(|task| task.id == id)
    }

    /// How many tasks have each status.
    pub fn counts(&self) -> Counts {
        let count = |status| self.tasks.iter().filter(|task| task.status == status).count();
        Counts {
            draft: count(Status::Draft),
            pending: count(Status::Pending),
            done: count(Status::Done),
            blocked: count(Status::Blocked),
            skipped: count(Status::Skipped),
        }
    }
}

fn view(task: &Task, history: &History, all: &HashMap<&str, Status>, running: bool) -> TaskView {
    let status = all.get(task.id.as_str()).copied().unwrap_or_default();
    let latest = history.attempts_at(&task.id).next_back();
    let live = latest.filter(|attempt| running && attempt.outcome.is_none());
    let landed = history.pass(&task.id).and_then(Attempt::landed);
    let landed = landed.filter(|_| status == Status::Done);
    let block = live_block(task, history).filter(|_| status == Status::Blocked);
    let reason = match status {
        Status::Blocked => Some(
            (block.map(|block| block.reason.as_str()))
                .or(task.blocked.as_ref().map(|record| record.reason.as_str()))
                .unwrap_or("marked `blocked` in the backlog"),
        ),
        Status::Pending => latest.and_then(|attempt| attempt.outcome.as_ref()?.reason()),
        Status::Done => landed.and_then(|landed| landed.elsewhere.as_deref()),
        Status::Draft | Status::Skipped => None,
    };
    let open = !status.is_finished();
    let unmet = |id: &&String| open && all.get(id.as_str()) != Some(&Status::Done);
    // Hashing is the costly part, so tasks that never failed are spared it.
    let failure = history.attempts_at(&task.id).find_map(Attempt::failure);
    let failures = failure.map_or(0, |_| history.failures(&task.id, &task.content_hash()).len());
    TaskView {
        id: task.id.clone(),
        title: task.title.clone(),
        status,
        failures,
        commit: landed.and_then(|landed| landed.commit.clone()),
        proof: landed.map(|landed| landed.proof),
        probes: landed
            .and_then(|landed| landed.probes.clone())
            .map(|probes| Probes { survivors: Vec::new(), ..probes }),
        concerns: landed.map(Landed::concerns).unwrap_or_default(),
        repairs: landed.and(history.pass(&task.id)).map_or(0, |pass| pass.rejections().count()),
        reason: reason.map(str::to_owned),
        waiting_on: task.depends.iter().filter(unmet).cloned().collect(),
        depends: task.depends.clone(),
        attempt: latest.map(Attempt::number),
        step: live.map(|attempt| attempt.step().name()),
        proposal: block.and_then(|block| block.proposal.clone()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{attempt, fold};
    use crate::{Event, Outcome};

    fn task(id: &str) -> Task {
        Task { id: id.into(), title: "A title".into(), ..Task::default() }
    }

    #[test]
    fn editing_a_blocked_task_frees_it_and_its_dependents_say_what_they_wait_on() {
        let mut tasks = [task("a"), Task { depends: vec!["a".into()], ..task("b") }];
        let block = Block { task: "a".into(), hash: tasks[0].content_hash(), ..Block::default() };
        let history = fold(&[Event::Blocked(block)]);
        let overview = Overview::new(&tasks, &history, false);
        assert_eq!(overview.tasks[0].status, Status::Blocked);
        assert_eq!(overview.tasks[1].waiting_on, ["a"]);
        tasks[0].notes = "Use the second option.".into();
        assert_eq!(status_of(&tasks[0], &history), Status::Pending);
    }

    #[test]
    fn the_file_says_what_is_done_so_a_revert_reopens_a_task() {
        let reverted = task("a");
        let landed = Landed { commit: Some("c0ffee".into()), ..Landed::default() };
        let history = fold(&attempt(1, "a", &reverted.content_hash(), Outcome::Passed(landed)));
        let view = &Overview::new(&[reverted], &history, false).tasks[0];
        assert_eq!((view.status, &view.commit, view.proof), (Status::Pending, &None, None));
    }
}
