//! Runs, attempts and their evidence.

use std::hash::{DefaultHasher, Hash, Hasher};

use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use loopdex_journal::{Attempt, CommandRun, History, Outcome, Run, Todo};
use loopdex_report::{Report, spend_text};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Shared;
use crate::launch;
use crate::mirror::Mirror;
use crate::reply::Refusal;

/// The evidence file that names the secret-like paths which an attempt touched.
const SECRET_PATHS: &str = "secret_paths.txt";
/// The one with a line `file:line: change: fate` for each probe of the last round.
const PROBES: &str = "probes.txt";

pub(super) fn run_summary(run: &Run) -> Value {
    json!({
        "start": run.start,
        "started": run.started,
        "last_seen": run.last_seen,
        "end": run.end,
        "spend": run.spend,
        "spend_text": spend_text(&run.spend),
        "attempts": run.attempts.len(),
        "paused": run.paused,
        "waiting": run.waiting,
        "limits": run.limits,
        "notes": run.notes,
    })
}

pub(super) fn attempt_summary(mirror: &Mirror, attempt: &Attempt) -> Value {
    let steps: Vec<_> = attempt.steps.iter().map(|(step, time)| (step.name(), time)).collect();
    json!({
        "number": attempt.number(),
        "task": attempt.start.task,
        "title": attempt.start.title,
        "ordinal": attempt.start.ordinal,
        "slot": attempt.start.slot,
        "started": attempt.started,
        "last_seen": attempt.last_seen,
        "steps": steps,
        "outcome": attempt.outcome.as_ref().map(Outcome::name),
        "reason": attempt.outcome.as_ref().and_then(Outcome::reason),
        "landed": attempt.landed(),
        "concerns": attempt.landed().map(loopdex_journal::Landed::concerns).unwrap_or_default(),
        "repairs": attempt.rejections().count(),
        "revert": mirror.revert_of(attempt),
        "spend_text": spend_text(&attempt.spend()),
    })
}

/// The run that Review opens on, from 1. One that found nothing to do does not hide the one before.
pub(super) fn run_to_review(history: &History) -> usize {
    history.run_to_report().map_or(0, |(index, _)| index + 1)
}

/// Runs count from 1.
pub(super) async fn run(State(app): Shared, Path(number): Path<usize>) -> Response {
    app.answer(move |app| {
        let mirror = app.mirror();
        let history = mirror.history();
        let run = number.checked_sub(1).and_then(|index| history.runs().get(index));
        let run = run.ok_or_else(|| Refusal::missing(format!("there is no run {number}")))?;
        let is_latest = number == history.runs().len();
        let report = match is_latest || number == run_to_review(history) {
            true => serde_json::to_value(Report::new(&mirror.view.overview, history))?,
            false => json!({ "needs_you": [] }),
        };
        let attempts =
            history.among(&run.attempts).map(|attempt| attempt_summary(&mirror, attempt));
        Ok(json!({
            "run": run_summary(run),
            "acceptance": mirror.view.overview.acceptance,
            "live": is_latest && mirror.view.overview.running && run.end.is_none(),
            "attempts": Vec::from_iter(attempts),
            "before_use": report["before_use"],
            "needs_you": report["needs_you"],
        }))
    })
    .await
}

pub(super) async fn attempt(State(app): Shared, Path(number): Path<u64>) -> Response {
    app.answer(move |app| {
        let mirror = app.mirror();
        let history = mirror.history();
        let missing = || Refusal::missing(format!("there is no attempt loop-{number}"));
        let attempt = history.attempt(number).ok_or_else(missing)?;
        let command = |run: &CommandRun| {
            let (mut value, (news, meaning)) = (json!(run), run.meaning());
            (value["news"], value["meaning"]) = (json!(news), json!(meaning));
            value
        };
        let todos = attempt.landed().into_iter().flat_map(|landed| &landed.before_use);
        let evidence = mirror.project.layout().evidence(number);
        let (names, withheld) = (evidence.files(), evidence.read(SECRET_PATHS).unwrap_or_default());
        let proposal = match &attempt.outcome {
            Some(Outcome::Parked { proposal, .. }) => proposal.as_ref(),
            _ => None,
        };
        let files: Vec<_> =
            names.iter().map(|name| json!({ "id": file_id(name), "name": name })).collect();
        let run = history.runs().iter().rposition(|run| run.attempts.contains(&number));
        Ok(json!({
            "summary": attempt_summary(&mirror, attempt),
            "run": run.map(|index| index + 1),
            "failure": attempt.failure(),
            "calls": attempt.calls,
            "commands": Vec::from_iter(attempt.commands.iter().map(command)),
            "probes": Vec::from_iter(evidence.read(PROBES).unwrap_or_default().lines().filter_map(probe)),
            "before_use": {
                "steps": Vec::from_iter(todos.clone().map(Todo::sentence)),
                "commands": Vec::from_iter(todos.flat_map(|todo| &todo.commands)),
            },
            "folder": mirror.project.path_in_repository(),
            "judgements": attempt.judgements,
            "repairs": attempt.repairs,
            "proposal": proposal,
            "withheld": Vec::from_iter(withheld.lines()),
            "notes": ([&attempt.notes[..], &attempt.notes_left].concat()),
            "checkpoint": attempt.checkpoint,
            "stands": stands(&mirror, attempt),
            "files": files,
        }))
    })
    .await
}

fn probe(line: &str) -> Option<Value> {
    let (name, fate, why) = match line.split_once(": dismissed: ") {
        Some((name, why)) => (name, "dismissed", why),
        None => line.rsplit_once(": ").map(|(name, fate)| (name, fate, ""))?,
    };
    Some(json!({ "name": name, "fate": fate, "why": why }))
}

/// Whether its commit is the one that makes its task done.
pub(super) fn stands(mirror: &Mirror, attempt: &Attempt) -> bool {
    let commit = attempt.landed().and_then(|landed| landed.commit.as_ref());
    let task = mirror.view.overview.task(&attempt.start.task);
    commit.is_some() && task.is_some_and(|task| task.commit.as_ref() == commit)
}

/// Unlike a position in the list, this stays the same while a live attempt adds files.
fn file_id(name: &str) -> String {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// The id is only compared with those of the files that are there.
pub(super) async fn file(State(app): Shared, Path((number, id)): Path<(u64, String)>) -> Response {
    app.answer(move |app| {
        let evidence = app.project().layout().evidence(number);
        let name = evidence.files().into_iter().find(|name| file_id(name) == id);
        let text = name.and_then(|name| evidence.read(&name)).ok_or_else(|| {
            Refusal::missing(format!(
                "loop-{number} has no such file; `loopdex clean` removes old evidence"
            ))
        })?;
        Ok(json!({ "text": text }))
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Undo {
    attempt: u64,
    #[serde(default)]
    reason: String,
}

pub(super) async fn undo(State(app): Shared, Json(undo): Json<Undo>) -> Response {
    let Undo { attempt: number, reason } = undo;
    app.answer(move |app| {
        let mirror = app.mirror();
        let attempt = mirror.history().attempt(number);
        let Some(standing) = attempt.filter(|attempt| stands(&mirror, attempt)) else {
            return Err(Refusal::conflict(format!("loop-{number} has no commit left to revert")));
        };
        let (project, id) = (mirror.project.clone(), standing.start.task.clone());
        drop(mirror);
        Ok(json!({ "message": launch::undo(&app.program, &project, &id, &reason)? }))
    })
    .await
}
