//! The tasks, and what a person decides about them.

use axum::Json;
use axum::extract::{Query, State};
use axum::response::Response;
use loopdex_backlog::{Backlog, Proposal, Status, Task, comments_in, parse_task};
use loopdex_engine::{Project, Steer};
use loopdex_journal::{Outcome, TaskView};
use serde::Deserialize;
use serde_json::{Value, json};
use similar::TextDiff;

use super::review::{attempt_summary, stands};
use super::{App, Shared};
use crate::mirror::Mirror;
use crate::reply::{Refusal, Reply, is_shown_as_is};

pub(super) async fn list(State(app): Shared) -> Response {
    app.answer(|app| {
        let mirror = app.mirror();
        let row = |view: &TaskView| {
            let draft = mirror.task(&view.id).filter(|_| view.status == Status::Draft);
            let mut row = json!(view);
            row["verify"] = json!(draft.map_or(&[][..], |task| &task.verify));
            row
        };
        Ok(mirror.view.overview.tasks.iter().map(row).collect())
    })
    .await
}

#[derive(Deserialize)]
pub(super) struct Which {
    id: String,
}

pub(super) async fn task(State(app): Shared, Query(Which { id }): Query<Which>) -> Response {
    app.answer(move |app| {
        let mirror = app.mirror();
        let parts = parts_of(&mirror, &id);
        if !parts.is_empty() {
            return Ok(json!({ "parts": parts }));
        }
        let view = find(&mirror, &id)?;
        // The goal of `run --goal` is in no backlog.
        let written = mirror
            .backlog
            .as_ref()
            .and_then(|backlog| Some(card(&mirror.project, backlog, backlog.task(&id)?, view)));
        let attempts = || mirror.history().attempts_at(&id);
        let standing = attempts().rfind(|attempt| stands(&mirror, attempt));
        let dependents =
            mirror.view.overview.tasks.iter().filter(|task| task.depends.contains(&id));
        Ok(json!({
            "view": view,
            "card": written,
            "has_failed": mirror.history().is_blocked_by_failure(&id),
            "attempts": Vec::from_iter(attempts().map(|attempt| attempt_summary(&mirror, attempt))),
            "standing": standing.map(|attempt| attempt.number()),
            "dependents": Vec::from_iter(dependents.map(|task| (&task.id, &task.title))),
        }))
    })
    .await
}

/// The tasks that have taken the place of one that was split. Their ids may not be those proposed.
fn parts_of<'a>(mirror: &'a Mirror, id: &str) -> Vec<&'a TaskView> {
    let overview = &mirror.view.overview;
    let last = mirror.history().attempts_at(id).next_back().filter(|_| overview.task(id).is_none());
    let Some(Outcome::Parked { proposal: Some(Proposal::SplitTask { tasks }), .. }) =
        last.and_then(|attempt| attempt.outcome.as_ref())
    else {
        return Vec::new();
    };
    let is_part = |view: &&TaskView| tasks.iter().any(|part| part.title == view.title);
    overview.tasks.iter().filter(is_part).collect()
}

fn find<'a>(mirror: &'a Mirror, id: &str) -> Reply<&'a TaskView> {
    let missing = || Refusal::missing(format!("the backlog has no task `{id}`"));
    mirror.view.overview.task(id).ok_or_else(missing)
}

fn card(project: &Project, backlog: &Backlog, task: &Task, view: &TaskView) -> Value {
    let concerns = matches!(view.status, Status::Draft | Status::Blocked | Status::Pending)
        .then(|| project.concerns(backlog, task))
        .unwrap_or_default();
    let mut errors: Vec<_> =
        concerns.errors.iter().map(|error| format!("{}; {}", error.message, error.hint)).collect();
    let preview = view.proposal.as_ref().map(|_| project.preview(&Steer::Accept(task.id.clone())));
    let proposal = preview.transpose().unwrap_or_else(|error| {
        errors.push(error.to_string());
        None
    });
    json!({
        "task": task,
        "seen": fingerprint(task, view),
        "yaml": editable_text(project, task),
        // Only a block that a person wrote into the file by hand outlasts an edit.
        "edit_reopens": view.status == Status::Blocked
            && (task.status != Status::Blocked || task.blocked.is_some()),
        "checks": if task.checks { &project.settings().checks[..] } else { &[] },
        "errors": errors,
        "warnings": concerns.warnings,
        "proposal": proposal.map(|(before, after)| {
            TextDiff::from_lines(&before, &after).unified_diff().to_string()
        }),
    })
}

/// Stands for all that a person read before deciding. The attempt covers its question or proposal.
fn fingerprint(task: &Task, view: &TaskView) -> String {
    format!("{} {} {}", task.content_hash(), view.status, view.attempt.unwrap_or(0))
}

/// None if the page would get a mask in place of some text, which saving would then destroy.
fn editable_text(project: &Project, task: &Task) -> Option<Value> {
    Some(Value::from(task.to_yaml())).filter(|text| is_shown_as_is(project.secrets(), text))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Change {
    action: Action,
    id: String,
    seen: String,
    /// The answer, or the edited task.
    #[serde(default)]
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Approve,
    Edit,
    Drop,
    Accept,
    Decline,
    Answer,
    Retry,
    Skip,
}

pub(super) async fn change(State(app): Shared, Json(change): Json<Change>) -> Response {
    app.answer(move |app| {
        let (project, steer) = translate(app, change)?;
        let id = match &steer {
            Steer::Update { task, .. } => Some(task.id.clone()),
            _ => None,
        };
        Ok(json!({ "message": project.steer(steer)?, "id": id }))
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Revise {
    id: String,
    text: String,
}

pub(super) async fn revise(
    State(app): Shared,
    Json(Revise { id, text }): Json<Revise>,
) -> Response {
    app.answer(|app| Ok(json!({ "message": app.project().steer(Steer::Revise { id, text })? })))
        .await
}

fn translate(app: &App, Change { action, id, seen, text }: Change) -> Reply<(Project, Steer)> {
    let mirror = app.mirror();
    let view = find(&mirror, &id)?;
    let Some(task) = mirror.task(&id).filter(|task| fingerprint(task, view) == seen) else {
        return Err(Refusal::conflict(format!(
            "task {id} changed while you were reading it, so nothing was done; review it again"
        )));
    };
    let steer = match action {
        Action::Approve => Steer::Approve(vec![id]),
        Action::Drop => Steer::Drop(id),
        Action::Accept => Steer::Accept(id),
        Action::Retry => Steer::Mark { id, status: Status::Pending },
        Action::Skip => Steer::Mark { id, status: Status::Skipped },
        Action::Answer | Action::Decline if text.trim().is_empty() => {
            return Err(Refusal::conflict(format!(
                "the answer is empty, so task {id} stays blocked"
            )));
        }
        Action::Answer => Steer::Answer { id, text },
        Action::Decline => Steer::Decline { id, text },
        Action::Edit if editable_text(&mirror.project, task).is_none() => {
            return Err(Refusal::conflict(format!(
                "task {id} holds text that this page masks; edit it in the backlog file"
            )));
        }
        Action::Edit => {
            if let Some(comment) = comments_in(&text).first() {
                return Err(Refusal::conflict(format!(
                    "saving would drop the comment `{comment}`; move it to `notes`, or put the \
                     value in quotes if the `#` is part of it"
                )));
            }
            // Otherwise deleting the `status` line would approve a draft.
            let edited = Task { status: task.status, ..parse_task(&text)? };
            Steer::Update { id, task: Box::new(edited) }
        }
    };
    Ok((mirror.project.clone(), steer))
}
