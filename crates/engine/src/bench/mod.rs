//! A workspace held at a snapshot, where agents and commands run one step at a time.
//!
//! Between steps the files always equal a known tree. Each step ends by undoing what it did beyond
//! its remit, so the next one starts from facts.

mod agents;
mod commands;
pub(crate) mod results;
mod setup;
mod slot;

use std::collections::HashSet;
use std::path::Path;

use loopdex_git::{Candidate, Oid, RolledBack, Snapshot};
use loopdex_journal::{Event, Evidence, Step};
use loopdex_process::{Access, Kind};

pub(crate) use self::agents::{Reply, Turn};
pub(crate) use self::commands::Ran;
pub(crate) use self::setup::mark_setup_due;
pub(crate) use self::slot::Slot;
use crate::Result;
use crate::error::some_of;
use crate::halt::{Flow, Halt, Rejection, Stop};
use crate::ledger::Suspect;
use crate::session::Session;

/// The checkpoint number of work outside any attempt: checks at the start, the final pass.
pub(crate) const NO_ATTEMPT: u64 = 0;

pub(crate) struct Bench<'s, 'a> {
    pub(crate) session: &'s Session<'a>,
    pub(crate) slot: &'s mut Slot,
    pub(crate) snapshot: Snapshot,
    /// What the files equal.
    pub(crate) tree: Oid,
    pub(crate) step: Step,
    /// What the critic and the report are told of, besides the diff.
    pub(crate) flags: Vec<String>,
    /// Files whose changes were dropped, and that the user has been told of.
    dropped: HashSet<String>,
    attempt: Option<u64>,
    /// Numbers the evidence files, so that they list in the order of the steps.
    files_written: usize,
}

impl<'s, 'a> Bench<'s, 'a> {
    pub(crate) fn open(
        session: &'s Session<'a>,
        slot: &'s mut Slot,
        attempt: Option<u64>,
    ) -> Result<Self> {
        // Uncommitted passes pile up in a worktree, which must then stay where it is.
        let stay = !session.settings.commit;
        let snapshot = slot.workspace.snapshot(attempt.unwrap_or(NO_ATTEMPT), stay)?;
        Ok(Self {
            session,
            slot,
            tree: snapshot.tree.clone(),
            snapshot,
            step: Step::Snapshot,
            flags: Vec::new(),
            dropped: HashSet::new(),
            attempt,
            files_written: 0,
        })
    }

    /// Does something outside any attempt, and leaves the workspace as it was.
    pub(crate) fn borrow<T>(
        session: &'s Session<'a>,
        slot: &'s mut Slot,
        work: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        let mut bench = Self::open(session, slot, None)?;
        let result = work(&mut bench);
        if bench.only_reads() {
            bench.slot.workspace.keep(&bench.snapshot)?;
            return result;
        }
        let rolled_back = bench.roll_back()?;
        if rolled_back.checkpoint && !rolled_back.paths.is_empty() {
            bench.note(format!(
                "set aside {}; `loopdex restore loop-{NO_ATTEMPT}` brings them back",
                some_of(&rolled_back.paths)
            ))?;
        }
        result
    }

    /// Whether a backlog is being drafted, by agents that provably cannot write. Then every change
    /// is the user's, and stays.
    fn only_reads(&self) -> bool {
        let is_walled = self.session.tools.sandbox().keeps_read_only(self.slot.workspace.root());
        self.attempt.is_none() && self.step == Step::Planner && is_walled
    }

    pub(crate) fn number(&self) -> u64 {
        self.attempt.unwrap_or(NO_ATTEMPT)
    }

    pub(crate) fn enter(&mut self, step: Step) -> Flow {
        self.check_cancelled()?;
        self.step = step;
        Ok(self.record(|attempt| Event::StepStarted { attempt, step })?)
    }

    pub(crate) fn check_cancelled(&self) -> Flow {
        if self.session.cancel.is_cancelled() { Err(Halt::Stop(Stop::cancelled())) } else { Ok(()) }
    }

    /// Records an event of the attempt, if there is one.
    pub(crate) fn record(&self, event: impl FnOnce(u64) -> Event) -> Result<()> {
        self.attempt.map_or(Ok(()), |attempt| self.session.record(event(attempt)))
    }

    pub(crate) fn note(&self, text: impl Into<String>) -> Result<()> {
        self.session.ledger.lock().note(self.attempt, text)
    }

