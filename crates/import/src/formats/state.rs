//! The state of a task that is a section of Markdown.

use loopdex_backlog::{Status, Task};

use crate::found::{Found, fold};
use crate::markdown::{self, Kind, Line};

/// Sets the state that the heading's mark gives, or else the body's status, or else its boxes.
pub(super) fn read(mark: Option<char>, body: &[Line], task: &mut Task, found: &mut Found) {
    match (mark, stated(body)) {
        (Some(mark), _) => markdown::apply_mark(mark, task, found),
        (None, Some(word)) => found.set_status(task, word),
        (None, None) => task.status = by_steps(body),
    }
    if task.status == Status::Done && body.iter().any(|line| line.kind == Kind::Check(' ')) {
        found.note_on(task, "is done, though a box under it is not ticked");
    }
}

/// Done when every step that was not cancelled is.
pub(super) fn by_steps(body: &[Line]) -> Status {
    let mut steps = body.iter().filter(|line| line.is_checkbox());
    let is_done = body.iter().any(|line| line.kind == Kind::Check('x'))
        && steps.all(|step| matches!(step.kind, Kind::Check('x' | '-')));
    if is_done { Status::Done } else { Status::Pending }
}

/// From a `Status:` line above the body's headings, or from its `Status` section. A deeper section
/// of that name is about something else, such as a review.
fn stated<'a>(body: &[Line<'a>]) -> Option<&'a str> {
    let labelled = |line: &Line<'a>| {
        let (label, word) = markdown::labelled(line.text)?;
        (fold(label) == "status" && !word.is_empty() && !line.is_code_or_comment()).then_some(word)
    };
    let mut sections = body.chunk_by(|_, next| !next.is_heading());
    let top = body.iter().find(|line| line.is_heading()).map(|line| line.kind);
    sections.find_map(|section| match section[0].kind {
        Kind::Heading(_) if Some(section[0].kind) != top => None,
        Kind::Heading(_) if fold(section[0].text) == "status" => {
            // A list of states has a box for each, and the last that is ticked counts.
            let ticked = section.iter().rfind(|line| line.kind == Kind::Check('x'));
            let is_written = |line: &&Line| matches!(line.kind, Kind::Text | Kind::Bullet);
            let line = ticked.or(section.iter().find(is_written))?;
            Some(labelled(line).unwrap_or(line.text))
        }
        Kind::Heading(_) => labelled(&section[0]),
        _ => section.iter().filter(|line| !line.is_checkbox()).find_map(labelled),
    })
}
