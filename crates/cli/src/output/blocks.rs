//! Paragraphs, findings, diffs and tasks as lines.

use console::measure_text_width;
use loopdex_backlog::{Diagnostic, Planning, Status, Task, format_duration};

use super::{Line, Tone, clean, revealed, status_tone, width};

/// Where the values of [`field`] start.
const VALUE_COLUMN: usize = 14;

/// Breaks text at spaces. A longer word stays whole, so that a path can be copied.
pub(crate) fn wrap(tone: Tone, text: &str, columns: usize) -> Vec<Line> {
    let mut rows = Vec::new();
    for paragraph in clean(text).lines() {
        let (mut row, mut used) = (String::new(), 0);
        for word in paragraph.split_inclusive(' ') {
            if used + measure_text_width(word.trim_end()) > columns && !row.trim().is_empty() {
                rows.push(std::mem::take(&mut row));
                used = 0;
            }
            row += word;
            used += measure_text_width(word);
        }
        rows.push(row);
    }
    rows.iter().map(|row| Line::new().add(tone, row.trim_end())).collect()
}

/// A label with its values in a column beside it, or nothing if there are none.
pub(crate) fn field(label: &str, tone: Tone, values: &[impl AsRef<str>]) -> Vec<Line> {
    let rows = values.iter().flat_map(|value| match tone {
        // Commands, which a break would change.
        Tone::Accent => Line::each(tone, value.as_ref()),
        _ => wrap(tone, value.as_ref(), width().saturating_sub(VALUE_COLUMN)),
    });
    beside(Line::new().dim(label).indent(2), VALUE_COLUMN, rows)
}

/// Rows that start at this column, with a label to the left of the first.
pub(crate) fn beside(
    label: Line,
    column: usize,
    rows: impl IntoIterator<Item = Line>,
) -> Vec<Line> {
    let labels = std::iter::once(label).chain(std::iter::repeat(Line::new()));
    labels.zip(rows).map(|(label, row)| label.pad(column).join(row)).collect()
}

/// An empty line, a title and its body, or nothing if there is no body.
pub(crate) fn section(title: &str, body: Vec<Line>) -> Vec<Line> {
    if body.is_empty() { body } else { [vec![Line::new(), Line::new().bold(title)], body].concat() }
}

/// Findings, each followed by an empty line.
pub(crate) fn diagnostics(findings: &[Diagnostic]) -> Vec<Line> {
    let lines = |finding: &Diagnostic| {
        let severity = if finding.is_error() { Tone::Bad } else { Tone::Warn };
        let mut first = true;
        Line::each_by(&format!("{finding}\n\n"), move |line| match line.trim_start() {
            _ if std::mem::take(&mut first) => severity,
            line if line.starts_with('|') && line.ends_with('^') => severity,
            line if line.starts_with("= hint") => Tone::Accent,
            line if line.starts_with(['|', '-']) => Tone::Dim,
            _ => Tone::Plain,
        })
    };
    findings.iter().flat_map(lines).collect()
}

pub(crate) fn diff(patch: &str) -> Vec<Line> {
    Line::each_by(&revealed(patch), |line| match line.as_bytes() {
        [b'd', b'i', b'f', b'f', ..] | [b'+', b'+', b'+', b' ', ..] => Tone::Bold,
        [b'-', b'-', b'-', b' ', ..] => Tone::Bold,
        [b'@', ..] => Tone::Accent,
        [b'+', ..] => Tone::Good,
        [b'-', ..] => Tone::Bad,
        _ => Tone::Plain,
    })
}

/// Everything that a task says, with nothing cut.
pub(crate) fn task_card(task: &Task, status: Status) -> Vec<Line> {
    let heading = Line::new().bold(revealed(&format!("{}  {}  ", task.id, task.title)));
    let mut card = vec![heading.add(status_tone(status), status.name())];
    let bullets = |mark, items: &[String]| -> Vec<String> {
        items.iter().map(|item| format!("{mark} {item}")).collect()
    };
    let options = [
        task.priority.map(|priority| format!("priority {priority}")),
        task.agent.as_ref().map(|agent| format!("agent {agent}")),
        task.model.as_ref().map(|model| format!("model {model}")),
        task.timeout.map(|timeout| format!("timeout {}", format_duration(timeout))),
        task.own_planning().map(|planning| match planning {
            Planning::Always => "always planned".to_owned(),
            Planning::Never => "no plan".to_owned(),
            Planning::Auto => "plan auto".to_owned(),
        }),
        (!task.checks).then(|| "may leave the checks red".to_owned()),
    ];
    let files =
        if task.files.is_empty() { "the whole project".into() } else { task.files.join(", ") };
    for (label, tone, text) in [
        ("description", Tone::Plain, task.description.clone()),
        ("files", Tone::Plain, files),
        ("protect", Tone::Plain, task.protect.join(", ")),
        ("depends", Tone::Plain, task.depends.join(", ")),
        ("supersedes", Tone::Plain, task.supersedes.join(", ")),
        ("revises", Tone::Plain, task.revises.clone().unwrap_or_default()),
        ("criteria", Tone::Plain, bullets('-', &task.criteria).join("\n")),
        ("options", Tone::Plain, options.into_iter().flatten().collect::<Vec<_>>().join(", ")),
        ("notes", Tone::Plain, task.notes.clone()),
        ("verify", Tone::Accent, bullets('$', &task.verify).join("\n")),
    ] {
        card.extend(field(label, tone, &[revealed(&text)]));
    }
    card
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_keeps_indentation_and_long_words() {
        let rows = wrap(Tone::Plain, "one two three\n  a/very/long/path x", 8);
        let rows: Vec<_> = rows.iter().map(|row| row.render(false)).collect();
        assert_eq!(rows, ["one two", "three", "  a/very/long/path", "x"]);
    }
}
