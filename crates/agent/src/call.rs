//! Makes one call: starts the agent, follows its output, and redacts what comes back.

mod activity;
mod cli;
mod evidence;
mod remedy;
#[cfg(test)]
mod stand_ins;
#[cfg(test)]
mod tests;
mod trial;

use std::path::Path;
use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};
use loopdex_process::{self as process, Access, Command, Flow, Kind, Output, Stream};
use loopdex_secrets::{Secrets, head_and_tail, one_line};

use self::activity::Activity;
use crate::conversation::History;
use crate::trust::TRUST_REMEDY;
use crate::turn::{Trouble, Turn, command_trouble, last_lines};
use crate::{Agent, Answer, Call, Class, Conditions, Error, Failure, Result, Role};
use crate::{classify, reset};

/// How much of each stream goes into the log.
const LOG_BYTES: usize = 1_000_000;
const PROMPT_SLACK: usize = 10_000;
const MESSAGE_CHARS: usize = 600;
/// How much of the end of the output the user's patterns and the sandbox's hints look at.
const TAIL_LINES: usize = 20;

/// An agent's process has ended.
struct Ended {
    output: Output,
    turn: Turn,
    result: Result<String, Trouble>,
}

/// An answer, with what a conversation needs to know of it.
pub(crate) struct Made {
    pub(crate) answer: Answer,
    pub(crate) thread: Option<String>,
    pub(crate) has_spoken: bool,
}

impl Agent {
    /// Calls the agent and waits until its whole process tree is gone. `activity` hears what it is
    /// doing, one redacted line at a time. An agent that fails or cannot start is an `Ok`.
    pub fn call(
        &self,
        conditions: &Conditions,
        call: &Call<'_>,
        activity: &mut dyn FnMut(&str),
    ) -> Result<Answer> {
        Ok(self.call_with(conditions, call, History::Discard, activity)?.answer)
    }

    pub(crate) fn call_with(
        &self,
        conditions: &Conditions,
        call: &Call<'_>,
        history: History<'_>,
        activity: &mut dyn FnMut(&str),
    ) -> Result<Made> {
        let refuse = |class, message: &str, remedy| {
            let message = one_line(&conditions.secrets.clean(message), MESSAGE_CHARS);
            let answer = never_started(Failure { class, message, remedy });
            Ok(Made { answer, thread: None, has_spoken: false })
        };
        if let Some(limit) = self.max_prompt().filter(|limit| is_too_long(call.prompt, *limit)) {
            let message = format!("{} takes a prompt of at most {limit} bytes", self.name);
            return refuse(Class::Context, &message, self.remedy(Class::Context, &message));
        }
        let program = match self.locate(call.project) {
            Ok(program) => program,
            Err((problem, remedy)) => return refuse(Class::Setup, &problem, Some(remedy)),
        };
        if !conditions.trusted
            && let Some(problem) = self.needs_trust(call.project, &call.access.workspace)?
        {
            return refuse(Class::Setup, &problem, Some(TRUST_REMEDY.into()));
        }
        let write_workspace = call.role.writes() || conditions.in_copy;
        let mut access = Access { kind: Kind::Agent, write_workspace, ..call.access.clone() };
        self.admit(&program, call, &conditions.sandbox, &mut access);
        let call = &Call { access, ..call.clone() };
        let mut activity = Activity::new(&conditions.secrets, call.project, activity);
        let ended = match self.adapter() {
            Some(adapter) => {
                self.run_cli(adapter, &program, conditions, call, history, &mut activity)
            }
            None => {
                let command = self.base_command(&program, conditions, call).args(&self.args);
                run_command(command, conditions, call, &mut activity)
            }
        };
        match ended {
            Ok(ended) => {
                let (thread, has_spoken) = (ended.turn.thread.clone(), ended.turn.has_spoken);
                Ok(Made {
                    answer: self.answer(ended, conditions, &call.access),
                    thread,
                    has_spoken,
                })
            }
            Err(Error::Process(
                error @ (process::Error::NotFound { .. }
                | process::Error::Start { .. }
                | process::Error::Sandbox { .. }),
            )) => refuse(Class::Setup, &error.to_string(), None),
            Err(error) => Err(error),
        }
    }

