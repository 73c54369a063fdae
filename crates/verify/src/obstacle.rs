//! Failures whose cause may lie outside the tree.

use loopdex_secrets::one_line;

use crate::{Outcome, Verdict};

/// In lower case.
const PORT_TAKEN: &[&str] = &["address already in use", "eaddrinuse", "port is already allocated"];
const OUT_OF_REACH: &[&str] = &[
    "connection refused",
    "econnrefused",
    "could not connect",
    "couldn't connect",
    "can't connect to",
    "cannot connect to",
    "failed to connect",
    "could not resolve host",
    "name or service not known",
    "failure in name resolution",
    "nodename nor servname",
    "enotfound",
    "eai_again",
    "network is unreachable",
    "no route to host",
    "no space left on device",
];

/// What stands in a command's way, if it is the machine.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Obstacle {
    /// This program is not on `PATH`.
    Missing(String),
    /// A service, a port or the disk.
    Outside {
        /// The words that show it.
        sign: &'static str,
        /// The line that has them.
        line: String,
    },
    /// This command ran into its time limit.
    TooSlow(String),
}

impl Obstacle {
    /// Whether the two have one cause. Lines differ in their times and addresses.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Outside { sign, .. }, Self::Outside { sign: other, .. }) => sign == other,
            _ => self == other,
        }
    }
}

impl Outcome {
    /// Whether what keeps it from passing did the same to a run on other code.
    pub fn is_obstructed_like(&self, other: &Outcome) -> bool {
        let is_unchanged =
            other.tests.failure == self.tests.failure && self.newly_failed(other).is_empty();
        self.obstacle().zip(other.obstacle()).is_some_and(|(own, others)| {
            others.is_like(&own) && (is_unchanged || matches!(own, Obstacle::Missing(_)))
        })
    }

    /// What may have kept it from passing, whatever the code. Only a run on other code can confirm it.
    pub fn obstacle(&self) -> Option<Obstacle> {
        match self.result {
            Verdict::TimedOut => Some(Obstacle::TooSlow(self.command.clone())),
            Verdict::Failed(_) => {
                (self.missing_program().map(|name| Obstacle::Missing(name.into())))
                    .or_else(|| self.outside(&[PORT_TAKEN, OUT_OF_REACH].concat()))
            }
            _ => None,
        }
    }

    /// Whether it failed, and says that someone else has its port.
    pub fn lacks_port(&self) -> bool {
        !self.passed() && self.outside(PORT_TAKEN).is_some()
    }

    fn outside(&self, signs: &[&'static str]) -> Option<Obstacle> {
        self.output.lines().rev().find_map(|line| {
            let lower = line.to_lowercase();
            // `ModuleNotFoundError` has `enotfound` in it.
            let starts_word = |(at, _): (usize, &str)| !lower[..at].ends_with(char::is_alphabetic);
            let sign = signs.iter().find(|sign| lower.match_indices(**sign).any(starts_word))?;
            Some(Obstacle::Outside { sign, line: one_line(line, 200) })
        })
    }

    /// The program that was looked for on `PATH` in vain. One named by a path is the project's own.
    fn missing_program(&self) -> Option<&str> {
        const ENDINGS: [&str; 2] = [": command not found", ": not found"];
        let from_make = !self.passed() && self.output.contains("] Error 127");
        if self.result != Verdict::Failed(Some(127)) && !from_make {
            return None;
        }
        let starts = self.output.lines().filter_map(|line| {
            let by_make = || line.strip_prefix("make")?.strip_suffix(": No such file or directory");
            ENDINGS.iter().find_map(|end| line.strip_suffix(end)).or_else(by_make)
        });
        let mut names = starts.filter_map(|start| start.rsplit(": ").next());
        names.rfind(|name| !name.is_empty() && !name.contains(['/', ' ']))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_inside_a_word_is_no_obstacle() {
        let obstacle = |output: &str| {
            Outcome { output: output.into(), ..Outcome::of("t", Verdict::Failed(Some(1))) }
                .obstacle()
        };
        assert!(obstacle("getaddrinfo ENOTFOUND db").is_some());
        assert_eq!(obstacle("ModuleNotFoundError: No module named 'shop'"), None);
    }
}
