//! What a project says about how its code is written, kept short enough to give with every task.

use loopdex_agent::Role;

const GUIDES: [&str; 5] = [
    "CONTRIBUTING.md",
    ".github/CONTRIBUTING.md",
    "docs/CONTRIBUTING.md",
    "CONTRIBUTING.rst",
    "CONTRIBUTING",
];
const GUIDE_BYTES: usize = 2_500;
const LINT_BYTES: usize = 400;
const MOST_LINT_FILES: usize = 4;
const SUBJECT_BYTES: usize = 100;

/// A name, and the text that goes under it.
type Excerpt = (String, String);

/// The start of the contributing guide, the lint settings and recent commit subjects. Gather them
/// once for a run, so that every task's prompt starts the same.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Conventions {
    guide: Option<Excerpt>,
    habits: Vec<Excerpt>,
}

impl Conventions {
    /// How many commit subjects show a project's habit.
    pub const SUBJECTS: usize = 5;

    /// `read` gives a project file's text. That and the `subjects` must be redacted already.
    pub fn gather(read: impl Fn(&str) -> Option<String>, subjects: &[String]) -> Self {
        let guide = GUIDES.iter().find_map(|name| excerpt(name, &read(name)?, GUIDE_BYTES));
        let lints = loopdex_toolchain::lint_settings(&read);
        let lints = lints.filter_map(|(name, text)| excerpt(name, &text, LINT_BYTES));
        let mut habits: Vec<_> = lints.take(MOST_LINT_FILES).collect();
        let subjects: Vec<_> = (subjects.iter().take(Self::SUBJECTS))
            .map(|subject| &subject[..subject.floor_char_boundary(SUBJECT_BYTES)])
            .collect();
        habits.extend(excerpt("recent commit subjects", &subjects.join("\n"), usize::MAX));
        Self { guide, habits }
    }

    /// What bears on a role's job, for [`Brief::instructions`](crate::Brief::instructions). A
    /// critic leaves lint to the checks, and a plan has no style to judge.
    pub fn for_role(&self, role: Role) -> Vec<(String, String)> {
        let habits = self.habits.iter().filter(|_| role.writes() || role == Role::Planner);
        let guide = self.guide.iter().filter(|_| role != Role::PlanCritic);
        guide.chain(habits).cloned().collect()
    }
}

/// The text's start, in whole lines where it has any.
fn excerpt(name: &str, text: &str, limit: usize) -> Option<Excerpt> {
    let text = text.trim();
    let start = &text[..text.floor_char_boundary(limit)];
    let shown = if start.len() == text.len() {
        text.to_owned()
    } else {
        let lines = start.rsplit_once('\n').map_or(start, |(lines, _)| lines);
        format!("{lines}\n[… the rest is in {name}]")
    };
    (!text.is_empty()).then(|| (name.to_owned(), shown))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gather(files: &[(&str, &str)]) -> Conventions {
        let read = |path: &str| {
            files.iter().find(|(name, _)| *name == path).map(|(_, text)| (*text).to_owned())
        };
        Conventions::gather(read, &["fix: trim names".into()])
    }

    #[test]
    fn each_role_gets_what_bears_on_its_job() {
        let conventions = gather(&[
            (".github/CONTRIBUTING.md", "Test each fix."),
            ("pyproject.toml", "[project]\nname = 'a'\n[tool.ruff]\nfix = true\n[tool.other]\n"),
            ("Cargo.toml", "[package]\nname = 'a'\n"),
        ]);
        let texts = |role| -> Vec<_> {
            conventions.for_role(role).into_iter().map(|(_, text)| text).collect()
        };
        let all = ["Test each fix.", "[tool.ruff]\nfix = true", "fix: trim names"];
        assert_eq!([texts(Role::Implementer), texts(Role::Planner)], [all, all]);
        assert_eq!(texts(Role::Critic), all[..1]);
        assert!(texts(Role::PlanCritic).is_empty());
    }

    #[test]
    fn a_long_guide_is_cut_and_says_where_it_goes_on() {
        let conventions = gather(&[("CONTRIBUTING.md", &"Écrivez.\n".repeat(9_000))]);
        let (_, text) = conventions.guide.unwrap();
        assert!(text.len() < GUIDE_BYTES + 100);
        assert!(text.ends_with("Écrivez.\n[… the rest is in CONTRIBUTING.md]"));
    }
}
