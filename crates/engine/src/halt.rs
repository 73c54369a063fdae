//! Every way out of an attempt other than landing.

use jiff::Timestamp;
use loopdex_backlog::Proposal;
use loopdex_journal::{Failure, Step, StopReason};
use loopdex_role::CommandReport;
use loopdex_verify::CommandResult;

use crate::Error;

/// The result of a step.
pub(crate) type Flow<T = ()> = Result<T, Halt>;

#[derive(Debug)]
pub(crate) enum Halt {
    /// The work is at fault.
    Rejected(Box<Rejection>),
    /// A person must answer or consent.
    Parked { reason: String, proposal: Option<Proposal> },
    /// The work cannot land as things stand, through no fault of its own.
    Held(String),
    /// Every agent for a role is at its limit.
    Limited(String),
    /// The task was edited or set aside meanwhile.
    Outdated(String),
    /// The whole run ends.
    Stop(Stop),
}

#[derive(Debug)]
pub(crate) struct Rejection {
    pub(crate) failure: Failure,
    pub(crate) repair: Repairable,
    /// The commands behind it.
    pub(crate) failed: Vec<CommandResult>,
}

/// Whether the implementer gets another turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repairable {
    No,
    /// At the cost of a repair round.
    Yes,
    /// The branch moved under good work, which costs nothing the first time.
    Free,
}

/// Why a run ends.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Stop {
    pub(crate) reason: StopReason,
    pub(crate) message: String,
    pub(crate) resume_at: Option<Timestamp>,
}

impl Stop {
    pub(crate) fn new(reason: StopReason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into(), resume_at: None }
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(StopReason::Stopped, "stopped on request; the same command carries on")
    }
}

impl Rejection {
    /// One that the implementer may repair.
    pub(crate) fn new(step: Step, reason: impl Into<String>) -> Self {
        let failure = Failure { step, reason: reason.into(), ..Failure::default() };
        Self { failure, repair: Repairable::Yes, failed: Vec::new() }
    }

    /// One that ends the attempt.
    pub(crate) fn fatal(step: Step, reason: impl Into<String>) -> Self {
        Self { repair: Repairable::No, ..Self::new(step, reason) }
    }

    /// For a command that failed.
    pub(crate) fn of_command(step: Step, result: &CommandResult) -> Self {
        let mut rejection = Self::new(step, result.outcome.summary()).excerpt(&result.excerpt);
        rejection.failure.hint.clone_from(&result.outcome.sandbox_hint);
        Self { failed: vec![result.clone()], ..rejection }
    }

    pub(crate) fn unless_passed(step: Step, results: &[CommandResult]) -> Result<(), Box<Self>> {
        let mut failed = results.iter().filter(|result| !result.passed());
        let Some(first) = failed.next() else { return Ok(()) };
        let mut rejection = Self::of_command(step, first);
        rejection.failed.extend(failed.cloned());
        Err(rejection.into())
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.failure.hint = Some(hint.into());
        self
    }

    pub(crate) fn excerpt(mut self, text: &str) -> Self {
        const MAX_BYTES: usize = 2_000;
        let text = loopdex_secrets::head_and_tail(text.trim(), MAX_BYTES);
        self.failure.excerpt = (!text.is_empty()).then(|| text.into_owned());
        self
    }
}

pub(crate) fn commands_of(results: &[CommandResult]) -> Vec<String> {
    results.iter().map(|result| result.outcome.command.clone()).collect()
}

/// A command's result as a role reads it.
pub(crate) fn report_of(result: &CommandResult) -> CommandReport {
    CommandReport {
        command: result.outcome.command.clone(),
        passed: result.passed(),
        summary: result.outcome.summary(),
        output: result.outcome.output.clone(),
        log: result.log.clone(),
    }
}

impl From<Box<Rejection>> for Halt {
    fn from(rejection: Box<Rejection>) -> Self {
        Self::Rejected(rejection)
    }
}

impl From<Rejection> for Halt {
    fn from(rejection: Rejection) -> Self {
        Self::Rejected(Box::new(rejection))
    }
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::error(error.into().to_string())
    }
}

impl Halt {
    /// Ends the run for something that is no task's fault.
    pub(crate) fn error(message: String) -> Self {
        Self::Stop(Stop::new(StopReason::Error, message))
    }

    /// Passes over a rejection, and on any other halt.
    pub(crate) fn unless_rejection(self) -> Flow {
        if matches!(self, Self::Rejected(_)) { Ok(()) } else { Err(self) }
    }

    /// As the end of a run, outside any attempt.
    pub(crate) fn into_stop(self) -> Stop {
        match self {
            Self::Stop(stop) => stop,
            other => Stop::new(StopReason::Error, other.into_error().to_string()),
        }
    }

    /// As the error of a command that is no attempt.
    pub(crate) fn into_error(self) -> Error {
        match self {
            Self::Rejected(rejection) => {
                let Failure { reason, hint, excerpt, .. } = rejection.failure;
                let parts = [Some(reason), excerpt, hint].into_iter().flatten();
                Error::Refused(parts.collect::<Vec<_>>().join("\n"))
            }
            Self::Limited(message) => Error::Limit(message),
            Self::Parked { reason: message, .. }
            | Self::Held(message)
            | Self::Outdated(message)
            | Self::Stop(Stop { message, .. }) => Error::Refused(message),
        }
    }
}
