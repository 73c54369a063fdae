//! Helpers for this crate's tests.

// Some serve only tests that need Linux.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use std::io::Write;
use std::path::Path;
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

/// Says that a test cannot run here, or fails it where every tool is meant to be present.
pub(crate) fn skip(reason: impl std::fmt::Display) {
    let required = std::env::var_os("LOOPDEX_REQUIRE_TOOLS").is_some_and(|value| value == "1");
    assert!(!required, "LOOPDEX_REQUIRE_TOOLS is set, but {reason}");
    say_skipped(reason);
}

/// For what no installation can mend, such as an old kernel.
pub(crate) fn say_skipped(reason: impl std::fmt::Display) {
    let test = std::thread::current();
    // Written directly, since the harness hides what a passing test prints.
    let _ = writeln!(std::io::stderr(), "skipped {}: {reason}", test.name().unwrap_or("a test"));
}

/// The calling test again, in a process of its own, where [`given_folder`] returns `folder`.
pub(crate) fn this_test_again(folder: &Path) -> std::process::Command {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "--include-ignored", std::thread::current().name().unwrap()]);
    command.env("LOOPDEX_TEST_FOLDER", folder).stdout(std::process::Stdio::null());
    command
}

pub(crate) fn given_folder() -> Option<std::path::PathBuf> {
    std::env::var_os("LOOPDEX_TEST_FOLDER").map(Into::into)
}
