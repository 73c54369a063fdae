//! What the report says, and in which order, for the Markdown and the HTML alike.

use std::collections::BTreeSet;

use loopdex_journal::Spend;
use loopdex_secrets::one_line;

use crate::needs::{Kind, Need, Next};
use crate::report::{Landing, Report, RunFacts, TaskCost};
use crate::summary::{ELSEWHERE, NO_SANDBOX};
use crate::words::{
    bytes, clock, count, duration, finding_text, known_cost, script, spend_text, task_name, tokens,
    until,
};

/// Past this many entries, a list turns brief.
const MANY: usize = 30;
const EXCERPT_LINES: usize = 12;
const LINES_OF_PROSE: usize = 10;
const LONGEST_LINE: usize = 600;
const LONGEST_CELL: usize = 160;
const SPEND_COLUMNS: [&str; 5] = ["Time", "Calls", "Prompts", "Tokens", "Cost"];

/// All of its text is plain, but for spans between backticks. None of it is escaped yet.
pub(crate) enum Block {
    Lead(String),
    Heading(&'static str),
    Text(String),
    Warning(&'static str),
    List(Vec<String>),
    Output(Vec<String>),
    /// Commands, with their lines as they are.
    Script(String),
    Commands(Vec<Next>),
    /// The columns from `text_columns` on hold amounts.
    Table {
        head: Vec<&'static str>,
        text_columns: usize,
        rows: Vec<Vec<String>>,
    },
    Card {
        label: &'static str,
        grave: bool,
        name: String,
        body: Vec<Block>,
        attempt: Option<u64>,
    },
    Landed(Vec<Entry>),
}

pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) facts: Vec<String>,
    pub(crate) notes: Vec<String>,
    pub(crate) deserves_a_look: bool,
    pub(crate) attempt: u64,
}

pub(crate) fn of(report: &Report) -> Vec<Block> {
    let mut blocks = vec![Block::Lead(report.headline())];
    blocks.extend(report.closing_message().map(text));
    if let Some(run) = &report.run {
        let branch =
            run.start.branch.as_ref().map(|name| format!(" on `{name}`")).unwrap_or_default();
        let (started, took) = (clock(run.started, &report.zone), duration(run.millis));
        let spent = spend_text(&report.spend);
        blocks.push(text(&match report.earlier_run.map(|time| clock(time, &report.zone)) {
            _ if report.covers_branch => format!(
                "The last run started {started}{branch}. Below is all the work on the branch; the \
                 runs on record here used {spent}."
            ),
            None => format!("Started {started}{branch}; {took}; {spent}."),
            Some(earlier) => format!(
                "Started {started}{branch}, and began no task. Below is the work of the run that \
                 started {earlier}: {spent}."
            ),
        }));
        blocks.extend((!run.start.sandboxed).then_some(Block::Warning(NO_SANDBOX)));
    }
    blocks.extend(report.other_work().as_deref().map(text));
    blocks.extend(report.before_use.blocks());
    blocks.extend(report.acceptance.iter().flat_map(crate::acceptance::blocks));
    let needs = [Block::Heading("Needs you")].into_iter().chain(needs(report));
    match &report.run {
        // A reviewer reads about the work first, and a body that is too long loses its middle.
        _ if report.covers_branch => blocks.extend(landed(report).into_iter().chain(needs)),
        Some(_) => blocks.extend(needs.chain(landed(report))),
        None => blocks.extend(needs),
    }
    if let Some(run) = &report.run {
        if report.spend.calls > 0 {
            blocks.extend([Block::Heading("Time and cost"), by_task(report), by_role(report)]);
        }
        blocks.extend([Block::Heading("About the run"), conditions(report, run)]);
    }
    blocks
}

pub(crate) fn text(text: &str) -> Block {
    Block::Text(one_line(text, LONGEST_LINE))
}

/// The first few items, each on one line.
fn few(items: impl IntoIterator<Item = String>, most: usize) -> Vec<String> {
    let mut items = items.into_iter();
    let mut lines: Vec<_> =
        items.by_ref().take(most).map(|item| one_line(&item, LONGEST_LINE)).collect();
    let more = items.count();
    lines.extend((more > 0).then(|| format!("and {more} more, in `loopdex report --format json`")));
    lines
}

fn needs(report: &Report) -> Vec<Block> {
    if report.needs_you.is_empty() {
        return vec![text("Nothing.")];
    }
    let (first, rest) = report.needs_you.split_at(report.needs_you.len().min(MANY));
    let mut blocks: Vec<_> = first.iter().map(|need| card(report, need)).collect();
    if !rest.is_empty() {
        let row = |need: &Need| {
            let next = need.next.first().map(|next| format!("`{}`", next.command));
            let reason = one_line(&need.reason, LONGEST_CELL);
            vec![need.name(), need.label().to_owned(), reason, next.unwrap_or_default()]
        };
        let head = vec!["Task", "State", "Reason", "Next"];
        blocks.push(Block::Heading("These need you too"));
        blocks.push(Block::Table {
            text_columns: head.len(),
            head,
            rows: rest.iter().map(row).collect(),
        });
    }
    blocks
}

