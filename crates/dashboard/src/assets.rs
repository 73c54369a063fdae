//! The page, its scripts and its styles, all compiled in.

use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Response};

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$((concat!("/", $name), include_str!(concat!("../web/", $name)))),*]
    };
}

pub(crate) const FILES: &[(&str, &str)] = files![
    "app.js",
    "dialog.js",
    "dom.js",
    "icon.svg",
    "parts.js",
    "store.js",
    "styles/agents.css",
    "styles/attempt.css",
    "styles/backlog.css",
    "styles/base.css",
    "styles/controls.css",
    "styles/now.css",
    "styles/parts.css",
    "styles/review.css",
    "views/acceptance.js",
    "views/agents.js",
    "views/attempt.js",
    "views/backlog.js",
    "views/gates.js",
    "views/graph.js",
    "views/now.js",
    "views/plan.js",
    "views/review.js",
    "views/revise.js",
    "views/start.js",
    "views/task.js",
    "views/text.js",
    "views/timeline.js",
    "views/undo.js",
    "words.js",
];

pub(crate) async fn page() -> Html<&'static str> {
    Html(include_str!("../web/index.html"))
}

/// A file that the page loads. These hold nothing of the project, and need no token.
pub(crate) fn public(path: &str) -> Option<Response> {
    let (_, text) = FILES.iter().find(|(name, _)| *name == path)?;
    let kind = match path.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        _ => "image/svg+xml",
    };
    Some(([(CONTENT_TYPE, kind)], *text).into_response())
}
