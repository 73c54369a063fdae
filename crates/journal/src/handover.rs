//! What the owner of a project has to do before using a task's work.

use serde::{Deserialize, Serialize};

/// One thing to do or know.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Todo {
    /// What it is about.
    pub topic: Topic,
    /// What has changed, or what the implementer said.
    pub text: String,
    /// The commands that do it, from the project's folder. None is an agent's.
    pub commands: Vec<String>,
}

/// What a [`Todo`] is about, in the order in which to see to them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// A manifest or a lock file asks for other packages.
    Dependencies,
    /// The code reads a new environment variable.
    Variables,
    /// The database has to be brought up to date.
    Migrations,
    /// One of the implementer's `for_user` lines.
    ForUser,
}

impl Topic {
    const ALL: [Self; 4] = [Self::Dependencies, Self::Variables, Self::Migrations, Self::ForUser];

    /// Commit messages hold these words, and are read back by them.
    fn opening(self) -> &'static str {
        match self {
            Self::Dependencies => "Install dependencies: ",
            Self::Variables => "New variables: ",
            Self::Migrations => "Migrate the database: ",
            Self::ForUser => "The implementer says: ",
        }
    }
}

impl Todo {
    /// One with no command.
    pub fn new(topic: Topic, text: impl Into<String>) -> Self {
        Self { topic, text: text.into(), commands: Vec::new() }
    }

    /// Its topic and text on one line.
    pub fn sentence(&self) -> String {
        format!("{}{}", self.topic.opening(), self.text)
    }

    /// Reads a [`sentence`](Self::sentence) back.
    pub fn parse(sentence: &str) -> Option<Self> {
        let read = |topic: Topic| Some(Self::new(topic, sentence.strip_prefix(topic.opening())?));
        Topic::ALL.into_iter().find_map(read)
    }
}
