//! What is left of an attempt in which an earlier release died. Those ran in the checkout, so its
//! edits cannot be told from the user's: they are named, and nothing is changed.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Repo;
use crate::error::Doing;
use crate::{Entry, Head, Result, disk, path};

const ATTEMPT: &str = "attempt.json";
/// The name that the attempt's record is given once the user has been told of it.
const TOLD: &str = "attempt-told.json";

#[derive(Deserialize)]
struct Attempt {
    number: u64,
    head: Head,
    /// The secret-like files that it started with.
    private: BTreeMap<String, Private>,
}

#[derive(Deserialize)]
struct Private {
    entry: Entry,
}

#[derive(Default, Deserialize)]
struct Ignored {
    files: BTreeMap<String, IgnoredAny>,
}

impl Repo {
    fn released_records(&self) -> PathBuf {
        self.records().join("checkout")
    }

    /// The number of the attempt in which an earlier release died, if any.
    pub(crate) fn dead_attempt_in_checkout(&self) -> Option<u64> {
        let read = |name| disk::load::<Attempt>(&self.released_records().join(name)).ok()?;
        read(ATTEMPT).or_else(|| read(TOLD)).map(|attempt| attempt.number)
    }

    /// Says, once, what such an attempt has left, a sentence each.
    pub fn take_notes_on_dead_release(&self) -> Result<Vec<String>> {
        let folder = self.released_records();
        let Some(attempt) = disk::load::<Attempt>(&folder.join(ATTEMPT))? else {
            return Ok(Vec::new());
        };
        let changed = self.show(self.site().status(&[])?.into_iter().map(|line| line.path));
        let changed = if changed.is_empty() { "none".into() } else { changed.join(", ") };
        let mut notes = vec![format!(
            "an earlier release of loopdex died in loop-{}, while it worked in your checkout. These \
             uncommitted files may be its work or yours, and are left to you: {changed}",
            attempt.number
        )];
        if let Some(start) = &attempt.head.commit
            && self.head()? != attempt.head
        {
            let (branch, start) = (attempt.head.describe(), start.short());
            notes.push(format!("it had started on {branch} at {start}, and may have committed"));
        }
        if let Some(found) = self.find_checkpoint(attempt.number)? {
            notes.push(format!("`git log -p {}` shows what it had saved", found.reference));
        }
        let private = attempt.private.into_iter().map(|(path, Private { entry })| {
            (path, folder.join(format!("private/{}-{:o}", entry.oid, entry.kind.mode())))
        });
        let ignored: Ignored = disk::load(&folder.join("ignored.json"))?.unwrap_or_default();
        let ignored = ignored.files.into_keys().map(|path| {
            let copy = folder.join("ignored").join(disk::short_name(&path::to_os(&path)));
            (path, copy)
        });
        for (path, copy) in private.chain(ignored) {
            let [saved, now] = [&copy, &self.site().file(&path)]
                .map(|file| disk::raw_entry(file).map(|entry| entry.oid));
            if saved.is_some() && saved != now {
                let path = path::in_project(self.prefix(), &path);
                notes
                    .push(format!("{path} has changed since; as it was, it is {}", copy.display()));
            }
        }
        fs::rename(folder.join(ATTEMPT), folder.join(TOLD)).doing("move", &folder)?;
        Ok(notes)
    }

    /// The folder of the copies of the user's files that earlier releases kept, and whether those
    /// are a dead attempt's.
    pub fn released_copies(&self) -> Option<(PathBuf, bool)> {
        let folder = self.released_records();
        folder.exists().then(|| (folder, self.dead_attempt_in_checkout().is_some()))
    }

    /// Deletes that folder.
    pub fn remove_released_copies(&self) -> Result<()> {
        disk::remove(&self.released_records())
    }
}
