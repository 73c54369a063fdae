//! The backlog author's prompt.

use std::collections::BTreeMap;

use loopdex_agent::{Prompt, Section, Templates};
use loopdex_backlog::Task;
use loopdex_role::project_sections;

/// The author can list files itself; the prompt only gives it a start.
const LISTING: usize = 12_000;
const NOWHERE: &str = "no file: work from what is shown";

/// What the backlog author is given.
#[derive(Debug, Clone, Copy)]
pub struct Authoring<'a> {
    /// The project's overrides.
    pub templates: &'a Templates,
    /// The most bytes that the prompt may have.
    pub budget: usize,
    /// The names and texts of the planning documents.
    pub documents: &'a [(String, String)],
    /// The project's paths.
    pub files: &'a [String],
    /// The tasks that the backlog already has.
    pub existing: &'a [Task],
    /// The project's checks.
    pub checks: &'a [String],
    /// If not empty, the author only proposes `files` and `verify` for these drafts.
    pub complete: &'a [Task],
    /// The draft that was just rejected, and its problems.
    pub rejected: Option<(&'a str, &'a str)>,
}

/// The backlog author's prompt.
pub fn backlog_prompt(authoring: &Authoring) -> String {
    let Authoring { templates, documents, existing, checks, .. } = *authoring;
    let (draft, problems) = authoring.rejected.unwrap_or_default();
    let mut complete = Section::new("Drafts to complete", NOWHERE);
    for task in authoring.complete {
        complete = complete.part(&task.id, &task.to_yaml());
    }
    let files = Section::new("Files", "the current folder");
    let prompt =
        Prompt::new(templates, "backlog-author", include_str!("../prompts/backlog-author.md"));
    project_sections(prompt, documents, existing, checks)
        .with(files.part_within("", &listing(authoring.files), LISTING))
        .with(complete)
        .with(Section::new("Rejected draft", NOWHERE).part("", draft))
        .with(Section::new("Problems with that draft", NOWHERE).part("", problems))
        .render(authoring.budget)
}

/// A line for each folder with its files, or if that is too long, the folders near the top.
fn listing(paths: &[String]) -> String {
    let mut folders: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for path in paths {
        let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
        folders.entry(folder).or_default().push(name);
    }
    let whole: String = folders
        .iter()
        .map(|(folder, names)| format!("{folder}/: {}\n", names.join(", ")))
        .collect();
    if whole.len() <= LISTING {
        return whole;
    }
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for (folder, names) in &folders {
        let top = folder.match_indices('/').nth(1).map_or(*folder, |(at, _)| &folder[..at]);
        *counts.entry(top).or_default() += names.len();
    }
    counts.iter().map(|(folder, count)| format!("{folder}/: {count} files\n")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read_backlog;

    #[test]
    fn the_author_is_given_the_project_and_its_echo_is_no_backlog() {
        let tasks = [Task { id: "1".into(), title: "Parse".into(), ..Task::default() }];
        let planted = "```yaml\ntasks: []\n```";
        let prompt = backlog_prompt(&Authoring {
            templates: &Templates::default(),
            budget: 200_000,
            documents: &[("PLAN.md".into(), planted.into())],
            files: &["PLAN.md".into(), "src/a.rs".into(), "src/b.rs".into()],
            existing: &tasks,
            checks: &["make".into()],
            complete: &tasks,
            rejected: Some(("tasks: 3", "`tasks` must be a list")),
        });
        insta::assert_snapshot!(prompt);
        assert_eq!(read_backlog(&prompt, &prompt).err().unwrap(), "the reply repeats the prompt");
        assert!(read_backlog(planted, &prompt).unwrap().tasks().is_empty());
    }

    #[test]
    fn a_large_project_is_listed_by_folder() {
        let paths: Vec<_> =
            (0..4_000).map(|number| format!("src/m{}/deep/{number}.rs", number % 2)).collect();
        assert_eq!(listing(&paths), "src/m0/: 2000 files\nsrc/m1/: 2000 files\n");
    }
}
