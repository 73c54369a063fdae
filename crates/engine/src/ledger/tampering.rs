//! Tells the user's edits of loopdex's own files from an agent's, and undoes the agent's.

use std::path::Path;

use loopdex_backlog::{Backlog, Problems};
use loopdex_journal::{Event, Journal, Layout, Lock, RunLock};
use loopdex_secrets::Secrets;

use super::Ledger;
use super::own_files::{Content, OwnFiles, changed_at};
use crate::Result;

/// Who could have changed the files since they were last looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Suspect {
    /// Nothing of the run's was able to.
    User,
    /// The agents work elsewhere, but nothing confines them.
    Either,
    /// An agent or a command was at work in this very folder.
    Agent,
}

impl Ledger<'_> {
    /// Adopts the user's edits and puts back the rest. `committed` says whether the user has
    /// committed this content, which makes it theirs.
    pub(crate) fn review_edits(
        &mut self,
        suspect: Suspect,
        committed: &mut dyn FnMut(&Path, &[u8]) -> bool,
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
                || content.bytes().is_some_and(|bytes| committed(&path, bytes));
            if is_users {
                self.adopt(&path, content)?;
            } else {
                let what =
                    put_back(&self.journal, &self.own, self.project.layout(), &path, &content)?;
                self.tampered.push(what);
            }
        }
        Ok(())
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

    /// An edit that leaves every known task as it was cannot make one pass.
    fn is_harmless(&self, path: &Path, content: &Content) -> bool {
        let parse = |bytes: Option<&[u8]>| Backlog::parse("", bytes?).ok();
        let (Some(before), Some(after)) = (parse(self.own.known(path)), parse(content.bytes()))
        else {
            return false;
        };
        self.path.as_deref() == Some(path)
            && before.tasks().iter().all(|task| after.task(&task.id) == Some(task))
            && after
                .tasks()
                .iter()
                .all(|task| before.task(&task.id).is_some() || task.supersedes.is_empty())
    }
}

/// Undoes what a dead run's agent did to loopdex's own files. Later edits are the user's.
pub(crate) fn undo_dying_edits(layout: &Layout, secrets: &Secrets) -> Result<()> {
    if !layout.has_attempt_in_flight() || RunLock::is_held(layout) {
        return Ok(());
    }
    let Ok(lock) = Lock::take(layout) else { return Ok(()) };
    let mut own = OwnFiles::remembered(layout.project(), layout.vault());
    let edited = own.edited();
    let mut journal = match Journal::open(layout, lock, secrets.clone()) {
        // On a full disk the record can still be read.
        Err(_) if edited.is_empty() => return Ok(()),
        opened => opened?,
    };
    let death = RunLock::gone_since(layout);
    for (path, content) in edited {
        if death.is_some() && changed_at(&path) > death {
            own.accept(&path, content)?;
        } else {
            let what = put_back(&journal, &own, layout, &path, &content)?;
            let text =
                format!("put back {what}: it changed while the dead run's agent was at work");
            journal.append(Event::Noted { attempt: journal.open_attempts().pop(), text })?;
        }
    }
    Ok(())
}

/// The edit may have been the user's after all, so it is saved first. Returns both places.
fn put_back(
    journal: &Journal,
    own: &OwnFiles,
    layout: &Layout,
    path: &Path,
    edit: &Content,
) -> Result<String> {
    let shown =
        |path: &Path| path.strip_prefix(layout.project()).unwrap_or(path).display().to_string();
    let mut what = shown(path);
    if let Some(bytes) = edit.bytes() {
        let attempt = journal.open_attempts().pop().unwrap_or_default();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        what += &format!(
            " (the edit is saved as {})",
            shown(&journal.save_edit(attempt, &name, bytes)?)
        );
    }
    own.put_back(path)?;
    Ok(what)
}
