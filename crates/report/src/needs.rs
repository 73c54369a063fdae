//! Works out what needs the user, and what they should type.

use std::collections::{HashMap, HashSet};

use loopdex_backlog::{Proposal, Status};
use loopdex_journal::{
    Attempt, CommandRun, Evidence, Fault, History, Outcome, Overview, Reversal, StopReason,
    TaskView,
};
use serde::Serialize;

use crate::words::{count, ids, shell_argument, short_hash};

/// A longer list of waiting tasks is cut, which also keeps the report linear in size and time.
const MAX_WAITING: usize = 20;

/// In the order in which they are reported.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Stopped,
    Regression,
    #[default]
    Blocked,
    Proposal,
    Held,
    Failed,
    Interrupted,
    Skipped,
    Drafts,
}

/// One thing for the user to do.
#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct Need {
    pub(crate) kind: Kind,
    pub(crate) task: Option<String>,
    pub(crate) title: String,
    pub(crate) reason: String,
    pub(crate) hint: Option<String>,
    /// The command that failed, as it is written.
    pub(crate) command: Option<String>,
    pub(crate) excerpt: Option<String>,
    pub(crate) proposal: Option<Proposal>,
    /// The tasks that wait on it, the nearest first.
    pub(crate) waiting: Vec<String>,
    pub(crate) more_waiting: bool,
    pub(crate) attempt: Option<u64>,
    pub(crate) evidence: Option<String>,
    /// The likeliest first.
    pub(crate) next: Vec<Next>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Next {
    pub(crate) command: String,
    pub(crate) purpose: &'static str,
}

fn next(arguments: impl AsRef<str>, purpose: &'static str) -> Next {
    Next { command: format!("loopdex {}", arguments.as_ref()), purpose }
}

fn on_task(verb: &str, id: &str, purpose: &'static str) -> Next {
    next(format!("{verb} {}", shell_argument(id)), purpose)
}

pub(crate) fn gather(
    overview: &Overview,
    history: &History,
    views: &HashMap<&str, &TaskView>,
) -> Vec<Need> {
    let mut dependents = HashMap::<&str, Vec<&str>>::new();
    for task in &overview.tasks {
        for dependency in &task.waiting_on {
            dependents.entry(dependency).or_default().push(&task.id);
        }
    }
    // A live run takes up again by itself whatever failed or was interrupted.
    let last_run = history.last_run().filter(|_| !overview.running);
    let recent: HashSet<u64> = last_run.iter().flat_map(|run| &run.attempts).copied().collect();

    let mut needs: Vec<Need> = stop(overview, history).into_iter().collect();
    needs.extend(faults(history, views));
    for task in &overview.tasks {
        let latest = task.attempt.and_then(|number| history.attempt(number));
        let need = match task.status {
            Status::Blocked => Some(blocked(task, latest)),
            Status::Pending => latest.and_then(|attempt| unfinished(attempt, &recent)),
            Status::Skipped if dependents.contains_key(&*task.id) => Some(skipped(task)),
            _ => None,
        };
        // Editing or retrying a task answers its question and clears its failures.
        let answered = |need: &Need| {
            task.status == Status::Pending
                && (matches!(need.kind, Kind::Blocked | Kind::Proposal)
                    || (need.kind == Kind::Failed && task.failures == 0))
        };
        if let Some(mut need) = need.filter(|need| !answered(need)) {
            (need.waiting, need.more_waiting) = waiting_behind(&task.id, &dependents);
            needs.push(need);
        }
    }
    // A `--goal` is in no backlog.
    let unlisted = last_run.iter().flat_map(|run| history.among(&run.attempts)).filter(|attempt| {
        !views.contains_key(&*attempt.start.task)
            && history.attempts_at(&attempt.start.task).next_back().map(Attempt::number)
                == Some(attempt.number())
    });
    // Nor is a task whose split was accepted.
    let was_split = |need: &Need| {
        !overview.tasks.is_empty() && matches!(need.proposal, Some(Proposal::SplitTask { .. }))
    };
    let unlisted = unlisted.filter_map(|attempt| unfinished(attempt, &recent));
    needs.extend(unlisted.filter(|need| !was_split(need)));
    needs.extend(drafts(overview));
    needs.sort_by_key(|need| need.kind);
    // Without its `--branch`, a run would commit to the checkout.
    let apart = history.last_run().filter(|run| run.start.apart);
    if let Some(branch) = apart.and_then(|run| run.start.branch.as_deref()) {
        let steps = needs.iter_mut().flat_map(|need| &mut need.next);
        for step in steps.filter(|step| step.command == "loopdex run") {
            step.command += &format!(" --branch {}", shell_argument(branch));
        }
    }
    needs
}

