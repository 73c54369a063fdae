//! The Bash LoopDex's variables, from the environment and from its `config.env`.

use std::collections::BTreeMap;

use loopdex_backlog::yaml::{Source, nearest};
use loopdex_backlog::{Diagnostic, Severity};

use crate::origins::at;
use crate::words::position;
use crate::{Settings, values};

type Apply = fn(&mut Settings, &str) -> Result<(), String>;

const AGENT: &str = "LOOP_CLI";

pub(crate) const VARIABLES: [(&str, Apply); 10] = [
    (AGENT, |settings, text| values::text(text).map(|name| settings.agent = Some(name))),
    ("CODEX_MODEL", |settings, text| set_model(settings, "codex", text)),
    ("LOOP_GEMINI_MODEL", |settings, text| set_model(settings, "gemini", text)),
    ("LOOP_REQUIRE_BRANCH_PREFIX", |settings, text| {
        values::text(text).map(|prefix| settings.require_branch_prefix = Some(prefix))
    }),
    ("LOOP_RISK_MODE", |settings, text| text.parse().map(|mode| settings.risk_mode = mode)),
    ("LOOP_BACKLOG_SOURCE", |settings, text| {
        position(text, &["generated", "user"]).map(|index| settings.generate_backlog = index == 0)
    }),
    ("COMMIT_ON_PASS", |settings, text| values::switch(text).map(|on| settings.commit = on)),
    ("LOOP_VERIFY_TIMEOUT", |settings, text| {
        values::timeout(text).map(|time| settings.verify_timeout = Some(time))
    }),
    ("LOOP_MAX_ATTEMPTS", |settings, text| {
        values::positive(text).map(|count| settings.max_attempts = count)
    }),
    ("LOOP_ALLOW_DIRTY", |settings, text| values::switch(text).map(|on| settings.allow_dirty = on)),
];

/// Variables with no counterpart, and what to do in their place.
pub(crate) const RETIRED: [(&str, &str); 6] = [
    ("LOOP_EVIDENCE_KEEP_RUNS", "`loopdex clean` prunes old records"),
    ("LOOP_EVIDENCE_PRUNE_PASS", "evidence is kept for passes too"),
    ("LOOP_ALLOW_AUTO_DEPENDENCY_INSERT", "accept proposals with `loopdex review`"),
    ("LOOP_GEMINI_FLAGS", "use `agents.gemini.args`"),
    ("LOOP_GEMINI_MODEL_FLAG", "loopdex builds Gemini's command line itself"),
    ("LOOP_GEMINI_USE_PROMPT_ARG", "the prompt always goes to stdin"),
];

fn set_model(settings: &mut Settings, agent: &str, model: &str) -> Result<(), String> {
    settings.agents.entry(agent.to_owned()).or_default().model = Some(model.to_owned());
    Ok(())
}

pub(crate) fn apply_environment(
    environment: &BTreeMap<String, String>,
    settings: &mut Settings,
) -> Vec<Diagnostic> {
    let problem = |(name, value): (&String, &String)| {
        let place = || Diagnostic::error(&format!("environment variable {name}"), "", "");
        assign(settings, name, value, place)
    };
    environment.iter().filter_map(problem).collect()
}

/// Reads `NAME=value` lines. Nothing is expanded or run, and others' variables are passed over.
pub(crate) fn apply_file(source: &Source, settings: &mut Settings) -> Vec<Diagnostic> {
    let (mut found, mut start) = (Vec::new(), 0);
    for line in source.text().split_inclusive(['\n', '\r']) {
        let span = start..start + line.trim_end().len();
        start += line.len();
        let code = line.split('#').next().unwrap_or_default().trim();
        let Some((name, value)) = code.trim_start_matches("export ").split_once('=') else {
            continue;
        };
        let (name, value) = (name.trim(), value.trim().trim_matches(['"', '\'']));
        let place = || source.diagnostic(span.clone(), Severity::Error, "", "");
        found.extend(match nearest(name, VARIABLES.map(|(known, _)| known)) {
            Some(meant) if meant != name && name.starts_with("LOOP") && !is_retired(name) => {
                let (message, hint) =
                    (format!("{name} is unknown"), format!("did you mean {meant}?"));
                Some(at(place(), Severity::Warning, message, &hint))
            }
            _ => assign(settings, name, value, place),
        });
    }
    found
}

fn is_retired(name: &str) -> bool {
    RETIRED.iter().any(|(retired, _)| *retired == name)
}

/// An empty variable is as good as unset.
fn assign(
    settings: &mut Settings,
    name: &str,
    value: &str,
    place: impl Fn() -> Diagnostic,
) -> Option<Diagnostic> {
    let value = Some(value.trim()).filter(|value| !value.is_empty())?;
    if let Some((_, instead)) = RETIRED.iter().find(|(retired, _)| *retired == name) {
        let hint = format!("remove it; {instead}");
        return Some(at(place(), Severity::Warning, format!("{name} has no effect"), &hint));
    }
    let (_, apply) = VARIABLES.iter().find(|(known, _)| *known == name)?;
    if name == AGENT {
        settings.origins.record("agent", value, place());
    }
    let hint = apply(settings, value).err()?;
    Some(at(place(), Severity::Error, format!("{name} cannot be `{value:.60}`"), &hint))
}
