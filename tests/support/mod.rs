//! A sealed project with a scripted agent, and ways to look at what a run did to it.
//!
//! ```text
//! let scene = Scene::with_tasks(&["a", "b: depends: [a]"]);
//! scene.critic("fail 'not good enough'");
//! scene.run("-i 1").exits(1).says("not good enough");
//! assert_eq!(scene.landed(), NOTHING);
//! ```

mod agent;
mod fingerprint;
mod git;
mod process;
mod record;
mod scene;
mod surroundings;

pub(crate) use process::{Background, Ran, have, skip, wait_until};
pub(crate) use scene::{Scene, backlog_of};
pub(crate) use surroundings::Webhook;

/// For comparing with a list of names that should be empty.
pub(crate) const NOTHING: [&str; 0] = [];

/// A number from the environment, for tests that have a longer setting.
pub(crate) fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}

/// Asserts that `text` contains `part`, and shows the text if not.
#[track_caller]
pub(crate) fn contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

/// Asserts that `text` does not contain `part`.
#[track_caller]
pub(crate) fn lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}
