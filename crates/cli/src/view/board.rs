//! What the live view says at one instant. It is words only: `live` draws them.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use loopdex_journal::{Event, History, Outcome, Spend, Step, Wait};

use crate::output::{Line, Tone, clock, elapsed};

#[derive(Debug, Default)]
pub(super) struct Board {
    started: Timestamp,
    /// What goes on outside any attempt, and its latest output.
    doing: (String, String),
    /// How many tasks were open when the run began.
    open: Option<usize>,
    done: BTreeSet<String>,
    blocked: BTreeSet<String>,
    jobs: BTreeMap<u64, Job>,
    spend: Spend,
    budget_usd: Option<f64>,
    waiting: Option<Wait>,
    paused: bool,
}

#[derive(Debug)]
struct Job {
    task: String,
    title: String,
    ordinal: u32,
    started: Timestamp,
    step: Step,
    spend: Spend,
    activity: String,
}

impl Board {
    pub(super) fn new(doing: &str, started: Timestamp) -> Self {
        Self { started, doing: (doing.into(), String::new()), ..Self::default() }
    }

    pub(super) fn event(&mut self, event: &Event, history: &History) {
        if let Some(run) = history.last_run() {
            (self.spend, self.paused, self.waiting) = (run.spend, run.paused, run.waiting.clone());
        }
        match event {
            Event::RunStarted(start) => {
                (self.open, self.budget_usd) = (Some(start.open_tasks), start.caps.budget_usd);
                self.doing = ("Working".into(), String::new());
            }
            Event::Blocked(block) => drop(self.blocked.insert(block.task.clone())),
            Event::Marked { task, .. } => drop(self.blocked.remove(task)),
            _ => {}
        }
        let Some(attempt) = event.attempt().and_then(|number| history.attempt(number)) else {
            return;
        };
        let before = self.jobs.remove(&attempt.number());
        match attempt.outcome {
            Some(Outcome::Passed(_)) => drop(self.done.insert(attempt.start.task.clone())),
            Some(_) => {}
            None => {
                let same_step = before.filter(|job| job.step == attempt.step());
                let job = Job {
                    task: attempt.start.task.clone(),
                    title: attempt.start.title.clone(),
                    ordinal: attempt.start.ordinal,
                    started: attempt.started,
                    step: attempt.step(),
                    spend: attempt.spend(),
                    activity: same_step.map(|job| job.activity).unwrap_or_default(),
                };
                self.jobs.insert(attempt.number(), job);
            }
        }
    }

    pub(super) fn activity(&mut self, attempt: Option<u64>, line: &str) {
        let latest = match attempt {
            Some(attempt) => self.jobs.get_mut(&attempt).map(|job| &mut job.activity),
            None => Some(&mut self.doing.1),
        };
        if let Some(latest) = latest.filter(|_| !line.trim().is_empty()) {
            // No window is wider, and every frame has to clean what is kept.
            *latest = loopdex_secrets::one_line(line, 300);
        }
    }

    /// The lines that get a spinner: one for each job, and one for whatever holds the run up.
    pub(super) fn rows(&self, now: Timestamp, columns: usize, stopping: bool) -> Vec<Line> {
        let mut rows: Vec<_> = self.jobs.values().map(|job| job.row(now, columns)).collect();
        let warn = |text: &str| Line::new().add(Tone::Warn, text);
        if stopping {
            rows.push(warn("Stopping").dim("  saving the work and rolling back"));
        } else if let Some(wait) = &self.waiting {
            let countdown =
                wait.until.map(|at| format!("  {} to go, until {}", elapsed(now, at), clock(at)));
            rows.push(
                warn(&format!("Waiting for {}", wait.agent)).plain(countdown.unwrap_or_default()),
            );
        } else if self.paused {
            rows.push(warn("Paused").dim("  `loopdex resume` goes on"));
        } else if rows.is_empty() {
            let (doing, latest) = &self.doing;
            let time = self.open.is_none().then(|| format!("  {}", elapsed(self.started, now)));
            rows.push(
                Line::new().plain(doing).dim(format!("{}  {latest}", time.unwrap_or_default())),
            );
        }
        rows.into_iter().map(|row| row.fit(columns)).collect()
    }

    /// Tasks settled, tasks in all, and the words beside the bar; none before a run has begun.
    pub(super) fn progress(&self, now: Timestamp) -> Option<(usize, usize, Line)> {
        let settled = self.done.len() + self.blocked.len();
        let total = self.open?.max(settled + self.jobs.len());
        let mut words = Line::new().bold(format!("{}/{total}", self.done.len())).plain(" done");
        if !self.blocked.is_empty() {
            words = words.add(Tone::Warn, format!("  {} blocked", self.blocked.len()));
        }
        let budget = self.budget_usd.filter(|_| self.spend.cost_usd.is_some());
        let budget = budget.map(|dollars| format!(" of ${dollars:.2}")).unwrap_or_default();
        let used = format!("  {}{}{budget}", elapsed(self.started, now), spent(&self.spend));
        Some((settled, total, words.dim(used)))
    }
}

impl Job {
    fn row(&self, now: Timestamp, columns: usize) -> Line {
        let retry =
            if self.ordinal > 1 { format!("  try {}", self.ordinal) } else { String::new() };
        let name = Line::new().bold(&self.task).plain(format!(" {}", self.title));
        // Fixed columns keep the line still while the step and the time change.
        let room = columns * 3 / 8;
        let step = Line::new().accent(self.step.name()).pad(Step::Implementer.name().len());
        let facts = format!(" {:>6}{}", elapsed(self.started, now), spent(&self.spend));
        let row = name.fit(room).pad(room + 2).join(step).plain(facts);
        row.add(Tone::Warn, retry).dim(format!("  {}", self.activity))
    }
}

/// Dollars if any are known, else tokens, else nothing.
fn spent(spend: &Spend) -> String {
    match (spend.cost_usd, spend.tokens) {
        (Some(dollars), _) if spend.unpriced_calls > 0 => format!("  ${dollars:.2}+"),
        (Some(dollars), _) => format!("  ${dollars:.2}"),
        (None, Some(tokens)) => format!("  {}k tokens", tokens.total().div_ceil(1000)),
        (None, None) => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;
    use crate::view::story::tests::{history, texts};

    fn at(seconds: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_secs(seconds)
    }

    fn board_after(event: Event) -> Board {
        let mut board = Board::new("Starting", at(0));
        board.event(&event, &history(std::slice::from_ref(&event)));
        board
    }

    #[test]
    fn a_job_has_one_line_that_fits_any_window() {
        let mut board = board_after(Event::StepStarted { attempt: 7, step: Step::Verify });
        board.activity(Some(7), "running 3 tests");
        assert_eq!(
            texts(&board.rows(at(75), 76, false)),
            ["1.2 Reject empty names        verify       1m15s  try 2  running 3 tests"]
        );
        for columns in 0..80 {
            assert!(board.rows(at(75), columns, true).iter().all(|row| row.width() <= columns));
        }
    }

    #[test]
    fn a_limit_counts_down_and_stops_at_zero() {
        let wait = Wait { agent: "codex".into(), until: Some(at(90)), ..Wait::default() };
        let board = board_after(Event::Waiting(wait));
        for (now, start) in [(25, "Waiting for codex  1m5s to go"), (99, "Waiting for codex  0s")] {
            assert!(texts(&board.rows(at(now), 80, false))[0].starts_with(start), "{start}");
        }
    }
}
