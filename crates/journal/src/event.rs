//! The events of the journal. They are a stored format: add to them, and never change a meaning.

use std::collections::BTreeMap;

use jiff::Timestamp;
use loopdex_backlog::{Acceptance, Proposal, Status};
use serde::{Deserialize, Serialize};

use crate::{Landed, Outcome, Step, Tokens};

/// The format version that every line carries.
pub const VERSION: u32 = 1;

/// One line of the journal.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Record {
    /// The format version.
    pub version: u32,
    /// When it happened.
    pub time: Timestamp,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

impl Record {
    /// An event that happens now.
    pub fn now(event: Event) -> Self {
        Self { version: VERSION, time: Timestamp::now(), event }
    }
}

/// Something that happened. `attempt` is the N of `loop-N`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[expect(missing_docs, reason = "the fields are named after their types")]
pub enum Event {
    /// A run passed its preflight.
    RunStarted(RunStart),
    /// A task was picked.
    AttemptStarted(AttemptStart),
    /// An attempt moved on.
    StepStarted { attempt: u64, step: Step },
    /// An agent answered or failed.
    AgentCalled { attempt: u64, call: AgentCall },
    /// A command of the project ended.
    CommandRan { attempt: u64, run: CommandRun },
    /// A guard or a critic gave its verdict.
    Judged { attempt: u64, judgement: Judgement },
    /// Something that the user should know.
    Noted { attempt: Option<u64>, text: String },
    /// The branch is about to move. Recovery finishes an attempt whose commit got there.
    Landing { attempt: u64, landed: Landed },
    /// An attempt is over. `checkpoint` says whether it left one.
    AttemptEnded { attempt: u64, outcome: Outcome, checkpoint: bool },
    /// A task now waits for a person.
    Blocked(Block),
    /// A person set a task's status, which clears its failures and its block.
    Marked { task: String, status: Status },
    /// A person reverted a task's latest commit. `reason` is empty if they gave none.
    Undone { task: String, reason: String },
    /// A proposal was applied, which gave the task this content hash, unless it replaced the task.
    ProposalAccepted { task: String, kind: String, hash: Option<String>, by_run: bool },
    /// An implementer left facts for later tasks.
    NotesLeft { attempt: u64, notes: Vec<String> },
    /// The branch is being checked against the spec.
    AcceptanceStarted { round: u32 },
    /// It has been.
    AcceptanceEnded(Acceptance),
    /// An agent is at its provider's limit.
    Limited(Wait),
    /// The run has nothing to do until a limit resets.
    Waiting(Wait),
    /// No new attempt starts until `Resumed`.
    Paused,
    /// A pause or a wait is over.
    Resumed,
    /// A landed task no longer holds.
    FaultFound(Fault),
    /// The final pass has reverted the task that broke a done one, with what stood on it.
    Reverted(Reversal),
    /// A done task fails, as it did before this run. Only older journals have this.
    StillFailing {
        /// Its id.
        task: String,
    },
    /// Every done task has been checked on the tip of the run's branch.
    FinalPassEnded,
    /// The run is over.
    RunEnded(RunEnd),
    /// An event of a later release, which this one passes over.
    #[serde(other)]
    Unknown,
}

impl Event {
    /// The attempt that it belongs to.
    pub fn attempt(&self) -> Option<u64> {
        match self {
            Self::AttemptStarted(AttemptStart { attempt, .. })
            | Self::StepStarted { attempt, .. }
            | Self::AgentCalled { attempt, .. }
            | Self::CommandRan { attempt, .. }
            | Self::Judged { attempt, .. }
            | Self::NotesLeft { attempt, .. }
            | Self::Landing { attempt, .. }
            | Self::AttemptEnded { attempt, .. } => Some(*attempt),
            Self::Noted { attempt, .. } | Self::Blocked(Block { attempt, .. }) => *attempt,
            _ => None,
        }
    }
}

/// The conditions of a run, as its banner shows them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunStart {
    /// The project's folder.
    pub project: String,
    /// Where tasks land; none on a detached `HEAD`.
    pub branch: Option<String>,
    /// Whether `--branch` named it, so that it is not the checkout's.
    pub apart: bool,
    /// The agent and model of each role.
    pub agents: BTreeMap<String, String>,
    /// The `risk_mode` setting.
    pub risk_mode: String,
    /// The sandbox, in a few words.
    pub sandbox: String,
    /// Whether agents are confined at all.
    pub sandboxed: bool,
    /// How many attempts may run at once.
    pub jobs: usize,
    /// What ends the run early.
    pub caps: Caps,
    /// How many tasks it may work on.
    pub open_tasks: usize,
    /// What the preflight wants the user to know.
    pub warnings: Vec<String>,
}

