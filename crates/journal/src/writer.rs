//! The one writer of `.loop-agent/`. Everything that it stores passes through the redactor.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use loopdex_process::failpoint;
use loopdex_secrets::{Secrets, printable};

use crate::layout::private_folder;
use crate::mirror::{Mirrored, replace};
use crate::watch::Watch;
use crate::{Attempt, Error, Event, Evidence, History, Layout, Lock, Record, narrative, notes};

const PROGRESS: &str = "progress.txt";
const WINDOW: &str = "progress_window.md";

/// A project's record, open for writing.
#[derive(Debug)]
pub struct Journal {
    layout: Layout,
    secrets: Secrets,
    history: History,
    events: Mirrored,
    progress: Mirrored,
    watch: Watch,
    open_attempts: BTreeSet<u64>,
    /// The lines of the journal that neither copy has whole.
    damaged: Vec<usize>,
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
            damaged,
            _lock: lock,
        };
        journal.watch.remember(&journal.events.public);
        journal.watch.remember(&journal.progress.public);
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

    /// Everything recorded so far.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// The attempts that have begun and not ended.
    pub fn open_attempts(&self) -> Vec<u64> {
        self.open_attempts.iter().copied().collect()
    }

    /// Records an event, and returns it as stored.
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

    /// Writes a file at a path relative to `.loop-agent/`.
    pub fn write(&mut self, relative: &str, text: &str) -> Result<PathBuf, Error> {
        self.mend_folder()?;
        let mut path = self.layout.folder().to_owned();
        for part in relative.split('/') {
            private_folder(&path)?;
            path.push(part);
        }
        replace(&path, self.secrets.redact(text).as_bytes())?;
        Ok(path)
    }

    /// Runs before every write, so that nothing is appended to a file that was deleted or changed.
    fn mend_folder(&mut self) -> Result<(), Error> {
        for file in [&self.events, &self.progress] {
            if self.watch.is_changed(&file.public) {
                if fs::symlink_metadata(self.layout.folder()).is_ok_and(|found| !found.is_dir()) {
                    let _ = fs::remove_file(self.layout.folder());
                }
                self.layout.create()?;
                file.restore()?;
                self.watch.remember(&file.public);
            } else if !file.spare.exists() && file.public.exists() {
                // A spare that began in the middle would win after a crash.
                self.layout.create()?;
                file.renew_spare()?;
            }
        }
        Ok(())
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
