//! What pytest and unittest print.

use crate::Status;
use crate::results::{
    Line, MOST_WORDS, Reader, Roll, Summary, number, number_first, out_of, status, word_first,
};

const PYTEST: &[(&str, Status)] = &[
    ("PASSED", Status::Passed),
    ("XPASS", Status::Passed),
    ("FAILED", Status::Failed),
    ("ERROR", Status::Failed),
    ("SKIPPED", Status::Skipped),
    ("XFAIL", Status::Skipped),
];

#[derive(Default)]
pub(super) struct Python {
    /// The test that unittest has started; its docstring or output may come before its ending.
    started: Option<String>,
    /// unittest's total, until its closing line divides it up.
    total: Option<String>,
}

impl Reader for Python {
    fn read(&mut self, line: &Line, roll: &mut Roll) -> Option<Summary> {
        if let Some((name, status)) = pytest(line).or_else(|| self.unittest(line)) {
            roll.add(name, status);
        }
        match *line.words {
            ["Ran", "0", "tests", "in", _] | ["no", "tests", "ran", "in", ..] => {
                Some(Summary::Empty)
            }
            ["Ran", count, "test" | "tests", "in", _] => {
                self.total = Some(count.to_owned());
                None
            }
            ["OK" | "FAILED", ..] => {
                let joined = (line.text.replace("expected failures=", "skipped="))
                    .replace("unexpected successes=", "failures=");
                let words: Vec<_> =
                    joined.split([' ', '(', ')', '=', ',']).take(MOST_WORDS).collect();
                out_of(&self.total.take()?, word_first(&words))
            }
            [count, kind, ..] if number(count) > Some(0) && is_pytest_summary(kind, line.words) => {
                Some(Summary::Run(number_first(line.words)))
            }
            _ => None,
        }
    }

    /// pytest's own name for the test, from `tests.test_calc.TestCalc` and `test_adds`.
    fn name_in_report(&self, class: &str, name: &str) -> Option<String> {
        let parts: Vec<_> = class.split('.').filter(|part| !part.is_empty()).collect();
        let is_module = |part: &&str| !part.starts_with(char::is_uppercase);
        let module = parts.iter().rposition(is_module).unwrap_or(0);
        let (file, classes) = parts.split_at_checked(module + 1)?;
        Some(format!("{}.py::{}", file.join("/"), [classes, &[name]].concat().join("::")))
    }
}

impl Python {
    fn unittest(&mut self, &Line { text, words, .. }: &Line) -> Option<(String, Status)> {
        if let ["FAIL:" | "ERROR:", method, place, ..] = *words {
            return Some((unittest_name(method, place)?, Status::Failed));
        }
        if let [method, place] | [method, place, "...", ..] = *words {
            self.started = unittest_name(method, place).or(self.started.take());
        }
        self.started.as_ref()?;
        let status = match text.rsplit(" ... ").next()? {
            "ok" => Status::Passed,
            "FAIL" | "ERROR" | "unexpected success" => Status::Failed,
            "expected failure" => Status::Skipped,
            ending if ending.starts_with("skipped ") => Status::Skipped,
            _ => return None,
        };
        Some((self.started.take()?, status))
    }
}

/// As in `3 skipped, 1 warning in 0.12s`.
fn is_pytest_summary(kind: &str, words: &[&str]) -> bool {
    let is_time = |pair: &[&str]| {
        pair[0] == "in"
            && pair[1].ends_with('s')
            && pair[1].starts_with(|character: char| character.is_ascii_digit())
    };
    (status(kind).is_some() || ["deselected", "warning", "warnings"].contains(&kind))
        && words.windows(2).any(is_time)
}

/// The ending follows the name with `-v`, and comes first in the summary and with xdist.
fn pytest(&Line { text, words, .. }: &Line) -> Option<(String, Status)> {
    let position = words.iter().take(5).position(|word| word.contains(".py::"))?;
    let rest = &text[text.find(words[position])?..];
    let (name, status) =
        PYTEST.iter().find_map(|(ending, status)| match position.checked_sub(1) {
            Some(before) => (words[before] == *ending).then_some((rest, *status)),
            None => rest.rsplit_once(&format!(" {ending}")).map(|(name, _)| (name, *status)),
        })?;
    // Only parameters hold spaces. What follows the name is a message.
    let first = name.split(' ').next()?;
    let with_parameters = name.find("] - ").or(name.rfind(']')).filter(|_| first.contains('['));
    Some((with_parameters.map_or(first, |end| &name[..=end]).to_owned(), status))
}

/// From `test_adds (calc.Case.test_adds)`, or `test_adds (calc.Case)` before Python 3.11.
fn unittest_name(method: &str, place: &str) -> Option<String> {
    let place = place.strip_prefix('(')?.strip_suffix(')')?;
    let is_path = |text: &str| {
        text.chars().all(|character| character.is_alphanumeric() || "._".contains(character))
    };
    let is_test = place.contains('.')
        && place.starts_with(|character: char| !character.is_ascii_digit())
        && !place.starts_with("unittest.loader.")
        && !["setUp", "tearDown"].iter().any(|hook| method.starts_with(hook));
    let class = place.strip_suffix(method).and_then(|class| class.strip_suffix('.'));
    (is_test && is_path(place) && is_path(method))
        .then(|| format!("{}.{method}", class.unwrap_or(place)))
}
