//! Tells the user's edits of loopdex's own files from an agent's, and undoes the agent's.

use std::path::Path;

use loopdex_backlog::{Backlog, Problems};
use loopdex_git::{Oid, Repo};

use super::Records;
use crate::Result;
use crate::error::some_of;
use crate::own_files::{Content, Suspect, put_back};

impl Records<'_> {
    /// Adopts the user's edits and puts back the rest. `moved_to` is a commit that someone else
    /// has made meanwhile: content that it holds is the user's.
    pub(crate) fn review_edits(
        &mut self,
        suspect: Suspect,
        moved_to: Option<(&Repo, &Oid)>,
    ) -> Result<()> {
        if suspect == Suspect::User {
            self.journal.accept_folder();
        }
        let in_record = self.journal.undo_tampering()?;
        if suspect != Suspect::User {
            self.tampered.extend(in_record);
        }
        for (path, content) in self.own.edited() {
            let is_users = suspect == Suspect::User
                || (suspect == Suspect::Either && self.is_harmless(&path, &content))
                || moved_to
                    .is_some_and(|(repo, tip)| self.is_committed(repo, tip, &path, &content));
            if is_users {
                self.adopt(&path, content)?;
            } else {
                let what =
                    put_back(&self.journal, &self.own, self.project.layout(), &path, &content)?;
                self.tampered.push(what);
            }
        }
        // With several attempts under way there is no telling whose agent it was.
        if self.journal.open_attempts().len() > 1 && !self.tampered.is_empty() {
            let files = some_of(self.take_tampered());
            self.note(
                None,
                format!(
                    "loopdex's own files were changed while several tasks ran, and are back as they were: {files}"
                ),
            )?;
        }
        Ok(())
    }

    pub(crate) fn has_edits(&self) -> bool {
        !self.own.edited().is_empty()
    }

    /// What was put back since the last call.
    pub(crate) fn take_tampered(&mut self) -> Vec<String> {
        std::mem::take(&mut self.tampered)
    }

    fn adopt(&mut self, path: &Path, content: Content) -> Result<()> {
        self.own.accept(path, content)?;
        if self.path.as_deref() == Some(path) {
            let read = Backlog::read(path);
            let found = read.as_ref().map(|backlog| self.project.lint_errors(backlog));
            self.broken = found.map_err(Problems::clone).and_then(|found| found).err();
            if let Ok(backlog) = read {
                self.backlog = backlog;
            }
        }
        Ok(())
    }

    fn is_committed(&self, repo: &Repo, tip: &Oid, path: &Path, content: &Content) -> bool {
        let committed =
            repo.tree_of(tip).and_then(|tree| repo.read(&tree, &self.project.relative(path)));
        committed.ok().flatten().is_some_and(|bytes| content.bytes() == Some(&bytes[..]))
    }

    /// An edit that leaves the spec, its record and every known task as they were cannot make one pass.
    fn is_harmless(&self, path: &Path, content: &Content) -> bool {
        let parse = |bytes: Option<&[u8]>| Backlog::parse("", bytes?).ok();
        let (Some(before), Some(after)) = (parse(self.own.known(path)), parse(content.bytes()))
        else {
            return false;
        };
        self.path.as_deref() == Some(path)
            && (before.spec(), before.acceptance()) == (after.spec(), after.acceptance())
            && before.tasks().iter().all(|task| after.task(&task.id) == Some(task))
            && after
                .tasks()
                .iter()
                .all(|task| before.task(&task.id).is_some() || task.supersedes.is_empty())
    }
}
