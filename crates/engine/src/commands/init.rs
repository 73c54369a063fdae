//! The first half of `init`: a settings file that fits the project.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use loopdex_agent::Cli;
use loopdex_git::Area;
use loopdex_journal::Step;
use loopdex_process::{Cancel, Kind};
use loopdex_settings::{RiskMode, Settings};

use crate::error::refuse;
use crate::executor::{Executor, Terms};
use crate::halt::{Flow, Halt};
use crate::project::places::Tenure;
use crate::{Error, Observer, Project, Result};

/// Someone is waiting at the terminal, and a command may hang for want of the network.
const LONGEST_TRIAL: Duration = Duration::from_mins(5);

/// The settings that `init` wrote.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Starter {
    /// The file.
    pub path: PathBuf,
    /// The agent that it names.
    pub agent: Option<String>,
    /// The project's commands that pass today.
    pub checks: Vec<String>,
    /// Those that do not, which are left as comments.
    pub not_green: Vec<String>,
    /// Whether they were tried at all.
    pub is_tried: bool,
    /// The commands that install dependencies.
    pub setup: Vec<String>,
    /// What else the user should know.
    pub warnings: Vec<String>,
}

impl Project {
    /// Writes `loopdex.yaml`, unless the project has settings already.
    pub fn write_settings(
        &self,
        observer: &dyn Observer,
        cancel: &Cancel,
    ) -> Result<Option<Starter>> {
        let names = ["loopdex.yaml", "loopdex.yml"].map(|name| self.dir().join(name));
        let path = self.location().config.clone().unwrap_or_else(|| names[0].clone());
        if names.iter().chain([&path]).any(|path| path.symlink_metadata().is_ok()) {
            return Ok(None);
        }
        let installed = || Cli::first_installed().map(|cli| cli.name().to_owned());
        let mut starter = Starter {
            path,
            agent: self.settings().agent.clone().or_else(installed),
            ..Starter::default()
        };

        let detected = loopdex_toolchain::detect(self.dir());
        starter.setup = [detected.bootstrap, detected.setup].concat();
        starter.not_green = [detected.checks, detected.suggested].concat();
        let has_commands = !(starter.setup.is_empty() && starter.not_green.is_empty());
        match self.repo() {
            Ok(repo) => {
                starter.warnings.extend(self.advice_on_secret_paths(&repo).ok().flatten());
                // Uses the settings that a run will have, so the run can reuse the workspace.
                let mut settings =
                    Settings { risk_mode: RiskMode::Unattended, ..self.settings().clone() };
                settings.env.extend(detected.env.iter().cloned());
                if !starter.setup.is_empty() {
                    (settings.setup, settings.infers_setup) = (starter.setup.clone(), false);
                }
                if has_commands {
                    self.with_settings(settings).try_commands(&mut starter, observer, cancel)?;
                }
            }
            Err(error) if has_commands => {
                starter.warnings.push(format!("no command was tried, since {error}"));
            }
            Err(_) => {}
        }
        let text = loopdex_settings::starter(
            starter.agent.as_deref(),
            &starter.checks,
            &starter.setup,
            &starter.not_green,
        ) + &loopdex_settings::starter_env(&detected.env);
        (File::create_new(&starter.path).and_then(|mut file| file.write_all(text.as_bytes())))
            .map_err(Error::io("write", &starter.path))?;
        Ok(Some(starter))
    }

    /// In a workspace that has the checkout's files, committed or not.
    fn try_commands(
        &self,
        starter: &mut Starter,
        observer: &dyn Observer,
        cancel: &Cancel,
    ) -> Result<()> {
        // Using the kept workspace warms it for the first run, but would destroy any work that a
        // dead run left there.
        let kept = self.workspaces(&self.repo()?, Tenure::Kept)?;
        let is_free = Area::with_unsaved_work(&kept).is_empty();
        let tenure = if is_free { Tenure::Kept } else { Tenure::Scratch };
        let tried = self.in_workspace(tenure, observer, cancel, |scratch| {
            let repo = &scratch.context.repo;
            let (commit, tree) = (repo.head()?.commit, repo.tree_with_edits()?);
            sort_commands(&mut scratch.at(commit.as_ref(), tree)?, starter)
                .map_err(Halt::into_error)
        });
        if cancel.is_cancelled() {
            refuse!("stopped before anything was written");
        }
        tried
    }
}

/// Moves those of `not_green` that pass to `checks`.
fn sort_commands(executor: &mut Executor, starter: &mut Starter) -> Flow {
    let context = executor.context;
    let is_offline = !context.tools.sandbox().has_network(Kind::Trial);
    let network = if is_offline { "without the network" } else { "with the network" };
    for (commands, how) in
        [(&starter.setup, "to fetch the dependencies"), (&starter.not_green, network)]
    {
        let commands: Vec<_> = commands.iter().map(|command| format!("`{command}`")).collect();
        if !commands.is_empty() {
            context
                .observer
                .activity(None, &format!("about to run, {how}: {}", commands.join(", ")));
        }
    }
    match executor.install_with(&starter.setup) {
        Err(halt @ Halt::Rejected(_)) => {
            starter
                .warnings
                .push(format!("mend `setup` before a run, since {}", halt.into_error()));
            executor.install_without_setup()?;
        }
        other => other?,
    }
    starter.is_tried = true;
    executor.enter(Step::Checks)?;
    let terms = Terms { time_limit: Some(LONGEST_TRIAL), ..Terms::trial() };
    let mut try_each = |commands: Vec<String>| -> (Vec<String>, Vec<String>) {
        let passes = |command: &String| {
            let commands = std::slice::from_ref(command);
            let results = executor.on_terms(terms.clone(), |executor| executor.run_here(commands));
            results.is_ok_and(|results| results.iter().all(|result| result.passed()))
        };
        commands.into_iter().partition(passes)
    };
    (starter.checks, starter.not_green) = try_each(std::mem::take(&mut starter.not_green));
    // Tests may need what the build makes, and then belong after it.
    if starter.checks.last().is_some_and(|last| last.ends_with("build")) {
        let (mended, red) = try_each(std::mem::take(&mut starter.not_green));
        starter.checks.extend(mended);
        starter.not_green = red;
    }
    starter
        .warnings
        .extend(executor.flags().into_iter().chain(executor.differences_from_checkout()));
    starter.warnings.extend(executor.what_is_lacking().filter(|_| !starter.not_green.is_empty()));
    starter.warnings.extend((is_offline && !starter.not_green.is_empty()).then(|| {
        "the checks were tried without the network or your home folder; if one fails only for that, add it to `checks` yourself".into()
    }));
    Ok(executor.roll_back()?)
}
