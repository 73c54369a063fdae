//! Files that only grow, each with a spare copy in the vault.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use crate::{Error, Layout};

/// An append-only file in `.loop-agent/`, and its spare.
#[derive(Debug)]
pub(crate) struct Mirrored {
    pub(crate) public: PathBuf,
    pub(crate) spare: PathBuf,
}

impl Mirrored {
    pub(crate) fn new(layout: &Layout, name: &str) -> Self {
        Self { public: layout.folder().join(name), spare: layout.vault().join(name) }
    }

    /// Makes the two equal. The spare is written first, so it wins if the other is merely behind,
    /// or if a run died and its agent may have been at the file. Otherwise the user has put another
    /// file there, such as last night's artifact. A last line without its end is dropped unless it
    /// `is_whole`.
    pub(crate) fn reconcile(
        &self,
        after_crash: bool,
        is_whole: fn(&[u8]) -> bool,
    ) -> Result<(), Error> {
        let spare = fs::read(&self.spare).unwrap_or_default();
        let plain = fs::symlink_metadata(&self.public).is_ok_and(|found| found.is_file());
        let public = plain.then(|| fs::read(&self.public)).transpose();
        let public = public.map_err(Error::io("read", &self.public))?.unwrap_or_default();
        let spare_wins = spare.starts_with(&public) || (after_crash && !spare.is_empty());
        let mut whole = if spare_wins { spare.clone() } else { public.clone() };
        let ended = whole.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        if ended < whole.len() && is_whole(&whole[ended..]) {
            whole.push(b'\n');
        } else {
            whole.truncate(ended);
        }
        if whole != spare {
            replace(&self.spare, &whole)?;
        }
        if whole != public || !plain {
            replace(&self.public, &whole)?;
        }
        Ok(())
    }

    pub(crate) fn append(&self, bytes: &[u8], durable: bool) -> Result<(), Error> {
        append(&self.spare, bytes, durable).map_err(Error::io("write", &self.spare))?;
        append(&self.public, bytes, false).map_err(Error::io("write", &self.public))
    }

    pub(crate) fn restore(&self) -> Result<(), Error> {
        replace(&self.public, &fs::read(&self.spare).unwrap_or_default())
    }

    pub(crate) fn tail(&self, bytes: u64) -> String {
        let read = || -> io::Result<Vec<u8>> {
            let mut file = File::open(&self.spare)?;
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(bytes)))?;
            let mut tail = Vec::new();
            file.read_to_end(&mut tail).map(|_| tail)
        };
        String::from_utf8_lossy(&read().unwrap_or_default()).into_owned()
    }
}

fn append(path: &Path, bytes: &[u8], durable: bool) -> io::Result<()> {
    let mut file = File::options().create(true).append(true).mode(0o600).open(path)?;
    let length = file.metadata()?.len();
    file.write_all(bytes).inspect_err(|_| {
        // On a full disk, half a line would spoil the next one too.
        let _ = file.set_len(length);
    })?;
    if durable { file.sync_data() } else { Ok(()) }
}

/// Puts a private file in place of whatever is at `path`, without following a link there.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(bytes)?;
        if fs::symlink_metadata(path).is_ok_and(|found| found.is_dir()) {
            fs::remove_dir_all(path)?;
        }
        file.persist(path).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(Error::io("write", path))
}
