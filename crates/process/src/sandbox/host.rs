//! What the sandbox takes from the machine, and how it reads a path.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};

use super::known::MOVABLE;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

#[derive(Clone)]
pub(super) struct Host {
    pub(super) variables: BTreeMap<OsString, OsString>,
    pub(super) home: Option<PathBuf>,
    pub(super) temp: Vec<PathBuf>,
}

impl Host {
    pub(super) fn current() -> Self {
        Self {
            variables: std::env::vars_os().collect(),
            home: std::env::home_dir().filter(|home| home.is_absolute()),
            temp: ["/tmp", "/var/tmp", "/dev/shm"].map(PathBuf::from).into(),
        }
    }

    /// A machine on which nothing has been moved out of this home.
    pub(super) fn plain(home: &Path) -> Self {
        Self { variables: BTreeMap::new(), home: Some(home.into()), temp: Vec::new() }
    }

    pub(super) fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(OsStr::new(name))?.to_str()
    }

    pub(super) fn text_variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()))
    }

    pub(super) fn find(&self, program: &str) -> Option<PathBuf> {
        let path = self.variables.get(OsStr::new("PATH"));
        which::which_in_global(program, path).ok()?.find(|found| found.is_absolute())
    }

    /// The folders that a variable lists, as `PATH` does.
    pub(super) fn listed_in(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let listed =
            self.variables.get(OsStr::new(name)).into_iter().flat_map(std::env::split_paths);
        listed.filter(|path| path.is_absolute())
    }

    /// The full path of `~/…` or `$VARIABLE/…`, with its links as they are.
    pub(super) fn expand(&self, pattern: &str) -> Option<PathBuf> {
        let (first, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
        let base = match first.strip_prefix('$') {
            None if first.is_empty() => "/".into(),
            None => self.home.clone().filter(|_| first == "~")?,
            Some(name) => match self.listed_in(name).next() {
                Some(value) => value,
                None => self.expand(MOVABLE.iter().find(|(known, _)| *known == name)?.1)?,
            },
        };
        Some(join(&base, Path::new(rest)))
    }

    pub(super) fn existing(&self, patterns: &[&str]) -> BTreeSet<PathBuf> {
        patterns
            .iter()
            .filter_map(|pattern| self.expand(pattern))
            .filter(|path| path.exists())
            .collect()
    }

    /// Where in a command's own home it would look for what the user has at `path`.
    pub(super) fn twin(&self, path: &Path, own_home: &Path) -> Option<PathBuf> {
        let moved =
            MOVABLE.iter().filter_map(|(name, usual)| Some((self.listed_in(name).next()?, *usual)));
        let homes = self.home.iter().flat_map(|home| [(home.clone(), "~"), (real(home), "~")]);
        let (_, rest, usual) = moved
            .chain(homes)
            .filter_map(|(base, usual)| {
                Some((base.iter().count(), path.strip_prefix(&base).ok()?, usual))
            })
            .max_by_key(|(depth, ..)| *depth)?;
        Some(join(&Self::plain(own_home).expand(usual)?, rest))
            .filter(|twin| twin.starts_with(own_home))
    }

    /// The existing paths that a text names in full or from the home folder.
    pub(super) fn named_in(&self, text: &str) -> Vec<PathBuf> {
        let text = text.replace("${HOME}", "~").replace("$HOME", "~");
        let words =
            text.split(|letter: char| !letter.is_alphanumeric() && !"~/._-+@".contains(letter));
        let paths = words.filter(|word| word.len() > 2).filter_map(|word| self.expand(word));
        paths.filter(|path| path.exists()).collect()
    }
}

/// A failure shows later, as the refused write of the command that needs the folder.
pub(super) fn create_folder(path: &Path) {
    let _ = DirBuilder::new().recursive(true).mode(0o700).create(path);
}

pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Resolves links as far as the path exists.
pub(super) fn real(path: &Path) -> PathBuf {
    let resolve =
        |above: &Path| Some(join(&above.canonicalize().ok()?, path.strip_prefix(above).ok()?));
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.into())
}

/// The links that are followed on the way to a path, each by the real folder that it is in.
pub(super) fn links_on_the_way(path: &Path) -> Vec<PathBuf> {
    let (mut links, mut path) = (Vec::new(), path.to_owned());
    while links.len() < MOST_LINKS
        && let Some(link) = path.ancestors().filter(|above| above.is_symlink()).last()
        && let (Ok(target), Ok(rest), Some(folder)) =
            (link.read_link(), path.strip_prefix(link), link.parent())
    {
        let next = join(&join(folder, &target), rest);
        links.push(link.to_owned());
        path = next;
    }
    links
}

/// Joins and removes `.` and `..`, without looking at the disk.
pub(super) fn join(base: &Path, path: &Path) -> PathBuf {
    path.components().fold(base.into(), |mut joined: PathBuf, part| {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(joined.pop()),
            _ => joined.push(part),
        }
        joined
    })
}
