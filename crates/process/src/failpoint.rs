//! Crashes on demand, so that tests can prove recovery. Release builds have none.

use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::process::{Signal, getpid, kill_process};

const TRIGGER: &str = "LOOPDEX_FAILPOINT";
const LOG: &str = "LOOPDEX_FAILPOINT_LOG";
/// Kept from children, which would otherwise crash in their turn.
pub(crate) const VARIABLES: [&str; 2] = [TRIGGER, LOG];

/// Marks a place where a test may crash the process.
///
/// In debug builds, `LOOPDEX_FAILPOINT=N` SIGKILLs this process at its Nth fail point, and `NAME`
/// or `NAME:K` at the Kth of that name. `LOOPDEX_FAILPOINT_LOG=FILE` appends each name reached.
pub fn failpoint(name: &str) {
    static ARMED: LazyLock<Option<Trigger>> =
        LazyLock::new(|| std::env::var(TRIGGER).ok().map(|text| Trigger::parse(&text)));
    if !cfg!(debug_assertions) {
        return;
    }
    if let Some(path) = std::env::var_os(LOG)
        && let Ok(mut log) = std::fs::File::options().create(true).append(true).open(path)
    {
        let _ = log.write_all(format!("{name}\n").as_bytes());
    }
    if ARMED.as_ref().is_some_and(|trigger| trigger.fires_at(name)) {
        let _ = kill_process(getpid(), Signal::KILL);
        std::process::abort();
    }
}

struct Trigger {
    name: Option<String>,
    nth: u64,
    seen: AtomicU64,
}

impl Trigger {
    fn parse(text: &str) -> Self {
        let counted = text.rsplit_once(':').and_then(|(name, nth)| Some((name, nth.parse().ok()?)));
        let (name, nth) = match (text.parse(), counted) {
            (Ok(nth), _) => (None, nth),
            (_, Some((name, nth))) => (Some(name), nth),
            _ => (Some(text), 1),
        };
        Self { name: name.map(str::to_owned), nth, seen: AtomicU64::new(0) }
    }

    fn fires_at(&self, name: &str) -> bool {
        self.name.as_deref().is_none_or(|wanted| wanted == name)
            && self.seen.fetch_add(1, Ordering::SeqCst) + 1 == self.nth
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trigger_counts_all_points_or_those_of_one_name() {
        let points = ["a", "git:land", "a", "git:land"];
        for (text, expected) in [
            ("3", Some(2)),
            ("a", Some(0)),
            ("a:2", Some(2)),
            ("git:land", Some(1)),
            ("git:land:2", Some(3)),
            ("0", None),
            ("", None),
        ] {
            let trigger = Trigger::parse(text);
            assert_eq!(points.iter().position(|name| trigger.fires_at(name)), expected, "{text}");
        }
    }
}
