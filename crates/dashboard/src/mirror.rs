//! The view that `status` has of the project, made anew only when something has changed.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use loopdex_backlog::{Backlog, Task};
use loopdex_engine::{Error, Project, View};
use loopdex_journal::{Attempt, History, Reader, RunLock};

type Stamp = (u64, u64, i64, i64);

pub(crate) struct Mirror {
    /// With the last settings that loaded, so that a typo cannot take the Stop button away.
    pub(crate) project: Project,
    pub(crate) backlog: Option<Backlog>,
    pub(crate) view: View,
    /// Grows whenever anything here changes.
    pub(crate) revision: u64,
    /// By the commit that each reverts.
    reverts: HashMap<String, String>,
    reader: Reader,
    stamps: Option<[Option<Stamp>; 2]>,
    surroundings: String,
    settings_problem: Option<String>,
    backlog_problem: Option<String>,
    journal_problem: Option<String>,
}

impl Mirror {
    pub(crate) fn new(project: Project) -> Self {
        Self {
            backlog: None,
            view: project.view_of(None, History::default()),
            revision: 0,
            reverts: HashMap::new(),
            reader: Reader::new(project.layout()),
            stamps: None,
            surroundings: String::new(),
            settings_problem: None,
            backlog_problem: None,
            journal_problem: None,
            project,
        }
    }

    pub(crate) fn history(&self) -> &History {
        &self.view.history
    }

    /// The task as the backlog has it.
    pub(crate) fn task(&self, id: &str) -> Option<&Task> {
        self.backlog.as_ref()?.task(id)
    }

    /// What cannot be read, with how to mend it.
    pub(crate) fn problems(&self) -> Vec<&String> {
        self.settings_problem
            .iter()
            .chain(&self.backlog_problem)
            .chain(&self.journal_problem)
            .collect()
    }

    pub(crate) fn refresh(&mut self) {
        let settings = self.refresh_settings();
        // Before the journal: a run that is seen to be gone has then written its last event.
        let running = RunLock::is_held(self.project.layout());
        let (journal, backlog) = (self.refresh_journal(), self.refresh_backlog());
        let surroundings = self.project.surroundings(self.backlog.as_ref());
        let has_moved =
            std::mem::replace(&mut self.surroundings, surroundings) != self.surroundings;
        if settings || journal || backlog || has_moved || running != self.view.overview.running {
            self.refresh_view();
            if running && !self.view.overview.running && self.refresh_journal() {
                self.refresh_view();
            }
            if has_moved && self.history().attempts().any(|attempt| attempt.landed().is_some()) {
                self.reverts = self.project.reverts(self.history());
            }
            self.revision += 1;
        }
    }

    fn refresh_view(&mut self) {
        self.view = self.project.view_of(self.backlog.as_ref(), self.reader.history().clone());
    }

    /// The commit that undid an attempt's work.
    pub(crate) fn revert_of(&self, attempt: &Attempt) -> Option<&String> {
        self.reverts.get(attempt.landed()?.commit.as_ref()?)
    }

    /// The `--branch` that a run has to go on with, lest it commit to the checkout.
    pub(crate) fn branch_to_go_on(&self) -> Option<String> {
        self.project.branch_to_go_on(&self.view)
    }

    fn refresh_settings(&mut self) -> bool {
        let opened = Project::open(self.project.location(), &Default::default());
        self.settings_problem = opened.as_ref().err().map(ToString::to_string);
        let Ok(project) = opened else { return false };
        // `git init` moves the vault.
        let has_moved = project.layout() != self.project.layout();
        if has_moved {
            self.reader = Reader::new(project.layout());
        }
        let has_changed = has_moved || project.settings() != self.project.settings();
        self.project = project;
        has_changed
    }

    fn refresh_journal(&mut self) -> bool {
        let news = self.reader.refresh();
        self.journal_problem = news.as_ref().err().map(ToString::to_string);
        news.unwrap_or(false)
    }

    fn refresh_backlog(&mut self) -> bool {
        let bash_backlog = self.project.layout().folder().join("backlog.md");
        let stamps = Some([stamp(&self.project.backlog_path()), stamp(&bash_backlog)]);
        if stamps == self.stamps {
            return false;
        }
        self.stamps = stamps;
        (self.backlog, self.backlog_problem) = match self.project.backlog() {
            Ok(backlog) => (Some(backlog), None),
            Err(Error::NoBacklog { .. }) => (None, None),
            Err(error) => (None, Some(error.to_string())),
        };
        true
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let found = path.metadata().ok()?;
    Some((found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
}
