//! How long checkpoints and evidence are kept.

use std::fs;
use std::time::{Duration, SystemTime};

use loopdex_git::Repo;
use loopdex_journal::{History, Outcome};

use super::Project;
use crate::Result;

impl Project {
    pub(crate) fn has_expired(&self, made: SystemTime) -> bool {
        let life = Duration::from_secs(u64::from(self.settings().checkpoint_days) * 24 * 60 * 60);
        made.elapsed().is_ok_and(|age| age >= life)
    }
}

/// At the start of a run. Work that is waiting to land is spared.
pub(crate) fn expire_checkpoints(project: &Project, repo: &Repo, history: &History) -> Result<()> {
    for checkpoint in repo.checkpoints()? {
        let is_spared = checkpoint.permanent || waits_to_land(history, checkpoint.number);
        if !is_spared && project.has_expired(checkpoint.time) {
            drop_checkpoint(project, repo, checkpoint.number)?;
        }
    }
    Ok(())
}

/// Whether a later attempt will take over this one's work.
pub(crate) fn waits_to_land(history: &History, number: u64) -> bool {
    history.attempt(number).is_some_and(|attempt| {
        let has_work = matches!(
            attempt.outcome,
            Some(Outcome::Held { .. } | Outcome::Interrupted { kept: Some(_), .. })
        );
        has_work && history.kept(&attempt.start.task, &attempt.start.hash).is_some()
    })
}

pub(crate) fn drop_checkpoint(project: &Project, repo: &Repo, number: u64) -> Result<()> {
    let _ = fs::remove_dir_all(project.layout().saved_edits(number));
    Ok(repo.drop_checkpoint(number)?)
}
