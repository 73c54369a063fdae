//! The table of top-level keys: each one's meaning, default, shape and reader.

use loopdex_backlog::{normalize_path, parse_duration};

use crate::agents::{read_agents, read_escalations, read_roles};
use crate::layer::Field;
use crate::schema::Shape;
use crate::sections::{read_notify, read_sandbox, read_version};
use crate::{OnLimit, Regression, RiskMode, Settings, VerifyPolicy, values};

pub(crate) struct Key {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    /// As YAML.
    pub(crate) default: &'static str,
    pub(crate) shape: Shape,
    pub(crate) read: fn(Field, &mut Settings),
}

/// Likely guesses that are too far from the real key for a spelling suggestion.
pub(crate) const SYNONYMS: &[(&str, &str)] = &[
    ("cli", "agent"),
    ("timeout", "agent_timeout"),
    ("retries", "max_attempts"),
    ("attempts", "max_attempts"),
    ("verify", "checks"),
    ("tests", "checks"),
    ("budget", "budget_usd"),
    ("parallel", "jobs"),
    ("branch_prefix", "require_branch_prefix"),
    ("commit_on_pass", "commit"),
    ("max_iterations", "iterations"),
    ("allowlist", "allowed_commands"),
    ("webhook", "notify"),
];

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
        read: |f, s| f.agent(&mut s.agent),
    },
    Key {
        name: "model",
        about: "A model that beats those under `agents`.",
        default: "null",
        shape: Shape::Text,
        read: |f, s| f.option(&mut s.model, values::text),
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
        read: |f, s| s.fallback = f.names(values::text),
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
        read: |f, s| f.set(&mut s.on_limit, str::parse),
    },
    Key {
        name: "max_wait",
        about: "The longest wait for a reset.",
        default: "6h",
        shape: Shape::Duration,
        read: |f, s| f.set(&mut s.max_wait, parse_duration),
    },
    Key {
        name: "allow_overage",
        about: "Whether calls may go on as paid overage.",
        default: "false",
        shape: Shape::Switch,
        read: |f, s| f.set(&mut s.allow_overage, values::switch),
    },
    Key {
        name: "limit_patterns",
        about: "Regular expressions that mark a failed call as a limit.",
        default: "[]",
        shape: Shape::List,
        read: |f, s| s.limit_patterns = f.list(values::limit_pattern),
    },
    Key {
        name: "risk_mode",
        about: "How much the agents may do unasked.",
        default: "unattended",
        shape: Shape::Word(RiskMode::WORDS),
        read: |f, s| f.set(&mut s.risk_mode, str::parse),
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
        read: |f, s| f.set(&mut s.web, values::switch),
    },
    Key {
        name: "require_branch_prefix",
        about: "Refuse to run on a branch that does not start with this.",
        default: "null",
        shape: Shape::Text,
        read: |f, s| f.option(&mut s.require_branch_prefix, values::text),
    },
    Key {
        name: "commit",
        about: "Whether a passed task is committed.",
        default: "true",
        shape: Shape::Switch,
        read: |f, s| f.set(&mut s.commit, values::switch),
    },
    Key {
        name: "commit_message",
        about: "The commit's subject, with {title} and {id}.",
        default: "'{title}'",
        shape: Shape::Text,
        read: |f, s| f.set(&mut s.commit_message, values::commit_message),
    },
    Key {
        name: "checkpoint_days",
        about: "How many days checkpoints are kept.",
        default: "14",
        shape: Shape::Count(0),
        read: |f, s| f.set(&mut s.checkpoint_days, |text| values::count(text, 0)),
    },
    Key {
        name: "max_attempts",
        about: "Failures until a task is blocked.",
        default: "5",
        shape: Shape::Count(1),
        read: |f, s| f.set(&mut s.max_attempts, values::positive),
    },
    Key {
        name: "repair_rounds",
        about: "How often a failure goes back to the implementer within an attempt.",
        default: "1",
        shape: Shape::Count(0),
        read: |f, s| f.set(&mut s.repair_rounds, |text| values::count(text, 0)),
    },
    Key {
        name: "agent_timeout",
        about: "The limit for one agent call.",
        default: "45m",
        shape: Shape::Duration,
        read: |f, s| f.set(&mut s.agent_timeout, values::timeout),
    },
    Key {
        name: "idle_timeout",
        about: "How long an agent may stay silent.",
        default: "15m",
        shape: Shape::Duration,
        read: |f, s| f.set(&mut s.idle_timeout, values::timeout),
    },
    Key {
        name: "verify_timeout",
        about: "The limit for one verify command or check.",
        default: "300s",
        shape: Shape::Duration,
        read: |f, s| f.set(&mut s.verify_timeout, values::timeout),
    },
    Key {
        name: "setup_timeout",
        about: "The limit for one set-up command.",
        default: "20m",
        shape: Shape::Duration,
        read: |f, s| f.set(&mut s.setup_timeout, values::timeout),
    },
    Key {
        name: "verify_policy",
        about: "Which commands may run.",
        default: "denylist",
        shape: Shape::Word(VerifyPolicy::WORDS),
        read: |f, s| f.set(&mut s.verify_policy, str::parse),
    },
    Key {
        name: "allowed_commands",
        about: "The commands of the allowlist, word for word.",
        default: "[]",
        shape: Shape::List,
        read: |f, s| s.allowed_commands = f.list(values::text),
    },
    Key {
        name: "verify_env",
        about: "Provider keys that verify commands may see after all.",
        default: "[]",
        shape: Shape::List,
        read: |f, s| s.verify_env = f.names(values::variable_name),
    },
    Key {
        name: "setup",
        about: "Commands that install dependencies.",
        default: "[]",
        shape: Shape::List,
        read: |f, s| s.setup = f.list(values::text),
    },
    Key {
        name: "checks",
        about: "Commands that every task must leave green.",
        default: "[]",
        shape: Shape::List,
        read: |f, s| s.checks = f.list(values::text),
    },
    Key {
        name: "regression",
        about: "Which done tasks are verified again.",
        default: "overlap",
        shape: Shape::Word(Regression::WORDS),
        read: |f, s| f.set(&mut s.regression, str::parse),
    },
    Key {
        name: "require_proof",
        about: "Whether verify commands must fail without the change.",
        default: "false",
        shape: Shape::Switch,
        read: |f, s| f.set(&mut s.require_proof, values::switch),
    },
    Key {
        name: "protect",
        about: "Globs that no task may change.",
        default: "[]",
        shape: Shape::List,
        read: |f, s| s.protect = f.globs(),
    },
    Key {
        name: "allow_secret_paths",
        about: "Exceptions to the guard on secret paths.",
        default: "[]",
        shape: Shape::List,
        read: |f, s| s.allow_secret_paths = f.globs(),
    },
    Key {
        name: "test_files",
        about: "Globs of test files, in place of the built-in ones.",
        default: "[]",
        shape: Shape::List,
        read: |f, s| s.test_files = f.globs(),
    },
    Key {
        name: "worktree",
        about: "What a managed worktree needs.",
        default: "{copy: []}",
        shape: Shape::Worktree,
        read: |mut f, s| f.each(&["copy"], |_, copy| s.worktree_copy = copy.globs()),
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
        read: |f, s| f.option(&mut s.prompts, |text| Ok(normalize_path(text).into())),
    },
    Key {
        name: "prompt_budget",
        about: "The largest prompt, in bytes.",
        default: "200000",
        shape: Shape::Amount,
        read: |f, s| f.set(&mut s.prompt_budget, values::prompt_budget),
    },
    Key {
        name: "iterations",
        about: "The most attempts in a run.",
        default: "null",
        shape: Shape::Count(1),
        read: |f, s| f.option(&mut s.iterations, values::positive),
    },
    Key {
        name: "until",
        about: "When a run stops: a time of day or a duration.",
        default: "null",
        shape: Shape::Duration,
        read: |f, s| f.option(&mut s.until, str::parse),
    },
    Key {
        name: "budget_usd",
        about: "The most dollars that a run may spend.",
        default: "null",
        shape: Shape::Amount,
        read: |f, s| f.option(&mut s.budget_usd, values::budget),
    },
    Key {
        name: "budget_tokens",
        about: "The most tokens that a run may use.",
        default: "null",
        shape: Shape::Amount,
        read: |f, s| f.option(&mut s.budget_tokens, values::tokens),
    },
    Key {
        name: "jobs",
        about: "How many tasks run at once.",
        default: "1",
        shape: Shape::Jobs,
        read: |f, s| f.set(&mut s.jobs, values::jobs),
    },
    Key {
        name: "verify_jobs",
        about: "How many verify commands run at once.",
        default: "null",
        shape: Shape::Jobs,
        read: |f, s| f.option(&mut s.verify_jobs, values::jobs),
    },
    Key {
        name: "allow_dirty",
        about: "Whether a run may start with uncommitted edits.",
        default: "false",
        shape: Shape::Switch,
        read: |f, s| f.set(&mut s.allow_dirty, values::switch),
    },
];

