//! Lists and drops checkpoints, and brings their files back.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use super::Repo;
use crate::checkpoint::{CHECKPOINTS, Manifest, Stored};
use crate::error::Doing;
use crate::files::Files;
use crate::{CheckpointInfo, Error, Oid, Restored, Result, disk, path};

impl Repo {
    /// This project's checkpoints, by number.
    pub fn checkpoints(&self) -> Result<Vec<CheckpointInfo>> {
        let number =
            |name: &String| name.strip_prefix(CHECKPOINTS)?.split('-').next()?.parse().ok();
        let numbers: BTreeSet<u64> =
            self.site().refs(CHECKPOINTS)?.keys().filter_map(number).collect();
        let (objects, mut all) = (self.objects()?, Vec::new());
        for number in numbers {
            let Some(found) = self.find_checkpoint(&objects, number)? else { continue };
            let time = UNIX_EPOCH.checked_add(Duration::from_secs(found.commit.time));
            all.push(CheckpointInfo {
                number,
                time: time.unwrap_or(UNIX_EPOCH),
                permanent: found.is_permanent(),
            });
        }
        Ok(all)
    }

    /// Deletes a checkpoint with its private files, if there is one.
    pub fn drop_checkpoint(&self, number: u64) -> Result<()> {
        disk::remove(&self.checkpoint_folder(number))?;
        let Some(found) = self.find_checkpoint(&self.objects()?, number)? else { return Ok(()) };
        let why = "loopdex: drop";
        disk::mutate("drop", || self.site().swap(&found.reference, Some(&found.tip), None, why))
    }

    /// Brings a checkpoint's changes into the checkout, wherever it still is as at the snapshot.
    pub fn restore_checkpoint(&self, number: u64) -> Result<Restored> {
        let objects = self.objects()?;
        let found = self.find_checkpoint(&objects, number)?;
        let snapshot = found.as_ref().and_then(|found| Oid::parse(found.field("Snapshot")?));
        let (Some(found), Some(snapshot)) = (found, snapshot) else {
            let cause =
                format!("loop-{number} has no checkpoint: it changed nothing, or has expired");
            return Err(Error::refused(
                cause,
                format!("list them with `git for-each-ref {CHECKPOINTS}`"),
            ));
        };
        let folder = self.checkpoint_folder(number);
        let scratch = folder.join("scratch");
        let files = Files { site: self.site(), scratch: &scratch };
        let mut changes = objects.changes(&snapshot, &found.commit.tree)?;
        changes.retain(|change| !change.involves_gitlink());
        let (ready, mut skipped) = files.plan(&changes)?;
        let saved = files.put_or_skip(&ready, &|folder| folder == self.prefix())?;

        let mut restored: Vec<_> = ready.into_iter().map(|change| change.path).collect();
        restored.retain(|path| !saved.contains(path));
        skipped.extend(saved);
        let mut notes = Vec::new();
        if !skipped.is_empty() {
            notes.push(format!("`git show {}:PATH` prints a skipped file.", found.reference));
        }
        let manifest: Manifest = disk::load(&folder.join("manifest.json"))?.unwrap_or_default();
        for (path, stored) in manifest {
            let (source, file) = (folder.join(path::to_os(&stored.slot)), self.site().file(&path));
            let (saved, now) = (disk::raw_entry(&source), disk::raw_entry(&file));
            let is_there = saved.zip(now.as_ref()).is_some_and(|(saved, now)| saved.oid == now.oid);
            if disk::lstat(&source).is_none() || is_there {
                continue;
            }
            let is_open = |above: &str| {
                disk::lstat(&self.site().file(above)).is_none_or(|found| found.is_dir())
            };
            let is_unedited = disk::lstat(&file).is_none() || now.is_some() && now == stored.before;
            if path::parents(&path).all(is_open) && is_unedited {
                let mut displace = |path: &str| {
                    let slot = disk::free_slot(&self.undone(), &path::to_os(path))?;
                    notes.push(format!("The former {path} is now {}.", slot.display()));
                    disk::shift(&self.site().file(path), &slot)
                };
                files.make_way(&path, false, &mut displace)?;
                bring_back(&source, &file, &stored)?;
                restored.push(path);
            } else {
                notes.push(format!("The saved {path} is {}.", source.display()));
                skipped.push(path);
            }
        }
        disk::remove(&scratch)?;
        Ok(Restored { restored: self.show(restored), skipped: self.show(skipped), notes })
    }
}

fn bring_back(source: &Path, file: &Path, stored: &Stored) -> Result<()> {
    let metadata = std::fs::symlink_metadata(source).doing("read", source)?;
    if !metadata.is_file() && !metadata.is_symlink() {
        return disk::shift(source, file);
    }
    disk::copy(source, file)?;
    if metadata.is_file() { disk::set_mode(file, stored.mode) } else { Ok(()) }
}
