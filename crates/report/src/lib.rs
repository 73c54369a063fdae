//! The morning report of loopdex, as Markdown, JSON, JUnit and HTML.
//!
//! A [`Report`] gathers facts from the journal's views, and reads nothing itself. The Markdown and
//! the HTML are two drawings of one outline, and each escapes all the text in it.

mod acceptance;
mod checked;
mod handover;
mod html;
mod junit;
mod markdown;
mod needs;
mod outline;
mod report;
mod summary;
#[cfg(test)]
mod tests;
mod words;

pub use checked::{Checked, Remark};
pub use report::Report;
pub use words::{count, finding_text, short_hash, spend_text};
