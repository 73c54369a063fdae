//! `lint`, and what `review` says about a draft.

use loopdex_backlog::{Backlog, Diagnostic, Problems, Refusal, Rules, Task, hidden_characters};

use crate::{Project, Result};

/// What a person should weigh before approving a task.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Concerns {
    /// What stops its approval.
    pub errors: Vec<Diagnostic>,
    /// What is merely suspect.
    pub warnings: Vec<String>,
}

impl Project {
    /// Every finding in the settings, their commands and the backlog. Runs nothing.
    pub fn lint(&self) -> Result<Vec<Diagnostic>> {
        let mut findings = self.warnings.clone();
        findings.extend(self.findings(&self.backlog()?));
        Ok(findings)
    }

    /// What a person should weigh before approving this task.
    pub fn concerns(&self, backlog: &Backlog, task: &Task) -> Concerns {
        let errors = self.with_rules(|rules| backlog.approval_errors(&task.id, rules));
        Concerns { errors, warnings: self.warnings_about(task) }
    }

    /// What is suspect about a task, though it may be approved.
    pub fn warnings_about(&self, task: &Task) -> Vec<String> {
        let mut warnings: Vec<_> =
            task.verify.iter().flat_map(|command| loopdex_verify::warnings(command)).collect();
        if task.scope().is_everything() || task.files.iter().any(|entry| entry.starts_with('*')) {
            warnings
                .push("its scope is very wide: it may change files anywhere in the project".into());
        }
        let allowed = &self.settings().allow_secret_paths;
        let secret = task
            .files
            .iter()
            .filter_map(|entry| loopdex_guard::secret_scope_warning(entry, allowed));
        warnings.extend(secret.map(|refusal| refusal.message));
        warnings.extend(hidden_characters(task));
        warnings
    }

    pub(crate) fn findings(&self, backlog: &Backlog) -> Vec<Diagnostic> {
        let settings = self.settings();
        let commands = [("setup", &settings.setup), ("checks", &settings.checks)];
        let commands =
            commands.iter().flat_map(|(key, list)| list.iter().map(move |command| (*key, command)));
        let mut findings: Vec<_> = commands
            .filter_map(|(key, command)| {
                self.refusal(command)
                    .map(|refusal| settings.locate(key, command, refusal.message, refusal.hint))
            })
            .collect();
        findings.extend(backlog.missing_spec(|path| self.dir().join(path).is_file()));
        findings.extend(self.with_rules(|rules| backlog.lint(rules)));
        findings
    }

    pub(crate) fn errors_in(&self, backlog: &Backlog) -> Vec<Diagnostic> {
        self.findings(backlog).into_iter().filter(Diagnostic::is_error).collect()
    }

    pub(crate) fn lint_errors(&self, backlog: &Backlog) -> Result<(), Problems> {
        let errors = self.errors_in(backlog);
        if errors.is_empty() { Ok(()) } else { Err(Problems(errors)) }
    }

    fn refusal(&self, command: &str) -> Option<Refusal> {
        self.policy
            .check(command)
            .err()
            .map(|denied| Refusal { message: denied.reason, hint: denied.hint })
    }

    fn with_rules<T>(&self, lint: impl FnOnce(&Rules) -> T) -> T {
        let settings = self.settings();
        lint(&Rules {
            has_checks: !settings.checks.is_empty(),
            command: &|command| self.refusal(command),
            path_warning: &|entry| {
                loopdex_guard::secret_scope_warning(entry, &settings.allow_secret_paths)
            },
            agents: &settings.agent_names(),
        })
    }
}
