//! The backlog through its public API.
#![expect(clippy::unwrap_used, reason = "a test's helpers may panic too")]

mod edits;
mod limits;
mod lint;
mod proposals;
mod published;
mod reading;
mod round_trip;

use loopdex_backlog::{Backlog, Rules, Task};

/// Rules that leave only what is wrong under any settings.
const LENIENT: Rules =
    Rules { has_checks: true, command: &|_| None, path_warning: &|_| None, agents: &[] };

fn parse(text: &str) -> Backlog {
    Backlog::parse("backlog.yaml", text.as_bytes())
        .unwrap_or_else(|error| panic!("{error}\nin {text:?}"))
}

fn strings(items: &[&str]) -> Vec<String> {
    items.iter().map(|&item| item.to_owned()).collect()
}

fn task(id: &str, title: &str) -> Task {
    Task { id: id.to_owned(), title: title.to_owned(), ..Task::default() }
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
