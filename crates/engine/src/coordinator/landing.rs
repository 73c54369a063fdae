//! The backlog's side of a landing: the commit holds the very backlog that is written after it.

use loopdex_backlog::{Backlog, Status, Task};

use super::Coordinator;
use crate::Result;
use crate::halt::{Flow, Halt};
use crate::link::Overlay;
use crate::records::branch::backlog_to_commit;

impl Coordinator<'_> {
    /// Returns the backlog as the task's commit should hold it, if the task is still wanted.
    pub(super) fn begin_landing(&mut self, task: &Task) -> Flow<Overlay> {
        self.records.adopt_edits();
        self.require_wanted(task)?;
        self.is_landing = true;
        let Some(path) = self.records.path.clone() else { return Ok(Vec::new()) };
        let mut backlog = backlog_to_commit(self.context, &self.records)?;
        backlog.set_status(&task.id, Status::Done)?;
        if self.context.options.branch.is_none() {
            self.reopen_uncommitted_passes(&mut backlog)?;
        }
        Ok(vec![(path, backlog.bytes())])
    }

    fn require_wanted(&self, task: &Task) -> Flow {
        if let Some(stop) = self.records.stop_if_broken() {
            return Err(Halt::Stop(stop));
        }
        match self.records.backlog.task(&task.id) {
            Some(now) if now.content_hash() != task.content_hash() => {
                Err(Halt::Outdated("the task was edited while it ran".into()))
            }
            Some(now) if self.records.status(now) == Status::Pending => Ok(()),
            _ => Err(Halt::Outdated("the task was set aside while it ran".into())),
        }
    }

    /// A commit must not call a task done whose work `--no-commit` left outside of it.
    fn reopen_uncommitted_passes(&self, backlog: &mut Backlog) -> Result<()> {
        let is_uncommitted = |task: &&Task| {
            let pass = self.records.history().pass(&task.id).and_then(|pass| pass.landed());
            task.status == Status::Done && pass.is_some_and(|landed| landed.commit.is_none())
        };
        let mut ids: Vec<_> =
            backlog.tasks().iter().filter(is_uncommitted).map(|task| task.id.clone()).collect();
        if ids.is_empty() {
            return Ok(());
        }
        let context = self.context;
        let committed = context.project.backlog_on(&context.repo, context.branch.as_deref())?;
        ids.retain(|id| {
            let there = committed.as_ref().and_then(|backlog| backlog.task(id));
            there.is_none_or(|task| task.status != Status::Done)
        });
        Ok(backlog.set_statuses(&ids, Status::Pending)?)
    }
}
