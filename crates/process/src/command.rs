//! Describes a supervised command and its result.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Access, Cancel, Captured, Error, Input, Sandbox, failpoint, supervise};

/// Variables that would point git at another repository, or change what a path means. A
/// confined command does not inherit them.
pub const GIT_LOCATION_VARIABLES: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_INDEX_VERSION",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_CONFIG",
    "GIT_GRAFT_FILE",
    "GIT_SHALLOW_FILE",
    "GIT_ATTR_SOURCE",
    "GIT_REFLOG_ACTION",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// Where a line came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Standard output, and standard error when merged.
    Stdout,
    /// Standard error.
    Stderr,
}

/// What to do after a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// Keep going.
    Continue,
    /// Keep going, and until the next line allow this much silence in place of the idle timeout.
    AllowSilence(Duration),
    /// The result has been seen: allow a short time to exit, then end the tree.
    Finished,
    /// End the tree now, and pass on no more lines.
    Abort,
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It exited with this code.
    Exited(i32),
    /// A signal that the supervisor did not send killed it. Bubblewrap and containers report this
    /// as a shell does, as `Exited(128 + signal)`.
    Signalled(i32),
    /// It ran past its timeout.
    TimedOut,
    /// It printed nothing for its idle timeout.
    Idle,
    /// Its [`Cancel`] was set.
    Cancelled,
    /// It did not exit after [`Flow::Finished`].
    Lingered,
    /// It was ended by [`Flow::Abort`].
    Aborted,
}

/// The result of a command whose whole process tree is gone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// How it ended.
    pub ending: Ending,
    /// Its standard output.
    pub stdout: Captured,
    /// Its standard error; empty when merged.
    pub stderr: Captured,
    /// The time from its start to the end of its tree.
    pub elapsed: Duration,
    /// What its tree used.
    pub footprint: Footprint,
}

/// What a command takes of the machine, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// The memory of its largest process.
    pub memory: u64,
    /// What it writes to disk.
    pub written: u64,
}

impl Output {
    /// Whether it exited by itself with code 0.
    pub fn success(&self) -> bool {
        self.code() == Some(0)
    }

    /// Its exit code, if it exited by itself.
    pub fn code(&self) -> Option<i32> {
        match self.ending {
            Ending::Exited(code) => Some(code),
            _ => None,
        }
    }
}

pub(crate) type OnLine<'a> = Box<dyn FnMut(Stream, &str) -> Flow + 'a>;

/// What is executed, and where.
#[derive(Clone, Default)]
pub(crate) struct Invocation {
    pub(crate) program: OsString,
    pub(crate) args: Vec<OsString>,
    pub(crate) cwd: Option<PathBuf>,
    /// Changes to the inherited environment; `None` removes.
    pub(crate) env: BTreeMap<OsString, Option<OsString>>,
}

impl Invocation {
    /// The working folder without links, for a wrapper that changes to it by itself.
    pub(crate) fn real_cwd(&self) -> Result<PathBuf, Error> {
        let cwd = self.cwd.as_deref().unwrap_or(Path::new("."));
        cwd.canonicalize().map_err(|source| Error::starting(&self.program, Some(cwd), source))
    }

    pub(crate) fn to_std(&self) -> std::process::Command {
        let mut command = std::process::Command::new(&self.program);
        command.args(&self.args);
        if let Some(cwd) = &self.cwd {
            command.current_dir(cwd);
        }
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        for name in failpoint::VARIABLES {
            command.env_remove(name);
        }
        command
    }
}

/// A program to run in a session of its own, with no terminal and default signal handling.
#[must_use]
#[derive(Default)]
pub struct Command<'a> {
    pub(crate) invocation: Invocation,
    pub(crate) stdin: Option<Input>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) idle_timeout: Option<Duration>,
    pub(crate) cancel: Option<Cancel>,
    pub(crate) merge_stderr: bool,
    pub(crate) stdout_to_file: bool,
    pub(crate) keep_all: bool,
    pub(crate) finishes_if_orphaned: bool,
    pub(crate) on_line: Option<OnLine<'a>>,
    pub(crate) confinement: Option<(Sandbox, Access)>,
}

impl<'a> Command<'a> {
    /// A command that inherits the environment and the working folder, and has no time limit.
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let invocation = Invocation { program: program.as_ref().into(), ..Invocation::default() };
        Self { invocation, ..Self::default() }
    }

    /// Adds an argument.
    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.invocation.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    /// Sets the working folder.
    pub fn cwd(mut self, folder: impl AsRef<Path>) -> Self {
        self.invocation.cwd = Some(folder.as_ref().into());
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.invocation.env.insert(name.as_ref().into(), Some(value.as_ref().into()));
        self
    }

    /// Sets variables.
    pub fn envs(
        self,
        vars: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> Self {
        vars.into_iter().fold(self, |command, (name, value)| command.env(name, value))
    }

    /// Withholds a variable.
    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.invocation.env.insert(name.as_ref().into(), None);
        self
    }

    /// Offers these bytes on standard input, which is otherwise null. The child need not read them.
    pub fn stdin(self, bytes: Vec<u8>) -> Self {
        self.input(Input::whole(bytes))
    }

    /// Keeps standard input open for whatever is sent to `input`, until that is closed.
    pub fn input(mut self, input: Input) -> Self {
        self.stdin = Some(input);
        self
    }

    /// Ends the tree after this long.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout = Some(limit);
        self
    }

    /// Ends the tree once it has printed nothing for this long.
    pub fn idle_timeout(mut self, limit: Duration) -> Self {
        self.idle_timeout = Some(limit);
        self
    }

    /// Ends the tree when the flag is set; if it is set already, nothing is started.
    pub fn cancel(mut self, cancel: &Cancel) -> Self {
        self.cancel = Some(cancel.clone());
        self
    }

    /// Sends both streams to `stdout`, in the order they were written.
    pub fn merge_stderr(mut self) -> Self {
        self.merge_stderr = true;
        self
    }

    /// Gives the child a file for standard output, for programs that exit before a pipe is flushed.
    pub fn stdout_to_file(mut self) -> Self {
        self.stdout_to_file = true;
        self
    }

    /// Keeps all of standard output. Otherwise a call keeps 10 MB in all, as heads and tails.
    pub fn keep_all(mut self) -> Self {
        self.keep_all = true;
        self
    }

    /// If the runner dies, gives the child a few seconds to finish before it is ended.
    pub fn finish_if_orphaned(mut self) -> Self {
        self.finishes_if_orphaned = true;
        self
    }

    /// Calls back, on the calling thread, with every line (cut at 8 MB, without its line ending).
    pub fn on_line(mut self, callback: impl FnMut(Stream, &str) -> Flow + 'a) -> Self {
        self.on_line = Some(Box::new(callback));
        self
    }

    /// Runs it in the sandbox.
    pub fn confine(mut self, sandbox: &Sandbox, access: &Access) -> Self {
        for name in GIT_LOCATION_VARIABLES {
            self.invocation.env.entry(name.into()).or_insert(None);
        }
        self.confinement = Some((sandbox.clone(), access.clone()));
        self
    }

    /// Runs it, and returns only when it and everything it started are gone.
    pub fn run(self) -> Result<Output, Error> {
        supervise::run(self)
    }
}
