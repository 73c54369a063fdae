//! The spec's documents, and whether the last round of acceptance is about today's code.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use loopdex_backlog::Backlog;
use loopdex_git::{Oid, Repo};
use loopdex_journal::{AcceptanceView, History};

use crate::digest::digest;
use crate::error::refuse;
use crate::{Error, Project, Result};

const MAX_DOCUMENT_BYTES: u64 = 16 << 20;

/// What a round of acceptance is about.
pub(crate) struct Subject {
    pub(crate) tree: Oid,
    /// Each document's name and text.
    pub(crate) spec: Vec<(String, String)>,
    pub(crate) hash: String,
}

impl Project {
    /// A planning document's name and text, fit for a prompt.
    pub(crate) fn read_document(&self, path: &Path) -> Result<(String, String)> {
        let mut bytes = Vec::new();
        (File::open(path)
            .and_then(|file| file.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes)))
        .map_err(Error::io("read", path))?;
        if bytes.len() as u64 > MAX_DOCUMENT_BYTES {
            refuse!("{} is over 16 MiB; give the part that says what to build", path.display());
        }
        let text = loopdex_backlog::yaml::decode(path, &bytes)
            .map_err(|why| Error::Refused(format!("{}: {why}", path.display())))?;
        Ok((self.relative(path), self.secrets().redact(&text).into_owned()))
    }

    /// The tip of `branch`, or of the checkout's, or the work that `--no-commit` has left on it.
    pub(crate) fn subject(
        &self,
        repo: &Repo,
        branch: Option<&str>,
        backlog: &Backlog,
        history: &History,
    ) -> Result<Subject> {
        let Some(tip) = repo.tip_or_head(branch)? else {
            refuse!("there is no commit to check against the spec");
        };
        let last = history.attempts().rev().find_map(|attempt| attempt.landed());
        let is_piled_up = || {
            self.has_uncommitted_work()
                || repo.status_entries().is_ok_and(|entries| !entries.is_empty())
        };
        let piled_up = last
            .filter(|landed| landed.commit.is_none() && is_piled_up())
            .and_then(|landed| Oid::parse(landed.tree.as_ref()?));
        let tree = piled_up.map_or_else(|| repo.tree_of(&tip), Ok)?;
        let read = |name: &String| self.read_document(&self.dir().join(name));
        let spec: Vec<_> = backlog.spec().iter().map(read).collect::<Result<_>>()?;
        let mut content = repo.code_of(&tree)?.to_string();
        content
            .extend(spec.iter().flat_map(|(_, text)| text.lines().flat_map(|line| [line, "\n"])));
        Ok(Subject { tree, spec, hash: format!("{:.16}", digest(content.as_bytes())) })
    }

    /// None without a spec. What cannot be read leaves it pending.
    pub(crate) fn acceptance(
        &self,
        branch: Option<&str>,
        backlog: &Backlog,
        history: &History,
    ) -> Option<AcceptanceView> {
        if backlog.spec().is_empty() {
            return None;
        }
        let repo = self.repo().ok();
        let on_branch = repo.as_ref().and_then(|repo| self.backlog_on(repo, branch).ok()?);
        let recorded = on_branch.iter().chain([backlog]).filter_map(Backlog::acceptance);
        let rounds: Vec<_> = recorded.chain(history.acceptance().cloned()).collect();
        let subject = repo.and_then(|repo| self.subject(&repo, branch, backlog, history).ok());
        Some(AcceptanceView::new(&rounds, &subject.map_or("none".into(), |subject| subject.hash)))
    }
}
