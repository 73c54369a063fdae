//! Keeps two sets of a workspace's caches, one for commands and one for agents. Both stay warm, and
//! no command passes on what an agent built or patched there.
//!
//! The sets change places by renaming, so a cache has the same path for both.

use std::fs;
use std::path::{Path, PathBuf};

use super::Workspace;
use crate::error::Doing;
use crate::{Result, disk, path};

/// In the state folder. A cache is here while an agent has its place.
const OF_COMMANDS: &str = "caches-of-commands";
const OF_AGENTS: &str = "caches-of-agents";

impl Workspace {
    /// Holds the caches that a variable moves out of the working tree.
    pub fn caches_beside(&self) -> PathBuf {
        self.tools.join("caches")
    }

    fn caches(&self) -> Vec<PathBuf> {
        let sealed = self.record.inventory.sealed();
        let inside = sealed.filter(|path| path::split(path).1 != ".git" && self.site.reaches(path));
        inside.map(|path| self.site.file(&path)).chain([self.caches_beside()]).collect()
    }

    /// Where a cache waits its turn: the commands' one, and the agents' one.
    fn shelves(&self, cache: &Path) -> [PathBuf; 2] {
        [OF_COMMANDS, OF_AGENTS].map(|set| self.state.join(set).join(disk::short_name(cache)))
    }

    /// The first agent starts with a copy of what commands have built.
    pub(super) fn bring_agents_caches(&self) -> Result<()> {
        for cache in self.caches().into_iter().filter(|cache| disk::is_folder(cache)) {
            let [of_commands, of_agents] = self.shelves(&cache);
            shift(&cache, &of_commands)?;
            if disk::is_folder(&of_agents) {
                shift(&of_agents, &cache)?;
            } else if disk::copy_all(&of_commands, &cache).is_err() {
                // As on a full disk. Half a cache could mislead a build, and none only slows it.
                disk::remove(&cache)?;
            }
        }
        Ok(())
    }

    /// It can be cut short anywhere, and done again.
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
