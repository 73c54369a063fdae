//! Makes, repairs and removes managed worktrees.
//!
//! A worktree is loopdex's only if three things agree: a claim in the state folder, written before
//! the worktree is made; a marker in its git folder; and its own `.git` file.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::place::{self, NO_ATTEMPT, Place};
use super::{Options, Workspace, submodules};
use crate::error::Doing;
use crate::objects::OWN_ADDRESS;
use crate::site::{Site, read_path};
use crate::{Error, Oid, Repo, Result, WorktreeInfo, disk, path};

const CLAIM: &str = "worktree.json";
const MARKER: &str = "loopdex-managed";

#[derive(Serialize, Deserialize)]
pub(super) struct Claim {
    root: String,
    /// Set once the worktree is whole.
    git_dir: Option<String>,
}

impl Claim {
    pub(super) fn read(folder: &Path) -> Result<Option<Claim>> {
        disk::load(&folder.join(CLAIM))
    }

    /// The worktree, if both its folders are still there. Its `.git` file is not consulted.
    pub(super) fn site(&self, repo: &Repo) -> Option<Site> {
        let (root, git_dir) = (path::to_os(&self.root), path::to_os(self.git_dir.as_ref()?));
        let is_there =
            root.canonicalize().is_ok_and(|real| real == root) && git_dir.join(MARKER).exists();
        is_there.then(|| Site { root, git_dir, common_dir: repo.site().common_dir.clone() })
    }
}

/// A path with every link resolved but one in the last place.
fn located(folder: &Path) -> Result<PathBuf> {
    let folder = std::path::absolute(folder).doing("open", folder)?;
    let (Some(parent), Some(name)) = (folder.parent(), folder.file_name()) else {
        return Err(Error::refused(
            format!("{} cannot be a worktree", folder.display()),
            "name another folder",
        ));
    };
    Ok(parent.canonicalize().unwrap_or_else(|_| parent.to_owned()).join(name))
}

fn not_ours(root: &Path) -> Error {
    let cause = format!("{} is not a worktree that loopdex made", root.display());
    Error::refused(cause, "move it away or remove it yourself")
}

impl Repo {
    fn records_of(&self, root: &Path) -> PathBuf {
        place::folders(self).join(disk::short_name(root))
    }

    fn managed(&self, root: &Path) -> Result<Option<Site>> {
        let site = Claim::read(&self.records_of(root))?.and_then(|claim| claim.site(self));
        let is_linked =
            |site: &Site| Site::at(root).is_some_and(|found| found.git_dir == site.git_dir);
        Ok(site.filter(|site| site.root == root && is_linked(site)))
    }

    /// Takes a claimed worktree out of git's list. `git worktree prune` would take others' too.
    fn unregister(&self, root: &Path) -> Result<()> {
        let _alone = self.lock_branches();
        for entry in disk::children(&self.site().common_dir.join("worktrees")) {
            if read_path(&entry.join("gitdir"), "") == Some(root.join(".git")) {
                disk::remove(&entry)?;
            }
        }
        Ok(())
    }

    fn add_worktree(&self, root: &Path, commit: &Oid) -> Result<Site> {
        let records = self.records_of(root);
        let claim = Claim::read(&records)?;
        let is_half_made = claim.as_ref().is_some_and(|claim| claim.git_dir.is_none());
        let is_free =
            disk::lstat(root).is_none() || disk::is_folder(root) && disk::children(root).is_empty();
        if !(is_free || is_half_made && disk::is_folder(root)) {
            return Err(not_ours(root));
        }
        if claim.is_some() {
            disk::remove(root)?;
            self.unregister(root)?;
            disk::remove(&records)?;
        }
        let mut claim = Claim { root: path::from_os(root), git_dir: None };
        disk::save(&records.join(CLAIM), &claim)?;
        disk::mutate("worktree", || {
            let _alone = self.lock_branches();
            let git = self.site().git().set(["worktree.useRelativePaths=false"]);
            git.args(["worktree", "add", "-q", "--detach", "--no-checkout"])
                .arg(root)
                .arg(commit.as_str())
                .run()
        })?;
        let site = Site::at(root).ok_or_else(|| not_ours(root))?;
        site.git().args(["reset", "-q", "--hard"]).run()?;
        disk::write(&site.git_dir.join(MARKER), b"", 0o644)?;
        claim.git_dir = Some(path::from_os(&site.git_dir));
        disk::mutate("claim", || disk::save(&records.join(CLAIM), &claim))?;
        Ok(site)
    }

