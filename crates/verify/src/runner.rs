//! Runs a verify, check or set-up command under the policy and the sandbox.

use std::path::PathBuf;
use std::time::Duration;

use loopdex_process::{Access, Cancel, Command, Ending, Flow, Kind, Sandbox};
use loopdex_secrets::{Secrets, head_and_tail, one_line, printable};
use loopdex_toolchain::{Failure, Folder, Harness, Job, Tally, job_of};

use crate::policy::Launch;
use crate::shell::{Script, strict};
use crate::{Denied, Outcome, Policy, Verdict};

const MOST_OUTPUT: usize = 1024 * 1024;
/// Bash is looked for where the command runs, which may be a container.
const LAUNCHER: &str = r#"command -v bash >/dev/null && exec bash -c -- "$1"; exec sh -c -- "$1""#;
/// On the command's first line, so that line numbers hold. An old `sh` would exit on the option.
const PIPEFAIL: &str = "(set -o pipefail) 2>/dev/null && set -o pipefail; ";
const UNATTENDED: &[(&str, &str)] = &[
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    // Otherwise pnpm 11 gives up on packages that were copied from the checkout.
    ("pnpm_config_ci", "true"),
];
/// Cargo and uv would fail for want of a newer index, and npm and pnpm would try for minutes.
const OFFLINE: &[(&str, &str)] = &[
    ("CARGO_NET_OFFLINE", "true"),
    ("UV_OFFLINE", "1"),
    ("npm_config_fetch_retries", "0"),
    ("pnpm_config_fetch_retries", "0"),
    ("pnpm_config_verify_deps_before_run", "false"),
];

/// Why a command was not run. One that runs and fails is an [`Outcome`].
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The policy refuses it.
    #[error("`{command}` is denied: {denied}")]
    Denied {
        /// Its start, redacted.
        command: String,
        /// The rule and the remedy.
        denied: Denied,
    },
    /// The supervisor or the sandbox failed.
    #[error(transparent)]
    Process(#[from] loopdex_process::Error),
}

/// The result of starting a command.
pub type Result<T> = std::result::Result<T, Error>;

/// Everything that commands run with.
#[derive(Debug, Clone)]
pub struct Runner {
    /// Checked again before each command.
    pub policy: Policy,
    /// What confines them.
    pub sandbox: Sandbox,
    /// What they may touch, and whether they verify or set up.
    pub access: Access,
    /// Their working folder.
    pub project: PathBuf,
    /// A folder outside the project that they may write, for their runners' reports.
    pub reports: Option<PathBuf>,
    /// For each command.
    pub timeout: Duration,
    /// More variables.
    pub env: Vec<(String, String)>,
    /// Redacts their output.
    pub secrets: Secrets,
    /// Stops them.
    pub cancel: Cancel,
}

