//! One writer at a time. The locks are the system's, so they die with their holder.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::{Error, Layout};

const WRITER: &str = "writer.lock";
const RUNNING: &str = "running.lock";
const POLL: Duration = Duration::from_millis(10);
/// A command other than `run` holds the writer's lock for a moment, or for one git commit.
const PATIENCE: Duration = Duration::from_secs(30);

/// A killed run keeps its locks until its last thread, and any child that it was starting, is gone.
const DYING: Duration = Duration::from_secs(3);

/// The right to write the journal and the backlog.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

/// Tells other processes that a run is alive.
#[derive(Debug)]
pub struct RunLock {
    _file: File,
}

impl Lock {
    /// Waits for another short command, or for a run that has just been killed. During a live run
    /// it fails with [`Error::Running`].
    pub fn take(layout: &Layout) -> Result<Self, Error> {
        Self::take_within(layout, DYING)
    }

    /// The same for a caller that can turn to a live run, and so need not wait to be sure of one.
    pub fn take_unless_running(layout: &Layout) -> Result<Self, Error> {
        Self::take_within(layout, Duration::ZERO)
    }

    fn take_within(layout: &Layout, for_a_run: Duration) -> Result<Self, Error> {
        crate::layout::private_folder(layout.vault())?;
        let patience = || if RunLock::is_held(layout) { for_a_run } else { PATIENCE };
        Ok(Self { _file: acquire(&layout.vault().join(WRITER), patience)? })
    }
}

impl RunLock {
    /// Marks the holder of `Lock` as a run.
    pub fn take(layout: &Layout, _writer: &Lock) -> Result<Self, Error> {
        Self::at(&layout.vault().join(RUNNING))
    }

    /// Locks any file, for what several projects of one checkout share.
    pub fn at(path: &Path) -> Result<Self, Error> {
        Ok(Self { _file: acquire(path, || DYING)? })
    }

    /// Whether a run is alive.
    pub fn is_held(layout: &Layout) -> bool {
        File::open(layout.vault().join(RUNNING))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

fn acquire(path: &Path, patience: impl Fn() -> Duration) -> Result<File, Error> {
    let file = File::options().create(true).append(true).open(path);
    let file = file.map_err(Error::io("open", path))?;
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(Error::io("lock", path)(error)),
            Err(TryLockError::WouldBlock) if started.elapsed() >= patience() => {
                return Err(Error::Running);
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(POLL),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_writer_is_refused_while_a_run_is_alive() {
        let project = tempfile::tempdir().unwrap();
        let layout = Layout::new(project.path(), None);
        let writer = Lock::take(&layout).unwrap();
        assert!(!RunLock::is_held(&layout));
        let run = RunLock::take(&layout, &writer).unwrap();
        assert!(RunLock::is_held(&layout));
        assert!(matches!(Lock::take_unless_running(&layout), Err(Error::Running)));
        std::thread::spawn(move || {
            std::thread::sleep(10 * POLL);
            drop((run, writer));
        });
        assert!(Lock::take(&layout).is_ok(), "a run that is dying is waited for");
    }
}
