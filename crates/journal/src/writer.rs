//! The one writer of `.loop-agent/`. Everything that it stores passes through the redactor.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use loopdex_process::failpoint;
use loopdex_secrets::{Secrets, printable};

use crate::layout::private_folder;
use crate::mirror::{Mirrored, replace};
use crate::watch::Watch;
use crate::{
    Attempt, Error, Event, Evidence, History, Layout, Lock, Record, links, narrative, notes,
};

const PROGRESS: &str = "progress.txt";
const WINDOW: &str = "progress_window.md";
/// The folders that a run makes in `.loop-agent/`.
const EXPECTED: [&str; 3] = ["evidence", "proposals", "worktrees"];

/// A project's record, open for writing.
#[derive(Debug)]
pub struct Journal {
    layout: Layout,
    secrets: Secrets,
    history: History,
    events: Mirrored,
    progress: Mirrored,
    watch: Watch,
    /// The entries of `.loop-agent/` that are accounted for.
    known: BTreeSet<OsString>,
    tampered: BTreeSet<PathBuf>,
    open_attempts: BTreeSet<u64>,
    /// The lines of the journal that neither copy has whole.
    damaged: Vec<usize>,
    /// Whether agents can write `.loop-agent/`, so that no deletion counts as the user's.
    is_exposed: bool,
    _lock: Lock,
}

impl Journal {
    /// Opens the record, and mends what a crash or `git clean` did to it.
    pub fn open(layout: &Layout, lock: Lock, secrets: Secrets) -> Result<Self, Error> {
        layout.create()?;
        let events = Mirrored::new(layout, Layout::EVENTS);
        let progress = Mirrored::new(layout, PROGRESS);
        let after_crash = layout.has_attempt_in_flight();
        notes::add(layout, &events.reconcile_events(after_crash)?)?;
        progress.reconcile_text(after_crash)?;
        let (history, damaged) = History::read_file(&events.public)?;
        let open = history.attempts().filter(|attempt| attempt.outcome.is_none());
        let mut journal = Self {
            open_attempts: open.map(Attempt::number).collect(),
            layout: layout.clone(),
            secrets,
            history,
            events,
            progress,
            watch: Watch::default(),
            known: BTreeSet::new(),
            tampered: BTreeSet::new(),
            damaged,
            is_exposed: false,
            _lock: lock,
        };
        links::bring_back(layout);
        journal.accept_folder();
        if after_crash {
            journal.finish_closing()?;
        }
        Ok(journal)
    }

    /// A run may die between an attempt's last event and the files that are made from it.
    fn finish_closing(&mut self) -> Result<(), Error> {
        let progress = self.progress.tail(u64::MAX);
        let numbers = self.history.last_run().map(|run| run.attempts.clone()).unwrap_or_default();
        for number in numbers {
            if !self.open_attempts.contains(&number) && !narrative::has_section(&progress, number) {
                self.close_attempt(number)?;
            }
        }
        self.mark_if_idle();
        Ok(())
    }

    /// What was found damaged or was mended, a sentence each, for the user.
    pub fn take_notes(&mut self) -> Vec<String> {
        notes::take(&self.layout, &std::mem::take(&mut self.damaged))
    }

    /// Lets the evidence, proposals and report of earlier runs outlive an agent that deletes them.
    /// Call it once, before any agent or command that can write `.loop-agent/`.
    pub fn protect_evidence(&mut self) {
        self.is_exposed = true;
        links::link_all(&self.layout);
        // A new link counts as a change of the file.
        self.accept_folder();
    }

    /// Everything recorded so far.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// The attempts that have begun and not ended.
    pub fn open_attempts(&self) -> Vec<u64> {
        self.open_attempts.iter().copied().collect()
    }

    /// Records an event, and returns it as stored.
    pub fn append(&mut self, event: Event) -> Result<Record, Error> {
        self.append_record(Record::now(event))
    }

    /// Records an event with a time of its own, such as one from another machine.
    pub fn append_record(&mut self, mut record: Record) -> Result<Record, Error> {
        let mut value = serde_json::json!(record);
        strip_escapes(&mut value);
        self.secrets.redact_json(&mut value);
        let line = format!("{value}\n");
        record.event = serde_json::from_value(value).unwrap_or(Event::Unknown);

        failpoint("journal:before");
        self.mend_folder()?;
        if let Event::AttemptStarted(start) = &record.event {
            replace(&self.layout.in_flight(), b"")?;
            self.open_attempts.insert(start.attempt);
        }
        // Recovery must find a landing even after a power cut.
        self.events.append(line.as_bytes(), matches!(record.event, Event::Landing { .. }))?;
        self.watch.remember(&self.events.public);
        self.history.apply(record.clone());
        failpoint("journal:after");
        if let Event::AttemptEnded { attempt, .. } = record.event {
            self.close_attempt(attempt)?;
            self.mark_if_idle();
        }
        Ok(record)
    }

    /// The section comes after the summary, so an attempt that has one is wholly closed.
    fn close_attempt(&mut self, number: u64) -> Result<(), Error> {
        if let Some(attempt) = self.history.attempt(number) {
            let section = narrative::progress_section(attempt);
            self.write_evidence(number, Evidence::SUMMARY, &narrative::summary(attempt))?;
            self.progress.append(section.as_bytes(), false)?;
            self.watch.remember(&self.progress.public);
            self.write(WINDOW, &self.progress_window())?;
        }
        self.watch.forget_under(self.layout.evidence(number).path());
        self.open_attempts.remove(&number);
        Ok(())
    }

