//! Runs one command or agent at a time on a known tree, in one workspace.
//!
//! Between steps the files equal a known tree. Each step ends by undoing what it did beyond its
//! remit, and each command starts with that tree's dependencies and no other tree's leftovers.

mod agents;
mod commands;
mod copy;
mod hooks;
mod leaks;
mod leftovers;
mod packages;
mod roles;
mod setup;
mod slot;
mod surroundings;

use std::collections::HashSet;

use loopdex_agent::Conversation;
use loopdex_git::{Candidate, Change, Merge, Oid, Patch, RolledBack, Snapshot};
use loopdex_journal::{Event, Evidence, Step};
use loopdex_process::{Access, Cancel, Kind};

pub(crate) use self::agents::{Reply, Speaker};
pub(crate) use self::copy::{Tried, discard_copies};
pub(crate) use self::leaks::Leaks;
use self::leftovers::Leftovers;
pub(crate) use self::roles::Prompter;
use self::setup::AgentInstall;
pub(crate) use self::setup::mark_setup_due;
pub(crate) use self::slot::Slot;
pub(crate) use self::surroundings::inferred_setup;
use crate::Result;
use crate::context::Context;
use crate::error::some_of;
use crate::halt::{Flow, Halt, Rejection, Stop};
use crate::link::Link;
use crate::own_files::Suspect;

/// The checkpoint number of work outside any attempt: checks at the start, the final pass.
const NO_ATTEMPT: u64 = 0;

pub(crate) struct Executor<'a> {
    pub(crate) context: &'a Context<'a>,
    pub(crate) link: &'a Link,
    pub(crate) slot: &'a mut Slot,
    pub(crate) cancel: Cancel,
    pub(crate) snapshot: Snapshot,
    /// What the files equal.
    pub(crate) tree: Oid,
    pub(crate) step: Step,
    /// What the critic and the report are told of, besides the diff.
    flags: Vec<String>,
    /// Files whose changes were dropped, and that the user has been told of.
    dropped: HashSet<String>,
    /// What a check has made of the candidate's own files.
    fixes: Vec<Change>,
    leftovers: Leftovers,
    agent_install: AgentInstall,
    conversation: Conversation,
    attempt: Option<u64>,
    /// Whether the workspace is a throwaway copy, of whose files nobody needs to hear.
    is_copy: bool,
    /// For each command, in place of the settings' own.
    time_limit: Option<std::time::Duration>,
    /// Numbers the evidence files, so that they list in the order of the steps.
    files_written: usize,
    /// Keeps the evidence files apart from others in the folder of no attempt.
    file_prefix: String,
}

impl<'a> Executor<'a> {
    pub(crate) fn open(
        context: &'a Context<'a>,
        link: &'a Link,
        slot: &'a mut Slot,
        attempt: Option<u64>,
    ) -> Result<Self> {
        // Uncommitted passes pile up in a worktree, which must then stay where it is.
        let stay = !context.settings.commit;
        let snapshot = slot.workspace.snapshot(attempt.unwrap_or(NO_ATTEMPT), stay)?;
        Ok(Self::on(context, link, slot, attempt, snapshot))
    }

    fn on(
        context: &'a Context<'a>,
        link: &'a Link,
        slot: &'a mut Slot,
        attempt: Option<u64>,
        snapshot: Snapshot,
    ) -> Self {
        // The jobs of a final pass share one folder.
        let shares = attempt.is_none() && slot.index > 0;
        let file_prefix = if shares { format!("job-{}-", slot.index) } else { String::new() };
        Self {
            file_prefix,
            context,
            link,
            slot,
            cancel: context.cancel.clone(),
            tree: snapshot.tree.clone(),
            snapshot,
            step: Step::Snapshot,
            flags: Vec::new(),
            dropped: HashSet::new(),
            fixes: Vec::new(),
            leftovers: Leftovers::default(),
            agent_install: AgentInstall::default(),
            conversation: Conversation::default(),
            attempt,
            is_copy: false,
            time_limit: None,
            files_written: 0,
        }
    }

