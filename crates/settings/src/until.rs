//! The end of a run: a time of day, or a length of time.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::civil::{Date, Time};
use jiff::{Timestamp, ZonedDateTime};
use loopdex_backlog::{format_duration, parse_duration};

/// The `until` setting.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Until {
    /// The next time that the local clock shows this.
    At(Time),
    /// This long after the start.
    After(Duration),
}

impl Until {
    /// The moment that it means for a run that starts `now`.
    pub fn deadline(&self, now: &ZonedDateTime) -> Timestamp {
        let start = now.timestamp();
        let deadline = match *self {
            Self::After(length) => start.checked_add(length).ok(),
            Self::At(time) => {
                let on = |day: Date| {
                    let moment = day.to_datetime(time).to_zoned_datetime(now.time_zone().clone());
                    moment.ok().map(|moment| moment.timestamp()).filter(|moment| *moment > start)
                };
                on(now.date()).or_else(|| on(now.date().tomorrow().ok()?))
            }
        };
        deadline.unwrap_or(Timestamp::MAX)
    }
}

impl FromStr for Until {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        // `0700` is surely a time of day, and must not pass for 700 seconds.
        let is_military = text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit());
        let length = parse_duration(text).ok().filter(|length| !length.is_zero() && !is_military);
        time_of_day(text).map(Self::At).or(length.map(Self::After)).ok_or_else(|| {
            "write a time of day such as 07:00 or 7am, or a duration such as 6h".to_owned()
        })
    }
}

impl fmt::Display for Until {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At(time) if time.second() == 0 => write!(f, "{}", time.strftime("%H:%M")),
            Self::At(time) => write!(f, "{time}"),
            Self::After(length) => f.write_str(&format_duration(*length)),
        }
    }
}

fn time_of_day(text: &str) -> Option<Time> {
    let text = text.to_ascii_lowercase().replace(".m.", "m");
    let (clock, half_day) = match (text.strip_suffix("am"), text.strip_suffix("pm")) {
        (Some(clock), _) => (clock, Some(0)),
        (_, Some(clock)) => (clock, Some(12)),
        _ => (text.as_str(), None),
    };
    let parts: Option<Vec<i8>> = clock.trim().split(':').map(|part| part.parse().ok()).collect();
    let (hour, minute, second) = match parts?[..] {
        [hour] if half_day.is_some() => (hour, 0, 0),
        [hour, minute] => (hour, minute, 0),
        [hour, minute, second] => (hour, minute, second),
        _ => return None,
    };
    let hour = match half_day {
        Some(offset) => (1..=12).contains(&hour).then(|| hour % 12 + offset)?,
        None if (hour, minute, second) == (24, 0, 0) => 0,
        None => hour,
    };
    Time::new(hour, minute, second, 0).ok()
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;

    #[test]
    fn reads_times_and_durations() {
        for (typed, shown) in [
            ("07:00", "07:00"),
            ("7am", "07:00"),
            ("7:30 P.M.", "19:30"),
            ("12am", "00:00"),
            ("12pm", "12:00"),
            ("24:00", "00:00"),
            ("6:05:09", "06:05:09"),
            ("6h", "6h"),
            ("90", "1m30s"),
        ] {
            assert_eq!(typed.parse::<Until>().unwrap().to_string(), shown);
        }
        for typed in ["", "0700", "25:00", "13pm", "0am", "7:60", "0s", "soon", "-1:00"] {
            assert!(typed.parse::<Until>().is_err(), "{typed}");
        }
    }

    #[test]
    fn a_time_of_day_is_the_next_one_on_the_local_clock() {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        // 23:00 local time, in the night when the clocks go forward.
        let now = "2026-03-28T22:00:00Z".parse::<Timestamp>().unwrap().to_zoned_datetime(zone);
        for (typed, deadline) in [
            ("23:30", "2026-03-28T22:30:00Z"),
            ("07:00", "2026-03-29T05:00:00Z"),
            ("23:00", "2026-03-29T21:00:00Z"),
            ("8h", "2026-03-29T06:00:00Z"),
        ] {
            assert_eq!(typed.parse::<Until>().unwrap().deadline(&now).to_string(), deadline);
        }
    }
}
