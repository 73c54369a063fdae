//! The routes. A GET only reads; every change is a POST with a JSON body.

mod agents;
mod backlog;
mod now;
mod review;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use loopdex_engine::Project;
use loopdex_process::Cancel;
use loopdex_secrets::Secrets;

use crate::assets;
use crate::guard::{self, Guard, MAX_BODY_BYTES};
use crate::launch::Launch;
use crate::mirror::Mirror;
use crate::reply::{self, Reply};

/// What the handlers share.
pub(crate) struct App {
    mirror: Mutex<Mirror>,
    /// Taken before `mirror` by whoever needs both.
    launch: Mutex<Option<Launch>>,
    signing_in: Mutex<Option<agents::Login>>,
    secrets: Secrets,
    program: PathBuf,
    cancel: Cancel,
}

type Shared = axum::extract::State<Arc<App>>;

impl App {
    pub(crate) fn new(project: Project, program: PathBuf, cancel: Cancel) -> Self {
        Self {
            secrets: project.secrets().clone(),
            mirror: Mutex::new(Mirror::new(project)),
            launch: Mutex::default(),
            signing_in: Mutex::default(),
            program,
            cancel,
        }
    }

    fn mirror(&self) -> MutexGuard<'_, Mirror> {
        let mut mirror = lock(&self.mirror);
        mirror.refresh();
        mirror
    }

    /// For slow work, which must not hold up the page.
    fn project(&self) -> Project {
        self.mirror().project.clone()
    }

    /// The one way to answer with anything of the project: off the event loop, and redacted.
    async fn answer(
        self: Arc<Self>,
        work: impl FnOnce(&Self) -> Reply + Send + 'static,
    ) -> Response {
        let answered = tokio::task::spawn_blocking(move || reply::send(&self.secrets, work(&self)));
        answered.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn router(app: App, guard: Arc<Guard>) -> Router {
    Router::new()
        .route("/", get(assets::page))
        .route("/api/state", get(now::state))
        .route("/api/dry-run", post(now::dry_run))
        .route("/api/run", post(now::control))
        .route("/api/tasks", get(backlog::list))
        .route("/api/task", get(backlog::task).post(backlog::change))
        .route("/api/revise", post(backlog::revise))
        .route("/api/runs/{number}", get(review::run))
        .route("/api/attempts/{number}", get(review::attempt))
        .route("/api/attempts/{number}/files/{id}", get(review::file))
        .route("/api/undo", post(review::undo))
        .route("/api/agents", get(agents::list))
        .route("/api/sign-in", post(agents::sign_in))
        .route("/api/sign-in/cancel", post(agents::cancel_sign_in))
        .with_state(Arc::new(app))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(from_fn_with_state(guard, guard::watch))
}
