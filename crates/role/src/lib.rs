//! What the roles of loopdex share: the [`Brief`] that each is given about a task, and the reading
//! of the verdict that a reply ends with.

mod brief;
mod conventions;
mod reply;
mod review;

pub use brief::{Brief, CommandReport, earlier_failures, earlier_notes, project_sections};
pub use conventions::Conventions;
pub use reply::{Unusable, read_list, read_review, read_way_out};
pub use review::{Criterion, Finding, Review, Verdict};
