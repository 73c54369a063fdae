//! The terminal as indicatif draws on it.
//!
//! Left to itself, indicatif keeps the cursor below its lines and counts its way back up, which goes
//! wrong once a resized window wraps them or a key is echoed. Here the cursor rests on an empty line
//! above them, and each frame erases everything from there down.

use std::io;
use std::sync::{Arc, Mutex};

use console::{Term, truncate_str};
use indicatif::TermLike;

use super::lock;
use crate::output::Stream;

/// It starts one column in: tmux takes an erase from the top left corner for a request to move the
/// screen into the scrollback.
const ERASE_BELOW: &str = "\r \x1b[J\r";

#[derive(Debug, Clone, Default)]
pub(super) struct Screen(Arc<Mutex<Frames>>);

#[derive(Debug, Default)]
struct Frames {
    drawing: Vec<String>,
    finished: Vec<String>,
}

impl Screen {
    /// Puts the latest frame on the terminal in one write, so that it does not flicker.
    pub(super) fn show(&self) {
        let (rows, columns) = Term::stdout().size();
        let frames = lock(&self.0);
        let lines = frames.finished.iter().map(String::as_str);
        let fit = |line| truncate_str(line, usize::from(columns).saturating_sub(1), "");
        let lines: Vec<_> = lines.take(usize::from(rows).saturating_sub(1)).map(fit).collect();
        if !lines.is_empty() {
            let frame = format!("{ERASE_BELOW}\n{}\r\x1b[{}A", lines.join("\n"), lines.len());
            Stream::Out.write(&frame);
        }
    }

    pub(super) fn erase(&self) {
        Stream::Out.write(ERASE_BELOW);
    }
}

impl TermLike for Screen {
    /// Wide enough that indicatif wraps nothing; `show` does the cutting.
    fn width(&self) -> u16 {
        1000
    }

    fn height(&self) -> u16 {
        u16::MAX
    }

    /// Each call brings one line, or the padding after it.
    fn write_str(&self, text: &str) -> io::Result<()> {
        if !text.trim().is_empty() {
            lock(&self.0).drawing.push(text.to_owned());
        }
        Ok(())
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        self.write_str(text)
    }

    fn flush(&self) -> io::Result<()> {
        let mut frames = lock(&self.0);
        frames.finished = std::mem::take(&mut frames.drawing);
        Ok(())
    }

    fn move_cursor_up(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_down(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_right(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_left(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn clear_line(&self) -> io::Result<()> {
        Ok(())
    }
}