    /// Does something outside any attempt, and leaves the workspace as it was.
    pub(crate) fn borrow<T>(
        context: &'a Context<'a>,
        link: &'a Link,
        slot: &'a mut Slot,
        work: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        let mut executor = Self::open(context, link, slot, None)?;
        let result = work(&mut executor);
        if executor.only_reads() {
            executor.slot.workspace.keep(&executor.snapshot)?;
            return result;
        }
        let rolled_back = executor.roll_back()?;
        if rolled_back.checkpoint && !rolled_back.paths.is_empty() {
            executor.note(format!(
                "set aside {}; `loopdex restore loop-{NO_ATTEMPT}` brings them back",
                some_of(&rolled_back.paths)
            ))?;
        }
        result
    }

    /// Whether the sandbox can keep a child from writing the workspace.
    fn is_walled(&self) -> bool {
        self.context.tools.sandbox().keeps_read_only(self.slot.workspace.root())
    }

    /// Whether a backlog is being drafted, by agents that provably cannot write. Then every change
    /// is the user's, and stays.
    fn only_reads(&self) -> bool {
        self.attempt.is_none() && self.step == Step::Planner && self.is_walled()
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
        if self.cancel.is_cancelled() { Err(Halt::Stop(Stop::cancelled())) } else { Ok(()) }
    }

    /// Records an event of the attempt, if there is one.
    pub(crate) fn record(&self, event: impl FnOnce(u64) -> Event) -> Result<()> {
        self.attempt.map_or(Ok(()), |attempt| self.link.record(event(attempt)))
    }

    pub(crate) fn note(&self, text: impl Into<String>) -> Result<()> {
        if self.is_copy {
            return Ok(());
        }
        self.link.record(Event::Noted { attempt: self.attempt, text: text.into() })
    }

    pub(crate) fn flag(&mut self, text: String) -> Result<()> {
        if self.flags.contains(&text) {
            return Ok(());
        }
        self.flags.push(text.clone());
        self.note(text)
    }

    /// What deserves a second look, and no diff shows.
    pub(crate) fn flags(&self) -> Vec<String> {
        let (mut flags, edits) = (self.flags.clone(), self.uncommitted_edits());
        if !edits.is_empty() && self.context.settings.commit {
            flags.push(format!(
                "it was checked beside your uncommitted edits to {}, which the commit lacks; \
                 `loopdex audit` checks it alone",
                some_of(&edits)
            ));
        }
        flags
    }

