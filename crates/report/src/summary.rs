//! The report in one line, and in one screen of plain text.

use std::collections::BTreeSet;

use loopdex_backlog::Proposal;
use loopdex_journal::{Size, StopReason};
use loopdex_secrets::one_line;

use crate::acceptance;
use crate::needs::{Kind, Need};
use crate::report::{Landing, Report};
use crate::words::{
    clock, count, duration, few_lines, ids, more, short_hash, spend_text, task_name, until,
};

pub(crate) const NO_SANDBOX: &str =
    "There was no sandbox: agents and commands could reach everything that your user can.";
pub(crate) const ELSEWHERE: &str = "Not in your checkout";
const NEEDS_SHOWN: usize = 6;
const LANDED_SHOWN: usize = 8;
const EXCERPT_LINES: usize = 8;
const LONGEST_LINE: usize = 300;

pub(crate) fn headline(report: &Report) -> String {
    let needs =
        |kinds: &[Kind]| report.needs_you.iter().filter(|need| kinds.contains(&need.kind)).count();
    let (faults, failed, drafts) =
        (needs(&[Kind::Regression]), needs(&[Kind::Failed]), report.counts.draft);
    let (blocked, held) = (needs(&[Kind::Blocked, Kind::Proposal]), needs(&[Kind::Held]));
    let when = if report.earlier_run.is_some() && !report.covers_branch { " earlier" } else { "" };
    let tally = [
        (
            report.run.is_some() || report.covers_branch,
            format!("{} landed{when}", report.landed.len()),
        ),
        (faults > 0, count(faults, "regression")),
        (blocked > 0, format!("{blocked} blocked")),
        (held > 0, format!("{held} held back")),
        (failed > 0, format!("{failed} failed")),
        (report.counts.pending > 0, format!("{} still to do", report.counts.pending)),
        (drafts > 0, count(drafts, "draft")),
    ];
    let tally = tally.into_iter().filter(|(shown, _)| *shown).map(|(_, words)| words);
    let tally: Vec<_> = tally.chain(report.acceptance.iter().map(acceptance::in_brief)).collect();
    if tally.is_empty() {
        return format!("{}.", state(report));
    }
    format!("{}: {}.", state(report), tally.join(", "))
}

fn state(report: &Report) -> String {
    let Some(run) = &report.run else { return "No run yet".to_owned() };
    let Some(end) = &run.end else {
        return match &run.waiting {
            _ if !report.running => "Cut off".to_owned(),
            _ if run.paused => "Paused".to_owned(),
            Some(wait) => format!("Waiting at a limit{}", until(wait.until, &report.zone)),
            None => "Running".to_owned(),
        };
    };
    let state = match end.reason {
        StopReason::Done => "Finished",
        StopReason::Blocked => "Stopped with work blocked",
        StopReason::Iterations => "Reached the cap on attempts",
        StopReason::Deadline => "Reached the deadline",
        StopReason::Budget => "Reached the budget",
        StopReason::Limit => "Stopped at a limit",
        StopReason::Login => "Stopped for a login",
        StopReason::Stopped => "Stopped on request",
        StopReason::Error => "Stopped by an error",
    };
    format!("{state}{}", until(end.resume_at, &report.zone))
}

pub(crate) fn text(report: &Report) -> String {
    let mut lines = vec![headline(report)];
    lines.extend(report.closing_message().map(|message| one_line(message, LONGEST_LINE)));
    if report.earlier_run.is_none() {
        lines.extend(report.before_use.lines());
    }
    lines.extend(report.acceptance.iter().flat_map(acceptance::lines));
    if !report.needs_you.is_empty() {
        lines.push("\nNeeds you".to_owned());
    }
    for need in report.needs_you.iter().take(NEEDS_SHOWN) {
        lines.push(format!("  {}: {}", need.label(), need.name()));
        let prose = [Some(need.reason.clone()), need.hint.clone(), need.proposal_text()];
        // The remedy for a stop comes last in its message, and must not be cut off.
        let longest = if need.kind == Kind::Stopped { usize::MAX } else { LONGEST_LINE };
        let mut details: Vec<_> =
            prose.iter().flatten().map(|text| one_line(text, longest)).collect();
        details.extend(need.excerpt_lines(EXCERPT_LINES).iter().map(|line| format!("| {line}")));
        details.extend(report.come_back(need).into_iter().chain(need.waiting_text()));
        details.extend(need.next.first().map(|next| format!("Next: {}", next.command)));
        details.retain(|detail| !detail.is_empty());
        lines.extend(details.iter().map(|detail| format!("    {detail}")));
    }
    lines.extend(more(report.needs_you.len(), NEEDS_SHOWN));
    if report.earlier_run.is_some() {
        lines.push("\nThis run began no task. The last one that did: loopdex report".to_owned());
        return lines.join("\n") + "\n";
    }
    if !report.landed.is_empty() {
        lines.push("\nLanded".to_owned());
    }
    for landing in report.landed_for_reading().iter().take(LANDED_SHOWN) {
        lines.push(format!("  {} ({})", landing.name(), landing.facts().join(", ")));
    }
    lines.extend(more(report.landed.len(), LANDED_SHOWN));
    let places: BTreeSet<_> =
        report.landed.iter().flat_map(|landing| &landing.work.elsewhere).collect();
    for place in places {
        lines.push(format!("  {ELSEWHERE}: {}", one_line(place, LONGEST_LINE)));
    }
    if let Some(run) = &report.run {
        lines.push(format!("\nTook {}; {}.", duration(run.millis), spend_text(&report.spend)));
        lines.extend((!run.start.sandboxed).then(|| NO_SANDBOX.to_owned()));
        lines.push("The whole report: loopdex report".to_owned());
    }
    lines.join("\n") + "\n"
}

