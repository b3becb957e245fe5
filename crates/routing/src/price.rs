//! The cost of a call, in integer arithmetic.

use whorl_protocol::allow_list::Work;
use whorl_protocol::neutral::Metered;
use whorl_protocol::prepare::{Demand, Tier};
use whorl_types::common::Tokens;
use whorl_types::settings::Price;

/// Names for a vendor's ordinary service, which has no factor.
const STANDARD: &[&str] = &[
    "auto",
    "default",
    "standard",
    "standard_only",
    "on_demand",
    "global",
    "not_available",
];

const ONE: u128 = 1000;

/// A tier that could cost more than Whorl would charge.
pub fn unpriced_tier<'a>(price: &Price, tiers: &'a [Tier]) -> Option<&'a Tier> {
    tiers.iter().find(|tier| factor(price, tier).is_none())
}

/// The key that `price` lacks for something that the request asks for.
pub fn missing_price(price: &Price, demand: &Demand) -> Option<String> {
    let draws = demand.writes_images || demand.asks_for(Work::Images);
    let keys = [
        ("audio_input", price.audio_input, demand.audio_bound > 0),
        ("audio_output", price.audio_output, demand.writes_audio),
        ("image_output", price.image_output, draws),
        (
            "web_search",
            price.web_search,
            demand.asks_for(Work::Search),
        ),
    ];
    let key = keys
        .iter()
        .find(|(_, price, is_needed)| *is_needed && price.is_none())
        .map(|(key, ..)| (*key).to_owned());
    key.or_else(|| {
        fees(price, demand)
            .find(|(_, fee)| fee.is_none())
            .map(|(name, _)| format!("fees.{name}"))
    })
}

/// Whether everything that was used has a price of its own, so that [`cost`] is what the provider
/// bills.
pub fn covers(price: &Price, metered: &Metered, demand: &Demand) -> bool {
    let used = [
        (metered.audio_input, price.audio_input),
        (metered.audio_output, price.audio_output),
        (metered.image_output, price.image_output),
        (
            metered
                .web_searches
                .filter(|_| demand.asks_for(Work::Search))
                .unwrap_or(0),
            price.web_search,
        ),
    ];
    used.iter()
        .all(|(count, price)| *count == 0 || price.is_some())
        && fees(price, demand).all(|(_, fee)| fee.is_some())
        && unpriced_tier(price, &metered.tiers).is_none()
}

/// The most that a request can cost: all of its prompt at the dearest rate, and no discount.
pub fn bound(price: &Price, demand: &Demand, allowance: u64) -> u64 {
    let rate = |rate: Option<u64>, applies: bool| rate.filter(|_| applies).unwrap_or(0);
    let draws = demand.writes_images || demand.asks_for(Work::Images);
    let text = price
        .input
        .max(price.cache_read)
        .max(price.cache_write)
        .max(price.cache_write_long);
    let input = text.max(rate(price.image_input, draws));
    let dearest = Price {
        input,
        audio_input: Some(input.max(rate(price.audio_input, true))),
        output: price
            .output
            .max(rate(price.audio_output, demand.writes_audio))
            .max(rate(price.image_output, draws)),
        tiers: price
            .tiers
            .iter()
            .filter(|(_, factor)| u128::from(*factor) > ONE)
            .cloned()
            .collect(),
        ..price.clone()
    };
    let asked = demand
        .tiers
        .iter()
        .filter(|tier| factor(&dearest, tier).is_some())
        .cloned();
    let demand = Demand {
        tiers: asked.collect(),
        ..demand.clone()
    };
    let tiers: Vec<_> = demand
        .open_tier
        .and_then(|field| dearest_tier(price, field))
        .into_iter()
        .collect();

    // An allowance may be spent on reading or on writing.
    let cost_of = |(read, written)| {
        let metered = Metered {
            tokens: Tokens {
                input: demand.prompt_bound + read,
                output: demand.output_bound + written,
                ..Tokens::NONE
            },
            audio_input: demand.audio_bound,
            web_searches: Some(demand.searches),
            tiers: tiers.clone(),
            ..Metered::default()
        };
        cost(&dearest, &metered, &demand)
    };
    cost_of((allowance, 0)).max(cost_of((0, allowance)))
}