    /// Where the snapshot differs from the commit under it.
    pub(crate) fn uncommitted_edits(&self) -> Vec<String> {
        let (repo, snapshot) = (&self.slot.repo, &self.snapshot);
        let committed = snapshot.head.commit.as_ref().and_then(|commit| repo.tree_of(commit).ok());
        let changes = committed.and_then(|tree| repo.changes(&tree, &snapshot.tree).ok());
        changes.into_iter().flatten().map(|change| change.path).collect()
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> Result<()> {
        self.link.write_evidence(self.number(), name, text)
    }

    /// The path of an evidence file, as seen from the folder where agents start.
    pub(crate) fn evidence_path(&self, name: &str) -> String {
        if self.context.in_worktrees() || self.is_copy {
            let evidence = self.context.project.layout().evidence(self.number());
            evidence.path().join(name).display().to_string()
        } else {
            format!("{}/{name}", Evidence::relative(self.number()))
        }
    }

    fn next_file(&mut self, what: &str) -> String {
        self.files_written += 1;
        format!("{}{:02}-{what}", self.file_prefix, self.files_written)
    }

    pub(crate) fn name_evidence(&mut self, prefix: String) {
        self.file_prefix = prefix;
    }

    /// Takes the files as they are for the candidate.
    pub(crate) fn freeze(&mut self) -> Result<Candidate> {
        let candidate = self.slot.workspace.freeze(&self.snapshot)?;
        self.tree = candidate.tree.clone();
        self.clear_leftovers()?;
        Ok(candidate)
    }

    /// Makes the files equal a tree.
    pub(crate) fn show(&mut self, tree: &Oid) -> Result<()> {
        self.slot.workspace.materialize(&self.snapshot, tree)?;
        self.tree = tree.clone();
        Ok(())
    }

    /// Drops what a step left behind, and returns it. The checkpoint keeps a copy.
    fn tidy(&mut self) -> Result<Vec<String>> {
        Ok(self.slot.workspace.materialize(&self.snapshot, &self.tree)?)
    }

    /// Makes `commit` the snapshot, and `work` on top of it the files.
    pub(crate) fn rebase(&mut self, commit: Option<&Oid>, work: &Patch) -> Result<Merge> {
        let (snapshot, merge) = self.slot.workspace.rebase_onto(&self.snapshot, commit, work)?;
        let (Merge::Clean(tree) | Merge::Conflict { tree, .. }) = &merge;
        (self.snapshot, self.tree) = (snapshot, tree.clone());
        Ok(merge)
    }

    pub(crate) fn roll_back(&mut self) -> Result<RolledBack> {
        self.slot.workspace.undo_tampering()?;
        self.clear_command_leftovers()?;
        let rolled_back = self.slot.workspace.rollback(&self.snapshot)?;
        self.tree = self.snapshot.tree.clone();
        self.undo_agent_install(&rolled_back.paths)?;
        Ok(rolled_back)
    }

    /// Follows every child: undoes changes to git's hooks and settings, and to loopdex's own files.
    pub(crate) fn settle(&mut self, could_write: bool) -> Flow {
        let context = self.context;
        let undone = self.slot.workspace.undo_tampering()?;
        if !undone.is_empty() {
            self.flag(format!(
                "undid changes to git's own files at the {} step, and saved them in {}: {}",
                self.step.name(),
                context.project.relative(&context.project.layout().vault().join("undone")),
                some_of(&undone)
            ))?;
        }
        let suspect = if context.is_walled() && (!could_write || self.is_copy) {
            Suspect::User
        } else {
            context.suspect()
        };
        let moved_to = || self.slot.workspace.moved(&self.snapshot).ok().flatten();
        let tampered = self.link.review_own_files(suspect, moved_to)?;
        if tampered.is_empty() {
            return Ok(());
        }
        let reason = format!(
            "loopdex's own files were changed, and are back as they were: {}",
            some_of(&tampered)
        );
        let hint =
            "no task may change them; to steer a run, use `loopdex task`, or `loopdex pause` first";
        Err(Rejection::fatal(self.step, reason).hint(hint).into())
    }

    fn access(&self, kind: Kind) -> Access {
        let (context, workspace) = (self.context, self.slot.workspace.root());
        let mut read_only = self.slot.repo.git_dirs();
        read_only.push(context.project.layout().folder().into());
        if workspace != context.repo.root() {
            read_only.extend([context.repo.root().into(), workspace.join(".git")]);
        }
        let surroundings = &self.slot.surroundings;
        read_only.extend(surroundings.borrowed.clone());
        let (workspace, writable) =
            (workspace.into(), surroundings.tools.iter().cloned().collect());
        Access { kind, workspace, write_workspace: true, read_only, writable }
    }

    /// What every child of this job finds in its environment.
    fn env(&self) -> Vec<(String, String)> {
        let mut env: Vec<_> = self.slot.surroundings.variables.clone().into_iter().collect();
        env.extend(self.slot.workspace.agent_env(&self.snapshot));
        env.push(("LOOPDEX_SLOT".into(), self.slot.index.to_string()));
        // Python would take a stale cache for a source that was swapped within the same second.
        env.push(("PYTHONDONTWRITEBYTECODE".into(), "1".into()));
        env
    }

    fn activity(&self, line: &str) {
        let line = loopdex_secrets::one_line(line, 300);
        if !line.is_empty() {
            self.context.observer.activity(self.attempt, &line);
            self.link.activity(self.number(), line);
        }
    }
}

fn millis(elapsed: std::time::Duration) -> u64 {
    elapsed.as_millis().try_into().unwrap_or(u64::MAX)
}
