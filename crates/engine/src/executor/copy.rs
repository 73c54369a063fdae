//! A throwaway copy of a tree, for planted faults and for agents that try things.
//!
//! It is a worktree of its own beside each job's, kept for its packages and build output. So nothing
//! that happens in it can reach a commit, a checkpoint or the user's files.

use std::time::{Duration, Instant};

use loopdex_git::{Oid, Repo};
use loopdex_verify::{CommandResult, Executor as _};

use super::{Executor, Leaks, Slot};
use crate::context::Context;
use crate::files::write_file;
use crate::halt::{Flow, Halt};
use crate::link::Link;
use crate::{Project, Result};

pub(super) const NAME: &str = "copy-";
/// Far above any attempt's, and dropped after each use.
const FIRST_CHECKPOINT: u64 = 4_000_000_000;
/// A probe that takes this much longer than three plain runs has made a test hang.
const PATIENCE: Duration = Duration::from_secs(5);

/// What the commands did on each tree, up to the one at which time ran out.
pub(crate) type Tried = Vec<Vec<CommandResult>>;

/// After a crash a copy may hold a planted fault, which recovery would take for somebody's work.
pub(crate) fn discard_copies(project: &Project, repo: &Repo) -> Result<()> {
    let folders = project.worktree_folders().into_iter().flat_map(std::fs::read_dir).flatten();
    for entry in folders.flatten() {
        let name = entry.file_name();
        let Some(job) = name.to_str().and_then(|name| name.strip_prefix(NAME)?.parse::<u8>().ok())
        else {
            continue;
        };
        if project.tools_of(&name.to_string_lossy())?.with_extension("in-use").exists() {
            // One that cannot be shown to be loopdex's is left for `clean` to name.
            let _ = repo.remove_worktree(&entry.path(), true);
            repo.drop_checkpoint(FIRST_CHECKPOINT + u64::from(job))?;
        }
    }
    Ok(())
}

impl Executor<'_> {
    /// Does something in a copy whose files equal `tree`. Evidence and costs are this attempt's.
    pub(crate) fn in_copy<T>(
        &mut self,
        tree: &Oid,
        work: impl FnOnce(&mut Executor) -> Flow<T>,
    ) -> Flow<T> {
        let (step, files_written) = (self.step, &mut self.files_written);
        Self::on_copy(self.context, self.link, self.slot, self.attempt, tree, |copy| {
            (copy.step, copy.files_written) = (step, *files_written);
            let result = work(copy);
            *files_written = copy.files_written;
            result
        })
    }

    /// The same without a look at the job's own workspace.
    pub(crate) fn on_copy<T>(
        context: &Context,
        link: &Link,
        owner: &mut Slot,
        attempt: Option<u64>,
        tree: &Oid,
        work: impl FnOnce(&mut Executor) -> Flow<T>,
    ) -> Flow<T> {
        let index = owner.index;
        let mut slot =
            owner.copy.take().map_or_else(|| Slot::copy(context, index).map(Box::new), Ok)?;
        let sign = context.project.tools_of(&format!("{NAME}{index}"))?.with_extension("in-use");
        write_file(&sign, "")?;
        let checkpoint = FIRST_CHECKPOINT + index as u64;
        let snapshot = slot.workspace.snapshot(checkpoint, false)?;
        let mut copy = Executor::on(context, link, &mut slot, attempt, snapshot);
        copy.is_copy = true;
        let result = copy.show(tree).map_err(Halt::from).and_then(|()| work(&mut copy));
        copy.roll_back()?;
        context.repo.drop_checkpoint(checkpoint)?;
        let _ = std::fs::remove_file(sign);
        owner.copy = Some(slot);
        result
    }

    /// Makes the copy if need be. A repository without a commit can have none.
    pub(crate) fn has_usable_copy(&mut self) -> bool {
        if self.slot.copy.is_none() {
            self.slot.copy = Slot::copy(self.context, self.slot.index).ok().map(Box::new);
        }
        self.slot.copy.is_some()
    }

    /// Runs commands that have passed on the files on each of the `planted` trees. `Err` inside: why
    /// a copy cannot stand in for the workspace.
    pub(crate) fn try_planted(
        &mut self,
        passed: &[CommandResult],
        planted: &[Oid],
    ) -> Flow<Result<Tried, String>> {
        let commands: Vec<_> = passed.iter().map(|result| result.outcome.command.clone()).collect();
        let tried = self.in_copy(&self.tree.clone(), |copy| {
            let leaks = Leaks { checkout: copy.context.repo.root(), workspace: copy.slot.workspace.root() };
            if let Some(why) = commands.iter().find_map(|command| leaks.in_text(command)) {
                return Ok(Err(format!("a verify command would test the checkout: {why}")));
            }
            copy.prepare()?;
            let plain = copy.run_here(&commands)?;
            if let Some(failed) = plain.iter().find(|result| !result.passed()) {
                let summary = failed.outcome.summary();
                return Ok(Err(format!("{summary} in a copy of the project; have `setup` or `worktree.copy` supply what it lacks")));
            }
            let slowest = passed.iter().chain(&plain).map(|result| result.outcome.elapsed).max();
            copy.run_planted(&commands, planted, slowest.unwrap_or_default() * 3 + PATIENCE).map(Ok)
        });
        self.check_cancelled()?;
        match tried {
            Err(halt @ Halt::Stop(_)) => Ok(Err(halt.into_error().to_string())),
            other => other,
        }
    }

    fn run_planted(&mut self, commands: &[String], planted: &[Oid], hang: Duration) -> Flow<Tried> {
        let (settings, started) = (self.context.settings, Instant::now());
        let hang = hang.min(settings.verify_timeout);
        let mut tried = Vec::new();
        for tree in planted {
            let left = settings.probe_time.saturating_sub(started.elapsed());
            if left.is_zero() {
                break;
            }
            self.time_limit = Some(left.min(hang));
            let results = self.run(tree, commands)?;
            let timed_out =
                |result: &CommandResult| result.outcome.result == loopdex_verify::Verdict::TimedOut;
            if left < hang && results.iter().any(timed_out) {
                break;
            }
            tried.push(results);
        }
        Ok(tried)
    }
}
