//! Reasons to read a change before merging it.

use serde::{Deserialize, Serialize};

/// What a concern is about, the most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConcernKind {
    /// Nothing shows that the change works.
    Unproven,
    /// The critic passed the change, and found a fault in it.
    Finding,
    /// Old tests object to the new code, and were changed.
    OldTests,
    /// A test of the change did not run.
    Skipped,
    /// Tests or assertions are gone.
    Weakened,
    /// A line was added that can switch a test off.
    SkipMarker,
    /// Assertions were replaced by as many others.
    Rewritten,
    /// Tests now run in another way.
    TestSettings,
    /// A lock file no longer matches its manifest.
    StaleLock,
    /// A file changed that is protected, generated, or a migration that may have run.
    Sensitive,
    /// The project has a new dependency.
    Dependency,
    /// Something that the run itself noticed or decided.
    Other,
    /// No test notices a planted fault.
    Survivor,
}

/// One reason to read a change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Concern {
    /// What it is about.
    pub kind: ConcernKind,
    /// It in a sentence.
    pub text: String,
    /// The first file that it is about.
    pub file: Option<String>,
    /// The line in that file, counted from 1.
    pub line: Option<usize>,
}

impl Concern {
    /// One about the change as a whole.
    pub fn new(kind: ConcernKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into(), file: None, line: None }
    }

    /// The same, about one place.
    #[must_use]
    pub fn at(self, file: &str, line: Option<usize>) -> Self {
        Self { file: Some(file.into()), line, ..self }
    }
}

/// A planted fault that no test noticed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Survivor {
    /// Where it was.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// Such as "`>` becoming `>=`".
    pub change: String,
    /// The function around it, if there is one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub function: String,
    /// The text of its line.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub code: String,
}

impl Survivor {
    /// In one sentence.
    pub fn concern(&self) -> String {
        let Self { file, line, change, function, .. } = self;
        let function =
            if function.is_empty() { String::new() } else { format!(" in `{function}`") };
        format!("No test notices {change} at {file}:{line}{function}{}", self.quote())
    }

    fn quote(&self) -> String {
        if self.code.is_empty() { String::new() } else { format!(": `{}`", self.code) }
    }

    /// One concern for each function.
    pub(crate) fn concerns(survivors: &[Self]) -> impl Iterator<Item = Concern> {
        let is_beside =
            |one: &Self, next: &Self| one.file == next.file && one.function == next.function;
        survivors.chunk_by(is_beside).map(|group| {
            let first = &group[0];
            let more = group.windows(2).map(|pair| match &pair[1] {
                same if same.line == pair[0].line => format!("; nor {}", same.change),
                next => format!("; nor {} at line {}{}", next.change, next.line, next.quote()),
            });
            let text = first.concern() + &more.collect::<String>();
            Concern::new(ConcernKind::Survivor, text).at(&first.file, Some(first.line))
        })
    }
}
