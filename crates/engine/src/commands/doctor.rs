//! `doctor`: checks the set-up, and gives the remedy for whatever is wrong.

use loopdex_agent::Agent;
use loopdex_backlog::{Status, Task};
use loopdex_git::Repo;
use loopdex_journal::RunLock;
use loopdex_process::{Backend, Native};
use loopdex_settings::Overrides;
use serde::Serialize;

use crate::context::Tools;
use crate::error::some_of;
use crate::project::places::Tenure;
use crate::run::preflight::check_branch;
use crate::{Location, Project};

/// One finding of `doctor`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Check {
    /// What was looked at.
    pub name: String,
    /// How it is.
    pub health: Health,
    /// What was found.
    pub detail: String,
    /// What to do about it.
    pub remedy: Option<String>,
}

/// How a part of the set-up is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    /// Fine.
    Ok,
    /// A run would start, but the user should know.
    Warning,
    /// A run would not start.
    Failed,
}

#[derive(Default)]
pub(super) struct Findings(pub(super) Vec<Check>);

impl Findings {
    pub(super) fn ok(&mut self, name: &str, detail: impl Into<String>) {
        self.0.push(Check {
            name: name.into(),
            health: Health::Ok,
            detail: detail.into(),
            remedy: None,
        });
    }

    pub(super) fn warn(&mut self, name: &str, message: impl ToString) {
        self.report(name, Health::Warning, message);
    }

    pub(super) fn fail(&mut self, name: &str, message: impl ToString) {
        self.report(name, Health::Failed, message);
    }

    /// Messages here read "cause; fix".
    fn report(&mut self, name: &str, health: Health, message: impl ToString) {
        let message = message.to_string();
        let (detail, remedy) = match message.split_once("; ").filter(|_| !message.contains('\n')) {
            Some((detail, remedy)) => (detail.into(), remedy.into()),
            None => (message, "mend that, then run `loopdex doctor` again".into()),
        };
        self.0.push(Check { name: name.into(), health, detail, remedy: Some(remedy) });
    }

    fn require<T>(&mut self, name: &str, result: Result<T, impl ToString>) -> Option<T> {
        result.map_err(|error| self.fail(name, error)).ok()
    }
}

/// Looks at git, the settings, the backlog, the sandbox and the agents. It calls no model.
pub fn doctor(location: &Location, flags: &Overrides) -> Vec<Check> {
    let mut findings = Findings::default();
    if let Some(version) = findings.require("git", loopdex_git::version()) {
        findings.ok("git", version);
    }
    let Some(project) = findings.require("settings", Project::open(location, flags)) else {
        return findings.0;
    };
    findings.ok("settings", "valid");
    if let Some(repo) = findings.require("repository", project.repo()) {
        repository(&mut findings, &project, &repo);
    }
    let tasks = backlog(&mut findings, &project);
    if let Some(tools) = findings.require("sandbox", Tools::new(&project)) {
        sandbox(&mut findings, &project, &tools);
        for each in tools.lineups.everyone(&tasks) {
            agent(&mut findings, &project, &tools, &each);
        }
    }
    findings.0
}

fn repository(findings: &mut Findings, project: &Project, repo: &Repo) {
    let settings = project.settings();
    if findings.require("repository", repo.check_ready(settings.commit)).is_some() {
        findings.ok("repository", repo.root().display().to_string());
    }
    let branch = repo.head().ok().and_then(|head| head.branch);
    match findings.require("branch", check_branch(project, branch.as_deref())).as_deref() {
        Some([]) => findings.ok("branch", branch.unwrap_or_default()),
        Some(warnings) => {
            warnings.iter().for_each(|warning| findings.warn("branch", warning));
        }
        None => {}
    }
    if let Ok(Some(advice)) = project.advice_on_secret_paths(repo) {
        findings.warn("secret paths", advice);
    }
    if let Some(folder) = findings.require("workspaces", project.workspaces(repo, Tenure::Kept)) {
        findings.ok("workspaces", folder.display().to_string());
    }
    if RunLock::is_held(project.layout()) {
        return findings.ok("working tree", "a run is at work");
    }
    if project.layout().has_attempt_in_flight() {
        return findings
            .warn("working tree", "the last run died; `loopdex run` recovers by itself");
    }
    match findings.require("working tree", repo.dirty()).as_deref() {
        Some([]) => findings.ok("working tree", "clean"),
        Some(paths) => {
            let health = if settings.allow_dirty || settings.jobs > 1 {
                Health::Warning
            } else {
                Health::Failed
            };
            let fix = "commit or stash them, or run with `--allow-dirty`";
            findings.report(
                "working tree",
                health,
                format!("uncommitted changes to {}; {fix}", some_of(paths)),
            );
        }
        None => {}
    }
    if project.trust_state().is_ok_and(|trust| !trust.files.is_empty() && !trust.trusted) {
        findings.warn(
            "trust",
            "the repository's agent configuration is switched off; read it in `loopdex trust`",
        );
    }
}

/// Returns the tasks whose agents matter.
fn backlog(findings: &mut Findings, project: &Project) -> Vec<Task> {
    let mut tasks = vec![Task::default()];
    if let Some(backlog) = findings.require("backlog", project.backlog()) {
        match project.lint_errors(&backlog) {
            Ok(()) => findings.ok(
                "backlog",
                format!(
                    "{} tasks in {}",
                    backlog.tasks().len(),
                    project.relative(&project.backlog_path())
                ),
            ),
            Err(errors) => findings.fail(
                "backlog",
                format!("{} errors; `loopdex lint` shows each with its fix", errors.0.len()),
            ),
        }
        tasks.extend(
            backlog
                .tasks()
                .iter()
                .filter(|task| task.agent.is_some() && task.status == Status::Pending)
                .cloned(),
        );
    }
    tasks
}

fn sandbox(findings: &mut Findings, project: &Project, tools: &Tools) {
    let sandbox = tools.sandbox();
    if sandbox.native() == Native::None && project.settings().sandbox.backend == Backend::Off {
        findings.warn("sandbox", "off, so agents can reach whatever you can; set `sandbox: auto`");
    } else if sandbox.warnings().is_empty() {
        findings.ok("sandbox", sandbox.describe());
    }
    sandbox.warnings().iter().for_each(|warning| findings.warn("sandbox", warning));
}

fn agent(findings: &mut Findings, project: &Project, tools: &Tools, agent: &Agent) {
    let name = format!("agent {}", agent.name);
    let Some(path) = findings.require(&name, agent.check_installed(project.dir())) else { return };
    findings.require(&name, project.check_trust_for(agent));
    let Some(cli) = agent.program.cli() else {
        return findings.ok(&name, path.display().to_string());
    };
    let tried = agent.try_out(&tools.conditions, project.dir());
    let Some(warnings) = findings.require(&name, tried) else { return };
    warnings.iter().for_each(|warning| findings.warn(&name, warning));
    let probe = cli.probe();
    let version = probe.version.unwrap_or_else(|| path.display().to_string());
    match probe.signed_in {
        Some(false) => {
            findings.fail(&name, format!("not signed in; {}", probe.login_hint));
        }
        Some(true) => findings.ok(&name, format!("{version}, signed in")),
        None => findings.ok(&name, format!("{version}, which cannot say whether it is signed in")),
    }
}
