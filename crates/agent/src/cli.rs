//! The built-in CLIs: finding them, asking their version and login state, and signing in.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use loopdex_process::{Cancel, Command, Output, find_program};
use loopdex_secrets::one_line;

use crate::adapter::{self, Adapter};

const PROBE_TIMEOUT: Duration = Duration::from_secs(20);
/// Long enough to find a password and a second factor.
const SIGN_IN_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// A coding-agent CLI that loopdex has an adapter for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cli {
    /// OpenAI's Codex CLI.
    Codex,
    /// Anthropic's Claude Code.
    Claude,
    /// Google's Gemini CLI.
    Gemini,
    /// lcode, for Ollama models.
    Lcode,
    /// opencode, for any provider.
    Opencode,
    /// GitHub Copilot CLI, through the Agent Client Protocol.
    Copilot,
    /// Qwen Code, through the Agent Client Protocol.
    Qwen,
}

/// What can be learnt about a CLI without calling a model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Probe {
    /// Where it is installed.
    pub path: Option<PathBuf>,
    /// Its version number; `None` if it is missing or does not start.
    pub version: Option<String>,
    /// Whether it has a login, valid or not; `None` if it cannot say.
    pub signed_in: Option<bool>,
    /// How to install it.
    pub install_hint: String,
    /// How to sign in.
    pub login_hint: String,
}

impl Cli {
    /// Every CLI, in the order in which the default agent is looked for.
    pub const ALL: [Self; 7] = [
        Self::Codex,
        Self::Claude,
        Self::Gemini,
        Self::Lcode,
        Self::Opencode,
        Self::Copilot,
        Self::Qwen,
    ];

    /// Its name in the settings, which is also its program's.
    pub fn name(self) -> &'static str {
        self.adapter().name
    }

    /// The version that loopdex is tested with.
    pub fn tested_version(self) -> &'static str {
        self.adapter().tested
    }

    /// The CLI with this name, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|cli| cli.name().eq_ignore_ascii_case(name))
    }

    /// The first CLI on `PATH`.
    pub fn first_installed() -> Option<Self> {
        Self::ALL.into_iter().find(|cli| find_program(cli.name()).is_some())
    }

    /// Asks the CLI for its version and login state. No credential file is read.
    pub fn probe(self) -> Probe {
        let adapter = self.adapter();
        let path = find_program(adapter.name);
        let ask = |args: &[&str]| run(path.as_deref()?, args, PROBE_TIMEOUT, &Cancel::new());
        let version = ask(&["--version"])
            .filter(Output::success)
            .and_then(|output| version_in(&output.stdout.text()));
        let signed_in = if version.is_none() {
            None
        } else if self == Self::Copilot {
            Some(adapter::copilot::has_login())
        } else if self.key_in_environment().is_some() {
            // `codex login status` overlooks a key in the environment.
            Some(true)
        } else {
            adapter.login.and_then(|login| ask(login.status)?.code()).map(|code| code == 0)
        };
        let (install_hint, login_hint) = (adapter.install_hint.into(), adapter.login_hint.into());
        Probe { path, version, signed_in, install_hint, login_hint }
    }

    /// Runs the vendor's own sign-in and says whether it succeeded; its output is discarded.
    /// `None` for a CLI that has no sign-in without a terminal.
    pub fn sign_in(self, cancel: &Cancel) -> Option<bool> {
        let args = self.adapter().login?.sign_in;
        let output =
            find_program(self.name()).and_then(|path| run(&path, args, SIGN_IN_TIMEOUT, cancel));
        // A sign-in may also exit with 0 when the user gives up on it.
        let has_ended_well = output.is_some_and(|output| output.success());
        Some(has_ended_well && self.probe().signed_in != Some(false))
    }

    /// Whether loopdex drives it through the Agent Client Protocol.
    pub(crate) fn speaks_acp(self) -> bool {
        matches!(self, Self::Copilot | Self::Qwen)
    }

    pub(crate) fn key_in_environment(self) -> Option<&'static str> {
        self.adapter().api_keys.iter().copied().find(|name| adapter::variable(name).is_some())
    }

    pub(crate) fn adapter(self) -> &'static Adapter {
        match self {
            Self::Codex => &adapter::codex::ADAPTER,
            Self::Claude => &adapter::claude::ADAPTER,
            Self::Gemini => &adapter::gemini::ADAPTER,
            Self::Lcode => &adapter::lcode::ADAPTER,
            Self::Opencode => &adapter::opencode::ADAPTER,
            Self::Copilot => &adapter::copilot::ADAPTER,
            Self::Qwen => &adapter::qwen::ADAPTER,
        }
    }
}

impl fmt::Display for Cli {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// Runs in the root folder, where no repository's configuration can load.
fn run(program: &Path, args: &[&str], timeout: Duration, cancel: &Cancel) -> Option<Output> {
    let program = std::path::absolute(program).ok()?;
    Command::new(program).args(args).cwd("/").timeout(timeout).cancel(cancel).run().ok()
}

fn version_in(text: &str) -> Option<String> {
    let mut words = text.split_whitespace().map(|word| word.trim_start_matches('v'));
    let number = words.find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    number.map(|number| one_line(number, 40))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_round_trip() {
        for cli in Cli::ALL {
            assert_eq!(Cli::from_name(&cli.name().to_uppercase()), Some(cli));
        }
        assert_eq!(Cli::from_name("mine"), None);
    }

    #[test]
    fn the_version_is_found_in_each_vendors_wording() {
        for text in ["codex-cli 1.2.3\n", "1.2.3 (Claude Code)\n", "lcode v1.2.3"] {
            assert_eq!(version_in(text).as_deref(), Some("1.2.3"));
        }
        assert_eq!(version_in("command not found"), None);
    }

    #[test]
    fn only_codex_and_claude_have_a_sign_in() {
        let cancelled = Cancel::new();
        cancelled.cancel();
        let outcomes = Cli::ALL.map(|cli| cli.sign_in(&cancelled));
        assert_eq!(outcomes, [Some(false), Some(false), None, None, None, None, None]);
    }
}
