//! The journal and the backlog under one owner, so that they never tell two stories.

mod approvals;
pub(crate) mod blocks;
pub(crate) mod branch;
pub(crate) mod edit;
pub(crate) mod inbox;
pub(crate) mod recover;
mod review;
mod revised;

use std::collections::HashSet;
use std::path::PathBuf;

use loopdex_backlog::{Backlog, Problems, Status, Task};
use loopdex_git::Repo;
use loopdex_journal::{
    AcceptanceView, Event, History, Journal, Landed, Lock, Overview, Record, StopReason, status_of,
};
use loopdex_report::Report;

use crate::halt::Stop;
use crate::rules::schedule::Board;
use crate::{Error, Observer, Project, Result};

pub(crate) struct Records<'a> {
    project: &'a Project,
    observer: &'a dyn Observer,
    pub(crate) journal: Journal,
    pub(crate) backlog: Backlog,
    /// The backlog's file, with links resolved; none for a `--goal`.
    pub(crate) path: Option<PathBuf>,
    /// What is wrong with the file since the user last edited it.
    pub(crate) broken: Option<Problems>,
    /// Tasks that the run's branch has finished, though the checkout's backlog does not say so.
    pub(crate) done_elsewhere: HashSet<String>,
    /// The run's `--branch`.
    pub(crate) branch: Option<String>,
    /// What opening did that the user should hear of.
    pub(crate) notes: Vec<String>,
    /// Whether agents can write the checkout, so that an edit of the backlog may be theirs.
    pub(crate) is_exposed: bool,
    /// What such an edit has done that could pass work unchecked.
    doubt: Option<&'static str>,
    /// The backlog's file as it was last read or written.
    seen: Option<Vec<u8>>,
}

impl Drop for Records<'_> {
    /// A run that is refused shows no banner, but what it recovered must still be told.
    fn drop(&mut self) {
        for text in std::mem::take(&mut self.notes) {
            let _ = self.note(None, text);
        }
    }
}

impl<'a> Records<'a> {
    /// Opens the record, with an empty backlog.
    pub(crate) fn open(
        project: &'a Project,
        lock: Lock,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let mut journal = Journal::open(project.layout(), lock, project.secrets().clone())?;
        Ok(Self {
            project,
            observer,
            notes: journal.take_notes(),
            journal,
            backlog: Backlog::empty("--goal"),
            path: None,
            broken: None,
            done_elsewhere: HashSet::new(),
            branch: None,
            is_exposed: false,
            doubt: None,
            seen: None,
        })
    }