    fn mark_if_idle(&self) {
        if self.open_attempts.is_empty() {
            let _ = fs::remove_file(self.layout.in_flight());
        }
    }

    /// Recent attempts in a few words, for the planner.
    pub fn progress_window(&self) -> String {
        // Room for the window in characters of any width.
        narrative::window(&self.progress.tail(8 * narrative::WINDOW_CHARS as u64))
    }

    /// Writes a file of an attempt's evidence.
    pub fn write_evidence(&mut self, attempt: u64, name: &str, text: &str) -> Result<(), Error> {
        self.write(&format!("evidence/loop-{attempt}/{name}"), text).map(drop)
    }

    /// Saves an edit that is about to be undone, under a name that no earlier one has. It is not
    /// redacted, so it goes to the vault, which never leaves the machine.
    pub fn save_edit(&self, attempt: u64, name: &str, bytes: &[u8]) -> Result<PathBuf, Error> {
        let folder = self.layout.saved_edits(attempt);
        private_folder(&folder)?;
        let earlier = fs::read_dir(&folder).map_or(0, Iterator::count);
        let path = folder.join(format!("{}-{name}", earlier + 1));
        replace(&path, bytes).map(|()| path)
    }

    /// Accounts for a file that loopdex wrote by other means, such as a backlog kept in this folder.
    pub fn expect(&mut self, path: &Path) {
        if path.parent() == Some(self.layout.folder()) {
            self.known.extend(path.file_name().map(OsString::from));
        }
    }

    /// Writes a file at a path relative to `.loop-agent/`.
    pub fn write(&mut self, relative: &str, text: &str) -> Result<PathBuf, Error> {
        self.mend_folder()?;
        let mut path = self.layout.folder().to_owned();
        for part in relative.split('/') {
            private_folder(&path)?;
            path.push(part);
        }
        self.known.extend(relative.split('/').next().map(OsString::from));
        replace(&path, self.secrets.redact(text).as_bytes())?;
        links::link_one(&self.layout, relative);
        self.watch.remember(&path);
        Ok(path)
    }

    /// Takes `.loop-agent/` as it is now, when no agent can have been at it.
    pub fn accept_folder(&mut self) {
        self.known = self.entries().chain(EXPECTED.map(OsString::from)).collect();
        self.tampered.clear();
        for path in self.watch.changed() {
            if path != self.events.public && path != self.progress.public {
                self.watch.remember(&path);
            }
        }
        for name in [Layout::EVENTS, PROGRESS, ".gitignore", "report.md", WINDOW] {
            let path = self.layout.folder().join(name);
            if !self.watch.is_changed(&path) {
                self.watch.remember(&path);
            }
        }
    }

    /// Puts the journal and the progress back if someone else changed `.loop-agent/`, and returns
    /// what they changed, relative to the project.
    pub fn undo_tampering(&mut self) -> Result<Vec<String>, Error> {
        self.mend_folder()?;
        self.tampered.extend(self.watch.changed());
        let new = self.entries().filter(|name| !self.known.contains(name));
        self.tampered.extend(new.map(|name| self.layout.folder().join(name)));
        let tampered = std::mem::take(&mut self.tampered);
        if !tampered.is_empty() {
            self.layout.create()?;
            links::bring_back(&self.layout);
            self.write(WINDOW, &self.progress_window())?;
            self.accept_folder();
        }
        let project = self.layout.project();
        let relative = tampered.iter().filter_map(|path| path.strip_prefix(project).ok());
        Ok(relative.map(|path| path.display().to_string()).collect())
    }

    /// Runs before every write, so that nothing is appended to a forged file or through a link.
    fn mend_folder(&mut self) -> Result<(), Error> {
        for file in [&self.events, &self.progress] {
            if self.watch.is_changed(&file.public) {
                if fs::symlink_metadata(self.layout.folder()).is_ok_and(|found| !found.is_dir()) {
                    let _ = fs::remove_file(self.layout.folder());
                }
                self.layout.create()?;
                file.restore()?;
                self.watch.remember(&file.public);
                self.tampered.insert(file.public.clone());
            } else if !file.spare.exists() && file.public.exists() {
                // A spare that began in the middle would win after a crash.
                self.layout.create()?;
                file.renew_spare()?;
            }
        }
        Ok(())
    }

    /// Hidden names are left out: editors and file managers make them.
    fn entries(&self) -> impl Iterator<Item = OsString> + use<> {
        let entries = fs::read_dir(self.layout.folder()).into_iter().flatten().flatten();
        let names = entries.map(|entry| entry.file_name());
        names.filter(|name| !name.as_encoded_bytes().starts_with(b"."))
    }
}

impl Drop for Journal {
    /// From here on the evidence is the user's to delete.
    fn drop(&mut self) {
        // Steps do not look at earlier evidence, which would make each cost more as history grows.
        let is_back =
            !self.is_exposed || self.layout.create().is_ok() && links::bring_back(&self.layout);
        if is_back && self.open_attempts.is_empty() {
            links::unlink_all(&self.layout);
        }
    }
}

/// Every view prints what the journal holds, so terminal escapes are removed once, here.
fn strip_escapes(value: &mut serde_json::Value) {
    match value {
        serde_json::Value::String(text) => *text = printable(text).into(),
        serde_json::Value::Array(items) => items.iter_mut().for_each(strip_escapes),
        serde_json::Value::Object(map) => map.values_mut().for_each(strip_escapes),
        _ => {}
    }
}

#[cfg(test)]
mod tests;
