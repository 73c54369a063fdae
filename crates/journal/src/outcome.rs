//! The ways in which an attempt ends.

use loopdex_backlog::Proposal;
use serde::{Deserialize, Serialize};

use crate::{Concern, ConcernKind, Step, Survivor, Todo};

/// How an attempt ended. Only `Failed` counts against the task.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Outcome {
    /// Every gate passed.
    Passed(Landed),
    /// A gate rejected the work, or an agent broke down.
    Failed(Failure),
    /// An agent needs a person's answer or consent.
    Parked {
        /// Its question.
        reason: String,
        /// The change to the backlog that it asks for.
        proposal: Option<Proposal>,
        /// The work so far, if all that it asks for is a wider scope.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        kept: Option<Kept>,
    },
    /// The work passed, but the user's uncommitted edits kept it from landing.
    Held {
        /// What was in the way, and what to do.
        reason: String,
        /// The work.
        kept: Kept,
    },
    /// It was cut short, through no fault of the task.
    Interrupted {
        /// By what.
        reason: String,
        /// The steps that need not be paid for again.
        kept: Option<Kept>,
    },
}

impl Outcome {
    /// One word for it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Passed(_) => "passed",
            Self::Failed(_) => "failed",
            Self::Parked { .. } => "parked",
            Self::Held { .. } => "held",
            Self::Interrupted { .. } => "interrupted",
        }
    }

    /// Why it did not pass.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Passed(_) => None,
            Self::Failed(Failure { reason, .. })
            | Self::Parked { reason, .. }
            | Self::Held { reason, .. }
            | Self::Interrupted { reason, .. } => Some(reason),
        }
    }
}

/// Work that passed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Landed {
    /// None under `--no-commit`.
    pub commit: Option<String>,
    /// Whether the verify commands show that the work was needed.
    pub proof: Proof,
    /// Why it is unproven.
    pub unproven_because: Option<String>,
    /// Whether it is a refactor or a chore, for which being unproven is no concern.
    pub needs_no_proof: bool,
    /// None if no probe was tried.
    pub probes: Option<Probes>,
    /// How large the change is.
    pub size: Size,
    /// What deserves a second look: edited tests, new skips, allow markers.
    pub flags: Vec<String>,
    /// What to do before using the work.
    pub before_use: Vec<Todo>,
    /// Where the work is, if not in the checkout, whose backlog then does not say `done`.
    pub elsewhere: Option<String>,
    /// The tree that it was checked on top of, uncommitted edits included.
    pub base: Option<String>,
    /// The tree that passed.
    pub tree: Option<String>,
}

impl Landed {
    /// Every reason to read it before merging it, the most pressing first.
    pub fn concerns(&self) -> Vec<String> {
        let flags = self.flags.iter().map(|flag| Concern::new(ConcernKind::Other, flag));
        self.concerns_with(flags.collect()).into_iter().map(|concern| concern.text).collect()
    }

    /// Adds a missing proof and the surviving probes to what its flags were made from.
    pub fn concerns_with(&self, mut concerns: Vec<Concern>) -> Vec<Concern> {
        let probes = self.probes.clone().unwrap_or_default();
        let mut survivors = Survivor::concerns(&probes.survivors);
        if self.proof == Proof::Unproven && !self.needs_no_proof {
            let why = self.unproven_because.as_deref().unwrap_or("nothing shows that it works");
            let mut unproven = Concern::new(ConcernKind::Unproven, format!("Unproven: {why}"));
            // With none caught, the survivors are the reason.
            for survivor in survivors.by_ref().take(if probes.caught == 0 { usize::MAX } else { 0 })
            {
                unproven.text += &format!(". {}", survivor.text);
                (unproven.file, unproven.line) = (survivor.file, survivor.line);
            }
            concerns.push(unproven);
        }
        concerns.extend(survivors);
        concerns.sort_by_key(|concern| concern.kind);
        concerns
    }

    /// Each planted fault that no test noticed, in a sentence.
    pub(crate) fn survivors(&self) -> impl Iterator<Item = String> {
        self.probes.iter().flat_map(|probes| &probes.survivors).map(Survivor::concern)
    }
}

/// How the verify commands did against small faults that were planted in the change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Probes {
    /// Those that were built and run.
    pub tried: usize,
    /// Those that made a command fail or hang.
    pub caught: usize,
    /// Those that survived, and that the critic found harmless.
    #[serde(skip_serializing_if = "is_zero")]
    pub dismissed: usize,
    /// The others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub survivors: Vec<Survivor>,
}

impl std::fmt::Display for Probes {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} of {} probes caught", self.caught, self.tried)?;
        if self.dismissed > 0 {
            write!(formatter, ", {} dismissed by the critic", self.dismissed)
        } else {
            Ok(())
        }
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// Whether a task's verify commands fail without its implementation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    /// They do.
    Proven,
    /// They pass anyway, or show nothing.
    #[default]
    Unproven,
}

impl Proof {
    /// Its word in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Proven => "proven",
            Self::Unproven => "unproven",
        }
    }
}

/// The size of a change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Size {
    /// Files touched.
    pub files: usize,
    /// Lines added.
    pub added: usize,
    /// Lines removed.
    pub removed: usize,
}

/// Why an attempt failed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    /// Where.
    pub step: Step,
    /// Which rule matched, or what went wrong.
    pub reason: String,
    /// How to allow or mend it.
    pub hint: Option<String>,
    /// The lines of output, or the agent's words, that matter.
    pub excerpt: Option<String>,
    /// The rejected candidate.
    pub tree: Option<String>,
}

/// Finished steps that a later attempt may take over.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Kept {
    /// The snapshot's tree.
    pub base: String,
    /// The planner's plan.
    pub plan: Option<String>,
    /// Whether the plan critic passed it.
    pub plan_passed: bool,
    /// The snapshot with the test author's tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<String>,
    /// Whether the candidate waited for a wider scope, and so may be half done.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
    /// What the implementer has said that the owner must do or know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub for_user: Vec<String>,
    /// The implementer's candidate, which goes through every gate again.
    pub tree: Option<String>,
}
