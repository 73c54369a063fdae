//! Where a project's record is kept.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::{Error, Evidence};

/// The two folders of a project's record: `.loop-agent/` for people, and the *vault* inside git's
/// own folder, where `git clean` cannot reach, for locks and spare copies.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    folder: PathBuf,
    vault: PathBuf,
}

impl Layout {
    /// The name of the folder in the project.
    pub const FOLDER: &str = ".loop-agent";

    /// The journal's name in either folder.
    pub(crate) const EVENTS: &str = "events.jsonl";

    /// Outside a repository there is no `vault`, and a subfolder stands in for it.
    pub fn new(project: &Path, vault: Option<PathBuf>) -> Self {
        let folder = project.join(Self::FOLDER);
        Self { vault: vault.unwrap_or_else(|| folder.join("state")), folder }
    }

    /// `.loop-agent/`.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The project's folder.
    pub fn project(&self) -> &Path {
        self.folder.parent().unwrap_or(&self.folder)
    }

    /// Whether an attempt has begun and not ended. Without a live run, that means a crash.
    pub fn has_attempt_in_flight(&self) -> bool {
        self.in_flight().exists()
    }

    pub(crate) fn in_flight(&self) -> PathBuf {
        self.vault.join("in-flight")
    }

    /// The vault.
    pub fn vault(&self) -> &Path {
        &self.vault
    }

    /// The journal.
    pub fn events(&self) -> PathBuf {
        self.folder.join(Self::EVENTS)
    }

    /// Holds the link to the work that `--worktree --no-commit` leaves.
    pub fn worktrees(&self) -> PathBuf {
        self.folder.join("worktrees")
    }

    /// An attempt's evidence.
    pub fn evidence(&self, attempt: u64) -> Evidence {
        Evidence::under(&self.folder, attempt)
    }

    /// Each evidence folder or archive with its number, those of the Bash LoopDex included.
    pub fn evidence_entries(&self) -> Vec<(u64, PathBuf)> {
        let entries = fs::read_dir(self.folder.join("evidence")).into_iter().flatten().flatten();
        let numbered = entries.filter_map(|entry| {
            let name = entry.file_name();
            let digits = name.to_str()?.strip_prefix("loop-")?;
            let number: u32 =
                digits.split(|next: char| !next.is_ascii_digit()).next()?.parse().ok()?;
            Some((number.into(), entry.path()))
        });
        numbered.collect()
    }

    /// Makes both folders, readable by the user alone, and has `.loop-agent/` ignore itself.
    pub fn create(&self) -> Result<(), Error> {
        private_folder(&self.folder)?;
        private_folder(&self.vault)?;
        let ignore = self.folder.join(".gitignore");
        if fs::read(&ignore).is_ok_and(|text| text == b"*\n") {
            return Ok(());
        }
        crate::mirror::replace(&ignore, b"*\n")
    }
}

/// A link is refused, since a repository could aim it at any folder of the user's.
pub(crate) fn private_folder(path: &Path) -> Result<(), Error> {
    match fs::symlink_metadata(path) {
        Ok(found) if !found.is_dir() => return Err(Error::NotAFolder { path: path.into() }),
        Ok(found) if found.permissions().mode() & 0o777 == 0o700 => Ok(()),
        Ok(_) => fs::set_permissions(path, Permissions::from_mode(0o700)),
        Err(_) => DirBuilder::new().recursive(true).mode(0o700).create(path),
    }
    .map_err(Error::io("create", path))
}
