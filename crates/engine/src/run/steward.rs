//! The threads beside a run: its heartbeat, its inbox, and what keeps the machine awake.

use std::thread;
use std::time::Duration;

use loopdex_journal::Live;
use loopdex_process::{Cancel, Command, find_program};

use crate::error::refuse;
use crate::ledger::{Suspect, inbox};
use crate::session::Session;
use crate::{Result, Steer};

const BEAT: Duration = Duration::from_millis(100);
/// Longer than a beat plus the time that children take to follow a killed runner.
const LEASE: Duration = Duration::from_millis(700);
const GLANCE: Duration = Duration::from_millis(100);

/// Ends the threads however the work ends.
struct Dismissal(Cancel);

impl Drop for Dismissal {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// `stop --now` sets `cancel`, which is the caller's, so that it also ends a question on the terminal.
pub(crate) fn attend<T>(session: &Session, cancel: &Cancel, work: impl FnOnce() -> T) -> T {
    let done = &Cancel::new();
    let layout = session.project.layout();
    thread::scope(|scope| {
        let _dismissal = Dismissal(done.clone());
        // On a thread of its own, since recovery takes a late beat for the time of death.
        scope.spawn(move || {
            session.run_lock.renew(LEASE);
            while done.sleep(BEAT) {
                session.run_lock.renew(LEASE);
            }
            session.run_lock.renew(Duration::ZERO);
        });
        scope.spawn(move || {
            let mut shown = Live::default();
            shown.publish(layout);
            while done.sleep(GLANCE) {
                inbox::answer(layout, |steer| obey(session, cancel, &steer));
                let live = session.live.lock().clone();
                if live != shown {
                    live.publish(layout);
                    shown = live;
                }
            }
        });
        scope.spawn(move || keep_awake(done));
        work()
    })
}

fn obey(session: &Session, cancel: &Cancel, steer: &Steer) -> Result<String> {
    let message = match steer {
        Steer::Pause => {
            session.wishes.lock().pause = true;
            "the run pauses once the attempts under way have ended; `loopdex resume` goes on"
        }
        Steer::Resume => {
            session.wishes.lock().pause = false;
            "the run goes on"
        }
        Steer::Stop { now: false } => {
            session.wishes.lock().stop = true;
            "the run stops once the attempts under way have ended"
        }
        Steer::Stop { now: true } => {
            cancel.cancel();
            "the run rolls back and stops"
        }
        _ if session.options.goal.is_some() => {
            refuse!("the run works on a `--goal`; edit the backlog once it has ended")
        }
        _ => {
            let mut ledger = session.ledger.lock();
            let is_idle = ledger.journal.open_attempts().is_empty();
            ledger.review_edits(
                if is_idle { Suspect::User } else { session.suspect() },
                &mut |_, _| false,
            )?;
            if let Some(stop) = ledger.stop_if_broken() {
                refuse!("{}", stop.message);
            }
            return ledger.steer(steer);
        }
    };
    Ok(message.into())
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
