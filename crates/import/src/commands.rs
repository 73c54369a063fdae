//! Shell commands as Markdown documents give them.

use crate::markdown::{Kind, Line, prose};

/// What stands in backticks. A span that opens with two may hold single ones.
pub(crate) fn code_spans(text: &str) -> Vec<&str> {
    let (mut spans, mut rest) = (Vec::new(), text);
    while let Some(start) = rest.find('`') {
        let inside = rest[start..].trim_start_matches('`');
        let ticks = &rest[start..rest.len() - inside.len()];
        let Some((span, after)) = inside.split_once(ticks) else { break };
        spans.push(span.trim());
        rest = after;
    }
    spans
}

/// Commands from a list or a code block. A bullet gives what it has in backticks, or else its text.
pub(crate) fn commands(lines: &[Line]) -> Vec<String> {
    let mut commands = Vec::new();
    for run in lines.chunk_by(|a, b| a.kind == Kind::Code && b.kind == Kind::Code) {
        match run[0].kind {
            Kind::Code => commands.extend(script_commands(&prose(run))),
            Kind::Bullet | Kind::Check(_) => commands.extend(inline_commands(run[0].text)),
            Kind::Text if run[0].text.starts_with('`') => {
                commands.extend(inline_commands(run[0].text));
            }
            _ => {}
        }
    }
    commands
}

pub(crate) fn inline_commands(text: &str) -> Vec<String> {
    let spans = code_spans(text);
    let commands = if spans.is_empty() { vec![text.trim().trim_matches('`')] } else { spans };
    commands.into_iter().filter(|command| !command.is_empty()).map(str::to_owned).collect()
}

/// A command a line, unless the lines need one shell between them.
fn script_commands(script: &str) -> Vec<String> {
    const STATEFUL: [&str; 10] =
        ["cd", "export", "set", "source", ".", "if", "for", "while", "case", "pushd"];
    let lines = script.lines().map(|line| line.trim().trim_start_matches("$ "));
    let lines: Vec<_> = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let needs_next = |line: &&str| {
        let first = line.split(' ').next().unwrap_or_default();
        STATEFUL.contains(&first)
            || first.contains('=')
            || line.contains("<<")
            || line.ends_with(['\\', '|', '&', '{', '('])
            || ['"', '\''].iter().any(|quote| line.matches(*quote).count() % 2 == 1)
    };
    if lines.len() > 1 && lines.iter().any(needs_next) {
        return vec![format!("set -e\n{script}")];
    }
    lines.into_iter().map(str::to_owned).collect()
}
