//! Turns what an agent is doing into short, redacted lines, at a rate that a screen can use.

use std::path::Path;
use std::time::{Duration, Instant};

use loopdex_secrets::{Secrets, one_line};

const LINE_CHARS: usize = 160;
const LINES_A_SECOND: u32 = 20;

pub(super) struct Activity<'a> {
    secrets: &'a Secrets,
    /// The project's path and a slash, which would only push the file's name out of sight.
    prefix: String,
    listener: &'a mut dyn FnMut(&str),
    shown: String,
    window: Instant,
    in_window: u32,
}

impl<'a> Activity<'a> {
    pub(super) fn new(
        secrets: &'a Secrets,
        project: &Path,
        listener: &'a mut dyn FnMut(&str),
    ) -> Self {
        let prefix = format!(" {}/", project.display());
        Self {
            secrets,
            prefix,
            listener,
            shown: String::new(),
            window: Instant::now(),
            in_window: 0,
        }
    }

    pub(super) fn show(&mut self, text: &str) {
        if self.window.elapsed() >= Duration::from_secs(1) {
            (self.window, self.in_window) = (Instant::now(), 0);
        }
        if self.in_window >= LINES_A_SECOND || text.trim().is_empty() {
            return;
        }
        self.in_window += 1;
        // Redacted whole, since a cut could leave a part of a secret that no rule knows.
        let redacted = self.secrets.clean(text);
        let line = one_line(&redacted.replace(&self.prefix, " "), LINE_CHARS);
        if line != self.shown {
            (self.listener)(&line);
            self.shown = line;
        }
    }
}
