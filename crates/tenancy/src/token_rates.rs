//! Limits on tokens a minute, around a call's reservation.
//!
//! A call is let through if each bucket holds what it is expected to need. If it has left its
//! output open, it also takes a usual reply's worth, which may overdraw the bucket. When it ends,
//! what it took is corrected to what it used.

use whorl_types::billing::Estimate;
use whorl_types::common::{Draw, TokenRate, TokenThrottle};
use whorl_types::{Error, Result};

use crate::limiter::{Drawn, Limiter, MINUTE_US};

/// A model's whole output limit would let a few short calls empty a bucket.
const USUAL_REPLY: u64 = 1024;

/// Takes a call's tokens from every bucket, or from none.
pub async fn draw(
    limiter: &dyn Limiter,
    rates: &[TokenRate],
    estimate: &Estimate,
) -> Result<Vec<Draw>> {
    let mut draws = Vec::new();
    for rate in rates {
        match draw_one(limiter, rate, estimate).await {
            Ok(draw) => draws.push(draw),
            Err(refusal) => {
                correct(limiter, &draws, 0).await;
                return Err(refusal);
            }
        }
    }
    Ok(draws)
}

async fn draw_one(limiter: &dyn Limiter, rate: &TokenRate, estimate: &Estimate) -> Result<Draw> {
    let (needed, most) = (estimate.expected_tokens, u64::from(rate.per_minute));
    let throttled = |wait_ms| {
        let rate = rate.clone();
        Error::TokenThrottled(TokenThrottle {
            rate,
            needed,
            wait_ms,
        })
    };
    if needed > most {
        return Err(throttled(None));
    }

    let tokens = (needed + estimate.open_tokens.min(USUAL_REPLY)).min(most);
    let (needed_us, taken_us) = (refill_us(rate, needed), refill_us(rate, tokens));
    match limiter.draw(&rate.bucket, needed_us, taken_us).await? {
        Drawn::Taken { is_local } => Ok(Draw {
            rate: rate.clone(),
            tokens,
            is_local,
        }),
        Drawn::Lacking { wait_ms } => Err(throttled(Some(wait_ms))),
    }
}

/// Replaces what a call has taken by what it has used. A bucket that cannot be corrected is right
/// again within a minute.
pub async fn correct(limiter: &dyn Limiter, draws: &[Draw], used: u64) {
    for Draw {
        rate,
        tokens,
        is_local,
    } in draws
    {
        let change_us = refill_us(rate, used) - refill_us(rate, *tokens);
        _ = limiter.adjust(&rate.bucket, change_us, *is_local).await;
    }
}

/// The time that so many tokens take to come back.
fn refill_us(rate: &TokenRate, tokens: u64) -> i64 {
    i64::from(u32::try_from(tokens).unwrap_or(u32::MAX)) * MINUTE_US
        / i64::from(rate.per_minute.max(1))
}
