//! Events in words: every one for a log, and the few that stay on a terminal.

use std::time::Duration;

use loopdex_backlog::Standing;
use loopdex_backlog::format_duration;
use loopdex_journal::{Attempt, Event, Evidence, History, Judgement, Landed, Outcome, Step};

use super::banner;
use crate::output::{Line, Tone, beside, count, short_hash, until, wrap};

/// A reason longer than this many rows is left to `loopdex show`.
const REASON_ROWS: usize = 3;

/// A mark, a colour and a few words for how an attempt ended.
pub(crate) fn outcome(outcome: &Outcome) -> (&'static str, Tone, String) {
    match outcome {
        Outcome::Passed(landed) => ("✓", Tone::Good, format!("passed: {}", landing(landed))),
        Outcome::Failed(failure) => ("✗", Tone::Bad, format!("failed at {}", failure.step.name())),
        Outcome::Parked { proposal: Some(proposal), .. } => {
            ("?", Tone::Warn, format!("proposes {}", proposal.kind()))
        }
        Outcome::Parked { .. } => ("?", Tone::Warn, "waits for you".into()),
        Outcome::Held { .. } => ("!", Tone::Warn, "held back".into()),
        Outcome::Interrupted { .. } => ("-", Tone::Dim, "interrupted".into()),
    }
}

fn landing(landed: &Landed) -> String {
    let commit = landed.commit.as_deref().map_or("not committed", short_hash);
    let (files, size) = (count(landed.size.files, "file"), landed.size);
    format!("{commit}, {files} +{} -{}, {}", size.added, size.removed, landed.proof.name())
}

/// Where to look after an attempt that did not land.
fn traces(attempt: &Attempt) -> String {
    let evidence = Evidence::relative(attempt.number());
    match attempt.checkpoint {
        true => {
            format!(
                "{evidence}; `loopdex restore loop-{}` copies its work into your checkout",
                attempt.number()
            )
        }
        false => evidence,
    }
}

/// The events that read the same in both views.
fn notice(event: &Event) -> Option<(Tone, String)> {
    Some(match event {
        Event::Noted { text, .. } => (Tone::Plain, text.clone()),
        Event::Marked { task, status } => (Tone::Plain, format!("task {task} is now {status}")),
        Event::ProposalAccepted { task, kind, by_run: true, .. } => (
            Tone::Warn,
            format!("applied the {kind} proposal of task {task}, as `auto_approve` allows"),
        ),
        Event::AcceptanceStarted { round } => {
            (Tone::Plain, format!("acceptance, round {round}: checking the work against the spec"))
        }
        Event::AcceptanceEnded(acceptance) => {
            let with = |standing| {
                let found =
                    acceptance.requirements.iter().filter(|found| found.standing == standing);
                found.map(|found| found.text.as_str()).collect::<Vec<_>>().join("; ")
            };
            match [Standing::Unmet, Standing::Unconfirmed].map(with) {
                [unmet, _] if !unmet.is_empty() => {
                    (Tone::Warn, format!("acceptance: not met: {unmet}"))
                }
                [_, open] if !open.is_empty() => {
                    (Tone::Warn, format!("acceptance: unconfirmed: {open}"))
                }
                _ => (Tone::Plain, "acceptance: no command shows a fault".into()),
            }
        }
        Event::Limited(wait) => (
            Tone::Warn,
            format!("{} is at its limit{}: {}", wait.agent, until(wait.until), wait.reason),
        ),
        Event::FaultFound(fault) => {
            let mut text =
                format!("task {} no longer passes: `{}` fails", fault.task, fault.command);
            if let Some(commit) = &fault.first_bad_commit {
                text += &format!(" since {}", short_hash(commit));
            }
            (Tone::Bad, text)
        }
        _ => return None,
    })
}

/// A line for everything that happens.
pub(super) fn log_lines(event: &Event, history: &History) -> Vec<Line> {
    let attempt = event.attempt().and_then(|number| history.attempt(number));
    let took = |millis| format_duration(Duration::from_millis(millis));
    let (tone, text) = match event {
        Event::RunStarted(start) => return banner(start),
        Event::AttemptStarted(start) => {
            (Tone::Bold, format!("started: {} (try {})", start.title, start.ordinal))
        }
        Event::StepStarted { step, .. } if is_an_agents(*step) => {
            (Tone::Plain, format!("{}: started", step.name()))
        }
        Event::AgentCalled { call, .. } => {
            let how =
                call.failure.as_ref().map_or("answered".into(), |why| format!("failed ({why})"));
            (
                Tone::Plain,
                format!("{}: {} {how} after {}", call.role, call.agent, took(call.millis)),
            )
        }
        Event::CommandRan { run, .. } => (
            Tone::Plain,
            format!("{}: {} ({})", run.step.name(), run.meaning().1, took(run.millis)),
        ),
        Event::Judged { judgement: Judgement { step, verdict, reason, .. }, .. } => {
            (Tone::Plain, format!("{}: {verdict}. {reason}", step.name()))
        }
        Event::AttemptEnded { outcome: ending, .. } => {
            let (_, tone, mut text) = outcome(ending);
            if let Some((reason, attempt)) = ending.reason().zip(attempt) {
                text += &format!(": {reason} ({})", traces(attempt));
            }
            (tone, text)
        }
        Event::Blocked(block) => {
            (Tone::Warn, format!("task {} is blocked: {}", block.task, block.reason))
        }
        Event::Waiting(wait) => {
            (Tone::Warn, format!("waiting for {}{}", wait.agent, until(wait.until)))
        }
        Event::Paused => (Tone::Warn, "paused".into()),
        Event::Resumed => (Tone::Plain, "resumed".into()),
        event => match notice(event) {
            Some(notice) => notice,
            None => return Vec::new(),
        },
    };
    let source =
        attempt.map(|attempt| format!("loop-{} [{}] ", attempt.number(), attempt.start.task));
    vec![Line::new().dim(source.unwrap_or_default()).add(tone, text.trim_end())]
}

