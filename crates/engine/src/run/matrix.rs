//! Carries work between machines: `run --export` writes a folder, and `land` reads it.
//!
//! The folder has `export.json`, the run's `events.jsonl`, and for each attempt `evidence/loop-N/`
//! and, for a pass, `loop-N.bundle`. All of it is untrusted when it comes back.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use loopdex_backlog::Status;
use loopdex_journal::{Attempt, AttemptStart, Event, Evidence, History, Layout, Outcome, Record};

use super::Selection;
use super::dispatch::next_number;
use super::verdict::block_if_due;
use crate::error::refuse;
use crate::ledger::Ledger;
use crate::session::Session;
use crate::{Error, Result};

const MANIFEST: &str = "export.json";
const VERSION: u64 = 1;
const EVENTS: &str = "events.jsonl";
const MAX_EVENTS_BYTES: u64 = 64 << 20;
const MAX_EVIDENCE_FILES: usize = 500;

/// An attempt that another machine made.
#[derive(Debug, Clone)]
pub(crate) struct Foreign {
    attempt: Attempt,
    folder: PathBuf,
}

/// One that it says has passed.
#[derive(Debug, Clone)]
pub(crate) struct Delivery {
    pub(crate) attempt: Foreign,
    pub(crate) bundle: PathBuf,
}

/// Everything that `land` was given; none in any other run.
pub(super) struct Deliveries(Option<Received>);

#[derive(Default)]
struct Received {
    attempts: Vec<Foreign>,
    notes: Vec<String>,
}

/// Finds out in the evening what would otherwise lose the work in the morning.
pub(super) fn prepare_export(session: &Session, folder: &Path) -> Result<()> {
    if session.options.goal.is_some() {
        refuse!(
            "`land` takes only tasks of the backlog, so a goal cannot be exported; use `loopdex task add`"
        );
    }
    fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    // An earlier export in this folder must not vouch for a job that dies.
    let _ = fs::remove_file(folder.join(MANIFEST));
    hide_from_git(session, folder);
    Ok(())
}

/// An export inside the checkout must not make it dirty. It may share its folder with other files.
fn hide_from_git(session: &Session, folder: &Path) {
    if folder.canonicalize().is_ok_and(|path| path.starts_with(session.repo.root())) {
        let names =
            format!("/.gitignore\n/{MANIFEST}\n/{EVENTS}\n/evidence/loop-*\n/loop-*.bundle\n");
        let _ = File::create_new(folder.join(".gitignore"))
            .and_then(|mut file| file.write_all(names.as_bytes()));
    }
}

pub(super) fn export(session: &Session, folder: &Path) -> Result<()> {
    let write = |path: PathBuf, text: &str| {
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, text))
            .map_err(Error::io("write", &path))
    };
    let (layout, landings) = (session.project.layout(), session.landings.lock().clone());
    let ledger = session.ledger.lock();
    let history = ledger.history();
    let numbers = history.last_run().map_or(&[][..], |run| &run.attempts);
    let mut records = Record::read_all(&layout.events())?;
    records.retain(|record| record.event.attempt().is_some_and(|number| numbers.contains(&number)));
    write(
        folder.join(EVENTS),
        &records.iter().map(|it| format!("{}\n", serde_json::json!(it))).collect::<String>(),
    )?;
    for attempt in history.among(numbers) {
        let (evidence, name) =
            (layout.evidence(attempt.number()), format!("loop-{}", attempt.number()));
        for file in evidence.files() {
            write(
                folder.join("evidence").join(&name).join(&file),
                &evidence.read(&file).unwrap_or_default(),
            )?;
        }
        let landing = landings
            .iter()
            .find(|it| it.task == attempt.start.task)
            .filter(|_| attempt.landed().is_some());
        if let Some((parent, commit)) =
            landing.and_then(|it| it.parent.as_ref().zip(it.commit.as_ref()))
        {
            let file = std::path::absolute(folder.join(name).with_extension("bundle"));
            session.repo.write_bundle(
                parent,
                commit,
                &file.map_err(Error::io("write", folder))?,
            )?;
        }
    }
    // Last, so that a job that died while exporting counts as lost.
    let manifest = serde_json::json!({"version": VERSION, "attempts": numbers.len()});
    write(folder.join(MANIFEST), &format!("{manifest}\n"))
}

