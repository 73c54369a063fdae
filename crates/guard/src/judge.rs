//! Runs the guards in order.

use loopdex_git::{Candidate, FileDiff};
use loopdex_journal::{Concern, ConcernKind};

use crate::paths::{STATE_FOLDER, changed, list, shown};
use crate::rules::Offence;
use crate::{Guard, Rejection, Rules, content, protected, scope, secret_paths};

/// The first guard's objection to the candidate, whose changes have the content `diffs`.
pub fn judge(candidate: &Candidate, diffs: &[FileDiff], rules: &Rules) -> Option<Rejection> {
    own_files(candidate)
        .or_else(|| secret_paths::judge(candidate, rules))
        .or_else(|| file_size(candidate, rules))
        .or_else(|| content::judge(diffs, rules))
        .or_else(|| protected::judge(candidate, rules))
        .or_else(|| scope::judge(candidate, diffs, rules))
        .or_else(|| empty(candidate))
}

/// The same for a branch, which no task gives a scope and which a person may have written. A path
/// that only a person may change is then a concern.
pub fn judge_branch(
    candidate: &Candidate,
    diffs: &[FileDiff],
    rules: &Rules,
) -> Result<Vec<Concern>, Rejection> {
    let secret = secret_paths::judge(candidate, rules).or_else(|| content::judge(diffs, rules));
    secret.map_or(Ok(()), Err)?;
    let listed = protected::listed(&mut changed(candidate), rules);
    let found = Rejection::of(Guard::Protected, "Protected files were changed", listed);
    let concern = |Rejection { message, paths, .. }| Concern {
        file: paths.into_iter().next(),
        ..Concern::new(ConcernKind::Sensitive, message)
    };
    Ok(found.map(concern).into_iter().collect())
}

fn own_files(candidate: &Candidate) -> Option<Rejection> {
    let mut paths = changed(candidate);
    paths.retain(|path| {
        path.split('/').next().is_some_and(|top| top.eq_ignore_ascii_case(STATE_FOLDER))
    });
    paths.extend(candidate.own_changes.iter().map(String::as_str));
    let hint = "no task may change the backlog, the settings or `.loop-agent/`; \
                edit them yourself";
    let offences = paths.into_iter().map(|path| Offence { path, detail: shown(path), hint });
    Rejection::of(Guard::OwnFiles, "loopdex's own files were changed", offences)
}

fn file_size(candidate: &Candidate, rules: &Rules) -> Option<Rejection> {
    let hint = "they were discarded; keep such files out of the repository, or have git ignore \
                them; only the user can raise `max_file_size` in loopdex.yaml";
    let limit = rules.max_file_size as f64 / 1e6;
    let offences =
        candidate.oversized.iter().map(|path| Offence { path, detail: shown(path), hint });
    Rejection::of(Guard::FileSize, &format!("files are over `max_file_size`, {limit} MB"), offences)
}

fn empty(candidate: &Candidate) -> Option<Rejection> {
    if !candidate.changes.is_empty() {
        return None;
    }
    let mut uncommittable = changed(candidate);
    uncommittable.extend(candidate.hidden.iter().map(String::as_str));
    let (message, hint) = if uncommittable.is_empty() {
        (
            "nothing was changed, and an empty change is not a pass".to_owned(),
            "make the change; if the work is there already, mark it with `loopdex task done`",
        )
    } else {
        let paths = list(uncommittable.iter().copied().map(shown));
        (
            format!("there is nothing to commit, since only ignored files changed: {paths}"),
            "if they belong in the repository, take them out of `.gitignore`",
        )
    };
    let paths = uncommittable.into_iter().map(str::to_owned).collect();
    Some(Rejection { guard: Guard::Empty, paths, message, hint: hint.to_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Case, token};

    #[test]
    fn guards_run_in_order() {
        let mut case = Case::files(&["src"]);
        assert_eq!(case.guard(), Some(Guard::Empty));
        case = case.add("src/a.rs", "fn a() {}");
        assert_eq!(case.guard(), None);
        for (path, text, guard) in [
            ("b.rs", "", Guard::Scope),
            ("AGENTS.md", "", Guard::Protected),
            ("src/c.rs", &token(), Guard::SecretContent),
            ("src/.env", "", Guard::SecretPaths),
            (".Loop-Agent/x", "", Guard::OwnFiles),
        ] {
            case = case.add(path, text);
            let rejection = case.judge().unwrap();
            assert_eq!((rejection.guard, rejection.paths), (guard, vec![path.to_owned()]));
            assert!(rejection.message.contains(path) && !rejection.hint.is_empty());
        }
    }

    #[test]
    fn a_file_that_is_too_large_is_named_with_the_setting() {
        let mut case = Case::default();
        case.candidate.oversized.push("dump.bin".into());
        assert_eq!(
            case.judge().unwrap().message,
            "files are over `max_file_size`, 50 MB: `dump.bin`"
        );
    }

    #[test]
    fn an_edited_backlog_ends_the_attempt() {
        let mut case = Case::files(&["backlog.yaml"]);
        case.candidate.own_changes.push("backlog.yaml".into());
        assert!(case.guard().unwrap().ends_attempt());
    }

    #[test]
    fn work_in_ignored_files_alone_is_empty_and_says_why() {
        let mut case = Case::default();
        case.candidate.hidden.push("out/a.txt".into());
        let rejection = case.judge().unwrap();
        assert_eq!(rejection.guard, Guard::Empty);
        assert!(rejection.message.ends_with("only ignored files changed: `out/a.txt`"));
    }

    #[test]
    fn a_message_is_one_short_line_and_paths_are_complete() {
        let add = |case: Case, number| case.add(&format!("\x1b[2J\n{number}"), "");
        let rejection = (0..500).fold(Case::files(&["src"]), add).judge().unwrap();
        assert_eq!(rejection.paths.len(), 500);
        assert!(rejection.message.ends_with("and 490 more"));
        assert!(!rejection.message.contains(char::is_control));
    }
}
