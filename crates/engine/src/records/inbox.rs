//! Carries requests to a live run, which alone may write the backlog while it lasts.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use loopdex_backlog::{Diagnostic, Problems};
use loopdex_journal::{Layout, RunLock};
use loopdex_process::write_atomic;
use serde::{Deserialize, Serialize};

use crate::error::refuse;
use crate::{Error, Result, Steer};

const POLL: Duration = Duration::from_millis(20);
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
enum Reply {
    Done(String),
    Refused(String),
    Problems(Vec<Diagnostic>),
}

fn folder(layout: &Layout) -> PathBuf {
    layout.vault().join("inbox-v1")
}

/// Returns the run's reply, or none if the run ended without taking the request.
pub(crate) fn post(layout: &Layout, steer: &Steer) -> Result<Option<String>> {
    let name = format!("{:032}-{}", jiff::Timestamp::now().as_nanosecond(), std::process::id());
    let request = folder(layout).join(name).with_extension("request");
    let reply = request.with_extension("reply");
    fs::create_dir_all(folder(layout))
        .and_then(|()| write_atomic(&request, &serde_json::to_vec(steer)?))
        .map_err(Error::io("write", &request))?;
    let started = Instant::now();
    loop {
        let alive = RunLock::is_held(layout);
        match take(&reply) {
            Some(Reply::Done(message)) => return Ok(Some(message)),
            Some(Reply::Refused(message)) => return Err(Error::Refused(message)),
            Some(Reply::Problems(found)) => return Err(Problems(found).into()),
            None => {}
        }
        if !alive {
            let _ = fs::remove_file(&request);
            return Ok(None);
        }
        if started.elapsed() > PATIENCE && fs::remove_file(&request).is_ok() {
            refuse!("the run did not answer, so nothing was changed; try again");
        }
        std::thread::sleep(POLL);
    }
}

/// Answers every waiting request, oldest first.
pub(crate) fn answer(layout: &Layout, mut handle: impl FnMut(Steer) -> Result<String>) {
    let entries = fs::read_dir(folder(layout)).into_iter().flatten().flatten();
    let mut requests: Vec<_> = entries.map(|entry| entry.path()).collect();
    requests.retain(|path| path.extension().is_some_and(|kind| kind == "request"));
    requests.sort();
    for path in requests {
        let reply = match take(&path).map(&mut handle) {
            Some(Ok(message)) => Reply::Done(message),
            Some(Err(Error::Problems(problems))) => Reply::Problems(problems.0),
            Some(Err(error)) => Reply::Refused(error.to_string()),
            None => Reply::Refused(
                "the run could not read the request; use the loopdex that it runs".into(),
            ),
        };
        let _ = write_atomic(
            &path.with_extension("reply"),
            serde_json::json!(reply).to_string().as_bytes(),
        );
    }
}

/// What was meant for a dead run must not steer this one.
pub(crate) fn empty(layout: &Layout) {
    let _ = fs::remove_dir_all(folder(layout));
}

fn take<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    fs::remove_file(path).ok()?;
    serde_json::from_slice(&bytes).ok()
}
