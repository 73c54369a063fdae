//! A task, its states, and the proposals that an agent may make about it.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::duration::format_exactly;
use crate::planning::Planning;
use crate::scope::{Scope, normalize_path};
use crate::yaml::emit;

/// Where a task stands, according to the backlog file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Not reviewed yet. A draft never runs.
    Draft,
    /// Runs once its dependencies are done.
    #[default]
    Pending,
    /// Finished. Only this satisfies a dependency.
    Done,
    /// Waits for a person.
    Blocked,
    /// Set aside.
    Skipped,
}

impl Status {
    /// Every status.
    pub const ALL: [Self; 5] =
        [Self::Draft, Self::Pending, Self::Done, Self::Blocked, Self::Skipped];

    /// Its word in the backlog.
    pub fn name(self) -> &'static str {
        match self {
            Self::Draft => "draft",
            Self::Pending => "pending",
            Self::Done => "done",
            Self::Blocked => "blocked",
            Self::Skipped => "skipped",
        }
    }

    /// Whether a task in this state is over, so that nothing of it will run.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Skipped)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Work whose verify commands are not expected to fail first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// It changes code, and no behaviour.
    Refactor,
    /// It changes what no test is about, such as documents or tools.
    Chore,
}

impl Kind {
    /// Each kind with its word in the backlog.
    pub(crate) const WORDS: [(&str, Self); 2] =
        [("refactor", Self::Refactor), ("chore", Self::Chore)];
}

/// Why a run blocked a task. It lapses once the task is edited.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockRecord {
    /// The question or the last failure.
    pub reason: String,
    /// The task's [`Task::content_hash`] at the time. Without one, the block never lapses.
    pub hash: String,
}

impl BlockRecord {
    fn has_lapsed(&self, task: &Task) -> bool {
        !self.hash.is_empty() && self.hash != task.content_hash()
    }
}

/// One unit of work, which becomes one commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    /// Unique in the backlog; text as typed.
    pub id: String,
    /// One line, which becomes the commit's subject.
    pub title: String,
    /// What to do and why.
    pub description: String,
    /// The paths, folders and globs that it may change; empty for the whole project.
    pub files: Vec<String>,
    /// What the critic checks, one by one.
    pub criteria: Vec<String>,
    /// Commands that must all succeed.
    pub verify: Vec<String>,
    /// Ids of the tasks that must be done first.
    pub depends: Vec<String>,
    /// As in the file. See [`Task::effective_status`].
    pub status: Status,
    /// Lower runs first.
    pub priority: Option<i64>,
    /// The agent for this task.
    pub agent: Option<String>,
    /// The model for this task.
    pub model: Option<String>,
    /// The time limit for this task's agent calls.
    pub timeout: Option<Duration>,
    /// False if it is never planned. See [`Task::is_planned`].
    pub plan: bool,
    /// Its own `plan: true` or `plan: auto`; with neither, the settings decide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planning: Option<Planning>,
    /// None for work that changes behaviour.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// Whether another agent writes its tests first; with none, the settings decide.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests_first: Option<bool>,
    /// Paths that it may not change, even within `files`.
    pub protect: Vec<String>,
    /// Ids of earlier tasks whose verify commands it knowingly breaks.
    pub supersedes: Vec<String>,
    /// The id of the done task that it follows up, whose tests it may rewrite.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revises: Option<String>,
    /// Whether the project's checks must stay green.
    pub checks: bool,
    /// Answers and advice for the agents.
    pub notes: String,
    /// Why a run blocked it.
    pub blocked: Option<BlockRecord>,
    /// What a run decided about it in the user's place. See [`Task::approvals`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub auto_approved: Vec<String>,
}

impl Default for Task {
    fn default() -> Self {
        Self {
            id: String::new(),
            title: String::new(),
            description: String::new(),
            files: Vec::new(),
            criteria: Vec::new(),
            verify: Vec::new(),
            depends: Vec::new(),
            status: Status::Pending,
            priority: None,
            agent: None,
            model: None,
            timeout: None,
            plan: true,
            planning: None,
            kind: None,
            tests_first: None,
            protect: Vec::new(),
            supersedes: Vec::new(),
            revises: None,
            checks: true,
            notes: String::new(),
            blocked: None,
            auto_approved: Vec::new(),
        }
    }
}

impl Task {
    /// A fingerprint of everything but `status` and `blocked`. Layout does not affect it.
    pub fn content_hash(&self) -> String {
        // Hashes are stored in journals and backlogs. Defaults are left out so that a new field
        // changes none of them.
        let mut content = self.written();
        content.retain(|key, _| key != "status" && key != "blocked");
        content.retain(|key, value| key != "plan" || value != true);
        content.sort_keys();
        let digest = Sha256::digest(Value::Object(content).to_string());
        digest.iter().take(8).map(|byte| format!("{byte:02x}")).collect()
    }

