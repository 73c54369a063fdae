//! Brings a checkpoint's files into the checkout.

use std::path::Path;

use super::{CHECKPOINTS, MANIFEST, Manifest, Stored};
use crate::{Error, Repo, Restored, Result, disk, path};

impl Repo {
    /// Brings a checkpoint's changes into the checkout, wherever it still is as at the snapshot.
    pub fn restore_checkpoint(&self, number: u64) -> Result<Restored> {
        let found = self.find_checkpoint(number)?;
        let Some((snapshot, found)) = found.and_then(|found| Some((found.snapshot()?, found)))
        else {
            return Err(Error::refused(
                format!("loop-{number} has no checkpoint: it changed nothing, or has expired"),
                format!("list them with `git for-each-ref {CHECKPOINTS}`"),
            ));
        };
        let mut changes = self.objects().changes(&snapshot, &found.commit.tree)?;
        changes.retain(|change| !change.involves_gitlink());
        let (ready, skipped) = self.checkout_files().plan(&changes)?;
        self.checkout_files().write(&ready)?;

        let mut done = Restored { restored: ready.into_keys().collect(), skipped, notes: vec![] };
        if !done.skipped.is_empty() {
            done.notes.push(format!("`git show {}:PATH` prints a skipped file.", found.reference));
        }
        let folder = self.checkpoint_folder(number);
        let manifest: Manifest = disk::load(&folder.join(MANIFEST))?.unwrap_or_default();
        for (path, stored) in manifest {
            self.restore_private(
                &folder.join(path::to_os(&stored.slot)),
                path,
                &stored,
                &mut done,
            )?;
        }
        Ok(Restored {
            restored: self.show(done.restored),
            skipped: self.show(done.skipped),
            ..done
        })
    }

    fn restore_private(
        &self,
        source: &Path,
        path: String,
        stored: &Stored,
        done: &mut Restored,
    ) -> Result<()> {
        let (checkout, file) = (self.site(), self.site().file(&path));
        let (saved, now) = (disk::raw_entry(source), disk::raw_entry(&file));
        let is_there = saved.zip(now.as_ref()).is_some_and(|(saved, now)| saved.oid == now.oid);
        if disk::lstat(source).is_none() || is_there {
            return Ok(());
        }
        let is_open =
            |above: &str| disk::lstat(&checkout.file(above)).is_none_or(|found| found.is_dir());
        let is_unedited = disk::lstat(&file).is_none() || now.is_some() && now == stored.before;
        if !(path::parents(&path).all(is_open) && is_unedited) {
            done.notes.push(format!("The saved {path} is {}.", source.display()));
            done.skipped.push(path);
            return Ok(());
        }
        if now.is_some() {
            let slot = disk::free_slot(&self.state_dir().join("undone"), &path::to_os(&path))?;
            disk::copy(&file, &slot)?;
            done.notes.push(format!("The former {path} is now {}.", slot.display()));
        }
        checkout.make_way(&path)?;
        disk::copy_all(source, &file)?;
        if disk::lstat(&file).is_some_and(|found| found.is_file()) {
            disk::set_mode(&file, stored.mode)?;
        }
        done.restored.push(path);
        Ok(())
    }
}
