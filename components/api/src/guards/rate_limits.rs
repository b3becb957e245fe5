//! How limits on rate and concurrency are told to a client.

use whorl_tenancy::limiter;
use whorl_types::access::{Bucket, Throttle};
use whorl_types::common::Party;

use crate::error::ApiError;
use crate::reply::Headers;
use crate::request::Request;
use crate::view;

/// The state of a bucket, in the form of the vendor whose route it is.
pub fn headers(bucket: &Bucket, request: &Request) -> Headers {
    let full_in_ms = bucket.backlog_us.div_ceil(1000);
    let (names, reset) = if request.speaks_anthropic() {
        let names = [
            "anthropic-ratelimit-requests-limit",
            "anthropic-ratelimit-requests-remaining",
            "anthropic-ratelimit-requests-reset",
        ];
        (
            names,
            view::time(request.clock.started_at.saturating_add_unsigned(full_in_ms)),
        )
    } else {
        let names = [
            "x-ratelimit-limit-requests",
            "x-ratelimit-remaining-requests",
            "x-ratelimit-reset-requests",
        ];
        (names, format!("{}s", full_in_ms as f64 / 1000.0))
    };
    let values = [
        bucket.requests_per_minute.to_string(),
        limiter::remaining(bucket).to_string(),
        reset,
    ];
    names.into_iter().map(str::to_owned).zip(values).collect()
}

pub fn refusal(
    Throttle {
        party,
        limit,
        wait_ms,
    }: Throttle,
    request: &Request,
) -> ApiError {
    let scope = party.name();
    let (setting, bucket) = match (party, wait_ms) {
        (Party::Address, _) => ("failed_auth_per_minute", None),
        (_, Some(wait_ms)) => (
            "requests_per_minute",
            Some(limiter::empty_bucket(limit, wait_ms)),
        ),
        (_, None) => ("concurrent_requests", None),
    };

    let message = format!("this {scope} has reached its limit: `{setting}` is {limit}");
    let mut refusal = ApiError::new(429, "RATE_LIMIT_EXCEEDED", message)
        .detail("scope", scope)
        .detail("limit", setting)
        .header("retry-after", wait_ms.unwrap_or(0).div_ceil(1000).max(1));
    refusal
        .headers
        .extend(bucket.iter().flat_map(|bucket| headers(bucket, request)));
    refusal
}
