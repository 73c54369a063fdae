//! A ralphex plan: a heading for each task, and checkboxes for its steps.

use loopdex_backlog::{Status, Task};
use loopdex_secrets::one_line;

use crate::commands::commands;
use crate::formats::checklist::split_boxes;
use crate::formats::state;
use crate::found::{Found, Identity, append, fold, quote};
use crate::markdown::{self, Kind, Line};
use crate::{Result, left_out};

/// The most characters of the plan's overview that are copied into each task.
const MAX_OVERVIEW: usize = 600;

pub(super) fn recognises(lines: &[Line]) -> bool {
    lines.iter().any(|line| task_heading(line).is_some())
}

/// The label and the title of `### Task 2a: title`.
pub(super) fn task_heading<'a>(line: &Line<'a>) -> Option<(&'a str, &'a str)> {
    let (name, title) = markdown::labelled(line.text).filter(|_| line.is_heading())?;
    let (word, label) = name.split_once(char::is_whitespace)?;
    let label = label.trim();
    // "Task list: loans" is an ordinary heading.
    let is_label = label.contains(|c: char| c.is_ascii_digit())
        || line.kind == Kind::Heading(3) && !matches!(&*fold(label), "list" | "breakdown");
    (is_label && matches!(&*fold(word), "task" | "iteration")).then_some((label, title))
}

/// Each heading with its lines. A task keeps the deeper headings under it.
fn sections<'a>(lines: &'a [Line<'a>]) -> impl Iterator<Item = &'a [Line<'a>]> {
    let mut rest = lines;
    std::iter::from_fn(move || {
        let first = rest.first()?;
        let depth = match (first.kind, task_heading(first)) {
            (Kind::Heading(depth), Some(_)) => depth,
            _ => u8::MAX,
        };
        let ends = |line: &Line| {
            matches!(line.kind, Kind::Heading(other) if other <= depth)
                || task_heading(line).is_some()
        };
        let length = 1 + rest[1..].iter().take_while(|line| !ends(line)).count();
        let section;
        (section, rest) = rest.split_at(length);
        Some(section)
    })
}

pub(super) fn read(lines: &[Line], name: &str) -> Result<Found> {
    let mut found = Found::new("ralphex plan", name);
    let plan = markdown::title(lines);
    let (mut context, mut verify) = (plan.clone(), Vec::new());
    let mut unread = Vec::new();
    for section in sections(lines).filter(|section| task_heading(&section[0]).is_none()) {
        let (heading, body) = (&section[0], &section[1..]);
        let title = if heading.is_heading() { fold(heading.text) } else { String::new() };
        if title.starts_with("validationcommands") {
            verify.extend(commands(body));
        } else if title == "overview" && context == plan {
            let overview = markdown::prose(body);
            context += &format!("\n{}", one_line(&overview, MAX_OVERVIEW));
            if overview.chars().count() > MAX_OVERVIEW {
                unread.extend(section);
            }
        } else {
            unread.extend(section);
            for (_, text) in split_boxes(section).0 {
                found.note(format!("left out {}, which is under no task heading", quote(&text)));
            }
        }
    }
    left_out::note_text(unread, &mut found);
    for section in sections(lines) {
        let Some((label, title)) = task_heading(&section[0]) else { continue };
        let (steps, rest) = split_boxes(&section[1..]);
        let mut task = Task {
            id: label.to_owned(),
            title: title.to_owned(),
            description: markdown::prose(rest),
            verify: verify.clone(),
            status: state::by_steps(section),
            ..Task::default()
        };
        append(&mut task.description, "", &context);
        add_steps(&mut task, steps, &mut found);
        found.push(task, Identity::TitleIn(plan.clone()))?;
    }
    Ok(found)
}

pub(super) fn add_steps(task: &mut Task, steps: Vec<(char, String)>, found: &mut Found) {
    for (mark, step) in steps {
        if mark == 'x' && task.status != Status::Done {
            append(&mut task.notes, "Done already", &step);
        }
        match mark {
            '-' => found.note_on(task, format!("left out the cancelled step {}", quote(&step))),
            _ => task.criteria.push(step),
        }
    }
}
