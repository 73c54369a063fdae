//! Lays one YAML file over the settings so far.
//!
//! A key with no value is as good as left out. `[]` empties a list, and `""` unsets a value.

use loopdex_backlog::yaml::{Node, Reader, Source};
use loopdex_backlog::{Diagnostic, Problems, Severity};

use crate::keys::KEYS;
use crate::{Origins, Settings, values};

/// Likely guesses that are too far from the real key for a spelling suggestion.
const SYNONYMS: &[(&str, &str)] = &[
    ("cli", "agent"),
    ("timeout", "agent_timeout"),
    ("retries", "max_attempts"),
    ("attempts", "max_attempts"),
    ("verify", "checks"),
    ("tests", "checks"),
    ("budget", "budget_usd"),
    ("parallel", "jobs"),
    ("branch_prefix", "require_branch_prefix"),
    ("commit_on_pass", "commit"),
    ("max_iterations", "iterations"),
    ("allowlist", "allowed_commands"),
    ("webhook", "notify"),
    ("environment", "env"),
];

/// Applies what is right in the file, and returns what is wrong with it. `Err`: it is not YAML.
pub(crate) fn apply(source: &Source, settings: &mut Settings) -> Result<Vec<Diagnostic>, Problems> {
    let root = source.parse()?;
    let mut reader = Reader::new(source);
    let mut origins = std::mem::take(&mut settings.origins);
    let names: Vec<_> = KEYS.iter().map(|key| key.name).collect();
    let fields = reader.fields_with_synonyms(&root, "the settings", &names, SYNONYMS);
    for key in KEYS {
        if let Some(node) = fields.get(key.name).filter(|node| !node.is_null()) {
            let field = Field { reader: &mut reader, origins: &mut origins, node, name: key.name };
            (key.read)(field, settings);
        }
    }
    settings.origins = origins;
    Ok(reader.finish())
}

/// A value in a file, with the means to report on it.
pub(crate) struct Field<'a, 's> {
    pub(crate) reader: &'a mut Reader<'s>,
    origins: &'a mut Origins,
    pub(crate) node: &'a Node,
    /// The key, with its parents: `sandbox.image`.
    pub(crate) name: &'a str,
}

impl<'s> Field<'_, 's> {
    /// Another value of the same file.
    pub(crate) fn at<'b>(&'b mut self, node: &'b Node, name: &'b str) -> Field<'b, 's> {
        Field { reader: self.reader, origins: self.origins, node, name }
    }

    pub(crate) fn error(&mut self, problem: &str, hint: &str) {
        self.reader.error(self.node, format!("`{}` {problem}", self.name), hint);
    }

    /// Keeps this place for checks that need all the sources.
    pub(crate) fn remember(&mut self, key: &str, value: &str) {
        let place = self.reader.source().diagnostic(self.node.span(), Severity::Error, "", "");
        self.origins.record(key, value, place);
    }

    pub(crate) fn get<T>(&mut self, parse: impl Fn(&str) -> Result<T, String>) -> Option<T> {
        self.reader.parsed(self.node, self.name, parse)
    }

    pub(crate) fn set<T>(mut self, slot: &mut T, parse: impl Fn(&str) -> Result<T, String>) {
        if let Some(value) = self.get(parse) {
            *slot = value;
        }
    }

    pub(crate) fn option<T>(self, slot: &mut Option<T>, parse: impl Fn(&str) -> Result<T, String>) {
        if self.node.is_blank() || self.says_none() {
            *slot = None;
        } else {
            self.set(slot, |text| parse(text).map(Some));
        }
    }

    /// Whether this map has a value for the key.
    pub(crate) fn gives(&self, key: &str) -> bool {
        self.node.get(key).is_some_and(|node| !node.is_blank())
    }

    fn says_none(&self) -> bool {
        self.node.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case("none"))
    }

    /// The name of an agent, which is checked once every source has had its say.
    pub(crate) fn agent(mut self, slot: &mut Option<String>) {
        self.remember(self.name, self.node.as_str().unwrap_or_default().trim());
        self.set(slot, |name| Ok(Some(name.to_owned())));
    }

    /// A list, or a single item.
    pub(crate) fn list(self, parse: impl Fn(&str) -> Result<String, String>) -> Vec<String> {
        self.items(|text| Ok(vec![parse(text)?]))
    }

    /// A list of names, which may also be separated by commas.
    pub(crate) fn names<T: ToString>(self, parse: impl Fn(&str) -> Result<T, String>) -> Vec<T> {
        self.items(|text| split_at_commas(text).map(&parse).collect())
    }

    /// A list of globs. One text may hold several: `a, b`.
    pub(crate) fn globs(self) -> Vec<String> {
        let is_one_text = self.node.as_str().is_some_and(|text| !text.contains('{'));
        if is_one_text { self.names(values::glob) } else { self.list(values::glob) }
    }

    fn items<T: ToString>(mut self, parse: impl Fn(&str) -> Result<Vec<T>, String>) -> Vec<T> {
        let (node, name) = (self.node, self.name);
        let mut all = Vec::new();
        if self.says_none() {
            return all;
        }
        for item in node.items() {
            let mut item = self.at(item, name);
            for value in item.get(&parse).unwrap_or_default() {
                item.remember(name, &value.to_string());
                all.push(value);
            }
        }
        all
    }

    /// A program's arguments: a list, taken exactly, or one line to split.
    pub(crate) fn arguments(mut self) -> Vec<String> {
        let Some(items) = self.node.as_list() else {
            return self.get(values::arguments).unwrap_or_default();
        };
        let text = self.reader.source().text();
        let argument = |item: &Node| match item.as_str() {
            Some(argument) => Some(argument.to_owned()),
            None if item.is_null() => text.get(item.span()).map(str::to_owned),
            None => self.reader.text(item, self.name),
        };
        items.iter().filter_map(argument).collect()
    }

    /// Calls `read` for each of the `known` keys that this map gives a value.
    pub(crate) fn each(&mut self, known: &[&'static str], mut read: impl FnMut(&str, Field)) {
        let fields = self.reader.fields(self.node, &format!("`{}`", self.name), known);
        for (key, node) in fields.iter().filter(|(_, node)| !node.is_null()) {
            let name = format!("{}.{key}", self.name);
            read(key, self.at(node, &name));
        }
    }
}

fn split_at_commas(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty())
}
