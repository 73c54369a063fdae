//! Keeps the head and the tail of a stream, in bounded memory.

use std::borrow::Cow;
use std::collections::VecDeque;

/// What was kept of a child's output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Captured {
    bytes: Vec<u8>,
    /// Where in `bytes` the omitted part was.
    gap: usize,
    omitted: u64,
}

impl Captured {
    /// The output; if it was truncated, its head followed directly by its tail.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The output as text, with a marker on its own line where a part was left out.
    pub fn text(&self) -> Cow<'_, str> {
        if self.truncated() {
            self.clone().into_text().into()
        } else {
            String::from_utf8_lossy(&self.bytes)
        }
    }

    /// Like [`text`](Self::text), without a copy.
    pub fn into_text(mut self) -> String {
        if self.truncated() {
            let (head, tail) = self.bytes.split_at(self.gap);
            let half_before = head.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
            let half_after = tail.iter().take(3).take_while(|byte| *byte & 0xc0 == 0x80).count();
            let marker = format!("\n[… {} bytes omitted …]\n", self.omitted);
            self.bytes.splice(self.gap - half_before..self.gap + half_after, marker.into_bytes());
        }
        String::from_utf8(self.bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    /// Whether a part was left out.
    pub fn truncated(&self) -> bool {
        self.omitted > 0
    }
}

impl From<Vec<u8>> for Captured {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }
}

/// A [`Captured`] in the making.
pub(crate) struct Capture {
    half: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    omitted: u64,
}

impl Capture {
    pub(crate) fn new(limit: usize) -> Self {
        Self { half: limit / 2, head: Vec::new(), tail: VecDeque::new(), omitted: 0 }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        let (first, rest) = bytes.split_at(bytes.len().min(self.half - self.head.len()));
        self.head.extend_from_slice(first);
        if rest.is_empty() {
            return;
        }
        // A ring buffer uses all of its capacity in time, so doubling it would waste memory.
        self.tail.reserve_exact(self.half - self.tail.len());
        let excess = (self.tail.len() + rest.len()).saturating_sub(self.half);
        let from_tail = excess.min(self.tail.len());
        self.tail.drain(..from_tail);
        self.tail.extend(&rest[excess - from_tail..]);
        self.omitted += excess as u64;
    }

    pub(crate) fn finish(mut self) -> Captured {
        let gap = if self.omitted > 0 { self.head.len() } else { 0 };
        self.head.extend_from_slice(self.tail.make_contiguous());
        Captured { bytes: self.head, gap, omitted: self.omitted }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn capture(text: &str, limit: usize, chunk: usize) -> Captured {
        let mut capture = Capture::new(limit);
        text.as_bytes().chunks(chunk).for_each(|bytes| capture.push(bytes));
        capture.finish()
    }

    #[test]
    fn the_result_does_not_depend_on_chunking() {
        for chunk in 1..=17 {
            let cut = capture("0123456789abcdef", 8, chunk);
            assert_eq!(cut.text(), "0123\n[… 8 bytes omitted …]\ncdef");
            assert_eq!(capture("01234567", 8, chunk), b"01234567".to_vec().into());
        }
    }

    #[test]
    fn a_cut_leaves_no_half_character() {
        assert_eq!(capture("ééééé", 6, 1).text(), "é\n[… 4 bytes omitted …]\né");
    }
}
