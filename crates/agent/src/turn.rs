//! What an agent's output amounts to. A turn is an answer only on positive evidence that it ended.

mod meter;
#[cfg(test)]
mod providers;
#[cfg(test)]
mod recordings;
#[cfg(test)]
mod tests;
mod trouble;

use std::time::Duration;

use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use loopdex_process::{Ending, Flow};
use serde_json::Value;

pub(crate) use self::meter::{Meter, tokens_in};
pub(crate) use self::trouble::Trouble;
use crate::adapter::Reader;
use crate::{Class, Usage, reset};

/// The longest reply, in bytes.
const REPLY_LIMIT: usize = 8_000_000;
/// Keeps a CLI that never reports a command's end from filling memory.
const MAX_RUNNING: usize = 16;
/// A command agent's exit codes, from `sysexits.h`.
const EXIT_LIMIT: i32 = 75;
const EXIT_LOGIN: i32 = 77;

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
    /// The id under which the CLI keeps this conversation.
    pub(crate) thread: Option<String>,
    /// Whether the model itself has said or done anything.
    pub(crate) has_spoken: bool,
    pub(crate) meter: Meter,
    /// Whether `usage` and `cost_usd` are guesses, which the CLI's own totals replace.
    pub(crate) is_estimate: bool,
    /// How long it may now be silent, if not for the idle timeout.
    pub(crate) silence: Option<Duration>,
    /// What would explain an end right now, until it makes progress.
    pub(crate) cause: Option<String>,
    /// Once set, a command that ends was ended by the timeout.
    pub(crate) is_overdue: bool,
    /// The ids and texts of the shell commands that have not ended.
    running: Vec<(String, String)>,
    /// The error that it is retrying, until it makes progress.
    retrying: Option<Trouble>,
    has_events: bool,
}

impl Turn {
    /// Takes one line of a CLI's standard output.
    pub(crate) fn read(&mut self, reader: &mut dyn Reader, line: &str) -> Flow {
        if !line.starts_with('{') {
            return self.with_patience(Flow::Continue);
        }
        let flow = match serde_json::from_str::<Value>(line) {
            Ok(event) => {
                self.has_events = true;
                let flow = reader.event(&event, self);
                self.meter.grows(line.len());
                flow
            }
            Err(_) => {
                // The lost event may have been the real answer, so an earlier one must not stand in.
                if self.end.is_none() {
                    self.reply.clear();
                }
                Flow::Continue
            }
        };
        self.with_patience(flow)
    }

    /// Takes one line of its standard error.
    pub(crate) fn read_log(&mut self, reader: &mut dyn Reader, line: &str) -> Flow {
        let flow = reader.log(line, self);
        self.with_patience(flow)
    }

    /// A CLI is silent while its command runs, and is not idle for that.
    fn with_patience(&self, flow: Flow) -> Flow {
        match flow {
            Flow::Continue if !self.running.is_empty() => Flow::AllowSilence(Duration::MAX),
            Flow::Continue => self.silence.map_or(flow, Flow::AllowSilence),
            _ => flow,
        }
    }

    pub(crate) fn does(&mut self, activity: impl Into<String>) {
        (self.retrying, self.cause, self.has_spoken) = (None, None, true);
        self.activity = Some(activity.into());
    }

    /// Takes a tool call, which ends one request to the model.
    pub(crate) fn uses_tool(&mut self, activity: String, arguments: &Value) {
        self.meter.request();
        self.meter.wrote(arguments.to_string().len());
        self.does(activity);
    }

    /// Adds what one request has used, for a CLI that reports each.
    pub(crate) fn spends(&mut self, usage: Usage, cost_usd: Option<f64>) {
        self.usage = Some(self.usage.unwrap_or_default().plus(usage));
        if let Some(cost) = cost_usd {
            *self.cost_usd.get_or_insert_default() += cost;
        }
    }

    pub(crate) fn starts_command(&mut self, id: &str, command: &str) {
        if self.running.len() < MAX_RUNNING && !self.is_overdue {
            self.running.push((id.into(), command.into()));
        }
    }

    pub(crate) fn ends_command(&mut self, id: &str) {
        if !self.is_overdue {
            self.running.retain(|(running, _)| running != id);
        }
    }

    /// Takes the conversation's id, if it is safe to pass as an argument.
    pub(crate) fn belongs_to(&mut self, id: &Value) {
        let is_plain = |id: &&str| {
            id.len() <= 128
                && id.starts_with(|c: char| c.is_ascii_alphanumeric())
                && id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
        };
        if self.thread.is_none() {
            self.thread = id.as_str().filter(is_plain).map(str::to_owned);
        }
    }

