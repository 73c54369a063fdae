//! Ties a run's children to its state folder, so that the next run can wait for them.
//!
//! The runner locks a file there, and each keeper shares that lock. It is free again only when the
//! runner and all its trees are gone.

use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::{Error, sandbox, strays};

/// Longer than a keeper takes to give up.
const PATIENCE: Duration = Duration::from_secs(15);

struct Run {
    folder: PathBuf,
    lock: File,
    /// The lock's device and inode, which a copy of the project does not share, and its time, which
    /// another project's lock does not share when it is given a deleted one's inode.
    id: String,
}

/// The folders adopted by this process, which holds them for life. The last is the current one.
fn runs() -> MutexGuard<'static, Vec<&'static Run>> {
    static RUNS: Mutex<Vec<&Run>> = Mutex::new(Vec::new());
    RUNS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits until all that an earlier, dead run started is gone, removes its containers, and ties this
/// run's children to `folder`. Call it once, holding the project's lock.
pub fn adopt_run(folder: &Path) -> Result<(), Error> {
    let path = folder.join("children.lock");
    let failed = || Error::io(format!("lock {}", path.display()));
    let run = Run::open(folder, &path).map_err(failed())?;
    if runs().iter().any(|ours| ours.id == run.id) {
        return Ok(());
    }
    let free = lock_within(&run.lock, PATIENCE).map_err(failed())?;
    if !free || !strays::end_all(&format!("{}.", run.id)) {
        return Err(Error::EarlierRun { lock: path });
    }
    sandbox::remove_containers(&run.folder, &run.id)?;
    runs().push(Box::leak(Box::new(run)));
    Ok(())
}

impl Run {
    fn open(folder: &Path, path: &Path) -> io::Result<Self> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let lock = File::options().create(true).append(true).open(path)?;
        let metadata = lock.metadata()?;
        let id = format!(
            "{:x}-{:x}-{:x}-{:x}",
            metadata.dev(),
            metadata.ino(),
            metadata.mtime(),
            metadata.mtime_nsec()
        );
        Ok(Self { folder: folder.canonicalize()?, lock, id })
    }
}

fn lock_within(file: &File, patience: Duration) -> io::Result<bool> {
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(true),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if started.elapsed() >= patience => return Ok(false),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
        }
    }
}

/// One command's identity.
pub(crate) struct Job {
    /// `RUN.RUNNER.NUMBER.`: unique on this machine, and no other job's prefix.
    pub(crate) marker: String,
    run: Option<&'static Run>,
}

impl Job {
    pub(crate) fn next() -> Self {
        // Random, since process ids are reused.
        static RUNNER: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(()));
        static JOBS: AtomicU64 = AtomicU64::new(0);
        let run = runs().last().copied();
        let (id, number) = (run.map_or("0", |run| &run.id), JOBS.fetch_add(1, Ordering::Relaxed));
        Self { marker: format!("{id}.{:x}.{number}.", *RUNNER), run }
    }

    pub(crate) fn run_folder(&self) -> Option<&'static Path> {
        self.run.map(|run| run.folder.as_path())
    }

    pub(crate) fn run_lock(&self) -> Option<BorrowedFd<'static>> {
        self.run.map(|run| run.lock.as_fd())
    }
}