fn card(report: &Report, need: &Need) -> Block {
    // A critic's feedback is a sentence and then a list.
    let mut lines = need.reason.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut body: Vec<_> = lines.next().map(text).into_iter().collect();
    let points = few(lines.map(|line| line.trim_start_matches("- ").to_owned()), LINES_OF_PROSE);
    body.extend((!points.is_empty()).then_some(Block::List(points)));
    body.extend(need.command.as_deref().map(script).map(Block::Script));
    let excerpt = need.excerpt_lines(EXCERPT_LINES);
    body.extend((!excerpt.is_empty()).then_some(Block::Output(excerpt)));
    let evidence = need.evidence.as_ref().map(|folder| format!("Evidence: `{folder}`"));
    let details = [
        need.hint.clone(),
        need.proposal_text(),
        report.come_back(need),
        need.waiting_text(),
        evidence,
    ];
    body.extend(details.iter().flatten().map(|detail| text(detail)));
    body.push(Block::Commands(need.next.clone()));
    let grave =
        matches!(need.kind, Kind::Stopped | Kind::Regression | Kind::Blocked | Kind::Failed);
    Block::Card { label: need.label(), grave, name: need.name(), body, attempt: need.attempt }
}

fn landed(report: &Report) -> Vec<Block> {
    if report.landed.is_empty() {
        return vec![Block::Heading("Landed"), text("Nothing.")];
    }
    let entry = |landing: &Landing| {
        let brief = report.landed.len() > MANY && !landing.deserves_a_look();
        let notes = (landing.concerns.iter().cloned())
            .chain(landing.work.elsewhere.iter().map(|place| format!("{ELSEWHERE}: {place}")))
            .chain(landing.sent_back.iter().cloned())
            .chain(landing.critic.iter().filter(|_| !brief).map(|why| format!("Critic: {why}")))
            .chain(landing.findings.iter().map(|found| format!("Critic, {}", finding_text(found))));
        Entry {
            name: landing.name(),
            facts: landing.facts(),
            notes: few(notes, LINES_OF_PROSE),
            deserves_a_look: landing.deserves_a_look(),
            attempt: landing.attempt,
        }
    };
    let (to_read, clear): (Vec<_>, Vec<_>) =
        report.landed.iter().map(entry).partition(|entry| entry.deserves_a_look);
    let groups =
        [("Landed: read these first", to_read), ("Landed with no concern", clear)].into_iter();
    let groups = groups.filter(|(_, entries)| !entries.is_empty());
    groups
        .flat_map(|(heading, entries)| [Block::Heading(heading), Block::Landed(entries)])
        .collect()
}

fn amounts(labels: [String; 2], millis: u64, spend: &Spend) -> Vec<String> {
    let cost = known_cost(spend).unwrap_or_else(|| "unknown".to_owned());
    let amounts =
        [duration(millis), spend.calls.to_string(), bytes(spend.prompt_bytes), tokens(spend), cost];
    labels.into_iter().chain(amounts).collect()
}

fn by_task(report: &Report) -> Block {
    let row = |name: String, costs: &[TaskCost]| {
        let mut sum = TaskCost::default();
        for cost in costs {
            sum.attempts += cost.attempts;
            sum.millis = sum.millis.saturating_add(cost.millis);
            sum.spend.add(&cost.spend);
        }
        amounts([name, sum.attempts.to_string()], sum.millis, &sum.spend)
    };
    let (first, rest) = report.by_task.split_at(report.by_task.len().min(MANY));
    let mut rows: Vec<_> =
        first.chunks(1).map(|one| row(task_name(&one[0].task, &one[0].title), one)).collect();
    rows.extend((!rest.is_empty()).then(|| row(count(rest.len(), "other task"), rest)));
    rows.push(row("Total".to_owned(), &report.by_task));
    Block::Table {
        head: [&["Task", "Attempts"], &SPEND_COLUMNS[..]].concat(),
        text_columns: 1,
        rows,
    }
}

fn by_role(report: &Report) -> Block {
    let row = |(role, spend): (&String, &Spend)| {
        let agent = report.run.as_ref().and_then(|run| run.start.agents.get(role));
        let labels = [role.as_str(), agent.map_or("", String::as_str)]
            .map(|label| one_line(label, LONGEST_CELL));
        amounts(labels, spend.millis, spend)
    };
    let rows = report.by_role.iter().map(row).collect();
    Block::Table { head: [&["Role", "Agent"], &SPEND_COLUMNS[..]].concat(), text_columns: 2, rows }
}

fn conditions(report: &Report, run: &RunFacts) -> Block {
    let start = &run.start;
    let setup = format!(
        "Risk mode: {}. Sandbox: {}. Jobs: {}.",
        start.risk_mode, start.sandbox, start.jobs
    );
    let limits: BTreeSet<String> = (run.limits.iter())
        .map(|limit| {
            let until = until(limit.until, &report.zone);
            format!("{} was limited{until}: {}", limit.agent, limit.reason)
        })
        .collect();
    let notes = start.warnings.iter().chain(&run.notes).cloned().chain(limits);
    Block::List(few([setup].into_iter().chain(notes), MANY))
}
