//! Reads a command line into the calls that it would make. Nothing is executed.

mod dispatch;
mod expand;
mod interpreters;
mod parse;
mod pieces;
mod place;
mod programs;
mod strict;
mod walk;
mod wrappers;

pub(crate) use interpreters::is_shell;
pub(crate) use parse::plain_words;
pub(crate) use place::{Place, Root};
pub(crate) use programs::{find_filters, find_starts, git_subcommand, is_downloader};
pub(crate) use strict::strict;

/// Stands in a word for text that is only known when the command runs.
const UNKNOWN: &str = "${_}";

/// Why a command cannot be judged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("it cannot be parsed as a shell command: {0}")]
    Syntax(String),
    #[error("it is longer than {} KiB", parse::LONGEST / 1024)]
    TooLong,
    #[error("it is nested too deeply, or expands too far, to be checked")]
    TooComplex,
    #[error("the shell parser failed on it")]
    ParserFault,
}

/// A word after expansion, or the text on a pipe. An unknown variable stays as `$NAME`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Word {
    pub(crate) text: String,
    /// Some of it came from the network.
    pub(crate) downloaded: bool,
}

impl Word {
    fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), downloaded: false }
    }

    fn join(words: &[Word]) -> Self {
        let texts: Vec<_> = words.iter().map(|word| word.text.as_str()).collect();
        Self { text: texts.join(" "), downloaded: words.iter().any(|word| word.downloaded) }
    }
}

/// One program with its arguments. A wrapper and what it wraps are a call each.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Call {
    /// As written, with any folder.
    pub(crate) path: String,
    /// Without its folder, in lower case: macOS finds `SUDO` too.
    pub(crate) program: String,
    pub(crate) args: Vec<String>,
    pub(crate) cwd: Place,
    /// Its work is to start the calls that follow it.
    pub(crate) is_wrapper: bool,
}

impl Call {
    /// The arguments that are not options.
    pub(crate) fn operands(&self) -> impl Iterator<Item = &str> {
        self.args.iter().map(String::as_str).filter(|arg| !arg.starts_with('-'))
    }
}

/// Whether an option is given: as one of `letters`, alone or in a cluster, or as `long`, which may
/// be abbreviated.
pub(crate) fn has_option(args: &[String], letters: &str, long: &str) -> bool {
    args.iter().take_while(|arg| *arg != "--").any(|arg| match arg.strip_prefix("--") {
        Some(name) => {
            name.split('=').next().is_some_and(|name| !name.is_empty() && long.starts_with(name))
        }
        None => arg.starts_with('-') && arg.contains(|letter| letters.contains(letter)),
    })
}

/// A failure that does not reach the command's exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hidden {
    ByPipe,
    BySequence,
}

/// Everything that a command line would do, as far as its text tells.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Script {
    pub(crate) calls: Vec<Call>,
    /// The files that it executes, or gives to an interpreter.
    pub(crate) executed: Vec<Place>,
    /// Where its redirections read.
    pub(crate) reads: Vec<Place>,
    /// Where its redirections write.
    pub(crate) writes: Vec<Place>,
    pub(crate) sets_variables: bool,
    pub(crate) runs_download: bool,
    pub(crate) is_fork_bomb: bool,
    pub(crate) can_fail: bool,
    /// It may want a command to fail, since it negates one or reads an exit code.
    pub(crate) may_expect_failure: bool,
    pub(crate) hidden: Option<Hidden>,
    /// Some pipe only records or trims what a command prints, as `| tee log` does.
    has_logging_pipe: bool,
    /// Some pipe's reader may stop early or give the verdict itself, as `| grep -q` does.
    has_other_pipe: bool,
}

impl Script {
    pub(crate) fn read(command: &str) -> Result<Self, Unreadable> {
        walk::read(command, false)
    }

    /// The command as the runner runs it: with `set -e` if it spans lines, and `pipefail` if that is safe.
    pub(crate) fn read_as_run(command: &str) -> Result<Self, Unreadable> {
        let command = &format!("{}{command}", strict::opening(command));
        let script = Self::read(command)?;
        if script.wants_pipefail() { walk::read(command, true) } else { Ok(script) }
    }

    /// Whether it runs linters, and else only what looks at their output, as in `test -z "$(gofmt -l .)"`.
    pub(crate) fn only_lints(&self) -> bool {
        let is_glue = |call: &&Call| {
            call.is_wrapper
                || !programs::can_fail(call)
                || ["[", "test", "cd"].contains(&&*call.program)
        };
        let mut others = self.calls.iter().filter(|call| !is_glue(call)).peekable();
        others.peek().is_some()
            && others.all(|call| programs::job(call) == Some(loopdex_toolchain::Job::Lint))
    }

    /// Whether `pipefail` reveals failures here, and cannot invent one through SIGPIPE.
    pub(crate) fn wants_pipefail(&self) -> bool {
        self.has_logging_pipe && !self.has_other_pipe
    }
}
