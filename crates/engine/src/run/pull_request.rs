//! The branch's one pull request, whose body reports all that it would merge.

use std::time::Duration;

use loopdex_backlog::Status;
use loopdex_git::LandedCommit;
use loopdex_journal::Landed;
use loopdex_process::Command;
use loopdex_report::Report;
use loopdex_secrets::{head_and_tail, one_line};

use crate::context::Context;
use crate::project::commits::unreverted;
use crate::records::Records;
use crate::rules::message::evidence_in;
use crate::{Error, Result};

/// A little under what GitHub accepts.
const MAX_BODY: usize = 60_000;
const GH_TIMEOUT: Duration = Duration::from_secs(120);

/// Opens it if there is work to merge, or updates the one that is open.
pub(super) fn update(
    context: &Context,
    records: &mut Records,
    branch: &str,
    report: Report,
) -> Result<()> {
    let unmerged = unmerged(context, branch)?;
    let work = unmerged.iter().map(|commit| {
        let title = records.backlog.task(&commit.task).map(|task| task.title.clone());
        let unknown = || Landed {
            commit: Some(commit.commit.to_string()),
            unproven_because: Some("its commit does not say how it was checked".into()),
            ..Landed::default()
        };
        (
            commit.task.clone(),
            title.unwrap_or_default(),
            evidence_in(commit).unwrap_or_else(unknown),
        )
    });
    let markdown = report.covering(work, records.history()).markdown();
    let body = head_and_tail(&markdown, MAX_BODY);
    let open =
        gh(context, &["pr", "list", "--head", branch, "--state", "open", "--json", "number"], "")?;
    let open: serde_json::Value = serde_json::from_str(&open).unwrap_or_default();
    let said = match open[0]["number"].as_u64() {
        // `gh pr edit` also asks for projects, which GitHub refuses to older versions.
        Some(number) => {
            let path = format!("repos/{{owner}}/{{repo}}/pulls/{number}");
            gh(
                context,
                &["api", &path, "--method", "PATCH", "--field", "body=@-", "--jq", ".html_url"],
                &body,
            )?
        }
        None if unmerged.is_empty() => return Ok(()),
        None => {
            let title = format!("loopdex: {branch}");
            gh(
                context,
                &["pr", "create", "--head", branch, "--title", &title, "--body-file", "-"],
                &body,
            )?
        }
    };
    records.note(None, format!("the pull request has the report: {}", one_line(&said, 200)))
}

/// The branch's task commits whose work the default branch lacks, also after a squash merge.
fn unmerged(context: &Context, branch: &str) -> Result<Vec<LandedCommit>> {
    let Context { project, repo, .. } = context;
    let base = repo.default_tip(branch).unwrap_or_default();
    let merged = base.as_ref().and_then(|base| project.backlog_at(repo, base).ok()?);
    let is_merged = |landed: &LandedCommit| {
        let there = merged.as_ref().and_then(|backlog| backlog.task(&landed.task));
        there.is_some_and(|task| task.status == Status::Done)
            || base
                .as_ref()
                .is_some_and(|base| repo.is_ancestor(&landed.commit, base).unwrap_or(false))
    };
    let mut landed = unreverted(repo, Some(branch))?;
    landed.retain(|landed| !is_merged(landed));
    Ok(landed)
}

fn gh(context: &Context, args: &[&str], input: &str) -> Result<String> {
    let command =
        Command::new("gh").args(args).cwd(context.project.dir()).env("GH_PROMPT_DISABLED", "1");
    let input = context.project.secrets().redact(input).into_owned();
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
