//! A request to stop, shared between threads.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

/// A flag that is set once. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    own: Arc<AtomicBool>,
    ancestors: Vec<Arc<AtomicBool>>,
    /// Wakes the sleepers of the whole family, each of which then checks its own flags.
    bell: Arc<(Mutex<()>, Condvar)>,
}

impl Cancel {
    /// A flag that is not set.
    pub fn new() -> Self {
        Self::default()
    }

    /// A flag that is set with this one, and can also be set alone.
    pub fn child(&self) -> Self {
        let ancestors = self.flags().cloned().collect();
        Self { own: Arc::default(), ancestors, bell: Arc::clone(&self.bell) }
    }

    /// Sets the flag. Takes a lock, so call it from a thread and not from a signal handler.
    pub fn cancel(&self) {
        let (lock, sleepers) = &*self.bell;
        let _held = lock.lock().unwrap_or_else(PoisonError::into_inner);
        self.own.store(true, Ordering::SeqCst);
        sleepers.notify_all();
    }

    /// Whether this flag or one above it is set.
    pub fn is_cancelled(&self) -> bool {
        self.flags().any(|flag| flag.load(Ordering::SeqCst))
    }

    /// Sleeps, and returns `false` at once if cancelled.
    pub fn sleep(&self, duration: Duration) -> bool {
        let (lock, sleepers) = &*self.bell;
        let held = lock.lock().unwrap_or_else(PoisonError::into_inner);
        drop(sleepers.wait_timeout_while(held, duration, |()| !self.is_cancelled()));
        !self.is_cancelled()
    }

    fn flags(&self) -> impl Iterator<Item = &Arc<AtomicBool>> {
        self.ancestors.iter().chain([&self.own])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cancelling_reaches_down_and_never_up() {
        let run = Cancel::new();
        let (first, second) = (run.child(), run.child());
        first.clone().cancel();
        assert!(first.is_cancelled() && !second.is_cancelled() && !run.is_cancelled());
        run.cancel();
        assert!(second.is_cancelled() && second.child().is_cancelled());
    }

    #[test]
    fn a_parent_wakes_its_sleeping_child() {
        let run = Cancel::new();
        let job = run.child();
        assert!(job.sleep(Duration::from_millis(1)));
        let sleeper = std::thread::spawn(move || job.sleep(Duration::MAX));
        run.cancel();
        assert!(!sleeper.join().unwrap());
    }
}
