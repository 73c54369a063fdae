//! Tasks that are made from a person's words: a `--goal`, and a follow-up to a done task.

use loopdex_backlog::{Kind, Task};
use loopdex_secrets::one_line;

const LONGEST_TITLE: usize = 72;

/// The first line is its title, and all of the text its description if there is more.
pub(crate) fn from_text(text: &str) -> Task {
    let text = text.trim();
    let title = one_line(text.lines().next().unwrap_or(text), LONGEST_TITLE);
    let description = if title == text { String::new() } else { text.into() };
    Task { title, description, ..Task::default() }
}

/// It has the done task's limits and is judged in the same way. It has no id yet.
pub(crate) fn follow_up(done: &Task, text: &str) -> Task {
    let Task { id, files, protect, verify, agent, model, timeout, auto_approved, .. } =
        done.clone();
    Task {
        depends: vec![id.clone()],
        revises: Some(id),
        files,
        protect,
        verify,
        agent,
        model,
        timeout,
        // A path that a run added to the scope must not come to count as named by the user.
        auto_approved,
        // What is asked of a refactor afterwards may well change behaviour.
        kind: done.kind.filter(|kind| *kind == Kind::Chore),
        ..from_text(text)
    }
}
