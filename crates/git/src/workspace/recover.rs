//! Finishes or rolls back what a dead run left.

use std::path::Path;

use super::attempt::{Attempt, Record};
use super::land::Landing;
use super::place::{self, ATTEMPT, CHECKOUT, LANDING, NO_ATTEMPT, Place};
use super::worktree::Claim;
use crate::{Options, Recovered, Repo, Result, RolledBack, disk};

/// Ends every attempt that a dead run left, in any workspace: one whose commit reached the branch
/// is finished, and any other is rolled back into a checkpoint that does not expire.
///
/// Call it under the run's lock, before anything else. If it is cut short, call it again.
pub fn recover(repo: &Repo, options: Options) -> Result<Vec<Recovered>> {
    let mut recovered = Vec::new();
    for folder in disk::children(&place::folders(repo)) {
        recovered.extend(recover_workspace(repo, &folder, options.clone())?);
    }
    recovered.sort_by_key(|recovered| recovered.attempt);
    Ok(recovered)
}

fn recover_workspace(repo: &Repo, folder: &Path, options: Options) -> Result<Option<Recovered>> {
    let record: Option<Record> = disk::load(&folder.join(ATTEMPT))?;
    let landing: Option<Landing> = disk::load(&folder.join(LANDING))?;
    let number = match (&record, &landing) {
        (Some(record), _) => record.number,
        (None, Some(landing)) => landing.attempt,
        (None, None) => return Ok(None),
    };

    let died_at = options.died_at;
    let is_checkout = folder.ends_with(CHECKOUT);
    let site =
        if is_checkout { None } else { Claim::read(folder)?.and_then(|claim| claim.site(repo)) };
    let is_there = is_checkout || site.is_some();
    let place = match site {
        Some(site) => Place::worktree(
            repo,
            site,
            folder,
            record.as_ref().and_then(|record| record.branch.clone()),
            options,
        )?,
        None => Place::checkout(repo, options)?.with_folder(folder),
    };
    let watch = record.as_ref().map(|_| repo.resume_watch(died_at)).transpose()?;
    if watch.is_some() {
        place.local_guard(|guard| guard.load(died_at))?;
        place.undo_tampering()?;
    }
    if place.is_managed() {
        // Only the run's own processes work in a managed worktree, and they are gone.
        let files = disk::children(&place.site.git_dir).into_iter();
        files
            .filter(|file| file.extension().is_some_and(|extension| extension == "lock"))
            .try_for_each(|lock| disk::remove(&lock))?;
    }
    place.index().remove_dead_lock()?;
    place.checkout_index().remove_dead_lock()?;
    repo.remove_checkpoint_locks(number)?;
    landing.iter().try_for_each(|landing| place.remove_dead_ref_lock(landing))?;

    let landed = place.conclude_landing()?;
    let mut rolled_back = RolledBack::default();
    // A managed worktree goes back even after a landing; its next snapshot brings it to the tip.
    if let Some((record, watch)) =
        record.zip(watch).filter(|_| is_there && !(is_checkout && landed.is_some()))
    {
        let undone = Attempt::adopt(&place, record, watch)?.roll_back(&place)?;
        if landed.is_none() {
            rolled_back = undone;
        }
    }
    let store = repo.undone();
    let note = |file| format!("A change to {file} was undone; it is saved in {}.", store.display());
    rolled_back.notes.extend(place.take_undone().into_iter().map(note));
    place.forget_attempt()?;
    // Work outside any attempt is news only if files went back.
    let is_news = number != NO_ATTEMPT || rolled_back != RolledBack::default();
    Ok(is_news.then_some(Recovered { attempt: number, landed, rolled_back }))
}
