//! What a branch's commits say about the tasks.

use loopdex_backlog::Backlog;
use loopdex_git::{LandedCommit, Oid, Patch, Repo};
use loopdex_journal::Landed;

use crate::{Project, Result};

/// The tasks' commits that still stand, oldest first.
pub(crate) fn unreverted(repo: &Repo, branch: Option<&str>) -> Result<Vec<LandedCommit>> {
    Ok(repo.landed(branch)?.into_iter().filter(|landed| !landed.reverted).collect())
}

/// The trees before and after a pass, as the journal has them. Git may have pruned them since.
pub(crate) fn patch_of(landed: &Landed) -> Option<Patch> {
    Some(Patch {
        base: Oid::parse(landed.base.as_ref()?)?,
        tree: Oid::parse(landed.tree.as_ref()?)?,
    })
}

impl Project {
    /// A commit's own copy of the backlog, if it has one that can be read.
    pub(crate) fn backlog_at(&self, repo: &Repo, commit: &Oid) -> Result<Option<Backlog>> {
        let name = self.relative(&self.backlog_path());
        let bytes = repo.read(&repo.tree_of(commit)?, &name).unwrap_or_default();
        Ok(bytes.and_then(|bytes| Backlog::parse(&name, &bytes).ok()))
    }

    /// The backlog at the tip of `branch`, here or on the remote. `None` if no branch is named.
    pub(crate) fn backlog_on(&self, repo: &Repo, branch: Option<&str>) -> Result<Option<Backlog>> {
        let tip = branch.map(|name| repo.tip_or_remote(name)).transpose()?.flatten();
        tip.map_or(Ok(None), |tip| self.backlog_at(repo, &tip))
    }
}
