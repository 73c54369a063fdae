//! The branch's one pull request, whose body reports all that it would merge.

use loopdex_backlog::Status;
use loopdex_git::LandedCommit;
use loopdex_import::{Branch, GitHub};
use loopdex_journal::{Event, Record, RunEnd};
use loopdex_report::Report;
use loopdex_secrets::head_and_tail;

use crate::context::Context;
use crate::project::commits::unreverted;
use crate::records::Records;
use crate::rules::message::evidence_in;
use crate::{Error, Result};

/// A little under what GitHub accepts.
const MAX_BODY: usize = 60_000;
/// The report gets this much, however much others have written.
const LEAST_ROOM: usize = 2_000;
const MARK: &str = "<!-- loopdex";
const START: &str = "<!-- loopdex: each run rewrites what is between these two marks -->";
const END: &str = "<!-- loopdex: end -->";

/// Opens it if there is work to merge, or updates the one that is open. `coming_end` is how the run
/// is about to end, if it has not yet.
pub(super) fn update(
    context: &Context,
    records: &mut Records,
    name: &str,
    coming_end: Option<&RunEnd>,
) -> Result<()> {
    let failed = |error| Error::Refused(format!("the branch is pushed, but {error}"));
    let branch =
        Branch { project: context.project.dir(), name, remote: context.repo.push_address(name) };
    let (github, unmerged) = (GitHub::find(branch).map_err(failed)?, unmerged(context, name)?);
    if github.body().is_none() && unmerged.is_empty() {
        return Ok(());
    }
    let mut history = records.history().clone();
    if let Some(end) = coming_end {
        history.apply(Record::now(Event::RunEnded(end.clone())));
    }
    let work = unmerged.iter().map(|landed| (landed.task.clone(), evidence_in(landed))).collect();
    let report = Report::of_branch(&records.overview(), &history, work).markdown();
    let report = context.project.secrets().redact(&report);
    let body = with_report(github.body().unwrap_or_default(), &report);
    let address = github.write(&body).map_err(failed)?;
    records.note(None, format!("the pull request has the report: {address}"))
}

/// The body with the report between its marks, or after it if it lacks one of them.
fn with_report(body: &str, report: &str) -> String {
    let marked = body.rmatch_indices(START).find_map(|(start, _)| {
        let inside = &body[start + START.len()..];
        // A start mark with no end mark of its own must not pair with a later section's.
        let (_, after) = inside.split_once(END).filter(|(own, _)| !own.contains(START))?;
        Some((&body[..start], after))
    });
    let gap = if marked.is_none() && !body.is_empty() { "\n\n" } else { "" };
    let (before, after) = marked.unwrap_or((body, ""));
    let room = MAX_BODY.saturating_sub(before.len() + after.len()).max(LEAST_ROOM);
    // A command's output could hold a mark.
    let report = report.replace(MARK, "<!-- (loopdex)");
    format!("{before}{gap}{START}\n\n{}\n{END}{after}", head_and_tail(&report, room))
}

/// The branch's task commits whose work the default branch lacks, also after a squash merge.
fn unmerged(context: &Context, branch: &str) -> Result<Vec<LandedCommit>> {
    let Context { project, repo, .. } = context;
    let mut standing = unreverted(repo, Some(branch))?;
    for base in repo.default_tips(branch)? {
        let merged = project.backlog_at(repo, &base).unwrap_or_default();
        standing.retain(|landed| {
            let there = merged.as_ref().and_then(|backlog| backlog.task(&landed.task));
            there.is_none_or(|task| task.status != Status::Done)
                && !repo.is_ancestor(&landed.commit, &base).unwrap_or(false)
        });
    }
    Ok(standing)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_marked_part_is_ever_rewritten() {
        let first = with_report("", &format!("Old {END} output"));
        let edited = format!("Closes #4\r\n{first}\r\nThanks");
        assert_eq!(
            with_report(&edited, "New"),
            format!("Closes #4\r\n{START}\n\nNew\n{END}\r\nThanks")
        );
        for theirs in ["Mine".to_owned(), format!("{START} Mine"), format!("Mine {END}")] {
            let twice = with_report(&with_report(&theirs, "Old"), "New");
            assert_eq!(twice, format!("{theirs}\n\n{START}\n\nNew\n{END}"));
        }
        let long = with_report(&"x".repeat(50_000), &"y".repeat(50_000));
        assert!(long.len() < 61_000 && long.starts_with(&"x".repeat(50_000)));
    }
}
