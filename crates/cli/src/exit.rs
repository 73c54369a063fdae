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
    match problems(error) {
        Some(problems) => Stream::Err.lines(output::diagnostics(&problems.0)),
        None => output::error(&with_causes(error)),
    }
    error.downcast_ref().map_or(REFUSED, Error::exit_code)
}

/// The libraries' messages already quote their causes, which are not said twice.
fn with_causes(error: &anyhow::Error) -> String {
    let causes = error.chain().skip(1).map(ToString::to_string);
    causes.fold(error.to_string(), |text, cause| match text.contains(&cause) {
        true => text,
        false => format!("{text}: {cause}"),
    })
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
