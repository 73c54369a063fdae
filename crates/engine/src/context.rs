//! What stays the same for the length of a run, and so may be read by every job.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use loopdex_agent::{Cli, Conditions, Templates};
use loopdex_backlog::Task;
use loopdex_git::{Area, Head, Oid, Patch, Provision, Repo, Snapshot};
use loopdex_guard::TestFiles;
use loopdex_journal::Caps;
use loopdex_process::{Cancel, Sandbox};
use loopdex_role::{Brief, Conventions};
use loopdex_settings::{RiskMode, Settings};
use loopdex_toolchain::{is_code, is_test_name, test_settings};

use crate::crowd::Crowd;
use crate::project::places::Tenure;
use crate::rules::lineups::Lineups;
use crate::{Observer, Project, Result, RunOptions};

pub(crate) struct Context<'a> {
    pub(crate) project: &'a Project,
    pub(crate) settings: &'a Settings,
    pub(crate) options: &'a RunOptions,
    pub(crate) observer: &'a dyn Observer,
    /// The caller's own cancel flag, so that `stop --now` also ends a question on the terminal.
    pub(crate) cancel: Cancel,
    pub(crate) repo: Repo,
    pub(crate) tools: Tools<'a>,
    /// The documents that the backlog named as its `spec` when the run began.
    pub(crate) spec: OnceLock<Vec<String>>,
    /// The branch that work lands on, as the run found it; none on a detached `HEAD`.
    pub(crate) branch: Option<String>,
    pub(crate) tenure: Tenure,
    /// Whether a task of this run may add the project's first manifest.
    pub(crate) may_gain_manifest: OnceLock<bool>,
    pub(crate) crowd: Crowd,
    first_tests: OnceLock<Vec<String>>,
    conventions: OnceLock<Conventions>,
    area: Mutex<Option<Arc<Area>>>,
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
        Ok(Self {
            settings: project.settings(),
            cancel: cancel.clone(),
            tools: Tools::new(project)?,
            branch: options.branch.clone().or(repo.head()?.branch),
            project,
            options,
            observer,
            repo,
            tenure: Tenure::Kept,
            spec: OnceLock::new(),
            may_gain_manifest: OnceLock::new(),
            crowd: Crowd::default(),
            first_tests: OnceLock::new(),
            conventions: OnceLock::new(),
            area: Mutex::default(),
        })
    }

    /// The folder of the workspaces. The first call takes the checkout's ignored files as they are.
    pub(crate) fn area(&self) -> Result<Arc<Area>> {
        let (Self { project, repo, settings, .. }, mut area) =
            (self, self.area.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(area) = &*area {
            return Ok(area.clone());
        }
        let texts = settings.setup.iter().chain(&settings.checks).chain(settings.env.values());
        let provision = Provision {
            copy: settings.worktree_copy.clone(),
            may_link: self.is_walled(),
            texts: texts.cloned().collect(),
        };
        let tree = repo.tree_or_empty(self.tip()?.commit.as_ref())?;
        let opened = Area::open(repo, &project.workspaces(repo, self.tenure)?)?;
        let provided = opened.provide(&tree, &provision)?;
        project.secrets().learn(provided.secret_values(&tree)?);
        Ok(area.insert(Arc::new(provided)).clone())
    }

    /// The run's branch, where it is now.
    pub(crate) fn tip(&self) -> Result<Head> {
        Ok(self.repo.target(self.branch.as_deref())?)
    }

    /// Whether `--no-commit` leaves its work beside the checkout, and not in it.
    pub(crate) fn leaves_work_aside(&self) -> bool {
        !self.settings.commit && (self.options.worktree || self.options.branch.is_some())
    }

    /// The working tree in which `--no-commit` leaves its work.
    pub(crate) fn uncommitted_destination(&self) -> Result<Repo> {
        if !self.leaves_work_aside() {
            return Ok(self.repo.clone());
        }
        self.project.uncommitted_worktree(&self.repo, self.tip()?.commit.as_ref())
    }

    /// The commit and the files that work starts from. Without commits, each pass builds on the
    /// files that earlier `passes` have left, as the user has them now.
    pub(crate) fn starting_point(
        &self,
        passes: impl FnOnce() -> Vec<Patch>,
    ) -> Result<(Head, Oid)> {
        let mut head = self.tip()?;
        if self.settings.commit {
            return Ok((head.clone(), self.repo.tree_or_empty(head.commit.as_ref())?));
        }
        let destination = self.uncommitted_destination()?;
        let paths = if self.leaves_work_aside() {
            head.commit = destination.head()?.commit;
            destination.dirty()?
        } else {
            // Git may have pruned the trees of passes that were committed long ago.
            let changes =
                passes().into_iter().flat_map(|pass| self.repo.changes(&pass.base, &pass.tree));
            changes.flatten().map(|change| change.path).collect()
        };
        let tree =
            destination.with_files_at(&self.repo.tree_or_empty(head.commit.as_ref())?, &paths)?;
        Ok((head, tree))
    }

    pub(crate) fn brief<'t>(&'t self, task: &'t Task) -> Brief<'t> {
        Brief {
            task,
            checks: &self.settings.checks,
            spec: self.spec.get().map_or(&[], Vec::as_slice),
            protect: &self.settings.protect,
            instructions: &[],
            revised: &[],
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

    /// The files of tests in the first tree that it is asked about. Listing a large tree takes a while.
    pub(crate) fn first_tests(&self, tree: &Oid) -> &[String] {
        self.first_tests.get_or_init(|| {
            let mut files = self.repo.files(tree).unwrap_or_default();
            files.retain(|path| {
                is_code(path) && self.tools.tests.contains(path) && test_settings(path).is_none()
            });
            // A script in a folder of tests is one, unless it only helps those that are named so.
            let has_named = files.iter().any(|path| is_test_name(path));
            files.retain(|path| is_test_name(path) || !has_named && path.ends_with(".sh"));
            files
        })
    }

    /// Whether the sandbox keeps every child from writing the checkout.
    pub(crate) fn is_walled(&self) -> bool {
        self.tools.sandbox().protects(self.repo.root())
    }
}
