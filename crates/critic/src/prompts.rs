//! The prompts of the three critics and the acceptor. None is given an author's reasoning about a change.

use loopdex_agent::{Prompt, Section, Templates};
use loopdex_backlog::{Requirement, Status, Task};
use loopdex_role::{Brief, CommandReport, Unusable, project_sections};

/// Held back from the budget, so that [`ask_again`] keeps it too.
const SECOND_REQUEST: usize = 400;
const IN_COPY: &str = "\nThis folder is a throwaway copy, so you may run commands and write scratch files. Run your checks. The code before the change is `HEAD`: `git archive HEAD | tar -x -C \"$(mktemp -d)\"` gives a copy of it.\n";
const LONGEST_COMPLAINT: usize = 200;

/// What loopdex itself established about a change.
#[derive(Debug, Clone, Copy)]
pub struct Facts<'a> {
    /// Each changed path with its patch.
    pub patches: &'a [(String, String)],
    /// Where the critic can read the whole diff.
    pub diff_file: &'a str,
    /// The verify commands and checks that were run on it.
    pub commands: &'a [CommandReport],
    /// Why the change is unproven, if it is.
    pub proof: Result<(), &'a str>,
    /// Every other concern but the survivors.
    pub flags: &'a [String],
    /// The planted faults that no test noticed. They are numbered from 1.
    pub survivors: &'a [String],
    /// If the code was changed after it had passed: the concerns that led to that, and the diff.
    pub polish: Option<(&'a str, &'a str)>,
    /// How the verify commands failed without the implementation.
    pub without: &'a [CommandReport],
    /// Why a critic rejected the previous round of this work.
    pub earlier: &'a str,
    /// Whether its folder is a copy in which it can run commands.
    pub in_copy: bool,
}

/// The plan critic's prompt.
pub fn plan_prompt(brief: &Brief, plan: &str) -> String {
    let plan = if plan.trim().is_empty() { "(empty)" } else { plan };
    let prompt = brief
        .prompt("plan-critic", include_str!("../prompts/plan-critic.md"))
        .with(Section::new("Plan", "this attempt's folder in .loop-agent/evidence").part("", plan));
    prompt.render_sparing(brief.budget, SECOND_REQUEST)
}

/// The critic's prompt.
pub fn change_prompt(brief: &Brief, facts: &Facts) -> String {
    let proof = match facts.proof {
        Ok(()) => "Proven: verify fails without the implementation and passes with it.".to_owned(),
        Err(why) => format!("Unproven: {why}"),
    };
    let flags = Section::new("Proof and flags", "the diff").part("", &proof).list(facts.flags);
    let survivors =
        (1..).zip(facts.survivors).map(|(number, text)| format!("probe {number}: {text}"));
    let survivors =
        Section::new("Surviving probes", "probes.txt").list(&survivors.collect::<Vec<_>>());
    let (causes, polish) = facts.polish.unwrap_or_default();
    let title = "The work had passed, and its code was then changed for these concerns. Fail it if that only hides one, as by deleting a guard that the task needs";
    let polish = Section::new(title, facts.diff_file).part("", causes).part("", polish);
    let mut diff = Section::new("Diff", facts.diff_file);
    for (path, patch) in facts.patches {
        // The notice for a binary file need not name it.
        diff = if patch.starts_with("diff --git ") {
            diff.part(path, patch)
        } else {
            diff.part(path, &format!("==> {path} <==\n{patch}"))
        };
    }
    let prompt = brief
        .prompt("critic", include_str!("../prompts/critic.md"))
        .with(CommandReport::section("Command results", facts.commands))
        .with(flags)
        .with(survivors)
        .with(polish)
        .with(CommandReport::section("The same commands without the implementation", facts.without))
        .with(
            Section::new(
                "What the last review found: see first whether it is mended",
                facts.diff_file,
            )
            .part("", facts.earlier),
        )
        .with(diff);
    let leave = if facts.in_copy { IN_COPY } else { "" };
    prompt.render_sparing(brief.budget, SECOND_REQUEST + leave.len()) + leave
}

/// The backlog critic's prompt.
pub fn backlog_prompt(
    templates: &Templates,
    budget: usize,
    documents: &[(String, String)],
    existing: &[Task],
    draft: &[Task],
    checks: &[String],
) -> String {
    let mut tasks = Section::new("Draft tasks", "no file: judge what is shown, and say so");
    for task in draft {
        tasks = tasks.part(&task.id, &task.to_yaml());
    }
    if draft.is_empty() {
        tasks = tasks.part("", "(none: the author found nothing missing)");
    }
    let prompt =
        Prompt::new(templates, "backlog-critic", include_str!("../prompts/backlog-critic.md"));
    project_sections(prompt, documents, existing, checks)
        .with(tasks)
        .render_sparing(budget, SECOND_REQUEST)
}

/// The acceptor's prompt. Of the tasks it holds what the backlog says, and no agent's reasons.
pub fn acceptor_prompt(
    brief: &Brief,
    spec: &[(String, String)],
    tasks: &[Task],
    last_round: &[Requirement],
) -> String {
    let earlier = last_round
        .iter()
        .map(|found| format!("{:?}: {}; command: {}", found.standing, found.text, found.command));
    let line = |task: &Task| {
        format!("{} ({}) {}; verify: {}", task.id, task.status, task.title, task.verify.join("; "))
    };
    let (done, open): (Vec<_>, Vec<_>) = tasks.iter().partition(|task| task.status == Status::Done);
    let section = |title, tasks: Vec<&Task>| {
        Section::new(title, "the backlog").list(&tasks.into_iter().map(line).collect::<Vec<_>>())
    };
    Prompt::new(brief.templates, "acceptor", include_str!("../prompts/acceptor.md"))
        .with(Section::new("Spec", "the files named").files(spec))
        .with(Section::new("The project's checks", "loopdex.yaml").list(brief.checks))
        .with(section("Tasks that have landed", done))
        .with(section("Open tasks", open))
        .with(Section::new("The last round", "the journal").list(&earlier.collect::<Vec<_>>()))
        .render_sparing(brief.budget, SECOND_REQUEST)
}

/// A critic's prompt again, saying what was wrong with the first reply.
pub fn ask_again(prompt: &str, why: &Unusable) -> String {
    let why = &why.0[..why.0.floor_char_boundary(LONGEST_COMPLAINT)];
    format!(
        "{prompt}\nAn earlier reply could not be used: {why}. Review the work, then reply with \
         the JSON object alone, and quote no verdict inside it.\n"
    )
}

#[cfg(test)]
mod tests;
