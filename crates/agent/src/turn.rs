//! What an agent's output amounts to. A turn is an answer only on positive evidence that it ended.

#[cfg(test)]
mod recordings;
#[cfg(test)]
mod tests;

use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use loopdex_process::{Ending, Flow};
use serde_json::Value;

use crate::adapter::Reader;
use crate::{Class, Usage, classify, reset};

/// The longest reply, in bytes.
const REPLY_LIMIT: usize = 8_000_000;
/// A command agent's exit codes, from `sysexits.h`.
const EXIT_LIMIT: i32 = 75;
const EXIT_LOGIN: i32 = 77;

/// A failure as the agent reported it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Trouble {
    pub(crate) message: String,
    /// From a structured field, and so above any wording.
    class: Option<Class>,
    /// For when the wording says nothing.
    fallback: Option<Class>,
    status: Option<u16>,
}

impl Trouble {
    pub(crate) fn described(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    pub(crate) fn of(class: Class, message: impl Into<String>) -> Self {
        Self::described(message).certainly(class)
    }

    pub(crate) fn certainly(self, class: Class) -> Self {
        Self { class: Some(class), ..self }
    }

    pub(crate) fn or_else(self, class: Class) -> Self {
        Self { fallback: self.fallback.or(Some(class)), ..self }
    }

    pub(crate) fn http(self, status: Option<u16>) -> Self {
        Self { status, ..self }
    }

    pub(crate) fn class(&self, now: &ZonedDateTime) -> Class {
        let class = (self.class)
            .or_else(|| classify::by_wording(&self.message, now))
            .or_else(|| self.fallback.filter(|class| matches!(class, Class::Limit { .. })))
            .or_else(|| classify::by_status(self.status, &self.message))
            .or(self.fallback);
        match class {
            Some(Class::Limit { reset: None }) => {
                Class::Limit { reset: reset::find(&self.message, now) }
            }
            class => class.unwrap_or(Class::Crash),
        }
    }
}

/// What the events have said so far. Its size does not grow with their number.
#[derive(Debug, Default)]
pub(crate) struct Turn {
    pub(crate) reply: String,
    pub(crate) end: Option<Result<(), Trouble>>,
    pub(crate) usage: Option<Usage>,
    pub(crate) cost_usd: Option<f64>,
    pub(crate) overage: Option<Option<Timestamp>>,
    /// What it is doing, until that has been shown.
    pub(crate) activity: Option<String>,
    /// The error that it is retrying, until it makes progress.
    retrying: Option<Trouble>,
    has_events: bool,
}

impl Turn {
    /// Takes one line of a CLI's standard output.
    pub(crate) fn read(&mut self, reader: &mut dyn Reader, line: &str) -> Flow {
        if !line.starts_with('{') {
            return Flow::Continue;
        }
        match serde_json::from_str::<Value>(line) {
            Ok(event) => {
                self.has_events = true;
                reader.event(&event, self)
            }
            Err(_) => {
                // The lost event may have been the real answer, so an earlier one must not stand in.
                if self.end.is_none() {
                    self.reply.clear();
                }
                Flow::Continue
            }
        }
    }

    pub(crate) fn does(&mut self, activity: impl Into<String>) {
        self.retrying = None;
        self.activity = Some(activity.into());
    }

    pub(crate) fn says(&mut self, text: &str) {
        if self.reply.len() + text.len() > REPLY_LIMIT {
            self.fails(Trouble::of(Class::Crash, "its reply is longer than 8 MB"));
        } else {
            self.reply.push_str(text);
            self.does(text);
        }
    }

    pub(crate) fn new_paragraph(&mut self) {
        if !self.reply.is_empty() && !self.reply.ends_with("\n\n") {
            self.reply.push_str("\n\n");
        }
    }

    pub(crate) fn retries(&mut self, trouble: Trouble) {
        self.activity = Some(trouble.message.clone());
        self.retrying = Some(trouble);
    }

    /// Goes on after what looked like the end.
    pub(crate) fn resumes(&mut self) {
        self.reply.clear();
        self.end.take_if(|end| end.is_ok());
    }

    /// Ends well, unless it has failed: no later event mends that.
    pub(crate) fn succeeds(&mut self) {
        self.end.get_or_insert(Ok(()));
    }

    pub(crate) fn fails(&mut self, trouble: Trouble) {
        self.end = Some(Err(trouble));
    }

