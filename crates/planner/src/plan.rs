//! The planner's prompt. Its reply is free text, and is the plan.

use loopdex_agent::Section;
use loopdex_role::{Brief, CommandReport, earlier_failures};

const EVIDENCE: &str = "this attempt's folder in .loop-agent/evidence";

/// What the planner is given besides the task.
#[derive(Debug, Clone, Copy, Default)]
pub struct Context<'a> {
    /// Why earlier attempts failed.
    pub failures: &'a [String],
    /// How the latest attempts at related tasks went.
    pub progress: &'a str,
    /// What earlier implementers have left for it.
    pub notes: &'a [String],
    /// The task's verify commands, as they ran before any change.
    pub baseline: &'a [CommandReport],
    /// The plan that was just rejected, and the critique of it.
    pub rejected: Option<(&'a str, &'a str)>,
}

/// The planner's prompt.
pub fn plan_prompt(brief: &Brief, context: &Context) -> String {
    let (plan, critique) = context.rejected.unwrap_or_default();
    brief
        .prompt("planner", include_str!("../prompts/planner.md"))
        .with(CommandReport::section("Verify before any change", context.baseline))
        .with(
            Section::new("Progress of related tasks", ".loop-agent/progress.txt")
                .part("", context.progress),
        )
        .with(loopdex_role::earlier_notes(context.notes))
        .with(earlier_failures(context.failures))
        .with(Section::new("Rejected plan", EVIDENCE).part("", plan))
        .with(Section::new("Objections to that plan", EVIDENCE).part("", critique))
        .render(brief.budget)
}

#[cfg(test)]
mod tests {
    use loopdex_agent::{Prompt, Templates};
    use loopdex_backlog::Task;

    use super::*;

    fn prompt(context: &Context, budget: usize) -> String {
        let task =
            &Task { id: "7".into(), title: "Add it".into(), checks: false, ..Task::default() };
        let (checks, templates) = (&["make lint".into()], &Templates::default());
        let brief = Brief {
            task,
            checks,
            spec: &[],
            protect: &[],
            instructions: &[],
            revised: &[],
            templates,
            budget,
        };
        plan_prompt(&brief, context)
    }

    #[test]
    fn a_first_attempt_gets_the_task_alone() {
        insta::assert_snapshot!(prompt(&Context::default(), 200_000));
    }

    #[test]
    fn a_retry_gets_its_history_within_the_budget() {
        let long = |start: &str| format!("{start} {}", "x".repeat(30_000));
        let baseline = [CommandReport { output: long("OUTPUT"), ..CommandReport::default() }];
        let context = Context {
            notes: &[],
            failures: &[long("FAILURE")],
            progress: &long("PROGRESS"),
            baseline: &baseline,
            rejected: Some((&long("PLAN"), &long("CRITIQUE"))),
        };
        let prompt = prompt(&context, Prompt::MIN_BUDGET);
        assert!(prompt.len() <= Prompt::MIN_BUDGET);
        for start in ["OUTPUT x", "FAILURE x", "PROGRESS x", "PLAN x", "CRITIQUE x"] {
            assert!(prompt.contains(start), "{start}");
        }
    }
}
