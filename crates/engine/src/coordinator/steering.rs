//! What a live run does with a request from another terminal.

use loopdex_journal::Asked;

use super::Coordinator;
use crate::Result;
use crate::error::refuse;
use crate::records::edit::Steer;

impl Coordinator<'_> {
    pub(super) fn obey(&mut self, steer: &Steer) -> Result<String> {
        let Self { context, records, wishes, .. } = self;
        let message = match steer {
            Steer::Pause => {
                wishes.pause = true;
                "the run pauses once the attempts under way have ended; `loopdex resume` goes on"
            }
            Steer::Resume => {
                wishes.pause = false;
                "the run goes on"
            }
            Steer::Stop { now: false } => {
                wishes.stop = true;
                "the run stops once the attempts under way have ended"
            }
            Steer::Stop { now: true } => {
                context.cancel.cancel();
                "the run rolls back and stops"
            }
            _ if context.options.goal.is_some() => {
                refuse!("the run works on a `--goal`; edit the backlog once it has ended")
            }
            _ => {
                records.adopt_edits();
                if let Some(stop) = records.stop_if_broken() {
                    refuse!("{}", stop.message);
                }
                return records.steer(steer);
            }
        };
        let asked = [
            (context.cancel.is_cancelled(), Asked::StopNow),
            (wishes.stop, Asked::Stop),
            (wishes.pause, Asked::Pause),
        ];
        self.resources.live.asked = asked.into_iter().find_map(|(holds, it)| holds.then_some(it));
        // Before the reply, so that `status` shows it as soon as the command has returned.
        self.publish();
        Ok(message.into())
    }
}
