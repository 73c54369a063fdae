//! The names from TAP and from JavaScript's runners, which indent tests under their suites.

use crate::Status;
use crate::results::{LONGEST_NAME, Roll};

const DEEPEST: usize = 64;
const MARKS: &[(&str, Status)] = &[
    ("✔ ", Status::Passed),
    ("✓ ", Status::Passed),
    ("✖ ", Status::Failed),
    ("✕ ", Status::Failed),
    ("× ", Status::Failed),
    ("﹣ ", Status::Skipped),
    ("↓ ", Status::Skipped),
    ("○ skipped ", Status::Skipped),
    ("✎ todo ", Status::Skipped),
    ("⚠ ", Status::Skipped),
];
const BUN_MARKS: &[(&str, Status)] = &[
    ("(pass) ", Status::Passed),
    ("(fail) ", Status::Failed),
    ("(skip) ", Status::Skipped),
    ("(todo) ", Status::Skipped),
];
const SCRIPTS: &[&str] = &[".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"];

/// node reported a whole file as failed.
pub(super) struct NotLoaded;

#[derive(Debug, Default)]
pub(super) struct Outline {
    /// node's open suites, with their indents.
    suites: Vec<(usize, String)>,
    /// The indent of node's last result. A result that is less indented closes a suite.
    last_indent: usize,
    /// The file that jest is reporting on.
    file: Option<String>,
    /// jest and mocha mark no suite, so any indented line may be the title of one.
    titles: Vec<(usize, String)>,
    /// Lines like mocha's are common in other output, so they wait for its summary.
    waiting: Roll,
    /// Failures are being shown again, without their suites.
    is_repeating: bool,
}

impl Outline {
    pub(super) fn follow(
        &mut self,
        indented: &str,
        words: &[&str],
        roll: &mut Roll,
    ) -> Result<(), NotLoaded> {
        let (line, indent) = (indented.trim(), indented.len() - indented.trim_start().len());
        let marked =
            MARKS.iter().find_map(|(mark, status)| Some((line.strip_prefix(mark)?, *status)));
        self.is_repeating &= !matches!(marked, Some((_, Status::Passed))) && !line.starts_with('▶');
        if let Some(title) = line.strip_prefix("# Subtest: ").or(line.strip_prefix("▶ ")) {
            open(&mut self.suites, indent, title);
        } else if let Some((name, status)) = test_point(line).or(marked.and_then(node_result)) {
            return self.node(indent, name, status, roll);
        } else if let Some((name, status)) = bun(line).or(vitest(line, marked)) {
            roll.add(name.to_owned(), status);
        } else {
            self.jest_or_mocha(line, indent, words, marked, roll);
        }
        Ok(())
    }

    /// Another runner has summed up, so what looked like mocha's lines were not.
    pub(super) fn forget_unclaimed(&mut self) {
        self.waiting = Roll::default();
    }

    fn node(
        &mut self,
        indent: usize,
        mut name: &str,
        status: Status,
        roll: &mut Roll,
    ) -> Result<(), NotLoaded> {
        let is_suite = std::mem::replace(&mut self.last_indent, indent) > indent;
        // A file that reports no test stands for itself, under the workspace's path.
        if indent == 0 && is_script(name) && (name.starts_with('/') || !name.contains(' ')) {
            if status == Status::Failed && !is_suite {
                return Err(NotLoaded);
            }
            name = name.rsplit('/').next().unwrap_or(name);
        }
        let name = qualified(&mut self.suites, indent, name);
        if !is_suite && !self.is_repeating {
            roll.add(name, status);
        }
        Ok(())
    }

    fn jest_or_mocha(
        &mut self,
        line: &str,
        indent: usize,
        words: &[&str],
        marked: Option<(&str, Status)>,
        roll: &mut Roll,
    ) {
        match (words, &self.file) {
            (["✖", "failing", "tests:"] | [_, "failing"], _) => self.is_repeating = true,
            ([_, "passing", _], _) => roll.adopt(&mut self.waiting, ""),
            (["PASS" | "FAIL", path, ..] | ["PASS" | "FAIL", _, path, ..], _)
                if is_script(path) =>
            {
                self.file = Some(format!("{:.LONGEST_NAME$}", path.trim_start_matches("./")));
                self.titles.clear();
            }
            (["Test", "Suites:" | "Files", ..], _) => {
                (self.file, self.waiting) = (None, Roll::default());
            }
            (["●", "Console"] | ["●", "Test", "suite", "failed", ..], _) => {}
            (["●", _, ..], Some(file)) => {
                let name = line.trim_start_matches("● ").replace(" › ", " > ");
                roll.add(format!("{file} > {name}"), Status::Failed);
            }
            _ if indent < 2 || line.is_empty() || self.is_repeating => {}
            (_, file) => match marked.or(mocha_result(line).filter(|_| file.is_none())) {
                Some((name, status)) => {
                    let name = qualified(&mut self.titles, indent, without_time(name));
                    match file {
                        Some(file) => roll.add(format!("{file} > {name}"), status),
                        None => self.waiting.add(name, status),
                    }
                }
                None => open(&mut self.titles, indent, line),
            },
        }
    }
}

