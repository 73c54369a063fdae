//! Which agent CLIs are installed and signed in.

use std::sync::TryLockError;
use std::thread;

use axum::Json;
use axum::extract::State;
use axum::response::Response;
use loopdex_agent::Cli;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Shared;
use crate::reply::Refusal;

pub(super) async fn list(State(app): Shared) -> Response {
    app.answer(|_| {
        // Each CLI takes up to a second to start.
        Ok(thread::scope(|scope| {
            let probes = Cli::ALL.map(|cli| scope.spawn(move || describe(cli)));
            probes.into_iter().filter_map(|probe| probe.join().ok()).collect()
        }))
    })
    .await
}

fn describe(cli: Cli) -> Value {
    let probe = cli.probe();
    json!({
        "name": cli.name(),
        "installed": probe.path.is_some(),
        "version": probe.version,
        "signed_in": probe.signed_in,
        "install_hint": probe.install_hint,
        "login_hint": probe.login_hint,
        "can_sign_in": matches!(cli, Cli::Claude | Cli::Codex),
    })
}

/// All that a request can say about signing in: which of two command lines to run.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SignIn {
    cli: Vendor,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Vendor {
    Claude,
    Codex,
}

pub(super) async fn sign_in(State(app): Shared, Json(SignIn { cli }): Json<SignIn>) -> Response {
    let cli = match cli {
        Vendor::Claude => Cli::Claude,
        Vendor::Codex => Cli::Codex,
    };
    app.answer(move |app| {
        let turn = app.signing_in.try_lock();
        if matches!(turn, Err(TryLockError::WouldBlock)) {
            return Err(Refusal::conflict("another sign-in is under way; finish that one first"));
        }
        Ok(json!({ "succeeded": cli.sign_in(&app.cancel) == Some(true) }))
    })
    .await
}
