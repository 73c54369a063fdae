//! Reads text a line at a time, and says where its secrets are.

use std::ops::Range;

use crate::private_key::{KeyBlock, PRIVATE_KEY_RULE};
use crate::values::{is_example, is_word_byte, run};
use crate::{Secrets, context, shapes, text};

const VALUE_OF: &str = "value of $";

/// A credential that must not be committed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// What it is, such as `GitHub token` or `value of $DEPLOY_TOKEN`.
    pub rule: String,
    /// Its bytes in the line.
    pub range: Range<usize>,
}

impl Finding {
    /// Whether it is the value of one of the run's own variables.
    pub fn is_from_environment(&self) -> bool {
        self.rule.starts_with(VALUE_OF)
    }
}

/// Finds credentials in consecutive lines. Unlike [`Secrets::find`], it remembers that a private
/// key began on an earlier line.
#[derive(Debug, Clone)]
pub struct Scanner {
    secrets: Secrets,
    pub(crate) key_block: KeyBlock,
}

impl Scanner {
    pub(crate) fn new(secrets: Secrets) -> Self {
        Self { secrets, key_block: KeyBlock::default() }
    }

    /// The credentials in the next line, in order.
    pub fn next_line(&mut self, line: &str) -> Vec<Finding> {
        let line = line.as_bytes();
        let finding = |rule: &str, range| Finding { rule: rule.to_owned(), range };
        let mut found = Vec::new();
        for word in words(line) {
            // A signed URL names the id of its key, and is made to be handed out.
            if let Some((rule, len)) = shapes::credential_at(&line[word.start..])
                && !line[..word.start].ends_with(b"X-Amz-Credential=")
            {
                found.push(finding(rule, word.start..word.start + len));
            }
        }
        found.retain(|finding| !is_example(&line[finding.range.clone()]));
        let bodies = self.key_block.bodies(line);
        self.key_block.end_line();
        // Documentation cuts a key short or writes a word into it, which spoils all of it.
        let is_spoilt = |body: &Range<usize>| {
            line[body.end..].starts_with(b"...") || is_example(&line[body.clone()])
        };
        if !bodies.iter().any(is_spoilt) {
            found.extend(bodies.into_iter().map(|body| finding(PRIVATE_KEY_RULE, body)));
        }
        found.extend(
            self.secrets
                .known_in(line)
                .map(|(name, range)| finding(&format!("{VALUE_OF}{name}"), range)),
        );
        found.sort_by_key(|finding| (finding.range.start, !finding.is_from_environment()));
        found.dedup_by(|later, earlier| later.range.end <= earlier.range.end);
        found
    }

    /// Whether the last line left a private key's block open.
    pub fn is_in_private_key(&self) -> bool {
        self.key_block.is_open()
    }

    /// What to mask in a line, or in the next part of one: in order, and without overlaps.
    pub(crate) fn secret_ranges(&mut self, line: &[u8]) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        let mut masked_to = 0;
        for word in words(line) {
            let rest = &line[word.start..];
            let len = shapes::credential_at(rest)
                .map(|(_, len)| len)
                .or_else(|| shapes::web_token_at(rest));
            ranges.extend(len.map(|len| word.start..word.start + len));
            if word.start >= masked_to
                && let Some(secret) = context::secret_after(line, word)
            {
                masked_to = secret.end;
                ranges.push(secret);
            }
        }
        ranges.extend(self.key_block.bodies(line));
        for (_, range) in self.secrets.known_in(line) {
            // A value that starts with the `n` of `\n` takes the backslash along, or JSON would break.
            let backslashes =
                line[..range.start].iter().rev().take_while(|&&byte| byte == b'\\').count();
            ranges.push(range.start - backslashes % 2..range.end);
        }
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            if overlaps {
                earlier.end = earlier.end.max(later.end);
            }
            overlaps
        });
        ranges
    }
}

/// The runs of letters, digits and `_` in a line. An escape ends a word and is no part of the next.
fn words(line: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        while !is_word_byte(*line.get(at)?) {
            at += escape_at(&line[at..]).max(1);
        }
        let start = at;
        at += run(&line[at..], is_word_byte).len();
        Some(start..at)
    })
}

/// The length of the JSON, URL or colour escape with which `text` starts, or zero.
pub(crate) fn escape_at(text: &[u8]) -> usize {
    let colour_len = |rest: &[u8]| if rest.starts_with(b"[") { text::escape_len(rest) } else { 0 };
    match text {
        [0x1b, rest @ ..] => 1 + colour_len(rest),
        [b'\\', b'u', b'0', b'0', b'1', b'b' | b'B', rest @ ..] => 6 + colour_len(rest),
        [b'\\', b'u', rest @ ..] => {
            2 + run(&rest[..rest.len().min(4)], |byte| byte.is_ascii_hexdigit()).len()
        }
        // Twice escaped, as in JSON inside JSON.
        [b'\\', b'\\', b'n' | b'r' | b't', ..] => 3,
        [b'\\', b'n' | b'r' | b't' | b'b' | b'f' | b'/' | b'\\', ..] => 2,
        [b'%', b'0'..=b'7', digit, ..] if digit.is_ascii_hexdigit() => 3,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{github_token, key_block, noise};

    #[test]
    fn a_credential_is_found_after_any_boundary() {
        let token = github_token();
        for before in
            ["", "é", "x = \"", "a\\n", "a\\\\n", "\x1b[31m", "\\u001b[1m", "\\u0022", "a%3D", "a-"]
        {
            let range = before.len()..before.len() + token.len();
            let expected = Finding { rule: "GitHub token".to_owned(), range };
            assert_eq!(
                Secrets::default().find(&format!("{before}{token}\"")),
                [expected],
                "{before:?}"
            );
        }
    }

    #[test]
    fn documentations_examples_are_not_findings() {
        for example in [
            format!("AKIA{}EXAMPLE", "IOSFODNN7"),
            format!("ghp_{}", "x".repeat(36)),
            format!("?X-Amz-Credential=AKIA{}%2F", noise(16).to_uppercase()),
            key_block(&[&format!("{0}...{0}", noise(32))], "\\n"),
            key_block(&[&format!("EXAMPLE{}", noise(57)), &noise(64)], "\\n"),
        ] {
            assert_eq!(Secrets::default().find(&example), []);
        }
    }

    #[test]
    fn a_private_key_is_found_by_its_body_and_not_its_markers() {
        let mut scanner = Secrets::default().scanner();
        let counts: Vec<_> = key_block(&[&noise(64)], "\n")
            .lines()
            .map(|line| scanner.next_line(line).len())
            .collect();
        assert_eq!(counts, [0, 1, 0]);
    }
}
