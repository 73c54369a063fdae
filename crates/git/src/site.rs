//! Where a working tree and its git folders are.

use std::fs;
use std::path::{Path, PathBuf};

use crate::run::Git;
use crate::{Error, Result, disk, path};

/// What git leaves in its folder while an operation waits for the user.
pub(crate) const OPERATIONS: &[(&str, &str)] = &[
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
        Some(Site { root: root.to_owned(), git_dir, common_dir })
    }

    /// The nearest working tree at or above a canonical folder.
    pub(crate) fn around(folder: &Path) -> Option<Site> {
        let ceilings = std::env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
        let ceilings: Vec<_> = std::env::split_paths(&ceilings).collect();
        let is_allowed =
            |root: &&Path| *root == folder || !ceilings.iter().any(|ceiling| ceiling == root);
        folder.ancestors().take_while(is_allowed).find_map(Site::at)
    }

    pub(crate) fn git(&self) -> Git {
        Git::at(&self.root).env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.root)
    }

    pub(crate) fn file(&self, path: &str) -> PathBuf {
        self.root.join(path::to_os(path))
    }

    pub(crate) fn index(&self) -> PathBuf {
        self.git_dir.join("index")
    }

    /// Whether real folders, and no link, lead to this path.
    pub(crate) fn reaches(&self, path: &str) -> bool {
        path::parents(path).all(|folder| disk::is_folder(&self.file(folder)))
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
    pub(crate) fn ignored(&self, paths: &[&str]) -> Result<Vec<String>> {
        if paths.is_empty() {
            return Ok(Vec::new());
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
            Some(Status { path, untracked: record.starts_with("??") })
        };
        Ok(path::from_list(&git.args(flags).bytes()?).filter_map(parse).collect())
    }
}

/// A line of `git status`.
pub(crate) struct Status {
    pub(crate) path: String,
    pub(crate) untracked: bool,
}

/// The path in one of git's one-line pointer files.
pub(crate) fn read_path(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = path::encode(&fs::read(file.is_file().then_some(file)?).ok()?);
    Some(path::to_os(text.strip_prefix(prefix)?.trim_end_matches(['\n', '\r'])))
}
