//! Shows each draft, proposal and blocked task, and does what the user answers.

use anyhow::ensure;
use loopdex_backlog::{Backlog, Status, Task};
use loopdex_engine::{Project, Steer};
use loopdex_journal::TaskView;

use super::{editor, require_unchanged};
use crate::args::Global;
use crate::exit::{self, Exit, OK};
use crate::input;
use crate::output::{self, Line, Tone, count, field, revealed, task_card};

#[derive(Debug, Clone, Copy)]
enum Choice {
    Approve,
    Accept,
    Answer,
    Retry,
    Edit,
    Drop,
    Skip,
    Quit,
}

/// Where the walk goes after one answer.
enum Then {
    Next,
    /// The task has changed, and is shown once more.
    Again,
    Quit,
    /// The input has ended, so the rest is only listed.
    List,
}

pub(super) fn walk(global: &Global, project: &Project) -> Exit {
    let waiting = needing_review(project)?;
    if waiting.is_empty() {
        output::say("Nothing to review: no drafts, proposals or blocked tasks.");
        return Ok(OK);
    }
    let (mut backlog, mut code, mut asking) = (project.backlog()?, OK, true);
    'tasks: for (index, state) in waiting.iter().enumerate() {
        while let Some(task) = backlog.task(&state.id) {
            output::print([Line::new().dim(format!("── {} of {} ──", index + 1, waiting.len()))]);
            present(project, &backlog, task, state);
            let Some(choice) = asking.then(|| input::choose(&choices(state))).transpose()? else {
                break;
            };
            let then = carry_out(project, task, choice).unwrap_or_else(|error| {
                let refused = exit::failure(&error);
                // A pipe's next answer is meant for the next task.
                if input::attended() {
                    return Then::Again;
                }
                code = refused;
                Then::Next
            });
            backlog = project.backlog()?;
            match then {
                Then::Next => break,
                Then::Again => {}
                Then::Quit => break 'tasks,
                Then::List if input::attended() => break 'tasks,
                Then::List => {
                    asking = false;
                    break;
                }
            }
        }
    }
    match needing_review(project)?.len() {
        0 => output::next("Everything is reviewed. Next", &global.suggest(&["run"])),
        left if asking => output::say(&format!("{} left to review.", count(left, "task"))),
        left => output::say(&format!(
            "{} left to review: use a terminal, or --approve ID, --approve-all,\n--drop ID, --accept ID or --answer ID TEXT.",
            count(left, "task")
        )),
    }
    Ok(code)
}

fn needing_review(project: &Project) -> anyhow::Result<Vec<TaskView>> {
    let mut tasks = project.view()?.overview.tasks;
    let backlog = project.backlog()?;
    tasks.retain(|task| {
        matches!(task.status, Status::Draft | Status::Blocked) && backlog.task(&task.id).is_some()
    });
    Ok(tasks)
}

fn present(project: &Project, backlog: &Backlog, task: &Task, state: &TaskView) {
    let concerns = project.concerns(backlog, task);
    let errors: Vec<_> =
        concerns.errors.iter().map(|error| format!("{}; {}", error.message, error.hint)).collect();
    let mut lines = task_card(task, state.status);
    if task.checks {
        let checks: Vec<_> =
            project.settings().checks.iter().map(|check| revealed(&format!("$ {check}"))).collect();
        lines.extend(field("checks", Tone::Accent, &checks));
    }
    lines.extend(field("warning", Tone::Warn, &concerns.warnings));
    lines.extend(field("error", Tone::Bad, &errors));
    lines.extend(field("blocked", Tone::Warn, state.reason.as_slice()));
    if let Some(proposal) = &state.proposal {
        lines.extend(field("proposal", Tone::Warn, &[proposal.kind()]));
        match project.preview(&Steer::Accept(task.id.clone())) {
            Ok((before, after)) => {
                let diff = similar::TextDiff::from_lines(&before, &after);
                lines.extend(output::diff(&diff.unified_diff().to_string()));
            }
            Err(error) => lines.extend(field("error", Tone::Bad, &[error.to_string()])),
        }
    }
    output::print(lines.into_iter().chain([Line::new()]));
}

fn choices(state: &TaskView) -> Vec<(&'static str, Choice)> {
    let own = match (state.status, &state.proposal) {
        (Status::Draft, _) => [("approve", Choice::Approve), ("drop", Choice::Drop)],
        (_, Some(_)) => [("accept", Choice::Accept), ("reply", Choice::Answer)],
        (_, None) => [("answer", Choice::Answer), ("retry", Choice::Retry)],
    };
    vec![own[0], ("edit", Choice::Edit), own[1], ("skip", Choice::Skip), ("quit", Choice::Quit)]
}

fn carry_out(project: &Project, task: &Task, choice: Option<Choice>) -> anyhow::Result<Then> {
    let id = task.id.clone();
    let steer = match choice {
        None => return Ok(Then::List),
        Some(Choice::Skip) => return Ok(Then::Next),
        Some(Choice::Quit) => return Ok(Then::Quit),
        Some(Choice::Edit) => {
            editor::edit(project, task)?;
            // An edit reopens a blocked task, while a draft still needs its approval.
            let still_waits = needing_review(project)?.iter().any(|waiting| waiting.id == id);
            return Ok(if still_waits { Then::Again } else { Then::Next });
        }
        Some(Choice::Approve) => Steer::Approve(vec![id]),
        Some(Choice::Accept) => Steer::Accept(id),
        Some(Choice::Drop) => Steer::Drop(id),
        Some(Choice::Retry) => Steer::Mark { id, status: Status::Pending },
        Some(Choice::Answer) => {
            let text = input::line("Your answer:").unwrap_or_default();
            ensure!(!text.is_empty(), "the answer is empty, so task {id} stays blocked");
            Steer::Answer { id, text }
        }
    };
    require_unchanged(project, task)?;
    output::print([Line::new().add(Tone::Good, "✓ ").plain(project.steer(steer)?), Line::new()]);
    Ok(Then::Next)
}
