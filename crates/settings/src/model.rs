//! The resolved settings and their defaults.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use loopdex_backlog::{Diagnostic, Planning};
use loopdex_process::SandboxConfig;

use crate::{AutoApprove, OnLimit, Origins, Regression, RiskMode, Until, VerifyPolicy};

/// The agent CLIs that need no entry under `agents`.
pub const BUILT_IN_AGENTS: [&str; 7] =
    ["codex", "claude", "gemini", "lcode", "opencode", "copilot", "qwen"];

/// The roles that every project has.
pub const ROLES: [&str; 6] =
    ["backlog-author", "backlog-critic", "planner", "plan-critic", "implementer", "critic"];

/// The keys of [`Settings::roles`]: those, and the roles that a project may ask for.
pub(crate) const ALL_ROLES: [&str; 8] = {
    let [author, author_critic, planner, plan_critic, implementer, critic] = ROLES;
    [author, author_critic, planner, plan_critic, "test-author", implementer, critic, "acceptor"]
};

/// Every setting, after all sources have been laid over the defaults.
#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    /// The agent for roles that name none; `None` is the first CLI found.
    pub agent: Option<String>,
    /// Beats the model of every entry in `agents`.
    pub model: Option<String>,
    /// Options of the built-in agents, and the user's own agents.
    pub agents: BTreeMap<String, AgentSettings>,
    /// Who plays a role, by its name: one of [`ROLES`], `test-author` or `acceptor`.
    pub roles: BTreeMap<String, Choice>,
    /// Agents that take over while one is limited.
    pub fallback: Vec<String>,
    /// Stronger choices for later attempts, in rising order of `after`.
    pub escalate: Vec<Escalation>,
    /// What to do at a provider's limit.
    pub on_limit: OnLimit,
    /// The longest wait for a limit to reset.
    pub max_wait: Duration,
    /// Whether calls may go on as paid overage.
    pub allow_overage: bool,
    /// More signs of a limit; each is a valid regular expression.
    pub limit_patterns: Vec<String>,
    /// How much the agents may do unasked.
    pub risk_mode: RiskMode,
    /// How children are confined.
    pub sandbox: SandboxConfig,
    /// Whether agents keep their web tools.
    pub web: bool,
    /// Refuse to run on a branch that does not start with this.
    pub require_branch_prefix: Option<String>,
    /// Whether a passed task is committed.
    pub commit: bool,
    /// The commit's subject, with `{title}` and `{id}`.
    pub commit_message: String,
    /// How long checkpoints are kept.
    pub checkpoint_days: u32,
    /// Failures until a task is blocked.
    pub max_attempts: u32,
    /// When a task without its own `plan` is planned.
    pub plan: Planning,
    /// Second chances for the implementer within an attempt.
    pub repair_rounds: u32,
    /// How often work that has passed goes back to settle its concerns.
    pub polish_rounds: u32,
    /// The limit for one agent call.
    pub agent_timeout: Duration,
    /// How long an agent may stay silent.
    pub idle_timeout: Duration,
    /// The limit for one verify command or check.
    pub verify_timeout: Option<Duration>,
    /// The limit for one set-up command.
    pub setup_timeout: Duration,
    /// Which commands may run.
    pub verify_policy: VerifyPolicy,
    /// The commands of the allowlist.
    pub allowed_commands: Vec<String>,
    /// Provider keys that verify commands may see.
    pub verify_env: Vec<String>,
    /// Commands that install dependencies.
    pub setup: Vec<String>,
    /// Whether `setup` is left out, and so is inferred.
    pub infers_setup: bool,
    /// More variables, as written. See [`Settings::expand_env`].
    pub env: BTreeMap<String, String>,
    /// Commands that every task must leave green.
    pub checks: Vec<String>,
    /// Whether `checks` was left out, so that they are inferred.
    pub infers_checks: bool,
    /// Which done tasks are verified again.
    pub regression: Regression,
    /// Whether verify commands must fail without the change.
    pub require_proof: bool,
    /// The most faults planted in one candidate.
    pub probes: usize,
    /// The limit for all of them.
    pub probe_time: Option<Duration>,
    /// For a task without its own `tests_first`.
    pub tests_first: bool,
    /// What a run may approve in the user's place.
    pub auto_approve: Vec<AutoApprove>,
    /// The most rounds of acceptance in one run.
    pub acceptance_rounds: u32,
    /// Globs that no task may change.
    pub protect: Vec<String>,
    /// Exceptions to the guard on secret paths.
    pub allow_secret_paths: Vec<String>,
    /// Globs of test files; empty for the built-in ones.
    pub test_files: Vec<String>,
    /// The largest file that a task may add or change, in bytes.
    pub max_file_size: u64,
    /// Where workspaces live, as the user wrote it.
    pub workspace_dir: Option<PathBuf>,
    /// Untracked files that a workspace gets whatever they are.
    pub worktree_copy: Vec<String>,
    /// A shell command that gets each notification on stdin.
    pub notify_command: Option<String>,
    /// An address that each notification is posted to.
    pub notify_webhook: Option<String>,
    /// A folder of prompt overrides, relative to the project.
    pub prompts: Option<PathBuf>,
    /// The largest prompt, in bytes.
    pub prompt_budget: usize,
    /// The most attempts in a run.
    pub iterations: Option<u32>,
    /// When a run stops starting calls.
    pub until: Option<Until>,
    /// The most dollars for a run.
    pub budget_usd: Option<f64>,
    /// The most tokens for a run.
    pub budget_tokens: Option<u64>,
    /// Tasks at once.
    pub jobs: usize,
    /// Verify commands at once.
    pub verify_jobs: Option<usize>,
    /// Whether a run may start with uncommitted edits.
    pub allow_dirty: bool,
    /// Whether `init` drafts a backlog; `LOOP_BACKLOG_SOURCE=user` says no.
    pub generate_backlog: bool,
    /// Where values were written. See [`Settings::locate`].
    pub origins: Origins,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            agent: None,
            model: None,
            agents: BTreeMap::new(),
            roles: BTreeMap::new(),
            fallback: Vec::new(),
            escalate: Vec::new(),
            on_limit: OnLimit::Wait,
            max_wait: Duration::from_hours(6),
            allow_overage: false,
            limit_patterns: Vec::new(),
            risk_mode: RiskMode::Unattended,
            sandbox: SandboxConfig::default(),
            web: true,
            require_branch_prefix: None,
            commit: true,
            commit_message: "{title}".to_owned(),
            checkpoint_days: 14,
            max_attempts: 5,
            plan: Planning::Always,
            repair_rounds: 1,
            agent_timeout: Duration::from_mins(45),
            idle_timeout: Duration::from_mins(15),
            verify_timeout: None,
            setup_timeout: Duration::from_mins(20),
            verify_policy: VerifyPolicy::Denylist,
            allowed_commands: Vec::new(),
            verify_env: Vec::new(),
            setup: Vec::new(),
            infers_setup: true,
            infers_checks: true,
            polish_rounds: 2,
            env: BTreeMap::new(),
            checks: Vec::new(),
            regression: Regression::Overlap,
            require_proof: false,
            probes: 7,
            probe_time: None,
            tests_first: false,
            auto_approve: Vec::new(),
            acceptance_rounds: 3,
            protect: Vec::new(),
            allow_secret_paths: Vec::new(),
            test_files: Vec::new(),
            max_file_size: 50_000_000,
            workspace_dir: None,
            worktree_copy: Vec::new(),
            notify_command: None,
            notify_webhook: None,
            prompts: None,
            prompt_budget: 200_000,
            iterations: None,
            until: None,
            budget_usd: None,
            budget_tokens: None,
            jobs: 1,
            verify_jobs: None,
            allow_dirty: false,
            generate_backlog: true,
            origins: Origins::default(),
        }
    }
}