    /// The paths that it may change.
    pub fn scope(&self) -> Scope {
        if self.files.is_empty() { Scope::everything() } else { Scope::new(&self.files) }
    }

    /// Its status, except that a recorded block no longer holds once the task has been edited.
    pub fn effective_status(&self) -> Status {
        match (&self.blocked, self.status) {
            (Some(record), Status::Blocked) if record.has_lapsed(self) => Status::Pending,
            (_, status) => status,
        }
    }

    /// The task as one item of a YAML list, not indented, with a final newline.
    pub fn to_yaml(&self) -> String {
        emit::block_item(&Value::Object(self.written())) + "\n"
    }

    /// The task as it reads back from a file: trimmed, with a one-line title and clean paths.
    pub fn normalized(mut self) -> Self {
        trim(&mut self.id);
        self.title = self.title.split_whitespace().collect::<Vec<_>>().join(" ");
        trim_lines(&mut self.description);
        trim_lines(&mut self.notes);
        self.criteria.iter_mut().for_each(trim_lines);
        for path in self.files.iter_mut().chain(&mut self.protect) {
            *path = normalize_path(path);
        }
        let Self { files, criteria, verify, depends, protect, supersedes, .. } = &mut self;
        for list in [files, criteria, verify, depends, protect, supersedes] {
            list.iter_mut().for_each(trim);
            list.retain(|item| !item.is_empty());
        }
        for ids in [&mut self.depends, &mut self.supersedes] {
            ids.retain(|id| !means_no_task(id));
        }
        for name in [&mut self.agent, &mut self.model, &mut self.revises] {
            name.iter_mut().for_each(trim);
            name.take_if(|name| name.is_empty());
        }
        if let Some(record) = &mut self.blocked {
            trim_lines(&mut record.reason);
            trim(&mut record.hash);
        }
        self.plan = self.own_planning() != Some(Planning::Never);
        self.planning = self.planning.filter(|_| self.plan);
        self.timeout = self
            .timeout
            .map(|time| Duration::new(time.as_secs(), time.subsec_millis() * 1_000_000));
        self
    }

    /// Every key with its value in a file, in the order of writing. A default is null.
    pub(crate) fn values(&self) -> [(&'static str, Value); 22] {
        let text = |text: &str| json!((!text.is_empty()).then_some(text));
        let list = |items: &[String]| json!((!items.is_empty()).then_some(items));
        let switch = |on: bool| json!((!on).then_some(false));
        [
            ("id", text(&self.id)),
            ("title", text(&self.title)),
            ("status", json!(self.status)),
            ("blocked", json!(self.blocked)),
            ("kind", json!(self.kind)),
            ("description", text(&self.description)),
            ("files", list(&self.files)),
            ("protect", list(&self.protect)),
            ("criteria", list(&self.criteria)),
            ("verify", list(&self.verify)),
            ("depends", list(&self.depends)),
            ("supersedes", list(&self.supersedes)),
            ("revises", json!(self.revises)),
            ("priority", json!(self.priority)),
            ("agent", json!(self.agent)),
            ("model", json!(self.model)),
            ("timeout", json!(self.timeout.map(format_exactly))),
            ("plan", json!(self.own_planning().map(Planning::value))),
            ("tests_first", json!(self.tests_first)),
            ("checks", switch(self.checks)),
            ("notes", text(&self.notes)),
            ("auto_approved", list(&self.auto_approved)),
        ]
    }

    /// The keys that are worth writing.
    pub(crate) fn written(&self) -> Map<String, Value> {
        let set = self.values().into_iter().filter(|(_, value)| !value.is_null());
        set.map(|(key, value)| (key.to_owned(), value)).collect()
    }
}

/// Whether this is what people write for an empty list of ids.
pub(crate) fn means_no_task(id: &str) -> bool {
    ["none", "n/a", "-"].iter().any(|word| word.eq_ignore_ascii_case(id))
}

fn trim(text: &mut String) {
    if text.trim().len() != text.len() {
        *text = text.trim().to_owned();
    }
}

fn trim_lines(text: &mut String) {
    trim(text);
    if text.contains('\n') {
        *text = text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    }
}

/// A change to the backlog that an agent asks for, and cannot make itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Proposal {
    /// The task needs to change more files.
    ScopeExpand {
        /// The paths to add.
        files: Vec<String>,
    },
    /// The task is too large.
    SplitTask {
        /// The parts that replace it.
        tasks: Vec<Task>,
    },
    /// Other work must come first.
    DependencyInsert {
        /// The prerequisites.
        tasks: Vec<Task>,
    },
}

impl Proposal {
    /// Its name as a verdict.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::ScopeExpand { .. } => "scope_expand",
            Self::SplitTask { .. } => "split_task",
            Self::DependencyInsert { .. } => "dependency_insert",
        }
    }
}