/// The limits that a user set on a run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Caps {
    /// Attempts.
    pub iterations: Option<u32>,
    /// No call starts after this.
    pub deadline: Option<Timestamp>,
    /// Dollars.
    pub budget_usd: Option<f64>,
    /// Input and output tokens.
    pub budget_tokens: Option<u64>,
}

/// How an attempt began.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AttemptStart {
    /// Counts attempts over the project's life.
    pub attempt: u64,
    /// The task's id.
    pub task: String,
    /// The task's title at the time.
    pub title: String,
    /// The task's content hash at the time.
    pub hash: String,
    /// Counts this task's attempts, from 1.
    pub ordinal: u32,
    /// The job that runs it, from 0.
    pub slot: usize,
}

/// One call of an agent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentCall {
    /// The role that it played.
    pub role: String,
    /// The agent's name in the settings.
    pub agent: String,
    /// The model, unless it was the CLI's own choice.
    pub model: Option<String>,
    /// How long it took.
    pub millis: u64,
    /// The size of the prompt.
    pub prompt_bytes: u64,
    /// As the CLI reported them.
    pub tokens: Option<Tokens>,
    /// As the CLI reported it, or from the prices in the settings.
    pub cost_usd: Option<f64>,
    /// The class and message of its failure.
    pub failure: Option<String>,
    /// The evidence file with its reply.
    pub reply: Option<String>,
}

/// One run of a verify command, check or set-up command.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CommandRun {
    /// Why it was run. In `baseline` and `proof`, failing is what is hoped for.
    pub step: Step,
    /// As written.
    pub command: String,
    /// Whether the files were the candidate as it is, with nothing taken out or planted.
    pub on_candidate: bool,
    /// Whether it exited with 0.
    pub passed: bool,
    /// How it ended, in a sentence.
    pub summary: String,
    /// How long it took.
    pub millis: u64,
    /// The evidence file with its output.
    pub log: String,
}

/// The verdict of a guard, a gate or a critic.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Judgement {
    /// Who judged.
    pub step: Step,
    /// `pass`, `fail`, `blocked`, or the kind of a proposal.
    pub verdict: String,
    /// Why.
    pub reason: String,
    /// A critic's answer to each criterion.
    pub criteria: Vec<Criterion>,
    /// A critic's remarks.
    pub findings: Vec<Finding>,
}

/// A critic's answer to one criterion.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Criterion {
    /// The criterion.
    pub text: String,
    /// Whether the change meets it.
    pub met: bool,
    /// How the critic knows.
    pub why: String,
}

/// A critic's remark.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    /// In the critic's words.
    pub severity: String,
    /// The remark.
    pub text: String,
    /// The file that it is about.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u64>,
}

/// Why a task waits for a person.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Block {
    /// The task's id.
    pub task: String,
    /// The block lapses once the task's content hash is another.
    pub hash: String,
    /// The agent's question, or the last failure.
    pub reason: String,
    /// The attempt that led to it.
    pub attempt: Option<u64>,
    /// What the agent asks for.
    pub proposal: Option<Proposal>,
}

/// An agent that cannot be called for now.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wait {
    /// The agent's name.
    pub agent: String,
    /// When it is worth calling again, if that is known.
    pub until: Option<Timestamp>,
    /// What its provider said.
    pub reason: String,
}

/// A verify command of a done task that fails on the branch.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fault {
    /// The task whose command it is.
    pub task: String,
    /// The command.
    pub command: String,
    /// The first commit on which it fails.
    pub first_bad_commit: Option<String>,
    /// The task that made that commit.
    pub first_bad_task: Option<String>,
    /// The lines of its output that matter.
    pub excerpt: String,
}

/// Commits of loopdex's own that it has reverted, since one of them broke a done task.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reversal {
    /// The task whose commit did it.
    pub task: String,
    /// The later tasks that needed it, and are open again too.
    pub dependents: Vec<String>,
    /// What it broke.
    pub fault: Fault,
}

/// Why a run ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    /// What was asked for is done.
    #[default]
    Done,
    /// What is left needs a person.
    Blocked,
    /// The cap on attempts was reached.
    Iterations,
    /// The time was up.
    Deadline,
    /// The money or the tokens were spent.
    Budget,
    /// A provider's limit or lasting outage.
    Limit,
    /// An agent needs a login or payment.
    Login,
    /// The user stopped it.
    Stopped,
    /// It could not go on.
    Error,
}

/// How a run ended.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunEnd {
    /// The kind of reason.
    pub reason: StopReason,
    /// The reason in a sentence, with the remedy if there is one.
    pub message: String,
    /// When a limit resets.
    pub resume_at: Option<Timestamp>,
    /// The exit code of the run.
    pub exit: u8,
}
