//! The keeper's life: reap, obey the runner, and end the tree in stages. Never allocates.

use std::os::fd::BorrowedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::io::{Errno, read, write};
use rustix::process::{
    Pid, Signal, WaitOptions, getpgid, getpid, kill_process_group, test_kill_process_group, waitpid,
};

use super::{Order, Report, sys, tree};

/// Time for what a child left behind to finish unprompted, such as a `tee` that is still writing.
const LINGER: Duration = Duration::from_millis(150);
/// Time between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
/// The same when the runner has died: enough for git to remove its lock files.
const ORPHANED_GRACE: Duration = Duration::from_millis(500);
/// Time for a child that may finish though the runner has died. The next run waits longer.
const ORPHANED_FINISH: Duration = Duration::from_secs(10);
/// Time after which whatever has outlasted SIGKILL is reported.
const GIVE_UP: Duration = Duration::from_secs(10);
/// Time between rounds of SIGKILL, which catch what was forked during the last.
const KILL_ROUND: Duration = Duration::from_millis(20);
/// The longest sleep, in case a platform loses a wake-up.
const DOZE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Stage {
    Running,
    Finishing,
    Lingering,
    Terminating,
    Killing,
}

struct Duty<'a> {
    /// `None` once the runner has died.
    socket: Option<BorrowedFd<'a>>,
    /// `None` once reaped, after which its id may be anyone's.
    child: Option<Pid>,
    stage: Stage,
    stage_began: Instant,
    finishes_if_orphaned: bool,
    report: Report,
}

/// Returns when the tree is gone, and says whether the runner was there to be told.
pub(super) fn keep(child: Pid, socket: BorrowedFd<'_>, finishes_if_orphaned: bool) -> bool {
    let mut duty = Duty {
        socket: Some(socket),
        child: Some(child),
        stage: Stage::Running,
        stage_began: Instant::now(),
        finishes_if_orphaned,
        report: Report::of_killed_child(false),
    };
    while duty.reap() {
        let Some(patience) = duty.advance() else {
            duty.report.survivors = true;
            break;
        };
        if sys::sleep_until_news(duty.socket, patience) {
            duty.obey();
        }
    }
    if !cfg!(target_os = "linux") {
        await_group(child);
    }
    duty.report.footprint = sys::footprint_of_children();
    duty.socket.is_some_and(|socket| write(socket, duty.report.encode().as_flattened()).is_ok())
}

/// Without a subreaper, the killed members of the child's group cannot be waited for. This sends
/// no signal, so it is harmless if the group's id has been reused.
fn await_group(group: Pid) {
    let began = Instant::now();
    while test_kill_process_group(group).is_ok() && began.elapsed() < GRACE {
        sys::sleep_until_news(None, KILL_ROUND);
    }
}

impl Duty<'_> {
    /// Collects the dead, and says whether anything is left.
    fn reap(&mut self) -> bool {
        loop {
            let pid = match sys::peek_dead_child() {
                Ok(Some(pid)) => pid,
                Ok(None) => return true,
                Err(_) => return false,
            };
            // Until it is reaped, a dead process keeps its group's id from being reused. One signal
            // to the group also stops a chain of forks that moves too fast to be listed.
            if !cfg!(target_os = "linux") {
                let _ = kill_process_group(pid, Signal::KILL);
            } else if self.stage == Stage::Killing
                && let Ok(group) = getpgid(Some(pid))
                && group != getpid()
            {
                let _ = kill_process_group(group, Signal::KILL);
            }
            if let Ok(Some((_, status))) = waitpid(Some(pid), WaitOptions::empty())
                && self.child == Some(pid)
            {
                self.child = None;
                self.report.status = ExitStatus::from_raw(status.as_raw());
                self.reach(Stage::Lingering);
            }
            if self.stage != Stage::Running && self.time_left().is_zero() {
                return !matches!(sys::peek_dead_child(), Err(Errno::CHILD));
            }
        }
    }

    fn time_left(&self) -> Duration {
        let allowed = match self.stage {
            Stage::Running => return DOZE,
            Stage::Finishing => ORPHANED_FINISH,
            Stage::Lingering => LINGER,
            Stage::Terminating if self.socket.is_some() => GRACE,
            Stage::Terminating => ORPHANED_GRACE,
            Stage::Killing => GIVE_UP,
        };
        allowed.saturating_sub(self.stage_began.elapsed())
    }

    /// Moves on if the stage's time is up. Returns how long to sleep, or `None` to give up.
    fn advance(&mut self) -> Option<Duration> {
        if self.time_left().is_zero() {
            match self.stage {
                Stage::Running | Stage::Finishing | Stage::Lingering => {
                    self.reach(Stage::Terminating);
                }
                Stage::Terminating => self.reach(Stage::Killing),
                Stage::Killing => return None,
            }
        }
        if self.stage == Stage::Killing {
            self.signal(&[Signal::KILL]);
            return Some(KILL_ROUND);
        }
        Some(self.time_left().min(DOZE))
    }

    /// Stages only go forward.
    fn reach(&mut self, stage: Stage) {
        if stage > self.stage {
            (self.stage, self.stage_began) = (stage, Instant::now());
            if stage == Stage::Terminating {
                self.signal(&[Signal::TERM, Signal::CONT]);
            }
        }
    }

    fn obey(&mut self) {
        let Some(socket) = self.socket else { return };
        let mut order = [0];
        match read(socket, &mut order) {
            Ok(1) if order == [Order::Pause as u8] => self.signal(&[Signal::STOP]),
            Ok(1) if order == [Order::Resume as u8] => self.signal(&[Signal::CONT]),
            Ok(1) => {
                self.report.stopped |= self.child.is_some();
                self.reach(Stage::Terminating);
            }
            Err(Errno::INTR | Errno::AGAIN) => {}
            _ => {
                self.socket = None;
                self.reach(if self.finishes_if_orphaned {
                    Stage::Finishing
                } else {
                    Stage::Terminating
                });
            }
        }
    }

    fn signal(&self, signals: &[Signal]) {
        if !tree::signal_descendants(signals)
            && let Some(child) = self.child
        {
            for &signal in signals {
                let _ = kill_process_group(child, signal);
            }
        }
    }
}
