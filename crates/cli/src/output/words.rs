//! Small values in words.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use loopdex_backlog::{Status, format_duration};

use super::Tone;

/// The local time, with the date unless it is within a day from now.
pub(crate) fn clock(time: Timestamp) -> String {
    let soon = (-60..86_400).contains(&time.duration_since(Timestamp::now()).as_secs());
    let format = if soon { "%H:%M" } else { "%Y-%m-%d %H:%M" };
    time.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}

/// ` until 07:00`, or nothing if the end is not known.
pub(crate) fn until(end: Option<Timestamp>) -> String {
    end.map(|time| format!(" until {}", clock(time))).unwrap_or_default()
}

/// The time between two instants in whole seconds, which is never less than nothing.
pub(crate) fn elapsed(from: Timestamp, to: Timestamp) -> String {
    format_duration(Duration::from_secs(to.duration_since(from).as_secs().try_into().unwrap_or(0)))
}

pub(crate) fn status_tone(status: Status) -> Tone {
    match status {
        Status::Done => Tone::Good,
        Status::Blocked => Tone::Bad,
        Status::Draft => Tone::Warn,
        Status::Pending => Tone::Plain,
        Status::Skipped => Tone::Dim,
    }
}

#[cfg(test)]
mod tests {
    use crate::output::{clean, revealed};

    #[test]
    fn a_command_cannot_hide_in_an_escape_sequence() {
        let command = "make \x1b]; ./hidden \x07";
        assert_eq!(clean(command), "make ");
        assert_eq!(clean(&revealed(command)), "make <U+001B>]; ./hidden <U+0007>");
    }
}