/// In picodollars, rounded up. Tokens of a kind that has no price cost what text does.
pub fn cost(price: &Price, metered: &Metered, demand: &Demand) -> u64 {
    // A long prompt raises the price of its own iteration alone.
    let iterations = if metered.iterations.is_empty() {
        std::slice::from_ref(metered)
    } else {
        &metered.iterations
    };
    let mut cost: u128 = iterations
        .iter()
        .map(|iteration| model_cost(price, iteration))
        .sum();

    // A tier that was asked for counts unless the provider names its own in that field.
    let is_answered = |asked: &&Tier| {
        metered
            .tiers
            .iter()
            .any(|served| served.field == asked.field)
    };
    for tier in metered
        .tiers
        .iter()
        .chain(demand.tiers.iter().filter(|asked| !is_answered(asked)))
    {
        let known =
            factor(price, tier).or_else(|| factor(price, &dearest_tier(price, tier.field)?));
        cost = cost.saturating_mul(known.unwrap_or(ONE)).div_ceil(ONE);
    }

    let tools = times(
        metered.image_input,
        price.image_input.unwrap_or(price.input),
    ) + times(
        metered.image_output,
        price.image_output.unwrap_or(price.output),
    ) + times(
        metered.web_searches.unwrap_or(0),
        price.web_search.unwrap_or(0),
    ) + fees(price, demand)
        .filter_map(|(_, fee)| fee.map(u128::from))
        .sum::<u128>();
    u64::try_from(cost.saturating_add(tools)).unwrap_or(u64::MAX)
}

/// The dearest tier that an account's default for this field could be, unless none is above the
/// ordinary price.
pub fn dearest_tier(price: &Price, field: &'static str) -> Option<Tier> {
    // Anthropic's `fast` is a speed, which only a request can choose.
    let is_possible = |name: &str| field != "inference_geo" || name != "fast";
    let dearer = price
        .tiers
        .iter()
        .filter(|(name, factor)| u128::from(*factor) > ONE && is_possible(name));
    dearer
        .max_by_key(|(_, factor)| *factor)
        .map(|(name, _)| Tier {
            field,
            name: name.clone(),
        })
}

/// The text and audio of one pass of the model, at the ordinary tier.
fn model_cost(price: &Price, metered: &Metered) -> u128 {
    let tokens = Tokens {
        input: metered.tokens.input.saturating_sub(metered.image_input),
        output: metered.tokens.output.saturating_sub(metered.image_output),
        ..metered.tokens
    };
    let long_write = metered.long_cache_write.min(tokens.cache_write);
    let (audio_input, audio_output) = (
        metered.audio_input.min(tokens.input),
        metered.audio_output.min(tokens.output),
    );
    let prompt = times(tokens.input - audio_input, price.input)
        + times(audio_input, price.audio_input.unwrap_or(price.input))
        + times(tokens.cache_read, price.cache_read)
        + times(tokens.cache_write - long_write, price.cache_write)
        + times(long_write, price.cache_write_long);
    let output = times(tokens.output - audio_output, price.output)
        + times(audio_output, price.audio_output.unwrap_or(price.output));
    let step = price
        .long_context
        .filter(|step| tokens.prompt() > step.above);
    let (for_prompt, for_output) =
        step.map_or((ONE, ONE), |step| (step.input.into(), step.output.into()));
    (prompt * for_prompt + output * for_output).div_ceil(ONE)
}

fn factor(price: &Price, tier: &Tier) -> Option<u128> {
    let listed = price
        .tiers
        .iter()
        .find(|(name, _)| *name == tier.name)
        .map(|(_, factor)| u128::from(*factor));
    listed.or(STANDARD.contains(&tier.name.as_str()).then_some(ONE))
}

/// The name and the price of each piece of work that is billed by the call.
fn fees<'a>(price: &'a Price, demand: &'a Demand) -> impl Iterator<Item = (&'a str, Option<u64>)> {
    demand.hosted.iter().filter_map(|hosted| {
        let fee = price
            .fees
            .iter()
            .find(|(name, _)| *name == hosted.name)
            .map(|(_, fee)| *fee);
        (hosted.work == Work::Fee || fee.is_some()).then_some((hosted.name.as_str(), fee))
    })
}

