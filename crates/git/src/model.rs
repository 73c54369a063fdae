//! Plain values that describe objects, changes and candidates.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The id of a git object, as 40 lowercase hexadecimal digits.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Oid(pub(crate) String);

impl Oid {
    /// Reads a full object id. Abbreviations and names are refused.
    pub fn parse(text: &str) -> Option<Oid> {
        let text = text.trim();
        let valid = text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        valid.then(|| Oid(text.to_ascii_lowercase()))
    }

    /// All 40 digits.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The first seven digits, for people.
    pub fn short(&self) -> &str {
        self.0.get(..7).unwrap_or(&self.0)
    }

    pub(crate) fn from_raw(id: git2::Oid) -> Oid {
        Oid(id.to_string())
    }

    /// An id that was deserialized from damaged text names no object.
    pub(crate) fn raw(&self) -> git2::Oid {
        self.0.parse().unwrap_or(git2::Oid::ZERO_SHA1)
    }
}

/// The all-zero id, which names no object.
impl Default for Oid {
    fn default() -> Self {
        Oid("0".repeat(40))
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Where `HEAD` points.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// The branch's short name; `None` when detached.
    pub branch: Option<String>,
    /// `None` before the branch's first commit.
    pub commit: Option<Oid>,
}

/// What a tree holds at a path.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// An ordinary file.
    #[default]
    File,
    /// A file with its executable bit set.
    Executable,
    /// A symbolic link.
    Symlink,
    /// A submodule or nested repository, recorded by its commit.
    Gitlink,
}

impl Kind {
    pub(crate) fn mode(self) -> u32 {
        match self {
            Self::File => 0o100_644,
            Self::Executable => 0o100_755,
            Self::Symlink => 0o120_000,
            Self::Gitlink => 0o160_000,
        }
    }

    /// `None` for a folder, and for the zero that git prints for a missing side.
    pub(crate) fn from_mode(mode: u32) -> Option<Kind> {
        match mode & 0o170_000 {
            0o100_000 if mode & 0o100 != 0 => Some(Self::Executable),
            0o100_000 => Some(Self::File),
            0o120_000 => Some(Self::Symlink),
            0o160_000 => Some(Self::Gitlink),
            _ => None,
        }
    }

    pub(crate) fn is_regular(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }
}

/// One side of a [`Change`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    /// What it is.
    pub kind: Kind,
    /// Its content.
    pub oid: Oid,
}

/// A path that differs between two trees. A rename is a deletion and an addition.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Change {
    /// Relative to the project, starting with `../` outside it. A byte that is not UTF-8 appears
    /// as a private-use character, so the path can be handed back.
    pub path: String,
    /// What was there, unless the path is new.
    pub old: Option<Entry>,
    /// What is there now, unless the path was deleted.
    pub new: Option<Entry>,
}

impl Change {
    pub(crate) fn involves_gitlink(&self) -> bool {
        self.old.iter().chain(&self.new).any(|entry| entry.kind == Kind::Gitlink)
    }
}

/// A line that a change adds or removes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Line {
    /// Counted from 1: in the new file if added, in the old file if removed.
    pub number: usize,
    /// Without its line ending.
    pub text: String,
}

/// The content of a [`Change`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FileDiff {
    /// The path and its two sides.
    pub change: Change,
    /// Whether either side is not text. No git attribute has a say in this.
    pub binary: bool,
    /// A patch that `git apply` accepts, or a one-line notice for a binary or secret-like file.
    pub patch: String,
    /// Added lines. For a binary or UTF-16 file, its readable text, so that secrets are still seen.
    pub added: Vec<Line>,
    /// Removed lines.
    pub removed: Vec<Line>,
    /// Where the new side points, if it is a symbolic link.
    pub link_target: Option<String>,
}

/// A change, as the trees before and after it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Patch {
    /// The files that it was made on.
    pub base: Oid,
    /// The files that it led to.
    pub tree: Oid,
}

/// An implementer's work, frozen for the gates to judge. Paths are relative to the project.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Candidate {
    /// The snapshot with the work applied.
    pub tree: Oid,
    /// How `tree` differs from the snapshot.
    pub changes: Vec<Change>,
    /// Changed files that are secret-like, or ignored and watched. They never enter git's objects.
    pub private: Vec<String>,
    /// Changed files that are too large to be read, and so are not in `tree` either.
    pub oversized: Vec<String>,
    /// loopdex's own files that were edited.
    pub own_changes: Vec<String>,
    /// New nested repositories, and submodules that were changed.
    pub nested_repos: Vec<String>,
    /// New ignored files, other than a tool's, which the commit will lack.
    pub hidden: Vec<String>,
    /// Ignored files that were there before and were changed, and the folders of changed packages.
    pub ignored_edits: Vec<String>,
}
