//! A verify command whose program is not installed is the machine's fault, and not the task's.

use loopdex_guard::declares_dependencies;
use loopdex_journal::Step;
use loopdex_verify::CommandResult;

use super::attempt::Attempt;
use crate::halt::{Flow, Halt, Rejection};

/// A verify command, and the program that it lacked before any change.
pub(super) struct Missing {
    command: String,
    program: String,
}

impl Attempt<'_> {
    /// Holds the task back at once if another has tried and shown that the program does not come.
    pub(super) fn missing_programs(&self, baseline: &[CommandResult]) -> Flow<Vec<Missing>> {
        let may_add_it = self.given.task.files.iter().any(|entry| declares_dependencies(entry));
        let missing = baseline.iter().filter(|_| !may_add_it).filter_map(|result| {
            let program = result.outcome.missing_program()?.to_owned();
            Some(Missing { command: result.outcome.command.clone(), program })
        });
        let missing: Vec<_> = missing.collect();
        match missing.iter().find(|missing| self.executor.link.is_missing(&missing.program)) {
            Some(known) => Err(known.halt()),
            None => Ok(missing),
        }
    }

    /// Work that changed no manifest cannot be blamed for a program that is still not there.
    pub(super) fn hold_if_still_missing(&self, missing: &[Missing], rejection: &Rejection) -> Flow {
        let failed = rejection.commands.iter().filter(|_| rejection.failure.step == Step::Verify);
        let lacks = |missing: &&Missing| {
            let complaint = format!("{}: ", missing.program);
            failed.clone().any(|report| {
                report.command == missing.command
                    && report.output.lines().any(|line| line.contains(&complaint))
            })
        };
        let Some(missing) = missing.iter().find(lacks) else { return Ok(()) };
        let changes =
            self.context.repo.changes(&self.executor.snapshot.tree, &self.executor.tree())?;
        let is_try = |path: &str| {
            declares_dependencies(path) || path.rsplit('/').next() == Some(&missing.program)
        };
        if changes.iter().any(|change| is_try(&change.path)) {
            return Ok(());
        }
        self.executor.link.report_missing(&missing.program);
        Err(missing.halt())
    }
}

impl Missing {
    fn halt(&self) -> Halt {
        Halt::Held(format!(
            "`{}` is not installed, and the verify command needs it; install it, or have `setup` do so, and run again",
            self.program
        ))
    }
}
