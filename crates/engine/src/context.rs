//! What stays the same for the length of a run, and so may be read by every job.

use std::sync::OnceLock;

use loopdex_agent::{Cli, Conditions, Templates};
use loopdex_backlog::Task;
use loopdex_git::{Oid, Repo, Snapshot};
use loopdex_guard::TestFiles;
use loopdex_journal::Caps;
use loopdex_process::{Cancel, Sandbox};
use loopdex_role::{Brief, Conventions};
use loopdex_settings::{RiskMode, Settings};

use crate::own_files::Suspect;
use crate::rules::lineups::Lineups;
use crate::rules::regression::checks_of;
use crate::{Observer, Project, Result, RunOptions};

pub(crate) struct Context<'a> {
    pub(crate) project: &'a Project,
    pub(crate) settings: &'a Settings,
    pub(crate) options: &'a RunOptions,
    pub(crate) observer: &'a dyn Observer,
    /// The caller's own, so that `stop --now` also ends a question on the terminal.
    pub(crate) cancel: Cancel,
    pub(crate) repo: Repo,
    pub(crate) tools: Tools<'a>,
    /// The backlog's, as the run found it.
    pub(crate) spec: OnceLock<Vec<String>>,
    conventions: OnceLock<Conventions>,
}

/// What is worked out once from the settings and the machine.
pub(crate) struct Tools<'a> {
    pub(crate) lineups: Lineups<'a>,
    pub(crate) conditions: Conditions,
    pub(crate) templates: Templates,
    pub(crate) tests: TestFiles,
    pub(crate) caps: Caps,
}

impl<'a> Tools<'a> {
    pub(crate) fn new(project: &'a Project) -> Result<Self> {
        let settings = project.settings();
        let installed = || Cli::first_installed().unwrap_or(Cli::Codex).name().to_owned();
        let prompts = settings.prompts.as_ref().map(|folder| project.dir().join(folder));
        let deadline =
            settings.until.as_ref().map(|until| until.deadline(&jiff::ZonedDateTime::now()));
        Ok(Self {
            lineups: Lineups {
                settings,
                default: settings.agent.clone().unwrap_or_else(installed),
            },
            conditions: Conditions {
                bypass: settings.risk_mode == RiskMode::Unattended,
                in_copy: false,
                web: settings.web,
                trusted: false,
                allow_overage: settings.allow_overage,
                limit_patterns: settings.limit_patterns.clone(),
                sandbox: Sandbox::detect(&settings.sandbox)?,
                secrets: project.secrets().clone(),
                idle_timeout: settings.idle_timeout,
            },
            templates: Templates::load(prompts.as_deref())?,
            tests: TestFiles::new(&settings.test_files),
            caps: Caps {
                iterations: settings.iterations,
                deadline,
                budget_usd: settings.budget_usd,
                budget_tokens: settings.budget_tokens,
            },
        })
    }

    pub(crate) fn sandbox(&self) -> &Sandbox {
        &self.conditions.sandbox
    }
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        project: &'a Project,
        repo: Repo,
        options: &'a RunOptions,
        observer: &'a dyn Observer,
        cancel: &Cancel,
    ) -> Result<Self> {
        let (settings, tools) = (project.settings(), Tools::new(project)?);
        let (cancel, spec, conventions) = (cancel.clone(), OnceLock::new(), OnceLock::new());
        Ok(Self { project, settings, options, observer, cancel, repo, tools, spec, conventions })
    }

    pub(crate) fn brief<'t>(&'t self, task: &'t Task) -> Brief<'t> {
        Brief {
            task,
            checks: checks_of(task, self.settings),
            protect: &self.settings.protect,
            instructions: &[],
            templates: &self.tools.templates,
            budget: self.settings.prompt_budget,
        }
    }

    /// A file of the project as it is in a tree, fit for a prompt.
    pub(crate) fn document(&self, tree: &Oid, name: &str) -> Result<Option<String>> {
        let redact = |bytes: Vec<u8>| {
            self.project.secrets().redact(&String::from_utf8_lossy(&bytes)).into_owned()
        };
        Ok(self.repo.read(tree, name)?.map(redact))
    }

    /// Read once, so that every prompt of the run starts the same. What cannot be read is left out.
    pub(crate) fn conventions(&self, snapshot: &Snapshot) -> &Conventions {
        self.conventions.get_or_init(|| {
            let read = |name: &str| {
                // Most of the names are absent, and asking git costs a process for each.
                let is_there = self.project.dir().join(name).is_file();
                is_there.then(|| self.document(&snapshot.tree, name).ok()?)?
            };
            let subjects = (snapshot.head.commit.iter())
                .filter_map(|commit| self.repo.recent_subjects(commit, Conventions::SUBJECTS).ok())
                .flatten()
                .map(|subject| self.project.secrets().redact(&subject).into_owned());
            Conventions::gather(read, &subjects.collect::<Vec<_>>())
        })
    }

    /// Whether the sandbox can keep a child from writing the checkout and git's folder.
    pub(crate) fn is_walled(&self) -> bool {
        self.tools.sandbox().keeps_read_only(self.repo.root())
    }

    /// Who could have changed loopdex's own files while an attempt is under way.
    pub(crate) fn suspect(&self) -> Suspect {
        match self.in_worktrees() {
            true if self.is_walled() => Suspect::User,
            true => Suspect::Either,
            false => Suspect::Agent,
        }
    }

    pub(crate) fn in_worktrees(&self) -> bool {
        self.options.in_worktrees(self.settings)
    }

    /// The branch that work lands on; none on a detached `HEAD`.
    pub(crate) fn branch(&self) -> Result<Option<String>> {
        Ok(self.options.branch.clone().or(self.repo.head()?.branch))
    }
}
