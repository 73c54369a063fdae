//! Answers an agent's requests for permission, by the role's mode and what the tool would touch.

use std::collections::VecDeque;
use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use crate::adapter::{Mode, Request, items, text};

/// A request may name only its tool call's id, so this many recent calls are remembered.
const REMEMBERED: usize = 256;
const LONGEST_NAME: usize = 1_000;
/// The arguments in which tools name a path, for agents that give no `locations`.
const PATH_ARGUMENTS: [&str; 4] = ["path", "file_path", "filePath", "dir_path"];

/// How far from the work a path lies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    #[default]
    Workspace,
    /// The evidence, and git's own folder, whose settings could make git run a program.
    ReadOnly,
    Outside,
}

#[derive(Default)]
struct Tool {
    id: String,
    kind: String,
    /// The farthest of the paths that it has named.
    reach: Reach,
}

pub(super) struct Permissions {
    mode: Mode,
    web: bool,
    project: PathBuf,
    workspace: Option<PathBuf>,
    readable: Vec<PathBuf>,
    recent: VecDeque<Tool>,
}

impl Permissions {
    pub(super) fn new(request: &Request<'_>) -> Self {
        Self {
            mode: request.mode,
            web: request.conditions.web,
            project: request.project.into(),
            workspace: request.workspace.canonicalize().ok(),
            readable: request.readable.iter().flat_map(|folder| folder.canonicalize()).collect(),
            recent: VecDeque::new(),
        }
    }

    /// Takes an update of the session, which may be about a tool call.
    pub(super) fn notice(&mut self, update: &Value) {
        match text(&update["sessionUpdate"]) {
            "tool_call" => self.remember(self.describe(update, Tool::default())),
            "tool_call_update" => {
                let earlier = self.recall(update);
                self.remember(self.describe(update, earlier));
            }
            _ => {}
        }
    }

    /// Whether the request is allowed, and the outcome to send. An option that the agent would
    /// remember is never chosen, since it would hold for other roles too.
    pub(super) fn decide(&mut self, request: &Value) -> (bool, Value) {
        let earlier = self.recall(&request["toolCall"]);
        let tool = self.describe(&request["toolCall"], earlier);
        let option = |kind| items(&request["options"]).iter().find(|option| option["kind"] == kind);
        let consent = option("allow_once").filter(|_| self.allows(&tool));
        self.remember(tool);
        let outcome = match consent.or_else(|| option("reject_once")) {
            Some(option) => json!({"outcome": "selected", "optionId": option["optionId"]}),
            None => json!({"outcome": "cancelled"}),
        };
        (consent.is_some(), outcome)
    }

    fn allows(&self, tool: &Tool) -> bool {
        match (tool.kind.as_str(), self.mode) {
            ("fetch", mode) => self.web && mode != Mode::ReadOnly,
            (_, Mode::Bypass) => true,
            ("read" | "search" | "think", _) => tool.reach <= Reach::ReadOnly,
            ("edit" | "delete" | "move", Mode::Edit) => tool.reach == Reach::Workspace,
            _ => false,
        }
    }

    fn recall(&mut self, call: &Value) -> Tool {
        let at = self.recent.iter().position(|tool| call["toolCallId"] == tool.id);
        at.and_then(|at| self.recent.remove(at)).unwrap_or_default()
    }

    fn remember(&mut self, tool: Tool) {
        if tool.id.len() + tool.kind.len() <= LONGEST_NAME {
            self.recent.push_front(tool);
            self.recent.truncate(REMEMBERED);
        }
    }

    /// An update has only the fields that changed.
    fn describe(&self, call: &Value, earlier: Tool) -> Tool {
        let places = items(&call["locations"]).iter().chain(items(&call["content"]));
        let arguments = PATH_ARGUMENTS.iter().map(|name| &call["rawInput"][name]);
        let paths = places.map(|place| &place["path"]).chain(arguments).filter_map(Value::as_str);
        Tool {
            id: text(&call["toolCallId"]).into(),
            kind: call["kind"].as_str().map_or(earlier.kind, str::to_owned),
            reach: paths.map(|path| self.reach(path)).fold(earlier.reach, Reach::max),
        }
    }

    fn reach(&self, path: &str) -> Reach {
        let real = without_links(&self.project.join(path)).filter(|_| !path.starts_with('~'));
        let Some(real) = real else { return Reach::Outside };
        let is_readable = self.readable.iter().any(|folder| real.starts_with(folder));
        match self.workspace.as_ref().and_then(|workspace| real.strip_prefix(workspace).ok()) {
            Some(inner) if inner.iter().any(|name| name.eq_ignore_ascii_case(".git")) => {
                Reach::ReadOnly
            }
            Some(_) => Reach::Workspace,
            None if is_readable => Reach::ReadOnly,
            None => Reach::Outside,
        }
    }
}

/// Where a path really leads, though its end need not exist yet. `None` if that cannot be told.
fn without_links(path: &Path) -> Option<PathBuf> {
    const LONGEST_PATH: usize = 4_096;
    let path = Some(path).filter(|path| path.as_os_str().len() <= LONGEST_PATH)?;
    let existing = path.ancestors().find(|start| start.symlink_metadata().is_ok())?;
    let rest = path.strip_prefix(existing).ok()?;
    let is_plain = rest.components().all(|part| matches!(part, Component::Normal(_)));
    Some(existing.canonicalize().ok()?.join(rest)).filter(|_| is_plain)
}