fn times(count: u64, price: u64) -> u128 {
    u128::from(count) * u128::from(price)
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
        whorl_config::load(&config, &Secrets::default())
            .unwrap()
            .models
            .remove(0)
            .price
            .unwrap()
    }

    fn tier(field: &'static str, name: &str) -> Tier {
        Tier {
            field,
            name: name.into(),
        }
    }

    fn asking(tiers: Vec<Tier>) -> Demand {
        Demand {
            tiers,
            ..Demand::default()
        }
    }

    fn using(input: u64, cache_write: u64, output: u64) -> Metered {
        Metered {
            tokens: Tokens {
                input,
                cache_read: 0,
                cache_write,
                output,
            },
            ..Metered::default()
        }
    }

    #[test]
    fn a_long_prompt_raises_the_price_of_the_whole_call() {
        let usd = |input| {
            Usd(cost(
                &listed("openai", "gpt-6-sol"),
                &using(input, 0, 1000),
                &Demand::default(),
            ))
            .to_string()
        };
        // 272,000 × $2 + 1,000 × $10, then 272,001 × $4 + 1,000 × $15, per million.
        assert_eq!([usd(272_000), usd(272_001)], ["0.554", "1.103004"]);
    }

    #[test]
    fn tiers_multiply_and_searches_and_long_cache_writes_have_their_own_prices() {
        let tiers = vec![tier("speed", "fast"), tier("inference_geo", "us")];
        let metered = Metered {
            long_cache_write: 400,
            web_searches: Some(3),
            tiers,
            ..using(0, 1000, 100)
        };
        // (600 × $5 + 400 × $8 + 100 × $20) per million × 2 × 1.1, and 3 searches at a cent.
        assert_eq!(
            Usd(cost(
                &listed("anthropic", "claude-opus-5-5"),
                &metered,
                &Demand::default()
            ))
            .to_string(),
            "0.04804"
        );
    }

    #[test]
    fn the_bound_takes_the_dearest_rate_and_no_discount() {
        let demand = |name: &str| Demand {
            prompt_bound: 1000,
            output_bound: 100,
            tiers: vec![tier("service_tier", name)],
            ..Demand::default()
        };
        let usd = |tier| Usd(bound(&listed("openai", "gpt-6-sol"), &demand(tier), 0)).to_string();
        // 1,000 × $5 for a long cache write + 100 × $10, per million.
        assert_eq!([usd("flex"), usd("fast")], ["0.006", "0.012"]);
    }

    #[test]
    fn the_tier_that_served_counts_before_the_one_that_was_asked_for() {
        let (price, asked) = (
            listed("openai", "gpt-6-sol"),
            asking(vec![tier("service_tier", "priority")]),
        );
        let served = Metered {
            tiers: vec![tier("service_tier", "default")],
            ..using(1, 0, 0)
        };
        assert_eq!(
            [
                cost(&price, &using(1, 0, 0), &asked),
                cost(&price, &served, &asked)
            ],
            [4_000_000, 2_000_000]
        );
    }

    #[test]
    fn a_reply_that_names_only_its_region_keeps_the_speed_that_was_asked_for() {
        let served = Metered {
            tiers: vec![tier("inference_geo", "global")],
            ..using(1, 0, 0)
        };
        let asked = asking(vec![tier("speed", "fast")]);
        assert_eq!(
            cost(&listed("anthropic", "claude-opus-5-5"), &served, &asked),
            8_000_000
        );
    }

    #[test]
    fn a_tier_that_is_left_to_the_account_is_reserved_at_the_dearest() {
        let usd = |vendor, model, field| {
            let demand = Demand {
                output_bound: 1000,
                open_tier: Some(field),
                ..Demand::default()
            };
            Usd(bound(&listed(vendor, model), &demand, 0)).to_string()
        };
        // 1,000 × $10 per million, at 2 for priority and at 1.1 for the US.
        assert_eq!(usd("openai", "gpt-6-sol", "service_tier"), "0.02");
        assert_eq!(
            usd("anthropic", "claude-sonnet-5", "inference_geo"),
            "0.011"
        );
    }

    #[test]
    fn a_tier_that_served_and_has_no_price_costs_the_dearest_that_has() {
        let (price, demand) = (listed("openai", "gpt-6-sol"), Demand::default());
        let served = Metered {
            tiers: vec![tier("service_tier", "ultrafast")],
            ..using(1, 0, 0)
        };
        assert_eq!(
            (
                cost(&price, &served, &demand),
                covers(&price, &served, &demand)
            ),
            (4_000_000, false)
        );
    }

    #[test]
    fn short_iterations_do_not_add_up_to_a_long_prompt() {
        let metered = Metered {
            iterations: vec![using(60_000, 0, 0); 2],
            ..using(120_000, 0, 0)
        };
        let cost = cost(
            &listed("anthropic", "claude-haiku-5-5"),
            &metered,
            &Demand::default(),
        );
        assert_eq!(Usd(cost).to_string(), "0.012");
    }
}
