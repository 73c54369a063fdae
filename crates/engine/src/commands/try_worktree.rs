//! `doctor --worktree`: shows by experiment that commands outside the checkout test the code beside them.

use std::fs;

use loopdex_backlog::Status;
use loopdex_git::Repo;
use loopdex_journal::Step;
use loopdex_process::Cancel;

use super::doctor::Findings;
use super::scratch;
use crate::context::Context;
use crate::error::refuse;
use crate::executor::Executor;
use crate::halt::{Flow, Halt};
use crate::run::preflight::check_own_code;
use crate::{Check, Error, Observer, Project, Result, RunOptions};

const NAME: &str = "worktree";
const SOURCE_ENDINGS: &[&str] = &[
    "c", "cc", "cjs", "cpp", "cs", "go", "java", "js", "jsx", "kt", "mjs", "php", "py", "rb", "rs",
    "swift", "ts", "tsx",
];

impl Project {
    /// Runs the checks in a copy of `HEAD`, breaks its source files, and runs them again.
    pub fn try_worktree(&self, observer: &dyn Observer, cancel: &Cancel) -> Vec<Check> {
        let mut findings = Findings::default();
        if let Err(error) = self.experiment(&mut findings, observer, cancel) {
            findings.fail(NAME, error);
        }
        findings.0
    }

    fn experiment(
        &self,
        findings: &mut Findings,
        observer: &dyn Observer,
        cancel: &Cancel,
    ) -> Result<()> {
        let options = RunOptions::default();
        let context = &Context::new(self, Repo::open(self.dir())?, &options, observer, cancel)?;
        let backlog = self.backlog_or_empty()?;
        let done = backlog.tasks().iter().rev().find(|task| task.status == Status::Done);
        let mut commands = self.settings().checks.clone();
        commands.extend(
            done.filter(|_| commands.is_empty()).iter().flat_map(|task| task.verify.clone()),
        );
        let (Some(commit), false) = (context.repo.head()?.commit, commands.is_empty()) else {
            refuse!(
                "there is no command to try; commit your work, and add `checks` to loopdex.yaml"
            )
        };
        let tried = scratch::without_record(context, |link| {
            scratch::in_fresh_checkout(context, link, &commit, |executor| {
                check_own_code(
                    self,
                    context.repo.root(),
                    executor.slot.workspace.root(),
                    backlog.tasks(),
                )?;
                compare(executor, &commands, findings)
            })
        });
        tried.map_err(Halt::into_error)
    }
}

fn compare(executor: &mut Executor, commands: &[String], findings: &mut Findings) -> Flow {
    executor.prepare()?;
    executor.enter(Step::Checks)?;
    let whole = executor.run_here(commands)?;
    for path in executor.slot.repo.files(&executor.tree)? {
        // A broken settings file, such as vite.config.js, would fail a command that tests nothing here.
        let is_source =
            path.rsplit('.').next().is_some_and(|ending| SOURCE_ENDINGS.contains(&ending))
                && !path.contains(".config.")
                && !executor.context.tools.tests.contains(&path);
        let file = executor.slot.workspace.project().join(&path);
        if is_source && !file.is_symlink() {
            fs::write(&file, ") broken on purpose (\n").map_err(Error::io("write", &file))?;
        }
    }
    executor.freeze()?;
    // Installing again could fail by itself, and would hide what the commands do.
    executor.keep_packages()?;
    for (whole, broken) in whole.iter().zip(executor.run_here(commands)?) {
        let command = &whole.outcome.command;
        if !whole.passed() {
            let summary = whole.outcome.summary();
            findings.fail(NAME, format!("in a fresh copy, {summary}; have `setup` or `worktree.copy` supply what it lacks"));
        } else if broken.passed() {
            findings.warn(NAME, format!("`{command}` passes in a copy whose sources are all broken; if it should test them, see where it finds its code"));
        } else {
            findings.ok(
                NAME,
                format!(
                    "`{command}` passes in a copy, and fails once that copy's sources are broken"
                ),
            );
        }
    }
    Ok(())
}
