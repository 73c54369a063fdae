//! All of this crate's unsafe code: forking the keeper, and the calls that have no safe wrapper.
//!
//! The hooks here run after `fork` in the copy of a threaded process, where another thread may have
//! held any lock. They and all that they call make system calls on stack memory, and nothing else.

#![allow(unsafe_code)]

use std::ffi::{CString, c_int};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;
use std::{io, mem, ptr};

use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::process::{Pid, Resource, Rlimit, getpid, getrlimit, setrlimit, setsid};

use super::{Extras, duty};
use crate::Footprint;

/// The keeper moves its two descriptors here, and closes all others.
const SOCKET: RawFd = 0;
const RUN_LOCK: RawFd = 1;
const LAST_SIGNAL: c_int = 64;

/// Makes the process that `command` spawns a keeper, and the program that keeper's child.
pub(super) fn interpose_keeper(
    command: &mut Command,
    socket: OwnedFd,
    run_lock: Option<BorrowedFd<'static>>,
    extras: Extras,
) {
    let hook = move || {
        // The runner's signal handlers must never run here, and only SIGKILL may end a keeper.
        set_signal_mask(&signal_set(libc::sigfillset));
        set_handler(libc::SIGCHLD, interrupt as extern "C" fn(c_int) as libc::sighandler_t);
        setsid()?;
        let keeper = getpid();
        #[cfg(target_os = "linux")]
        rustix::process::set_child_subreaper(Some(keeper))?;
        let (gate, latch) = rustix::pipe::pipe()?;
        // SAFETY: this process has one thread, and the first fork has reset the C library's locks.
        match unsafe { libc::fork() } {
            ..0 => Err(io::Error::last_os_error()),
            pid => match Pid::from_raw(pid) {
                Some(child) => become_keeper(child, &socket, run_lock, &extras),
                None => {
                    // The runner's `spawn` waits until the keeper has closed its descriptors. A
                    // program that stopped its parent before that would hang the runner for good.
                    drop(latch);
                    let _ = rustix::io::read(gate, &mut [0]);
                    prepare_child(keeper, &extras)
                }
            },
        }
    };
    // SAFETY: the hook keeps to the rule in this module's header.
    unsafe { command.pre_exec(hook) };
}

/// Gives the program a session of its own and a clean start, with no keeper.
pub(crate) fn detach(command: &mut Command) {
    // SAFETY: the hook keeps to the rule in this module's header.
    unsafe { command.pre_exec(start_afresh) };
}

fn start_afresh() -> io::Result<()> {
    setsid()?;
    for signal in 1..=LAST_SIGNAL {
        set_handler(signal, libc::SIG_DFL);
    }
    set_signal_mask(&signal_set(libc::sigemptyset));
    // Descriptors stay open until `exec`, since its failure is reported through one of them.
    release_descriptors(3, Release::OnExec);
    Ok(())
}

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn prepare_child(keeper: Pid, extras: &Extras) -> io::Result<()> {
    start_afresh()?;
    for fd in &extras.inherit {
        fcntl_setfd(fd, FdFlags::empty())?;
    }
    if let Some(Footprint { memory, written }) = extras.limits {
        for (resource, most) in
            [(Resource::Data, memory), (Resource::Fsize, written), (Resource::Core, 0)]
        {
            let most = Some(getrlimit(resource).current.map_or(most, |now| now.min(most)));
            // macOS refuses a limit on memory.
            let _ = setrlimit(resource, Rlimit { current: most, maximum: most });
        }
    }
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Signal, getppid, set_parent_process_death_signal};
        set_parent_process_death_signal(Some(Signal::KILL))?;
        if getppid() != Some(keeper) {
            return Err(Errno::SRCH.into());
        }
        if let Some(ruleset) = &extras.ruleset {
            rustix::thread::set_no_new_privs(true)?;
            // SAFETY: takes a descriptor and flags, and touches no memory.
            if unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) }
                != 0
            {
                return Err(io::Error::last_os_error());
            }
        }
    }
    Ok(())
}

fn become_keeper(
    child: Pid,
    socket: &OwnedFd,
    run_lock: Option<BorrowedFd<'_>>,
    extras: &Extras,
) -> ! {
    // SAFETY: this function never returns, so no owner of a replaced or closed descriptor will use
    // it again. `SOCKET` stays open until the process ends.
    let socket = unsafe {
        libc::dup2(socket.as_raw_fd(), SOCKET);
        libc::dup2(run_lock.map_or(SOCKET, |lock| lock.as_raw_fd()), RUN_LOCK);
        BorrowedFd::borrow_raw(SOCKET)
    };
    release_descriptors(RUN_LOCK + 1, Release::Now);
    // Under another name, it survives `killall -9 loopdex` to do its job.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::set_name(c"lx-keeper");
    if !duty::keep(child, socket, extras.finishes_if_orphaned) {
        execute(&extras.last_rites);
    }
    // SAFETY: ends the process without running the runner's exit handlers.
    unsafe { libc::_exit(0) }
}

