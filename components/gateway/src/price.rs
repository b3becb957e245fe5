//! The cost of a call, in integer arithmetic.

use whorl_protocol::neutral::Metered;
use whorl_protocol::prepare::Demand;
use whorl_types::common::Tokens;
use whorl_types::settings::Price;

/// Names for a vendor's ordinary service, which has no factor.
const STANDARD: &[&str] = &["auto", "default", "standard", "standard_only", "on_demand", "global"];

const ONE: u128 = 1000;

/// A tier that could cost more than Whorl would charge.
pub fn unpriced_tier<'a>(price: &Price, asked: &'a [String]) -> Option<&'a String> {
    asked.iter().find(|tier| !STANDARD.contains(&tier.as_str()) && !price.tiers.iter().any(|(name, _)| name == *tier))
}

/// The most that a request can cost: all of its prompt at the dearest rate, and no discount.
pub fn bound(price: &Price, demand: &Demand, allowance: u64) -> u64 {
    let input = price.input.max(price.cache_read).max(price.cache_write).max(price.cache_write_long);
    let tiers = price.tiers.iter().filter(|(_, factor)| u128::from(*factor) > ONE).cloned().collect();
    let dearest = Price { input, tiers, ..price.clone() };
    // An allowance may be spent on reading or on writing.
    let splits = [(allowance, 0), (0, allowance)].map(|(read, written)| Tokens {
        input: demand.prompt_bound + read,
        output: demand.output_bound + written,
        ..Tokens::NONE
    });
    splits
        .into_iter()
        .map(|tokens| {
            cost(&dearest, &Metered { tokens, web_searches: demand.searches, ..Metered::default() }, &demand.tiers)
        })
        .max()
        .unwrap_or(0)
}

/// In picodollars, rounded up. The tiers that were `asked` for count unless the provider names its own.
pub fn cost(price: &Price, metered: &Metered, asked: &[String]) -> u64 {
    let tokens = metered.tokens;
    let long_write = metered.long_cache_write.min(tokens.cache_write);
    let times = |count: u64, price: u64| u128::from(count) * u128::from(price);
    let prompt = times(tokens.input, price.input)
        + times(tokens.cache_read, price.cache_read)
        + times(tokens.cache_write - long_write, price.cache_write)
        + times(long_write, price.cache_write_long);
    let step = price.long_context.filter(|step| tokens.prompt() > step.above);
    let (for_prompt, for_output) = step.map_or((ONE, ONE), |step| (step.input.into(), step.output.into()));
    let mut cost = (prompt * for_prompt + times(tokens.output, price.output) * for_output).div_ceil(ONE);

    let served = if metered.tiers.is_empty() { asked } else { &metered.tiers };
    for (_, factor) in price.tiers.iter().filter(|(name, _)| served.contains(name)) {
        cost = cost.saturating_mul((*factor).into()).div_ceil(ONE);
    }
    u64::try_from(cost.saturating_add(times(metered.web_searches, price.web_search))).unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use whorl_config::Secrets;
    use whorl_types::Usd;

    use super::*;

    fn listed(vendor: &str, upstream: &str) -> Price {
        let config = format!(
            "[providers.{vendor}]\nendpoint = \"http://localhost\"\n[models.\"{upstream}\"]\nprovider = \"{vendor}\""
        );
        whorl_config::load(&config, &Secrets::default()).unwrap().models.remove(0).price.unwrap()
    }

    fn using(input: u64, cache_write: u64, output: u64) -> Metered {
        Metered { tokens: Tokens { input, cache_read: 0, cache_write, output }, ..Metered::default() }
    }

    #[test]
    fn a_long_prompt_raises_the_price_of_the_whole_call() {
        let usd = |input| Usd(cost(&listed("openai", "gpt-6-sol"), &using(input, 0, 1000), &[])).to_string();
        // 272,000 × $2 + 1,000 × $10, then 272,001 × $4 + 1,000 × $15, per million.
        assert_eq!([usd(272_000), usd(272_001)], ["0.554", "1.103004"]);
    }

    #[test]
    fn tiers_multiply_and_searches_and_long_cache_writes_have_their_own_prices() {
        let tiers = vec!["fast".into(), "us".into()];
        let metered = Metered { long_cache_write: 400, web_searches: 3, tiers, ..using(0, 1000, 100) };
        // (600 × $5 + 400 × $8 + 100 × $20) per million × 2 × 1.1, and 3 searches at a cent.
        assert_eq!(Usd(cost(&listed("anthropic", "claude-opus-5-5"), &metered, &[])).to_string(), "0.04804");
    }

    #[test]
    fn the_bound_takes_the_dearest_rate_and_no_discount() {
        let demand = |tier: &str| Demand {
            prompt_bound: 1000,
            output_bound: 100,
            tiers: vec![tier.into()],
            ..Demand::default()
        };
        let usd = |tier| Usd(bound(&listed("openai", "gpt-6-sol"), &demand(tier), 0)).to_string();
        // 1,000 × $4 for a long cache write + 100 × $10, per million.
        assert_eq!([usd("flex"), usd("fast")], ["0.005", "0.01"]);
    }

    #[test]
    fn the_tier_that_served_counts_before_the_one_that_was_asked_for() {
        let (price, asked) = (listed("openai", "gpt-6-sol"), ["priority".to_owned()]);
        assert_eq!(cost(&price, &using(1, 0, 0), &asked), 4_000_000);
        assert_eq!(cost(&price, &Metered { tiers: vec!["default".into()], ..using(1, 0, 0) }, &asked), 2_000_000);
    }
}
