//! The second half of `init`: the backlog author drafts tasks, and lint and a critic send them back.

use std::path::PathBuf;

use loopdex_agent::Role;
use loopdex_backlog::{Backlog, Status, Task};
use loopdex_critic as critic;
use loopdex_journal::{Spend, Step};
use loopdex_planner as planner;
use loopdex_process::Cancel;
use loopdex_role::{Verdict, read_review};

use crate::coordinator::Coordinator;
use crate::error::refuse;
use crate::executor::{Executor, Reply, Speaker};
use crate::halt::{Flow, Halt};
use crate::project::named_file;
use crate::{Error, Observer, Project, Result, RunOptions};

const ROUNDS: u32 = 3;

/// What the backlog author is asked for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Authoring {
    /// The tasks that these planning documents still call for; with none, those that are found.
    FromDocuments(Vec<PathBuf>),
    /// Scope and verify commands for the drafts that lack them.
    CompleteDrafts,
}

/// What the backlog author did.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Drafted {
    /// The documents that it read.
    pub documents: Vec<String>,
    /// The drafts that it added or completed.
    pub tasks: Vec<String>,
    /// The documents that it made the backlog's `spec`.
    pub spec: Vec<String>,
    /// What was still wrong after the last round.
    pub problems: Vec<String>,
    /// What its calls used.
    pub spend: Spend,
}

struct Author<'b, 'a> {
    executor: &'b mut Executor<'a>,
    documents: &'b [(String, String)],
    backlog: &'b Backlog,
    /// The drafts to complete; none when drafting from documents.
    incomplete: &'b [Task],
    /// The latest draft that could be read.
    best: Option<Backlog>,
    /// What is wrong with it, or why there is none.
    problems: Vec<String>,
}

impl Project {
    /// Has the backlog author write drafts. Nothing that it writes is run.
    pub fn draft_backlog(
        &self,
        goal: &Authoring,
        observer: &dyn Observer,
        cancel: &Cancel,
    ) -> Result<Drafted> {
        let documents = match goal {
            Authoring::FromDocuments(named) => self.read_documents(named)?,
            Authoring::CompleteDrafts => Vec::new(),
        };
        Coordinator::with(self, &RunOptions::default(), observer, cancel, |coordinator| {
            self.draft(coordinator, goal, documents)
        })
    }

    fn draft(
        &self,
        coordinator: &mut Coordinator,
        goal: &Authoring,
        documents: Vec<(String, String)>,
    ) -> Result<Drafted> {
        let context = coordinator.context;
        coordinator.records.load_backlog(true)?;
        let backlog = coordinator.records.backlog.clone();
        let is_incomplete = |task: &&Task| {
            *goal == Authoring::CompleteDrafts
                && task.status == Status::Draft
                && task.verify.is_empty()
        };
        let incomplete: Vec<_> = backlog.tasks().iter().filter(is_incomplete).cloned().collect();
        if documents.is_empty() && incomplete.is_empty() {
            return Ok(Drafted::default());
        }
        for role in [Role::BacklogAuthor, Role::BacklogCritic] {
            context
                .tools
                .lineups
                .lead(role, None, 0)
                .check_installed(self.dir())
                .map_err(Error::Refused)?;
        }
        let write = |executor: &mut Executor| {
            let (documents, backlog, incomplete) = (&documents[..], &backlog, &incomplete[..]);
            let mut author = Author {
                executor,
                documents,
                backlog,
                incomplete,
                best: None,
                problems: Vec::new(),
            };
            match author.write() {
                // What has been paid for is kept.
                Err(halt @ (Halt::Limited(_) | Halt::Stop(_))) if author.best.is_some() => {
                    author.problems.push(halt.into_error().to_string());
                }
                other => other?,
            }
            Ok((author.best, author.problems))
        };
        let (best, problems) = coordinator.errand(write).map_err(Halt::into_error)?;

        let Some(draft) = best else {
            refuse!(
                "the backlog author gave no backlog in {ROUNDS} tries: {}\nits replies are in .loop-agent/evidence/loop-0",
                problems.join("\n")
            );
        };
        // The backlog is read again, since the user may have added to it meanwhile.
        let records = &mut coordinator.records;
        records.adopt_edits();
        let mut merged = records.backlog.clone();
        let (tasks, _) = merge(&mut merged, &draft, &incomplete)?;
        let is_named = matches!(goal, Authoring::FromDocuments(named) if !named.is_empty());
        let is_inside = |name: &String| !name.starts_with('/') && !name.starts_with("../");
        let names = documents.iter().map(|(name, _)| name.clone());
        let mut spec: Vec<_> = names.filter(|name| is_named && is_inside(name)).collect();
        // A backlog that is a bare list has no place for one.
        if merged.tasks().is_empty() || merged.add_to_spec(&spec).is_err() {
            spec.clear();
        }
        records.write_backlog_if_changed(merged)?;
        let spend = coordinator.spend();
        Ok(Drafted {
            documents: documents.into_iter().map(|(name, _)| name).collect(),
            tasks,
            spec,
            problems,
            spend,
        })
    }

