//! Fresh checkouts: of a commit for an audit, of submodules, and of the demo's sample.

use std::fs;
use std::path::{Path, PathBuf};

use super::Repo;
use crate::error::Doing;
use crate::objects::Objects;
use crate::run::Git;
use crate::site::Site;
use crate::{Error, Kind, Oid, Result, disk, path};

/// Settings that decide what a checkout's files hold, and where missing parts come from.
const CARRIED: &[&str] =
    &["filter.", "lfs.", "submodule.", "remote.", "core.autocrlf", "core.eol", "core.symlinks"];

impl Repo {
    /// Checks a commit out as a new repository in `folder`, which must be missing or empty, and
    /// returns the project's place in it. It borrows this repository's objects.
    pub fn export_commit(&self, commit: &Oid, folder: &Path) -> Result<PathBuf> {
        let site = self.site().lend_to(folder)?;
        let config = self.config();
        for (key, value) in
            config.all().filter(|(key, _)| CARRIED.iter().any(|prefix| key.starts_with(prefix)))
        {
            site.git().args(["config", "--add"]).name(key).name(value).run()?;
        }
        site.git().args(["checkout", "-q", "--detach", commit.as_str()]).run()?;
        site.fill_submodules(self.site(), commit, &|git| git.run())?;
        Ok(site.file(self.prefix()).components().collect())
    }
}

impl Site {
    /// Makes a repository in `folder` that borrows this one's objects.
    fn lend_to(&self, folder: &Path) -> Result<Site> {
        if !disk::children(folder).is_empty() {
            return Err(Error::refused(
                format!("{} is not empty", folder.display()),
                "name a new folder",
            ));
        }
        fs::create_dir_all(folder).doing("create", folder)?;
        let folder = folder.canonicalize().doing("open", folder)?;
        Git::at(&folder).args(["init", "-q", "--template=", "--object-format=sha1"]).run()?;
        let site = Site::at(&folder).ok_or(Error::NotARepository(folder))?;
        let objects = path::from_os(self.common_dir.join("objects"));
        disk::write(&site.git_dir.join("objects/info/alternates"), &path::decode(&objects), 0o644)?;
        for name in ["shallow", "info/attributes", "git-crypt/keys/default"] {
            if let Ok(bytes) = fs::read(self.common_dir.join(name)) {
                disk::write(&site.git_dir.join(name), &bytes, 0o600)?;
            }
        }
        let large_files = self.common_dir.join("lfs");
        if large_files.is_dir() {
            site.git().args(["config", "lfs.storage"]).arg(large_files).run()?;
        }
        Ok(site)
    }

    /// Puts a commit's submodules at their commits. Those that `lender` has need no network; for
    /// the others, `fetch` runs a `git submodule update`.
    pub(crate) fn fill_submodules(
        &self,
        lender: &Site,
        commit: &Oid,
        fetch: &dyn Fn(Git) -> Result<()>,
    ) -> Result<()> {
        let objects = Objects::open(self)?;
        let tree = objects.tree_of(Some(commit))?;
        if objects.entry(&tree, ".gitmodules")?.is_none() {
            return Ok(());
        }
        for change in objects.listing(&tree)? {
            let Some(entry) = change.new.filter(|entry| entry.kind == Kind::Gitlink) else {
                continue;
            };
            let folder = self.file(&change.path);
            if !self.reaches(&change.path) || !disk::is_folder(&folder) {
                continue;
            }
            let has_commit =
                |site: &Site| Objects::open(site).is_ok_and(|objects| objects.has(&entry.oid));
            let source = Site::at(&lender.file(&change.path)).filter(has_commit);
            let inner = match (Site::at(&folder), &source) {
                (None, Some(source)) => Some(source.lend_to(&folder)?),
                (inner, _) => inner,
            };
            if let Some(inner) = inner.filter(has_commit) {
                if inner.head()?.commit.as_ref() != Some(&entry.oid) {
                    inner.git().args(["checkout", "-q", "--detach", entry.oid.as_str()]).run()?;
                }
                inner.fill_submodules(source.as_ref().unwrap_or(&inner), &entry.oid, fetch)?;
            } else {
                let git =
                    Git::at(&self.root).args(["submodule", "update", "--init", "--recursive"]);
                fetch(git.args(["--checkout", "--"]).name(&format!(":(literal){}", change.path)))?;
            }
        }
        Ok(())
    }
}

/// Makes a folder a repository on the branch `demo` and commits what it holds. The user's own git
/// configuration affects neither this nor later commits there.
pub fn init_sample(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).doing("create", folder)?;
    let git =
        || Git::at(folder).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    git()
        .args(["init", "-q", "--template=", "--object-format=sha1", "--initial-branch=demo"])
        .run()?;
    for (key, value) in [
        ("user.name", "loopdex demo"),
        ("user.email", "demo@loopdex.invalid"),
        ("commit.gpgsign", "false"),
        ("core.autocrlf", "false"),
        ("core.hooksPath", ".git/hooks"),
        ("core.excludesFile", "/dev/null"),
        ("core.attributesFile", "/dev/null"),
    ] {
        git().args(["config", key, value]).run()?;
    }
    git().args(["add", "--all"]).run()?;
    git().args(["commit", "-q", "--allow-empty", "-m", "Add the sample project"]).run()
}
