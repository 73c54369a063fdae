//! Where a path in a command points, judged from its text alone.

use std::fmt;

/// What a path starts from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Root {
    #[default]
    Project,
    Home,
    System,
    /// A variable or a command's output.
    Unknown,
}

/// A path without `.`, and with `..` only at its start.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) root: Root,
    path: String,
}

impl Place {
    /// Where `path` points from this folder.
    pub(crate) fn join(&self, path: &str) -> Self {
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        let (root, base, rest) = match first {
            "" if !path.is_empty() => (Root::System, "", rest),
            "$HOME" => (Root::Home, "", rest),
            "$PWD" => (Root::Project, "", rest),
            _ if first.is_empty() || first.starts_with('$') => (Root::Unknown, "", rest),
            _ => (self.root, self.path.as_str(), path),
        };
        let mut parts = Vec::new();
        for part in base.split('/').chain(rest.split('/')) {
            match part {
                "" | "." => {}
                ".." if root == Root::System || parts.last().is_some_and(|last| *last != "..") => {
                    parts.pop();
                }
                _ => parts.push(part),
            }
        }
        Self { root, path: parts.join("/") }
    }

    pub(crate) fn parts(&self) -> Vec<&str> {
        self.path.split('/').filter(|part| !part.is_empty()).collect()
    }

    /// The path within the project, if it is certainly one.
    pub(crate) fn in_project(&self) -> Option<&str> {
        let is_known = self.root == Root::Project && !self.path.contains('$');
        (is_known && self.parts().first() != Some(&"..")).then_some(&self.path)
    }

    pub(super) fn len(&self) -> usize {
        self.path.len()
    }
}

/// A spelling that [`Place::join`] reads back from any folder.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let root = match self.root {
            Root::Project => "$PWD",
            Root::Home => "$HOME",
            Root::System => "",
            Root::Unknown => super::UNKNOWN,
        };
        let slash = if self.path.is_empty() && self.root != Root::System { "" } else { "/" };
        write!(f, "{root}{slash}{}", self.path)
    }
}
