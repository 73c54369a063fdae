//! The lines that name a test and its ending, from runners that do not indent by suite.

use std::mem::take;

use super::summary::status;
use super::{Counts, Roll, Status};

const PYTEST: &[(&str, Status)] = &[
    ("PASSED", Status::Passed),
    ("XPASS", Status::Passed),
    ("FAILED", Status::Failed),
    ("ERROR", Status::Failed),
    ("SKIPPED", Status::Skipped),
    ("XFAIL", Status::Skipped),
];

#[derive(Debug, Default)]
pub(super) struct Names {
    /// The binary that cargo is running, and a space.
    target: String,
    /// Go names a package after its tests.
    package: Roll,
    /// Its counts, if it is run with `-v`.
    package_counts: Option<Counts>,
    /// The test that unittest has started; its docstring or output may come before its ending.
    started: Option<String>,
    /// The last line was minitest's heading of a failure.
    is_below_heading: bool,
}

impl Names {
    pub(super) fn read(&mut self, line: &str, words: &[&str], roll: &mut Roll) {
        self.go(line, words, roll);
        let named = (self.cargo(line, words))
            .or_else(|| nextest(line, words))
            .or_else(|| pytest(line, words))
            .or_else(|| self.unittest(line, words))
            .or_else(|| self.ruby(line, words))
            .or_else(|| java(line, words));
        if let Some((name, status)) = named {
            roll.add(name, status);
        }
    }

    pub(super) fn take_package_counts(&mut self) -> Option<Counts> {
        self.package_counts.take_if(|_| self.package.named.is_empty())
    }

    /// Keeps the tests of a package that was cut short.
    pub(super) fn finish(&mut self, roll: &mut Roll) {
        roll.adopt(&mut self.package, "");
    }

    fn go(&mut self, line: &str, words: &[&str], roll: &mut Roll) {
        match *words {
            ["RUN", _] if line.starts_with("=== ") => {
                self.package_counts.get_or_insert_default();
            }
            ["---", ending @ ("PASS:" | "FAIL:" | "SKIP:"), name, _] => {
                let Some(status) = status(ending) else { return };
                self.package.add(name.to_owned(), status);
                self.package_counts =
                    self.package_counts.map(|counts| counts.plus(Counts::of(status, 1)));
            }
            ["ok" | "FAIL", package, _, ..] if line.contains('\t') => {
                roll.adopt(&mut self.package, &format!("{package} "));
            }
            _ => {}
        }
    }

    fn cargo(&mut self, line: &str, words: &[&str]) -> Option<(String, Status)> {
        let (name, status) = match *words {
            ["Running", .., path] if path.starts_with('(') && path.contains("/deps/") => {
                let (binary, _hash) = path.rsplit('/').next()?.rsplit_once('-')?;
                self.target = format!("{binary:.200} ");
                return None;
            }
            ["Doc-tests", _] => {
                self.target.clear();
                return None;
            }
            ["test", ..] => {
                let (name, ending) = line.strip_prefix("test ")?.split_once(" ... ")?;
                (name, libtest_status(ending)?)
            }
            ["----", ..] => {
                (line.strip_prefix("---- ")?.strip_suffix(" stdout ----")?, Status::Failed)
            }
            _ => return None,
        };
        let name = name.split(" (line ").next()?.trim_end_matches(" - should panic");
        Some((format!("{}{name}", self.target), status))
    }

    fn unittest(&mut self, line: &str, words: &[&str]) -> Option<(String, Status)> {
        if let ["FAIL:" | "ERROR:", method, place, ..] = *words {
            return Some((unittest_name(method, place)?, Status::Failed));
        }
        if let [method, place] | [method, place, "...", ..] = *words {
            self.started = unittest_name(method, place).or(self.started.take());
        }
        self.started.as_ref()?;
        let status = match line.rsplit(" ... ").next()? {
            "ok" => Status::Passed,
            "FAIL" | "ERROR" | "unexpected success" => Status::Failed,
            "expected failure" => Status::Skipped,
            ending if ending.starts_with("skipped ") => Status::Skipped,
            _ => return None,
        };
        Some((self.started.take()?, status))
    }

    fn ruby(&mut self, line: &str, words: &[&str]) -> Option<(String, Status)> {
        let is_heading = matches!(*words, [.., "Failure:" | "Error:"]) && words.len() <= 2;
        let (name, status) = match *words {
            _ if take(&mut self.is_below_heading) && line.contains("#test_") => {
                (line.split(" [").next()?.trim_end_matches(':'), Status::Failed)
            }
            ["rspec", _, "#", ..] => (line.split_once(" # ")?.1, Status::Failed),
            [.., "s", "=", mark] if line.contains("#test_") => {
                let status = match mark {
                    "." => Status::Passed,
                    "S" => Status::Skipped,
                    _ => Status::Failed,
                };
                (line.rsplitn(3, " = ").last()?, status)
            }
            _ => {
                self.is_below_heading = is_heading;
                return None;
            }
        };
        Some((name.to_owned(), status))
    }
}

fn libtest_status(ending: &str) -> Option<Status> {
    match ending.split([' ', ',']).next()? {
        "ok" => Some(Status::Passed),
        "FAILED" => Some(Status::Failed),
        "ignored" => Some(Status::Skipped),
        _ => None,
    }
}

/// As in `PASS [   0.022s] (1/2) calc tests::adds`.
fn nextest(line: &str, words: &[&str]) -> Option<(String, Status)> {
    let (["TRY", _, ending, time, .., binary, name] | [ending, time, .., binary, name]) = *words
    else {
        return None;
    };
    let status = match ending {
        _ if !time.starts_with('[') || !(line.contains("s] ") || line.contains(" ] ")) => None,
        "PASS" | "LEAK" => Some(Status::Passed),
        "SKIP" => Some(Status::Skipped),
        "FAIL" | "TIMEOUT" | "ABORT" | "SIGABRT" | "SIGSEGV" => Some(Status::Failed),
        _ => None,
    }?;
    Some((format!("{binary} {name}"), status))
}

/// The ending follows the name with `-v`, and comes first in the summary and with xdist.
fn pytest(line: &str, words: &[&str]) -> Option<(String, Status)> {
    let position = words.iter().take(5).position(|word| word.contains(".py::"))?;
    let rest = &line[line.find(words[position])?..];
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
        && !place.starts_with("unittest.loader.");
    let class = place.strip_suffix(method).and_then(|class| class.strip_suffix('.'));
    (is_test && is_path(place) && is_path(method))
        .then(|| format!("{}.{method}", class.unwrap_or(place)))
}

fn java(line: &str, words: &[&str]) -> Option<(String, Status)> {
    match *words {
        // maven
        ["[ERROR]", name, "Time", ..] | ["[ERROR]", name, "--", "Time", ..]
            if line.contains(" <<< ") =>
        {
            Some((name.to_owned(), Status::Failed))
        }
        // gradle
        [_, ">", _, .., ending @ ("PASSED" | "FAILED" | "SKIPPED")] => {
            Some((line.strip_suffix(ending)?.trim_end().to_owned(), status(ending)?))
        }
        _ => None,
    }
}
