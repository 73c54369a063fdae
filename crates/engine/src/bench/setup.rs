//! Keeps a workspace's installed dependencies in step with its lock files.

use std::fs;
use std::path::{Path, PathBuf};

use loopdex_git::Oid;
use loopdex_journal::{Step, StopReason};

use super::Bench;
use crate::halt::{Flow, Halt, Stop};
use crate::{Error, Result};

const MARKERS: &str = "installed-v1";

/// The tree for which `setup` last ran in a workspace. It is stored, so a crash cannot forget it.
pub(super) struct Installed {
    marker: PathBuf,
    state: State,
}

enum State {
    /// The user's checkout, as they installed it.
    AsFound,
    For(Oid),
    Due,
}

impl Installed {
    pub(super) fn open(vault: &Path, worktree: Option<&str>) -> Self {
        let marker = vault.join(MARKERS).join(worktree.unwrap_or("checkout"));
        let state = match fs::read_to_string(&marker) {
            Ok(text) => Oid::parse(&text).map_or(State::Due, State::For),
            Err(_) if worktree.is_some() => State::Due,
            Err(_) => State::AsFound,
        };
        Self { marker, state }
    }

    pub(super) fn is_due(&self) -> bool {
        matches!(self.state, State::Due)
    }

    pub(super) fn set_due(&mut self) -> Result<()> {
        self.state = State::Due;
        self.store("")
    }

    fn set_for(&mut self, tree: &Oid) -> Result<()> {
        self.state = State::For(tree.clone());
        self.store(tree.as_str())
    }

    fn store(&self, text: &str) -> Result<()> {
        fs::create_dir_all(self.marker.parent().unwrap_or(&self.marker))
            .and_then(|()| fs::write(&self.marker, text))
            .map_err(Error::io("write", &self.marker))
    }
}

pub(super) fn touches_lock_file(paths: &[String]) -> bool {
    paths.iter().any(|path| loopdex_guard::is_lock_file(path))
}

/// After a crash, when it is not known in which workspace these paths were rolled back.
pub(crate) fn mark_setup_due(vault: &Path, rolled_back: &[String]) -> Result<()> {
    if !touches_lock_file(rolled_back) {
        return Ok(());
    }
    let _ = fs::remove_dir_all(vault.join(MARKERS));
    Installed::open(vault, None).set_due()
}

impl Bench<'_, '_> {
    /// Runs `setup` if the files' lock files are not those that it last ran for.
    pub(crate) fn install(&mut self) -> Flow {
        let session = self.session;
        if session.settings.setup.is_empty() {
            return Ok(());
        }
        let tree = self.tree.clone();
        let is_current = match &self.slot.installed.state {
            State::AsFound => true,
            // Git may have pruned the old tree, which makes it as good as unknown.
            State::For(old) => session.repo.changes(old, &tree).is_ok_and(|changes| {
                !changes.iter().any(|change| loopdex_guard::is_lock_file(&change.path))
            }),
            State::Due => false,
        };
        if !is_current {
            self.slot.installed.set_due()?;
            self.enter(Step::Setup)?;
            self.require(&session.settings.setup)?;
            session.results.lock().clear();
        }
        Ok(self.slot.installed.set_for(&tree)?)
    }

    /// The same on the snapshot, where a failure is the machine's and not a task's.
    pub(crate) fn prepare(&mut self) -> Flow {
        self.install().map_err(|halt| match halt {
            Halt::Rejected(_) => {
                let cause = halt.into_error();
                let message =
                    format!("`setup` does not work here, so no task can be checked: {cause}");
                Halt::Stop(Stop::new(StopReason::Error, message))
            }
            other => other,
        })
    }
}
