//! Decides which requests get in, and tells the browser what a reply may do.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderMap, HeaderName, HeaderValue};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

use crate::assets;

pub(crate) const MAX_BODY_BYTES: usize = 256 << 10;

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'",
    ),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// What a request must know and where it must come from.
pub(crate) struct Guard {
    port: u16,
    token: String,
    ticket: String,
    ticket_is_spent: AtomicBool,
}

type Refusal = (StatusCode, &'static str);

impl Guard {
    pub(crate) fn new(port: u16) -> Result<Self, getrandom::Error> {
        Ok(Self { port, token: random()?, ticket: random()?, ticket_is_spent: false.into() })
    }

    pub(crate) fn address(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    pub(crate) fn one_time_address(&self) -> String {
        format!("http://127.0.0.1:{}/?ticket={}", self.port, self.ticket)
    }

    /// A name that someone else controls can be pointed at loopback, so only two are known.
    fn is_own_host(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost"))
            && port == self.port.to_string()
    }

    fn check_sender(&self, request: &Request) -> Result<(), Refusal> {
        let headers = request.headers();
        let host = only(headers, header::HOST).filter(|host| self.is_own_host(host));
        let Some(host) = host.filter(|_| request.uri().authority().is_none()) else {
            return Err((
                StatusCode::FORBIDDEN,
                "The dashboard answers only as 127.0.0.1 or localhost, on its own port.\n",
            ));
        };
        // Browsers name the origin of every POST; programs such as curl name none.
        let origin = only(headers, header::ORIGIN).and_then(|url| url.strip_prefix("http://"));
        if headers.contains_key(header::ORIGIN) && origin != Some(host) {
            return Err((StatusCode::FORBIDDEN, "The dashboard answers only its own page.\n"));
        }
        Ok(())
    }

    fn check_token(&self, request: &Request) -> Result<(), Refusal> {
        let bearer = only(request.headers(), header::AUTHORIZATION)
            .and_then(|value| value.strip_prefix("Bearer "));
        let given = bearer.or_else(|| parameter(request, "token"));
        if given.is_some_and(|given| is_same(given, &self.token)) {
            return Ok(());
        }
        Err((
            StatusCode::UNAUTHORIZED,
            "The token is missing or out of date. Open the whole address that `loopdex dashboard` printed.\n",
        ))
    }

    fn spends_ticket(&self, request: &Request) -> bool {
        parameter(request, "ticket").is_some_and(|given| is_same(given, &self.ticket))
            && !self.ticket_is_spent.swap(true, Ordering::SeqCst)
    }

    async fn answer(&self, request: Request, next: Next) -> Result<Response, Refusal> {
        self.check_sender(&request)?;
        if matches!(*request.method(), Method::GET | Method::HEAD)
            && let Some(asset) = assets::public(request.uri().path())
        {
            return Ok(asset);
        }
        if self.spends_ticket(&request) {
            return Ok(Redirect::to(&format!("/?token={}", self.token)).into_response());
        }
        self.check_token(&request)?;
        let length =
            only(request.headers(), header::CONTENT_LENGTH).and_then(|text| text.parse().ok());
        if length.is_some_and(|length: u64| length > MAX_BODY_BYTES as u64) {
            return Err((
                StatusCode::PAYLOAD_TOO_LARGE,
                "A request may hold at most 256 KiB; put longer text in the backlog file.\n",
            ));
        }
        Ok(next.run(request).await)
    }
}

/// The layer around every route.
pub(crate) async fn watch(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = guard.answer(request, next).await.into_response();
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn random() -> Result<String, getrandom::Error> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)?;
    Ok(format!("{:032x}", u128::from_be_bytes(bytes)))
}

/// A header that is given twice counts as missing.
fn only(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

fn parameter<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.uri().query()?.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

/// Takes as long wherever the two differ.
fn is_same(given: &str, secret: &str) -> bool {
    let pairs = given.bytes().zip(secret.bytes());
    given.len() == secret.len()
        && pairs.fold(0, |sum, (one, other)| std::hint::black_box(sum | (one ^ other))) == 0
}
