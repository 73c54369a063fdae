//! What is really spawned for a command, and what has to follow it.

use std::io::PipeReader;

use super::container::Container;
use super::{bwrap, seatbelt};
use crate::command::Invocation;
use crate::keeper::Extras;
use crate::{Error, Output};

pub(crate) struct Launch {
    pub(crate) invocation: Invocation,
    pub(crate) extras: Extras,
    pub(super) wrapper: Wrapper,
}

/// The program that stands between the keeper and the command.
pub(super) enum Wrapper {
    None,
    Bwrap { status: PipeReader },
    Seatbelt,
    Container(Container),
}

impl Launch {
    pub(crate) fn plain(invocation: &Invocation) -> Self {
        Self { invocation: invocation.clone(), extras: Extras::default(), wrapper: Wrapper::None }
    }

    pub(super) fn is_in_container(&self) -> bool {
        matches!(self.wrapper, Wrapper::Container(_))
    }

    /// Cleans up, and fails if the command never ran: that must not pass for a failing test.
    pub(crate) fn finish(self, what: &Invocation, output: &Output) -> Result<(), Error> {
        match self.wrapper {
            Wrapper::None => Ok(()),
            Wrapper::Bwrap { status } => bwrap::check_started(status, what, output),
            Wrapper::Seatbelt => seatbelt::check_started(what, output),
            Wrapper::Container(container) => container.finish(output),
        }
    }
}

/// The last line of either stream that starts with one of the prefixes, without that prefix.
pub(super) fn complaint(output: &Output, prefixes: &[&str]) -> Option<String> {
    [&output.stderr, &output.stdout].into_iter().find_map(|stream| {
        let text = stream.text();
        let mut lines = text.lines().rev();
        lines
            .find_map(|line| prefixes.iter().find_map(|prefix| line.strip_prefix(prefix)))
            .map(Into::into)
    })
}
