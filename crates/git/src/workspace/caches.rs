//! Keeps two sets of a workspace's caches, one for commands and one for agents. Both stay warm, and
//! no command passes on what an agent built or patched there.
//!
//! The sets change places by renaming, so a cache has the same path for both.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Workspace;
use crate::error::Doing;
use crate::{Result, disk, path};

/// The folder, inside the state folder, where the commands' caches wait while an agent runs.
const OF_COMMANDS: &str = "caches-of-commands";
const OF_AGENTS: &str = "caches-of-agents";
const MARK: &str = "home-marked";

impl Workspace {
    /// Holds the caches that a variable moves out of the working tree.
    pub fn caches_beside(&self) -> PathBuf {
        self.tools.join("caches")
    }

    /// Stands in for the user's home folder, and so holds what package managers download.
    pub fn home(&self) -> PathBuf {
        self.tools.join("home")
    }

    /// From now on, what is written in the home goes again at the next [sweep](Self::sweep_home).
    pub fn mark_home(&self) -> Result<()> {
        disk::write(&self.state.join(MARK), b"", 0o600)?;
        self.await_tick()
    }

    /// Deletes what has been written in the home since it was marked, if it was.
    pub fn sweep_home(&self) -> Result<()> {
        // Each new link to a file changes its `ctime`.
        let changed = |found: &fs::Metadata| match found.is_dir() || found.nlink() == 1 {
            true => (found.ctime(), found.ctime_nsec()),
            false => (found.mtime(), found.mtime_nsec()),
        };
        let Some(marked) = disk::lstat(&self.state.join(MARK)).as_ref().map(changed) else {
            return Ok(());
        };
        let entries =
            WalkDir::new(self.home()).follow_root_links(false).min_depth(1).contents_first(true);
        for entry in entries
            .into_iter()
            .flatten()
            .filter(|entry| entry.metadata().is_ok_and(|found| changed(&found) > marked))
        {
            // A folder with anything older in it stays.
            let _ = if entry.file_type().is_dir() {
                fs::remove_dir(entry.path())
            } else {
                fs::remove_file(entry.path())
            };
        }
        disk::remove(&self.state.join(MARK))
    }

    /// Makes the next agent start from the commands' home again, with what `setup` has fetched.
    pub(super) fn drop_agents_home(&self) -> Result<()> {
        let [_, of_agents] = self.shelves(&self.home());
        disk::remove(&of_agents)
    }

    fn caches(&self) -> Vec<PathBuf> {
        let sealed = self.record.inventory.sealed();
        let inside = sealed.filter(|path| path::split(path).1 != ".git" && self.site.reaches(path));
        inside
            .map(|path| self.site.file(&path))
            .chain([self.caches_beside(), self.home()])
            .collect()
    }

    /// Where a cache waits its turn: the commands' one, and the agents' one.
    fn shelves(&self, cache: &Path) -> [PathBuf; 2] {
        [OF_COMMANDS, OF_AGENTS].map(|set| self.state.join(set).join(disk::short_name(cache)))
    }

    /// Swaps in the agents' caches. The first agent starts with a copy of the commands' caches.
    pub(super) fn bring_agents_caches(&self) -> Result<()> {
        disk::make_private_folder(&self.home())?;
        for cache in self.caches().into_iter().filter(|cache| disk::is_folder(cache)) {
            let [of_commands, of_agents] = self.shelves(&cache);
            shift(&cache, &of_commands)?;
            if disk::is_folder(&of_agents) {
                shift(&of_agents, &cache)?;
            } else if disk::copy_all(&of_commands, &cache).is_err() {
                // The copy failed, as on a full disk. Half a cache could mislead a build.
                disk::remove(&cache)?;
            }
        }
        Ok(())
    }

    /// Swaps the commands' caches back in. It is safe to repeat after an interruption.
    pub(super) fn bring_commands_caches(&self) -> Result<()> {
        let waiting = self.state.join(OF_COMMANDS);
        if !disk::is_folder(&waiting) {
            return Ok(());
        }
        for cache in self.caches() {
            let [of_commands, of_agents] = self.shelves(&cache);
            if disk::is_folder(&of_commands) && disk::is_folder(&cache) {
                disk::remove(&of_agents)?;
                shift(&cache, &of_agents)?;
            } else if disk::is_folder(&of_commands) && cache.starts_with(&self.tools) {
                disk::remove(&cache)?;
            }
            if disk::is_folder(&of_commands) && disk::lstat(&cache).is_none() {
                shift(&of_commands, &cache)?;
            }
        }
        disk::remove(&waiting)
    }
}

fn shift(from: &Path, to: &Path) -> Result<()> {
    disk::make_parent(to)?;
    disk::grant(from, 0o700);
    fs::rename(from, to).doing("move", from)
}
