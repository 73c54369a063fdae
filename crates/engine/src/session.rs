//! What all the jobs of one run share.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use loopdex_agent::{Cli, Conditions, Templates};
use loopdex_git::{Oid, Repo};
use loopdex_guard::TestFiles;
use loopdex_journal::{Caps, Event, Live, Lock, RunLock, Spend};
use loopdex_process::{Cancel, Sandbox};
use loopdex_settings::{RiskMode, Settings};

use crate::bench::results::Results;
use crate::ledger::{Ledger, Suspect};
use crate::rules::casting::Casting;
use crate::rules::providers::Providers;
use crate::{Observer, Project, Result, RunOptions};

/// Locks are taken in this order: `landings`, `ledger`, then any one of the others.
pub(crate) struct Session<'a> {
    pub(crate) project: &'a Project,
    pub(crate) settings: &'a Settings,
    pub(crate) options: &'a RunOptions,
    pub(crate) observer: &'a dyn Observer,
    pub(crate) cancel: Cancel,
    pub(crate) repo: Repo,
    pub(crate) tools: Tools<'a>,
    /// The merge queue: whoever holds it is next to land.
    pub(crate) landings: Shared<Vec<Landing>>,
    pub(crate) ledger: Shared<Ledger<'a>>,
    pub(crate) providers: Shared<Providers>,
    pub(crate) results: Shared<Results>,
    pub(crate) spend: Shared<Spend>,
    pub(crate) live: Shared<Live>,
    pub(crate) wishes: Shared<Wishes>,
    /// Commands that the user has said yes to.
    pub(crate) approved: Shared<HashSet<String>>,
    pub(crate) verify_turns: Turns,
    pub(crate) run_lock: RunLock,
    _checkout_lock: RunLock,
}

/// What is worked out once from the settings and the machine.
pub(crate) struct Tools<'a> {
    pub(crate) casting: Casting<'a>,
    pub(crate) conditions: Conditions,
    pub(crate) templates: Templates,
    pub(crate) tests: TestFiles,
    pub(crate) caps: Caps,
}

/// What the user has asked for from another terminal.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Wishes {
    pub(crate) pause: bool,
    pub(crate) stop: bool,
}

/// A task that this run has finished.
#[derive(Debug, Clone)]
pub(crate) struct Landing {
    pub(crate) task: String,
    /// The files before and after it.
    pub(crate) before: Oid,
    pub(crate) after: Oid,
    pub(crate) parent: Option<Oid>,
    pub(crate) commit: Option<Oid>,
}

impl<'a> Tools<'a> {
    pub(crate) fn new(project: &'a Project) -> Result<Self> {
        let settings = project.settings();
        let installed = || Cli::first_installed().unwrap_or(Cli::Codex).name().to_owned();
        let prompts = settings.prompts.as_ref().map(|folder| project.dir().join(folder));
        let deadline = settings.until.as_ref().map(|it| it.deadline(&jiff::ZonedDateTime::now()));
        Ok(Self {
            casting: Casting {
                settings,
                default: settings.agent.clone().unwrap_or_else(installed),
            },
            conditions: Conditions {
                bypass: settings.risk_mode == RiskMode::Unattended,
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

impl<'a> Session<'a> {
    /// Takes the locks and finishes what a dead run left. The backlog is not read yet.
    pub(crate) fn open(
        project: &'a Project,
        options: &'a RunOptions,
        observer: &'a dyn Observer,
        cancel: &Cancel,
    ) -> Result<Self> {
        let layout = project.layout();
        if RunLock::is_held(layout) {
            return Err(loopdex_journal::Error::Running.into());
        }
        let repo = Repo::open(project.dir())?;
        let lock = Lock::take(layout)?;
        crate::ledger::inbox::empty(layout);
        let run_lock = RunLock::take(layout, &lock)?;
        let _checkout_lock = RunLock::at(&checkout_lock(project))?;
        loopdex_process::adopt_run(layout.vault())?;

        let mut ledger = Ledger::open(project, lock, observer)?;
        crate::run::recover::recover(project, &repo, &mut ledger)?;
        Ok(Self {
            project,
            settings: project.settings(),
            options,
            observer,
            cancel: cancel.child(),
            repo,
            tools: Tools::new(project)?,
            landings: Shared::default(),
            ledger: Shared(Mutex::new(ledger)),
            providers: Shared::default(),
            results: Shared::default(),
            spend: Shared::default(),
            live: Shared::default(),
            wishes: Shared::default(),
            approved: Shared::default(),
            verify_turns: Turns::new(project.settings().verify_jobs.unwrap_or(usize::MAX)),
            run_lock,
            _checkout_lock,
        })
    }

    pub(crate) fn record(&self, event: Event) -> Result<()> {
        self.ledger.lock().record(event)
    }

    pub(crate) fn note(&self, text: impl Into<String>) -> Result<()> {
        self.ledger.lock().note(None, text)
    }

    /// Who could have changed loopdex's own files while an attempt is under way.
    pub(crate) fn suspect(&self) -> Suspect {
        match self.in_worktrees() {
            true if self.tools.sandbox().keeps_read_only(self.repo.root()) => Suspect::User,
            true => Suspect::Either,
            false => Suspect::Agent,
        }
    }

    pub(crate) fn in_worktrees(&self) -> bool {
        self.options.in_worktrees(self.settings)
    }
}

/// Projects in subfolders of one checkout have a vault each, but share their files.
fn checkout_lock(project: &Project) -> PathBuf {
    let vault = project.layout().vault();
    let shared = vault.ancestors().take(2).find(|it| it.ends_with("loopdex")).unwrap_or(vault);
    shared.join("checkout.lock")
}

/// A mutex that outlives a job's panic, so that the run can still roll back and say so.
#[derive(Debug, Default)]
pub(crate) struct Shared<T>(Mutex<T>);

impl<T> Shared<T> {
    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Lets a fixed number of jobs do something at once.
pub(crate) struct Turns {
    free: Shared<usize>,
    returned: Condvar,
}

pub(crate) struct Turn<'a>(&'a Turns);

impl Turns {
    fn new(count: usize) -> Self {
        Self { free: Shared(Mutex::new(count.max(1))), returned: Condvar::new() }
    }

    pub(crate) fn take(&self) -> Turn<'_> {
        let waited = self.returned.wait_while(self.free.lock(), |free| *free == 0);
        *waited.unwrap_or_else(PoisonError::into_inner) -= 1;
        Turn(self)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *self.0.free.lock() += 1;
        self.0.returned.notify_one();
    }
}
