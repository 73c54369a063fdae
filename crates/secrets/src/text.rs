//! Makes untrusted text safe to show, and short enough to show.

use std::borrow::Cow;

/// The text without terminal escapes, or control characters other than `\n` and `\t`.
///
/// A lone `\r` becomes a line break, and controls that reorder text are shown as `<U+202E>`.
/// Call this before redacting: removing an escape can join the two halves of a credential.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(needs_care) {
        return Cow::Borrowed(text);
    }
    let mut clean = String::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(character) = chars.next() {
        let rest = chars.as_str();
        match character {
            '\x1b' => chars = rest.get(escape_len(rest.as_bytes())..).unwrap_or(rest).chars(),
            '\r' if !rest.is_empty() && !rest.starts_with(['\n', '\r']) => clean.push('\n'),
            _ if is_bidi_control(character) => clean += &format!("<U+{:04X}>", character as u32),
            _ if needs_care(character) => {}
            _ => clean.push(character),
        }
    }
    Cow::Owned(clean)
}

/// The text as one printable line of at most `max_chars` characters, ending in `…` if it was cut.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let text = printable(text);
    let folded =
        text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let line: String = folded.take(max_chars.saturating_add(1)).collect();
    if line.chars().count() <= max_chars {
        return line;
    }
    let Some(kept) = max_chars.checked_sub(1) else { return String::new() };
    format!("{}…", line.chars().take(kept).collect::<String>().trim_end())
}

/// The start and end of the text around a note of how much is missing, in at most `max_bytes`.
///
/// The note is never left out, so a limit smaller than the note (about 30 bytes) is exceeded.
pub fn head_and_tail(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return Cow::Borrowed(text);
    }
    let note = |omitted: usize| format!("\n[… {omitted} bytes omitted …]\n");
    let room = max_bytes.saturating_sub(note(text.len()).len());
    let head_end = text.floor_char_boundary(room / 2);
    let tail_start = text.ceil_char_boundary(text.len() - (room - head_end));
    Cow::Owned([&text[..head_end], &note(tail_start - head_end), &text[tail_start..]].concat())
}

/// Spells out control characters. What a person consents to must not lose a part in cleaning.
pub fn revealed(text: &str) -> String {
    let mut spelt = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        match character.is_control() && character != '\n' && character != '\t' {
            true => spelt += &format!("<U+{:04X}>", u32::from(character)),
            false => spelt.push(character),
        }
    }
    spelt
}

fn needs_care(character: char) -> bool {
    (character.is_control() && character != '\n' && character != '\t') || is_bidi_control(character)
}

fn is_bidi_control(character: char) -> bool {
    matches!(character, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// How many of the bytes after an ESC belong to its sequence.
///
/// Of a title or link sequence that is not closed on its line, only the introducer counts:
/// otherwise two bytes could swallow the rest of a log.
pub(crate) fn escape_len(rest: &[u8]) -> usize {
    const LONGEST_STRING: usize = 2048;
    let through_final_byte = |from: usize, last_parameter: u8| {
        let end = from
            + rest[from..].iter().take_while(|byte| (b' '..=last_parameter).contains(byte)).count();
        end + usize::from(rest.get(end).is_some_and(u8::is_ascii_graphic))
    };
    match rest.first() {
        Some(b'[') => through_final_byte(1, b'?'),
        Some(b']' | b'P' | b'X' | b'^' | b'_') => {
            let control = rest.iter().take(LONGEST_STRING).position(u8::is_ascii_control);
            match control.map(|at| (at, &rest[at..])) {
                Some((at, [0x07, ..])) => at + 1,
                Some((at, [0x1b, b'\\', ..])) => at + 2,
                _ => 1,
            }
        }
        _ => through_final_byte(0, b'/'),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn escapes_and_controls_are_removed() {
        for (text, expected) in [
            ("\x1b[1;31mred\x1b[0m\tok\n", "red\tok\n"),
            ("\x1b]0;title\x07a\x1b]8;;file:x\x1b\\b\x1b(Bc", "abc"),
            ("\x1b]never closed\nnext\x07", "never closed\nnext"),
            ("a\r\nb\rc\0\x08\u{9b}\x1b", "a\nb\nc"),
            ("a\u{202e}b\x1bé", "a<U+202E>bé"),
        ] {
            assert_eq!(printable(text), expected);
        }
    }

    #[test]
    fn one_line_folds_and_cuts() {
        assert_eq!(one_line("  a\n\tb  c ", 5), "a b c");
        assert_eq!(one_line("日本語 です", 5), "日本語…");
        assert_eq!(one_line("abc", 0), "");
        assert_eq!(one_line("abc", usize::MAX), "abc");
    }

    #[test]
    fn head_and_tail_counts_what_it_omits() {
        assert_eq!(head_and_tail("short", 5), "short");
        assert_eq!(head_and_tail(&"é".repeat(100), 40), "éé\n[… 190 bytes omitted …]\nééé");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn any_text_comes_out_printable_and_within_its_limit(
            text in "[\x1b\x07\r\n\\[\\]\\\\;0mPé日\u{202e} ]{0,80}",
            limit in 0..90usize,
        ) {
            prop_assert!(!printable(&text).contains(needs_care));
            prop_assert!(one_line(&text, limit).chars().count() <= limit);
            prop_assert!(head_and_tail(&text, limit).len() <= limit.max(31));
        }
    }
}
