//! The repository's commit hooks. They run before verify, so that what a formatter makes of the
//! candidate is what every later gate judges.

use loopdex_backlog::Task;
use loopdex_git::{HookRunner, Hooks, TASK_TRAILER as TRAILER};
use loopdex_journal::Step;
use loopdex_process::{Command, Kind};
use loopdex_secrets::{PROVIDER_KEYS, one_line, printable};

use super::Attempt;
use super::gates::Work;
use crate::halt::{Flow, Rejection};

/// The message of a task's commit. A title is one line, so it cannot add a trailer of its own.
pub(crate) fn commit_message(template: &str, task: &Task) -> String {
    let title = one_line(&task.title, 500);
    let subject: Vec<_> =
        template.split("{title}").map(|part| part.replace("{id}", &task.id)).collect();
    format!("{}\n\n{TRAILER}: {}\n", subject.join(&title).trim(), task.id)
}

impl Attempt<'_, '_> {
    pub(super) fn hooks(&mut self, mut work: Work) -> Flow<(Work, String)> {
        let title = self.session.project.secrets().redact(&self.task.title).into_owned();
        let message = commit_message(
            &self.session.settings.commit_message,
            &Task { title, ..self.task.clone() },
        );
        if !self.session.settings.commit {
            return Ok((work, message));
        }
        let mut may_retry = true;
        loop {
            let verdict = match self.run_hooks(&work, &message)? {
                Hooks::None => return Ok((work, message)),
                Hooks::Passed { message } => Ok(with_trailer(message, self.task)),
                Hooks::Rejected { hook, output } => Err((hook, printable(&output).into_owned())),
            };
            let after = self.bench.freeze()?;
            let rewritten = after.tree != work.candidate.tree
                || after.private != work.candidate.private
                || after.nested_repos != work.candidate.nested_repos
                || after.own_changes != work.candidate.own_changes;
            if rewritten {
                self.bench
                    .note("a commit hook changed the work, which was judged as the hook left it")?;
                work = self.guards()?;
            }
            match verdict {
                Ok(message) => return Ok((work, message)),
                // Many formatters fail once to say that they have changed something.
                Err(_) if rewritten && std::mem::take(&mut may_retry) => {}
                Err((hook, output)) => {
                    self.bench.write(&format!("{hook}.log"), &output)?;
                    let reason = format!("the {hook} hook rejected the commit");
                    return Err(Rejection::new(Step::Hooks, reason).excerpt(&output).into());
                }
            }
        }
    }

    /// Hooks run the candidate's code, so they are confined. They also stage files and fetch tools.
    pub(super) fn hook_runner(&self) -> Box<HookRunner<'static>> {
        let session = self.session;
        let mut access = self.bench.access(Kind::Setup);
        access.writable = session.repo.git_dirs();
        access.read_only = vec![session.project.layout().folder().into()];
        let (sandbox, cancel) = (session.tools.sandbox().clone(), session.cancel.clone());
        let timeout = session.settings.verify_timeout;
        let keep = session.settings.verify_env.clone();
        Box::new(move |command| {
            let withheld = PROVIDER_KEYS.iter().filter(|key| !keep.iter().any(|kept| kept == *key));
            let command = withheld.fold(command, Command::env_remove);
            command.timeout(timeout).cancel(&cancel).confine(&sandbox, &access)
        })
    }

    fn run_hooks(&mut self, work: &Work, message: &str) -> Flow<Hooks> {
        let confine = self.hook_runner();
        let bench = &mut self.bench;
        let said = bench.slot.workspace.run_hooks(
            &bench.snapshot,
            &work.candidate.tree,
            message,
            &confine,
        );
        if !matches!(said, Ok(Hooks::None)) {
            let settled = bench.settle(true);
            bench.enter(Step::Hooks)?;
            settled?;
        }
        Ok(said?)
    }
}

/// A hook may reword the message, but the trailer is how the commit is found again.
fn with_trailer(message: String, task: &Task) -> String {
    let trailer = format!("{TRAILER}: {}", task.id);
    let last_paragraph = message.trim_end().rsplit_once("\n\n").map_or("", |(_, last)| last);
    if last_paragraph.lines().any(|line| line == trailer) {
        return message;
    }
    let rest: Vec<_> = message.lines().filter(|line| *line != trailer).collect();
    format!("{}\n\n{trailer}\n", rest.join("\n").trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_stays_text_and_the_trailer_survives_a_hook() {
        let task = Task {
            id: "7".into(),
            title: "Print {id}\n\nLoopdex-Task: 9".into(),
            ..Task::default()
        };
        assert_eq!(
            commit_message("feat({id}): {title}", &task),
            "feat(7): Print {id} Loopdex-Task: 9\n\nLoopdex-Task: 7\n"
        );
        let reworded = "Subject\n\nLoopdex-Task: 7\n\nA footer\n";
        assert!(with_trailer(reworded.into(), &task).ends_with("A footer\n\nLoopdex-Task: 7\n"));
        let signed = "Subject\n\nLoopdex-Task: 7\nChange-Id: I1\n";
        assert_eq!(with_trailer(signed.into(), &task), signed);
    }
}
