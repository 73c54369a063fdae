//! Helpers for this crate's tests.

use std::time::{Duration, Instant};

use rustix::process::{Pid, test_kill_process};

use crate::Command;

/// Only a broken test takes this long.
pub(crate) const FOREVER: Duration = Duration::from_secs(60);

pub(crate) fn sh<'a>(script: &str) -> Command<'a> {
    Command::new("sh").args(["-c", script]).timeout(FOREVER)
}

/// A dead process that a lazy init has not reaped does not count.
pub(crate) fn is_alive(pid: &str) -> bool {
    let pid = Pid::from_raw(pid.trim().parse().unwrap()).unwrap();
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    test_kill_process(pid).is_ok() && !stat.contains(") Z ")
}

#[track_caller]
pub(crate) fn eventually(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < FOREVER, "the condition never came true");
        std::thread::sleep(Duration::from_millis(5));
    }
}
