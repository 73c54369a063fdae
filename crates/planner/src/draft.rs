//! Finds the backlog in its author's reply.

use loopdex_agent::Prompt;
use loopdex_backlog::Backlog;
use loopdex_backlog::yaml::Source;

/// What messages about the draft call it.
const NAME: &str = "draft.yaml";

/// The backlog in a reply, bare or fenced, not yet linted. It has no tasks if nothing is missing.
///
/// The error is written for the author to read.
pub fn read_backlog(reply: &str, prompt: &str) -> Result<Backlog, String> {
    if Prompt::is_echo(reply, prompt) {
        return Err("the reply repeats the prompt".to_owned());
    }
    let lines: Vec<&str> = reply.trim_start_matches('\u{feff}').lines().collect();
    let mut lead_in = lines.iter().take_while(|line| !opens_tasks(line));
    let is_fenced = lead_in.any(|line| fence(line).is_some());
    let text = if is_fenced { fenced(&lines)? } else { bare(&lines) };
    let text = text.ok_or("the reply holds no backlog: give one YAML block with a `tasks` list")?;
    let backlog = Backlog::parse(NAME, text.as_bytes()).map_err(|problems| problems.to_string())?;
    // A draft that could not be read must not look like "nothing is missing".
    let root = Source::new(NAME, text).parse().map_err(|problems| problems.to_string())?;
    let listed = root.get("tasks").ok_or("the backlog has no `tasks` key at its top")?;
    if backlog.tasks().is_empty() && !listed.as_list().is_some_and(<[_]>::is_empty) {
        return Err("`tasks` must be a list of maps, or `[]` if nothing is missing".to_owned());
    }
    Ok(backlog)
}

fn opens_tasks(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("tasks:") || (line.starts_with(['{', '"']) && line.contains("\"tasks\""))
}

/// The indentation and the run of backticks or tildes, if the line is a code fence.
fn fence(line: &str) -> Option<(usize, &str)> {
    let text = line.trim_start_matches(' ');
    let mark = text.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let run = &text[..text.len() - text.trim_start_matches(mark).len()];
    (run.len() >= 3).then_some((line.len() - text.len(), run))
}

/// The one code block that holds tasks.
fn fenced(mut lines: &[&str]) -> Result<Option<String>, String> {
    let mut found = None;
    while let [line, rest @ ..] = lines {
        lines = rest;
        let Some((indent, run)) = fence(line) else { continue };
        // A deeper fence is part of a task's description.
        let closes = |line: &&str| {
            fence(line).is_some_and(|(depth, marks)| depth <= indent && marks.starts_with(run))
        };
        let end = rest.iter().position(closes).ok_or("the reply ends inside a code block")?;
        let block = &rest[..end];
        lines = &rest[end + 1..];
        if block.iter().any(|line| opens_tasks(line)) {
            let margin = " ".repeat(indent);
            let text: String = block
                .iter()
                .flat_map(|line| [line.strip_prefix(&margin).unwrap_or(line), "\n"])
                .collect();
            if found.as_ref().is_some_and(|earlier| *earlier != text) {
                return Err("the reply holds several backlogs: give one, whole".to_owned());
            }
            found = Some(text);
        }
    }
    Ok(found)
}

/// The backlog without the sentences before and after it.
fn bare(lines: &[&str]) -> Option<String> {
    lines.iter().find(|line| opens_tasks(line))?;
    let opens =
        |line: &&str| opens_tasks(line) || line.starts_with("version:") || line.trim() == "{";
    let is_prose = |line: &&str| line.is_empty() || line.starts_with(char::is_uppercase);
    let lines = &lines[lines.iter().position(opens)?..];
    let end = lines.iter().rposition(|line| !is_prose(line))?;
    Some(lines[..=end].join("\n") + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    const DRAFT: &str =
        "tasks:\n  - id: 1.10\n    title: A\n    description: |\n      ```\n      x\n      ```\n";

    #[test]
    fn every_wrapping_gives_the_same_tasks() {
        let json = r#"{"tasks": [{"id": "1.10", "title": "A", "description": "```\nx\n```"}]}"#;
        let expected = Backlog::parse(NAME, DRAFT.as_bytes()).unwrap();
        assert_eq!(expected.tasks()[0].description, "```\nx\n```");
        for reply in [
            DRAFT.to_owned(),
            format!("Here it is:\n\nversion: 1\n{DRAFT}\nThat is all: enjoy.\n"),
            format!("I ran\n```sh\nls\n```\n```yaml\n{DRAFT}```\n- a note").replace('\n', "\r\n"),
            format!("1. Draft\n{}", format!("\n~~~\n{DRAFT}~~~").replace('\n', "\n   ")),
            json.to_owned(),
            format!("```json\n{json}\n```"),
        ] {
            assert_eq!(read_backlog(&reply, "").unwrap().tasks(), expected.tasks(), "{reply}");
        }
    }

    #[test]
    fn only_an_empty_list_means_that_nothing_is_missing() {
        assert!(read_backlog("All done.\ntasks: []", "").unwrap().tasks().is_empty());
        for (reply, why) in [
            ("", "no backlog"),
            ("I could not read the files.", "no backlog"),
            ("tasks: to follow", "must be a list"),
            ("tasks:", "must be a list"),
            ("```\nplan:\n  tasks: []\n```", "no `tasks` key"),
            ("tasks: [a", NAME),
            (&format!("```yaml\n{DRAFT}"), "ends inside"),
            (&format!("```\n{DRAFT}```\n```\ntasks: []\n```"), "several"),
        ] {
            let error = read_backlog(reply, "").err().unwrap();
            assert!(error.contains(why), "{reply}: {error}");
        }
    }
}
