//! A job's line to the coordinator. All that it knows of the run, or does to it, is a message.

use std::path::PathBuf;
use std::sync::mpsc::{Sender, SyncSender, sync_channel};
use std::time::Duration;

use loopdex_backlog::Task;
use loopdex_git::{Oid, Patch};
use loopdex_journal::{Event, Landed, Spend, Wait};
use loopdex_verify::{CommandResult, Obstacle};

use crate::Result;
use crate::halt::{Flow, Halt, Stop};
use crate::rules::providers::Standing;
use crate::rules::regression::DoneTask;

/// Where the answer to a request goes.
pub(crate) struct Reply<T>(SyncSender<T>);

impl<T> Reply<T> {
    pub(crate) fn answer(self, answer: T) {
        let _ = self.0.send(answer);
    }
}

/// New content for loopdex's own files in a commit.
pub(crate) type Overlay = Vec<(PathBuf, Vec<u8>)>;

pub(crate) enum Request {
    Store(Store),
    Share(Share),
    Decide(Decide),
}

/// Requests about the journal, the evidence and the backlog.
pub(crate) enum Store {
    Record(Box<Event>, Reply<Result<()>>),
    Evidence { attempt: u64, name: String, text: String, reply: Reply<Result<()>> },
    Progress(Box<Task>, Reply<String>),
    WorkOf(String, Reply<Vec<(String, String)>>),
    UncommittedPasses(Reply<Vec<Patch>>),
}

/// Requests about what the jobs share for the length of a run.
pub(crate) enum Share {
    Activity {
        attempt: u64,
        line: String,
    },
    Recall {
        code: Oid,
        commands: Vec<String>,
        reply: Reply<Option<Vec<CommandResult>>>,
    },
    Remember {
        code: Oid,
        results: Vec<CommandResult>,
    },
    Standing(String, Reply<Standing>),
    Limited(Wait, Reply<Wait>),
    Answered(String),
    Spend(Spend, Reply<Spend>),
    Knows(Fact, Reply<bool>),
    /// The answer is whether it is news.
    Learn(Fact, Reply<bool>),
    LongestRun(String, Reply<Option<Duration>>),
    Take(Scarce, Reply<()>),
    Return(Scarce),
}

/// Something that one job has found out, and that holds for the rest of the run.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Fact {
    /// The user has said yes to this command.
    Approved(String),
    /// A whole attempt did not clear this away.
    Obstacle(Obstacle),
    /// The user has been told that this inferred check tells nothing.
    DroppedCheck(String),
    TooSlowCheck(String),
    /// This experiment or notice, which a run needs once, has been had.
    Tried(&'static str),
}

/// What only so many jobs may have at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Scarce {
    /// The right to run one of the project's commands.
    Command,
    /// The user's attention.
    Question,
}

/// Messages that bear on what the run does next. Each is from the job with this slot.
pub(crate) enum Decide {
    DoneTasks(Reply<Vec<Task>>),
    Join { slot: usize, work: Patch, reply: Reply<Vec<(Task, Patch)>> },
    AwaitTurn { slot: usize, passes: bool, reply: Reply<Turn> },
    BeginLanding { slot: usize, reply: Reply<Flow<Overlay>> },
    Landed { slot: usize, landed: Landed, reply: Reply<Result<()>> },
    Leave { slot: usize },
    NextDoneTask { slot: usize, reply: Reply<Option<DoneTask>> },
    Ended { slot: usize },
}

/// What a job that waits in the queue is told.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Turn {
    /// Nothing is ahead of it any more.
    First,
    /// The work ahead of it is not what it was checked on.
    Restack,
}

/// Tells the coordinator of the job's end when it is dropped, however the job ends.
pub(crate) struct Link {
    slot: usize,
    sender: Sender<Request>,
}

/// Gives back what is scarce when it is dropped.
pub(crate) struct Loan<'a>(&'a Link, Scarce);

impl Drop for Link {
    fn drop(&mut self) {
        self.tell(Request::Decide(Decide::Ended { slot: self.slot }));
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.0.tell(Request::Share(Share::Return(self.1)));
    }
}

impl Link {
    pub(crate) fn new(slot: usize, sender: Sender<Request>) -> Self {
        Self { slot, sender }
    }

    fn tell(&self, request: Request) {
        let _ = self.sender.send(request);
    }

    /// None if the listener has no use for such a request, as an audit has none for the journal's.
    fn ask<T>(&self, request: impl FnOnce(Reply<T>) -> Request) -> Option<T> {
        let (reply, answer) = sync_channel(1);
        self.tell(request(Reply(reply)));
        answer.recv().ok()
    }

    fn store<T>(&self, request: impl FnOnce(Reply<T>) -> Store) -> Option<T> {
        self.ask(|reply| Request::Store(request(reply)))
    }

    fn share<T>(&self, request: impl FnOnce(Reply<T>) -> Share) -> Option<T> {
        self.ask(|reply| Request::Share(request(reply)))
    }

