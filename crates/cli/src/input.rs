//! Answers from the user: single keys on a terminal, lines from a pipe.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::bail;
use console::{Key, Term};
use loopdex_process::Cancel;

use crate::output::{Line, Stream};

/// Whether a person can see a question and answer it.
pub(crate) fn attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// One line, or none at the end of the input.
pub(crate) fn line(prompt: &str) -> Option<String> {
    if attended() {
        Stream::Err.prompt(&Line::new().bold(prompt).plain(" "));
    }
    let mut line = String::new();
    let read = io::stdin().read_line(&mut line).ok()?;
    (read > 0).then(|| line.trim_start_matches('\u{feff}').trim().to_owned())
}

/// Only a yes is a yes.
pub(crate) fn confirm(question: &str) -> bool {
    line(&format!("{question} [y/N]")).is_some_and(|answer| is_yes(&answer))
}

/// Like [`confirm`], but a cancellation is a no, at once.
pub(crate) fn confirm_unless(cancel: &Cancel, question: &'static str) -> bool {
    let (sender, answer) = mpsc::channel();
    // A read cannot be interrupted, so after a cancellation its thread is left behind.
    let _ = std::thread::Builder::new().spawn(move || sender.send(confirm(question)));
    while !cancel.is_cancelled() {
        match answer.recv_timeout(Duration::from_millis(50)) {
            Err(RecvTimeoutError::Timeout) => {}
            answer => return answer.unwrap_or(false),
        }
    }
    false
}

/// One of `choices`, whose words start with different letters, or none at the end of the input.
pub(crate) fn choose<T: Copy>(choices: &[(&str, T)]) -> anyhow::Result<Option<T>> {
    let words = || choices.iter().map(|(word, _)| *word);
    if !attended() {
        let Some(typed) = line("") else { return Ok(None) };
        // Asking again would give this task the answer that was meant for the next.
        let Some(choice) = meant(choices, &typed) else {
            bail!("`{typed}` is no answer here; write {}", words().collect::<Vec<_>>().join(", "));
        };
        return Ok(Some(choice));
    }
    let menu = words().fold(Line::new(), |menu, word| {
        let (key, rest) = word.split_at(1);
        menu.accent(format!("[{key}]")).plain(rest).plain("  ")
    });
    Stream::Err.prompt(&menu);
    let terminal = Term::stderr();
    let choice = loop {
        match terminal.read_key() {
            Ok(Key::Char('\x04')) | Err(_) => break None,
            Ok(Key::Char(key)) => match meant(choices, &key.to_string()) {
                None => {}
                choice => break choice,
            },
            Ok(_) => {}
        }
    };
    let _ = terminal.clear_line();
    Ok(choice)
}

fn meant<T: Copy>(choices: &[(&str, T)], typed: &str) -> Option<T> {
    let typed = typed.to_lowercase();
    let fits = |word: &str| word == typed || word.get(..1) == Some(typed.as_str());
    choices.iter().find(|(word, _)| fits(word)).map(|(_, choice)| *choice)
}

fn is_yes(answer: &str) -> bool {
    answer.eq_ignore_ascii_case("y") || answer.eq_ignore_ascii_case("yes")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_a_whole_word_or_its_first_letter() {
        let choices = [("approve", 1), ("drop", 2)];
        for (typed, choice) in [("a", Some(1)), ("DROP", Some(2)), ("do not", None), ("", None)] {
            assert_eq!(meant(&choices, typed), choice, "{typed}");
        }
    }
}
