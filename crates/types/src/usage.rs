//! Arithmetic on tokens. It saturates, since the counts come from providers.

use crate::common::{Amount, Tokens, Usage};

impl Default for Tokens {
    fn default() -> Self {
        Self::NONE
    }
}

impl Tokens {
    /// No tokens of any kind.
    pub const NONE: Self = Self {
        input: 0,
        cache_read: 0,
        cache_write: 0,
        output: 0,
    };

    /// The whole prompt, cached or not.
    pub fn prompt(&self) -> u64 {
        self.input
            .saturating_add(self.cache_read)
            .saturating_add(self.cache_write)
    }

    /// The prompt and the output.
    pub fn total(&self) -> u64 {
        self.prompt().saturating_add(self.output)
    }
}

impl Usage {
    /// No charge.
    pub const NONE: Self = Self {
        tokens: Tokens::NONE,
        cost: Some(0),
        estimated: false,
    };

    /// What counts toward caps.
    pub fn amount(&self) -> Amount {
        Amount {
            tokens: self.tokens.total(),
            cost: self.cost.unwrap_or(0),
        }
    }

    /// The sum of two charges. Its cost is unknown if either cost is.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        let (a, b) = (self.tokens, other.tokens);
        Self {
            tokens: Tokens {
                input: a.input.saturating_add(b.input),
                cache_read: a.cache_read.saturating_add(b.cache_read),
                cache_write: a.cache_write.saturating_add(b.cache_write),
                output: a.output.saturating_add(b.output),
            },
            cost: self.cost.zip(other.cost).map(|(a, b)| a.saturating_add(b)),
            estimated: self.estimated || other.estimated,
        }
    }
}
