//! Tells a fault of the machine from a fault of the work: a program that is not installed, a
//! service that is down, or too short a time limit. It is named, and counts against nobody.

use loopdex_journal::Step;
use loopdex_toolchain::declares_dependencies;
use loopdex_verify::{CommandResult, Executor as _, Obstacle};

use super::attempt::Attempt;
use crate::halt::{Flow, Halt, Rejection};
use crate::link::Fact;

impl Attempt<'_> {
    /// Holds the task back if its baseline meets an obstacle that an earlier attempt did not clear.
    pub(super) fn look_for_obstacles(&self, baseline: &[CommandResult]) -> Flow {
        for outcome in baseline.iter().map(|result| &result.outcome) {
            match outcome.obstacle() {
                Some(Obstacle::Missing(_)) if self.may_add_program() => {}
                Some(obstacle) if self.executor.link.knows(Fact::Obstacle(obstacle.clone())) => {
                    return Err(held_by(&obstacle));
                }
                // The task may be the one that mends a hang, so it is tried.
                Some(Obstacle::TooSlow(_)) => self.executor.note(format!(
                    "{} before any change; unless this task is to mend that, raise `verify_timeout` in loopdex.yaml",
                    outcome.summary()
                ))?,
                _ => {}
            }
        }
        Ok(())
    }

    fn may_add_program(&self) -> bool {
        self.given.task.files.iter().any(|entry| declares_dependencies(entry))
    }

    /// Holds the task back if the same obstacle fails a command with and without its work. A
    /// missing program counts at once; any other obstacle only after the implementer's last round.
    pub(super) fn hold_if_obstructed(
        &mut self,
        rejection: &Rejection,
        had_last_word: bool,
    ) -> Flow {
        let is_plain_run =
            matches!(rejection.failure.step, Step::Verify | Step::Checks | Step::Regression);
        for now in rejection.failed.iter().map(|result| &result.outcome).filter(|_| is_plain_run) {
            let Some(obstacle) = now.obstacle() else { continue };
            let is_due = match &obstacle {
                Obstacle::Missing(program) => {
                    !self.may_add_program() && !self.has_tried_to_add(program)?
                }
                _ => had_last_word,
            };
            if !is_due {
                continue;
            }
            let Some(before) = self.on_snapshot(&now.command, &obstacle)? else { continue };
            if now.is_obstructed_like(&before.outcome) {
                self.executor.link.learn(Fact::Obstacle(obstacle.clone()));
                return Err(held_by(&obstacle));
            }
        }
        Ok(())
    }

    /// A service may have gone down since the baseline, so that is tried anew.
    fn on_snapshot(
        &mut self,
        command: &String,
        obstacle: &Obstacle,
    ) -> Flow<Option<CommandResult>> {
        let (verify, snapshot) = (&self.given.task.verify, self.executor.snapshot.tree.clone());
        let place = verify.iter().position(|own| own == command);
        let commands = place.map_or(std::slice::from_ref(command), |place| &verify[..=place]);
        self.executor.enter(Step::Baseline)?;
        let mut results = match obstacle {
            Obstacle::Outside { .. } => self.executor.run(&snapshot, commands)?,
            _ => self.executor.results(&snapshot, commands)?,
        };
        Ok(results.pop())
    }

    fn has_tried_to_add(&self, program: &str) -> Flow<bool> {
        let changes =
            self.context.repo.changes(&self.executor.snapshot.tree, &self.executor.tree())?;
        let is_try =
            |path: &str| declares_dependencies(path) || path.rsplit('/').next() == Some(program);
        Ok(changes.iter().any(|change| is_try(&change.path)))
    }
}

pub(crate) fn held_by(obstacle: &Obstacle) -> Halt {
    Halt::Held(match obstacle {
        Obstacle::Missing(program) => format!(
            "`{program}` is not installed, and the verify command needs it; install it, or have `setup` do so, and run again"
        ),
        Obstacle::Outside { line, .. } => format!(
            "its commands fail with or without the work, for a cause outside the project: {line}; mend that, and run again"
        ),
        Obstacle::TooSlow(command) => format!(
            "`{}` runs out of time with or without the work; raise `verify_timeout` in loopdex.yaml, and run again",
            loopdex_secrets::one_line(command, 200)
        ),
    })
}
