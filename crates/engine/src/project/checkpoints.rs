//! What goes into a checkpoint, and how long checkpoints and evidence are kept.

use std::time::{Duration, SystemTime};

use loopdex_git::{Candidate, Repo, Snapshot, Workspace};
use loopdex_journal::{History, Outcome};

use super::Project;
use crate::Result;

impl Project {
    pub(crate) fn has_expired(&self, made: SystemTime) -> bool {
        let life = Duration::from_secs(u64::from(self.settings().checkpoint_days) * 24 * 60 * 60);
        made.elapsed().is_ok_and(|age| age >= life)
    }
}

/// Saves the candidate that is in a workspace. Its files that hold a credential stay out of the ref.
pub(crate) fn save_checkpoint(
    project: &Project,
    repo: &Repo,
    workspace: &Workspace,
    snapshot: &Snapshot,
    candidate: &Candidate,
) -> Result<()> {
    let objection = loopdex_guard::new_credentials(
        &repo.diff(&candidate.changes)?,
        &project.settings().allow_secret_paths,
        project.secrets(),
        &|text| repo.contains_text(&snapshot.tree, text).unwrap_or(false),
    );
    let withheld = objection.map(|objection| objection.paths).unwrap_or_default();
    Ok(workspace.save_checkpoint(snapshot, candidate, &withheld)?)
}

/// At the start of a run. Work that is waiting to land is spared.
pub(crate) fn expire_checkpoints(project: &Project, repo: &Repo, history: &History) -> Result<()> {
    for checkpoint in repo.checkpoints()? {
        let is_spared = checkpoint.permanent || waits_to_land(history, checkpoint.number);
        if !is_spared && project.has_expired(checkpoint.time) {
            repo.drop_checkpoint(checkpoint.number)?;
        }
    }
    Ok(())
}

/// Whether this attempt's work waits for a person, or for a later attempt to take it over.
pub(crate) fn waits_to_land(history: &History, number: u64) -> bool {
    history.attempt(number).is_some_and(|attempt| {
        let task = &attempt.start.task;
        let is_kept = history.kept(task, &attempt.start.hash).is_some();
        match attempt.outcome {
            Some(Outcome::Held { .. } | Outcome::Interrupted { kept: Some(_), .. }) => is_kept,
            Some(Outcome::Parked { .. }) => {
                history.block(task).is_some_and(|block| block.attempt == Some(number))
                    || history.carries_work_of(task)
            }
            _ => false,
        }
    })
}