    fn base_command<'a>(
        &self,
        program: &Path,
        conditions: &Conditions,
        call: &Call,
    ) -> Command<'a> {
        let command = Command::new(program)
            .args(self.program.words().iter().skip(1))
            .cwd(call.project)
            .envs(call.env.iter().cloned())
            // Some programs trust this over their real working folder.
            .env("PWD", std::path::absolute(call.project).unwrap_or_else(|_| call.project.into()))
            .env("LOOPDEX_ROLE", call.role.name())
            .env("LOOPDEX_TASK", call.task.unwrap_or_default())
            .env("LOOPDEX_ATTEMPT", call.attempt.to_string())
            .timeout(call.timeout)
            .idle_timeout(conditions.idle_timeout)
            .cancel(call.cancel);
        let choices =
            [("LOOPDEX_MODEL", self.model.clone()), ("LOOPDEX_EFFORT", self.effort.clone())];
        with_variables(command, &choices)
    }

    fn answer(
        &self,
        Ended { output, turn, result }: Ended,
        conditions: &Conditions,
        access: &Access,
    ) -> Answer {
        let secrets = &conditions.secrets;
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|stream| clean_and_cut(secrets, &stream.text()));
        let mut sandbox_hint = None;
        let result = result.map(|reply| secrets.clean(&reply)).map_err(|trouble| {
            let message = secrets.clean(&trouble.message);
            // A CLI's stdout holds the project's text, but a command agent may complain there.
            let own_stdout = if self.adapter().is_none() { stdout.as_str() } else { "" };
            let tails = [&stderr, own_stdout].map(|text| last_lines(text, TAIL_LINES));
            let evidence = format!("{message}\n{}", tails.join("\n"));
            sandbox_hint = conditions.sandbox.explain(access, &evidence);
            let class = class_of(&trouble, &evidence, &conditions.limit_patterns);
            let remedy = self.remedy(class, &message);
            let detail = trouble.detail.map(|detail| format!(": {}", secrets.clean(&detail)));
            let message = one_line(&(message + &detail.unwrap_or_default()), MESSAGE_CHARS);
            Failure { class, message, remedy }
        });
        let log =
            if stderr.is_empty() { stdout } else { format!("{stdout}\n--- stderr ---\n{stderr}") };
        Answer {
            overage: turn.overage.filter(|_| result.is_ok()),
            result,
            usage: turn.usage,
            cost_usd: turn.cost_usd,
            resumed: false,
            elapsed: output.elapsed,
            log,
            sandbox_hint,
        }
    }
}

fn run_command(
    command: Command<'static>,
    conditions: &Conditions,
    call: &Call<'_>,
    activity: &mut Activity<'_>,
) -> Result<Ended> {
    // A line alone cannot be told from the middle of a private key.
    let mut scanners = [conditions.secrets.scanner(), conditions.secrets.scanner()];
    let follow = |stream, line: &str| {
        let scanner = &mut scanners[usize::from(stream == Stream::Stderr)];
        if scanner.next_line(line).is_empty() && !scanner.is_in_private_key() {
            activity.show(line);
        }
        Flow::Continue
    };
    let command = command.stdin(call.prompt.into()).confine(&conditions.sandbox, &call.access);
    let mut output = command.on_line(follow).run()?;
    let is_flood = output.stdout.truncated();
    if is_flood {
        // A way out comes at the end, which is kept.
        let text = std::mem::take(&mut output.stdout).into_text();
        output.stdout = clean_and_cut(&conditions.secrets, &text).into_bytes().into();
    }
    let result = if !output.success() {
        let stderr = conditions.secrets.clean(&output.stderr.text());
        Err(command_trouble(output.ending, &stderr, Timestamp::now()))
    } else if is_flood && !matches!(call.role, Role::Planner | Role::TestAuthor | Role::Implementer)
    {
        // The part that was dropped may have held a verdict, or tasks.
        Err(Trouble::reply_too_long())
    } else {
        Ok(output.stdout.text().into_owned())
    };
    Ok(Ended { output, turn: Turn::default(), result })
}

/// A prompt built to the limit may grow a little, by redaction, a second asking and its escapes.
fn is_too_long(prompt: &str, limit: usize) -> bool {
    prompt.len() + prompt.matches('@').count() > limit + PROMPT_SLACK
}

fn class_of(trouble: &Trouble, evidence: &str, limit_patterns: &[String]) -> Class {
    let now = ZonedDateTime::now();
    match trouble.class(&now) {
        class @ (Class::Limit { .. } | Class::Cancelled) => class,
        _ if classify::matches_any(limit_patterns, evidence) => {
            Class::Limit { reset: reset::find(evidence, &now) }
        }
        class => class,
    }
}

/// `None` withholds a variable.
fn with_variables<'a>(command: Command<'a>, variables: &[(&str, Option<String>)]) -> Command<'a> {
    variables.iter().fold(command, |command, (name, value)| match value {
        Some(value) => command.env(name, value),
        None => command.env_remove(name),
    })
}

/// Redacted before it is cut, so that no cut leaves half of a credential.
fn clean_and_cut(secrets: &Secrets, text: &str) -> String {
    head_and_tail(&secrets.clean(text), LOG_BYTES).into_owned()
}

fn never_started(failure: Failure) -> Answer {
    Answer {
        result: Err(failure),
        usage: None,
        cost_usd: None,
        resumed: false,
        elapsed: Duration::ZERO,
        log: String::new(),
        overage: None,
        sandbox_hint: None,
    }
}