#[cfg(test)]
mod tests {
    use loopdex_backlog::yaml::Source;

    use super::*;
    use crate::layer;
    use crate::variables::{RETIRED, VARIABLES};

    const MANUAL: &str = include_str!("../../../docs/settings.md");

    #[test]
    fn the_listed_defaults_are_the_real_ones() {
        let yaml: String =
            KEYS.iter().map(|key| format!("{}: {}\n", key.name, key.default)).collect();
        let mut settings = Settings::default();
        assert_eq!(layer::apply(&Source::new("", yaml), &mut settings), Ok(Vec::new()));
        assert_eq!(settings, Settings::default());
    }

    #[test]
    fn the_manual_has_every_key_default_and_variable() {
        for Key { name, default, .. } in KEYS {
            assert!(MANUAL.contains(&format!("| `{name}` | `{default}` |")), "{name}");
        }
        for name in VARIABLES.map(|(name, _)| name).iter().chain(&RETIRED.map(|(name, _)| name)) {
            assert!(MANUAL.contains(&format!("`{name}`")), "{name}");
        }
    }

    #[test]
    fn the_examples_in_the_manual_are_valid() {
        let examples: Vec<_> =
            MANUAL.split("```").filter_map(|part| part.strip_prefix("yaml\n")).collect();
        assert!(!examples.is_empty());
        for yaml in examples {
            assert_eq!(
                layer::apply(&Source::new("", yaml), &mut Settings::default()),
                Ok(Vec::new())
            );
        }
    }
}