impl Report {
    /// Why the run ended, unless that heads the list of what needs the user.
    pub(crate) fn closing_message(&self) -> Option<&str> {
        let listed = self.needs_you.first().is_some_and(|need| need.kind == Kind::Stopped);
        let message = &self.run.as_ref()?.end.as_ref()?.message;
        (!listed && !message.is_empty()).then_some(message)
    }

    /// Points to the done tasks that a report of one run leaves out.
    pub(crate) fn other_work(&self) -> Option<String> {
        let standing = self.landed.iter().filter(|landing| !landing.reopened).count();
        let others = self.counts.done.saturating_sub(standing);
        (others > 0 && !self.covers_branch).then(|| {
            let others = count(others, "more done task");
            format!("`loopdex report --all` covers the whole branch, with {others}.")
        })
    }

    pub(crate) fn come_back(&self, need: &Need) -> Option<String> {
        let time = self.run.as_ref()?.end.as_ref()?.resume_at?;
        (need.kind == Kind::Stopped)
            .then(|| format!("Come back after {}.", clock(time, &self.zone)))
    }

    /// Those to read first, then the others, each in the order of landing.
    fn landed_for_reading(&self) -> Vec<&Landing> {
        let mut landed: Vec<_> = self.landed.iter().collect();
        landed.sort_by_key(|landing| !landing.deserves_a_look());
        landed
    }
}

impl Need {
    pub(crate) fn label(&self) -> &'static str {
        match self.kind {
            Kind::Stopped => "Stopped",
            Kind::Regression => "Regression",
            Kind::Blocked => "Blocked",
            Kind::Proposal => "Proposal",
            Kind::Held => "Held back",
            Kind::Failed => "Failed",
            Kind::Interrupted => "Interrupted",
            Kind::Skipped => "Skipped",
            Kind::Drafts => "Drafts",
        }
    }

    pub(crate) fn name(&self) -> String {
        task_name(self.task.as_deref().unwrap_or_default(), &self.title)
    }

    pub(crate) fn excerpt_lines(&self, most: usize) -> Vec<String> {
        few_lines(self.excerpt.as_deref().unwrap_or_default(), most)
    }

    pub(crate) fn waiting_text(&self) -> Option<String> {
        let waiting = ids(&self.waiting, self.more_waiting);
        (!waiting.is_empty()).then(|| format!("Waiting on it: {waiting}"))
    }

    pub(crate) fn proposal_text(&self) -> Option<String> {
        let (asks, tasks) = match self.proposal.as_ref()? {
            Proposal::ScopeExpand { files } => {
                return Some(format!("It asks to change also: {}", files.join(", ")));
            }
            Proposal::SplitTask { tasks } => ("It asks to be split into", tasks),
            Proposal::DependencyInsert { tasks } => ("It asks for this to be done first", tasks),
        };
        let titles: Vec<&str> = tasks.iter().map(|task| task.title.as_str()).collect();
        Some(format!("{asks}: {}", titles.join("; ")))
    }
}

impl Landing {
    pub(crate) fn name(&self) -> String {
        task_name(&self.task, &self.title)
    }

    /// Commit, size, proof and whatever else fits in a word.
    pub(crate) fn facts(&self) -> Vec<String> {
        let work = &self.work;
        let commit = work.commit.as_deref().map_or("not committed", short_hash);
        let mut facts = vec![one_line(commit, LONGEST_LINE)];
        // Work that is known only from its commit's message has no size.
        if let Size { files: files @ 1.., added, removed } = work.size {
            facts.push(format!("{} +{added} -{removed}", count(files, "file")));
        }
        facts.push(work.proof.name().to_owned());
        if let Some(probes) = &work.probes {
            facts.push(probes.to_string());
        }
        let times = self.sent_back.len();
        facts.extend((times > 0).then(|| format!("sent back {}", count(times, "time"))));
        facts.extend((!self.concerns.is_empty()).then(|| count(self.concerns.len(), "concern")));
        facts.extend(self.reopened.then(|| "since reopened".to_owned()));
        facts
    }

    pub(crate) fn deserves_a_look(&self) -> bool {
        !self.concerns.is_empty() || self.reopened
    }
}
