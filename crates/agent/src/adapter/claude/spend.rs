//! What a call of Claude Code has used: exactly from its result, and until then from its messages.

use std::collections::VecDeque;

use serde_json::Value;

use crate::Usage;
use crate::adapter::{count, sum, text};
use crate::turn::{Turn, tokens_in};

/// Dollars for a million input tokens, on the high side. Only an estimate uses them.
const INPUT_PRICES: [(&str, f64); 3] = [("haiku", 1.0), ("sonnet", 3.0), ("opus", 5.0)];
const UNKNOWN_INPUT_PRICE: f64 = 10.0;
const OUTPUT_FACTOR: f64 = 5.0;
const CACHED_FACTOR: f64 = 0.1;
/// Each block of a message is an event, and the messages of subagents come in between.
const RECENT_MESSAGES: usize = 64;

#[derive(Default)]
pub(super) struct Tally {
    recent: VecDeque<String>,
}

impl Tally {
    pub(super) fn add(&mut self, message: &Value, turn: &mut Turn) {
        let Some(mut usage) = usage_in(&message["usage"]) else { return };
        let id = text(&message["id"]);
        if !id.is_empty() && self.recent.iter().any(|counted| counted == id) {
            usage = Usage::default();
        } else {
            self.recent.push_front(id.into());
            self.recent.truncate(RECENT_MESSAGES);
        }
        // A message's counts date from its start, before it had any output.
        usage.output = usage.output.max(tokens_in(message["content"].to_string().len()));
        let model = text(&message["model"]);
        let known = INPUT_PRICES.iter().find(|(family, _)| model.contains(family));
        let weighted = usage.input.saturating_sub(usage.cached) as f64
            + usage.cached as f64 * CACHED_FACTOR
            + usage.output as f64 * OUTPUT_FACTOR;
        let cost = weighted * known.map_or(UNKNOWN_INPUT_PRICE, |&(_, price)| price) / 1e6;
        turn.spends(usage, Some(cost));
        turn.is_estimate = true;
    }
}

/// `usage` leaves out subagents. `modelUsage` and the cost have them, but in a resumed conversation
/// they also have the earlier calls.
pub(super) fn read_totals(result: &Value, is_resumed: bool, turn: &mut Turn) {
    let latest = result["model_usage_since_last_result"].as_object().filter(|_| is_resumed);
    let models = || latest.or(result["modelUsage"].as_object()).into_iter().flatten();
    let of_all = models().map(|(_, model)| {
        let cached = &model["cacheReadInputTokens"];
        Usage {
            input: sum(&[&model["inputTokens"], cached, &model["cacheCreationInputTokens"]]),
            cached: count(cached),
            output: count(&model["outputTokens"]),
        }
    });
    let counts = usage_in(&result["usage"]).into_iter().chain(of_all.reduce(Usage::plus));
    let usage = counts.max_by_key(|usage| usage.input.saturating_add(usage.output));
    // A result after a crash has zeroes, whatever came before it.
    if turn.is_estimate && usage.unwrap_or_default() == Usage::default() {
        return;
    }
    let cost = match latest {
        Some(_) => Some(models().filter_map(|(_, model)| model["costUSD"].as_f64()).sum()),
        None => result["total_cost_usd"].as_f64(),
    };
    (turn.usage, turn.cost_usd, turn.is_estimate) =
        (usage, cost.filter(|cost| *cost >= 0.0), false);
}

fn usage_in(usage: &Value) -> Option<Usage> {
    let cached = &usage["cache_read_input_tokens"];
    usage.is_object().then(|| Usage {
        input: sum(&[&usage["input_tokens"], cached, &usage["cache_creation_input_tokens"]]),
        cached: count(cached),
        output: count(&usage["output_tokens"]),
    })
}
