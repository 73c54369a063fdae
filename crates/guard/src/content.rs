//! The guard on credentials in added lines.

use std::collections::{BTreeMap, HashMap};

use loopdex_backlog::Scope;
use loopdex_git::FileDiff;
use loopdex_secrets::{Finding, PRIVATE_KEY_RULE, Secrets};

use crate::paths::shown;
use crate::rules::Offence;
use crate::{Guard, Rejection, Rules};

/// Allows test data on its own line and the next, or in the private key that begins there.
pub const ALLOW_MARKER: &str = "loopdex:allow-secret";

/// Each finding costs a search of the snapshot, and a few are enough to say what is wrong.
const MOST_IN_A_FILE: usize = 5;
const HINT: &str = "remove the value and read it from the environment; if it is test data, put \
                    `loopdex:allow-secret` in a comment on that line or the line above, or add the \
                    file to `allow_secret_paths` in loopdex.yaml";

pub(crate) fn judge(diffs: &[FileDiff], rules: &Rules) -> Option<Rejection> {
    new_credentials(diffs, rules.allow_secret_paths, rules.secrets, rules.in_snapshot)
}

/// The objection to added lines that hold a credential which is neither allowed nor `in_snapshot`.
pub fn new_credentials(
    diffs: &[FileDiff],
    allow_secret_paths: &[String],
    secrets: &Secrets,
    in_snapshot: &dyn Fn(&str) -> bool,
) -> Option<Rejection> {
    let allowed = Scope::new(allow_secret_paths);
    let mut is_old = HashMap::new();
    let mut offences = Vec::new();
    for diff in diffs {
        let path = diff.change.path.as_str();
        let mut found = unmarked(diff, secrets);
        // An allowed file may hold test keys, but never one of this run's own secrets.
        if !found.is_empty() && allowed.contains(path) {
            found.retain(|found| found.finding.is_from_environment());
        }
        let mut previous_block = None;
        let new = found.into_iter().filter(|found| {
            let is_reported = found.block.is_some() && found.block == previous_block;
            let is_new = !is_reported
                && !*is_old.entry(found.value).or_insert_with(|| in_snapshot(found.value));
            if is_new {
                previous_block = found.block;
            }
            is_new
        });
        offences.extend(new.take(MOST_IN_A_FILE).map(|found| Offence {
            path,
            detail: format!("{} line {} ({})", shown(path), found.line, found.finding.rule),
            hint: HINT,
        }));
    }
    Rejection::of(Guard::SecretContent, "added lines hold credentials", offences)
}

struct Found<'a> {
    finding: Finding,
    value: &'a str,
    line: usize,
    /// The line on which its private key begins.
    block: Option<usize>,
}

/// The credentials in added lines that no marker covers.
fn unmarked<'a>(diff: &'a FileDiff, secrets: &Secrets) -> Vec<Found<'a>> {
    // Unchanged lines matter too: they may hold a marker, or the start of a key whose body is new.
    let mut lines: Vec<_> =
        diff.added.iter().map(|line| (line.number, line.text.as_str(), true)).collect();
    lines.extend(context(&diff.patch).into_iter().map(|(number, text)| (number, text, false)));
    lines.sort_by_key(|&(number, ..)| number);

    let mut found = Vec::new();
    let mut scanner = secrets.scanner();
    let (mut marker_line, mut block, mut block_is_marked) = (None, 0, false);
    for (line, text, is_added) in lines {
        if text.contains(ALLOW_MARKER) {
            marker_line = Some(line);
        }
        let is_marked = marker_line.is_some_and(|marker| line - marker <= 1);
        if !scanner.is_in_private_key() {
            (block, block_is_marked) = (line, is_marked);
        }
        for finding in scanner.next_line(text) {
            let is_key = finding.rule == PRIVATE_KEY_RULE;
            if is_added && !is_marked && !(is_key && block_is_marked) {
                let value = text.get(finding.range.clone()).unwrap_or(text);
                found.push(Found { finding, value, line, block: is_key.then_some(block) });
            }
        }
    }
    found
}

/// The unchanged lines that a patch shows, by their number in the new file.
fn context(patch: &str) -> BTreeMap<usize, &str> {
    let mut lines = BTreeMap::new();
    let mut next: Option<usize> = None;
    for line in patch.lines() {
        if let Some(header) = line.strip_prefix("@@ ") {
            let start = header.split_once('+').and_then(|(_, new)| new.split([',', ' ']).next());
            next = start.and_then(|start| start.parse().ok());
        } else if let Some(number) = next.filter(|_| line.starts_with([' ', '+'])) {
            lines.extend(line.strip_prefix(' ').map(|text| (number, text)));
            next = number.checked_add(1);
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Case, key_block, noise, strings, token};

    #[test]
    fn it_names_file_line_and_rule_but_not_the_value() {
        let case = Case::default().add("a.py", &format!("x = 1\nt = '{}'", token()));
        assert_eq!(
            case.judge().unwrap().message,
            "added lines hold credentials: `a.py` line 2 (GitHub token)"
        );
    }

    #[test]
    fn a_marker_covers_its_line_and_the_next_only() {
        let token = token();
        for (text, guard) in [
            (format!("{token} # {ALLOW_MARKER}"), None),
            (format!("# {ALLOW_MARKER}\n{token}"), None),
            (format!("# {ALLOW_MARKER}\n{}", key_block()), None),
            (format!("# {ALLOW_MARKER}\n\n{token}"), Some(Guard::SecretContent)),
            (format!("{token}\n# {ALLOW_MARKER}"), Some(Guard::SecretContent)),
            (format!("# {ALLOW_MARKER}\n{0}\n{0}", key_block()), Some(Guard::SecretContent)),
        ] {
            assert_eq!(Case::default().add("a", &text).guard(), guard, "{text}");
        }
    }

    #[test]
    fn unchanged_lines_give_context_and_are_not_judged() {
        let with_context = |above: &str, added: &str| {
            let mut case = Case::default().edit("a", "old", added);
            case.diffs[0].added[0].number = 8;
            case.diffs[0].patch = format!("+++ b/a\n@@ -7,2 +7,2 @@\n {above}\n-old\n+{added}\n");
            case.guard()
        };
        let begin = key_block().lines().next().unwrap().to_owned();
        assert_eq!(with_context(&begin, &noise(64)), Some(Guard::SecretContent));
        assert_eq!(with_context(ALLOW_MARKER, &token()), None);
        assert_eq!(with_context(&token(), "new"), None);
    }

    #[test]
    fn a_value_that_the_snapshot_holds_is_not_new() {
        let mut case = Case::default().add("a", &token()).add("b", &key_block());
        case.snapshot = token();
        assert!(case.judge().unwrap().message.ends_with("credentials: `b` line 2 (private key)"));
        case.snapshot += &key_block();
        assert_eq!(case.guard(), None);
    }

    #[test]
    fn an_allowed_file_may_hold_test_keys_but_not_the_runs_own() {
        let mut case = Case::default().add("t/a.pem", &format!("{}\n{}", key_block(), token()));
        case.allow = strings(&["t"]);
        assert_eq!(case.guard(), None);
        case.secrets = Secrets::from_env([("GH_TOKEN".to_owned(), token())]);
        assert!(case.judge().unwrap().message.ends_with("(value of $GH_TOKEN)"));
    }
}
