//! Reads the exports that `land` is given, and copies their record into this project's.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use loopdex_backlog::Status;
use loopdex_journal::{Attempt, AttemptStart, Event, Evidence, History, Layout, Outcome, Record};

use super::{EVENTS, MANIFEST, VERSION, bundle_in, hide_from_git};
use crate::Result;
use crate::context::Context;
use crate::error::refuse;
use crate::options::Selection;
use crate::records::Records;
use crate::records::blocks::block_if_due;

const MAX_EVENTS_BYTES: u64 = 64 << 20;
const MAX_EVIDENCE_FILES: usize = 500;

/// An attempt that another machine made.
pub(crate) struct Foreign {
    attempt: Attempt,
    folder: PathBuf,
}

/// Everything that `land` was given.
#[derive(Default)]
pub(crate) struct Deliveries {
    attempts: Vec<Foreign>,
    notes: Vec<String>,
}

impl Deliveries {
    /// None in any run but that of `land`.
    pub(crate) fn read(context: &Context) -> Result<Option<Self>> {
        let folders = &context.options.deliveries;
        if folders.is_empty() {
            return Ok(None);
        }
        let (mut received, mut found) = (Self::default(), 0);
        for folder in folders.iter().flat_map(|folder| exports_in(folder)) {
            if is_export(&folder) {
                hide_from_git(context, &folder);
            }
            match read_export(&folder) {
                Ok(attempts) => {
                    found += 1;
                    received.attempts.extend(attempts);
                }
                Err(why) => received
                    .notes
                    .push(format!("nothing was taken from {}: {why}", folder.display())),
            }
        }
        if found == 0 {
            refuse!(
                "{}\ngive `land` the folders that `loopdex run --export` wrote",
                received.notes.join("\n")
            );
        }
        Ok(Some(received))
    }

    pub(crate) fn selection(&self) -> Selection {
        Selection::only(self.attempts.iter().map(|foreign| foreign.attempt.start.task.clone()))
    }

    /// Copies in the attempts that did not pass, and returns by task those that claim to.
    pub(crate) fn merge_journals(
        self,
        context: &Context,
        records: &mut Records,
    ) -> Result<HashMap<String, Foreign>> {
        self.notes.into_iter().try_for_each(|note| records.note(None, note))?;
        let mut passes = HashMap::new();
        for foreign in self.attempts {
            let (id, theirs) = (foreign.attempt.start.task.clone(), &foreign.attempt);
            let is_repeat = passes.contains_key(&id)
                || records.history().attempts_at(&id).any(|own| own.started == theirs.started);
            let obstacle = match records.backlog.task(&id) {
                None => Some("the backlog has no such task".into()),
                Some(task) if task.content_hash() != theirs.start.hash => {
                    Some("the task has been edited since".into())
                }
                Some(task) if records.status(task) != Status::Pending => {
                    Some(format!("it is {} already", records.status(task)))
                }
                Some(_) => is_repeat.then(|| "it was delivered twice".into()),
            };
            if let Some(why) = obstacle {
                let folder = foreign.folder.display();
                records.note(
                    None,
                    format!("passed over an attempt at task {id} in {folder}: {why}"),
                )?;
            } else if theirs.landed().is_some() {
                passes.insert(id, foreign);
            } else {
                foreign.replay(context, records)?;
            }
        }
        Ok(passes)
    }
}

/// The folder itself, or the exports that an artifact download put below it.
fn exports_in(folder: &Path) -> Vec<PathBuf> {
    let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
    let below = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut below: Vec<_> = below.filter(|path| is_export(path)).collect();
    below.sort();
    if below.is_empty() || is_export(&folder) { vec![folder] } else { below }
}

/// Whole or not.
fn is_export(folder: &Path) -> bool {
    !folder.ends_with(Layout::FOLDER)
        && [MANIFEST, EVENTS].iter().any(|name| folder.join(name).is_file())
}

fn read_export(folder: &Path) -> Result<Vec<Foreign>, String> {
    let plain = |name| {
        let path = folder.join(name);
        let found = path
            .symlink_metadata()
            .map_err(|_| format!("it has no {name}, so its job was lost or did not finish"))?;
        (found.is_file() && found.len() <= MAX_EVENTS_BYTES)
            .then_some(path)
            .ok_or(format!("its {name} is not a plain file under 64 MiB"))
    };
    let manifest: serde_json::Value =
        serde_json::from_slice(&fs::read(plain(MANIFEST)?).unwrap_or_default()).unwrap_or_default();
    if manifest["version"] != VERSION {
        return Err(format!(
            "its {MANIFEST} is not of version {VERSION}; use the same loopdex in every job"
        ));
    }
    let mut history = History::default();
    for record in Record::read_all(&plain(EVENTS)?).map_err(|error| error.to_string())? {
        history.apply(record);
    }
    if manifest["attempts"] != history.attempts().count() {
        return Err(format!("its {EVENTS} is damaged"));
    }
    let ended = history.attempts().filter(|attempt| attempt.outcome.is_some());
    Ok(ended.map(|attempt| Foreign { attempt: attempt.clone(), folder: folder.into() }).collect())
}

impl Foreign {
    pub(crate) fn bundle(&self) -> PathBuf {
        bundle_in(&self.folder, self.attempt.number())
    }

    /// Its implementer's `for_user` lines. The rest of the hand-over is worked out anew.
    pub(crate) fn for_user(&self) -> Vec<String> {
        let todos = self.attempt.landed().into_iter().flat_map(|landed| &landed.before_use);
        let said = todos.filter(|todo| todo.topic == loopdex_journal::Topic::ForUser);
        said.map(|todo| todo.text.clone()).collect()
    }

    /// Adds what the job spent, heard and saved to a local attempt.
    pub(crate) fn copy_record(&self, records: &mut Records, attempt: u64) -> Result<()> {
        let local = |name: &str| format!("job-{name}");
        let evidence = Evidence::under(&self.folder, self.attempt.number());
        for name in
            evidence.files().into_iter().filter(|name| name.len() < 200).take(MAX_EVIDENCE_FILES)
        {
            let text = evidence.read(&name).unwrap_or_default();
            let is_ours = name == Evidence::DIFF && self.attempt.landed().is_none();
            let name = if is_ours { name } else { local(&name) };
            records.journal.write_evidence(attempt, &name, &text)?;
        }
        for mut call in self.attempt.calls.iter().cloned() {
            call.reply = call.reply.as_deref().map(local);
            records.record(Event::AgentCalled { attempt, call })?;
        }
        self.attempt
            .judgements
            .iter()
            .cloned()
            .try_for_each(|judgement| records.record(Event::Judged { attempt, judgement }))
    }

    fn replay(&self, context: &Context, records: &mut Records) -> Result<()> {
        let outcome = match self.attempt.outcome.clone() {
            Some(outcome @ (Outcome::Failed(_) | Outcome::Parked { .. })) => outcome,
            // Its kept work stayed on the other machine.
            other => Outcome::Interrupted {
                reason: other.as_ref().and_then(Outcome::reason).unwrap_or_default().into(),
                kept: None,
            },
        };
        let attempt = records.next_number(&context.repo)?;
        let start = AttemptStart { attempt, slot: 0, ..self.attempt.start.clone() };
        records.replay(Record {
            time: self.attempt.started,
            ..Record::now(Event::AttemptStarted(start))
        })?;
        self.copy_record(records, attempt)?;
        records.replay(Record {
            time: self.attempt.last_seen,
            ..Record::now(Event::AttemptEnded { attempt, outcome, checkpoint: false })
        })?;
        block_if_due(context, records, attempt).map(drop)
    }
}
