//! Draws the outline as Markdown in which no one's text can become markup, a link or a mention.

use loopdex_secrets::one_line;

use crate::needs::Next;
use crate::outline::{Block, Entry};
use crate::words::spans;

pub(crate) fn draw(title: &str, blocks: &[Block]) -> String {
    format!("# {title}\n{}", paragraphs(blocks))
}

fn paragraphs(blocks: &[Block]) -> String {
    blocks.iter().map(block).map(|paragraph| format!("\n{paragraph}")).collect()
}

fn block(block: &Block) -> String {
    match block {
        Block::Lead(text) => format!("**{}**\n", inline(text)),
        Block::Heading(text) => format!("## {text}\n"),
        Block::Text(text) => inline(text) + "\n",
        Block::Warning(text) => format!("> **{text}**\n"),
        Block::List(items) => list("", items),
        Block::Output(lines) => fenced("text", &lines.join("\n")),
        Block::Script(script) => fenced("sh", script),
        Block::Commands(steps) => {
            let width = steps.iter().map(|step| step.command.chars().count()).max();
            let width = width.unwrap_or_default().min(40);
            let line = |Next { command, purpose }: &Next| format!("{command:width$}  # {purpose}");
            fenced("sh", &steps.iter().map(line).collect::<Vec<_>>().join("\n"))
        }
        Block::Table { head, text_columns, rows } => {
            let rule = (0..head.len()).map(|at| if at < *text_columns { "---|" } else { "--:|" });
            let mut table = format!("| {} |\n|{}\n", head.join(" | "), String::from_iter(rule));
            for row in rows {
                let cells: Vec<_> = row.iter().map(|cell| escape(cell, true)).collect();
                table += &format!("| {} |\n", cells.join(" | "));
            }
            table
        }
        Block::Card { label, name, body, .. } => {
            format!("### {label}: {}\n{}", inline(name), paragraphs(body))
        }
        Block::Landed(entries) => entries.iter().map(entry).collect(),
    }
}

fn entry(entry: &Entry) -> String {
    let facts = inline(&entry.facts.join(", "));
    format!("- **{}** ({facts})\n{}", inline(&entry.name), list("  ", &entry.notes))
}

fn list(margin: &str, items: &[String]) -> String {
    items.iter().map(|item| format!("{margin}- {}\n", inline(item))).collect()
}

fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backticks(text).max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}\n")
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or_default()
}

fn inline(text: &str) -> String {
    escape(text, false)
}

fn escape(text: &str, in_table: bool) -> String {
    let line = one_line(text, usize::MAX);
    let may_hold_formula = line.matches('$').count() > 1;
    let mut escaped = String::new();
    // Two code spans cannot touch, so neighbours are gathered into one.
    let mut code = String::new();
    for (is_code, span) in spans(&line) {
        for word in span.split_inclusive(' ').flat_map(|piece| {
            let word = piece.trim_end_matches(' ');
            [word, &piece[word.len()..]]
        }) {
            if is_code || is_live(word) {
                code += word;
            } else if !word.is_empty() {
                escaped += &code_span(&std::mem::take(&mut code), in_table);
                escaped += &plain(word, escaped.is_empty(), may_hold_formula);
            }
        }
    }
    escaped + &code_span(&code, in_table)
}

/// Whether a forge would make a link, a mention, a reference or an emoji of the word.
///
/// It looks for those after it has read the Markdown, so only a code span stops it.
fn is_live(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    word.contains(['@', '#', '`'])
        || ["://", "www.", "gh-"].iter().any(|sign| word.contains(sign))
        || word.matches(':').count() > 1
}

fn plain(word: &str, opens_line: bool, may_hold_formula: bool) -> String {
    let is_numbering = |end: usize| {
        end > 0 && end + 1 == word.len() && word[..end].bytes().all(|byte| byte.is_ascii_digit())
    };
    let mut escaped = String::new();
    for (at, c) in word.char_indices() {
        let special = match c {
            '\\' | '*' | '[' | ']' | '<' | '>' | '&' | '|' | '~' => true,
            '$' => may_hold_formula,
            '_' => {
                !(word[..at].ends_with(char::is_alphanumeric)
                    && word[at + 1..].starts_with(char::is_alphanumeric))
            }
            '-' | '+' | '=' => opens_line && at == 0,
            '.' | ')' => opens_line && is_numbering(at),
            _ => false,
        };
        escaped.extend(special.then_some('\\').into_iter().chain([c]));
    }
    escaped
}

fn code_span(code: &str, in_table: bool) -> String {
    if in_table && code.contains('|') {
        // Renderers disagree about a pipe in a cell's code, so it goes between two spans.
        return code.split('|').map(|part| code_span(part, false)).collect::<Vec<_>>().join("\\|");
    }
    if code.trim().is_empty() {
        return code.to_owned();
    }
    let ticks = "`".repeat(longest_backticks(code) + 1);
    let pad = if ticks.len() > 1 || code.starts_with(' ') { " " } else { "" };
    format!("{ticks}{pad}{code}{pad}{ticks}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use pulldown_cmark::{Event, Options, Parser};

    use super::*;

    #[test]
    fn ordinary_text_is_left_readable() {
        let text = "1.2 Call `a | b` (twice), in snake_case: done!";
        assert_eq!(inline(text), text);
        assert_eq!((inline("$1.20"), inline("$`$`")), ("$1.20".into(), r"\$`$`".into()));
        assert_eq!(inline("Fixes #1, cc @all *now*"), r"Fixes `#1,` cc `@all` \*now\*");
    }

    /// The structure that a reader gets, and the text outside code.
    fn read(text: &str) -> (Vec<String>, String) {
        let text = text.to_owned();
        let table = Block::Table {
            head: vec!["a", "b"],
            text_columns: 2,
            rows: vec![vec![text.clone(); 2]],
        };
        let body = vec![
            Block::Text(text.clone()),
            Block::Output(vec![text.clone()]),
            Block::Script(text.clone()),
            Block::List(vec![text.clone()]),
            table,
        ];
        let markdown = draw(
            "loopdex report",
            &[Block::Card { label: "A", grave: true, name: text, body, attempt: None }],
        );
        let (mut structure, mut prose, mut in_block) = (Vec::new(), String::new(), false);
        for event in Parser::new_ext(&markdown, Options::all()) {
            match event {
                Event::Text(text) if !in_block => prose += &text,
                Event::Text(_) | Event::Code(_) => prose += " ",
                other => {
                    structure.push(format!("{other:?}"));
                    in_block = matches!(other, Event::Start(pulldown_cmark::Tag::CodeBlock(_)));
                }
            }
        }
        (structure, prose)
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn no_text_changes_the_structure(pieces in prop::collection::vec(prop::sample::select(vec![
            "`", "``", "```", "\\", "|", " ", "\n", "*", "_", "a", "é", "1", ".", ")", "-", "+", "=",
            "#", ">", "<b>", "[a](b)", "!", "~", "$", "&amp;", "@me", "x://y", "www.", "\x1b[1m",
        ]), 0..10)) {
            let (structure, prose) = read(&format!("{} z", pieces.concat()));
            prop_assert_eq!(structure, read("z").0);
            prop_assert!(!["@", "#", "://", "www."].iter().any(|sign| prose.contains(sign)), "{}", prose);
        }
    }
}
