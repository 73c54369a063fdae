//! Turns SIGINT, SIGTERM and SIGHUP into a cancellation, so that the engine can roll back.

use std::sync::atomic::{AtomicU8, Ordering};

use anyhow::Context;
use loopdex_process::Cancel;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// The first signal's number, or 0.
static RECEIVED: AtomicU8 = AtomicU8::new(0);

/// From here on a signal only sets the flag. A second one does no more than the first: ending the
/// process before it has saved its agents' work would leave that to the next run.
pub(crate) fn watch() -> anyhow::Result<Cancel> {
    let wanted = [SIGINT, SIGTERM].into_iter().chain((!hangup_is_ignored()).then_some(SIGHUP));
    let mut signals = Signals::new(wanted).context("cannot watch for signals")?;
    let cancel = Cancel::new();
    let flag = cancel.clone();
    let listen = move || {
        for signal in signals.forever() {
            let _ = RECEIVED.compare_exchange(0, signal as u8, Ordering::SeqCst, Ordering::SeqCst);
            flag.cancel();
        }
    };
    std::thread::Builder::new().spawn(listen).context("cannot watch for signals")?;
    Ok(cancel)
}

/// 128 plus the first signal, if one came.
pub(crate) fn exit_code() -> Option<u8> {
    Some(RECEIVED.load(Ordering::SeqCst)).filter(|signal| *signal != 0).map(|signal| 128 + signal)
}

/// Under `nohup` a run must outlive its terminal, which a handler of ours would prevent.
#[expect(unsafe_code, reason = "no safe call reads a signal's disposition")]
fn hangup_is_ignored() -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with a null new action the call only fills it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
