//! The documents that finished work is checked against, and the record of how it fared.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::backlog::Backlog;
use crate::diagnostic::{Diagnostic, Severity, quoted};
use crate::edit::EditError;
use crate::read::listed;
use crate::yaml::Node;

/// What one round of acceptance found.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Acceptance {
    /// A fingerprint of the code and the spec. It holds for no others.
    pub hash: String,
    /// Counts the project's rounds, from 1.
    pub round: u32,
    /// The unmet ones first.
    pub requirements: Vec<Requirement>,
}

/// Something that the spec asks for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Requirement {
    /// In the acceptor's words.
    pub text: String,
    /// What its command showed.
    pub standing: Standing,
    /// The command that loopdex ran for it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub command: String,
    /// How that command failed, or why it shows nothing.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// The task that is to meet it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
}

/// What is known of a requirement.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// Its command fails.
    Unmet,
    /// The acceptor found a serious fault, and no command confirms or refutes that.
    Unconfirmed,
    /// Only the acceptor's word speaks for or against it.
    #[default]
    Remark,
    /// Its command passes.
    Met,
}

impl Backlog {
    /// The documents that it names as its `spec`.
    pub fn spec(&self) -> Vec<String> {
        self.spec_entries().map(|(_, path)| path).collect()
    }

    /// An error for each document of the spec that is not a file of the project.
    pub fn missing_spec(&self, exists: impl Fn(&str) -> bool) -> Vec<Diagnostic> {
        let is_inside =
            |path: &str| !path.starts_with('/') && path.split('/').all(|part| part != "..");
        let missing = self.spec_entries().filter(|(_, path)| !is_inside(path) || !exists(path));
        let report = |(node, path): (&Node, String)| {
            let message = format!("the spec {} is not a file of the project", quoted(&path));
            let hint = "give its path from the project folder, or take it out of `spec`";
            self.source.diagnostic(node.span(), Severity::Error, message, hint)
        };
        missing.map(report).collect()
    }

    /// Adds documents to the spec.
    pub fn add_to_spec(&mut self, documents: &[String]) -> Result<(), EditError> {
        let mut spec = self.spec();
        let new: Vec<_> = documents.iter().filter(|path| !spec.contains(path)).cloned().collect();
        if new.is_empty() {
            return Ok(());
        }
        spec.extend(new);
        self.set_top_key("spec", &json!(spec))
    }

    /// The round that a run has recorded here for other clones. A damaged record is none.
    pub fn acceptance(&self) -> Option<Acceptance> {
        let mut record = self.top_key("acceptance")?.to_json();
        let round = record.get_mut("round")?;
        *round = round.as_str()?.parse::<u32>().ok().map(Value::from)?;
        let mut acceptance: Acceptance = serde_json::from_value(record).ok()?;
        // A command of several lines is written as a block, which ends with a line break.
        for Requirement { command, .. } in &mut acceptance.requirements {
            command.truncate(command.trim_end().len());
        }
        Some(acceptance)
    }

    /// Records a round.
    pub fn set_acceptance(&mut self, acceptance: &Acceptance) -> Result<(), EditError> {
        self.set_top_key("acceptance", &json!(acceptance))
    }

    fn spec_entries(&self) -> impl Iterator<Item = (&Node, String)> {
        self.top_key("spec").into_iter().flat_map(|node| listed(node, "files"))
    }

    fn top_key(&self, key: &str) -> Option<&Node> {
        self.tree().ok()?.root.get(key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spec_and_a_round_read_back_in_every_style() {
        let requirement = Requirement {
            text: "Export: `a` # b".into(),
            standing: Standing::Unmet,
            command: "! grep 'x' y\n# z".into(),
            task: Some("007".into()),
            ..Requirement::default()
        };
        let round = Acceptance { hash: "1e5".into(), round: 2, requirements: vec![requirement] };
        for text in [
            "# Mine\nversion: 1\ntasks:\n  - {id: a, title: A} # too\n",
            "spec: a.md\r\ntasks:\r\n- id: a\r\n  title: A",
            r#"{"tasks": [{"id": "a", "title": "A"}]}"#,
        ] {
            let mut backlog = Backlog::parse("b", text.as_bytes()).unwrap();
            backlog.add_to_spec(&["a.md".into(), "b c.md".into()]).unwrap();
            backlog.set_acceptance(&Acceptance::default()).unwrap();
            backlog.set_acceptance(&round).unwrap();
            assert_eq!(backlog.spec(), ["a.md", "b c.md"]);
            assert_eq!(backlog.acceptance().as_ref(), Some(&round), "{}", backlog.text());
            let rules = crate::Rules {
                has_checks: true,
                command: &|_| None,
                path_warning: &|_| None,
                agents: &[],
            };
            assert_eq!(backlog.lint(&rules), []);
        }
    }
}