    pub(crate) fn says(&mut self, text: &str) {
        if self.reply.len() + text.len() > REPLY_LIMIT {
            self.fails(Trouble::reply_too_long());
        } else {
            self.reply.push_str(text);
            self.meter.wrote(text.len());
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
        match ending {
            Ending::Exited(code @ 1..) => reader.failed_with(code, stderr, self),
            Ending::Exited(0) => reader.left(self),
            Ending::Idle => reader.fell_silent(self),
            _ => {}
        }
        if matches!(ending, Ending::TimedOut | Ending::Idle) {
            // A CLI reports being ended as an error of its own.
            self.end.take_if(|end| matches!(end, Err(Trouble { class: None, status: None, .. })));
        }
        self.has_spoken |= self.usage.is_some_and(|usage| usage.output > 0);
        if self.end == Some(Ok(())) && !self.has_spoken && self.usage == Some(Usage::default()) {
            // The CLI answered in the model's place.
            let words = std::mem::take(&mut self.reply);
            self.fails(Trouble::described(words));
        }
        self.has_spoken |= self.end == Some(Ok(()));
        let trouble = match (self.end.take(), ending) {
            (_, Ending::Cancelled) => unfinished(ending),
            (Some(Ok(())), Ending::Exited(0) | Ending::Lingered | Ending::Idle) => {
                return Ok(std::mem::take(&mut self.reply));
            }
            (Some(Err(trouble)), _) if !trouble.message.is_empty() => self.reported(trouble),
            (Some(Err(trouble)), _) => self.reported(trouble.saying(last_words(ending, stderr, 1))),
            (end, _) => match (self.retrying.take().filter(|_| end.is_none()), ending) {
                // Time that ran out on the provider's errors is not the task's fault.
                (Some(trouble), Ending::TimedOut | Ending::Idle) => {
                    trouble.or_else(Class::Transient)
                }
                (Some(trouble), Ending::Exited(0..128)) => self.reported(trouble),
                _ => self.unreported(ending, stderr),
            },
        };
        if self.usage.is_none() && self.has_spoken {
            self.meter.request();
            (self.usage, self.is_estimate) = (Some(self.meter.total()), true);
        }
        Err(trouble)
    }

    /// Vendors reword their limits. An error in place of any work, or with a time to come back, is
    /// one unless it reads as something else.
    fn reported(&self, trouble: Trouble) -> Trouble {
        let names_reset = reset::find(&trouble.message, &ZonedDateTime::now()).is_some();
        if !self.has_spoken || names_reset { trouble.refusal() } else { trouble }
    }

    /// An end for which the CLI sent no error. Before the model has spoken, the task has no part in it.
    fn unreported(&mut self, ending: Ending, stderr: &str) -> Trouble {
        let blame = if self.has_spoken { Class::Crash } else { Class::Transient };
        let mut trouble = match ending {
            Ending::Exited(0) if self.cause.is_some() => Trouble::of(blame, "it stopped early"),
            Ending::Exited(0) => Trouble::of(blame, "its output ended before the turn did"),
            // Only the end of stderr is its own: what comes before may quote the project's output.
            Ending::Exited(1..128) if self.has_events => {
                Trouble::described(last_words(ending, stderr, 1)).or_else(blame)
            }
            Ending::Exited(1..128) => {
                Trouble::described(last_words(ending, stderr, 8)).or_else(Class::Setup)
            }
            Ending::TimedOut => unfinished(ending),
            _ if self.has_spoken => unfinished(ending),
            _ => Trouble::of(blame, format!("{}, before the model answered", describe(ending))),
        };
        let commands: Vec<_> = self.running.iter().map(|(_, text)| format!("`{text}`")).collect();
        trouble.detail = if commands.is_empty() {
            self.cause.take()
        } else {
            Some(format!("it was waiting for {}", commands.join(", ")))
        };
        trouble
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

/// The last lines that say something, without stack frames, notices of a retry and routine logs.
pub(crate) fn last_lines(text: &str, count: usize) -> String {
    let is_noise = |line: &str| {
        line.starts_with("at ")
            || line.starts_with("Attempt ")
            || (line.starts_with("timestamp=") && !line.contains(" level=ERROR "))
    };
    let lines = text.lines().rev().map(str::trim).filter(|line| line.len() > 1 && !is_noise(line));
    let mut last: Vec<_> = lines.take(count).collect();
    last.reverse();
    last.join("\n")
}
