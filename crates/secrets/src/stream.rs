//! Redacts bytes that arrive in chunks, in bounded memory.

use std::fmt;

use crate::Scanner;
use crate::private_key::LONGEST_MARKER;
use crate::redactor::{masked, redact_line};
use crate::shapes::LONGEST;

/// The most that is held of a line that does not end.
const MOST_HELD: usize = 16 * LONGEST;
/// Kept before an undecided secret, for the name or scheme that introduces it.
const CONTEXT: usize = 512;

/// A redactor that holds each line back until it is complete. Bytes need not be UTF-8.
pub struct Stream {
    scanner: Scanner,
    held: Vec<u8>,
}

impl Stream {
    pub(crate) fn new(scanner: Scanner) -> Self {
        Self { scanner, held: Vec::new() }
    }

    /// Takes the next chunk, and returns the redacted bytes that are now safe to pass on.
    pub fn push(&mut self, chunk: &[u8]) -> Vec<u8> {
        let mut ready = Vec::new();
        let lines = chunk.split_inclusive(|&byte| byte == b'\n');
        for piece in lines.flat_map(|line| line.chunks(LONGEST)) {
            self.held.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                ready.extend_from_slice(&redact_line(&mut self.scanner, &self.held));
                self.held.clear();
            } else if self.held.len() >= MOST_HELD {
                ready.extend(self.release_start_of_line());
            }
        }
        ready
    }

    /// The redacted rest.
    pub fn finish(mut self) -> Vec<u8> {
        redact_line(&mut self.scanner, &self.held).into_owned()
    }

    /// Masks what more input cannot change, and keeps the end, where a secret may be incomplete.
    fn release_start_of_line(&mut self) -> Vec<u8> {
        let ranges = self.scanner.clone().secret_ranges(&self.held);
        let horizon = self.held.len() - LONGEST;
        // A secret that began this far back is waited for no longer.
        let settled =
            ranges.partition_point(|range| range.end <= horizon || range.start < MOST_HELD / 2);
        let undecided = ranges.get(settled).map_or(horizon, |range| range.start.min(horizon));
        let kept = self.held.len() - undecided + CONTEXT;
        let mut released = masked(&self.held, &ranges[..settled]);
        let cut = released.len().saturating_sub(kept);
        // Follows key markers up to the cut, one that straddles it included.
        self.scanner.key_block.bodies(&released[..released.len().min(cut + LONGEST_MARKER)]);
        self.held = released.split_off(cut);
        released
    }
}

/// Shows nothing of what is held, which is not yet redacted.
impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Secrets;
    use crate::testing::{github_token, key_block, noise};

    #[test]
    fn a_line_without_end_is_redacted_in_bounded_memory() {
        let key = key_block(&[noise(64).as_str(); 20], "\\n");
        let text = format!("{} and password=hunter2 {key} ", github_token()).repeat(400);
        let mut stream = Secrets::default().stream();
        let mut streamed = Vec::new();
        for chunk in text.as_bytes().chunks(1013) {
            streamed.extend(stream.push(chunk));
            assert!(stream.held.len() < MOST_HELD);
        }
        streamed.extend(stream.finish());
        assert!(streamed == Secrets::default().redact(&text).as_bytes());
    }

    #[test]
    fn other_bytes_pass_unchanged() {
        let bytes = [b"\xff\x00\r\n".as_slice(), &vec![b'a'; 2 * MOST_HELD]].concat();
        let mut stream = Secrets::default().stream();
        assert!([stream.push(&bytes), stream.finish()].concat() == bytes);
    }
}
