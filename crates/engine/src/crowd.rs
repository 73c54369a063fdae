//! Lets a job try a command alone, since jobs share the machine's ports, files and processors.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock};

/// Each child of a job holds one of the locks for reading while it runs.
#[derive(Default)]
pub(crate) struct Crowd {
    agents: RwLock<()>,
    commands: RwLock<()>,
    started: AtomicU64,
    ended: AtomicU64,
}

impl Crowd {
    pub(crate) fn with_agent<T>(&self, call: impl FnOnce() -> T) -> T {
        let _present = self.agents.read().unwrap_or_else(PoisonError::into_inner);
        call()
    }

    /// Also says whether another job's command ran at any time beside it.
    pub(crate) fn with_command<T>(&self, run: impl FnOnce() -> T) -> (T, bool) {
        let _present = self.commands.read().unwrap_or_else(PoisonError::into_inner);
        let over = self.ended.load(Ordering::SeqCst);
        self.started.fetch_add(1, Ordering::SeqCst);
        let result = run();
        let had_company = self.started.load(Ordering::SeqCst) > over + 1;
        self.ended.fetch_add(1, Ordering::SeqCst);
        (result, had_company)
    }

    /// Waits until no other command runs. Agents take long, so they are waited for only if asked.
    pub(crate) fn alone<T>(&self, without_agents: bool, run: impl FnOnce() -> T) -> T {
        let _agents =
            without_agents.then(|| self.agents.write().unwrap_or_else(PoisonError::into_inner));
        let _commands = self.commands.write().unwrap_or_else(PoisonError::into_inner);
        run()
    }
}