fn is_an_agents(step: Step) -> bool {
    matches!(
        step,
        Step::Planner | Step::PlanCritic | Step::TestAuthor | Step::Implementer | Step::Critic
    )
}

/// What scrolls above the live view: the banner, each finished attempt, and what needs attention.
pub(super) fn terminal_lines(event: &Event, history: &History, columns: usize) -> Vec<Line> {
    let attempt = event.attempt().and_then(|number| history.attempt(number));
    match (event, attempt) {
        (Event::RunStarted(start), _) => [banner(start), vec![Line::new()]].concat(),
        (Event::AttemptEnded { outcome, .. }, Some(attempt)) => finished(attempt, outcome, columns),
        // The attempt's own lines have just said why.
        (Event::Blocked(block), _) => {
            let line = Line::new().add(Tone::Warn, format!("task {} is blocked", block.task));
            let why = attempt.is_none().then(|| format!(": {}", block.reason));
            vec![line.plain(why.unwrap_or_default()).indent(2)]
        }
        _ => {
            let Some((tone, text)) = notice(event) else { return Vec::new() };
            let task =
                attempt.map(|attempt| format!("{}: ", attempt.start.task)).unwrap_or_default();
            beside(Line::new().dim("·"), 2, wrap(tone, &(task + &text), columns.saturating_sub(2)))
        }
    }
}

fn finished(attempt: &Attempt, ending: &Outcome, columns: usize) -> Vec<Line> {
    let (mark, tone, words) = outcome(ending);
    let name = Line::new().add(tone, mark).bold(format!(" {} ", attempt.start.task));
    let is_repaired = attempt.rejections().next().is_some();
    let result = match ending {
        Outcome::Passed(landed) if is_repaired => Line::new().dim(landing(landed) + ", repaired"),
        Outcome::Passed(landed) => Line::new().dim(landing(landed)),
        _ => Line::new().add(tone, words),
    };
    let result = result.dim(format!(", {}", format_duration(attempt.elapsed()))).indent(2);
    let name = name.plain(&attempt.start.title);
    // Results line up where there is room, and a long title pushes its own along.
    let room = columns.saturating_sub(result.width()).max(columns / 2);
    let name = name.fit(room).pad(room.min(columns / 2 - columns / 16));
    let mut lines = vec![name.join(result).fit(columns)];
    let concerns = attempt.landed().into_iter().flat_map(Landed::concerns);
    let mut below: Vec<_> = concerns.map(|concern| (Tone::Warn, concern)).collect();
    if let Some(reason) = ending.reason() {
        below.extend([(Tone::Plain, reason.to_owned()), (Tone::Dim, traces(attempt))]);
    }
    for (tone, text) in below {
        let rows = wrap(tone, &text, columns.saturating_sub(2));
        lines.extend(rows.into_iter().take(REASON_ROWS).map(|row| row.indent(2)));
    }
    lines
}

#[cfg(test)]
pub(super) mod tests {
    use jiff::Timestamp;
    use loopdex_journal::{AttemptStart, Failure, Record, RunStart};

    use super::*;

    /// A run of three tasks that has started `loop-7` and then seen these events, all at time 0.
    pub(crate) fn history(events: &[Event]) -> History {
        let (task, title) = ("1.2".into(), "Reject empty names".into());
        let start = [
            Event::RunStarted(RunStart { open_tasks: 3, ..RunStart::default() }),
            Event::AttemptStarted(AttemptStart {
                attempt: 7,
                task,
                title,
                ordinal: 2,
                ..AttemptStart::default()
            }),
        ];
        let mut history = History::default();
        for event in start.iter().chain(events) {
            history.apply(Record { time: Timestamp::UNIX_EPOCH, ..Record::now(event.clone()) });
        }
        history
    }

    pub(crate) fn texts(lines: &[Line]) -> Vec<String> {
        lines.iter().map(|line| line.render(false)).collect()
    }

    #[test]
    fn a_failure_gives_its_reason_and_its_evidence_in_both_views() {
        let failure =
            Failure { step: Step::Verify, reason: "one\ntwo".into(), ..Failure::default() };
        let event = Event::AttemptEnded {
            attempt: 7,
            outcome: Outcome::Failed(failure),
            checkpoint: false,
        };
        let history = history(std::slice::from_ref(&event));
        assert_eq!(
            texts(&log_lines(&event, &history)),
            ["loop-7 [1.2] failed at verify: one two (.loop-agent/evidence/loop-7)"]
        );
        assert_eq!(
            texts(&terminal_lines(&event, &history, 40)),
            [
                "✗ 1.2 Reject empty …  failed at verify,…",
                "  one",
                "  two",
                "  .loop-agent/evidence/loop-7"
            ]
        );
    }
}
