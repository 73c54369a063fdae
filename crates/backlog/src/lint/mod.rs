//! Finds every problem in a backlog in one go. Nothing is run.

mod task;

use crate::backlog::{Backlog, Tree};
use crate::diagnostic::{Diagnostic, Severity};
use crate::graph::{cycle_through, cycles, dependencies};
use crate::read::listed;
use crate::task::Status;
use crate::yaml::{Node, Reader};

/// Why a command or a path is not accepted.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Refusal {
    /// What is wrong.
    pub message: String,
    /// How to mend or allow it.
    pub hint: String,
}

/// What lint needs to know from the settings.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    /// Whether the project has `checks`, so that a task may do without `verify`.
    pub has_checks: bool,
    /// Judges a verify command.
    pub command: &'a dyn Fn(&str) -> Option<Refusal>,
    /// Judges an entry of `files`. A refusal is a warning.
    pub path_warning: &'a dyn Fn(&str) -> Option<Refusal>,
    /// The agents that a task may name; empty for any.
    pub agents: &'a [String],
}

impl Backlog {
    /// Every finding, in file order. Those in a draft are warnings.
    pub fn lint(&self, rules: &Rules<'_>) -> Vec<Diagnostic> {
        self.findings(rules, |linter| {
            linter.check_outline();
            for (at, task) in self.tasks.iter().enumerate() {
                linter.about(at, task.status, |linter| linter.check_task(at, task.status));
            }
            for cycle in cycles(&self.tasks, |task| task.status != Status::Draft) {
                linter.report_cycle(&cycle, Status::Pending);
            }
            if self.tasks.iter().any(|task| task.status == Status::Draft) {
                for mut cycle in cycles(&self.tasks, |_| true) {
                    let is_draft = |&at: &usize| self.tasks[at].status == Status::Draft;
                    if let Some(draft) = cycle.iter().position(is_draft) {
                        cycle.rotate_left(draft);
                        linter.report_cycle(&cycle, Status::Draft);
                    }
                }
            }
        })
    }

    /// The errors that this task would have if it were pending. A cycle through other drafts
    /// counts, so that no order of approval can let one in.
    pub fn approval_errors(&self, id: &str, rules: &Rules<'_>) -> Vec<Diagnostic> {
        let graph = self.cyclic_graph.get_or_init(|| {
            (!cycles(&self.tasks, |_| true).is_empty()).then(|| dependencies(&self.tasks))
        });
        let mut found = self.findings(rules, |linter| {
            for &at in self.positions(id) {
                linter.about(at, Status::Pending, |linter| linter.check_task(at, Status::Pending));
                if let Some(cycle) = graph.as_ref().and_then(|edges| cycle_through(edges, at)) {
                    linter.report_cycle(&cycle, Status::Pending);
                }
            }
        });
        found.retain(Diagnostic::is_error);
        found
    }

    fn findings(&self, rules: &Rules<'_>, check: impl FnOnce(&mut Linter<'_>)) -> Vec<Diagnostic> {
        let tree = match self.tree() {
            Ok(tree) => tree,
            Err(problems) => return problems.0,
        };
        let mut linter = Linter { backlog: self, tree, rules, reader: Reader::new(&self.source) };
        check(&mut linter);
        linter.reader.finish()
    }
}

struct Linter<'a> {
    backlog: &'a Backlog,
    tree: &'a Tree,
    rules: &'a Rules<'a>,
    reader: Reader<'a>,
}

impl Linter<'_> {
    /// Puts what `check` finds down to the task at `at`, judged as if it had this status.
    fn about(&mut self, at: usize, status: Status, check: impl FnOnce(&mut Self)) {
        let before = self.reader.diagnostics.len();
        check(self);
        let id = &self.backlog.tasks[at].id;
        for found in &mut self.reader.diagnostics[before..] {
            found.task = Some(id.clone()).filter(|id| !id.is_empty());
            if status == Status::Draft {
                found.severity = Severity::Warning;
            }
        }
    }

    /// Checks all that is not inside a task.
    fn check_outline(&mut self) {
        const SYNONYMS: &[(&str, &str)] =
            &[("backlog", "tasks"), ("items", "tasks"), ("stories", "tasks"), ("todo", "tasks")];
        let Self { tree, reader, .. } = self;
        if tree.root.as_list().is_none() {
            let keys = ["version", "spec", "tasks", "acceptance"];
            let fields = reader.fields_with_synonyms(&tree.root, "the backlog", &keys, SYNONYMS);
            if let Some(spec) = fields.get("spec").filter(|spec| !spec.is_blank()) {
                reader.list(spec, "spec");
            }
        }
        let list = tree.list();
        if let Some(list) = list.filter(|list| !list.is_blank() && list.as_list().is_none()) {
            let message = format!("`tasks` must be a list, not {}", list.kind());
            return reader.error(list, message, "start each task with `- id: …`");
        }
        for item in list.into_iter().flat_map(Node::items).filter(|item| item.as_map().is_none()) {
            let message = format!("a task must be a map of keys and values, not {}", item.kind());
            let hint =
                "write `- id: 1`, with `title: …` below it; `loopdex import` reads checklists";
            reader.error(item, message, hint);
        }
        if tree.maps.is_empty() {
            let hint = "add some with `loopdex init`, `loopdex import` or `loopdex task add`";
            reader.error(list.unwrap_or(&tree.root), "the backlog has no tasks", hint);
        }
    }

    /// Points at the dependency by which the cycle leaves its first task.
    fn report_cycle(&mut self, cycle: &[usize], status: Status) {
        /// Nobody follows a longer one by eye.
        const MAX_SHOWN: usize = 50;
        let Some(&first) = cycle.first() else { return };
        let id = |&at: &usize| self.backlog.tasks[at].id.as_str();
        let more = format!("({} more)", cycle.len().saturating_sub(MAX_SHOWN));
        let mut ids: Vec<&str> = cycle.iter().take(MAX_SHOWN).map(id).collect();
        ids.extend((cycle.len() > MAX_SHOWN).then_some(more.as_str()));
        ids.push(id(&first));
        let map = &self.tree.maps[first];
        let mut edges = map.get("depends").into_iter().flat_map(|node| listed(node, "depends"));
        let node = edges.find(|(_, id)| id == ids[1]).map_or(map, |(node, _)| node);
        let message = format!("dependency cycle: {}", ids.join(" -> "));
        let hint = "each of these waits for the next, so none can start: remove one dependency";
        self.about(first, status, |linter| linter.reader.error(node, message, hint));
    }
}
