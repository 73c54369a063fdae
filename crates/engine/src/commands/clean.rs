//! `clean`: prunes expired checkpoints, old evidence and workspaces.

use std::collections::HashSet;
use std::fs;

use loopdex_backlog::Status;
use loopdex_git::{Area, Repo};

use crate::project::checkpoints::waits_to_land;
use crate::project::places::Tenure;
use crate::records::Records;
use crate::{Error, Project, Result};

/// What `clean` did, in sentences.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cleaned {
    /// What is gone.
    pub removed: Vec<String>,
    /// What stays, and why.
    pub kept: Vec<String>,
}

impl Project {
    /// With `force`, also removes worktrees with unsaved work, and every expired checkpoint.
    pub fn clean(&self, force: bool) -> Result<Cleaned> {
        let (mut cleaned, notes) =
            self.taking_over(|repo, records| self.prune(repo, records, force))?;
        cleaned.kept.extend(notes);
        Ok(cleaned)
    }

    fn prune(&self, repo: &Repo, records: &mut Records, force: bool) -> Result<Cleaned> {
        records.load_backlog(true)?;
        let mut cleaned = Cleaned::default();
        let (board, history) = (records.board(), records.history());
        let blocked = board.with(Status::Blocked).flat_map(|task| history.attempts_at(&task.id));
        let needed: HashSet<u64> = blocked.map(|attempt| attempt.number()).collect();

        for checkpoint in repo.checkpoints()?.iter().filter(|saved| self.has_expired(saved.time)) {
            let name = format!("checkpoint loop-{}", checkpoint.number);
            if checkpoint.permanent && !force {
                cleaned
                    .kept
                    .push(format!("{name}: crash recovery made it, so it may hold your own edits"));
            } else if waits_to_land(history, checkpoint.number) && !force {
                cleaned.kept.push(format!("{name}: its work waits to land"));
            } else {
                repo.drop_checkpoint(checkpoint.number)?;
                cleaned.removed.push(name);
            }
        }
        let mut evidence = self.layout().evidence_entries();
        evidence.sort();
        for (number, path) in evidence {
            let Ok(found) = path.symlink_metadata() else { continue };
            if !found.modified().is_ok_and(|time| self.has_expired(time)) {
                continue;
            }
            if needed.contains(&number) {
                cleaned.kept.push(format!("{}: its task is still blocked", self.relative(&path)));
                continue;
            }
            let removed =
                if found.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
            removed.map_err(Error::io("remove", &path))?;
            cleaned.removed.push(self.relative(&path));
        }
        self.remove_working_trees(repo, force, &mut cleaned)?;
        Ok(cleaned)
    }

    fn remove_working_trees(&self, repo: &Repo, force: bool, cleaned: &mut Cleaned) -> Result<()> {
        for tenure in [Tenure::Kept, Tenure::Scratch, Tenure::Check] {
            let folder = self.workspaces(repo, tenure)?;
            cleaned.removed.extend(Area::remove(&folder)?.then(|| self.relative(&folder)));
        }
        for worktree in repo.worktrees()? {
            let name = self.relative(&worktree.path);
            if worktree.unsaved && !force {
                cleaned.kept.push(format!("{name}: it holds unsaved work, so it needs `--force`"));
            } else {
                repo.remove_worktree(&worktree.path)?;
                cleaned.removed.push(name);
            }
        }
        if !self.has_uncommitted_work() {
            let _ = fs::remove_file(self.uncommitted_work());
        }
        // What earlier releases installed for their worktrees.
        let _ = self.data_folder().map(|folder| fs::remove_dir_all(folder.join("tools")));
        match repo.released_copies() {
            Some((folder, true)) if !force => cleaned.kept.push(format!(
                "{}: it may hold your files as they were before a crash, so it needs `--force`",
                self.relative(&folder)
            )),
            Some((folder, _)) => {
                repo.remove_released_copies()?;
                cleaned.removed.push(self.relative(&folder));
            }
            None => {}
        }
        Ok(())
    }
}
