//! An agent as the settings describe it, and what can be said of it without calling it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use loopdex_process::{Access, Cancel, Sandbox};
use loopdex_secrets::Secrets;

use crate::adapter::{self, Adapter, Request};
use crate::{Cli, Role};

/// What is started.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Program {
    /// A built-in CLI.
    Cli(Cli),
    /// Any program and its arguments: prompt on stdin, reply on stdout.
    Command(Vec<String>),
    /// A program that speaks the Agent Client Protocol, and its arguments.
    Acp(Vec<String>),
}

impl Program {
    /// The command that the settings give; empty for a built-in CLI.
    pub fn words(&self) -> &[String] {
        match self {
            Self::Cli(_) => &[],
            Self::Command(words) | Self::Acp(words) => words,
        }
    }

    /// The built-in CLI that this is. An `acp` command that starts one gets its safeguards too.
    pub fn cli(&self) -> Option<Cli> {
        match self {
            Self::Cli(cli) => Some(*cli),
            Self::Command(_) => None,
            Self::Acp(words) => {
                let name = Path::new(words.first()?).file_name()?.to_str()?;
                Cli::from_name(name).filter(|cli| cli.speaks_acp())
            }
        }
    }
}

/// A program with its model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    /// Its name in the settings.
    pub name: String,
    /// What is started.
    pub program: Program,
    /// The model; `None` leaves the choice to the program.
    pub model: Option<String>,
    /// The reasoning effort, in the program's own words.
    pub effort: Option<String>,
    /// Extra arguments.
    pub args: Vec<String>,
    /// More secret variables that it keeps.
    pub keep_env: Vec<String>,
}

/// What holds for every call of a run.
#[derive(Clone, Debug)]
pub struct Conditions {
    /// Whether the implementer gets the CLI's bypass flags: risk mode `unattended`.
    pub bypass: bool,
    /// Whether the folder is a copy that is thrown away, in which any role may do as an implementer does.
    pub in_copy: bool,
    /// Whether the CLI keeps its web tools.
    pub web: bool,
    /// Whether the repository's agent configuration may load. True only while
    /// [`repository_config`](crate::repository_config) gives a hash that the user consented to.
    pub trusted: bool,
    /// Whether paid overage may be used.
    pub allow_overage: bool,
    /// Regular expressions that make a failed call a limit.
    pub limit_patterns: Vec<String>,
    /// What confines the agent.
    pub sandbox: Sandbox,
    /// The redactor.
    pub secrets: Secrets,
    /// How long an agent may print nothing.
    pub idle_timeout: Duration,
}

/// One call.
#[derive(Clone, Debug)]
pub struct Call<'a> {
    /// What the agent is called for.
    pub role: Role,
    /// The whole prompt.
    pub prompt: &'a str,
    /// The task's id.
    pub task: Option<&'a str>,
    /// The attempt at this task, from 1.
    pub attempt: u32,
    /// The working folder.
    pub project: &'a Path,
    /// The same folder in the user's checkout.
    pub origin: &'a Path,
    /// The workspace and what it needs. The kind, the right to write and the agent's own
    /// state are filled in.
    pub access: Access,
    /// Extra variables.
    pub env: &'a [(String, String)],
    /// How long it may take.
    pub timeout: Duration,
    /// Ends the call early.
    pub cancel: &'a Cancel,
}

impl Agent {
    /// Where its program is, or the problem and its remedy. Starts nothing.
    pub fn check_installed(&self, project: &Path) -> Result<PathBuf, String> {
        self.locate(project).map_err(|(problem, remedy)| format!("{problem}; {remedy}"))
    }

    pub(crate) fn locate(&self, project: &Path) -> Result<PathBuf, (String, String)> {
        let key = if matches!(self.program, Program::Acp(_)) { "acp" } else { "command" };
        let correct = || format!("correct `agents.{}.{key}` in the settings", self.name);
        let program = match &self.program {
            Program::Cli(cli) => cli.name(),
            Program::Command(words) | Program::Acp(words) => words
                .first()
                .ok_or_else(|| (format!("the agent `{}` has no command", self.name), correct()))?,
        };
        let project = std::path::absolute(project).unwrap_or_else(|_| project.into());
        which::which_in(program, std::env::var_os("PATH"), &project).map_err(|_| {
            match &self.program {
                Program::Cli(cli) => (
                    format!("`{program}` is not installed, or not on PATH"),
                    cli.adapter().install_hint.into(),
                ),
                _ if project.join(program).is_file() => (
                    format!("the agent's command `{program}` is not executable, or not on PATH"),
                    format!("make it executable and name it with a `/`, or {}", correct()),
                ),
                _ => (
                    format!("cannot find the agent's command `{program}`"),
                    format!("install it, or {}", correct()),
                ),
            }
        })
    }

    /// The program and its arguments, with placeholders for what only a real call knows.
    pub fn command_line(&self, conditions: &Conditions, role: Role) -> Vec<String> {
        let start = match &self.program {
            Program::Cli(cli) => vec![cli.name().to_owned()],
            program => program.words().to_vec(),
        };
        let args = match self.adapter() {
            Some(adapter) => (adapter.launch)(&Request::preview(self, conditions, role)).args,
            None => self.args.clone(),
        };
        [start, args].concat()
    }

    /// Whether every answer has a cost. opencode knows one only for the models in its catalogue.
    pub fn reports_cost(&self) -> bool {
        self.program == Program::Cli(Cli::Claude)
    }

    /// Whether its answers can have token counts. Only a call shows if an `acp` command gives any.
    pub fn reports_tokens(&self) -> bool {
        self.adapter().is_some()
    }

    /// The longest prompt that it can be given, in bytes.
    pub fn max_prompt(&self) -> Option<usize> {
        self.cli()?.adapter().max_prompt
    }

    /// The instruction files that it would load by itself if the repository were trusted.
    pub fn hidden_instructions(&self, conditions: &Conditions) -> &'static [&'static str] {
        match self.cli() {
            Some(cli) if !conditions.trusted => cli.adapter().hidden_instructions,
            _ => &[],
        }
    }

    /// The variable that is set and means per-token billing.
    pub fn billing_key(&self) -> Option<&'static str> {
        match self.cli()? {
            Cli::Opencode => adapter::opencode::key_for(self.model.as_deref()),
            cli => cli.key_in_environment(),
        }
    }

    /// What cannot be enforced or switched off for this agent.
    pub fn warnings(&self, conditions: &Conditions) -> Vec<String> {
        match self.adapter() {
            Some(adapter) => {
                (adapter.warnings)(&Request::preview(self, conditions, Role::Implementer))
            }
            None if conditions.web => Vec::new(),
            None => {
                vec![format!("`web: false` has no effect on the command agent `{}`", self.name)]
            }
        }
    }

    pub(crate) fn cli(&self) -> Option<Cli> {
        self.program.cli()
    }

    /// `None` for a command agent, whose output is its reply.
    pub(crate) fn adapter(&self) -> Option<&'static Adapter> {
        let is_acp = matches!(self.program, Program::Acp(_));
        self.cli().map(Cli::adapter).or(is_acp.then_some(&adapter::acp::ADAPTER))
    }
}
