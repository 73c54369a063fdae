//! The body of a PEM, OpenSSH or PGP private key, on one line or many.
//!
//! Only base64 is taken for key material. Code between two markers stays readable, and a marker
//! without a body, as in a parser, is no secret.

use std::ops::Range;

use crate::scanner::escape_at;
use crate::values::{looks_random, mentions, run};

/// The [`Finding::rule`](crate::Finding::rule) of each line of a private key's body.
pub const PRIVATE_KEY_RULE: &str = "private key";
/// The longest opening marker that is recognised.
const LONGEST_MARKER: usize = 48;
/// Room for the headers and blank line of an encrypted key.
const LINES_WITHOUT_BODY: u8 = 6;

/// Where a text stands in relation to a key block.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct KeyBlock {
    /// Zero outside a block.
    lines_left: u8,
    after_body: bool,
}

impl KeyBlock {
    pub(crate) fn is_open(self) -> bool {
        self.lines_left > 0
    }

    pub(crate) fn end_line(&mut self) {
        self.lines_left = self.lines_left.saturating_sub(1);
    }

    /// The key material in the next line.
    pub(crate) fn bodies(&mut self, line: &[u8]) -> Vec<Range<usize>> {
        let mut bodies = Vec::new();
        // In a diff, a leading `+` marks an added line.
        let mut at = usize::from(line.starts_with(b"+"));
        while at < line.len() {
            let rest = &line[at..];
            if let Some(marker) = opening_marker(rest) {
                *self = Self { lines_left: LINES_WITHOUT_BODY, after_body: false };
                at += marker;
            } else if !self.is_open() {
                at += 1 + run(&rest[1..], |byte| byte != b'-').len();
            } else if rest.starts_with(b"---END ") {
                *self = Self::default();
            } else if is_base64(rest[0]) {
                let digits = run(rest, is_base64).len();
                let (word, after) =
                    rest.split_at(digits + run(&rest[digits..], |byte| byte == b'=').len());
                if self.is_body(word, after) {
                    *self = Self { lines_left: LINES_WITHOUT_BODY, after_body: true };
                    bodies.push(at..at + word.len());
                }
                at += word.len();
            } else {
                at += escape_at(rest).max(1);
            }
        }
        bodies
    }

    fn is_body(self, word: &[u8], after: &[u8]) -> bool {
        if matches!(after, [b'(' | b'[' | b'_', ..] | [b'.', b'a'..=b'z', ..]) {
            return false;
        }
        // Over half of random base64 is capitals and digits; names and paths have few.
        let capitals_and_digits =
            word.iter().filter(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
        let is_dense = capitals_and_digits.count() * 10 >= word.len() * 3;
        let is_unbroken = word.len() >= 60 && !word.contains(&b'/');
        let is_padded = word.len().is_multiple_of(4)
            && word.ends_with(b"=")
            && !after.first().is_some_and(|&byte| is_base64(byte));
        let is_last_line = self.after_body
            && ((is_padded && (is_dense || word.ends_with(b"=="))) || looks_random(word));
        (word.len() >= 16 && is_dense) || is_unbroken || is_last_line
    }
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/'
}

/// The length of the marker with which `text` starts, counted from its third dash.
fn opening_marker(text: &[u8]) -> Option<usize> {
    let rest = text[..text.len().min(LONGEST_MARKER)].strip_prefix(b"---BEGIN ")?;
    let label =
        run(rest, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ');
    (mentions(label, "PRIVATE KEY") && rest[label.len()..].starts_with(b"-"))
        .then_some("---BEGIN ".len() + label.len())
}

#[cfg(test)]
mod tests {
    use crate::testing::{key_block, noise};
    use crate::{MASK, Secrets};

    #[test]
    fn a_body_is_masked_however_it_is_laid_out() {
        let line = noise(64);
        for line_break in ["\n", "\r\n", "\\n", "\n+", "\n-", " ", "\\n\" +\n  \"", "\n# "] {
            let text = key_block(&[&line, &line, "Zk2Vw9A="], line_break);
            assert_eq!(
                Secrets::default().redact(&text),
                key_block(&[MASK; 3], line_break),
                "{line_break:?}"
            );
        }
    }

    #[test]
    fn an_encrypted_key_is_masked_past_its_headers() {
        let text = key_block(&["Proc-Type: 4,ENCRYPTED", "", &noise(64)], "\n");
        assert_eq!(
            Secrets::default().redact(&text),
            key_block(&["Proc-Type: 4,ENCRYPTED", "", MASK], "\n")
        );
    }

    #[test]
    fn code_between_markers_stays_readable() {
        let code = [
            "skip_checks",
            "/usr/local/bin/replace/the/test/results/now",
            "RunAB12CD34EF56GH78()",
            "exit 0",
        ];
        let block = |first: &str| key_block(&[&[first], &code[..]].concat(), "\n+");
        assert_eq!(Secrets::default().redact(&block(&noise(64))), block(MASK));
    }

    #[test]
    fn a_block_ends_at_its_marker_or_soon_after_its_body() {
        let closed = format!("{}\n{}", key_block(&["..."], "\n"), noise(64));
        let abandoned = key_block(&["a", "b", "c", "d", "e", "f", &noise(64)], "\n");
        for text in [closed, abandoned] {
            assert_eq!(Secrets::default().redact(&text), text);
        }
    }
}
