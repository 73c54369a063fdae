//! A critic's verdict as structured output, which Claude Code checks against a schema.

use std::sync::LazyLock;

use serde_json::Value;

use crate::adapter::text;

/// On one line, since it is an argument. It allows further fields, and leaves the judging of the
/// verdict to its reader.
pub(crate) static SCHEMA: LazyLock<String> =
    LazyLock::new(|| include_str!("verdict.json").lines().map(str::trim).collect());
/// The tool with which the model hands in its structured output.
const TOOL: &str = "StructuredOutput";
/// Only a model that never stops talking says more than this between two tool calls.
const PROSE_LIMIT: usize = 1_000_000;

/// The end of a critic's turn.
///
/// Claude Code asks again after a verdict in plain text, and its result holds only the last answer.
/// The earlier words stay in the reply, so that its reader notices a critic that changed its word.
#[derive(Default)]
pub(super) struct Closing {
    /// What the model has said since it last used another tool.
    prose: String,
    /// The id of the call that hands in the verdict.
    call: Option<String>,
}

impl Closing {
    /// Takes a block of one of the model's own messages.
    pub(super) fn add(&mut self, block: &Value) {
        match text(&block["type"]) {
            "tool_use" if block["name"] == TOOL => self.call = Some(text(&block["id"]).into()),
            "tool_use" => self.prose.clear(),
            "text" if self.prose.len() < PROSE_LIMIT => {
                self.prose.extend([text(&block["text"]).trim(), "\n\n"]);
            }
            _ => {}
        }
    }

    /// Whether this tool result accepts the verdict. No request follows that.
    pub(super) fn is_accepted_by(&self, block: &Value) -> bool {
        self.call.as_deref() == Some(text(&block["tool_use_id"])) && block["is_error"] != true
    }

    pub(super) fn reply(&self, result: &Value) -> String {
        let last = match &result["structured_output"] {
            Value::Null => text(&result["result"]).to_owned(),
            verdict => verdict.to_string(),
        };
        let earlier = self.prose.trim_end().trim_end_matches(last.trim()).trim_end();
        if earlier.is_empty() { last } else { format!("{earlier}\n\n{last}") }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::classify::compile;

    #[test]
    fn the_schema_has_every_field_and_word_of_the_critics_prompts() {
        let schema = serde_json::from_str::<Value>(&SCHEMA).unwrap().to_string();
        let prompts = Path::new(env!("CARGO_MANIFEST_DIR")).join("../critic/prompts");
        let name = compile(r#"["`]([a-z_]+)["`]"#);
        for file in std::fs::read_dir(prompts).unwrap() {
            let prompt = std::fs::read_to_string(file.unwrap().path()).unwrap();
            let (_, format) = prompt.split_once("## Reply").unwrap();
            for found in name.captures_iter(format) {
                assert!(schema.contains(&format!("\"{}\"", &found[1])), "{}", &found[1]);
            }
        }
    }
}