/// Of all that this process has reaped, and that they have.
pub(super) fn footprint_of_children() -> Footprint {
    const BLOCK: u64 = 512;
    const MEMORY_UNIT: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };
    // SAFETY: all zeros is a valid `rusage`, and the call writes only to it.
    let usage = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
        usage
    };
    let [memory, blocks] =
        [usage.ru_maxrss, usage.ru_oublock].map(|count| u64::try_from(count).unwrap_or(0));
    Footprint { memory: memory * MEMORY_UNIT, written: blocks * BLOCK }
}

/// Replaces this process by a short command, whose output is dropped. Returns if there is none.
fn execute(words: &[CString]) {
    let mut argv = [ptr::null(); 8];
    if words.is_empty() || words.len() >= argv.len() {
        return;
    }
    for (slot, word) in argv.iter_mut().zip(words) {
        *slot = word.as_ptr();
    }
    set_signal_mask(&signal_set(libc::sigemptyset));
    // SAFETY: `argv` holds live C strings and ends with a null. No descriptor is in use any more.
    unsafe {
        let null = libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
        for fd in 0..3 {
            libc::dup2(null, fd);
        }
        libc::execv(argv[0], argv.as_ptr());
    }
}

/// Sleeps until a child dies, the socket is readable or the time is up; says if it is readable.
pub(super) fn sleep_until_news(socket: Option<BorrowedFd<'_>>, patience: Duration) -> bool {
    let timeout =
        libc::timespec { tv_sec: patience.as_secs() as _, tv_nsec: patience.subsec_nanos() as _ };
    let mut mask = signal_set(libc::sigfillset);
    // SAFETY: all pointers are to live locals, zeroes are an empty set, and `SOCKET` fits in one.
    // SIGCHLD is let through only during the call, so none is missed just before it.
    unsafe {
        libc::sigdelset(&mut mask, libc::SIGCHLD);
        let mut readable: libc::fd_set = mem::zeroed();
        if socket.is_some() {
            libc::FD_SET(SOCKET, &mut readable);
        }
        let none = ptr::null_mut();
        libc::pselect(SOCKET + 1, &mut readable, none, none, &timeout, &mask) > 0
    }
}

/// A child that has died, left unreaped. Fails when there are no children at all.
pub(super) fn peek_dead_child() -> Result<Option<Pid>, Errno> {
    // SAFETY: zeroes are a valid `siginfo_t`, whose pid `waitid` either sets or leaves at zero.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        match libc::waitid(libc::P_ALL, 0, &mut info, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT)
        {
            0 => Ok(dead_child(info.si_pid(), info.si_code)),
            _ => Err(Errno::CHILD),
        }
    }
}

/// macOS also reports a child that has only stopped. There a keeper has one child, so passing over
/// it hides no other.
pub(super) fn dead_child(pid: libc::pid_t, code: c_int) -> Option<Pid> {
    Pid::from_raw(pid)
        .filter(|_| matches!(code, libc::CLD_EXITED | libc::CLD_KILLED | libc::CLD_DUMPED))
}

#[derive(Clone, Copy)]
enum Release {
    Now,
    OnExec,
}

fn release_descriptors(first: RawFd, when: Release) {
    #[cfg(target_os = "linux")]
    {
        let flags = match when {
            Release::Now => 0,
            Release::OnExec => libc::CLOSE_RANGE_CLOEXEC,
        };
        // SAFETY: touches no memory. Only the keeper closes, and it uses none of these again.
        if unsafe { libc::syscall(libc::SYS_close_range, first, u32::MAX, flags) } == 0 {
            return;
        }
    }
    // Descriptors are handed out lowest first, so a huge limit need not be walked to its end.
    let end = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).min(4096) as RawFd;
    for fd in first..end {
        // SAFETY: as above; a number that is not open is an error and no more.
        unsafe {
            match when {
                Release::Now => libc::close(fd),
                Release::OnExec => libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC),
            }
        };
    }
}

/// Exists so that SIGCHLD interrupts a sleep.
extern "C" fn interrupt(_signal: c_int) {}

fn set_handler(signal: c_int, handler: libc::sighandler_t) {
    // SAFETY: the handler is the default or does nothing. A signal that cannot be set is an error.
    unsafe { libc::signal(signal, handler) };
}

fn signal_set(fill: unsafe extern "C" fn(*mut libc::sigset_t) -> c_int) -> libc::sigset_t {
    // SAFETY: zeroes are a valid set, and `fill` is `sigfillset` or `sigemptyset`.
    unsafe {
        let mut set = mem::zeroed();
        fill(&mut set);
        set
    }
}

fn set_signal_mask(blocked: &libc::sigset_t) {
    // SAFETY: reads a live set, and is asked for no result.
    unsafe { libc::sigprocmask(libc::SIG_SETMASK, blocked, ptr::null_mut()) };
}
