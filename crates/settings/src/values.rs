//! Single values from text, shared by files, variables and flags. Each error is a hint.

use std::time::Duration;

use loopdex_backlog::yaml::parse_bool;
use loopdex_backlog::{glob_error, normalize_path, parse_duration};

use crate::words::suggest;

/// The smallest `prompt_budget`: a role's own instructions need nearly this much.
pub const MIN_PROMPT_BUDGET: usize = 10_000;
/// More than any machine can run; each job is a workspace and several threads.
pub(crate) const MAX_JOBS: u64 = 256;

pub(crate) fn text(text: &str) -> Result<String, String> {
    Ok(text.to_owned())
}

pub(crate) fn switch(text: &str) -> Result<bool, String> {
    parse_bool(text).ok_or_else(|| "write true or false".to_owned())
}

/// A whole number from `least` up. `2.0`, `1_000` and `1,000` count; `1.000` is ambiguous.
fn count<T: TryFrom<u64>>(text: &str, least: u64) -> Result<T, String> {
    let text = text.strip_suffix(".0").unwrap_or(text);
    let number = without_separators(text).parse::<u64>().ok().filter(|number| *number >= least);
    let number = number.ok_or_else(|| format!("write a whole number from {least} up"))?;
    T::try_from(number).map_err(|_| "write a smaller number".to_owned())
}

pub(crate) fn from_zero<T: TryFrom<u64>>(text: &str) -> Result<T, String> {
    count(text, 0)
}

pub(crate) fn positive(text: &str) -> Result<u32, String> {
    count(text, 1)
}

pub(crate) fn jobs(text: &str) -> Result<usize, String> {
    let jobs = count(text, 1).ok().filter(|jobs| *jobs as u64 <= MAX_JOBS);
    jobs.ok_or_else(|| format!("write a whole number from 1 to {MAX_JOBS}"))
}

/// A count that may end in `k` or `M`.
pub(crate) fn tokens(text: &str) -> Result<u64, String> {
    let scaled = |suffix: [char; 2], scale: f64| {
        let number = text.strip_suffix(suffix)?.trim().parse::<f64>().ok()? * scale;
        (1.0..1e18).contains(&number).then(|| number.round() as u64)
    };
    let number = scaled(['k', 'K'], 1e3).or(scaled(['m', 'M'], 1e6)).or(count(text, 1).ok());
    number.ok_or_else(|| "write a whole number from 1 up, such as 500000, 500k or 2M".to_owned())
}

pub(crate) fn prompt_budget(text: &str) -> Result<usize, String> {
    let bytes = tokens(text.trim_end_matches(['b', 'B'])).ok();
    let bytes = bytes.and_then(|bytes| usize::try_from(bytes).ok());
    let bytes = bytes.filter(|bytes| *bytes >= MIN_PROMPT_BUDGET);
    bytes.ok_or_else(|| format!("write a size from {MIN_PROMPT_BUDGET} bytes up, such as 200KB"))
}

/// Bytes, which may end in `k`, `M` or `G`, with `B`, or with `iB` for powers of 1024.
pub(crate) fn file_size(text: &str) -> Result<u64, String> {
    let lower = text.to_ascii_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let unit = unit.strip_suffix('b').unwrap_or(unit);
    let (unit, step) = unit.strip_suffix('i').map_or((unit, 1000f64), |unit| (unit, 1024.0));
    let power = ["", "k", "m", "g"].iter().zip(0..).find(|(known, _)| **known == unit);
    let number = without_separators(number.trim()).parse::<f64>().ok();
    let bytes = number.zip(power).map(|(number, (_, power))| number * step.powi(power));
    let bytes = bytes.filter(|bytes| (1.0..1e18).contains(bytes)).map(|bytes| bytes.round() as u64);
    bytes.ok_or_else(|| "write a size above zero, such as 500k, 50M or 2G".to_owned())
}

pub(crate) fn price(text: &str) -> Result<f64, String> {
    let number = without_separators(text.trim_matches(['$', ' '])).parse::<f64>().ok();
    let number = number.filter(|dollars| dollars.is_finite() && *dollars >= 0.0);
    number.ok_or_else(|| "write dollars with a decimal point, such as 2.50".to_owned())
}

