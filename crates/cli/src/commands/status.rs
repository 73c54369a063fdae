//! `loopdex status`.

use jiff::Timestamp;
use loopdex_backlog::Status;
use loopdex_journal::{Counts, History, Live, Overview, Phase, TaskView};

use crate::args::{AgentFlags, Global};
use crate::exit::{Exit, OK};
use crate::output::{
    self, Line, Tone, clock, count, elapsed, short_hash, status_tone, until, wrap,
};

/// A longer id takes room from its own row alone.
const WIDEST_ID: usize = 20;
const WIDEST_DETAIL: usize = 24;
const STATUS_WIDTH: usize = 9;
const REASON_ROWS: usize = 2;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    agent: AgentFlags,
}

impl Args {
    pub(super) fn run(self, global: &Global) -> Exit {
        let project = global.open_with(&self.agent.overrides())?;
        let view = project.view()?;
        let (overview, columns) = (&view.overview, output::width());
        if self.json {
            output::json(overview)?;
            return Ok(OK);
        }
        if !global.quiet && !overview.tasks.is_empty() {
            let live =
                if overview.running { Live::read(project.layout()) } else { Live::default() };
            output::print(table(overview, &live, columns).into_iter().chain([Line::new()]));
        }
        let counts = overview.counts();
        output::print(wrap(Tone::Bold, &tally(overview.tasks.len(), counts), columns));
        output::print(wrap(Tone::Plain, &state(overview, &view.history), columns));
        if counts.draft + counts.blocked > 0 {
            output::next("Next", &global.suggest(&["review"]));
        } else if counts.pending > 0 && !overview.running {
            let branch = project.branch_to_go_on(&view);
            let flags = branch.iter().flat_map(|name| ["--branch", name]);
            output::next(
                "Next",
                &global.suggest(&Vec::from_iter(["run"].into_iter().chain(flags))),
            );
        }
        Ok(OK)
    }
}

fn table(overview: &Overview, live: &Live, columns: usize) -> Vec<Line> {
    let cells = |task: &TaskView| {
        [Line::new().bold(&task.id), Line::new().plain(&task.title), detail(task)]
    };
    let rows: Vec<_> = overview.tasks.iter().map(cells).collect();
    let widest = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let status_at = widest(0).clamp(2, WIDEST_ID) + 2;
    let title_at = status_at + STATUS_WIDTH;
    let beside = columns.saturating_sub(widest(2).min(WIDEST_DETAIL).min(columns / 3) + 2);
    let title_end = beside.min(title_at + widest(1));
    let row = |id: Line, status: Line, title: Line, detail: Line| {
        let left = id.plain(" ").pad(status_at).join(status).plain(" ").pad(title_at).join(title);
        match detail.width() {
            0 => left.fit(columns),
            _ => left.fit(title_end).pad(title_end + 2).join(detail).fit(columns),
        }
    };
    let heading = |text| Line::new().dim(text);
    let mut lines = vec![row(heading("ID"), heading("STATUS"), heading("TITLE"), Line::new())];
    for (task, [id, title, detail]) in overview.tasks.iter().zip(rows) {
        let status = match task.step {
            Some(_) => Line::new().accent("running"),
            None => Line::new().add(status_tone(task.status), task.status.name()),
        };
        lines.push(row(id, status, title, detail));
        let doing = task.attempt.and_then(|number| live.jobs.get(&number)?.lines.back());
        let remark = if task.step.is_some() { doing } else { task.reason.as_ref() };
        let room = columns.saturating_sub(title_at + 2);
        let mut remark = wrap(Tone::Dim, remark.map_or("", String::as_str), room);
        if remark.len() > REASON_ROWS {
            remark.truncate(REASON_ROWS);
            remark[REASON_ROWS - 1] = remark[REASON_ROWS - 1].clone().dim(" …");
        }
        lines.extend(remark.into_iter().map(|row| row.indent(title_at).fit(columns)));
    }
    lines
}