    /// Asks the coordinator for a decision. No answer halts the job, so nothing lands unasked.
    fn decide<T>(&self, request: impl FnOnce(usize, Reply<T>) -> Decide) -> Flow<T> {
        let answer = self.ask(|reply| Request::Decide(request(self.slot, reply)));
        answer.ok_or_else(|| Halt::Stop(Stop::cancelled()))
    }

    pub(crate) fn record(&self, event: Event) -> Result<()> {
        self.store(|reply| Store::Record(event.into(), reply)).unwrap_or(Ok(()))
    }

    pub(crate) fn write_evidence(&self, attempt: u64, name: &str, text: &str) -> Result<()> {
        let (name, text) = (name.into(), text.into());
        self.store(|reply| Store::Evidence { attempt, name, text, reply }).unwrap_or(Ok(()))
    }

    /// Recent attempts in a few words.
    pub(crate) fn progress_around(&self, task: &Task) -> String {
        self.store(|reply| Store::Progress(Box::new(task.clone()), reply)).unwrap_or_default()
    }

    /// A done task's findings and diff, as names and texts.
    pub(crate) fn work_of(&self, id: &str) -> Vec<(String, String)> {
        self.store(|reply| Store::WorkOf(id.into(), reply)).unwrap_or_default()
    }

    /// The work that `--no-commit` has left in the checkout.
    pub(crate) fn uncommitted_passes(&self) -> Vec<Patch> {
        self.store(Store::UncommittedPasses).unwrap_or_default()
    }

    pub(crate) fn activity(&self, attempt: u64, line: String) {
        self.tell(Request::Share(Share::Activity { attempt, line }));
    }

    pub(crate) fn recall(&self, code: Oid, commands: &[String]) -> Option<Vec<CommandResult>> {
        self.share(|reply| Share::Recall { code, commands: commands.into(), reply })?
    }

    pub(crate) fn remember(&self, code: Oid, results: &[CommandResult]) {
        self.tell(Request::Share(Share::Remember { code, results: results.into() }));
    }

    pub(crate) fn standing(&self, agent: &str) -> Standing {
        self.share(|reply| Share::Standing(agent.into(), reply)).unwrap_or(Standing::Limited)
    }

    /// Reports a refused call, and records how long it will be waited out.
    pub(crate) fn limited(&self, wait: Wait) -> Result<()> {
        let wait = self.share(|reply| Share::Limited(wait, reply));
        wait.map_or(Ok(()), |wait| self.record(Event::Limited(wait)))
    }

    pub(crate) fn knows(&self, fact: Fact) -> bool {
        self.share(|reply| Share::Knows(fact, reply)).unwrap_or(false)
    }

    /// Returns whether it is news.
    pub(crate) fn learn(&self, fact: Fact) -> bool {
        self.share(|reply| Share::Learn(fact, reply)).unwrap_or(false)
    }

    /// The longest that the command has taken to get through its work in this run.
    pub(crate) fn longest_run(&self, command: &str) -> Option<Duration> {
        self.share(|reply| Share::LongestRun(command.into(), reply))?
    }

    pub(crate) fn answered(&self, agent: &str) {
        self.tell(Request::Share(Share::Answered(agent.into())));
    }

    /// Adds to what the run has spent, and returns the sum.
    pub(crate) fn spend(&self, more: Spend) -> Spend {
        self.share(|reply| Share::Spend(more, reply)).unwrap_or_default()
    }

    /// Waits until it is to be had.
    pub(crate) fn borrow(&self, scarce: Scarce) -> Loan<'_> {
        self.share(|reply| Share::Take(scarce, reply));
        Loan(self, scarce)
    }

    /// The tasks that are done, or landing this moment.
    pub(crate) fn done_tasks(&self) -> Flow<Vec<Task>> {
        self.decide(|_, reply| Decide::DoneTasks(reply))
    }

    /// Takes a place in the queue, or keeps the one it has. Returns the work to be checked on.
    pub(crate) fn join(&self, work: &Patch) -> Flow<Vec<(Task, Patch)>> {
        self.decide(|slot, reply| Decide::Join { slot, work: work.clone(), reply })
    }

    /// `passes` says whether the work passed on top of what `join` returned.
    pub(crate) fn await_turn(&self, passes: bool) -> Flow<Turn> {
        self.decide(|slot, reply| Decide::AwaitTurn { slot, passes, reply })
    }

    /// Asks whether the task is still wanted, and for the backlog that its commit is to hold.
    pub(crate) fn begin_landing(&self) -> Flow<Overlay> {
        self.decide(|slot, reply| Decide::BeginLanding { slot, reply })?
    }

    /// Has the task marked done, and lets the next one land.
    pub(crate) fn landed(&self, landed: &Landed) -> Flow {
        Ok(self.decide(|slot, reply| Decide::Landed { slot, landed: landed.clone(), reply })??)
    }

    pub(crate) fn leave_queue(&self) {
        self.tell(Request::Decide(Decide::Leave { slot: self.slot }));
    }

    /// Takes the next task of the final pass, which also reports the previous one as checked.
    pub(crate) fn next_done_task(&self) -> Flow<Option<DoneTask>> {
        self.decide(|slot, reply| Decide::NextDoneTask { slot, reply })
    }
}
