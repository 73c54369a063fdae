//! `--push` and `--pr`.

use loopdex_backlog::{BlockRecord, Status};
use loopdex_git::Oid;
use loopdex_import::GitHub;
use loopdex_journal::{RunEnd, StopReason};
use loopdex_secrets::{head_and_tail, one_line};

use crate::Result;
use crate::context::Context;
use crate::coordinator::Coordinator;
use crate::error::{refuse, some_of};
use crate::halt::Halt;
use crate::records::{Records, branch};

/// Checks at the start of a run for what would make `--push` or `--pr` fail at its end.
pub(super) fn check(context: &Context) -> Result<()> {
    if context.options.pr {
        GitHub::require_gh()?;
    }
    Ok(context.repo.remote(&branch_name(context)?).map(drop)?)
}

fn branch_name(context: &Context) -> Result<String> {
    match context.branch.clone() {
        Some(name) => Ok(name),
        None => refuse!(
            "HEAD is detached, so there is no branch to push; make one, as with `git switch -c loop/work`"
        ),
    }
}

/// `-i 0 --push`: hands on the last run's work, in a CI step that alone holds the credential.
pub(super) fn only(coordinator: &mut Coordinator) -> Result<RunEnd> {
    check(coordinator.context)?;
    publish(coordinator, None)?;
    Ok(RunEnd {
        reason: StopReason::Iterations,
        message: "pushed; no task was started".into(),
        ..RunEnd::default()
    })
}

/// `coming_end` is how the run is about to end, if it has not yet.
pub(super) fn publish(coordinator: &mut Coordinator, coming_end: Option<&RunEnd>) -> Result<()> {
    push(coordinator)?;
    let Coordinator { context, records, .. } = coordinator;
    if !context.options.pr {
        return Ok(());
    }
    super::pull_request::update(context, records, &branch_name(context)?, coming_end)
}

fn push(coordinator: &mut Coordinator) -> Result<()> {
    let context = coordinator.context;
    let branch = branch_name(context)?;
    // A block that cannot be committed must not keep the landed work from being pushed.
    let blocks = commit_records(coordinator);
    match ask_hook(coordinator, &branch).and_then(|()| Ok(context.repo.push(&branch)?)) {
        Ok(remote) => {
            coordinator.records.note(None, format!("pushed {branch} to {remote}")).and(blocks)
        }
        Err(error) => {
            let saved = save_unpushed(context, &coordinator.records)
                .map(|path| {
                    format!(", and `git fetch {path} loopdex-task` gets them in another clone")
                })
                .unwrap_or_default();
            refuse!("{error}\nnothing is lost: the commits are on the local branch {branch}{saved}")
        }
    }
}

/// The hook runs the code that agents wrote, so it runs in a workspace and the push runs none.
fn ask_hook(coordinator: &mut Coordinator, branch: &str) -> Result<()> {
    let repo = &coordinator.context.repo;
    if repo.has_hooks_off() || !repo.has_hook("pre-push") {
        return Ok(());
    }
    match coordinator.errand(|executor| executor.run_pre_push(branch)).map_err(Halt::into_error)? {
        Some(complaint) => {
            refuse!(
                "the pre-push hook, run in a workspace where git has no remote, rejects the push: {}",
                head_and_tail(&complaint, 2_000)
            )
        }
        None => Ok(()),
    }
}

/// The next night's clone has no journal, so it learns of blocks, of the last round of
/// acceptance and of its tasks from the backlog.
fn commit_records(coordinator: &mut Coordinator) -> Result<()> {
    coordinator.records.adopt_edits();
    let (context, records) = (coordinator.context, &coordinator.records);
    let Some(path) = records.path.clone().filter(|_| records.broken.is_none()) else {
        return Ok(());
    };
    let mut backlog = branch::backlog_to_commit(context, records)?;
    let mut ids = Vec::new();
    for task in records.board().with(Status::Blocked) {
        let is_written =
            backlog.task(&task.id).is_none_or(|task| task.effective_status() == Status::Blocked);
        if let Some(block) = records.history().block(&task.id).filter(|_| !is_written) {
            backlog.set_blocked(
                &task.id,
                &BlockRecord { reason: one_line(&block.reason, 500), hash: block.hash.clone() },
            )?;
            ids.push(task.id.clone());
        }
    }
    let recorded = backlog.acceptance().map_or(0, |recorded| recorded.round);
    let round = records.history().acceptance().filter(|round| round.round > recorded);
    if let Some(round) = round.filter(|_| !backlog.spec().is_empty()) {
        backlog.set_acceptance(round)?;
    }
    if ids.is_empty() && round.is_none() || !context.repo.is_tracked(&path)? {
        return Ok(());
    }
    let (id, title) = match ids.first() {
        Some(id) => (id.as_str(), format!("Record the block of task {}", some_of(&ids))),
        None => ("spec", "Record how the work meets the spec".into()),
    };
    let message = context.settings.commit_message.replace("{id}", id).replace("{title}", &title);
    let (overlay, message) = ([(path, backlog.bytes())], format!("{message}\n"));
    context.repo.commit_own(context.branch.as_deref(), &overlay, &message)?;
    if context.options.branch.is_some() {
        Ok(())
    } else {
        coordinator.records.write_backlog(backlog)
    }
}

/// A CI runner is thrown away, and only its artifact is left.
fn save_unpushed(context: &Context, records: &Records) -> Option<String> {
    let history = records.history();
    let attempts = history.among(&history.last_run()?.attempts);
    let landed: Vec<_> =
        attempts.filter_map(|attempt| Oid::parse(attempt.landed()?.commit.as_ref()?)).collect();
    let first = landed.iter().find(|one| {
        landed.iter().all(|other| context.repo.is_ancestor(one, other).unwrap_or(false))
    })?;
    let base = context.repo.parent_of(first).ok()??;
    let tip = context.repo.tip(&branch_name(context).ok()?).ok()??;
    let file = context.project.layout().folder().join("unpushed.bundle");
    context.repo.write_bundle(&base, &tip, &file).ok()?;
    Some(context.project.relative(&file))
}
