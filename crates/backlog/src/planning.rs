//! When a task is planned before it is implemented, and which others its planner hears of.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Task;
use crate::yaml::parse_bool;

/// The most that a small task has of each.
const SMALL_FILES: usize = 5;
const SMALL_CRITERIA: usize = 5;
const SMALL_TEXT_BYTES: usize = 2_000;

/// The value of `plan`, in the settings or in a task.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Planning {
    /// `true`: every attempt is planned.
    #[default]
    Always,
    /// `false`: none is.
    Never,
    /// `auto`: all but the first attempt at a small, well-specified task.
    Auto,
}

impl Planning {
    pub(crate) fn value(self) -> Value {
        match self {
            Self::Always => true.into(),
            Self::Never => false.into(),
            Self::Auto => "auto".into(),
        }
    }
}

impl FromStr for Planning {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match parse_bool(text) {
            Some(true) => Ok(Self::Always),
            Some(false) => Ok(Self::Never),
            None if text.trim().eq_ignore_ascii_case("auto") => Ok(Self::Auto),
            None => Err("write true or false, or auto".into()),
        }
    }
}

impl Task {
    /// Its own `plan`, if it has one.
    pub fn own_planning(&self) -> Option<Planning> {
        if self.plan { self.planning } else { Some(Planning::Never) }
    }

    /// Whether an attempt after so many failures is planned, given the project's `plan`.
    pub fn is_planned(&self, setting: Planning, failures: usize) -> bool {
        match self.own_planning().unwrap_or(setting) {
            Planning::Always => true,
            Planning::Never => false,
            Planning::Auto => failures > 0 || !self.is_small_and_clear(),
        }
    }

    /// Whether the other task bears on this one: it is named here, or their `files` overlap.
    pub fn is_related_to(&self, other: &Self) -> bool {
        let share_files = || {
            !self.files.is_empty()
                && !other.files.is_empty()
                && self.scope().overlaps(&other.scope())
        };
        let is_named = self.depends.iter().chain(&self.supersedes).any(|id| *id == other.id);
        self.id != other.id && (is_named || share_files())
    }

    /// It says where the change goes and how it is checked, so a plan would only repeat it.
    fn is_small_and_clear(&self) -> bool {
        let names_no_place = |entry: &String| entry.chars().all(|c| "*/.".contains(c));
        let text = self.criteria.iter().chain([&self.description, &self.notes]);
        !self.verify.is_empty()
            && (1..=SMALL_FILES).contains(&self.files.len())
            && !self.files.iter().any(names_no_place)
            && self.criteria.len() <= SMALL_CRITERIA
            && text.map(String::len).sum::<usize>() <= SMALL_TEXT_BYTES
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse_task;

    const SMALL: &str = "files: [a.rs], verify: make";

    fn task(keys: &str) -> Task {
        parse_task(&format!("{{id: a, title: A, {keys}}}")).unwrap()
    }

    #[test]
    fn auto_skips_only_the_first_plan_of_a_small_and_clear_task() {
        assert!(!task(SMALL).is_planned(Planning::Auto, 0));
        assert!(task(SMALL).is_planned(Planning::Auto, 1));
        for keys in [
            "files: [a.rs]",
            "verify: make",
            "files: ['**'], verify: make",
            "files: [a, b, c, d, e, f], verify: make",
            &format!("{SMALL}, criteria: [a, b, c, d, e, f]"),
            &format!("{SMALL}, description: {}", "word ".repeat(500)),
        ] {
            assert!(task(keys).is_planned(Planning::Auto, 0), "{keys}");
        }
    }

    #[test]
    fn a_tasks_own_value_beats_the_setting_and_is_written_back() {
        for (value, setting, is_planned) in [
            ("true", Planning::Never, true),
            ("false", Planning::Always, false),
            ("auto", Planning::Always, false),
        ] {
            let task = task(&format!("{SMALL}, plan: {value}"));
            assert_eq!(task.is_planned(setting, 0), is_planned, "{value}");
            assert_eq!(parse_task(&task.to_yaml()).unwrap(), task);
        }
    }

    #[test]
    fn spelling_out_the_default_changes_no_stored_hash() {
        let explicit = task(&format!("{SMALL}, plan: true"));
        assert_eq!(explicit.content_hash(), task(SMALL).content_hash());
    }
}
