//! The table of top-level keys: each one's meaning, default, shape and reader.

use loopdex_backlog::{normalize_path, parse_duration};

use crate::agents::{read_agents, read_escalations, read_roles};
use crate::layer::Field;
use crate::schema::Shape;
use crate::sections::{read_env, read_notify, read_sandbox, read_version};
use crate::{OnLimit, Regression, RiskMode, Settings, VerifyPolicy, values};

pub(crate) struct Key {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    /// As YAML.
    pub(crate) default: &'static str,
    pub(crate) shape: Shape,
    pub(crate) read: fn(Field, &mut Settings),
}

pub(crate) const KEYS: &[Key] = &[
    Key {
        name: "version",
        about: "The version of this format.",
        default: "1",
        shape: Shape::Version,
        read: read_version,
    },
    Key {
        name: "agent",
        about: "The agent for every role that names none.",
        default: "null",
        shape: Shape::Agent,
        read: |field, settings| field.agent(&mut settings.agent),
    },
    Key {
        name: "model",
        about: "A model that beats those under `agents`.",
        default: "null",
        shape: Shape::Text,
        read: |field, settings| field.option(&mut settings.model, values::text),
    },
    Key {
        name: "agents",
        about: "Options of the built-in agents, and agents of your own.",
        default: "{}",
        shape: Shape::Agents,
        read: read_agents,
    },
    Key {
        name: "roles",
        about: "The agent, model and effort of single roles.",
        default: "{}",
        shape: Shape::Roles,
        read: read_roles,
    },
    Key {
        name: "fallback",
        about: "Agents that take over while one is limited.",
        default: "[]",
        shape: Shape::List,
        read: |field, settings| settings.fallback = field.names(values::text),
    },
    Key {
        name: "escalate",
        about: "Stronger choices for a task that keeps failing.",
        default: "[]",
        shape: Shape::Escalations,
        read: read_escalations,
    },
    Key {
        name: "on_limit",
        about: "Whether to wait for a provider's limit to reset.",
        default: "wait",
        shape: Shape::Word(OnLimit::WORDS),
        read: |field, settings| field.set(&mut settings.on_limit, str::parse),
    },
    Key {
        name: "max_wait",
        about: "The longest wait for a limit or an outage to end.",
        default: "6h",
        shape: Shape::Duration,
        read: |field, settings| field.set(&mut settings.max_wait, parse_duration),
    },
    Key {
        name: "allow_overage",
        about: "Whether calls may go on as paid overage.",
        default: "false",
        shape: Shape::Switch,
        read: |field, settings| field.set(&mut settings.allow_overage, values::switch),
    },
    Key {
        name: "limit_patterns",
        about: "Regular expressions that mark a failed call as a limit.",
        default: "[]",
        shape: Shape::List,
        read: |field, settings| settings.limit_patterns = field.list(values::limit_pattern),
    },
    Key {
        name: "risk_mode",
        about: "How much the agents may do unasked.",
        default: "unattended",
        shape: Shape::Word(RiskMode::WORDS),
        read: |field, settings| field.set(&mut settings.risk_mode, str::parse),
    },
    Key {
        name: "sandbox",
        about: "How agents and commands are confined.",
        default: "auto",
        shape: Shape::Sandbox,
        read: read_sandbox,
    },
    Key {
        name: "web",
        about: "Whether agents keep their web search and fetch.",
        default: "true",
        shape: Shape::Switch,
        read: |field, settings| field.set(&mut settings.web, values::switch),
    },
    Key {
        name: "require_branch_prefix",
        about: "Refuse to run on a branch that does not start with this.",
        default: "null",
        shape: Shape::Text,
        read: |field, settings| field.option(&mut settings.require_branch_prefix, values::text),
    },
    Key {
        name: "commit",
        about: "Whether a passed task is committed.",
        default: "true",
        shape: Shape::Switch,
        read: |field, settings| field.set(&mut settings.commit, values::switch),
    },
    Key {
        name: "commit_message",
        about: "The commit's subject, with {title} and {id}.",
        default: "'{title}'",
        shape: Shape::Text,
        read: |field, settings| field.set(&mut settings.commit_message, values::commit_message),
    },
    Key {
        name: "checkpoint_days",
        about: "How many days checkpoints are kept.",
        default: "14",
        shape: Shape::Count(0),
        read: |field, settings| field.set(&mut settings.checkpoint_days, values::from_zero),
    },
    Key {
        name: "max_attempts",
        about: "Failures until a task is blocked.",
        default: "5",
        shape: Shape::Count(1),
        read: |field, settings| field.set(&mut settings.max_attempts, values::positive),
    },
    Key {
        name: "plan",
        about: "Whether a task is planned first. Auto skips a small task's first plan.",
        default: "true",
        shape: Shape::SwitchOrAuto,
        read: |field, settings| field.set(&mut settings.plan, str::parse),
    },
    Key {
        name: "repair_rounds",
        about: "How often a failure goes back to the implementer within an attempt.",
        default: "1",
        shape: Shape::Count(0),
        read: |field, settings| field.set(&mut settings.repair_rounds, values::from_zero),
    },
    Key {
        name: "polish_rounds",
        about: "How often work that has passed goes back to its implementer to settle its concerns.",
        default: "2",
        shape: Shape::Count(0),
        read: |field, settings| field.set(&mut settings.polish_rounds, values::from_zero),
    },
    Key {
        name: "agent_timeout",
        about: "The limit for one agent call.",
        default: "45m",
        shape: Shape::Duration,
        read: |field, settings| field.set(&mut settings.agent_timeout, values::timeout),
    },
    Key {
        name: "idle_timeout",
        about: "How long an agent may stay silent.",
        default: "15m",
        shape: Shape::Duration,
        read: |field, settings| field.set(&mut settings.idle_timeout, values::timeout),
    },
    Key {
        name: "verify_timeout",
        about: "The limit for one verify command or check. If it is left out, it follows how long the command takes.",
        default: "null",
        shape: Shape::Duration,
        read: |field, settings| {
            field.set(&mut settings.verify_timeout, |text| values::timeout(text).map(Some));
        },
    },
    Key {
        name: "setup_timeout",
        about: "The limit for one set-up command.",
        default: "20m",
        shape: Shape::Duration,
        read: |field, settings| field.set(&mut settings.setup_timeout, values::timeout),
    },
    Key {
        name: "verify_policy",
        about: "Which commands may run.",
        default: "denylist",
        shape: Shape::Word(VerifyPolicy::WORDS),
        read: |field, settings| field.set(&mut settings.verify_policy, str::parse),
    },
    Key {
        name: "allowed_commands",
        about: "The commands of the allowlist, word for word.",
        default: "[]",
        shape: Shape::List,
        read: |field, settings| settings.allowed_commands = field.list(values::text),
    },
    Key {
        name: "verify_env",
        about: "Secret variables that commands and hooks may see.",
        default: "[]",
        shape: Shape::List,
        read: |field, settings| settings.verify_env = field.names(values::variable_name),
    },
    Key {
        name: "setup",
        about: "Commands that install dependencies. If it is left out, they are inferred.",
        default: "null",
        shape: Shape::List,
        read: |field, settings| {
            (settings.setup, settings.infers_setup) = (field.list(values::text), false);
        },
    },
    Key {
        name: "env",
        about: "Variables for agents, commands and hooks, with {workspace}, {slot} and $NAME.",
        default: "{}",
        shape: Shape::Variables,
        read: read_env,
    },
    Key {
        name: "checks",
        about: "Commands that every task must leave green. If it is left out, they are inferred.",
        default: "null",
        shape: Shape::List,
        read: |field, settings| {
            (settings.checks, settings.infers_checks) = (field.list(values::text), false);
        },
    },
    Key {
        name: "regression",
        about: "Which done tasks are verified again.",
        default: "overlap",
        shape: Shape::Word(Regression::WORDS),
        read: |field, settings| field.set(&mut settings.regression, str::parse),
    },
    Key {
        name: "require_proof",
        about: "Whether unproven work is rejected.",
        default: "false",
        shape: Shape::Switch,
        read: |field, settings| field.set(&mut settings.require_proof, values::switch),
    },
    Key {
        name: "probes",
        about: "The most small faults planted in one candidate.",
        default: "7",
        shape: Shape::Count(0),
        read: |field, settings| field.set(&mut settings.probes, values::from_zero),
    },
    Key {
        name: "probe_time",
        about: "The limit for all of one candidate's probes. If it is left out, every probe is tried.",
        default: "null",
        shape: Shape::Duration,
        read: |field, settings| {
            field.set(&mut settings.probe_time, |text| values::timeout(text).map(Some));
        },
    },
    Key {
        name: "tests_first",
        about: "Whether another agent writes a task's tests before the implementer starts.",
        default: "false",
        shape: Shape::Switch,
        read: |field, settings| field.set(&mut settings.tests_first, values::switch),
    },
    Key {
        name: "auto_approve",
        about: "What a run may approve in your place: scope, split, fix.",
        default: "[]",
        shape: Shape::List,
        read: |field, settings| settings.auto_approve = field.names(str::parse),
    },
    Key {
        name: "acceptance_rounds",
        about: "The most times that one run checks the work against the spec.",
        default: "3",
        shape: Shape::Count(0),
        read: |field, settings| field.set(&mut settings.acceptance_rounds, values::from_zero),
    },
    Key {
        name: "protect",
        about: "Globs that no task may change.",
        default: "[]",
        shape: Shape::List,
        read: |field, settings| settings.protect = field.globs(),
    },
    Key {
        name: "allow_secret_paths",
        about: "Exceptions to the guard on secret paths.",
        default: "[]",
        shape: Shape::List,
        read: |field, settings| settings.allow_secret_paths = field.globs(),
    },
    Key {
        name: "test_files",
        about: "Globs of test files, in place of the built-in ones.",
        default: "[]",
        shape: Shape::List,
        read: |field, settings| settings.test_files = field.globs(),
    },
    Key {
        name: "max_file_size",
        about: "The largest file that a task may add or change.",
        default: "50M",
        shape: Shape::Amount,
        read: |field, settings| field.set(&mut settings.max_file_size, values::file_size),
    },
    Key {
        name: "workspace_dir",
        about: "Where workspaces live. If it is left out, in ~/loopdex-workspaces.",
        default: "null",
        shape: Shape::Text,
        read: |field, settings| field.option(&mut settings.workspace_dir, |text| Ok(text.into())),
    },
    Key {
        name: "worktree",
        about: "What a workspace needs besides the ignored files that it gets anyway.",
        default: "{copy: []}",
        shape: Shape::Worktree,
        read: |mut field, settings| {
            field.each(&["copy"], |_, copy| settings.worktree_copy = copy.globs());
        },
    },
    Key {
        name: "notify",
        about: "Who hears of a finish, block, limit or lost login.",
        default: "{command: null, webhook: null}",
        shape: Shape::Notify,
        read: read_notify,
    },
    Key {
        name: "prompts",
        about: "A folder of prompts that replace the built-in ones.",
        default: "null",
        shape: Shape::Text,
        read: |field, settings| {
            field.option(&mut settings.prompts, |text| Ok(normalize_path(text).into()));
        },
    },
    Key {
        name: "prompt_budget",
        about: "The largest prompt, in bytes.",
        default: "200000",
        shape: Shape::Amount,
        read: |field, settings| field.set(&mut settings.prompt_budget, values::prompt_budget),
    },
    Key {
        name: "iterations",
        about: "The most attempts in a run.",
        default: "null",
        shape: Shape::Count(1),
        read: |field, settings| field.option(&mut settings.iterations, values::positive),
    },
    Key {
        name: "until",
        about: "When a run stops: a time of day or a duration.",
        default: "null",
        shape: Shape::Duration,
        read: |field, settings| field.option(&mut settings.until, str::parse),
    },
    Key {
        name: "budget_usd",
        about: "The most dollars that a run may spend.",
        default: "null",
        shape: Shape::Amount,
        read: |field, settings| field.option(&mut settings.budget_usd, values::budget),
    },
    Key {
        name: "budget_tokens",
        about: "The most tokens that a run may use.",
        default: "null",
        shape: Shape::Amount,
        read: |field, settings| field.option(&mut settings.budget_tokens, values::tokens),
    },
    Key {
        name: "jobs",
        about: "How many tasks run at once.",
        default: "1",
        shape: Shape::Jobs,
        read: |field, settings| field.set(&mut settings.jobs, values::jobs),
    },
    Key {
        name: "verify_jobs",
        about: "How many verify commands run at once.",
        default: "null",
        shape: Shape::Jobs,
        read: |field, settings| field.option(&mut settings.verify_jobs, values::jobs),
    },
    Key {
        name: "allow_dirty",
        about: "Whether a run may start with uncommitted edits.",
        default: "false",
        shape: Shape::Switch,
        read: |field, settings| field.set(&mut settings.allow_dirty, values::switch),
    },
];

#[cfg(test)]
mod tests;
