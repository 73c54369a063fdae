//! Divides a change into what is judged and what judges it, and builds trees that mix the two.

use std::collections::BTreeMap;

use loopdex_git::{Change, Oid};
use loopdex_guard::is_launcher;
use loopdex_journal::Step;
use loopdex_probe::with_tests_of;
use loopdex_toolchain::{Files, test_settings, with_test_settings_of};
use loopdex_verify::CommandResult;

use super::{Examiner, Trial};
use crate::halt::Flow;

/// A comment to every interpreter that a script is likely to have.
const EMPTY_SCRIPT: &str = "#!/bin/sh\n";

/// What a changed file is to the verify commands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Code,
    /// Code, with inline tests that changed.
    CodeAndTests,
    /// A test, data for one, or a script whose exit code is the verdict.
    Tests,
    /// It decides how tests run.
    Launcher,
    /// A manifest whose settings for tests changed.
    Manifest,
}

pub(super) type Parts = BTreeMap<String, Part>;

impl Part {
    pub(super) fn is_machinery(self) -> bool {
        matches!(self, Self::Launcher | Self::Manifest)
    }
}

pub(super) fn divide(trial: &mut Trial) -> Flow {
    trial.parts = trial.find_parts()?;
    Ok(())
}

/// A tree, as the toolchain reads a project.
pub(super) struct TreeFiles<'a>(&'a dyn Examiner, &'a Oid);

impl Files for TreeFiles<'_> {
    fn read(&self, path: &str) -> Option<String> {
        self.0.read(self.1, path).map(|text| text.trim_start_matches('\u{feff}').into())
    }

    fn has(&self, path: &str) -> bool {
        self.0.has(self.1, path)
    }
}

impl Trial<'_> {
    pub(super) fn files<'a>(&'a self, tree: &'a Oid) -> TreeFiles<'a> {
        TreeFiles(&*self.examiner, tree)
    }

    /// The part of a file that is tests.
    pub(super) fn tests_in(&self, tree: &Oid, path: &str) -> String {
        let text = self.examiner.read(tree, path).unwrap_or_default();
        if self.part(path) == Part::CodeAndTests {
            loopdex_probe::inline_tests(path, &text)
        } else {
            text
        }
    }

    fn find_parts(&mut self) -> Flow<Parts> {
        let mut parts: Parts = self.with_rules(|rules| {
            let part = |diff: &loopdex_git::FileDiff| {
                let path = &diff.change.path;
                if is_launcher(diff, rules) {
                    return Part::Launcher;
                } else if rules.tests.contains(path) {
                    return Part::Tests;
                } else if !loopdex_probe::is_source(path) && test_settings(path).is_none() {
                    return Part::Code;
                }
                let [old, new] = (rules.read)(path).map(Option::unwrap_or_default);
                match with_tests_of(path, &old, &new) {
                    Some(_) => Part::CodeAndTests,
                    None => with_test_settings_of(path, &old, &new)
                        .map_or(Part::Code, |_| Part::Manifest),
                }
            };
            self.work.diffs.iter().map(|diff| (diff.change.path.clone(), part(diff))).collect()
        });
        for script in
            self.case.task.verify.iter().flat_map(|command| loopdex_verify::scripts(command))
        {
            if parts.get(&script) == Some(&Part::Code) && self.passes_with_empty(&script)? {
                parts.insert(script, Part::Tests);
            }
        }
        Ok(parts)
    }

    /// A script may be the product or its judge. Only a judge can be emptied without a failure.
    fn passes_with_empty(&mut self, script: &str) -> Flow<bool> {
        self.examiner.enter(Step::OldTests)?;
        let emptied = self.examiner.with_file(&self.work.candidate.tree, script, EMPTY_SCRIPT)?;
        Ok(self
            .examiner
            .results(&emptied, &self.case.task.verify)?
            .iter()
            .all(CommandResult::passed))
    }

    pub(super) fn part(&self, path: &str) -> Part {
        self.parts.get(path).copied().unwrap_or(Part::Code)
    }

    /// The tree `code`, with what judges it taken from `judges`, in the files that `is_taken` picks.
    pub(super) fn mix(
        &self,
        code: &Oid,
        judges: &Oid,
        is_taken: impl Fn(&Change) -> bool,
    ) -> Flow<Oid> {
        let mut changes = self.examiner.changes(code, judges)?;
        changes.retain(|change| self.part(&change.path) != Part::Code && is_taken(change));
        let is_whole =
            |change: &Change| matches!(self.part(&change.path), Part::Tests | Part::Launcher);
        let (whole, partial): (Vec<_>, Vec<_>) = changes.into_iter().partition(is_whole);
        let mut tree = self.examiner.apply(code, &whole)?;
        for Change { path, .. } in partial {
            let [ours, theirs] =
                [code, judges].map(|tree| self.examiner.read(tree, &path).unwrap_or_default());
            if let Some(mixed) = with_tests_of(&path, &ours, &theirs)
                .or_else(|| with_test_settings_of(&path, &ours, &theirs))
            {
                tree = self.examiner.with_file(&tree, &path, &mixed)?;
            }
        }
        Ok(tree)
    }
}
