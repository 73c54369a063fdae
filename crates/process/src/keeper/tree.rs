//! Finds and signals the keeper's descendants through `/proc`. Never allocates.
//!
//! An open `/proc/PID` folder stays bound to its process and can be signalled, so an id that has
//! been reused in the meantime is never hit.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags, RawDir, open, openat};
use rustix::io::{Errno, read};
use rustix::process::{Pid, Signal, getpid, kill_process, pidfd_send_signal};

/// A larger tree is ended over several rounds.
const CAPACITY: usize = 900;
const FOLDER: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

struct Process {
    folder: OwnedFd,
    pid: i32,
    parent: i32,
}

impl Process {
    fn open(proc: &OwnedFd, name: &CStr) -> Option<Self> {
        let folder = openat(proc, name, FOLDER, Mode::empty()).ok()?;
        let (pid, parent) = read_ids(&folder)?;
        Some(Self { folder, pid, parent })
    }
}

/// Signals every descendant, parents first, so that no shell goes on to its next command.
/// Returns whether any was reached.
pub(super) fn signal_descendants(signals: &[Signal]) -> bool {
    let mut family = [const { None }; CAPACITY];
    gather(&mut family);
    // The ids in a `/proc` of another namespace name other processes in this one.
    let me = family[0].as_ref().map(|me| me.pid).filter(|&pid| pid == getpid().as_raw_pid());
    let mut reached = false;
    for process in family.iter().skip(1).flatten() {
        for &signal in signals {
            reached |= match pidfd_send_signal(&process.folder, signal) {
                // Before Linux 5.1, only our own unreaped children have ids that are safe to use.
                Err(Errno::NOSYS | Errno::PERM) if Some(process.parent) == me => {
                    Pid::from_raw(process.pid).is_some_and(|pid| kill_process(pid, signal).is_ok())
                }
                result => result.is_ok(),
            };
        }
    }
    reached
}

/// Fills `family` with this process and then its descendants.
fn gather(family: &mut [Option<Process>; CAPACITY]) -> Option<()> {
    // Ids wrap around, so a child can be listed before its parent and need another pass.
    for _ in 0..4 {
        let proc = open(c"/proc", FOLDER, Mode::empty()).ok()?;
        if family[0].is_none() {
            family[0] = Some(Process::open(&proc, c"self")?);
        }
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut entries = RawDir::new(&proc, &mut buffer);
        let mut grew = false;
        while let Some(Ok(entry)) = entries.next() {
            let member =
                |pid| family.iter().map_while(Option::as_ref).find(|member| member.pid == pid);
            if number(entry.file_name().to_bytes()).is_some_and(|pid| member(pid).is_none())
                && let Some(process) = Process::open(&proc, entry.file_name())
                // A parent that can still be read had its id all along.
                && member(process.parent).is_some_and(|parent| read_ids(&parent.folder).is_some())
            {
                *family.iter_mut().find(|slot| slot.is_none())? = Some(process);
                grew = true;
            }
        }
        if !grew {
            break;
        }
    }
    Some(())
}

fn read_ids(folder: &OwnedFd) -> Option<(i32, i32)> {
    let stat = openat(folder, c"stat", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty()).ok()?;
    let mut buffer = [0; 160];
    let length = read(stat, &mut buffer).ok()?;
    parse_ids(buffer.get(..length)?)
}

/// Reads `PID (NAME) STATE PARENT …`, where the name can hold anything.
fn parse_ids(stat: &[u8]) -> Option<(i32, i32)> {
    let pid = stat.split(|&byte| byte == b' ').next()?;
    let after_name = stat.rsplit(|&byte| byte == b')').next()?;
    Some((number(pid)?, number(after_name.split(|&byte| byte == b' ').nth(2)?)?))
}

fn number(digits: &[u8]) -> Option<i32> {
    str::from_utf8(digits).ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pose_as_another_parent() {
        assert_eq!(parse_ids(b"42 (sleep) S 7 42 42 0"), Some((42, 7)));
        assert_eq!(parse_ids(b"42 (\xff) S 1 \n) R 7 42 42 0"), Some((42, 7)));
        assert_eq!(parse_ids(b""), None);
    }
}
