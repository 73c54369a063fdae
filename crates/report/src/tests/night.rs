//! Builds a journal and a backlog for the tests.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use loopdex_backlog::{Proposal, Status, Task};
use loopdex_journal::{
    AgentCall, AttemptStart, Block, Event, Failure, Fault, Finding, History, Judgement, Kept,
    Landed, Outcome, Overview, Proof, Record, RunEnd, RunStart, Size, Step, StopReason, Tokens,
    VERSION,
};

use crate::Report;

const START: i64 = 1_767_308_400;

#[derive(Default)]
pub(super) struct Night {
    pub(super) tasks: Vec<Task>,
    history: History,
    events: i64,
    attempts: u64,
}

impl Night {
    pub(super) fn event(&mut self, event: Event) {
        let time = Timestamp::from_second(START + self.events * 40).unwrap();
        self.events += 1;
        self.history.apply(Record { version: VERSION, time, event });
    }

    pub(super) fn start(&mut self) {
        self.event(Event::RunStarted(RunStart {
            branch: Some("nightly".into()),
            agents: [("implementer".into(), "claude".into()), ("critic".into(), "codex".into())]
                .into(),
            risk_mode: "unattended".into(),
            sandbox: "off".into(),
            jobs: 1,
            ..RunStart::default()
        }));
    }

    pub(super) fn end(&mut self, reason: StopReason, message: &str) {
        let resume_at =
            Timestamp::from_second(START + 28_800).ok().filter(|_| reason == StopReason::Limit);
        self.event(Event::RunEnded(RunEnd { reason, message: message.into(), resume_at, exit: 1 }));
    }

    pub(super) fn task(&mut self, id: &str, title: &str, status: Status, depends: &[&str]) {
        let depends = depends.iter().map(|id| (*id).to_owned()).collect();
        self.tasks.push(Task {
            id: id.into(),
            title: title.into(),
            status,
            depends,
            ..Task::default()
        });
    }

    /// An attempt at the latest task, which blocks it if `block` gives a reason.
    pub(super) fn attempt(&mut self, outcome: Outcome, critic: &str, block: Option<&str>) {
        let latest = self.tasks.last().unwrap();
        let (task, title, hash) = (latest.id.clone(), latest.title.clone(), latest.content_hash());
        self.attempts += 1;
        let attempt = self.attempts;
        let start = AttemptStart {
            attempt,
            task: task.clone(),
            title,
            hash: hash.clone(),
            ordinal: 1,
            slot: 0,
        };
        self.event(Event::AttemptStarted(start));
        let call = |role: &str, cost_usd| AgentCall {
            role: role.into(),
            millis: 30_000,
            prompt_bytes: 3_400,
            tokens: Some(Tokens { input: 41_000, cached: 30_000, output: 1_500 }),
            cost_usd,
            ..AgentCall::default()
        };
        self.event(Event::AgentCalled { attempt, call: call("implementer", Some(0.31)) });
        if !critic.is_empty() {
            self.event(Event::AgentCalled { attempt, call: call("critic", None) });
            let finding = Finding {
                severity: "low".into(),
                text: "A long function".into(),
                file: Some("src/a.rs".into()),
                line: Some(7),
            };
            let findings = (attempt == 1).then_some(finding).into_iter().collect();
            let judgement = Judgement {
                step: Step::Critic,
                reason: critic.into(),
                findings,
                ..Judgement::default()
            };
            self.event(Event::Judged { attempt, judgement });
        }
        let proposal = match &outcome {
            Outcome::Parked { proposal, .. } => proposal.clone(),
            _ => None,
        };
        let checkpoint = !matches!(outcome, Outcome::Parked { .. });
        self.event(Event::AttemptEnded { attempt, outcome, checkpoint });
        if let Some(reason) = block.map(str::to_owned) {
            self.event(Event::Blocked(Block {
                task,
                hash,
                reason,
                attempt: Some(attempt),
                proposal,
            }));
        }
    }

    pub(super) fn report(&self, running: bool) -> Report {
        let overview = Overview::new(&self.tasks, &self.history, running);
        let mut report = Report::new(&overview, &self.history);
        report.zone = TimeZone::UTC;
        report
    }
}

pub(super) fn passed(flag: Option<&str>) -> Outcome {
    Outcome::Passed(Landed {
        needs_no_proof: false,
        probes: None,
        base: None,
        tree: None,
        commit: Some("c0ffee12".repeat(5)),
        proof: if flag.is_some() { Proof::Unproven } else { Proof::Proven },
        unproven_because: flag.map(|_| "verify passed before the change".into()),
        size: Size { files: 2, added: 31, removed: 4 },
        flags: flag.map(str::to_owned).into_iter().collect(),
        elsewhere: None,
        before_use: Vec::new(),
    })
}

pub(super) fn failed(reason: &str, excerpt: &str) -> Outcome {
    Outcome::Failed(Failure {
        reason: reason.into(),
        excerpt: Some(excerpt.into()),
        ..Failure::default()
    })
}

/// A run in which one of everything happens.
pub(super) fn eventful() -> Night {
    let mut night = Night::default();
    night.start();
    night.task("1", "Parse the settings", Status::Done, &[]);
    night.attempt(passed(None), "Both criteria are met.", None);
    night.task("2", "Speed up `list`", Status::Done, &["1"]);
    night.attempt(passed(Some("An assertion is gone from `tests/list.rs`")), "Sound.", None);
    night.task("3 a", "Reject empty names", Status::Pending, &[]);
    let failure = failed("`make cli` exited with 2", "test blank ... FAILED\n  left: 0\n right: 1");
    night.attempt(failure, "", Some("Two attempts failed alike: `make cli` exited with 2"));
    night.task("4", "Document names", Status::Pending, &["3 a"]);
    night.task("5", "Release", Status::Pending, &["4", "9"]);
    night.task("6", "Add an index", Status::Pending, &[]);
    let proposal = Some(Proposal::ScopeExpand { files: vec!["db/schema.sql".into()] });
    let reason = "The index belongs in the schema.";
    night.attempt(
        Outcome::Parked { reason: reason.into(), proposal, kept: None },
        "",
        Some(reason),
    );
    night.task("7", "Rename a flag", Status::Pending, &[]);
    let reason = "Your edits to `src/cli.rs` are in the way. Commit or stash them.".into();
    night.attempt(
        Outcome::Held { reason, kept: Kept { tree: Some("7ree".into()), ..Kept::default() } },
        "",
        None,
    );
    night.task("8", "Export as CSV", Status::Pending, &[]);
    let kept = Some(Kept::default());
    night.attempt(Outcome::Interrupted { reason: "codex is at its limit".into(), kept }, "", None);
    night.task("9", "Write a changelog", Status::Skipped, &[]);
    night.task("10", "Try colours", Status::Draft, &[]);
    night.event(Event::Noted {
        attempt: Some(6),
        text: "A change to a git hook was undone.".into(),
    });
    night.event(Event::FaultFound(Fault {
        task: "1".into(),
        command: "make settings".into(),
        first_bad_commit: Some("c0ffee12".repeat(5)),
        first_bad_task: Some("2".into()),
        excerpt: "error: no field `order`".into(),
    }));
    night.end(StopReason::Limit, "codex is at its usage limit.");
    night
}
