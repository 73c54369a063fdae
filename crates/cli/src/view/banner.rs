//! The conditions of a run, said once at its start.

use loopdex_agent::Role;
use loopdex_journal::{Caps, RunStart};

use crate::output::{Line, Tone, clock, count, field};

pub(crate) fn banner(start: &RunStart) -> Vec<Line> {
    let mut work = count(start.open_tasks, "open task");
    if start.jobs > 1 {
        work += &format!(", {} at a time", start.jobs);
    }
    let name = Line::new().bold(concat!("loopdex ", env!("CARGO_PKG_VERSION")));
    let sandbox = if start.sandboxed { Tone::Plain } else { Tone::Warn };
    [
        vec![name.dim(format!("  {work}"))],
        field("project", Tone::Plain, &[&start.project]),
        field("branch", Tone::Plain, &[start.branch.as_deref().unwrap_or("none (detached HEAD)")]),
        field("agents", Tone::Plain, &agents(start)),
        field("risk mode", Tone::Plain, &[&start.risk_mode]),
        field("sandbox", sandbox, &[&start.sandbox]),
        field("caps", Tone::Plain, &[caps(&start.caps)]),
        start.warnings.iter().flat_map(|text| field("warning", Tone::Warn, &[text])).collect(),
    ]
    .concat()
}

/// Each agent with its roles, in the order in which they work.
fn agents(start: &RunStart) -> Vec<String> {
    let mut roles: Vec<_> = start.agents.iter().collect();
    roles.sort_by_key(|(role, _)| Role::ALL.iter().position(|known| known.name() == *role));
    let mut groups: Vec<(&String, Vec<&str>)> = Vec::new();
    for (role, agent) in roles {
        match groups.iter_mut().find(|(known, _)| *known == agent) {
            Some((_, roles)) => roles.push(role),
            None => groups.push((agent, vec![role])),
        }
    }
    groups.iter().map(|(agent, roles)| format!("{agent}: {}", roles.join(", "))).collect()
}

fn caps(caps: &Caps) -> String {
    let set = [
        caps.iterations.map(|attempts| count(attempts as usize, "attempt")),
        caps.deadline.map(|time| format!("until {}", clock(time))),
        caps.budget_usd.map(|dollars| format!("${dollars:.2}")),
        caps.budget_tokens.map(|tokens| format!("{tokens} tokens")),
    ];
    let set: Vec<_> = set.into_iter().flatten().collect();
    if set.is_empty() { "none".into() } else { set.join(", ") }
}
