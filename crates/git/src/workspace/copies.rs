//! Copies of files that stay out of git's objects. Each is named by its content, so a file is copied
//! once however many attempts find it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::{Entry, Result, disk};

/// A folder of copies.
pub(super) struct Copies(pub(super) PathBuf);

impl Copies {
    pub(super) fn of(&self, entry: &Entry) -> PathBuf {
        self.0.join(format!("{}-{:o}", entry.oid, entry.kind.mode()))
    }

    pub(super) fn has(&self, entry: &Entry) -> bool {
        disk::lstat(&self.of(entry)).is_some()
    }

    /// A free path for a file on its way in or out.
    pub(super) fn partial(&self) -> Result<PathBuf> {
        let partial = self.0.join("partial");
        disk::make_parent(&partial)?;
        disk::remove(&partial).map(|()| partial)
    }

    pub(super) fn drop_all_but<'a>(&self, needed: impl Iterator<Item = &'a Entry>) -> Result<()> {
        let needed: BTreeSet<_> = needed.map(|entry| self.of(entry)).collect();
        let all = disk::children(&self.0);
        all.iter().filter(|copy| !needed.contains(*copy)).try_for_each(|copy| disk::remove(copy))
    }
}
