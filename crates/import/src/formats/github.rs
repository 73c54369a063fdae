//! The output of `gh issue list --json`.

use loopdex_backlog::Status;
use serde_json::Value;

use crate::Result;
use crate::formats::checklist::ids_after;
use crate::found::{Found, Identity, append, fold};
use crate::markdown;
use crate::record::{Record, get, gist, ids, items};

/// What `gh issue list` gives at most, unless told otherwise.
const DEFAULT_LIMIT: usize = 30;

pub(super) fn read(records: Vec<Value>, name: &str) -> Result<Found> {
    let mut found = Found::new("GitHub issues", name);
    if records.len() == DEFAULT_LIMIT {
        found.note(format!("gh lists only {DEFAULT_LIMIT} issues unless it is given --limit"));
    }
    for value in records {
        let Some(mut record) = Record::new(value, &mut found) else { continue };
        // `id` is GitHub's internal one.
        record.take(&["id"]);
        let (body, url) = (record.text(&["body"]), record.text(&["htmlurl", "url"]));
        let number = record.text(&["number"]);
        let reason = record.text(&["statereason"]);
        let [labels, milestone, comments, blockers] =
            ["labels", "milestone", "comments", "blockedby"].map(|key| record.take(&[key]));
        let mut task = record.into_task(&mut found);
        task.id = if number.is_empty() {
            url.rsplit('/').next().unwrap_or_default().to_owned()
        } else {
            number
        };
        if task.status == Status::Done && matches!(&*fold(&reason), "notplanned" | "duplicate") {
            found.set_status(&mut task, &reason);
        }
        let lines = markdown::lines(&body);
        for line in lines.iter().filter(|line| !line.is_code_or_comment()) {
            let named = ids_after(line.text, is_issue_number);
            task.depends.extend(named.iter().map(|id| id[1..].to_owned()));
            if line.is_checkbox() {
                task.criteria.push(line.text.to_owned());
            }
        }
        task.depends.extend(ids(get(&blockers, &["nodes"]).unwrap_or(&blockers).clone()));
        // Comments in the body are left out: no reader of the issue has seen them.
        append(&mut task.description, "", &markdown::prose(&lines));
        append(&mut task.notes, "Issue", &url);
        let labels: Vec<_> = items(labels).iter().map(gist).collect();
        append(&mut task.notes, "Labels", &labels.join(", "));
        append(&mut task.notes, "Milestone", &gist(&milestone));
        for comment in items(comments).iter().filter(|comment| comment.is_object()) {
            append(&mut task.notes, "Comment", &gist(comment));
        }
        let identity =
            if url.is_empty() { Identity::TitleIn(task.id.clone()) } else { Identity::Key(url) };
        found.push(task, identity)?;
    }
    Ok(found)
}

/// `#12`.
fn is_issue_number(word: &str) -> bool {
    let digits = word.strip_prefix('#').unwrap_or_default();
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}
