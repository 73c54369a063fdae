//! The jobs that an agent can be given.

use std::fmt;

/// What an agent is called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// Drafts a backlog from planning documents.
    BacklogAuthor,
    /// Reviews a drafted backlog.
    BacklogCritic,
    /// Plans one task.
    Planner,
    /// Reviews a plan.
    PlanCritic,
    /// Changes the files.
    Implementer,
    /// Reviews a change.
    Critic,
    /// Writes a task's tests before the implementer starts.
    TestAuthor,
    /// Holds the finished work against the spec.
    Acceptor,
}

impl Role {
    /// The roles that every project has, in the order of their work.
    pub const ALL: [Self; 6] = [
        Self::BacklogAuthor,
        Self::BacklogCritic,
        Self::Planner,
        Self::PlanCritic,
        Self::Implementer,
        Self::Critic,
    ];

    /// Its name in the settings and in `LOOPDEX_ROLE`.
    pub fn name(self) -> &'static str {
        match self {
            Self::BacklogAuthor => "backlog-author",
            Self::BacklogCritic => "backlog-critic",
            Self::Planner => "planner",
            Self::PlanCritic => "plan-critic",
            Self::Implementer => "implementer",
            Self::Critic => "critic",
            Self::TestAuthor => "test-author",
            Self::Acceptor => "acceptor",
        }
    }

    /// Whether it may change the working tree.
    pub fn writes(self) -> bool {
        matches!(self, Self::Implementer | Self::TestAuthor)
    }

    /// Whether its reply must end with a verdict.
    pub(crate) fn judges(self) -> bool {
        matches!(self, Self::BacklogCritic | Self::PlanCritic | Self::Critic | Self::Acceptor)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
