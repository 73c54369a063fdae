//! Shows the engine's work as it happens: live on a terminal, else as timestamped lines or JSON.

mod banner;
mod board;
mod live;
mod screen;
mod story;

use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use loopdex_engine::{Observer, Question};
use loopdex_journal::{Event, History, Record};
use loopdex_process::Cancel;

use crate::args::Global;
use crate::input;
use crate::output::{self, Line, Stream, Tone};
pub(crate) use banner::banner;
use live::Live;
pub(crate) use story::outcome;

enum Mode {
    Live(Live),
    Log(Detail),
    Json,
    Quiet,
}

/// Which lines of activity a log gets.
#[derive(Clone, Copy)]
enum Detail {
    /// The commands outside any attempt, without their output. Events tell the rest.
    Commands,
    /// All outside any attempt, for work that has no events.
    Progress,
    Everything,
}

/// The live part leaves the screen when this is dropped.
pub(crate) struct View {
    mode: Mode,
    cancel: Cancel,
    /// Jobs ask one at a time.
    asking: Mutex<()>,
    /// What a command outside any attempt is run for.
    stage: Mutex<&'static str>,
}

impl View {
    /// `doing` stands beside the spinner until there is more to say.
    pub(crate) fn new(global: &Global, cancel: &Cancel, doing: &str) -> Self {
        let mode = if global.quiet {
            Mode::Quiet
        } else if global.verbose == 0 && io::stdout().is_terminal() && !console::is_dumb() {
            Mode::Live(Live::start(doing, cancel))
        } else {
            Mode::Log(if global.verbose > 0 { Detail::Everything } else { Detail::Progress })
        };
        Self::in_mode(mode, cancel)
    }

    /// One that shows nothing, and can still ask.
    pub(crate) fn silent(cancel: &Cancel) -> Self {
        Self::in_mode(Mode::Quiet, cancel)
    }

    fn in_mode(mode: Mode, cancel: &Cancel) -> Self {
        Self { mode, cancel: cancel.clone(), asking: Mutex::default(), stage: "preflight".into() }
    }

    /// The view of a run. With `json` it prints the events themselves, and nothing else.
    pub(crate) fn of_run(global: &Global, cancel: &Cancel, json: bool) -> Self {
        if json {
            return Self::in_mode(Mode::Json, cancel);
        }
        let mut view = Self::new(global, cancel, "Starting");
        if let Mode::Log(detail @ Detail::Progress) = &mut view.mode {
            *detail = Detail::Commands;
        }
        view
    }

    /// Whether lines are printed for a log, and so carry the time.
    pub(crate) fn is_log(&self) -> bool {
        matches!(self.mode, Mode::Log(_))
    }
}

impl Observer for View {
    fn event(&self, record: &Record, history: &History) {
        match record.event {
            Event::RunStarted(_) | Event::AcceptanceEnded(_) => *lock(&self.stage) = "final pass",
            Event::AcceptanceStarted { .. } => *lock(&self.stage) = "acceptance, trying",
            _ => {}
        }
        match &self.mode {
            Mode::Live(live) => live.event(&record.event, history),
            Mode::Log(_) => log(record.time, story::log_lines(&record.event, history)),
            // The journal has just stored this record as JSON, so it serialises.
            Mode::Json => drop(output::json(record)),
            Mode::Quiet => {}
        }
    }

    fn activity(&self, attempt: Option<u64>, line: &str) {
        match (&self.mode, attempt) {
            (Mode::Live(live), _) => live.activity(attempt, line),
            (Mode::Log(Detail::Commands), None) => {
                if let Some(command) = line.strip_prefix("$ ") {
                    let stage = *lock(&self.stage);
                    log(Timestamp::now(), [Line::new().plain(format!("{stage}: `{command}`"))]);
                }
            }
            (Mode::Log(_), None) => log(Timestamp::now(), Line::each(Tone::Plain, line)),
            (Mode::Log(Detail::Everything), Some(attempt)) => {
                log(Timestamp::now(), [Line::new().dim(format!("loop-{attempt} | {line}"))]);
            }
            _ => {}
        }
    }

    fn can_ask(&self) -> bool {
        input::attended()
    }

    fn ask(&self, question: &Question) -> bool {
        let _turn = lock(&self.asking);
        let (lines, prompt) = match question {
            Question::Command(command) => {
                let command = output::revealed(&format!("$ {command}"));
                (Line::each(Tone::Accent, &command), "Run this command?")
            }
            Question::Commit { task, diff } => {
                let heading = Line::new().bold(format!("Task {task} passed every gate:"));
                ([vec![heading], output::diff(diff)].concat(), "Commit this change?")
            }
        };
        let ask = || {
            Stream::Err.lines(std::iter::once(Line::new()).chain(lines));
            input::confirm_unless(&self.cancel, prompt)
        };
        match &self.mode {
            Mode::Live(live) => live.hidden(ask),
            _ => ask(),
        }
    }
}

/// Prints lines with the time before each.
pub(crate) fn log(time: Timestamp, lines: impl IntoIterator<Item = Line>) {
    let stamp = time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S ");
    let stamp = Line::new().dim(stamp.to_string());
    output::print(lines.into_iter().map(|line| stamp.clone().join(line)));
}

/// A panic elsewhere is no reason to stop showing the run.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