fn detail(task: &TaskView) -> Line {
    let line = Line::new();
    if let Some(step) = task.step {
        line.accent(step)
    } else if let Some(proof) = task.proof {
        let commit = task.commit.as_deref().map_or("uncommitted", short_hash);
        line.dim(format!("{commit} {}", proof.name()))
    } else if let Some(proposal) = &task.proposal {
        line.add(Tone::Warn, proposal.kind())
    } else if !task.waiting_on.is_empty() {
        line.dim(format!("waits on {}", task.waiting_on.join(", ")))
    } else if task.failures > 0 && task.status != Status::Done {
        line.add(Tone::Warn, count(task.failures, "failure"))
    } else {
        line
    }
}

fn tally(total: usize, counts: Counts) -> String {
    let Counts { done, pending, blocked, draft, skipped } = counts;
    let all = [
        (done, "done"),
        (pending, "pending"),
        (blocked, "blocked"),
        (draft, "draft"),
        (skipped, "skipped"),
    ];
    let present = all.iter().filter(|(number, _)| *number > 0);
    let parts: Vec<_> = present.map(|(number, status)| format!("{number} {status}")).collect();
    if parts.is_empty() {
        "No tasks yet".into()
    } else {
        format!("{}: {}", count(total, "task"), parts.join(", "))
    }
}

fn state(overview: &Overview, history: &History) -> String {
    match (overview.phase, history.last_run()) {
        (Phase::Idle, None) => "No run yet.".into(),
        (Phase::Idle, Some(run)) => match (&run.end, clock(run.last_seen)) {
            (Some(end), when) => format!("Last run, {when}: {}", end.message),
            (None, when) => format!("The last run was cut off, {when}; the next one recovers."),
        },
        (Phase::Pausing, _) => "The run pauses once the attempts under way have ended.".into(),
        (Phase::Paused, _) => "The run is paused; `loopdex resume` goes on.".into(),
        (Phase::Stopping, _) => "The run stops once the attempts under way have ended.".into(),
        (Phase::RollingBack, _) => "The run is rolling back, and stops.".into(),
        (Phase::Accepting, _) => "The acceptor is checking the work against the spec.".into(),
        (Phase::Starting, _) | (_, None) => "A run is starting.".into(),
        (Phase::Waiting | Phase::Running, Some(run)) => match &run.waiting {
            Some(wait) => format!("The run waits for {}{}.", wait.agent, until(wait.until)),
            None => {
                let spent = loopdex_report::spend_text(&run.spend);
                format!("Running for {}; {spent}.", elapsed(run.started, Timestamp::now()))
            }
        },
    }
}

#[cfg(test)]
mod tests {
    use loopdex_backlog::Task;

    use super::*;

    fn lines(tasks: &[Task], columns: usize) -> Vec<Line> {
        table(&Overview::new(tasks, &History::default(), false), &Live::default(), columns)
    }

    fn task(id: &str, title: &str, depends: &str, status: Status) -> Task {
        let depends = depends.split_whitespace().map(str::to_owned).collect();
        Task { id: id.into(), title: title.into(), depends, status, ..Task::default() }
    }

    #[test]
    fn a_row_says_what_its_task_waits_on_or_why_it_is_blocked() {
        let tasks = [
            task("1", "Parse", "", Status::Blocked),
            task("1.10", "Print it", "1", Status::Pending),
        ];
        let text: Vec<_> = lines(&tasks, 80).iter().map(|line| line.render(false)).collect();
        let expected = [
            "ID    STATUS   TITLE",
            "1     blocked  Parse",
            "               marked `blocked` in the backlog",
            "1.10  pending  Print it  waits on 1",
        ];
        assert_eq!(text, expected);
    }

    #[test]
    fn the_table_fits_whatever_the_tasks_say() {
        let long = "日本語 ".repeat(50);
        let tasks =
            [task(&long, &long, "", Status::Blocked), task("2", &long, &long, Status::Draft)];
        for columns in [20, 41, 80] {
            assert!(lines(&tasks, columns).iter().all(|line| line.width() <= columns), "{columns}");
        }
    }
}
