//! The guard that keeps a change within the task's `files`, and within the project.

use std::collections::BTreeSet;

use loopdex_backlog::Scope;
use loopdex_git::{Candidate, FileDiff, Kind};
use loopdex_toolchain::manifests_of;

use crate::paths::{STATE_FOLDER, changed, is_outside, split};
use crate::rules::Offence;
use crate::{Guard, Rejection, Rules};

const NOT_IN_FILES: (&str, &str) = (
    "not in the task's `files`",
    "undo it; if the task needs it, the agent can end with `scope_expand`, and the user can add the path to the task's `files`",
);
const OUTSIDE: (&str, &str) =
    ("outside the project folder", "undo it, or run loopdex from a folder that holds that path");
const ESCAPING_LINK: (&str, &str) = (
    "a link that may leave the project",
    "use a copy or a direct relative link within the project, or commit the link yourself",
);
const NESTED: (&str, &str) = (
    "a nested repository or submodule",
    "remove the nested `.git` or undo the change to the submodule, or commit it yourself",
);

pub(crate) fn judge(candidate: &Candidate, diffs: &[FileDiff], rules: &Rules) -> Option<Rejection> {
    let scope = rules.task.scope();
    let gitlinks = candidate
        .changes
        .iter()
        .filter(|change| change.new.as_ref().is_some_and(|new| new.kind == Kind::Gitlink));
    let nested = gitlinks.map(|change| &change.path).chain(&candidate.nested_repos);
    let nested: BTreeSet<_> = nested.map(String::as_str).collect();
    let escaping = diffs.iter().filter(|diff| {
        diff.link_target.as_ref().is_some_and(|target| escapes(&diff.change.path, target))
    });
    let escaping: BTreeSet<_> = escaping.map(|diff| diff.change.path.as_str()).collect();

    // A hook may keep a file of its own up to date, but no hook has reason to delete one.
    let mut by_hooks: BTreeSet<_> = rules.by_hooks.iter().map(String::as_str).collect();
    for deleted in candidate.changes.iter().filter(|change| change.new.is_none()) {
        by_hooks.remove(deleted.path.as_str());
    }

    let mut paths = changed(candidate);
    paths.extend(&nested);
    let offences = paths.iter().filter_map(|&path| {
        let (rule, hint) = if is_outside(path) {
            OUTSIDE
        } else if nested.contains(path) {
            NESTED
        } else if escaping.contains(path) {
            ESCAPING_LINK
        } else if scope.contains(path)
            || by_hooks.contains(path)
            || follows_manifest(path, &scope, &paths, &rules.task.files)
        {
            return None;
        } else {
            NOT_IN_FILES
        };
        Some(Offence::new(path, rule, hint))
    });
    Rejection::of(Guard::Scope, "changes are out of scope", offences)
}

/// Whether `path` is the lock file of a manifest in scope: beside it, or below it in a workspace.
fn follows_manifest(path: &str, scope: &Scope, changed: &BTreeSet<&str>, files: &[String]) -> bool {
    let folder = split(path).0;
    manifests_of(path).iter().any(|manifest| {
        let mut known = changed.iter().copied().chain(files.iter().map(String::as_str));
        scope.contains(&format!("{folder}{manifest}"))
            || known.any(|member| {
                member.starts_with(folder) && split(member).1 == *manifest && scope.contains(member)
            })
    })
}

/// Whether a link may lead out of the project, or into git's or loopdex's own folder.
fn escapes(link: &str, target: &str) -> bool {
    let parts = target.split('/').filter(|part| !matches!(*part, "" | "."));
    let climbs = parts.clone().take_while(|part| *part == "..").count();
    // After a name, which may be a link itself, `..` can lead anywhere.
    let is_barred =
        |part: &str| ["..", ".git", STATE_FOLDER].iter().any(|bar| part.eq_ignore_ascii_case(bar));
    target.starts_with('/')
        || climbs > link.matches('/').count()
        || parts.skip(climbs).any(is_barred)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;

    #[test]
    fn both_ends_of_a_rename_count() {
        let rename = |from, to| Case::files(&["src"]).delete(from, "x").add(to, "x").judge();
        assert_eq!(rename("src/a", "src/b"), None);
        assert_eq!(rename("a", "src/b").unwrap().paths, ["a"]);
        assert_eq!(rename("src/a", "SRC/a").unwrap().paths, ["SRC/a"]);
    }

    #[test]
    fn ignore_and_attribute_files_need_scope_like_any_other() {
        for path in [".gitignore", ".gitattributes", "lib/.gitignore"] {
            assert_eq!(Case::files(&["src"]).add(path, "*").guard(), Some(Guard::Scope));
        }
    }

    #[test]
    fn nothing_outside_the_project_is_in_scope() {
        for path in ["../a", "../Cargo.lock"] {
            let rejection = Case::files(&[".", path]).add(path, "").judge().unwrap();
            assert!(rejection.message.contains("outside the project folder"));
        }
        assert_eq!(Case::default().add("..a", "").guard(), None);
    }

    #[test]
    fn a_lock_file_is_in_scope_with_its_manifest() {
        for (files, changed, is_allowed) in [
            ("Cargo.toml", "Cargo.lock", true),
            ("crates/a/Cargo.toml", "Cargo.lock", true),
            ("web/**", "web/a/package.json pnpm-lock.yaml", true),
            ("src", "Cargo.lock", false),
            ("Cargo.toml", "yarn.lock", false),
            ("a/go.mod", "b/go.sum", false),
        ] {
            let case =
                changed.split(' ').fold(Case::files(&[files]), |case, path| case.add(path, ""));
            assert_eq!(case.guard().is_none(), is_allowed, "{files}: {changed}");
        }
    }

    #[test]
    fn a_link_must_stay_in_the_project() {
        let guard = |target: &str| {
            let mut case = Case::default().add("a/link", target);
            case.diffs[0].link_target = Some(target.to_owned());
            case.guard()
        };
        for target in ["b", "./b/", "../b", "..", "..b"] {
            assert_eq!(guard(target), None, "{target}");
        }
        for target in ["/etc", "../..", ".././../b", "up/..", "../.GIT/config"] {
            assert_eq!(guard(target), Some(Guard::Scope), "{target}");
        }
    }

    #[test]
    fn a_nested_repository_is_rejected_even_when_it_is_the_only_change() {
        let mut case = Case::default();
        case.candidate.nested_repos.push("vendor/x".into());
        assert!(case.judge().unwrap().message.contains("`vendor/x` (a nested repository"));
    }
}
