//! How a view hears of the engine's work.

use loopdex_journal::{History, Record, Step};

/// Follows a command as it works. The default methods ignore everything.
pub trait Observer: Sync {
    /// An event as it was stored, with the history that includes it. Other jobs wait meanwhile.
    fn event(&self, _record: &Record, _history: &History) {}

    /// A step that begins outside any attempt, and so has no event.
    fn step(&self, _step: Step) {}

    /// A line of live output, from an attempt or from outside any.
    fn activity(&self, _attempt: Option<u64>, _line: &str) {}

    /// Whether someone is there to answer.
    fn can_ask(&self) -> bool {
        false
    }

    /// Waits for a yes or a no. Once the run is cancelled, the answer is no.
    fn ask(&self, _question: &Question) -> bool {
        false
    }
}

/// What risk mode `ask` wants a yes to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Question {
    /// May this command run?
    Command(String),
    /// May this change be committed?
    Commit {
        /// The task's id.
        task: String,
        /// The change.
        diff: String,
    },
}

/// For commands that have nothing to show as they work.
pub(crate) struct Unobserved;

impl Observer for Unobserved {}
