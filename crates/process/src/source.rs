//! The supervisor's ends of a child's output. None of them ever blocks.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;

use rustix::fs::{OFlags, fcntl_setfl};

/// Read parts of a spool are given back to the disk in steps of this size.
const RELEASE_STEP: u64 = 1 << 20;
/// The most that a spool may hold on a file system that cannot release a part of a file.
const UNRELEASED_LIMIT: u64 = 256 << 20;

/// A reader that never blocks, and the end for the child.
pub(crate) fn pipe_from_child() -> io::Result<(PipeReader, OwnedFd)> {
    let (reader, writer) = io::pipe()?;
    fcntl_setfl(&reader, OFlags::NONBLOCK)?;
    Ok((reader, writer.into()))
}

/// Where output is read from.
pub(crate) enum Source {
    Pipe(PipeReader),
    Spool(Spool),
    Closed,
}

impl Source {
    /// A pipe, and the end for the child.
    pub(crate) fn pipe() -> io::Result<(Self, OwnedFd)> {
        pipe_from_child().map(|(reader, writer)| (Self::Pipe(reader), writer))
    }

    /// An unlinked file, and a handle for the child.
    pub(crate) fn spool() -> io::Result<(Self, OwnedFd)> {
        let file = tempfile::tempfile()?;
        fcntl_setfl(&file, OFlags::APPEND)?;
        let writer = file.try_clone()?;
        Ok((Self::Spool(Spool { file, read: 0, released: 0, backlog: 0 }), writer.into()))
    }

    /// Reads what is there now; 0 means nothing yet, or nothing more.
    pub(crate) fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Pipe(pipe) => match pipe.read(buffer) {
                Ok(0) => {
                    *self = Self::Closed;
                    Ok(0)
                }
                result => or_nothing_yet(result),
            },
            Self::Spool(spool) => spool.read(buffer),
            Self::Closed => Ok(0),
        }
    }

    /// What to wait on. A file always counts as ready, so it is looked at on a timer instead.
    pub(crate) fn waitable(&self) -> Option<BorrowedFd<'_>> {
        match self {
            Self::Pipe(pipe) => Some(pipe.as_fd()),
            _ => None,
        }
    }

    /// Bytes that were left on disk at the last read.
    pub(crate) fn backlog(&self) -> u64 {
        match self {
            Self::Spool(spool) => spool.backlog,
            _ => 0,
        }
    }
}

/// A file that the child appends to, and whose read part is released.
pub(crate) struct Spool {
    file: File,
    read: u64,
    released: u64,
    backlog: u64,
}

impl Spool {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.metadata()?.len();
        if length < self.read {
            // `> /dev/stdout` truncates a file.
            (self.read, self.released) = (0, 0);
        }
        let count = self.file.read_at(buffer, self.read)?;
        self.read += count as u64;
        self.backlog = length.saturating_sub(self.read);
        let unreleased = self.read - self.released;
        if unreleased >= RELEASE_STEP && release(&self.file, self.read) {
            self.released = self.read;
        } else if unreleased > UNRELEASED_LIMIT {
            return Err(io::Error::other("over 256 MB of output would fill the temporary folder"));
        }
        Ok(count)
    }
}

#[cfg(target_os = "linux")]
fn release(file: &File, length: u64) -> bool {
    use rustix::fs::{FallocateFlags, fallocate};
    fallocate(file, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, 0, length).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn release(_file: &File, _length: u64) -> bool {
    false
}

pub(crate) fn or_nothing_yet(result: io::Result<usize>) -> io::Result<usize> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
            Ok(0)
        }
        other => other,
    }
}
