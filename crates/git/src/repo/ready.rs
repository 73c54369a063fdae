//! Checks, before any agent is paid, that a commit could be made.

use std::time::Duration;

use super::Repo;
use crate::index::Index;
use crate::run::Git;
use crate::site::Site;
use crate::{Error, Oid, Result, disk, refs};

/// A key that needs no passphrase signs at once.
const SIGNING_PATIENCE: Duration = Duration::from_secs(30);
const HOOK_PATIENCE: Duration = Duration::from_secs(120);

impl Repo {
    /// Refuses a checkout in the middle of a git command and, if loopdex `commits`, one that lacks
    /// an identity or cannot sign.
    pub fn check_ready(&self, commits: bool) -> Result<()> {
        let site = self.site();
        site.check_idle()?;
        Index { site, scratch: &site.git_dir }.check_unlocked()?;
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
                self.make_commit(site, &self.objects()?.tree_of(None)?, None, "Try signing")
        {
            let fix = "unlock the key in an agent that needs no prompt, or set `git config commit.gpgsign false`";
            return Err(Error::refused(format!("git cannot sign commits ({error})"), fix));
        }
        Ok(())
    }

    /// A commit object in the user's name, signed if they sign.
    pub(crate) fn make_commit(
        &self,
        site: &Site,
        tree: &Oid,
        parent: Option<&Oid>,
        message: &str,
    ) -> Result<Oid> {
        let git = site.git().timeout(SIGNING_PATIENCE).arg("commit-tree");
        git.args(self.config().is_on("commit.gpgsign").then_some("-S"))
            .args(parent.into_iter().flat_map(|parent| ["-p", parent.as_str()]))
            .arg(tree.as_str())
            .stdin(format!("{}\n", message.replace('\0', "").trim()).into_bytes())
            .oid()
    }

    /// What the `commit-msg` hook has against a message, if anything. As in a commit,
    /// `prepare-commit-msg` may add to it first.
    pub fn check_message(&self, message: &str) -> Result<Option<String>> {
        let Some(judge) = self.hook(self.site(), "commit-msg") else { return Ok(None) };
        let file = self.site().git_dir.join("COMMIT_EDITMSG");
        disk::write(&file, format!("{}\n", message.trim()).as_bytes(), 0o644)?;
        let run = |git: Git| git.timeout(HOOK_PATIENCE).into_command().merge_stderr().run();
        if let Some(prepare) = self.hook(self.site(), "prepare-commit-msg") {
            run(prepare.arg(&file).arg("message"))?;
        }
        let output = run(judge.arg(&file))?;
        Ok((!output.success()).then(|| crate::run::complaint(&output)))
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
