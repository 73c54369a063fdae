//! The keeper: a process between the runner and a child, which owns the child's whole tree.
//!
//! ```text
//! runner ──socket── keeper (own session, subreaper) ── child (own session) ── …
//! ```
//!
//! Orphans are handed to the nearest subreaper, so no descendant can leave the keeper, and "the
//! keeper has no children" means that the tree is gone. The keeper ends the tree when the child
//! exits, when it is told to, and when the socket closes because the runner has died.
//!
//! This file is the runner's side. The other files run between `fork` and `exec` in the copy of a
//! threaded process: they must not allocate, lock or panic.

mod duty;
mod sys;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;
#[cfg(target_os = "linux")]
mod tree;

use std::ffi::CString;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::Footprint;
use crate::adopt::Job;
pub(crate) use sys::detach;

const WAKE_INTERVAL: Duration = Duration::from_millis(500);

/// What a sandbox adds to a spawn.
#[derive(Default)]
pub(crate) struct Extras {
    /// A Landlock ruleset for the child.
    #[cfg(target_os = "linux")]
    pub(crate) ruleset: Option<OwnedFd>,
    /// Descriptors that the child keeps, under their present numbers.
    pub(crate) inherit: Vec<OwnedFd>,
    /// A program, by absolute path, and arguments that the keeper runs if the runner dies.
    pub(crate) last_rites: Vec<CString>,
    /// Whether the child gets time to finish if the runner dies.
    pub(crate) finishes_if_orphaned: bool,
    /// The most that each process may take.
    pub(crate) limits: Option<Footprint>,
}

/// A message from the runner to the keeper.
#[derive(Clone, Copy)]
pub(crate) enum Order {
    Stop = 1,
    Pause = 2,
    Resume = 3,
}

/// The keeper's one message, sent when the tree is gone.
pub(crate) struct Report {
    pub(crate) status: ExitStatus,
    /// The child was still running when [`Order::Stop`] came.
    pub(crate) stopped: bool,
    /// Something outlasted SIGKILL.
    pub(crate) survivors: bool,
    pub(crate) footprint: Footprint,
}

/// A report on its way, a word for each field.
type Message = [[u8; 8]; 5];

impl Report {
    /// Until the child is reaped, it counts as killed.
    fn of_killed_child(survivors: bool) -> Self {
        let status = ExitStatus::from_raw(libc::SIGKILL);
        Self { status, stopped: false, survivors, footprint: Footprint::default() }
    }

    fn encode(&self) -> Message {
        let (status, Footprint { memory, written }) =
            (self.status.into_raw().cast_unsigned(), self.footprint);
        [status.into(), self.stopped.into(), self.survivors.into(), memory, written]
            .map(u64::to_ne_bytes)
    }

    fn decode(message: Message) -> Self {
        let [status, stopped, survivors, memory, written] = message.map(u64::from_ne_bytes);
        let (status, footprint) =
            (ExitStatus::from_raw(status as i32), Footprint { memory, written });
        Self { status, stopped: stopped != 0, survivors: survivors != 0, footprint }
    }
}

/// A running keeper. Dropping it ends the tree and waits for that.
pub(crate) struct Keeper {
    process: Child,
    socket: UnixStream,
    woken: Instant,
    #[cfg(not(target_os = "linux"))]
    census: crate::census::Census,
}

impl Keeper {
    pub(crate) fn spawn(mut command: Command, job: &Job, extras: Extras) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        sys::interpose_keeper(&mut command, theirs.into(), job.run_lock(), extras);
        Ok(Self {
            process: command.spawn()?,
            socket,
            woken: Instant::now(),
            #[cfg(not(target_os = "linux"))]
            census: Default::default(),
        })
    }

    /// Readable once [`report`](Self::report) would not block.
    pub(crate) fn waitable(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }

    pub(crate) fn order(&mut self, order: Order) {
        self.note_descendants();
        self.send(order);
    }

    fn send(&self, order: Order) {
        // A keeper that has gone needs no orders; `report` tells how it went.
        let _ = (&self.socket).write_all(&[order as u8]);
    }

    /// Undoes a SIGSTOP, which the keeper cannot block and its child may have sent.
    pub(crate) fn keep_awake(&mut self) {
        if self.woken.elapsed() >= WAKE_INTERVAL {
            self.note_descendants();
            self.wake();
        }
    }

    /// On Linux no descendant can leave the keeper, so none needs noting.
    fn note_descendants(&mut self) {
        #[cfg(not(target_os = "linux"))]
        if matches!(self.process.try_wait(), Ok(None)) {
            self.census.note_descendants(self.process.id());
        }
    }

    /// Ends what the keeper has not, and says whether all is gone.
    fn end_strays(&mut self, job: &Job) -> bool {
        #[cfg(target_os = "linux")]
        return crate::strays::end_all(&job.marker);
        #[cfg(not(target_os = "linux"))]
        self.census.end_all(&job.marker)
    }

    fn wake(&mut self) {
        // Its id is ours only until it is reaped, which the kernel does if SIGCHLD is ignored.
        if matches!(self.process.try_wait(), Ok(None)) {
            let _ = kill_process(Pid::from_child(&self.process), Signal::CONT);
        }
        self.woken = Instant::now();
    }

    pub(crate) fn report(&mut self, job: &Job) -> Report {
        let mut message = Message::default();
        if self.socket.read_exact(message.as_flattened_mut()).is_ok() {
            let mut report = Report::decode(message);
            report.survivors |= !cfg!(target_os = "linux") && !self.end_strays(job);
            return report;
        }
        // The keeper was killed, and the child with it. Their orphans still carry the job's marker.
        Report::of_killed_child(!self.end_strays(job))
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.send(Order::Stop);
        self.wake();
        let _ = self.process.wait();
    }
}

/// Without `/proc` and subreapers, the child's process group is all that the keeper can reach.
#[cfg(not(target_os = "linux"))]
mod tree {
    pub(super) fn signal_descendants(_signals: &[rustix::process::Signal]) -> bool {
        false
    }
}
