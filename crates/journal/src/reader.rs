//! Reads the journal, also while a run appends to it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;

use crate::{Error, History, Layout, Record, VERSION};

/// Follows a journal, reading each line once.
#[derive(Debug)]
pub struct Reader {
    paths: [PathBuf; 2],
    /// The inode of the file, and how far it has been read.
    place: (u64, u64),
    history: History,
}

#[derive(Deserialize)]
struct Header {
    version: u32,
    time: Timestamp,
}

impl Reader {
    /// A reader that has read nothing yet.
    pub fn new(layout: &Layout) -> Self {
        let paths = [layout.events(), layout.vault().join("events.jsonl")];
        Self { paths, place: (0, 0), history: History::default() }
    }

    /// Reads what is new, and says whether there was anything.
    pub fn refresh(&mut self) -> Result<bool, Error> {
        let Some(path) = self.paths.iter().find(|path| path.is_file()) else { return Ok(false) };
        let mut file = File::open(path).map_err(Error::io("read", path))?;
        let found = file.metadata().map_err(Error::io("read", path))?;
        let before = self.place;
        if found.ino() != before.0 || found.len() < before.1 {
            (self.place, self.history) = ((found.ino(), 0), History::default());
        }
        file.seek(SeekFrom::Start(self.place.1)).map_err(Error::io("read", path))?;
        self.place.1 += each_record(file, path, |record| self.history.apply(record))?;
        Ok(self.place != before)
    }

    /// What has been read so far.
    pub fn history(&self) -> &History {
        &self.history
    }
}

impl History {
    /// Reads a project's whole journal. Without one, the history is empty.
    pub fn read(layout: &Layout) -> Result<Self, Error> {
        let mut reader = Reader::new(layout);
        reader.refresh()?;
        Ok(reader.history)
    }
}

impl Record {
    /// Reads the events of any file in the journal's format.
    pub fn read_all(path: &Path) -> Result<Vec<Self>, Error> {
        let mut records = Vec::new();
        let file = File::open(path).map_err(Error::io("read", path))?;
        each_record(file, path, |record| records.push(record))?;
        Ok(records)
    }
}

/// Returns the bytes consumed. An unfinished last line is left for later; lines that are not events
/// (cut by a crash, or written by the Bash LoopDex) are passed over.
fn each_record(file: File, path: &Path, mut take: impl FnMut(Record)) -> Result<u64, Error> {
    let mut lines = BufReader::with_capacity(1 << 16, file);
    let (mut line, mut consumed) = (Vec::new(), 0);
    loop {
        line.clear();
        let read: io::Result<usize> = lines.read_until(b'\n', &mut line);
        if read.map_err(Error::io("read", path))? == 0 || !line.ends_with(b"\n") {
            return Ok(consumed);
        }
        consumed += line.len() as u64;
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        let Ok(Header { version, time }) = serde_json::from_slice(text) else { continue };
        if version > VERSION {
            return Err(Error::Newer { path: path.into(), found: version });
        }
        if let Ok(event) = serde_json::from_slice(text) {
            take(Record { version, time, event });
        }
    }
}
