//! What shows other processes that a run is alive, and what keeps the machine awake for it.

use std::thread;

use loopdex_journal::{Layout, Lock, RunLock};
use loopdex_process::{Cancel, Command, find_program};

use crate::Result;

pub(super) struct Locks {
    _run: RunLock,
    _checkout: RunLock,
}

/// Ends the thread however the work ends.
struct Dismissal(Cancel);

impl Drop for Dismissal {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Locks {
    pub(super) fn take(layout: &Layout, writer: &Lock) -> Result<Self> {
        let (_run, state) = (RunLock::take(layout, writer)?, layout.vault());
        // Projects in subfolders of one checkout have a state folder each, but share its branch.
        let shared = state.ancestors().take(2).find(|folder| folder.ends_with("loopdex"));
        let _checkout = RunLock::at(&shared.unwrap_or(state).join("checkout.lock"))?;
        loopdex_process::adopt_run(state)?;
        Ok(Self { _run, _checkout })
    }

    pub(super) fn while_alive<T>(&self, work: impl FnOnce() -> T) -> T {
        let done = &Cancel::new();
        thread::scope(|scope| {
            let _dismissal = Dismissal(done.clone());
            scope.spawn(move || keep_awake(done));
            work()
        })
    }
}

/// A machine that cannot be kept awake is no reason to stop.
fn keep_awake(done: &Cancel) {
    const INHIBITORS: [(&str, &[&str]); 2] = [
        (
            "systemd-inhibit",
            &[
                "--what=idle:sleep",
                "--who=loopdex",
                "--why=working through a backlog",
                "sleep",
                "infinity",
            ],
        ),
        ("caffeinate", &["-i"]),
    ];
    let found = INHIBITORS.iter().find_map(|(name, args)| Some((find_program(name)?, args)));
    if let Some((program, args)) = found {
        let _ = Command::new(program).args(*args).cancel(done).run();
    }
}
