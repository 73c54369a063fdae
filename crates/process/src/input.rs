//! A child's standard input, which can grow while the child runs.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::rc::Rc;

use rustix::fs::{OFlags, fcntl_setfl};

use crate::source::or_nothing_yet;

/// What a child is told. A clone in the line callback can answer what the child prints.
#[derive(Clone, Debug, Default)]
pub struct Input(Rc<RefCell<Queue>>);

#[derive(Debug, Default)]
struct Queue {
    bytes: VecDeque<u8>,
    is_closed: bool,
    farewell: Option<Vec<u8>>,
}

impl Input {
    /// These bytes, and nothing after them.
    pub(crate) fn whole(bytes: Vec<u8>) -> Self {
        Self(Rc::new(RefCell::new(Queue { bytes: bytes.into(), is_closed: true, farewell: None })))
    }

    /// Queues bytes for the child, unless the input is closed. It never blocks.
    pub fn send(&self, bytes: &[u8]) {
        let mut queue = self.0.borrow_mut();
        if !queue.is_closed {
            queue.bytes.extend(bytes);
        }
    }

    /// How many bytes are waiting for the child to make room.
    pub fn backlog(&self) -> usize {
        self.0.borrow().bytes.len()
    }

    /// Ends the input after what is queued.
    pub fn close(&self) {
        self.0.borrow_mut().is_closed = true;
    }

    /// Sets what is sent if the child must be stopped while its input is open. The child then has
    /// a moment to exit by itself, and no more of its lines are passed on.
    pub fn set_farewell(&self, bytes: Vec<u8>) {
        self.0.borrow_mut().farewell = Some(bytes);
    }
}

/// Input on its way to the child. Dropping it ends the child's input.
pub(crate) struct Feed {
    pipe: PipeWriter,
    /// Held so that writing to a child that has gone raises no SIGPIPE.
    _reader: PipeReader,
    input: Input,
}

impl Feed {
    /// A feed, and the end for the child.
    pub(crate) fn new(input: Input) -> io::Result<(Self, OwnedFd)> {
        let (reader, pipe) = io::pipe()?;
        fcntl_setfl(&pipe, OFlags::NONBLOCK)?;
        Ok((Self { pipe, _reader: reader.try_clone()?, input }, reader.into()))
    }

    /// Writes what fits, and says whether that was the last of it.
    pub(crate) fn write(&mut self) -> io::Result<bool> {
        let mut queue = self.input.0.borrow_mut();
        if !queue.bytes.is_empty() {
            let sent = or_nothing_yet(self.pipe.write(queue.bytes.as_slices().0))?;
            queue.bytes.drain(..sent);
        }
        Ok(queue.is_closed && queue.bytes.is_empty())
    }

    /// Queues the farewell as the last input, and says whether there was one to give.
    pub(crate) fn take_leave(&self) -> bool {
        let mut queue = self.input.0.borrow_mut();
        let Some(farewell) = queue.farewell.take().filter(|_| !queue.is_closed) else {
            return false;
        };
        queue.bytes.extend(farewell);
        queue.is_closed = true;
        true
    }

    /// What to wait on, if there is anything to write.
    pub(crate) fn waitable(&self) -> Option<BorrowedFd<'_>> {
        (self.input.backlog() > 0).then(|| self.pipe.as_fd())
    }
}
