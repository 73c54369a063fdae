//! Finds when a limit ends, in the prose of its message.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use regex::{Captures, Regex};

use crate::classify::compile;

/// Clock times are rounded down, so one that has only just passed does not mean tomorrow.
const ROUNDING: SignedDuration = SignedDuration::from_mins(30);
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

static WAIT: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"(?i)\b(?:resets?|again|retry) (?:in|after) ((?:[0-9.]+ ?[a-z]+(?:,? (?:and )?)?)+)")
});
static WAIT_PART: LazyLock<Regex> = LazyLock::new(|| compile(r"([0-9.]+) ?([a-z]+)"));
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?ix) \b (?: resets? (?:\s(?:at|on))? | again\s(?:at|on) ) \s
        (?: (?<month>[a-z]{3})[a-z]* \s (?<day>[0-9]{1,2}) (?:st|nd|rd|th)? ,? \s
            (?: (?<year>[0-9]{4}) ,? \s )? (?:at\s)? )?
        (?<hour>[0-9]{1,2}) (?: :(?<minute>[0-9]{2}) )? \s? (?<half>[ap]m)? \b
        (?: \s? \( (?<zone>[^()\s]+) \) )?",
    )
});

/// The reset that the message names. A time without a zone is in the zone of `now`.
pub(crate) fn find(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let wait = || now.timestamp().checked_add(duration(&WAIT.captures(message)?[1])?).ok();
    wait().or_else(|| clock_time(&CLOCK.captures(message)?, now))
}

fn duration(text: &str) -> Option<SignedDuration> {
    let mut seconds = 0.0;
    for part in WAIT_PART.captures_iter(&text.to_lowercase()) {
        let unit = match &part[2] {
            "ms" | "milliseconds" => 0.001,
            "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
            "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
            "d" | "day" | "days" => 86400.0,
            _ => return None,
        };
        seconds += part[1].parse::<f64>().ok()? * unit;
    }
    SignedDuration::try_from_secs_f64(seconds.ceil()).ok()
}

fn clock_time(found: &Captures<'_>, now: &ZonedDateTime) -> Option<Timestamp> {
    let word = |name| found.name(name).map(|part| part.as_str().to_lowercase());
    let number = |name| found.name(name)?.as_str().parse::<i8>().ok();
    let hour = match (number("hour")?, word("half").as_deref()) {
        (hour @ 1..=12, Some("am")) => hour % 12,
        (hour @ 1..=12, Some("pm")) => hour % 12 + 12,
        (hour, None) if number("minute").is_some() => hour,
        _ => return None,
    };
    let time = Time::new(hour, number("minute").unwrap_or(0), 0, 0).ok()?;
    let zone = match found.name("zone") {
        Some(name) => TimeZone::get(name.as_str()).ok()?,
        None => now.time_zone().clone(),
    };
    let at = |date: Date| zone.to_timestamp(date.to_datetime(time)).ok();
    let today = zone.to_datetime(now.timestamp()).date();
    let Some(month) = word("month") else {
        let days = [today.yesterday(), Ok(today), today.tomorrow()].into_iter().flatten();
        return days
            .filter_map(at)
            .find(|reset| now.timestamp().duration_since(*reset) <= ROUNDING);
    };
    let month = (1..).zip(MONTHS).find(|(_, name)| *name == month)?.0;
    let in_year = |year| at(Date::new(year, month, number("day")?).ok()?);
    match word("year") {
        Some(year) => in_year(year.parse().ok()?),
        None => (today.year() - 1..=today.year() + 1)
            .filter_map(in_year)
            .min_by_key(|reset| reset.duration_since(now.timestamp()).abs()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(message: &str) -> Option<String> {
        let now = "2026-12-30T23:10:00-05:00[-05:00]".parse().unwrap();
        find(message, &now).map(|at| at.to_string())
    }

    #[test]
    fn every_known_form_is_read() {
        let table = [
            ("resets 2am", "2026-12-31T07:00:00Z"),
            ("resets 12am", "2026-12-31T05:00:00Z"),
            ("resets 12:30pm", "2026-12-31T17:30:00Z"),
            ("resets at 18:05", "2026-12-31T23:05:00Z"),
            ("resets 7:43am (UTC)", "2026-12-31T07:43:00Z"),
            ("resets Jan 2, 7am (UTC)", "2027-01-02T07:00:00Z"),
            ("resets Dec 31 at 7am", "2026-12-31T12:00:00Z"),
            ("try again at 11:58 PM.", "2026-12-31T04:58:00Z"),
            ("try again at 11:58\u{202f}PM.", "2026-12-31T04:58:00Z"),
            ("try again at Jul 23rd, 2027 4:15 AM.", "2027-07-23T09:15:00Z"),
            ("try again in 2 days 17 hours 14 minutes.", "2027-01-02T21:24:00Z"),
            ("Your quota will reset after 21h34m10s.", "2027-01-01T01:44:10Z"),
            ("Please retry in 1.5s.", "2026-12-31T04:10:02Z"),
        ];
        for (message, expected) in table {
            assert_eq!(found(message).as_deref(), Some(expected), "{message}");
        }
    }

    #[test]
    fn a_named_zone_is_obeyed() {
        if TimeZone::get("Europe/Vilnius").is_err() {
            return println!("skipped: this machine has no time zone database");
        }
        assert_eq!(found("resets 5pm (Europe/Vilnius)").unwrap(), "2026-12-31T15:00:00Z");
    }

    #[test]
    fn a_time_that_has_just_passed_is_not_tomorrow() {
        assert_eq!(found("try again at 11:09 PM.").unwrap(), "2026-12-31T04:09:00Z");
        assert_eq!(found("try again at 9:00 PM.").unwrap(), "2027-01-01T02:00:00Z");
    }

    #[test]
    fn nonsense_is_no_reset() {
        for message in [
            "try again later",
            "resets 5",
            "resets 13pm",
            "resets 25:61",
            "resets Feb 30, 7am",
            "resets Foo 3, 7am",
            "resets 5pm (Mars/Olympus)",
            "retry after 3 attempts",
            "retry after 1.2.3s",
            "try again in 99999999999999999999999 days",
        ] {
            assert_eq!(found(message), None, "{message}");
        }
    }
}
