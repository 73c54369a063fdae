//! `--push` and `--pr`.

use std::time::Duration;

use loopdex_backlog::{BlockRecord, Status};
use loopdex_git::{Oid, Workspace};
use loopdex_journal::{RunEnd, StopReason};
use loopdex_process::{Command, find_program};
use loopdex_report::Report;
use loopdex_secrets::{head_and_tail, one_line};

use super::branch;
use crate::bench::Slot;
use crate::error::{refuse, some_of};
use crate::session::Session;
use crate::{Error, Result};

/// A little under what GitHub accepts.
const MAX_BODY: usize = 60_000;
const GH_TIMEOUT: Duration = Duration::from_secs(120);

/// Finds out in the evening what would otherwise fail in the morning.
pub(super) fn check(session: &Session) -> Result<()> {
    if session.options.pr && find_program("gh").is_none() {
        refuse!("`--pr` needs GitHub's `gh` on PATH; install it, or use `--push` alone");
    }
    Ok(session.repo.remote(&branch_name(session)?).map(drop)?)
}

fn branch_name(session: &Session) -> Result<String> {
    match session.options.branch.clone().or(session.repo.head()?.branch) {
        Some(name) => Ok(name),
        None => refuse!(
            "HEAD is detached, so there is no branch to push; make one with `git switch -c`"
        ),
    }
}

/// `-i 0 --push`: hands on the last run's work, in a CI step that alone holds the credential.
pub(super) fn only(session: &Session) -> Result<RunEnd> {
    check(session)?;
    publish(session, None)?;
    Ok(RunEnd {
        reason: StopReason::Iterations,
        message: "pushed; no task was started".into(),
        ..RunEnd::default()
    })
}

/// `coming_end` is how the run is about to end, if it has not yet.
pub(super) fn publish(session: &Session, coming_end: Option<&RunEnd>) -> Result<()> {
    push(session)?;
    if !session.options.pr {
        return Ok(());
    }
    let report = super::report(&session.ledger.lock(), coming_end);
    pull_request(session, &report)
}

fn push(session: &Session) -> Result<()> {
    let branch = branch_name(session)?;
    // A block that cannot be committed must not keep the landed work from being pushed.
    let blocks = commit_blocks(session);
    match session.repo.push(&branch) {
        Ok(remote) => session.note(format!("pushed {branch} to {remote}")).and(blocks),
        Err(error) => {
            let saved = save_unpushed(session)
                .map(|path| {
                    format!(", and `git fetch {path} loopdex-task` gets them in another clone")
                })
                .unwrap_or_default();
            refuse!("{error}\nnothing is lost: the commits are on the local branch {branch}{saved}")
        }
    }
}

/// The next night's clone has no journal, so it learns of blocks from the backlog.
fn commit_blocks(session: &Session) -> Result<()> {
    let mut ledger = session.ledger.lock();
    let Some(path) = ledger.path.clone().filter(|_| ledger.broken.is_none()) else { return Ok(()) };
    let on_branch = session.options.branch.is_some();
    let mut backlog = if on_branch {
        branch::backlog_to_commit(session, &ledger)?
    } else {
        ledger.backlog.clone()
    };
    let mut ids = Vec::new();
    for task in ledger.board().with(Status::Blocked) {
        let is_written =
            backlog.task(&task.id).is_none_or(|it| it.effective_status() == Status::Blocked);
        if let Some(block) = ledger.history().block(&task.id).filter(|_| !is_written) {
            backlog.set_blocked(
                &task.id,
                &BlockRecord { reason: one_line(&block.reason, 500), hash: block.hash.clone() },
            )?;
            ids.push(task.id.clone());
        }
    }
    if ids.is_empty() || !session.repo.is_tracked(&path)? {
        return Ok(());
    }
    let title = format!("Record the block of task {}", some_of(&ids));
    let message =
        session.settings.commit_message.replace("{id}", &ids[0]).replace("{title}", &title);
    let mut workspace = match on_branch {
        true => Slot::open(session, 0)?.workspace,
        false => Workspace::checkout(&session.repo, session.project.git_options())?,
    };
    workspace.commit_own(&[(path, backlog.bytes())], &format!("{message}\n"))?;
    if on_branch { Ok(()) } else { ledger.write_backlog(backlog) }
}

/// A CI runner is thrown away, and only its artifact is left.
fn save_unpushed(session: &Session) -> Option<String> {
    let ledger = session.ledger.lock();
    let history = ledger.history();
    let attempts = history.among(&history.last_run()?.attempts);
    let landed: Vec<_> =
        attempts.filter_map(|it| Oid::parse(it.landed()?.commit.as_ref()?)).collect();
    let first = landed
        .iter()
        .find(|a| landed.iter().all(|b| session.repo.is_ancestor(a, b).unwrap_or(false)))?;
    let base = session.repo.parent_of(first).ok()??;
    let tip = session.repo.tip(&branch_name(session).ok()?).ok()??;
    let file = session.project.layout().folder().join("unpushed.bundle");
    session.repo.write_bundle(&base, &tip, &file).ok()?;
    Some(session.project.relative(&file))
}

/// Opens the branch's pull request, or updates the one that is open.
fn pull_request(session: &Session, report: &Report) -> Result<()> {
    let branch = branch_name(session)?;
    let markdown = report.markdown();
    let body = head_and_tail(&markdown, MAX_BODY);
    let open =
        gh(session, &["pr", "list", "--head", &branch, "--state", "open", "--json", "number"], "")?;
    let open: serde_json::Value = serde_json::from_str(&open).unwrap_or_default();
    let said = match open[0]["number"].as_u64() {
        Some(number) => {
            gh(session, &["pr", "edit", &number.to_string(), "--body-file", "-"], &body)?
        }
        None if session.ledger.lock().board().with(Status::Done).next().is_none() => return Ok(()),
        None => {
            let title = format!("loopdex: {branch}");
            gh(
                session,
                &["pr", "create", "--head", &branch, "--title", &title, "--body-file", "-"],
                &body,
            )?
        }
    };
    session.note(format!("the pull request has the report: {}", one_line(&said, 200)))
}

fn gh(session: &Session, args: &[&str], input: &str) -> Result<String> {
    let command =
        Command::new("gh").args(args).cwd(session.project.dir()).env("GH_PROMPT_DISABLED", "1");
    let input = session.project.secrets().redact(input).into_owned();
    let output = command.stdin(input.into()).timeout(GH_TIMEOUT).run()?;
    if output.success() {
        return Ok(output.stdout.text().into_owned());
    }
    let cause = one_line(&output.stderr.text(), 500);
    Err(Error::Refused(format!(
        "the branch is pushed, but `gh {}` failed: {cause}; check `gh auth status`",
        args[..2].join(" ")
    )))
}
