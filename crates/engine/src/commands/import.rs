//! `import`: adds another tool's tasks to the backlog.

use loopdex_backlog::Status;
use loopdex_git::Repo;
use loopdex_import::{Branch, Input, Options};
use loopdex_journal::{History, Lock};

use crate::error::refuse;
use crate::observer::Unobserved;
use crate::records::Records;
use crate::{Project, Result};

/// What an import did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Imported {
    /// The format that was recognised.
    pub format: &'static str,
    /// The ids of the new tasks.
    pub added: Vec<String>,
    /// How many tasks the backlog had already.
    pub already: usize,
    /// Each thing that was changed or could not be carried over.
    pub notes: Vec<String>,
    /// How many of the new drafts have nothing to verify them.
    pub unverified: usize,
}

impl Project {
    /// Adds drafts for what a branch's pull request still asks for. With no branch named, it is the
    /// one that holds the finished tasks.
    pub fn import_pull_request(&self, branch: Option<&str>, options: &Options) -> Result<Imported> {
        let repo = Repo::open(self.dir())?;
        let current = repo.head()?.branch;
        let (backlog, history) = (self.backlog_or_empty()?, History::read(self.layout())?);
        let under_way = || self.branch_under_way(backlog.tasks(), &history);
        let Some(branch) = branch.map(str::to_owned).or_else(under_way).or(current) else {
            refuse!("HEAD is detached, so it has no pull request; name a branch with `--branch`");
        };
        let head =
            Branch { project: self.dir(), name: &branch, remote: repo.push_address(&branch) };
        self.import(Input::PullRequest(head), options)
    }

    /// Adds the tasks to the backlog, creating it if need be. Open tasks come in as drafts.
    pub fn import(&self, input: Input, options: &Options) -> Result<Imported> {
        let read = loopdex_import::read(input, options)?;
        let format = read.format;
        let mut records = Records::open(self, Lock::take(self.layout())?, &Unobserved)?;
        records.load_backlog(true)?;
        let mut backlog = records.backlog.clone();
        let merged = loopdex_import::merge(&mut backlog, read)?;
        let notes = [std::mem::take(&mut records.notes), merged.notes].concat();
        let drafts = merged
            .added
            .iter()
            .filter_map(|id| backlog.task(id))
            .filter(|task| task.status == Status::Draft);
        let unverified = drafts
            .filter(|task| task.verify.is_empty() && self.settings().checks.is_empty())
            .count();
        if !merged.added.is_empty() {
            records.write_backlog(backlog)?;
        }
        Ok(Imported { format, added: merged.added, already: merged.already, notes, unverified })
    }
}
