//! One job's workspace, kept from attempt to attempt.

use loopdex_git::{Options, RolledBack, Workspace};

use super::setup::{self, Installed};
use crate::Result;
use crate::session::Session;

pub(crate) struct Slot {
    pub(crate) index: usize,
    pub(crate) workspace: Workspace,
    pub(super) installed: Installed,
}

impl Slot {
    /// The user's checkout, or the job's managed worktree.
    pub(crate) fn open(session: &Session, index: usize) -> Result<Self> {
        let (project, repo) = (session.project, &session.repo);
        let vault = project.layout().vault();
        if !session.in_worktrees() {
            let git_is_walled = session.tools.sandbox().keeps_read_only(repo.root());
            let workspace =
                Workspace::checkout(repo, Options { git_is_walled, ..project.git_options() })?;
            return Ok(Self { index, workspace, installed: Installed::open(vault, None) });
        }
        // Uncommitted passes get a worktree of their own, which no other run resets.
        let name =
            if session.settings.commit { format!("job-{index}") } else { "uncommitted".into() };
        let folder = project.layout().worktrees().join(&name);
        let (branch, copy) = (session.options.branch.as_deref(), &session.settings.worktree_copy);
        let (workspace, is_new) =
            Workspace::worktree(repo, &folder, branch, copy, project.git_options())?;
        let mut installed = Installed::open(vault, Some(&name));
        if is_new {
            installed.set_due()?;
        }
        Ok(Self { index, workspace, installed })
    }

    /// What the attempt installed must not outlive the lock file that asked for it.
    pub(super) fn after_rollback(&mut self, rolled_back: &RolledBack) -> Result<()> {
        if setup::touches_lock_file(&rolled_back.paths) { self.installed.set_due() } else { Ok(()) }
    }

    pub(crate) fn needs_setup(&self) -> bool {
        self.installed.is_due()
    }
}
