//! Notices when someone else changes a file that loopdex wrote.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Includes the change time, which no program can set back.
type Stamp = (u64, u64, i64, i64);

/// Files as loopdex last left them.
#[derive(Debug, Default)]
pub(crate) struct Watch {
    stamps: BTreeMap<PathBuf, Option<Stamp>>,
}

impl Watch {
    pub(crate) fn remember(&mut self, path: &Path) {
        self.stamps.insert(path.into(), stamp(path));
    }

    pub(crate) fn is_changed(&self, path: &Path) -> bool {
        self.stamps.get(path).is_some_and(|known| *known != stamp(path))
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let found = fs::symlink_metadata(path).ok()?;
    Some((found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
}
