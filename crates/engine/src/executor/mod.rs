//! Runs one command or agent at a time on a known tree, in one workspace.
//!
//! An agent that writes turns one tree into another. Whatever else an agent or a command leaves is
//! discarded, so each command starts with its tree's dependencies and no other tree's leftovers.

mod access;
mod agents;
mod checks;
mod commands;
mod doors;
mod hooks;
mod leaks;
mod left_out;
mod probes;
mod roles;
mod setup;
mod slot;
mod surroundings;
mod virtualenvs;

use loopdex_agent::Conversation;
use loopdex_git::{Candidate, Change, Head, Land, LandedCommit, Merge, Oid, Patch, Snapshot};
use loopdex_journal::{Event, Step};
use loopdex_process::Cancel;

pub(crate) use self::access::Terms;
pub(crate) use self::agents::{Reply, Speaker};
pub(crate) use self::leaks::Leaks;
pub(crate) use self::probes::{Reaction, Rehearsal, Stage};
pub(crate) use self::roles::Prompter;
pub(crate) use self::slot::Slot;
use self::surroundings::Surroundings;
pub(crate) use self::surroundings::WORKSPACE_VARIABLE;
use crate::Result;
use crate::context::Context;
use crate::halt::{Flow, Halt, Stop};
use crate::link::Link;
use crate::project::checkpoints::save_checkpoint;

/// The number of work outside any attempt: checks at the start, the final pass.
const NO_ATTEMPT: u64 = 0;

pub(crate) struct Executor<'a> {
    pub(crate) context: &'a Context<'a>,
    pub(crate) link: &'a Link,
    pub(crate) slot: &'a mut Slot,
    pub(crate) cancel: Cancel,
    pub(crate) snapshot: Snapshot,
    pub(crate) step: Step,
    /// What the implementer has said, in any round, that the owner must do or know.
    pub(crate) for_user: Vec<String>,
    /// What the last writing agent changed outside the tree, such as ignored or secret files.
    beside_tree: Candidate,
    /// The tree at the tip of the attempt's checkpoint.
    saved: Oid,
    /// What the critic and the report are told of, besides the diff.
    flags: Vec<String>,
    /// What a check has made of the candidate's own files.
    fixes: Vec<Change>,
    /// The checks that the files have suggested, where the settings have none.
    inferred: Vec<String>,
    /// The done tasks' commits, once they have been asked for.
    pub(crate) task_commits: Option<Vec<LandedCommit>>,
    conversation: Conversation,
    terms: Terms,
    /// Numbers the evidence files, so that they list in the order of the steps.
    files_written: usize,
    /// Keeps file names apart outside an attempt, where all jobs share one evidence folder.
    file_prefix: String,
}

/// What an executor has noted about a candidate, beside its tree.
pub(crate) struct Marks(Candidate, Vec<String>, Vec<String>);

impl<'a> Executor<'a> {
    /// At the tip of the run's branch.
    pub(crate) fn open(
        context: &'a Context<'a>,
        link: &'a Link,
        slot: &'a mut Slot,
        attempt: Option<u64>,
    ) -> Result<Self> {
        let (head, tree) = context.starting_point(|| link.uncommitted_passes())?;
        Self::at(
            context,
            link,
            slot,
            Snapshot { attempt: attempt.unwrap_or(NO_ATTEMPT), head, tree },
        )
    }

    pub(crate) fn at(
        context: &'a Context<'a>,
        link: &'a Link,
        slot: &'a mut Slot,
        snapshot: Snapshot,
    ) -> Result<Self> {
        slot.workspace.start_from(&snapshot.head, &snapshot.tree)?;
        if slot.surroundings.is_none() {
            slot.surroundings = Some(Surroundings::of(context, &slot.workspace, slot.index)?);
        }
        // The jobs of a final pass share one folder.
        let shares = snapshot.attempt == NO_ATTEMPT && slot.index > 0;
        let file_prefix = if shares { format!("job-{}-", slot.index) } else { String::new() };
        Ok(Self {
            file_prefix,
            context,
            link,
            slot,
            cancel: context.cancel.clone(),
            saved: snapshot.tree.clone(),
            snapshot,
            step: Step::Snapshot,
            for_user: Vec::new(),
            beside_tree: Candidate::default(),
            flags: Vec::new(),
            fixes: Vec::new(),
            inferred: Vec::new(),
            task_commits: None,
            conversation: Conversation::default(),
            terms: Terms::default(),
            files_written: 0,
        })
    }

    /// Does something outside any attempt.
    pub(crate) fn borrow<T>(
        context: &'a Context<'a>,
        link: &'a Link,
        slot: &'a mut Slot,
        work: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        let mut executor = Self::open(context, link, slot, None)?;
        let result = work(&mut executor);
        executor.roll_back()?;
        result
    }

    /// What the files equal.
    pub(crate) fn tree(&self) -> Oid {
        self.slot.workspace.tree().clone()
    }

    fn attempt(&self) -> Option<u64> {
        Some(self.number()).filter(|number| *number != NO_ATTEMPT)
    }

    pub(crate) fn number(&self) -> u64 {
        self.snapshot.attempt
    }

    pub(crate) fn enter(&mut self, step: Step) -> Flow {
        self.check_cancelled()?;
        self.step = step;
        if self.attempt().is_none() {
            self.context.observer.step(step);
        }
        Ok(self.record(|attempt| Event::StepStarted { attempt, step })?)
    }

    pub(crate) fn check_cancelled(&self) -> Flow {
        if self.cancel.is_cancelled() { Err(Halt::Stop(Stop::cancelled())) } else { Ok(()) }
    }

