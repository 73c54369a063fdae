//! What is going on, and starting, pausing and stopping a run.

use axum::Json;
use axum::extract::State;
use axum::response::Response;
use loopdex_engine::{Project, RunOptions, Steer};
use loopdex_journal::Live;
use serde::Deserialize;
use serde_json::{Value, json};

use super::review::{attempt_summary, run_summary, run_to_review};
use super::{App, Shared, lock};
use crate::launch::Launch;
use crate::reply::{Refusal, Reply};

const RECENT: usize = 8;

/// The page asks for this every second, and for the rest when `revision` moves.
pub(super) async fn state(State(app): Shared) -> Response {
    app.answer(|app| Ok(describe(app))).await
}

fn describe(app: &App) -> Value {
    let mut launch = lock(&app.launch);
    let was_alive = launch.as_ref().is_some_and(Launch::is_alive);
    let mirror = app.mirror();
    let progress = launch.as_ref().and_then(|launch| launch.progress(was_alive, &mirror));
    if progress.is_none() {
        *launch = None;
    }
    let (history, running) = (mirror.history(), mirror.view.overview.running);
    let attempts = || history.last_run().into_iter().flat_map(|run| history.among(&run.attempts));
    let live = Live::read(mirror.project.layout());
    let lines_of = |number| live.jobs.get(&number).map(|job| job.lines.clone()).unwrap_or_default();
    let jobs = attempts().filter(|attempt| running && attempt.outcome.is_none()).map(|attempt| {
        json!({ "attempt": attempt_summary(&mirror, attempt), "lines": lines_of(attempt.number()) })
    });
    let recent = attempts().rev().filter(|attempt| attempt.outcome.is_some()).take(RECENT);
    let acceptor = history.last_run().and_then(|run| run.accepting).filter(|_| running).map(
        |round| json!({ "round": round.number, "started": round.started, "lines": lines_of(0) }),
    );
    json!({
        "revision": mirror.revision,
        "time": jiff::Timestamp::now(),
        "project": mirror.project.dir().file_name().unwrap_or_default().to_string_lossy(),
        "problems": mirror.problems(),
        "running": running,
        "launch": progress,
        "phase": mirror.view.overview.phase,
        "acceptor": acceptor,
        "signing_in": *lock(&app.signing_in),
        "run_to_review": run_to_review(history),
        "counts": mirror.view.overview.counts(),
        "runs": history.runs().len(),
        "run": history.last_run().map(run_summary),
        "jobs": jobs.collect::<Vec<_>>(),
        "recent": Vec::from_iter(recent.map(|attempt| attempt_summary(&mirror, attempt))),
    })
}

/// A POST, although it changes nothing, since it tries the sandbox out.
pub(super) async fn dry_run(State(app): Shared) -> Response {
    app.answer(|app| {
        // Broken settings must show here, as they would stop the run.
        let project = Project::open(app.project().location(), &Default::default())?;
        let branch = app.mirror().branch_to_go_on();
        Ok(serde_json::to_value(project.dry_run(&RunOptions { branch, ..RunOptions::default() })?)?)
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Control {
    action: Action,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Start,
    Pause,
    Resume,
    Stop,
    StopNow,
}

pub(super) async fn control(State(app): Shared, Json(control): Json<Control>) -> Response {
    app.answer(move |app| {
        let steer = match control.action {
            Action::Start => return start(app),
            Action::Pause => Steer::Pause,
            Action::Resume => Steer::Resume,
            Action::Stop => Steer::Stop { now: false },
            Action::StopNow => Steer::Stop { now: true },
        };
        Ok(json!({ "message": app.project().steer(steer)? }))
    })
    .await
}

fn start(app: &App) -> Reply {
    let mut launch = lock(&app.launch);
    let mirror = app.mirror();
    if mirror.view.overview.running || launch.as_ref().is_some_and(Launch::is_alive) {
        return Err(Refusal::conflict("a run is already working in this project"));
    }
    let branch = mirror.branch_to_go_on();
    *launch = Some(Launch::start(&app.program, &mirror, branch.as_deref())?);
    Ok(json!({ "message": "the run is starting; it goes on without this page", "branch": branch }))
}
