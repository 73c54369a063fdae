//! Where a working tree and its git folders are.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::Doing;
use crate::run::{Git, switched_off};
use crate::{Error, Result, disk, path};

/// What git leaves in its folder while an operation waits for the user.
const OPERATIONS: &[(&str, &str)] = &[
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick"),
    ("BISECT_LOG", "bisect"),
];

/// A working tree. Every git call names its folders, so no file in the tree can redirect one.
#[derive(Debug, Clone)]
pub(crate) struct Site {
    pub(crate) root: PathBuf,
    /// Holds `HEAD` and the index.
    pub(crate) git_dir: PathBuf,
    /// Holds objects, branches, hooks and configuration.
    pub(crate) common_dir: PathBuf,
    /// The names of the hooks that the configuration defines.
    pub(crate) configured_hooks: Vec<String>,
    /// The settings that make its filters start in it, for when the files are [elsewhere](Self::with_root).
    pub(crate) anchored_filters: Vec<OsString>,
    is_elsewhere: bool,
}

impl Site {
    /// The working tree whose root is this folder.
    pub(crate) fn at(root: &Path) -> Option<Site> {
        let link = root.join(".git");
        let git_dir = if link.is_dir() { link } else { root.join(read_path(&link, "gitdir: ")?) };
        let git_dir = git_dir.canonicalize().ok()?;
        let common_dir = read_path(&git_dir.join("commondir"), "")
            .filter(|_| !git_dir.join("objects").is_dir())
            .and_then(|relative| git_dir.join(relative).canonicalize().ok())
            .unwrap_or_else(|| git_dir.clone());
        disk::lstat(&git_dir.join("HEAD"))?;
        Some(Site {
            root: root.to_owned(),
            git_dir,
            common_dir,
            configured_hooks: Vec::new(),
            anchored_filters: Vec::new(),
            is_elsewhere: false,
        })
    }

    /// The nearest working tree at or above a canonical folder.
    pub(crate) fn around(folder: &Path) -> Option<Site> {
        let ceilings = std::env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
        let ceilings: Vec<_> = std::env::split_paths(&ceilings).collect();
        let is_allowed =
            |root: &&Path| *root == folder || !ceilings.iter().any(|ceiling| ceiling == root);
        folder.ancestors().take_while(is_allowed).find_map(Site::at)
    }

    /// Other files, read and written with this repository's filters, ignore rules and objects.
    pub(crate) fn with_root(&self, root: &Path) -> Site {
        Site { root: root.to_owned(), is_elsewhere: true, ..self.clone() }
    }

    pub(crate) fn git(&self) -> Git {
        let git =
            Git::at(&self.root).set(self.configured_hooks.iter().map(|name| switched_off(name)));
        let git = git.set(self.anchored_filters.iter().filter(|_| self.is_elsewhere));
        git.env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.root)
    }

    pub(crate) fn file(&self, path: &str) -> PathBuf {
        self.root.join(path::to_os(path))
    }

    /// Whether real folders, and no link, lead to this path.
    pub(crate) fn reaches(&self, path: &str) -> bool {
        path::parents(path).all(|folder| disk::is_folder(&self.file(folder)))
    }

    /// Whether a file could be written at this path with nothing in its way.
    pub(crate) fn is_vacant(&self, path: &str) -> bool {
        let is_open =
            |folder: &str| disk::lstat(&self.file(folder)).is_none_or(|found| found.is_dir());
        path::parents(path).all(is_open) && disk::lstat(&self.file(path)).is_none()
    }

    /// Whether real folders lead to a plain file or a link at this path.
    pub(crate) fn has_file(&self, path: &str) -> bool {
        disk::lstat(&self.file(path)).is_some_and(|found| found.is_file() || found.is_symlink())
            && self.reaches(path)
    }

    /// Makes real folders lead to a path, and frees it. Whatever is in the way is deleted.
    pub(crate) fn make_way(&self, path: &str) -> Result<()> {
        path::parents(path).try_for_each(|folder| self.make_folder(folder))?;
        disk::remove(&self.file(path))
    }

    /// Puts a folder in place of anything else at a path that real folders lead to.
    pub(crate) fn make_folder(&self, path: &str) -> Result<()> {
        let folder = self.file(path);
        if disk::is_folder(&folder) {
            return Ok(());
        }
        disk::remove(&folder)?;
        fs::create_dir(&folder).doing("create", &folder)
    }

    /// The name of the git command that is half done here.
    pub(crate) fn operation(&self) -> Option<&'static str> {
        OPERATIONS.iter().find(|(file, _)| self.git_dir.join(file).exists()).map(|(_, name)| *name)
    }

    pub(crate) fn check_idle(&self) -> Result<()> {
        let Some(name) = self.operation() else { return Ok(()) };
        let abort = if name == "bisect" { "reset" } else { "--abort" };
        let fix = format!("finish it, or run `git {name} {abort}`");
        Err(Error::refused(format!("a {name} is under way in {}", self.root.display()), fix))
    }

    /// Those of these paths that the ignore rules match.
    pub(crate) fn ignored(&self, paths: &[&str]) -> Result<BTreeSet<String>> {
        if paths.is_empty() {
            return Ok(BTreeSet::new());
        }
        // With `./` in front, a name that starts with a colon is not read as pathspec magic.
        let list = path::to_list(paths.iter().map(|path| format!("./{path}")));
        let git = self.git().args(["check-ignore", "--no-index", "-z", "--stdin"]);
        let listed = git.stdin(list).answer()?.unwrap_or_default();
        let plain = |path: String| Some(path.strip_prefix("./")?.into());
        Ok(path::from_list(&listed).filter_map(plain).collect())
    }

    /// What `git status` lists.
    pub(crate) fn status(&self, flags: &[&str]) -> Result<Vec<Status>> {
        let git = self.git().args(["status", "--porcelain=v1", "-z", "-uall", "--no-renames"]);
        let parse = |record: String| {
            let path = record.get(3..)?.trim_end_matches('/').to_owned();
            Some(Status {
                path,
                untracked: record.starts_with("??"),
                ignored: record.starts_with("!!"),
            })
        };
        Ok(path::from_list(&git.args(flags).bytes()?).filter_map(parse).collect())
    }
}

/// A line of `git status`.
pub(crate) struct Status {
    pub(crate) path: String,
    pub(crate) untracked: bool,
    pub(crate) ignored: bool,
}

/// The path in one of git's one-line pointer files.
pub(crate) fn read_path(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = path::encode(&fs::read(file.is_file().then_some(file)?).ok()?);
    Some(path::to_os(text.strip_prefix(prefix)?.trim_end_matches(['\n', '\r'])))
}
