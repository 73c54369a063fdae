//! What agent calls used.

use serde::{Deserialize, Serialize};

use crate::AgentCall;

/// Tokens as a CLI reported them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    /// Read by the model, cached ones included.
    pub input: u64,
    /// The part of `input` that came from the provider's cache.
    pub cached: u64,
    /// Written by the model.
    pub output: u64,
}

impl Tokens {
    /// Input and output together.
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

/// The sum of some calls. What no call reported is `None`, never zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Spend {
    /// How many calls were made.
    pub calls: u64,
    /// How long they took.
    pub millis: u64,
    /// The size of their prompts.
    pub prompt_bytes: u64,
    /// The tokens of the calls that reported any.
    pub tokens: Option<Tokens>,
    /// The cost of the calls that had one.
    pub cost_usd: Option<f64>,
    /// Calls of unknown cost, which makes `cost_usd` a lower bound.
    pub unpriced_calls: u64,
}

impl Spend {
    /// Adds another sum to this one.
    pub fn add(&mut self, other: &Self) {
        self.calls += other.calls;
        self.unpriced_calls += other.unpriced_calls;
        self.millis = self.millis.saturating_add(other.millis);
        self.prompt_bytes = self.prompt_bytes.saturating_add(other.prompt_bytes);
        if let Some(more) = other.tokens {
            let tokens = self.tokens.get_or_insert_default();
            tokens.input = tokens.input.saturating_add(more.input);
            tokens.cached = tokens.cached.saturating_add(more.cached);
            tokens.output = tokens.output.saturating_add(more.output);
        }
        if let Some(more) = other.cost_usd {
            *self.cost_usd.get_or_insert_default() += more;
        }
    }
}

impl From<&AgentCall> for Spend {
    fn from(call: &AgentCall) -> Self {
        Self {
            calls: 1,
            millis: call.millis,
            prompt_bytes: call.prompt_bytes,
            tokens: call.tokens,
            cost_usd: call.cost_usd,
            unpriced_calls: call.cost_usd.is_none().into(),
        }
    }
}

impl<'a> FromIterator<&'a AgentCall> for Spend {
    fn from_iter<I: IntoIterator<Item = &'a AgentCall>>(calls: I) -> Self {
        let mut sum = Self::default();
        calls.into_iter().for_each(|call| sum.add(&call.into()));
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unreported_cost_stays_unknown() {
        let silent = AgentCall::default();
        let priced = AgentCall { cost_usd: Some(0.25), ..AgentCall::default() };
        assert_eq!(Spend::from_iter([&silent, &silent]).cost_usd, None);
        let mixed = Spend::from_iter([&silent, &priced, &priced]);
        assert_eq!((mixed.cost_usd, mixed.unpriced_calls, mixed.tokens), (Some(0.5), 1, None));
    }
}
