//! What the columns of Jira, Linear and hand-made sheets mean.

use super::languages::{INWARD, OUTWARD, in_english};
use crate::found::fold;

/// Where several columns could serve, the one with the lowest number does.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Column {
    Title(u8),
    Id(u8),
    /// Jira's number for an issue, by which its children name it.
    Number,
    Parent,
    BlockedBy,
    Blocks,
    /// Linear's date for it, or a sheet's yes or no.
    Completed,
    Cancelled,
    Resolution,
    StatusCategory,
    /// One that every task format has, by its usual key.
    Usual(&'static str),
    /// About the tracker, and not the work.
    Bookkeeping,
    Other(String),
}

/// How the names of such columns start.
const BOOKKEEPING: [&str; 30] = [
    "project",
    "assignee",
    "reporter",
    "creator",
    "watchers",
    "votes",
    "created",
    "updated",
    "lastviewed",
    "resolved",
    "started",
    "triaged",
    "archived",
    "cycle",
    "sprint",
    "team",
    "rank",
    "uuid",
    "logwork",
    "timespent",
    "timeinstatus",
    "workratio",
    "originalestimate",
    "remainingestimate",
    "σ",
    "statuscategorychanged",
    "parentsummary",
    "issuecolor",
    "development",
    "slastatus",
];

pub(super) fn column(heading: &str) -> Column {
    let (label, name) = heading
        .strip_suffix([')', '）'])
        .and_then(|rest| rest.split_once(['(', '（']))
        .unwrap_or_default();
    let says = |words: [&str; 5]| words.iter().any(|word| fold(label).contains(word));
    match &*fold(name) {
        "blocks" if says(INWARD) => Column::BlockedBy,
        "blocks" if says(OUTWARD) => Column::Blocks,
        _ if fold(in_english(label)) != "customfield" => by_name(heading),
        // Jira's own columns say what an issue is called, and how it stands.
        _ => match by_name(name) {
            Column::Title(_) | Column::Id(_) | Column::Usual("status" | "priority") => {
                Column::Other(name.to_owned())
            }
            kind => kind,
        },
    }
}

/// Whether a cell with this text is a heading and no value. `Task` and `Done` can be both.
pub(super) fn is_plainly_heading(cell: &str) -> bool {
    use Column::{Bookkeeping, Cancelled, Completed, Other};
    !matches!(column(cell), Bookkeeping | Cancelled | Completed | Other(_))
        && fold(in_english(cell)) != "task"
}

fn by_name(name: &str) -> Column {
    match &*fold(in_english(name)) {
        "title" => Column::Title(0),
        "summary" => Column::Title(1),
        "task" | "taskname" | "tasktitle" => Column::Title(2),
        "name" => Column::Title(3),
        "issuekey" | "workitemkey" | "key" | "identifier" => Column::Id(0),
        "id" | "taskid" | "storyid" => Column::Id(1),
        "issueid" | "workitemid" => Column::Number,
        "parent" | "parentid" | "parentkey" | "parentissue" | "epiclink" => Column::Parent,
        "blockedby" | "dependson" | "depends" | "dependencies" => Column::BlockedBy,
        "blocks" | "blocking" => Column::Blocks,
        "completed" | "done" => Column::Completed,
        "canceled" | "cancelled" => Column::Cancelled,
        "resolution" => Column::Resolution,
        "statuscategory" => Column::StatusCategory,
        "description" | "details" => Column::Usual("description"),
        "acceptancecriteria" | "criteria" => Column::Usual("criteria"),
        "status" | "state" => Column::Usual("status"),
        "priority" => Column::Usual("priority"),
        "verify" => Column::Usual("verify"),
        "notes" => Column::Usual("notes"),
        other if BOOKKEEPING.iter().any(|start| other.starts_with(start)) => Column::Bookkeeping,
        "" => Column::Other("Unnamed column".to_owned()),
        _ => Column::Other(name.to_owned()),
    }
}
