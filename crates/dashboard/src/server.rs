//! Listens on loopback, and keeps the number of connections bounded.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use loopdex_engine::Project;
use loopdex_process::Cancel;
use tokio::task::JoinHandle;

use crate::api::{self, App};
use crate::guard::Guard;

pub(crate) const MAX_CONNECTIONS: usize = 64;
const MAX_HEAD_BYTES: usize = 32 << 10;
const MAX_WORKERS: usize = 16;
/// For a request's head to arrive, which also ends idle connections.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
const CANCEL_POLL: Duration = Duration::from_millis(100);

/// How to serve a project.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Options {
    /// With 0, the system picks a free one.
    pub port: u16,
    /// The `loopdex` program, which carries out runs and reverts.
    pub program: PathBuf,
}

/// Why the dashboard cannot be served.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Another program has the port.
    #[error(
        "port {0} is already in use; choose another with `--port N`, or any free one with `--port 0`"
    )]
    Busy(u16),
    /// The system refused the port.
    #[error("cannot listen on port {0} of 127.0.0.1: {1}; choose another with `--port N`")]
    Listen(u16, io::Error),
    /// There is nothing to make a token from.
    #[error("cannot make the dashboard's token, since the system gives no random bytes: {0}")]
    Random(getrandom::Error),
    /// The event loop could not start.
    #[error("cannot start the dashboard: {0}; check the limit on open files")]
    Start(io::Error),
}

/// A dashboard that has its port.
pub struct Dashboard {
    listener: TcpListener,
    guard: Arc<Guard>,
    project: Project,
    program: PathBuf,
}

impl Dashboard {
    /// Takes the port, on loopback only, and makes a new token.
    pub fn bind(project: Project, options: Options) -> Result<Self, Error> {
        let Options { port, program } = options;
        let refused = |error: io::Error| match error.kind() {
            io::ErrorKind::AddrInUse => Error::Busy(port),
            _ => Error::Listen(port, error),
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(refused)?;
        let port = listener.local_addr().map_err(refused)?.port();
        let guard = Arc::new(Guard::new(port).map_err(Error::Random)?);
        Ok(Self { listener, guard, project, program })
    }

    /// The page's address, token included.
    pub fn address(&self) -> String {
        self.guard.address()
    }

    /// An address that leads to the page once. It is for a browser's command line, which any
    /// process on the machine can read for as long as the browser lives.
    pub fn one_time_address(&self) -> String {
        self.guard.one_time_address()
    }

    /// Serves until cancelled, then waits for the changes that are under way.
    pub fn serve(self, cancel: &Cancel) -> Result<(), Error> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(MAX_WORKERS)
            .build()
            .map_err(Error::Start)?;
        let router = api::router(App::new(self.project, self.program, cancel.clone()), self.guard);
        runtime.block_on(accept(self.listener, router, cancel)).map_err(Error::Start)
    }
}

async fn accept(listener: TcpListener, router: Router, cancel: &Cancel) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
    let mut open = VecDeque::<JoinHandle<_>>::new();
    while !cancel.is_cancelled() {
        let Ok(accepted) = tokio::time::timeout(CANCEL_POLL, listener.accept()).await else {
            continue;
        };
        let Ok((stream, _)) = accepted else {
            // Such as too many open files, which passes.
            tokio::time::sleep(CANCEL_POLL).await;
            continue;
        };
        // The oldest makes room. Refusing the newest would let idle sockets lock the user out.
        open.retain(|connection| !connection.is_finished());
        if open.len() >= MAX_CONNECTIONS
            && let Some(oldest) = open.pop_front()
        {
            oldest.abort();
        }
        let service = TowerToHyperService::new(router.clone());
        open.push_back(tokio::spawn(http.serve_connection(TokioIo::new(stream), service)));
    }
    Ok(())
}
