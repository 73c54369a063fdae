//! The guard on paths that decide how work is judged, or what later agents are told.

use std::collections::{BTreeSet, HashSet};

use loopdex_backlog::{Scope, normalize_path};
use loopdex_git::Candidate;

use crate::paths::{changed, shown, split};
use crate::rules::Offence;
use crate::{Guard, Rejection, Rules};

const INSTRUCTION_FILES: &[&str] =
    &["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "QWEN.md"];
// Each entry below is a file or a folder, at any depth and in any letter case.
const AGENT_CONFIG: &[&str] = &[
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    ".cursorrules",
    ".gemini",
    ".geminiignore",
    ".github/agents",
    ".github/copilot",
    ".github/copilot-instructions.md",
    ".github/extensions",
    ".github/hooks",
    ".github/lsp.json",
    ".github/mcp.json",
    ".github/skills",
    ".goose",
    ".kimi",
    ".lcode",
    ".mcp.json",
    ".opencode",
    ".qwen",
    "opencode.json",
    "opencode.jsonc",
];
const HOOKS: &[&str] = &[
    ".git-hooks",
    ".githooks",
    ".hooks",
    ".husky",
    ".lefthook",
    ".lefthook.yml",
    ".pre-commit-config.yaml",
    "lefthook.toml",
    "lefthook.yaml",
    "lefthook.yml",
];
const WORKFLOWS: &[&str] = &[
    ".buildkite",
    ".ci",
    ".circleci",
    ".drone.yml",
    ".forgejo/workflows",
    ".gitea/workflows",
    ".github/actions",
    ".github/workflows",
    ".gitlab-ci.yml",
    ".gitlab/ci",
    ".travis.yml",
    ".woodpecker",
    ".woodpecker.yml",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
    "jenkinsfile",
];

/// Whether an agent CLI loads this path by itself, as instructions or configuration.
pub fn is_agent_config(path: &str) -> bool {
    let lower = path.to_ascii_lowercase();
    // These are exempt, since the user's own Claude Code session changes them during a run.
    if lower.starts_with(".claude/worktrees/") || lower == ".claude/scheduled_tasks.lock" {
        return false;
    }
    let name = split(path).1;
    // `docs/agents.md` is a page about agents.
    let is_page = is_any(&lower, &["docs", "doc"]);
    let is_instructions =
        |file: &&str| name == *file || (!is_page && name.eq_ignore_ascii_case(file));
    INSTRUCTION_FILES.iter().any(is_instructions) || is_any(&lower, AGENT_CONFIG)
}

/// Whether one of `entries` is a run of whole parts of the lowercase path.
fn is_any(path: &str, entries: &[&str]) -> bool {
    let starts = std::iter::once(0).chain(path.match_indices('/').map(|(slash, _)| slash + 1));
    starts.map(|start| &path[start..]).any(|rest| {
        let mut remainders = entries.iter().filter_map(|entry| rest.strip_prefix(entry));
        remainders.any(|after| after.is_empty() || after.starts_with('/'))
    })
}

/// Why a task must name this path exactly in any project, if it must.
pub fn always_guarded(path: &str) -> Option<&'static str> {
    let lower = path.to_lowercase();
    if is_agent_config(path) {
        Some("agent configuration")
    } else if is_any(&lower, HOOKS) {
        Some("git hooks")
    } else {
        is_any(&lower, WORKFLOWS).then_some("CI workflow")
    }
}

/// The changed paths that a task must name exactly, each with the reason.
pub(crate) fn sensitive<'a>(
    candidate: &'a Candidate,
    rules: &Rules,
) -> Vec<(&'a str, &'static str)> {
    let folded = |paths: &[String]| -> HashSet<_> {
        paths.iter().map(|path| normalize_path(path).to_lowercase()).collect()
    };
    let (scripts, spec) = (folded(rules.scripts), folded(rules.spec));
    let existing = candidate.changes.iter().filter(|change| change.old.is_some());
    let existing: HashSet<_> = existing.map(|change| change.path.as_str()).collect();
    let hooks = Scope::new(rules.hooks);
    let reason = |path: &str| {
        let lower = path.to_lowercase();
        if let Some(reason) = always_guarded(path) {
            Some(reason)
        } else if hooks.contains(path) {
            Some("git hooks")
        } else if spec.contains(&lower) {
            Some("the spec")
        } else if scripts.contains(&lower) && existing.contains(path) && !rules.tests.contains(path)
        {
            Some("run by a verify command or check")
        } else {
            None
        }
    };
    changed(candidate).into_iter().filter_map(|path| Some((path, reason(path)?))).collect()
}

