//! `loopdex show`.

use anyhow::bail;
use loopdex_backlog::format_duration;
use loopdex_journal::{
    Attempt, CommandRun, Evidence, Judgement, Landed, News, Outcome, Step, Todo,
};

use super::restore::parse_attempt;
use crate::args::Global;
use crate::exit::{Exit, OK};
use crate::output::{self, Line, Tone, clock, field, section, short_hash, task_card};
use crate::view::outcome;

/// How much of a command's output is shown without `-v`.
const TAIL_LINES: usize = 20;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A task's id, or an attempt such as loop-3
    #[arg(value_name = "ID|loop-N")]
    name: String,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let project = global.open()?;
        let view = project.view()?;
        let name = self.name.trim();
        let mut attempts: Vec<_> = view.history.attempts_at(name).collect();
        let running = view.overview.running;
        // The verdict and the concerns come first, and what the task asked for after them.
        let (mut lines, mut asked) = (Vec::new(), Vec::new());
        let task = view.tasks.iter().find(|task| task.id == name).zip(view.overview.task(name));
        if let Some((task, state)) = task {
            lines = task_card(task, state.status);
            asked = lines.split_off(1);
            lines.extend(field("waits on", Tone::Warn, &[state.waiting_on.join(", ")]));
            let told_below = attempts.last().and_then(|last| last.outcome.as_ref()?.reason());
            let reason = state.reason.as_deref().filter(|reason| Some(*reason) != told_below);
            lines.extend(field("reason", Tone::Warn, reason.as_slice()));
            if attempts.is_empty() {
                // In a fresh clone, only its commit tells of it.
                let commit = state.commit.as_deref().zip(state.proof);
                let commit =
                    commit.map(|(id, proof)| format!("{}, {}", short_hash(id), proof.name()));
                lines.extend(field("commit", Tone::Plain, commit.as_slice()));
                lines.extend(field("concerns", Tone::Warn, &state.concerns));
                lines.append(&mut asked);
            }
        } else if attempts.is_empty() {
            let number = parse_attempt(name).ok().filter(|_| name.starts_with("loop-"));
            let Some(attempt) = number.and_then(|number| view.history.attempt(number)) else {
                bail!("there is no task or attempt `{name}`; `loopdex status` lists the tasks");
            };
            attempts.push(attempt);
        }
        if let Some(attempt) = attempts.last() {
            let evidence = project.layout().evidence(attempt.number());
            let is_whole = global.verbose > 0;
            let commands =
                attempt.commands.iter().flat_map(|run| command(run, &evidence, is_whole));
            let rows = attempts.iter().map(|attempt| headline(attempt, running).indent(2));
            lines.extend((!lines.is_empty()).then(Line::new));
            lines.push(headline(attempt, running));
            lines.extend(
                [
                    facts(attempt, &evidence, global),
                    section(
                        "Verdicts, the last first",
                        attempt.judgements.iter().rev().flat_map(verdict).collect(),
                    ),
                    section("Task", asked),
                    section("Attempts", rows.filter(|_| attempts.len() > 1).collect()),
                    section("Commands", commands.collect()),
                    section(
                        "Diff",
                        output::diff(&evidence.read(Evidence::DIFF).unwrap_or_default()),
                    ),
                ]
                .concat(),
            );
        }
        output::print(lines);
        Ok(OK)
    }
}

fn headline(attempt: &Attempt, running: bool) -> Line {
    let (mark, tone, words) = match &attempt.outcome {
        Some(ending) => outcome(ending),
        None if running => ("…", Tone::Accent, format!("now at {}", attempt.step().name())),
        None => ("-", Tone::Warn, format!("cut off at {}", attempt.step().name())),
    };
    let when = format!("  {}, {}", clock(attempt.started), format_duration(attempt.elapsed()));
    Line::new()
        .add(tone, mark)
        .bold(format!(" loop-{}  ", attempt.number()))
        .add(tone, words)
        .dim(when)
}