impl Deliveries {
    pub(super) fn read(session: &Session) -> Result<Self> {
        let folders = &session.options.deliveries;
        if folders.is_empty() {
            return Ok(Self(None));
        }
        let (mut received, mut found) = (Received::default(), 0);
        for folder in folders.iter().flat_map(|folder| exports_in(folder)) {
            if is_export(&folder) {
                hide_from_git(session, &folder);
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
        Ok(Self(Some(received)))
    }

    pub(super) fn selection(&self) -> Option<Selection> {
        let tasks = self.0.as_ref()?.attempts.iter().map(|it| it.attempt.start.task.clone());
        Some(Selection(Some(tasks.collect())))
    }

    /// Copies in the attempts that did not pass, and returns the bundles of those that claim to.
    pub(super) fn merge_journals(
        self,
        session: &Session,
    ) -> Result<Option<HashMap<String, Delivery>>> {
        let Some(Received { attempts, notes }) = self.0 else { return Ok(None) };
        let mut ledger = session.ledger.lock();
        notes.into_iter().try_for_each(|note| ledger.note(None, note))?;
        let mut bundles = HashMap::new();
        for foreign in attempts {
            let (id, theirs) = (foreign.attempt.start.task.clone(), &foreign.attempt);
            let obstacle = match ledger.backlog.task(&id) {
                None => Some("the backlog has no such task".into()),
                Some(task) if task.content_hash() != theirs.start.hash => {
                    Some("the task has been edited since".into())
                }
                Some(task) if ledger.status(task) != Status::Pending => {
                    Some(format!("it is {} already", ledger.status(task)))
                }
                Some(_) if bundles.contains_key(&id) => Some("it was delivered twice".into()),
                Some(_)
                    if ledger.history().attempts_at(&id).any(|it| it.started == theirs.started) =>
                {
                    Some("it was delivered twice".into())
                }
                Some(_) => None::<String>,
            };
            if let Some(why) = obstacle {
                ledger.note(
                    None,
                    format!(
                        "passed over an attempt at task {id} in {}: {why}",
                        foreign.folder.display()
                    ),
                )?;
            } else if theirs.landed().is_some() {
                let bundle = foreign.folder.join(format!("loop-{}.bundle", theirs.number()));
                bundles.insert(id, Delivery { attempt: foreign, bundle });
            } else {
                foreign.replay(session, &mut ledger)?;
            }
        }
        Ok(Some(bundles))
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
    Record::read_all(&plain(EVENTS)?)
        .map_err(|error| error.to_string())?
        .into_iter()
        .for_each(|it| history.apply(it));
    if manifest["attempts"] != history.attempts().count() {
        return Err(format!("its {EVENTS} is damaged"));
    }
    let ended = history.attempts().filter(|attempt| attempt.outcome.is_some());
    Ok(ended.map(|attempt| Foreign { attempt: attempt.clone(), folder: folder.into() }).collect())
}

impl Foreign {
    /// Adds what the job spent, heard and saved to a local attempt.
    pub(crate) fn copy_record(&self, ledger: &mut Ledger, attempt: u64) -> Result<()> {
        let local = |name: &str| format!("job-{name}");
        let evidence = Evidence::under(&self.folder, self.attempt.number());
        for name in
            evidence.files().into_iter().filter(|name| name.len() < 200).take(MAX_EVIDENCE_FILES)
        {
            let text = evidence.read(&name).unwrap_or_default();
            let is_ours = name == Evidence::DIFF && self.attempt.landed().is_none();
            ledger.journal.write_evidence(
                attempt,
                &if is_ours { name } else { local(&name) },
                &text,
            )?;
        }
        for mut call in self.attempt.calls.iter().cloned() {
            call.reply = call.reply.as_deref().map(local);
            ledger.record(Event::AgentCalled { attempt, call })?;
        }
        self.attempt
            .judgements
            .iter()
            .cloned()
            .try_for_each(|judgement| ledger.record(Event::Judged { attempt, judgement }))
    }

    fn replay(&self, session: &Session, ledger: &mut Ledger) -> Result<()> {
        let outcome = match self.attempt.outcome.clone() {
            Some(outcome @ (Outcome::Failed(_) | Outcome::Parked { .. })) => outcome,
            // Its kept work stayed on the other machine.
            other => Outcome::Interrupted {
                reason: other.as_ref().and_then(Outcome::reason).unwrap_or_default().into(),
                kept: None,
            },
        };
        let attempt = next_number(session, ledger)?;
        let start = AttemptStart { attempt, slot: 0, ..self.attempt.start.clone() };
        ledger.replay(Record {
            time: self.attempt.started,
            ..Record::now(Event::AttemptStarted(start))
        })?;
        self.copy_record(ledger, attempt)?;
        ledger.replay(Record {
            time: self.attempt.last_seen,
            ..Record::now(Event::AttemptEnded { attempt, outcome, checkpoint: false })
        })?;
        block_if_due(session, ledger, attempt).map(drop)
    }
}
