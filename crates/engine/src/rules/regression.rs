//! Which commands of done tasks must still hold.

use std::collections::HashSet;

use loopdex_backlog::Task;

/// The verify commands of a done task. They run together, since one may need what another built.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct DoneTask {
    pub(crate) id: String,
    pub(crate) commands: Vec<String>,
}

pub(crate) fn supersede_hint(id: &str) -> String {
    format!("if this task is meant to replace that behaviour, add `supersedes: [\"{id}\"]` to it")
}

pub(crate) fn flaky_note(id: &str) -> String {
    format!("the verify commands of task {id} are flaky: they failed, then passed")
}

/// The done tasks that no task has retired, the one about to land included.
pub(crate) fn unretired<'t>(
    done: &'t [Task],
    landing: Option<&'t Task>,
) -> impl DoubleEndedIterator<Item = &'t Task> {
    let retired: HashSet<_> =
        done.iter().chain(landing).flat_map(|task| &task.supersedes).collect();
    done.iter().filter(move |task| !retired.contains(&task.id))
}

/// What is left to run for these tasks. A command is spared only if none after it is due, since it
/// may build what they test.
pub(crate) fn left_to_run<'t>(
    tasks: impl IntoIterator<Item = &'t Task>,
    may_run: impl Fn(&String) -> bool,
    has_passed: impl Fn(&String) -> bool,
) -> impl Iterator<Item = DoneTask> {
    let mut seen = HashSet::new();
    tasks
        .into_iter()
        .map(move |task| {
            let mut commands: Vec<_> =
                task.verify.iter().filter(|command| may_run(command)).cloned().collect();
            let is_due = |count: &usize| {
                !has_passed(&commands[count - 1]) && seen.insert(commands[..*count].to_vec())
            };
            let last_due = (1..=commands.len()).filter(is_due).max();
            commands.truncate(last_due.unwrap_or(0));
            DoneTask { id: task.id.clone(), commands }
        })
        .filter(|task| !task.commands.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::task;

    #[test]
    fn only_a_done_or_landing_task_retires_commands_and_each_runs_once() {
        let done = |id| task(id, &[], &[]);
        let later = Task { supersedes: vec!["a".into()], ..task("c", &[], &[]) };
        let twin = Task { verify: done("b").verify, ..done("twin") };
        let tasks = [done("a"), done("b"), twin];
        let owners = |landing| -> Vec<_> {
            left_to_run(unretired(&tasks, landing), |_| true, |_| false)
                .map(|task| task.id)
                .collect()
        };
        assert_eq!(owners(None), ["a", "b"]);
        assert_eq!(owners(Some(&later)), ["b"]);
    }

    #[test]
    fn a_shared_command_runs_again_only_ahead_of_one_that_is_due() {
        let done = |id, verify: &str| Task {
            verify: verify.split(' ').map(Into::into).collect(),
            ..task(id, &[], &[])
        };
        let tasks =
            [done("a", "build one passed"), done("b", "build denied two"), done("c", "build")];
        let may_run = |command: &String| command != "denied";
        let due = left_to_run(&tasks, may_run, |command| command == "passed");
        let lists: Vec<_> = due.map(|task| task.commands.join(" ")).collect();
        assert_eq!(lists, ["build one", "build two"]);
    }
}
