//! Takes in the user's edits of the backlog during a run. None is ever undone.

use std::io::Read;
use std::time::Duration;

use loopdex_backlog::{Backlog, Problems, Status, Task};

use super::Records;

/// Some editors save a file by moving or emptying it first.
const SAVING: Duration = Duration::from_millis(100);

impl Records<'_> {
    /// Reads the backlog's file, up to one byte past the size that the parser accepts.
    pub(super) fn on_disk(&self) -> Option<Vec<u8>> {
        let file = std::fs::File::open(self.path.as_ref().filter(|path| path.is_file())?).ok()?;
        let mut bytes = Vec::new();
        file.take(loopdex_backlog::yaml::MAX_BYTES as u64 + 1).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    pub(crate) fn has_edits(&self) -> bool {
        self.on_disk() != self.seen
    }

    pub(crate) fn adopt_edits(&mut self) {
        let Some(path) = self.path.clone().filter(|_| self.has_edits()) else { return };
        if self.on_disk().is_none_or(|bytes| bytes.is_empty()) {
            std::thread::sleep(SAVING);
        }
        self.seen = self.on_disk();
        let read = Backlog::read(&path);
        let found = read.as_ref().map(|backlog| self.project.lint_errors(backlog));
        self.broken = found.map_err(Problems::clone).and_then(|found| found).err();
        if let Ok(backlog) = read {
            self.doubt = self.doubt.or_else(|| self.doubt_about(&backlog));
            self.backlog = backlog;
        }
    }

    /// Says how an edit could let work pass unchecked, if a running agent could have made it.
    fn doubt_about(&self, edited: &Backlog) -> Option<&'static str> {
        let open = self.journal.open_attempts();
        let running = open.iter().filter_map(|number| self.history().attempt(*number));
        let mut running = running.map(|attempt| &attempt.start.task);
        let judges =
            |task: &Task| (task.verify.clone(), task.files.clone(), task.checks, task.kind);
        let is_newly_done = |task: &Task| {
            task.status == Status::Done
                && self
                    .backlog
                    .task(&task.id)
                    .is_some_and(|before| self.status(before) != Status::Done)
        };
        if !self.is_exposed || open.is_empty() {
            None
        } else if (self.backlog.spec(), self.backlog.acceptance())
            != (edited.spec(), edited.acceptance())
        {
            Some("changes the spec or its verdict")
        } else if edited.tasks().iter().any(is_newly_done) {
            Some("marks a task done")
        } else {
            running
                .any(|id| self.backlog.task(id).map(judges) != edited.task(id).map(judges))
                .then_some("changes how the running task is judged")
        }
    }
}
