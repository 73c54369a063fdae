//! Durations as people write them: `90s`, `20m`, `1h30m`, or bare seconds.

use std::time::Duration;

use crate::diagnostic::quoted;

/// Anything longer is a slip, and could overflow a clock.
const LONGEST_SECONDS: f64 = 3650.0 * 86_400.0;

/// Reads `90s`, `20m`, `1h30m`, `1.5 hours`, `500ms`, or a bare number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let lower = text.trim().to_ascii_lowercase();
    match seconds_in(&lower) {
        Some(seconds) if seconds <= LONGEST_SECONDS => {
            Ok(Duration::from_millis((seconds * 1000.0).round() as u64))
        }
        Some(_) => Err(format!("{} is longer than ten years; write a shorter time", quoted(text))),
        None => Err(format!("{} is not a duration; write it like 90s, 20m or 1h30m", quoted(text))),
    }
}

fn seconds_in(text: &str) -> Option<f64> {
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    if text.chars().all(is_numeric) {
        return text.parse().ok();
    }
    let (mut rest, mut total) = (text, 0.0);
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let scale = match unit.trim() {
            "ms" => 0.001,
            "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
            "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
            "d" | "day" | "days" => 86_400.0,
            _ => return None,
        };
        total += number.parse::<f64>().ok()? * scale;
        rest = tail;
    }
    Some(total)
}

/// Writes `45s`, `20m` or `1h30m`, in whole seconds; less than a second is `500ms`.
pub fn format_duration(duration: Duration) -> String {
    let seconds = duration.as_secs();
    match (seconds, duration.subsec_millis()) {
        (0, 0) => "0s".to_owned(),
        (0, millis) => format!("{millis}ms"),
        _ => [(seconds / 3600, 'h'), (seconds / 60 % 60, 'm'), (seconds % 60, 's')]
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, unit)| format!("{count}{unit}"))
            .collect(),
    }
}

/// Like [`format_duration`], but it reads back the same to the millisecond.
pub(crate) fn format_exactly(duration: Duration) -> String {
    match duration.subsec_millis() {
        0 => format_duration(duration),
        _ => format!("{}ms", duration.as_millis()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_usual_spellings() {
        for (text, millis) in [
            ("90s", 90_000),
            (" 20M ", 1_200_000),
            ("1h30m", 5_400_000),
            ("1 hour 30 min", 5_400_000),
            ("1.5h", 5_400_000),
            ("300", 300_000),
            ("0", 0),
            ("250ms", 250),
            ("2d", 172_800_000),
        ] {
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)), "{text}");
        }
    }

    #[test]
    fn refuses_what_it_would_have_to_guess() {
        for text in ["", "m", "-5s", "1h30", "1:30", "1,5h", "1e9", "inf", "5é", "99999999999d"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn writes_the_shortest_form() {
        for (millis, text) in
            [(0, "0s"), (500, "500ms"), (45_900, "45s"), (1_200_000, "20m"), (5_400_000, "1h30m")]
        {
            assert_eq!(format_duration(Duration::from_millis(millis)), text);
        }
        assert_eq!(format_exactly(Duration::from_millis(1500)), "1500ms");
    }
}
