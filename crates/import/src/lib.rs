//! Turns other tools' task files into loopdex tasks.
//!
//! [`read`] recognises the format, hands the text to that format's reader, and then mends what a
//! backlog cannot hold: repeated ids, lost dependencies, cycles. [`merge`] adds the result to a
//! backlog. Whatever is changed or left out on the way gets a note.

mod commands;
mod dependencies;
mod documents;
mod error;
mod finish;
mod folder;
mod formats;
mod found;
mod identity;
mod json;
mod left_out;
mod legend;
mod markdown;
mod merge;
mod pull_request;
mod record;

use std::path::Path;

use loopdex_backlog::yaml::STDIN;
use loopdex_backlog::{Backlog, Task};

pub use documents::planning_documents;
pub use error::{Error, Result};
pub use merge::{Merged, merge};
pub use pull_request::{Branch, GitHub};

/// What to import.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Input<'a> {
    /// A file, or a folder that holds one.
    Path(&'a Path),
    /// The bytes of a file.
    Stdin(&'a [u8]),
    /// The unresolved review comments and failed checks of a branch's pull request on GitHub.
    PullRequest(Branch<'a>),
}

/// How to import it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Options {
    /// Which of Task Master's lists to take; `master` by default.
    pub tag: Option<String>,
    /// Commands to add to every task that is not done.
    pub verify: Vec<String>,
}

/// Tasks that are ready for [`merge`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Imported {
    /// The format's name, for people.
    pub format: &'static str,
    /// The tasks, in the order of their source.
    pub tasks: Vec<Task>,
    /// One printable line for each thing that was changed or not carried over.
    pub notes: Vec<String>,
}

/// Reads the tasks of any known format.
///
/// Open tasks are drafts, and no other task keeps a command from the file, so nothing unreviewed
/// can run. Ids are unique, and dependencies are known and free of cycles.
pub fn read(input: Input, options: &Options) -> Result<Imported> {
    let tag = options.tag.as_deref();
    let mut found = match input {
        Input::Path(path) if path.is_dir() => folder::read(path, tag)?,
        Input::Path(path) => formats::read_file(path, tag)?,
        Input::Stdin(bytes) => formats::read(&found::Document::decode(STDIN, bytes)?, tag)?,
        Input::PullRequest(branch) => pull_request::read(branch)?,
    };
    if tag.is_some() && found.format != formats::task_master::NAME {
        found.note("--tag was ignored: only Task Master files have tags");
    }
    finish::unreviewed(found, &options.verify)
}

/// Converts the Bash LoopDex's `backlog.md` and its archive, and returns the notes as well.
///
/// That backlog has been reviewed, so its tasks keep their states and commands. Only one that the
/// Bash LoopDex would never have run becomes a draft.
pub fn convert_bash_backlog(loop_agent_dir: &Path) -> Result<(Backlog, Vec<String>)> {
    let path = loop_agent_dir.join(formats::bash::FILE);
    let found = formats::bash::read_with_archive(&found::Document::read(&path)?, &path)?;
    let Imported { tasks, notes, .. } = finish::reviewed(found)?;
    let mut backlog = Backlog::empty(".loop-agent/backlog.yaml");
    backlog.append(&tasks)?;
    Ok((backlog, notes))
}
