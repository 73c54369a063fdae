//! The steps of an attempt.

use serde::{Deserialize, Serialize};

/// The steps of an attempt, in order.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "see `name`")]
pub enum Step {
    #[default]
    Snapshot,
    Setup,
    Baseline,
    Planner,
    PlanCritic,
    TestAuthor,
    Implementer,
    Guards,
    Hooks,
    Verify,
    Checks,
    Regression,
    OldTests,
    Proof,
    Probes,
    Critic,
    Land,
    Acceptance,
}

impl Step {
    /// Its name for people, and in the names of evidence files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Snapshot => "snapshot",
            Self::Setup => "setup",
            Self::Baseline => "baseline",
            Self::Planner => "planner",
            Self::PlanCritic => "plan-critic",
            Self::Implementer => "implementer",
            Self::Guards => "guards",
            Self::Hooks => "hooks",
            Self::Verify => "verify",
            Self::Checks => "checks",
            Self::Regression => "regression",
            Self::TestAuthor => "test-author",
            Self::OldTests => "old-tests",
            Self::Proof => "proof",
            Self::Probes => "probes",
            Self::Critic => "critic",
            Self::Land => "land",
            Self::Acceptance => "acceptance",
        }
    }
}
