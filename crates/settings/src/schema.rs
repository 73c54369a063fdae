//! The JSON Schema of `loopdex.yaml`, built from the table of keys.

use loopdex_backlog::yaml::Source;
use loopdex_process::Backend;
use serde_json::{Map, Value, json};

use crate::keys::KEYS;
use crate::model::{ALL_ROLES, BUILT_IN_AGENTS};
use crate::values::MAX_JOBS;
use crate::words::BACKENDS;

/// What a value looks like.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Version,
    Text,
    Switch,
    SwitchOrAuto,
    /// A whole number from this one up.
    Count(u64),
    Jobs,
    /// A number above zero, or text with a unit.
    Amount,
    Duration,
    List,
    Word(&'static [&'static str]),
    Agent,
    Agents,
    Roles,
    Escalations,
    Sandbox,
    Variables,
    Worktree,
    Notify,
}

/// The schema that lets an editor complete and check the settings.
pub fn schema() -> Value {
    let mut properties = Map::new();
    for key in KEYS {
        let mut property = described(key.shape.schema(), key.about);
        property["default"] = default_value(key.default);
        if property["default"].is_null() {
            property = nullable(property);
        }
        properties.insert(key.name.to_owned(), property);
    }
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "loopdex settings",
        "type": "object",
        "properties": properties,
        "patternProperties": {"^x-": true, "^\\$schema$": true},
        "additionalProperties": false,
    })
}

fn default_value(yaml: &str) -> Value {
    let as_yaml = || Source::new("", yaml).parse().map(|node| node.to_json()).unwrap_or_default();
    serde_json::from_str(yaml).unwrap_or_else(|_| as_yaml())
}

impl Shape {
    fn schema(self) -> Value {
        match self {
            Self::Version => json!({"const": 1}),
            Self::Text => json!({"type": "string"}),
            Self::Switch => json!({"type": "boolean"}),
            Self::SwitchOrAuto => json!({"enum": [true, false, "auto"]}),
            Self::Count(least) => json!({"type": "integer", "minimum": least}),
            Self::Jobs => json!({"type": "integer", "minimum": 1, "maximum": MAX_JOBS}),
            Self::Amount => json!({"type": ["number", "string"], "exclusiveMinimum": 0}),
            Self::Duration => {
                json!({"type": ["string", "number"], "examples": ["90s", "20m", "6h"]})
            }
            Self::List => json!({
                "type": ["array", "string"],
                "items": {"type": ["string", "number", "boolean"]},
            }),
            Self::Word(words) => json!({"enum": words}),
            Self::Agent => json!({"type": "string", "examples": BUILT_IN_AGENTS}),
            Self::Agents => json!({"type": "object", "additionalProperties": agent()}),
            Self::Roles => {
                let role = json!({"anyOf": [Self::Agent.schema(), object(choice())]});
                object(ALL_ROLES.map(|name| (name, role.clone())))
            }
            Self::Escalations => {
                let after = part("after", Self::Count(1), "It applies from this many failures on.");
                json!({"type": "array", "items": object([after].into_iter().chain(choice()))})
            }
            Self::Sandbox => sandbox(),
            Self::Variables => json!({
                "type": "object",
                "additionalProperties": {"type": ["string", "number", "boolean"]},
            }),
            Self::Worktree => object([part(
                "copy",
                Self::List,
                "Untracked files to copy, even build output or very large ones.",
            )]),
            Self::Notify => object(
                [
                    part("command", Self::List, "A command that gets the event as JSON on stdin."),
                    part("webhook", Self::Text, "An address that the event is posted to."),
                ]
                .map(|(name, schema)| (name, nullable(schema))),
            ),
        }
    }
}

fn choice() -> [(&'static str, Value); 3] {
    [
        part("agent", Shape::Agent, "A built-in agent, or one under `agents`."),
        part("model", Shape::Text, "The model, in the CLI's own words."),
        part("effort", Shape::Text, "The reasoning effort, in the CLI's own words."),
    ]
}

fn agent() -> Value {
    let price = |name| (name, json!({"type": "number", "minimum": 0}));
    let mut prices = object(["input", "cached_input", "output"].map(price));
    prices["required"] = json!(["input", "output"]);
    let [_, model, effort] = choice();
    object([
        part("command", Shape::List, "Any program and its arguments. No shell runs it."),
        part(
            "acp",
            Shape::List,
            "A program that speaks the Agent Client Protocol, and its arguments.",
        ),
        part("kind", Shape::Word(&BUILT_IN_AGENTS), "The built-in CLI that this is a profile of."),
        model,
        effort,
        part("args", Shape::List, "More arguments for the CLI."),
        part("keep_env", Shape::List, "More secret variables that it may see."),
        part("max_jobs", Shape::Jobs, "The most jobs on this agent at once."),
        ("prices", described(prices, "Dollars for a million tokens.")),
    ])
}

fn sandbox() -> Value {
    let backend = json!({"enum": BACKENDS.map(Backend::name)});
    let map = object([
        ("backend", backend.clone()),
        part("network", Shape::Switch, "Whether verify commands have the network."),
        part("image", Shape::Text, "The image for docker and podman."),
        part("writable", Shape::List, "More paths that may be written."),
        part("readable", Shape::List, "Hidden paths that may be read after all."),
    ]);
    json!({"anyOf": [backend, map]})
}

fn part(name: &'static str, shape: Shape, about: &str) -> (&'static str, Value) {
    (name, described(shape.schema(), about))
}

fn described(mut schema: Value, about: &str) -> Value {
    schema["description"] = about.into();
    schema
}

fn nullable(mut schema: Value) -> Value {
    let mut types = match schema["type"].take() {
        Value::Array(types) => types,
        single => vec![single],
    };
    types.push("null".into());
    schema["type"] = types.into();
    schema
}

fn object(properties: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let properties: Value = properties.into_iter().collect();
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}
