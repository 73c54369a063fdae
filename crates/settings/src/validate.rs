//! The checks that need every source: one file may use an agent that another defines.

use loopdex_backlog::Diagnostic;
use loopdex_process::Backend;

use crate::words::suggest;
use crate::{BUILT_IN_AGENTS, Settings};

/// Enough to show a pattern; each costs a search for the nearest name.
const MAX_UNKNOWN_AGENTS: usize = 100;

/// Also gives each agent's name its defined spelling.
pub(crate) fn validate(settings: &mut Settings) -> Vec<Diagnostic> {
    let mut found = resolve_agents(settings);
    for (name, agent) in &settings.agents {
        let program = agent.command.first().or(agent.acp.first());
        let has_program = program.is_some_and(|program| !program.is_empty());
        if !has_program && agent.kind.is_none() && !BUILT_IN_AGENTS.contains(&name.as_str()) {
            let message = format!("the agent `{name:.60}` is not built in, and has no `command`");
            let built_in = suggest(name, &BUILT_IN_AGENTS);
            let hint = format!(
                "give it a `command`, an `acp` or a `kind`; for a built-in one, {built_in}"
            );
            found.push(settings.locate("agents", name, message, hint));
        }
    }
    let backend = settings.sandbox.backend;
    if matches!(backend, Backend::Docker | Backend::Podman) && settings.sandbox.image.is_none() {
        let name = backend.name();
        let message = format!("the {name} sandbox needs an image, and `sandbox.image` is not set");
        let hint = format!("write `sandbox: {{backend: {name}, image: NAME}}` in loopdex.yaml");
        found.push(settings.locate("sandbox", name, message, hint));
    }
    found
}

fn resolve_agents(settings: &mut Settings) -> Vec<Diagnostic> {
    let names = settings.agent_names();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let Settings { agent, roles, fallback, escalate, origins, .. } = settings;
    let mut uses: Vec<(String, &mut String)> = Vec::new();
    uses.extend(agent.as_mut().map(|name| ("agent".to_owned(), name)));
    for (role, choice) in roles {
        uses.extend(choice.agent.as_mut().map(|name| (format!("roles.{role}.agent"), name)));
    }
    uses.extend(fallback.iter_mut().map(|name| ("fallback".to_owned(), name)));
    for step in escalate {
        uses.extend(step.choice.agent.as_mut().map(|name| ("escalate.agent".to_owned(), name)));
    }
    let mut found = Vec::new();
    for (key, name) in uses.into_iter().filter(|(_, name)| !names.contains(&name.as_str())) {
        if let Some(known) = names.iter().find(|known| known.eq_ignore_ascii_case(name)) {
            (*known).clone_into(name);
        } else if found.len() < MAX_UNKNOWN_AGENTS {
            let hint = format!("{}, or define it under `agents`", suggest(name, &names));
            found.push(origins.error(&key, name, format!("unknown agent `{name:.60}`"), &hint));
        }
    }
    found
}
