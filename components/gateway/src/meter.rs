//! What to charge for one attempt: the provider's count, or an estimate where it gave none.

use whorl_types::common::{Tokens, Usage};

use crate::plan::Plan;

/// Far beyond what the output limit allows, so only a provider that ignores the limit gets here.
const MOST_BYTES_A_TOKEN: u64 = 32;
const SPARE_BYTES: u64 = 64 * 1024;

#[derive(Default)]
pub struct Meter {
    /// The provider may be working on the request, and may bill it.
    pub underway: bool,
    /// The provider's latest count, and whether it is the final one.
    pub reported: Option<(Tokens, bool)>,
    output_bytes: u64,
    output_pieces: u64,
}

impl Meter {
    pub fn count_output(&mut self, piece: &str) {
        self.output_bytes += piece.len() as u64;
        self.output_pieces += 1;
    }

    pub fn has_output(&self) -> bool {
        self.output_pieces > 0
    }

    pub fn is_endless(&self, plan: &Plan) -> bool {
        self.output_bytes > plan.max_output_tokens * MOST_BYTES_A_TOKEN + SPARE_BYTES
    }

    pub fn usage(&self, plan: &Plan) -> Usage {
        // Every piece of a stream is at least one token.
        let output = estimate(self.output_bytes).max(self.output_pieces).min(plan.max_output_tokens);
        let (tokens, estimated) = match self.reported {
            Some((tokens, true)) => (tokens, false),
            Some((tokens, false)) => (Tokens { output: output.max(tokens.output), ..tokens }, true),
            None if self.underway || self.has_output() => {
                (Tokens { input: estimate(plan.prompt_bytes), output, ..Tokens::NONE }, true)
            }
            None => (Tokens::NONE, false),
        };
        Usage { tokens, cost: plan.model.price.map(|price| price.of(&tokens)), estimated }
    }
}

/// 2.5 bytes a token, as on current Claude models. Others fit more, so this errs against the tenant.
fn estimate(bytes: u64) -> u64 {
    (bytes * 2).div_ceil(5)
}