impl Runner {
    /// Runs a command with null input, and passes on each line of its output, redacted.
    pub fn run(&self, command: &str, on_line: &mut dyn FnMut(&str)) -> Result<Outcome> {
        let launch = self.policy.admit(command).map_err(|denied| Error::Denied {
            command: one_line(&self.secrets.clean(command), 200),
            denied,
        })?;
        let inherited = |name: &str| {
            let own = self.env.iter().find(|(own, _)| own == name).map(|(_, value)| value.clone());
            own.or_else(|| std::env::var(name).ok())
        };
        let harness = self
            .reports
            .as_ref()
            .map(|folder| Harness::new(command, &self.project, folder, &inherited));
        let (harness, mut tally) = (harness.unwrap_or_default(), Tally::default());
        let script = Script::read(command).unwrap_or_default();
        let job =
            job_of(command, &Folder(&self.project)).or(script.only_lints().then_some(Job::Lint));
        let mut redactor = self.secrets.stream();
        let ran = self
            .command(command, &launch)
            .envs(harness.variables.iter().cloned())
            .on_line(|_, line| {
                let line = printable(line);
                line.lines().for_each(|line| tally.read(line));
                let redacted = redactor.push(format!("{line}\n").as_bytes());
                String::from_utf8_lossy(&redacted).lines().for_each(&mut *on_line);
                Flow::Continue
            })
            .run();
        let footprint = ran.as_ref().map(|ran| ran.footprint).unwrap_or_default();
        let (mut result, output, elapsed) = match ran {
            Ok(ran) => (verdict(ran.ending), self.presentable(&ran.stdout.text()), ran.elapsed),
            // As a shell would report it: the program may be what the task has to write.
            Err(error)
                if let Launch::Direct { .. } = launch
                    && let Some(code) = shell_code(&error) =>
            {
                (Verdict::Failed(Some(code)), self.presentable(&error.to_string()), Duration::ZERO)
            }
            Err(error) => return Err(error.into()),
        };
        let sandbox_hint = matches!(result, Verdict::Failed(_))
            .then(|| self.sandbox.explain(&self.access, &output))
            .flatten();
        harness.read_reports(&mut tally);
        let mut tests = tally.finish(|name| self.secrets.redact(name).into_owned());
        // If the script exists, it ran, and what it cannot find is the code under test.
        if tests.failure == Some(Failure::Absent) && job.is_none() {
            let scripts = crate::scripts(command);
            let has_run = scripts.iter().any(|script| self.project.join(script).is_file());
            tests.failure = tests.failure.filter(|_| !has_run);
        }
        // A pipe or a setting such as Maven's `testFailureIgnore` has swallowed the exit code.
        if result == Verdict::Passed && tests.ends_red && !script.may_expect_failure {
            result = Verdict::Failed(Some(0));
        }
        let command = command.to_owned();
        Ok(Outcome { command, job, result, output, elapsed, footprint, tests, sandbox_hint })
    }

    fn command<'a>(&self, text: &str, launch: &Launch) -> Command<'a> {
        let mut command = match launch {
            Launch::Shell { pipefail } => {
                let options = if *pipefail { PIPEFAIL } else { "" };
                let script = format!("{options}{}", strict(text));
                Command::new("sh").args(["-c", LAUNCHER, "sh", &script])
            }
            Launch::Direct { program, args } => Command::new(program).args(args),
        };
        // Keeps test runners out of watch mode. Installers read it as "never update the lock file".
        if self.access.kind != Kind::Setup && std::env::var_os("CI").is_none() {
            command = command.env("CI", "true");
        }
        if !self.sandbox.has_network(self.access.kind) {
            command = command.envs(OFFLINE.iter().copied());
        }
        command
            .envs(UNATTENDED.iter().copied())
            .envs(self.env.iter().cloned())
            .cwd(&self.project)
            .timeout(self.timeout)
            .cancel(&self.cancel)
            .merge_stderr()
            .confine(&self.sandbox, &self.access)
    }

    /// Redacted before it is cut, so that no cut leaves half of a credential.
    fn presentable(&self, output: &str) -> String {
        head_and_tail(&self.secrets.clean(output), MOST_OUTPUT).into_owned()
    }
}

fn verdict(ending: Ending) -> Verdict {
    match ending {
        Ending::Exited(0) => Verdict::Passed,
        Ending::Exited(code) => Verdict::Failed(Some(code)),
        Ending::Signalled(_) | Ending::Lingered | Ending::Aborted => Verdict::Failed(None),
        Ending::TimedOut | Ending::Idle => Verdict::TimedOut,
        Ending::Cancelled => Verdict::Cancelled,
    }
}

fn shell_code(error: &loopdex_process::Error) -> Option<i32> {
    match error {
        loopdex_process::Error::NotFound { .. } => Some(127),
        loopdex_process::Error::Start { source, .. }
            if source.kind() == std::io::ErrorKind::PermissionDenied =>
        {
            Some(126)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests;
