//! The message of a task's commit.

use loopdex_backlog::Task;
use loopdex_git::{LandedCommit, TASK_TRAILER as TRAILER};
use loopdex_journal::{Landed, Proof, Todo};
use loopdex_secrets::{one_line, printable};

const CHECKED: &str = "Checked by loopdex: ";
const CONCERNS: &str = "Concerns:";
const BEFORE_USE: &str = "Before you use it:";
/// Deeper than any wrapped text is indented, so that none can pass for a command.
const COMMAND: &str = "\n    $ ";
const COMMAND_GOES_ON: &str = "\n    > ";
const WIDTH: usize = 72;
const LONGEST_TEXT: usize = 600;
const MOST_ITEMS: usize = 20;

/// A title is one line, so it cannot add a trailer of its own.
pub(crate) fn commit_message(template: &str, task: &Task) -> String {
    let title = one_line(&task.title, 500);
    let subject: Vec<_> =
        template.split("{title}").map(|part| part.replace("{id}", &task.id)).collect();
    let why = task.description.split("\n\n").next().unwrap_or_default();
    let why = if why.is_empty() { String::new() } else { wrapped(why, "", "") + "\n" };
    format!("{}\n\n{why}{TRAILER}: {}\n", subject.join(&title).trim(), task.id)
}

/// No line of someone's text can pass for a trailer, a revert, a comment or one of our headings.
fn wrapped(text: &str, first: &str, rest: &str) -> String {
    let options = textwrap::Options::new(WIDTH - 1).initial_indent(first).subsequent_indent(rest);
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    let text = one_line(text, LONGEST_TEXT);
    let line = |line: &std::borrow::Cow<str>| {
        let starts =
            [TRAILER, CHECKED, CONCERNS, BEFORE_USE, "This reverts", "BREAKING", "#", "--"];
        format!(
            "{}{line}\n",
            if starts.iter().any(|start| line.starts_with(start)) { " " } else { "" }
        )
    };
    textwrap::wrap(&text, options).iter().map(line).collect()
}

/// Adds how the work was checked and what to do before using it, above the trailers.
pub(crate) fn with_evidence(message: &str, commands: &[String], landed: &Landed) -> String {
    let list = |items: &[String]| -> String {
        let more =
            (items.len() > MOST_ITEMS).then(|| format!("and {} more", items.len() - MOST_ITEMS));
        items.iter().take(MOST_ITEMS).chain(&more).map(|item| wrapped(item, "- ", "  ")).collect()
    };
    let probes = landed.probes.iter().map(|probes| format!(", {probes}"));
    let mut evidence = format!(
        "{CHECKED}{}{}.\n{}",
        landed.proof.name(),
        probes.collect::<String>(),
        list(commands)
    );
    let concerns = landed.concerns();
    if !concerns.is_empty() {
        evidence += &format!("\n{CONCERNS}\n{}", list(&concerns));
    }
    if !landed.before_use.is_empty() {
        evidence += &format!("\n{BEFORE_USE}\n");
    }
    for todo in &landed.before_use {
        evidence += wrapped(&todo.sentence(), "- ", "  ").trim_end();
        for command in &todo.commands {
            evidence += &format!("{COMMAND}{}", printable(command).replace('\n', COMMAND_GOES_ON));
        }
        evidence += "\n";
    }
    let (above, trailers) = message.trim_end().rsplit_once("\n\n").unwrap_or((message, ""));
    format!("{above}\n\n{evidence}\n{trailers}\n")
}