    fn has_unsaved_work(&self, site: Site) -> Result<bool> {
        // A commit in loopdex's own name only stands for the tasks that were ahead in the queue.
        let git = site.git().args(["log", "--format=%ce", "HEAD", "--not", "--branches"]);
        let committers =
            git.args(self.head()?.commit.as_ref().map(Oid::as_str)).arg("--").text()?;
        let has_commits = committers.lines().any(|address| address != OWN_ADDRESS);
        let records = self.records_of(&site.root);
        let mut workspace =
            Workspace::at(Place::worktree(self, site, &records, None, Options::default())?);
        let project = workspace.project().to_owned();
        let is_copy = |path: &String| {
            let [original, found] =
                [self.project(), &project].map(|top| disk::raw_entry(&top.join(path::to_os(path))));
            original.is_some() && original == found
        };
        Ok(has_commits
            || workspace.place.has_unfinished_work()
            || !workspace.dirty()?.iter().all(is_copy))
    }

    /// What is in the folder of managed worktrees, and loopdex's entries there whose folder is gone.
    pub fn worktrees(&self, folder: &Path) -> Result<Vec<WorktreeInfo>> {
        let folder = folder.canonicalize().or_else(|_| located(folder))?;
        let mut all = Vec::new();
        for path in disk::children(&folder) {
            let site = self.managed(&path)?;
            let (ours, unsaved) =
                (site.is_some(), site.map_or(Ok(false), |site| self.has_unsaved_work(site))?);
            all.push(WorktreeInfo { path, ours, unsaved });
        }
        for records in disk::children(&place::folders(self)) {
            let root = Claim::read(&records)?.map(|claim| path::to_os(&claim.root));
            let gone =
                root.filter(|root| root.parent() == Some(&folder) && disk::lstat(root).is_none());
            all.extend(gone.map(|path| WorktreeInfo { path, ours: true, unsaved: false }));
        }
        Ok(all)
    }

    /// Deletes a managed worktree, and nothing beyond its folder. Unsaved work needs `force`.
    pub fn remove_worktree(&self, folder: &Path, force: bool) -> Result<()> {
        let root = located(folder)?;
        let records = self.records_of(&root);
        let claim = Claim::read(&records)?.ok_or_else(|| not_ours(&root))?;
        if disk::lstat(&root).is_some() {
            let site = self.managed(&root)?.ok_or_else(|| not_ours(&root))?;
            if !force && self.has_unsaved_work(site)? {
                let cause = format!("the worktree {} holds unsaved work", root.display());
                return Err(Error::refused(cause, "save it, or pass --force to delete it"));
            }
        }
        // Marked as half made, so that the next run can clear away a removal that was cut short.
        disk::save(&records.join(CLAIM), &Claim { git_dir: None, ..claim })?;
        disk::mutate("remove-worktree", || disk::remove(&root))?;
        self.unregister(&root)?;
        disk::remove(&records)
    }
}

impl Workspace {
    /// The managed worktree in `folder`, and whether it is newly made. It follows `branch`, or else
    /// the checkout's. Untracked files that match `copy` are copied in from the checkout.
    pub fn worktree(
        repo: &Repo,
        folder: &Path,
        branch: Option<&str>,
        copy: &[String],
        options: Options,
    ) -> Result<(Workspace, bool)> {
        let head = repo.head()?;
        let tip =
            branch.map_or(Ok(head.commit), |branch| repo.tip(branch))?.ok_or_else(Error::unborn)?;
        let branch = branch.map(str::to_owned).or(head.branch);
        if let Some(parent) = folder.parent() {
            fs::create_dir_all(parent).doing("create", parent)?;
        }
        let root = located(folder)?;
        let found = repo.managed(&root)?;
        let is_new = found.is_none();
        let site = found.map_or_else(|| repo.add_worktree(&root, &tip), Ok)?;
        let place = Place::worktree(repo, site, &repo.records_of(&root), branch, options)?;
        place.arm_guards()?;
        let commit = place.site.head()?.commit;
        commit.as_ref().map_or(Ok(()), |commit| submodules::fill(&place, commit))?;
        let mut workspace = Workspace::at(place);
        if commit != Some(tip) && !workspace.place.holds_kept_work() {
            workspace.snapshot(NO_ATTEMPT, false)?;
            workspace.end()?;
        }
        copy_in(&workspace.place, copy)?;
        fs::create_dir_all(workspace.project()).doing("create", workspace.project())?;
        Ok((workspace, is_new))
    }
}

fn copy_in(place: &Place, patterns: &[String]) -> Result<()> {
    let (checkout, paths) = (place.repo.site(), place.repo.untracked(patterns, &[])?);
    if paths.is_empty() {
        return Ok(());
    }
    let tree = place.objects.tree_of(place.site.head()?.commit.as_ref())?;
    for path in paths {
        let is_tracked = place.objects.entry(&tree, &path)?.is_some();
        if !path.ends_with('/') && !place.rules.is_unseen(&path) && !is_tracked {
            place.files().make_way(&path, true, &mut |obstacle| Err(Error::appeared(obstacle)))?;
            disk::remove(&place.site.file(&path))?;
            disk::copy(&checkout.file(&path), &place.site.file(&path))?;
        }
    }
    Ok(())
}
