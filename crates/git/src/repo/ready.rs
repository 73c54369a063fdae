//! Checks, before any agent is paid, that a commit could be made.

use std::time::Duration;

use super::Repo;
use crate::{Error, Oid, Result, disk, refs};

/// A key that needs no passphrase signs at once.
const SIGNING_PATIENCE: Duration = Duration::from_secs(30);

impl Repo {
    /// Refuses a checkout in the middle of a git command and, if loopdex `commits`, one that lacks
    /// an identity or cannot sign.
    pub fn check_ready(&self, commits: bool) -> Result<()> {
        let site = self.site();
        site.check_idle()?;
        if !self.await_index() {
            let lock = site.git_dir.join("index.lock");
            return Err(Error::refused(
                format!(
                    "{} exists, so another git command is running or has crashed",
                    lock.display()
                ),
                "wait for it, or remove the file if none is running",
            ));
        }
        if !site.git().args(["ls-files", "--unmerged"]).bytes()?.is_empty() {
            return Err(Error::refused(
                "the index has unresolved conflicts",
                "resolve them and `git add` the files",
            ));
        }
        if !self.prefix().is_empty() && !site.ignored(&[self.prefix()])?.is_empty() {
            let cause =
                format!("the repository at {} ignores the project's folder", self.root().display());
            return Err(Error::refused(
                cause,
                "stop ignoring it, or run `git init` in the project",
            ));
        }
        if !commits {
            return Ok(());
        }
        for who in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            if let Err(Error::Git { .. }) = site.git().args(["var", who]).run() {
                let fix = "set `git config user.name` and `git config user.email`";
                return Err(Error::refused("git has no identity to commit with", fix));
            }
        }
        if self.config().is_on("commit.gpgsign")
            && let Err(error) =
                self.make_commit(&self.objects().tree_of(None)?, None, "Try signing")
        {
            let fix = "unlock the key in an agent that needs no prompt, or set `git config commit.gpgsign false`";
            return Err(Error::refused(format!("git cannot sign commits ({error})"), fix));
        }
        Ok(())
    }

    /// A commit object in the user's name, signed if they sign.
    pub(crate) fn make_commit(
        &self,
        tree: &Oid,
        parent: Option<&Oid>,
        message: &str,
    ) -> Result<Oid> {
        let git = self.site().git().timeout(SIGNING_PATIENCE).arg("commit-tree");
        git.args(self.config().is_on("commit.gpgsign").then_some("-S"))
            .args(parent.into_iter().flat_map(|parent| ["-p", parent.as_str()]))
            .arg(tree.as_str())
            .stdin(format!("{}\n", message.replace('\0', "").trim()).into_bytes())
            .oid()
    }

    /// Makes a branch at its remote namesake or at `HEAD`, unless it exists. Refuses one that some
    /// working tree is on.
    pub fn create_branch(&self, name: &str) -> Result<()> {
        let (site, reference) = (self.site(), refs::branch_ref(name));
        let is_odd = name.starts_with('-') || name.contains('\0') || ["HEAD", "@"].contains(&name);
        if is_odd || site.git().args(["check-ref-format", &reference]).answer()?.is_none() {
            let cause = format!("{name:?} is not a valid branch name");
            return Err(Error::refused(cause, "choose one such as `loopdex/night`"));
        }
        if let Some(folder) = site.checked_out_at(&reference)? {
            let cause = format!("the branch `{name}` is checked out in {folder}");
            return Err(Error::refused(
                cause,
                "name another branch, or run there without --branch",
            ));
        }
        if self.tip(name)?.is_some() {
            return Ok(());
        }
        let commit = self.tip_or_remote(name)?.or(self.head()?.commit).ok_or_else(Error::unborn)?;
        disk::mutate("branch", || site.swap(&reference, None, Some(&commit), "loopdex: create"))
    }
}