    pub(crate) fn flag(&mut self, text: String) -> Result<()> {
        if self.flags.contains(&text) {
            return Ok(());
        }
        self.flags.push(text.clone());
        self.note(text)
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> Result<()> {
        Ok(self.session.ledger.lock().journal.write_evidence(self.number(), name, text)?)
    }

    /// The path of an evidence file, as seen from the folder where agents start.
    pub(crate) fn evidence_path(&self, name: &str) -> String {
        if self.session.in_worktrees() {
            self.session
                .project
                .layout()
                .evidence(self.number())
                .path()
                .join(name)
                .display()
                .to_string()
        } else {
            format!("{}/{name}", Evidence::relative(self.number()))
        }
    }

    fn next_file(&mut self, what: &str) -> String {
        self.files_written += 1;
        format!("{:02}-{what}", self.files_written)
    }

    /// Takes the files as they are for the candidate.
    pub(crate) fn freeze(&mut self) -> Result<Candidate> {
        let candidate = self.slot.workspace.freeze(&self.snapshot)?;
        self.tree = candidate.tree.clone();
        Ok(candidate)
    }

    /// Makes the files equal a tree, and returns those that differed.
    pub(crate) fn show(&mut self, tree: &Oid) -> Result<Vec<String>> {
        let differed = self.slot.workspace.materialize(&self.snapshot, tree)?;
        self.tree = tree.clone();
        Ok(differed)
    }

    /// Drops what a step left behind, and returns it. The checkpoint keeps a copy.
    pub(crate) fn tidy(&mut self) -> Result<Vec<String>> {
        self.show(&self.tree.clone())
    }

    pub(crate) fn roll_back(&mut self) -> Result<RolledBack> {
        self.slot.workspace.undo_tampering()?;
        let rolled_back = self.slot.workspace.rollback(&self.snapshot)?;
        self.slot.after_rollback(&rolled_back)?;
        self.tree = self.snapshot.tree.clone();
        Ok(rolled_back)
    }

    /// Follows every child: undoes changes to git's hooks and settings, and to loopdex's own files.
    pub(crate) fn settle(&mut self, could_write: bool) -> Flow {
        let undone = self.slot.workspace.undo_tampering()?;
        if !undone.is_empty() {
            let step = self.step.name();
            self.flag(format!(
                "undid changes to git's own files at the {step} step, and saved them in {}: {}",
                self.session
                    .project
                    .relative(&self.session.project.layout().vault().join("undone")),
                some_of(&undone)
            ))?;
        }
        let (session, suspect) = (self.session, self.suspect(could_write));
        let mut committed = |path: &Path, bytes: &[u8]| {
            let mut stored = || {
                let tip = self.slot.workspace.moved(&self.snapshot).ok()??;
                let tree = session.repo.tree_of(&tip).ok()?;
                session.repo.read(&tree, &session.project.relative(path)).ok()?
            };
            stored().is_some_and(|stored| stored == bytes)
        };
        let mut ledger = session.ledger.lock();
        ledger.review_edits(suspect, &mut committed)?;
        let tampered = ledger.take_tampered();
        if tampered.is_empty() {
            return Ok(());
        }
        let reason = format!(
            "loopdex's own files were changed, and are back as they were: {}",
            some_of(&tampered)
        );
        let hint =
            "no task may change them; to steer a run, use `loopdex task`, or `loopdex pause` first";
        Err(Rejection::fatal(self.step, reason).hint(hint.to_owned()).into())
    }

    fn suspect(&self, could_write: bool) -> Suspect {
        let session = self.session;
        let is_walled = session.tools.sandbox().keeps_read_only(session.repo.root());
        if is_walled && !could_write { Suspect::User } else { session.suspect() }
    }

    pub(crate) fn access(&self, kind: Kind) -> Access {
        let session = self.session;
        let mut read_only = session.repo.git_dirs();
        read_only.push(session.project.layout().folder().into());
        if session.in_worktrees() {
            read_only.extend([session.repo.root().into(), self.slot.workspace.root().join(".git")]);
        }
        let workspace = self.slot.workspace.root().into();
        Access { kind, workspace, write_workspace: true, read_only, writable: Vec::new() }
    }

    /// What every child of this job finds in its environment.
    pub(crate) fn env(&self) -> Vec<(String, String)> {
        let mut env = self.slot.workspace.agent_env(&self.snapshot);
        env.push(("LOOPDEX_SLOT".into(), self.slot.index.to_string()));
        // Python would take a stale cache for a source that was swapped within the same second.
        env.push(("PYTHONDONTWRITEBYTECODE".into(), "1".into()));
        env
    }

    fn activity(&self, line: &str) {
        let line = loopdex_secrets::one_line(line, 300);
        if !line.is_empty() {
            self.session.observer.activity(self.attempt, &line);
            self.session.live.lock().push(self.number(), line);
        }
    }
}

fn millis(elapsed: std::time::Duration) -> u64 {
    elapsed.as_millis().try_into().unwrap_or(u64::MAX)
}
