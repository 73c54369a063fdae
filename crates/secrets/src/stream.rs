//! Redacts bytes that arrive in chunks.

use std::fmt;

use crate::Scanner;
use crate::redactor::redact_line;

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
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            self.held.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                ready.extend_from_slice(&redact_line(&mut self.scanner, &self.held));
                self.held.clear();
            }
        }
        ready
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
    use crate::Secrets;
    use crate::testing::{github_token, key_block, noise};

    #[test]
    fn a_long_line_is_redacted_whole() {
        let key = key_block(&[noise(64).as_str(); 20], "\\n");
        let text = format!("{} and password=hunter2 {key} ", github_token()).repeat(400) + "\n";
        let mut stream = Secrets::default().stream();
        let streamed = text.as_bytes().chunks(1013).flat_map(|chunk| stream.push(chunk));
        assert!(Vec::from_iter(streamed) == Secrets::default().redact(&text).as_bytes());
    }

    #[test]
    fn other_bytes_pass_unchanged() {
        assert_eq!(Secrets::default().stream().push(b"\xff\x00\r\n"), b"\xff\x00\r\n");
    }
}
