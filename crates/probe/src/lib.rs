//! Small faults for loopdex to plant in a change, and the tests that live inside source files.
//!
//! [`choose`] picks the few faults that say most about a change's tests. It is a function of the
//! texts alone, so the same change always gets the same probes.

mod choose;
mod faults;
mod hunks;
mod inert;
mod inline;
mod language;
#[cfg(test)]
mod tests;
mod tokens;

pub use choose::{Edit, Probe, Purpose, choose, is_prose, plant};
pub use inline::{differ_only_in_tests, inline_tests, with_modules_of, with_tests_of};
pub use language::is_source;
