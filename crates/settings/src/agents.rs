//! Reads `agents`, `roles` and `escalate`. The maps merge key by key across files.

use std::collections::HashSet;

use crate::layer::Field;
use crate::model::ALL_ROLES;
use crate::words::position;
use crate::{AgentSettings, BUILT_IN_AGENTS, Choice, Escalation, Prices, Settings, values};

/// Keeps the checks of agent names quick, whatever the file holds.
const MAX_AGENTS: usize = 1000;

pub(crate) fn read_agents(mut field: Field, settings: &mut Settings) {
    let entries = field.reader.entries(field.node, "`agents`");
    if entries.len() > MAX_AGENTS {
        return field.error(&format!("has over {MAX_AGENTS} entries"), "remove the unused ones");
    }
    let mut seen = HashSet::new();
    for entry in entries {
        let built_in = BUILT_IN_AGENTS.into_iter().find(|name| entry.is(name));
        let name = built_in.unwrap_or(entry.name().trim());
        let path = format!("agents.{name}");
        if name.is_empty() || !seen.insert(name) {
            field.at(&entry.key, &path).error("needs a name of its own", "rename or remove it");
            continue;
        }
        field.at(&entry.key, &path).remember("agents", name);
        let agent = settings.agents.entry(name.to_owned()).or_default();
        read_agent(field.at(&entry.value, &path), agent);
    }
}

fn read_agent(mut field: Field, agent: &mut AgentSettings) {
    let programs = ["command", "acp", "kind"].into_iter().filter(|key| field.gives(key));
    match programs.collect::<Vec<_>>()[..] {
        [] => {}
        // It replaces the program that an earlier file gave.
        [_] => (agent.command, agent.acp, agent.kind) = Default::default(),
        [one, other, ..] => {
            field.error(&format!("has both `{one}` and `{other}`"), "keep one of the two");
        }
    }
    let keys =
        ["command", "acp", "kind", "model", "effort", "args", "keep_env", "max_jobs", "prices"];
    field.each(&keys, |key, value| match key {
        "command" => agent.command = value.arguments(),
        "acp" => agent.acp = value.arguments(),
        "kind" => value.option(&mut agent.kind, |text| {
            position(text, &BUILT_IN_AGENTS).map(|index| BUILT_IN_AGENTS[index].to_owned())
        }),
        "model" => value.option(&mut agent.model, values::text),
        "effort" => read_effort(value, &mut agent.effort),
        "args" => agent.args = value.arguments(),
        "keep_env" => agent.keep_env = value.names(values::variable_name),
        "max_jobs" => value.option(&mut agent.max_jobs, values::jobs),
        _ => agent.prices = Some(read_prices(value)),
    });
}

/// `none` is a real effort for some models, so it does not unset this.
fn read_effort(field: Field, effort: &mut Option<String>) {
    *effort = None;
    field.set(effort, |text| Ok(Some(text.to_ascii_lowercase())));
}

fn read_prices(mut field: Field) -> Prices {
    let mut prices = Prices::default();
    field.each(&["input", "cached_input", "output"], |key, value| match key {
        "input" => value.set(&mut prices.input, values::price),
        "cached_input" => value.option(&mut prices.cached_input, values::price),
        _ => value.set(&mut prices.output, values::price),
    });
    if !field.gives("input") || !field.gives("output") {
        let hint = "give dollars for a million tokens: {input: 1.25, output: 10}";
        field.error("needs both `input` and `output`", hint);
    }
    prices
}

pub(crate) fn read_roles(mut field: Field, settings: &mut Settings) {
    field.each(&ALL_ROLES, |role, mut value| {
        let mut new = Choice::default();
        if value.node.as_str().is_some() {
            let (node, name) = (value.node, format!("{}.agent", value.name));
            value.at(node, &name).agent(&mut new.agent);
        } else {
            value.each(&["agent", "model", "effort"], |key, part| read_choice(key, part, &mut new));
        }
        let old = settings.roles.remove(role).unwrap_or_default();
        // A model that was chosen for another agent would mean nothing to this one.
        if new.agent.is_none() || new.agent == old.agent {
            new = Choice {
                agent: old.agent,
                model: new.model.or(old.model),
                effort: new.effort.or(old.effort),
            };
        }
        settings.roles.insert(role.to_owned(), new);
    });
}

fn read_choice(key: &str, field: Field, choice: &mut Choice) {
    match key {
        "agent" => field.agent(&mut choice.agent),
        "model" => field.option(&mut choice.model, values::text),
        _ => read_effort(field, &mut choice.effort),
    }
}

pub(crate) fn read_escalations(mut field: Field, settings: &mut Settings) {
    settings.escalate.clear();
    let (list, mut after) = (field.node, 0u32);
    for node in list.items() {
        let (mut step, mut choice) = (field.at(node, "escalate"), Choice::default());
        after = after.saturating_add(1);
        step.each(&["after", "agent", "model", "effort"], |key, value| match key {
            "after" => value.set(&mut after, values::positive),
            _ => read_choice(key, value, &mut choice),
        });
        if node.as_map().is_some() && choice == Choice::default() {
            step.error(
                "has a step that changes nothing",
                "give it an `agent`, `model` or `effort`",
            );
        }
        settings.escalate.push(Escalation { after, choice });
    }
    settings.escalate.sort_by_key(|step| step.after);
}