fn facts(attempt: &Attempt, evidence: &Evidence, global: &Global) -> Vec<Line> {
    let (start, landed, failure) = (&attempt.start, attempt.landed(), attempt.failure());
    let task = format!("{}: {} (try {})", start.task, start.title, start.ordinal);
    let probes = landed.and_then(|landed| landed.probes.as_ref());
    let probes = probes.map(|probes| probes.to_string());
    let restore = (attempt.checkpoint && landed.is_none())
        .then(|| global.suggest(&["restore", &format!("loop-{}", attempt.number())]));
    let kept = if evidence.path().is_dir() { "" } else { " (removed)" };
    let todos = landed.map_or(&[][..], |landed| &landed.before_use);
    let commands: Vec<_> = todos.iter().flat_map(|todo| &todo.commands).collect();
    [
        field("task", Tone::Plain, &[task]),
        field("reason", Tone::Plain, attempt.outcome.as_ref().and_then(Outcome::reason).as_slice()),
        field("hint", Tone::Plain, failure.and_then(|failure| failure.hint.as_ref()).as_slice()),
        field(
            "excerpt",
            Tone::Dim,
            failure.and_then(|failure| failure.excerpt.as_ref()).as_slice(),
        ),
        field("probes", Tone::Plain, probes.as_slice()),
        field("concerns", Tone::Warn, &landed.map(Landed::concerns).unwrap_or_default()),
        field("before use", Tone::Warn, &todos.iter().map(Todo::sentence).collect::<Vec<_>>()),
        field("run", Tone::Accent, &commands),
        field("notes", Tone::Plain, &attempt.notes),
        field("agent notes", Tone::Plain, &attempt.notes_left),
        field("agents", Tone::Plain, &[loopdex_report::spend_text(&attempt.spend())]),
        field("evidence", Tone::Plain, &[Evidence::relative(attempt.number()) + kept]),
        field("saved work", Tone::Accent, restore.as_slice()),
    ]
    .concat()
}

fn command(run: &CommandRun, evidence: &Evidence, whole: bool) -> Vec<Line> {
    let (news, meaning) = run.meaning();
    let tone = match news {
        News::Good => Tone::Good,
        News::Bad => Tone::Bad,
        News::Neutral => Tone::Dim,
    };
    let mut lines = field(run.step.name(), tone, &[meaning]);
    if whole || news == News::Bad || run.step == Step::Verify {
        // The log opens with the command and closes with how it ended, which are told above.
        let text = evidence.read(&run.log).unwrap_or_default();
        let text = text.strip_prefix(&format!("$ {}\n", run.command)).unwrap_or(&text).trim_end();
        let text = text.strip_suffix(&format!("[{}]", run.summary)).unwrap_or(text);
        let log = Line::each(Tone::Plain, text.trim_end());
        let skipped = if whole { 0 } else { log.len().saturating_sub(TAIL_LINES) };
        let cut =
            (skipped > 0).then(|| Line::new().dim(format!("{skipped} more lines in {}", run.log)));
        let shown = cut.into_iter().chain(log.into_iter().skip(skipped));
        lines.extend(shown.map(|line| Line::new().dim("| ").indent(14).join(line)));
    }
    lines
}

fn verdict(judgement: &Judgement) -> Vec<Line> {
    let tone = if judgement.verdict == "pass" { Tone::Good } else { Tone::Warn };
    let criteria = judgement.criteria.iter().map(|criterion| {
        format!("{} {}: {}", if criterion.met { "✓" } else { "✗" }, criterion.text, criterion.why)
    });
    let findings = judgement.findings.iter().map(loopdex_report::finding_text);
    let said: Vec<_> =
        [judgement.reason.clone()].into_iter().chain(criteria).chain(findings).collect();
    [field(judgement.step.name(), tone, &[&judgement.verdict]), field("", Tone::Plain, &said)]
        .concat()
}
