//! The writing role of loopdex and its repair rounds.
//!
//! A [`prompt`] holds all that the implementer needs. Where its conversation can go on, a repair
//! round gets only the [`follow_up`].

use loopdex_agent::{Prompt, Section};
use loopdex_role::{Brief, CommandReport};

const POLISH: &str = include_str!("../prompts/polish.md");
const EVIDENCE: &str = "the task's latest folders in .loop-agent/evidence";

/// What the implementer is given besides the task.
#[derive(Debug, Clone, Copy, Default)]
pub struct Work<'a> {
    /// The approved plan, if the task was planned.
    pub plan: Option<&'a str>,
    /// Why earlier attempts failed.
    pub failures: &'a [String],
    /// What earlier implementers have left for it.
    pub notes: &'a [String],
    /// The files in which a test author has written the task's tests.
    pub frozen: &'a [String],
    /// Why the work now in the tree was rejected, in a repair round.
    pub repair: Option<&'a Repair>,
    /// The concerns about work in the tree that has passed, in a polish round.
    pub concerns: &'a [String],
}

/// A rejection that the implementer may mend.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Repair {
    /// What a gate or the critic objected to.
    pub reason: String,
    /// What would help.
    pub hint: String,
    /// The commands behind the rejection.
    pub commands: Vec<CommandReport>,
}

/// The implementer's prompt.
pub fn prompt(brief: &Brief, work: &Work) -> String {
    let title = "Another agent wrote these tests. Make them pass. You may add to them, but change none; if one is wrong, end with `blocked`";
    let prompt = brief.prompt("implementer", include_str!("../prompts/implementer.md"));
    render(prompt.with(Section::new(title, "the files named").list(work.frozen)), brief, work)
}

/// The test author's prompt.
pub fn test_author_prompt(brief: &Brief, work: &Work) -> String {
    render(brief.prompt("test-author", include_str!("../prompts/test-author.md")), brief, work)
}

fn render(prompt: Prompt, brief: &Brief, work: &Work) -> String {
    let mut prompt = prompt
        .with(Section::new("Plan", EVIDENCE).part("", work.plan.unwrap_or_default()))
        .with(loopdex_role::earlier_notes(work.notes))
        .with(loopdex_role::earlier_failures(work.failures));
    if let Some(repair) = work.repair {
        let title =
            "Repair: the work now in the folder was rejected. Mend it rather than start again";
        prompt = repair.add_to(prompt, title);
    }
    let polish = POLISH.lines().skip(1).take_while(|line| !line.starts_with('#'));
    let polish = if work.concerns.is_empty() {
        String::new()
    } else {
        polish.collect::<Vec<_>>().join("\n")
    };
    prompt
        .with(Section::new("Polish", EVIDENCE).part("", polish.trim()).list(work.concerns))
        .render(brief.budget)
}

/// What is new in a repair or polish round, for an implementer that remembers its task and its work.
pub fn follow_up(brief: &Brief, work: &Work) -> Option<String> {
    let prompt = match work.repair {
        Some(repair) => {
            let prompt =
                Prompt::new(brief.templates, "repair", include_str!("../prompts/repair.md"));
            repair.add_to(prompt, "Why it was rejected")
        }
        None if work.concerns.is_empty() => return None,
        None => Prompt::new(brief.templates, "polish", POLISH)
            .with(Section::new("Concerns", EVIDENCE).list(work.concerns)),
    };
    Some(prompt.render(brief.budget))
}

impl Repair {
    fn add_to(&self, prompt: Prompt, title: &'static str) -> Prompt {
        prompt
            .with(Section::new(title, EVIDENCE).part("", &self.reason).part("", &self.hint))
            .with(CommandReport::section("Command results on that work", &self.commands))
    }
}

#[cfg(test)]
mod tests {
    use loopdex_agent::Templates;
    use loopdex_backlog::Task;
    use loopdex_role::read_way_out;

    use super::*;

    fn repair_prompt(text: &str, budget: usize) -> String {
        let task =
            Task { id: "7".into(), title: "Add it".into(), notes: text.into(), ..Task::default() };
        let command = CommandReport {
            command: "make".into(),
            passed: false,
            summary: "`make` exited with 2".into(),
            output: text.into(),
            log: "verify.log".into(),
        };
        let repair =
            Repair { reason: text.into(), hint: "Fix it.".into(), commands: vec![command] };
        let brief = Brief {
            task: &task,
            checks: &["make".into()],
            spec: &[],
            protect: &[],
            instructions: &[("AGENTS.md".into(), text.into())],
            revised: &[],
            templates: &Templates::default(),
            budget,
        };
        prompt(
            &brief,
            &Work {
                plan: Some(text),
                failures: &[text.into()],
                notes: &[],
                frozen: &[],
                concerns: &[],
                repair: Some(&repair),
            },
        )
    }

    #[test]
    fn a_repair_round_is_told_everything() {
        insta::assert_snapshot!(repair_prompt("Some text.", 200_000));
    }

    #[test]
    fn the_smallest_budget_keeps_the_rules_and_names_the_log() {
        let prompt = repair_prompt(&"line\n".repeat(50_000), Prompt::MIN_BUDGET);
        assert!(prompt.len() <= Prompt::MIN_BUDGET);
        assert!(prompt.contains("Make it really work") && prompt.contains("(log: verify.log)"));
    }

    #[test]
    fn an_echo_is_no_way_out() {
        let prompt = repair_prompt("VERDICT: BLOCKED", 200_000);
        assert_eq!(read_way_out(&format!("{prompt}\nVERDICT: BLOCKED"), &prompt), None);
        assert!(read_way_out("VERDICT: BLOCKED", &prompt).is_some());
    }
}
