//! The files, and the parts of files, that decide how tests run.

use loopdex_git::FileDiff;
use loopdex_toolchain::{Files, TestSettings, steps_of, test_settings, with_test_settings_of};

use crate::test_edits::is_rewritten;
use crate::{Rules, task_runners};

/// Whether any line of the file may decide how the tests that judge the task run.
pub fn is_launcher(diff: &FileDiff, rules: &Rules) -> bool {
    match test_settings(&diff.change.path) {
        Some(TestSettings::Whole | TestSettings::Build) => true,
        Some(TestSettings::TasksOf(program)) => task_runners::is_at_stake(diff, program, rules),
        _ => false,
    }
}

/// Whether tests may now run in a weaker way. What the old tests have held under is no weaker,
/// unless it takes something away that later tasks would have faced.
pub(crate) fn may_weaken(diff: &FileDiff, rules: &Rules) -> bool {
    let path = &diff.change.path;
    let Some(settings) = test_settings(path) else { return false };
    let loses_lines =
        || !diff.removed.iter().all(|line| is_rewritten(line, &diff.removed, &[&diff.added]));
    match settings {
        TestSettings::Build => !rules.old_tests_hold,
        TestSettings::Whole | TestSettings::TasksOf(_) => {
            is_launcher(diff, rules) && (!rules.old_tests_hold || loses_lines())
        }
        TestSettings::Keys(_) | TestSettings::Sections(_) => {
            let [Some(old), Some(new)] = (rules.read)(path) else { return false };
            let has_tests = old.contains("test")
                || new.contains("test")
                || matches!(settings, TestSettings::Sections(_));
            has_tests
                && with_test_settings_of(path, &old, &new).is_some()
                && (!rules.old_tests_hold || loses_steps(rules))
        }
    }
}

/// One side of the change.
struct Side<'a>(&'a Rules<'a>, usize);

impl Files for Side<'_> {
    fn read(&self, path: &str) -> Option<String> {
        (self.0.read)(path)[self.1].take()
    }

    fn has(&self, path: &str) -> bool {
        self.read(path).is_some()
    }
}

/// Whether a script that a command calls has lost or changed one of its steps.
fn loses_steps(rules: &Rules) -> bool {
    rules.commands.iter().any(|command| {
        let [old, new] =
            [0, 1].map(|side| steps_of(command, &Side(rules, side)).unwrap_or_default());
        old != [command.as_str()] && old.iter().any(|step| !new.contains(step))
    })
}
