//! What to charge for one attempt: the provider's count, or an estimate where it gave none.

use whorl_protocol::neutral::{Metered, Progress};
use whorl_protocol::prepare::{Api, Demand};
use whorl_types::common::{Tokens, Usage};

use crate::plan::Plan;
use crate::price;

/// A typical image or page.
const TOKENS_A_MEDIUM: u64 = 1600;

/// `underway` says that the provider may have worked on the request, and may bill it.
pub fn measure(plan: &Plan, progress: &Progress, underway: bool) -> (Metered, Usage) {
    let demand = &plan.prepared.demand;
    // Every piece of a stream is at least one token.
    let output = estimate(progress.output_bytes).max(progress.output_pieces).min(demand.output_bound);
    // Some servers fill in zeros where they do not count.
    let reported = progress.metered.clone().filter(|metered| metered.tokens.total() > 0);
    let (metered, estimated) = match reported {
        _ if plan.prepared.api == Api::CountTokens => return (Metered::default(), Usage::NONE),
        Some(metered) if progress.metered_is_final => (metered, false),
        Some(metered) => (
            Metered { tokens: Tokens { output: output.max(metered.tokens.output), ..metered.tokens }, ..metered },
            true,
        ),
        None if underway || progress.output_pieces > 0 => (
            Metered {
                tokens: Tokens { input: estimate_prompt(demand), output, ..Tokens::NONE },
                ..progress.metered.clone().unwrap_or_default()
            },
            true,
        ),
        None => (Metered::default(), false),
    };
    let cost = plan.model.price.as_ref().map(|price| price::cost(price, &metered, &demand.tiers));
    let usage = Usage { tokens: metered.tokens, cost, estimated };
    (metered, usage)
}

pub fn estimate_prompt(demand: &Demand) -> u64 {
    (estimate(demand.prompt_bytes) + demand.media_count * TOKENS_A_MEDIUM).min(demand.prompt_bound)
}

/// 2.5 bytes a token, as on current Claude models. Others fit more, so this errs against the tenant.
fn estimate(bytes: u64) -> u64 {
    (bytes * 2).div_ceil(5)
}
