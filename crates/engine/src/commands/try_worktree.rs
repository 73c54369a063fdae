//! `doctor --worktree`: shows by experiment that commands in a workspace test the code beside them.

use loopdex_backlog::Status;
use loopdex_journal::Step;
use loopdex_process::Cancel;

use super::doctor::Findings;
use crate::error::refuse;
use crate::executor::Executor;
use crate::halt::{Flow, Halt};
use crate::project::places::Tenure;
use crate::{Check, Observer, Project, Result};

const NAME: &str = "worktree";

impl Project {
    /// Runs the checks on `HEAD` in a new workspace, breaks its source files, and runs them again.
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
        let repo = self.repo()?;
        let backlog = self.backlog_or_empty()?;
        let done = backlog.tasks().iter().rev().find(|task| task.status == Status::Done);
        let mut commands = self.settings().checks.clone();
        commands.extend(
            done.filter(|_| commands.is_empty()).iter().flat_map(|task| task.verify.clone()),
        );
        let (Some(commit), false) = (repo.head()?.commit, commands.is_empty()) else {
            refuse!(
                "there is no command to try; commit your work, and add `checks` to loopdex.yaml"
            )
        };
        self.in_workspace(Tenure::Scratch, observer, cancel, |scratch| {
            let executor = &mut scratch.at(Some(&commit), repo.tree_of(&commit)?)?;
            let verify = backlog.tasks().iter().flat_map(|task| &task.verify);
            let texts = verify.chain(&self.settings().checks).chain(self.settings().env.values());
            executor.require_own_paths(texts).map_err(crate::Error::Refused)?;
            executor
                .differences_from_checkout()
                .iter()
                .for_each(|warning| findings.warn(NAME, warning));
            compare(executor, &commands, findings).map_err(Halt::into_error)
        })
    }
}

fn compare(executor: &mut Executor, commands: &[String], findings: &mut Findings) -> Flow {
    executor.prepare()?;
    executor.enter(Step::Checks)?;
    let whole = executor.run_here(commands)?;
    let (repo, mut tree) = (&executor.context.repo, executor.tree());
    for path in repo.files(&tree)? {
        // A broken settings file, such as vite.config.js, would fail a command that tests nothing here.
        let is_source = loopdex_toolchain::is_code(&path)
            && !path.ends_with("sh")
            && !path.contains(".config.")
            && !executor.context.tools.tests.contains(&path);
        if is_source && !executor.slot.workspace.project().join(&path).is_symlink() {
            tree = repo.with_file(&tree, &path, b") broken on purpose (\n")?;
        }
    }
    executor.show(&tree)?;
    // Installing again could fail by itself, and would hide what the commands do.
    executor.slot.workspace.confirm_installed();
    for (whole, broken) in whole.iter().zip(executor.run_here(commands)?) {
        let command = &whole.outcome.command;
        if !whole.passed() {
            let summary = whole.outcome.summary();
            findings.fail(
                NAME,
                format!(
                    "in a workspace, {summary}; {}",
                    executor
                        .what_is_lacking()
                        .unwrap_or("have `setup` or `worktree.copy` supply what it lacks".into())
                ),
            );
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
