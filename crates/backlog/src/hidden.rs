//! Characters that a person who reviews a task cannot see, but that an agent or a shell acts on.

use serde_json::Value;

use crate::diagnostic::is_hidden;
use crate::task::Task;

/// One warning for each key of the task that holds bidirectional, zero-width, tag or control
/// characters. Joiners and marks beside other scripts and emoji are ordinary spelling.
pub fn hidden_characters(task: &Task) -> Vec<String> {
    let warning = |(key, value): (&str, Value)| {
        let items = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        let found: Vec<char> = items.iter().filter_map(Value::as_str).flat_map(hidden_in).collect();
        let first = *found.first()?;
        let more =
            if found.len() > 1 { format!(" and {} more", found.len() - 1) } else { String::new() };
        Some(format!("`{key}` holds a hidden character: U+{:04X}{more}", u32::from(first)))
    };
    task.values().into_iter().filter_map(warning).collect()
}

fn hidden_in(text: &str) -> impl Iterator<Item = char> {
    let previous = std::iter::once(' ').chain(text.chars());
    text.chars().zip(previous).filter(|&(c, before)| is_suspect(c, before)).map(|(c, _)| c)
}

fn is_suspect(c: char, before: char) -> bool {
    match c {
        '\n' | '\t' => false,
        // A soft hyphen, and fillers that draw nothing.
        '\u{ad}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{3164}' | '\u{ffa0}' => true,
        // Keycap emoji start with a digit, `#` or `*`.
        '\u{fe0f}' if before.is_ascii_digit() || matches!(before, '#' | '*') => false,
        c if is_selector(c) => before.is_ascii() || is_selector(before) || is_joiner(before),
        c if is_joiner(c) => before.is_ascii() || is_joiner(before),
        c => is_hidden(c),
    }
}

fn is_joiner(c: char) -> bool {
    matches!(c, '\u{34f}' | '\u{61c}' | '\u{200c}'..='\u{200f}')
}

fn is_selector(c: char) -> bool {
    matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warnings(command: &str) -> Vec<String> {
        hidden_characters(&Task { verify: vec![command.to_owned()], ..Task::default() })
    }

    #[test]
    fn names_the_key_and_the_character() {
        assert_eq!(
            warnings("a\u{202e}b\u{e0041}\x1b"),
            ["`verify` holds a hidden character: U+202E and 2 more"]
        );
        for text in ["a\u{200b}", "a\u{200d}b", "a\rb", "é\u{fe01}\u{fe02}", "\u{2066}", "a\u{ad}"]
        {
            assert_eq!(warnings(text).len(), 1, "{text:?}");
        }
    }

    #[test]
    fn ordinary_writing_is_not_hidden() {
        for text in
            ["a\n\tb", "می\u{200c}روم", "❤\u{fe0f}\u{200d}🔥", "1\u{fe0f}\u{20e3}", "日本語"]
        {
            assert_eq!(warnings(text), [""; 0], "{text:?}");
        }
    }
}
