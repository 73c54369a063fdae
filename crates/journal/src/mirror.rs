//! Files that only grow, each with a spare copy in the vault.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use crate::line::is_json;
use crate::{Error, Layout, mend};

/// An append-only file in `.loop-agent/`, and its spare.
#[derive(Debug)]
pub(crate) struct Mirrored {
    pub(crate) public: PathBuf,
    pub(crate) spare: PathBuf,
}

/// What it took to make the journal and its spare equal.
#[derive(Debug, Default)]
pub(crate) struct Mended {
    pub(crate) was_damaged: bool,
    /// Where copies went that had lines which the journal no longer has.
    pub(crate) set_aside: Vec<PathBuf>,
}

/// A file and its spare, as they were found.
struct Copies {
    /// `None` unless it is a plain file.
    public: Option<Vec<u8>>,
    spare: Vec<u8>,
}

impl Copies {
    fn public(&self) -> &[u8] {
        self.public.as_deref().unwrap_or_default()
    }

    /// The spare is written first, so it wins if the other is merely behind, or if a run died and
    /// its agent may have been at the file. Otherwise the user may have put another file there,
    /// such as last night's artifact.
    fn spare_wins(&self, after_crash: bool) -> bool {
        self.spare.starts_with(self.public()) || (after_crash && !self.spare.is_empty())
    }
}

/// A last line without its end is dropped unless it `is_whole`.
fn ended(text: &[u8], is_whole: fn(&[u8]) -> bool) -> Vec<u8> {
    let end = text.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
    let (lines, rest) = text.split_at(end);
    if !rest.is_empty() && is_whole(rest) { [text, b"\n"].concat() } else { lines.to_vec() }
}

impl Mirrored {
    pub(crate) fn new(layout: &Layout, name: &str) -> Self {
        Self { public: layout.folder().join(name), spare: layout.vault().join(name) }
    }

    /// A spare that cannot be read is not an empty one, and must not be written over.
    fn read_spare(&self) -> Result<Vec<u8>, Error> {
        match fs::read(&self.spare) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            read => read.map_err(Error::io("read", &self.spare)),
        }
    }

    fn read(&self) -> Result<Copies, Error> {
        let is_plain = fs::symlink_metadata(&self.public).is_ok_and(|found| found.is_file());
        let public = is_plain.then(|| fs::read(&self.public)).transpose();
        let public = public.map_err(Error::io("read", &self.public))?;
        Ok(Copies { public, spare: self.read_spare()? })
    }

    fn write(&self, found: &Copies, whole: &[u8]) -> Result<(), Error> {
        if whole != found.spare {
            replace(&self.spare, whole)?;
        }
        if Some(whole) != found.public.as_deref() {
            replace(&self.public, whole)?;
        }
        Ok(())
    }

    /// Makes two copies of a text equal.
    pub(crate) fn reconcile_text(&self, after_crash: bool) -> Result<(), Error> {
        let found = self.read()?;
        let winner = if found.spare_wins(after_crash) { &found.spare } else { found.public() };
        self.write(&found, &ended(winner, |_| true))
    }

    /// Makes two copies of the journal equal, and loses no readable line of either.
    pub(crate) fn reconcile_events(&self, after_crash: bool) -> Result<Mended, Error> {
        let found = self.read()?;
        let (public, spare) = (ended(found.public(), is_json), ended(&found.spare, is_json));
        if public == spare {
            return self.write(&found, &spare).map(|()| Mended::default());
        }
        let whole = mend::merged(&public, &spare, found.spare_wins(after_crash));
        let mut mended = Mended { was_damaged: !whole.starts_with(&public), ..Mended::default() };
        for copy in [&public, &spare].into_iter().filter(|copy| mend::has_more(copy, &whole)) {
            let mut names =
                (1..u32::MAX).map(|number| self.spare.with_added_extension(number.to_string()));
            let Some(free) = names.find(|name| fs::symlink_metadata(name).is_err()) else { break };
            replace(&free, copy)?;
            mended.set_aside.push(free);
        }
        self.write(&found, &whole).map(|()| mended)
    }

    /// Makes the spare anew from the other, which the caller knows to be good.
    pub(crate) fn renew_spare(&self) -> Result<(), Error> {
        replace(&self.spare, &fs::read(&self.public).map_err(Error::io("read", &self.public))?)
    }

    pub(crate) fn append(&self, bytes: &[u8], durable: bool) -> Result<(), Error> {
        append(&self.spare, bytes, durable).map_err(Error::io("write", &self.spare))?;
        append(&self.public, bytes, false).map_err(Error::io("write", &self.public))
    }

    pub(crate) fn restore(&self) -> Result<(), Error> {
        replace(&self.public, &self.read_spare()?)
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
        if fs::symlink_metadata(path).is_ok_and(|found| found.is_dir()) {
            fs::remove_dir_all(path)?;
        }
        loopdex_process::replace_file(path, bytes, 0o600, |_| Ok(()))
    };
    write().map_err(Error::io("write", path))
}
