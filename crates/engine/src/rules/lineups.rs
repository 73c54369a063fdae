//! Which agent, model and effort play each role.

use loopdex_agent::{Agent, Cli, Program, Role};
use loopdex_backlog::Task;
use loopdex_settings::{Choice, Settings};

// A budget that the settings accept is never quietly raised.
const _: () = assert!(loopdex_settings::MIN_PROMPT_BUDGET == loopdex_agent::Prompt::MIN_BUDGET);

/// The settings, with the default agent decided.
#[derive(Debug, Clone)]
pub(crate) struct Lineups<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) default: String,
}

impl Lineups<'_> {
    /// The roles that an attempt at this task needs, after so many failures.
    pub(crate) fn roles(&self, task: &Task, failures: usize) -> Vec<Role> {
        let mut roles = Vec::new();
        if task.is_planned(self.settings.plan, failures) {
            roles.extend([Role::Planner, Role::PlanCritic]);
        }
        roles.extend(has_tests_first(task, self.settings).then_some(Role::TestAuthor));
        roles.extend([Role::Implementer, Role::Critic]);
        roles
    }

    /// The first choice for a role. A task's own choice replaces the default, and for the
    /// implementer the role's too; `escalate` has the last word for those who do the work.
    pub(crate) fn lead(&self, role: Role, task: Option<&Task>, failures: usize) -> Agent {
        let settings = self.settings;
        let of_task = task.map(|task| Choice {
            agent: task.agent.clone(),
            model: task.model.clone(),
            effort: None,
        });
        let mut choice = Choice { agent: Some(self.default.clone()), ..Choice::default() };
        layer(&mut choice, of_task.as_ref());
        layer(&mut choice, settings.roles.get(role.name()));
        if choice.agent.as_ref() == Some(&self.default) && settings.model.is_some() {
            choice.model.clone_from(&settings.model);
        }
        if role == Role::Implementer {
            layer(&mut choice, of_task.as_ref());
        }
        if matches!(role, Role::Planner | Role::Implementer) {
            let mut due: Vec<_> =
                settings.escalate.iter().filter(|step| step.after as usize <= failures).collect();
            due.sort_by_key(|step| step.after);
            for step in due {
                layer(&mut choice, Some(&step.choice));
            }
        }
        self.agent(choice)
    }

    /// The first choice, then those who take over while it is limited.
    pub(crate) fn lineup(&self, role: Role, task: Option<&Task>, failures: usize) -> Vec<Agent> {
        let lead = self.lead(role, task, failures);
        let others = self.settings.fallback.iter().filter(|name| **name != lead.name);
        let others: Vec<_> = others
            .map(|name| self.agent(Choice { agent: Some(name.clone()), ..Choice::default() }))
            .collect();
        std::iter::once(lead).chain(others).collect()
    }

    /// Every agent that these tasks could call, once each.
    pub(crate) fn everyone<'t>(&self, tasks: impl IntoIterator<Item = &'t Task>) -> Vec<Agent> {
        let mut kinds: Vec<&Task> = tasks.into_iter().collect();
        let kind = |task: &&'t Task| {
            (&task.agent, task.own_planning(), has_tests_first(task, self.settings))
        };
        kinds.sort_by_key(kind);
        kinds.dedup_by_key(|task| kind(task));
        let stages = self.settings.escalate.iter().map(|step| step.after as usize).chain([0, 1]);
        let mut agents = Vec::new();
        for (failures, task) in
            stages.flat_map(|stage| kinds.iter().map(move |task| (stage, *task)))
        {
            let roles = self.roles(task, failures).into_iter();
            agents.extend(roles.flat_map(|role| self.lineup(role, Some(task), failures)));
        }
        agents.sort_by(|one, other| one.name.cmp(&other.name));
        agents.dedup_by(|one, other| one.name == other.name);
        agents
    }

    /// Whether the next attempt differs from the last by more than luck.
    pub(crate) fn escalates_after(&self, failures: usize) -> bool {
        self.settings.escalate.iter().any(|step| step.after as usize >= failures)
    }

    fn agent(&self, choice: Choice) -> Agent {
        let name = choice.agent.unwrap_or_else(|| self.default.clone());
        let own = self.settings.agents.get(&name).cloned().unwrap_or_default();
        let program = match Cli::from_name(own.kind.as_ref().unwrap_or(&name)) {
            _ if !own.acp.is_empty() => Program::Acp(own.acp),
            Some(cli) if own.command.is_empty() => Program::Cli(cli),
            _ => Program::Command(own.command),
        };
        let (model, effort) = (choice.model.or(own.model), choice.effort.or(own.effort));
        Agent { name, program, model, effort, args: own.args, keep_env: own.keep_env }
    }
}

/// Whether the task gets a test author. A refactor or a chore has no test that can fail first, so
/// it gets one only if it sets `tests_first` itself.
pub(crate) fn has_tests_first(task: &Task, settings: &Settings) -> bool {
    task.tests_first.unwrap_or(settings.tests_first && task.kind.is_none())
}

/// A model belongs to its agent, so another agent starts afresh.
fn layer(below: &mut Choice, above: Option<&Choice>) {
    let Some(above) = above.cloned() else { return };
    if above.agent.is_some() && above.agent != below.agent {
        *below = above;
    } else {
        below.model = above.model.or(below.model.take());
        below.effort = above.effort.or(below.effort.take());
    }
}

#[cfg(test)]
mod tests {
    use loopdex_settings::Escalation;

    use super::*;

    fn choice(agent: Option<&str>, model: &str) -> Choice {
        Choice { agent: agent.map(Into::into), model: Some(model.into()), effort: None }
    }

    #[test]
    fn each_layer_beats_the_one_below_and_a_model_stays_with_its_agent() {
        let mut settings = Settings {
            model: Some("flag".into()),
            fallback: vec!["codex".into(), "gemini".into()],
            ..Settings::default()
        };
        settings.roles.insert("critic".into(), choice(Some("claude"), "opus"));
        settings.escalate.push(Escalation { after: 2, choice: choice(None, "strong") });
        let lineups = Lineups { settings: &settings, default: "codex".into() };
        let task = Task { model: Some("own".into()), ..Task::default() };
        let cast = |role, failures| -> Vec<String> {
            let lineup = lineups.lineup(role, Some(&task), failures).into_iter();
            lineup
                .map(|agent| format!("{}:{}", agent.name, agent.model.unwrap_or_default()))
                .collect()
        };
        assert_eq!(cast(Role::Planner, 0), ["codex:flag", "gemini:"]);
        assert_eq!(cast(Role::Implementer, 1), ["codex:own", "gemini:"]);
        assert_eq!(cast(Role::Implementer, 2), ["codex:strong", "gemini:"]);
        assert_eq!(cast(Role::Critic, 2), ["claude:opus", "codex:", "gemini:"]);
        assert_eq!(lineups.everyone([&task]).len(), 3);
    }
}
