//! One writer at a time. The locks are the system's, so they die with their holder.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use crate::{Error, Layout};

const WRITER: &str = "writer.lock";
const RUNNING: &str = "running.lock";
const POLL: Duration = Duration::from_millis(10);
/// A command other than `run` holds the writer's lock for a moment, or for one git commit.
const PATIENCE: Duration = Duration::from_secs(30);

/// The right to write the journal and the backlog.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

/// Tells other processes that a run is alive, and when it last was.
#[derive(Debug)]
pub struct RunLock {
    file: File,
}

impl Lock {
    /// Waits for another short command, but fails at once with [`Error::Running`] during a run.
    pub fn take(layout: &Layout) -> Result<Self, Error> {
        crate::layout::private_folder(layout.vault())?;
        let path = layout.vault().join(WRITER);
        let file = acquire(&path, PATIENCE, || RunLock::is_held(layout))?;
        Ok(Self { _file: file })
    }
}

impl RunLock {
    /// Marks the holder of `Lock` as a run.
    pub fn take(layout: &Layout, _writer: &Lock) -> Result<Self, Error> {
        Self::at(&layout.vault().join(RUNNING))
    }

    /// Locks any file, for what several projects of one checkout share.
    pub fn at(path: &Path) -> Result<Self, Error> {
        // Someone may be looking at the lock at this moment.
        Ok(Self { file: acquire(path, 20 * POLL, || false)? })
    }

    /// Whether a run is alive.
    pub fn is_held(layout: &Layout) -> bool {
        File::open(layout.vault().join(RUNNING))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Promises that, short of another call, the run and its children are gone within `lease`.
    pub fn renew(&self, lease: Duration) {
        let _ = self.file.set_modified(SystemTime::now() + lease);
    }

    /// The end of the last lease, which tells a dead run's edits from later ones.
    pub fn gone_since(layout: &Layout) -> Option<SystemTime> {
        layout.vault().join(RUNNING).metadata().and_then(|metadata| metadata.modified()).ok()
    }
}

fn acquire(path: &Path, patience: Duration, hopeless: impl Fn() -> bool) -> Result<File, Error> {
    let file = File::options().create(true).append(true).open(path);
    let file = file.map_err(Error::io("open", path))?;
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(Error::io("lock", path)(error)),
            Err(TryLockError::WouldBlock) if hopeless() || started.elapsed() > patience => {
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
        assert!(matches!(Lock::take(&layout), Err(Error::Running)));
        drop((run, writer));
        assert!(Lock::take(&layout).is_ok());
    }
}
