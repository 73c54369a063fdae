//! Sorts the checkout's ignored files by what a workspace is to do about each.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use loopdex_toolchain::{Made, folder_kind, is_known_output, is_litter_file};

use super::area::Reason;
use super::ignored::{Copied, MOST_BYTES, MOST_FILES};
use super::inventory::Item;
use crate::made_by_tools::{Sources, ToolFolders};
use crate::site::Site;
use crate::{Change, Error, Repo, Result, disk, path};

/// An ignored file or folder, which is copied whole or not at all.
#[derive(Default)]
pub(super) struct Unit {
    pub(super) top: String,
    pub(super) items: Vec<(String, Item)>,
    pub(super) bytes: u64,
}

#[derive(Default)]
pub(super) struct Survey {
    pub(super) units: Vec<Unit>,
    /// The files that the settings name.
    pub(super) asked_for: Copied,
    pub(super) packages: BTreeSet<String>,
    pub(super) virtualenvs: BTreeSet<String>,
    pub(super) caches: BTreeSet<String>,
    pub(super) left_out: BTreeSet<(Reason, String)>,
    /// Where the submodules keep their objects, and those of their own submodules.
    pub(super) submodule_objects: Vec<PathBuf>,
}

impl Survey {
    pub(super) fn of(repo: &Repo, tracked: &[Change], patterns: &[String]) -> Result<Survey> {
        let (checkout, mut survey) = (repo.site(), Survey::default());
        let folders: HashSet<_> =
            tracked.iter().flat_map(|file| path::parents(&file.path)).collect();
        let mut tools = ToolFolders::new(&checkout.root, |folder| folders.contains(folder));
        let sources = Sources::among(tracked.iter().map(|file| file.path.as_str()));

        let submodules = tracked.iter().filter(|file| file.involves_gitlink());
        let submodules = submodules
            .filter_map(|file| Some((&*file.path, Site::at(&checkout.file(&file.path))?)));
        for (prefix, site) in [("", checkout.clone())].into_iter().chain(submodules) {
            let folders = ["objects", "modules"].map(|name| site.common_dir.join(name));
            survey
                .submodule_objects
                .extend(folders.into_iter().filter(|folder| !prefix.is_empty() && folder.is_dir()));
            for line in site.status(&["--ignored=matching", "--ignore-submodules=all"])? {
                let top = path::join(prefix, &line.path);
                match tools.around(&top) {
                    Some((folder, made)) => survey.note(folder, made),
                    None if line.ignored => survey.walk(repo, top, &sources),
                    None => {}
                }
            }
        }
        for path in asked_for(repo, patterns)? {
            let is_installed =
                matches!(tools.around(&path), Some((_, Made::Packages | Made::Virtualenv)));
            if let Some(found) = disk::lstat(&checkout.file(&path))
                && !(is_installed || found.is_dir() || repo.is_own(&path))
            {
                survey.left_out.retain(|(_, top)| !path::is_within(&path, top));
                survey.asked_for.insert(path, Item::file(&found));
            }
        }
        let is_asked_for = |(path, _): &(String, Item)| survey.asked_for.contains_key(path);
        survey.units.retain(|unit| {
            let mut files = unit.items.iter().filter(|(_, item)| item.is_file()).peekable();
            files.peek().is_none() || !files.all(is_asked_for)
        });
        Ok(survey)
    }

    fn note(&mut self, folder: &str, made: Made) {
        match made {
            Made::Packages => self.packages.insert(folder.to_owned()),
            Made::Virtualenv => self.virtualenvs.insert(folder.to_owned()),
            Made::Cache => folder.ends_with("target") && self.caches.insert(folder.to_owned()),
            Made::Output | Made::Litter => false,
        };
    }

    fn walk(&mut self, repo: &Repo, top: String, sources: &Sources) {
        let mut entries = disk::walk(&repo.site().file(&top));
        let mut unit = Unit { top, ..Unit::default() };
        let inside = |file: &Path| path::from_os(file.strip_prefix(repo.root()).unwrap_or(file));
        while let Some(entry) = entries.next().filter(|_| unit.items.len() <= MOST_FILES) {
            let Ok(entry) = entry else {
                self.left_out.insert((Reason::Unreadable, unit.top.clone()));
                continue;
            };
            let (location, Ok(found)) = (entry.path(), entry.metadata()) else { continue };
            let path = inside(location);
            let is_compiled = || sources.compile_to(&path, &unit.top);
            // A `.git` leads to somebody's history, and a linked worktree is a second copy of the code.
            let is_repository = location.ends_with(".git") || location.join(".git").is_file();
            if let Some(made) = location.is_dir().then(|| folder_kind(location)).flatten() {
                self.note(&path, made);
            } else if is_known_output(location) || found.is_file() && is_compiled() {
                let shown = if found.is_dir() { path } else { unit.top.clone() };
                self.left_out.insert((Reason::BuildOutput, shown));
            } else if is_repository || repo.is_own(&path) || is_litter_file(&path) {
            } else if found.is_dir() {
                unit.items.push((path, Item::FOLDER));
                continue;
            } else if found.len() > MOST_BYTES / 2 {
                let items = vec![(path.clone(), Item::file(&found))];
                self.units.push(Unit { top: path, items, bytes: found.len() });
            // SQLite's `-shm` file describes the memory of whoever has the original open.
            } else if (found.is_file() || found.is_symlink()) && !path.ends_with("-shm") {
                unit.bytes += found.len();
                unit.items.push((path, Item::file(&found)));
            }
            if found.is_dir() {
                entries.skip_current_dir();
            }
        }
        self.units.extend(Some(unit).filter(|unit| !unit.items.is_empty()));
    }
}

/// The checkout's untracked files that match these globs.
fn asked_for(repo: &Repo, patterns: &[String]) -> Result<Vec<String>> {
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let mut git = repo.site().git().args(["ls-files", "--others", "-z", "--"]);
    for pattern in patterns {
        let rooted = path::from_project(repo.prefix(), pattern).filter(|rooted| !rooted.is_empty());
        let rooted = rooted.ok_or_else(|| {
            Error::refused(
                format!("`worktree.copy` has {pattern:?}"),
                "name files or folders inside the repository",
            )
        })?;
        git = git.name(&format!(":(glob){rooted}")).name(&format!(":(glob){rooted}/**"));
    }
    Ok(path::from_list(&git.bytes()?).collect())
}