fn stop(overview: &Overview, history: &History) -> Option<Need> {
    let run = history.last_run().filter(|_| !overview.running)?;
    let (title, reason, purpose) = match &run.end {
        None => {
            ("The run was cut off", "It was killed, or its machine went down.", "recover and go on")
        }
        Some(end) => match end.reason {
            StopReason::Limit => {
                ("A provider's limit or outage", &*end.message, "go on once it is over")
            }
            StopReason::Login => {
                ("An agent needs a login or payment", &*end.message, "go on after that")
            }
            // The drafts have an entry of their own, and running again would not help.
            StopReason::Error if run.attempts.is_empty() && only_drafts_can_go_on(overview) => {
                return None;
            }
            StopReason::Error => {
                ("The run could not go on", &*end.message, "go on once it is mended")
            }
            _ => return None,
        },
    };
    Some(Need {
        kind: Kind::Stopped,
        title: title.to_owned(),
        reason: reason.to_owned(),
        next: vec![next("run", purpose)],
        ..Need::default()
    })
}

fn only_drafts_can_go_on(overview: &Overview) -> bool {
    let is_ready = |task: &TaskView| task.status == Status::Pending && task.waiting_on.is_empty();
    overview.counts().draft > 0 && !overview.tasks.iter().any(is_ready)
}

/// A fault stands until its commit is undone, or a later run checks again and does not find it.
fn faults(history: &History, views: &HashMap<&str, &TaskView>) -> Vec<Need> {
    let branch = history.last_run().and_then(|run| run.start.branch.as_deref());
    let mut standing = history.standing_faults(branch);
    let undone = |id: &String| views.get(&**id).is_some_and(|task| task.status != Status::Done);
    standing.retain(|fault| !fault.first_bad_task.as_ref().is_some_and(undone));
    let open = views.values().filter(|task| task.status != Status::Done);
    let mut reverted: Vec<_> = open
        .filter_map(|task| Some(reverted(history.reversals_of(&task.id).next_back()?, task)))
        .collect();
    reverted.sort_by(|one, other| one.task.cmp(&other.task));
    standing
        .iter()
        .map(|fault| regression(fault, views.get(&*fault.task).copied()))
        .chain(reverted)
        .collect()
}

fn reverted(Reversal { dependents, fault, .. }: &Reversal, task: &TaskView) -> Need {
    let commit = short_hash(fault.first_bad_commit.as_deref().unwrap_or_default());
    let mut reason = format!(
        "Its commit `{commit}` broke task {}, so it was reverted, and the task is open again.",
        fault.task
    );
    if !dependents.is_empty() {
        reason += &format!(" So are the tasks that stood on it: {}.", dependents.join(", "));
    }
    Need {
        kind: Kind::Regression,
        task: Some(task.id.clone()),
        title: task.title.clone(),
        reason,
        command: Some(fault.command.clone()),
        excerpt: Some(fault.excerpt.clone()),
        next: vec![next("run", "do it again, now with that command to pass too")],
        ..Need::default()
    }
}

fn regression(fault: &Fault, task: Option<&TaskView>) -> Need {
    let mut reason = format!("Its verify command fails on the branch: `{}`.", fault.command);
    let mut steps = Vec::new();
    if let Some(commit) = &fault.first_bad_commit {
        reason += &format!(" The first bad commit is `{}`.", short_hash(commit));
    }
    if let Some(culprit) = &fault.first_bad_task {
        reason += &format!(" Task {culprit} broke it.");
        steps.push(on_task("undo", culprit, "revert the task that broke it"));
    }
    steps.push(next("audit", "check every landed task again"));
    Need {
        kind: Kind::Regression,
        task: Some(fault.task.clone()),
        title: task.map(|task| task.title.clone()).unwrap_or_default(),
        reason,
        command: Some(fault.command.clone()),
        excerpt: Some(fault.excerpt.clone()),
        next: steps,
        ..Need::default()
    }
}

/// What an attempt has to say, with nothing to type yet.
fn about(attempt: &Attempt) -> Need {
    let failure = attempt.failure();
    let is_named = |run: &&CommandRun| {
        !run.passed && failure.is_some_and(|failure| failure.reason.contains(&run.summary))
    };
    Need {
        command: attempt.commands.iter().rfind(is_named).map(|run| run.command.clone()),
        task: Some(attempt.start.task.clone()),
        title: attempt.start.title.clone(),
        reason: attempt.outcome.as_ref().and_then(Outcome::reason).unwrap_or_default().into(),
        hint: failure.and_then(|failure| failure.hint.clone()),
        excerpt: failure.and_then(|failure| failure.excerpt.clone()),
        attempt: Some(attempt.number()),
        evidence: Some(Evidence::relative(attempt.number())),
        ..Need::default()
    }
}

