//! BMAD's stories. Each is one task: its acceptance criteria are the criteria, and all its other
//! text is the description. Nothing in that text is taken for a command.

pub(crate) mod sprint;

use std::ops::Range;

use loopdex_backlog::Task;

use crate::Result;
use crate::formats::backlog_md::loose_yaml;
use crate::formats::headings::names_task;
use crate::formats::state;
use crate::found::{Document, Found, Identity, append, fold, set_title};
use crate::markdown::{self, Kind, Line};
use crate::record::Record;

pub(crate) const NAME: &str = "BMAD";

/// Sections that only BMAD's templates for a story or a quick spec have, spelt as by [`fold`].
const OWN_SECTIONS: [&str; 5] = [
    "taskssubtasks",
    "devagentrecord",
    "tasksacceptance",
    "contextfordevelopment",
    "suggestedrevieworder",
];
/// BMAD writes in the user's language. These are how the label starts.
const CRITERIA_LABELS: [&str; 6] = [
    "acceptancecriteria",
    "akzeptanzkriterien",
    "criteriosdeacept",
    "critériosdeaceit",
    "critèresdacceptation",
    "验收标准",
];
/// A longer line that starts in that way is a sentence.
const MAX_LABEL: usize = 30;

/// Whether the whole document is one story, and not a list of them.
pub(crate) fn is_story(lines: &[Line]) -> bool {
    let mut headings = lines.iter().filter(|line| line.is_heading());
    let Some(first) = headings.next() else { return false };
    if story_heading(first.text).is_some() {
        let is_task = |line: &Line| story_heading(line.text).is_some() || names_task(line);
        return !headings.any(|other| other.kind == first.kind && is_task(other));
    }
    let is_own =
        |line: &Line| line.kind == Kind::Heading(2) && OWN_SECTIONS.contains(&&*fold(line.text));
    let is_high_story = |line: &Line| {
        matches!(line.kind, Kind::Heading(1 | 2)) && story_heading(line.text).is_some()
    };
    lines.iter().any(is_own) && !headings.any(is_high_story)
}

/// Whether a section of a longer document is a story, as in a file of epics.
pub(super) fn is_story_section(section: &[Line]) -> bool {
    story_heading(section[0].text).is_some() && criteria_span(&section[1..]).is_some()
}

/// The id and the title of `Story 2.1: title`.
fn story_heading(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start_matches(|character: char| !character.is_alphanumeric());
    let (word, rest) = text.split_once(char::is_whitespace)?;
    let (id, title) = rest.trim_start().split_once([' ', '\t', ':', '：']).unwrap_or((rest, ""));
    let id = id.trim_matches(['*', '.', '#', ' ']);
    let is_id = id.contains(|character: char| character.is_ascii_digit());
    (fold(word) == "story" && is_id)
        .then(|| (id, title.trim_matches([' ', '*', '-', '–', '—', ':'])))
}

/// `lines` are the document's body, which [`is_story`] has accepted.
pub(crate) fn read(document: &Document, lines: &[Line]) -> Result<Found> {
    let mut found = Found::new(NAME, &document.name);
    let front_matter = markdown::front_matter(&document.text).0.map(loose_yaml);
    let mut record = Record::of(front_matter.unwrap_or_default());
    let status = record.text(&["status"]);
    let mut task = record.into_task(&mut found);

    let mut body = lines.to_vec();
    let first = lines.iter().position(Line::is_heading).unwrap_or_default();
    let story = story_heading(lines[first].text);
    // A quick spec has its title in the front matter, and starts with a section.
    if story.is_some() || lines[first].kind == Kind::Heading(1) {
        let heading = body.remove(first).text;
        let (id, title) = story.unwrap_or_default();
        if !id.is_empty() {
            task.id = id.to_owned();
        }
        set_title(&mut task, if title.is_empty() { heading } else { title });
    }
    read_text(&body, &mut task);
    match status.as_str() {
        "" => state::read(None, &body, &mut task, &mut found),
        word => found.set_status(&mut task, word),
    }
    found.push(task, Identity::TitleIn(markdown::title(lines)))?;
    Ok(found)
}

/// Gives the task a story's criteria and description.
pub(super) fn read_text(body: &[Line], task: &mut Task) {
    let as_text = |line: &Line<'_>| if line.kind == Kind::Comment { Kind::Text } else { line.kind };
    let mut body = Vec::from_iter(body.iter().map(|line| Line { kind: as_text(line), ..*line }));
    if let Some(span) = criteria_span(&body) {
        let first = body[span.start];
        let (label, inline) = markdown::labelled(first.text).unwrap_or((first.text, ""));
        // A remark on the label, as in `Acceptance Criteria (on a phone)`, stays in the description.
        let remark = label.contains('(').then_some(first);
        let below = body.splice(span, remark).skip(1);
        let section = Vec::from_iter([markdown::classify(inline)].into_iter().chain(below));
        task.criteria.extend(criteria(&section));
    }
    append(&mut task.description, "", &markdown::prose(&body));
}

/// The heading or label `Acceptance Criteria`, and the lines under it.
fn criteria_span(body: &[Line]) -> Option<Range<usize>> {
    let start = body.iter().position(|line| {
        let label = fold(line.text.split([':', '(']).next().unwrap_or_default());
        (line.is_heading() || line.kind == Kind::Text)
            && label.len() < MAX_LABEL
            && CRITERIA_LABELS.iter().any(|name| label.starts_with(name))
    })?;
    let is_next_label = |line: &Line| {
        let label = markdown::labelled(line.text).filter(|_| line.raw.starts_with("**"));
        label.is_some_and(|(label, _)| !is_clause(label) && !label.starts_with("AC"))
    };
    let ends = |line: &&Line| match (body[start].kind, line.kind) {
        (Kind::Heading(own), Kind::Heading(other)) => other <= own,
        (Kind::Heading(_), _) => false,
        _ => line.is_heading() || line.kind == Kind::Text && is_next_label(line),
    };
    Some(start..start + 1 + body[start + 1..].iter().take_while(|line| !ends(line)).count())
}

fn first_word(text: &str) -> String {
    fold(text.split_whitespace().next().unwrap_or_default())
}

fn is_clause(text: &str) -> bool {
    matches!(&*first_word(text), "given" | "when" | "then" | "and" | "but")
}

/// One criterion for each heading. Without headings, one for each outermost item or paragraph.
fn criteria(section: &[Line]) -> Vec<String> {
    let has_headings = section.iter().any(Line::is_heading);
    let starts_criterion = |before: &Line, line: &Line| match line.kind {
        _ if has_headings => line.is_heading(),
        _ if line.indent > 1 || is_clause(line.text) && first_word(line.text) != "given" => false,
        Kind::Text => before.kind == Kind::Blank,
        _ => line.is_item(),
    };
    let parts = section.chunk_by(|before, line| !starts_criterion(before, line));
    let texts = parts.map(|part| {
        let below = markdown::prose(&part[1..]);
        format!("{}\n{below}", part[0].text).trim().trim_end_matches("\n---").trim().to_owned()
    });
    texts.filter(|text| text.contains(char::is_alphanumeric)).collect()
}
