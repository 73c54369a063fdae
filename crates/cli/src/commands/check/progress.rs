//! Says on standard error which gate is at work, so that standard output holds the verdict alone.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use loopdex_engine::{Observer, Question};
use loopdex_journal::Step;
use loopdex_process::Cancel;

use crate::args::Global;
use crate::output::{self, Line, Stream};
use crate::view::View;

pub(super) struct Progress {
    /// Hidden unless standard error is a terminal.
    spinner: ProgressBar,
    is_quiet: bool,
    is_verbose: bool,
    /// The step at work, and the line that was last shown.
    shown: Mutex<(Step, String)>,
    questions: View,
}

impl Progress {
    pub(super) fn new(global: &Global, cancel: &Cancel) -> Self {
        let (is_quiet, is_verbose) = (global.quiet, global.verbose > 0);
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}");
        let spinner = match style {
            Ok(style) if !is_quiet && !is_verbose => ProgressBar::new_spinner().with_style(style),
            _ => ProgressBar::hidden(),
        };
        let spinner = spinner.with_finish(ProgressFinish::AndClear);
        spinner.enable_steady_tick(Duration::from_millis(100));
        let shown = Mutex::new((Step::Snapshot, String::new()));
        Self { spinner, is_quiet, is_verbose, shown, questions: View::silent(cancel) }
    }

    fn show(&self, what: &str) {
        let (step, last) = &mut *self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        let line = format!("{}: {what}", step.name());
        if !self.spinner.is_hidden() {
            self.spinner.set_message(output::clean(&line));
        } else if !self.is_quiet && line != *last {
            Stream::Err.lines([Line::new().dim(&line)]);
        }
        *last = line;
    }
}

impl Observer for Progress {
    fn step(&self, step: Step) {
        self.shown.lock().unwrap_or_else(PoisonError::into_inner).0 = step;
        if step == Step::Critic {
            self.show("reading the change");
        }
    }

    fn activity(&self, _attempt: Option<u64>, line: &str) {
        match line.strip_prefix("$ ") {
            Some(command) => self.show(command),
            None if self.is_verbose => self.show(line),
            None => {}
        }
    }

    fn can_ask(&self) -> bool {
        self.questions.can_ask()
    }

    fn ask(&self, question: &Question) -> bool {
        self.spinner.suspend(|| self.questions.ask(question))
    }
}