    /// Records an event of the attempt, if there is one.
    pub(crate) fn record(&self, event: impl FnOnce(u64) -> Event) -> Result<()> {
        self.attempt().map_or(Ok(()), |attempt| self.link.record(event(attempt)))
    }

    pub(crate) fn note(&self, text: impl Into<String>) -> Result<()> {
        self.link.record(Event::Noted { attempt: self.attempt(), text: text.into() })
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
        self.flags.clone()
    }

    /// The ignored files and folders that agents wrote, and that no command has seen.
    pub(crate) fn set_aside(&self) -> Vec<String> {
        [&self.beside_tree.hidden[..], &self.beside_tree.ignored_edits].concat()
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> Result<()> {
        self.link.write_evidence(self.number(), name, text)
    }

    /// The full path of an evidence file, which is not in the workspace.
    pub(crate) fn evidence_path(&self, name: &str) -> String {
        let evidence = self.context.project.layout().evidence(self.number());
        evidence.path().join(name).display().to_string()
    }

    fn next_file(&mut self, what: &str) -> String {
        self.files_written += 1;
        format!("{}{:02}-{what}", self.file_prefix, self.files_written)
    }

    pub(crate) fn name_evidence(&mut self, prefix: String) {
        self.file_prefix = prefix;
    }

    /// Makes what has been written the tree, saves it, and discards the rest.
    fn take_files(&mut self) -> Result<Candidate> {
        let captured = self.slot.workspace.capture(&self.snapshot.tree)?;
        self.save(&captured)?;
        self.show(&captured.tree)?;
        Ok(captured)
    }

    fn save(&mut self, candidate: &Candidate) -> Result<()> {
        let Context { project, repo, .. } = self.context;
        save_checkpoint(project, repo, &self.slot.workspace, &self.snapshot, candidate)?;
        self.saved.clone_from(&candidate.tree);
        Ok(())
    }

    /// The tree as a candidate, which is then in the checkpoint.
    pub(crate) fn freeze(&mut self) -> Result<Candidate> {
        let tree = self.tree();
        let changes = self.context.repo.changes(&self.snapshot.tree, &tree)?;
        let plain = Candidate { tree, changes, ..Candidate::default() };
        if plain.tree != self.saved {
            self.save(&plain)?;
        }
        Ok(Candidate { tree: plain.tree, changes: plain.changes, ..self.beside_tree.clone() })
    }

    /// Makes the files equal a tree.
    pub(crate) fn show(&mut self, tree: &Oid) -> Result<()> {
        Ok(self.slot.workspace.check_out(tree)?)
    }

    pub(crate) fn marks(&self) -> Marks {
        Marks(self.beside_tree.clone(), self.flags.clone(), self.for_user.clone())
    }

    /// Goes back to an earlier candidate. If the tree has not changed since then, the implementer's
    /// later notes for the user are kept.
    pub(crate) fn restore(
        &mut self,
        tree: &Oid,
        Marks(beside_tree, flags, for_user): Marks,
    ) -> Result<()> {
        if self.tree() != *tree {
            self.for_user = for_user;
        }
        (self.beside_tree, self.flags) = (beside_tree, flags);
        self.show(tree)?;
        self.freeze().map(drop)
    }

    /// Makes `commit` the snapshot, and `work` on top of it the files, with markers on a conflict.
    pub(crate) fn rebase(&mut self, commit: Option<&Oid>, work: &Patch) -> Result<Merge> {
        let (repo, base) = (&self.context.repo, self.context.repo.tree_or_empty(commit)?);
        let merge = repo.merge(&work.base, &base, &work.tree)?;
        let (Merge::Clean(tree) | Merge::Conflict { tree, .. }) = &merge;
        let head = Head { commit: commit.cloned(), ..self.snapshot.head.clone() };
        self.slot.workspace.start_from(&head, tree)?;
        (self.snapshot.head, self.snapshot.tree) = (head, base);
        Ok(merge)
    }

    /// Moves the run's branch to a commit of the files, and the workspace with it. In a large
    /// repository each takes a while, so they go side by side.
    pub(crate) fn land(&mut self, commit: &Oid) -> Result<Land> {
        let (Context { repo, branch, .. }, judged) = (self.context, self.tree());
        let head = Head { commit: Some(commit.clone()), ..self.snapshot.head.clone() };
        let (tree, workspace) = (repo.tree_of(commit)?, &mut self.slot.workspace);
        let (landed, followed) = std::thread::scope(|scope| {
            let landing = scope.spawn(|| repo.land(branch.as_deref(), commit));
            let followed = workspace.start_from(&head, &tree);
            (landing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), followed)
        });
        let landed = landed?;
        if landed != Land::Done {
            workspace.start_from(&self.snapshot.head, &judged)?;
        }
        Ok(followed.map(|()| landed)?)
    }

    /// Leaves the workspace at the snapshot. The work is in the checkpoint already.
    pub(crate) fn roll_back(&mut self) -> Result<()> {
        self.show(&self.snapshot.tree.clone())
    }

    /// What every child of this job finds in its environment.
    fn env(&self) -> Vec<(String, String)> {
        self.slot.surroundings.iter().flat_map(Surroundings::variables).collect()
    }

    fn activity(&self, line: &str) {
        let line = loopdex_secrets::one_line(line, 300);
        if !line.is_empty() {
            self.context.observer.activity(self.attempt(), &line);
            self.link.activity(self.number(), line);
        }
    }
}

fn millis(elapsed: std::time::Duration) -> u64 {
    elapsed.as_millis().try_into().unwrap_or(u64::MAX)
}
