//! Whether an edit to a makefile, or its like, touches anything that judges the task.

use std::collections::BTreeSet;

use loopdex_git::{FileDiff, Line};

use crate::Rules;

pub(crate) fn is_at_stake(diff: &FileDiff, program: &str, rules: &Rules) -> bool {
    let scripts = rules.scripts.iter().map(String::as_str).chain(["package.json"]);
    let callers = scripts.flat_map(|script| (rules.read)(script)).flatten();
    let callers: Vec<_> = rules.commands.iter().cloned().chain(callers).collect();
    let lines = callers.iter().flat_map(|text| text.lines());
    let calls: Vec<_> = lines
        .flat_map(|line| line.split(['&', ';', '|']))
        .filter(|call| words(call).any(|word| word == program))
        .collect();
    if calls.is_empty() || program != "make" {
        return !calls.is_empty();
    }
    let versions = (rules.read)(&diff.change.path);
    let mut sides = versions.iter().zip([&diff.removed, &diff.added]);
    sides.any(|(text, changed)| touches_goal(text.as_deref().unwrap_or_default(), changed, &calls))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && !"_-./%".contains(character))
        .filter(|word| !word.is_empty())
}

/// Each line of a makefile, with the targets of the rule that it is part of.
fn owners(makefile: &str) -> Vec<(&str, &str)> {
    let (mut targets, mut is_continued) = ("", false);
    let owned = makefile.lines().map(|line| {
        if !is_continued && !line.starts_with('\t') && !is_remark(line) {
            let rule = line.split_once(':').filter(|(names, rest)| {
                !names.contains('=') && !rest.trim_start_matches(':').starts_with('=')
            });
            targets = rule.map_or("", |(names, _)| names);
        }
        is_continued = line.ends_with('\\');
        (line, targets)
    });
    owned.collect()
}

fn is_remark(line: &str) -> bool {
    line.trim().is_empty() || line.starts_with('#') || line.starts_with(".PHONY")
}

/// In doubt it does: a variable, a pattern or a special target can reach any rule.
fn touches_goal(makefile: &str, changed: &[Line], calls: &[&str]) -> bool {
    let mut lines = owners(makefile);
    let changed: Vec<_> =
        changed.iter().filter_map(|line| lines.get(line.number.checked_sub(1)?).copied()).collect();
    lines.retain(|(line, _)| !is_remark(line));
    let all: Vec<_> = lines.iter().flat_map(|(_, targets)| words(targets)).collect();
    let mut reached: BTreeSet<_> = calls.iter().flat_map(|call| words(call)).collect();
    if calls.iter().any(|call| !words(call).any(|word| all.contains(&word))) {
        reached.extend(all.iter().find(|target| !target.starts_with('.')));
    }
    let is_reached = |targets: &str, reached: &BTreeSet<&str>| {
        targets.is_empty()
            || targets.starts_with('.')
            || targets.contains(['%', '$'])
            || words(targets).any(|target| reached.contains(target))
    };
    loop {
        let used = lines.iter().filter(|(_, targets)| is_reached(targets, &reached));
        let more: Vec<_> =
            used.flat_map(|(line, _)| words(line)).filter(|word| !reached.contains(word)).collect();
        if more.is_empty() {
            break;
        }
        reached.extend(more);
    }
    changed.iter().any(|(line, targets)| !is_remark(line) && is_reached(targets, &reached))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_a_command_reaches_counts() {
        let makefile = "PY := python\n.PHONY: docs\nall:\n\tcc a.c\ntest: unit\nunit:\n\t$(PY) t\n\ndocs:\n\tsphinx\n";
        let reached = |call: &str| -> Vec<_> {
            let touches = |number: &usize| {
                touches_goal(makefile, &[Line { number: *number, text: String::new() }], &[call])
            };
            (1..=10).filter(touches).collect()
        };
        assert_eq!(reached("make test"), [1, 5, 6, 7]);
        assert_eq!(reached("make -j2"), [1, 3, 4]);
    }
}
