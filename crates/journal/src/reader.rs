//! Reads the journal, also while a run appends to it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::line::Line;
use crate::{Error, History, Layout, Record, mend};

/// Follows a journal, reading each line once.
#[derive(Debug)]
pub struct Reader {
    paths: [PathBuf; 2],
    /// The inode of the file, and how far it has been read.
    place: (u64, u64),
    history: History,
}

/// What a pass over some lines came to.
#[derive(Default)]
struct Pass {
    bytes: u64,
    /// The lines that could not be read, counted from 1.
    damaged: Vec<usize>,
}

impl Reader {
    /// A reader that has read nothing yet.
    pub fn new(layout: &Layout) -> Self {
        let paths = [layout.events(), layout.vault().join(Layout::EVENTS)];
        Self { paths, place: (0, 0), history: History::default() }
    }

    /// Reads what is new, and says whether there was anything.
    pub fn refresh(&mut self) -> Result<bool, Error> {
        let Some(path) = self.paths.iter().find(|path| path.is_file()) else { return Ok(false) };
        let mut file = open(path)?;
        let found = file.get_ref().metadata().map_err(Error::io("read", path))?;
        let before = self.place;
        if found.ino() != before.0 || found.len() < before.1 {
            (self.place, self.history) = ((found.ino(), 0), History::default());
        }
        file.seek(SeekFrom::Start(self.place.1)).map_err(Error::io("read", path))?;
        let pass = each_record(file, path, |record| self.history.apply(record))
            // The next try must not apply the same events again.
            .inspect_err(|_| (self.place, self.history) = Default::default())?;
        self.place.1 += pass.bytes;
        if !pass.damaged.is_empty() {
            // Only the writer may mend the file, so the spare's lines are put in here.
            let mut text = fs::read(path).map_err(Error::io("read", path))?;
            text.truncate(self.place.1.try_into().unwrap_or(usize::MAX));
            let whole = mend::mended(&text, &fs::read(&self.paths[1]).unwrap_or_default());
            self.history = History::default();
            each_record(&*whole, path, |record| self.history.apply(record))?;
        }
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

    /// Reads a file as it is, and gives the numbers of its damaged lines too.
    pub(crate) fn read_file(path: &Path) -> Result<(Self, Vec<usize>), Error> {
        let mut history = History::default();
        let pass = each_record(open(path)?, path, |record| history.apply(record))?;
        Ok((history, pass.damaged))
    }
}

impl Record {
    /// Reads the events of any file in the journal's format.
    pub fn read_all(path: &Path) -> Result<Vec<Self>, Error> {
        let mut records = Vec::new();
        each_record(open(path)?, path, |record| records.push(record))?;
        Ok(records)
    }
}

fn open(path: &Path) -> Result<BufReader<File>, Error> {
    Ok(BufReader::with_capacity(1 << 16, File::open(path).map_err(Error::io("read", path))?))
}

/// An unfinished last line is left for later.
fn each_record(
    mut lines: impl BufRead,
    path: &Path,
    mut take: impl FnMut(Record),
) -> Result<Pass, Error> {
    let (mut line, mut pass) = (Vec::new(), Pass::default());
    for number in 1.. {
        line.clear();
        lines.read_until(b'\n', &mut line).map_err(Error::io("read", path))?;
        if !line.ends_with(b"\n") {
            break;
        }
        pass.bytes += line.len() as u64;
        match Line::parse(&line) {
            Line::Event(record) => take(*record),
            Line::Newer(found) => return Err(Error::Newer { path: path.into(), found }),
            Line::Damaged => pass.damaged.push(number),
            Line::Foreign => {}
        }
    }
    Ok(pass)
}
