//! What a call gives back.

use std::time::Duration;

use jiff::Timestamp;

/// The outcome of one call. Every text in it is redacted and printable.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// The reply of a finished turn, or why there is none.
    pub result: Result<String, Failure>,
    /// Tokens, as reported, or estimated for a call that ended unreported. A failed call can have
    /// used some.
    pub usage: Option<Usage>,
    /// Dollars, likewise, if the agent knows them.
    pub cost_usd: Option<f64>,
    /// Whether it answers a follow-up in an earlier conversation, and not the whole prompt.
    pub resumed: bool,
    /// How long the call took.
    pub elapsed: Duration,
    /// The raw output, capped, for the evidence.
    pub log: String,
    /// Set if it answered on paid overage that the settings do not allow, with the plan's reset
    /// time if known. The reply is good, but the agent should count as limited until then.
    pub overage: Option<Option<Timestamp>>,
    /// If the failure looks like the sandbox's doing, says so and names the setting.
    pub sandbox_hint: Option<String>,
}

/// Token counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Input tokens, cached ones included.
    pub input: u64,
    /// The part of `input` that came from the cache.
    pub cached: u64,
    /// Output tokens, reasoning included.
    pub output: u64,
}

impl Usage {
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            cached: self.cached.saturating_add(other.cached),
            output: self.output.saturating_add(other.output),
        }
    }

    /// What a running total has gained. One that has shrunk was no running total.
    pub(crate) fn since(self, earlier: Self) -> Self {
        match (self.input.checked_sub(earlier.input), self.output.checked_sub(earlier.output)) {
            (Some(input), Some(output)) => {
                Self { input, cached: self.cached.saturating_sub(earlier.cached), output }
            }
            _ => self,
        }
    }
}

/// Why a call gave no reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// What kind of trouble it was.
    pub class: Class,
    /// One line, in the agent's words where it had any.
    pub message: String,
    /// What the user can do.
    pub remedy: Option<String>,
}

/// The kinds of failure, which the engine treats differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A usage limit.
    Limit {
        /// When it ends, if the agent said so.
        reset: Option<Timestamp>,
    },
    /// Passing trouble: overload, a short rate limit, a broken connection.
    Transient,
    /// A missing, wrong or expired login.
    Login,
    /// No credit, or a plan that does not cover the use.
    Billing,
    /// The conversation does not fit the model's context.
    Context,
    /// The model does not exist, or the account may not use it.
    BadModel,
    /// The agent cannot start: it is not installed, its sandbox fails, or it rejects a flag.
    Setup,
    /// It ran too long, or was silent too long.
    Timeout,
    /// Any other end without a finished turn.
    Crash,
    /// The call was cancelled.
    Cancelled,
}

impl Class {
    /// Its name in the journal.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Limit { .. } => "limit",
            Self::Transient => "transient",
            Self::Login => "login",
            Self::Billing => "billing",
            Self::Context => "context",
            Self::BadModel => "bad-model",
            Self::Setup => "setup",
            Self::Timeout => "timeout",
            Self::Crash => "crash",
            Self::Cancelled => "cancelled",
        }
    }
}
