//! The checks on one task.

use super::{Linter, Refusal};
use crate::diagnostic::{Severity, is_hidden, quoted};
use crate::read::{listed, read_task, require_names};
use crate::scope::glob_error;
use crate::task::{Status, Task, means_no_task};
use crate::yaml::{Fields, Node, Style, nearest};

/// Past this many tasks, looking for the id that was meant would make lint quadratic.
const MAX_TASKS_FOR_SUGGESTIONS: usize = 500;

impl Linter<'_> {
    /// Checks the task at `at` as if it had this status.
    pub(super) fn check_task(&mut self, at: usize, status: Status) {
        if self.reader.is_full() {
            return;
        }
        let map = &self.tree.maps[at];
        let (task, fields) = read_task(&mut self.reader, map);
        require_names(&mut self.reader, map, &fields);
        // What only matters when a task runs cannot stop a run once the task is over.
        let if_it_runs = if status.is_finished() { Severity::Warning } else { Severity::Error };
        for (key, node) in fields.iter() {
            self.check_nul(node, key);
            match key {
                "id" => self.check_id(node, &task.id, at),
                "title" | "description" | "criteria" | "notes" => self.check_cut_short(node),
                "depends" | "supersedes" | "revises" => self.check_references(node, key),
                "files" | "protect" => self.check_paths(node, key, status),
                "verify" => self.check_commands(node, if_it_runs),
                "agent" => self.check_agent(node, &task, if_it_runs),
                "timeout" if task.timeout.is_some_and(|time| time.is_zero()) => {
                    let hint = "write a time such as 20m, or remove the key";
                    self.reader.error(node, "a `timeout` of zero leaves no time to work", hint);
                }
                "blocked" => self.check_block(node, &task),
                _ => {}
            }
        }
        if !status.is_finished() {
            self.check_verified(map, &task, &fields);
        }
    }

    fn check_id(&mut self, node: &Node, id: &str, at: usize) {
        if let Some(&first) = self.backlog.positions(id).first().filter(|&&first| first != at) {
            let line = self.backlog.source.line_of(self.tree.maps[first].span().start);
            let hint = format!("the task on line {line} has it too; give each task its own id");
            self.reader.error(node, format!("duplicate id {}", quoted(id)), hint);
        }
        if means_no_task(id) {
            let message = format!("{} cannot be an id: in `depends` it means no task", quoted(id));
            self.reader.error(node, message, "choose another id");
        } else if id.contains(is_hidden) {
            let message = "this id holds a line break or an invisible character";
            self.reader.error(node, message, "type it again, on one line");
        }
    }

    /// Neither a command line nor a commit message can carry one.
    fn check_nul(&mut self, node: &Node, key: &str) {
        for item in
            node.items().filter(|item| item.as_str().is_some_and(|text| text.contains('\0')))
        {
            let hint = "remove the `\\0` or `\\u0000`; in single quotes, a backslash is only text";
            self.reader.error(item, format!("`{key}` holds a NUL character"), hint);
        }
    }

    /// Warns where `Fix bug #12` has lost its number to a comment.
    fn check_cut_short(&mut self, node: &Node) {
        for item in node.items().filter(|item| item.style == Style::Plain) {
            let rest = self.backlog.text().get(item.span().end..).unwrap_or_default();
            if rest.strip_prefix(" #").is_some_and(|rest| rest.starts_with(char::is_numeric)) {
                let message = "this text ends before the `#`, which starts a comment";
                let hint = "to keep the rest, put the whole text in quotes";
                self.reader.warning(item, message, hint);
            }
        }
    }

    fn check_references(&mut self, node: &Node, key: &str) {
        let backlog = self.backlog;
        let unknown = listed(node, key).filter(|(_, id)| backlog.task(id).is_none());
        for (count, (item, id)) in unknown.enumerate() {
            if self.reader.is_full() {
                return;
            }
            let ids = backlog.tasks.iter().map(|task| task.id.as_str());
            let is_cheap = count < 3 && backlog.tasks.len() <= MAX_TASKS_FOR_SUGGESTIONS;
            let hint = match is_cheap.then(|| nearest(&id, ids)).flatten() {
                Some(meant) => format!("no task has this id; did you mean {}?", quoted(meant)),
                None => "no task has this id; correct it, or remove it from the list".to_owned(),
            };
            let what = match key {
                "depends" => "dependency",
                "revises" => "revised task",
                _ => "superseded task",
            };
            self.reader.error(item, format!("unknown {what} {}", quoted(&id)), hint);
        }
    }

    fn check_paths(&mut self, node: &Node, key: &str, status: Status) {
        for (item, path) in listed(node, key) {
            if self.reader.is_full() {
                return;
            }
            if let Some((fault, hint)) = path_fault(&path) {
                self.reader.error(item, format!("the path {} {fault}", quoted(&path)), hint);
            } else if path.starts_with('!') {
                let message =
                    format!("{} excludes nothing: `!` is part of the name", quoted(&path));
                self.reader.warning(item, message, "list what must not change under `protect`");
            } else if key == "files"
                && !status.is_finished()
                && let Some(Refusal { message, hint }) = (self.rules.path_warning)(&path)
            {
                self.reader.warning(item, message, hint);
            }
        }
    }

    fn check_commands(&mut self, node: &Node, severity: Severity) {
        for (item, command) in listed(node, "verify") {
            if self.reader.is_full() {
                return;
            }
            if let Some(Refusal { message, hint }) = (self.rules.command)(&command) {
                self.reader.report(item.span(), severity, message, hint);
            }
        }
    }

    fn check_agent(&mut self, node: &Node, task: &Task, severity: Severity) {
        let known = self.rules.agents;
        let is_unknown = |agent: &&String| !known.is_empty() && !known.contains(agent);
        let Some(agent) = task.agent.as_ref().filter(is_unknown) else { return };
        let hint = match nearest(agent, known.iter().map(String::as_str)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => {
                format!("use one of {}, or add it to `agents` in loopdex.yaml", known.join(", "))
            }
        };
        self.reader.report(node.span(), severity, format!("unknown agent {}", quoted(agent)), hint);
    }

    /// A record typed by hand, on a task that would run all the same.
    fn check_block(&mut self, node: &Node, task: &Task) {
        let is_typed = task.blocked.as_ref().is_some_and(|record| record.hash.is_empty());
        if is_typed && task.status == Status::Pending {
            let hint = "add `status: blocked` to hold the task, or remove `blocked`";
            self.reader.error(node, "this task has a `blocked` reason, but is pending", hint);
        }
    }

    fn check_verified(&mut self, map: &Node, task: &Task, fields: &Fields<'_>) {
        // A command that could not be read has its own error.
        let has_verify = fields.get("verify").is_some_and(|node| node.items().next().is_some());
        if has_verify || self.rules.has_checks && task.checks {
            return;
        }
        let hint = if task.checks {
            "add a `verify` command that fails until the task is done, or `checks` to loopdex.yaml"
        } else {
            "add a `verify` command: with `checks: false`, the project's checks do not count"
        };
        self.reader.error(fields.get("id").unwrap_or(map), "nothing verifies this task", hint);
    }
}

/// What is wrong with a normalized path, and the fix.
fn path_fault(path: &str) -> Option<(String, &'static str)> {
    const RELATIVE: &str = "write it relative to the project folder, such as `src/main.rs`";
    let first = path.split('/').next().unwrap_or_default();
    let is_drive = matches!(first.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic());
    if first.is_empty() || first == "~" || is_drive {
        Some(("is absolute".to_owned(), RELATIVE))
    } else if first == ".." {
        let hint = "a task changes only files inside it; run loopdex from a folder that holds both";
        Some(("leaves the project".to_owned(), hint))
    } else {
        let hint = "close each `[` and `{`; for the character itself, write `[[]` or `[{]`";
        glob_error(path).map(|cause| (format!("is not a valid glob: {cause}"), hint))
    }
}
