//! Names what a Markdown file holds besides its tasks, so that nothing is dropped in silence.

use crate::formats::headings;
use crate::found::{Found, quote};
use crate::markdown::{self, Kind, Line};

/// This many quoted names fit in one note.
const NAMES_IN_A_NOTE: usize = 5;

/// Names each checkbox and task's heading that is only shown, or commented out.
pub(crate) fn note_hidden_tasks(lines: &[Line], found: &mut Found) {
    for hidden in lines.iter().filter(|line| line.is_code_or_comment()) {
        let line =
            markdown::classify(hidden.raw.trim_start().trim_start_matches("<!--").trim_start());
        // In code, a single `#` starts a comment.
        let is_heading = matches!(line.kind, Kind::Heading(2..)) && headings::names_task(&line);
        if line.is_checkbox() || is_heading {
            let name = quote(line.text);
            found.note(format!("{name} is in a code block or comment, so it is no task"));
        }
    }
}

/// Names the sections that these lines are in. Text above every heading is named by its start.
pub(crate) fn note_text<'a>(unread: impl IntoIterator<Item = &'a Line<'a>>, found: &mut Found) {
    let (mut names, mut heading, mut is_named) = (Vec::new(), None, false);
    for line in unread {
        match line.kind {
            Kind::Heading(_) => (heading, is_named) = (Some(line.text), false),
            Kind::Text | Kind::Bullet | Kind::Code
                if !is_named && line.text.contains(char::is_alphanumeric) =>
            {
                names.push(quote(heading.unwrap_or(line.text)));
                is_named = true;
            }
            _ => {}
        }
    }
    note_all("left out text that belongs to no task, at", &names, found);
}

/// Lists the names after `start`, in as many notes as they need.
pub(crate) fn note_all(start: &str, names: &[String], found: &mut Found) {
    for some in names.chunks(NAMES_IN_A_NOTE) {
        found.note(format!("{start} {}", some.join(", ")));
    }
}