    /// The reply of a CLI that has ended.
    pub(crate) fn conclude(
        &mut self,
        reader: &mut dyn Reader,
        ending: Ending,
        stderr: &str,
    ) -> Result<String, Trouble> {
        if let Ending::Exited(code @ 1..) = ending {
            reader.failed_with(code, stderr, self);
        }
        if matches!(ending, Ending::TimedOut | Ending::Idle) {
            // A CLI reports being ended as an error of its own.
            self.end.take_if(|end| matches!(end, Err(Trouble { class: None, status: None, .. })));
        }
        let retrying = self.retrying.take();
        Err(match (self.end.take(), ending, retrying) {
            (_, Ending::Cancelled, _) => unfinished(ending),
            (Some(Ok(())), Ending::Exited(0) | Ending::Lingered, _) => {
                return Ok(std::mem::take(&mut self.reply));
            }
            (Some(Err(trouble)), ..) if !trouble.message.is_empty() => trouble,
            (Some(Err(trouble)), ..) => {
                Trouble { message: last_words(ending, stderr, 1), ..trouble }
            }
            // Time that ran out on the provider's errors is not the task's fault.
            (None, Ending::TimedOut | Ending::Idle, Some(trouble)) => {
                trouble.or_else(Class::Transient)
            }
            (None, Ending::Exited(0..128), Some(trouble)) => trouble,
            (_, Ending::Exited(0), _) => {
                Trouble::of(Class::Crash, "its output ended before the turn did")
            }
            // Only the end of stderr is its own: what comes before may quote the project's output.
            (_, Ending::Exited(1..128), _) if self.has_events => {
                Trouble::described(last_words(ending, stderr, 1))
            }
            (_, Ending::Exited(1..128), _) => {
                Trouble::described(last_words(ending, stderr, 8)).or_else(Class::Setup)
            }
            _ => unfinished(ending),
        })
    }
}

/// Why a command agent gave no reply. Only its exit code speaks for it.
pub(crate) fn command_trouble(ending: Ending, stderr: &str, now: Timestamp) -> Trouble {
    let (class, meaning) = match ending {
        Ending::Exited(EXIT_LIMIT) => {
            (Class::Limit { reset: retry_after(stderr, now) }, "it reported a usage limit")
        }
        Ending::Exited(EXIT_LOGIN) => (Class::Login, "it needs a login"),
        Ending::Exited(_) => return Trouble::of(Class::Crash, last_words(ending, stderr, 3)),
        _ => return unfinished(ending),
    };
    let is_words = |line: &&str| !line.trim().is_empty() && retry_after(line, now).is_none();
    match stderr.lines().rfind(is_words) {
        Some(words) => Trouble::of(class, format!("{meaning}: {}", last_lines(words, 1))),
        None => Trouble::of(class, meaning),
    }
}

fn retry_after(stderr: &str, now: Timestamp) -> Option<Timestamp> {
    stderr.lines().rev().find_map(|line| {
        let (name, seconds) = line.split_once(':')?;
        let seconds: f64 = seconds.trim().parse().ok()?;
        let is_wait = name.trim().eq_ignore_ascii_case("retry-after") && seconds >= 0.0;
        now.checked_add(SignedDuration::try_from_secs_f64(seconds).ok().filter(|_| is_wait)?).ok()
    })
}

fn unfinished(ending: Ending) -> Trouble {
    let class = match ending {
        Ending::Cancelled => Class::Cancelled,
        Ending::TimedOut | Ending::Idle => Class::Timeout,
        _ => Class::Crash,
    };
    Trouble::of(class, describe(ending))
}

fn describe(ending: Ending) -> String {
    match ending {
        Ending::Exited(code) => format!("exited with {code}"),
        Ending::Signalled(signal) => format!("was killed by signal {signal}"),
        Ending::TimedOut => "timed out".into(),
        Ending::Idle => "timed out after printing nothing for `idle_timeout`".into(),
        Ending::Cancelled => "was cancelled".into(),
        Ending::Lingered | Ending::Aborted => "was ended before its turn finished".into(),
    }
}

fn last_words(ending: Ending, stderr: &str, lines: usize) -> String {
    match last_lines(stderr, lines).as_str() {
        "" => describe(ending),
        words => format!("{}: {words}", describe(ending)),
    }
}

/// The last lines that say something, without stack frames and notices of a retry.
pub(crate) fn last_lines(text: &str, count: usize) -> String {
    let is_noise = |line: &str| line.starts_with("at ") || line.starts_with("Attempt ");
    let lines = text.lines().rev().map(str::trim).filter(|line| line.len() > 1 && !is_noise(line));
    let mut last: Vec<_> = lines.take(count).collect();
    last.reverse();
    last.join("\n")
}
