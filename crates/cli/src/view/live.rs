//! Keeps a spinner for each job and a progress bar at the foot of the terminal.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use console::Term;
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use jiff::Timestamp;
use loopdex_journal::{Event, History};
use loopdex_process::Cancel;

use super::board::Board;
use super::screen::Screen;
use super::{lock, story};
use crate::output::{self, Line, Stream};

const FRAME: Duration = Duration::from_millis(100);
const SPINNER: &str = "{spinner:.cyan} {msg}";
const BAR: &str = "{bar:24.green/dim} {msg}";
const NARROW_BAR: &str = "{bar:8.green/dim} {msg}";

pub(super) struct Live {
    display: Arc<Mutex<Display>>,
    ticker: Cancel,
}

struct Display {
    board: Board,
    screen: Screen,
    bars: MultiProgress,
    spinners: Vec<ProgressBar>,
    progress: ProgressBar,
    run: Cancel,
    /// While the view is off the screen, the lines that wait to be printed.
    held: Option<Vec<Line>>,
}

impl Live {
    pub(super) fn start(doing: &str, run: &Cancel) -> Self {
        let screen = Screen::default();
        let target = ProgressDrawTarget::term_like(Box::new(screen.clone()));
        let bars = MultiProgress::with_draw_target(target);
        let display = Arc::new(Mutex::new(Display {
            board: Board::new(doing, Timestamp::now()),
            screen,
            progress: bars.add(ProgressBar::new(0).with_style(style(""))),
            bars,
            spinners: Vec::new(),
            run: run.clone(),
            held: None,
        }));
        let ticker = Cancel::new();
        let (shared, stop) = (Arc::clone(&display), ticker.clone());
        // Without this thread the lines of finished tasks are still printed.
        let _ = std::thread::Builder::new().spawn(move || {
            while stop.sleep(FRAME) {
                lock(&shared).draw();
            }
        });
        Self { display, ticker }
    }

    pub(super) fn event(&self, event: &Event, history: &History) {
        let lines = story::terminal_lines(event, history, output::width());
        let mut display = lock(&self.display);
        display.board.event(event, history);
        display.print(lines);
    }

    pub(super) fn activity(&self, attempt: Option<u64>, line: &str) {
        lock(&self.display).board.activity(attempt, line);
    }

    /// Leaves the terminal to a question. Other jobs go on meanwhile, so no lock is held.
    pub(super) fn hidden<T>(&self, ask: impl FnOnce() -> T) -> T {
        lock(&self.display).hide();
        let answer = ask();
        let mut display = lock(&self.display);
        let lines = display.held.take().unwrap_or_default();
        display.print(lines);
        answer
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.ticker.cancel();
        lock(&self.display).hide();
    }
}

impl Display {
    fn hide(&mut self) {
        self.held.get_or_insert_default();
        self.screen.erase();
    }

    fn print(&mut self, lines: Vec<Line>) {
        match &mut self.held {
            Some(held) => held.extend(lines),
            None if lines.is_empty() => {}
            None => {
                self.screen.erase();
                output::print(lines);
                self.draw();
            }
        }
    }

    fn draw(&mut self) {
        if self.held.is_some() {
            return;
        }
        let (now, colour) = (Timestamp::now(), Stream::Out.has_colour());
        let columns = usize::from(Term::stdout().size().1);
        let rows = self.board.rows(now, columns.saturating_sub(3), self.run.is_cancelled());
        for spare in self.spinners.split_off(rows.len().min(self.spinners.len())) {
            self.bars.remove(&spare);
        }
        while self.spinners.len() < rows.len() {
            let spinner = ProgressBar::no_length().with_style(style(SPINNER));
            self.spinners.push(self.bars.insert_before(&self.progress, spinner));
        }
        for (spinner, row) in self.spinners.iter().zip(rows) {
            spinner.set_message(row.render(colour));
            spinner.tick();
        }
        if let Some((settled, total, words)) = self.board.progress(now) {
            self.progress.set_style(style(if columns < 70 { NARROW_BAR } else { BAR }));
            self.progress.set_length(total as u64);
            self.progress.set_position(settled as u64);
            self.progress.set_message(words.render(colour));
        }
        self.screen.show();
    }
}

fn style(template: &str) -> ProgressStyle {
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    style.tick_chars("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ ").progress_chars("━╸─")
}
