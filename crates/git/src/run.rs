//! Runs the `git` program, deaf to inherited locations, hooks and prompts.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use loopdex_process::{Command, Ending, GIT_LOCATION_VARIABLES, Output};

use crate::{Error, Oid, Result, path};

/// Long enough for a filter to fetch or convert large files.
const PATIENCE: Duration = Duration::from_secs(600);
const OLDEST: (u32, u32) = (2, 39);

/// The events at which the commands that loopdex uses would run a hook.
const PLUMBING_EVENTS: [&str; 4] =
    ["reference-transaction", "post-index-change", "post-merge", "pre-push"];

/// The setting against a hook that git's configuration defines, which `core.hooksPath` does not
/// reach. git 2.54 takes only a hook's name here, and later versions an event too.
pub(crate) fn switched_off(hook: &str) -> String {
    format!("hook.{hook}.enabled=false")
}

/// A call of git in the making.
#[must_use]
pub(crate) struct Git {
    command: Command<'static>,
    subcommand: Option<String>,
}

impl Git {
    /// Git as the user would run it in a folder: it finds its repository and runs its hooks.
    pub(crate) fn with_hooks(folder: &Path) -> Git {
        let command = GIT_LOCATION_VARIABLES
            .iter()
            .fold(Command::new("git"), |command, name| command.env_remove(name))
            .cwd(folder)
            .timeout(PATIENCE)
            .envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_EDITOR", ":"), ("GIT_PAGER", "cat")]);
        #[cfg(test)]
        let command = command.envs(crate::tests::SEALED);
        Git { command, subcommand: None }
    }

    /// Git as plumbing: no hook, no monitor, no replaced object and no background work.
    pub(crate) fn at(folder: &Path) -> Git {
        Git::with_hooks(folder)
            .map(Command::keep_all)
            .env("LC_ALL", "C")
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_NO_REPLACE_OBJECTS", "1")
            .set(["core.hooksPath=/dev/null", "core.fsmonitor=false", "submodule.recurse=false"])
            .set(["gc.auto=0", "maintenance.auto=false", "log.showSignature=false"])
            .set(PLUMBING_EVENTS.map(switched_off))
    }

    fn map(mut self, change: impl FnOnce(Command<'static>) -> Command<'static>) -> Git {
        self.command = change(self.command);
        self
    }

    /// Overrides configuration, as `key=value`. Comes before any argument.
    pub(crate) fn set(self, settings: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        let add = |git: Git, setting: _| git.map(|command| command.arg("-c").arg(setting));
        settings.into_iter().fold(self, add)
    }

    pub(crate) fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        args.into_iter().fold(self, Git::arg)
    }

    pub(crate) fn arg(mut self, arg: impl AsRef<OsStr>) -> Git {
        self.subcommand.get_or_insert_with(|| arg.as_ref().to_string_lossy().into_owned());
        self.map(|command| command.arg(arg))
    }

    /// Adds an argument that holds a path or a ref name in this crate's encoding.
    pub(crate) fn name(self, name: &str) -> Git {
        self.arg(path::to_os(name))
    }

    pub(crate) fn env(self, name: &str, value: impl AsRef<OsStr>) -> Git {
        self.map(|command| command.env(name, value))
    }

    pub(crate) fn index(self, file: &Path) -> Git {
        self.env("GIT_INDEX_FILE", file)
    }

    pub(crate) fn stdin(self, bytes: Vec<u8>) -> Git {
        self.map(|command| command.stdin(bytes))
    }

    pub(crate) fn timeout(self, limit: Duration) -> Git {
        self.map(|command| command.timeout(limit))
    }

    /// Lets git finish a short write even if loopdex is killed, so that none is left half done.
    pub(crate) fn outlives_a_crash(self) -> Git {
        self.map(Command::finish_if_orphaned)
    }

    pub(crate) fn into_command(self) -> Command<'static> {
        self.command
    }

    /// Its output, provided that it exits with 0 or with `also`.
    fn finish(self, also: i32) -> Result<Output> {
        let command = self.subcommand.unwrap_or_default();
        tracing::debug!(command, "git");
        let output = self.command.run()?;
        if output.success() || output.code() == Some(also) {
            return Ok(output);
        }
        let said = output.stderr.text().trim().to_owned();
        let message = match output.ending {
            Ending::Exited(_) if !said.is_empty() => said,
            Ending::Exited(code) => format!("it exited with {code}"),
            Ending::TimedOut => format!("it was still running after {:.0?}", output.elapsed),
            _ => "it was interrupted".to_owned(),
        };
        Err(Error::Git { command, message })
    }

    pub(crate) fn run(self) -> Result<()> {
        self.finish(0).map(drop)
    }

    pub(crate) fn bytes(self) -> Result<Vec<u8>> {
        Ok(self.finish(0)?.stdout.into_bytes())
    }

    pub(crate) fn text(self) -> Result<String> {
        Ok(path::encode(&self.bytes()?).trim_end_matches('\n').to_owned())
    }

    pub(crate) fn oid(self) -> Result<Oid> {
        let text = self.text()?;
        Oid::parse(&text).ok_or_else(|| Error::Object(format!("git printed `{text}` for an id")))
    }

    /// For commands whose exit code 1 means "no".
    pub(crate) fn answer(self) -> Result<Option<Vec<u8>>> {
        let output = self.finish(1)?;
        Ok(output.success().then(|| output.stdout.into_bytes()))
    }
}

/// What a hook that failed has to say.
pub(crate) fn complaint(output: &Output) -> String {
    let said = output.stdout.text().trim().to_owned();
    match output.ending {
        Ending::Exited(_) if !said.is_empty() => said,
        Ending::Exited(code) => format!("the hook exited with {code} and printed nothing"),
        Ending::TimedOut | Ending::Idle => format!("{said}\nthe hook timed out").trim().to_owned(),
        _ => format!("{said}\nthe hook was interrupted").trim().to_owned(),
    }
}

/// The version of the `git` program, such as `2.47.3`. One that is too old is an error.
pub fn version() -> Result<String> {
    check_version(&Git::with_hooks(Path::new("/")).arg("version").text()?)
}

pub(crate) fn major_and_minor(version: &str) -> (u32, u32) {
    let mut numbers = version.split('.').map(|part| part.parse().unwrap_or(0));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}

fn check_version(printed: &str) -> Result<String> {
    let version = printed.split_whitespace().nth(2).unwrap_or(printed);
    if major_and_minor(version) < OLDEST {
        let fix = format!("install git {}.{} or later", OLDEST.0, OLDEST.1);
        return Err(Error::refused(format!("git {version} is too old"), fix));
    }
    Ok(version.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        assert_eq!(check_version("git version 2.39.5 (Apple Git-154)").unwrap(), "2.39.5");
        assert_eq!(check_version("git version 3.0.0").unwrap(), "3.0.0");
        let error = check_version("git version 2.9.5").unwrap_err().to_string();
        assert_eq!(error, "git 2.9.5 is too old; install git 2.39 or later");
    }
}