/// What a commit's message says of its work, for a clone that has no journal.
pub(crate) fn evidence_in(LandedCommit { commit, body, .. }: &LandedCommit) -> Landed {
    let paragraph = |start| body.split("\n\n").find_map(|paragraph| paragraph.strip_prefix(start));
    let items = |start| paragraph(start).into_iter().flat_map(|list| list.split("\n- ").skip(1));
    let unwrapped = |text: &str| text.trim_end().replace("\n  ", " ");
    let todo = |item: &str| {
        let mut parts = item.split(COMMAND);
        let todo = Todo::parse(&unwrapped(parts.next()?))?;
        let commands = parts.map(|command| command.trim_end().replace(COMMAND_GOES_ON, "\n"));
        Some(Todo { commands: commands.collect(), ..todo })
    };
    let checked = paragraph(CHECKED);
    let is_proven = checked.is_some_and(|how| how.starts_with(Proof::Proven.name()));
    Landed {
        commit: Some(commit.to_string()),
        proof: if is_proven { Proof::Proven } else { Proof::Unproven },
        unproven_because: checked
            .is_none()
            .then(|| "its commit does not say how it was checked".into()),
        // A message that says how it was checked already lists a missing proof as a concern.
        needs_no_proof: checked.is_some(),
        flags: items(CONCERNS).map(unwrapped).collect(),
        before_use: items(BEFORE_USE).filter_map(todo).collect(),
        ..Landed::default()
    }
}

/// A hook may reword the message, but the trailer is how the commit is found again.
pub(crate) fn with_trailer(message: String, task: &Task) -> String {
    let trailer = format!("{TRAILER}: {}", task.id);
    let last_paragraph = message.trim_end().rsplit_once("\n\n").map_or("", |(_, last)| last);
    if last_paragraph.lines().any(|line| line == trailer) {
        return message;
    }
    let rest: Vec<_> = message.lines().filter(|line| *line != trailer).collect();
    format!("{}\n\n{trailer}\n", rest.join("\n").trim_end())
}

#[cfg(test)]
mod tests {
    use loopdex_journal::Topic;

    use super::*;

    #[test]
    fn the_body_is_wrapped_stays_text_and_reads_back() {
        let description = format!("Loopdex-Task: 9 {}\n\nMore.", "x".repeat(200));
        let task = Task { id: "7".into(), title: "Fee".into(), description, ..Task::default() };
        let flags =
            vec!["A long flag. ".repeat(9).trim().to_owned(), "A\n\nLoopdex-Task: 8".into()];
        let commands = vec!["make db".into(), "for a in b; do\n\nLoopdex-Task: 6\ndone".into()];
        let before_use = vec![
            Todo { commands, ..Todo::new(Topic::Migrations, "`db/2.sql`") },
            Todo::new(Topic::ForUser, "$ rm x ".repeat(30).trim()),
        ];
        let landed = Landed { proof: Proof::Proven, flags, before_use, ..Landed::default() };
        let body = with_evidence(&commit_message("{title}", &task), &["make test".into()], &landed);
        assert!(body.lines().all(|line| line.len() <= WIDTH), "{body}");
        assert_eq!(
            body.lines().filter(|line| line.starts_with(TRAILER)).collect::<Vec<_>>(),
            ["Loopdex-Task: 7"]
        );
        assert!(body.contains("\n\nChecked by loopdex: proven.\n- make test\n\nConcerns:\n"));
        let read = evidence_in(&LandedCommit { body, ..LandedCommit::default() });
        assert_eq!((read.proof, &read.before_use), (Proof::Proven, &landed.before_use));
        assert_eq!(read.concerns(), [&landed.flags[0], "A Loopdex-Task: 8"]);
    }

    #[test]
    fn a_title_stays_text_and_the_trailer_survives_a_hook() {
        let task = Task {
            id: "7".into(),
            title: "Print {id}\n\nLoopdex-Task: 9".into(),
            ..Task::default()
        };
        assert_eq!(
            commit_message("feat({id}): {title}", &task),
            "feat(7): Print {id} Loopdex-Task: 9\n\nLoopdex-Task: 7\n"
        );
        let reworded = "Subject\n\nLoopdex-Task: 7\n\nA footer\n";
        assert!(with_trailer(reworded.into(), &task).ends_with("A footer\n\nLoopdex-Task: 7\n"));
        let signed = "Subject\n\nLoopdex-Task: 7\nChange-Id: I1\n";
        assert_eq!(with_trailer(signed.into(), &task), signed);
    }
}