fn open(suites: &mut Vec<(usize, String)>, indent: usize, title: &str) {
    suites.retain(|(outer, _)| *outer < indent);
    if suites.len() < DEEPEST && title.len() <= LONGEST_NAME {
        suites.push((indent, title.to_owned()));
    }
}

fn qualified(suites: &mut Vec<(usize, String)>, indent: usize, name: &str) -> String {
    suites.retain(|(outer, _)| *outer < indent);
    let titles = suites.iter().map(|(_, title)| title.as_str());
    titles.chain([name]).collect::<Vec<_>>().join(" > ")
}

/// As in `not ok 2 - subtracts # TODO`.
fn test_point(line: &str) -> Option<(&str, Status)> {
    let rest = line.trim_start_matches("not ").strip_prefix("ok ")?;
    let name = rest.trim_start_matches(|character: char| character.is_ascii_digit());
    let status = if line.starts_with("not ") { Status::Failed } else { Status::Passed };
    (name.len() < rest.len() && !line.contains('\t'))
        .then(|| directed(name.trim_start().trim_start_matches("- "), status))
}

fn directed(text: &str, status: Status) -> (&str, Status) {
    let is_silenced = |directive: &str| {
        let start = directive.get(..4).unwrap_or_default();
        start.eq_ignore_ascii_case("skip") || start.eq_ignore_ascii_case("todo")
    };
    match text.split_once(" # ") {
        Some((name, directive)) if is_silenced(directive) => (name, Status::Skipped),
        _ => (text, status),
    }
}

/// Of the runners with marks, only node gives fractions of a millisecond. It shows the reason for
/// skipping a test in place of the directive.
fn node_result((text, status): (&str, Status)) -> Option<(&str, Status)> {
    let (timed, reason) = text.rsplit_once("ms)")?;
    let (name, time) = timed.rsplit_once(" (")?;
    let status = if reason.starts_with(" # ") { Status::Skipped } else { status };
    (time.contains('.') && time.parse::<f64>().is_ok()).then_some((name, status))
}

/// As in `✓ calc.test.js > calc > adds 2ms`. Lines without the file lack the suites too.
fn vitest<'a>(line: &'a str, marked: Option<(&'a str, Status)>) -> Option<(&'a str, Status)> {
    let failed = line.strip_prefix("FAIL  ").map(|name| (name, Status::Failed));
    let (name, status) = marked.map(|(name, status)| (without_time(name), status)).or(failed)?;
    is_script(name.split_once(" > ")?.0).then_some((name, status))
}

/// As in `(pass) calc > adds [0.12ms]`.
fn bun(line: &str) -> Option<(&str, Status)> {
    let (name, status) =
        BUN_MARKS.iter().find_map(|(mark, status)| Some((line.strip_prefix(mark)?, *status)))?;
    let timed = name.rsplit_once(" [").filter(|(_, time)| time.ends_with("s]"));
    Some((timed.map_or(name, |(bare, _)| bare), status))
}

fn mocha_result(line: &str) -> Option<(&str, Status)> {
    let failed = line.split_once(") ").filter(|(number, _)| number.parse::<u32>().is_ok());
    // A hook is no test, and is not named when it passes.
    let failed = failed.filter(|(_, name)| !name.contains("\" hook"));
    let skipped = line.strip_prefix("- ").map(|name| (name, Status::Skipped));
    failed.map(|(_, name)| (name, Status::Failed)).or(skipped)
}

/// Without a closing `2ms`, `(2ms)` or `(2 ms)`.
fn without_time(name: &str) -> &str {
    let Some(timed) = name.strip_suffix("ms)").or(name.strip_suffix("ms")) else { return name };
    match timed.trim_end().rsplit_once(' ') {
        Some((bare, time)) if time.trim_start_matches('(').parse::<u64>().is_ok() => bare,
        _ => name,
    }
}

pub(super) fn is_script(path: &str) -> bool {
    SCRIPTS.iter().any(|extension| path.ends_with(extension))
}