    fn read_documents(&self, named: &[PathBuf]) -> Result<Vec<(String, String)>> {
        let mut paths: Vec<_> = named.iter().map(|path| named_file(self.dir(), path)).collect();
        if named.is_empty() {
            paths = loopdex_import::planning_documents(self.dir())
                .into_iter()
                .map(|path| self.dir().join(path))
                .collect();
        }
        if paths.is_empty() {
            refuse!(
                "found no planning document to draft tasks from; name one with `--from`, or add \
                 tasks with `loopdex task add`"
            );
        }
        paths.iter().map(|path| self.read_document(path)).collect()
    }
}

impl Author<'_, '_> {
    fn write(&mut self) -> Flow {
        let context = self.executor.context;
        // A new project may have nothing committed yet.
        self.executor.show(&context.repo.tree_with_edits()?)?;
        let files = context.repo.files(&self.executor.tree())?;
        let mut rejected: Option<(String, String)> = None;
        for round in 1..=ROUNDS {
            let (documents, existing, complete) =
                (self.documents, self.backlog.tasks(), self.incomplete);
            let reply = self.ask(Role::BacklogAuthor, round, &|budget| {
                planner::backlog_prompt(&planner::Authoring {
                    templates: &context.tools.templates,
                    budget,
                    documents,
                    files: &files,
                    existing,
                    checks: &context.settings.checks,
                    complete,
                    rejected: rejected.as_ref().map(|(draft, why)| (draft.as_str(), why.as_str())),
                })
            })?;
            let mut merged = self.backlog.clone();
            let usable = planner::read_backlog(&reply.text, &reply.prompt).and_then(|draft| {
                let found =
                    merge(&mut merged, &draft, complete).map_err(|error| error.to_string())?;
                Ok((draft, found))
            });
            let why = match usable {
                Ok((draft, (ids, problems))) => {
                    (self.best, self.problems) = (Some(draft), problems);
                    self.examine(&merged, &ids, round)?;
                    self.problems.join("\n")
                }
                Err(why) if self.best.is_some() => why,
                Err(why) => {
                    self.problems = vec![why.clone()];
                    why
                }
            };
            if why.is_empty() {
                break;
            }
            rejected = Some((reply.text, why));
        }
        Ok(())
    }

    /// Adds what lint, and then the critic, find wrong with the new work in `merged`.
    fn examine(&mut self, merged: &Backlog, ids: &[String], round: u32) -> Flow {
        let context = self.executor.context;
        let tasks: Vec<Task> = ids.iter().filter_map(|id| merged.task(id)).cloned().collect();
        for task in &tasks {
            let errors = context.project.concerns(merged, task).errors;
            self.problems.extend(
                errors
                    .iter()
                    .map(|error| format!("task {}: {} ({})", task.id, error.message, error.hint)),
            );
        }
        if !self.problems.is_empty() || tasks.is_empty() {
            return Ok(());
        }
        let (documents, existing) = (self.documents, self.backlog.tasks());
        let reply = self.ask(Role::BacklogCritic, round, &|budget| {
            critic::backlog_prompt(
                &context.tools.templates,
                budget,
                documents,
                existing,
                &tasks,
                &context.settings.checks,
            )
        })?;
        self.problems = match read_review(&reply.text, &reply.prompt) {
            Ok(review) if review.verdict == Verdict::Pass => Vec::new(),
            Ok(review) => vec![review.feedback()],
            Err(why) => vec![format!("the backlog critic gave no usable verdict: {}", why.0)],
        };
        Ok(())
    }

    fn ask(&mut self, role: Role, round: u32, prompter: &dyn Fn(usize) -> String) -> Flow<Reply> {
        self.executor.context.observer.activity(
            None,
            &format!("asking the {}, round {round} of at most {ROUNDS}", role.name()),
        );
        self.executor.enter(Step::Planner)?;
        self.executor.consult(Speaker::in_round(role, round), &|budget, _| prompter(budget))
    }
}

/// Returns the ids of the new work, and what is missing from it. Whatever status the author gave
/// its tasks, they are drafts.
fn merge(
    backlog: &mut Backlog,
    draft: &Backlog,
    incomplete: &[Task],
) -> Result<(Vec<String>, Vec<String>)> {
    if incomplete.is_empty() {
        let tasks = draft.tasks().iter().map(|task| Task {
            status: Status::Draft,
            blocked: None,
            ..task.clone()
        });
        let imported =
            loopdex_import::Imported { format: "draft", tasks: tasks.collect(), notes: Vec::new() };
        return Ok((loopdex_import::merge(backlog, imported)?.added, Vec::new()));
    }
    let (mut ids, mut problems) = (Vec::new(), Vec::new());
    // A draft that the user has edited or approved meanwhile is left as it is.
    let untouched: Vec<_> =
        incomplete.iter().filter(|task| backlog.task(&task.id) == Some(task)).collect();
    for task in untouched {
        let Some(proposed) = draft.task(&task.id) else {
            problems.push(format!("task {} is missing from the reply", task.id));
            continue;
        };
        let files = if task.files.is_empty() { &proposed.files } else { &task.files }.clone();
        backlog
            .update(&task.id, &Task { files, verify: proposed.verify.clone(), ..task.clone() })?;
        ids.push(task.id.clone());
    }
    Ok((ids, problems))
}