    /// Reads the project's backlog, which may be missing if `create`.
    pub(crate) fn load_backlog(&mut self, create: bool) -> Result<()> {
        let path = self.project.backlog_path();
        let path = path.canonicalize().unwrap_or(path);
        path.parent().into_iter().for_each(loopdex_process::remove_unfinished);
        self.path = Some(path);
        self.seen = self.on_disk();
        match self.project.read_backlog() {
            Ok((backlog, None)) => self.backlog = backlog,
            Ok((backlog, Some(notes))) => {
                self.write_backlog(backlog)?;
                self.notes.push(
                    "converted .loop-agent/backlog.md to .loop-agent/backlog.yaml, which is the \
                     backlog from now on; the original is unchanged"
                        .into(),
                );
                self.notes.extend(notes);
            }
            Err(crate::Error::NoBacklog { .. }) if create => {
                self.backlog = self.project.backlog_or_empty()?;
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    pub(crate) fn history(&self) -> &History {
        self.journal.history()
    }

    pub(crate) fn record(&mut self, event: Event) -> Result<()> {
        self.replay(Record::now(event))
    }

    pub(crate) fn replay(&mut self, record: Record) -> Result<()> {
        let stored = self.journal.append_record(record)?;
        self.observer.event(&stored, self.journal.history());
        Ok(())
    }

    pub(crate) fn note(&mut self, attempt: Option<u64>, text: impl Into<String>) -> Result<()> {
        self.record(Event::Noted { attempt, text: text.into() })
    }

    pub(crate) fn status(&self, task: &Task) -> Status {
        if self.done_elsewhere.contains(&task.id) {
            Status::Done
        } else {
            status_of(task, self.history())
        }
    }

    pub(crate) fn board(&self) -> Board<'_> {
        Board::new(self.backlog.tasks(), |task| self.status(task))
    }

    pub(crate) fn overview(&self) -> Overview {
        let mut tasks = self.backlog.tasks().to_vec();
        for task in tasks.iter_mut().filter(|task| self.done_elsewhere.contains(&task.id)) {
            task.status = Status::Done;
        }
        Overview { acceptance: self.acceptance(), ..Overview::new(&tasks, self.history(), false) }
    }

    /// How the run's branch stands against the spec.
    pub(crate) fn acceptance(&self) -> Option<AcceptanceView> {
        self.project.acceptance(self.branch.as_deref(), &self.backlog, self.history())
    }

    pub(crate) fn report(&self) -> Report {
        Report::new(&self.overview(), self.history())
    }

    pub(crate) fn write_backlog(&mut self, backlog: Backlog) -> Result<()> {
        if let Some(path) = &self.path {
            let bytes = Some(backlog.bytes());
            if self.on_disk() != bytes {
                loopdex_process::failpoint("backlog:write");
                loopdex_process::write_atomic(path, &backlog.bytes())
                    .map_err(Error::io("write", path))?;
            }
            self.seen = bytes;
        }
        self.backlog = backlog;
        Ok(())
    }

    pub(crate) fn write_backlog_if_changed(&mut self, backlog: Backlog) -> Result<()> {
        if backlog.text() == self.backlog.text() { Ok(()) } else { self.write_backlog(backlog) }
    }

    /// Marks a task done, unless the user has dropped it or broken the file this very moment.
    pub(crate) fn finish(&mut self, id: &str, landed: &Landed) -> Result<()> {
        let is_listed =
            |records: &Self| records.backlog.task(id).is_some() && records.broken.is_none();
        if landed.elsewhere.is_some() {
            self.done_elsewhere.insert(id.into());
            return Ok(());
        } else if !is_listed(self) {
            return Ok(());
        }
        let done = self.backlog_with(id, Status::Done)?;
        // If the user has not edited the file, or it says `done` already, writing loses nothing.
        if !self.has_edits() || self.on_disk() == Some(done.bytes()) {
            return self.write_backlog(done);
        }
        self.adopt_edits();
        if is_listed(self) {
            self.write_backlog(self.backlog_with(id, Status::Done)?)
        } else {
            Ok(())
        }
    }

    /// A number is never used twice, even if the journal or the evidence was deleted.
    pub(crate) fn next_number(&self, repo: &Repo) -> Result<u64> {
        let recorded = self.history().attempts().next_back().map(|attempt| attempt.number());
        let evidence =
            self.project.layout().evidence_entries().into_iter().map(|(number, _)| number);
        let checkpoints = repo.checkpoints()?.into_iter().map(|checkpoint| checkpoint.number);
        Ok(evidence.chain(checkpoints).chain(recorded).max().unwrap_or(0).saturating_add(1))
    }

    /// Whether the last task to land had `checks: false`. A fresh clone has only the file to go by.
    pub(crate) fn was_left_red(&self) -> bool {
        let landed = self.history().attempts().rev().filter(|attempt| attempt.landed().is_some());
        let recorded = landed
            .filter_map(|attempt| self.backlog.task(&attempt.start.task))
            .find(|task| self.status(task) == Status::Done);
        recorded
            .or_else(|| self.board().with(Status::Done).next_back())
            .is_some_and(|task| !task.checks)
    }

    pub(crate) fn stop_if_broken(&self) -> Option<Stop> {
        if let Some(what) = self.doubt {
            let message = format!(
                "the backlog was edited while an unconfined agent was at work, and the edit {what}; \
                 loopdex cannot tell whose it is, so read it, and run again if it is yours"
            );
            return Some(Stop::new(StopReason::Error, message));
        }
        let problems = self.broken.as_ref()?;
        let message =
            format!("the backlog was edited and has errors; mend them and run again\n{problems}");
        Some(Stop::new(StopReason::Error, message))
    }

    /// The backlog with one task's status changed.
    pub(crate) fn backlog_with(&self, id: &str, status: Status) -> Result<Backlog> {
        let mut backlog = self.backlog.clone();
        backlog.set_status(id, status)?;
        Ok(backlog)
    }
}
