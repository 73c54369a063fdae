//! Which commands an attempt runs besides those that its user wrote down.

use loopdex_backlog::Task;
use loopdex_settings::RiskMode;
use loopdex_verify::{CommandResult, Outcome, Verdict};

use super::{Executor, Leaks};
use crate::halt::{Flow, Halt};
use crate::link::Fact;

const LONGEST_COMMAND: usize = 4_000;

impl Executor<'_> {
    /// Adds the checks that the files suggest now. So a candidate can add to the base's, and drop none.
    pub(crate) fn infer_checks(&mut self) {
        if self.context.settings.infers_checks {
            let mut found = loopdex_toolchain::detect(self.slot.workspace.project()).checks;
            found.retain(|check| !self.inferred.contains(check) && self.may_run(check));
            self.inferred.extend(found);
            self.inferred.retain(|check| !self.link.knows(Fact::TooSlowCheck(check.clone())));
        }
    }

    /// The checks that a task faces.
    pub(crate) fn checks(&self, task: &Task) -> Vec<String> {
        if task.checks {
            [&self.context.settings.checks[..], &self.inferred].concat()
        } else {
            Vec::new()
        }
    }

    /// Tells the user once that an inferred check is left out, since it fails on the base too. A
    /// later task may mend it, so it is tried again unless it timed out.
    pub(crate) fn drop_check(&mut self, outcome: &Outcome) -> Flow {
        if outcome.result == Verdict::TimedOut {
            self.link.learn(Fact::TooSlowCheck(outcome.command.clone()));
        }
        if self.link.learn(Fact::DroppedCheck(outcome.command.clone())) {
            self.note(format!(
                "an inferred check is left out, since it fails before the change too: {}",
                outcome.summary()
            ))?;
        }
        Ok(())
    }

    pub(crate) fn may_run(&self, command: &str) -> bool {
        self.context.project.policy.check(command).is_ok()
    }

    /// Whether loopdex may run a narrower command of its own making. It would not ask a person to
    /// approve one that only saves time.
    pub(crate) fn may_improvise(&self, command: &str) -> bool {
        self.context.settings.risk_mode != RiskMode::Ask && self.may_run(command)
    }

    /// Runs the command with which a critic or the acceptor backs a claim, or says why it does not.
    pub(crate) fn try_claim(&mut self, command: &str) -> Flow<Result<CommandResult, String>> {
        let (context, copy) = (self.context, self.slot.workspace.root());
        let leaks = Leaks { checkout: context.repo.root(), workspace: copy };
        let objection = if command.is_empty() {
            "no command shows it".into()
        } else if let Err(denied) = context.project.policy.check(command) {
            format!("its command is denied: {}", denied.reason)
        } else if command.len() > LONGEST_COMMAND
            || command.contains('\0')
            || context.project.secrets().redact(command) != command
        {
            "its command is not fit for a backlog".into()
        } else if command.contains(&*copy.to_string_lossy()) || leaks.in_text(command).is_some() {
            "its command names a folder of this machine".into()
        } else {
            return match self.run_here(&[command.into()]) {
                Err(Halt::Parked { reason, .. }) => Ok(Err(reason)),
                results => Ok(Ok(results?.swap_remove(0))),
            };
        };
        Ok(Err(objection))
    }
}
