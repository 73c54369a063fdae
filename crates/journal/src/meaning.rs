//! What a command's result means. At some steps, a failure is the good news.

use serde::Serialize;

use crate::{CommandRun, Step};

/// Whether a result speaks for the work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum News {
    /// It does.
    Good,
    /// It speaks against it.
    Bad,
    /// It decides nothing by itself.
    Neutral,
}

impl CommandRun {
    /// The result in a sentence that says what follows from it.
    pub fn meaning(&self) -> (News, String) {
        use News::{Bad, Good, Neutral};

        let (news, words) = match (self.step, self.on_candidate, self.passed) {
            (Step::Baseline, _, false) => (Neutral, "fails before the work, as expected"),
            (Step::Baseline, _, true) => (Neutral, "passes before the work"),
            (Step::Proof, true, true) => (Good, "passes on a second run"),
            (Step::Proof, true, false) => (Bad, "fails on a second run"),
            (Step::Proof, false, false) => (Good, "fails without the change, as it should"),
            (Step::Proof, false, true) => (Neutral, "passes without the change"),
            (Step::Probes, true, true) => (Neutral, "passes with no fault planted"),
            (Step::Probes, false, false) => (Good, "fails on a planted fault, as it should"),
            (Step::Probes, false, true) => (Neutral, "does not notice a planted fault"),
            (Step::Critic, _, false) => (Bad, "fails, which confirms the critic's finding"),
            (Step::OldTests, false, true) => (Neutral, "passes with part of the change taken out"),
            (Step::OldTests, false, false) => (Neutral, "fails with part of the change taken out"),
            (_, _, passed) => return (if passed { Good } else { Bad }, self.summary.clone()),
        };
        (news, format!("`{}` {words}", loopdex_secrets::one_line(&self.command, 200)))
    }
}
