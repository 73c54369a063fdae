//! Splits a stream into lines of bounded length.

use std::borrow::Cow;
use std::io::BufRead;

pub(crate) struct Lines {
    limit: usize,
    partial: Vec<u8>,
}

impl Lines {
    /// Whatever a line holds beyond `limit` bytes is dropped.
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, partial: Vec::new() }
    }

    pub(crate) fn push(&mut self, mut bytes: &[u8], emit: &mut dyn FnMut(&str)) {
        while !bytes.is_empty() {
            let before = bytes;
            // Reading a slice cannot fail, and this search is vectorised.
            let piece = &before[..bytes.skip_until(b'\n').unwrap_or(before.len())];
            let text = piece.strip_suffix(b"\n").unwrap_or(piece);
            let room = self.limit - self.partial.len();
            self.partial.extend_from_slice(&text[..text.len().min(room)]);
            if text.len() < piece.len() {
                self.emit(emit);
            }
        }
    }

    /// Emits a last line that has no newline.
    pub(crate) fn finish(&mut self, emit: &mut dyn FnMut(&str)) {
        if !self.partial.is_empty() {
            self.emit(emit);
        }
    }

    fn emit(&mut self, emit: &mut dyn FnMut(&str)) {
        emit(&decode(self.partial.strip_suffix(b"\r").unwrap_or(&self.partial), self.limit));
        self.partial.clear();
    }
}

/// Lossy decoding that stops at `limit`, since each bad byte grows to three.
fn decode(bytes: &[u8], limit: usize) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        let mark = if chunk.invalid().is_empty() { "" } else { "\u{fffd}" };
        for part in [chunk.valid(), mark] {
            let fits = part.floor_char_boundary(limit - text.len());
            text.push_str(&part[..fits]);
            if fits < part.len() {
                return text.into();
            }
        }
    }
    text.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_whole_decoded_and_bounded_however_they_arrive() {
        let input = b"one\r\n\n\xc3\xa9\n0123456789\na\xffb\n\xff\xff\xff\xff\nlast";
        for chunk in 1..=input.len() {
            let (mut lines, mut seen) = (Lines::new(6), Vec::new());
            let mut emit = |line: &str| seen.push(line.to_owned());
            input.chunks(chunk).for_each(|bytes| lines.push(bytes, &mut emit));
            lines.finish(&mut emit);
            assert_eq!(seen, ["one", "", "é", "012345", "a\u{fffd}b", "\u{fffd}\u{fffd}", "last"]);
        }
    }
}
