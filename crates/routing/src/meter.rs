//! What to charge for one attempt: the provider's count, else an estimate, else the reservation.

use std::time::Duration;

use whorl_protocol::Dialect;
use whorl_protocol::allow_list::Work;
use whorl_protocol::neutral::{Metered, Progress};
use whorl_protocol::prepare::{Api, Demand};
use whorl_types::common::{Tokens, Usage};
use whorl_types::settings::Reasoning;

use crate::plan::Plan;
use crate::price;

/// A typical image or page.
const TOKENS_A_MEDIUM: u64 = 1600;

/// A provider that has been silent for longer may have written a good deal.
const LONG_SILENCE: Duration = Duration::from_secs(3);

/// What Whorl has seen of an attempt.
#[derive(Clone, Copy)]
pub struct Observed<'a> {
    pub progress: &'a Progress,
    /// The provider may have worked on the request, and may bill it.
    pub underway: bool,
    /// The connection failed before the provider had answered.
    pub was_dropped: bool,
    /// The time until the first output, or until now if there has been none.
    pub silence: Duration,
}

/// Whether the provider may bill for work that the bytes of the request and of the reply do not
/// show.
pub fn has_unseen_work(plan: &Plan, observed: Observed) -> bool {
    let (demand, progress) = (&plan.prepared.demand, observed.progress);
    let Api::Talk(dialect) = plan.prepared.api else {
        return false;
    };
    let was_slow = observed.silence > LONG_SILENCE;
    // Such as a kept connection that the provider had already closed.
    if observed.was_dropped && !was_slow {
        return false;
    }

    let has_output = progress.output_pieces > 0;
    let has_unseen_prompt = demand.media_count > 0 && !has_counted_prompt(progress);
    let is_whole_reply_missing =
        !plan.prepared.client.stream && !has_output && progress.finish.is_none();
    let has_unseen_output = demand.writes_audio || demand.writes_images || is_whole_reply_missing;
    // Chat has no event for hidden reasoning. On a model that Whorl does not know, only the wait
    // betrays it.
    let seems_to_reason =
        dialect == Dialect::Chat && was_slow && has_output && progress.finish.is_none();
    let has_unseen_reasoning = plan.model.provider.reasoning != Reasoning::Shown
        && (demand.hides_reasoning || progress.has_reasoned || seems_to_reason);
    has_unseen_prompt || has_unseen_output || has_unseen_reasoning || !demand.hosted.is_empty()
}

pub fn measure(plan: &Plan, observed: Observed) -> (Metered, Usage) {
    let (demand, progress) = (&plan.prepared.demand, observed.progress);
    // Some servers fill in zeros where they do not count.
    let counted = progress
        .metered
        .clone()
        .filter(|metered| metered.tokens.total() > 0);
    let may_have_worked = observed.underway || progress.output_pieces > 0;
    let (metered, is_counted) = match counted {
        _ if plan.prepared.api == Api::CountTokens => return (Metered::default(), Usage::NONE),
        Some(metered) if progress.metered_is_final => (with_uncounted_parts(metered, demand), true),
        None if !may_have_worked => return (Metered::default(), Usage::NONE),
        counted if may_have_worked && has_unseen_work(plan, observed) => {
            return reservation(plan, counted);
        }
        counted => (estimate(plan, progress, counted), false),
    };
    let price = plan.model.price.as_ref();
    let usage = Usage {
        tokens: metered.tokens,
        cost: price.map(|price| price::cost(price, &metered, demand)),
        estimated: !is_counted
            || price.is_some_and(|price| !price::covers(price, &metered, demand)),
    };
    (metered, usage)
}

/// Not every provider says how much of its count is audio, or that it has searched.
fn with_uncounted_parts(mut metered: Metered, demand: &Demand) -> Metered {
    if metered.audio_input == 0 {
        metered.audio_input = demand.audio_bound.min(metered.tokens.input);
    }
    if demand.asks_for(Work::Search) {
        metered.web_searches.get_or_insert(demand.searches);
    }
    metered
}

/// The provider's count so far, and the rest from what has been seen.
fn estimate(plan: &Plan, progress: &Progress, counted: Option<Metered>) -> Metered {
    let demand = &plan.prepared.demand;
    // Every piece of a stream is at least one token.
    let output = tokens_in(progress.output_bytes)
        .max(progress.output_pieces)
        .min(demand.output_bound);
    let tokens = match counted {
        Some(Metered { tokens, .. }) => Tokens {
            output: output.max(tokens.output),
            ..tokens
        },
        None => Tokens {
            input: estimate_prompt(demand),
            output,
            ..Tokens::NONE
        },
    };
    let mut metered = Metered {
        tokens,
        iterations: Vec::new(),
        ..progress.metered.clone().unwrap_or_default()
    };
    let open_tier = demand
        .open_tier
        .filter(|field| metered.tiers.iter().all(|tier| tier.field != *field));
    metered
        .tiers
        .extend(open_tier.and_then(|field| price::dearest_tier(plan.model.price.as_ref()?, field)));
    metered
}

/// All that was reserved, or more if more was counted. A prompt that the provider has counted
/// stands for its bound.
fn reservation(plan: &Plan, counted: Option<Metered>) -> (Metered, Usage) {
    let (demand, price) = (&plan.prepared.demand, plan.model.price.as_ref());
    // A provider's own tools make the model read again.
    let is_prompt_known = counted.is_some() && demand.hosted.is_empty();
    let mut metered = Metered {
        iterations: Vec::new(),
        ..counted.unwrap_or_default()
    };
    metered.tokens.output = metered.tokens.output.max(demand.output_bound);
    let mut least_cost = 0;
    if !is_prompt_known {
        metered.tokens.input +=
            (demand.prompt_bound + plan.allowance()).saturating_sub(metered.tokens.prompt());
        least_cost = plan.bound().cost;
    }
    let cost = price.map(|price| price::cost(price, &metered, demand).max(least_cost));
    let usage = Usage {
        tokens: metered.tokens,
        cost,
        estimated: true,
    };
    (metered, usage)
}

fn has_counted_prompt(progress: &Progress) -> bool {
    progress
        .metered
        .as_ref()
        .is_some_and(|metered| metered.tokens.prompt() > 0)
}

pub fn estimate_prompt(demand: &Demand) -> u64 {
    (tokens_in(demand.prompt_bytes) + demand.media_count * TOKENS_A_MEDIUM).min(demand.prompt_bound)
}

/// 2.5 bytes a token, as on current Claude models. Others fit more, so this errs against the
/// tenant.
fn tokens_in(bytes: u64) -> u64 {
    (bytes * 2).div_ceil(5)
}
