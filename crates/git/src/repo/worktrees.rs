//! The linked worktree in which `--worktree --no-commit` leaves its work, and those in which
//! earlier releases ran their jobs. Nothing runs in them.
//!
//! A worktree is loopdex's only if three things agree: a claim in the state folder, written before
//! the worktree is made; a marker in its git folder; and its own `.git` file.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Repo;
use crate::objects::OWN_ADDRESS;
use crate::site::{Site, read_path};
use crate::{Error, Oid, Result, WorktreeInfo, disk, path};

const CLAIM: &str = "worktree.json";
const MARKER: &str = "loopdex-managed";

#[derive(Serialize, Deserialize)]
struct Claim {
    root: String,
    /// Set once the worktree is whole.
    git_dir: Option<String>,
}

impl Claim {
    fn root(&self) -> PathBuf {
        path::to_os(&self.root)
    }

    /// The worktree, if it is whole and still loopdex's.
    fn site(&self) -> Option<Site> {
        let (root, git_dir) = (self.root(), path::to_os(self.git_dir.as_ref()?));
        let site = Site::at(&root).filter(|site| site.git_dir == git_dir)?;
        (root.canonicalize().ok()? == root && git_dir.join(MARKER).exists()).then_some(site)
    }

    /// Whether removing its folder can lose nothing but what loopdex put there.
    fn is_ours(&self) -> bool {
        self.git_dir.is_none() || disk::lstat(&self.root()).is_none() || self.site().is_some()
    }
}

impl Repo {
    pub(super) fn records(&self) -> PathBuf {
        self.state_dir().join("workspaces")
    }

    fn claim_file(&self, root: &Path) -> PathBuf {
        self.records().join(disk::short_name(root)).join(CLAIM)
    }

    /// The project in the worktree at `root`, which is made at `commit` if it is not there.
    pub fn worktree(&self, root: &Path, commit: Option<&Oid>) -> Result<Repo> {
        let file = self.claim_file(root);
        let found: Option<Claim> = disk::load(&file)?;
        if found.as_ref().and_then(Claim::site).is_none() {
            let commit = commit.ok_or_else(Error::unborn)?;
            self.remove_worktree(root)?;
            let mut claim = Claim { root: path::from_os(root), git_dir: None };
            disk::save(&file, &claim)?;
            let git = self.site().git().set(["worktree.useRelativePaths=false"]);
            let git = git.args(["worktree", "add", "-q", "--detach", "--no-checkout"]);
            disk::mutate("worktree", || git.arg(root).arg(commit.as_str()).run())?;
            let site = Site::at(root).ok_or_else(|| Error::NotARepository(root.into()))?;
            site.git().args(["reset", "-q", "--hard"]).run()?;
            disk::write(&site.git_dir.join(MARKER), b"", 0o644)?;
            claim.git_dir = Some(path::from_os(&site.git_dir));
            disk::save(&file, &claim)?;
        }
        let project = root.join(path::to_os(self.prefix()));
        disk::make_private_folder(&project)?;
        Repo::open_with(&project, self.options().clone())
    }

    /// The worktrees that loopdex can show that it made.
    pub fn worktrees(&self) -> Result<Vec<WorktreeInfo>> {
        let mut all = Vec::new();
        for records in disk::children(&self.records()) {
            let Some(claim) = disk::load::<Claim>(&records.join(CLAIM))?.filter(Claim::is_ours)
            else {
                continue;
            };
            let unsaved = claim.site().map_or(Ok(false), |site| self.has_unsaved_work(&site))?;
            all.push(WorktreeInfo { path: claim.root(), unsaved });
        }
        Ok(all)
    }

    fn has_unsaved_work(&self, site: &Site) -> Result<bool> {
        // A commit in loopdex's own name only stands for the tasks that were ahead in the queue.
        let git = site.git().args(["log", "--format=%ce", "HEAD", "--not", "--branches"]);
        let committers =
            git.args(self.head()?.commit.as_ref().map(Oid::as_str)).arg("--").text()?;
        let is_copy = |path: &String| {
            let [original, found] = [self.site(), site].map(|top| disk::raw_entry(&top.file(path)));
            original.is_some() && original == found
        };
        Ok(committers.lines().any(|address| address != OWN_ADDRESS)
            || !Repo::open(&site.root)?.dirty()?.iter().all(is_copy))
    }

    /// Deletes a worktree of loopdex's, and nothing beyond its folder.
    pub fn remove_worktree(&self, root: &Path) -> Result<()> {
        let file = self.claim_file(root);
        let Some(claim) = disk::load::<Claim>(&file)?.filter(Claim::is_ours) else {
            let cause = format!("{} is not a worktree that loopdex made", root.display());
            let refusal = Error::refused(cause, "move it away or remove it yourself");
            return disk::lstat(root).map_or(Ok(()), |_| Err(refusal));
        };
        // Marked as half made, so that a removal that is cut short can be finished.
        disk::save(&file, &Claim { git_dir: None, ..claim })?;
        disk::mutate("remove-worktree", || disk::remove(root))?;
        // `git worktree prune` would take the entries of the user's worktrees too.
        for entry in disk::children(&self.site().common_dir.join("worktrees")) {
            if read_path(&entry.join("gitdir"), "") == Some(root.join(".git")) {
                disk::remove(&entry)?;
            }
        }
        file.parent().map_or(Ok(()), disk::remove)
    }
}
