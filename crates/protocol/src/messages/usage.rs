//! The usage of a message, which a stream gives in several parts.

use serde_json::Value;
use whorl_types::common::Tokens;

use crate::json::Json;
use crate::neutral::Metered;
use crate::prepare::Tier;

#[derive(Default)]
pub struct Usage {
    top_level: Metered,
    /// The iterations of the reply itself, which the top level covers.
    own: Vec<Metered>,
    /// Those that it leaves out, such as a compaction or an advisor's answer.
    others: Vec<Metered>,
}

impl Usage {
    /// Usage is cumulative: a field that is present replaces its earlier value.
    pub fn update(&mut self, usage: &Value) {
        let known = &mut self.top_level;
        read_tokens(usage, known);
        known.web_searches = usage
            .at("server_tool_use")
            .count("web_search_requests")
            .or(known.web_searches);
        for tier in Tier::all_in(usage, &["speed", "inference_geo"]) {
            known.tiers.retain(|earlier| earlier.field != tier.field);
            known.tiers.push(tier);
        }

        let iterations = usage.list("iterations");
        if !iterations.is_empty() {
            let is_own = |iteration: &&Value| {
                matches!(iteration.kind(), "" | "message" | "fallback_message")
            };
            let read = |iteration| {
                let mut metered = Metered::default();
                read_tokens(iteration, &mut metered);
                metered
            };
            self.own = iterations.iter().filter(is_own).map(read).collect();
            self.others = iterations
                .iter()
                .filter(|iteration| !is_own(iteration))
                .map(read)
                .collect();
        }
    }

    pub fn metered(&self) -> Metered {
        // A list from early in a stream may lag behind the top level. A lone iteration only repeats
        // it.
        let (listed, top_level) = (sum(&self.own).total(), self.top_level.tokens.total());
        let says_more = listed > top_level || listed == top_level && self.own.len() > 1;
        let own = if says_more {
            self.own.as_slice()
        } else {
            std::slice::from_ref(&self.top_level)
        };
        let iterations = [own, &self.others].concat();
        Metered {
            tokens: sum(&iterations),
            long_cache_write: iterations
                .iter()
                .map(|iteration| iteration.long_cache_write)
                .sum(),
            iterations,
            // Anthropic leaves out a count of none.
            web_searches: self.top_level.web_searches.or(Some(0)),
            ..self.top_level.clone()
        }
    }
}

fn read_tokens(usage: &Value, metered: &mut Metered) {
    for (known, given) in [
        (&mut metered.tokens.input, usage.count("input_tokens")),
        (
            &mut metered.tokens.cache_read,
            usage.count("cache_read_input_tokens"),
        ),
        (
            &mut metered.tokens.cache_write,
            usage.count("cache_creation_input_tokens"),
        ),
        (&mut metered.tokens.output, usage.count("output_tokens")),
        (
            &mut metered.long_cache_write,
            usage
                .at("cache_creation")
                .count("ephemeral_1h_input_tokens"),
        ),
        (
            &mut metered.reasoning,
            usage.at("output_tokens_details").count("thinking_tokens"),
        ),
    ] {
        *known = given.unwrap_or(*known);
    }
}

fn sum(iterations: &[Metered]) -> Tokens {
    let total = |count: fn(&Tokens) -> u64| {
        iterations
            .iter()
            .map(|iteration| count(&iteration.tokens))
            .sum()
    };
    Tokens {
        input: total(|tokens| tokens.input),
        cache_read: total(|tokens| tokens.cache_read),
        cache_write: total(|tokens| tokens.cache_write),
        output: total(|tokens| tokens.output),
    }
}
