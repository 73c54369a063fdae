//! Applies a proposal that has been accepted.

use std::collections::{HashMap, HashSet};

use super::{EditError, Step};
use crate::backlog::Backlog;
use crate::task::{Proposal, Status, Task, means_no_task};

impl Backlog {
    /// Applies a proposal about the task `id`, and reopens that task if it was blocked. New tasks
    /// get unused ids, and are drafts only if it is one. The result is not linted.
    pub fn apply(&mut self, id: &str, proposal: &Proposal) -> Result<(), EditError> {
        let at = self.position(id)?;
        let mut task = Task { blocked: None, ..self.tasks[at].clone() };
        if task.status == Status::Blocked {
            task.status = Status::Pending;
        }
        match proposal {
            Proposal::ScopeExpand { files } if !files.is_empty() => {
                // With no `files` it has the whole project, and a list would narrow that.
                if !task.files.is_empty() {
                    let proposed = Task { files: files.clone(), ..Task::default() }.normalized();
                    add_missing(&mut task.files, &proposed.files);
                }
                self.update(id, &task)
            }
            Proposal::SplitTask { tasks } if !tasks.is_empty() => self.split(at, &task, tasks),
            Proposal::DependencyInsert { tasks } if !tasks.is_empty() => {
                self.put_first(at, task, tasks)
            }
            _ => Err(EditError::EmptyProposal),
        }
    }

    fn split(&mut self, at: usize, whole: &Task, proposed: &[Task]) -> Result<(), EditError> {
        let mut parts = self.adopt(whole, proposed);
        parts.iter_mut().for_each(|part| inherit(part, whole));
        keep_verify(&mut parts, whole);
        if let Some(last) = parts.last_mut() {
            add_missing(&mut last.criteria, &whole.criteria);
        }
        let ids: Vec<String> = parts.iter().map(|part| part.id.clone()).collect();
        let mut wanted = self.tasks.clone();
        self.rewire(&mut wanted, &whole.id, &ids);
        wanted.splice(at..=at, parts.iter().cloned());
        self.rewrite(&[Step::Insert(at + 1, &parts), Step::Remove(at)], &wanted)
    }

    fn put_first(&mut self, at: usize, mut task: Task, proposed: &[Task]) -> Result<(), EditError> {
        // A proposal may point at work that the backlog already has.
        let is_known = |new: &Task| {
            let known = self.task(&new.id).filter(|known| known.id != task.id);
            known.is_some_and(|known| new.title.is_empty() || new.title == known.title)
        };
        let proposed = proposed.iter().cloned().map(Task::normalized);
        let (known, new): (Vec<Task>, Vec<Task>) = proposed.partition(is_known);
        let new = self.adopt(&task, &new);
        let ids: Vec<String> = known.iter().chain(&new).map(|task| task.id.clone()).collect();
        add_missing(&mut task.depends, &ids);
        let mut wanted = self.tasks.clone();
        wanted.splice(at..=at, new.iter().cloned().chain([task]));
        let step = (!new.is_empty()).then_some(Step::Insert(at, &new));
        self.rewrite(step.as_slice(), &wanted)
    }

    /// The proposed tasks with unused ids. Among them, an id means the proposed task, even if the
    /// backlog has it too. None waits for `parent`, which is replaced by them or waits for them.
    fn adopt(&self, parent: &Task, proposed: &[Task]) -> Vec<Task> {
        let mut tasks: Vec<Task> = proposed.iter().cloned().map(Task::normalized).collect();
        let asked: HashSet<String> = tasks.iter().map(|task| task.id.clone()).collect();
        let mut unused = (1..)
            .map(|number: u64| format!("{}.{number}", parent.id))
            .filter(|id| self.task(id).is_none() && !asked.contains(id));
        let mut names = HashMap::new();
        for task in &mut tasks {
            let id = task.id.clone();
            if self.check_unused(&id).is_err() || means_no_task(&id) || names.contains_key(&id) {
                task.id = unused.next().unwrap_or_default();
            }
            names.entry(id).or_insert_with(|| task.id.clone());
        }
        for task in &mut tasks {
            for list in [&mut task.depends, &mut task.supersedes] {
                for id in list.iter_mut() {
                    // A task that names its own old id means the backlog's task.
                    if let Some(new) = names.get(id).filter(|new| **new != task.id) {
                        id.clone_from(new);
                    }
                }
                list.retain(|id| *id != parent.id && *id != task.id);
            }
            task.status =
                if parent.status == Status::Draft { Status::Draft } else { Status::Pending };
            // An agent cannot give itself leave to rewrite a task's tests.
            (task.blocked, task.revises) = (None, None);
            task.priority = task.priority.or(parent.priority);
        }
        tasks
    }
}

/// A part keeps the limits of the whole, and whatever else it does not set itself.
fn inherit(part: &mut Task, whole: &Task) {
    add_missing(&mut part.depends, &whole.depends);
    add_missing(&mut part.protect, &whole.protect);
    add_missing(&mut part.supersedes, &whole.supersedes);
    add_missing(&mut part.auto_approved, &whole.auto_approved);
    if part.files.is_empty() {
        part.files.clone_from(&whole.files);
    }
    if part.notes.is_empty() {
        part.notes.clone_from(&whole.notes);
    }
    if part.agent.is_none() {
        part.agent.clone_from(&whole.agent);
        part.model = part.model.take().or_else(|| whole.model.clone());
    }
    part.revises.clone_from(&whole.revises);
    part.kind = part.kind.or(whole.kind);
    part.timeout = part.timeout.or(whole.timeout);
    part.tests_first = whole.tests_first.or(part.tests_first);
    part.checks &= whole.checks;
}

/// A split must not shed a verify command: those that no part has go to a part that runs last.
fn keep_verify(parts: &mut [Task], whole: &Task) {
    let is_lost = |command: &&String| parts.iter().all(|part| !part.verify.contains(command));
    let lost: Vec<String> = whole.verify.iter().filter(is_lost).cloned().collect();
    let awaited: HashSet<&String> = parts.iter().flat_map(|part| &part.depends).collect();
    let last = parts.iter().rposition(|part| !awaited.contains(&part.id)).unwrap_or(0);
    if !lost.is_empty() {
        let mut others: Vec<String> = parts.iter().map(|part| part.id.clone()).collect();
        others.remove(last);
        add_missing(&mut parts[last].depends, &others);
        parts[last].verify.extend(lost);
    }
}

fn add_missing(list: &mut Vec<String>, items: &[String]) {
    let mut seen: HashSet<String> = list.iter().cloned().collect();
    list.extend(items.iter().filter(|item| seen.insert((*item).clone())).cloned());
}
