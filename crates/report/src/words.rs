//! Numbers, names and excerpts as every format words them.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use loopdex_backlog::format_duration;
use loopdex_journal::{Finding, Spend};
use loopdex_secrets::{one_line, printable, revealed};

const LONGEST_ID: usize = 80;
const LONGEST_TITLE: usize = 160;
const LONGEST_OUTPUT_LINE: usize = 240;

/// Calls, tokens and cost in a few words. What no agent reported is unknown, never zero.
pub fn spend_text(spend: &Spend) -> String {
    if spend.calls == 0 {
        return "no agent calls".to_owned();
    }
    let calls = format!("{} {}", spend.calls, if spend.calls == 1 { "call" } else { "calls" });
    let tokens =
        spend.tokens.map_or("tokens unknown".to_owned(), |_| format!("{} tokens", tokens(spend)));
    let cost = known_cost(spend).unwrap_or_else(|| "cost unknown".to_owned());
    format!("{calls}, {tokens}, {cost}")
}

pub(crate) fn known_cost(spend: &Spend) -> Option<String> {
    let dollars = spend.cost_usd?;
    match (spend.unpriced_calls > 0, dollars < 0.01) {
        (true, true) => None,
        (true, false) => Some(format!("at least ${dollars:.2}")),
        (false, true) if dollars > 0.0 => Some("under $0.01".to_owned()),
        (false, _) => Some(format!("${dollars:.2}")),
    }
}

pub(crate) fn tokens(spend: &Spend) -> String {
    spend.tokens.map_or("unknown".to_owned(), |tokens| scaled(tokens.total(), ["", "k", "M"]))
}

pub(crate) fn bytes(bytes: u64) -> String {
    scaled(bytes, [" B", " kB", " MB"])
}

fn scaled(amount: u64, [one, thousand, million]: [&str; 3]) -> String {
    match amount {
        ..1_000 => format!("{amount}{one}"),
        1_000..999_950 => format!("{:.1}{thousand}", amount as f64 / 1e3),
        _ => format!("{:.1}{million}", amount as f64 / 1e6),
    }
}

pub(crate) fn duration(millis: u64) -> String {
    format_duration(Duration::from_millis(millis))
}

pub(crate) fn clock(time: Timestamp, zone: &TimeZone) -> String {
    time.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M %Z").to_string()
}

/// ` until` and the time, or nothing if that is unknown.
pub(crate) fn until(time: Option<Timestamp>, zone: &TimeZone) -> String {
    time.map(|time| format!(" until {}", clock(time, zone))).unwrap_or_default()
}

/// `1 task`, `2 tasks`.
pub fn count(amount: usize, noun: &str) -> String {
    format!("{amount} {noun}{}", if amount == 1 { "" } else { "s" })
}

/// The last line of a list on the terminal, if it was cut.
pub(crate) fn more(total: usize, shown: usize) -> Option<String> {
    (total > shown).then(|| format!("  and {} more", total - shown))
}

/// A commit as it is shown.
pub fn short_hash(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}

pub(crate) fn task_name(id: &str, title: &str) -> String {
    format!("{} {}", one_line(id, LONGEST_ID), one_line(title, LONGEST_TITLE)).trim().to_owned()
}

pub(crate) fn ids(ids: &[String], more: bool) -> String {
    let ids: Vec<_> = ids.iter().map(|id| one_line(id, LONGEST_ID)).collect();
    ids.join(", ") + if more { " and more" } else { "" }
}

/// A last argument that a shell passes on unchanged, and that is not taken for an option.
pub(crate) fn shell_argument(text: &str) -> String {
    let quoted = match shlex::try_quote(text) {
        Ok(quoted) if printable(text) == text && !text.contains(char::is_control) => quoted.into(),
        _ => format!("$'{}'", text.as_bytes().escape_ascii()),
    };
    if text.starts_with('-') { format!("-- {quoted}") } else { quoted }
}

/// A command with its lines as they are. What a terminal would hide is spelt out.
pub(crate) fn script(command: &str) -> String {
    printable(&revealed(command.trim())).into_owned()
}

/// A critic's remark, with its severity and its place.
pub fn finding_text(finding: &Finding) -> String {
    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = finding.file.as_ref().map(|file| format!(" (`{file}{line}`)")).unwrap_or_default();
    format!("{}: {}{place}", finding.severity, finding.text)
}

/// At most `most` printable lines, mostly from the end, where a command says why it failed.
pub(crate) fn few_lines(text: &str, most: usize) -> Vec<String> {
    let text = printable(text);
    let lines: Vec<&str> =
        text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    let short = |line: &&str| match line.char_indices().nth(LONGEST_OUTPUT_LINE) {
        Some((cut, _)) => format!("{}…", &line[..cut]),
        None => (*line).to_owned(),
    };
    if lines.len() <= most {
        return lines.iter().map(short).collect();
    }
    let (head, omitted) = (most / 3, lines.len() + 1 - most);
    let note = format!("[… {omitted} lines omitted …]");
    lines[..head]
        .iter()
        .map(short)
        .chain([note])
        .chain(lines[head + omitted..].iter().map(short))
        .collect()
}

/// The pieces of a line, each with whether it stood between backticks.
pub(crate) fn spans(line: &str) -> Vec<(bool, &str)> {
    let paired = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    if !paired {
        return vec![(false, line)];
    }
    [false, true].into_iter().cycle().zip(line.split('`')).collect()
}

/// Text for XML or HTML, in an element or a quoted attribute.
pub(crate) fn markup_text(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in printable(text).chars() {
        match c {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            c => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use loopdex_journal::Tokens;

    use super::*;

    #[test]
    fn an_unknown_cost_is_never_zero() {
        let tokens = Some(Tokens { input: 1_200_000, cached: 5, output: 34_000 });
        let text = |tokens, cost_usd, unpriced_calls| {
            spend_text(&Spend { calls: 2, tokens, cost_usd, unpriced_calls, ..Spend::default() })
        };
        assert_eq!(spend_text(&Spend::default()), "no agent calls");
        assert_eq!(text(None, None, 2), "2 calls, tokens unknown, cost unknown");
        assert_eq!(text(tokens, Some(0.0), 1), "2 calls, 1.2M tokens, cost unknown");
        assert_eq!(text(tokens, Some(3.4), 1), "2 calls, 1.2M tokens, at least $3.40");
        assert_eq!(text(tokens, Some(0.001), 0), "2 calls, 1.2M tokens, under $0.01");
    }

    #[test]
    fn ids_are_quoted_for_a_shell() {
        assert_eq!(shell_argument("1.2"), "1.2");
        assert_eq!(shell_argument("-x"), "-- -x");
        assert_eq!(shell_argument("a'\n\x1b"), r"$'a\'\n\x1b'");
        for id in ["a b", "$(x); y", "it's", "#1", "*", "é"] {
            assert_eq!(shlex::split(&shell_argument(id)).unwrap(), [id]);
            assert_ne!(shell_argument(id), id);
        }
    }

    #[test]
    fn an_excerpt_keeps_both_ends() {
        assert_eq!(few_lines("1\n2\n\n3\n4\n5\n6", 4), ["1", "[… 3 lines omitted …]", "5", "6"]);
    }
}