impl Settings {
    /// The built-in agents, then the user's own.
    pub fn agent_names(&self) -> Vec<String> {
        let own = self.agents.keys().map(String::as_str);
        let own = own.filter(|name| !BUILT_IN_AGENTS.contains(name));
        BUILT_IN_AGENTS.into_iter().chain(own).map(str::to_owned).collect()
    }

    /// An error that points at where `value` was written under `key`, such as one of the `checks`.
    pub fn locate(
        &self,
        key: &str,
        value: &str,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Diagnostic {
        self.origins.error(key, value, message.into(), &hint.into())
    }
}

/// One entry of `agents`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct AgentSettings {
    /// The program and its arguments; empty for a built-in CLI.
    pub command: Vec<String>,
    /// In its place: a program that speaks the Agent Client Protocol, and its arguments.
    pub acp: Vec<String>,
    /// The built-in CLI that this is another profile of.
    pub kind: Option<String>,
    /// `None` is the CLI's own.
    pub model: Option<String>,
    /// The reasoning effort, in the CLI's own words.
    pub effort: Option<String>,
    /// More arguments for the CLI.
    pub args: Vec<String>,
    /// More secret variables that it may see.
    pub keep_env: Vec<String>,
    /// The most jobs on this agent at once.
    pub max_jobs: Option<usize>,
    /// For a CLI that reports tokens but no cost.
    pub prices: Option<Prices>,
}

/// Dollars for a million tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Prices {
    /// Input that is not cached.
    pub input: f64,
    /// Cached input; `None` costs the same as other input.
    pub cached_input: Option<f64>,
    /// Output.
    pub output: f64,
}

/// An agent, model and effort; what is `None` is inherited.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Choice {
    /// One of [`Settings::agent_names`].
    pub agent: Option<String>,
    /// The model.
    pub model: Option<String>,
    /// The reasoning effort.
    pub effort: Option<String>,
}

/// A stronger choice for a task that keeps failing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Escalation {
    /// It applies from this many failures on.
    pub after: u32,
    /// What changes.
    pub choice: Choice,
}
