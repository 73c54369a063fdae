//! The result of one command.

use std::time::Duration;

use loopdex_process::Footprint;

use loopdex_secrets::one_line;

use crate::Tests;

const EXCERPT_LINES: usize = 8;
const LONGEST_LINE: usize = 200;

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It exited with 0.
    Passed,
    /// It exited with this code, or was killed by a signal.
    Failed(Option<i32>),
    /// It ran past its time limit.
    TimedOut,
    /// The run was stopped.
    Cancelled,
}

/// What a command did.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outcome {
    /// As written.
    pub command: String,
    /// How it ended.
    pub result: Verdict,
    /// Both streams in order: redacted, printable and capped.
    pub output: String,
    /// How long it took.
    pub elapsed: Duration,
    /// What it took of the machine.
    pub footprint: Footprint,
    /// A test runner reported that it ran no test, and none reported that it ran any.
    pub ran_no_tests: bool,
    /// What test runners reported in the output.
    pub tests: Tests,
    /// Advice, if the failure looks like the sandbox's doing.
    pub sandbox_hint: Option<String>,
}

impl Outcome {
    pub(crate) fn of(command: &str, result: Verdict) -> Self {
        Self {
            command: command.to_owned(),
            result,
            output: String::new(),
            elapsed: Duration::ZERO,
            footprint: Footprint::default(),
            ran_no_tests: false,
            tests: Tests::default(),
            sandbox_hint: None,
        }
    }

    /// Whether it exited with 0.
    pub fn passed(&self) -> bool {
        self.result == Verdict::Passed
    }

    /// One line, such as "`cargo test` exited with 101".
    pub fn summary(&self) -> String {
        let ending = match self.result {
            Verdict::Passed if self.ran_no_tests => "passed, but ran no tests".to_owned(),
            Verdict::Passed => "passed".to_owned(),
            Verdict::Failed(Some(127)) => "exited with 127 (command not found)".to_owned(),
            Verdict::Failed(Some(code)) => format!("exited with {code}"),
            Verdict::Failed(None) => "was killed by a signal".to_owned(),
            Verdict::TimedOut => format!("timed out after {}s", self.elapsed.as_secs()),
            Verdict::Cancelled => "was cancelled".to_owned(),
        };
        format!("{} {ending}", self.quoted())
    }

    /// The program that was looked for on `PATH` in vain. One named by a path is the project's own.
    pub fn missing_program(&self) -> Option<&str> {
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

    /// The few lines that matter: from the first that reports a fault, or else the last ones.
    pub fn excerpt(&self) -> String {
        let lines: Vec<_> = self.output.lines().filter(|line| !line.trim().is_empty()).collect();
        let tail = lines.len().saturating_sub(EXCERPT_LINES);
        let fault = lines.iter().position(|line| !self.passed() && reports_fault(line));
        let start = fault.map_or(tail, |fault| fault.min(tail));
        let shorten = |line: &&str| match line.char_indices().nth(LONGEST_LINE) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line.trim_end().to_owned(),
        };
        lines.iter().skip(start).take(EXCERPT_LINES).map(shorten).collect::<Vec<_>>().join("\n")
    }

    pub(crate) fn quoted(&self) -> String {
        format!("`{}`", one_line(&self.command, LONGEST_LINE))
    }
}

fn reports_fault(line: &str) -> bool {
    const STARTS: &[&str] = &[
        "error:", "error[", "Error:", "E  ", "FAIL:", "ERROR:", "--- FAIL", "● ", "✖ ", "not ok ",
        "panic:",
    ];
    const PARTS: &[&str] = &[" panicked at ", "AssertionError", ": error"];
    STARTS.iter().any(|start| line.trim_start().starts_with(start))
        || PARTS.iter().any(|part| line.contains(part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_excerpt_starts_at_the_first_fault_or_is_the_end() {
        let excerpt =
            |output| Outcome { output, ..Outcome::of("x", Verdict::Failed(Some(1))) }.excerpt();
        let noise = "test error_case ... ok\n\n".repeat(20);
        let from_fault =
            excerpt(format!("{noise}thread 'a' panicked at a.rs:1\n  left: 1\n{noise}"));
        assert!(from_fault.starts_with("thread 'a' panicked at a.rs:1\n  left: 1\n"));
        assert_eq!(from_fault.lines().count(), EXCERPT_LINES);
        assert!(excerpt(format!("{noise}{}", "é".repeat(999))).ends_with("éé…"));
    }
}