fn restore(attempt: &Attempt) -> Option<Next> {
    let arguments = format!("restore loop-{}", attempt.number());
    attempt.checkpoint.then(|| next(arguments, "bring its files back, to finish by hand"))
}

fn blocked(task: &TaskView, latest: Option<&Attempt>) -> Need {
    let latest = latest.filter(|attempt| attempt.landed().is_none());
    let asks =
        latest.is_some_and(|attempt| matches!(attempt.outcome, Some(Outcome::Parked { .. })));
    let first = match (&task.proposal, asks) {
        (Some(_), _) => Some(next("review", "accept or decline the proposal")),
        (None, true) => Some(next("review", "answer its question")),
        (None, false) => latest.map(|_| on_task("show", &task.id, "see what went wrong")),
    };
    let steps = [
        first,
        Some(on_task("task retry", &task.id, "let the next run try again")),
        Some(on_task("task skip", &task.id, "set it aside")),
        latest.and_then(restore),
    ];
    Need {
        kind: if task.proposal.is_some() { Kind::Proposal } else { Kind::Blocked },
        task: Some(task.id.clone()),
        title: task.title.clone(),
        reason: task.reason.clone().unwrap_or_default(),
        proposal: task.proposal.clone(),
        next: steps.into_iter().flatten().collect(),
        ..latest.map(about).unwrap_or_default()
    }
}

/// The last attempt at a task that is not blocked. Only held work is news beyond its own run.
fn unfinished(attempt: &Attempt, recent: &HashSet<u64>) -> Option<Need> {
    let mut need = about(attempt);
    let show = next(format!("show loop-{}", attempt.number()), "see what happened");
    (need.kind, need.next) = match &attempt.outcome {
        Some(Outcome::Held { kept, .. }) if kept.tree.is_none() => {
            (Kind::Held, vec![next("run", "do it afresh")])
        }
        Some(Outcome::Held { .. }) => {
            need.hint = Some("The work passed every gate, and is kept.".to_owned());
            (Kind::Held, vec![next("run", "land it, once nothing is in the way")])
        }
        _ if !recent.contains(&attempt.number()) => return None,
        None | Some(Outcome::Passed(_)) => return None,
        Some(Outcome::Failed(_)) => (Kind::Failed, vec![show, next("run", "try again")]),
        Some(Outcome::Parked { proposal, .. }) => {
            need.proposal.clone_from(proposal);
            (if proposal.is_some() { Kind::Proposal } else { Kind::Blocked }, vec![show])
        }
        Some(Outcome::Interrupted { kept, .. }) => {
            let kept =
                kept.as_ref().map_or("", |_| " Its finished steps are kept for the next run.");
            need.hint = Some(format!("No failure was counted.{kept}"));
            (Kind::Interrupted, vec![next("run", "go on")])
        }
    };
    need.next.extend(restore(attempt));
    Some(need)
}

fn skipped(task: &TaskView) -> Need {
    Need {
        kind: Kind::Skipped,
        task: Some(task.id.clone()),
        title: task.title.clone(),
        reason: "Other tasks depend on it, and only `done` satisfies a dependency.".to_owned(),
        next: vec![
            on_task("task retry", &task.id, "have it done after all"),
            on_task("task done", &task.id, "let the others go on without it"),
        ],
        ..Need::default()
    }
}

fn drafts(overview: &Overview) -> Option<Need> {
    let drafts = overview.tasks.iter().filter(|task| task.status == Status::Draft);
    let drafts: Vec<String> = drafts.map(|task| task.id.clone()).collect();
    let shown = &drafts[..drafts.len().min(MAX_WAITING)];
    (!drafts.is_empty()).then(|| Need {
        kind: Kind::Drafts,
        title: format!("{} to review", count(drafts.len(), "task")),
        reason: format!("Not run until approved: {}.", ids(shown, shown.len() < drafts.len())),
        next: vec![next("review", "approve, edit or drop each")],
        ..Need::default()
    })
}

/// The first few tasks that wait on `id`, directly or not, and whether there are more.
fn waiting_behind(id: &str, dependents: &HashMap<&str, Vec<&str>>) -> (Vec<String>, bool) {
    let mut found: Vec<String> = Vec::new();
    let mut from = dependents.get(id);
    for visited in 0.. {
        for &task in from.into_iter().flatten() {
            if task != id && !found.iter().any(|known| known == task) {
                if found.len() == MAX_WAITING {
                    return (found, true);
                }
                found.push(task.to_owned());
            }
        }
        let Some(task) = found.get(visited) else { break };
        from = dependents.get(task.as_str());
    }
    (found, false)
}
