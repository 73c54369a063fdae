//! A critic's judgement, or the way out that a planner or implementer took.

use loopdex_backlog::Proposal;

/// What should become of the work.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    /// It may go on.
    Pass,
    /// It must be mended.
    Fail,
    /// The task needs a person.
    Blocked,
    /// The backlog should change, if a person agrees.
    Propose(Proposal),
}

/// A verdict with its grounds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Review {
    /// The decision.
    pub verdict: Verdict,
    /// Why; for a blocked task, the question. Empty only for a pass.
    pub reason: String,
    /// The answer to each criterion.
    pub criteria: Vec<Criterion>,
    /// Faults and remarks.
    pub findings: Vec<Finding>,
    /// The surviving probes that change nothing worth a test: the number of each, and why.
    pub dismissed: Vec<(usize, String)>,
}

/// The answer to one of a task's criteria.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Criterion {
    /// The criterion.
    pub text: String,
    /// Whether the change meets it.
    pub met: bool,
    /// The evidence.
    pub why: String,
    /// From the acceptor: a command that passes only if it is met.
    pub command: String,
}

/// A fault or a remark.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Finding {
    /// In lower case; usually `critical`, `high`, `medium` or `low`.
    pub severity: String,
    /// What is wrong.
    pub text: String,
    /// Where, if the critic said.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u64>,
    /// A command that fails while the fault is there.
    pub command: String,
    /// From the acceptor: the paths that a fix may change.
    pub files: Vec<String>,
    /// From the acceptor: the id of the task that is to mend it already.
    pub task: String,
}

impl Review {
    /// What the author should be told: the reason, each unmet criterion and each finding.
    pub fn feedback(&self) -> String {
        let unmet = self.criteria.iter().filter(|criterion| !criterion.met);
        let faults = unmet.map(Criterion::fault).chain(self.findings.iter().map(Finding::line));
        let mut text = self.reason.clone();
        text.extend(faults.map(|fault| format!("\n- {fault}")));
        text.trim_start().to_owned()
    }

    /// The first thing in it that rules out a pass.
    pub(crate) fn obstacle(&self) -> Option<String> {
        let unmet = self.criteria.iter().find(|criterion| !criterion.met);
        let grave = self.findings.iter().find(|finding| finding.is_grave());
        unmet.map(Criterion::fault).or_else(|| grave.map(Finding::line))
    }
}

impl Criterion {
    fn fault(&self) -> String {
        match self.why.as_str() {
            "" => format!("not met: {}", self.text),
            why => format!("not met: {} ({why})", self.text),
        }
    }
}

impl Finding {
    /// Whether it is critical or high, under those names or their usual kin.
    pub fn is_grave(&self) -> bool {
        is_grave(&self.severity)
    }

    /// Whether it is more than a remark.
    pub fn is_serious(&self) -> bool {
        self.is_grave()
            || words(&self.severity).any(|word| ["medium", "moderate", "p2"].contains(&word))
    }

    /// With its severity and its place.
    pub fn line(&self) -> String {
        let place = match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}: "),
            (Some(file), None) => format!("{file}: "),
            (None, _) => String::new(),
        };
        format!("{}: {place}{}", self.severity, self.text)
    }
}

/// Whether a severity, in lower case, is critical or high, under those names or their usual kin.
pub(crate) fn is_grave(severity: &str) -> bool {
    const GRAVE: [&str; 9] =
        ["critical", "high", "blocker", "blocking", "major", "severe", "fatal", "p0", "p1"];
    let is_denied = severity.starts_with("non") || words(severity).next() == Some("not");
    !is_denied && words(severity).any(|word| GRAVE.contains(&word))
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric())
}