/// Takes out of `paths` those that a `protect` list has.
pub(crate) fn listed<'a>(paths: &mut BTreeSet<&'a str>, rules: &Rules) -> Vec<Offence<'a>> {
    let mut offences = Vec::new();
    for (entries, owner, hint) in [
        (
            rules.protect,
            "the settings",
            "undo it; only the user can take the entry out of `protect` in loopdex.yaml",
        ),
        (
            &rules.task.protect,
            "the task",
            "undo it; only the user can take the entry out of the task's `protect`",
        ),
    ] {
        for entry in entries {
            let exact = Scope::new(std::slice::from_ref(entry));
            let folded = Scope::new(&[entry.to_lowercase()]);
            let matches =
                |path: &&str| exact.contains(path) || folded.contains(&path.to_lowercase());
            for path in paths.extract_if(.., matches) {
                let rule = format!("`protect` of {owner} has {}", shown(entry));
                offences.push(Offence::new(path, &rule, hint));
            }
        }
    }
    offences
}

pub(crate) fn judge(candidate: &Candidate, rules: &Rules) -> Option<Rejection> {
    let mut paths = changed(candidate);
    let (mut offences, named) = (listed(&mut paths, rules), rules.task.named_by_user());
    for (path, reason) in sensitive(candidate, rules) {
        if paths.contains(path) && !named.names_exactly(path) {
            let hint = "undo it; only the user can name that exact path in the task's `files` \
                        (a folder or glob is not enough)";
            offences.push(Offence::new(path, reason, hint));
        }
    }
    Rejection::of(Guard::Protected, "protected paths were changed", offences)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Case, strings};

    #[test]
    fn sensitive_paths_must_be_named_exactly() {
        let paths = "AGENTS.md agents.md src/Claude.md docs/GEMINI.md .claude .CLAUDE/settings.json \
                     a/.codex/config.toml .mcp.json .agents/skills/a/SKILL.md opencode.json \
                     QWEN.md .qwen/settings.json .github/hooks/start.json \
                     .husky/pre-commit .GitHub/Workflows/ci.yml Jenkinsfile";
        for path in paths.split(' ') {
            assert_eq!(
                Case::files(&["**"]).add(path, "").guard(),
                Some(Guard::Protected),
                "{path}"
            );
            assert_eq!(Case::default().private(path).guard(), Some(Guard::Protected), "{path}");
            assert_eq!(Case::files(&[path]).add(path, "").guard(), None, "{path}");
        }
    }

    #[test]
    fn near_misses_are_ordinary() {
        let paths = "docs/agents.md src/hooks/use.ts src/claude.rs agents/a.py .github/CODEOWNERS \
                     MY_AGENTS.md .cirrus a.claude/b é/日本";
        for path in paths.split(' ') {
            assert_eq!(Case::default().add(path, "").guard(), None, "{path}");
        }
    }

    #[test]
    fn protect_wins_over_files_in_any_letter_case() {
        for path in ["db/Schema.sql", "DB/schema.SQL"] {
            let mut case = Case::files(&[path]).delete(path, "");
            case.task.protect = strings(&["db/*.sql"]);
            assert!(case.judge().unwrap().message.contains("of the task has `db/*.sql`"));
            case.protect = strings(&["Db"]);
            assert!(case.judge().unwrap().message.ends_with("of the settings has `Db`)"));
        }
    }

    #[test]
    fn a_script_is_protected_if_it_existed_and_is_no_test() {
        let guard = |mut case: Case| {
            case.scripts = strings(&["./check.sh", "tests/test_a.py"]);
            case.guard()
        };
        assert_eq!(guard(Case::default().edit("check.sh", "a", "b")), Some(Guard::Protected));
        assert_eq!(guard(Case::default().delete("check.sh", "a")), Some(Guard::Protected));
        assert_eq!(guard(Case::files(&["check.sh"]).edit("check.sh", "a", "b")), None);
        assert_eq!(guard(Case::default().add("check.sh", "b")), None);
        assert_eq!(guard(Case::default().edit("tests/test_a.py", "a", "b")), None);
    }
}
