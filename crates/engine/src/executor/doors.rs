//! Finds out by experiment whether commands fail because the sandbox keeps something from them.
//!
//! Each such thing is a "door". Ordinary files are opened together, since that is quick and they
//! can only be read. A secret or a socket lets a command act in the user's name, so those are
//! opened one at a time.

use std::time::{Duration, Instant};

use loopdex_process::{Door, Kind};
use loopdex_verify::CommandResult;

use super::{Executor, Terms};
use crate::halt::{Flow, Halt};
use crate::link::Fact;

/// The search gives up past this many doors, since a longer list would not help the user.
const MOST_DOORS: usize = 4;
/// After so long, no further secret is tried, and a folder is named whole.
const PATIENCE: Duration = Duration::from_secs(5 * 60);
const DEEPEST: usize = 3;

/// The variables of one service, such as a key and its id, make one login.
fn is_same_login(one: &Door, other: &Door) -> bool {
    match (one, other) {
        (Door::Variable(one), Door::Variable(other)) => {
            one.split('_').next() == other.split('_').next()
        }
        _ => false,
    }
}

impl Executor<'_> {
    /// A sentence for each door that failing commands need. Their writes stay confined throughout.
    pub(crate) fn explain_by_doors(&mut self, results: &[CommandResult]) -> Flow<Vec<String>> {
        let Some(failed) = results.iter().position(|result| !result.passed()) else {
            return Ok(Vec::new());
        };
        let commands: Vec<_> =
            results[..=failed].iter().map(|result| result.outcome.command.clone()).collect();
        let (sandbox, started) = (self.context.tools.sandbox(), Instant::now());
        let (logins, files) = sandbox.doors(&self.access(Kind::Verify));
        let mut needed = Vec::new();
        for login in [&[][..]].into_iter().chain(logins.chunk_by(is_same_login)) {
            let doors = [login, &files].concat();
            if !doors.is_empty()
                && started.elapsed() < PATIENCE
                && self.passes_with(&commands, doors.clone())?
            {
                needed = self.fewest(&commands, &[], doors)?;
                break;
            }
        }
        for index in (0..needed.len()).flat_map(|index| [index; DEEPEST]) {
            let (mut others, parts) = (needed.clone(), needed[index].parts());
            others.remove(index);
            if !parts.is_empty()
                && started.elapsed() < PATIENCE
                && let [only] = &self.fewest(&commands, &others, parts)?[..]
            {
                needed[index] = only.clone();
            }
        }
        let say = |door: &Door| {
            let (command, setting) = (&commands[failed], door.setting());
            format!(
                "`{command}` needs {door}, which is kept from commands; to allow it, add `{setting}` to loopdex.yaml"
            )
        };
        Ok(needed.iter().map(say).collect())
    }

    /// Those of `doors` without which the commands fail, found one at a time by halving. None if
    /// they are too many, or if the commands pass and fail by chance.
    fn fewest(
        &mut self,
        commands: &[String],
        open: &[Door],
        mut doors: Vec<Door>,
    ) -> Flow<Vec<Door>> {
        let mut needed = Vec::new();
        while !self.passes_with(commands, [open, &needed].concat())? {
            if doors.is_empty() || needed.len() == MOST_DOORS {
                return Ok(Vec::new());
            }
            let mut too_few = 0;
            while too_few + 1 < doors.len() {
                let half = too_few.midpoint(doors.len());
                if self.passes_with(commands, [open, &needed, &doors[..half]].concat())? {
                    doors.truncate(half);
                } else {
                    too_few = half;
                }
            }
            needed.extend(doors.pop());
        }
        Ok(needed)
    }

    /// Nothing is kept of what the commands print or write, since they may have read a secret.
    fn passes_with(&mut self, commands: &[String], opened: Vec<Door>) -> Flow<bool> {
        self.show(&self.tree())?;
        self.slot.workspace.mark_home()?;
        let terms = Terms { opened, is_unrecorded: true, ..Terms::default() };
        let results = self.on_terms(terms, |executor| executor.run_here(commands));
        self.slot.workspace.sweep_home()?;
        Ok(results?.iter().all(CommandResult::passed))
    }

    /// Stops the run if a check fails because the sandbox keeps something from it. Preflight skips
    /// a check that the task also verifies with, so this covers such a check, once a run.
    pub(crate) fn require_no_door_in(&mut self, baseline: &[CommandResult]) -> Flow {
        let context = self.context;
        let failed = baseline.iter().find(|result| !result.passed());
        if !failed.is_some_and(|failed| context.settings.checks.contains(&failed.outcome.command))
            || context.options.allow_red_checks
            || !self.link.learn(Fact::Tried("doors"))
        {
            return Ok(());
        }
        let causes = self.explain_by_doors(baseline)?;
        if causes.is_empty() { Ok(()) } else { Err(Halt::error(causes.join("\n"))) }
    }
}
