//! Reads the fields of a verdict's JSON object: tolerant of their shape, strict about their sense.

use std::fmt;

use loopdex_backlog::{Proposal, normalize_path, tasks_from_json};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::Unusable;
use super::mentions::Word;
use crate::review::{Criterion, Finding, Review, Verdict};

/// A JSON object whose keys are in lower case.
#[derive(Default)]
pub(super) struct Object(Value);

impl Object {
    pub(super) fn parse(text: &str) -> Result<Self, Unusable> {
        serde_json::from_str(text).map_err(|error| {
            Unusable(format!("the reply's closing object is not valid JSON ({error})"))
        })
    }

    pub(super) fn text(&self, keys: &[&str]) -> String {
        text(&self.0, keys)
    }

    pub(super) fn texts(&self, key: &str) -> Vec<String> {
        items(&self.0[key]).iter().filter_map(Value::as_str).map(str::to_owned).collect()
    }

    /// The review, with `prose` as its reason if the object gives none.
    pub(super) fn review(&self, word: Word, prose: &str) -> Result<Review, Unusable> {
        let (criteria, findings) = (items(&self.0["criteria"]), items(&self.0["findings"]));
        let unclear = criteria.iter().any(|value| criterion(value).is_none())
            || findings.iter().any(|value| finding(value).is_none());
        if word == Word::Pass && unclear {
            return Err(Unusable::new("a criterion lacks `met`, or a finding lacks `severity`"));
        }
        let given = self.text(&["reason", "question"]);
        let mut reason = if given.is_empty() { prose.to_owned() } else { given };
        let verdict = self.verdict(word).unwrap_or_else(|lack| {
            // The agent still asked for a person, so the task still waits for one.
            reason = format!("{reason} ({lack})").trim_start().to_owned();
            Verdict::Blocked
        });
        if reason.is_empty() && word != Word::Pass {
            reason = "No reason was given.".to_owned();
        }
        Ok(Review {
            verdict,
            reason,
            criteria: criteria.iter().filter_map(criterion).collect(),
            findings: findings.iter().map(finding_or_note).collect(),
            dismissed: items(&self.0["dismissed"]).iter().filter_map(dismissal).collect(),
        })
    }

    fn verdict(&self, word: Word) -> Result<Verdict, String> {
        let tasks = |kind: &str| match &self.0["tasks"] {
            tasks if items(tasks).is_empty() => Err(format!("{kind} was proposed with no tasks")),
            tasks => tasks_from_json(tasks)
                .map_err(|why| format!("{kind} was proposed with unusable tasks: {why}")),
        };
        Ok(match word {
            Word::Pass => Verdict::Pass,
            Word::Fail => Verdict::Fail,
            Word::Blocked => Verdict::Blocked,
            Word::SplitTask => {
                Verdict::Propose(Proposal::SplitTask { tasks: tasks("split_task")? })
            }
            Word::DependencyInsert => {
                Verdict::Propose(Proposal::DependencyInsert { tasks: tasks("dependency_insert")? })
            }
            Word::ScopeExpand => {
                let files = paths(&self.0["files"]);
                if files.is_empty() {
                    return Err("scope_expand was proposed with no files".to_owned());
                }
                Verdict::Propose(Proposal::ScopeExpand { files })
            }
        })
    }
}

/// A list's items. Any other value stands for a list of one.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn paths(value: &Value) -> Vec<String> {
    let texts = items(value).iter().filter_map(Value::as_str);
    texts.map(normalize_path).filter(|path| !path.is_empty()).collect()
}

/// The first of the keys that is set, as text.
fn text(object: &Value, keys: &[&str]) -> String {
    match keys.iter().map(|key| &object[key]).find(|value| !value.is_null()) {
        Some(Value::String(text)) => text.trim().to_owned(),
        Some(other) => other.to_string(),
        None => String::new(),
    }
}

/// Anything but a plain yes, such as `"partly"`, is unmet.
fn criterion(value: &Value) -> Option<Criterion> {
    value.get("met")?;
    Some(Criterion {
        text: text(value, &["text", "criterion"]),
        met: matches!(text(value, &["met"]).to_lowercase().as_str(), "true" | "yes"),
        why: text(value, &["why", "reason"]),
        command: text(value, &["command"]),
    })
}

fn finding(value: &Value) -> Option<Finding> {
    Some(Finding {
        severity: value["severity"].as_str()?.trim().to_lowercase(),
        text: text(value, &["text", "message", "description"]),
        file: Some(text(value, &["file"])).filter(|file| !file.is_empty()),
        line: text(value, &["line"]).parse().ok(),
        command: text(value, &["command"]),
        files: paths(&value["files"]),
        task: text(value, &["task"]),
    })
}

/// One without a reason does not count.
fn dismissal(value: &Value) -> Option<(usize, String)> {
    let why = Some(text(value, &["why", "reason"])).filter(|why| !why.is_empty());
    text(value, &["probe"]).parse().ok().zip(why)
}

fn finding_or_note(value: &Value) -> Finding {
    finding(value).unwrap_or_else(|| Finding {
        severity: "note".to_owned(),
        text: value.as_str().map_or_else(|| value.to_string(), str::to_owned),
        ..Finding::default()
    })
}

/// Unlike [`Value`], this refuses a repeated key, whose second value would hide the first.
impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(UniqueKeys).map(Self)
    }
}

struct UniqueKeys;

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some((key, Object(value))) = entries.next_entry::<String, _>()? {
            if map.insert(key.trim().to_lowercase(), value).is_some() {
                return Err(de::Error::custom("a key is repeated"));
            }
        }
        Ok(Value::Object(map))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(Object(value)) = items.next_element()? {
            list.push(value);
        }
        Ok(Value::Array(list))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }
}
