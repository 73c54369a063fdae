//! Applies the proposals that `auto_approve` covers.

use loopdex_backlog::{Backlog, Proposal, Status, Task};

use super::Records;
use super::edit::{accepted, proposal_of, refuse_new_errors};
use crate::Result;
use crate::context::Context;
use crate::rules::approval::Approver;

impl Records<'_> {
    /// Whether the task's proposal was applied. A reason not to is put on record.
    pub(crate) fn approve_proposal(&mut self, context: &Context, id: &str) -> Result<bool> {
        let Some((task, proposal)) = self.open_proposal(context, id) else { return Ok(false) };
        let approver = Approver { settings: context.settings, backlog: &self.backlog };
        let Some(approved) = approver.consider(&task, &proposal) else { return Ok(false) };
        let apply = |(task, proposal): (Task, Proposal)| -> Result<Backlog> {
            let mut backlog = self.backlog.clone();
            backlog.update(id, &task)?;
            backlog.apply(id, &proposal)?;
            refuse_new_errors(self.project, &self.backlog, &backlog).map(|()| backlog)
        };
        match approved.and_then(|approved| apply(approved).map_err(|error| error.to_string())) {
            Ok(backlog) => {
                let events = accepted(&backlog, id, &proposal, true);
                self.write_backlog(backlog)?;
                events.into_iter().try_for_each(|event| self.record(event)).map(|()| true)
            }
            Err(why) => {
                let text = format!(
                    "left the {} proposal of task {id} to you, since {why}",
                    proposal.kind()
                );
                self.note(None, text).map(|()| false)
            }
        }
    }

    fn open_proposal(&self, context: &Context, id: &str) -> Option<(Task, Proposal)> {
        let (task, options) = (self.backlog.task(id)?, context.options);
        let proposal = proposal_of(task, self.history())?.clone();
        // A run of named tasks would not run new tasks, so it may only widen a scope. Work that
        // moves between machines takes no proposal, since the other backlog would lack the change.
        let can_follow = (options.tasks.is_empty()
            || matches!(proposal, Proposal::ScopeExpand { .. }))
            && options.goal.is_none()
            && options.export.is_none()
            && options.deliveries.is_empty();
        let is_open = self.broken.is_none() && self.status(task) == Status::Blocked;
        (can_follow && is_open).then(|| (task.clone(), proposal))
    }
}