pub(crate) fn budget(text: &str) -> Result<f64, String> {
    let dollars = Some(price(text)?).filter(|dollars| *dollars > 0.0);
    dollars.ok_or_else(|| "write an amount above zero, or leave it out for no cap".to_owned())
}

/// A comma is dropped only between groups of three digits: `2,5` is no 25, nor `0,125` a 125.
fn without_separators(text: &str) -> String {
    let whole = text.split('.').next().unwrap_or_default();
    let is_grouped = !text.starts_with(['0', ','])
        && !text[whole.len()..].contains(',')
        && whole.split(',').skip(1).all(|group| group.len() == 3);
    text.replace(|c| c == '_' || c == ',' && is_grouped, "")
}

pub(crate) fn timeout(text: &str) -> Result<Duration, String> {
    let time = Some(parse_duration(text)?).filter(|time| !time.is_zero());
    time.ok_or_else(|| "write a time above zero, such as 90s or 24h".to_owned())
}

/// A path or glob inside the project, in its one spelling.
pub(crate) fn glob(text: &str) -> Result<String, String> {
    let path = normalize_path(text);
    let first = path.split('/').next().unwrap_or_default();
    let is_drive = first.len() == 2 && first.ends_with(':');
    if is_drive || matches!(first, "" | "~" | "..") {
        Err("write a path inside the project, relative to it, such as src/**".to_owned())
    } else if path.starts_with('!') {
        Err("exceptions with `!` are not supported; list only what should match".to_owned())
    } else {
        glob_error(&path).map_or(Ok(path), |cause| Err(format!("mend the glob: {cause}")))
    }
}

pub(crate) fn limit_pattern(text: &str) -> Result<String, String> {
    match regex::Regex::new(text) {
        Ok(pattern) if pattern.is_match("") => {
            Err("it matches empty text, so any failure would be a limit; narrow it".to_owned())
        }
        Ok(_) => Ok(text.to_owned()),
        Err(error) => {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Err(format!("mend the regular expression: {cause}"))
        }
    }
}

pub(crate) fn variable_name(text: &str) -> Result<String, String> {
    if text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Ok(text.to_owned());
    }
    Err("write only the variable's name, such as OPENAI_API_KEY".to_owned())
}

pub(crate) fn variable_value(text: &str) -> Result<String, String> {
    if text.contains('\0') {
        Err("take out the null character".to_owned())
    } else {
        Ok(text.to_owned())
    }
}

pub(crate) fn webhook(text: &str) -> Result<String, String> {
    let is_web = |scheme: &str| ["http", "https"].contains(&&*scheme.to_ascii_lowercase());
    match text.split_once("://") {
        Some((scheme, rest)) if is_web(scheme) && !rest.is_empty() => Ok(text.to_owned()),
        _ => Err("write a whole address that starts with https:// or http://".to_owned()),
    }
}

pub(crate) fn commit_message(text: &str) -> Result<String, String> {
    const PLACEHOLDERS: [&str; 2] = ["title", "id"];
    if text.contains(['\n', '\r']) {
        return Err("write only the subject, on one line".to_owned());
    }
    let mut names = text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    match names.find(|name| !PLACEHOLDERS.contains(name)) {
        Some(name) => {
            Err(format!("unknown placeholder in braces: {}", suggest(name, &PLACEHOLDERS)))
        }
        None => Ok(text.to_owned()),
    }
}

/// A program's arguments from one line, split as a shell would.
pub(crate) fn arguments(text: &str) -> Result<Vec<String>, String> {
    let words = shlex::split(text).ok_or("close the quote, or write a list of arguments")?;
    let is_operator = |word: &String| {
        matches!(word.as_str(), "|" | "||" | "&&" | ";" | "&" | ">" | ">>" | "<" | "2>&1")
    };
    if words.iter().any(is_operator) {
        return Err("no shell runs this; for operators write [sh, -c, 'the command']".to_owned());
    }
    Ok(words)
}
