//! The guard on the hooks and configuration that all of a repository's workspaces share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::config::Config;
use super::{Repo, lock};
use crate::tamper::{self, Guard};
use crate::{Result, disk, path};

pub(super) struct SharedGuard {
    guard: Guard,
    /// Each running attempt holds a clone.
    attempts: Arc<()>,
    /// Everything undone so far. With several jobs nobody knows whose agent it was, so all are told.
    undone: Vec<PathBuf>,
}

/// Keeps the baseline from being taken anew, for as long as an agent may be at work.
pub(crate) struct Watch(#[expect(dead_code, reason = "only counted")] Arc<()>);

impl SharedGuard {
    pub(super) fn new(state_dir: &Path) -> SharedGuard {
        let guard = Guard::new(state_dir.join("guard.json"), state_dir);
        SharedGuard { guard, attempts: Arc::default(), undone: Vec::new() }
    }
}

impl Repo {
    fn reload_config(&self) -> Result<()> {
        *lock(&self.0.config) = Arc::new(Config::read(self.site())?);
        Ok(())
    }

    fn guarded_roots(&self) -> Result<Vec<PathBuf>> {
        let mut roots =
            [tamper::shared_roots(self.site()), tamper::local_roots(self.site())].concat();
        let hooks = self.hooks_folder(self.site());
        let hooks = hooks.canonicalize().unwrap_or(hooks);
        let is_tracked = match hooks.strip_prefix(self.root()) {
            _ if roots.contains(&hooks) => return Ok(roots),
            Ok(inside) => {
                let objects = self.objects()?;
                let tree = objects.tree_of(self.head()?.commit.as_ref())?;
                objects.has_folder(&tree, &path::from_os(inside))?
            }
            Err(_) => false,
        };
        // Tracked hooks are part of a candidate, and the guards judge them there.
        let is_small = || disk::files_below(&hooks, tamper::MOST_HOOKS).is_some();
        if !is_tracked && disk::is_folder(&hooks) && is_small() {
            roots.push(hooks);
        }
        Ok(roots)
    }

    fn arm(&self, shared: &mut SharedGuard) -> Result<()> {
        if Arc::strong_count(&shared.attempts) == 1 && shared.guard.arm(self.guarded_roots()?) {
            self.reload_config()?;
            shared.guard.arm(self.guarded_roots()?);
        }
        Ok(())
    }

    /// Accepts what the user has changed, unless an attempt is running. Returns how much has been
    /// undone so far.
    pub(crate) fn arm_guard(&self) -> Result<usize> {
        let mut shared = lock(&self.0.guard);
        self.arm(&mut shared)?;
        Ok(shared.undone.len())
    }

    pub(crate) fn start_watch(&self) -> Result<Watch> {
        let mut shared = lock(&self.0.guard);
        self.arm(&mut shared)?;
        shared.guard.save()?;
        Ok(Watch(shared.attempts.clone()))
    }

    /// Takes over the watch of a run that died, and undoes what happened under it.
    pub(crate) fn resume_watch(&self, died_at: Option<SystemTime>) -> Result<Watch> {
        let mut shared = lock(&self.0.guard);
        shared.guard.load(died_at)?;
        let undone = shared.guard.undo()?;
        shared.undone.extend(undone);
        self.reload_config()?;
        Ok(Watch(shared.attempts.clone()))
    }

    /// Undoes tampering, and returns all that anyone has undone after the first `told`.
    pub(crate) fn undo_shared_tampering(&self, told: usize) -> Result<Vec<PathBuf>> {
        let mut shared = lock(&self.0.guard);
        let undone = shared.guard.undo()?;
        shared.undone.extend(undone);
        Ok(shared.undone.iter().skip(told).cloned().collect())
    }

    /// Runs a git command that registers submodules in the configuration, and lets that stay.
    pub(crate) fn registering_submodules(&self, run: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut shared = lock(&self.0.guard);
        let undone = shared.guard.undo()?;
        shared.undone.extend(undone);
        let result = run();
        shared.guard.accept_submodules(&self.site().common_dir.join("config"))?;
        result
    }
}
