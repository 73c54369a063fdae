//! Exit codes, and how an error reaches the user.

use loopdex_backlog::Problems;
use loopdex_engine::Error;

use crate::output::{self, Line, Stream, Tone};
use crate::signals;

/// A command's exit code, or the error that ended it.
pub(crate) type Exit = anyhow::Result<u8>;

pub(crate) const OK: u8 = 0;
/// The work has a fault.
pub(crate) const FAULT: u8 = 1;
/// The command could not start or go on. Clap's own 2 would read as a provider's limit.
pub(crate) const REFUSED: u8 = 3;

/// Prints help, the version, or what is wrong with the arguments.
pub(crate) fn usage(error: &clap::Error) -> u8 {
    if !error.use_stderr() {
        output::note_failure(error.print());
        return OK;
    }
    // The message quotes the arguments, so it is cleaned like any other text.
    let text = error.render().to_string();
    match text.strip_prefix("error: ") {
        Some(message) => output::error(message),
        None => Stream::Err.lines(Line::each(Tone::Plain, &text)),
    }
    REFUSED
}

/// Prints an error, and gives its exit code.
pub(crate) fn failure(error: &anyhow::Error) -> u8 {
    match (problems(error), error.downcast_ref::<Error>()) {
        (Some(problems), _) => Stream::Err.lines(output::diagnostics(&problems.0)),
        // The engine's messages already name their causes.
        (None, Some(error)) => output::error(&error.to_string()),
        (None, None) => output::error(&format!("{error:#}")),
    }
    error.downcast_ref().map_or(REFUSED, Error::exit_code)
}

/// The findings in a file, if that is what the error is.
pub(crate) fn problems(error: &anyhow::Error) -> Option<&Problems> {
    match error.downcast_ref() {
        Some(Error::Problems(problems)) => Some(problems),
        _ => error.downcast_ref(),
    }
}

/// The code that the process ends with: a signal overrules the command, and lost output a success.
pub(crate) fn settle(code: u8) -> u8 {
    let lost = output::lost().inspect(|why| output::error(&format!("cannot write output: {why}")));
    signals::exit_code().unwrap_or(if lost.is_some() && code == OK { REFUSED } else { code })
}
