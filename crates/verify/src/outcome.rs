//! The result of one command.

use std::time::Duration;

use loopdex_process::Footprint;
use loopdex_secrets::one_line;
use loopdex_toolchain::{Job, Tests};

const EXCERPT_LINES: usize = 8;
/// Of those, how many go to the error itself if it comes long after the heading of its failure.
const CAUSE_LINES: usize = 3;
const LONGEST_LINE: usize = 200;

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It exited with 0.
    Passed,
    /// It exited with this code, or was killed by a signal. With 0, its runner reported a failure.
    Failed(Option<i32>),
    /// It ran past its time limit.
    TimedOut,
    /// The run was stopped.
    Cancelled,
    /// It was not run, since `setup` fails on its tree.
    Unprepared,
}

/// What a command did.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outcome {
    /// As written.
    pub command: String,
    /// What it does, if every step of it is a known program.
    pub job: Option<Job>,
    /// How it ended.
    pub result: Verdict,
    /// Both streams in order: redacted, printable and capped.
    pub output: String,
    /// How long it took.
    pub elapsed: Duration,
    /// What it took of the machine.
    pub footprint: Footprint,
    /// What test runners reported in the output.
    pub tests: Tests,
    /// Advice, if the failure looks like the sandbox's doing.
    pub sandbox_hint: Option<String>,
}

impl Outcome {
    /// One with nothing to show but how it ended.
    pub fn of(command: &str, result: Verdict) -> Self {
        Self {
            command: command.to_owned(),
            result,
            output: String::new(),
            elapsed: Duration::ZERO,
            footprint: Footprint::default(),
            job: None,
            tests: Tests::default(),
            sandbox_hint: None,
        }
    }

    /// Whether it exited with 0, and no runner says otherwise.
    pub fn passed(&self) -> bool {
        self.result == Verdict::Passed
    }

    /// One line, such as "`cargo test` exited with 101".
    pub fn summary(&self) -> String {
        let ending = match self.result {
            Verdict::Passed if self.tests.ran_none => "passed, but ran no tests".to_owned(),
            Verdict::Passed => "passed".to_owned(),
            Verdict::Failed(Some(0)) => {
                "exited with 0, but its runner reports failed tests".to_owned()
            }
            Verdict::Failed(Some(127)) => "exited with 127 (command not found)".to_owned(),
            Verdict::Failed(Some(code)) => format!("exited with {code}"),
            Verdict::Failed(None) => "was killed by a signal".to_owned(),
            Verdict::TimedOut => format!("timed out after {}s", self.elapsed.as_secs()),
            Verdict::Cancelled => "was cancelled".to_owned(),
            Verdict::Unprepared => "was not run, since `setup` fails there".to_owned(),
        };
        format!("{} {ending}", self.quoted())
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
        let rest = &lines[start..];
        let shown = match rest.iter().position(|line| names_cause(line)) {
            Some(cause) if cause >= EXCERPT_LINES => {
                let end = rest.len().min(cause + CAUSE_LINES);
                [&rest[..EXCERPT_LINES - CAUSE_LINES - 1], &["…"], &rest[cause..end]].concat()
            }
            _ => rest[..rest.len().min(EXCERPT_LINES)].to_vec(),
        };
        shown.iter().map(shorten).collect::<Vec<_>>().join("\n")
    }

    /// The command, fit for a sentence.
    pub fn quoted(&self) -> String {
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

/// Whether the line says what went wrong, and not only where.
fn names_cause(line: &str) -> bool {
    const PARTS: &[&str] =
        &["Error: ", "Error [", "Exception: ", "error: ", "error[", " panicked at ", "Expected"];
    let line = line.trim();
    line.starts_with("E  ")
        || line.ends_with("Error")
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
        let deep =
            excerpt(format!("ERROR: test_a\n{}KeyError: 'fee'\n{noise}", "  File\n".repeat(30)));
        assert!(
            deep.starts_with("ERROR: test_a\n") && deep.contains("…\nKeyError: 'fee'"),
            "{deep}"
        );
    }
}
