//! The record of what loopdex did: events, evidence, and the views made from them.
//!
//! A [`Journal`] appends [`Event`]s to one log. Everything else is derived: a [`History`] folds the
//! events into runs and attempts, and an [`Overview`] sets that beside the backlog.

mod attempt;
mod concern;
mod error;
mod event;
mod evidence;
mod handover;
mod history;
mod layout;
mod line;
mod live;
mod lock;
mod meaning;
mod mend;
mod mirror;
mod narrative;
mod notes;
mod outcome;
mod overview;
mod reader;
mod run;
mod spend;
mod step;
#[cfg(test)]
mod testing;
mod watch;
mod writer;

pub use attempt::{Attempt, Position};
pub use concern::{Concern, ConcernKind, Survivor};
pub use error::Error;
pub use event::{
    AgentCall, AttemptStart, Block, Caps, CommandRun, Criterion, Event, Fault, Finding, Judgement,
    Record, Reversal, RunEnd, RunStart, StopReason, VERSION, Wait,
};
pub use evidence::Evidence;
pub use handover::{Todo, Topic};
pub use history::History;
pub use layout::Layout;
pub use live::{Asked, Live, LiveJob};
pub use lock::{Lock, RunLock};
pub use meaning::News;
pub use outcome::{Failure, Kept, Landed, Outcome, Probes, Proof, Size};
pub use overview::{AcceptanceState, AcceptanceView, Counts, Overview, Phase, TaskView, status_of};
pub use reader::Reader;
pub use run::{Round, Run};
pub use spend::{Spend, Tokens};
pub use step::Step;
pub use writer::Journal;
