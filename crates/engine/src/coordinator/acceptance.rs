//! Holds the branch against the spec. A round is owed while none has seen this code with this spec.

use std::sync::mpsc::channel;

use jiff::Timestamp;
use loopdex_agent::Role;
use loopdex_backlog::{Acceptance, Backlog, Status, Task};
use loopdex_journal::{AcceptanceState, Event};

use super::Coordinator;
use super::next::{Next, wait_or_stop};
use crate::halt::{Flow, Halt, Stop};
use crate::job::try_product;
use crate::rules::ending::cap_reached;
use crate::rules::findings::settle;

impl Coordinator<'_> {
    pub(crate) fn owes_acceptance(&self) -> bool {
        let is_pending =
            || self.records.acceptance().is_some_and(|view| view.state == AcceptanceState::Pending);
        self.records.board().ready(false).is_empty() && is_pending()
    }

    /// One round. Returns whether it has given the run something to do.
    pub(crate) fn accept(&mut self) -> Flow<bool> {
        let (context, records) = (self.context, &self.records);
        let round = records.acceptance().map_or(0, |view| view.rounds).saturating_add(1);
        let subject = context.project.subject(
            &context.repo,
            records.branch.as_deref(),
            &records.backlog,
            records.history(),
        )?;
        let as_it_stands = |task: &Task| Task { status: records.status(task), ..task.clone() };
        let tasks: Vec<_> = records.backlog.tasks().iter().map(as_it_stands).collect();
        let last = records.history().acceptance().cloned().or_else(|| records.backlog.acceptance());
        let last_round = last.unwrap_or_default().requirements;
        let tested = loop {
            self.await_acceptor()?;
            self.resources.live.jobs.clear();
            self.records.record(Event::AcceptanceStarted { round })?;
            let tried = self.errand(|executor| {
                executor.show(&subject.tree)?;
                try_product(executor, round, &subject.spec, &tasks, &last_round)
            });
            match tried {
                Err(Halt::Limited(_)) => {}
                Err(halt @ (Halt::Rejected(_) | Halt::Parked { .. })) => {
                    let message = format!(
                        "the work was not checked against the spec, and the next run tries again: {}",
                        halt.into_error()
                    );
                    return Err(Halt::error(message));
                }
                other => break other?,
            }
        };
        let records = &mut self.records;
        records.adopt_edits();
        records.stop_if_broken().map_or(Ok(()), |stop| Err(Halt::Stop(stop)))?;
        let is_sound = |backlog: &Backlog| context.project.lint_errors(backlog).is_ok();
        let is_done = |id: &str| {
            records.backlog.task(id).is_some_and(|task| records.status(task) == Status::Done)
        };
        let (requirements, backlog) =
            settle(&tested, records.backlog.clone(), context.settings, is_done, is_sound);
        // Tasks are saved before the verdict, so after a crash the next round finds them there.
        records.write_backlog_if_changed(backlog)?;
        records.record(Event::AcceptanceEnded(Acceptance {
            hash: subject.hash,
            round,
            requirements,
        }))?;
        Ok(!records.board().ready(false).is_empty())
    }

    /// Waits out a pause, and the limits of every agent that could be the acceptor.
    fn await_acceptor(&mut self) -> Flow {
        let (context, caps) = (self.context, &self.context.tools.caps);
        let lineup = context.tools.lineups.lineup(Role::Acceptor, None, 0);
        let ((_no_job, requests), mut idling) = (channel(), None);
        loop {
            let now = Timestamp::now();
            let is_stopped = self.wishes.stop || context.cancel.is_cancelled();
            if let Some(stop) =
                is_stopped.then(Stop::cancelled).or_else(|| cap_reached(caps, &self.spend(), now))
            {
                return Err(Halt::Stop(stop));
            }
            let limit = self
                .resources
                .providers
                .blocking_all(lineup.iter().map(|agent| agent.name.as_str()), now);
            let wanted =
                match limit.map(|limit| wait_or_stop(limit.clone(), context.settings, caps)) {
                    _ if self.wishes.pause => Event::Paused,
                    Some(Next::Limited(wait)) => Event::Waiting(wait),
                    Some(Next::Stop(stop)) => return Err(Halt::Stop(stop)),
                    _ => return Ok(idling.map_or(Ok(()), |_| self.records.record(Event::Resumed))?),
                };
            if idling.replace(wanted.clone()).as_ref() != Some(&wanted) {
                self.records.record(wanted)?;
            }
            self.listen(&requests);
        }
    }
}
