//! What a job does with its workspace. It holds no lock, and knows the run only through its link.

mod acceptance;
mod attempt;
mod authors;
mod delivered;
mod final_pass;
mod handover;
mod land;
mod machine;
mod polish;
mod reversal;
mod tests_first;

pub(crate) use self::acceptance::try_product;
pub(crate) use self::attempt::{Assignment, attempt};
pub(crate) use self::final_pass::{Landing, check_done_tasks};
pub(crate) use self::machine::held_by;
pub(crate) use self::reversal::plan_reversal;
