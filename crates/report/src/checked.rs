//! What `loopdex check` found on a branch.

use loopdex_journal::{Failure, Probes, Proof, Size};
use serde::{Deserialize, Serialize};

use crate::outline::{Block, text};
use crate::words::count;

/// The verdict on what differs from a base.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Checked {
    /// The base, as its name and its commit.
    pub base: String,
    /// How much differs from it.
    pub size: Size,
    /// Why a gate rejected the change, if one did.
    pub failure: Option<Failure>,
    /// The commands that passed.
    pub commands: Vec<String>,
    /// None if the gates did not get that far.
    pub proof: Option<Proof>,
    /// None if no fault was planted.
    pub probes: Option<Probes>,
    /// The most pressing first.
    pub concerns: Vec<Remark>,
    /// What loopdex decided on the way, such as to leave out an inferred check.
    pub notes: Vec<String>,
    /// The folder with the diff and the commands' output.
    pub evidence: String,
    /// Whether this is the verdict of an earlier check of the very same files.
    #[serde(skip)]
    pub is_recalled: bool,
}

/// A concern, with the place that it is about.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    /// The concern, in a sentence.
    pub text: String,
    /// Its file, from the root of the repository.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<usize>,
    /// The text of that line.
    pub code: Option<String>,
}

impl Checked {
    /// The verdict, in a sentence.
    pub fn headline(&self) -> String {
        match (&self.failure, self.concerns.len()) {
            (Some(failure), _) => format!("Rejected: {}", failure.reason),
            _ if self.size.files == 0 && self.concerns.is_empty() => "Nothing to judge.".into(),
            (None, 0) => "Passed, with no concern.".into(),
            (None, concerns) => format!("Passed, with {}.", count(concerns, "concern")),
        }
    }

    /// What was judged and how, a sentence for each.
    pub fn facts(&self) -> Vec<String> {
        let Size { files, added, removed } = self.size;
        let base = &self.base;
        let mut facts = vec![match files {
            0 => format!("No file differs from {base}."),
            _ => format!("{} changed since {base}: +{added} -{removed}.", count(files, "file")),
        }];
        let commands: Vec<_> = self.commands.iter().map(|command| format!("`{command}`")).collect();
        facts.extend((!commands.is_empty()).then(|| format!("Ran {}.", commands.join(", "))));
        let probes = self.probes.as_ref().map(|probes| format!("; {probes}")).unwrap_or_default();
        if self.proof == Some(Proof::Proven) {
            facts.push(format!("Proven: its tests fail without the change{probes}."));
        }
        facts.extend(self.notes.iter().map(|note| format!("Note: {note}")));
        facts
    }

    /// For the summary of a CI job.
    pub fn markdown(&self) -> String {
        let mut blocks = vec![Block::Lead(loopdex_secrets::one_line(&self.headline(), 600))];
        if let Some(failure) = &self.failure {
            let lines = |excerpt: &String| excerpt.lines().map(str::to_owned).collect();
            blocks.extend(failure.excerpt.as_ref().map(lines).map(Block::Output));
            blocks.extend(failure.hint.as_deref().map(text));
        }
        for concern in &self.concerns {
            blocks.push(text(&concern.text));
            blocks.extend(concern.place().map(|place| Block::Output(vec![place])));
        }
        let facts = self.facts().into_iter().map(|fact| loopdex_secrets::one_line(&fact, 600));
        blocks.push(Block::List(facts.collect()));
        crate::markdown::draw("loopdex check", &blocks)
    }
}

impl Remark {
    /// Its line of code after `file:line:`, as a compiler would point to it.
    pub fn place(&self) -> Option<String> {
        Some(format!("{}:{}: {}", self.file.as_ref()?, self.line?, self.code.as_ref()?))
    }
}
